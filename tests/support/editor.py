"""Ask the editor's questions of a fixture, in which `$0` is the cursor.

A line such as `#- pkg/a.py` starts another file. The text before the first such line is `main.py`.
"""

import re
import sys
import textwrap
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.live.oracle import NoOracle
from livetype.project.environments import inspect_interpreter
from livetype.project.project import Project
from livetype.queries.analysis import Analysis


class Editor:
    """One project, whose stubs stay loaded from fixture to fixture."""

    def __init__(self, root, *, live=False):
        self.root = root
        interpreter = inspect_interpreter(Path(sys.executable))
        self.oracle = NoOracle()
        if live:
            from livetype.live.pool import LiveOracle

            self.oracle = LiveOracle(interpreter, workspace_roots=[root], cache_folder=root.parent / "facts")
        self.project = Project([root], interpreter)
        self.analysis = Analysis(self.project, self.oracle)
        self.files = {}

    def load(self, fixture):
        pieces = re.split(r"^#- (\S+)\n", textwrap.dedent(fixture).lstrip("\n"), flags=re.MULTILINE)
        files = dict(zip(["main.py", *pieces[1::2]], pieces[::2], strict=True))
        if len(files) > 1 and not files["main.py"]:
            del files["main.py"]
        current = next((name for name, text in files.items() if "$0" in text), next(iter(files)))
        self.offset = files[current].find("$0")
        touched = [self.root / name for name in {*self.files, *files}]
        for name in self.files:
            self.project.close(self.root / name)
            (self.root / name).unlink()
        self.files = {name: text.replace("$0", "") for name, text in files.items()}
        for name, text in self.files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())
        self.project.notice(touched)
        self.source = self.project.open(self.root / current, self.files[current])
        self.analysis.begin(Deadline())
        return self.source

    def ask(self, question, fixture, *arguments, **options):
        """The answer at the cursor, or about the whole file if there is no cursor."""
        source = self.load(fixture)
        cursor = [self.offset] if self.offset >= 0 else []
        return question(self.analysis, source, *cursor, *arguments, **options)

    def line_at(self, location):
        """`file: line`, with the located text in «»."""
        text = self.project.source(location.path).tree.text
        before = text[: location.start].rpartition("\n")[2].lstrip()
        after = text[location.end :].partition("\n")[0]
        return f"{location.path.name}: {before}«{text[location.start : location.end]}»{after}"


def editor_with_workers(folder):
    """The body of a fixture, which stops the workers afterwards."""
    root = folder / "workspace"
    root.mkdir()
    editor = Editor(root, live=True)
    yield editor
    editor.oracle.close()


def edited(text, edits):
    for edit in sorted(edits, key=lambda edit: edit.start, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
