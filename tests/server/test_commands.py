"""The command line, run as a user runs it."""

import importlib.metadata
import json
import os
import pty
import re
import subprocess
import sys

import pytest

from livetype.text.files import MAX_SOURCE_SIZE
from support.wire_client import COMMAND

MISMATCH = """\
import numpy as np

def project(rows):
    return "größe", rows @ np.ones((12, 3))

project(np.zeros((4, 10)))
"""


def livetype(folder, *arguments, **options):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True, **options)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "Not Python."}, *code]})


def test_version_is_the_distributions(tmp_path):
    assert livetype(tmp_path, "--version").stdout == f"livetype {importlib.metadata.version('livetype')}\n"


def test_types_prints_each_variable_without_loading_the_protocol_or_running_the_file(tmp_path):
    code = "import numpy as np\nopen('ran', 'w')\ngrid = np.zeros((4, 10))\nnames = 'a b'.split()\n"
    write(tmp_path, {"a.py": code})
    done = livetype(tmp_path, "types", "a.py", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    grid, names = done.stdout.splitlines()
    assert re.match(r"3  grid: \w+\.ndarray  # float64\[4, 10\] .*observed in numpy", grid)
    assert names.startswith("4  names: list[str]")
    assert "gast" in done.stderr and "lsprotocol" not in done.stderr
    assert not (tmp_path / "ran").exists()


def test_types_as_json(tmp_path):
    write(tmp_path, {"n.ipynb": notebook("import numpy as np, gone", "\ngrid = np.zeros(3); lost = gone.x")})
    grid, lost = json.loads(livetype(tmp_path, "types", "--format", "json", "n.ipynb").stdout)
    assert "observed in numpy" in grid.pop("note")
    place = {"name": "grid", "cell": 3, "line": 2, "column": 1, "end_column": 5}
    expected = {**place, "type": "np.ndarray", "shapes": ["float64[3]"], "origin": "observed"}
    assert {name: grid[name] for name in expected} == expected
    assert (lost["type"], lost["origin"]) == (None, None)


def test_check_in_each_format(tmp_path):
    write(tmp_path, {"a,b.py": MISMATCH, "study.ipynb": notebook("%pwd\nx = 1", "!ls\nprint(x, y)")})
    done = livetype(tmp_path, "check", "--format=json")
    shape, name = json.loads(done.stdout)
    assert done.returncode == 1
    message, (call,) = shape.pop("message"), shape.pop("related")
    place = {"path": "a,b.py", "cell": None, "line": 4, "column": 21}
    assert shape == {**place, "end_line": 4, "end_column": 44, "severity": "error", "code": "shape-mismatch"}
    assert (call["path"], call["line"]) == ("a,b.py", 6)
    assert (name["path"], name["cell"], name["line"], name["column"]) == ("study.ipynb", 3, 2, 10)

    assert livetype(tmp_path, "check").stdout.splitlines() == [
        f"a,b.py:4:21: error[shape-mismatch]: {message}",
        f"  a,b.py:6:1: note: {call['message']}",
        f"study.ipynb:cell 3:2:10: error[undefined-name]: {name['message']}",
        "2 errors in 2 files.",
    ]
    assert livetype(tmp_path, "check", "--format", "github").stdout.splitlines()[:2] == [
        "::error title=livetype (shape-mismatch),file=a%2Cb.py,line=4,endLine=4,col=21,endColumn=44::"
        f"{message}%0Aa,b.py:6:1: {call['message']}",
        f"::error title=livetype (undefined-name),file=study.ipynb::cell 3, line 2: {name['message']}",
    ]


def test_check_shows_warnings_only_when_asked_and_they_do_not_fail_it(tmp_path):
    write(tmp_path, {"a.py": "def f():\n    import no_such_module\n"})
    assert livetype(tmp_path, "check").stdout.splitlines() == [
        "No errors in 1 file.",
        "1 warning left out. To see warnings, pass --warnings.",
    ]
    done = livetype(tmp_path, "check", "--warnings")
    first, last = done.stdout.splitlines()
    assert first.startswith("a.py:2:12: warning[missing-import]: ")
    assert (last, done.returncode) == ("No errors and 1 warning in 1 file.", 0)
    (record,) = json.loads(livetype(tmp_path, "check", "--warnings", "--format=json").stdout)
    assert record["severity"] == "warning"
    assert livetype(tmp_path, "check", "--warnings", "--format=github").stdout.startswith("::warning ")


def test_check_on_a_terminal_shows_progress_and_excerpts(tmp_path):
    write(tmp_path, {"a.py": "if 1:\n\tprint('日本\x1b', nope)\n"})
    screen, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "1"}
    subprocess.run([*COMMAND, "check"], cwd=tmp_path, stdout=terminal, stderr=terminal, env=env)
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert "[1/1] a.py" in shown
    assert "    2 |     print('日本 ', nope)\r\n      |                    ^^^^\r\n" in shown


