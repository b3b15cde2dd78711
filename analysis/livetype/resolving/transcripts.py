"""Write a live function or type expression down as source, so that the interpreter can read it.

Whatever was computed when the object was made (defaults, annotations, bases) is taken from the
object, since the scope that computed it may be gone.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import dataclasses
import inspect
import types
import typing
from collections import ChainMap
from collections.abc import Iterable
from typing import Any

from livetype.resolving.definitions import Definition, detach, find_definition, parameters
from livetype.resolving.peeking import annotations_of, closure_of, is_a, is_exactly, module_of

RESULT = "_live_result"  # The name that a transcript binds to its subject.
_CONSTANTS = (type(None), bool, int, str, bytes, types.EllipsisType)
_TYPING_MODULES = ("typing", "typing_extensions")


def is_type_expression(value: object) -> bool:
    """Such as `list[int]`, `int | None` or a `TypeVar`."""
    is_typings = module_of(type(value)) in _TYPING_MODULES and not is_a(value, type)
    return is_typings or is_exactly(value, types.GenericAlias, types.UnionType)


class Transcript:
    """A module in the making, and the live values of its free names."""

    def __init__(self) -> None:
        self.names: ChainMap[str, Any] = ChainMap()

    def refer(self, value: object) -> ast.expr:
        if is_exactly(value, *_CONSTANTS):
            return ast.Constant(typing.cast(Any, value))
        name = f"_live_{len(self.names.maps[0])}"
        self.names[name] = value
        return ast.Name(name, ast.Load())

    def call(self, function: object, *arguments: ast.expr, **keywords: ast.expr) -> ast.Call:
        return ast.Call(self.refer(function), [*arguments], [ast.keyword(*each) for each in keywords.items()])

    def see_scope_of(self, function: types.FunctionType) -> None:
        self.names.maps.insert(1, closure_of(function))
        if not any(each is function.__globals__ for each in self.names.maps):
            self.names.maps.append(function.__globals__)

    def can_read(self, nodes: Iterable[ast.AST], also: str = "") -> bool:
        used = (each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
        return all(name == also or name in self.names or name in vars(builtins) for name in used)

    def finish(self, statements: list[ast.stmt], result: ast.expr) -> str:
        module = ast.Module([*statements, ast.Assign([ast.Name(RESULT, ast.Store())], result)], [])
        return ast.unparse(ast.fix_missing_locations(module))

    def annotation(self, value: Any) -> ast.expr:
        if type(value) is list:
            return ast.List(list(map(self.annotation, value)), ast.Load())
        if type(value) is dataclasses.InitVar:
            return self.annotation(value.type)
        if not is_type_expression(value):
            return self.refer(None if value is type(None) else value)
        if is_a(value, typing.ForwardRef):
            return ast.Constant(value.__forward_arg__)
        origin, arguments = typing.get_origin(value), typing.get_args(value)
        if origin is None or not arguments:
            return self.refer(value if origin is None else origin)
        arguments = arguments[:1] if origin is typing.Annotated else arguments
        origin = typing.Union if origin is types.UnionType else origin
        origin = typing.Callable if origin is typing.get_origin(typing.Callable) else origin
        inner = list(map(self.annotation, arguments))
        index = inner[0] if len(inner) == 1 else ast.Tuple(inner, ast.Load())
        return ast.Subscript(self.refer(origin), index, ast.Load())

    def definition(self, function: types.FunctionType) -> Definition | None:
        """As it was written, decorators included. None if its source cannot be found."""
        node = find_definition(function)
        if node is None:
            return None
        self.see_scope_of(function)
        listed, keywords = node.args, function.__kwdefaults__ or {}
        room = len(listed.posonlyargs) + len(listed.args)
        listed.defaults = list(map(self.refer, (function.__defaults__ or ())[-room:] if room else ()))
        listed.kw_defaults = [
            self.refer(keywords[each.arg]) if each.arg in keywords else None for each in listed.kwonlyargs
        ]
        stated = annotations_of(function)
        for each in parameters(node):
            if each.annotation and each.arg in stated:
                each.annotation = self.annotation(stated[each.arg])
        if not isinstance(node, ast.Lambda) and node.returns and "return" in stated:
            node.returns = self.annotation(stated["return"])
        return node

    def declaration(self, function: types.FunctionType) -> ast.FunctionDef | ast.AsyncFunctionDef:
        """For a function without source: it returns what it says that it does."""
        self.see_scope_of(function)
        prefix = "async " * bool(function.__code__.co_flags & inspect.CO_COROUTINE)
        node = ast.parse(f"{prefix}def function(*args, **kwargs): return _live_unknown").body[0]
        assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if "return" in (stated := annotations_of(function)):
            node.returns = self.annotation(stated["return"])
        return node


def of_function(function: types.FunctionType) -> tuple[str, Transcript]:
    """The function object itself, to which no decorator has been applied."""
    transcript = Transcript()
    node = transcript.definition(function) or transcript.declaration(function)
    if not isinstance(node, ast.Lambda):
        node.decorator_list = []
    return _alone(transcript, node), transcript


def of_decorated(wrapper: object, function: types.FunctionType) -> tuple[str, Transcript] | None:
    """What a library's decorator made of the caller's function, if it is known which decorator that was."""
    transcript = Transcript()
    node = transcript.definition(function)
    if node is None or isinstance(node, ast.Lambda):
        return None
    if type(wrapper) is types.FunctionType and wrapper.__globals__ is vars(contextlib):
        is_async = isinstance(node, ast.AsyncFunctionDef)
        maker = contextlib.asynccontextmanager if is_async else contextlib.contextmanager
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            node.decorator_list = [transcript.refer(maker)]
    if not node.decorator_list or not transcript.can_read(node.decorator_list):
        return None
    return _alone(transcript, node), transcript


def _alone(transcript: Transcript, node: Definition) -> str:
    detach(node)
    if isinstance(node, ast.Lambda):
        return transcript.finish([], node)
    return transcript.finish([node], ast.Name(node.name, ast.Load()))


def of_type_expression(value: Any) -> tuple[str, Transcript] | None:
    transcript = Transcript()
    if is_a(value, typing.TypeVar):
        bound = transcript.annotation(value.__bound__)
        constraints = map(transcript.annotation, value.__constraints__)
        keywords = {} if value.__bound__ is None else {"bound": bound}
        node: ast.expr = transcript.call(
            typing.TypeVar, ast.Constant(value.__name__), *constraints, **keywords
        )
    elif is_exactly(value, typing.NewType):
        node = transcript.call(
            typing.NewType, ast.Constant(value.__name__), transcript.annotation(value.__supertype__)
        )
    elif not typing.get_args(value):
        return None
    else:
        node = transcript.annotation(value)
    return transcript.finish([], node), transcript
