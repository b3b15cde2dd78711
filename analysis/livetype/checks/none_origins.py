"""Why a value is None, where that does not rest on the program's state: most often, a forgotten `return`."""

from __future__ import annotations

from typing import TypeGuard

import gast

from livetype.checks import definitions, kin, origins
from livetype.checks.evidence import Evidence
from livetype.checks.origins import Origin
from livetype.interp import class_bodies, hooks, members
from livetype.syntax.nodes import walk
from livetype.syntax.scopes import scope_of
from livetype.types import classes, declared
from livetype.types.arguments import Arguments
from livetype.types.declarations import decorator_names, last_name
from livetype.values.kinds import Class, Foreign, Function, Instance, Value, options

MAX_PASSED_ON = 3  # Functions that return what another gave them.


def reason(evidence: Evidence, operand: gast.expr) -> str:
    """To follow a message. Empty if the None may be a default or a placeholder."""
    origin = definitions.origin_of(operand)
    if isinstance(origin, gast.Constant):
        return ", which is all that this variable holds here"
    call = _stored_in(evidence, origin) if isinstance(origin, gast.Attribute) else origin
    return _of_call(evidence, call, MAX_PASSED_ON) if isinstance(call, gast.Call) else ""


def _stored_in(evidence: Evidence, field: gast.Attribute) -> gast.expr | None:
    """What the one store to that field gives it."""
    cx, owners = evidence.cx, options(evidence.value_of(field.value) or evidence.cx.none)
    kinds = {each.cls if isinstance(each, Instance) else None for each in owners}
    cls = kinds.pop() if len(kinds) == 1 else None
    if cls is None or not cls.in_workspace or kin.is_stored_from_outside(evidence.program, field.attr):
        return None
    holders = (class_bodies.node_of(cx, each) for each in classes.layout(cx, cls).mro if each.in_workspace)
    stores = [each for holder in holders if holder for each in definitions.stores_in(holder, field.attr)]
    if (
        len(stores) != 1
        or kin.is_redefined(evidence.program, cls.name, field.attr)
        or kin.escapes(evidence, cls)
    ):
        return None
    return definitions.given_to(stores[0])


def _of_call(evidence: Evidence, call: gast.Call, depth: int) -> str:
    callees = options(evidence.value_of(call.func) or evidence.cx.none)
    if len(callees) > 1 and not _is_on_a_real_path(evidence):
        return ""
    # The run has shown that the call gave None, so one of them explains it.
    return next(filter(None, (_of_callee(evidence, call, each, depth) for each in callees)), "")


def _of_callee(evidence: Evidence, call: gast.Call, callee: Value, depth: int) -> str:
    cx, name = evidence.cx, last_name(call)
    if isinstance(callee, Foreign):
        if any(
            each.arg == "inplace" and getattr(each.value, "value", None) is True for each in call.keywords
        ):
            return f": with inplace=True, {name}() changes its object and returns nothing"
        callee = members.declaration_of(cx, callee) or callee
    elif isinstance(callee, Instance) and callee.cls.in_workspace and hooks.is_network(cx, callee.cls):
        owner, callee = callee.cls.name, members.call_method(cx, callee) or callee
        name = f"{owner}.{getattr(getattr(callee, 'function', None), 'name', '')}"
    overloads, _ = declared.declarations_of(callee, Arguments())
    if not overloads or may_be_overridden(evidence, callee, call):
        return ""
    if all(map(_returns_nothing, overloads)):
        return f": {name}() returns nothing"
    passed_on = _only_result(overloads[0]) if depth else None
    return _of_call(evidence, passed_on, depth - 1) if passed_on else ""


def _is_on_a_real_path(evidence: Evidence) -> bool:
    """A script has made its objects, and has led to it by calls that nothing can avoid."""
    candidate, parent = evidence.candidate, evidence.state.parent
    is_a_script = parent is None or (
        parent.parent is None and evidence.state.run.tree is not evidence.source.tree
    )
    return is_a_script and bool(candidate.calls) and not (candidate.is_conditional or evidence.is_in_doubt)


def may_be_overridden(evidence: Evidence, callee: Value, call: gast.Call) -> bool:
    """Whether the call may reach another method than this one."""
    overloads, receivers = declared.declarations_of(callee, Arguments())
    receiver, program = receivers.get(0), evidence.program
    if receiver is None or not overloads:
        return False
    if isinstance(receiver, Class):
        return last_name(getattr(call.func, "value", call.func)) != receiver.cls.name
    if not isinstance(receiver, Instance):
        return True
    if not receiver.cls.in_workspace:
        return not (receiver.detail or receiver.address or receiver.cls.module == "builtins")
    name = overloads[0].name
    if receiver.address is None or kin.is_stored_from_outside(program, name):
        return True
    if _is_on_a_real_path(evidence):
        return False
    is_self = Origin.RECEIVER in origins.of(evidence, getattr(call.func, "value", call.func))
    return is_self or kin.is_redefined(program, receiver.cls.name, name)


def _only_result(function: Function) -> gast.Call | None:
    """The call with whose result a function of the user's always ends."""
    node = function.node
    if function.frame.in_library or not _is_plain(node) or len(definitions.results_of(node)) != 1:
        return None
    last = node.body[-1]
    result = definitions.origin_of(last.value) if isinstance(last, gast.Return) and last.value else None
    return result if isinstance(result, gast.Call) else None


def _is_plain(node: gast.AST) -> TypeGuard[gast.FunctionDef]:
    return (
        isinstance(node, gast.FunctionDef)
        and set(decorator_names(node)) <= {"classmethod", "staticmethod"}
        and not scope_of(node).is_generator
    )


def _returns_nothing(function: Function) -> bool:
    node = function.node
    if isinstance(node, gast.FunctionDef) and function.frame.in_library:
        return isinstance(node.returns, gast.Constant) and node.returns.value is None
    if not _is_plain(node):
        return False
    inside = list(walk(node))
    does_something = any(isinstance(each, gast.Call | gast.Assign | gast.AugAssign) for each in inside)
    return does_something and not any(
        isinstance(each, gast.Raise) or (isinstance(each, gast.Return) and each.value) for each in inside
    )
