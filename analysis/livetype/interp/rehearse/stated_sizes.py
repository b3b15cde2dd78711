"""What a statement says of a tensor's shape: `assert x.shape == (8, n)`, or `B, T, C = x.shape`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import gast

from livetype.interp import heap, names
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import equations, fresh_sizes, observation, sizes
from livetype.syntax.shape_uses import ShapeUse, shape_use
from livetype.values import recipes
from livetype.values.facts import Fact, Requirement, Tensor
from livetype.values.kinds import Instance, Value, int_of, is_uncertain, tensor_of
from livetype.values.recipes import Dim


def after_assertion(cx: Interpreter, test: gast.expr) -> None:
    for use, value in _claims(cx, test):
        tensor, size = _tensor(cx, use.variable), _dim(value)
        if tensor is None:
            continue
        known = () if tensor.dims is None or recipes.ANY_LEADING_SIZES in tensor.dims else tensor.dims
        if use.kind == "shape" and (items := heap.items_of(cx, value)) is not None:
            _narrow(cx, use.variable, tensor, [_dim(each) for each in items])
        elif use.kind == "rank" and (rank := int_of(value)) is not None:
            _narrow(cx, use.variable, tensor, [None] * rank)
        elif use.kind == "size" and -len(known) <= use.axis < len(known):
            dims: list[Dim] = [None] * len(known)
            dims[use.axis] = size
            _narrow(cx, use.variable, tensor, dims)


def before_unpacking(cx: Interpreter, node: gast.Assign) -> None:
    """The number of targets is the rank."""
    target = node.targets[0]
    if not isinstance(target, gast.Tuple | gast.List):
        return
    use = shape_use(node.value)
    tensor = _tensor(cx, use.variable) if use and use.kind == "shape" else None
    if use is None or tensor is None or (tensor.dims is not None and None not in tensor.dims):
        return
    stems = [each.id for each in target.elts if isinstance(each, gast.Name)]
    if len(stems) == len(target.elts):
        known = tensor.dims if tensor.dims and len(tensor.dims) == len(stems) else (None,) * len(stems)
        may_name = fresh_sizes.is_allowed(cx)
        dims = [
            fresh_sizes.new(cx, stem) if may_name and stem != "_" and size is None else None
            for stem, size in zip(stems, known, strict=True)
        ]
        _narrow(cx, use.variable, tensor, dims)


def _claims(cx: Interpreter, test: gast.expr) -> Iterator[tuple[ShapeUse, Value]]:
    """Each part of a shape that the test compares, with the value that it must have."""
    if isinstance(test, gast.BoolOp) and isinstance(test.op, gast.And):
        for each in test.values:
            yield from _claims(cx, each)
    elif isinstance(test, gast.Compare) and all(isinstance(each, gast.Eq) for each in test.ops):
        sides = [test.left, *test.comparators]
        for side in sides:
            use = shape_use(side)
            values = (cx.recorder.trace.facts.get(each) for each in sides if use and each is not side)
            yield from ((use, value) for value in values if use and value)


def _dim(value: Value) -> Dim:
    size = sizes.formula_of(value)
    return size.dim if size is not None and (size.symbols or size.constant >= 0) else None


def _tensor(cx: Interpreter, variable: str) -> Tensor | None:
    found = names.locate(cx, variable) if cx.is_live else None
    value = found[1] if found and found[0] is cx.frame else None
    if (
        not isinstance(value, Instance)
        or is_uncertain(value)
        or value.cls.name not in cx.plugins.tensor_classes
    ):
        return None
    library = cx.plugins.named(value.cls.package).tensor_library or value.cls.package
    return tensor_of(value) or (None if value.cls.in_workspace else Tensor(library, None, None))


def _narrow(cx: Interpreter, variable: str, tensor: Tensor, stated: Sequence[Dim]) -> None:
    known = tensor.dims
    if known is None or recipes.ANY_LEADING_SIZES in known:
        last = known[1:] if known else ()
        known = (*[None] * (len(stated) - len(last)), *last)
    if len(known) != len(stated):
        if equations.is_on_trial(cx):
            equations.fail(cx)
        return
    pairs = list(zip(known, stated, strict=True))
    equations.learn(cx, [Requirement(old, new) for old, new in pairs if old and new and old != new])
    dims = tuple(new if old is None else old for old, new in pairs)
    if dims != tensor.dims:
        answer = observation.ask(cx, recipes.tensor(tensor.library, tensor.dtype, dims))
        if isinstance(answer, Fact):
            names.bind(cx, variable, observation.value_of(cx, answer))
