"""Turn what the caller hands to `resolve` into a tree for them, and a text for the interpreter."""

from __future__ import annotations

import ast
import types
import typing
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import gast

from livetype.resolving import peeking
from livetype.resolving.definitions import Definition, detach, find_definition, parameters
from livetype.resolving.peeking import ABSENT, is_a, of_class
from livetype.resolving.transcripts import is_type_expression
from livetype.syntax.nodes import flatten
from livetype.worker.public_names import static_attribute


@dataclass(frozen=True, slots=True)
class Subject:
    tree: gast.Module
    text: str  # Has the structure of `tree`, but not always its positions or its outermost name.
    names: Mapping[str, object] = field(default_factory=dict)
    arguments: Mapping[str, object] = field(default_factory=dict)  # The receiver of a method,
    argument_types: Mapping[str, object] = field(default_factory=dict)  # or else its class.


def read(source: object) -> Subject:
    if is_a(source, str):
        text = source.removeprefix("\ufeff")
        return Subject(gast.parse(text, "<source>"), text)
    if is_a(source, ast.AST):
        return _of_node(source)
    function = peeking.innermost_function(source.__func__ if type(source) is types.MethodType else source)
    if function is None:
        kind = "a class" if is_a(source, type) else of_class(type(source), "__name__")
        raise TypeError(f"source must be text, a gast node or a function written in Python, not {kind}")
    return _of_function(function, source.__self__ if type(source) is types.MethodType else ABSENT)


def _of_node(node: Any) -> Subject:
    if type(node) is not getattr(gast, type(node).__name__, None):
        raise TypeError("source is an ast node; convert it with gast.ast_to_gast")
    if isinstance(node, gast.Module):
        tree = node
    else:
        body = getattr(node, "body", node) if isinstance(node, gast.mod) else node
        listed = body if isinstance(body, list) else [body]
        if not all(isinstance(each, gast.stmt | gast.expr) for each in listed):
            raise TypeError(
                f"source must be a module, a statement or an expression, not {type(node).__name__}"
            )
        tree = gast.Module([_as_statement(each) for each in listed], [])
    return Subject(tree, ast.unparse(ast.fix_missing_locations(gast.gast_to_ast(tree))))


def _as_statement(node: Any) -> gast.stmt:
    wrapped: Any = gast.Expr(node)
    return node if isinstance(node, gast.stmt) else ast.copy_location(wrapped, node)


def _of_function(function: types.FunctionType, receiver: object) -> Subject:
    node = find_definition(function)
    if node is None:
        raise OSError(f"the source of {function.__qualname__} cannot be found; pass it as text")
    tree = gast.Module([_as_statement(gast.ast_to_gast(node))], [])
    closure = peeking.closure_of(function)
    names = ChainMap(closure, function.__globals__, dict(_names_in_header(node, function)))
    first = [each.arg for each in (*node.args.posonlyargs, *node.args.args)][:1]
    detach(node)
    text = ast.unparse(node)
    if receiver is not ABSENT:
        return Subject(tree, text, names, dict.fromkeys(first, receiver))
    owner = closure.get("__class__", ABSENT)
    owner = _owner(function) if owner is ABSENT else owner
    is_method = is_a(owner, type) and _is_instance_method(
        static_attribute(owner, function.__name__), function
    )
    return Subject(tree, text, names, {}, dict.fromkeys(first if is_method else (), owner))


def _owner(function: types.FunctionType) -> object:
    outermost, *path = function.__qualname__.split(".")
    found = function.__globals__.get(outermost)
    for name in path[:-1]:
        found = static_attribute(found, name)
    return found


def _is_instance_method(member: object, function: types.FunctionType) -> bool:
    return (
        not peeking.is_exactly(member, staticmethod, classmethod)
        and peeking.innermost_function(member) is function
    )


def _names_in_header(node: Definition, function: types.FunctionType) -> Iterator[tuple[str, object]]:
    """Defaults and annotations may name variables of a scope that is gone. Their values remain."""
    stated, keywords = peeking.annotations_of(function), function.__kwdefaults__ or {}
    pairs: list[tuple[ast.expr | None, object]] = [
        *zip(node.args.defaults, function.__defaults__ or (), strict=False),
        *zip(node.args.kw_defaults, (keywords.get(each.arg) for each in node.args.kwonlyargs), strict=True),
    ]
    written = {each.arg: each.annotation for each in parameters(node)} | {
        "return": getattr(node, "returns", None)
    }
    pairs += [(written.get(name), value) for name, value in stated.items() if type(value) is not str]
    for expression, value in pairs:
        if isinstance(expression, ast.Name):
            yield expression.id, value
        elif expression is not None:
            yield from ((of_class(each, "__name__"), each) for each in _classes_in(value))


def _classes_in(annotation: object) -> Iterator[type]:
    if is_a(annotation, type):
        yield annotation
    elif is_type_expression(annotation):
        for each in (typing.get_origin(annotation), *typing.get_args(annotation)):
            yield from _classes_in(each) if each is not annotation else ()


def pair_nodes(tree: gast.Module, body: list[gast.stmt]) -> dict[gast.AST, gast.AST | None]:
    """Each of the caller's nodes, and the interpreter's node for it."""
    pairs: dict[gast.AST, gast.AST | None] = dict.fromkeys(gast.walk(tree))
    pending: list[tuple[Any, Any]] = [(tree.body, body)]
    while pending:
        theirs, ours = pending.pop()
        if isinstance(theirs, list) and isinstance(ours, list):
            pending += zip(theirs, flatten(ours), strict=False)
        elif isinstance(theirs, gast.AST) and isinstance(ours, gast.AST):
            pairs[theirs] = ours
            if type(theirs) is type(ours):  # A constant such as -1 is read back as an operation.
                pending += (
                    (getattr(theirs, name, None), getattr(ours, name, None)) for name in theirs._fields
                )
    return pairs
