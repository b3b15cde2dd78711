"""Parse part of one logical line: as it stands, or else mended. Reports the first problem only."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import gast

from livetype.syntax.convert import convert
from livetype.syntax.drafts import Draft, Patch, TooComplex, parse_text
from livetype.syntax.newest_forms import unwrap_unpackings, wrap_unpackings
from livetype.syntax.parsing import MISSING, PLACEHOLDER, Parsing, SyntaxProblem
from livetype.syntax.repair import mend
from livetype.syntax.strings import has_fields, opening_of
from livetype.syntax.tokens import Kind, Token, tokenize

# Mending is tried again without each of this many tokens around the error.
MAX_DELETIONS = 4


class Wrapping(NamedTuple):
    """The code around a fragment that makes it a whole statement."""

    before: str = ""
    after: str = ""
    is_header: bool = False


_EXPRESSION = Wrapping("_[", "\n]")  # A subscript takes `*rest` and `a := b`, and adds nothing to a span.
_PARENTHESISED = Wrapping("(", "\n)")


def parse_fragment(
    parsing: Parsing, tokens: list[Token], end: int, frame: Wrapping, edits: Sequence[Patch] = ()
) -> list[gast.stmt] | None:
    """The statements that `frame` makes of `tokens`, or None if mending does not help.

    `end` is where anything that they lack is put. Raises TooComplex.
    """
    start = tokens[0].start
    tokens, blanked = _blank_field_strings(tokens)
    edits = [*edits, *blanked, *wrap_unpackings(parsing, tokens)]
    draft = Draft(parsing.text, start, tokens[-1].end, edits, frame.before, frame.after)
    try:
        module = unwrap_unpackings(parse_text(draft.code, parsing.version), draft.code)
        return convert(module.body, draft, parsing)
    except SyntaxError as error:
        problem = _visible(draft.problem(error), tokens)
    parsing.problems.append(problem)
    for repairs in _repairs(tokens, end, frame, problem.start):
        draft = Draft(parsing.text, start, end, [*edits, *repairs], frame.before, frame.after)
        try:
            return parse_mended(parsing, draft)
        except SyntaxError:
            continue
    return None


def parse_mended(parsing: Parsing, draft: Draft) -> list[gast.stmt]:
    """The statements of a draft that holds placeholders. Raises SyntaxError or TooComplex."""
    module = unwrap_unpackings(parse_text(draft.code), draft.code)
    for node in ast.walk(module):
        if isinstance(node, ast.Call):
            _restore_positionals(node)
        if not isinstance(node, ast.Constant):
            _mark_missing_names(node)
    return convert(module.body, draft, parsing)


def parse_expression(parsing: Parsing, start: int, end: int) -> gast.expr:
    tokens = tokenize(parsing.text, start, end)
    if not tokens:
        parsing.report(max(0, start - 1), end, "expected an expression")
        return parsing.missing(end)
    try:
        frame = _EXPRESSION if tokens[0].text == "*" else _PARENTHESISED
        statements = parse_fragment(parsing, tokens, end, frame)
    except TooComplex:
        statements = None
    match statements:
        case [gast.Expr(value=gast.Subscript(slice=gast.Tuple(elts=[only])))] if frame is _EXPRESSION:
            return only
        case [gast.Expr(value=gast.Subscript(slice=value))] if frame is _EXPRESSION:
            return value
        case [gast.Expr(value=value)]:
            return value
    return parsing.missing(start, end)


def _blank_field_strings(tokens: list[Token]) -> tuple[list[Token], list[Patch]]:
    """Stand an empty f-string in for each real one: the server's Python may be too old to read it."""
    kept: list[Token] = []
    edits: list[Patch] = []
    for is_string, group in groupby(tokens, lambda token: token.kind in (Kind.STRING, Kind.OPEN_STRING)):
        run = list(group)
        if is_string and any(has_fields(opening_of(token.text)[0]) for token in run):
            edits.append(Patch(run[0].start, run[-1].end, 'f""'))
            run = [Token(Kind.STRING, 'f""', run[0].start, run[-1].end)]
        kept += run
    return kept, edits


def _visible(problem: SyntaxProblem, tokens: list[Token]) -> SyntaxProblem:
    """Widen an empty span to the nearest token, so that an editor has something to underline."""
    if problem.start < problem.end:
        return problem
    token = next((each for each in tokens if each.end > problem.start), tokens[-1])
    return SyntaxProblem(token.start, token.end, problem.message)


def _repairs(tokens: list[Token], end: int, frame: Wrapping, error_at: int) -> Iterator[list[Patch]]:
    yield []  # It may be only too new for the user's Python.
    yield mend(tokens, end, is_header=frame.is_header)
    nearest = sorted(
        range(frame.is_header, len(tokens)), key=lambda index: abs(tokens[index].start - error_at)
    )
    # Names and dots are what the user is asking about.
    suspects = [
        index for index in nearest if tokens[index].kind is not Kind.NAME and tokens[index].text != "."
    ]
    for index in suspects[:MAX_DELETIONS]:
        rest = [*tokens[:index], *tokens[index + 1 :]]
        yield [
            Patch(tokens[index].start, tokens[index].end, " "),
            *mend(rest, end, is_header=frame.is_header),
        ]


def _restore_positionals(call: ast.Call) -> None:
    """Undo the keyword that mending gives to a positional argument after a keyword argument."""
    call.args += [each.value for each in call.keywords if each.arg == PLACEHOLDER]
    call.keywords = [each for each in call.keywords if each.arg != PLACEHOLDER]


def _mark_missing_names(node: ast.AST) -> None:
    for name, value in ast.iter_fields(node):
        if isinstance(value, str):
            setattr(node, name, value.replace(PLACEHOLDER, MISSING))  # It may be one part of a dotted name.
        elif isinstance(value, list):
            value[:] = (MISSING if each == PLACEHOLDER else each for each in value)
