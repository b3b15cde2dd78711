"""A recorded program behaves as it does by itself."""

import os
import signal
import subprocess
import sys

import pytest

from livetype.recorder.layout import FAULTS
from livetype.recordings.runs import recordings_folder
from support.recording import LIVETYPE, classes

PROGRAMS = {
    "output and status": """
        import sys
        text = sys.stdin.read() + "\\d"
        print(text, sys.argv, sys.path, "livetype" in sys.modules)
        print("warning", file=sys.stderr)
        sys.exit(7)
    """,
    "traceback": """
        def fail(value):
            half = value / 0
        fail(1)
    """,
    "lifetimes": """
        import weakref
        class Big: pass
        def main(given):
            big = Big()
            alive = weakref.ref(big), weakref.ref(given)
            del big
            given = None
            print(alive[0]())
        main(Big())
    """,
    "locals": """
        def main(a):
            options = locals()
            b = 1
            c = 2
            print(sorted(options))
        main(1)
    """,
    "shared variables": """
        import threading
        def main():
            total, lock = 0, threading.Lock()
            def add(item):
                nonlocal total
                for each in (1, 1.5, "", b"", [], {}, (), None):
                    other = item, each
                    with lock:
                        total += 1
            threads = [threading.Thread(target=add, args=[(0,) * n]) for n in range(12)]
            [each.start() for each in threads], [each.join() for each in threads]
            print(total, threading.active_count())
        main()
    """,
    "a module named as one of Python's": "import opcode, token\nprint(token.OWN)",
    "closed files": """
        import os
        first = 1
        os.closerange(3, 100)
        own = open("own.txt", "w+")
        second = 2
        print(own.fileno(), os.path.getsize("own.txt"))
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_nothing_differs(project, python, name):
    project.write({"main.py": PROGRAMS[name]} | ({"token.py": "OWN = 1"} if "named" in name else {}))
    command = python, "-W", "always::DeprecationWarning", "main.py", "--list"
    plain = project.run(*command, input="in")
    recorded = project.record(*command, input="in", status=plain.returncode)
    assert plain.stdout or plain.stderr
    assert (recorded.stdout, recorded.stderr) == (plain.stdout, plain.stderr)


def test_an_existing_sitecustomize_still_runs(project, python):
    project.write({
        "extra/sitecustomize.py": "import sys\nMARK = 1\nif 'main.py' == sys.argv[0]: print('customised')",
        "main.py": "import sitecustomize\nmark = sitecustomize.MARK",
    })  # fmt: skip
    result = project.record(python, "main.py", env=os.environ | {"PYTHONPATH": str(project.root / "extra")})
    assert (result.stdout, result.stderr) == ("customised\n", "")
    assert classes(project.seen("main.py")) == {(2, "mark"): "int"}


def test_a_debugger_stops_and_changes_variables_as_ever(project, python):
    project.write({"main.py": "def f(a):\n    b = a\n    breakpoint()\n    c = b\n    print(a, c)\nf(1)\n"})
    commands = "until 5\n!a = 5\np a, b\nc\n"
    plain = project.run(python, "main.py", input=commands)
    after_stopping = plain.stdout.split("(Pdb)")[1:]
    assert "(5, 1)" in plain.stdout
    # In 3.13 alone, the first stop is a line later under any tool that uses `sys.monitoring`.
    assert project.record(python, "main.py", input=commands).stdout.split("(Pdb)")[1:] == after_stopping


def test_coverage_measures_the_same(project):
    project.write({"main.py": "def f(a):\n    if a:\n        b = 1\n    else:\n        b = 2\nf(1)\n"})
    coverage = sys.executable, "-m", "coverage"
    reports = []
    for run in (project.run, project.record):
        assert run(*coverage, "run", "main.py").stderr == ""
        reports.append(project.run(*coverage, "report", "-m").stdout)
    assert reports[0] == reports[1]
    assert "80%" in reports[0]


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_ends_the_program_and_what_was_seen_is_kept(project, name):
    project.write({"main.py": "import time\nvalue = 1.5\nprint(flush=True), time.sleep(60)\n"})
    command = [*LIVETYPE, "record", "--", sys.executable, "main.py"]
    with subprocess.Popen(
        command,
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, name))
        assert b"recorder" not in process.communicate()[1]
    assert process.returncode == -getattr(signal, name)
    assert classes(project.seen("main.py")) == {(2, "value"): "float"}


INTERRUPTED = """
    import os, signal, sys, traceback
    def late(number, frame):
        raise TimeoutError
    signal.signal(signal.SIGTERM, late)
    describer = sys.modules["_livetype_recording.recorder.descriptions"].Describer
    def interrupted(*_):
        signal.raise_signal(signal.SIGTERM)
    try:
        describer.describe = interrupted
        value = []
        print("not stopped")
    except TimeoutError:
        print(*[each.name for each in traceback.extract_tb(sys.exc_info()[2])], sys.version_info < (3, 11))
"""


def test_what_a_signal_handler_raises_inside_the_recorder_reaches_the_program(project, python):
    project.write({"main.py": INTERRUPTED.replace("describer.describe = interrupted", "pass")})
    assert project.record(python, "main.py").stdout == "not stopped\n"
    project.write({"main.py": INTERRUPTED})
    first, *between, last, is_old = project.record(python, "main.py").stdout.split()
    assert (first, last) == ("<module>", "late")
    assert not between or is_old == "True"  # Before 3.11, a traceback cannot be cut short.


def test_a_fault_in_the_recorder_is_noted_and_stops_nothing(project, python):
    project.write({
        "main.py": """
            import sys
            sys.modules["_livetype_recording.recorder.descriptions"].Describer.describe = None
            def f(a):
                b = a
                return b
            print(f(1), f(2))
        """
    })  # fmt: skip
    result = project.livetype("record", "--", python, "main.py")
    assert (result.returncode, result.stdout, result.stderr) == (0, "1 2\n", "")
    assert next(recordings_folder().glob(f"*/{FAULTS}")).read_text().startswith("TypeError at sampling.py")
    assert FAULTS in project.livetype("record", "--list").stdout


def test_a_recording_that_cannot_be_written_stops_nothing(project, python):
    code = "import os, shutil\nshutil.rmtree(os.environ['XDG_DATA_HOME'])\nvalue = []\nprint(value)"
    project.write({"main.py": code})
    result = project.record(python, "main.py")
    assert (result.stdout, result.stderr) == ("[]\n", "")


def test_torch_compile_compiles_the_program_and_not_the_recorder(project):
    project.write({
        "main.py": """
            import torch, torch._dynamo.utils
            def step(x):
                x = x.sum(0)
                if x.sum().item() > 1e9:
                    x = x * 2
                return x + 1
            compiled = torch.compile(step, backend="eager")
            for _ in range(3):
                out = compiled(torch.ones(2, 4))
            print({name: dict(torch._dynamo.utils.counters[name]) for name in ("frames", "stats")})
        """
    })  # fmt: skip
    plain = project.run(sys.executable, "main.py").stdout
    assert "unique_graphs" in plain
    assert project.record(sys.executable, "main.py").stdout == plain
    shapes = {place: [each.shape for each in seen] for place, seen in project.seen("main.py").items()}
    assert (shapes[2, "x"], shapes[9, "out"]) == ([(2, 4)], [(4,)])
    assert (3, "x") not in shapes  # Compiled code still holds the argument under that name.
