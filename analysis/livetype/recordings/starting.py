"""Begin a recording: for a command that the user gives, or in the IPython kernel that loads livetype."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from livetype.project.roots import root_for
from livetype.recorder import hooks
from livetype.recordings.runs import begin_run

_STARTUP = Path(hooks.__file__).with_name("startup")
_stops: list[Callable[[], None]] = []


def project_here(command: Sequence[str] = ()) -> Path:
    """The current folder's project, unless the command runs a script of another."""
    here = root_for(Path.cwd()) or Path.cwd()
    script = next((Path(word).resolve() for word in command if word.endswith(".py")), None)
    if script is None or not script.is_file() or script.is_relative_to(here.resolve()):
        return here
    return root_for(script) or here


def environment_for(folder: Path) -> dict[str, str]:
    """Under these variables, every Python that starts will record into the folder."""
    path = os.pathsep.join(filter(None, (str(_STARTUP), os.environ.get("PYTHONPATH"))))
    return {**os.environ, "PYTHONPATH": path, "LIVETYPE_RECORDING": str(folder)}


def start_in_kernel() -> None:
    if not _stops and "_livetype_recording" not in sys.modules:  # `livetype record` may have started it.
        _stops.append(hooks.start(str(begin_run(project_here(), "%load_ext livetype"))))


def stop_in_kernel() -> None:
    while _stops:
        _stops.pop()()
