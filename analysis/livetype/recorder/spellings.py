"""The words that a file spells as names. A string that only stands among others in a list is a cell."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any

_IDENTIFIERS = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.keyword: "arg",
    ast.FunctionDef: "name",
    ast.AsyncFunctionDef: "name",
    ast.ClassDef: "name",
}
_DISPLAYS = (ast.List, ast.Tuple, ast.Set)
# These hold a table's contents, and any other keyword that is given strings names its parts.
_CONTENTS = ("data", "index", "categories")


def spelt_names(nodes: Iterable[Any]) -> set[str]:
    """`nodes` are all those of the file."""
    found: set[str] = set()
    naming: list[Any] = []
    constants: dict[str, Any] = {}
    for node in nodes:
        kind = type(node)
        if kind in _IDENTIFIERS:
            found.add(getattr(node, _IDENTIFIERS[kind]))
        elif kind is ast.Subscript:
            naming.append(node.slice)
        elif kind is ast.Dict:
            naming += node.keys
        elif kind is ast.Compare and type(node.ops[0]) in (ast.In, ast.NotIn):
            naming.append(node.left)
        elif kind is ast.Call:
            naming += _naming_arguments(node)
        elif kind is ast.Assign or kind is ast.AnnAssign:
            target = node.targets[0] if kind is ast.Assign else node.target
            if type(target) is ast.Attribute or getattr(target, "id", "") == "__slots__":
                naming.append(node.value)
            elif type(target) is ast.Name:
                constants[target.id] = node.value
    for text in _strings(naming, constants):
        found.update((text, text.lstrip("-").replace("-", "_")))  # An option's attribute.
    return found


def _naming_arguments(call: ast.Call) -> Iterator[Any]:
    callee = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    yield from (each for each in call.args if type(each) is ast.Constant)
    given = [] if callee == "dict" else [each.value for each in call.keywords if each.arg not in _CONTENTS]
    yield from (each for each in given if type(each) is not ast.Constant)
    if callee == "namedtuple":
        for each in call.args[1:]:
            text = getattr(each, "value", None)
            yield from map(ast.Constant, text.replace(",", " ").split()) if type(text) is str else [each]
    elif callee == "rename":
        for each in (*call.args, *given):
            yield from each.values if type(each) is ast.Dict else ()


def _strings(nodes: list[Any], constants: dict[str, Any]) -> Iterator[str]:
    while nodes:
        node = nodes.pop()
        if type(node) is ast.Constant and type(node.value) is str:
            yield node.value
        elif type(node) in _DISPLAYS:
            nodes += node.elts
        elif type(node) is ast.Name:
            nodes.append(constants.pop(node.id, None))
