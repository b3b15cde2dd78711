"""Unions of values, and widening, which keeps them small."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, cast

from livetype.values import recipes
from livetype.values.kinds import (
    NEVER,
    ClassInfo,
    Const,
    EnumMember,
    Instance,
    Items,
    Made,
    Observed,
    Presumed,
    SpeltPath,
    Traits,
    Union,
    Unknown,
    Unset,
    Value,
    Why,
    observed,
    tensor_of,
)
from livetype.values.paths import ANY_TEXT

# Each operation is repeated for every option, so a union must stay short to stay cheap.
MAX_OPTIONS = 24
MAX_OBJECTS = 8  # Of one class, told apart by address.
MAX_CONSTANTS = 8
MAX_VARIANTS = 4  # Observed objects, or tuple lengths, of one class.


def union(values: Iterable[Value]) -> Value:
    """Exactly these options, as an annotation spells them."""
    found: dict[Value, None] = {}
    for value in values:
        if type(value) is Union:
            found.update(dict.fromkeys(value.options))
        elif value is not NEVER:
            found[value] = None
    if len(found) == 1:
        return next(iter(found))
    return Union(tuple(found)) if found else NEVER


def join(values: Iterable[Value]) -> Value:
    """One of these, not known which. Tensors keep the sizes on which they agree."""
    value = union(values)
    if type(value) is not Union or value.is_simple:
        return value
    simple = _simplify(value, keep_shapes=False)
    # Whether a longer one has a common base depends on what is known of its classes so far.
    value.is_simple = simple is value and len(value.options) <= MAX_OPTIONS
    return simple


def gather(values: Iterable[Value]) -> Value:
    """Each of these, at some time. Distinct shapes stay apart, so that hover can list them."""
    return _simplify(union(values), keep_shapes=True)


def _simplify(value: Value, keep_shapes: bool) -> Value:
    if not isinstance(value, Union):
        return value
    groups: dict[object, list[Value]] = {}
    for option in value.options:
        if isinstance(option, Instance):
            groups.setdefault((option.cls, option.address), []).append(option)
        else:
            groups.setdefault(Unknown if isinstance(option, Unknown) else option, [option])
    merged: list[Value] = []
    for group in groups.values():
        instances = [each for each in group if isinstance(each, Instance)]
        merged += _merge_one_class(instances, keep_shapes) if len(group) > 1 else group
    if len(merged) > MAX_OBJECTS:
        merged = _fewer_objects(merged, keep_shapes)
    if len(merged) > MAX_OPTIONS:
        merged = by_common_base(merged)
    if len(merged) > MAX_OPTIONS:
        merged[MAX_OPTIONS - 1 :] = [Unknown(Why.BUDGET)]
    return union(merged)


def by_common_base(values: Sequence[Value]) -> list[Value]:
    """Instances of the subclasses of one class become any instance of their nearest common base."""
    families: dict[object, list[Instance]] = {}
    for value in values:
        if isinstance(value, Instance) and (line := lineage(value.cls)):
            families.setdefault(line[-1], []).append(value)
    replaced: dict[Value, Value] = {}
    for family in families.values():
        base = common_base([each.cls for each in family])
        if any(each.cls is not base for each in family):
            replaced |= dict.fromkeys(family, Instance(base))
    return list(dict.fromkeys(replaced.get(each, each) for each in values))


def common_base(family: Sequence[ClassInfo]) -> ClassInfo:
    """Of classes whose lineages end alike."""
    lineages = [lineage(each) for each in family]
    return next(cls for cls in lineages[0] if all(cls in each for each in lineages))


def lineage(cls: ClassInfo) -> list[ClassInfo]:
    """It and its bases, less mixins and the abstract classes that unrelated classes share."""
    order: Sequence[ClassInfo] = cls.layout.mro if cls.layout else ()
    return [
        each
        for each in order
        if each.module not in ("typing", "abc") and not each.is_builtin("object") and "Mixin" not in each.name
    ]


def _fewer_objects(values: list[Value], for_display: bool) -> list[Value]:
    """The many layers of a model become a few of them, and any instance of their class."""
    seen: Counter[object] = Counter()
    kept: list[Value] = []
    for value in values:
        if isinstance(value, Instance) and value.address is not None:
            seen[value.cls] += 1
            if seen[value.cls] > MAX_OBJECTS:
                kept += [] if for_display else [Instance(value.cls, value.args)]
                continue
        kept.append(value)
    return list(dict.fromkeys(kept))


def _merge_one_class(group: list[Instance], keep_shapes: bool) -> list[Instance]:
    first = group[0]
    if first.address is not None:
        return [group[-1] if keep_shapes else Instance(first.cls, (), None, first.address)]
    if any(map(_is_unset, group)):
        rest = [each for each in group if not _is_unset(each)]
        if rest and all(isinstance(each.detail, Const | SpeltPath) for each in rest):
            usual = rest if len(rest) == 1 else _merge_one_class(rest, keep_shapes)
            return [_by_default(each) for each in usual]
        if not rest:
            return [min(group, key=lambda each: len(getattr(each.detail, "text", "")))]
    details = [each.detail for each in group]
    if all(isinstance(each, Const) for each in details):
        if len(group) <= MAX_CONSTANTS and first.cls.name != "bool":
            return group
    elif all(isinstance(each, EnumMember) for each in details):
        return group
    elif all(tensor_of(each) for each in group):
        seen = [each for each in details if isinstance(each, Observed)]
        if len(seen) == len(group) and len({(each.recipe, each.guessed) for each in seen}) == 1:
            columns: Any = zip(*(each.traits for each in seen), strict=True)
            agreed = Traits(*(column[0] if len(set(column)) == 1 else None for column in columns))
            return [Instance(first.cls, first.args, observed(seen[0].fact, seen[0].guessed, agreed))]
        if keep_shapes and len(group) <= MAX_CONSTANTS:
            return group
        return [*group[: (MAX_CONSTANTS - 1) * keep_shapes], _common_tensor(group)]
    elif keep_shapes and (shaped := [each for each in group if tensor_of(each)]):
        return [*(_merge_one_class(shaped, keep_shapes) if len(shaped) > 1 else shaped), Instance(first.cls)]
    elif all(isinstance(each, Items) for each in details):
        if tuples := _merge_items(group):
            return tuples
    elif all(isinstance(each, Observed) for each in details) and len(group) <= MAX_VARIANTS:
        return group
    plain = list({Instance(each.cls, each.args): None for each in group})
    informed = [each for each in plain if any(_informs(argument) for argument in each.args)]
    if len(informed) > MAX_VARIANTS:
        columns = zip(*(each.args for each in informed), strict=False)
        return [Instance(first.cls, tuple(join(column) for column in columns))]
    return informed or plain[:1]


def _is_unset(value: Instance) -> bool:
    detail = value.detail
    return type(detail) is Unset or (
        type(detail) is SpeltPath and not detail.is_certain and ANY_TEXT in detail.text
    )


def _by_default(value: Instance) -> Instance:
    if isinstance(value.detail, SpeltPath):
        return Instance(value.cls, (), SpeltPath(value.detail.text, False))
    return cast(Instance, presumed(value))


def _informs(argument: Value) -> bool:
    return argument is not NEVER and not isinstance(argument, Unknown)


def _merge_items(group: list[Instance]) -> list[Instance]:
    by_length: dict[int, list[tuple[Value, ...]]] = {}
    for each in group:
        assert isinstance(each.detail, Items)
        by_length.setdefault(len(each.detail.values), []).append(each.detail.values)
    if len(by_length) > MAX_VARIANTS:
        return []
    args = tuple(join(column) for column in zip(*(each.args for each in group), strict=False))
    return [
        Instance(group[0].cls, args, Items(tuple(join(column) for column in zip(*rows, strict=True))))
        for rows in by_length.values()
    ]


def _common_tensor(group: list[Instance]) -> Instance:
    tensors = [tensor for each in group if (tensor := tensor_of(each))]
    dtypes = {tensor.dtype for tensor in tensors}
    shapes = [tensor.dims for tensor in tensors if tensor.dims is not None]
    dims = None
    if len(shapes) == len(tensors) and len({len(shape) for shape in shapes}) == 1:
        dims = [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True)]
    made = [each.detail.recipe for each in group if isinstance(each.detail, Made | Observed)]
    flavours = {str(recipe.parts[3]) for recipe in made if recipe.op == "tensor"}
    dtype = dtypes.pop() if len(dtypes) == 1 else None
    flavour = flavours.pop() if len(flavours) == 1 else ""
    return Instance(group[0].cls, (), Made(recipes.tensor(tensors[0].library, dtype, dims, flavour)))


def without_constants(value: Value) -> Value:
    """Forget which number or string it is; keep shapes and identities."""
    if isinstance(value, Union):
        return join(map(without_constants, value.options))
    if isinstance(value, Instance) and value.address is None:
        detail = value.detail
        if isinstance(detail, Items):
            return Instance(value.cls, value.args, Items(tuple(map(without_constants, detail.values))))
        if isinstance(detail, Const | EnumMember | SpeltPath) or (
            isinstance(detail, Made) and not tensor_of(value)
        ):
            return Instance(value.cls, value.args)
    return value


def presumed(value: Value) -> Value:
    """The same constants, no longer as facts."""
    if isinstance(value, Union):
        return union(map(presumed, value.options))
    if isinstance(value, Instance) and value.address is None:
        detail = value.detail
        if type(detail) is Const:
            return Instance(value.cls, value.args, Presumed(detail.value, detail.kind))
        if isinstance(detail, Items):
            return Instance(value.cls, value.args, Items(tuple(map(presumed, detail.values))))
    return value


def widen(value: Value) -> Value:
    """Only the class and its type arguments."""
    if isinstance(value, Union):
        return join(map(widen, value.options))
    if isinstance(value, Instance) and value.detail is not None:
        return Instance(value.cls, value.args, None, value.address)
    return value


def item_type(values: Iterable[Value]) -> Value:
    return join(map(without_constants, values))
