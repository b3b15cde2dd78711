"""Text that is code or a pattern: `eval`, `exec`, `re` and `struct`. Code is analysed, never run."""

from __future__ import annotations

import re

import gast

from livetype.interp import folding, heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.syntax.nodes import flatten
from livetype.syntax.tree import Tree
from livetype.types.arguments import Arguments
from livetype.values.kinds import Instance, Value, text_of

_PACKED = {"bytes": "csp", "float": "efd", "bool": "?"}  # Any other code of `struct` is an int.
_TEXT = "the text"  # That a pattern or a code object was compiled from.
_FLAGS = "the flags"
# A match on constants is tried only where it cannot take long: no repeated group, and at most two repeats.
MAX_MATCHED_TEXT = 100
_MAY_BACKTRACK = re.compile(r"\)[*+{]|(?:[*+{].*){3}|(?:[?|].*){8}|\[\[")
_GROUP_OR_LOOKALIKE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(\((?!\?)|\(\?P<)")


@model("compile")
def _compile(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if (text := text_of(passed.get(0))) is None or len(passed.values()) != 3:
        return None
    return _holding(cx, cx.standard("types", "CodeType"), text)


@model("re:compile")
def _compile_pattern(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    text = text_of(passed.get(0))
    if text is None:
        return None
    made = _holding(cx, cx.standard("re", "Pattern", cx.builtin("str")), text)
    cx.write((made.address, _FLAGS), passed.get(1, "flags"))
    return made


def _holding(cx: Interpreter, compiled: Instance, text: str) -> Instance:
    made = heap.create(cx, compiled.cls, compiled.args, None)
    cx.write((made.address, _TEXT), cx.constant(text))
    return made


def _text(cx: Interpreter, value: Value | None) -> str | None:
    return text_of(heap.field(cx, value, _TEXT) or value) if isinstance(value, Instance) else None


@model(*(f"re:{owner}{name}" for owner in ("", "Pattern.") for name in ("split", "sub")))
def _fold(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """As when a model's sizes are parsed out of a constant string."""
    name = hooks.model_name(callee).rpartition(".")[2].removeprefix("re:")
    pattern, texts = _text(cx, passed.get(0)), [text_of(each) for each in passed.positional[1:]]
    if pattern is None or passed.keywords or not passed.is_exact or len(texts) != 1 + (name == "sub"):
        return None
    if not all(each is not None and len(each) <= MAX_MATCHED_TEXT for each in (pattern, *texts)):
        return None
    if _MAY_BACKTRACK.search(pattern) or _has_flags(cx, passed.positional[0]):
        return None
    try:
        return folding.apply(cx, getattr(re, name), pattern, *texts)
    except re.error:
        return None


def _has_flags(cx: Interpreter, pattern: Value) -> bool:
    return isinstance(pattern, Instance) and heap.field(cx, pattern, _FLAGS) is not None


@model("re:findall", "re:Pattern.findall")
def _find_all(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if (pattern := _text(cx, passed.get(0))) is None:
        return None
    if folded := _fold(cx, callee, passed):
        return folded
    groups, text = sum(map(bool, _GROUP_OR_LOOKALIKE.findall(pattern))), cx.builtin("str")
    return heap.new_list(cx, [heap.new_tuple(cx, [text] * groups) if groups > 1 else text], exact=False)


@model("_struct:unpack", "_struct:unpack_from")
def _unpack(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    layout = text_of(passed.get(0))
    if layout is None or re.search(r"\d{3}[^sx\d]", layout):
        return None
    items: list[Value] = []
    for count, code in re.findall(r"(\d*)([A-Za-wyz?])", layout):
        kind = next((name for name, codes in _PACKED.items() if code in codes), "int")
        items += [cx.builtin(kind)] * (1 if code in "sp" else int(count or 1))
    return heap.new_tuple(cx, items)


@model("eval", "exec")
def _run(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """Only with the caller's own variables, and only code that defines nothing."""
    text, node = _text(cx, passed.get(0)), cx.node
    if text is None or node is None or len(passed.values()) > 1 or len(text) > folding.MAX_TEXT:
        return None
    if cx.frame.in_library or re.search(r"\b(?:def|class|lambda|eval|exec|return|yield)\b", text):
        return None
    if (_run, text) not in node.chunk.memo:
        node.chunk.memo[_run, text] = list(flatten(Tree(text.strip(), owner=cx.frame.tree.owner).body))
    body = node.chunk.memo[_run, text]
    with cx.guarded():
        if hooks.model_name(callee).endswith("eval"):
            is_expression = len(body) == 1 and isinstance(body[0], gast.Expr)
            return cx.evaluate(body[0].value) if is_expression else None
        if cx.frame.kind == "module":
            cx.run_block(body)
    return cx.none
