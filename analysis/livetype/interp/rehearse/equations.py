"""What a run with assumed inputs has learnt of its sizes: past `self.fc(x)`, the last size of `x` is known.

The equations are in the store, so where branches meet only those of every branch are left.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from livetype.algebra import fresh
from livetype.algebra.formulas import Formula, formula
from livetype.engine.traces import Trace, descendants
from livetype.interp import flow
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import rules, sizes
from livetype.values.facts import Requirement, Tensor
from livetype.values.kinds import Value
from livetype.values.recipes import Dim, Recipe

_CACHED_SYSTEMS = 512  # A model learns a few dozen equations, one at a time.
_LARGEST_SIDE = 1024  # Of an image that a fixed layer is likely to be made for.
MISFIT = "misfit"  # The code of a finding that only says that the assumed inputs are not the right ones.
_ASSUMPTION = "the assumed inputs"
_CERTAIN = "the equations of every path"
_LATEST = "the equations of the latest path"  # A loop that may not run leaves none that are certain.
_UNSOLVED = "the equations that fix no one size"
_FAILED = "has met a misfit"
_MAY_HAVE_FAILED = "has met a misfit on some path"
_ROLE, _MET, _TURN = "the role of", "what was broadcast against", "the first use of"  # Paired with an axis.
LOST_BATCH = "the batch is taken for another axis"  # The message of a misfit.


@dataclass(frozen=True, slots=True)
class Assumption:
    axes: tuple[str, ...]  # The symbols that stand for the inputs' sizes, in order.
    is_trial: bool  # Whether the run only finds out if the inputs fit, and ends at the first misfit.
    batch: str = ""  # An axis that a trial must keep apart from all others.
    loose: frozenset[str] = frozenset()  # The axes that may be 1 wherever they broadcast.
    own_sizes: frozenset[str] = frozenset()  # The model's.
    # What a function or a layer of that name takes the axes for, at that rank.
    roles: Callable[[str, int], tuple[str, ...]] = lambda name, rank: ()


@dataclass(frozen=True, slots=True)
class Equations:
    """Each says what to write in place of a symbol, or of a product. No right side holds a left one."""

    pairs: tuple[tuple[Formula, Formula], ...] = ()

    def __call__(self, size: Formula) -> Formula:
        for old, new in self.pairs:
            if old.symbols <= size.symbols:
                size = _replaced(size, old, new)
        return size

    def plus(self, old: Formula, new: Formula) -> Equations:
        return Equations(
            (*((each, _replaced(meaning, old, new)) for each, meaning in self.pairs), (old, new))
        )


class AxisNotes(NamedTuple):
    """What a trial has seen of one of the inputs' axes."""

    turn: int  # How many had been used when it first was, itself included. Otherwise 0.
    role: str  # What the first layer to show one took it for.
    met: str  # The size that it was first broadcast against.


def _replaced(size: Formula, old: Formula, new: Formula) -> Formula:
    try:
        return size.substitute({str(old): new}) if str(old) in old.symbols else size.rewrite(old, new)
    except ZeroDivisionError:
        return size


def begin(cx: Interpreter, assumption: Assumption, aliases: Iterable[str] = ()) -> None:
    """Each alias is another name for the batch."""
    cx.write((cx.home, _ASSUMPTION), assumption)
    pairs = ((each, sizes.size_value(cx, assumption.batch)) for each in aliases)
    cx.write((cx.home, _CERTAIN), frozenset(pairs))
    cx.write((cx.home, _LATEST), None)
    cx.write((cx.home, _UNSOLVED), None)


def assumption(cx: Interpreter) -> Assumption | None:
    found: Assumption | None = cx.read((cx.home, _ASSUMPTION))
    return found


def _held(cx: Interpreter) -> dict[str, Value]:
    return dict(cx.read((cx.home, _CERTAIN)) or ())


def certain(cx: Interpreter) -> Equations:
    return _read(cx.read((cx.home, _CERTAIN)) or frozenset())


@functools.lru_cache(_CACHED_SYSTEMS)
def _read(held: frozenset[tuple[str, Value]]) -> Equations:
    meanings = ((old, sizes.formula_of(new)) for old, new in sorted(dict(held).items()) if old != _FAILED)
    return Equations(tuple((formula(old), new) for old, new in meanings if new is not None))


def likely(cx: Interpreter) -> Equations:
    """Those of some path, for showing. They prove no mistake."""
    found = certain(cx)
    for old, new in (cx.read((cx.home, _LATEST)) or Equations()).pairs:
        if found(old) == old and not old.symbols <= found(new).symbols:
            found = found.plus(old, found(new))
    return found


def has_failed(cx: Interpreter) -> bool:
    return assumption(cx) is not None and _FAILED in _held(cx)


def may_have_failed(cx: Interpreter, run: Trace) -> bool:
    return any(each.writes.get((cx.home, _MAY_HAVE_FAILED)) for each in descendants([run]))


def is_on_trial(cx: Interpreter) -> bool:
    found = assumption(cx)
    return found is not None and found.is_trial


def involves_an_input(cx: Interpreter, recipe: Recipe) -> bool:
    """Whether it is part of a trial, and works on a tensor with sizes of its own."""
    return bool(rules.sizes_in(recipe)) and is_on_trial(cx)


def fail(cx: Interpreter, code: str = MISFIT) -> None:
    is_clash = any(each.node is cx.node and each.code == code for each in cx.recorder.trace.findings[-1:])
    cx.report(MISFIT, code)
    cx.write((cx.home, _MAY_HAVE_FAILED), 1)
    cx.write((cx.home, _CERTAIN), frozenset({**_held(cx), _FAILED: cx.none}.items()))
    if not is_clash:  # What was learnt on the way to a clash is still shown.
        flow.jump(cx, "raise")  # The rest of a large model would take long to say nothing.


