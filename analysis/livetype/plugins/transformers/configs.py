"""Configs: objects whose fields come from their arguments, their file and their class's defaults."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import gast

from livetype.interp import cells, construction, heap
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.transformers import auto, building, checkpoints
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments
from livetype.values.kinds import ClassInfo, Instance, Value, text_of

LABELS = ("transformers:PreTrainedConfig", "transformers:PretrainedConfig")
DEFAULT_LABEL_COUNT = 2
_NOT_FIELDS = (
    "pretrained_model_name_or_path", "config", "cache_dir", "revision", "subfolder", "token", "device_map",
    "trust_remote_code", "local_files_only", "force_download",
)  # fmt: skip


def base_class(cx: Interpreter) -> ClassInfo:
    found = (cx.class_named("transformers.configuration_utils", each.partition(":")[2]) for each in LABELS)
    return next((each for each in found if each.frame), cx.builtin("object").cls)


def create(cx: Interpreter, cls: ClassInfo, fields: Mapping[str, Value], *, is_whole: bool) -> Instance:
    """`is_whole` says that nothing else has been set, so that the defaults hold."""
    config = heap.create(cx, cls, (), None)
    for name, value in fields.items():
        heap.set_field(cx, config, own_name(cx, cls, name), value)
    if "num_labels" not in fields and "id2label" in fields:
        labels = heap.entries_of(cx, fields["id2label"])
        heap.set_field(
            cx,
            config,
            "num_labels",
            cx.constant(len(labels.pairs)) if labels and labels.complete else cx.builtin("int"),
        )
    if is_whole:
        cx.write((config.address, building.HAS_DEFAULTS), cx.constant(True))
    return config


def given_fields(passed: Arguments) -> dict[str, Value]:
    return {name: value for name, value in passed.keywords if name not in _NOT_FIELDS}


def load(cx: Interpreter, passed: Arguments, cls: ClassInfo | None) -> Instance:
    stated = checkpoints.read(cx, passed, "config.json")
    model_type = stated.get("model_type")
    is_replaced = "auto_map" in stated and passed.get(None, "trust_remote_code") is not None
    if cls is None and isinstance(model_type, str) and not is_replaced:
        cls = auto.config_class(cx, model_type)
    fields = {
        name: found for name, each in stated.items() if name.isidentifier() and (found := _of_json(cx, each))
    }
    given = given_fields(passed)
    if isinstance(labels := stated.get("id2label"), dict) and "id2label" not in given:
        fields["num_labels"] = cx.constant(len(labels))
    if not passed.is_exact:
        fields = {name: reading.any_like(cx, each) for name, each in fields.items()}
    config = create(cx, cls or base_class(cx), fields | given, is_whole=bool(stated) and passed.is_exact)
    building.note_file(cx, config, stated)
    return config


def _of_json(cx: Interpreter, value: Any) -> Value | None:
    return cx.constant(value) if isinstance(value, str | int | float) else None


def own_name(cx: Interpreter, cls: ClassInfo, name: str) -> str:
    """GPT-2 says `n_embd` for `hidden_size`."""
    node = assigned(cx, cls, "attribute_map")
    pairs = zip(getattr(node, "keys", ()), getattr(node, "values", ()), strict=True)
    return next((reading.text(value) for key, value in pairs if reading.text(key) == name), name)


def assigned(cx: Interpreter, cls: ClassInfo, name: str) -> gast.expr | None:
    """What the nearest of the library's classes assigns to the name, even under an annotation."""
    for base in classes.layout(cx, cls).mro:
        if base.frame and not base.in_workspace and (found := cx.world.library.bindings(base.frame, name)):
            return getattr(found[-1].statement, "value", None)
    return None


def field(cx: Interpreter, config: Value | None, name: str) -> Value | None:
    if not isinstance(config, Instance):
        return None
    name = own_name(cx, config.cls, name)
    held = heap.field(cx, config, name)
    if heap.field(cx, config, cells.SETS_BY_NAME):
        return held and reading.any_like(cx, held)
    if name == "num_labels" and (labels := heap.field(cx, config, "id2label")):
        entries = heap.entries_of(cx, labels)
        count = cx.constant(len(entries.pairs)) if entries and entries.complete else None
        return count if count and held in (None, count) else cx.builtin("int")
    if held is not None or not heap.field(cx, config, building.HAS_DEFAULTS):
        return held
    if name == "num_labels":
        return cx.constant(DEFAULT_LABEL_COUNT)
    default = _default(cx, config.cls, name)
    return cx.constant(default) if type(default) is int else None


def store(cx: Interpreter, config: Instance, name: str, value: Value) -> None:
    """The labels and their number follow each other."""
    if config.address and name in ("id2label", "num_labels"):
        cx.write((config.address, "id2label"), None)
        cx.write((config.address, "num_labels"), None)
    heap.set_field(cx, config, own_name(cx, config.cls, name), value)


def update(cx: Interpreter, config: Instance, passed: Arguments) -> Value:
    entries = heap.entries_of(cx, passed.get(0, "config_dict"))
    for key, value in entries.pairs if entries else ():
        store(cx, config, text_of(key) or "", value)
    if entries is None or not entries.complete:
        for name in heap.field_names(cx, config):
            if held := heap.field(cx, config, name):
                heap.set_field(cx, config, name, reading.any_like(cx, held))
        cx.write((config.address, building.HAS_DEFAULTS), None)
    return cx.none


def _default(cx: Interpreter, cls: ClassInfo, name: str) -> object:
    """A field of the class, or in older versions a parameter of its constructor."""
    if stated := assigned(cx, cls, name):
        return reading.literal(stated)
    for function in construction.functions_of(classes.lookup(cx, cls, "__init__")):
        return next(
            (reading.literal(each.default) for each in arguments.formals(function.node) if each.name == name),
            None,
        )
    return None


def model_type(cx: Interpreter, config: Value | None) -> str:
    if not isinstance(config, Instance) or config.cls.in_workspace:
        return ""
    return reading.text(assigned(cx, config.cls, "model_type"))
