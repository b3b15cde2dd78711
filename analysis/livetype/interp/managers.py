"""Whether a `with` may swallow what its block raises."""

from __future__ import annotations

import gast

from livetype.interp import wrappers
from livetype.interp.interpreter import Interpreter
from livetype.syntax.nodes import walk
from livetype.types import classes
from livetype.types.declarations import last_name
from livetype.values.kinds import UNKNOWN, Bound, Class, Function, Instance, Value, options

# A library's manager is not followed, so its name must tell.
_CATCHING_WORDS = ("raise", "suppress", "error", "fail", "except", "ignore", "catch")


def is_named_for_catching(expression: gast.expr) -> bool:
    return any(word in last_name(expression).lower() for word in _CATCHING_WORDS)


def may_catch(cx: Interpreter, expression: gast.expr, manager: Value) -> bool:
    """`expression` has just been evaluated, and gave `manager`."""
    given = (last_name(each) for each in getattr(expression, "args", ()))
    if any(each.endswith(("Error", "Exception")) for each in given):
        return True
    for each in options(manager):
        if isinstance(each, Instance) and each.cls.name.endswith("GeneratorContextManager"):
            maker = cx.recorder.trace.facts.get(getattr(expression, "func", None), UNKNOWN)
            if _generator_may_catch(wrappers.face_of(maker)):
                return True
        elif isinstance(each, Instance) and _exit_may_catch(cx, each):
            return True
    return False


def swallows(cx: Interpreter, expression: gast.expr, manager: Value) -> bool:
    """As `may_catch`, but there is a sign that it does: it is given an error's class, or its code says so."""
    facts = cx.recorder.trace.facts
    for given in (facts.get(each) for each in getattr(expression, "args", ())):
        if isinstance(given, Class) and classes.derives_from(cx, given.cls, "builtins:BaseException"):
            return True
    if not isinstance(manager, Instance):
        return False
    if manager.cls.name.endswith("GeneratorContextManager"):
        maker = wrappers.face_of(facts.get(getattr(expression, "func", None), UNKNOWN))
        function = maker.function if isinstance(maker, Bound) else maker
        inside = walk(function.node) if isinstance(function, Function) and wrappers.is_users(function) else ()
        return any(
            isinstance(each, gast.ExceptHandler) and not isinstance(each.body[-1], gast.Raise)
            for each in inside
        )
    if manager.cls.in_workspace:
        return _exit_may_catch(cx, manager)
    return classes.derives_from(cx, manager.cls, "contextlib:suppress")


def _generator_may_catch(maker: Value) -> bool:
    function = maker.function if isinstance(maker, Bound) else maker
    if not isinstance(function, Function):
        return True
    inside = [] if function.frame.in_library else list(walk(function.node))
    has_yield = any(isinstance(each, gast.Yield) for each in inside)
    return (bool(inside) and not has_yield) or any(
        isinstance(each, gast.ExceptHandler)
        or (isinstance(each, gast.withitem) and is_named_for_catching(each.context_expr))
        for each in inside
    )


def _exit_may_catch(cx: Interpreter, manager: Instance) -> bool:
    if classes.derives_from(cx, manager.cls, "contextlib:suppress", "contextlib:ExitStack"):
        return True
    if manager.cls.package != "builtins" and not manager.cls.in_workspace and "Raises" in manager.cls.name:
        return True
    for name in ("__exit__", "__aexit__"):
        member = classes.users_member(cx, manager.cls, name)
        if member is not None and not isinstance(member.value, Function):
            return True
        for node in walk(member.value.node) if member and isinstance(member.value, Function) else ():
            if isinstance(node, gast.Return) and node.value and getattr(node.value, "value", True):
                return True
    return False
