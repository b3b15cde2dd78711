"""How much work a piece of code deserves. Following calls pays where declarations leave things open."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import gast

from livetype.interp import cells, hooks
from livetype.interp.interpreter import Interpreter
from livetype.syntax.nodes import walk
from livetype.syntax.paths import FunctionNode
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.values.kinds import Function, Instance, Value, has_unknown, options, tensor_of

# For one top-level statement or entry point. A 32-layer transformer takes about a third of the larger.
STEPS_WITH_TENSORS = 60_000
STEPS_OTHERWISE = 12_000
STEPS_FOR_AN_ENTRY = 2_500  # With no tensors, and no caller to give it anything but declarations.
# A package may apply one elaborate decorator or metaclass to thousands of definitions.
STEPS_FOR_A_DECORATOR = 200
STEPS_FOR_CLASS_HOOKS = 600
EXTRA_STEPS = 3_000  # For the calls of an outer function whose steps are spent. A module gets more.
STEPS_KEPT_FOR_RESULTS = 500  # Of those that calls share. Or a long set-up would leave none for the result.
STEPS_TO_FINISH = 40  # For a remote function whose steps are spent. It is then cut off.
MAX_SHORT_BODY = 10  # Statements. Such a function often just builds a configuration or a container.
MAX_SHORT_CALL_DEPTH = 5
# Under a function that nothing calls. Or each link of a chain of calls would run all the others.
MAX_ASSUMED_CALL_DEPTH = 9


class Budget(enum.Enum):
    """The budget of the running code, by where it stands. It is a cell. A module's top level has none."""

    NEAR = "called by the module"
    FAR = "called by a function that is near"
    NUMERICAL = "working on shapes"
    ABOUT_TO_ASSUME = "about to run a function that nothing calls"
    ASSUMED = "a function that nothing calls"
    FAR_ASSUMED = "called by a function that nothing calls"
    SLICED = "in a slice, for a keystroke"
    DEFINING = "called by a decorator or a metaclass"


# The steps that a call from each place may take, and where that call stands. Calls from any other place
# share their caller's steps. A step costs 15 to 50 microseconds, and made-up arguments repay few of them.
_ALLOWANCES: dict[Budget | None, tuple[int, Budget]] = {
    None: (STEPS_OTHERWISE, Budget.NEAR),
    Budget.NEAR: (3_000, Budget.FAR),
    Budget.ABOUT_TO_ASSUME: (STEPS_FOR_AN_ENTRY, Budget.ASSUMED),
    Budget.ASSUMED: (300, Budget.FAR_ASSUMED),
}
ROOM_FOR_COMPUTING = 5  # Times as much, for models, and for the running file's own work with arrays.
# Shapes are worth following far, so their caller is charged only this share of the steps.
NUMERICAL_DISCOUNT = 16


def limit(cx: Interpreter, *, is_entry: bool = False) -> None:
    plain = STEPS_FOR_AN_ENTRY if is_entry else STEPS_OTHERWISE
    cx.recorder.max_steps = STEPS_WITH_TENSORS if cx.plugins.computes(cx.home.tree) else plain


def keep_for_target(cx: Interpreter) -> None:
    """The statement that a question is about has some steps, however many those before it took."""
    recorder = cx.recorder
    recorder.max_steps = max(recorder.max_steps, recorder.steps + STEPS_KEPT_FOR_RESULTS)


def _is_worth_following(cx: Interpreter, function: Function, passed: Arguments) -> bool:
    """A fully annotated function says what it returns, unless sizes or library values flow through it."""
    node = function.node
    if isinstance(node, gast.Lambda) or node.returns is None or function.frame.kind == "function":
        return True
    formals = arguments.formals(node)[function.frame.kind == "class" :]
    if any(each.annotation is None for each in formals) or cx.plugins.computes(function.frame.tree):
        return True
    if any(_says_more_than_a_type(each) for value in passed.values() for each in options(value)):
        return True
    if is_far(cx):
        return function.name.endswith("init__")
    return (is_short(node) or function.name.endswith("init__")) and cx.recorder.depth < MAX_SHORT_CALL_DEPTH


def is_needless_initialiser(cx: Interpreter, function: Function, passed: Arguments) -> bool:
    """A long one in another file, whose parameters declare all that these arguments would tell it."""
    node = function.node
    if isinstance(node, gast.Lambda) or function.frame.tree is cx.home.tree or is_short(node):
        return False
    return (
        all(each.annotation for each in arguments.formals(node)[1:])
        and not (cx.plugins.computes(function.frame.tree) or cx.plugins.computes(cx.home.tree))
        and not any(_says_more_than_a_type(each) for value in passed.values() for each in options(value))
    )


def carries_more_than_classes(cx: Interpreter, function: Function, passed: Arguments) -> bool:
    """A library's objects, callbacks, and objects whose contents this run knows."""
    given = (each for value in passed.values() for each in options(value))
    return cx.plugins.computes(function.frame.tree) or any(
        _says_more_than_a_type(each) or (isinstance(each, Instance) and each.address is not None)
        for each in given
    )


def _says_more_than_a_type(value: Value) -> bool:
    return classes.is_third_party(value.cls) if isinstance(value, Instance) else isinstance(value, Function)


def in_force(cx: Interpreter) -> Budget | None:
    found: Budget | None = cx.read((cx.home, cells.BUDGET))
    return found


def _is_numerical(cx: Interpreter, value: Value) -> bool:
    if not isinstance(value, Instance):
        return False
    if value.cls.in_workspace:
        return hooks.is_network(cx, value.cls)
    inside = [each for argument in value.args for each in options(argument)]
    return any((tensor := tensor_of(each)) and tensor.dims is not None for each in (value, *inside))


