"""Signature help: the overloads of the call around the cursor, and the parameter being typed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from livetype.ide.cursor.calls import OpenCall, accepts, clashes, documented, open_call
from livetype.ide.cursor.lexing import place_at
from livetype.ide.cursor.targets import last_name
from livetype.ide.display.markdown import render_docstring
from livetype.ide.display.presentation import signature_pieces, signature_text
from livetype.ide.results import SignatureHelp, SignatureLabel
from livetype.values.facts import Signature

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def signature_help(analysis: Analysis, source: Source, offset: int) -> SignatureHelp | None:
    tree = source.tree
    place = place_at(tree, offset)
    calls = (open_call(tree, bracket, offset) for bracket in reversed(place.brackets))
    call = next(filter(None, calls), None)
    if call is None or place.inside == "comment":
        return None
    callee = analysis.value_while_typing(call.node.func)
    signatures, prose = documented(analysis, callee, last_name(call.node.func))
    if not signatures:
        return None
    active = min(range(len(signatures)), key=lambda index: _misfit(signatures[index], call))
    markdown = render_docstring(prose)
    # NumPy has functions with dozens of overloads, and each would carry a copy of the docstring.
    labels = (_label(each, call, markdown if at == active else "") for at, each in enumerate(signatures))
    return SignatureHelp(tuple(labels), active)


def _misfit(signature: Signature, call: OpenCall) -> tuple[bool, bool, int, bool, int]:
    positional = max(call.positional, len(call.node.args))
    keywords = call.keywords | {call.keyword} if call.keyword else call.keywords
    is_full = _active_parameter(signature, call) is None
    # Until a keyword is written, the next argument is likelier to be one more positional.
    has_room = bool(keywords) or accepts(signature, call.positional + 1, keywords)
    lacks = sum(
        each.kind == "keyword" and each.default is None and each.name not in keywords
        for each in signature.parameters
    )
    fits = accepts(signature, positional, keywords)
    return not fits, is_full, clashes(signature, call.node), not has_room, lacks


def _label(signature: Signature, call: OpenCall, markdown: str) -> SignatureLabel:
    spans = []
    position = len(signature.name) + len("(")
    for text, is_parameter in signature_pieces(signature):
        if is_parameter:
            spans.append((position, position + len(text)))
        position += len(text) + len(", ")
    label = signature_text(signature.name, signature, signature.returns, width=None)
    return SignatureLabel(label, tuple(spans), _active_parameter(signature, call), markdown)


def _active_parameter(signature: Signature, call: OpenCall) -> int | None:
    for index, parameter in enumerate(signature.parameters):
        by_name = parameter.kind in ("either", "keyword")
        if call.keyword:
            is_active = by_name and parameter.name == call.keyword
        elif call.after_keyword or parameter.kind == "keyword":
            is_free = parameter.kind == "keyword" or index >= call.positional
            is_active = by_name and is_free and parameter.name not in call.keywords
        else:
            is_active = index == call.positional or parameter.kind == "star"
        if is_active or parameter.kind == "double-star":
            return index
    return None
