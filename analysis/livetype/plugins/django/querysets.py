"""Managers and querysets. Their first type argument is the model; a second is what `values` made of a row."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from livetype.interp import class_bodies, heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Detail,
    Instance,
    Items,
    Unknown,
    Value,
    is_none,
    options,
)

QUERYSET, MANAGER = "django:QuerySet", "django:BaseManager"
_OF_RELATED_MANAGERS = ("add", "remove", "clear", "set", "aadd", "aremove", "aclear", "aset")
_NOT_ON_MANAGERS = ("delete", "adelete", "as_manager", "query", "ordered", "resolve_expression")


class OfRelation(Detail):
    """Marks the manager of one row's related rows, which can also add and remove them."""


def _plain(cx: Interpreter, name: str) -> ClassInfo:
    return cx.class_named("django.db.models", name)


def model_of(cx: Interpreter, value: Value | None) -> Value:
    """A row of a model, or of the model of a manager or a queryset."""
    found = [_model_of(cx, each) for each in options(heap.current(cx, value or UNKNOWN))]
    return join([each for each in found if not isinstance(each, Unknown)] or [UNKNOWN])


def _model_of(cx: Interpreter, value: Value) -> Value:
    if not isinstance(value, Instance | Class):
        return UNKNOWN
    if reading.is_a(cx, value, "django:Model"):
        return Instance(value.cls)
    if not reading.is_a(cx, value, QUERYSET, MANAGER):
        return UNKNOWN
    if value.args and isinstance(value.args[0], Instance):
        return value.args[0]
    stated = (each.args[0] for each in value.cls.header if isinstance(each, Class) and each.args)
    return next(stated, None) or join([*_models_using(cx, value.cls)] or [UNKNOWN])


def _models_using(cx: Interpreter, cls: ClassInfo) -> Iterator[Instance]:
    """Inside a manager's or a queryset's own methods, only the models that name it say what it is for."""
    for source in reading.sources_with(cx, cls.name) if cls.in_workspace else ():
        made_from = cx.world.index.facts(source.path).made_from
        users = {cls.name, *(name for name, used in made_from.items() if cls.name in used)}
        users |= {
            scope.partition(".")[0]
            for scope, uses in cx.world.index.facts(source.path).scopes.items()
            if scope.endswith(".get_queryset") and cls.name in uses.calls
        }
        for name, used in made_from.items():
            found = None if users.isdisjoint(used) else reading.exported(cx, source, name)
            if not isinstance(found, Class) or not reading.is_a(cx, found, "django:Model"):
                continue
            if any(_serves(cx, each, cls) for each in declared_managers(cx, found.cls)):
                yield Instance(found.cls)


def _serves(cx: Interpreter, manager: Instance, cls: ClassInfo) -> bool:
    made = (manager, *options(queryset_of(cx, manager)))
    return any(isinstance(each, Instance) and classes.is_subclass(cx, each.cls, cls) for each in made)


def row_of(cx: Interpreter, value: Value) -> Value:
    return value.args[1] if isinstance(value, Instance) and len(value.args) > 1 else model_of(cx, value)


def narrowed(cx: Interpreter, rows: Value) -> Value:
    """Another queryset of the same class and model."""
    if not isinstance(rows, Instance):
        return rows
    row = model_of(cx, rows)
    return Instance(rows.cls, rows.args if len(rows.args) > 1 or isinstance(row, Unknown) else (row,))


def manager_named(cx: Interpreter, cls: ClassInfo, name: str) -> Instance | None:
    stated = reading.class_setting(cx, cls, name)
    if isinstance(stated, Instance) and reading.is_a(cx, stated, MANAGER):
        return Instance(stated.cls, (Instance(cls),))
    return None


def declared_managers(cx: Interpreter, cls: ClassInfo) -> Iterator[Instance]:
    for each in classes.layout(cx, cls).mro:
        node = class_bodies.node_of(cx, each) if each.name not in ("Model", "object") else None
        for name, _ in reading.assigned_calls(node.body) if node else ():
            if found := manager_named(cx, cls, name.id):
                yield found


def default_manager(cx: Interpreter, cls: ClassInfo) -> Instance:
    return next(declared_managers(cx, cls), None) or Instance(_plain(cx, "Manager"), (Instance(cls),))


