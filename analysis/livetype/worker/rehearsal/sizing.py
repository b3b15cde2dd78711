"""Gives each size of a result its formula, from what was observed of it in several scenarios."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from livetype.algebra.formulas import Formula, formula
from livetype.worker.rehearsal.fitting import Point, fits, most_telling
from livetype.worker.rehearsal.observations import Observation, is_alike
from livetype.worker.rehearsal.outline import UNNAMED, ValueOutline
from livetype.worker.rehearsal.samples import FIRST_ROUND, Samples, value_of
from livetype.worker.rehearsal.scenarios import TINY

# A longer formula tells the reader less than `?` does.
_MAX_LENGTH = 72
# Each run halves the ways in which a stride may round, and one more checks the survivor.
_MAX_RUNS = 14
_MAX_FAILURES = 3


def varying_sizes(observations: Sequence[Observation]) -> Iterator[list[int]]:
    """For each size in a value that differs between the scenarios, what it was in each."""
    first = observations[0]
    rows: list[Sequence[object]] = []
    if first.view is not None:
        rows = [each.view.dims or () if each.view else () for each in observations]
    elif first.cls is int:
        rows = [[each.value] for each in observations]
    for column in zip(*rows) if len({*map(len, rows)}) == 1 else ():
        if all(type(each) is int for each in column) and len({*column}) > 1:
            yield list(column)
    inner = [each.items or list((each.entries or {}).values()) for each in observations]
    for items in zip(*inner) if len({*map(len, inner)}) == 1 else ():
        yield from varying_sizes(items)


def rivals(
    observations: Sequence[Observation], sizes: Sequence[int], shape: ValueOutline, *, cuts: bool
) -> list[Formula]:
    """The formulas that fit. The tiny scenario counts only for an operation that `cuts` a size short."""
    points = {
        Point(tuple(each.scenario.numbers(shape.sizes).items()), size): None
        for each, size in zip(observations, sizes)
        if cuts or each.scenario.index != TINY
    }
    if len({each.size for each in points}) < 2:
        return []
    terms = tuple(sorted(map(formula, shape.terms), key=lambda each: (len(str(each)), str(each))))
    found = fits(tuple(points), terms, shape.numbers)
    # Two points lie on some line, whatever the operation.
    return found if len(points) > 2 else [each for each in found if each in terms or _is_product(each)]


def refine(
    results: list[Observation], observe: Callable[[int], bool], samples: Samples, shape: ValueOutline
) -> bool:
    """Run on irregular sizes until one formula is left for each size, and has held on a further run.

    `observe` adds the result for one of the irregular samples to `results`. False if rivals remain.
    """
    pool = dict(enumerate(samples.irregular()))
    # The usual sizes are even, so one run must be on odd ones, and at which no size is negative.
    possible = [at for at, each in pool.items() if all(value_of(term, each) > 0 for term in samples.terms)]
    place = max(possible, key=lambda at: sum(each % 2 for each in pool[at].values()), default=0)
    failures = 0
    before: list[list[Formula]] = []
    for _ in range(_MAX_RUNS):
        del pool[place]
        was_run = observe(place)
        failures += not was_run
        if failures == _MAX_FAILURES:  # The operation needs sizes that divide well.
            pool = {at: numbers for at, numbers in pool.items() if at >= FIRST_ROUND}
        alike = [each for each in results if is_alike(each, results[-1])]
        found = [rivals(alike, each, shape, cuts=False) for each in varying_sizes(alike)]
        usable = (
            {
                at: numbers
                for at, numbers in pool.items()
                if all(value_of(each[0], numbers) > 0 for each in found if each)
            }
            if any(len(each) > 1 for each in found)
            else pool
        )
        telling = most_telling(found, usable)
        is_checked = was_run and [each[:1] for each in found] == [each[:1] for each in before]
        if telling is None and (is_checked or all(each and str(each[0]) in shape.terms for each in found)):
            return True
        if not usable or failures > 2 * _MAX_FAILURES:
            break
        place, before = next(iter(usable)) if telling is None else telling, found
    return False


def _is_product(size: Formula) -> bool:
    return len(size.terms) == 1 and all(isinstance(each, str) for each in size.factors())


def text_of(size: Formula) -> str | None:
    """Unnamed sizes need not equal each other, so of a formula over them only a factor can be kept."""
    is_sound = UNNAMED not in size.symbols or _is_product(size)
    return str(size) if is_sound and size.symbols and len(str(size)) <= _MAX_LENGTH else None
