"""Between values and the terms that spell them."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from pathlib import Path

from livetype.flow import terms
from livetype.flow.guessing import is_test
from livetype.flow.tables import Place
from livetype.flow.terms import Term, Type
from livetype.interp import imports, names
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.types import classes
from livetype.types.frames import module_frame, source_of_frame
from livetype.values.joins import item_type, join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Entries,
    Function,
    Instance,
    Items,
    Module,
    Overloaded,
    Value,
    options,
)

MAX_DEPTH = 3
MAX_TUPLES = 2  # More kinds are shown as one.
_HOLES = "livetype.holes"  # The module of the classes that stand in for the user's values.


def place_of(cls: ClassInfo) -> Place:
    if cls.frame is None:
        return cls.module, cls.name
    return (str(source_of_frame(cls.frame).path) if cls.in_workspace else cls.module), cls.frame.name


def type_of(value: Value, depth: int = MAX_DEPTH) -> Type:
    """What cannot be spelt is left out."""
    return tuple({term: None for each in options(value) if (term := _term_of(each, depth))})


def _term_of(value: Value, depth: int) -> Term | None:
    if isinstance(value, Instance):
        cls = value.cls
        if cls.module == _HOLES:
            return terms.hole(int(cls.name))
        if cls.is_builtin("object"):
            return None
        if cls.in_workspace:
            return terms.OWN_OBJECT, *place_of(cls), ()
        is_fixed = isinstance(value.detail, Items) and cls.is_builtin("tuple")
        parts = (
            (value.detail.values if isinstance(value.detail, Items) and is_fixed else value.args)
            if depth
            else ()
        )
        spelt = tuple([type_of(each, depth - 1) for each in parts])
        return terms.TUPLE if is_fixed and depth else terms.OBJECT, *place_of(cls), spelt
    if isinstance(value, Class):
        kind = terms.OWN_CLASS if value.cls.in_workspace else terms.CLASS
        return None if value.cls.module == _HOLES else (kind, *place_of(value.cls), ())
    if isinstance(value, Module):
        return (terms.MODULE, value.name, "", ()) if value.origin != "workspace" else None
    function = value.overloads[0] if isinstance(value, Overloaded) else value
    if isinstance(function, Function) and function.frame.kind in ("module", "class"):
        name = f"{function.frame.name}.{function.name}".lstrip(".")
        return terms.FUNCTION, source_of_frame(function.frame).name, name, ()
    return None


def value_of(cx: Interpreter, found: Type) -> Value:
    tuples = [each for each in found if each[1:3] == ("builtins", "tuple")]
    if len(tuples) > MAX_TUPLES:
        items = tuple({item: None for each in tuples for argument in each[3] for item in argument})
        found = (
            *(each for each in found if each not in tuples),
            (terms.OBJECT, "builtins", "tuple", (items,)),
        )
    known = [value for each in found if (value := one_value(cx, each)) is not None]
    return join(known) if known else UNKNOWN


def without_stand_ins(found: Type, path: str) -> Type:
    """Tests pass mocks and classes of their own, which mean nothing to a reader of the code under test."""
    real = [each for each in found if each[1] != "unittest.mock" and (is_test(path) or not _is_of_test(each))]
    return found if terms.says_nothing(tuple(real)) else tuple(real)


def _is_of_test(term: Term) -> bool:
    return term[0].startswith("own") and is_test(term[1])


def one_value(cx: Interpreter, term: Term) -> Value | None:
    kind, place, name, listed = term
    if kind.startswith("own"):
        return _own(cx, kind, place, name)
    if kind == terms.OPAQUE:
        return None
    if kind == terms.LITERAL:
        return cx.constant(ast.literal_eval(name))
    if kind == terms.MODULE:
        return imports.find_static(cx, place)
    arguments = tuple([value_of(cx, each) for each in listed])
    if kind == terms.HOLE:
        bases = [
            Class(each.cls, each.args)
            for value in arguments
            for each in options(value)
            if isinstance(each, Instance)
        ]
        return Instance(ClassInfo(name, _HOLES, None, tuple(bases)))
    if kind == terms.METHOD:
        return cx.find_member(arguments[0], name)
    if kind == terms.TUPLE:
        return Instance(cx.builtin("tuple").cls, (item_type(arguments),), Items(arguments))
    if kind == terms.ENTRIES:
        pairs = zip(map(cx.constant, name.split(terms.KEY_SEPARATOR)), arguments[2:], strict=True)
        return Instance(cx.builtin("dict").cls, arguments[:2], Entries(tuple(pairs), False))
    found = cx.world.library.cached(
        ("named", place, name), lambda: observation.declaration_named(cx, place, name), None
    )
    if kind != terms.OBJECT:
        return found
    return Instance(found.cls, arguments) if isinstance(found, Class) else None


def _own(cx: Interpreter, kind: str, path: str, name: str) -> Value | None:
    source = cx.world.project.source(Path(path))
    if source is None:
        return None
    if kind == terms.OWN_MODULE:
        return Module(name, "workspace", None, source.path)
    first, *rest = name.split(".")
    found = names.in_frame(cx, module_frame(source.tree), first)
    found, holder = found and cx.force(found), None
    for part in rest:
        holder = _class_in(options(found or UNKNOWN))
        member = classes.users_member(cx, holder.cls, part) if holder else None
        found = member.value if member else None
    if kind in (terms.OWN_OBJECT, terms.OWN_CLASS):
        made = _class_in(options(found or UNKNOWN))
        return made and (made if kind == terms.OWN_CLASS else Instance(made.cls))
    if kind == terms.OWN_METHOD and holder:
        return cx.find_member(Instance(holder.cls), rest[-1])
    return found


def _class_in(values: Iterable[Value]) -> Class | None:
    return next((each for each in values if isinstance(each, Class)), None)
