"""Find where a string literal ends, and the fields of an f-string, even if it is half typed."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass, field
from typing import NamedTuple

# What Python's tokenizer takes as part of a name: ASCII word characters, and all beyond ASCII.
NAME_CHARACTER = r"[^\x00-/:-@\[-^`{-\x7f]"
STRING_PREFIX = r"(?:[rR][bBfFtT]?|[bBfFtT][rR]?|[uU])?"
CLOSERS = {"(": ")", "[": "]", "{": "}"}
# Words that may come next to a name, where two plain names cannot.
JOINING_WORDS = frozenset([*keyword.kwlist, "match", "case", "type"]) - {"None", "True", "False"}

# Each nested f-string takes two levels. No one writes a dozen, and unclosed ones must not scan for ever.
MAX_FIELD_DEPTH = 24
# An f-string longer than this is taken to end at its first closing quote, as before Python 3.12.
MAX_FIELD_SEARCH = 10_000

_BODIES = {
    "'": re.compile(r"(?>(?:[^'\\\r\n]++|\\\r\n|\\.?)*)", re.DOTALL),
    '"': re.compile(r'(?>(?:[^"\\\r\n]++|\\\r\n|\\.?)*)', re.DOTALL),
    "'''": re.compile(r"(?>(?:[^'\\]++|\\.?|'(?!''))*)", re.DOTALL),
    '"""': re.compile(r'(?>(?:[^"\\]++|\\.?|"(?!""))*)', re.DOTALL),
}
_PREFIX_BEFORE = re.compile(rf"(?<![0-9A-Za-z_]){STRING_PREFIX}\Z")
REST_OF_LINE = re.compile(r"[^\r\n]*")
_BEFORE_AN_OPENER = re.compile(rf"[:=(,]\s*{STRING_PREFIX}\Z")
_PROSE = re.compile(r"""([^\W\d]\w*+)(?!['"])|\s*+([^\W\d]\w*+)[ \t]++([^\W\d]\w*+)(?!['"])""")
_IN_LITERAL = re.compile(r"""[{}\\'"\r\n]""")
_IN_FIELD = re.compile(r"""[][(){}'"#:]|!(?!=)""")
_CONVERSION = re.compile(r"!\w*\s*")


class StringEnd(NamedTuple):
    end: int
    closed: bool
    doubtful: bool  # Text after `end` had a say.


@dataclass(slots=True)
class ReplacementField:
    """`{expression!conversion:spec}` in an f-string or a t-string."""

    start: int
    expression_end: int
    end: int
    closed: bool = False
    conversion: str | None = None
    spec_start: int | None = None
    spec_fields: list[ReplacementField] = field(default_factory=list)


def _prefix_at(text: str, quote_at: int) -> str:
    match = _PREFIX_BEFORE.search(text, max(0, quote_at - 2), quote_at)
    return match.group().lower() if match else ""


def opening_of(literal: str) -> tuple[str, str]:
    """A string's prefix, in lower case, and its quote."""
    quote_at = len(literal) - len(literal.lstrip("bBfFrRtTuU"))
    return literal[:quote_at].lower(), _quote_at(literal, quote_at)


def _quote_at(text: str, quote_at: int) -> str:
    mark = text[quote_at]
    return mark * 3 if text.startswith(mark * 3, quote_at) else mark


def has_fields(prefix: str) -> bool:
    return "f" in prefix or "t" in prefix


