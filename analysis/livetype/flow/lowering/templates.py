"""Names that are put together at run time, as in `getattr(self, "visit_" + type(node).__name__)`."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

CLASS_NAME, ANY_TEXT = "\0", "\1"
_FIELD = re.compile(r"%s|\{\w*\}")


class Pattern(NamedTuple):
    text: str  # With the two marks above in place of what is not spelt out.
    case: str = ""  # The method of `str` that is applied.


def pattern(node: ast.AST, spelt: Mapping[str, ast.expr]) -> Pattern:
    def read(*parts: ast.AST) -> Pattern:
        found = [pattern(each, spelt) for each in parts]
        return Pattern("".join(each.text for each in found), max((each.case for each in found), default=""))

    match node:
        case ast.Constant(value=str(text)):
            return Pattern(text)
        case ast.Attribute(attr="__name__"):
            return Pattern(CLASS_NAME)
        case ast.Name(id=name) if name in spelt:
            return pattern(spelt[name], {key: each for key, each in spelt.items() if key != name})
        case ast.FormattedValue(value=value) | ast.Tuple(elts=[value]):
            return read(value)
        case ast.JoinedStr(values=parts):
            return read(*parts)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return read(left, right)
        case (
            ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod(), right=value)
            | ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format"), args=[value])
        ):
            inner = read(value)
            return inner._replace(text=inner.text.join(_FIELD.split(text)))
        case ast.Call(func=ast.Attribute(value=value, attr="lower" | "upper" as case), args=[]):
            return Pattern(getattr(read(value).text, case)(), case)
    return Pattern(ANY_TEXT)
