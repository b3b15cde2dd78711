"""Where a value, or a member of one, is defined. Source is preferred to a stub."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import gast

from livetype.interp import (
    cells,
    class_bodies,
    heap,
    hooks,
    imports,
    instance_attributes,
    members,
    names,
    wrappers,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.project.sources import Definition, source_of
from livetype.syntax.scopes import definition, scope_of, scope_of_body
from livetype.types import classes
from livetype.types.frames import source_of_frame
from livetype.values.kinds import (
    Bound,
    Class,
    ClassInfo,
    Foreign,
    Frame,
    Function,
    Imported,
    Instance,
    Module,
    Overloaded,
    Value,
    options,
)
from livetype.values.models import SuperProxy
from livetype.values.recipes import Recipe

MAX_REEXPORTS = 8


def _at(node: gast.AST) -> Definition:
    return Definition(source_of(node), node)


def _in_code(cx: Interpreter, frame: Frame, name: str) -> list[Definition]:
    """The source behind a stub's declaration of `name` in `frame`, if there is any."""
    stub = source_of_frame(frame)
    spec = cx.world.project.find_module(stub.name) if stub.is_stub else None
    code = cx.world.library.frame_at(spec.code) if spec else None
    if code is None:
        return []
    scratch = cx.world.scratch(code)
    first, *rest = [*filter(None, frame.name.split(".")), name]
    found = names.in_frame(scratch, code, first)
    for part in rest:
        member = classes.lookup(scratch, found.cls, part) if isinstance(found, Class) else None
        found = member.value if member else None
    found = wrappers.face_of(found) if found else None
    node: gast.AST | None = found.node if isinstance(found, Function) else None
    if isinstance(found, Class):
        node = class_bodies.node_of(cx, found.cls)
    return [_at(node)] if node and not source_of(node).is_stub else []


def _of_class_info(cx: Interpreter, cls: ClassInfo, recipe: Recipe | None) -> list[Definition]:
    node = class_bodies.node_of(cx, cls)
    if node is None or cls.frame is None or cls.frame.parent is None:
        return _live_definition(cx, recipe)
    found = _in_code(cx, cls.frame.parent, cls.name)
    if not found and source_of(node).is_stub and classes.is_third_party(cls):
        found = _live_definition(cx, recipe)
    return found or [_at(node)]


def _live_definition(cx: Interpreter, recipe: Recipe | None) -> list[Definition]:
    found = observation.documentation(cx, recipe)
    source = cx.world.project.source(Path(found.path)) if found.path and found.path.endswith(".py") else None
    if source is None or found.line is None:
        return []
    lines = source.tree.text.split("\n", found.line)[: found.line]
    offset = sum(len(each) + 1 for each in lines) - 1
    nodes = [
        each
        for each in source.tree.path_at(offset)
        if isinstance(each, gast.FunctionDef | gast.AsyncFunctionDef | gast.ClassDef)
    ]
    return [Definition(source, nodes[-1])] if nodes else []


def definitions(cx: Interpreter, value: Value) -> list[Definition]:
    faces = map(wrappers.face_of, options(heap.current(cx, value)))
    return list(dict.fromkeys(each for face in faces for each in _definitions(cx, face)))


def _definitions(cx: Interpreter, value: Value) -> list[Definition]:
    if isinstance(value, Bound):
        return definitions(cx, value.function)
    if isinstance(value, Overloaded):
        return definitions(cx, value.implementation or value.overloads[0])
    if isinstance(value, Function):
        return _in_code(cx, value.frame, value.name) or [_at(value.node)]
    if isinstance(value, Instance | Class):
        return _of_class_info(
            cx, value.cls, classes.recipe_of(value if isinstance(value, Class) else Class(value.cls))
        )
    if isinstance(value, Module):
        source = cx.world.project.source(path) if (path := value.code or value.stub) else None
        return [Definition(source, None)] if source else []
    if isinstance(value, Foreign):
        found = members.declaration_of(cx, value)
        stated = definitions(cx, found) if found and not isinstance(found, Foreign | Instance) else []
        if stated and not stated[0].source.is_stub:
            return stated
        return _live_definition(cx, value.observed.recipe) or stated
    return []


def member_definitions(cx: Interpreter, value: Value, name: str) -> list[Definition]:
    found: list[Definition] = []
    for option in options(heap.current(cx, value)):
        if isinstance(option, SuperProxy):
            after, receiver = option.after, option.receiver
            member = classes.lookup(cx, getattr(receiver, "cls", after), name, after)
            option = Class(member.owner) if member else option
        if isinstance(option, Module):
            found += _in_module(cx, option, name)
        elif isinstance(option, Instance | Class):
            found += _in_class(cx, option, name)
    return list(dict.fromkeys(found))


def _binders(body: Sequence[gast.stmt], name: str) -> list[gast.AST]:
    return [definition(each) for each in scope_of_body(body).bound.get(name, ())]


def _in_module(cx: Interpreter, module: Module, name: str, depth: int = 0) -> list[Definition]:
    frame = imports.frame_of(cx, module)
    if frame is None or frame.in_library:
        value = imports.attribute(cx, module, name)
        if value is not None and not isinstance(value, Instance) and (found := definitions(cx, value)):
            return found
        return [_at(each.node) for each in cx.world.library.bindings(frame, name)[-1:]] if frame else []
    held = cx.read((frame, name))
    if isinstance(held, Imported) and isinstance(held.module, Module) and depth < MAX_REEXPORTS:
        return _in_module(cx, held.module, held.name, depth + 1)
    if not isinstance(held, Module) and (binders := _binders(frame.tree.body, name)):
        return [_at(each) for each in binders]
    stars = cx.read((frame, cells.STARS)) if held is None and depth < MAX_REEXPORTS else None
    for star in stars or ():
        if (
            isinstance(star, Module)
            and imports.exports(cx, star, name)
            and (found := _in_module(cx, star, name, depth + 1))
        ):
            return found
    inner = held if isinstance(held, Module) else imports.find_static(cx, f"{module.name}.{name}")
    return definitions(cx, inner) if inner else []


def _in_class(cx: Interpreter, owner: Instance | Class, name: str) -> list[Definition]:
    for cls in classes.layout(cx, owner.cls).mro:
        node, member = class_bodies.node_of(cx, cls), cx.own_member(cls, name)
        if node is None or cls.frame is None:
            continue
        found = []
        if member and cls.in_workspace:
            found = [_at(definition(each)) for each in scope_of(node).bound.get(name, ())]
        elif member:
            live = cx.find_member(owner, name) if source_of(node).is_stub else None
            found = definitions(cx, live) if isinstance(live, Foreign) else []
            found = found or _in_code(cx, cls.frame, name)
            found = found or [_at(each.node) for each in cx.world.library.bindings(cls.frame, name)[-1:]]
        if isinstance(owner, Instance) and (cls.in_workspace or not found):
            found += [_at(site.target) for site in instance_attributes.sites(cx, cls, name)]
        if found:
            return found
    for plugin in hooks.of_class(cx, owner.cls):
        if found := [_at(each) for each in plugin.attribute_definitions(cx, owner, name)]:
            return found
    live = cx.find_member(owner, name)
    return definitions(cx, live) if isinstance(live, Foreign | Class) else []
