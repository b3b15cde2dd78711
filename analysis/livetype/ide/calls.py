"""The call around the cursor, its callee's signatures, and which of them the arguments fit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import gast

from livetype.ide.docstring_signatures import split_signatures
from livetype.ide.lexing import Bracket
from livetype.ide.targets import last_name
from livetype.syntax.tokens import tokenize
from livetype.syntax.tree import Tree
from livetype.values.facts import Signature

if TYPE_CHECKING:
    from livetype.infer.analysis import Analysis
    from livetype.values.kinds import Value

_ARGUMENT_HEAD = re.compile(r"(?:\s|#.*)*+(?:(\w+)\s*=(?!=)|(\*+))?")


@dataclass(frozen=True, slots=True)
class OpenCall:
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
    """A callable's signatures, and its docstring less any signature lines."""
    signatures = analysis.signatures(callee)
    written, prose = split_signatures(analysis.docstring(callee), signatures[0].name if signatures else name)
    return (written if written and all(map(_says_nothing, signatures)) else signatures), prose


def call_signatures(analysis: Analysis, call: gast.Call) -> Sequence[Signature]:
    callee = analysis.value_of(call.func)
    signatures = analysis.signatures(callee)
    # Only now is the docstring worth a question to the worker.
    if all(map(_says_nothing, signatures)):
        return documented(analysis, callee, last_name(call.func))[0]
    return signatures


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
    """The first that takes the call's arguments and needs no more, else the first that takes them."""
    keywords = frozenset(each.arg for each in call.keywords if each.arg)

    def misfit(index: int) -> tuple[bool, bool]:
        lacks = any(
            parameter.default is None and parameter.name not in keywords and "star" not in parameter.kind
            for parameter in signatures[index].parameters[len(call.args) :]
        )
        return not accepts(signatures[index], len(call.args), keywords), lacks

    return min(range(len(signatures)), key=misfit)
