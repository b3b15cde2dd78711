"""Record real processes with the real command, and read back what the editor would find."""

import os
import subprocess
import sys
from pathlib import Path

import gast

from livetype.recorder.layout import FAULTS
from livetype.recorder.places import blocks_of
from livetype.recordings.following import place_of_parameters, sightings_in
from livetype.recordings.runs import recordings_folder
from livetype.recordings.store import RecordingStore
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree
from support.environments import write_files

LIVETYPE = [sys.executable, "-P", "-m", "livetype_server"]


def _pythons():
    """This one, pyenv's, and those in LIVETYPE_TEST_PYTHONS. Each version reports lines in its own way."""
    found = {"this": sys.executable}
    for minor in (9, 12, 13):
        for path in Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python"):
            found[f"3.{minor}"] = str(path)
    given = filter(None, os.environ.get("LIVETYPE_TEST_PYTHONS", "").split(os.pathsep))
    return found | {path: path for path in given}


PYTHONS = _pythons()


class RecordedProject:
    def __init__(self, root):
        self.root = root
        self.notices = []
        self.write({"pyproject.toml": ""})

    def write(self, files):
        write_files(self.root, {name: text.lstrip("\n") for name, text in files.items()})

    def run(self, *command, **options):
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=200, **options)

    def livetype(self, *arguments, **options):
        return self.run(*LIVETYPE, *arguments, **options)

    def record(self, *command, status=0, **options):
        result = self.livetype("record", "--", *command, **options)
        assert result.returncode == status, result.stdout + result.stderr
        assert [path.read_text() for path in recordings_folder().glob(f"*/{FAULTS}")] == []
        return result

    def record_script(self, code, python=sys.executable):
        self.write({"main.py": code})
        self.record(python, "main.py")
        return self.seen("main.py")

    def stored(self):
        """All that the recordings hold, but their headers."""
        return "".join(path.read_text() for path in recordings_folder().glob("*/*.jsonl"))

    def seen(self, file, text=None):
        """By line and name, each value that was seen."""
        tree = Tree(text or (self.root / file).read_text(encoding="utf-8"))
        recordings, found = RecordingStore([self.root], self.notices.append).of_file(self.root / file), {}
        for scope, node in scopes_of(tree):
            sightings = sightings_in(recordings, scope, node.body)
            if hasattr(node, "args") and (sighting := recordings.at(place_of_parameters(scope, node))):
                sightings[node] = sighting
            for statement, sighting in sightings.items():
                line = tree.text.count("\n", 0, tree.span(statement)[0]) + 1
                for name, value in (pair for sample in sighting.samples for pair in sample.items()):
                    if value not in (values := found.setdefault((line, name), [])):
                        values.append(value)
        return found


def scopes_of(node, scope=""):
    yield scope, node
    waiting = list(node.body)
    while waiting:
        each = waiting.pop()
        if isinstance(each, Chunk):
            waiting += each.statements
        elif isinstance(each, gast.FunctionDef | gast.AsyncFunctionDef | gast.ClassDef):
            yield from scopes_of(each, f"{scope}.{each.name}" if scope else each.name)
        else:
            waiting += (inner for block in blocks_of(each) for inner in block)


def classes(seen):
    """`seen`, with each value cut down to the name of its class."""
    return {key: " ".join(sorted({each.cls.partition(":")[2] for each in seen[key]})) for key in seen}


def named(seen, name):
    (values,) = (values for (_, each), values in seen.items() if each == name)
    return values[0] if len(values) == 1 else values