def learn(cx: Interpreter, needs: Iterable[Requirement]) -> Equations:
    """Returns what holds of the operation's result, which may be more than holds of its operands."""
    found = assumption(cx)
    if found is None:
        return Equations()
    stretched: list[tuple[Formula, Formula]] = []
    for need in needs:
        known = certain(cx)
        given, wanted = known(formula(need.given)), known(formula(need.wanted))
        terms = (Formula([each]) for each in (given - wanted).terms.items())
        if len({found.batch in each.symbols for each in terms}) > 1 and not fresh.is_in(f"{given}{wanted}"):
            fail(cx, LOST_BATCH)
            break
        made = sorted(filter(fresh.is_in, (given - wanted).symbols - found.own_sizes))
        pair = _solved(given, wanted, (*found.axes, *made))
        if need.may_broadcast and pair and str(pair[0]) in found.axes:
            _note(cx, _MET, str(pair[0]), str(pair[1]))
            if str(pair[0]) in found.loose:
                stretched.append(pair)
                continue
        if need.may_broadcast and not (given.symbols and wanted.symbols):  # The other could be 1 as well.
            continue
        if given.symbols and not wanted.symbols:
            cx.write((cx.home, _UNSOLVED), (given, wanted))
        if pair is not None:
            pairs = ((str(old), sizes.size_value(cx, new)) for old, new in known.plus(*pair).pairs)
            cx.write((cx.home, _CERTAIN), frozenset(pairs))
            cx.write((cx.home, _LATEST), Equations((*likely(cx).pairs, pair)))
    known = certain(cx)
    for old, new in stretched:
        known = known.plus(old, known(new)) if known(old) == old else known
    return known


def check_the_batch(cx: Interpreter, dims: Sequence[Dim]) -> None:
    """Inputs of the wrong ranks broadcast it against itself, or have a kernel slide along it."""
    found = assumption(cx)
    batch = found.batch if found else ""
    holders = [size for dim in dims if isinstance(dim, str) and batch in (size := formula(dim)).symbols]
    is_strided = any(each.symbols == {batch} and {*each.terms} != {(batch,)} for each in holders)
    if len(holders) > 1 or is_strided:
        fail(cx, LOST_BATCH)


def note_roles(cx: Interpreter, dims: Sequence[Dim], roles: Sequence[str]) -> None:
    found = assumption(cx)
    for dim, role in list(zip(dims, roles, strict=False))[1:]:
        axes = formula(dim).symbols.intersection(found.axes) if found and isinstance(dim, str) else ()
        if len(axes) == 1 and role:
            _note(cx, _ROLE, min(axes), role)


def note_uses(cx: Interpreter, recipe: Recipe, axes: Sequence[str]) -> None:
    used = {name for size in rules.sizes_in(recipe) for name in formula(size).symbols}
    for axis in axes:
        if axis in used and cx.read((cx.home, (_TURN, axis))) is None:
            cx.write((cx.home, (_TURN, axis)), cx.count(_TURN) + 1)


def _note(cx: Interpreter, cell: str, axis: str, word: str) -> None:
    if cx.read((cx.home, (cell, axis))) is None:
        cx.write((cx.home, (cell, axis)), word)


def notes(cx: Interpreter) -> dict[str, AxisNotes]:
    found = assumption(cx)
    return {
        axis: AxisNotes(
            cx.read((cx.home, (_TURN, axis))) or 0,
            cx.read((cx.home, (_ROLE, axis))) or "",
            cx.read((cx.home, (_MET, axis))) or "",
        )
        for axis in (found.axes if found else ())
    }


def conditions_on(cx: Interpreter, tensor: Tensor) -> tuple[str, ...]:
    """What a later layer needs of this input's sizes together, with a square input that meets it."""
    unsolved: tuple[Formula, Formula] | None = cx.read((cx.home, _UNSOLVED))
    if unsolved is None or not unsolved[0].symbols <= {*(tensor.dims or ())}:
        return ()
    given, wanted = unsolved
    names = sorted(given.symbols)
    sides = (side for side in range(1, _LARGEST_SIDE) if _is_met(given, wanted, dict.fromkeys(names, side)))
    side = next(sides, None)
    return (f"needs {given} = {wanted}", *([f"such as {' = '.join(names)} = {side}"] if side else []))


def _is_met(given: Formula, wanted: Formula, numbers: dict[str, int]) -> bool:
    try:
        return given.value(numbers) == wanted.constant
    except ZeroDivisionError:
        return False


def _solved(given: Formula, wanted: Formula, axes: Sequence[str]) -> tuple[Formula, Formula] | None:
    """An input's axis gives way to the model's own sizes, and a later input to an earlier one."""
    difference = given - wanted
    order = sorted(
        difference.symbols,
        key=lambda name: (
            -axes.index(name) if name in axes else 1,
            not fresh.is_in(name),
            name not in given.symbols,
            name,
        ),
    )
    for name in order:
        count = difference.terms.get((name,), 0)
        rest = formula(name) * count - difference
        if not count or name in rest.symbols or (rest // count) * count != rest:
            continue
        meaning = rest // count
        is_backwards = name not in axes and not meaning.symbols.isdisjoint(axes)
        if (meaning.symbols or meaning.constant > 0) and not is_backwards:
            return formula(name), meaning
    for old, new in sorted(((given, wanted), (wanted, given)), key=lambda pair: -len(str(pair[0]))):
        if len(old.terms) == 1 and old.symbols and len(str(new)) < len(str(old)):
            return old, new
    return None
