"""Read what Python 3.15 added: lazy imports, unpacking in comprehensions, and `+` in patterns.

Every server reads these here, since 3.15's own parser accepts them whichever version it is told to follow.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from itertools import pairwise

from livetype.syntax.drafts import Patch
from livetype.syntax.parsing import Parsing
from livetype.syntax.tokens import CLOSING, OPENERS, Kind, Token, outermost

_VERSION = (3, 15)
# A draft has `[_livetype_unpack_(*x) for x in xs]`.
_UNPACK = "_livetype_unpack_"
_BEFORE_A_PATTERN = frozenset({"case", "(", "[", "{", ",", "|", "=", ":"})


def has_newest_forms(module: ast.Module, text: str) -> bool:
    may_have = "lazy" in text or ("case" in text and "+" in text) or ("for" in text and "*" in text)
    return sys.version_info >= _VERSION and may_have and any(map(_is_newest_form, ast.walk(module)))


def _is_newest_form(node: ast.AST) -> bool:
    match node:
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return isinstance(node.elt, ast.Starred)
        case ast.DictComp():
            return node.value is None
        case ast.match_case():
            return any(isinstance(each, ast.UAdd) for each in ast.walk(node.pattern))
    return bool(getattr(node, "is_lazy", False))


def without_lazy(parsing: Parsing, tokens: list[Token]) -> list[Token]:
    """A lazy import binds what a plain one does. The word stays outside the statement's span."""
    if tokens[0].text != "lazy" or len(tokens) < 2 or tokens[1].text not in ("import", "from"):
        return tokens
    parsing.require(_VERSION, tokens[0].start, tokens[0].end, "a lazy import")
    return tokens[1:]


def drop_pattern_signs(parsing: Parsing, tokens: list[Token]) -> list[Patch]:
    """For the tokens of a `case` header: `+1` matches what `1` does."""
    pattern = tokens[: outermost(tokens, "if")]
    edits = []
    for before, sign, number in zip(pattern, pattern[1:], pattern[2:], strict=False):
        if sign.text == "+" and number.kind is Kind.NUMBER and before.text in _BEFORE_A_PATTERN:
            parsing.require(_VERSION, sign.start, number.end, "a plus sign in a pattern")
            edits.append(Patch(sign.start, sign.end, " "))
    return edits


def wrap_unpackings(parsing: Parsing, tokens: list[Token]) -> list[Patch]:
    """Make a call of each comprehension's starred item. `unwrap_unpackings` undoes it in the tree."""
    edits = []
    for star, clause in _unpackings(tokens):
        parsing.require(_VERSION, star.start, star.end, "unpacking in a comprehension")
        edits.append(Patch(star.start, star.start, f"{_UNPACK}("))
        edits.append(Patch(clause.start, clause.end, f") {clause.text}"))
    return edits


def _unpackings(tokens: list[Token]) -> Iterator[tuple[Token, Token]]:
    """Each star that opens a comprehension, and the keyword that ends its item."""
    stars: list[Token | None] = []  # For each open bracket, while it is in a starred first item.
    for token, following in pairwise(tokens):
        if token.text in OPENERS:
            is_star = following.text == "*" or (token.text, following.text) == ("{", "**")
            stars.append(following if is_star else None)
        elif stars and token.text in CLOSING:
            stars.pop()
        elif stars and (star := stars[-1]) and token.text in (",", "for", "async"):
            stars[-1] = None
            if token.text != ",":
                yield star, token


def unwrap_unpackings(module: ast.Module, code: str) -> ast.Module:
    """As in 3.15's tree, the item is a `Starred`, or else a dict comprehension's key with no value."""
    for node in ast.walk(module) if _UNPACK in code else ():
        if not isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            continue
        match node.elt:
            case ast.Call(func=ast.Name(id=name), args=[starred]) if name == _UNPACK:
                node.elt = starred
            case ast.Call(func=ast.Name(id=name), keywords=[mapping]) if name == _UNPACK:
                object.__setattr__(node, "__class__", ast.DictComp)
                vars(node).update(key=mapping.value, value=None)
    return module
