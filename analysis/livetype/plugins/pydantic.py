"""pydantic: models, and the functions that make them."""

from __future__ import annotations

from typing import ClassVar

import gast

from livetype.interp import candidates, class_bodies, heap, hooks, records
from livetype.interp.hooks import Plugin, RecordStyle
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.plugins.stdlib import record_makers
from livetype.syntax.nodes import flatten, walk
from livetype.syntax.paths import ancestors
from livetype.syntax.scopes import definition, scope_of
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.types.declarations import decorator_names, last_name
from livetype.types.held_arguments import FieldSpecifier
from livetype.values import recipes
from livetype.values.facts import Failed
from livetype.values.kinds import (
    UNKNOWN,
    Annotation,
    Class,
    ClassInfo,
    Instance,
    Value,
    has_unknown,
    is_none,
    is_uncertain,
    options,
)
from livetype.values.models import PropertyObject

_MODEL = "pydantic:BaseModel"
# With one of these in its classes, a model may take other input than its fields say.
_CHANGE_THE_INPUT = frozenset(
    {"model_validator", "root_validator", "alias_generator", "__init__", "__new__", "model_rebuild"}
)
_CHANGE_A_FIELD = frozenset({"field_validator", "validator", "coerce_numbers_to_str"})
_READIEST = {
    **{type(each).__name__: recipes.literal(each) for each in (1, 1.0, True, "1")},
    **{name: recipes.display(name, []) for name in ("list", "tuple", "dict")},
}
_VALIDATORS = frozenset(
    {"model_validator", "root_validator", "field_validator", "validator", "model_post_init"}
)


class Pydantic(Plugin):
    record_decorators: ClassVar = {"pydantic:dataclass": RecordStyle("model")}
    plain_attributes = (_MODEL,)

    def may_make_up(self, cx: Interpreter, cls: ClassInfo, name: str) -> bool:
        words = _words_of(cx, cls)
        return words is None or "extra" in words

    def may_replace_field(self, cx: Interpreter, cls: ClassInfo, value: Value, *, is_default: bool) -> bool:
        """A validator often fills in what was left out."""
        owners = classes.layout(cx, cls).mro if is_none(value) else ()
        return any(_has_a_validator(cx, each) for each in owners if each.in_workspace)

    def examine(self, cx: Interpreter, node: gast.Call, subject: Instance | Class, passed: Arguments) -> None:
        is_made = last_name(node) == subject.cls.name
        if not isinstance(subject, Class) or not (is_made or last_name(node) == "model_validate"):
            return
        words = _words_of(cx, subject.cls)
        if words is None or not _CHANGE_THE_INPUT.isdisjoint(words):
            return
        if is_made:
            _check_fields(cx, subject.cls, passed)
            if _CHANGE_A_FIELD.isdisjoint(words):
                _check_values(cx, subject.cls, passed)
        elif "from_attributes" not in words and not passed.keywords:
            _check_validated(cx, subject.cls, passed.get(0))


def _has_a_validator(cx: Interpreter, cls: ClassInfo) -> bool:
    node = class_bodies.node_of(cx, cls)
    methods = (each for each in flatten(node.body if node else []) if isinstance(each, gast.FunctionDef))
    return any(_VALIDATORS.intersection([each.name, *decorator_names(each)]) for each in methods)


def _words_of(cx: Interpreter, cls: ClassInfo) -> set[str] | None:
    """The names, keywords and strings in a model's classes. None if it is configured from elsewhere."""
    layout = classes.layout(cx, cls)
    own = [each for each in layout.mro if each.in_workspace]
    others = {classes.label_of(each) for each in layout.mro if not each.in_workspace}
    if not own or layout.is_open or others - {"builtins:object", "typing:Generic", "abc:ABC"} != {_MODEL}:
        return None
    words: set[str] = set()
    for each in own:
        node = class_bodies.node_of(cx, each)
        if node is None or node.decorator_list or not _is_configured_in_place(node):
            return None
        for part in walk(node):
            words.update(str(getattr(part, key, "")) for key in ("id", "attr", "arg", "name"))
            words.add(reading.text(part))
    return words


def _is_configured_in_place(cls: gast.ClassDef) -> bool:
    for binder in scope_of(cls).bound.get("model_config", ()):
        given = getattr(ancestors(binder)[1], "value", None)
        is_call = isinstance(given, gast.Call) and last_name(given) in ("ConfigDict", "dict")
        is_spelt = is_call and isinstance(given, gast.Call) and all(each.arg for each in given.keywords)
        if not is_spelt and not (isinstance(given, gast.Dict) and all(given.keys)):
            return False
    settings = map(definition, scope_of(cls).bound.get("Config", ()))
    return all(isinstance(each, gast.ClassDef) and not each.bases for each in settings)


