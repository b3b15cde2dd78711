"""Find the `def` or `lambda` that made a live function."""

from __future__ import annotations

import ast
import copy
import functools
import linecache
import types
import warnings
from typing import TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_CACHED_FILES = 16  # A class's methods, and the functions that they call, come from a few files.


def find_definition(function: types.FunctionType) -> Definition | None:
    """A copy that the caller may change, with the positions that it has in its file."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    candidates = _by_start(text).get((code.co_name, code.co_firstlineno), [])
    if len(candidates) > 1:
        candidates = [each for each in candidates if _holds(each, code)]
    return copy.deepcopy(candidates[-1]) if candidates else None


@functools.lru_cache(_CACHED_FILES)
def _by_start(text: str) -> dict[tuple[str, int], list[Definition]]:
    """By name and first line, outer ones first."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They were shown when the file was compiled.
            tree = ast.parse(text)
    except (SyntaxError, ValueError):  # The file has changed since then.
        return {}
    found: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            found.setdefault((node.name, first.lineno), []).append(node)
    return found


def _holds(node: Definition, code: types.CodeType) -> bool:
    """Whether each of the code's instructions lies in this lambda's body."""
    if not isinstance(node, ast.Lambda):
        return False
    body = node.body
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    return bool(spans) and all(start <= first and last <= end for first, last in spans)


def parameters(node: Definition) -> list[ast.arg]:
    listed = node.args
    every = [*listed.posonlyargs, *listed.args, listed.vararg, *listed.kwonlyargs, listed.kwarg]
    return [each for each in every if each is not None]


def detach(node: Definition) -> None:
    """Make a definition mean the same at the top of a module of its own."""
    first = next(iter([*node.args.posonlyargs, *node.args.args]), None)
    pending: list[ast.AST] = [node]
    while first and pending:
        each = pending.pop()
        if isinstance(each, ast.Call) and getattr(each.func, "id", "") == "super" and not each.args:
            each.args = [ast.Name("__class__", ast.Load()), ast.Name(first.arg, ast.Load())]
        if not isinstance(each, ast.ClassDef):
            pending += ast.iter_child_nodes(each)
    if not isinstance(node, ast.Lambda):
        node.name = f"_live_{node.name}"  # In its body, its own name means whatever its globals say.
