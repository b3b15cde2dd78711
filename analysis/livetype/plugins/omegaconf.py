"""OmegaConf: a config has the keys and the types of the dict or the dataclass that it was made from."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import ClassVar

from livetype.interp import heap, hooks, iteration, records, settings
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import configs
from livetype.plugins.registry import model
from livetype.plugins.stdlib.paths import file_behind
from livetype.types.arguments import Arguments
from livetype.values import paths
from livetype.values.bases import Basis
from livetype.values.joins import join, presumed, widen, without_constants
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Configured,
    Const,
    Entries,
    Instance,
    Unknown,
    Value,
    const_of,
    options,
    text_of,
)

MAX_DEPTH = 8  # A dataclass may hold one of its own class.
_SCHEMA = "the schema"


class OmegaConf(Plugin):
    has_plain_values = True
    containers: ClassVar = {"ListConfig": False}

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        known = _entries(cx, owner)
        if name == "get" and known and isinstance(owner, Instance):
            return hooks.native(_get, owner)
        is_method = name in ("keys", "values", "items", "pop", "copy", "update", "setdefault")
        return None if is_method else known.get(cx.constant(name))

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        return filter(None, map(text_of, _entries(cx, owner)))

    def store(self, cx: Interpreter, owner: Instance, name: str, value: Value) -> bool:
        if is_known := isinstance(owner.detail, Entries):
            heap.set_entry(cx, owner, cx.constant(name), config_of(cx, value))
        return is_known


PLUGIN = OmegaConf()


def _is_a(value: Value | None, name: str) -> bool:
    return isinstance(value, Instance) and value.cls.name == name and value.cls.package == "omegaconf"


def _entries(cx: Interpreter, config: Value | None) -> dict[Value, Value]:
    entries = heap.entries_of(cx, config) if _is_a(config, "DictConfig") else None
    return dict(entries.pairs) if entries else {}


def _schema(cx: Interpreter, config: Value) -> Value | None:
    return heap.field(cx, config, _SCHEMA) if isinstance(config, Instance) else None


def _mapping(
    cx: Interpreter,
    pairs: Iterable[tuple[Value, Value]],
    schema: Value | None,
    item: Value = UNKNOWN,
    *,
    is_whole: bool = False,
) -> Instance:
    cls, pairs = cx.class_named("omegaconf", "DictConfig"), tuple(pairs)
    is_whole = is_whole and cx.world.takes_defaults and any(_is_a_setting(cx, each) for _, each in pairs)
    made = heap.create(cx, cls, (cx.builtin("str"), item), Entries(pairs, is_whole))
    cx.write((made.address, _SCHEMA), schema)
    return made


def _is_a_setting(cx: Interpreter, value: Value) -> bool:
    """Whether it is from a file or a default. Only then is a config taken as it stands."""
    return isinstance(const_of(value), Configured) or _is_whole(cx, value)


def _is_whole(cx: Interpreter, config: Value) -> bool:
    entries = heap.entries_of(cx, config)
    return entries is not None and entries.complete


def config_of(cx: Interpreter, value: Value, depth: int = 0) -> Value:
    """What a config holds once it is given the value."""
    return join(_converted(cx, each, depth + 1) for each in options(heap.current(cx, value)))


def _converted(cx: Interpreter, value: Value, depth: int) -> Value:
    if not isinstance(value, Instance | Class) or depth > MAX_DEPTH:
        return UNKNOWN
    if value.cls.in_workspace and (listed := records.fields(cx, value.cls)):
        pairs = [
            (cx.constant(each.name), config_of(cx, _of_field(cx, value, each), depth)) for each in listed
        ]
        return _mapping(cx, pairs, Class(value.cls), is_whole=True)
    if isinstance(value, Class):
        return UNKNOWN
    if value.cls.is_builtin("dict"):
        if not isinstance(value.detail, Entries):
            return _mapping(cx, (), None, config_of(cx, iteration.mapping_types(cx, value)[1], depth))
        converted = [(key, config_of(cx, each, depth)) for key, each in value.detail.pairs]
        return _mapping(cx, converted, None, is_whole=value.detail.complete)
    if value.cls.is_builtin("list", "tuple"):
        cls, items = cx.class_named("omegaconf", "ListConfig"), heap.items_of(cx, value)
        held = [config_of(cx, each, depth) for each in items or [iteration.some_element(cx, value)]]
        return heap.new_sequence(
            cx, cls, held, exact=bool(items) and all(_is_a_setting(cx, each) for each in held)
        )
    text = text_of(value)
    if text is not None and (text == "???" or (text.startswith("${") and text.endswith("}"))):
        return UNKNOWN  # It is filled in from elsewhere.
    return without_constants(value) if type(value.detail) is Const else heap.handle(value)


def _of_field(cx: Interpreter, record: Instance | Class, field: records.Field) -> Value:
    stated = field.declared_type(cx)
    held = cx.member(record, field.name) if isinstance(record, Instance) else field.default(cx)
    constant = const_of(held)
    if constant and widen(held) is stated and type(constant) is Const and constant.kind in (int, float, bool):
        return settings.take(
            cx, constant.value, field.name, Basis("default", f"{record.cls.name}'s defaults")
        )
    return held if isinstance(stated, Unknown) else stated


def _get(cx: Interpreter, config: Instance, passed: Arguments) -> Value:
    default = without_constants(passed.get(1, "default_value") or cx.none)
    name = text_of(passed.get(0, "key"))
    found = _entries(cx, config).get(cx.constant(name)) if name else None
    if found is None and name and _is_whole(cx, config) and (usual := passed.get(1, "default_value")):
        return presumed(usual)
    return found or join((default, UNKNOWN))


@model("omegaconf:OmegaConf.create", "omegaconf:OmegaConf.structured")
def _create(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    given = passed.get(0, "obj")
    made = config_of(cx, given) if given else _mapping(cx, (), None)
    return made if _is_a(made, "DictConfig") or _is_a(made, "ListConfig") else None


@model("omegaconf:OmegaConf.load")
def _load(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    file = passed.get(0, "file_")
    plain = configs.load(cx, "omegaconf.OmegaConf.load", paths.spelling(file) or file_behind(cx, file))
    return plain and config_of(cx, plain)


@model("omegaconf:OmegaConf.merge", "omegaconf:OmegaConf.unsafe_merge")
def _merge(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    known = [each for given in passed.positional if _entries(cx, each := config_of(cx, given))]
    return functools.reduce(functools.partial(_merged, cx), known, known[0]) if known else None


def _merged(cx: Interpreter, old: Value, new: Value) -> Value:
    """A dataclass's field keeps its type, since what is merged into it is converted."""
    pairs, schema = _entries(cx, old), _schema(cx, old)
    for key, value in _entries(cx, new).items():
        before = pairs.get(key)
        if before and _is_a(before, "DictConfig") and _is_a(value, "DictConfig"):
            pairs[key] = _merged(cx, before, value)
        elif before is None or schema is None or widen(before) is widen(value):
            pairs[key] = value
        else:
            pairs[key] = without_constants(before)
    is_whole = _is_whole(cx, old) and _is_whole(cx, new)
    return _mapping(cx, pairs.items(), schema or _schema(cx, new), is_whole=is_whole)


