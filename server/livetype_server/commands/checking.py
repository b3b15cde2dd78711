"""Find the files that `livetype check` is asked about, and their mistakes."""

from __future__ import annotations

import argparse
import gc
import logging
import os.path
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.ide.diagnostics.reporting import SYNTACTIC_CODES
from livetype.ide.results import Location
from livetype.ide.session import Session
from livetype.program.footprints import Footprint
from livetype.project.folders import stamp_of
from livetype.project.workspace import python_files
from livetype.syntax.notebooks import is_notebook_file
from livetype.text.files import SourceTooLarge
from livetype_server.cli import CannotRun
from livetype_server.commands import kept_outcomes
from livetype_server.commands.listings import Listing
from livetype_server.commands.reports import Note, Outcome, Report
from livetype_server.commands.sessions import open_session, own_interpreter, project_of
from livetype_server.commands.terminal import Console, reason, shown

logger = logging.getLogger(__name__)

# Nearly all that a check makes lives to its end, so the usual collections find little.
_COLLECTOR_THRESHOLDS = (200_000, 20, 100)
# Below this, reading the declarations that a solve needs takes longer than running every body.
LEAST_BYTES_TO_SCREEN = 250_000


def outcomes(
    root: Path | None, paths: Sequence[Path], arguments: argparse.Namespace, console: Console
) -> Iterator[Outcome]:
    """One for each path."""
    with session_for(root, arguments, console) as session:
        solve_if_it_pays(session, paths)
        for path in paths:
            yield outcome(session, path, console)


@contextmanager
def session_for(root: Path | None, arguments: argparse.Namespace, console: Console) -> Iterator[Session]:
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    with open_session(root, arguments, console) as session:
        if session.interpreter is None and session.trusted:
            raise CannotRun("Nothing was checked. Name an interpreter with --interpreter.")
        for each in (
            (session.interpreter.executable, *session.interpreter.site_paths) if session.interpreter else ()
        ):
            stamp_of(each)  # The worker's answers rest on these.
        yield session


def solve_if_it_pays(session: Session, paths: Sequence[Path]) -> None:
    """The tables spare many bodies a run, but the whole project must be solved to get them."""

    def size(files: Iterable[Path]) -> int:
        return sum(stamp[1] for each in files if each.suffix == ".py" and (stamp := stamp_of(each)))

    checked = size(each for each in paths if not session.excludes(each))
    if checked >= LEAST_BYTES_TO_SCREEN and checked * 2 >= size(session.analysis.index.files()):
        try:
            session.solve(Deadline(only_mistakes=True))
        except Exception:  # The files that cannot do without the tables will say so.
            logger.exception("Solving the project failed")


def outcome(session: Session, path: Path, console: Console) -> Outcome:
    if session.excludes(path):
        return Outcome("skipped")
    try:
        reports = tuple(_check(session, path))
        source = session.project.source(path) if path.suffix == ".py" else None
        footprint = session.analysis.footprint()
        is_private = session.has_read_data and (
            any(each.code not in SYNTACTIC_CODES for each in reports)
            or any(map(session.may_be_from_data, footprint.names | footprint.words))
        )
        basis = kept_outcomes.basis(source, Footprint() if is_private else footprint) if source else ""
        return Outcome("checked", reports, session.is_repeatable, basis, is_private)
    except SourceTooLarge as refusal:
        console.notice(str(refusal))
        return Outcome("skipped")
    except _Unchecked as why:
        console.notice(f"{shown(path)} was not checked: {why}")
        return Outcome("failed", is_repeatable=False)


class _Unchecked(Exception):
    """One file could not be checked. The others still are."""


def by_project(given: Iterable[Path]) -> dict[Path | None, list[Path]]:
    """A file that is named is checked even if git ignores it."""
    projects: dict[Path | None, dict[Path, None]] = {}
    for each in given:
        path = Path(os.path.abspath(each))
        if not os.path.exists(path):
            raise CannotRun(f"{each}: no such file or folder")
        root = project_of(path)
        files = _files_under(path, root) if path.is_dir() else [path]
        projects.setdefault(root, {}).update(dict.fromkeys(files))
    return {root: list(files) for root, files in projects.items() if files}


def by_interpreter(paths: Iterable[Path], arguments: argparse.Namespace) -> dict[str, list[Path]]:
    """Those with no environment of their own are under ""."""
    groups: dict[str, list[Path]] = {}
    for path in paths:
        groups.setdefault(own_interpreter(path, arguments), []).append(path)
    return groups


def _is_checked(name: str) -> bool:
    return name.endswith(".py") or is_notebook_file(name)


def _files_under(folder: Path, root: Path | None) -> list[Path]:
    """Walks down from the project's root, so that the .gitignore files on the way count."""
    way = set(folder.parents)
    is_reached = False

    def may_read(name: str) -> bool:
        nonlocal is_reached
        path = Path(name)
        is_reached |= path == folder
        return path.is_relative_to(folder) or (path.parent if path.name == ".gitignore" else path) in way

    found = list(python_files(root or folder, _is_checked, may_read=may_read))
    if not is_reached:  # It is ignored itself, but was asked for by name.
        found = list(python_files(folder, _is_checked))
    return sorted(path for path in found if path.is_relative_to(folder))


def _check(session: Session, path: Path) -> Iterator[Report]:
    try:
        listing = Listing.read(path)
    except SourceTooLarge:
        raise
    except (OSError, ValueError) as error:
        raise _Unchecked(reason(error)) from error
    try:
        # Opening a file would outdate what other files learnt from it, so only notebooks are opened.
        on_disk = session.project.source(path) if path.suffix == ".py" else None
        source = on_disk or session.set_text(path, listing.text)
        session.analysis.begin(Deadline(only_mistakes=True))
        diagnostics = session.diagnostics(source)
    except Exception as error:
        logger.exception("Checking %s failed", path)
        raise _Unchecked(f"livetype failed with {error!r}") from error

    def note(place: Location, message: str) -> Note | None:
        other = listing if place.path == source.path else _listing_of(session, place.path)
        spot = other and other.spot(place.start)
        return Note(shown(place.path), spot, message) if spot else None

    for each in sorted(diagnostics, key=lambda each: each.start):
        if start := listing.spot(each.start):
            end = listing.spot(each.end)
            notes = filter(None, (note(related.location, related.message) for related in each.related))
            end = end if end and end.cell == start.cell else start
            yield Report(shown(path), start, end, each.code, each.message, tuple(notes), each.severity)


def _listing_of(session: Session, path: Path) -> Listing | None:
    source = session.project.source(path)
    return Listing(source.tree.text) if source else None
