"""A check solves at most once, and only where that pays. Its processes share their workers."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from livetype.live import worker_queue
from livetype_server import cli
from livetype_server.commands import checking, parallel_checks
from livetype_server.commands.terminal import Console
from support.environments import is_running, wait_until
from support.wire_client import COMMAND

# Makes the project large enough to screen, at no cost.
BULK = {"bulk.py": f"TEXT = '{'x' * checking.LEAST_BYTES_TO_SCREEN}'\n"}
PLAIN = {f"m{n:02}.py": f"def shout{n}(text):\n    return str(text).upper()\n" for n in range(16)}
ARRAYS = {
    "layers.py": "import numpy as np\ndef project(x):\n    return x @ np.ones((3, 2))\n",
    "other.py": "import numpy as np\ndef double(x):\n    return np.abs(x) * 2\n",
    "train.py": "import numpy as np\nimport layers\ndef go():\n    layers.project(np.ones((4, 3)))\ngo()\n",
}
needs_processes = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2,
    reason="needs Linux and two cores",
)


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in {"pyproject.toml": "", **files}.items():
        if name in files or not (folder / name).exists():
            (folder / name).write_text(text)
    return folder


def check(folder, *options, cache="cache"):
    """Its output, and how many of its processes loaded the solver."""
    env = {**os.environ, "XDG_CACHE_HOME": str(folder.parent / cache), "PYTHONPROFILEIMPORTTIME": "1"}
    env.pop("PYTEST_CURRENT_TEST")
    command = [*COMMAND, "check", "--warnings", "--interpreter", sys.executable, *options]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120)
    return done.stdout, done.stderr.count(" livetype.flow.solver.solving\n")


def test_only_a_check_of_most_of_a_large_project_solves_it(tmp_path):
    folder = write(tmp_path / "project", PLAIN | BULK)
    assert check(folder, "m00.py") == ("No errors in 1 file.\n", 0)
    assert check(folder) == ("No errors in 17 files.\n", 1)
    output, solves = check(write(folder, {"m03.py": "def shout3(text):\n    return str(text).uper()\n"}))
    assert (output[:9], solves) == ("m03.py:2:", 0)


@pytest.mark.parametrize("cache", ["cache", "project/other.py"])  # The second cannot be written.
def test_files_that_need_the_call_graph_share_one_solve(tmp_path, cache):
    wrong = {"train.py": ARRAYS["train.py"].replace("(4, 3)", "(4, 5)")}
    output, solves = check(write(tmp_path / "project", PLAIN | ARRAYS | wrong), cache=cache)
    assert ("layers.py:3:" in output, output.splitlines()[-1][-12:], solves) == (True, "in 19 files.", 1)


def test_an_edit_is_solved_only_if_a_script_may_run_it(tmp_path):
    folder = write(tmp_path / "project", ARRAYS | BULK)
    assert check(folder) == ("No errors in 4 files.\n", 1)
    layers = ARRAYS["layers.py"] + "def added(x):\n    return x @ np.ones((7, 2))\n"
    assert check(write(folder, {"layers.py": layers})) == ("No errors in 4 files.\n", 0)
    output, solves = check(write(folder, {"train.py": ARRAYS["train.py"].replace("project", "added")}))
    assert (output, solves) == check(folder, cache="fresh")
    assert output.startswith("layers.py:5:")


@needs_processes
def test_the_processes_of_a_check_start_one_worker(tmp_path, monkeypatch):
    started, start = [], worker_queue.WorkerProcess
    monkeypatch.setattr(
        worker_queue, "WorkerProcess", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    files = {
        f"m{n:02}.py": f"import numpy as np\nnp.ones((2, {n + 4})) @ np.ones((3, 2))\n" for n in range(16)
    }
    folder = write(tmp_path / "project", files)
    arguments = cli._parser().parse_args(["check", "--interpreter", sys.executable])
    found = parallel_checks.outcomes(folder, sorted(folder.glob("*.py")), arguments, Console(), set())
    assert [[each.code for each in outcome.reports] for outcome in found] == [["shape-mismatch"]] * 16
    assert len(started) == 1 and not is_running(started[0].pid)


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(each) for file in files for each in file.read_text().split()]
    return [*children, *(each for child in children for each in descendants(child))]


@needs_processes
@pytest.mark.parametrize("number", ["SIGINT", "SIGKILL"])
def test_the_shared_worker_ends_with_the_check(tmp_path, number):
    slow = "".join(f"def f{n}(a):\n    return [str(b) for b in range(a)]\nf{n}({n})\n" for n in range(3_000))
    wrong = "import numpy as np\nnp.ones((2, 4)) @ np.ones((3, 2))\n"
    folder = write(tmp_path / "project", PLAIN | {"m00.py": wrong, "m15.py": slow})
    with subprocess.Popen(
        [*COMMAND, "check", "--interpreter", sys.executable],
        cwd=folder,
        env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline().startswith(b"m00.py:2:")
        started = descendants(process.pid)
        process.send_signal(getattr(signal, number))
    assert len(started) >= 2
    wait_until(lambda: not any(map(is_running, started)), 5)