def test_check_honours_gitignore_and_pyproject(tmp_path):
    names = ("src/kept.py", "src/a_pb2.py", "src/old/b.py", "src/.hidden/c.py", "out/d.py")
    files = dict.fromkeys(names, "nope\n")
    files["src/silenced.py"] = "import no_such_module\n"
    files[".gitignore"] = "*_pb2.py\n/out/\n"
    files["pyproject.toml"] = '[tool.livetype]\nexclude = ["old/"]\nignore = ["missing-import"]\n'
    write(tmp_path, files)

    def flagged(*paths):
        return [
            each["path"] for each in json.loads(livetype(tmp_path, "check", "--format=json", *paths).stdout)
        ]

    assert flagged("src") == ["src/kept.py"]
    assert flagged("out", "src/a_pb2.py", "src/old/b.py") == ["out/d.py", "src/a_pb2.py"]
    done = livetype(tmp_path, "check", "--ignore", "undefined-name")
    assert (done.returncode, done.stdout, done.stderr.count("Traceback")) == (0, "No errors in 2 files.\n", 0)


def test_check_reads_files_as_people_save_them_and_goes_on_past_those_it_cannot(tmp_path):
    code = "é = 1\nprint(é, nope)\n"
    readable = {
        "bom.py": "\ufeff" + code,
        "cr.py": code.replace("\n", "\r"),
        "crlf.py": code.replace("\n", "\r\n"),
        "latin.py": "# coding: latin-1\né = nope\n".encode("latin-1"),
    }
    write(tmp_path, {**readable, "bad.py": b"'\xff'", "bad.ipynb": "{"})
    done = livetype(tmp_path, "check", "--format=json")
    assert [(each["path"], each["line"]) for each in json.loads(done.stdout)] == [
        (name, 2) for name in readable
    ]
    assert done.returncode == 2
    assert re.findall(r"(\S+) was not checked", done.stderr) == ["bad.ipynb", "bad.py"]


def test_check_passes_over_a_file_past_the_size_limit(tmp_path):
    write(tmp_path, {"huge.py": "a = 1\n" + "#" * MAX_SOURCE_SIZE, "user.py": "from huge import a\n"})
    done = livetype(tmp_path, "check")
    assert (done.returncode, done.stdout) == (0, "No errors in 1 file.\n")
    assert "huge.py is not analysed: it is larger than 16 MB." in done.stderr


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["check", "absent.py"], "absent.py: no such file"),
        (["check", "--interpreter", "absent"], "is not a working Python 3.9 or newer: absent"),
        (["types", "absent.py"], "absent.py: no such file"),
        (["api", "no_such_module"], "no_such_module could not be indexed"),
        (["api", "json", "--untrusted"], "needs live inspection"),
    ],
)
def test_what_cannot_run_says_why(tmp_path, arguments, says):
    write(tmp_path, {"a.py": ""})
    done = livetype(tmp_path, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr and "Traceback" not in done.stderr


def test_the_pre_commit_hook_inspects_the_projects_environment(tmp_path, make_environment, pytestconfig):
    make_environment(tmp_path / ".venv").install("gadget", "")
    write(tmp_path, {"a.py": "import gadget\n"})
    (entry,) = re.findall(
        r"entry: livetype (.*)", (pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_text()
    )
    assert livetype(tmp_path, "check", "a.py").returncode == 1
    assert livetype(tmp_path, *entry.split(), "a.py").returncode == 0


def test_api_lists_a_submodules_names_with_signatures(tmp_path):
    entries = {
        each["path"]: each for each in json.loads(livetype(tmp_path, "api", "numpy.linalg", "--json").stdout)
    }
    assert all(path.startswith("numpy.linalg.") for path in entries)
    assert entries["numpy.linalg.LinAlgError"]["kind"] == "class"
    assert entries["numpy.linalg.solve"]["signature"] == "(a, b)"
    assert "function  numpy.linalg.solve(a, b)\n" in livetype(tmp_path, "api", "numpy.linalg").stdout


def test_doctor_names_the_interpreter_and_tries_a_worker(tmp_path):
    done = livetype(tmp_path, "doctor")
    assert done.returncode == 0
    assert re.search(rf"interpreter +Python .*{re.escape(sys.prefix)}", done.stdout)
    assert f"numpy {importlib.metadata.version('numpy')}" in done.stdout
    assert re.search(r"worker +starts", done.stdout)
