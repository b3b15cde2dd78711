"""Read f-strings and t-strings. Python 3.11 misplaces their fields, and rejects the newer forms."""

from __future__ import annotations

import ast
import re

import gast

from livetype.syntax.drafts import Draft, parse_text
from livetype.syntax.fragments import parse_expression
from livetype.syntax.parsing import Parsing
from livetype.syntax.strings import ReplacementField, has_fields, opening_of, scan_fields
from livetype.syntax.tokens import Kind, Token, tokenize

# A chunk with more problems than this is not Python, and each broken field may hold another.
MAX_PROBLEMS = 100

_LINE_BREAK = re.compile(r"\r\n?")
_COMMENT = re.compile(r"#[^\r\n]*")
_ESCAPE_OR_QUOTE = re.compile(r'\\.|["\\]', re.DOTALL)
_NAMED_ESCAPE_OR_BRACES = re.compile(r"\\\\|\\N\{[^}]*\}|\{\{|\}\}?")
_BRACES = re.compile(r"\{\{|\}\}?")


def fill_strings(parsing: Parsing) -> None:
    """Give each unread f-string its values. Those nested in it join the queue."""
    while parsing.unread_strings:
        if len(parsing.problems) > MAX_PROBLEMS:
            parsing.lost_code = True
            return
        node = parsing.unread_strings.pop()
        for token in tokenize(parsing.text, node.start, node.end):
            if token.kind in (Kind.STRING, Kind.OPEN_STRING):
                _Literal(parsing, token).add_to(node)


class _Literal:
    """One of the adjacent literals that make up an f-string."""

    def __init__(self, parsing: Parsing, token: Token) -> None:
        self.parsing, self.token = parsing, token
        self.prefix, self.quote = opening_of(token.text)
        self.start = token.start + len(self.prefix) + len(self.quote)
        self.end = max(self.start, token.end - (len(self.quote) if token.kind is Kind.STRING else 0))

    def add_to(self, node: gast.JoinedStr) -> None:
        parsing, token = self.parsing, self.token
        if token.kind is Kind.OPEN_STRING:
            parsing.report(token.start, token.end, "unterminated string literal")
        if "t" in self.prefix:
            parsing.require((3, 14), token.start, token.end, "a template string")
            object.__setattr__(node, "__class__", gast.TemplateStr)
        fields: list[ReplacementField] = []
        if has_fields(self.prefix):
            _, fields = scan_fields(parsing.text, self.start, self.end, self.quote, "r" in self.prefix)
        self._add_parts(node.values, self.start, self.end, fields, in_spec=False)

    def _add_parts(
        self, values: list[gast.expr], start: int, end: int, fields: list[ReplacementField], in_spec: bool
    ) -> None:
        for field in fields:
            self._add_text(values, self._decode(start, field.start, in_spec), start, field.start)
            self._add_field(values, field, in_spec)
            start = field.end
        self._add_text(values, self._decode(start, end, in_spec), start, end)

    def _add_text(self, values: list[gast.expr], text: str, start: int, end: int) -> None:
        last = values[-1] if values else None
        if text and isinstance(last, gast.Constant):
            last.value, last.end = last.value + text, end
        elif text:
            values.append(self.parsing.place(gast.Constant(text, None), start, end))

    def _add_field(self, values: list[gast.expr], field: ReplacementField, in_spec: bool) -> None:
        parsing, start = self.parsing, field.start + 1
        written = parsing.text[start : field.expression_end]
        conversion = ord(field.conversion) if field.conversion in ("r", "s", "a") else -1
        if not field.closed:
            parsing.report(field.start, start, "f-string: expecting '}'")
        elif field.conversion is not None and conversion < 0:
            parsing.report(field.expression_end, field.end, "f-string: expected 's', 'r' or 'a' after '!'")
        elif self.quote in written or "\\" in written or (len(self.quote) == 1 and "\n" in written):
            parsing.require((3, 12), field.start, field.end, "this quote, backslash or line break in a field")
        code = written
        if "=" in written and (tokens := tokenize(written, 0, len(written))) and tokens[-1].text == "=":
            code = written[: tokens[-1].start]
            written = code + _COMMENT.sub("", written[len(code) :])
            self._add_text(values, _LINE_BREAK.sub("\n", written), field.start, field.start)
            if conversion < 0 and field.spec_start is None:
                conversion = ord("r")
        value = parse_expression(parsing, start, start + len(code))
        spec = None
        if field.spec_start is not None:
            spec = parsing.place(gast.JoinedStr([]), field.spec_start, field.end - field.closed)
            self._add_parts(spec.values, spec.start, spec.end, field.spec_fields, in_spec=True)
        node: gast.expr = gast.FormattedValue(value, conversion, spec)
        if "t" in self.prefix and not in_spec:
            node = gast.Interpolation(value, code.rstrip(), conversion, spec)
        values.append(parsing.place(node, field.start, field.end))

    def _decode(self, start: int, end: int, in_spec: bool) -> str:
        text = _LINE_BREAK.sub("\n", self.parsing.text[start:end])
        is_raw = "r" in self.prefix

        def undouble(match: re.Match[str]) -> str:
            if match[0] == "}":
                self.parsing.report(start, end, "f-string: single '}' is not allowed")
            return match[0] if match[0][0] == "\\" else match[0][0]

        if has_fields(self.prefix) and not in_spec:
            text = (_BRACES if is_raw else _NAMED_ESCAPE_OR_BRACES).sub(undouble, text)
        if is_raw or "\\" not in text:
            return text
        quoted = _ESCAPE_OR_QUOTE.sub(lambda match: match[0].rjust(2, "\\"), text)
        try:
            match parse_text(Draft(quoted, 0, len(quoted), (), '"""', '"""').code).body:
                case [ast.Expr(value=ast.Constant(value=str(value)))]:
                    return value
        except SyntaxError as error:
            self.parsing.report(start, end, error.msg)
        return text
