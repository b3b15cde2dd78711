"""Step into a function's body with the caller's arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import gast

from livetype.engine.store import Cells
from livetype.interp import (
    budgets,
    candidates,
    cells,
    escapes,
    flow,
    guesses,
    heap,
    hooks,
    laziness,
    prefixes,
    protocols,
    refinement,
    tabled,
)
from livetype.interp.findings import Misfit
from livetype.interp.interpreter import Interpreter
from livetype.syntax.nodes import flatten
from livetype.syntax.scopes import scope_of
from livetype.types import arguments, declared, generics, type_expressions
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import decorator_names, last_name
from livetype.types.frames import source_of_frame
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    ANY,
    NEVER,
    UNKNOWN,
    CallableType,
    Frame,
    Function,
    Instance,
    Items,
    Union,
    Unknown,
    Value,
    Why,
    has_unknown,
    is_none,
    options,
    tensor_of,
)
from livetype.values.models import Wrapper
from livetype.values.type_forms import Unpack

MAX_ACTIVATIONS = 3  # Of one function at once.
MAX_RECURSION_ROUNDS = 3
_HARMLESS_DECORATORS = frozenset(
    {"staticmethod", "classmethod", "final", "abstractmethod", "deprecated", "override"}
)
OUT_OF_BUDGET = Unknown(Why.BUDGET)


class Call(NamedTuple):
    """The key of a call's trace."""

    function: Function
    values: tuple[Value, ...]  # One for each parameter.
    frame: Frame
    active: tuple[tuple[Value, ...], ...]  # The values of the calls of it that are under way.


def call(cx: Interpreter, function: Function, passed: Arguments, *, checked: bool = False) -> Value:
    """In a run of one body, the tables give the result, unless it depends on more than they know."""
    if getattr(function.node, "returns", None):
        result = _call(cx, function, passed, checked)
        is_vague = tabled.are_read(cx) and not is_none(result) and tabled.says_little(cx, result)
        return known.value if is_vague and (known := tabled.result(cx, function)) else result
    if (known := tabled.result(cx, function)) is None:
        return _call(cx, function, passed, checked)
    if known.is_whole and not budgets.carries_more_than_classes(cx, function, passed):
        escapes.skipped_call(cx, function, passed)
        return known.value
    result = _call(cx, function, passed, checked)
    if tabled.depth(cx) is tabled.Depth.BODY and not known.is_whole:
        return join((known.value, OUT_OF_BUDGET))
    return known.value if tabled.says_little(cx, result) and not is_none(result) else result


def check_arguments(cx: Interpreter, function: Function, passed: Arguments) -> None:
    formals = arguments.formals(function.node)
    if function.frame.in_library or not _signature_is_certain(function):
        return
    if not arguments.assign(formals, passed).problem:
        candidates.annotated_call(cx, [function], passed)
    elif not _only_raises(function):
        cx.suspect(Misfit(_title(function), (formals,), passed))


def _call(cx: Interpreter, function: Function, passed: Arguments, checked: bool) -> Value:
    formals = arguments.formals(function.node)
    assigned = arguments.assign(formals, passed)
    if checked and (assigned.problem or any(each.annotation for each in formals)):
        check_arguments(cx, function, passed)
    promised = _promised(cx, function, passed)
    if _is_placeholder(function) and (promised or "abstractmethod" in decorator_names(function.node)):
        if any(isinstance(each, Function) for each in passed.values()):
            declared.attempt(cx, function, passed, strict=False)  # This calls the callbacks.
        return promised or UNKNOWN
    is_left_out = tabled.depth(cx) is tabled.Depth.BODY or budgets.is_needless(cx, function, passed, promised)
    room = None if is_left_out else budgets.room(cx, passed.values())
    if room is None:
        if promised is None and cx.read((cx.home, function.node)):
            return _assumed(cx, function, passed)
        _skip(cx, function, passed)
        is_generator = isinstance(function.node, gast.FunctionDef) and scope_of(function.node).is_generator
        return promised or (cx.standard("typing", "Generator") if is_generator else OUT_OF_BUDGET)
    values = tuple(_argument(cx, function, formal, assigned, passed) for formal in formals)
    with room:
        if laziness.is_lazy(function):
            result = laziness.call(cx, function, lambda: enter(cx, function, values))
        else:
            result = enter(cx, function, values)
    if OUT_OF_BUDGET in options(result) and not function.frame.in_library:
        _skip(cx, function, passed)  # It may have been cut off.
    if promised is None:
        result = UNKNOWN if result is NEVER and _only_raises(function) else result
        if has_unknown(result) and function.frame.kind == "function":
            result = refinement.refine(
                cx, cx.read((function.frame, cells.promised(function.node))) or UNKNOWN, result
            )
        is_users = not function.frame.in_library
        return guesses.from_docstring(cx, function, passed, result) if is_users else result
    if result is NEVER:
        return NEVER if promised is NEVER or cx.read((cx.home, function.node)) else promised
    _promise_for_closure(cx, promised, result)
    # Where one path alone was followed to None, the declaration is the safer word.
    return (
        promised if is_none(result) and isinstance(promised, Union) else _refine_result(cx, promised, result)
    )


