"""Sizes from an option or a configuration. Such a symbol holds its number too, as in `width'512`."""

from __future__ import annotations

import functools
import re
from typing import TypeVar

from livetype.algebra.formulas import Factor, Formula, Quotient, formula, of_factor

_MARK = "'"
_NAMELESS = "_"
_SYMBOL = re.compile(r"(?<![\w.'])([A-Za-z_][\w.]*)'(\d+)(?![\w'])", re.ASCII)
_CACHED_SIZES = 4096

_Other = TypeVar("_Other", bound="int | None")


def symbol(name: str, number: int) -> str:
    """One with no name is shown as its number."""
    text = f"{name}{_MARK}{number}"
    return text if _SYMBOL.fullmatch(text) else f"{_NAMELESS}{_MARK}{number}"


def is_in(dim: int | str | None) -> bool:
    return isinstance(dim, str) and _MARK in dim


def symbols_in(text: str) -> list[str]:
    return [each.group() for each in _SYMBOL.finditer(text)]


def name_of(configured: str) -> str:
    name = configured.partition(_MARK)[0]
    return "" if name == _NAMELESS else name


@functools.lru_cache(_CACHED_SIZES)
def with_numbers(size: Formula) -> Formula:
    meanings: dict[Factor, Formula] = {
        each: formula(int(each.partition(_MARK)[2])) for each in size.symbols if is_in(each)
    }
    try:
        return size.substitute(meanings) if meanings else size
    except ZeroDivisionError:
        return formula("?")


@functools.lru_cache(_CACHED_SIZES)
def _with_names(size: Formula) -> Formula:
    return size.substitute(
        {
            each: formula(name_of(each)) if name_of(each) else with_numbers(formula(each))
            for each in size.symbols
            if is_in(each)
        }
    )


@functools.lru_cache(_CACHED_SIZES)
def tidied(size: Formula) -> Formula:
    """`2*(width//2)` is `width`, where the numbers divide evenly."""
    total = Formula()
    for product, coefficient in size.terms.items():
        top, bottom = formula(coefficient), formula(1)
        for each in product:
            if isinstance(each, Quotient) and not with_numbers(each.dividend % each.divisor).terms:
                top, bottom = top * each.dividend, bottom * each.divisor
            else:
                top *= of_factor(each)
        total += top // bottom
    return total if len(str(total)) < len(str(size)) else size


def evaluated(dim: str | _Other) -> int | str | _Other:
    """`2048`, for four times a width of 512. Any other size stays as it is."""
    return with_numbers(formula(dim)).dim if isinstance(dim, str) and is_in(dim) else dim


def stated(dim: int | str) -> str:
    """`4*width = 2048`, for a message."""
    return " = ".join(dict.fromkeys((str(spelt(dim)), str(evaluated(dim)))))


def spelt(dim: str | _Other) -> int | str | _Other:
    """`4*width`."""
    return _with_names(formula(dim)).dim if isinstance(dim, str) and is_in(dim) else dim
