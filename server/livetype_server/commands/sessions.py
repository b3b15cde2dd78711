"""Make a command's session: for which project, and with what the options allow to run."""

from __future__ import annotations

import argparse
import gc
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from livetype.ide.environments.kernels import kernel_interpreter, kernel_name
from livetype.ide.environments.scripts import script_interpreter
from livetype.project.environments import inspect_interpreter, names_a_command
from livetype.project.folders import stamp_of
from livetype.project.roots import root_for
from livetype.project.settings import Settings
from livetype.syntax.notebooks import is_notebook_file
from livetype.text.files import read_source
from livetype_server.cli import CannotRun
from livetype_server.commands.terminal import Console

if TYPE_CHECKING:
    from livetype.ide.session import Session
    from livetype.project.sources import Source

# Nearly all that a command makes lives to its end, so the usual collections find little.
_COLLECTOR_THRESHOLDS = (200_000, 20, 100)


def open_session(root: Path | None, arguments: argparse.Namespace, console: Console) -> Session:
    # The parent of a parallel check opens none, and starts the others sooner without this.
    from livetype.ide.session import Events, Session

    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    if arguments.skip_own_environment:
        _hide_own_environment()
    chosen: str = arguments.interpreter
    if os.path.exists(chosen) and not names_a_command(chosen):
        chosen = os.path.abspath(chosen)
    settings = Settings(
        interpreter=chosen,
        data_files=not arguments.no_data_files,
        rehearse_packages=tuple(arguments.rehearse_package),
        import_packages=tuple(arguments.import_package),
        ignore=tuple(getattr(arguments, "ignore", ())),
    )
    events = Events(loading=console.loading, notice=console.notice)
    session = Session(root, settings, trusted=not arguments.untrusted, events=events)
    if chosen and session.interpreter is None:
        raise CannotRun("Name another with --interpreter." if session.trusted else f"{chosen} is not used.")
    if interpreter := session.interpreter:
        for each in (interpreter.executable, *interpreter.site_paths):
            stamp_of(each)  # The worker's answers rest on these.
    return session


def with_interpreter(arguments: argparse.Namespace, interpreter: str) -> argparse.Namespace:
    return argparse.Namespace(**{**vars(arguments), "interpreter": interpreter or arguments.interpreter})


def source_for(session: Session, path: Path, text: str) -> Source:
    """Opening a file would outdate what others learnt from it, so only one that is not indexed is opened."""
    is_indexed = path.suffix == ".py" and path in session.analysis.index.files()
    return (session.project.source(path) if is_indexed else None) or session.set_text(path, text)


def own_interpreter(path: Path, arguments: argparse.Namespace) -> str:
    """That of a notebook's kernel or a PEP 723 script, if the options leave it open; or ""."""
    if arguments.interpreter or arguments.untrusted:
        return ""
    try:
        if is_notebook_file(path):
            notebook = json.loads(path.read_text("utf-8-sig"))
            found = kernel_interpreter(kernel_name(isinstance(notebook, dict) and notebook.get("metadata")))
        else:
            found = script_interpreter(path, read_source(path))
    except (OSError, ValueError, RecursionError):  # Reading it for the analysis tells the user why.
        return ""
    return str(found) if found and inspect_interpreter(found) else ""


def project_of(path: Path) -> Path | None:
    """An installed library has no project of its own, so it is seen from the one in the current folder."""
    here = root_for(Path.cwd())
    return root_for(path) or (here if here and path.is_relative_to(here) else None)


def _hide_own_environment() -> None:
    """pre-commit activates an environment that holds livetype and none of the project's libraries."""
    own = Path(sys.prefix)
    if Path(os.environ.get("VIRTUAL_ENV", "")) == own:
        del os.environ["VIRTUAL_ENV"]
    os.environ["PATH"] = os.pathsep.join(each for each in os.get_exec_path() if Path(each).parent != own)
