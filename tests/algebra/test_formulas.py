"""The normal form of a size, against Python's own arithmetic."""

import itertools
import operator
import random

import pytest

from livetype.algebra.formulas import can_be_equal, formula

OPERATORS = (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)


def random_formula(chance, numbers, depth):
    """A formula, and what Python computes for it."""
    if depth == 0:
        leaf = chance.choice([*numbers, 1, 2, 3, 4])
        return formula(leaf), numbers.get(leaf, leaf)
    (left, one), (right, other) = (random_formula(chance, numbers, chance.randrange(depth)) for _ in "ab")
    operate = chance.choice(OPERATORS if other > 0 else OPERATORS[:3])
    return operate(left, right), operate(one, other)


def test_a_formula_has_the_value_of_its_source_and_survives_its_text():
    chance = random.Random(0)
    for _ in range(3000):
        numbers = {name: chance.randrange(1, 40) for name in ("a", "b", "cfg.width")}
        size, expected = random_formula(chance, numbers, 4)
        assert size.value(numbers) == expected, (size, numbers)
        assert formula(str(size)).value(numbers) == expected, (size, numbers)


def test_sizes_that_can_never_be_equal_never_are():
    chance, verdicts = random.Random(1), 0
    for _ in range(600):
        one, other = (random_formula(chance, {"a": 30, "b": 7}, 2)[0] for _ in "ab")
        if not can_be_equal(one, other):
            verdicts += 1
            for a, b in itertools.product(range(1, 9), repeat=2):
                assert not one.value({"a": a, "b": b}) == other.value({"a": a, "b": b}) > 0, (one, other)
    assert verdicts > 50


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("d*3//3", "d"),
        ("(h + 2 - 3)//2 + 1", "(h + 1)//2"),
        ("h//2//2", "h//4"),
        ("((h + 1)//2 + 1)//2", "(h + 3)//4"),
        ("heads*size//heads", "size"),
        ("(a + b)*2 - a", "a + 2*b"),
        ("(w//2 - 2)*(h - 4)*6", "6*(h - 4)*(w//2 - 2)"),
        ("*batch", "*batch"),
    ],
)
def test_normal_form(text, normal):
    assert str(formula(text)) == normal
