"""The values that an argument is declared to take: those of a `Literal`, and an enum's members."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from livetype.ide.completion.items import ARGUMENT
from livetype.ide.cursor.calls import OpenCall
from livetype.ide.imports.spelling import Speller
from livetype.ide.results import Completion
from livetype.queries.declarations import argument_choices
from livetype.values.kinds import EnumMember, Instance, const_of, text_of

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def string_choices(analysis: Analysis, call: OpenCall) -> list[str]:
    return [text for each in _choices(analysis, call) if (text := text_of(each))]


def value_items(analysis: Analysis, source: Source, call: OpenCall, offset: int) -> Iterator[Completion]:
    choices = _choices(analysis, call)
    for cls in dict.fromkeys(each.cls for each in choices if isinstance(each.detail, EnumMember)):
        speller = Speller(analysis, source, offset)
        if spelt := speller.of_class(cls):
            names = (
                each.detail.name
                for each in choices
                if each.cls is cls and isinstance(each.detail, EnumMember)
            )
            edits = tuple(speller.imports())
            yield from (Completion(f"{spelt}.{name}", "enum member", ARGUMENT, edits=edits) for name in names)
    for each in choices:
        if (constant := const_of(each)) and constant.kind in (str, bytes, int):
            text = repr(constant.value)
            yield Completion(
                text if '"' in text or "\\" in text else text.replace("'", '"'), "constant", ARGUMENT
            )


def _choices(analysis: Analysis, call: OpenCall) -> list[Instance]:
    if call.after_keyword and not call.keyword:
        return []
    callee = analysis.value_while_typing(call.node.func)
    return argument_choices(analysis.interpreter(callee), callee, call.positional, call.keyword)
