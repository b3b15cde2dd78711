"""`livetype doctor`: what livetype would use in the current folder, and whether it works."""

from __future__ import annotations

import argparse
import platform
import sys
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.live import trials
from livetype.live.doctor import examine
from livetype.plugins import conventions
from livetype.project.environments import list_interpreters
from livetype.project.roots import root_for
from livetype.project.settings import find_pyproject
from livetype_server import __version__
from livetype_server.commands.record import summaries
from livetype_server.commands.sessions import open_session
from livetype_server.commands.terminal import Console, styled


def run(arguments: argparse.Namespace) -> int:
    root = root_for(Path.cwd())
    _row("livetype", f"{__version__}, on Python {platform.python_version()} ({sys.executable})")
    _row("project", str(root or "none"))
    _row("settings", str((root and find_pyproject(root)) or "no pyproject.toml"))
    for summary in summaries(root or Path.cwd(), Console().notice) or ["none"]:
        _row("recording", summary)
    with open_session(root, arguments, Console()) as session:
        interpreter = session.interpreter
        if interpreter is None:
            _row("interpreter", "none found; name one with --interpreter")
            return 1
        _row("interpreter", f"Python {'.'.join(map(str, interpreter.version))} ({interpreter.executable})")
        _row("because", session.interpreter_reason)
        for other in list_interpreters(root):
            if other.parent != interpreter.executable.parent:
                _row("also found", str(other))
        if not session.is_live:
            _row("worker", "off")
            return 0
        versions = (
            f"{name} {version}"
            for name in conventions.BEST_KNOWN
            if (version := session.oracle.version(name))
        )
        _row("libraries", ", ".join(versions) or f"none of {', '.join(conventions.BEST_KNOWN)}")
        _row("rehearsal", "on" if session.settings.rehearsal else "off")
        for library, trial in trials.by_library().items() if session.settings.rehearsal else ():
            if session.oracle.version(library):
                fault = trials.fault_in(session.oracle.value(trial, Deadline()))
                _row("shapes", f"{library}: {f'do not work: {fault}' if fault else 'work'}")
        checkup = examine(interpreter, [root] if root else [])
    _row("worker", f"does not start: {checkup.problem}" if checkup.problem else "starts")
    for guard, reach in () if checkup.problem else checkup.guards.items():
        _row("guard", f"{guard}: {reach or 'not in force'}")
    usage = f"{checkup.cache_bytes / 2**20:.0f} of {checkup.cache_cap / 2**20:.0f} MB"
    _row("cache", f"{checkup.cache_folder} ({usage if checkup.cache_is_writable else 'not writable'})")
    return int(bool(checkup.problem))


def _row(label: str, text: str) -> None:
    print(f"{styled(label.ljust(12), 'bold')} {text}", flush=True)
