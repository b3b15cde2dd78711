"""What frameworks read from the user's definitions: the arguments of decorators and of declared fields."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import gast

from livetype.interp import calls, cells, heap, iteration, names, protocols, stepping, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.project.sources import Source
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten
from livetype.syntax.scopes import scope_of
from livetype.types import arguments, classes
from livetype.types.arguments import Formal
from livetype.types.declarations import last_name
from livetype.types.frames import module_frame
from livetype.values.joins import join, without_constants
from livetype.values.kinds import NEVER, UNKNOWN, Class, ClassInfo, Frame, Function, Instance, Unknown, Value


def argument(call: gast.Call, position: int | None, *keywords: str) -> gast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((each.value for each in call.keywords if each.arg in keywords), None)


def literal(node: gast.AST | None) -> object:
    return node.value if isinstance(node, gast.Constant) else None


def text(node: gast.AST | None) -> str:
    value = literal(node)
    return value if isinstance(value, str) else ""


def is_switched_on(call: gast.Call | None, keyword: str) -> bool:
    return call is not None and literal(argument(call, None, keyword)) is True


def decorator_calls(node: gast.AST, *named: str) -> list[gast.Call]:
    listed = getattr(node, "decorator_list", ())
    return [each for each in listed if isinstance(each, gast.Call) and last_name(each) in named]


def position_of(function: Function, name: str) -> int:
    """Not counting a method's receiver."""
    return [each.name for each in arguments.formals(function.node)].index(name) - (
        function.frame.kind == "class"
    )


def evaluated(cx: Interpreter, frame: Frame, node: gast.expr | None) -> Value:
    """The value of an expression that stands in that module or class. It can show no mistake."""
    if node is None:
        return UNKNOWN
    if frame.home is None:
        return cx.world.scratch(frame).read_target(node)
    place = cx.node
    with cx.inside(frame), cx.guarded():
        value = cx.read_target(node)
    cx.node = place
    return value


def any_like(cx: Interpreter, value: Value) -> Value:
    """Of the same type, for a value that may be replaced or changed elsewhere."""
    return without_constants(heap.detach(cx, value))


def exported(cx: Interpreter, source: Source, name: str) -> Value | None:
    """A module's variable, whether the module is the user's or a library's."""
    is_users = source.origin == "workspace"
    if is_users and cx.home.in_library:
        return None
    frame = module_frame(source.tree) if is_users else cx.world.library.frame_at(source.path)
    found = names.in_frame(cx, frame, name) if frame else None
    return found and cx.force(found)


def sources_with(cx: Interpreter, *words: str, as_endings: bool = False) -> Iterator[Source]:
    """The workspace files that hold one of the words, or all the words of one of these phrases."""
    for word in words:
        cx.read((cx.home, (cells.WORD_SOUGHT, word)))
    index, check = cx.world.index, cx.world.deadline.check
    sought = [each for each in index.words(check) if each.endswith(words)] if as_endings else words
    paths = sorted(index.holders(sought, check))
    return filter(None, (cx.world.project.source(path) for path in paths if path.suffix == ".py"))


def source_at(cx: Interpreter, path: Path | None) -> Source | None:
    """For a file whose syntax is about to be read."""
    cx.read((cx.home, (cells.FILE_READ, str(path))))
    return cx.world.project.source(path) if path else None


def statements_with(body: Iterable[gast.stmt], word: str) -> Iterator[gast.stmt]:
    """The statements that may hold the word. The others are not parsed."""
    return flatten(each for each in body if not isinstance(each, Chunk) or word in each.text)


def assigned_calls(body: Iterable[gast.stmt]) -> Iterator[tuple[gast.Name, gast.Call]]:
    """Each `name = f(...)` of a class's body."""
    for statement in flatten(each for each in body if not (isinstance(each, Chunk) and each.defines)):
        match statement:
            case (
                gast.Assign(targets=[gast.Name() as name], value=gast.Call() as call)
                | gast.AnnAssign(target=gast.Name() as name, value=gast.Call() as call)
            ):
                yield name, call


def class_setting(cx: Interpreter, cls: ClassInfo, *path: str) -> Value | None:
    """What the class's body binds, as `Meta.model`. No descriptor or plugin comes between."""
    found: Value | None = Class(cls)
    for name in path:
        member = classes.lookup(cx, found.cls, name) if isinstance(found, Class) else None
        found = member.value if member else None
    return found


def instance_of(value: Value | None) -> Instance | None:
    return Instance(value.cls) if isinstance(value, Class) else None


def owner_of(cx: Interpreter, function: Function) -> ClassInfo | None:
    return cx.class_of_frame(function.frame)


def is_a(cx: Interpreter, value: Value | None, *labels: str) -> bool:
    return isinstance(value, Instance | Class) and classes.derives_from(cx, value.cls, *labels)


def or_default(cx: Interpreter, function: Function, formal: Formal, value: Value) -> Value:
    """For a parameter that the framework may also leave out."""
    if formal.default is None:
        return value
    return join((value, any_like(cx, stepping.default_value(cx, function, formal))))


def provided_by(cx: Interpreter, provider: Value) -> Value | None:
    """What a fixture or a dependency gives: its result, or what it yields."""
    provider = wrappers.unwrapped(provider)
    if not isinstance(provider, Function) or provider in cx.under_way:
        return instance_of(provider)
    cx.under_way.add(provider)
    try:
        result = calls.any_result(cx, provider)
    finally:
        cx.under_way.discard(provider)
    is_async = isinstance(provider.node, gast.AsyncFunctionDef)
    if scope_of(provider.node).is_generator:
        result = protocols.async_element(cx, result) if is_async else iteration.element(cx, result)
    elif is_async:
        result = protocols.awaited(cx, result)
    return None if isinstance(result, Unknown) or result is NEVER else result
