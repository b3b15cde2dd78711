"""A value's signatures, its docstring, and where it is defined."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import gast

from livetype.infer import (
    arguments,
    cells,
    classes,
    construction,
    declared,
    generics,
    heap,
    imports,
    instance_attributes,
    members,
    names,
    summaries,
)
from livetype.infer.arguments import Arguments
from livetype.infer.interpreter import Interpreter, source_of_frame
from livetype.infer.models import networks, records
from livetype.infer.results import Definition
from livetype.infer.spelling import Speller
from livetype.project.sources import source_of
from livetype.syntax.nodes import docstring, own_docstring
from livetype.syntax.scopes import definition, scope_of, scope_of_body
from livetype.values.facts import Documentation, Parameter, Signature
from livetype.values.kinds import (
    SELF,
    Bound,
    CallableType,
    Class,
    ClassInfo,
    Foreign,
    Frame,
    Function,
    Imported,
    Instance,
    Module,
    Observed,
    Overloaded,
    Special,
    Value,
    options,
)
from livetype.values.recipes import Recipe

MAX_REEXPORTS = 8


def _live(cx: Interpreter, recipe: Recipe | None) -> Documentation:
    found = cx.world.oracle.documentation(recipe, cx.world.patience) if recipe else None
    cx.heed(found)
    return found if isinstance(found, Documentation) else Documentation()


def _face(value: Value) -> Value:
    """The function that a wrapper stands for."""
    while isinstance(value, Special) and value.kind in (
        "wrapper",
        "manager",
        "property",
        "staticmethod",
        "classmethod",
        "dispatcher",
    ):
        value = value.parts[value.kind == "wrapper"]
    return Bound(_face(value.function), value.receiver) if isinstance(value, Bound) else value


def _text(node: gast.AST | None) -> str:
    if node is None:
        return ""
    start, end = node.chunk.tree.span(node)
    return re.sub(r"\s*\n\s*", " ", node.chunk.tree.text[start:end])


def _signature(cx: Interpreter, function: Function, receiver: Value | None) -> Signature:
    solution = declared.from_receiver(cx, function, Arguments((receiver,))) if receiver else {}

    def annotation(node: gast.expr | None, meant: Value) -> str:
        """As written, unless the receiver fills in its type variables."""
        is_solved = meant is SELF or any(each in solution for each in generics.variables([meant]))
        return (
            summaries.render(cx, generics.substitute(meant, solution))
            if node and solution and is_solved
            else _text(node)
        )

    formals = arguments.formals(function.node)
    formals = formals[1:] if receiver and formals and formals[0].kind != "star" else formals
    parameters = tuple(
        Parameter(
            each.name,
            each.kind,
            annotation(each.annotation, declared.parameter_type(cx, function, each)),
            _text(each.default) or None,
        )
        for each in formals
    )
    return Signature(
        function.name,
        parameters,
        annotation(getattr(function.node, "returns", None), declared.return_type(cx, function)),
    )


def signatures(cx: Interpreter, value: Value, receiver: Value | None = None) -> Sequence[Signature]:
    value = _face(heap.current(cx, value))
    if isinstance(value, Bound):
        return signatures(cx, value.function, value.receiver)
    if isinstance(value, Function | Overloaded):
        return [
            _signature(cx, each, receiver)
            for each in (value.overloads if isinstance(value, Overloaded) else [value])
        ]
    if isinstance(value, Foreign):
        return _of_foreign(cx, value)
    if isinstance(value, Class):
        return [replace(each, name=value.cls.name, returns="") for each in _of_class(cx, value)]
    if isinstance(value, Instance):
        with cx.inside(cx.frame, static=True):
            method = networks.entry_point(cx, value)
        return signatures(cx, method) if method and not isinstance(method, Instance) else []
    if isinstance(value, CallableType):
        return _of_callable_type(cx, value)
    if isinstance(value, Special) and value.kind == "partial":
        function, fixed = value.parts
        return [
            replace(each, parameters=each.parameters[len(fixed.positional) :])
            for each in signatures(cx, function)
        ]
    return (
        [each for option in options(value) for each in signatures(cx, option, receiver)]
        if len(options(value)) > 1
        else []
    )


def _of_callable_type(cx: Interpreter, value: CallableType) -> Sequence[Signature]:
    leading = tuple(
        Parameter(f"_{index}", "positional", summaries.render(cx, each))
        for index, each in enumerate(value.parameters)
    )
    returns = summaries.render(cx, value.returns)
    if isinstance(value.rest, Special) and value.rest.kind == "signature":
        original, skipped = value.rest.parts
        return [
            Signature(each.name, (*leading, *each.parameters[skipped:]), returns)
            for each in signatures(cx, original)
        ]
    rest = (Parameter("args", "star"), Parameter("kwargs", "double-star")) if value.rest else ()
    return [Signature("", (*leading, *rest), returns)]


def _says_something(signature: Signature | None) -> bool:
    return signature is not None and (
        not signature.parameters or any("star" not in each.kind for each in signature.parameters)
    )


def _of_foreign(cx: Interpreter, value: Foreign) -> Sequence[Signature]:
    found = _face(members.declaration_of(cx, value) or value)
    function = found.function if isinstance(found, Bound) else found
    stated = [] if isinstance(function, Foreign) else signatures(cx, found)
    if stated and (
        isinstance(function, Overloaded)
        or (isinstance(function, Function) and source_of_frame(function.frame).is_stub)
    ):
        return stated
    live = _live(cx, value.observed.recipe).signature
    if (
        stated
        and _says_something(stated[0])
        and (
            live is None
            or [each.name for each in live.parameters] == [each.name for each in stated[0].parameters]
        )
    ):
        return stated  # Annotations read better as they were written.
    return [live] if live and _says_something(live) else [each for each in stated if _says_something(each)]


def _of_class(cx: Interpreter, value: Class) -> Sequence[Signature]:
    cls = value.cls
    listed = records.fields(cx, cls) if records.is_immutable(cx, cls) else records.init_fields(cx, cls)
    if listed is not None:
        return [
            Signature(
                "",
                tuple(
                    Parameter(
                        each.parameter,
                        each.formal.kind,
                        summaries.render(cx, each.declared_type(cx)),
                        "..." if each.formal.optional else None,
                    )
                    for each in listed
                ),
            )
        ]
    found = [member for name in ("__init__", "__new__") if (member := classes.lookup(cx, cls, name))]
    nearest = min(found, key=lambda each: classes.layout(cx, cls).mro.index(each.owner), default=None)
    functions = construction.functions_of(
        nearest and replace(nearest, value=nearest.value and _face(nearest.value))
    )
    stated = [_signature(cx, each, Instance(cls, classes.layout(cx, cls).parameters)) for each in functions]
    if classes.is_third_party(cls) and (
        nearest is None or nearest.owner.is_builtin("object") or not any(map(_says_something, stated))
    ):
        live = _live(cx, classes.recipe_of(value)).signature
        return [live] if live and _says_something(live) else []
    return stated


def docstring_of(cx: Interpreter, value: Value) -> str:
    value = _face(next((each for each in options(heap.current(cx, value))), value))
    value = value.function if isinstance(value, Bound) else value
    if isinstance(value, Foreign):
        return _live(cx, value.observed.recipe).docstring
    if isinstance(value, Instance):
        return _of_instance(cx, value)
    for place in definitions(cx, value):
        if text := own_docstring(place.node) if place.node else docstring(place.source.tree.body):
            return text
    if isinstance(value, Module):
        return _live(cx, value.recipe).docstring
    if isinstance(value, Class):
        return _live(cx, classes.recipe_of(value)).docstring
    function = value.overloads[0] if isinstance(value, Overloaded) else value
    if isinstance(function, Function) and function.frame.home is None:
        return _live(cx, Speller(cx).spell(function)).docstring
    return _inherited_docstring(cx, function) if isinstance(function, Function) else ""


def _of_instance(cx: Interpreter, value: Instance) -> str:
    """A Fortran routine or a distribution has a docstring of its own; other objects have their class's."""
    detail = value.detail
    if value.cls.module in ("builtins", "types", "typing") and value.cls.frame is not None:
        return ""
    is_named = isinstance(detail, Observed) and detail.recipe.op == "attr"
    own = _live(cx, detail.recipe).docstring if isinstance(detail, Observed) and is_named else ""
    return own or docstring_of(cx, Class(value.cls))


