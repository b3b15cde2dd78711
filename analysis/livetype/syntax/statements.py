"""Parse one logical line on its own: simple statements, a decorator, or the header of a block."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import gast

from livetype.syntax.drafts import Draft, Patch, TooComplex
from livetype.syntax.fragments import Wrapping, parse_expression, parse_fragment, parse_mended
from livetype.syntax.generics import take_type_parameters
from livetype.syntax.lines import HEADER_WORDS, Line
from livetype.syntax.names import as_name
from livetype.syntax.newest_forms import drop_pattern_signs, without_lazy
from livetype.syntax.parsing import PLACEHOLDER, STORE, Parsing
from livetype.syntax.strings import REST_OF_LINE, skip
from livetype.syntax.tokens import CLOSING, OPENERS, OPERANDS, Kind, Token, outermost, split_at, tokenize

# A literal with more items than this is data. Parsing it would take seconds and tell us nothing.
MAX_COMMAS = 20_000
# How much of a line that cannot be mended is searched for expressions to keep.
MAX_SALVAGED = 20

_BLOCK = Wrapping("", ":pass", is_header=True)
_FRAMES = {
    "elif": _BLOCK._replace(before="if 1:pass\n"),
    "except": _BLOCK._replace(before="try:pass\n"),
    "match": _BLOCK._replace(after=":\n case _:pass"),
    "case": _BLOCK._replace(before="match 1:\n "),
}
_BLANKS = re.compile(r"[ \t]*")
_ASSIGNED = re.compile(r"([^\W\d]\w*)[ \t]*(?::[^=\r\n]*)?=(?!=)")


@dataclass(slots=True)
class Header:
    word: str  # Without any `async`.
    start: int
    end: int
    node: gast.AST | None  # With an empty body. None for `else`, `try` and `finally`.
    body: list[gast.stmt] = field(default_factory=list)  # What follows the colon on the same line.
    salvaged: list[gast.stmt] = field(default_factory=list)  # Expressions from a header beyond repair.
    is_star: bool = False  # `except*`
    is_broken: bool = False


def is_data(text: str, start: int, end: int) -> bool:
    return end - start > MAX_COMMAS and text.count(",", start, end) > MAX_COMMAS


def parse_line(
    parsing: Parsing, line: Line, *, has_body: bool, in_match: bool
) -> Header | gast.expr | list[gast.stmt]:
    """A header, a decorator's expression, or simple statements."""
    if line.word not in HEADER_WORDS and is_data(parsing.text, line.code_start, line.end):
        return _pass_over(parsing, line.code_start, len(parsing.text[: line.end].rstrip()))
    tokens = tokenize(parsing.text, line.code_start, line.end)
    if not tokens:
        return []
    end = skip(_BLANKS, parsing.text, tokens[-1].end)
    if line.word == "@":
        return parse_expression(parsing, tokens[0].end, end)
    if _is_header(tokens, has_body, in_match):
        return _parse_header(parsing, tokens, end)
    return _parse_simple(parsing, tokens, end)


def _is_header(tokens: list[Token], has_body: bool, in_match: bool) -> bool:
    word = tokens[0].text
    if word == "async":
        return len(tokens) > 1 and tokens[1].text in ("def", "for", "with")
    if word in ("match", "case"):
        is_plain = len(tokens) > 1 and tokens[1].kind in OPERANDS
        return has_body or is_plain or (in_match and word == "case")
    return word in HEADER_WORDS


def _parse_simple(parsing: Parsing, tokens: list[Token], end: int) -> list[gast.stmt]:
    statements: list[gast.stmt] = []
    parts = split_at(tokens, ";")
    if not all(parts[:-1]):
        parsing.report(tokens[0].start, tokens[-1].end, "invalid syntax")
    for part in filter(None, parts):
        part_end = end if part is parts[-1] else part[-1].end
        try:
            if part[0].text == "type" and len(part) > 1 and part[1].kind is Kind.NAME:
                parsed = _parse_alias(parsing, part, part_end)
            else:
                parsed = parse_fragment(parsing, without_lazy(parsing, part), part_end, Wrapping())
        except TooComplex:
            parsed = _pass_over(parsing, part[0].start, part_end)
        if parsed is None:
            target = _pass_over(parsing, part[0].start, part_end)
            if isinstance(target[0], gast.Assign):
                target[0].end = target[0].value.start = target[0].value.end = target[0].targets[0].end
                parsed = [*target, *_salvage(parsing, part[1:])]
            else:
                parsed = _salvage(parsing, part) or target
        statements += parsed
    return statements


def _parse_alias(parsing: Parsing, tokens: list[Token], end: int) -> list[gast.stmt] | None:
    start = tokens[0].start
    parsing.require((3, 12), start, tokens[0].end, "the type statement")
    rest, edits, parameters = take_type_parameters(parsing, tokens[1:], 1)
    match parse_fragment(parsing, rest, end, Wrapping(), edits):
        case [gast.Assign(targets=[gast.Name() as name], value=value) as assignment]:
            end = assignment.end
        case [gast.Expr(value=gast.Name() as name)]:
            parsing.report(start, end, "expected '='")
            name.ctx, value = STORE, parsing.missing(end)
        case other:
            parsing.report(start, end, "invalid syntax")
            return other
    return [parsing.place(gast.TypeAlias(name, parameters, value), start, end)]


