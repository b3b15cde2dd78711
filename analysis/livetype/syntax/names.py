"""Find where a node's identifier is written. Python's tree keeps only its normalised spelling."""

from __future__ import annotations

import keyword
import re
import unicodedata

import gast

from livetype.syntax.parsing import MISSING
from livetype.syntax.strings import NAME_CHARACTER

_SPACE = r"(?>(?:[ \t\f]|\\\r?\n?)*)"
_NAME = rf"({NAME_CHARACTER}*+)"
DEFINITION = re.compile(rf"(?:async\b{_SPACE})?(?:def|class)(?!{NAME_CHARACTER}){_SPACE}{_NAME}")
_FIRST = re.compile(rf"[*\s]*+{_NAME}")
_AFTER_AS = re.compile(rf"(?>(?:[\s),\\]|#[^\r\n]*+)*)as{_SPACE}{_NAME}")
_MODULE = re.compile(rf"from(?>(?:[ \t.]|\\\r?\n?)*)((?>(?:(?!import\b){NAME_CHARACTER}++\.?)*))")
_REST = re.compile(rf"\*\*\s*{_NAME}(?>(?:[\s,]|#[^\r\n]*+)*)\}}?\Z")
_CHARACTER = re.compile(NAME_CHARACTER)


def as_python_reads(text: str) -> str:
    """With each name in its normal form: to Python, the micro sign and the Greek mu are one letter."""
    return unicodedata.normalize("NFKC", text)


def as_name(written: str) -> str | None:
    """The name that Python reads `written` as, if it is one."""
    name = as_python_reads(written)
    return name if written.isidentifier() and not keyword.iskeyword(name) else None


def name_after_as(text: str, start: int) -> tuple[int, int]:
    match = _AFTER_AS.match(text, start)
    return match.span(1) if match else (start, start)


def identifier_span(node: gast.AST) -> tuple[int, int]:
    """Relative to the node's chunk. A node with no identifier gives its whole span."""
    text, start, end = node.chunk.text, node.start, node.end
    found = None
    match node:
        case gast.Name(id=name) if name == MISSING:
            return start, start
        case gast.Attribute() | gast.alias(asname=str()) | gast.MatchAs(name=str()) | gast.MatchStar():
            first = end
            while first > start and _CHARACTER.match(text, first - 1):
                first -= 1
            return first, end
        case gast.FunctionDef() | gast.AsyncFunctionDef() | gast.ClassDef():
            found = DEFINITION.match(text, start)
        case gast.Name() | gast.keyword(arg=str()) | gast.TypeVar() | gast.ParamSpec() | gast.TypeVarTuple():
            found = _FIRST.match(text, start, end)
        case gast.ImportFrom():
            found = _MODULE.match(text, start, end)
        case gast.MatchMapping(rest=str()):
            found = _REST.search(text, start, end)
        case gast.TypeAlias(name=inner) | gast.ExceptHandler(name=gast.Name() as inner):
            return inner.start, inner.end
    return found.span(1) if found else (start, end)
