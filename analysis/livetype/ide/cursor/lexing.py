"""What the tokens alone say about a place: in a comment, in a string, or inside which brackets."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from livetype.syntax.lines import HEADER_WORDS, indent_width, logical_lines
from livetype.syntax.strings import ReplacementField, has_fields, opening_of, scan_fields
from livetype.syntax.tokens import CLOSING, OPENERS, Kind, Token, tokenize
from livetype.syntax.tree import Tree
from livetype.text.buffer import line_start


@dataclass(slots=True)
class Bracket:
    opener: str
    items: list[int]  # Where each comma-separated item starts. The first follows the opener.
    lambdas: int = 0  # How many lambdas are still listing their parameters.

    @property
    def offset(self) -> int:
        return self.items[0] - 1


@dataclass(slots=True)
class Place:
    inside: Literal["code", "comment", "string"] = "code"
    since: int = 0  # Where the comment, or the string's contents, begin.
    brackets: list[Bracket] = field(default_factory=list)  # Those still open, outermost first.
    tokens: list[Token] = field(default_factory=list)  # The statement's so far, without comments.


def place_at(tree: Tree, offset: int) -> Place:
    """Reads one chunk, never the file."""
    text, chunk = tree.text, tree.chunk_at(offset)
    this_line = line_start(text, offset)
    base = chunk.tree_offset if chunk else 0
    lines = takewhile(lambda line: base + line.start <= offset, logical_lines(chunk.text if chunk else ""))
    if line := max(lines, key=lambda line: line.start, default=None):
        place = Place()
        _scan(place, text, base + line.code_start, offset, line.word in HEADER_WORDS)
        # A bracket that is never closed still holds the blank lines that are indented under it.
        is_held = place.brackets and indent_width(text[this_line:offset]) > line.indent
        if this_line < base + line.end or is_held:
            return place
    place = Place()
    _scan(place, text, this_line, offset, is_header=False)
    return place


def word_start(text: str, offset: int) -> int:
    while offset and ("a" + text[offset - 1]).isidentifier():
        offset -= 1
    return offset


def word_end(text: str, offset: int) -> int:
    while offset < len(text) and ("a" + text[offset]).isidentifier():
        offset += 1
    return offset


def _scan(place: Place, text: str, start: int, end: int, is_header: bool) -> None:
    brackets = place.brackets
    for token in tokenize(text, start, end, comments=True):
        word = token.text
        if token.kind is Kind.COMMENT:
            if token.end == end:
                place.inside, place.since = "comment", token.start
            continue
        place.tokens.append(token)
        if token.kind is Kind.OPEN_STRING and token.end == end:
            _enter_string(place, text, token)
        elif word in OPENERS:
            brackets.append(Bracket(word, [token.end]))
        elif not brackets:
            if word == ";" or (word == ":" and is_header):
                place.tokens, is_header = [], False
        elif word in CLOSING:
            brackets.pop()
        elif word == "lambda":
            brackets[-1].lambdas += 1
        elif word == ":" and brackets[-1].lambdas:
            brackets[-1].lambdas -= 1
        elif word == "," and not brackets[-1].lambdas:
            brackets[-1].items.append(token.end)


def _enter_string(place: Place, text: str, token: Token) -> None:
    """The token was cut at the cursor, which is in its text or in one of its fields."""
    prefix, quote = opening_of(token.text)
    contents = token.start + len(prefix) + len(quote)
    fields = scan_fields(text, contents, len(text), quote, "r" in prefix)[1] if has_fields(prefix) else []
    if (holder := _field_at(fields, token.end)) is None:
        place.inside, place.since = "string", contents
    else:
        place.brackets.append(Bracket("{", [holder.start + 1]))
        _scan(place, text, holder.start + 1, token.end, is_header=False)


def _field_at(fields: list[ReplacementField], offset: int) -> ReplacementField | None:
    for each in fields:
        if each.start < offset and (offset <= each.expression_end or not (each.closed or each.spec_start)):
            return each
        if inner := _field_at(each.spec_fields, offset):
            return inner
    return None