def _check_fields(cx: Interpreter, cls: ClassInfo, passed: Arguments) -> None:
    given = {name for name, _ in passed.keywords}
    missing = [
        each.name for each in records.fields(cx, cls) if _is_required(cx, each) and each.name not in given
    ]
    if passed.positional:
        cx.report("call-arguments", f"{cls.name}() takes its fields by keyword only")
    elif missing:
        listed = ", ".join(map(repr, missing))
        cx.report("call-arguments", f"{cls.name}() is missing the field{'s' * (len(missing) > 1)} {listed}")


def _check_values(cx: Interpreter, cls: ClassInfo, passed: Arguments) -> None:
    for field in records.fields(cx, cls):
        given, stated = passed.get(None, field.name), field.member.declared
        if given is None or not isinstance(stated, Annotation) or _may_hold_options(cx, stated):
            continue
        is_plain = not isinstance(field.member.value, FieldSpecifier) or not any(
            "alias" in name or "coerce" in name for name, _ in field.given.keywords
        )
        expected = field.declared_type(cx)
        if is_plain and isinstance(stated.node, gast.Name) and _is_refused(cx, expected, given):
            candidates.field(cx, cls.name, field.name, expected, given, passed)


def _is_refused(cx: Interpreter, expected: Value, given: Value) -> bool:
    """Even the value of that class that converts most readily. The library says which do."""
    if not isinstance(expected, Instance) or not isinstance(given, Instance) or expected.cls is given.cls:
        return False
    wanted = classes.recipe_of(Class(expected.cls))
    if wanted is None or not expected.cls.is_builtin(*_READIEST) or not given.cls.is_builtin(*_READIEST):
        return False
    adapter = recipes.call(recipes.attribute(recipes.module("pydantic"), "TypeAdapter"), [wanted])
    answer = operations.ask(
        cx, recipes.call(recipes.attribute(adapter, "validate_python"), [_READIEST[given.cls.name]])
    )
    return isinstance(answer, Failed) and answer.message.startswith("ValidationError")


def _is_required(cx: Interpreter, field: records.Field) -> bool:
    stated = field.member.declared
    if (
        not field.member.owner.in_workspace
        or not isinstance(stated, Annotation)
        or field.name.startswith("_")
    ):
        return False
    is_plain = field.member.value is None or (
        isinstance(field.member.value, FieldSpecifier)
        and field.given.is_exact
        and not (
            field.plain_default or field.factory or any("alias" in name for name, _ in field.given.keywords)
        )
    )
    if not is_plain or _may_hold_options(cx, stated):
        return False
    # Version 1 gives a field that may be None that default.
    expected = field.declared_type(cx)
    is_modern = classes.lookup(cx, field.member.owner, "model_validate") is not None
    return is_modern or not (has_unknown(expected) or any(map(is_none, options(expected))))


def _may_hold_options(cx: Interpreter, stated: Annotation) -> bool:
    """`Annotated`, also behind an alias, may give a default or another name."""
    node = stated.node
    if isinstance(node, gast.Constant) or last_name(node) == "Annotated":
        return True
    return isinstance(node, gast.Name | gast.Attribute) and not isinstance(
        reading.evaluated(cx, stated.frame, node), Class
    )


def _check_validated(cx: Interpreter, cls: ClassInfo, given: Value | None) -> None:
    if not isinstance(given, Instance) or not given.cls.in_workspace or is_uncertain(given):
        return
    layout = classes.layout(cx, given.cls)
    is_related = cls in layout.mro or given.cls in classes.layout(cx, cls).mro
    if not (is_related or layout.is_open or classes.lookup(cx, given.cls, "keys")):
        message = (
            f"{cls.name} reads the attributes of a '{given.cls.name}' only if its config has from_attributes"
        )
        cx.report("argument-type", message)


PLUGIN = Pydantic()


model("pydantic:Field", "pydantic:PrivateAttr")(record_makers.field)


@model("pydantic:computed_field")
def _computed_field(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return _as_property(cx, passed) if passed.positional else hooks.native(_as_property)


def _as_property(cx: Interpreter, passed: Arguments) -> Value:
    given = passed.get(0) or UNKNOWN
    return given if isinstance(given, PropertyObject) else PropertyObject(given)


@model("pydantic:create_model")
def _create_model(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    root = cx.class_named("pydantic.main", "BaseModel")
    bases = record_makers.bases_of(cx, passed.get(None, "__base__")) or [Class(root)]
    rows = {
        name: heap.items_of(cx, each) or (each,)
        for name, each in passed.keywords
        if not name.startswith("__")
    }
    values = {name: row[1] for name, row in rows.items() if len(row) > 1}
    return record_makers.make_record(
        cx,
        passed,
        bases if passed.is_exact else [*bases, UNKNOWN],
        record_makers.types_of(cx, rows),
        values,
        RecordStyle("model"),
    )
