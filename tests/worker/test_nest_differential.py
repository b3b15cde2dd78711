"""The nest utilities give TensorFlow's results and exception types, on seeded random nests."""

import collections
import dataclasses
import types
import typing

import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from livetype import nest
from livetype.worker.nest import classify

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)

Point = collections.namedtuple("Point", "x y")
PointAgain = collections.namedtuple("Point", "x y")
Other = collections.namedtuple("Other", "x y")
Renamed = collections.namedtuple("Point", "u v")


class PointChild(Point):
    pass


class Typed(typing.NamedTuple):
    x: object
    y: object


class Fielded(tuple):
    _fields = ("x", "y")


class BadlyFielded(tuple):
    _fields = (1, 2)


class ListChild(list):
    pass


class Overriding(dict):
    def __getitem__(self, key):
        return "overridden"


@attrs.define
class Pair:
    second: object
    first: object


@dataclasses.dataclass
class Record:
    items: list


class Custom(Record):
    def __tf_flatten__(self):
        return None, tuple(self.items)

    @classmethod
    def __tf_unflatten__(cls, metadata, components):
        return cls(list(components))


def keyed(make, keys="cab"):
    return lambda items: make(dict(zip(keys, items, strict=False)))


def paired(make):
    return lambda items: make(*[*items, 0, 0][:2])


CONTAINERS = [
    *(list, tuple, ListChild, collections.deque, collections.UserList, Fielded, BadlyFielded, Custom, Record),
    *map(paired, (Point, PointAgain, Other, Renamed, PointChild, Typed, Pair)),
    *map(keyed, (dict, collections.OrderedDict, collections.ChainMap, types.MappingProxyType, Overriding)),
    *map(keyed, (dict.keys, dict.values, dict.items)),
    keyed(dict, "xyz"),
    keyed(dict, (1, "a", None)),
]
PLAIN = [None, 1, 2.5, "ab", b"ab", bytearray(b"ab"), range(2), frozenset({1}), Pair, object()]
PREDICATES = {
    "is_attrs": "IsAttrs",
    "is_composite_tensor": "IsCompositeTensor",
    "is_mapping": "IsMapping",
    "is_mapping_view": "IsMappingView",
    "is_mutable_mapping": "IsMutableMapping",
    "is_nested": "IsNested",
    "is_nested_for_data": "IsNestedForData",
    "is_nested_or_composite": "IsNestedOrComposite",
    "is_resource_variable": "IsResourceVariable",
    "is_tensor": "IsTensor",
    "is_type_spec": "IsTypeSpec",
    "is_variable": "IsVariable",
}

# A plan is a leaf's number, or a container's number and the plans of its items.
numbers = st.sampled_from(range(100))
plans = st.recursive(numbers, lambda inner: st.tuples(numbers, st.lists(inner, max_size=3)), max_leaves=8)


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture(scope="module")
def native(tf):
    from tensorflow.python.util import _pywrap_utils

    return _pywrap_utils


@pytest.fixture(scope="module")
def leaves(tf):
    import numpy

    dataset = tf.data.Dataset.range(3)
    return [
        *PLAIN,
        numpy.zeros(2),
        tf.constant([1.0]),
        tf.Variable(1.0),
        tf.keras.Variable(1.0),
        tf.TensorShape([2]),
        tf.TensorSpec([2]),
        tf.sparse.from_dense([1.0, 0.0]),
        tf.sparse.from_dense([1, 0]),
        tf.SparseTensorSpec([2]),
        tf.ragged.constant([[1.0], []]),
        tf.RaggedTensorSpec([2, None]),
        tf.IndexedSlices(tf.ones([1, 2]), tf.constant([0])),
        tf.compat.v1.SparseTensorValue([[0]], [1], [2]),
        dataset,
        iter(dataset),
    ]


def build(plan, leaves):
    if isinstance(plan, int):
        return leaves[plan % len(leaves)]
    return CONTAINERS[plan[0] % len(CONTAINERS)]([build(each, leaves) for each in plan[1]])


