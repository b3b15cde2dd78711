"""Faults of libraries, workers and the cache, as an editor meets them; and what a server does when idle."""

import contextlib
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from support.environments import is_running, wait_until
from support.wire_client import COMMAND, PATIENCE_SECONDS, WireClient

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")

UNRULY = {
    "segfaults": "import ctypes\nctypes.string_at(0)\n",
    "hangs": "import time\ntime.sleep(1000)\n",
    "exits": "import sys\nsys.exit(2)\n",
    "reads": "import sys\nsys.stdin.read()\n",
    "floods": "import os\nfor _ in range(200):\n    os.write(1, b'Content-Length: 2\\r\\n\\r\\n{}' * 5000)\n",
    "eats": "hoard = []\nwhile True:\n    hoard.append(bytes(1 << 28))\n",
}
# Its import lasts until the test makes a file in the environment, which the worker may read.
GATED = "import os, time\nwhile not os.path.exists({gate!r}): time.sleep(0.01)\nglobals()['etal'[::-1]] = 1\n"
WITH_LIMITS = """
from livetype.ide import session
from livetype.live.sandbox import Limits
from livetype_server.cli import main
class Limited(session.LiveOracle):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options, limits=Limits(**{limits!r}))
session.LiveOracle = Limited
main()
"""


@pytest.fixture
def environment(tmp_path, make_environment):
    made = make_environment(tmp_path / "env")
    for name in ("first", "second"):
        made.install_dynamic(name, f"{name}_member")
    made.gate = made.site / "gate/open"
    made.gate.parent.mkdir()
    made.install("gated", GATED.format(gate=str(made.gate)))
    return made


@pytest.fixture
def serve(tmp_path, environment):
    """Starts a server on the test's own environment and cache. Keywords shorten the workers' limits."""
    (root := tmp_path / "project").mkdir()

    def serve(editor=None, **limits):
        return WireClient(
            root,
            {"textDocument": {"diagnostic": {}}, "window": {"workDoneProgress": True}},
            options={"livetype": {"interpreter": str(environment.python), "features": {"autoImport": False}}},
            env={"XDG_CACHE_HOME": str(tmp_path / "cache")},
            command=[sys.executable, "-c", WITH_LIMITS.format(limits=limits)] if limits else COMMAND,
            processId=editor and editor.pid,
        )

    return serve


def live_members(client, module):
    """What is offered once the library has answered. It may cause no diagnostic."""
    uri = client.open(f"uses_{module}.py", f"import {module}\n{module}.__name__\n")
    client.labels(uri, f"{module}.|__")
    assert client.diagnostics(uri) == []
    return client.labels(uri, f"{module}.|__")


def workers(client):
    return psutil.Process(client.process.pid).children(recursive=True)


def wait_at_gate(client):
    """Gives the document's URI, and the id of a request that stays open while its import does."""
    uri = client.open("waits.py", "import gated\ngated.late\n")
    ident = client.start("textDocument/diagnostic", {"textDocument": {"uri": uri}})
    client.wait(lambda message: "Loading gated" in str(message))
    return uri, ident


def assert_gone(processes):
    assert processes
    wait_until(lambda: not any(is_running(each.pid) for each in processes), 20)


@pytest.mark.parametrize("package", UNRULY)
def test_an_unruly_package_is_read_from_its_source(serve, environment, package):
    environment.install(package, f"static = 1\n{UNRULY[package]}")
    with serve(stall_seconds=2.0) as client:
        assert "static" in live_members(client, package)
        assert "first_member" in live_members(client, "first")
        assert "static" in live_members(client, package)
        assert [package in each for each in client.shown()] == [True] * (package in ("segfaults", "hangs"))


def test_a_worker_that_is_killed_mid_request_is_replaced(serve, environment):
    with serve() as client:
        uri, ident = wait_at_gate(client)
        (worker,) = workers(client)
        worker.kill()
        environment.gate.touch()
        assert client.reply(ident)["result"]["items"] == []
        assert client.hover(uri, "late").startswith("late: int")
        assert client.shown() == []


