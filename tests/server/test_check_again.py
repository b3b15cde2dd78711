"""A check that is repeated, or shared among processes, says what a fresh one in one process does."""

import os
import random
import subprocess

import pytest

from livetype_server import cli
from livetype_server.commands import checking, kept_outcomes
from livetype_server.commands.terminal import Console
from support.wire_client import COMMAND

FILES = {
    "pyproject.toml": "",
    ".gitignore": "data/\n",
    "data/empty.txt": "",
    "helpers.py": "def area(width): return width\n",
    "main.py": "import helpers\nimport optional\n\nhelpers.area(1)\n",
    "optional.py": "",
}
CHANGES = {
    "an imported file": ("helpers.py", "def area(width, height): return width\n", "main.py:4:"),
    "a new file": ("extra.py", "nowhere\n", "extra.py:1:"),
    "a setting": ("pyproject.toml", "[tool.livetype]\nexclude = ['main.py']\n", "in 2 files"),
    "an ignore file": (".gitignore", "main.py\n", "in 2 files"),
    "a deleted file": ("optional.py", None, "in 2 files"),
}


def check(folder, *options):
    env = {**os.environ, "XDG_CACHE_HOME": str(folder.parent / "cache"), "PYTHONPROFILEIMPORTTIME": "1"}
    env.pop("PYTEST_CURRENT_TEST")
    done = subprocess.run([*COMMAND, "check", *options], cwd=folder, env=env, capture_output=True, text=True)
    return done.stdout, done.returncode, "livetype.interp" in done.stderr


def project(tmp_path, files):
    for name, text in files.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return tmp_path / "project"


@pytest.mark.parametrize("kind", CHANGES)
def test_only_a_change_makes_it_analyse_again(tmp_path, kind):
    folder = project(tmp_path, FILES)
    assert check(folder, "--untrusted") == ("No errors in 3 files.\n", 0, True)
    assert check(folder, "--untrusted") == ("No errors in 3 files.\n", 0, False)
    name, text, expected = CHANGES[kind]
    (folder / name).unlink() if text is None else (folder / name).write_text(text)
    assert expected in check(folder, "--untrusted")[0]


def test_a_shared_check_keeps_the_order_and_is_remembered_in_any_format(tmp_path):
    names = [f"m{number:02}.py" for number in range(20)]
    folder = project(tmp_path, dict.fromkeys(names, "import math\nmath.sqroot\n"))
    first, status, _ = check(folder)
    assert [line.partition(":")[0] for line in first.splitlines()] == [*names, "20 errors in 20 files."]
    assert check(folder) == (first, status, False)
    annotations, status, has_analysed = check(folder, "--format", "github")
    assert (annotations.count("::error "), status, has_analysed) == (20, 1, False)
    (saved,) = (tmp_path / "cache").rglob("check.json")
    saved.write_text(saved.read_text()[:100])
    assert check(folder) == (first, 1, True)


def test_a_file_that_is_saved_by_renaming_is_checked_again(tmp_path):
    folder = project(tmp_path, FILES)
    check(folder, "--untrusted")
    (folder / "draft").write_text("def area(width, height): return width\n")
    (folder / "draft").replace(folder / "helpers.py")
    after = check(folder, "--untrusted")
    assert after[0].startswith("main.py:4:")
    assert check(folder, "--untrusted") == (*after[:2], False)


# Each file is a list of places, and each place has several forms. The first forms make a correct program.
PLACES = {
    "base.py": [
        ["class Base:\n    def size(self): return 1\n", "class Base:\n    def sise(self): return 1\n"],
        ["LIMIT = (1, 2)\n", "LIMIT = (1, 2, 3)\n", ""],
        ["def scale(a): return a\n", "def scale(a, b): return a\n", ""],
        ["", "def spare(text): return str(text).upper()\n", "if LIMIT:\n    def scale(): pass\n"],
    ],
    "middle.py": [
        ["from base import *\n", "from base import Base, LIMIT, scale\n"],
        ["class Box(Base): pass\n", "class Box(Base):\n    def size(self): return 2\n", "class Box: pass\n"],
        ["def make(): return Box()\n", "def make(): return Base()\n", "def make(): return 'box'\n"],
        ["def pair(): return LIMIT\n", "def pair(): return 1, 2\n"],
    ],
    "uses_box.py": [["from middle import make\nmake().size()\n"]],
    "uses_pair.py": [["import middle\ndef run():\n    a, b = middle.pair()\n"]],
    "uses_scale.py": [["from base import scale\n"], ["scale(1)\n", ""]],
    "uses_patch.py": [["from base import Base\nBase().extra\n"]],
    "patch.py": [["def patch(thing): thing.extra = 1\n", "def patch(thing): pass\n"]],
    "table.py": [["HANDLERS = {}\ndef register(f):\n    HANDLERS['one'] = f\n    return f\n"]],
    "handlers.py": [
        ["from table import register\n"],
        ["@register\ndef one(): pass\n", "@register\ndef one(a): pass\n", ""],
    ],
    "uses_table.py": [["import handlers, table\ntable.HANDLERS['one']()\n"]],
    "alone.py": [["def shout(text): return str(text).upper()\n", "nowhere\n"]],
}


def outcomes(folder):
    arguments = cli._parser().parse_args(["check", "--untrusted"])
    paths = sorted(folder.glob("*.py"))
    return dict(zip(map(str, paths), checking.outcomes(folder, paths, arguments, Console()), strict=True))


def written(tmp_path, forms):
    return project(tmp_path, {name: "".join(each) for name, each in forms.items()})


@pytest.mark.parametrize("seed", range(3))
def test_kept_outcomes_equal_fresh_ones_through_random_edits(tmp_path, seed):
    chance = random.Random(seed)
    forms = {name: [each[0] for each in places] for name, places in PLACES.items()}
    folder = written(tmp_path, forms)
    known, kept_count, report_count = outcomes(folder), 0, 0
    choices = [(name, at) for name, places in PLACES.items() for at, each in enumerate(places) if each[1:]]
    for _ in range(25):
        name, at = chance.choice(choices)
        usual, *others = PLACES[name][at]
        forms[name][at] = chance.choice(others) if forms[name][at] == usual else usual
        written(tmp_path, forms)
        kept, fresh = kept_outcomes.still_good(known, [str(folder / name)]), outcomes(folder)
        assert {path: fresh[path].reports for path in kept} == dict.fromkeys(kept, ()), forms
        known = fresh | kept
        kept_count += len(kept)
        report_count += sum(len(each.reports) for each in fresh.values())
    assert kept_count and report_count


def test_a_new_function_leaves_other_files_unchecked(tmp_path):
    forms = {name: [each[0] for each in places] for name, places in PLACES.items()}
    folder = written(tmp_path, forms)
    known = outcomes(folder)
    forms["base.py"][-1] = PLACES["base.py"][-1][1]
    written(tmp_path, forms)
    kept = kept_outcomes.still_good(known, [str(folder / "base.py")])
    assert known.keys() - kept.keys() == {str(folder / "base.py")}
