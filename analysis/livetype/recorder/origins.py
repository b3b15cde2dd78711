"""Whether a statement's value comes straight from a reader or a query. Runs none of the program's code."""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from ..worker.readers import KEEP_LABELS, Reading, reading_by
from .classes import module_of, qualname_of

# Finds the value of a variable, or of an attribute that is stored on one. None if there is none.
LookUp = Callable[[ast.expr], object]


def reading_of(statement: Any, look_up: LookUp) -> Reading | None:
    node = statement.iter if type(statement) is ast.For else getattr(statement, "value", None)
    found = _reading(node, look_up) if node else None
    if found == "query":  # A query can pivot too.
        texts = (getattr(each, "value", None) or look_up(each) for each in _leaves(statement))
        if any(type(text) is str and _pivots(text) for text in texts):
            return None
    return found


def _reading(node: Any, look_up: LookUp) -> Reading | None:
    if type(node) in (ast.ListComp, ast.GeneratorExp):
        return _reading(node.elt, look_up)
    if type(node) is not ast.Call:
        cls = type(look_up(node))
        return reading_by(module_of(cls), qualname_of(cls))
    found = _reading_by(node.func, look_up)
    if found == "concatenation":
        parts = getattr(node.args[0], "elts", node.args[:1]) if node.args else []
        readings = {_reading(each, look_up) for each in parts}
        return readings.pop() if len(readings) == 1 else None
    if found is None and type(node.func) is ast.Attribute and node.func.attr in KEEP_LABELS:
        return _reading(node.func.value, look_up)
    return found


def _reading_by(callee: ast.expr, look_up: LookUp) -> Reading | None:
    if type(callee) is ast.Attribute:
        owner: Any = look_up(callee.value)
        return reading_by(
            owner.__name__ if type(owner) is ModuleType else module_of(type(owner)), callee.attr
        )
    function: Any = look_up(callee)
    if type(function) is FunctionType or type(function) is BuiltinFunctionType:
        return reading_by(function.__module__ or "", function.__name__)
    return reading_by(module_of(function), qualname_of(function)) if type(function) is type else None


def _leaves(statement: ast.stmt) -> list[Any]:
    return [each for each in ast.walk(statement) if type(each) in (ast.Constant, ast.Name)]


def _pivots(query: str) -> bool:
    return not {"pivot", "pivot_wider", "crosstab"}.isdisjoint(query.lower().replace("(", " ").split())
