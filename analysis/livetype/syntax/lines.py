"""Find logical lines without tokenizing. An unclosed bracket or quote costs only its own statement.

On valid code the lines are exactly Python's: every guess starts from something that valid code cannot hold.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from livetype.syntax.strings import JOINING_WORDS, NAME_CHARACTER, REST_OF_LINE, skip, string_end

CLAUSE_WORDS = frozenset({"elif", "else", "except", "finally"})
HEADER_WORDS = CLAUSE_WORDS | {"async", "class", "def", "for", "if", "try", "while", "with"}
MERGE_MARK = r"(?:<{7}|={7}|>{7}|\|{7})"
# These are never inside brackets.
STATEMENT_WORDS = frozenset(
    {"assert", "break", "class", "continue", "def", "del", "elif", "except", "finally", "global"}
    | {"import", "nonlocal", "pass", "raise", "return", "try", "while", "with"}
)

# One regular expression takes a line within these bounds. A loop takes any other.
QUICK_NESTING = 5
QUICK_LENGTH = 4000
# No one has this many brackets open on a line that is not indented. It bounds the search for a closer.
MAX_NESTING = 32

# A BOM or a NUL takes no width, so that it moves no line out of its block.
BLANKS = " \t\f\ufeff\0"
_BREAK = r"(?:\r\n?|\n)"
_GAP = rf"(?>(?:[{BLANKS}]*+(?>(?:#[^\r\n]*+)?){_BREAK})*)"
_HEAD = rf"{_GAP}([{BLANKS}]*+)(?=({NAME_CHARACTER}++|{MERGE_MARK}|[^#]))"
_SIMPLE = r"""(?<![fFtT])(?<![fFtT][rR])(?:"(?!"")[^"\\\r\n]*+"|'(?!'')[^'\\\r\n]*+')|#[^\r\n]*+"""
# Outside brackets, also strings with escapes, and docstrings whose last quotes cannot be taken for an opener.
_OTHER_STRINGS = "|".join(
    rf"(?<![fFtT])(?<![fFtT][rR])(?:{q}(?!{q}{q})(?>(?:[^{q}\\\r\n]++|\\[^\r\n])*){q}"
    rf"|{q * 3}(?>(?:[^{q}\\:=(,]++|[:=(,](?!\s*+\w{{0,2}}{q * 3})|\\[^:=(,]|{q}(?!{q}{q}))*){q * 3})"
    for q in "'\""
)


def _quick_line() -> re.Pattern[str]:
    nested = ""
    for _ in range(QUICK_NESTING):
        nested = rf"""|[(\[{{](?>(?:[^][(){{}}'"#\\]++{nested}|{_SIMPLE})*)[)\]}}]"""
    code = rf"""(?>(?:[^][(){{}}'"#\\\r\n]++{nested}|{_SIMPLE}|{_OTHER_STRINGS})*)"""
    return re.compile(rf"{_HEAD}{code}(?:\r\n|\n|\r(?=[^\n]))")


_QUICK_LINE = _quick_line()
_LINE_HEAD = re.compile(_HEAD)
_GAP_ONLY = re.compile(_GAP)
_LINE_BREAK = re.compile(_BREAK)
_MARK = re.compile(r"""[][(){}'"#\\\r\n]""")
_LAST_OPERAND = re.compile(r"""(\w+|[])}'"])\s*\Z""")
_UNFINISHED = re.compile(r"(?:[-+*/|&,(\[{]|\band|\bor)\s*\Z")
_PART_OF_HEADER = re.compile(r"(?:[,.:]|\band|\bor)\s*\Z")


class Line(NamedTuple):
    start: int  # Of its indentation.
    code_start: int
    end: int  # After its line break.
    indent: int
    word: str  # Its first word or merge mark, or else its first character.
    doubtful: bool  # Text after `end` had a say in where it ends.

    @property
    def is_merge_mark(self) -> bool:
        return len(self.word) == 7 and self.word[0] in "<=>|"


def indent_width(blanks: str) -> int:
    if blanks.strip(" "):
        blanks = blanks.rpartition("\f")[2].replace("\ufeff", "").replace("\0", "").expandtabs(8)
    return len(blanks)


def skip_blank_lines(text: str, position: int) -> int:
    return skip(_GAP_ONLY, text, position)


