"""PyTorch's datasets and loaders. A batch is made from one item, part by part, and no file is opened."""

from __future__ import annotations

from livetype.algebra import configured
from livetype.interp import cells, flow, heap, hooks, iteration, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import refusals, rehearsal, sizes, windows
from livetype.plugins import reading, torch_tensors
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Entries,
    Instance,
    Items,
    Observed,
    Traits,
    Unknown,
    Value,
    const_of,
    fact_of,
    int_of,
    is_none,
    is_uncertain,
    options,
    tensor_of,
)
from livetype.values.recipes import Dim

MAX_NESTING = 4  # Of the containers in an item.
_NUMBERS = {"int": "int64", "float": "float64", "bool": "bool"}
_STACKED_ARRAYS = ("bool", "uint8", "int", "float", "complex")
_PARTS = "the datasets"  # Whose items a dataset passes on.


def item_of(cx: Interpreter, dataset: Value) -> Value:
    """Any one of its items."""
    choices = [each for each in options(heap.current(cx, dataset)) if not is_none(each)]
    found = join(flow.each_of(cx, choices, lambda each: _item(cx, each)))
    return UNKNOWN if found is NEVER else found


def _item(cx: Interpreter, dataset: Value) -> Value:
    if not isinstance(dataset, Instance):
        return UNKNOWN
    if parts := heap.field(cx, dataset, _PARTS):
        return item_of(cx, parts)
    is_mapped = classes.users_member(cx, dataset.cls, "__getitem__") and not reading.is_a(
        cx, dataset, "torch:IterableDataset"
    )
    if not is_mapped:
        return iteration.element(cx, dataset)
    method = cx.special_method(dataset, "__getitem__") or UNKNOWN
    return cx.call(method, Arguments((sizes.size_value(cx, windows.INDEX),)))


def _is_followed(cx: Interpreter, dataset: Value) -> bool:
    """Whether its items come from the user's code or a model, and not from the worker."""
    return any(
        isinstance(each, Instance) and not fact_of(each) for each in options(heap.current(cx, dataset))
    )


def _over(cx: Interpreter, cls: Class, parts: Value, **fields: Value) -> Instance:
    made = heap.create(cx, cls.cls, (), None)
    cx.write((made.address, _PARTS), parts)
    cx.write((made.address, cells.ITERATES), hooks.native(_any_item, parts))
    for name, value in fields.items():
        heap.set_field(cx, made, name, value)
    return made


def _any_item(cx: Interpreter, dataset: Value, passed: Arguments) -> Value:
    return item_of(cx, dataset)


