"""Where several inputs suit a function, a value is what their runs agree on."""

from __future__ import annotations

from collections.abc import Iterable

import gast

from livetype.program.assumed.assumed_inputs import AssumedRun
from livetype.program.evaluation import Context
from livetype.program.states import noted
from livetype.syntax.paths import FunctionNode
from livetype.values import recipes, shapes
from livetype.values.joins import gather, widen
from livetype.values.kinds import UNKNOWN, Instance, Made, Value, options, tensor_of


def run_of(context: Context | None) -> AssumedRun | None:
    roots = context.state.roots if context and context.is_declared else ()
    return roots[0].result if roots and isinstance(roots[0].result, AssumedRun) else None


def agreed(value: Value, node: gast.AST, function: FunctionNode, context: Context | None) -> Value:
    run = run_of(context)
    for reading in run.readings if run else ():
        other = noted(node, function, [reading])
        if other is not None and other is not value:
            mine, theirs = options(value), options(other)
            pairs: Iterable[tuple[Value, ...]] = zip(mine, theirs, strict=False)
            value = gather(map(_common, pairs if len(mine) == len(theirs) else [(*mine, *theirs)]))
    return value


def _common(values: tuple[Value, ...]) -> Value:
    if len({tensor_of(each) or each for each in values}) == 1:
        return values[0]
    if len({each.cls if isinstance(each, Instance) else each for each in values}) > 1:
        return UNKNOWN
    first, tensors = values[0], [tensor for each in values if (tensor := tensor_of(each))]
    if len(tensors) < len(values) or not isinstance(first, Instance):
        return widen(first)
    shared = shapes.common(tensors)
    return Instance(first.cls, (), Made(recipes.tensor(shared.library, shared.dtype, shared.dims)))
