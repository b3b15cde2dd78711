"""Note operations that look as if they would raise. This must cost little: the checks do the judging."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import gast

from livetype.engine.traces import Trace
from livetype.interp import heap, hooks
from livetype.interp.findings import AbsentMember, LibraryCall, Misfit, Misused
from livetype.interp.interpreter import Interpreter
from livetype.project.sources import Definition
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import decorator_names
from livetype.types.frames import source_of_frame
from livetype.values.facts import ParameterKind
from livetype.values.kinds import (
    NOT_FOUND,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Union,
    Unknown,
    Value,
    const_of,
    fact_of,
    is_none,
    is_uncertain,
    options,
)

Action = Literal["call", "index", "iterate over"]
_PLAIN_DECORATORS = frozenset({"overload", "final", "deprecated"})
_NUMBERS = ("int", "float", "bool", "complex")
_LACKING: dict[Action, frozenset[str]] = {
    "call": frozenset({*_NUMBERS, "str", "bytes", "list", "tuple", "dict", "set"}),
    "index": frozenset({*_NUMBERS, "set"}),
    "iterate over": frozenset(_NUMBERS),
}


def attribute(cx: Interpreter, node: gast.Attribute, owner: Value, found: Value) -> None:
    if cx.frame.in_library or type(found) in (Bound, Foreign):
        return
    if is_none(owner) and found is NOT_FOUND:
        cx.suspect(Misused(owner, "read an attribute of", node.value), node)
        return
    is_partly_known = type(owner) is Union and type(found) is Unknown
    if (
        found is not NOT_FOUND
        and not is_partly_known
        and not _may_come_from_a_hook(cx, owner, node.attr, found)
    ):
        return
    if (
        all(isinstance(each, Instance | Class | Unknown) for each in options(owner))
        and type(owner) is not Unknown
    ):
        cx.suspect(AbsentMember(owner, node.attr), node)


def _may_come_from_a_hook(cx: Interpreter, owner: Value, name: str, found: Value) -> bool:
    """A library declares a `__getattr__` that takes any name, though the real one does not."""
    if not isinstance(owner, Instance) or owner.cls.module == "builtins":
        return False
    if any(getattr(each, "detail", None) for each in options(found)) or heap.field(cx, owner, name):
        return False
    has_hook = owner.cls.module in heap.BAG_MODULES or any(
        each.plain_attributes or each.data_attributes for each in hooks.of_class(cx, owner.cls)
    )
    return has_hook and not fact_of(heap.current(cx, found)) and classes.lookup(cx, owner.cls, name) is None


def use(cx: Interpreter, node: gast.AST, operand: gast.expr, value: Value, action: Action) -> None:
    if cx.frame.in_library:
        return
    if type(value) is Instance:
        cls = value.cls
        if cls.module == "builtins":
            is_wrong = cls.name in _LACKING[action]
        elif action == "call" and (fact := fact_of(value)):
            is_wrong = (fact.tensor is not None or fact.items is not None) and not fact.others
        else:
            is_wrong = cls.name in ("NoneType", "Coroutine", "CoroutineType")
        is_wrong = is_wrong and not is_uncertain(value)
    else:
        is_wrong = action != "call" and _is_method(value)
    if is_wrong:
        cx.suspect(Misused(value, action, operand), node)


def _is_method(value: Value) -> bool:
    """Whose brackets were forgotten, as in `x.size[0]`."""
    if isinstance(value, Foreign):
        return value.observed.fact.cls.module == "builtins" and not value.observed.guessed
    receiver = value.receiver if isinstance(value, Bound) else None
    return isinstance(receiver, Instance) and receiver.cls.module == "builtins"


def pass_to_caller(cx: Interpreter, call: Trace) -> None:
    if not (call.findings or call.suspicions) or cx.is_guarded():
        return
    via = (Definition(source_of_frame(cx.frame), cx.node),) if cx.node else ()
    trace, is_conditional = cx.recorder.trace, cx.guard is not None
    trace.findings += tuple(
        replace(each, calls=(*each.calls, *via), is_conditional=each.is_conditional or is_conditional)
        for each in call.findings
    )
    known = {each.node for each in trace.suspicions if each.calls}  # Else they would double with each level.
    trace.suspicions += tuple(
        replace(each, calls=(*each.calls, *via), is_conditional=each.is_conditional or is_conditional)
        for each in call.suspicions
        if not each.is_local and each.node not in known
    )


def library_call(cx: Interpreter, node: gast.Call, callee: Value, passed: Arguments) -> None:
    is_live = isinstance(callee, Foreign) or (
        isinstance(callee, Class) and classes.is_third_party(callee.cls)
    )
    if is_live and passed.keywords and cx.is_live:
        cx.suspect(LibraryCall(callee, passed), node)


def declared_call(cx: Interpreter, overloads: Sequence[Function], passed: Arguments) -> None:
    """Only the standard library's stubs are trusted to list every parameter."""
    first, receiver = overloads[0], passed.get(0)
    if source_of_frame(first.frame).origin != "stdlib" or cx.is_guarded():
        return
    is_built_in = isinstance(receiver, Instance) and receiver.cls.module == "builtins"
    cannot_be_overridden = is_built_in and (const_of(receiver) or getattr(receiver, "address", None))
    if first.frame.kind != "module" and not (cannot_be_overridden and declared.has_receiver(first)):
        return
    listed = [arguments.formals(each.node) for each in overloads]
    if not all(arguments.assign(each, passed).problem for each in listed):
        return
    # A stub may be stricter than the function about keywords, and about which arguments go together.
    lenient = tuple(
        tuple(
            replace(
                each,
                kind=_lenient_kind(each, formals),
                optional=each.optional or len(listed) > 1,
            )
            for each in formals
        )
        for formals in listed
    )
    if all(_PLAIN_DECORATORS.issuperset(decorator_names(each.node)) for each in overloads):
        cx.suspect(Misfit(first.name, lenient, passed))


def _lenient_kind(formal: Formal, formals: Sequence[Formal]) -> ParameterKind:
    if formals[-1].kind == "double-star":  # Then `format(self=x)` gives no second `self`.
        return "positional" if formal.name == "self" else formal.kind
    return "either" if formal.kind == "positional" else formal.kind
