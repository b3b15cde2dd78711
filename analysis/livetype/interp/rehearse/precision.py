"""Dtypes that the worker cannot vouch for, since it has a library's defaults and the program may not.

Such a tensor is shown with no dtype. The worker still gets the one that it saw, so its sizes stay exact.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import gast

from livetype.interp import cells, heap, hooks, process_state
from livetype.interp.interpreter import Interpreter
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.joins import union
from livetype.values.kinds import (
    Class,
    Frame,
    Instance,
    Modelled,
    Unknown,
    Value,
    fact_of,
    options,
    tensor_of,
    text_of,
)
from livetype.values.recipes import Recipe

_MIXED = "mixes precisions"  # Of a module: where that began. Of that frame: it has not returned.
_MARK = "~"  # Ends the flavour of a stand-in whose dtype is open.
_SERIAL = -1  # Marks any other recipe.
_FLOATS = ("float", "bfloat", "complex")
_NARROW_INTEGERS = ("int32", "uint32")  # Defaults that can be widened.
_USUAL = ("float32", "float64", "int64", "bool")
_SHORT_NAMES = {
    "float": "float32", "double": "float64", "half": "float16", "long": "int64", "int": "int32",
}  # fmt: skip


class _Mixing(Modelled):
    frame: Frame
    block: gast.AST | None
    manager: Recipe | None  # If the worker can enter it.


def begin_mixing(
    cx: Interpreter, block: gast.AST | None, frame: Frame, manager: Recipe | None = None
) -> None:
    """Until the run leaves the block, or with none, until the frame returns."""
    outer = _in_force(cx)
    if not outer:
        cx.write((cx.home, _MIXED), _Mixing(frame, block, manager))
        cx.write((frame, (_MIXED, block)), cells.SET)
    elif any(each.manager is not manager for each in outer):
        blur(cx)


def blur(cx: Interpreter) -> None:
    """An inner block changes the precision, so dtypes are open until the outer one ends."""
    if outer := _in_force(cx):
        cx.write((cx.home, _MIXED), union(_Mixing(each.frame, each.block, None) for each in outer))


def end_mixing(cx: Interpreter) -> None:
    cx.write((cx.home, _MIXED), None)


def _in_force(cx: Interpreter) -> list[_Mixing]:
    """The end of a block is noticed at the first operation that its own code makes after it."""
    begun = cx.read((cx.home, _MIXED))
    if begun is None:
        return []
    found = [
        each for each in options(begun) if isinstance(each, _Mixing) and _lasts(cx, each.frame, each.block)
    ]
    if not found:
        end_mixing(cx)
    return found


def is_in_a_block(cx: Interpreter) -> bool:
    return bool(_in_force(cx))


def manager(cx: Interpreter) -> Recipe | None:
    """The one that operations are now made under, if that is certain."""
    found = _in_force(cx)
    return found[0].manager if len(found) == 1 else None


def is_mixing(cx: Interpreter) -> bool:
    """Whether precisions mix in a way that the worker cannot follow."""
    return is_in_a_block(cx) and manager(cx) is None


def _lasts(cx: Interpreter, frame: Frame, block: gast.AST | None) -> bool:
    if cx.read((frame, (_MIXED, block))) is None:
        return False
    if block is None or cx.node is None or cx.frame.scope is not frame:
        return True
    path = ancestors(cx.node)
    return block in path or enclosing_function(path) is not enclosing_function(ancestors(block))


def as_seen(recipe: Recipe) -> Recipe:
    """What the worker is given."""
    if recipe.op == "tensor" and str(recipe.parts[3]).endswith(_MARK):
        library, dtype, dims, flavour = recipe.parts
        return recipes.tensor(library, dtype, dims, flavour.removesuffix(_MARK))  # type: ignore[arg-type, union-attr]
    return next(recipe.inputs()) if recipe.op == "distinct" and recipe.parts[1] == _SERIAL else recipe


def is_open(value: Value | None) -> bool:
    fact = fact_of(value)
    return fact is not None and as_seen(fact.recipe) is not fact.recipe


def may_match_an_open_one(cx: Interpreter, value: Instance) -> bool:
    """Whether it has, or may have been converted to, a dtype that the worker does not try."""
    fact, tensor = fact_of(value), tensor_of(value)
    has_weights = hooks.is_network(cx, value.cls) and fact is not None and bool(fact.parameter_count)
    return is_open(value) or has_weights or (tensor is not None and tensor.dtype not in _USUAL)


def is_left_open(cx: Interpreter, title: str, operands: Sequence[Value]) -> bool:
    """By its receiver, or by a conversion to what may be a device or a dtype."""
    if any(is_open(heap.current(cx, each)) for each in operands):
        return True
    tensor = tensor_of(operands[0]) if len(operands) > 1 else None
    if tensor is None or title not in cx.plugins.named(tensor.library).converters:
        return False
    return isinstance(cx.node, gast.Call) and bool(cx.node.args) and isinstance(operands[1], Unknown)


def judged(
    cx: Interpreter, fact: Fact, title: str = "", operands: Sequence[Value] = (), *, inherits: bool = False
) -> Fact:
    """The result of an operation. With `inherits`, something whose dtype is open went into it."""
    operands = [heap.current(cx, each) for each in operands]
    if _is_a_dtype(fact):
        return _marked(cx, fact) if inherits else fact
    if fact.literal is not None:
        is_about_a_dtype = any(is_open(each) and _is_a_dtype(fact_of(each)) for each in operands)
        return replace(_marked(cx, fact), literal=None) if is_about_a_dtype else fact
    if fact.items is not None or fact.entries is not None:
        items = fact.items and tuple(
            judged(cx, each, title, operands, inherits=inherits) for each in fact.items
        )
        entries = fact.entries and tuple(
            (key, judged(cx, each, title, operands, inherits=inherits)) for key, each in fact.entries
        )
        is_same = (items, entries) == (fact.items, fact.entries)
        return fact if is_same else replace(_marked(cx, fact), items=items, entries=entries)
    tensor = fact.tensor
    if tensor is None or tensor.dtype is None:
        return fact
    is_float = tensor.dtype.startswith(_FLOATS)
    is_converted = inherits and title in cx.plugins.named(tensor.library).converters
    seen = (as_seen(known.recipe) for each in operands if is_open(each) and (known := fact_of(each)))
    is_passed_on = any(each.op == "tensor" and each.parts[1] == tensor.dtype for each in seen)
    if not is_float and not is_converted and not is_passed_on and tensor.dtype not in _NARROW_INTEGERS:
        return fact
    switches = cx.plugins.named(tensor.library).dtype_switches
    is_in_doubt = inherits or process_state.is_named(cx, switches) or (is_float and title and is_mixing(cx))
    if not is_in_doubt or tensor.dtype in _stated(title, operands):
        return fact
    return left_open(cx, fact)


def left_open(cx: Interpreter, fact: Fact) -> Fact:
    return replace(_marked(cx, fact), tensor=fact.tensor and replace(fact.tensor, dtype=None))


def _is_a_dtype(fact: Fact | None) -> bool:
    return fact is not None and fact.kind == "instance" and fact.cls.qualname.lower().endswith("dtype")


def _stated(title: str, operands: Sequence[Value]) -> set[str]:
    """The dtypes that an operation asks for by name."""
    names = [title]
    for each in operands:
        fact = fact_of(each)
        recipe = (
            each.recipe if isinstance(each, Class) else fact.recipe if fact and _is_a_dtype(fact) else None
        )
        if recipe is not None and recipe.op == "attr" and recipe.packages != {"builtins"}:
            names.append(str(recipe.parts[1]))
    is_method = bool(operands) and isinstance(operands[0], Instance)
    texts = {text for each in operands[is_method:] if (text := text_of(each))}
    return texts | {_SHORT_NAMES.get(each, each) for each in names}


def _marked(cx: Interpreter, fact: Fact) -> Fact:
    """A plain tensor gives up its data, since a write to a view of it could not be traced back."""
    recipe, tensor = fact.recipe, fact.tensor
    is_plain = fact.cls.qualname in cx.plugins.tensor_classes
    if tensor and tensor.dims is not None and recipe.op != "tensor" and is_plain:
        recipe = recipes.tensor(tensor.library, tensor.dtype, tensor.dims)
    if recipe.op != "tensor":
        return replace(fact, recipe=recipes.distinct(recipe, _SERIAL))
    library, dtype, dims, flavour = recipe.parts
    return replace(fact, recipe=recipes.tensor(library, dtype, dims, f"{flavour}{_MARK}"))  # type: ignore[arg-type]
