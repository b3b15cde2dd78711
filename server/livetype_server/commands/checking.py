"""Find the mistakes in the files of a check, in one process."""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from livetype.checks.coverage import Coverage, measure
from livetype.engine.deadlines import Deadline
from livetype.ide.diagnostics.reporting import SYNTACTIC_CODES
from livetype.ide.session import Session
from livetype.program.footprints import Footprint
from livetype.project.folders import stamp_of
from livetype.text.files import SourceTooLarge
from livetype_server.cli import CannotRun
from livetype_server.commands import kept_outcomes
from livetype_server.commands.listings import Listings
from livetype_server.commands.reports import Outcome, Report
from livetype_server.commands.sessions import open_session
from livetype_server.commands.terminal import Console, reason, shown

logger = logging.getLogger(__name__)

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
    with open_session(root, arguments, console) as session:
        if session.interpreter is None and session.trusted:
            raise CannotRun("Nothing was checked. Name an interpreter with --interpreter.")
        with nullcontext() if arguments.recordings else session.analysis.without_recordings():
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
        reports, counts, unloaded = _check(session, path)
        source = session.project.source(path) if path.suffix == ".py" else None
        footprint = session.analysis.footprint()
        is_private = session.has_read_data and (
            any(each.code not in SYNTACTIC_CODES for each in reports)
            or any(map(session.may_be_from_data, footprint.names | footprint.words))
        )
        # An edit in any file may outdate a sample, which no footprint shows.
        is_kept = not session.analysis.has_recordings
        basis = (
            kept_outcomes.basis(source, Footprint() if is_private else footprint)
            if source and is_kept
            else ""
        )
        return Outcome(
            "checked", reports, session.is_repeatable, basis, is_private, counts._asdict(), unloaded
        )
    except SourceTooLarge as refusal:
        console.notice(str(refusal))
        return Outcome("skipped")
    except _Unchecked as why:
        console.notice(f"{shown(path)} was not checked: {why}")
        return Outcome("failed", is_repeatable=False)


class _Unchecked(Exception):
    """One file could not be checked. The others still are."""


def _check(session: Session, path: Path) -> tuple[tuple[Report, ...], Coverage, list[str]]:
    listings = Listings(session.project)
    try:
        listing = listings.read(path)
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
        counts, unloaded = measure(session.analysis.contexts_for(source), source)
    except Exception as error:
        logger.exception("Checking %s failed", path)
        raise _Unchecked(f"livetype failed with {error!r}") from error
    ordered = sorted(diagnostics, key=lambda each: each.start)
    return tuple(filter(None, (listings.report(path, each) for each in ordered))), counts, unloaded
