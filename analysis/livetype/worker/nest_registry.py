"""The named objects by which the nest predicates know a library's classes. Imports no library."""

from __future__ import annotations

import sys
from typing import Any

_TF = "tensorflow.python."

# `Kind:label` -> (module, attribute). An entry counts from the moment its module has been loaded.
_KNOWN = {
    "CompositeTensor:tensorflow": (_TF + "framework.composite_tensor", "CompositeTensor"),
    "CoreTypeValue:tensorflow": (_TF + "types.core", "Value"),
    "EagerTensor:tensorflow": (_TF + "framework.ops", "EagerTensor"),
    "IndexedSlices:tensorflow": (_TF + "framework.indexed_slices", "IndexedSlices"),
    "OwnedIterator:tensorflow": (_TF + "data.ops.iterator_ops", "OwnedIterator"),
    "ResourceVariable:tensorflow": (_TF + "ops.resource_variable_ops", "ResourceVariable"),
    "SparseTensorValue:tensorflow": (_TF + "framework.sparse_tensor", "SparseTensorValue"),
    "Tensor:tensorflow": (_TF + "framework.tensor", "Tensor"),
    "TensorProtocol:tensorflow": (_TF + "types.core", "TensorProtocol"),
    "TensorSpec:tensorflow": (_TF + "framework.tensor", "TensorSpec"),
    "TypeSpec:tensorflow": (_TF + "framework.type_spec", "TypeSpec"),
    "Variable:tensorflow": (_TF + "ops.variables", "Variable"),
    "VariableSpec:tensorflow": (_TF + "ops.resource_variable_ops", "VariableSpec"),
    "EagerTensor:torch": ("torch", "Tensor"),
    "Tensor:torch": ("torch", "Tensor"),
    "Variable:torch": ("torch.nn.parameter", "Parameter"),
    "EagerTensor:jax": ("jax._src.array", "ArrayImpl"),
    "Tensor:jax": ("jax", "Array"),
    "TensorSpec:jax": ("jax", "ShapeDtypeStruct"),
}

_registered: dict[str, object] = {}
_names_by_kind: dict[str, list[str]] = {}
for _name in _KNOWN:
    _names_by_kind.setdefault(_name.partition(":")[0], []).append(_name)

_ABSENT = object()


def register_object(name: str, value: object) -> None:
    """Register `value` under a name that is not yet taken.

    A class, or a tuple of classes, named `Kind` or `Kind:label` extends the predicate for that kind.
    """
    if not isinstance(name, str):
        raise TypeError(f"the name must be a str, not {type(name).__name__}")
    if name in _registered or name in _KNOWN:
        raise TypeError(f"an object is already registered as {name!r}")
    _registered[name] = value
    _names_by_kind.setdefault(name.partition(":")[0], []).append(name)


def get_registered_object(name: str) -> Any:
    """The object registered as `name`. A bare kind, such as `Tensor`, falls back on TensorFlow's class."""
    for candidate in (name, f"{name}:tensorflow"):
        found = _find(candidate)
        if found is not _ABSENT:
            return found
    raise TypeError(f"no object is registered as {name!r}")


def is_kind(value: object, kind: str) -> bool:
    """Whether `value` is an instance of any class that is registered for `kind`."""
    for name in _names_by_kind[kind]:
        classes = _find(name)
        if isinstance(classes, (type, tuple)) and isinstance(value, classes):
            return True
    return False


def _find(name: str) -> object:
    if name not in _KNOWN:
        return _registered.get(name, _ABSENT)
    module_name, attribute = _KNOWN[name]
    module = sys.modules.get(module_name)
    return _ABSENT if module is None else vars(module).get(attribute, _ABSENT)