@model("torch:Subset")
def _subset(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    whole = passed.get(0, "dataset")
    if not isinstance(callee, Class) or whole is None or not _is_followed(cx, whole):
        return None
    return _over(cx, callee, whole, dataset=whole)


@model("torch:ConcatDataset", "torch:ChainDataset")
def _concatenation(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    parts = iteration.some_element(cx, passed.get(0, "datasets") or UNKNOWN)
    return _over(cx, callee, parts) if isinstance(callee, Class) and _is_followed(cx, parts) else None


@model("torch:random_split")
def _random_split(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    whole, lengths = passed.get(0, "dataset"), heap.items_of(cx, passed.get(1, "lengths"))
    if whole is None or not _is_followed(cx, whole):
        return None
    subset = Class(cx.class_named("torch.utils.data", "Subset"))
    parts = [_over(cx, subset, whole, dataset=whole) for _ in lengths or [None]]
    return heap.new_list(cx, parts, exact=bool(lengths))


@model("torch:Subset.__getitem__", "torch:ConcatDataset.__getitem__")
def _get_item(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    owner, index = passed.get(0), passed.get(1)
    parts = heap.field(cx, owner, _PARTS) if isinstance(owner, Instance) else None
    is_one = isinstance(index, Instance) and index.cls.is_builtin("int")
    return item_of(cx, parts) if parts and is_one else None


@model("torch:DataLoader")
def _loader(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    dataset = passed.get(0, "dataset")
    if not isinstance(callee, Class) or dataset is None or not cx.is_live:
        return None
    made: Value | None = None
    if fact_of(heap.current(cx, dataset)) and _given(passed, 7, "collate_fn") is None:
        made = rehearsal.call(cx, callee, passed, lambda: None, checked=True)
    if not isinstance(made, Instance) or made.address is None:
        made = heap.create(cx, callee.cls, (), None)
    heap.set_field(cx, made, "dataset", dataset)
    if size := passed.get(1, "batch_size"):
        heap.set_field(cx, made, "batch_size", size)
    cx.write((made.address, cells.ITERATES), hooks.native(_batch, passed))
    return made


def _given(passed: Arguments, position: int, name: str) -> Value | None:
    value = passed.get(position, name)
    return None if is_none(value) else value


def _batch(cx: Interpreter, made_with: Arguments, passed: Arguments) -> Value:
    node, dataset = cx.node, made_with.get(0, "dataset") or UNKNOWN
    item, collate = without_constants(item_of(cx, dataset)), _given(made_with, 7, "collate_fn")
    cx.node = node
    if is_none(made_with.get(1, "batch_size")) and _given(made_with, 4, "batch_sampler") is None:
        return cx.call(collate, Arguments((item,))) if collate else _collated(cx, item, ())
    if collate is not None and hooks.model_name(collate) != "torch:default_collate":
        return cx.call(collate, Arguments((heap.new_list(cx, [item], exact=False),)))
    return _collated(cx, item, (_batch_size(cx, dataset, made_with),))


def _batch_size(cx: Interpreter, dataset: Value, made_with: Arguments) -> Dim:
    """The last batch may be short, so unless all are full the size is only a name."""
    given = made_with.get(1, "batch_size") or cx.constant(1)
    is_stated = made_with.is_exact or made_with.get(1, "batch_size") is not None
    size = sizes.formula_of(given) if is_stated and not _given(made_with, 4, "batch_sampler") else None
    if size is not None:
        drops, number = const_of(made_with.get(9, "drop_last")), configured.evaluated(size.dim)
        if (drops and drops.value) or number == 1:
            return size.dim
        length = None if _given(made_with, 3, "sampler") else _length(cx, dataset)
        if length and isinstance(number, int) and number > 0 and (length < number or length % number == 0):
            return length if length < number else size.dim
    name = torch_tensors.size_named(cx, "batch", given)
    if size is not None:
        refusals.note_usual_size(cx, name, size.dim)
    return name


def _length(cx: Interpreter, dataset: Value) -> int | None:
    measure = cx.plugins.model("builtins:len")
    with cx.guarded():
        return int_of(measure(cx, UNKNOWN, Arguments((dataset,)))) if measure else None


@model("torch:default_collate")
def _default_collate(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    batch = passed.get(0, "batch")
    if batch is None:
        return None
    items = heap.items_of(cx, batch)
    return _collated(
        cx, without_constants(iteration.some_element(cx, batch)), (len(items) if items else None,)
    )


def _collated(cx: Interpreter, item: Value, leading: tuple[Dim, ...], depth: int = 0) -> Value:
    """What `default_collate` makes of such items. With no leading size, what `default_convert` does."""
    return join(_collated_option(cx, each, leading, depth) for each in options(heap.current(cx, item)))


def _collated_option(cx: Interpreter, item: Value, leading: tuple[Dim, ...], depth: int) -> Value:
    if not isinstance(item, Instance) or depth > MAX_NESTING:
        return item if isinstance(item, Unknown) else UNKNOWN

    def part(each: Value) -> Value:
        return _collated(cx, each, leading, depth + 1)

    if tensor_of(item) or item.cls.name in cx.plugins.tensor_classes:
        return _stacked(cx, item, leading)
    if item.cls.is_builtin(*_NUMBERS):
        dtype = _NUMBERS[item.cls.name]
        return torch_tensors.tensor(cx, dtype, leading, traits=Traits("cpu", False)) if leading else item
    if item.cls.is_builtin("str", "bytes"):
        return cx.builtin("list", Instance(item.cls)) if leading else item
    if isinstance(item.detail, Entries):
        pairs = [(key, part(each)) for key, each in item.detail.pairs]
        return heap.new_mapping(cx, pairs, exact=item.detail.complete)
    items = heap.items_of(cx, item)
    if items is not None and records.is_named_tuple(cx, item.cls):
        return Instance(item.cls, item.args, Items(tuple(map(part, items))))
    if item.cls.is_builtin("tuple", "list"):
        parts = [_in_row(cx, part(each)) for each in items or [iteration.some_element(cx, item)]]
        return heap.as_a_row(cx, heap.new_list(cx, parts, exact=items is not None))
    return UNKNOWN


def _in_row(cx: Interpreter, column: Value) -> Value:
    """The strings of a sequence come out of `zip`, as a tuple."""
    is_texts = isinstance(column, Instance) and column.cls.is_builtin("list") and column.address is None
    return cx.builtin("tuple", *column.args) if isinstance(column, Instance) and is_texts else column


def _stacked(cx: Interpreter, item: Instance, leading: tuple[Dim, ...]) -> Value:
    tensor = tensor_of(item)
    if tensor is None or tensor.dims is None or "…" in tensor.dims:
        return torch_tensors.tensor(cx, None, None)
    if tensor.dtype and not tensor.dtype.startswith((*_STACKED_ARRAYS, "bfloat")):
        return UNKNOWN
    own = item.detail.traits if isinstance(item.detail, Observed) else Traits()
    traits = Traits(own.device, own.needs_gradient) if tensor.library == "torch" else Traits("cpu", False)
    dims = (*leading, *tensor.dims)
    return torch_tensors.tensor(cx, tensor.dtype, dims, traits=traits, guessed=is_uncertain(item))
