"""Control flow: branches as overlays, their joins, jumps, and loops run to a fixed point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Literal, TypeAlias, TypeVar

from livetype.engine.store import Cells
from livetype.interp import cells, merging
from livetype.interp.interpreter import Exit, Interpreter
from livetype.interp.rehearse import fresh_sizes
from livetype.values.joins import widen, without_constants
from livetype.values.kinds import NEVER, Address, Frame, Value

# Constants widen after one round and other details after three, so nearly all loops settle sooner.
MAX_ROUNDS = 4

Result = TypeVar("Result")
Arm: TypeAlias = tuple[Cells, Callable[[], object]]  # What is narrowed in it, and its code.


def jump(
    cx: Interpreter, kind: Literal["return", "break", "continue", "raise"], value: Value = NEVER
) -> None:
    floor = cx.floors.get(kind)
    if floor is not None and cx.alive:
        cx.exits.append(Exit(kind, cx.store.since(floor), value))
    cx.alive = False


def take_exits(cx: Interpreter, start: int, kind: str) -> list[Exit]:
    taken = [each for each in cx.exits[start:] if each.kind == kind]
    cx.exits[start:] = [each for each in cx.exits[start:] if each.kind != kind]
    return taken


def merged(cx: Interpreter, outcomes: Sequence[Cells]) -> Cells:
    """The changes that hold after any one of `outcomes`, each relative to the present state."""
    if len(outcomes) == 1:
        return outcomes[0]
    result: Cells = {}
    for key in {key: None for changes in outcomes for key in changes}:
        held = [changes[key] if key in changes else cx.read(key) for changes in outcomes]
        if isinstance(key[0], Address) and None in held and cells.is_variable(key[1]):
            pairs = zip(held, outcomes, strict=True)
            held = [each or merging.class_default(cx, key[0], key[1], changes) for each, changes in pairs]
        result[key] = merging.merge(cx, key[1], held)
    return result


def resume(cx: Interpreter, outcomes: Sequence[Cells]) -> None:
    cx.alive = bool(outcomes)
    if outcomes:
        cx.store.apply(merged(cx, outcomes))


def keep_allocations(cx: Interpreter, changes: Cells) -> None:
    """An abandoned path still yielded what it did, and its objects may still be hovered over."""
    for key, value in changes.items():
        if isinstance(value, int) or key[1] in (cells.YIELDS, cells.CAPTURED):
            cx.write(key, merging.merge(cx, key[1], [value, cx.read(key)]))
        elif cells.is_example(key[1]) or (isinstance(key[0], Address) and cx.read(key) is None):
            cx.write(key, value)


def under_a_condition(cx: Interpreter) -> Value:
    """The guard for code that a test in the source may skip."""
    return cx.guard or cells.CONDITIONAL


def branch(cx: Interpreter, arms: Sequence[Arm], *, is_tested: bool = False) -> None:
    """Run each arm from the present state, and go on from the join of those that end.

    With `is_tested`, a condition in the source chooses among them.
    """
    if len(arms) == 1:
        cx.store.apply(arms[0][0])
        arms[0][1]()
        return
    guard, exits = (cx.frame.scope, cells.GUARDED), len(cx.exits)
    mark = under_a_condition(cx) if is_tested else cells.SET
    ended: list[tuple[Cells, Cells]] = []
    abandoned = []
    counters: Cells = {}  # They run on from arm to arm, so that objects of different arms stay apart.
    for narrowed, body in arms:
        cx.store.push({**counters, **narrowed, guard: mark})
        cx.alive = True
        body()
        changes = cx.store.pop()
        del changes[guard]
        counters = {key: value for key, value in changes.items() if type(value) is int}
        if cx.alive:
            ended.append((narrowed, changes))
        else:
            abandoned.append(changes)
    if not abandoned:
        _undo_narrowing(ended)
    resume(cx, [changes for _, changes in ended])
    for changes in abandoned:
        keep_allocations(cx, changes)
    if any(each.kind != "raise" for each in cx.exits[exits:]):
        cx.write(guard, under_a_condition(cx))  # What follows an early return may not run.


def _undo_narrowing(ended: list[tuple[Cells, Cells]]) -> None:
    """Where no arm did more than narrow a variable, it is afterwards what it was before."""
    for key in {key for narrowed, _ in ended for key in narrowed}:
        if all(changes.get(key) is narrowed.get(key) for narrowed, changes in ended):
            for _, changes in ended:
                changes.pop(key, None)


def each_of(cx: Interpreter, choices: Sequence[Result], act: Callable[[Result], Value]) -> list[Value]:
    """Act on whichever of the choices is the real one."""
    if len(choices) == 1:
        return [act(choices[0])]
    results: list[Value] = []
    if choices:
        branch(cx, [({}, partial(lambda choice: results.append(act(choice)), each)) for each in choices])
    return results


def maybe(cx: Interpreter, act: Callable[[], Result]) -> Result:
    """Do something that the program may or may not do."""
    results: list[Result] = []
    branch(cx, [({}, lambda: results.append(act())), ({}, lambda: None)])
    return results[0]


def any_number_of_times(cx: Interpreter, act: Callable[[], Result]) -> Result:
    """Do it once, but keep no count, length or constant that depends on how often it is done."""
    with fresh_sizes.withheld(cx):
        cx.store.push()
        result = act()
        changes = cx.store.pop()
    for key, value in changes.items():
        is_local = isinstance(key[0], Frame) and key[0].kind == "comprehension"
        if isinstance(value, Value) and not is_local and (before := cx.read(key)) not in (None, value):
            changes[key] = without_constants(merging.merge(cx, key[1], [before, value]))
    cx.store.apply(changes | _made_many_times(cx, changes))
    return result


def _made_many_times(cx: Interpreter, changes: Cells) -> Cells:
    """One address stands for what each turn makes, so a later store changes only one of those objects."""
    return {
        (key[0], cells.MANY): 1
        for key in changes
        if (key[1] is cells.STATE or key[1] is cells.CLASS) and type(key[0]) is Address and not cx.read(key)
    }


@contextmanager
def _loop(cx: Interpreter, carried: Cells | None = None) -> Iterator[None]:
    saved = cx.floors
    floor = cx.store.push(carried)
    cx.floors = {**saved, "break": floor, "continue": floor}
    yield
    cx.floors = saved


def one_pass(
    cx: Interpreter, body: Callable[[], None], carried: Cells | None = None
) -> tuple[list[Cells], list[Cells]]:
    """Run a loop's body once. Returns the states that go round again, and those that break out."""
    start, guard = len(cx.exits), (cx.frame.scope, cells.GUARDED)
    with _loop(cx, carried):
        cx.alive = True
        body()
    changes = cx.store.pop()
    again = [each.changes for each in take_exits(cx, start, "continue")]
    breaks = [each.changes for each in take_exits(cx, start, "break")]
    if cx.alive:
        again.append(changes)
    elif not again and not breaks:
        keep_allocations(cx, changes)
    for state in (*again, *breaks):
        state.pop(guard, None)
    if any(each.kind == "return" for each in cx.exits[start:]):
        cx.write(guard, under_a_condition(cx))
    return again, breaks


