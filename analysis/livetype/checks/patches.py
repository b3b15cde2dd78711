"""Patches that the run could not apply, since their targets are computed."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.checks import conditions
from livetype.checks.evidence import imported_name, sites
from livetype.index.reading import facts_of_tree, uses_of
from livetype.interp.findings import Finding
from livetype.syntax.nodes import walk
from livetype.syntax.paths import NamedFunction, ancestors
from livetype.syntax.tree import Tree
from livetype.types.declarations import last_name

# The last two are pytest's fixtures, which are chosen by a parameter's name.
_PATCHERS = ("unittest.mock.patch", "mock.patch", "mock.mock.patch", "mocker.patch", "monkeypatch.setattr")
_REST_ON_THEIR_NAMES = ("call-arguments", "missing-attribute")
_ANY_NAME = ""


def may_mend(finding: Finding) -> bool:
    if finding.code == "missing-import":
        return False
    places = sites(finding)
    for site in places:
        path = ancestors(site)
        for holder, name in _unapplied(site.chunk.tree):
            if holder is not None and holder not in path:
                continue
            if name == _ANY_NAME or finding.code not in _REST_ON_THEIR_NAMES:
                return True
            if any(name in conditions.names_behind(each) for each in places):
                return True
    return False


def _unapplied(tree: Tree) -> Iterator[tuple[gast.AST | None, str]]:
    """For each, the code that it covers, or None for all, and the name that it replaces."""
    imports = facts_of_tree(tree).imports
    words = {"patch", "setattr", *(each.alias for each in imports if each.name == "patch" and each.alias)}
    for chunk in tree.body:
        for node in walk(chunk) if uses_of(chunk).mentions(words) else ():
            for name in _targets(node) if isinstance(node, gast.Call) else ():
                parent, *above = ancestors(node)[1:]
                if isinstance(parent, gast.withitem):
                    yield above[0], name
                else:
                    yield parent if isinstance(parent, NamedFunction | gast.ClassDef) else None, name


def _targets(call: gast.Call) -> list[str]:
    dotted = imported_name(call.func)
    patcher, _, form = dotted.rpartition(".")
    given = [
        *call.args,
        *(each.value for each in call.keywords if each.arg in ("target", "attribute", "name")),
    ]
    if patcher in _PATCHERS and form == "multiple":
        return [each.arg or _ANY_NAME for each in call.keywords]
    takes_an_owner = (patcher in _PATCHERS and form == "object") or (
        dotted in _PATCHERS and last_name(call) == "setattr" and len(given) > 2
    )
    target = given[takes_an_owner:][:1] if takes_an_owner or dotted in _PATCHERS else []
    return [_last_part(each) for each in target if not isinstance(each, gast.Constant)]


def _last_part(target: gast.AST) -> str:
    """Of a dotted name, if the expression ends with it."""
    match target:
        case gast.JoinedStr(values=[*_, last]) | gast.BinOp(op=gast.Add(), right=last):
            return _last_part(last)
        case gast.Constant(value=str(text)) if "." in text:
            return text.rpartition(".")[2]
    return _ANY_NAME
