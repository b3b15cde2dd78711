"""Read type parameters (PEP 695 and 696), which the server's own Python may not know."""

from __future__ import annotations

import gast

from livetype.syntax.drafts import Patch
from livetype.syntax.fragments import parse_expression
from livetype.syntax.names import as_name
from livetype.syntax.parsing import Parsing
from livetype.syntax.tokens import Token, outermost, split_at


def take_type_parameters(
    parsing: Parsing, tokens: list[Token], opener: int
) -> tuple[list[Token], list[Patch], list[gast.type_param]]:
    """If `tokens[opener]` is `[`: the other tokens, the edit that removes the list, and its parameters."""
    if opener >= len(tokens) or tokens[opener].text != "[":
        return tokens, [], []
    closer = outermost(tokens, "]", opener + 1)
    start, end = tokens[opener].start, tokens[-1 if closer is None else closer].end
    items = split_at(tokens[opener + 1 : closer], ",")
    if closer is None:
        parsing.report(start, start + 1, "'[' was never closed")
    elif not items[0] or not all(items[:-1]):
        parsing.report(start, end, "expected a type parameter")
    parsing.require((3, 12), start, end, "a type parameter list")
    parameters = [parameter for item in items if item and (parameter := _parameter(parsing, item))]
    rest = [] if closer is None else tokens[closer + 1 :]
    return [*tokens[:opener], *rest], [Patch(start, end, " ")], parameters


def _parameter(parsing: Parsing, tokens: list[Token]) -> gast.type_param | None:
    start, end = tokens[0].start, tokens[-1].end
    stars = tokens[0].text if tokens[0].text in ("*", "**") else ""
    default = bound = None
    if (equals := outermost(tokens, "=")) is not None:
        parsing.require((3, 13), tokens[equals].start, end, "a type parameter default")
        default, tokens = parse_expression(parsing, tokens[equals].end, end), tokens[:equals]
    if not stars and len(tokens) > 1 and tokens[1].text == ":":
        bound, tokens = parse_expression(parsing, tokens[1].end, tokens[-1].end), tokens[:1]
    name = as_name(tokens[-1].text) if len(tokens) == 1 + bool(stars) else None
    if name is None:
        parsing.report(start, end, "invalid type parameter")
        return None
    if not stars:
        return parsing.place(gast.TypeVar(name, bound, default), start, end)
    kind = gast.TypeVarTuple if stars == "*" else gast.ParamSpec
    return parsing.place(kind(name, default), start, end)
