"""Recognise the expressions that read a variable's shape, or a part of it."""

from __future__ import annotations

from typing import Literal, NamedTuple

import gast


class ShapeUse(NamedTuple):
    variable: str
    kind: Literal["shape", "rank", "size"]
    axis: int = 0  # Of a size.


def shape_use(node: gast.AST) -> ShapeUse | None:
    match node:
        case gast.Attribute(value=gast.Name(id=name), attr="shape"):
            return ShapeUse(name, "shape")
        case gast.Attribute(value=gast.Name(id=name), attr="ndim"):
            return ShapeUse(name, "rank")
        case gast.Call(func=gast.Attribute(value=gast.Name(id=name), attr="size"), args=[], keywords=[]):
            return ShapeUse(name, "shape")
        case gast.Call(func=gast.Attribute(value=gast.Name(id=name), attr="dim" | "ndimension"), args=[]):
            return ShapeUse(name, "rank")
        case gast.Call(func=gast.Attribute(value=gast.Name(id=name), attr="size"), args=[index]):
            return None if (axis := _axis(index)) is None else ShapeUse(name, "size", axis)
        case gast.Call(func=gast.Name(id="len" | "tuple" | "list" as wrapper), args=[inner]):
            whole = _whole(inner)
            return whole._replace(kind="rank") if whole and wrapper == "len" else whole
        case gast.Subscript(value=inner, slice=index) if (axis := _axis(index)) is not None:
            return (whole := _whole(inner)) and ShapeUse(whole.variable, "size", axis)
    return None


def _whole(node: gast.AST) -> ShapeUse | None:
    use = shape_use(node)
    return use if use and use.kind == "shape" else None


def _axis(node: gast.AST) -> int | None:
    match node:
        case gast.Constant(value=int(axis)):
            return axis
        case gast.UnaryOp(op=gast.USub(), operand=gast.Constant(value=int(axis))):
            return -axis
    return None
