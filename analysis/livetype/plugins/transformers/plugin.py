"""Hands each question to the module that knows that kind of object."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVarTuple

from livetype.interp import heap, hooks, members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.transformers import auto, changes, configs, models, tokenizers
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.kinds import UNKNOWN, Class, ClassInfo, Function, Instance, Value, const_of, text_of
from livetype.values.models import Wrapper

_AUTO_MODEL = "transformers:_BaseAutoModelClass"
_MOVES = ("to", "cuda", "cpu", "eval", "train", "requires_grad_", "half", "float", "double", "bfloat16")

_Held = TypeVarTuple("_Held")


class Transformers(Plugin):
    computes = True
    has_plain_values = True

    def instantiate(self, cx: Interpreter, made: Class, passed: Arguments) -> Value | None:
        if made.cls.in_workspace or not cx.is_live:
            return None
        if reading.is_a(cx, made, *configs.LABELS):
            is_whole = passed.is_exact and not passed.positional
            return configs.create(cx, made.cls, dict(passed.keywords), is_whole=is_whole)
        is_model = reading.is_a(cx, made, models.MODEL)
        return models.create(cx, made.cls, passed.get(0, "config"), "float32") if is_model else None

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        if not isinstance(callee, Instance) or classes.users_member(cx, callee.cls, "__call__"):
            return None
        if reading.is_a(cx, callee, tokenizers.TOKENIZER):
            return tokenizers.encode(cx, callee, passed)
        return models.call(cx, callee, passed) if reading.is_a(cx, callee, models.MODEL) else None

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        if owner.cls.in_workspace:
            return None
        if isinstance(owner, Class):
            return _loader(cx, owner, name)
        if reading.is_a(cx, owner, *configs.LABELS):
            return _of_config(cx, owner, name)
        if reading.is_a(cx, owner, tokenizers.ENCODING):
            entries = heap.entries_of(cx, owner)
            found = dict(entries.pairs).get(cx.constant(name)) if entries else None
            return hooks.native(_itself, owner) if name == "to" else found
        if not reading.is_a(cx, owner, models.MODEL):
            return None
        if name == "resize_token_embeddings":
            return _like(cx, owner, name, models.resized, owner)
        if name in _MOVES:
            return _like(cx, owner, name, models.moved, owner, name)
        inner = models.part(cx, owner, name)
        if inner is None and owner.address and changes.may_follow(cx, owner, name):
            models.forget_shapes(cx, owner)
        return inner

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        entries = heap.entries_of(cx, owner) if reading.is_a(cx, owner, tokenizers.ENCODING) else None
        return [name for key, _ in entries.pairs if (name := text_of(key))] if entries else ()

    def store(self, cx: Interpreter, owner: Instance, name: str, value: Value) -> bool:
        if owner.cls.in_workspace:
            return False
        if reading.is_a(cx, owner, *configs.LABELS):
            configs.store(cx, owner, name, value)
            return True
        if reading.is_a(cx, owner, models.MODEL) and name != "config":
            keeps_ranks = reading.is_a(cx, value, "torch:Linear") or const_of(value) is not None
            (models.forget_sizes if keeps_ranks else models.forget_shapes)(cx, owner)  # It may be a new head.
        return False


PLUGIN = Transformers()


def _like(
    cx: Interpreter,
    owner: Instance | Class,
    name: str,
    function: Callable[[Interpreter, *_Held, Arguments], Value],
    *held: *_Held,
) -> Value | None:
    """A modelled call, with the signature and the docstring of the real member."""
    member = classes.lookup(cx, owner.cls, name)
    return Wrapper(hooks.native(function, *held), members.bind(cx, member, owner)) if member else None


def _of_config(cx: Interpreter, config: Instance, name: str) -> Value | None:
    if config.address and name in ("update", "update_from_string"):
        return _like(cx, config, name, configs.update, config)
    if name != "id2label":
        return configs.field(cx, config, name)
    if config.address and changes.may_follow(cx, config, name, holds_layers=False):
        configs.store(cx, config, "num_labels", cx.builtin("int"))
    return cx.builtin("dict", cx.builtin("int"), cx.builtin("str"))


def _itself(cx: Interpreter, value: Value, passed: Arguments) -> Value:
    return heap.handle(value)


def _loader(cx: Interpreter, owner: Class, name: str) -> Value | None:
    if name == "from_config" and reading.is_a(cx, owner, _AUTO_MODEL):
        return _like(cx, owner, name, _from_config, owner.cls)
    if name != "from_pretrained":
        return None
    if owner.cls.name == "AutoTokenizer":
        return _like(cx, owner, name, tokenizers.load)
    if owner.cls.name == "AutoConfig" or reading.is_a(cx, owner, *configs.LABELS):
        return _like(cx, owner, name, _load_config, None if owner.cls.name == "AutoConfig" else owner.cls)
    if reading.is_a(cx, owner, _AUTO_MODEL, models.MODEL):
        return _like(cx, owner, name, _load_model, owner.cls)
    return (
        _like(cx, owner, name, _itself, Instance(owner.cls))
        if reading.is_a(cx, owner, tokenizers.TOKENIZER)
        else None
    )


def _load_config(cx: Interpreter, cls: ClassInfo | None, passed: Arguments) -> Value:
    return UNKNOWN if passed.get(None, "return_unused_kwargs") else configs.load(cx, passed, cls)


def _model(cx: Interpreter, cls: ClassInfo, config: Value | None, dtype: str | None) -> Value:
    if classes.derives_from(cx, cls, _AUTO_MODEL):
        chosen = auto.model_class(cx, cls, configs.model_type(cx, config))
        if chosen is None:
            return models.of_any_kind(cx, cls, config)
        cls = chosen
    return models.create(cx, cls, config, dtype)


def _from_config(cx: Interpreter, cls: ClassInfo, passed: Arguments) -> Value:
    config = passed.get(0, "config")
    is_stated = (
        models.dtype_given(passed)
        or configs.field(cx, config, "dtype")
        or configs.field(cx, config, "torch_dtype")
    )
    return _model(cx, cls, config, None if is_stated else "float32")


def _load_model(cx: Interpreter, cls: ClassInfo, passed: Arguments) -> Value:
    """Versions differ in whether they keep a checkpoint's dtype, unless that is float32."""
    if passed.get(None, "output_loading_info"):
        return UNKNOWN
    config = passed.get(None, "config") or configs.load(cx, passed, None)
    saved = text_of(configs.field(cx, config, "dtype") or configs.field(cx, config, "torch_dtype"))
    return _model(cx, cls, config, saved if saved == "float32" and not models.dtype_given(passed) else None)
