"""Tell which outcomes of the last check still hold, now that some of its files have been edited."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from livetype.index import edits
from livetype.program.footprints import Footprint
from livetype.project.sources import Source
from livetype.syntax.parsing import NEWEST_VERSION
from livetype.syntax.tree import Tree
from livetype.text.files import read_source
from livetype_server.commands.reports import Outcome


class _Edit(NamedTuple):
    path: str
    change: edits.Change
    words: str  # Of the code in its file whose meaning may have changed, before and after.
    outline: list[edits.Entry]

    def reaches(self, footprint: Footprint) -> bool:
        sought = map(edits.WORD.findall, footprint.words)
        if self.path in footprint.files or any(all(map(self.words.__contains__, each)) for each in sought):
            return True
        if self.change.is_wide and (footprint.is_screened or self.path in footprint.modules):
            return True
        return bool(self.change.names & footprint.names)


def basis(source: Source, footprint: Footprint) -> str:
    parts = (footprint.names, footprint.modules, footprint.words, footprint.files)
    return json.dumps([[*map(list, parts)], footprint.is_screened, edits.outline(source.tree.body)])


def _read_basis(text: str) -> tuple[Footprint, list[edits.Entry]]:
    (names, modules, words, files), is_screened, outline = json.loads(text)
    footprint = Footprint(set(names), set(modules), set(words), set(files), is_screened=is_screened)
    return footprint, [edits.Entry(*each) for each in outline]


def still_good(
    outcomes: Mapping[str, Outcome], edited: Iterable[str], code: Iterable[str] = ()
) -> dict[str, Outcome]:
    """After any edit, a file that had errors, or reports that point into other files, is checked again.

    `code` lists the project's files, since those that were not checked may lie between two that were.
    """
    public = {path: each for path, each in outcomes.items() if not each.is_private}
    if not (edited := list(edited)):
        return public
    bases = {path: _read_basis(each.basis) for path, each in outcomes.items() if each.basis}

    @cache
    def in_doubt() -> set[edits.Entry]:
        """A body that was screened has left no list of what it reads, so this goes by what it mentions."""
        outlines = [outline for _, outline in bases.values()] + [each.outline for each in changes]
        outlines += [_outline(path) for path in code if path not in bases]
        names = (name for each in changes for name in each.change.names | each.change.members)
        return edits.resting_on(names, outlines)

    def holds(path: str, outcome: Outcome) -> bool:
        if path not in bases or path in edited or any(e.is_error or e.notes for e in outcome.reports):
            return False
        footprint, outline = bases[path]
        if any(each.reaches(footprint) for each in changes):
            return False
        return not footprint.is_screened or in_doubt().isdisjoint(outline)

    if not bases.keys() >= {*edited}:
        return {}
    try:
        changes = [_edit(path, bases[path][1]) for path in edited]
        return {path: each for path, each in public.items() if holds(path, each)}
    except (OSError, ValueError):
        return {}


def _outline(path: str) -> list[edits.Entry]:
    return edits.outline(Tree(read_source(Path(path)), version=NEWEST_VERSION).body)


def _edit(path: str, before: list[edits.Entry]) -> _Edit:
    after = _outline(path)
    change = edits.change(before, after)
    touched = [*before, *after] if change.is_wide else edits.resting_on(change.names, [before, after])
    return _Edit(path, change, " ".join(each.words for each in (*change.chunks, *touched)), after)
