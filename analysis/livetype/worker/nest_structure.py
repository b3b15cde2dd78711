"""Flatten nests and compare their structures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .nest_predicates import (
    is_attrs,
    is_composite_tensor,
    is_custom_nest,
    is_namedtuple,
    is_nested,
    is_nested_for_data,
    is_nested_or_composite,
    is_type_spec,
    same_namedtuples,
)

Predicate = Callable[[object], bool]

# Dispatch on the exact class comes first, because the abstract base classes are ten times slower.
_LEAVES = frozenset({bool, bytes, complex, float, int, str, type(None)})


def flatten(o: object, expand_composites: bool = False) -> list[Any]:
    """The leaves of a nest, depth first, with a mapping's values in the order of its sorted keys."""
    leaves: list[Any] = []
    _gather((o,), leaves, set(), is_nested_or_composite if expand_composites else is_nested)
    return leaves


def flatten_for_data(o: object) -> list[Any]:
    """`flatten` as `tf.data` does it: lists and sparse tensor values are leaves."""
    leaves: list[Any] = []
    _gather((o,), leaves, set(), is_nested_for_data)
    return leaves


def _gather(items: Iterable[Any], leaves: list[Any], leaf_classes: set[type], nested: Predicate) -> None:
    for item in items:
        cls = type(item)
        if cls in _LEAVES:
            leaves.append(item)
        elif cls is tuple or (cls is list and nested is not is_nested_for_data):
            _gather(item, leaves, leaf_classes, nested)
        elif cls is dict:
            for key in sorted(item):  # Inline, since a call for each small dict would double the time.
                value = item[key]
                if type(value) in _LEAVES:
                    leaves.append(value)
                else:
                    _gather((value,), leaves, leaf_classes, nested)
        elif cls in leaf_classes:
            leaves.append(item)
        elif nested(item):
            _gather(children(item, nested), leaves, leaf_classes, nested)
        else:
            leaves.append(item)
            if item.__class__ is cls:  # The next proxy of this class may wrap a nest.
                leaf_classes.add(cls)


def children(nest: Any, nested: Predicate = is_nested) -> Iterable[Any]:
    """What a nested value holds directly, in flattening order."""
    if nested is is_nested_or_composite:
        if is_composite_tensor(nest):
            return [nest._type_spec._to_components(nest)]
        if is_type_spec(nest):
            return [nest._component_specs]
    if issubclass(type(nest), dict):
        return [dict.__getitem__(nest, key) for key in sorted(dict.keys(nest))]
    if isinstance(nest, Mapping):
        return [nest[key] for key in sorted(nest)]
    if is_attrs(nest):
        return [getattr(nest, field.name) for field in nest.__class__.__attrs_attrs__]
    items: Iterable[Any] = nest.__tf_flatten__()[1] if is_custom_nest(nest) else nest
    return items


def assert_same_structure(
    a: object, b: object, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise `TypeError` if two nests differ in a container's class, or `ValueError` if in shape."""
    _compare(a, b, (), check_types, is_nested_or_composite if expand_composites else is_nested)


def assert_same_structure_for_data(a: object, b: object, check_types: bool = True) -> None:
    """`assert_same_structure` as `tf.data` does it: lists and sparse tensor values are leaves."""
    _compare(a, b, (), check_types, is_nested_for_data)


# The containers above a value, each with the place that was taken in it. Spelt only on a mismatch.
_Path = tuple[tuple[Any, int], ...]


def _compare(a: Any, b: Any, path: _Path, check_types: bool, nested: Predicate) -> None:
    a_nested = nested(a)
    if a_nested != nested(b):
        nest, leaf = (a, b) if a_nested else (b, a)
        raise ValueError(_message(path, f"{_name(nest)} is nested, but {_name(leaf)} is a leaf"))
    if not a_nested:
        return
    composites = nested is is_nested_or_composite and _has_spec(a) and _has_spec(b)
    if check_types and not composites:
        _compare_containers(a, b, path)
    if nested is is_nested_or_composite and (is_composite_tensor(a) or is_composite_tensor(b)):
        if not composites:
            raise ValueError(_message(path, f"only one of {_name(a)} and {_name(b)} is a composite tensor"))
        first, second = _spec(a), _spec(b)
        if first.most_specific_common_supertype([second]) is None:
            raise ValueError(_message(path, f"{first} is not compatible with {second}"))
    left, right = list(children(a, nested)), list(children(b, nested))
    for index, (x, y) in enumerate(zip(left, right)):
        _compare(x, y, (*path, (a, index)), check_types, nested)
    if len(left) != len(right):
        raise ValueError(_message(path, f"the lengths are {len(left)} and {len(right)}"))


def _compare_containers(a: Any, b: Any, path: _Path) -> None:
    if is_namedtuple(a) and is_namedtuple(b):
        if not same_namedtuples(a, b):
            raise TypeError(_message(path, f"{_name(a)}{a._fields} is not {_name(b)}{b._fields}"))
    elif isinstance(a, Mapping) and isinstance(b, Mapping):
        if len(a) != len(b) or any(key not in b for key in a):
            raise ValueError(_message(path, f"the keys are {list(a)} and {list(b)}"))
    elif a.__class__ is not b.__class__ and not (isinstance(a, list) and isinstance(b, list)):
        raise TypeError(_message(path, f"{_name(a)} is not {_name(b)}"))


def _has_spec(value: object) -> bool:
    return is_composite_tensor(value) or is_type_spec(value)


def _spec(value: Any) -> Any:
    return (value if is_type_spec(value) else value._type_spec)._without_tensor_names()


def _name(value: object) -> str:
    return value.__class__.__name__


def _message(path: _Path, difference: str) -> str:
    place = "".join(_step(container, index) for container, index in path)
    return f"the structures differ at {place or 'the top'}: {difference}"


def _step(container: Any, index: int) -> str:
    if isinstance(container, Mapping):
        return f"[{sorted(container)[index]!r}]"
    if is_attrs(container):
        return f".{container.__class__.__attrs_attrs__[index].name}"
    if is_namedtuple(container) and index < len(container._fields):
        return f".{container._fields[index]}"
    return ".<components>" if _has_spec(container) else f"[{index}]"
