"""Real virtual environments holding small made-up packages, and oracles over them."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.live.pool import LiveOracle
from livetype.project.environments import inspect_interpreter
from livetype.values.recipes import attribute, module

SETTLE = Deadline()


def make_environment(prefix, files=None, python=sys.executable):
    """A venv at `prefix` with `files` in its site-packages. Returns its executable."""
    subprocess.run([python, "-I", "-S", "-m", "venv", "--without-pip", prefix], check=True)
    write_files(site_packages(prefix), files or {})
    return prefix / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def site_packages(prefix):
    return next(prefix.glob("[lL]ib/**/site-packages"))


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")


class Recorder(LiveOracle):
    """An oracle that keeps what it tells the user."""

    def __init__(self, executable, cache_folder, workspace_roots=(), **settings):
        self.notices, self.loads = [], []
        super().__init__(
            inspect_interpreter(executable),
            workspace_roots=workspace_roots,
            cache_folder=cache_folder,
            on_notice=self.notices.append,
            on_loading=lambda *event: self.loads.append(event),
            **settings,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def started(self, guards):
        self._noticed.add("landlock")  # Whether this machine has it is no test's concern.
        super().started(guards)

    def look_up(self, dotted):
        return self.value(named(dotted), SETTLE)

    def literal(self, dotted):
        fact = self.look_up(dotted)
        assert getattr(fact, "literal", None), fact
        return fact.literal[0]


def named(dotted):
    first, *rest = dotted.split(".")
    recipe = module(first)
    for name in rest:
        recipe = attribute(recipe, name)
    return recipe


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.01)


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    try:
        if Path("/proc/self").exists():  # An orphan stays a zombie where nothing collects it.
            return status.read_text().rpartition(")")[2].split()[0] != "Z"
        os.kill(pid, 0)
    except OSError:
        return False
    return True
