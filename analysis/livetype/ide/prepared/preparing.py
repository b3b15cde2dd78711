"""Work out the answers for a project's models before their files are opened."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.engine.deadlines import Deadline
from livetype.ide.cursor.written_names import written_names
from livetype.ide.diagnostics.deprecated import deprecated_uses
from livetype.ide.display.hints import inlay_hints
from livetype.ide.display.hover import hover
from livetype.ide.prepared.keeping import Answers
from livetype.ide.results import Hover, InlayHint
from livetype.live.pool import LiveOracle

if TYPE_CHECKING:
    from livetype.ide.session import Session
    from livetype.project.sources import Source


def hints_between(session: Session, source: Source, start: int, end: int) -> list[InlayHint]:
    settings = session.settings
    return inlay_hints(
        session.analysis,
        source,
        start,
        end,
        types=settings.offers("typeHints"),
        shapes=settings.offers("shapeHints"),
        companion=settings.companion,
        with_edits=settings.offers("writeAnnotations"),
    )


def in_order(session: Session, opened: Collection[Path]) -> list[Path]:
    """The files that need no tensor library but those of the open ones. The nearest come first."""
    files, folders = session.analysis.tables().files, {each.parent for each in opened}
    needs = {Path(path): session.prepared.tensor_libraries(file.packages) for path, file in files.items()}
    loaded = set[str]().union(*(needs.get(each, ()) for each in opened))
    found = (path for path, own in needs.items() if own and own <= loaded and path.suffix == ".py")
    return sorted(
        found, key=lambda each: (each not in opened, each.parent not in folders, len(each.parts), each)
    )


def prepare(session: Session, source: Source) -> None:
    """Unless that has been done."""
    analysis = session.analysis
    if session.prepared.store.get(source, session.settings):
        return
    analysis.begin(Deadline())
    diagnostics = session.diagnostics(source)
    hints = hints_between(session, source, 0, len(source.tree.text))
    hovers = {each.start: each for each in _hovers(session, source)}
    footprint = analysis.footprint()
    answers = Answers(diagnostics, list(deprecated_uses(analysis, source)), hints, hovers)
    # A call that took too long will do so again, and the server's own run has the last word.
    oracle = session.oracle
    if not isinstance(oracle, LiveOracle) or not (oracle.lacks_a_library or session.settings.import_packages):
        code = footprint.files | footprint.modules
        session.prepared.store.put(source, session.settings, answers, code)


def _hovers(session: Session, source: Source) -> Iterator[Hover]:
    """Of the names that need a run: variables, and the fields that are set."""
    for chunk in source.tree.body:
        for node, _, _, binding in written_names(chunk, lambda: None):
            is_set = isinstance(getattr(node, "ctx", None), gast.Store)
            if is_set or (binding and isinstance(node, gast.Name)):
                start = source.tree.name_span(node)[0]
                found = hover(session.analysis, source, start, companion=session.settings.companion)
                yield from [found] if found else ()
