"""Find the mistakes in the files of a check, in one process."""

from __future__ import annotations

import argparse
import gc
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.ide.diagnostics.reporting import SYNTACTIC_CODES
from livetype.ide.results import Location
from livetype.ide.session import Session
from livetype.program.footprints import Footprint
from livetype.project.folders import stamp_of
from livetype.text.files import SourceTooLarge
from livetype_server.cli import CannotRun
from livetype_server.commands import kept_outcomes
from livetype_server.commands.listings import Listing
from livetype_server.commands.reports import Note, Outcome, Report
from livetype_server.commands.sessions import open_session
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
