"""What kind of thing a live value is. Nothing is cached, so no answer depends on an earlier one."""

from __future__ import annotations

from collections.abc import Mapping, MappingView, MutableMapping, Sequence
from typing import Any

from .nest_registry import is_kind


def is_nested(o: object) -> bool:
    """A mapping, a mapping's view, an attrs instance, a custom nest, or a sequence but str and bytes."""
    if isinstance(o, (Sequence, Mapping, MappingView)) and not isinstance(o, (str, bytes)):
        return True
    return is_attrs(o) or is_custom_nest(o)


def is_nested_or_composite(o: object) -> bool:
    """Nested, a composite tensor or a type spec."""
    return is_nested(o) or is_composite_tensor(o) or is_type_spec(o)


def is_nested_for_data(o: object) -> bool:
    """Nested as `tf.data` sees it: lists and sparse tensor values are leaves."""
    return is_nested(o) and not isinstance(o, list) and not is_kind(o, "SparseTensorValue")


def is_custom_nest(o: object) -> bool:
    return hasattr(o.__class__, "__tf_flatten__") and hasattr(o.__class__, "__tf_unflatten__")


def is_composite_tensor(o: object) -> bool:
    """A value made of tensors, such as a sparse tensor or a dataset. A variable is not one."""
    return is_kind(o, "CompositeTensor") and not is_resource_variable(o)


def is_type_spec(o: object) -> bool:
    """The spec of a composite tensor: any `TypeSpec` but a tensor's or a variable's."""
    return is_kind(o, "TypeSpec") and not is_tensor_spec(o) and not is_kind(o, "VariableSpec")


def is_namedtuple(o: object, strict: bool = False) -> bool:
    """A tuple whose `_fields` are strings. With `strict`, its class must derive directly from tuple."""
    if not isinstance(o, tuple) or (strict and o.__class__.__base__ is not tuple):
        return False
    fields = getattr(o, "_fields", None)
    return isinstance(fields, Sequence) and all(isinstance(field, (str, bytes)) for field in fields)


def same_namedtuples(a: Any, b: Any) -> bool:
    """Whether two namedtuples have the same class name and fields."""
    if not hasattr(a, "_fields") or not hasattr(b, "_fields"):
        raise RuntimeError("expected two namedtuples, but one has no `_fields`")
    return bool(a._fields == b._fields and a.__class__.__name__ == b.__class__.__name__)


def is_mapping(o: object) -> bool:
    """An instance of `collections.abc.Mapping`."""
    return isinstance(o, Mapping)


def is_mutable_mapping(o: object) -> bool:
    """An instance of `collections.abc.MutableMapping`."""
    return isinstance(o, MutableMapping)


def is_mapping_view(o: object) -> bool:
    """The result of a mapping's `keys()`, `values()` or `items()`."""
    return isinstance(o, MappingView)


def mapping_keys(o: Mapping[Any, Any]) -> list[Any]:
    """A new list of a mapping's keys, in the mapping's own order."""
    return list(o.keys())


def is_tuple(o: object) -> bool:
    """A tuple, or a proxy for one."""
    return isinstance(o, tuple)


def is_attrs(o: object) -> bool:
    """An instance of an attrs class."""
    return hasattr(o.__class__, "__attrs_attrs__")


def is_dispatchable(o: object) -> bool:
    """Its class has a `__tf_dispatch__` attribute."""
    return hasattr(o.__class__, "__tf_dispatch__")


def is_tensor(o: object) -> bool:
    """A dense tensor of TensorFlow, torch or JAX, eager or symbolic."""
    return is_kind(o, "Tensor")


def is_tensor_spec(o: object) -> bool:
    """A `tf.TensorSpec` or a `jax.ShapeDtypeStruct`."""
    return is_kind(o, "TensorSpec")


def is_eager_tensor(o: object) -> bool:
    """A tensor that is not a graph's node or a tracer."""
    return is_kind(o, "EagerTensor")


def is_tensor_protocol(o: object) -> bool:
    """It converts itself to a TensorFlow tensor, through `__tf_tensor__`."""
    return hasattr(o.__class__, "__tf_tensor__") or is_kind(o, "TensorProtocol")


def is_core_type_value(o: object) -> bool:
    """A TensorFlow tensor that has a concrete value."""
    return is_kind(o, "CoreTypeValue")


def is_resource_variable(o: object) -> bool:
    """A TensorFlow resource variable, which is what `tf.Variable` makes."""
    return is_kind(o, "ResourceVariable")


def is_variable(o: object) -> bool:
    """A TensorFlow variable or a torch parameter."""
    return is_kind(o, "Variable")


def is_owned_iterator(o: object) -> bool:
    """The iterator of a `tf.data.Dataset`."""
    return is_kind(o, "OwnedIterator")


def is_indexed_slices(o: object) -> bool:
    """A `tf.IndexedSlices`."""
    return is_kind(o, "IndexedSlices")
