"""`asyncio.gather`, whose stub declares a tuple for the list that it gives."""

from __future__ import annotations

import gast

from livetype.interp import heap, protocols
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.syntax.paths import ancestors
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import Value, const_of


@model("asyncio:gather")
def _gather(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if cx.node is not None and passed.star is None and _is_unpacked_at_once(cx.node):
        return None  # Nothing can change it first, and only a tuple's length is checked.
    results = [protocols.awaited(cx, each) for each in (*passed.positional, *filter(None, [passed.star]))]
    keeps_errors = passed.get(None, "return_exceptions") or passed.double_star
    constant = const_of(keeps_errors)
    if keeps_errors and (constant is None or constant.value):
        results = [join((each, cx.builtin("BaseException"))) for each in results]
    return cx.standard("asyncio", "Future", heap.new_list(cx, results, exact=passed.star is None))


def _is_unpacked_at_once(call: gast.AST) -> bool:
    match ancestors(call):
        case [_, gast.Await(), gast.Assign(targets=[gast.Tuple() | gast.List()]), *_]:
            return True
    return False