def turns_numerical(cx: Interpreter, values: Sequence[Value]) -> bool:
    has_shapes = any(_is_numerical(cx, each) for each in values)
    return has_shapes and in_force(cx) not in (Budget.NUMERICAL, Budget.SLICED)


def is_needless(cx: Interpreter, function: Function, passed: Arguments, promised: Value | None) -> bool:
    if promised is not None and not has_unknown(promised):
        return not _is_worth_following(cx, function, passed)
    # Where steps are few, they go to the results that are used.
    if not is_dropped(cx, function) or function.name.endswith("init__"):
        return False
    are_few = is_far(cx) or (in_force(cx) is Budget.FAR and not cx.recorder.can_spare(STEPS_KEPT_FOR_RESULTS))
    return are_few and not turns_numerical(cx, passed.values())


def is_dropped(cx: Interpreter, function: Function) -> bool:
    """Whether this very call is a statement, and not one that the statement makes on its way."""
    return cx.node is cx.unused and isinstance(cx.node, gast.Call) and last_name(cx.node) == function.name


def room(cx: Interpreter, values: Sequence[Value]) -> AbstractContextManager[None] | None:
    """None if a call cannot be followed. An outer function's last calls get a few steps on credit."""
    recorder = cx.recorder
    is_deep = recorder.depth >= MAX_ASSUMED_CALL_DEPTH and in_force(cx) is Budget.FAR_ASSUMED
    if is_deep and not cx.plugins.computes(cx.frame.tree):
        return None
    if recorder.has_room():
        return nullcontext()
    if recorder.depth >= recorder.max_depth or cx.frame.in_library:
        return None
    if turns_numerical(cx, values):
        return nullcontext()
    place = in_force(cx)
    credit = STEPS_OTHERWISE if place is None else EXTRA_STEPS
    has_credit = place in _ALLOWANCES and recorder.steps < recorder.max_steps + credit
    return standing(cx, Budget.ASSUMED) if has_credit else None


def is_far(cx: Interpreter) -> bool:
    """From any real call, so that few steps are worth taking."""
    return in_force(cx) in (Budget.FAR_ASSUMED, Budget.SLICED)


@contextmanager
def standing(cx: Interpreter, place: Budget | None) -> Iterator[None]:
    key = (cx.home, cells.BUDGET)
    before = cx.read(key)
    cx.write(key, place)
    yield
    cx.write(key, before)


@contextmanager
def own_allowance(cx: Interpreter, steps: int, place: Budget, discount: int = 1) -> Iterator[None]:
    """For the whole of the running trace."""
    recorder, key = cx.recorder, (cx.home, cells.BUDGET)
    outer, began = recorder.max_steps, recorder.steps
    recorder.max_steps = began + steps
    cx.write(key, place)
    try:
        yield
    finally:
        recorder.max_steps = outer
    del recorder.trace.writes[key]
    recorder.steps = began + (recorder.steps - began) // discount
    recorder.trace.reusable = recorder.trace.has_own_budget = True


@contextmanager
def for_defining(cx: Interpreter, steps: int) -> Iterator[None]:
    """For decorators and class hooks. The limit is the same on every run, so the trace can be reused."""
    recorder = cx.recorder
    if in_force(cx) is not None:
        yield
        return
    saved = recorder.max_steps, recorder.trace.reusable
    recorder.max_steps = recorder.steps + steps
    try:
        with standing(cx, Budget.DEFINING):
            yield
    finally:
        recorder.max_steps, recorder.trace.reusable = saved


def for_callback(cx: Interpreter) -> AbstractContextManager[None]:
    """A decorator that is declared to take a callable seldom calls it there and then."""
    return cx.recorder.without_room() if in_force(cx) is Budget.DEFINING else nullcontext()


def must_stop(cx: Interpreter) -> bool:
    """Other bodies run to their end, with their calls left out, since the user may hover over any of it."""
    recorder, frame = cx.recorder, cx.frame
    if frame.in_library:
        return not recorder.has_room()
    if recorder.steps < recorder.max_steps + STEPS_TO_FINISH or frame.kind != "function":
        return False
    is_remote = in_force(cx) in (Budget.DEFINING, Budget.FAR_ASSUMED) and not frame.name.endswith("init__")
    return is_remote and not recorder.has_room()


def for_call(cx: Interpreter, function: Function, values: Sequence[Value]) -> AbstractContextManager[None]:
    if function.frame.in_library:
        return nullcontext()
    if turns_numerical(cx, values):
        return own_allowance(cx, STEPS_WITH_TENSORS, Budget.NUMERICAL, NUMERICAL_DISCOUNT)
    allowance = _ALLOWANCES.get(in_force(cx))
    if allowance is None:
        return nullcontext()
    steps, place = allowance
    plugins, tree, home = cx.plugins, function.frame.tree, cx.home.tree
    has_room = plugins.computes(tree) and (
        tree is home or plugins.has_networks(tree) or plugins.has_networks(home)
    )
    return own_allowance(cx, steps * ROOM_FOR_COMPUTING if has_room else steps, place)


def is_short(function: FunctionNode) -> bool:
    memo, key = function.chunk.memo, (is_short, function)
    if key not in memo:
        found = (each for each in walk(function) if isinstance(each, gast.stmt) and not is_docstring(each))
        memo[key] = next(itertools.islice(found, MAX_SHORT_BODY + 1, None), None) is None
    return bool(memo[key])


def is_docstring(statement: gast.stmt) -> bool:
    return isinstance(statement, gast.Expr) and isinstance(statement.value, gast.Constant)