def _inherited_docstring(cx: Interpreter, function: Function) -> str:
    owner = classes.of_frame(cx, function.frame)
    member = classes.lookup(cx, owner, function.name, after=owner) if owner else None
    is_useful = (
        member
        and member.value
        and not member.owner.is_builtin("object")
        and not function.name.startswith("__")
    )
    return docstring_of(cx, member.value) if is_useful and member and member.value else ""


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
    found = _face(found) if found else None
    node = (
        classes.node_of(cx, found.cls)
        if isinstance(found, Class)
        else found.node
        if isinstance(found, Function)
        else None
    )
    return [_at(node)] if node and not source_of(node).is_stub else []


def _of_class_info(cx: Interpreter, cls: ClassInfo, recipe: Recipe | None) -> list[Definition]:
    node = classes.node_of(cx, cls)
    if node is None or cls.frame is None or cls.frame.parent is None:
        return _live_definition(cx, recipe)
    found = _in_code(cx, cls.frame.parent, cls.name)
    if not found and source_of(node).is_stub and classes.is_third_party(cls):
        found = _live_definition(cx, recipe)
    return found or [_at(node)]


def _live_definition(cx: Interpreter, recipe: Recipe | None) -> list[Definition]:
    found = _live(cx, recipe)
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
    return list(
        {
            each: None
            for option in options(heap.current(cx, value))
            for each in _definitions(cx, _face(option))
        }
    )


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
        stated = (
            definitions(cx, found)
            if (found := members.declaration_of(cx, value)) and not isinstance(found, Foreign | Instance)
            else []
        )
        return (
            stated
            if stated and not stated[0].source.is_stub
            else _live_definition(cx, value.observed.recipe) or stated
        )
    return []


def member_definitions(cx: Interpreter, value: Value, name: str) -> list[Definition]:
    found: list[Definition] = []
    for option in options(heap.current(cx, value)):
        if isinstance(option, Special) and option.kind == "super":
            member = classes.lookup(
                cx, getattr(option.parts[1], "cls", option.parts[0]), name, option.parts[0]
            )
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
    for star in cx.read((frame, cells.STARS)) or () if held is None and depth < MAX_REEXPORTS else ():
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
        node, member = classes.node_of(cx, cls), classes.own_member(cx, cls, name)
        if node is None or cls.frame is None:
            continue
        found = []
        if member and cls.in_workspace:
            found = [_at(definition(each)) for each in scope_of(node).bound.get(name, ())]
        elif member:
            live = members.find(cx, owner, name) if source_of(node).is_stub else None
            found = (definitions(cx, live) if isinstance(live, Foreign) else []) or _in_code(
                cx, cls.frame, name
            )
            found = found or [_at(each.node) for each in cx.world.library.bindings(cls.frame, name)[-1:]]
        if isinstance(owner, Instance) and (cls.in_workspace or not found):
            found += [_at(site.target) for site in instance_attributes.sites(cx, cls, name)]
        if found:
            return found
    live = members.find(cx, owner, name)
    return definitions(cx, live) if isinstance(live, Foreign | Class) else []
