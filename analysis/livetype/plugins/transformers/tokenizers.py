"""Tokenizers: their class, and the keys and shapes of what they encode."""

from __future__ import annotations

from livetype.interp import heap, iteration
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import sizes
from livetype.plugins import described, reading, torch_tensors
from livetype.plugins.transformers import auto, checkpoints, configs
from livetype.types.arguments import Arguments
from livetype.values.kinds import UNKNOWN, Entries, Instance, Value, const_of, text_of
from livetype.values.recipes import Dim

TOKENIZER, ENCODING = "transformers:PreTrainedTokenizerBase", "transformers:BatchEncoding"
_BASES = "transformers.tokenization_utils_base"
_ON_REQUEST = {
    "return_token_type_ids": "token_type_ids",
    "return_attention_mask": "attention_mask",
    "return_special_tokens_mask": "special_tokens_mask",
    "return_offsets_mapping": "offset_mapping",
    "return_overflowing_tokens": "overflow_to_sample_mapping",
    "return_length": "length",
    "text_target": "labels",
}
_PER_TOKEN = ("input_ids", "token_type_ids", "attention_mask", "special_tokens_mask")


def load(cx: Interpreter, passed: Arguments) -> Value:
    """Where the checkpoint and the library's table name different classes, only their base is certain."""
    model_type = str(checkpoints.read(cx, passed, "config.json").get("model_type", ""))
    settings = checkpoints.read(cx, passed, "tokenizer_config.json")
    listed = auto.name_for(cx, model_type, "tokenization") if model_type else ""
    named = {str(each).removesuffix("Fast") for each in (listed, settings.get("tokenizer_class")) if each}
    is_plain = len(named) == 1 and "auto_map" not in settings and _has_one_class_for_each(cx)
    cls = auto.class_named(cx, named.pop(), model_type, "tokenization") if is_plain else None
    return Instance(cls or cx.class_named(_BASES, "PreTrainedTokenizerBase"))


def _has_one_class_for_each(cx: Interpreter) -> bool:
    """Before version 5, what is installed decides between a fast class and a slow one."""
    return cx.world.library.standard_frame("transformers.tokenization_utils_tokenizers") is not None


def encode(cx: Interpreter, tokenizer: Instance, passed: Arguments) -> Value:
    usual = getattr(configs.assigned(cx, tokenizer.cls, "model_input_names"), "elts", ())
    keys = dict.fromkeys(["input_ids", *filter(None, map(reading.text, usual))])
    for keyword, key in _ON_REQUEST.items():
        if (
            (switch := passed.get(None, keyword))
            and (constant := const_of(switch))
            and constant.value is False
        ):
            keys.pop(key, None)
        elif switch:
            keys[key] = None
    ids = _ids(cx, passed)
    pairs = tuple((cx.constant(key), ids if key in _PER_TOKEN else UNKNOWN) for key in keys)
    return heap.create(
        cx, cx.class_named(_BASES, "BatchEncoding"), (cx.builtin("str"), ids), Entries(pairs, passed.is_exact)
    )


def _named(cx: Interpreter, name: str) -> Dim:
    """Each place in the code encodes other texts."""
    node = cx.node
    return torch_tensors.size_named(cx, name, (node.chunk.text, node.start) if node else None)


def _ids(cx: Interpreter, passed: Arguments) -> Value:
    text = heap.current(cx, passed.get(0, "text") or UNKNOWN)
    is_one = isinstance(text, Instance) and text.cls.is_builtin("str")
    is_split = passed.get(None, "is_split_into_words") or passed.get(None, "return_overflowing_tokens")
    kind = passed.get(None, "return_tensors")
    if text_of(kind) == "pt":
        texts = None if is_one or is_split else iteration.exact_items(cx, text)
        count = len(texts) if texts else 1 if is_one and not is_split else _named(cx, "texts")
        cuts = const_of(passed.get(None, "truncation"))
        is_fixed = text_of(passed.get(None, "padding")) == "max_length" and cuts and cuts.value
        length = sizes.formula_of(passed.get(None, "max_length")) if is_fixed else None
        return torch_tensors.tensor(cx, "int64", [count, length.dim if length else _named(cx, "tokens")])
    if text_of(kind) == "np":
        return described.spelt(cx, "numpy.ndarray")
    if kind or is_split or not passed.is_exact or not isinstance(text, Instance):
        return UNKNOWN
    return described.spelt(cx, "list[int]" if is_one else "list[list[int]]")
