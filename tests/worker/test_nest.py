"""The nest utilities on their own. test_nest_differential.py holds them against TensorFlow."""

import collections
import subprocess
import sys
from collections.abc import Sequence

import attrs
import pytest

from livetype import nest
from livetype.worker.nest import classify

Point = collections.namedtuple("Point", "x y")


@attrs.define
class Box:
    content: object


class Proxy:
    def __init__(self, wrapped):
        self.wrapped = wrapped

    __class__ = property(lambda self: type(self.wrapped))

    def __iter__(self):
        return iter(self.wrapped)


def test_importing_loads_no_tensor_library_and_no_server():
    code = "import sys, livetype.nest; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "livetype.nest" in loaded
    assert not loaded & {"tensorflow", "torch", "jax", "numpy", "pygls"}


def test_proxies_of_one_class_each_follow_their_own_value():
    leaf, text = Proxy(3), Proxy("ab")
    assert nest.flatten([leaf, Proxy([1, 2]), text]) == [leaf, 1, 2, text]
    assert nest.is_tuple(Proxy((1,)))


def test_a_class_registered_as_a_sequence_after_first_use_is_nested():
    class Late:
        def __iter__(self):
            return iter([1, 2])

    value = Late()
    assert nest.flatten(value) == [value]
    Sequence.register(Late)
    assert nest.flatten(value) == [1, 2]


def test_a_nest_that_holds_itself_raises():
    loop = []
    loop.append(loop)
    with pytest.raises(RecursionError):
        nest.flatten(loop)


def test_a_mismatch_names_its_path():
    with pytest.raises(ValueError, match=r"at \['k'\]\[1\]\.y\.content: the lengths are 1 and 2"):
        nest.assert_same_structure({"k": [0, Point(1, Box([1]))]}, {"k": [0, Point(1, Box([1, 2]))]})


def test_the_registry_extends_a_predicate_and_refuses_a_repeat():
    class Grid:
        pass

    assert not nest.is_tensor(Grid())
    nest.register_object("Tensor:test-grid", Grid)
    assert nest.is_tensor(Grid())
    assert nest.get_registered_object("Tensor:test-grid") is Grid
    for name in ("Tensor:test-grid", "Tensor:torch", 3):
        with pytest.raises(TypeError):
            nest.register_object(name, Grid)
    with pytest.raises(TypeError):
        nest.get_registered_object("never registered")


def test_dispatchable_and_mapping_keys():
    assert nest.is_dispatchable(type("Masked", (), {"__tf_dispatch__": None})())
    assert not nest.is_dispatchable(3)
    assert nest.mapping_keys({"b": 1, "a": 2}) == ["b", "a"]


@pytest.mark.parametrize(
    ("value", "label"),
    [
        ({}, "mapping"),
        (Point(1, [2, {"a": 3}]), "namedtuple · 3 leaves"),
        (Point(Box(1), ()), "namedtuple · 1 leaf"),
        (Point(1, range(10**12)), "namedtuple"),
        (Point(1, [0] * 5000), "namedtuple"),
        (Box(1), "attrs instance"),
        ([1], ""),
        (Box, ""),
    ],
)
def test_classify(value, label):
    assert classify(value) == label


def test_classify_consumes_nothing_and_counts_no_list_of_unknown_length():
    numbers = iter([1, 2])
    assert classify(numbers) == "iterator"
    assert list(numbers) == [1, 2]
    assert classify(Point(1, [2]), lengths_known=False) == "namedtuple"
