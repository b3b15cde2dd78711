"""While one word is being typed, what could stand there does not change, so it is listed only once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from livetype.ide.cursor.lexing import word_end, word_start
from livetype.ide.results import Completion
from livetype.values.facts import MemberKind

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


class Offer(NamedTuple):
    """Either a table of members, or the names that match `typed`."""

    start: int
    typed: str
    members: Mapping[str, MemberKind] | None = None
    names: Sequence[Completion] = ()
    is_cut: bool = False


_latest: WeakKeyDictionary[Analysis, tuple[Offer, tuple[object, ...]]] = WeakKeyDictionary()


def remember(analysis: Analysis, source: Source, listing: Offer, companion: bool) -> None:
    if not listing.is_cut and not analysis.pending:
        _latest[analysis] = (listing, _surroundings(analysis, source, listing.start, companion))


def recall(analysis: Analysis, source: Source, offset: int, companion: bool) -> Offer | None:
    if analysis not in _latest:
        return None
    listing, surroundings = _latest[analysis]
    text = source.tree.text
    if word_start(text, offset) != listing.start:
        return None
    typed = text[listing.start : offset]
    goes_on = typed.isidentifier() and typed.startswith(listing.typed)
    return (
        listing
        if goes_on and surroundings == _surroundings(analysis, source, listing.start, companion)
        else None
    )


def _surroundings(analysis: Analysis, source: Source, start: int, companion: bool) -> tuple[object, ...]:
    """All that a listing rests on: everything but the word itself."""
    text = source.tree.text
    changes_elsewhere = analysis.project.revision - source.version
    around = (text[:start], text[word_end(text, start) :])
    return source, companion, changes_elsewhere, analysis.oracle.arrivals, *around