def _promise_for_closure(cx: Interpreter, promised: Value, result: Value) -> None:
    """A decorator declares what its wrapper gives, which the wrapper's own code may not show."""
    closure = result.function if isinstance(result, Wrapper) else result
    if not isinstance(promised, CallableType) or not isinstance(closure, Function):
        return
    is_own = closure.frame.kind == "function" and closure.frame.home is cx.home.tree
    if is_own and not isinstance(promised.returns, Unknown) and not generics.is_generic(promised.returns):
        cx.write((closure.frame, cells.promised(closure.node)), promised.returns)


def _skip(cx: Interpreter, function: Function, passed: Arguments) -> None:
    escapes.skipped_call(cx, function, passed)
    if not function.frame.in_library:
        cx.recorder.trace.skipped += ((function, passed),)


def parameter_values(cx: Interpreter, function: Function, passed: Arguments) -> tuple[Value, ...]:
    formals = arguments.formals(function.node)
    assigned = arguments.assign(formals, passed)
    return tuple(_argument(cx, function, formal, assigned, passed) for formal in formals)


def _title(function: Function) -> str:
    return (
        function.frame.name.rpartition(".")[2] if function.name in ("__init__", "__new__") else function.name
    )


def _signature_is_certain(function: Function) -> bool:
    return not function.node.chunk.is_repaired and _HARMLESS_DECORATORS.issuperset(
        decorator_names(function.node)
    )


def _promised(cx: Interpreter, function: Function, passed: Arguments) -> Value | None:
    if getattr(function.node, "returns", None) is None:
        return None
    expected = declared.return_type(cx, function)
    if generics.is_generic(expected):
        solved = declared.call(cx, [function], passed)
        return solved if solved is None or function.frame.in_library else _without_shapes(solved)
    return declared.result(cx, function, {})


def _without_shapes(value: Value) -> Value:
    """A type variable gives the class of an argument, and says nothing of its shape."""
    if isinstance(value, Union):
        return join(map(_without_shapes, value.options))
    if not isinstance(value, Instance) or value.address is not None:
        return value
    if isinstance(value.detail, Items):
        return Instance(
            value.cls,
            tuple(map(_without_shapes, value.args)),
            Items(tuple(map(_without_shapes, value.detail.values))),
        )
    return Instance(
        value.cls, tuple(map(_without_shapes, value.args)), None if tensor_of(value) else value.detail
    )


def _refine_result(cx: Interpreter, promised: Value, result: Value) -> Value:
    if (
        isinstance(result, Instance)
        and isinstance(promised, Instance)
        and result.cls.module == "typing"
        and result.args
    ):
        theirs = (
            generics.downcast(cx, promised, Instance(result.cls)).args
            if promised.cls is not result.cls
            else promised.args
        )
        if theirs:
            pairs = zip((*theirs, ANY, ANY), result.args, strict=False)
            refined = [
                expected if actual is NEVER else refinement.refine(cx, expected, actual)
                for expected, actual in pairs
            ]
            if result.cls.name == "Coroutine" and is_none(refined[-1]):
                refined[-1] = theirs[-1]
            return Instance(result.cls, tuple(refined))
    return refinement.refine(cx, promised, result)


def _statements(function: Function) -> list[gast.stmt] | None:
    """The body less its docstring, if it is that short."""
    body = function.node.body
    if not isinstance(body, list) or len(body) > 2:
        return None
    return [each for each in flatten(body) if not budgets.is_docstring(each)]


def _is_placeholder(function: Function) -> bool:
    body = _statements(function)
    return body is not None and all(isinstance(each, gast.Pass) for each in body)


def _only_raises(function: Function) -> bool:
    """A method that subclasses are meant to replace."""
    body = _statements(function) or ()
    return any(
        isinstance(each, gast.Raise) and each.exc and "NotImplemented" in last_name(each.exc) for each in body
    )


def default_value(cx: Interpreter, function: Function, formal: Formal) -> Value:
    evaluated = next((value for name, value in function.defaults if name == formal.name), None)
    if evaluated is not None or formal.default is None:
        return evaluated or Unknown(Why.PARAMETER)
    if source_of_frame(function.frame).is_stub:
        return UNKNOWN
    with cx.inside(function.frame):
        return cx.read_target(formal.default)