def _plain(cx: Interpreter, config: Value, *, as_objects: bool, depth: int = 0) -> Value:
    config = heap.current(cx, config)
    if not isinstance(config, Instance) or depth > MAX_DEPTH:
        return config
    inner = functools.partial(_plain, cx, as_objects=as_objects, depth=depth + 1)
    if as_objects and isinstance(schema := _schema(cx, config), Class):
        return Instance(schema.cls)
    if _is_a(config, "DictConfig"):
        pairs = [(key, inner(each)) for key, each in _entries(cx, config).items()]
        return heap.new_mapping(
            cx, pairs if _is_whole(cx, config) else [(cx.builtin("str"), UNKNOWN), *pairs]
        )
    if not _is_a(config, "ListConfig"):
        return config
    items = heap.items_of(cx, config)
    return heap.new_list(cx, [*map(inner, items or config.args)] or [UNKNOWN], exact=bool(items))


@model("omegaconf:OmegaConf.to_object", "omegaconf:OmegaConf.to_container")
def _to_plain(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    config = passed.get(0, "cfg")
    if (
        config is None
        or passed.get(None, "structured_config_mode")
        or not (_is_a(config, "DictConfig") or _is_a(config, "ListConfig"))
    ):
        return None
    return _plain(cx, config, as_objects=hooks.model_name(callee).endswith("object"))
