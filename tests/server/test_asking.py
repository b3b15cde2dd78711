"""`livetype types` and `livetype shapes` as an agent runs them, and what `check` says of its own reach."""

import json
import os
import subprocess

import pytest

from livetype_server.commands import last_answer
from support.environments import write_files
from support.wire_client import COMMAND, WireClient

GRID = """\
import numpy as np

class Grid:
    def scale(self, by: int):
        '''Ignored.'''
        wide = np.zeros(
            (4, 10)
        )
        print(wide, by)
        return wide.sum(axis=0)

def spread(rows):
    return rows.T

sizes = {"rows": 4, "columns": 10}
"""
NET = """\
import torch
from torch import nn

open("ran", "w")

class Net(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.stem = nn.Linear(3, width)

    def forward(self, x):
        return self.stem(x)
"""


def livetype(folder, *words):
    """With whether it loaded the analysis."""
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    env.pop("PYTEST_CURRENT_TEST")
    done = subprocess.run([*COMMAND, *words], cwd=folder, env=env, capture_output=True, text=True)
    done.has_analysed = "livetype.interp" in done.stderr
    done.stderr = "".join(each for each in done.stderr.splitlines(True) if not each.startswith("import time"))
    return done


def records(folder, *words):
    return json.loads(livetype(folder, "types", "--format=json", *words).stdout)


def test_types_at_lines_and_positions(tmp_path):
    write_files(tmp_path, {"a.py": GRID})
    found = records(tmp_path, "a.py:4", "a.py:7", "a.py:9", "a.py:10", "a.py:10:31", "a.py:15")
    assert [(each["name"], each["kind"], each["line"], each["shapes"]) for each in found] == [
        ("by", "parameter", 4, []),
        ("wide", "variable", 6, ["float64[4, 10]"]),
        ("wide", "expression", 9, ["float64[4, 10]"]),
        ("by", "expression", 9, []),
        ("return", "return", 10, ["float64[10]"]),
        ("wide.sum(axis=0)", "expression", 10, ["float64[10]"]),
        ("sizes", "variable", 15, []),
    ]
    by, wide, *_, sizes = found
    assert by["source"] == {"kind": "stated", "detail": "annotation", "path": "a.py", "cell": None, "line": 4}
    assert (by["origin"], by["function"], sizes["function"]) == ("declared", "Grid.scale", None)
    assert wide["source"]["detail"].startswith("numpy ") and "members" not in wide
    assert (sizes["keys"], wide["keys"]) == (["rows", "columns"], None)


def test_types_in_a_folder_names_each_file_and_the_call_that_it_followed(tmp_path):
    main = "import numpy as np\nfrom lib.a import spread\n\nturned = spread(np.ones((2, 5)))\n"
    files = {"lib/a.py": GRID, "main.py": main, "lib/bad.ipynb": "{", "lib/old.py": "gone = 1\n"}
    write_files(tmp_path, {**files, "pyproject.toml": "[tool.livetype]\nexclude = ['old.py']\n"})
    done = livetype(tmp_path, "types", "lib", "main.py")
    places = [line.split()[0] for line in done.stdout.splitlines()]
    assert places == [*(f"lib/a.py:{line}" for line in (4, 6, 10, 12, 13, 15)), "main.py:4"]
    assert done.returncode == 2 and "bad.ipynb was not read" in done.stderr
    (result,) = records(tmp_path, "--members", "lib/a.py:13")
    assert (result["path"], result["shapes"]) == ("lib/a.py", ["float64[5, 2]"])
    assert (result["source"]["path"], result["source"]["line"]) == ("main.py", 4)
    assert "reshape" in result["members"] and "__add__" not in result["members"]