def test_a_worker_that_is_killed_at_rest_is_replaced(serve):
    with serve() as client:
        assert "first_member" in live_members(client, "first")
        (worker,) = workers(client)
        worker.kill()
        assert "second_member" in live_members(client, "second")
        assert client.shown() == []


@pytest.mark.parametrize("is_reported", [True, False])
def test_a_deleted_environment_gives_one_message(serve, environment, is_reported):
    with serve() as client:
        assert "first_member" in live_members(client, "first")
        running = workers(client)
        shutil.rmtree(environment.folder)
        if is_reported:
            change = {"uri": environment.folder.as_uri(), "type": 3}
            client.notify("workspace/didChangeWatchedFiles", {"changes": [change]})
            client.wait(lambda message: "is not a working Python" in str(message))
        uri = client.open("program.py", "import second\nwords = input().split()\n")
        wait_until(lambda: client.hover(uri, "words") == "words: list[str]" and client.shown())
        assert client.diagnostics(uri) == []
        (message,) = client.shown()
        assert str(environment.python) in message
        assert_gone(running)


@pytest.mark.parametrize("fault", ["corrupt", "locked", "not a folder"])
def test_a_cache_in_trouble_changes_no_answer(serve, tmp_path, fault):
    with serve() as client:
        assert "first_member" in live_members(client, "first")
    cache = tmp_path / "cache/livetype"
    (database,) = cache.glob("facts/*/*.sqlite")
    with contextlib.ExitStack() as held:
        if fault == "corrupt":
            for path in filter(lambda each: each.is_file(), cache.rglob("*")):
                path.write_bytes(b"\xffnoise" * 1000)
        elif fault == "locked":
            holder = held.enter_context(contextlib.closing(sqlite3.connect(database)))
            holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        else:  # Unlike a permission, this stops root from writing too.
            shutil.rmtree(cache)
            cache.touch()
        with serve() as client:
            for module in ("first", "second"):
                assert f"{module}_member" in live_members(client, module)
            if fault == "not a folder":
                client.wait(lambda message: "cannot write its cache" in str(message))
            assert len(client.shown()) == (fault == "not a folder")


def test_two_servers_fill_one_cache_and_a_third_needs_no_worker(serve):
    with serve() as one, serve() as other:
        assert "first_member" in live_members(one, "first")
        assert "second_member" in live_members(other, "second")
        assert one.shown() == other.shown() == []
    with serve() as third:
        assert "first_member" in live_members(third, "first")
        assert "second_member" in live_members(third, "second")
        assert workers(third) == []


@pytest.mark.parametrize("is_importing", [False, True])
@pytest.mark.parametrize("death", ["input closes", "editor dies", "server is killed"])
def test_no_process_is_left_behind(serve, death, is_importing):
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor,
        serve(editor) as client,
    ):
        assert "first_member" in live_members(client, "first")
        if is_importing:
            wait_at_gate(client)
        running = workers(client)
        if death == "input closes":
            client.process.stdin.close()
        else:
            (editor if death == "editor dies" else client.process).send_signal(signal.SIGKILL)
        client.process.wait(PATIENCE_SECONDS)
        assert_gone(running)
        editor.kill()


def test_an_idle_server_lets_its_worker_go_and_never_wakes(serve):
    def wake_ups():
        threads = psutil.Process(client.process.pid).threads()
        return {each.id: psutil.Process(each.id).num_ctx_switches() for each in threads}

    def is_still():
        with contextlib.suppress(psutil.NoSuchProcess):  # A thread was just ending.
            before = wake_ups()
            time.sleep(4)  # Longer than any of its timers.
            return wake_ups() == before

    with serve(idle_seconds=0.5, idle_loads=0) as client:
        assert "first_member" in live_members(client, "first")
        wait_until(lambda: not workers(client), 20)
        wait_until(is_still, 20)
        assert "second_member" in live_members(client, "second")
