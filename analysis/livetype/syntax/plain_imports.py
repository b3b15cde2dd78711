"""Find a name that a text only imports and reads. Makes no chunks, which cost several times as much."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

from livetype.syntax.drafts import TooComplex, parse_text
from livetype.text.buffer import line_starts


class PlainImport(NamedTuple):
    module: str
    level: int
    starts: list[int]  # Of each place where the name stands.


def plain_import(text: str, name: str) -> PlainImport | None:
    """None if the word is anywhere but in one `from` import at the top level, and in reads of the variable.

    Nothing else can then bind it, so no scope need be worked out.
    """
    if not text.isascii() or name.startswith("__"):  # It may have other spellings, or be mangled.
        return None
    try:
        body = parse_text(text).body
    except (SyntaxError, TooComplex):
        return None
    imports = [
        statement
        for statement in body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
        if alias.name == name and alias.asname is None
    ]
    if len(imports) != 1:
        return None
    word = re.escape(name)
    starts = [match.start() for match in re.finditer(rf"{word}(?<!\w{word})\b", text)]
    line_offsets = line_starts(text)
    lines = [bisect_right(line_offsets, each) for each in starts]
    is_whole = 1 + _count_reads(body, name, lines) == len(starts)
    return PlainImport(imports[0].module or "", imports[0].level, starts) if is_whole else None


def _count_reads(body: list[ast.stmt], name: str, lines: list[int]) -> int:
    """Only nodes that span one of the lines are entered."""
    count, stack = 0, list[Any](body)
    while stack:
        node = stack.pop()
        if type(node) is ast.Name:
            count += node.id == name and type(node.ctx) is ast.Load
        elif type(node) is list:
            stack += node
        elif isinstance(node, ast.AST):
            fields = vars(node)
            first, last = fields.get("lineno"), fields.get("end_lineno", 0)
            if first is None or bisect_left(lines, first) < bisect_right(lines, last):
                stack += fields.values()
            else:
                stack += fields.get("decorator_list", ())
    return count