def _argument(
    cx: Interpreter, function: Function, formal: Formal, assigned: arguments.Assignment, passed: Arguments
) -> Value:
    expected = UNKNOWN if formal.annotation is None else declared.parameter_type(cx, function, formal)
    if isinstance(expected, Unpack):
        expected = UNKNOWN
    if formal.kind == "star":
        items = [
            refinement.refine(cx, expected, each)
            for each in (*assigned.extra, *([passed.star] if passed.star else []))
        ]
        return prefixes.new_tuple(cx, items[:-1], items[-1]) if passed.star else heap.new_tuple(cx, items)
    if formal.kind == "double-star":
        pairs: list[tuple[Value, Value]] = [(cx.constant(key), each) for key, each in assigned.extra_keywords]
        pairs += [(cx.builtin("str"), passed.double_star)] if passed.double_star else []
        return heap.new_mapping(
            cx,
            [(key, refinement.refine(cx, expected, each)) for key, each in pairs][
                :: -1 if passed.double_star else 1
            ],
        )
    value = assigned.given.get(formal.name) or default_value(cx, function, formal)
    if formal.name in assigned.spilled and formal.optional:
        value = join((value, default_value(cx, function, formal)))
    if formal.annotation is None and isinstance(value, Unknown) and not function.frame.in_library:
        known = hooks.parameter(cx, function, formal) or tabled.parameter(cx, function, formal.name)
        return known or guesses.parameter(cx, function, formal.name) or value
    if has_unknown(value) and generics.variables([expected]):
        expected = declared.complete(cx, expected, declared.from_receiver(cx, function, passed))
    return refinement.refine(cx, expected, value)


def _as_any_caller_might(cx: Interpreter, function: Function, formal: Formal, value: Value) -> Value:
    """To reach code that this call does not, let the argument be anything of its kind."""
    expected = declared.parameter_type(cx, function, formal)
    if formal.kind in ("star", "double-star"):
        return value if formal.annotation is None else cx.declared_parameter(function, formal)
    if isinstance(expected, Union):
        return expected
    return join((value, UNKNOWN)) if is_none(value) else value


def enter(cx: Interpreter, function: Function, values: tuple[Value, ...]) -> Value:
    """Run the body with one value for each parameter."""
    node = function.node
    active: tuple[tuple[Value, ...], ...] = cx.read((cx.home, node)) or ()
    if active and not _is_on_another_layer(cx, values, active):
        values = tuple(_in_recursion(cx, *pair) for pair in zip(values, active[-1], strict=True))
        if values in active or len(active) >= MAX_ACTIVATIONS:
            return _assumed(cx, function, Arguments(values))
    elif node in cx.target and not cx.keeps_arguments:
        pairs = zip(arguments.formals(node), values, strict=True)
        values = tuple(_as_any_caller_might(cx, function, *pair) for pair in pairs)
    origin = cx.origin
    site = (function.frame, function.name, origin)
    count = cx.read((cx.home, site)) or 0
    name = f"{function.frame.name}.{function.name}" if function.frame.name else function.name
    parameters = type_expressions.type_parameters(function.frame, node)
    outer = function.frame
    frame = Frame(outer.tree, cx.home.tree, "function", outer, name, (origin, count), parameters)

    def compute() -> Value:
        cx.static = tabled.depth(cx) is tabled.Depth.BODY
        cx.write((cx.home, node), (*active, values))
        cx.write((cx.home, site), count + 1)
        with budgets.for_call(cx, function, values):
            result = _run_until_stable(cx, function, frame, values)
        writes = cx.recorder.trace.writes
        _tidy(cx, writes, frame, node, is_outermost=not active)
        if (frame, cells.CAPTURED) not in writes and writes[cx.home, site] == count + 1:
            del writes[cx.home, site]  # The next call may have the same frame.
        return result

    key = None if node in cx.target else Call(function, values, frame, active)
    saved = cx.frame, cx.floors, cx.exits, cx.node, cx.site, cx.static, cx.alive
    cx.frame, cx.exits, cx.site, cx.static = frame, [], 0, False
    try:
        trace = cx.recorder.run(key, node, compute, frame)
    finally:
        cx.frame, cx.floors, cx.exits, cx.node, cx.site, cx.static, cx.alive = saved
    cx.recorder.trace.children[trace] = cx.node
    candidates.pass_to_caller(cx, trace)
    return trace.result  # type: ignore[no-any-return]


