"""Values that options and configurations give: each keeps its source, and a number keeps its name."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from livetype.algebra import configured
from livetype.algebra.formulas import Formula, formula
from livetype.interp import cells, hooks
from livetype.interp.interpreter import Interpreter
from livetype.values import recipes
from livetype.values.bases import Basis
from livetype.values.kinds import Configured, Flag, Instance, Items, Made, Value, const_of

MAX_SPELLING = 32  # A longer formula says less than its number does.
_MAX_DIVISOR = 100  # Of a ratio such as 0.25 or 2.66.

Ratio = tuple[Formula, Formula]


def rely_on(cx: Interpreter, basis: Basis) -> None:
    """What fails from here on must fail with open options too, to be an error."""
    cx.world.has_taken_a_default = True
    cx.world.bases[basis] = None


def take(cx: Interpreter, held: object, name: str, basis: Basis, *, is_flag: bool = False) -> Instance:
    """As the project stands. Where options are open, a size has only its name, and the rest only a class."""
    world, cls = cx.world, cx.builtin(type(held).__name__).cls
    rely_on(cx, basis)
    size = configured.symbol(name, held) if type(held) is int and held > 0 else None
    if not world.takes_defaults:
        bare = size and configured.name_of(size)
        return Instance(cls, (), Made(recipes.size(bare)) if bare else None)
    if size:
        world.symbols[size] = basis
    return Instance(cls, (), (Flag if is_flag else Configured)(held, type(held), basis, size))


def is_mode(cx: Interpreter, value: Value) -> bool:
    """Whether it is a flag that is tested outside any network."""
    if not isinstance(const_of(value), Flag):
        return False
    receiver = cx.read((cx.frame.scope, cells.RECEIVER))
    return not (isinstance(receiver, Instance) and hooks.is_network(cx, receiver.cls))


def of_size(cx: Interpreter, size: Formula) -> Instance | None:
    """The int that a formula is, if all of its symbols have numbers."""
    number = configured.with_numbers(size)
    if number.symbols or (basis := cx.world.basis_of_sizes([size.dim])) is None:
        return None
    text = _checked(size, number.constant)
    return Instance(cx.builtin("int").cls, (), Configured(number.constant, int, basis, text))


def is_readable(size: int | str) -> bool:
    return len(str(configured.spelt(size))) <= MAX_SPELLING


def _checked(size: Formula | None, number: int) -> str | None:
    """The formula, if it gives the number and can be read."""
    size = size and configured.tidied(size)
    if size is not None and configured.with_numbers(size) == formula(number) and is_readable(size.dim):
        return str(size) if size.symbols else None
    return configured.symbol("", number) if number > 0 else None


def source_among(operands: Sequence[Value]) -> Basis | None:
    for each in operands:
        detail = each.detail if type(each) is Instance else None
        if isinstance(detail, Configured):
            return detail.basis
        if type(detail) is Items and (found := source_among(detail.values)):
            return found
    return None


def derived(result: Value, name: str, operands: Sequence[Value], basis: Basis) -> Value:
    """What the operator or the function of that name has computed from constants."""
    constant = const_of(result)
    if constant is None or not isinstance(result, Instance):
        return result
    ratio = _ratio(name, operands, constant.value) if constant.kind in (int, float) else None
    if constant.kind is int:
        size = _checked(ratio[0] // ratio[1] if ratio else None, constant.value)
        return Instance(result.cls, (), Configured(constant.value, int, basis, size))
    has_name = ratio is not None and bool(ratio[0].symbols | ratio[1].symbols)
    parts = map(str, ratio) if ratio and has_name else ()
    return Instance(result.cls, (), Configured(constant.value, constant.kind, basis, *parts))


def _as_ratio(value: Value) -> Ratio | None:
    constant = const_of(value)
    if isinstance(constant, Configured) and constant.size:
        return formula(constant.size), formula(constant.divisor)
    if constant is None or constant.kind not in (int, float) or abs(constant.value) == float("inf"):
        return None
    near = Fraction(constant.value).limit_denominator(_MAX_DIVISOR)
    return (formula(near.numerator), formula(near.denominator)) if float(near) == constant.value else None


def _ratio(name: str, operands: Sequence[Value], result: float) -> Ratio | None:
    one = formula(1)
    match name, [_as_ratio(each) for each in operands]:
        case (("int" | "float" | "floor" | "round" | "abs"), [ratio]):
            return ratio
        case "ceil", [(top, bottom)]:
            return top + bottom - 1, bottom
        case (("min" | "max"), ratios):
            equal = (
                at for at, each in enumerate(operands) if (own := const_of(each)) and own.value == result
            )
            return next((ratios[at] for at in equal), None)
        case (("add" | "sub"), [(a, b), (c, d)]):
            return a * d + c * b * (1 if name == "add" else -1), b * d
        case "mul", [(a, b), (c, d)]:
            return a * c, b * d
        case "truediv", [(a, b), (c, d)] if c.terms:
            return a * d, b * c
        case "floordiv", [(a, b), (c, d)] if c.terms:
            return (a * d) // (b * c), one
        case "pow", [(a, b), (c, d)] if c == formula(2) and d == one:
            return a * a, b * b
    return None
