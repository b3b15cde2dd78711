"""The fields that a model, a form or a serializer declares, and the models that relations lead to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import gast

from livetype.interp import class_bodies
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.django import settings
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import flatten
from livetype.types import classes
from livetype.types.declarations import last_name
from livetype.types.frames import source_of_frame
from livetype.values.kinds import UNKNOWN, Class, ClassInfo, Instance, Value, const_of, options, text_of

_RELATION_WORDS = ("ForeignKey", "OneToOneField", "ManyToManyField", "ParentalKey")
_USER_WORDS = ("AUTH_USER_MODEL", "get_user_model")
# By the name of the nearest of Django's classes. Models, forms and serializers use the same names.
_VALUES = {
    "CharField": "str", "TextField": "str", "GenericIPAddressField": "str", "IPAddressField": "str",
    "FilePathField": "str", "ChoiceField": "str", "MultipleChoiceField": "list[str]",
    "TypedChoiceField": "Any", "TypedMultipleChoiceField": "list[Any]", "JSONField": "Any",
    "IntegerField": "int", "FloatField": "float", "DecimalField": "decimal.Decimal", "BooleanField": "bool",
    "NullBooleanField": "bool | None", "DateField": "datetime.date", "DateTimeField": "datetime.datetime",
    "SplitDateTimeField": "datetime.datetime", "TimeField": "datetime.time",
    "DurationField": "datetime.timedelta", "UUIDField": "uuid.UUID", "BinaryField": "bytes",
    "ArrayField": "list[Any]", "ListField": "list[Any]", "SimpleArrayField": "list[Any]",
    "DictField": "dict[str, Any]", "HStoreField": "dict[str, Any]",
    "FileField": "django.core.files.uploadedfile.UploadedFile",
}  # fmt: skip
_CONVERTERS = ("from_db_value", "to_python", "to_internal_value", "descriptor_class")


class DeclaredField(NamedTuple):
    name: str
    owner: ClassInfo
    kind: ClassInfo
    target: gast.Name
    call: gast.Call

    def is_a(self, cx: Interpreter, *names: str) -> bool:
        return classes.derives_from(cx, self.kind, *(f"django:{name}" for name in names))

    def option(self, cx: Interpreter, position: int | None, keyword: str) -> Value | None:
        node = reading.argument(self.call, position, keyword)
        return reading.evaluated(cx, self.owner.frame, node) if node and self.owner.frame else None


def _declarations(cx: Interpreter, cls: ClassInfo) -> Mapping[str, tuple[gast.Name, gast.Call]]:
    node = class_bodies.node_of(cx, cls)
    if node is None:
        return {}
    memo, key = node.chunk.memo, (_declarations, node)
    if key not in memo:
        memo[key] = {name.id: (name, call) for name, call in reading.assigned_calls(node.body)}
    found: Mapping[str, tuple[gast.Name, gast.Call]] = memo[key]
    return found


def field_named(cx: Interpreter, cls: ClassInfo, name: str) -> DeclaredField | None:
    member = classes.lookup(cx, cls, name)
    stated = _declarations(cx, member.owner).get(name) if member else None
    if member is None or stated is None:
        return None
    made = next((each for each in options(member.value or UNKNOWN) if isinstance(each, Instance)), None)
    kinds = "django:Field", "django:GenericForeignKey", "rest_framework:Field"
    if made is None or not reading.is_a(cx, made, *kinds):
        return None
    return DeclaredField(name, member.owner, made.cls, *stated)


def fields_of(cx: Interpreter, cls: ClassInfo) -> list[DeclaredField]:
    names = (name for each in reversed(classes.layout(cx, cls).mro) for name in _declarations(cx, each))
    return [found for name in dict.fromkeys(names) if (found := field_named(cx, cls, name))]


def plain_value(cx: Interpreter, kind: ClassInfo) -> Value:
    """Unknown for another's field that converts what it holds."""
    for cls in classes.layout(cx, kind).mro:
        if cls.package not in ("django", "rest_framework") or cls.in_workspace:
            if any(cx.own_member(cls, name) for name in _CONVERTERS):
                break
        elif cls.name in _VALUES:
            return described.spelt(cx, _VALUES[cls.name])
    return UNKNOWN