def fixed_point(cx: Interpreter, body: Callable[[], None]) -> tuple[Cells, list[Cells], list[Cells]]:
    """Run `body` until nothing new is learnt.

    Returns the state at the loop's head, those at the end of the body, and those that break out.
    """
    head: Cells = {}
    most: Cells = {}  # An earlier round may have made more objects than the last.
    for turn in range(MAX_ROUNDS):
        with fresh_sizes.withheld(cx):
            again, breaks = one_pass(cx, body, head)
        grown = merged(cx, [head, *again])
        # Each round reuses the addresses of the first, or the heap would grow for ever.
        counters = {key: value for key, value in grown.items() if isinstance(value, int)}
        most |= {key: value for key, value in counters.items() if value > most.get(key, 0)}
        news = {}
        for key, value in grown.items():
            before = head[key] if key in head else cx.read(key)
            if key not in counters and value != before:
                if isinstance(value, Value) and before is not None:
                    value = widen(value) if turn >= MAX_ROUNDS - 2 else without_constants(value)
                if value != before:
                    news[key] = value
        if not news or not cx.recorder.has_room():
            break
        head = {**head, **news}
    # If it was cut short, the last round's states hold only for that many turns.
    many = _made_many_times(cx, grown) if again else {}
    many |= {key: value for key, value in most.items() if value > (grown.get(key) or 0)}
    return (
        {**head, **news, **counters, **many},
        [each | news | many for each in again],
        [each | many for each in breaks],
    )
