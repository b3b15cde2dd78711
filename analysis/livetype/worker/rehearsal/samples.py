"""The numbers that stand for the named sizes of one question. Runs nothing."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace

from livetype.algebra.formulas import Formula, Quotient, formula
from livetype.worker.rehearsal.outline import UNNAMED

Numbers = dict[str, int]

# For the first two scenarios. They divide well, and each pair has a ratio of its own, so that a
# multiple of one is never taken for a multiple of another.
_USUAL = ((8, 20), (16, 28), (20, 32), (28, 36), (32, 44), (36, 40), (44, 52), (40, 56), (52, 60), (56, 68))
# No size is less than this in the usual scenarios, since 0 and 1 behave as no other does.
_LEAST = 2
_GROWTH, _MAX_GROWTHS = 8, 4
# Enough to tell apart the roundings of a division by 64.
FIRST_ROUND = 96  # The irregular samples from here on are multiples of 4, as the usual ones are.
_IRREGULAR_COUNT = 112
_IRREGULAR_RANGE = range(9, 73)
_CACHED_SAMPLES = 256


@dataclass(frozen=True)
class Samples:
    terms: tuple[Formula, ...] = ()  # The sizes that the question mentions.
    multiples: tuple[tuple[str, Formula], ...] = ()  # Symbols that must be multiples, and of what.
    growths: tuple[tuple[str, int], ...] = ()  # Symbols that must be some times larger than usual.

    @functools.cached_property
    def symbols(self) -> list[str]:
        return sorted({name for each in self.terms for name in each.symbols} - {UNNAMED})

    def usual(self, index: int) -> Numbers:
        return _usual(self, index)

    def irregular(self) -> list[Numbers]:
        """Odd and even, and in every order of size."""
        return _irregular(self)

    def grown(self, symbols: Iterable[str], factor: int) -> Samples:
        return replace(self, growths=(*self.growths, *((name, factor) for name in sorted(symbols))))

    def with_multiples(self, multiples: Iterable[tuple[str, Formula]]) -> Samples:
        return replace(self, multiples=(*self.multiples, *multiples))

    def even_divisions(self) -> list[tuple[str, Formula]]:
        """The multiples that make each quotient such as `width//heads` exact."""
        quotients = (each for term in self.terms for each in term.factors() if isinstance(each, Quotient))
        found = {
            (min(each.dividend.symbols), each.divisor): None
            for each in quotients
            if len(each.dividend.terms) == 1 and each.dividend.symbols - each.divisor.symbols
        }
        return list(found)


def samples_for(terms: Iterable[str]) -> Samples:
    return _roomy(tuple(sorted(map(formula, terms), key=lambda each: (len(str(each)), str(each)))))


@functools.lru_cache(_CACHED_SAMPLES)
def _roomy(terms: tuple[Formula, ...]) -> Samples:
    """Samples with which `height//32` and `n - k` are still sizes."""
    samples = Samples(terms)
    for term in terms:
        for name in sorted(term.symbols - {UNNAMED}) if _least(term, samples) < _LEAST else ():
            trials = (samples.grown([name], _GROWTH**power) for power in range(1, _MAX_GROWTHS))
            if roomier := next((each for each in trials if _least(term, each) >= _LEAST), None):
                samples = roomier
                break
    return samples


def _least(term: Formula, samples: Samples) -> int:
    return min(value_of(term, samples.usual(index)) for index in (0, 1))


def value_of(term: Formula, numbers: Numbers) -> int:
    try:
        return term.value(numbers if UNNAMED not in term.symbols else {UNNAMED: _LEAST, **numbers})
    except ZeroDivisionError:
        return 0


@functools.lru_cache(_CACHED_SAMPLES)
def _usual(samples: Samples, index: int) -> Numbers:
    numbers = {
        name: _USUAL[place % len(_USUAL)][index] + 64 * (place // len(_USUAL))
        for place, name in enumerate(samples.symbols)
    }
    for name, factor in samples.growths:
        numbers[name] *= factor
    return _multiplied(samples, numbers)


@functools.lru_cache(_CACHED_SAMPLES)
def _irregular(samples: Samples) -> list[Numbers]:
    chance = random.Random(0)
    found: list[Numbers] = []
    while len(found) < _IRREGULAR_COUNT:
        numbers = {name: chance.choice(_IRREGULAR_RANGE) for name in samples.symbols}
        if not found:  # The first is all odd, and in the opposite order to the usual ones.
            numbers = {name: 11 + 6 * place for place, name in enumerate(reversed(samples.symbols))}
        if is_round := len(found) >= FIRST_ROUND:
            numbers = {name: 4 * (each // 2) for name, each in numbers.items()}
        for name, factor in samples.growths:
            numbers[name] = numbers[name] * factor + (0 if is_round else chance.randrange(factor))
        if len({*numbers.values()}) >= min(len(numbers), len(_USUAL)):
            found.append(_multiplied(samples, numbers))
    return found


def _multiplied(samples: Samples, numbers: Numbers) -> Numbers:
    for name, divisor in samples.multiples:
        numbers[name] *= max(1, value_of(divisor, numbers))
    return numbers
