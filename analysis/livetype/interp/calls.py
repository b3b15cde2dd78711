"""Calling a value: to a model, a rehearsal, a declaration or a body, whichever knows best."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.interp import (
    budgets,
    candidates,
    construction,
    escapes,
    flow,
    folding,
    guesses,
    heap,
    hooks,
    library_calls,
    members,
    refinement,
    stepping,
    wrappers,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import declared_calls, operations, rehearsal
from livetype.types import arguments, declared, generics
from livetype.types.arguments import Arguments
from livetype.types.frames import source_of_frame
from livetype.values.joins import join
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Bound,
    CallableType,
    Class,
    Foreign,
    Function,
    Instance,
    Modelled,
    Overloaded,
    TypeVar,
    Unknown,
    Value,
    Why,
    is_none,
    options,
)
from livetype.values.type_forms import Guard


def call(cx: Interpreter, callee: Value, passed: Arguments, *, checked: bool = False) -> Value:
    choices = [each for each in options(heap.current(cx, callee)) if not is_none(each)]
    if len(choices) == 1:
        return _call(cx, choices[0], passed, checked)
    if not choices:
        return NEVER if callee is NEVER else UNKNOWN
    first = choices[0]
    is_one_method = isinstance(first, Bound) and all(
        isinstance(each, Bound) and each.function is first.function for each in choices
    )
    if checked and is_one_method and isinstance(first, Bound) and isinstance(first.function, Function):
        stepping.check_arguments(cx, first.function, passed.with_first(first.receiver))
    return join(flow.each_of(cx, choices, lambda each: _call(cx, each, passed, False)))


def _call(cx: Interpreter, callee: Value, passed: Arguments, checked: bool) -> Value:
    if isinstance(callee, Bound):
        return call(cx, callee.function, passed.with_first(callee.receiver), checked=checked)
    name = hooks.model_name(callee)
    is_live_method = isinstance(callee, Foreign) and isinstance(callee.owner, Instance)
    model = cx.plugins.model(name) if name and not is_live_method else None
    if model and (modelled := model(cx, callee, passed)) is not None:
        return modelled
    if isinstance(callee, Function | Overloaded):
        return _function(cx, callee, passed, checked)
    if isinstance(callee, Class):
        return construction.instantiate(cx, callee, passed, checked=checked)
    if isinstance(callee, Foreign):
        if checked and not cx.is_guarded():
            _check_as_declared(cx, callee, passed)
        return rehearsal.call(cx, callee, passed, lambda: _as_declared(cx, callee, passed), checked=checked)
    if isinstance(callee, Instance):
        return _instance(cx, callee, passed, checked)
    if isinstance(callee, CallableType):
        return declared.call_type(cx, callee, passed)
    if isinstance(callee, Modelled):
        return wrappers.call(cx, callee, passed)
    if isinstance(callee, TypeVar):
        return call(cx, generics.upper_bound(cx, callee), passed)
    if callee is not Unknown(Why.ABSENT):  # Then nothing is called.
        escapes.unknown_call(cx, passed.values())
    return callee if isinstance(callee, Unknown) else UNKNOWN


def _check_as_declared(cx: Interpreter, callee: Foreign, passed: Arguments) -> None:
    """The worker cannot call a method of an object that is only declared."""
    owner = callee.owner
    if isinstance(owner, Instance) and not owner.detail and not cx.plugins.named(owner.cls.package).computes:
        overloads, full = declared.declarations_of(members.declaration_of(cx, callee) or UNKNOWN, passed)
        candidates.annotated_call(cx, overloads, full)


def _as_declared(cx: Interpreter, callee: Foreign, passed: Arguments) -> Value:
    found = members.declaration_of(cx, callee)
    with cx.inside(cx.frame, static=True):
        result = call(cx, found, passed) if found else UNKNOWN
    return guesses.from_live_docstring(cx, callee, result)


def _instance(cx: Interpreter, callee: Instance, passed: Arguments, checked: bool) -> Value:
    for plugin in hooks.of_class(cx, callee.cls):
        if (modelled := plugin.call(cx, callee, passed)) is not None:
            return modelled

    def by_method() -> Value:
        return call(
            cx,
            members.call_method(cx, callee) or UNKNOWN,
            passed,
            checked=checked and callee.cls.in_workspace,
        )

    return (
        rehearsal.call(cx, callee, passed, by_method)
        if operations.is_live_operand(cx, callee)
        else by_method()
    )


def _function(cx: Interpreter, callee: Function | Overloaded, passed: Arguments, checked: bool) -> Value:
    overloads = callee.overloads if isinstance(callee, Overloaded) else (callee,)
    first = overloads[0]
    if not first.frame.in_library:
        if isinstance(callee, Function):
            return stepping.call(cx, callee, passed, checked=checked)
        promised = declared.call(cx, overloads, passed) or UNKNOWN
        inferred = cx.probe(callee.implementation, passed) if callee.implementation else None
        return refinement.refine(cx, promised, inferred or UNKNOWN)
    if first.frame.name in ("str", "bytes") and (folded := folding.text_method(cx, first.name, passed)):
        return folded
    if checked:
        candidates.declared_call(cx, overloads, passed)
        candidates.annotated_call(cx, overloads, passed)
    result = _from_library(cx, overloads, passed)
    return declared_calls.improve(cx, first, passed, result) if cx.is_live else result


def _from_library(cx: Interpreter, overloads: Sequence[Function], passed: Arguments) -> Value:
    first = overloads[0]
    is_annotated = getattr(first.node, "returns", None) is not None
    result = (declared.call(cx, overloads, passed) or UNKNOWN) if is_annotated else UNKNOWN
    if isinstance(result, Unknown) and len(overloads) == 1 and not source_of_frame(first.frame).is_stub:
        result = library_calls.call(cx, first, passed)
        return guesses.from_docstring(cx, first, passed, result)
    return result


def any_result(cx: Interpreter, callee: Value) -> Value:
    """What it returns for arguments that are not known. This is not one of its call sites."""
    if isinstance(callee, Function) and not callee.frame.in_library and budgets.room(cx, ()):
        trace = cx.recorder.run(("any call", callee), None, lambda: cx.call_as_declared(callee))
        return UNKNOWN if trace.result is NEVER else trace.result
    with cx.inside(cx.frame, static=True):
        return cx.probe(callee, Arguments((), (), UNKNOWN, UNKNOWN)) or UNKNOWN


def if_accepted(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """None if the callee's annotations reject the arguments."""
    overloads, full = declared.declarations_of(callee, passed)
    if overloads and (
        overloads[0].frame.in_library or any(each.annotation for each in arguments.formals(overloads[0].node))
    ):
        result = declared.call(cx, overloads, full, strict=True)
        if result is None or (overloads[0].frame.in_library and not isinstance(result, Unknown)):
            return result
    return call(cx, callee, passed)


def declared_guard(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """The `TypeGuard` or `TypeIs` that it returns, if any."""
    if isinstance(callee, Foreign):
        callee = members.declaration_of(cx, callee) or UNKNOWN
    if isinstance(callee, CallableType):
        return callee.returns if isinstance(callee.returns, Guard) else None
    overloads, full = declared.declarations_of(callee, passed)
    if not any(isinstance(declared.return_type(cx, each), Guard) for each in overloads):
        return None
    chosen = declared.choose(cx, overloads, full)
    guard = (
        declared.complete(cx, declared.return_type(cx, chosen[0].function), chosen[0].solution)
        if chosen
        else None
    )
    return guard if isinstance(guard, Guard) else None


def callback_result(cx: Interpreter, callback: Value, passed: Arguments | None) -> Value:
    with budgets.for_callback(cx):
        return any_result(cx, callback) if passed is None else cx.probe(callback, passed) or UNKNOWN
