"""A check that is repeated, or shared among processes, says what a fresh one in one process does."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from livetype.program.program import Program
from livetype_server import cli
from livetype_server.commands import checking, kept_outcomes
from livetype_server.commands.terminal import Console
from support.environments import is_running, wait_until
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


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("main.py", "area(1)", "arae(1)"),
        ("helpers.py", "(width)", "(w,dth)"),
        ("data/shapes.py", "SIDE", "SIZE"),
    ],
)
def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path, name, old, new):
    more = {"data/shapes.py": "SIDE = 1\n", "optional.py": "from data import shapes\nshapes.SIDE\n"}
    folder = project(tmp_path, FILES | more)
    assert check(folder, "--untrusted")[1:] == (0, True)
    assert check(folder, "--untrusted")[1:] == (0, False)
    before = (file := folder / name).stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check(folder, "--untrusted")[1] == 1


def test_a_settings_file_that_appears_above_the_checked_folder_is_seen(tmp_path):
    folder = project(tmp_path, {"inner/main.py": "nowhere\n"}) / "inner"
    assert [check(folder, "--untrusted")[1:] for _ in range(3)][::2] == [(1, True), (1, False)]
    project(tmp_path, {"pyproject.toml": "[tool.livetype]\nignore = ['undefined-name']\n"})
    assert check(folder, "--untrusted")[1] == 0


needs_processes = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2,
    reason="needs Linux and two cores",
)


def children(pid):
    return [
        int(each)
        for file in Path(f"/proc/{pid}/task").glob("*/children")
        for each in file.read_text().split()
    ]


@needs_processes
@pytest.mark.parametrize("is_early", [True, False])
@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGKILL", -9)])
def test_a_shared_check_ends_whole_and_in_silence(tmp_path, number, status, is_early):
    slow = "".join(f"def f{n}(a):\n    return [str(b) for b in range(a)]\nf{n}({n})\n" for n in range(20_000))
    files = {f"m{n:02}.py": "nowhere\n" if n == 0 else "" for n in range(16)}
    folder = project(tmp_path, files | {"m14.py": slow, "m15.py": slow})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*COMMAND, "check", "--untrusted"],
        cwd=folder,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as process:
        wait_until(lambda: len(children(process.pid)) >= 2)
        if not is_early:
            process.stdout.readline()
            time.sleep(0.5)
        started = children(process.pid)
        (os.killpg if number == "SIGINT" else os.kill)(process.pid, getattr(signal, number))
        assert (process.communicate(timeout=10)[1], process.returncode) == ("", status)
    wait_until(lambda: not any(map(is_running, started)), 5)


@needs_processes
def test_a_shared_check_imports_nothing_from_the_current_folder(tmp_path):
    names = ("multiprocessing", "pickle", "signal", "random", "queue", "threading", "struct", "socket")
    files = {f"{name}.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n" for name in names}
    folder = project(tmp_path, files | {f"m{n}.py": "" for n in range(8)})
    command = [COMMAND[0], "-P", *COMMAND[1:], "check", "--untrusted"]  # As the installed command starts.
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
    assert not (tmp_path / "ran").exists()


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


def screen(monkeypatch, least_bytes=0):
    """A project as small as these is otherwise run whole."""
    monkeypatch.setattr(checking, "LEAST_BYTES_TO_SCREEN", least_bytes)
    monkeypatch.setattr(Program, "is_small", least_bytes > 0)


@pytest.mark.parametrize("screens", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_kept_outcomes_equal_fresh_ones_through_random_edits(tmp_path, monkeypatch, seed, screens):
    screen(monkeypatch, 0 if screens else 10**9)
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


@pytest.mark.parametrize("is_middle_checked", [True, False])
@pytest.mark.parametrize(
    ("name", "at", "user"),
    [("base.py", 0, "make().size()"), ("base.py", 1, "a, b = pair()"), ("patch.py", 0, "make().extra")],
)
def test_an_edit_reaches_a_body_that_was_screened(tmp_path, monkeypatch, name, at, user, is_middle_checked):
    forms = {name: [each[0] for each in places] for name, places in PLACES.items()}
    forms["user.py"] = [f"from middle import make, pair\ndef run():\n    {user}\n"]
    forms["patch.py"].append("import middle\ndef use(): patch(middle.make())\n")
    folder = written(tmp_path, forms)
    screen(monkeypatch)
    known, path = outcomes(folder), str(folder / "user.py")
    code = [*known]
    assert json.loads(known[path].basis)[1] and not known[path].reports
    if not is_middle_checked:
        del known[str(folder / "middle.py")]
    forms[name][at] = PLACES[name][at][1]
    written(tmp_path, forms)
    assert outcomes(folder)[path].reports
    kept = kept_outcomes.still_good(known, [str(folder / name)], code)
    assert path not in kept and str(folder / "alone.py") in kept


@pytest.mark.parametrize("least_bytes", [0, 10**9])
def test_a_new_function_leaves_other_files_unchecked(tmp_path, monkeypatch, least_bytes):
    screen(monkeypatch, least_bytes)
    forms = {name: [each[0] for each in places] for name, places in PLACES.items()}
    folder = written(tmp_path, forms)
    known = outcomes(folder)
    forms["base.py"][-1] = PLACES["base.py"][-1][1]
    written(tmp_path, forms)
    kept = kept_outcomes.still_good(known, [str(folder / "base.py")])
    assert known.keys() - kept.keys() == {str(folder / "base.py")}
