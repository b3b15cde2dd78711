"""Sizes as formulas: sums, products and floor division over symbols, in one normal form.

A formula crosses the pipe, and sits in a recipe, as its text. The server and the worker both use this.
"""

from __future__ import annotations

import functools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Union

# A large model has a few hundred distinct sizes.
_CACHED_FORMULAS = 4096
_TOKEN = re.compile(r"[\w.?']+|//|\S")


class Quotient(NamedTuple):
    """A floor division that does not come out even."""

    dividend: Formula
    divisor: Formula

    def __str__(self) -> str:
        top = str(self.dividend)
        is_bare = len(self.dividend.terms) == 1 and "//" not in top and not top.startswith("-")
        bottom = str(self.divisor)
        return f"{top if is_bare else f'({top})'}//{bottom if _TOKEN.fullmatch(bottom) else f'({bottom})'}"


Factor = Union[str, Quotient]
Product = tuple[Factor, ...]


class Formula:
    """A sum of products, each with a whole coefficient. Immutable."""

    __slots__ = ("_text", "symbols", "terms")

    def __init__(self, terms: Iterable[tuple[Product, int]] = ()) -> None:
        total: dict[Product, int] = {}
        for product, coefficient in terms:
            key = tuple(sorted(product, key=lambda each: (isinstance(each, Quotient), str(each))))
            total[key] = total.get(key, 0) + coefficient
        total = {product: coefficient for product, coefficient in total.items() if coefficient}
        self.terms = dict(
            sorted(
                total.items(),
                key=lambda each: (
                    not each[0] and len(total) > 2,
                    each[1] < 0,
                    -len(each[0]),
                    [*map(str, each[0])],
                ),
            )
        )
        self.symbols: frozenset[str] = frozenset(
            name
            for product in self.terms
            for each in product
            for name in ((each,) if isinstance(each, str) else each.dividend.symbols | each.divisor.symbols)
        )
        self._text = _factored(self.terms) or _text(self.terms)

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__

    def __hash__(self) -> int:
        return hash(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self._text == other._text

    @property
    def constant(self) -> int:
        return self.terms.get((), 0)

    @property
    def dim(self) -> int | str:
        """As a recipe holds it."""
        return self._text if self.symbols else self.constant

    def __add__(self, other: Formula | int) -> Formula:
        return Formula([*self.terms.items(), *formula(other).terms.items()])

    def __sub__(self, other: Formula | int) -> Formula:
        return self + formula(other) * -1

    def __mul__(self, other: Formula | int) -> Formula:
        theirs = formula(other).terms.items()
        return Formula((a + b, m * n) for a, m in self.terms.items() for b, n in theirs)

    def __mod__(self, other: Formula | int) -> Formula:
        return self - self // other * other

    def __floordiv__(self, other: Formula | int) -> Formula:
        divisor = formula(other)
        if not divisor.terms:
            raise ZeroDivisionError
        by, count = next(iter(divisor.terms.items()))
        if count < 0:
            return (self * -1) // (divisor * -1)
        whole = Formula(
            (rest, coefficient // count)
            for product, coefficient in self.terms.items()
            if (rest := _without(product, by)) is not None and (not product or coefficient % count == 0)
        )
        remainder = self - whole * divisor
        if len(divisor.terms) > 1 and remainder.terms:
            return of_factor(Quotient(self, divisor))
        return whole + _uneven(remainder, divisor)

    def value(self, numbers: Mapping[str, int]) -> int:
        """May raise `ZeroDivisionError`."""
        total = 0
        for product, coefficient in self.terms.items():
            for each in product:
                if isinstance(each, str):
                    coefficient *= numbers[each]
                else:
                    coefficient *= each.dividend.value(numbers) // each.divisor.value(numbers)
            total += coefficient
        return total

    def substitute(self, meanings: Mapping[Factor, Formula]) -> Formula:
        """With other formulas in place of some symbols or quotients."""
        if self._text in self.symbols:  # Most sizes are one symbol.
            return meanings.get(self._text, self)
        if all(isinstance(each, str) and each not in self.symbols for each in meanings):
            return self
        total = Formula()
        for product, coefficient in self.terms.items():
            term = formula(coefficient)
            for each in product:
                if each in meanings:
                    term *= meanings[each]
                elif isinstance(each, str):
                    term *= of_factor(each)
                else:
                    term *= each.dividend.substitute(meanings) // each.divisor.substitute(meanings)
            total += term
        return total

    def rewrite(self, old: Formula, new: Formula) -> Formula:
        """With `new` in place of `old`, a single product, wherever that divides a term."""
        ((by, count),) = old.terms.items()
        total = Formula()
        for product, coefficient in self.terms.items():
            rest = None if coefficient % count else _without(product, by)
            total += (
                Formula([(product, coefficient)])
                if rest is None
                else Formula([(rest, coefficient // count)]) * new
            )
        return total

    def factors(self) -> Iterator[Factor]:
        """Its symbols and quotients, less those inside a quotient."""
        return (each for product in self.terms for each in product)


@functools.lru_cache(_CACHED_FORMULAS)
def of_factor(factor: Factor) -> Formula:
    return Formula([((factor,), 1)])


def _without(product: Product, part: Product) -> Product | None:
    left = Counter(product)
    left.subtract(part)
    return None if any(count < 0 for count in left.values()) else tuple(left.elements())


def _uneven(dividend: Formula, divisor: Formula) -> Formula:
    """The quotient, once every term that the divisor goes into has been taken out."""
    if not dividend.terms or not dividend.symbols | divisor.symbols:
        return Formula()
    ((by, count),) = divisor.terms.items()
    # A constant below the common factor cannot reach the next multiple: (2*n + 1)//4 is n//2.
    common = math.gcd(count, *(each for product, each in dividend.terms.items() if product or by))
    shared = next((each for each in by if all(each in product for product in dividend.terms)), None)
    if common > 1 or shared is not None:
        part = () if shared is None else (shared,)
        top, bottom = (
            Formula((_without(product, part) or (), each // common) for product, each in side.terms.items())
            for side in (dividend, divisor)
        )
        return top // bottom
    for product, coefficient in dividend.terms.items():
        if coefficient == 1 and len(product) == 1 and isinstance(inner := product[0], Quotient):
            rest = dividend - of_factor(inner)
            return (inner.dividend + rest * inner.divisor) // (inner.divisor * divisor)
    return of_factor(Quotient(dividend, divisor))


def _factored(terms: dict[Product, int]) -> str:
    """`6*(h - 4)*(w - 4)`, which multiplied out nobody would know. Empty if it has no such factor."""
    if len(terms) < 4:
        return ""
    for factor in next(iter(terms)):
        inner = Formula(
            (rest, each)
            for product, each in terms.items()
            if (rest := _without(product, (factor,))) is not None
        )
        others = {product: each for product, each in terms.items() if factor not in product}
        product, coefficient = next(iter(inner.terms.items()))
        shift = others.get(product, 0) // coefficient
        if shift and (inner * shift).terms == others:
            common = math.gcd(*inner.terms.values())
            rest_text = str(inner // common)
            rest_text = rest_text if _factored((inner // common).terms) else f"({rest_text})"
            return f"{common}*" * (common > 1) + f"({of_factor(factor) + shift})*{rest_text}"
    return ""


def _text(terms: dict[Product, int]) -> str:
    text = ""
    for product, coefficient in terms.items():
        is_alone = len(product) == 1 and abs(coefficient) == 1 and (bool(text) or coefficient > 0)
        parts = [str(each) if isinstance(each, str) or is_alone else f"({each})" for each in product]
        body = "*".join(parts if abs(coefficient) == 1 and parts else [str(abs(coefficient)), *parts])
        text += (f" {'-' if coefficient < 0 else '+'} " if text else "-" * (coefficient < 0)) + body
    return text or "0"


def formula(size: Formula | int | str) -> Formula:
    """A number, or the text of a formula. Any other text is one symbol."""
    return size if isinstance(size, Formula) else _read(size)


@functools.lru_cache(_CACHED_FORMULAS)
def _read(size: int | str) -> Formula:
    if isinstance(size, int):
        return Formula([((), size)])
    tokens = _TOKEN.findall(size)[::-1]
    try:
        found = _sum(tokens)
    except (IndexError, ValueError, ZeroDivisionError):
        return of_factor(size)
    return of_factor(size) if tokens else found


def _sum(tokens: list[str]) -> Formula:
    total = _product(tokens)
    while tokens and tokens[-1] in "+-":
        total = total + _product(tokens) if tokens.pop() == "+" else total - _product(tokens)
    return total


def _product(tokens: list[str]) -> Formula:
    total = _operand(tokens)
    while tokens and tokens[-1] in ("*", "//"):
        total = total * _operand(tokens) if tokens.pop() == "*" else total // _operand(tokens)
    return total


def _operand(tokens: list[str]) -> Formula:
    token = tokens.pop()
    if token == "-":
        return _operand(tokens) * -1
    if token == "(":
        inner = _sum(tokens)
        if tokens.pop() == ")":
            return inner
    elif token.isdecimal():
        return formula(int(token))
    elif token[0].isidentifier() or token == "?":
        return of_factor(token)
    raise ValueError(token)


def can_be_equal(one: Formula, other: Formula) -> bool:
    """False only if no whole numbers from 0 up make both the same size, other than an empty one."""
    difference = one - other
    varying = [each for product, each in difference.terms.items() if product]
    if not varying:
        return not difference.constant
    if difference.constant % math.gcd(*varying):
        return False
    may_be_negative = any(
        isinstance(each, Quotient) and min(each.dividend.terms.values()) < 0 for each in difference.factors()
    )
    if (
        difference.constant
        and not may_be_negative
        and all(each * difference.constant > 0 for each in varying)
    ):
        return False
    if one.terms.keys() != other.terms.keys():
        return True
    first = next(iter(one.terms))
    return one * other.terms[first] != other * one.terms[first]  # Such as `4*d` and `2*d`.
