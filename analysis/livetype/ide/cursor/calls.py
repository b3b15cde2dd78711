"""The call around the cursor, its callee's signatures, and which of them the arguments fit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import gast

from livetype.ide.cursor.docstring_signatures import split_signatures
from livetype.ide.cursor.lexing import Bracket
from livetype.ide.cursor.targets import last_name
from livetype.syntax.tokens import tokenize
from livetype.syntax.tree import Tree
from livetype.values.facts import Signature

if TYPE_CHECKING:
    from livetype.queries.analysis import Analysis
    from livetype.values.kinds import Value

_SCALARS = frozenset({"SupportsIndex", "bool", "bytes", "float", "int", "str"})
_SEQUENCE = re.compile(r"(?:Sequence|Iterable|[Ll]ist|[Tt]uple)\[[^][]*\]")
_ARGUMENT_HEAD = re.compile(r"(?>(?:\s|#[^\r\n]*)*)(?:(\w+)\s*=(?!=)|(\*+))?")


class OpenCall(NamedTuple):
    node: gast.Call
    positional: int  # How many positional arguments come before the one at the cursor.
    keywords: frozenset[str]  # Those given, before and after the cursor, but not at it.
    after_keyword: bool
    keyword: str | None  # Of the argument at the cursor.


def open_call(tree: Tree, bracket: Bracket, offset: int) -> OpenCall | None:
    """The call that `bracket` opens, if it opens one. Counts in the text, which repair may have cut."""
    node = _call_opened_at(tree, bracket.offset) if bracket.opener == "(" else None
    if node is None:
        return None
    heads = [head for start in bracket.items if (head := _ARGUMENT_HEAD.match(tree.text, start, offset))]
    before = {head[1] for head in heads[:-1] if head[1]}
    after = {each.arg for each in node.keywords if each.arg and tree.span(each)[0] > offset}
    positional = sum(not head[1] and not head[2] for head in heads[:-1])
    return OpenCall(node, positional, frozenset(before | after), bool(before), heads[-1][1])


def _call_opened_at(tree: Tree, parenthesis: int) -> gast.Call | None:
    for node in reversed(tree.path_at(parenthesis)):
        if isinstance(node, gast.Call) and adjoins(tree, node.func, parenthesis):
            return node
    return None


def adjoins(tree: Tree, operand: gast.AST, mark: int) -> bool:
    """Whether the dot or the bracket at `mark` is the next thing after `operand` and its parentheses."""
    end = tree.span(operand)[1]
    return end <= mark and all(token.text == ")" for token in tokenize(tree.text, end, mark))


def documented(analysis: Analysis, callee: Value, name: str) -> tuple[Sequence[Signature], str]:
    """The signatures of what is called by `name`, and its docstring less any signature lines."""
    signatures = _signatures(analysis, callee, name)
    own_name = signatures[0].name if signatures else name
    written, prose = split_signatures(analysis.docstring(callee), own_name)
    return (written if written and all(map(_says_nothing, signatures)) else signatures), prose


def call_signatures(analysis: Analysis, call: gast.Call, callee: Value) -> Sequence[Signature]:
    name = last_name(call.func)
    signatures = _signatures(analysis, callee, name)
    # Only if they say nothing is the docstring worth a question to the worker.
    return documented(analysis, callee, name)[0] if all(map(_says_nothing, signatures)) else signatures


def _signatures(analysis: Analysis, callee: Value, name: str) -> list[Signature]:
    return [
        replace(each, name=name) if name and each.name in ("", "__call__", "<lambda>") else each
        for each in analysis.signatures(callee)
    ]


def _says_nothing(signature: Signature) -> bool:
    return [parameter.kind for parameter in signature.parameters] == ["star", "double-star"]


def accepts(signature: Signature, positional: int, keywords: frozenset[str]) -> bool:
    """Whether there is room for these arguments. More may still be needed."""
    kinds = [parameter.kind for parameter in signature.parameters]
    places = sum(kind in ("positional", "either") for kind in kinds)
    free = signature.parameters[min(positional, places) :]
    named = {parameter.name for parameter in free if parameter.kind in ("either", "keyword")}
    return (positional <= places or "star" in kinds) and (keywords <= named or "double-star" in kinds)


def best_overload(signatures: Sequence[Signature], call: gast.Call) -> int:
    """The first that takes the call's arguments and needs no more, else the one that comes nearest."""
    keywords = frozenset(each.arg for each in call.keywords if each.arg)

    def misfit(index: int) -> tuple[bool, bool, int]:
        signature = signatures[index]
        lacks = any(
            parameter.default is None and parameter.name not in keywords and "star" not in parameter.kind
            for parameter in signature.parameters[len(call.args) :]
        )
        return not accepts(signature, len(call.args), keywords), lacks, clashes(signature, call)

    return min(range(len(signatures)), key=misfit)


def clashes(signature: Signature, call: gast.Call) -> int:
    """How many arguments plainly are not what their annotation says. Overloads mostly differ in that way."""
    given = {each.arg: each.value for each in call.keywords}
    placed = (each.name for each in signature.parameters if each.kind in ("positional", "either"))
    given.update(zip(placed, call.args, strict=False))
    return sum(
        _clash(each.annotation, given[each.name]) for each in signature.parameters if each.name in given
    )


def _clash(annotation: str, argument: gast.AST) -> bool:
    constant = repr(argument.value) if isinstance(argument, gast.Constant) else None
    if annotation == "None":
        return constant != "None"
    if choices := re.fullmatch(r"(?:L|Literal)\[([^][]*)\]", annotation):
        return constant is not None and constant not in choices[1].replace('"', "'").split(", ")
    if constant is not None and _SEQUENCE.fullmatch(annotation):
        return isinstance(argument, gast.Constant) and isinstance(argument.value, int | float)
    return isinstance(argument, gast.Tuple | gast.List | gast.Dict) and annotation in _SCALARS
