"""A check that is repeated, or shared among processes, says what a fresh one in one process does."""

import os
import subprocess

import pytest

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
