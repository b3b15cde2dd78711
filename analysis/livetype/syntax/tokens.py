"""Split one logical line into tokens. Takes any text: what is not Python becomes a JUNK token."""

from __future__ import annotations

import keyword
import re
from enum import Enum, auto
from typing import NamedTuple

from livetype.syntax.lines import MERGE_MARK
from livetype.syntax.strings import NAME_CHARACTER, STRING_PREFIX, string_end


class Kind(Enum):
    NAME = auto()  # Also None, True, False and the soft keywords.
    KEYWORD = auto()
    NUMBER = auto()
    STRING = auto()
    OPEN_STRING = auto()  # It lacks its closing quote.
    OPERATOR = auto()
    COMMENT = auto()
    JUNK = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int


OPERANDS = frozenset({Kind.NAME, Kind.NUMBER, Kind.STRING, Kind.OPEN_STRING})
OPENERS = frozenset("([{")
CLOSING = frozenset(")]}")
_KEYWORDS = frozenset(keyword.kwlist) - {"None", "True", "False"}
_TOKEN = re.compile(
    rf"""(?>(?:[ \t\f\r\n\ufeff]++|\\(?=[\r\n]))*)(?:
      (?P<STRING>{STRING_PREFIX}['"])
    | (?P<NUMBER>0[xX][0-9a-fA-F_]+|0[bBoO][0-9_]+
        |(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9_]+)?[jJ]?)
    | (?P<NAME>{NAME_CHARACTER}+)
    | (?P<COMMENT>\#[^\r\n]*)
    | (?P<MARK>(?<![^\r\n]){MERGE_MARK}[^\r\n]*)
    | (?P<OPERATOR>\.\.\.|->|!=|(?:\*\*|//|<<|>>|[-+*/%&|^@<>=:])=?|[][(){{}},;.~])
    | (?P<JUNK>.))""",
    re.VERBOSE | re.DOTALL,
)
_KINDS = {**Kind.__members__, "MARK": Kind.JUNK}


def tokenize(text: str, start: int, end: int, *, comments: bool = False) -> list[Token]:
    tokens: list[Token] = []
    while match := _TOKEN.match(text, start, end):
        group = match.lastgroup or "JUNK"
        kind, (first, start) = _KINDS[group], match.span(group)
        if kind is Kind.STRING:
            start, closed, _ = string_end(text, start - 1)
            if start > end or not closed:
                kind, start = Kind.OPEN_STRING, min(start, end)
        word = text[first:start]
        if kind is Kind.NAME and word in _KEYWORDS:
            kind = Kind.KEYWORD
        elif kind is Kind.NAME and not word.isidentifier():
            kind = Kind.JUNK
        if comments or kind is not Kind.COMMENT:
            tokens.append(Token(kind, word, first, start))
    return tokens


def outermost(tokens: list[Token], wanted: str, start: int = 0) -> int | None:
    """The index of the first `wanted` outside brackets and outside a lambda's parameters."""
    depth = lambdas = 0
    for index in range(start, len(tokens)):
        text = tokens[index].text
        if text == wanted and not depth and not lambdas:
            return index
        if text in OPENERS:
            depth += 1
        elif text in CLOSING:
            depth = max(0, depth - 1)
        elif not depth and text == "lambda":
            lambdas += 1
        elif not depth and lambdas and text == ":":
            lambdas -= 1
    return None


def split_at(tokens: list[Token], separator: str) -> list[list[Token]]:
    parts: list[list[Token]] = []
    start = 0
    while (index := outermost(tokens, separator, start)) is not None:
        parts.append(tokens[start:index])
        start = index + 1
    return [*parts, tokens[start:]]