def related_model(cx: Interpreter, field: DeclaredField, model: ClassInfo) -> ClassInfo | None:
    node = reading.argument(field.call, 0, "to")
    if node is not None and last_name(node) in _USER_WORDS:
        return settings.user_model(cx)
    target = field.option(cx, 0, "to")
    if isinstance(target, Class):
        return target.cls
    label = text_of(target)
    if label is None or field.owner.frame is None:
        return None
    if label in ("self", model.name):
        return model
    beside = None if "." in label else reading.exported(cx, source_of_frame(field.owner.frame), label)
    if isinstance(beside, Class):
        return beside.cls
    app = model.module.partition(".models")[0].rpartition(".")[2]
    return settings.model_named(cx, label if "." in label else f"{app}.{label}")


class ReverseRelation(NamedTuple):
    accessor: str  # The attribute's name.
    query_name: str  # Its name in a filter.
    model: ClassInfo
    field: DeclaredField


class _Mention(NamedTuple):
    """A relation, as far as its text tells."""

    holder: str
    field: str
    target: str
    related_name: str


@per_chunk
def _mentions(chunk: Chunk) -> list[_Mention]:
    if not chunk.is_class or not any(word in chunk.text for word in _RELATION_WORDS):
        return []
    found = []
    for node in (each for each in flatten([chunk]) if isinstance(each, gast.ClassDef)):
        for name, call in reading.assigned_calls(node.body):
            to = reading.argument(call, 0, "to")
            if to is not None and last_name(call).endswith(_RELATION_WORDS):
                target = last_name(to) or reading.text(to).rpartition(".")[2]
                related = reading.text(reading.argument(call, None, "related_name"))
                found.append(_Mention(node.name, name.id, node.name if target == "self" else target, related))
    return found


def reverse_relations(cx: Interpreter, model: ClassInfo, accessor: str = "") -> Iterator[ReverseRelation]:
    """The workspace's relations that lead to the model. Given an accessor, others may be left out."""
    lineage = [
        each for each in classes.layout(cx, model).mro if classes.derives_from(cx, each, "django:Model")
    ]
    wanted = {each.name.lower() for each in lineage}
    if classes.derives_from(cx, model, "django:AbstractBaseUser"):
        wanted |= {"user", "usermodel", "user_model", *(each.lower() for each in _USER_WORDS)}
    for source in reading.sources_with(cx, *_RELATION_WORDS, as_endings=True):
        chunks = () if "migrations" in source.path.parts else source.tree.body
        for mention in (each for chunk in chunks for each in _mentions(chunk)):
            cx.world.deadline.check()
            is_other = (
                accessor and "%" not in mention.related_name and mention.related_name not in ("", accessor)
            )
            if mention.target.lower() not in wanted or is_other:
                continue
            holder = reading.exported(cx, source, mention.holder)
            for each in _concrete(cx, holder.cls) if isinstance(holder, Class) else ():
                field = field_named(cx, each, mention.field)
                if field and related_model(cx, field, each) in lineage:
                    yield from _reversed(cx, each, field)


def _concrete(cx: Interpreter, model: ClassInfo, depth: int = 3) -> Iterator[ClassInfo]:
    """An abstract model hands its relations down to its subclasses."""
    meta = cx.own_member(model, "Meta")
    flag = cx.own_member(meta.value.cls, "abstract") if meta and isinstance(meta.value, Class) else None
    if not (flag and (constant := const_of(flag.value)) and constant.value):
        yield model
        return
    for source in reading.sources_with(cx, model.name) if depth else ():
        for name, bases in cx.world.index.facts(source.path).bases.items():
            found = reading.exported(cx, source, name) if model.name in bases else None
            if isinstance(found, Class) and found.cls is not model:
                yield from _concrete(cx, found.cls, depth - 1)


def _reversed(cx: Interpreter, model: ClassInfo, field: DeclaredField) -> Iterator[ReverseRelation]:
    lower, app = model.name.lower(), model.module.partition(".models")[0].rpartition(".")[2]
    stated = text_of(
        field.option(cx, None, "related_name")
        or reading.class_setting(cx, model, "Meta", "default_related_name")
    )
    stated = (
        (stated or "")
        .replace("%(class)s", lower)
        .replace("%(model_name)s", lower)
        .replace("%(app_label)s", app)
    )
    if not stated.endswith("+"):
        accessor = stated or (lower if field.is_a(cx, "OneToOneField") else f"{lower}_set")
        query_name = text_of(field.option(cx, None, "related_query_name")) or stated or lower
        yield ReverseRelation(accessor, query_name, model, field)