def test_types_in_a_notebooks_cell(tmp_path):
    cells = [{"cell_type": "code", "source": each} for each in ("a = 1", "b = 'x'\nc = [a]")]
    write_files(tmp_path, {"n.ipynb": json.dumps({"cells": cells})})
    found = records(tmp_path, "--untrusted", "n.ipynb:2:2", "n.ipynb:cell 1:1:1")
    assert [(each["name"], each["cell"], each["line"]) for each in found] == [("a", 1, 1), ("c", 2, 2)]


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["types", "a.py:9"], "no such line"),
        (["types", "a.py:1:0"], "no such column"),
        (["types", "b.py:1"], "b.py: no such file"),
        (["types", ".:1"], "a place is FILE:LINE"),
        (["shapes", "a.py", "Net("], "not a Python expression"),
        (["shapes", "a.py", "Net"], "a.py does not define 'Net'"),
        (["shapes", "b.py", "Net"], "b.py: No such file"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(tmp_path, words, says):
    write_files(tmp_path, {"a.py": "a = 1\n"})
    done = livetype(tmp_path, *words, "--untrusted")
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr and "Traceback" not in done.stderr


def test_shapes_in_each_format_without_running_anything(tmp_path):
    write_files(tmp_path, {"net.py": NET})
    done = livetype(
        tmp_path, "shapes", "net.py", "Net(width=64)(torch.ones(2, 3, device=open('ran', 'w')and None))"
    )
    assert [line.split("  ")[0] or line.split()[0] for line in done.stdout.splitlines() if line] == [
        *("layer", "Net", "stem"),
        "Result: float32[2, 64]",
    ]
    assert done.returncode == 0 and not (tmp_path / "ran").exists()
    words = ("shapes", "net.py", "Net()(torch.ones(2, 4))", "--format=json")
    done, again = livetype(tmp_path, *words), livetype(tmp_path, *words)
    found = json.loads(done.stdout)
    assert found["layers"][0]["layers"] == [
        {"name": "stem", "class": "Linear", "inputs": ["float32[2, 4]"], "output": None, "parameters": 32}
        | {"path": "net.py", "cell": None, "line": 12, "layers": []}
    ]
    assert (found["result"], found["clash"]["code"], found["clash"]["line"]) == (None, "shape-mismatch", 12)
    assert (done.returncode, again.returncode, again.stdout, again.has_analysed) == (1, 1, done.stdout, False)


def test_the_editor_gets_the_table_for_unsaved_text(tmp_path):
    with WireClient(tmp_path) as client:
        about = {"textDocument": {"uri": client.open("net.py", NET)}}
        found = client.request("livetype/modelShapes", {**about, "position": {"line": 7, "character": 0}})
        assert (found["expression"], found["basis"]["text"]) == ("Net", "Assumed inputs for")
        assert [(each["cells"][0], each["location"]["range"]["start"]["line"]) for each in found["rows"]] == [
            ("Net", 10),
            ("stem", 11),
        ]
        found = client.request("livetype/modelShapes", {**about, "expression": "Net()(torch.ones(2, 4))"})
        assert "takes 3 features" in found["clash"]["text"] and "result" not in found
        assert (
            "does not define"
            in client.request("livetype/modelShapes", {**about, "expression": "N"})["problem"]
        )


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("helpers.py", "def one(): return 'a'\n", "made: str"),
        ("absent.py", "value = 1.5\n", "other: float"),
        ("main.py", "import helpers, absent\nmade = [helpers.one()]\n", "made: list[int]"),
    ],
)
def test_only_a_change_makes_types_analyse_again(tmp_path, name, text, expected):
    main = "import helpers, absent\nmade = helpers.one()\nother = absent.value\n"
    write_files(tmp_path, {"main.py": main, "helpers.py": "def one(): return 123\n"})
    first, second = (livetype(tmp_path, "types", "main.py", "--untrusted") for _ in range(2))
    assert (second.stdout, first.has_analysed, second.has_analysed) == (first.stdout, True, False)
    (tmp_path / name).write_text(text)
    assert expected not in first.stdout
    assert expected in livetype(tmp_path, "types", "main.py", "--untrusted").stdout


def test_a_kept_answer_cannot_be_read_without_its_data(tmp_path, monkeypatch):
    code = (
        "import pandas as pd\nfirst = pd.read_csv('a.csv')\nsecond = pd.read_csv(first.columns[0] + '.csv')\n"
    )
    files = {"main.py": code, "a.csv": "Zebulon,b\n1,2\n", "Zebulon.csv": "Quixote\n1.5\n"}
    write_files(root := tmp_path / "project", files)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    first, second = (livetype(root, "types", "main.py", "--format=json") for _ in range(2))
    assert json.loads(first.stdout)[0]["columns"][0] == {"name": "Zebulon", "dtype": "int64"}
    assert (second.stdout, second.has_analysed) == (first.stdout, False)
    (kept,) = (tmp_path / "cache").rglob("*.answer")

    def readable():
        """All that someone who has the cache, the disk and this code can get from it."""
        salt, *rows = kept.read_text().split()
        seal, found = last_answer._first_seal(salt), ""
        for row in rows:
            try:
                found += (text := seal.opened(row))
                seal = last_answer._after(seal, *json.loads(text))
            except (ValueError, TypeError):
                break
        return found

    assert "Zebulon" in readable()
    (root / "a.csv").write_text("Other,b\n1,2\n")
    assert "Zebulon" not in readable() and "Quixote" not in readable()
    assert "Other" in livetype(root, "types", "main.py", "--format=json").stdout


def test_check_says_how_much_it_could_judge(tmp_path, make_environment):
    make_environment(tmp_path / ".venv").install("gadget", "raise ImportError('libgadget.so')\n")
    write_files(
        tmp_path, {"a.py": "import gadget\ngadget.part.run()\nlen('a')\n'a'.upper\n", "b.py": "len('b')\n"}
    )
    for has_analysed in (True, False):
        done = livetype(tmp_path, "check", "--interpreter", ".venv")
        assert done.stdout.splitlines() == [
            "No errors in 2 files.",
            "Could not load gadget, so mistakes in using it may be missed.",
        ]
        assert "Operands were known in 66% of 6 operations." in done.stderr
        assert (done.returncode, done.has_analysed) == (0, has_analysed)
    done = livetype(tmp_path, "check", "--interpreter", ".venv", "--format=json")
    assert json.loads(done.stdout) == [] and "Could not load gadget" in done.stderr
    assert livetype(tmp_path, "check", "--interpreter", ".venv", "b.py").stdout == "No errors in 1 file.\n"


def test_check_counts_the_tensors_whose_shapes_it_knew(tmp_path):
    code = "import numpy as np\nnp.ones(3) + 1\ndef double(x: np.ndarray):\n    return x * 2\n"
    write_files(tmp_path, {"a.py": code})
    assert "shapes in 50% of the 2 on tensors" in livetype(tmp_path, "check").stderr