def _is_on_another_layer(
    cx: Interpreter, values: tuple[Value, ...], active: Sequence[tuple[Value, ...]]
) -> bool:
    """A layer may hold layers of its own class to any depth, and that is no recursion."""
    receiver = values[0] if values else None
    if (
        not isinstance(receiver, Instance)
        or receiver.address is None
        or not hooks.is_network(cx, receiver.cls)
    ):
        return False
    return all(each[0] is not receiver for each in active)


def _assumed(cx: Interpreter, function: Function, passed: Arguments) -> Value:
    """For a recursive call that is not followed: what the function has been found to return so far."""
    escapes.unfollowed_call(cx, passed, is_recursive=True)
    cx.write((cx.home, ("recursed", function.node)), 1)  # A count outlives a path that is abandoned.
    return cx.read((cx.home, ("assumed", function.node))) or NEVER


def _in_recursion(cx: Interpreter, value: Value, before: Value) -> Value:
    """Each level may make a new container, which must not look like a new kind of call."""
    loose = value if value is before else heap.without_identity(cx, value)
    if loose is not value:
        heap.forget_contents(cx, value)  # What the callee does to the copy is not seen.
    return without_constants(loose)


def _run_until_stable(cx: Interpreter, function: Function, frame: Frame, values: tuple[Value, ...]) -> Value:
    """A recursive call first gives nothing, then what the last round returned."""
    recursed, assumed = (cx.home, ("recursed", function.node)), (cx.home, ("assumed", function.node))
    own = cx.recorder.trace.writes
    result = _run_body(cx, function, frame, values)
    for _ in range(MAX_RECURSION_ROUNDS):
        guess = without_constants(heap.without_identity(cx, result)) if own.get(recursed) else NEVER
        if not own.get(recursed) or guess is own.get(assumed, NEVER):
            break
        if not cx.recorder.has_room() and assumed in own:  # What follows a recursive call has now run.
            break
        own[assumed] = guess
        cx.recorder.trace.facts.clear()  # They rest on the earlier guess.
        cx.recorder.trace.children.clear()
        cx.recorder.trace.skipped = ()
        for key in [key for key in own if key[0] is frame]:
            del own[key]
        result = join((guess, _run_body(cx, function, frame, values)))
    return result


def _tidy(cx: Interpreter, writes: Cells, frame: Frame, node: gast.AST, *, is_outermost: bool) -> None:
    """Drop what nobody can read once the call has returned."""
    home = cx.home
    del writes[home, node]
    if is_outermost:
        writes.pop((home, ("recursed", node)), None)
        writes.pop((home, ("assumed", node)), None)
    if (frame, cells.CAPTURED) not in writes:
        for key in [key for key in writes if key[0].scope is frame]:
            del writes[key]


def _run_body(cx: Interpreter, function: Function, frame: Frame, values: tuple[Value, ...]) -> Value:
    node = function.node
    formals = arguments.formals(node)
    for formal, value in zip(formals, values, strict=True):
        if formal.node:
            value = guesses.variable(cx, formal.node, cx.world.as_recorded(cx, formal.node, value))
        cx.write((frame, formal.name), value)
        if formal.node is not None and not frame.in_library:
            expected = declared.parameter_type(cx, function, formal)
            is_open = isinstance(expected, Union) and formal.kind not in ("star", "double-star")
            heap.note_state(cx, formal.node, expected if is_open else value)
            if is_open:
                cx.write((frame, cells.accepted(formal.name)), expected)
    if cx.read((cx.home, cells.HEADER_ONLY)) is node:
        return UNKNOWN
    if scope_of(node).is_generator and getattr(node, "returns", None):
        cx.write((frame, cells.SENT), protocols.sent_type(cx, declared.return_type(cx, function)))
    if values and function.frame.kind == "class":
        cx.write((frame, cells.RECEIVER), values[0])
    cx.floors, cx.alive = {"return": cx.store.push()}, True
    if isinstance(node, gast.Lambda):
        flow.jump(cx, "return", cx.evaluate(node.body))
    else:
        cx.run_block(node.body)
        flow.jump(cx, "return", cx.none)
    abandoned = cx.store.pop()
    returns = flow.take_exits(cx, 0, "return")
    flow.resume(cx, [each.changes for each in returns])
    flow.keep_allocations(cx, abandoned)
    result = join(each.value for each in returns)
    if isinstance(result, Function):
        result = refinement.refine(cx, declared.return_type(cx, function), result)
    is_async = isinstance(node, gast.AsyncFunctionDef)
    if not scope_of(node).is_generator:
        candidates.returned(cx, function, result)
        return declared.coroutine(cx, result) if is_async else result
    yielded = cx.read((frame, cells.YIELDS)) or NEVER
    if is_async:
        return cx.standard("typing", "AsyncGenerator", yielded, ANY)
    return cx.standard("typing", "Generator", yielded, ANY, cx.none if result is NEVER else result)
