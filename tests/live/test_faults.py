"""After each fault, the next question is answered, and the user hears of it at most once."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.live import process, worker_queue
from livetype.live.doctor import examine
from livetype.live.sandbox import Limits
from livetype.project.environments import inspect_interpreter
from livetype.values.facts import PENDING, Fact, Failed
from livetype.values.recipes import call, unknown
from support.environments import SETTLE, Recorder, is_running, make_environment, named, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")

PACKAGES = {
    "healthy.py": "ANSWER = 42\nOTHER = 43\nTHIRD = 44\n",
    "segfaults.py": "import ctypes\nctypes.string_at(0)\n",
    "aborts.py": "import os\nos._exit(3)\n",
    "exits.py": "import sys\nsys.exit(2)\n",
    "interrupts.py": "raise KeyboardInterrupt\n",
    "sleeps.py": "import time\ntime.sleep(1000)\n",
    "spins.py": "while True:\n    pass\n",
    "reads.py": "import sys\nANSWER = sys.stdin.read()\n",
    "floods.py": """
        import os
        for _ in range(200):
            print("reply x" * 5000)
            os.write(1, b"reply []\\t{}\\n" * 5000)
            os.write(2, b"x" * 50000)
        ANSWER = 1
    """,
    "eats.py": "hoard = []\nwhile True:\n    hoard.append(bytes(1 << 28))\n",
    # Its import lasts until the test puts a file in the worker's folder.
    "gated.py": """
        import os, time
        open("waiting", "w").close()
        while not os.path.exists("go"):
            time.sleep(0.01)
        ANSWER = 7
    """,
    "laborious.py": "import time\nend = time.process_time() + 0.6\nwhile time.process_time() < end: pass\n",
    "ponderous.py": "import time\nend = time.process_time() + 0.8\nwhile time.process_time() < end: pass\n",
    "work.py": """
        import ctypes, threading, time
        def spin():
            while True:
                pass
        def wait():
            threading.Event().wait()
        def stubborn():
            try:
                spin()
            except BaseException:
                return 1
        def hold_interpreter():
            return sum(range(10**15))
        def allocate():
            return len(bytearray(1 << 33))
        def import_lazily():
            import laborious
            return 5
        def take_text(value):
            if type(value) is float:
                import ponderous
            return value.upper()
        turns = iter(range(100))
        def __getattr__(name):
            if name.startswith("turn"):
                return next(turns)
            raise AttributeError(name)
    """,
}
PACKAGES["transformers.py"] = PACKAGES["gated.py"]
QUICK = Limits(call_seconds=0.3, load_seconds=1.5, stall_seconds=1.0)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return make_environment(tmp_path_factory.mktemp("faults") / "env", PACKAGES)


@pytest.fixture
def oracle(python, tmp_path):
    with Recorder(python, tmp_path / "cache", rehearse_packages=["work"]) as oracle:
        yield oracle


@pytest.fixture
def impatient(python, tmp_path):
    with Recorder(python, tmp_path / "cache", rehearse_packages=["work"], limits=QUICK) as oracle:
        yield oracle


def keystroke(seconds=0.0):
    return Deadline(time.monotonic() + seconds)


def at_gate(cache):
    wait_until(lambda: any(cache.glob("scratch/*/waiting")))
    return next(cache.glob("scratch/*/waiting")).with_name("go")


@pytest.mark.parametrize(
    ("package", "reasons"),
    [
        ("segfaults", ["crashed"]),
        ("aborts", ["crashed"]),
        ("exits", ["raised"]),
        ("interrupts", ["raised"]),
        ("sleeps", ["timeout"]),
        ("spins", ["timeout"]),
        ("eats", ["raised", "refused"]),
    ],
)
def test_a_package_that_cannot_be_imported(impatient, package, reasons):
    assert impatient.look_up(package).reason in reasons
    assert impatient.literal("healthy.ANSWER") == 42
    started = impatient.workers_started
    assert isinstance(impatient.look_up(f"{package}.anything"), Failed)
    assert impatient.workers_started == started
    assert [package in notice for notice in impatient.notices] == [True] * (
        reasons[0] in ("crashed", "timeout")
    )


def test_packages_cannot_disturb_the_protocol(oracle):
    assert oracle.literal("reads.ANSWER") == ""
    assert oracle.literal("floods.ANSWER") == 1
    assert oracle.literal("healthy.ANSWER") == 42
    assert (oracle.workers_started, oracle.notices) == (1, [])


def test_a_worker_killed_mid_request_is_replaced_and_asked_again(oracle, tmp_path):
    assert oracle.value(named("gated.ANSWER"), keystroke()) is PENDING
    first_gate = at_gate(tmp_path / "cache")
    os.kill(*oracle.worker_pids(), signal.SIGKILL)
    wait_until(lambda: not first_gate.parent.exists())
    at_gate(tmp_path / "cache").touch()
    assert oracle.literal("gated.ANSWER") == 7
    assert (oracle.workers_started, oracle.notices) == (2, [])


@pytest.mark.parametrize("function", ["spin", "wait", "stubborn"])
def test_an_overrun_is_interrupted_and_the_worker_kept(impatient, function):
    recipe = call(named(f"work.{function}"))
    answer = impatient.value(recipe, SETTLE)
    assert answer.reason == "timeout"
    assert impatient.value(recipe, keystroke()) is answer
    assert impatient.literal("healthy.ANSWER") == 42
    assert (impatient.workers_started, impatient.notices) == (1, [])


def test_a_call_that_cannot_be_interrupted_costs_the_worker(impatient):
    assert impatient.value(call(named("work.hold_interpreter")), SETTLE).reason == "timeout"
    assert impatient.literal("healthy.ANSWER") == 42
    assert impatient.workers_started == 2


def test_an_import_inside_a_call_is_not_charged_to_it(impatient):
    assert isinstance(impatient.value(call(named("work.import_lazily")), SETTLE), Fact)


def test_an_import_does_not_cut_short_the_search_for_a_stand_in(oracle):
    assert oracle.value(call(named("work.take_text"), [unknown()]), SETTLE).cls.qualname == "str"


def test_a_huge_allocation_is_refused(oracle):
    assert isinstance(oracle.value(call(named("work.allocate")), SETTLE), Failed)
    (pid,) = oracle.worker_pids()
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    assert int(peak) < 200_000


def test_a_time_out_is_not_stored(python, tmp_path):
    for _ in range(2):
        with Recorder(python, tmp_path, rehearse_packages=["work"], limits=QUICK) as oracle:
            assert oracle.value(call(named("work.spin")), SETTLE).reason == "timeout"
            assert oracle.workers_started == 1


def test_a_keystroke_never_waits_for_an_import_and_goes_first_afterwards(oracle, tmp_path):
    def stop():
        return True

    assert oracle.value(named("gated.ANSWER"), keystroke(1000)) is PENDING
    gate = at_gate(tmp_path / "cache")
    polls = iter([False, True])
    with pytest.raises(Interrupted):
        oracle.value(named("work.turn_background"), Deadline(None, lambda: next(polls)))
    assert oracle.value(named("work.turn_keystroke"), keystroke(1000)) is PENDING
    wait_until(lambda: oracle.loads)
    assert oracle.arrivals == 0
    gate.touch()
    wait_until(lambda: oracle.arrivals == 2 and len(oracle.loads) == 2)
    assert oracle.loads == [("gated", True), ("gated", False)]
    assert oracle.value(named("gated.ANSWER"), Deadline(None, stop)).literal == (7,)
    assert oracle.literal("work.turn_keystroke") < oracle.literal("work.turn_background")
    assert oracle.value(named("work.spin"), keystroke(1000)).kind == "function"


def test_a_framework_that_is_loading_holds_up_nothing_else(oracle, tmp_path):
    assert oracle.value(named("transformers.ANSWER"), keystroke()) is PENDING
    gate = at_gate(tmp_path / "cache")
    assert oracle.literal("healthy.ANSWER") == 42
    gate.touch()
    assert oracle.literal("transformers.ANSWER") == 7


def test_both_ends_forget_old_recipes_together(oracle, monkeypatch):
    monkeypatch.setattr(process, "_MAX_KNOWN_NODES", 1)
    assert [oracle.literal(f"healthy.{name}") for name in ("ANSWER", "OTHER", "THIRD")] == [42, 43, 44]
    assert oracle.workers_started == 1


def test_closing_releases_a_waiting_question(oracle, tmp_path):
    closer = threading.Thread(target=lambda: (at_gate(tmp_path / "cache"), oracle.close()))
    closer.start()
    assert oracle.look_up("gated").reason == "unavailable"
    closer.join()
    assert (oracle.worker_pids(), oracle.notices) == ([], [])
    assert not list((tmp_path / "cache/scratch").iterdir())


def test_an_idle_worker_exits_and_comes_back(python, tmp_path):
    with Recorder(python, tmp_path, limits=Limits(idle_seconds=0.3, idle_loads=0)) as oracle:
        assert oracle.literal("healthy.ANSWER") == 42
        wait_until(lambda: not oracle.worker_pids())
        assert oracle.literal("healthy.OTHER") == 43
        assert oracle.workers_started == 2


def test_a_worker_that_was_slow_to_load_stays_longer(python, tmp_path):
    with Recorder(python, tmp_path, limits=Limits(idle_seconds=0.1)) as oracle:
        assert isinstance(oracle.look_up("laborious"), Fact)
        time.sleep(1)
        assert oracle.literal("healthy.ANSWER") == 42
        assert oracle.workers_started == 1


def test_nothing_wakes_while_idle(oracle):
    assert oracle.literal("healthy.ANSWER") == 42
    tasks = list(Path(f"/proc/{oracle.worker_pids()[0]}/task").iterdir())
    tasks += [
        Path(f"/proc/self/task/{thread.native_id}")
        for thread in threading.enumerate()
        if thread.name in ("livetype-queue", "livetype-reader", "livetype-store")
    ]

    def wake_ups():
        return [(task / "status").read_text().partition("voluntary_ctxt")[2] for task in tasks]

    def is_still():
        before = wake_ups()
        time.sleep(0.5)
        return wake_ups() == before

    assert len(tasks) >= 5
    wait_until(is_still, 10)


@pytest.mark.parametrize("question", ["named('healthy')", "call(named('work.hold_interpreter'))"])
def test_no_worker_outlives_a_killed_server(python, tmp_path, question):
    script = f"""if True:
        import pathlib, time
        from support.environments import *
        from livetype.values.recipes import call
        oracle = Recorder({str(python)!r}, pathlib.Path({str(tmp_path)!r}), rehearse_packages=["work"])
        oracle.look_up("work")
        oracle.value({question}, Deadline(time.monotonic() + 0.1))
        print(*oracle.worker_pids(), flush=True)
        time.sleep(100)
    """
    tests = Path(__file__).parent.parent
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=tests) as server:
        worker = int(server.stdout.readline())
        assert is_running(worker)
        server.kill()
    wait_until(lambda: not is_running(worker), 10)


def test_a_deleted_environment_gives_one_message(tmp_path):
    python = make_environment(tmp_path / "env", PACKAGES)
    with Recorder(python, tmp_path / "cache") as oracle:
        shutil.rmtree(tmp_path / "env")
        assert [oracle.look_up(name).reason for name in ("healthy", "work")] == ["unavailable"] * 2
        assert len(oracle.notices) == 1


@pytest.mark.parametrize(
    ("owner", "method", "reason"),
    [
        (process.WorkerProcess, "__init__", "unavailable"),
        (process.WorkerProcess, "ask", "crashed"),
        (process.WorkerProcess, "events", "unavailable"),
        (process.WorkerProcess, "processor_seconds", "crashed"),
        (Recorder, "replied", "crashed"),
    ],
)
def test_a_fault_of_our_own_fails_the_question_rather_than_hang_it(
    oracle, monkeypatch, owner, method, reason
):
    monkeypatch.setattr(owner, method, lambda *_, **__: 1 / 0)
    function = "hold_interpreter" if method == "processor_seconds" else "import_lazily"
    assert oracle.value(call(named(f"work.{function}")), SETTLE).reason == reason


@pytest.mark.parametrize(
    ("start_up", "told"),
    [
        ("import sys; sys.exit('The licence has expired')", "The licence has expired"),
        ("import os; os._exit(7)", "with status 7"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("import os; os.kill(os.getpid(), 9)", "Something killed it"),
    ],
)
def test_a_worker_that_does_not_start_says_why(start_up, told, tmp_path, monkeypatch):
    monkeypatch.setattr(worker_queue, "_PAUSES_AFTER_KILLS", (0.0, 0.0))
    python = make_environment(tmp_path / "env", {"start.pth": start_up})
    with Recorder(python, tmp_path / "cache") as oracle:
        assert oracle.look_up("healthy").reason == "unavailable"
        assert [told in notice for notice in oracle.notices] == [True]
    assert told in examine(inspect_interpreter(python), cache_folder=tmp_path / "cache").problem


def test_a_question_outlasts_workers_that_are_killed_as_they_start(tmp_path):
    python = make_environment(tmp_path / "env", {**PACKAGES, "start.pth": "import gated"})
    with Recorder(python, tmp_path / "cache") as oracle:
        assert oracle.value(named("healthy.ANSWER"), keystroke()) is PENDING
        for _ in range(3):
            gate = at_gate(tmp_path / "cache")
            os.kill(*oracle.worker_pids(), signal.SIGKILL)
            wait_until(lambda gate=gate: not gate.parent.exists())
        at_gate(tmp_path / "cache").touch()
        wait_until(lambda: oracle.arrivals)
        assert (oracle.literal("healthy.ANSWER"), oracle.notices) == (42, [])
