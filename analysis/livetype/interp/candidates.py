"""Note candidate diagnostics: operations that look as if they would raise. The checks do the judging."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import gast

from livetype.engine.traces import Trace
from livetype.interp import heap, hooks
from livetype.interp.findings import (
    AbsentMember,
    Action,
    Contradicted,
    LibraryCall,
    Misfit,
    Misused,
)
from livetype.interp.interpreter import Interpreter
from livetype.project.sources import Definition
from livetype.syntax.paths import NamedFunction
from livetype.types import arguments, assignability, classes, declared
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import decorator_names
from livetype.types.frames import source_of_frame
from livetype.values.facts import ParameterKind
from livetype.values.joins import union
from livetype.values.kinds import (
    NEVER,
    NOT_FOUND,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Module,
    Union,
    Unknown,
    Value,
    const_of,
    fact_of,
    is_none,
    is_uncertain,
    options,
    tensor_of,
)
from livetype.values.recipes import ANY_LEADING_SIZES

_PLAIN_DECORATORS = frozenset({"overload", "final", "deprecated"})
# The members through which an object can take part.
NEEDED: dict[Action, tuple[str, ...]] = {
    "await": ("__await__",),
    "call": ("__call__",),
    "enter": ("__enter__", "__aenter__"),
    "index": ("__getitem__",),
    "iterate over": ("__iter__", "__getitem__", "__aiter__"),
    "unpack with **": ("keys",),
}


def attribute(cx: Interpreter, node: gast.Attribute, owner: Value, found: Value) -> None:
    if cx.frame.in_library or type(found) in (Bound, Foreign):
        return
    if found is NOT_FOUND and (is_none(owner) or is_method(owner)):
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
        if not classes.is_third_party(cls):
            is_wrong = not any(classes.lookup(cx, cls, each) for each in NEEDED[action])
        else:
            fact = fact_of(heap.current(cx, value)) if action == "call" else None
            is_wrong = bool(fact and not fact.others) and classes.lookup(cx, cls, "__call__") is None
        is_wrong = is_wrong and not is_uncertain(heap.current(cx, value))
    elif type(value) is Module:
        is_wrong = True
    else:
        is_wrong = action != "call" and is_method(value)
    if is_wrong:
        cx.suspect(Misused(value, action, operand), node)


def is_method(value: Value) -> bool:
    """Whose brackets were forgotten, as in `x.size[0]`."""
    if isinstance(value, Foreign):
        return value.observed.fact.cls.module == "builtins" and not value.observed.guessed
    return value is not NEVER and all(
        isinstance(each, Bound) and is_plain_function(each) for each in options(value)
    )


def is_plain_function(value: Value) -> bool:
    """A decorator that is not followed may have made it an object of any class."""
    overloads = declared.overloads_of(value.function if isinstance(value, Bound) else value)
    return bool(overloads) and all(
        _PLAIN_DECORATORS.issuperset(decorator_names(each.node))
        and source_of_frame(each.frame).origin != "library"
        for each in overloads
    )


def annotated_call(cx: Interpreter, overloads: Sequence[Function], passed: Arguments) -> None:
    """Note an argument whose class none of the signatures takes."""
    node = cx.node
    if not isinstance(node, gast.Call) or cx.is_guarded() or not (node.args or node.keywords):
        return
    misfits = []
    for function in overloads:
        formals = arguments.formals(function.node)
        if not any(each.annotation for each in formals):
            return
        assigned = arguments.assign(formals, passed)
        given = ((each, assigned.given.get(each.name)) for each in formals if each.annotation)
        wrong = (
            (formal, expected, value)
            for formal, value in given
            if type(value) is Instance
            and _contradicts(cx, expected := declared.parameter_type(cx, function, formal), value)
        )
        if not assigned.problem:
            if (found := next(wrong, None)) is None:
                return
            misfits.append(found)
    if not misfits or len({value for _, _, value in misfits}) > 1:
        return
    formal, _, value = misfits[0]
    first = overloads[0]
    title = first.frame.name if first.name == "__init__" else first.name
    _argument(
        cx,
        Contradicted(title, first, formal.name, union(each for _, each, _ in misfits), value, None),
        passed,
    )


def field(cx: Interpreter, title: str, name: str, expected: Value, value: Value, passed: Arguments) -> None:
    if _contradicts(cx, expected, value):
        _argument(cx, Contradicted(title, None, name, expected, value, None), passed)


def _argument(cx: Interpreter, event: Contradicted, passed: Arguments) -> None:
    node = cx.node
    written = [*node.args, *(each.value for each in node.keywords)] if isinstance(node, gast.Call) else []
    pairs = [*zip(reversed(written), reversed(passed.values()), strict=False)]
    same = [each for each, held in pairs if held is event.given]
    if len(same) == 1:
        cx.suspect(replace(event, operand=same[0]), same[0])
    elif same and isinstance(node, gast.Call):
        cx.suspect(replace(event, operand=same[0]), node)


def returned(cx: Interpreter, function: Function, result: Value) -> None:
    """`result` is all that one run of a body gave."""
    node = function.node
    if isinstance(node, NamedFunction) and node.returns and not cx.frame.in_library:
        expected = declared.return_type(cx, function)
        if _contradicts(cx, expected, result) or _has_another_shape(expected, result):
            cx.suspect(Contradicted(function.name, function, "", expected, result, None), node.returns)


def _contradicts(cx: Interpreter, expected: Value, given: Value) -> bool:
    """By its class alone. Annotations are often loose about the items of containers, and about constants."""
    if type(given) is not Instance or is_uncertain(given):
        return False
    wanted = options(expected)
    if not wanted or not all(type(each) is Instance and each.cls is not given.cls for each in wanted):
        return False
    bare = (Instance(each.cls) for each in wanted if isinstance(each, Instance))
    return not any(assignability.fits(cx, each, Instance(given.cls)) for each in bare)


def _has_another_shape(expected: Value, given: Value) -> bool:
    """In rank, or in a size that both give as a number."""
    shapes = [tensor.dims if (tensor := tensor_of(each)) else None for each in (expected, given)]
    wanted, found = shapes
    if wanted is None or found is None or is_uncertain(given) or ANY_LEADING_SIZES in (*wanted, *found):
        return False
    pairs = zip(wanted, found, strict=False)
    return len(wanted) != len(found) or any(type(a) is type(b) is int and a != b for a, b in pairs)


def pass_to_caller(cx: Interpreter, call: Trace) -> None:
    if not (call.findings or call.candidates) or cx.is_guarded():
        return
    via = (Definition(source_of_frame(cx.frame), cx.node),) if cx.node else ()
    trace, is_conditional = cx.recorder.trace, cx.guard is not None
    trace.findings += tuple(
        replace(
            each,
            calls=(*each.calls, *via),
            is_conditional=each.is_conditional or is_conditional,
            has_conditional_call=each.has_conditional_call or is_conditional,
        )
        for each in call.findings
    )
    known = {each.node for each in trace.candidates if each.calls}  # Else they would double with each level.
    trace.candidates += tuple(
        replace(each, calls=(*each.calls, *via), is_conditional=each.is_conditional or is_conditional)
        for each in call.candidates
        if not each.is_local and each.node not in known
    )


def library_call(cx: Interpreter, node: gast.Call, callee: Value, passed: Arguments) -> None:
    is_live = isinstance(callee, Foreign) or (
        isinstance(callee, Class) and classes.is_third_party(callee.cls)
    )
    owner = callee.owner if isinstance(callee, Foreign) else None
    # A library that computes is rehearsed, and refuses too few arguments by itself.
    is_unrehearsed = isinstance(owner, Module) and not cx.plugins.named(owner.name.partition(".")[0]).computes
    if is_live and (passed.keywords or is_unrehearsed) and cx.is_live:
        cx.suspect(LibraryCall(callee, passed), node)


def framework_call(cx: Interpreter, node: gast.Call, callee: Value, passed: Arguments) -> None:
    """The worker cannot make a call that involves the user's classes, so plugins judge it."""
    if cx.is_guarded():
        return
    is_bound = isinstance(node.func, gast.Attribute) and type(callee) is not Class
    subject = cx.recorder.trace.facts.get(getattr(node.func, "value", None)) if is_bound else callee
    if isinstance(subject, Instance | Class) and (is_bound or subject is callee):
        for plugin in hooks.of_class(cx, subject.cls):
            plugin.examine(cx, node, subject, passed)
        cx.node = node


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