def vary(plan, random):
    """A plan that differs little or not at all: two independent ones would part at the top."""
    if isinstance(plan, int):
        return random.randrange(100) if random.random() < 0.3 else plan
    items = [vary(each, random) for each in plan[1] if random.random() < 0.95]
    return random.randrange(100) if random.random() < 0.25 else plan[0], items


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except (TypeError, ValueError, RuntimeError) as error:
        return type(error)
    return [repr(each) for each in result] if isinstance(result, list) else result


def assert_comparison_agrees(ours, theirs, *arguments):
    found = outcome(ours, *arguments) or True
    if found is TypeError and any(outcome(nest.flatten, each) is TypeError for each in arguments[:2]):
        return  # For keys that cannot be sorted, TensorFlow's answer varies from run to run.
    try:
        assert found == outcome(theirs, *arguments), arguments
    except (AttributeError, SystemError):  # TensorFlow trips over its own error; see docs/nest.md.
        assert found in (TypeError, ValueError), arguments


def assert_comparisons_agree(native, a, b):
    for strict in (True, False):
        for expand in (True, False):
            assert_comparison_agrees(
                nest.assert_same_structure, native.AssertSameStructure, a, b, strict, expand
            )
        assert_comparison_agrees(
            nest.assert_same_structure_for_data, native.AssertSameStructureForData, a, b, strict
        )
    assert outcome(nest.same_namedtuples, a, b) == outcome(native.SameNamedtuples, a, b)


@seeded
@given(plan=plans)
def test_predicates_and_flattening_agree(native, leaves, plan):
    value = build(plan, leaves)
    for ours, theirs in PREDICATES.items():
        assert getattr(nest, ours)(value) == getattr(native, theirs)(value), ours
    for flag in (True, False):
        assert nest.is_namedtuple(value, flag) == native.IsNamedtuple(value, flag)
        assert outcome(nest.flatten, value, flag) == outcome(native.Flatten, value, flag)
    assert outcome(nest.flatten_for_data, value) == outcome(native.FlattenForData, value)


@seeded
@given(plan=plans, random=st.randoms(use_true_random=True))
def test_comparisons_agree(native, leaves, plan, random):
    assert_comparisons_agree(native, build(plan, leaves), build(vary(plan, random), leaves))


def test_comparisons_agree_on_every_pair_of_kinds(native, leaves):
    values = [*leaves, *(make([1, 2]) for make in CONTAINERS), *(make([1]) for make in CONTAINERS[:3])]
    for a in values:
        for b in values:
            assert_comparisons_agree(native, a, b)


def test_comparing_a_mapping_whose_keys_cannot_be_sorted_always_fails():
    with pytest.raises(TypeError):
        nest.assert_same_structure({1: 1, "a": 2}, [1, 2], False)


def test_predicates_that_tensorflow_does_not_expose(tf):
    eager, dataset = tf.constant(1), tf.data.Dataset.range(2)
    with tf.Graph().as_default():
        symbolic = tf.constant(1)
    values = {
        "eager": eager,
        "symbolic": symbolic,
        "spec": tf.TensorSpec([]),
        "slices": tf.IndexedSlices(tf.ones([1]), [0]),
        "iterator": iter(dataset),
        "dataset": dataset,
    }

    def holders(predicate):
        return {name for name, value in values.items() if predicate(value)}

    assert holders(nest.is_eager_tensor) == holders(nest.is_core_type_value) == {"eager"}
    assert holders(nest.is_tensor_protocol) == {"eager", "symbolic"}
    assert holders(nest.is_tensor_spec) == {"spec"}
    assert holders(nest.is_indexed_slices) == {"slices"}
    assert holders(nest.is_owned_iterator) == {"iterator"}
    assert nest.get_registered_object("Tensor") is tf.Tensor
    labels = ["tensor", "tensor", "type spec", "composite tensor", "iterator", "composite tensor"]
    assert [classify(value) for value in values.values()] == labels
    assert classify(tf.Variable(1)) == "resource variable"


def test_torch_and_jax_values_classify():
    import jax
    import torch

    parameter = torch.nn.Parameter(torch.ones(1))
    assert all(map(nest.is_tensor, (torch.ones(1), parameter, jax.numpy.ones(1))))
    assert nest.is_variable(parameter)
    assert not nest.is_variable(torch.ones(1))
    assert nest.is_eager_tensor(jax.numpy.ones(1))
    assert nest.is_tensor_spec(jax.ShapeDtypeStruct((1,), "float32"))
