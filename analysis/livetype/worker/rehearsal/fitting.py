"""Finds the formulas that give a result's size from the sizes in a question. Runs nothing."""

from __future__ import annotations

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from livetype.algebra.formulas import Formula, formula
from livetype.worker.rehearsal.samples import Numbers, value_of

# Batch, channels, height and width.
_MAX_FACTORS = 4
# A size, its padding and a kernel.
_MAX_SUMMANDS = 3
_COEFFICIENTS = (1, -1, 2)
_MAX_TERMS = 8
_MAX_DIVISOR = 64
_USUAL_DIVISORS = (2, 3, 4)
_CACHED_FITS = 1024


class Point(NamedTuple):
    """One run: the number for each symbol, and the size that came out."""

    numbers: tuple[tuple[str, int], ...]
    size: int


@functools.lru_cache(_CACHED_FITS)
def fits(points: tuple[Point, ...], terms: tuple[Formula, ...], stated: tuple[int, ...]) -> list[Formula]:
    """The simplest kind of formula that gives every point, in each way that it can. The likeliest is first.

    `stated` are the numbers in the question, any of which may be a stride.
    """
    symbols = sorted({name for each in terms for name in each.symbols})
    terms = tuple(dict.fromkeys([*map(formula, symbols), *terms]))
    columns = {each: [value_of(each, dict(point.numbers)) for point in points] for each in terms}
    sizes = [point.size for point in points]
    if copies := [each for each in terms if columns[each] == sizes]:
        return copies
    columns = dict(list(columns.items())[-_MAX_TERMS:])
    divisors = sorted({*_USUAL_DIVISORS, *(each for each in stated if 1 < each <= _MAX_DIVISOR)})
    for family in (_products(columns, sizes), _sums(columns, sizes), _strided(columns, sizes, divisors)):
        if found := list(dict.fromkeys(family)):
            return found
    return []


def _products(columns: dict[Formula, list[int]], sizes: list[int]) -> Iterator[Formula]:
    """Such as `3*width`, `batch*heads` and `width//(2*heads)`."""
    usable = {term: values for term, values in columns.items() if all(values)}
    divisors = [(formula(1), [1] * len(sizes)), *usable.items()]
    for by_count, count in itertools.product((0, 1, 2), range(1, _MAX_FACTORS + 1)):
        found = False
        for factors in itertools.combinations_with_replacement(usable, count):
            tops = [math.prod(each) for each in zip(*(usable[factor] for factor in factors))]
            for chosen in itertools.combinations(divisors[1:], by_count):
                scaled = [
                    size * math.prod(values[at] for _, values in chosen) for at, size in enumerate(sizes)
                ]
                if scaled[0] > 0 and all(
                    each * tops[0] == scaled[0] * top for each, top in zip(scaled, tops)
                ):
                    ratio, found = Fraction(scaled[0], tops[0]), True
                    bottom = math.prod((term for term, _ in chosen), start=formula(ratio.denominator))
                    exact = math.prod(factors, start=formula(ratio.numerator))
                    yield exact // bottom
                    # Sizes that divide well do not show which way it rounds.
                    if count == 1 and not by_count and ratio.denominator <= _MAX_DIVISOR:
                        yield from ((exact + shift) // bottom for shift in range(1, ratio.denominator))
        if found:
            return


def _linear(columns: dict[Formula, list[int]], count: int) -> Iterator[tuple[dict[Formula, int], list[int]]]:
    for terms in itertools.combinations(columns, count):
        for weights in itertools.product(_COEFFICIENTS, repeat=count):
            rows = zip(*(columns[term] for term in terms))
            yield dict(zip(terms, weights)), [sum(map(int.__mul__, weights, row)) for row in rows]


def _total(weights: dict[Formula, int]) -> Formula:
    return sum((term * weight for term, weight in weights.items()), formula(0))


def _sums(columns: dict[Formula, list[int]], sizes: list[int]) -> Iterator[Formula]:
    """Such as `n + 1`, `4*n - 3` and `left + right`. A size that would be negative comes out as 0."""
    places = [place for place, size in enumerate(sizes) if size]
    if len(places) < 2:
        return
    first, last = places[0], max(places, key=lambda place: abs(sizes[place] - sizes[places[0]]))
    lines = [
        ({term: slope}, [slope * each for each in values])
        for term, values in columns.items()
        if values[last] != values[first]
        and (slope := (sizes[last] - sizes[first]) // (values[last] - values[first]))
    ]
    for group in (lines, *(_linear(columns, count) for count in range(2, _MAX_SUMMANDS + 1))):
        found = False
        for weights, values in group:
            shift = sizes[first] - values[first]
            if all(value + shift == size or value + shift < size == 0 for value, size in zip(values, sizes)):
                found = True
                yield _total(weights) + shift
        if found:
            return


def _strided(columns: dict[Formula, list[int]], sizes: list[int], divisors: list[int]) -> Iterator[Formula]:
    """Such as `(height + 1)//2` and `(length - kernel)//stride + 1`."""
    # Padding nearly cancels a kernel, and a stride hides the rest. So both formulas must stay rivals.
    least = 2 if any(len(term.symbols) > 1 for term in columns) else 1
    found = False
    for count in range(1, _MAX_SUMMANDS + 1):
        for weights, values in _linear(columns, count):
            for divisor in divisors:
                for shift in _shifts(values, [divisor] * len(sizes), sizes):
                    found = True
                    yield (_total(weights) + shift) // divisor
            for (term, strides), extra in itertools.product(columns.items(), (1, 0)):
                shifts = _shifts(values, strides, [size - extra for size in sizes])
                for shift in shifts if term not in weights and len(shifts) <= _MAX_DIVISOR else ():
                    found = True
                    yield (_total(weights) + shift) // term + extra
        if found and count >= least:
            return


def _shifts(values: list[int], strides: list[int], sizes: list[int]) -> range:
    """Those for which `(value + shift)//stride` is each size."""
    lows = [size * stride - value for value, stride, size in zip(values, strides, sizes)]
    return range(max(lows), min(map(int.__add__, lows, strides)))


def most_telling(rivals: Sequence[Sequence[Formula]], choices: Mapping[int, Numbers]) -> int | None:
    """The choice that best tells apart the formulas in each group; None if they agree on all."""
    groups = [group for group in rivals if len(group) > 1]

    def ruled_out(place: int) -> int:
        counts = (Counter(value_of(each, choices[place]) for each in group) for group in groups)
        return sum(sum(each.values()) - max(each.values()) for each in counts)

    best = max(choices, key=ruled_out, default=None) if groups else None
    return best if best is not None and ruled_out(best) else None
