"""Lay today's code over the code that ran: each statement of either, and whether it is an edit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from livetype.recorder.outlines import Outline, Outliner, OutlineRow
from livetype.recordings.following import text_of
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import flatten
from livetype.syntax.tree import Tree

# To move one of these changes nothing.
_DECLARATIONS = ("import", "function", "class")


class LaidRow(NamedTuple):
    row: OutlineRow
    twin: int | None  # None if no run had it.
    is_edit: bool


Overlay = dict[str, list[LaidRow]]


def outline_of(tree: Tree) -> Outline:
    found: Outline = {}
    for chunk in tree.body:
        for scope, rows in _chunk_outline(chunk).items():
            found.setdefault(scope, []).extend(rows)
    return found


@per_chunk
def _chunk_outline(chunk: Chunk) -> Outline:
    return Outliner(text_of, flatten).add([chunk]).scopes


def lay_file(old: Outline, new: Outline) -> Overlay:
    return {scope: _compared(rows, new.get(scope, rows if scope else [])) for scope, rows in old.items()}


def lay_notebook(cells: Sequence[Outline], new: Outline) -> Overlay:
    """`cells` are in the order in which they ran. One that never ran is no edit: a kernel may skip any."""
    latest = {scope: rows for cell in cells for scope, rows in cell.items() if scope}
    today = new.get("", [])
    places = {row.digest: index for index, row in enumerate(today)}
    ran = {row.digest for cell in cells for row in cell.get("", ())}
    laid: list[LaidRow] = []
    for cell in cells:
        redefined = {
            scope.partition(".")[0]
            for scope, rows in cell.items()
            if scope and _keys(rows) != _keys(latest[scope])
        }
        rows, last = _unedited(cell.get("", [])), None
        for each in rows:
            place = places.get(each.row.digest)
            if place is not None and last is not None:
                laid += [_added(row) for row in today[last + 1 : place] if row.digest not in ran]
            is_shown = each is rows[-1] and each.row.role == "call"  # As in `frame.head()`.
            is_gone = place is None and not is_shown
            is_redefined = each.row.role in _DECLARATIONS and not redefined.isdisjoint(each.row.binds)
            laid.append(each._replace(is_edit=is_gone or is_redefined))
            last = place
    return lay_file(latest, new) | {"": laid}


def _compared(old: list[OutlineRow], new: list[OutlineRow]) -> list[LaidRow]:
    laid, before, after = _unedited(old), _keys(old), _keys(new)
    if before == after:
        return laid
    kept = {row.digest for row in old if row.role in _DECLARATIONS} & {row.digest for row in new}
    found: list[LaidRow] = []
    for verb, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if verb == "equal":
            found += laid[start:end]
        else:
            found += [each._replace(is_edit=each.row.digest not in kept) for each in laid[start:end]]
            found += [_added(row) for row in new[new_start:new_end] if row.digest not in kept]
    return found


def _added(row: OutlineRow) -> LaidRow:
    """Only its effects are kept, so that most keystrokes leave the overlay as it was."""
    if row.role == "import":  # It matters only in place of an old one, which is an edit of its own.
        return LaidRow(OutlineRow(row.role, "", row.depth), None, False)
    reads = row.reads if row.role == "call" or row.changes else ()
    return LaidRow(OutlineRow(row.role, "", row.depth, row.binds, row.changes, reads), None, True)


def _unedited(rows: list[OutlineRow]) -> list[LaidRow]:
    laid, twins = [], Counter[str]()
    for row in rows:
        laid.append(LaidRow(row, twins[row.digest], False))
        twins[row.digest] += 1
    return laid


def _keys(rows: list[OutlineRow]) -> list[tuple[str, int]]:
    return [(row.digest, row.depth) for row in rows]
