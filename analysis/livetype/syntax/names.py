"""Find where a node's identifier is written. Python's tree keeps only its normalised spelling."""

from __future__ import annotations

import keyword
import re
import string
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
_ASCII_WORD = frozenset(string.ascii_letters + string.digits + "_")  # A BOM may come before a name.


def as_python_reads(text: str) -> str:
    """With each name in its normal form: to Python, the micro sign and the Greek mu are one letter."""
    if text.isascii():
        return text
    # One odd character would send a whole file down the slow path.
    return "\n".join(
        [each if each.isascii() else unicodedata.normalize("NFKC", each) for each in text.split("\n")]
    )


def as_name(written: str) -> str | None:
    """The name that Python reads `written` as, if it is one."""
    name = as_python_reads(written)
    return name if written.isidentifier() and not keyword.iskeyword(name) else None


def has_word(text: str, name: str) -> bool:
    """Whether `name` stands in `text` other than as a part of a longer name."""
    at = text.find(name)
    while at >= 0:
        if not (_CHARACTER.match(text, at + len(name)) or (at and text[at - 1] in _ASCII_WORD)):
            return True
        at = text.find(name, at + 1)
    return False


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
