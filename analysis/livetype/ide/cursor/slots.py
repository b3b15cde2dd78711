"""The calls and subscripts around the cursor, as places where a library may take a name."""

from __future__ import annotations

from collections.abc import Sequence

import gast

from livetype.ide.cursor.calls import adjoins, open_call
from livetype.ide.cursor.lexing import Bracket
from livetype.interp.hooks import Slot
from livetype.syntax.tree import Tree


def slot_at(tree: Tree, brackets: Sequence[Bracket], offset: int) -> Slot | None:
    """That of the innermost call or subscript. Lists, tuples and dicts on the way to it are passed over."""
    slot = None
    for bracket in brackets:
        if call := open_call(tree, bracket, offset):
            position = None if call.keyword or call.after_keyword else call.positional
            slot = Slot("argument", call.node, position, call.keyword or "", slot)
        elif bracket.opener == "[" and (node := _subscript_opened_at(tree, bracket.offset)):
            slot = Slot("index", node, len(bracket.items) - 1, "", slot)
    return slot


def _subscript_opened_at(tree: Tree, mark: int) -> gast.Subscript | None:
    found = (each for each in reversed(tree.path_at(mark)) if isinstance(each, gast.Subscript))
    return next((each for each in found if adjoins(tree, each.value, mark)), None)