def _pass_over(parsing: Parsing, start: int, end: int) -> list[gast.stmt]:
    """A statement whose value is unknown. If it assigns to a name, it still does."""
    assigned = _ASSIGNED.match(parsing.text, start, min(end, skip(REST_OF_LINE, parsing.text, start)))
    if assigned is None:
        parsing.lost_code = True
        return [parsing.place(gast.Expr(parsing.missing(start, end)), start, end)]
    name = parsing.place(gast.Name(assigned[1], STORE, None, None), *assigned.span(1))
    return [parsing.place(gast.Assign([name], parsing.missing(assigned.end(), end), None), start, end)]


def _salvage(parsing: Parsing, tokens: list[Token]) -> list[gast.stmt]:
    """The chains such as `a.b(c).` in a line that cannot be mended, each as a statement."""
    parsing.lost_code = True
    reported = len(parsing.problems)
    statements: list[gast.stmt] = []
    index = attempts = 0
    while index < len(tokens) and attempts < MAX_SALVAGED:
        first, index = index, index + 1
        if tokens[first].kind is not Kind.NAME:
            continue
        index = _chain_end(tokens, index)
        if index > first + 1:
            attempts += 1
            value = parse_expression(parsing, tokens[first].start, tokens[index - 1].end)
            if isinstance(value, gast.Name):
                index = first + 1  # The fault is inside: look there.
            else:
                statements.append(parsing.place(gast.Expr(value), value.start, value.end))
    del parsing.problems[reported:]
    return statements


def _chain_end(tokens: list[Token], index: int) -> int:
    depth = 0
    for token in tokens[index:]:
        if token.text in OPENERS:
            depth += 1
        elif depth:
            depth -= token.text in CLOSING
        elif token.text != "." and not (token.kind is Kind.NAME and tokens[index - 1].text == "."):
            break
        index += 1
    return index


def _parse_header(parsing: Parsing, tokens: list[Token], end: int) -> Header:
    reported = len(parsing.problems)
    words = 2 if tokens[0].text == "async" else 1
    header = Header(tokens[words - 1].text, tokens[0].start, end, None)
    colon = outermost(tokens, ":")
    if colon is None and tokens[-1].text == ":":
        colon = len(tokens) - 1  # A bracket is still open.
    inline: list[Token] = []
    head_end = end
    if colon is not None:
        head_end, header.end = tokens[colon].start, tokens[colon].end
        tokens, inline = tokens[:colon], tokens[colon + 1 :]
    if header.word in ("else", "try", "finally"):
        if len(tokens) > 1:
            parsing.report(tokens[1].start, tokens[-1].end, "expected ':'")
            header.salvaged = _salvage(parsing, tokens)
    else:
        _parse_head(parsing, header, tokens, words, head_end)
    if colon is None and len(parsing.problems) == reported:
        parsing.report(tokens[-1].start, tokens[-1].end, "expected ':'")
    header.is_broken = len(parsing.problems) > reported
    if inline:
        header.body = _parse_simple(parsing, inline, end)
    return header


def _parse_head(parsing: Parsing, header: Header, tokens: list[Token], words: int, end: int) -> None:
    word, frame = header.word, _FRAMES.get(header.word, _BLOCK)
    edits: list[Patch] = []
    parameters: list[gast.type_param] = []
    if word in ("def", "class"):
        tokens, edits, parameters = take_type_parameters(parsing, tokens, words + 1)
    elif word == "case":
        edits = drop_pattern_signs(parsing, tokens)
    elif word == "except":
        header.is_star = len(tokens) > 1 and tokens[1].text == "*"
        edits = _bracket_exceptions(parsing, tokens[1 + header.is_star :])
    try:
        statements = parse_fragment(parsing, tokens, end, frame, edits)
    except TooComplex:
        statements, parsing.lost_code = None, True
    else:
        if statements is None:
            header.salvaged = _salvage(parsing, tokens[words + (word in ("def", "class")) :])
    if statements is None:
        statements = _parse_bare_head(parsing, tokens, words, frame)
    match word, statements[0]:
        case "elif", gast.If(orelse=[node]):
            header.node = node
        case "except", gast.Try(handlers=[clause]) | gast.TryStar(handlers=[clause]):
            header.node = clause
        case "case", gast.Match(cases=[case]):
            header.node = case
        case _, gast.FunctionDef() | gast.AsyncFunctionDef() | gast.ClassDef() as definition:
            header.node, definition.type_params = definition, parameters
        case _, other:
            header.node = other


def _bracket_exceptions(parsing: Parsing, tokens: list[Token]) -> list[Patch]:
    """`except A, B:` (PEP 758)."""
    if outermost(tokens, ",") is None or outermost(tokens, "as") is not None:
        return []
    start, end = tokens[0].start, tokens[-1].end
    parsing.require((3, 14), start, end, "listing exceptions without parentheses")
    return [Patch(start, start, "("), Patch(end, end, ")")]


def _parse_bare_head(parsing: Parsing, tokens: list[Token], words: int, frame: Wrapping) -> list[gast.stmt]:
    """The header with nothing in it but its keyword and, for a definition, its name."""
    word, first, name = tokens[words - 1].text, tokens[0], PLACEHOLDER
    if word in ("def", "class") and len(tokens) > words:
        name = as_name(tokens[words].text) or PLACEHOLDER
    rest = {"for": f" in {PLACEHOLDER}", "def": f"(*{PLACEHOLDER})"}.get(word, "")
    bare = f"{' '.join(each.text for each in tokens[:words])} {name}{rest}"
    draft = Draft(parsing.text, first.start, first.start, (), frame.before + bare, frame.after)
    return parse_mended(parsing, draft)
