"""Whether a file in a folder with no `__init__.py` hides the module of its name from those beside it.

It does if they are run as scripts, and not if the folder is imported as a namespace package.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import gast

from livetype.project.sources import Source
from livetype.syntax.nodes import walk
from livetype.syntax.tree import Tree


def hides(neighbour: Path, name: str, importer: Source) -> bool:
    try:
        theirs = _nodes(Tree(neighbour.read_text(encoding="utf-8", errors="replace")))
    except OSError:  # It has not been saved yet.
        return True
    own, top = _nodes(importer.tree), importer.package.partition(".")[0]
    if not {"", top}.isdisjoint(_imported(own)) or not {"", top, name}.isdisjoint(_imported(theirs)):
        return False
    if any(isinstance(each, gast.Constant) and each.value == "__main__" for each in own):
        return True
    taken = set(_taken(own, name)) - {"*"}
    return not taken or not taken.isdisjoint(_bound(theirs))


def _nodes(tree: Tree) -> list[gast.AST]:
    return [node for chunk in tree.body for node in walk(chunk)]


def _imported(nodes: list[gast.AST]) -> Iterator[str]:
    """The top-level names. That of a relative import is empty."""
    for node in nodes:
        if isinstance(node, gast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, gast.ImportFrom):
            yield "" if node.level else (node.module or "").partition(".")[0]


def _taken(nodes: list[gast.AST], module: str) -> Iterator[str]:
    spelt = {each.asname or module for each in nodes if isinstance(each, gast.alias) and each.name == module}
    for node in nodes:
        if isinstance(node, gast.ImportFrom) and node.module == module:
            yield from (each.name for each in node.names)
        elif isinstance(node, gast.Attribute) and getattr(node.value, "id", None) in spelt:
            yield node.attr


def _bound(nodes: list[gast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, gast.FunctionDef | gast.AsyncFunctionDef | gast.ClassDef):
            yield node.name
        elif isinstance(node, gast.alias):
            yield node.asname or node.name
        elif isinstance(node, gast.Name) and isinstance(node.ctx, gast.Store):
            yield node.id