def string_end(text: str, quote_at: int, depth: int = 0) -> StringEnd:
    """Where the string that opens at `quote_at` ends. An unclosed one ends with its line."""
    quote = _quote_at(text, quote_at)
    start = quote_at + len(quote)
    prefix = _prefix_at(text, quote_at)
    doubtful = False
    end = -1
    if has_fields(prefix):
        limit = min(len(text), start + MAX_FIELD_SEARCH)
        end, fields = scan_fields(text, start, limit, quote, "r" in prefix, depth)
        doubtful = not text.startswith(quote, end, limit) or not all(each.closed for each in fields)
        if doubtful and depth:
            return StringEnd(end, False, True)
    if doubtful or end < 0:
        end = skip(_BODIES[quote], text, start)
    closed = text.startswith(quote, end)
    if len(quote) == 1:
        return StringEnd(end + closed, closed, doubtful)
    first_line_end = skip(REST_OF_LINE, text, start)
    if closed and first_line_end < end and _BEFORE_AN_OPENER.search(text, max(start, end - 80), end):
        # These quotes may well open the next docstring. They do if no code could follow them.
        closed, doubtful = not _is_prose(text, end + 3), True
    return StringEnd(end + 3, True, doubtful) if closed else StringEnd(first_line_end, False, True)


def skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    """The end of what `pattern` matches at `start`."""
    match = pattern.match(text, start)
    return match.end() if match else start


def _is_prose(text: str, start: int) -> bool:
    match = _PROSE.match(text, start)
    return match is not None and not any(word in JOINING_WORDS for word in match.groups())


def scan_fields(
    text: str, start: int, limit: int, quote: str, raw: bool, depth: int = 0, *, in_spec: bool = False
) -> tuple[int, list[ReplacementField]]:
    """The fields from `start` on, and where the literal text stops. An unclosed field is the last."""
    fields: list[ReplacementField] = []
    position = start
    while match := _IN_LITERAL.search(text, position, limit):
        at, mark = match.start(), match.group()
        position = at + 1
        if mark == "\\":
            if not raw and text.startswith("N{", position):
                position = max(position, text.find("}", position, min(limit, position + 100)) + 1)
            elif not text.startswith(("{", "}"), position):
                position += 2 if text.startswith("\r\n", position) else 1
        elif mark == "{":
            if not in_spec and text.startswith("{", position):
                position += 1
                continue
            fields.append(_scan_field(text, at, limit, quote, raw, depth + 1))
            position = fields[-1].end
            if not fields[-1].closed:
                return position, fields
        elif mark == "}":
            if in_spec:
                return at, fields
        elif text.startswith(quote, at) or (mark in "\r\n" and len(quote) == 1 and not in_spec):
            return at, fields
    return limit, fields


def _scan_field(text: str, start: int, limit: int, quote: str, raw: bool, depth: int) -> ReplacementField:
    position = start + 1
    awaited: list[str] = []
    while depth < MAX_FIELD_DEPTH and (match := _IN_FIELD.search(text, position, limit)):
        at, mark = match.start(), match.group()
        position = at + 1
        if mark in "'\"":
            position, closed, _ = string_end(text, at, depth + 1)
            if not closed or position > limit:
                return ReplacementField(start, at, at)
        elif mark == "#":
            position = skip(REST_OF_LINE, text, at)
        elif mark in CLOSERS:
            awaited.append(CLOSERS[mark])
        elif mark in awaited[-1:]:
            awaited.pop()
        elif mark == "}" and awaited:
            return ReplacementField(start, at, position, closed=True)  # Its expression is left to repair.
        elif mark in ")]":
            return ReplacementField(start, at, at)
        elif not awaited:
            return _finish_field(ReplacementField(start, at, at), text, limit, quote, raw, depth)
    return ReplacementField(start, limit, limit)


def _finish_field(
    found: ReplacementField, text: str, limit: int, quote: str, raw: bool, depth: int
) -> ReplacementField:
    position = found.expression_end
    if conversion := _CONVERSION.match(text, position, limit):
        found.conversion = conversion.group()[1:].strip()
        position = conversion.end()
    if text.startswith(":", position, limit):
        found.spec_start = position + 1
        position, found.spec_fields = scan_fields(text, position + 1, limit, quote, raw, depth, in_spec=True)
    found.closed = text.startswith("}", position, limit) and all(each.closed for each in found.spec_fields)
    found.end = position + found.closed
    return found