def related_manager(cx: Interpreter, cls: ClassInfo | None) -> Instance:
    manager = default_manager(cx, cls) if cls else Instance(_plain(cx, "Manager"))
    return Instance(manager.cls, manager.args, OfRelation())


def _queryset_class(cx: Interpreter, manager: ClassInfo) -> ClassInfo:
    stated = reading.class_setting(cx, manager, "_queryset_class")
    return stated.cls if isinstance(stated, Class) else _plain(cx, "QuerySet")


def queryset_of(cx: Interpreter, value: Value) -> Value:
    """All the rows of a model, a manager or a queryset."""
    if not isinstance(value, Instance | Class) or not reading.is_a(cx, value, "django:Model", MANAGER):
        return value if reading.is_a(cx, value, QUERYSET) else Instance(_plain(cx, "QuerySet"))
    manager = (
        value
        if isinstance(value, Instance) and reading.is_a(cx, value, MANAGER)
        else default_manager(cx, value.cls)
    )
    cls, row = _queryset_class(cx, manager.cls), _model_of(cx, manager)
    key = (queryset_of, manager.cls)
    if classes.users_member(cx, manager.cls, "get_queryset") and key not in cx.under_way:
        cx.under_way.add(key)
        try:
            made = cx.probe(cx.member(manager, "get_queryset"), Arguments()) or UNKNOWN
        finally:
            cx.under_way.discard(key)
        cls = next(
            (
                each.cls
                for each in options(made)
                if isinstance(each, Instance) and reading.is_a(cx, each, QUERYSET)
            ),
            cls,
        )
    return Instance(cls, (row,))


def manager_attribute(cx: Interpreter, manager: Instance, name: str) -> Value | None:
    """A manager passes on the public methods of its queryset."""
    if name in _OF_RELATED_MANAGERS and isinstance(manager.detail, OfRelation):
        return hooks.native(_gives_nothing, name)
    if name[0] == "_" or name in _NOT_ON_MANAGERS or classes.lookup(cx, manager.cls, name):
        return None
    if classes.lookup(cx, _queryset_class(cx, manager.cls), name) is None:
        return None
    return cx.member(queryset_of(cx, manager), name)


def manager_names(cx: Interpreter, manager: Instance) -> list[str]:
    mro = classes.layout(cx, _queryset_class(cx, manager.cls)).mro
    names = [
        name for each in mro for name in cx.own_kinds(each) if name[0] != "_" and name not in _NOT_ON_MANAGERS
    ]
    return [*names, *(_OF_RELATED_MANAGERS if isinstance(manager.detail, OfRelation) else ())]


def _gives_nothing(cx: Interpreter, name: str, passed: Arguments) -> Value:
    return UNKNOWN if name.removeprefix("a") in _OF_RELATED_MANAGERS else cx.none


@model(f"{MANAGER}.get_queryset")
def _get_queryset(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    manager = passed.get(0)
    if not isinstance(manager, Instance):
        return None
    return Instance(_queryset_class(cx, manager.cls), (model_of(cx, manager),))


def _made_from(cx: Interpreter, base: Class, queryset: Value | None) -> Class:
    if not isinstance(queryset, Class) or classes.label_of(queryset.cls) == QUERYSET:
        return base
    name = f"{base.cls.name}From{queryset.cls.name}"
    if cx.home.in_library:
        return base
    return class_bodies.synthesize_class(cx, name, [base], {"_queryset_class": queryset})


@model(f"{MANAGER}.from_queryset")
def _from_queryset(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    base = passed.get(0)
    return _made_from(cx, base, passed.get(1, "queryset_class")) if isinstance(base, Class) else None


def as_manager(cx: Interpreter, queryset: Class, passed: Arguments) -> Value:
    return Instance(_made_from(cx, Class(_plain(cx, "Manager")), queryset).cls)


@model(f"{QUERYSET}.__getitem__")
def _item(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    rows, index = passed.get(0) or UNKNOWN, passed.get(1)
    if not isinstance(index, Instance) or not index.cls.is_builtin("slice"):
        return row_of(cx, rows)
    has_step = isinstance(index.detail, Items) and not is_none(index.detail.values[-1])
    return cx.builtin("list", row_of(cx, rows)) if has_step else rows  # A step makes the query run.


@model("django:get_object_or_404", "rest_framework:get_object_or_404")
def one_row(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return join(map(partial(row_of, cx), options(passed.get(0, "klass") or UNKNOWN)))
