"""livetype's main job, as a user meets it. Any platform can run this, and any supported Python.

LIVETYPE_PROJECT_ENVIRONMENT names the project's venv, with NumPy and pandas, if it is not this one.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from livetype.live.sandbox import Limits
from livetype.project.environments import find_interpreter
from livetype.values.recipes import call
from support.environments import SETTLE, Recorder, make_environment, named, site_packages, write_files
from support.wire_client import COMMAND, WireClient

ENVIRONMENT = Path(os.environ.get("LIVETYPE_PROJECT_ENVIRONMENT", sys.prefix))
ARRAYS = """\
import numpy as np
import pandas as pd
from größen import WIDTH

grid = np.zeros((4, WIDTH)).T
table = pd.DataFrame({"price": [1.5, 2.5], "count": [1, 2]})
prices = table["price"].to_numpy()
"""
MISMATCH = "import numpy as np\nnp.zeros((4, 10)) @ np.ones((12, 3))\n"
NEWEST_SYNTAX = """\
lazy import json
flat = [*row for row in [[1], [2, 3]]]
merged = {**part for part in [{"a": 1.5}, {"b": 2.5}]}
"""
PACKAGES = {
    "dynamic.py": "globals()['ANS' + 'WER'] = 42\n",
    "exits.py": "import os\nos._exit(3)\n",
    "segfaults.py": "import faulthandler\nfaulthandler._sigsegv()\n",
    "sleeps.py": "import time\ntime.sleep(1000)\n",
    "work.py": """
        import threading
        def spin():
            while True:
                pass
        def wait():
            threading.Event().wait()
        def hold_interpreter():
            return sum(range(10**15))
    """,
    "ordinary.py": """
        import asyncio, getpass, mimetypes, os, platform, shutil, ssl, sysconfig, tempfile, uuid
        mimetypes.init()
        ssl.create_default_context()
        getpass.getuser(), platform.system(), platform.platform(), sysconfig.get_config_vars(), uuid.uuid4()
        folder = tempfile.mkdtemp()
        os.makedirs(os.path.join(folder, "a", "b"))
        open(os.path.join(folder, "a", "b", "c"), "w").close()
        shutil.rmtree(folder)
        with tempfile.TemporaryFile() as file:
            file.truncate(5)
        ANSWER = asyncio.run(asyncio.sleep(0, 42))
    """,
}


@pytest.fixture(autouse=True)
def surroundings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "platform-cache"))
    monkeypatch.setenv("VIRTUAL_ENV", str(ENVIRONMENT))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)


@pytest.fixture
def project(tmp_path):
    write_files(tmp_path / "my project", {"pyproject.toml": "", "größen.py": "WIDTH = 10\n"})
    return tmp_path / "my project"


@pytest.fixture(scope="module")
def python():
    return find_interpreter(None, str(ENVIRONMENT)).executable


@pytest.fixture(scope="module")
def awkward_python(python, tmp_path_factory):
    return make_environment(tmp_path_factory.mktemp("awkward") / "env", PACKAGES, python)


def livetype(folder, *arguments, status=0):
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True, input="")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_types_gives_shapes(project):
    write_files(project, {"main.py": ARRAYS})
    grid, table, prices = livetype(project, "types", "main.py").splitlines()
    assert "float64[10, 4]" in grid
    assert "DataFrame" in table
    assert "float64[2]" in prices


def test_check_finds_the_one_mistake_in_scripts_and_notebooks(project):
    notebook = {"cells": [{"cell_type": "code", "source": "%matplotlib inline\ndisplay(1)\n" + MISMATCH}]}
    write_files(project, {"good.py": ARRAYS, "bad.py": MISMATCH, "nb.IPYNB": json.dumps(notebook)})
    found = json.loads(livetype(project, "check", "--format", "json", status=1))
    assert [(each["path"], each["code"]) for each in found] == [
        ("bad.py", "shape-mismatch"),
        ("nb.IPYNB", "shape-mismatch"),
    ]


def test_the_projects_python_decides_what_is_valid(project):
    write_files(project, {"main.py": NEWEST_SYNTAX})
    if find_interpreter(None, str(ENVIRONMENT)).version >= (3, 15):
        assert livetype(project, "check") == "No errors in 2 files.\n"
    else:
        found = json.loads(livetype(project, "check", "--format", "json", status=1))
        assert [each["line"] for each in found if "needs Python 3.15" in each["message"]] == [1, 2, 3]
    types = livetype(project, "types", "main.py")
    assert "flat: list[int]" in types
    assert "merged: dict[str, float]" in types


def test_torch(project):
    if not (site_packages(ENVIRONMENT) / "torch").exists():
        pytest.skip("This environment has no torch")
    write_files(project, {"main.py": "import torch\nout = torch.nn.Linear(8, 3)(torch.zeros(5, 8))\n"})
    assert "float32[5, 3]" in livetype(project, "types", "main.py")


def test_an_editor_gets_errors_shapes_members_and_a_rename(project):
    with WireClient(project, env={"VIRTUAL_ENV": str(ENVIRONMENT)}) as client:
        # VS Code writes a drive as `c%3A`.
        drive, written = project.drive, (project / "main.py").as_uri()
        uri = written.replace(f"/{drive}/", f"/{drive[:1].lower()}%3A/") if drive else written
        client.open(uri, ARRAYS.replace("\n", "\r\n"))
        assert client.diagnostics(uri) == []
        assert client.hover(uri, "grid").endswith("float64[10, 4]")
        client.edit(uri, ".to_numpy()", ".to_numpy() @ grid")
        assert client.codes(uri) == ["shape-mismatch"]
        assert {"price", "groupby"} <= client.labels(client.open("b.py", ARRAYS + "table."), "table.|")
        assert "linalg" in client.labels(client.open("c.py", "lazy from numpy import lin"), "lin|")
        edit = client.request("textDocument/rename", {**client.at(uri, "grid"), "newName": "cells"})
        assert [change["range"]["start"]["line"] for change in edit["changes"][uri]] == [4, 6]
        assert client.shown() == []


@pytest.mark.parametrize("place", [".venv", "."])
def test_a_projects_venv_gets_a_worker(place, project, python, monkeypatch):
    make_environment(project / place, PACKAGES, python)
    monkeypatch.delenv("VIRTUAL_ENV")
    write_files(project, {"main.py": "import dynamic\nanswer = dynamic.ANSWER\n"})
    assert "answer: int" in livetype(project, "types", "main.py")
    assert " starts" in livetype(project, "doctor")


def test_what_ordinary_imports_do_is_allowed(awkward_python, tmp_path):
    with Recorder(awkward_python, tmp_path) as oracle:
        assert oracle.literal("ordinary.ANSWER") == 42


def test_a_library_can_neither_read_nor_run_the_workspace(python, project, tmp_path):
    source = f"""
        import runpy
        STOPPED = 0
        for act in (open, runpy.run_path):
            try:
                act({str(project / "größen.py")!r})
            except (PermissionError, ImportError):
                STOPPED += 1
    """
    executable = make_environment(project / ".venv", {"nosy.py": source}, python)
    with Recorder(executable, tmp_path / "cache", [project]) as oracle:
        assert oracle.literal("nosy.STOPPED") == 2


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        (named("exits"), "crashed"),
        (named("segfaults"), "crashed"),
        (named("sleeps"), "timeout"),
        (call(named("work.spin")), "timeout"),
        (call(named("work.wait")), "timeout"),
        (call(named("work.hold_interpreter")), "timeout"),
    ],
    ids=["exit", "segfault", "sleep", "spin", "wait", "compiled"],
)
def test_the_next_question_is_answered_after_a_crash_or_a_time_out(
    question, reason, awkward_python, tmp_path
):
    limits = Limits(call_seconds=0.3, stall_seconds=1.5)
    with Recorder(awkward_python, tmp_path, rehearse_packages=["work"], limits=limits) as oracle:
        assert oracle.value(question, SETTLE).reason == reason
        assert oracle.literal("dynamic.ANSWER") == 42
    assert list(tmp_path.glob("scratch/*")) == []