def logical_lines(text: str, position: int = 0) -> Iterator[Line]:
    while line := next_line(text, position):
        yield line
        position = line.end


def skip_deeper_lines(text: str, position: int, indent: int, most: int) -> tuple[int, int]:
    """Pass over up to `most` plain lines indented beyond `indent`. Gives where they end, and their number."""
    match = _QUICK_LINE.match
    for count in range(most):
        quick = match(text, position, position + QUICK_LENGTH)
        if quick is None or len(quick[1]) <= indent or quick[1].strip(" "):
            return position, count
        position = quick.end()
    return position, most


def next_line(text: str, position: int) -> Line | None:
    """The first logical line from `position` on, passing over blank lines and comments."""
    quick = _QUICK_LINE.match(text, position, position + QUICK_LENGTH)
    head = quick or _LINE_HEAD.match(text, position)
    if head is None:
        return None
    blanks, word = head.groups()
    start, code_start = head.span(1)
    indent = indent_width(blanks)
    end, doubtful = (quick.end(), False) if quick else _find_end(text, code_start, indent, word)
    return Line(start, code_start, end, indent, word, doubtful)


def _find_end(text: str, position: int, indent: int, word: str) -> tuple[int, bool]:
    depth = 0
    doubtful = False
    code_end = position
    breaks: list[tuple[int, int]] = []  # For each line break in brackets: where code stops, and goes on.
    while match := _MARK.search(text, position):
        at, mark = match.start(), match.group()
        if at > position and not text[position:at].isspace():
            code_end = at
        position = at + 1
        if mark in "'\"":
            position, _, unsure = string_end(text, at)
            code_end = position
            doubtful |= unsure
        elif mark == "#":
            position = skip(REST_OF_LINE, text, at)
        elif mark == "\\":
            position = skip(_LINE_BREAK, text, position)
        elif mark in "\r\n":
            position = skip(_LINE_BREAK, text, at)
            if not depth:
                return position, doubtful
            breaks.append((code_end, position))
            head = _LINE_HEAD.match(text, position)
            if head is None:
                break
            if indent_width(head[1]) <= indent and (depth > MAX_NESTING or _starts_afresh(head, code_end)):
                break
            position = head.end()
        else:
            depth = depth + 1 if mark in "([{" else max(0, depth - 1)
            code_end = position
    else:
        if not depth:
            return len(text), doubtful
        breaks.append((len(text), len(text)))
    return _cut_unclosed(text, breaks, indent, word in HEADER_WORDS), True


def _starts_afresh(head: re.Match[str], code_end: int) -> bool:
    """Whether this line cannot continue the code that stops at `code_end`."""
    text, word = head.string, head[2]
    if word in STATEMENT_WORDS:
        return True
    if word in JOINING_WORDS or not word.isidentifier() or text.startswith(("'", '"'), head.end(2)):
        return False
    last = _LAST_OPERAND.search(text, max(0, code_end - 40), code_end)
    return last is not None and last[1] not in JOINING_WORDS


def _cut_unclosed(text: str, breaks: list[tuple[int, int]], indent: int, is_header: bool) -> int:
    """Where a statement with an unclosed bracket most likely ends, going by its layout."""
    below: list[tuple[int, str]] = []  # The indentation and first word of each line under the first.
    for _, end in breaks[:-1]:
        head = _LINE_HEAD.match(text, end)
        if head is None or (indent_width(head[1]) <= indent and head[2] not in ")]}"):
            break
        below.append((indent_width(head[1]), head[2]))
    body_indent = min((each for each, _ in below if each > indent), default=0)

    def ends_with(index: int, pattern: re.Pattern[str]) -> bool:
        stop = breaks[index][0]
        return pattern.search(text, max(0, stop - 80), stop) is not None

    for index, (line_indent, word) in enumerate(below):
        if word in STATEMENT_WORDS:
            return breaks[index][1]
        # Under a header, the least indented lines are its body, unless they read as more of the header.
        if is_header and line_indent == body_indent and word not in ("and", "or", ")", "]", "}"):
            goes_on = ends_with(index, _UNFINISHED) and ends_with(index + 1, _PART_OF_HEADER)
            if not goes_on or word in HEADER_WORDS:
                return breaks[index][1]
    return breaks[len(below)][1]
