"""Programs with their expectations in comments, checked against the analysis and against CPython.

tests/inference/pages/README.md describes the notation.
"""

import ast
import dataclasses
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import gast

from livetype.engine.deadlines import Deadline
from livetype.ide.completion.lists import completions
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.presentation import headline, type_text
from livetype.live.oracle import NoOracle
from livetype.project.environments import inspect_interpreter
from livetype.project.project import Project
from livetype.queries.analysis import Analysis
from livetype.syntax.nodes import walk
from livetype.syntax.scopes import parameters
from support import witness

_BLOCK = re.compile(r"^#+ ([^\n]+)|^```python(?: 3\.(\d+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
_MARK = re.compile(r"  # (is|holds|offers|error|warning): (.+)")


@dataclasses.dataclass(eq=False)
class Case:
    name: str
    text: str
    version: tuple = sys.version_info[:2]

    def __post_init__(self):
        pieces = re.split(r"^#- (\S+)\n", self.text, flags=re.MULTILINE)
        self.files = dict(zip(["main.py", *pieces[1::2]], pieces[::2], strict=True))
        self.unseen = self.files.pop("unseen", "")

    def marks(self, file, kind):
        found = ((number, _MARK.search(line)) for number, line in enumerate(self.files[file].split("\n"), 1))
        return {number: mark[2] for number, mark in found if mark and mark[1] == kind}

    def write(self, folder):
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return [folder / name for name in self.files]


def read_page(path):
    title = ""
    for heading, minor, text in _BLOCK.findall(path.read_text()):
        title = heading or title
        if text:
            yield Case(f"{path.stem}: {title}", text, max((3, int(minor or 0)), sys.version_info[:2]))


def python_for(version):
    """An interpreter of that version or a later one; None if this machine has none."""
    if version <= sys.version_info[:2]:
        return sys.executable
    for minor in range(version[1], 20):
        installed = sorted(Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python"))
        for each in filter(None, (*installed, shutil.which(f"python3.{minor}"))):
            if subprocess.run([each, "-c", ""], capture_output=True).returncode == 0:
                return each
    return None


def execute(cases, python, folder):
    """For each case, where CPython contradicts its expectations."""
    jobs = []
    for index, case in enumerate(cases):
        case.write(folder / str(index))
        expected = {file: case.marks(file, "is") for file in case.files}
        for file, lines in expected.items():
            lines |= {line: f"Literal[{value},]" for line, value in case.marks(file, "holds").items()}
        jobs.append({"folder": str(folder / str(index)), "expected": expected, "unseen": case.unseen})
    done = subprocess.run(
        [python, witness.__file__], input=json.dumps(jobs), stdout=subprocess.PIPE, text=True, check=True
    )
    return dict(zip(cases, json.loads(done.stdout), strict=True))


def _unordered(text):
    """The order of a union's options means nothing."""

    def canonical(node):
        if isinstance(node, gast.BinOp):
            return canonical(node.left) | canonical(node.right)
        parts = (canonical(each) for each in gast.iter_child_nodes(node))
        return frozenset([(*(getattr(node, each, 0) for each in ("id", "attr")), _constant(node), *parts)])

    return canonical(gast.parse(f"def f{text}: pass" if text.startswith("(") else text))


def _constant(node):
    return repr(node.value) if isinstance(node, gast.Constant) else ""


class Reader:
    """One project, whose stubs stay loaded from case to case."""

    def __init__(self, root, version=sys.version_info[:2]):
        interpreter = dataclasses.replace(inspect_interpreter(Path(sys.executable)), version=(*version, 0))
        site = root / "site-packages"  # What a case puts there is an installed library.
        interpreter = dataclasses.replace(interpreter, site_paths=(site, *interpreter.site_paths))
        self.root = root
        self.project = Project([root], interpreter)
        self.analysis = Analysis(self.project, NoOracle())
        self._paths = []

    def load(self, case):
        shutil.rmtree(self.root, ignore_errors=True)
        before, self._paths = self._paths, case.write(self.root)
        self.project.notice([*before, *self._paths])

    def statements(self, file):
        """The outermost statement that starts on each line."""
        tree = self.project.source(self.root / file).tree
        found = {}
        for node in (node for chunk in tree.body for node in walk(chunk)):
            if isinstance(node, gast.FunctionDef | gast.AsyncFunctionDef):
                found[tree.text.count("\n", 0, tree.name_span(node)[0]) + 1] = node
            elif isinstance(node, gast.stmt) and witness.subject_of(node):
                found.setdefault(tree.text.count("\n", 0, tree.span(node)[0]) + 1, node)
        return found

    def type_of(self, node):
        analysis = self.analysis
        analysis.begin(Deadline())
        if isinstance(node, gast.Tuple) and isinstance(node.ctx, gast.Store):
            return f"tuple[{', '.join(map(self.type_of, node.elts))}]"
        return type_text(analysis.summary(analysis.value_of(node)))

    def shown(self, statement, expected):
        if not isinstance(statement, gast.FunctionDef | gast.AsyncFunctionDef):
            return self.type_of(witness.subject_of(statement))
        listed = [each for each in parameters(statement.args) if re.search(rf"[( ]{each.id}:", expected)]
        text = f"({', '.join(f'{each.id}: {self.type_of(each)}' for each in listed)})"
        if "->" not in expected:
            return text
        self.analysis.begin(Deadline())
        return f"{text} -> {type_text(self.analysis.summary(self.analysis.returned(statement)))}"

    def contradiction(self, statement, value):
        """What hover says of the statement's subject, if that is no guess and rules the value out."""
        self.analysis.begin(Deadline())
        summary = self.analysis.summary(self.analysis.value_of(witness.subject_of(statement)))
        shown = ast.parse(type_text(summary), mode="eval").body
        fits = witness.conforms(value, shown, {}) and summary.literal in ("", repr(value))
        return None if fits or summary.origin == "guessed" else headline("it", summary)

    def offered(self, file, text, line):
        """With the word after the line's last dot or `["` taken out."""
        lines = text.split("\n")
        code = _MARK.sub("", lines[line - 1])
        cut = max(code.rfind(".") + 1, code.rfind('["') + 2)
        offset = sum(len(each) + 1 for each in lines[: line - 1]) + cut
        lines[line - 1] = code[:cut] + re.sub(r"^\w*", "", code[cut:])
        source = self.project.open(self.root / file, "\n".join(lines))
        self.analysis.begin(Deadline())
        found = completions(self.analysis, source, offset)
        self.project.close(self.root / file)
        return {each.label for each in found.items}

    def errors(self, file):
        source = self.project.source(self.root / file)
        self.analysis.begin(Deadline())
        found = [each for each in diagnostics(self.analysis, source) if "reveal_type" not in each.message]
        return {source.tree.text.count("\n", 0, each.start) + 1: each for each in found}

    def problems(self, case):
        """Where the analysis contradicts the case's expectations."""
        self.load(case)
        for file, text in case.files.items():
            if file.endswith(".py") and not file.startswith("site-packages"):
                lines = text.split("\n")
                yield from (f"{lines[n - 1].strip()}  <- {said}" for n, said in self._problems(case, file))

    def _problems(self, case, file):
        statements = self.statements(file)
        for line, expected in case.marks(file, "is").items():
            shown = self.shown(statements[line], expected)
            if _unordered(shown) != _unordered(expected):
                yield line, shown
        for line, value in case.marks(file, "holds").items():
            if said := self.contradiction(statements[line], ast.literal_eval(value)):
                yield line, said
        errors, warned = self.errors(file), case.marks(file, "warning")
        marked = case.marks(file, "error") | warned
        for line in {*errors, *marked}:
            if getattr(errors.get(line), "code", None) != marked.get(line):
                yield line, errors.get(line, "no error")
            elif (line in warned) != (errors[line].severity == "warning"):
                yield line, errors[line]
        for line, listed in case.marks(file, "offers").items():
            offered = self.offered(file, case.files[file], line)
            if wrong := [
                each for each in listed.split() if (each.lstrip("-") in offered) == (each[0] == "-")
            ]:
                yield line, f"wrong about {wrong}"
