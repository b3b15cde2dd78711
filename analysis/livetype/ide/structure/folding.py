"""What can be folded. It goes by logical lines and their tokens, so broken code folds as it is indented."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from livetype.ide.results import Fold
from livetype.syntax.lines import Line, logical_lines
from livetype.syntax.tokens import CLOSING, OPENERS, Kind, tokenize
from livetype.text.buffer import line_end, line_start

_REGION = re.compile(r"#\s*(end)?region\b")


def folds(text: str, check: Callable[[], None]) -> list[Fold]:
    """At most one starts on each line: the longest."""
    lines = list(logical_lines(text))
    found = [*_blocks(text, lines), *_imports(text, lines), *_comments(text, lines)]
    for line in lines:
        check()
        if line_end(text, line.code_start) < _end_of(text, line):
            found += _within(text, line)
    longest: dict[int, Fold] = {}
    for fold in sorted(found, key=lambda fold: -fold.end):
        if line_end(text, fold.start) < fold.end:
            longest.setdefault(line_start(text, fold.start), fold)
    return [longest[start] for start in sorted(longest)]


def _end_of(text: str, line: Line) -> int:
    return line.code_start + len(text[line.code_start : line.end].rstrip())


def _blocks(text: str, lines: list[Line]) -> Iterator[Fold]:
    headers: list[Line] = []
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        indent = following.indent if following else -1
        if indent > line.indent:
            headers.append(line)
        while headers and headers[-1].indent >= indent:
            yield Fold(headers.pop().code_start, _end_of(text, line))


def _imports(text: str, lines: list[Line]) -> Iterator[Fold]:
    for (is_import, _), run in groupby(lines, lambda line: (line.word in ("import", "from"), line.indent)):
        if is_import:
            statements = list(run)
            yield Fold(statements[0].code_start, _end_of(text, statements[-1]), "imports")


def _comments(text: str, lines: list[Line]) -> Iterator[Fold]:
    regions: list[int] = []
    gaps = zip(
        [0, *(line.end for line in lines)], [*(line.code_start for line in lines), len(text)], strict=True
    )
    for start, end in gaps:
        run: Fold | None = None
        for token in tokenize(text, start, end, comments=True) if text.find("#", start, end) >= 0 else ():
            mark = _REGION.match(token.text)
            if run and (mark or len(text[run.end : token.end].splitlines()) > 2):
                yield run
                run = None
            if not mark:
                run = Fold(run.start if run else token.start, token.end, "comment")
            elif not mark[1]:
                regions.append(token.start)
            elif regions:
                yield Fold(regions.pop(), token.end, "region")
        if run:
            yield run


def _within(text: str, line: Line) -> Iterator[Fold]:
    """Brackets and strings. A closing bracket that starts its line stays in sight."""
    opened: list[int] = []
    previous_end = line.code_start
    for token in tokenize(text, line.code_start, line.end, comments=True):
        if token.kind is Kind.STRING:
            yield Fold(token.start, token.end)
        elif token.text in OPENERS:
            opened.append(token.start)
        elif token.text in CLOSING and opened:
            yield Fold(opened.pop(), previous_end)
        if token.text not in CLOSING or line_end(text, previous_end) > token.start:
            previous_end = token.end
