"""Read facts off syntax trees. Comments and docstrings leave no trace in them.

Python's own tree is built several times faster than ours, so it is read wherever the text is valid.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from livetype.index.chunk_index import ChunkIndex
from livetype.index.facts import AT_IMPORT, Facts, Import, Uses
from livetype.syntax.chunks import Chunk
from livetype.syntax.drafts import TooComplex, parse_text
from livetype.syntax.memos import per_chunk
from livetype.syntax.parsing import NEWEST_VERSION
from livetype.syntax.tree import Tree

_CHANGE_IN_PLACE = frozenset(
    {
        "append",
        "appendleft",
        "add",
        "update",
        "extend",
        "setdefault",
        "insert",
        "pop",
        "remove",
        "clear",
        "put",
    }
)
_DOTTED_NAME = re.compile(r"[^\W\d][\w.:]{0,200}")
_FUNCTIONS = ("FunctionDef", "AsyncFunctionDef")
_LEAVES = frozenset({"ctx", "op", "ops", "type_comment"})


@per_chunk
def facts_of(chunk: Chunk) -> Facts:
    body = None if chunk.is_parsed or chunk.nested else _parsed(chunk.text)
    return _read(chunk.statements if body is None else body)


@per_chunk
def uses_of(chunk: Chunk) -> Uses:
    """In all of its scopes together."""
    return facts_of(chunk).uses


def facts_of_tree(tree: Tree) -> Facts:
    known = tree.memo.get(facts_of_tree)
    if known is None or known[0] is not tree.body:
        known = tree.memo[facts_of_tree] = tree.body, _read(tree.body)
    facts: Facts = known[1]
    return facts


def facts_of_text(text: str) -> Facts:
    body = _parsed(text)
    return _read(Tree(text, version=NEWEST_VERSION).body if body is None else body)


def _parsed(text: str) -> list[ast.stmt] | None:
    try:
        return parse_text(f"if 1:\n{text}" if text[:1] in (" ", "\t") else text, NEWEST_VERSION).body
    except (SyntaxError, TooComplex):
        return None


def _read(body: Iterable[Any]) -> Facts:
    reader = _Reader()
    reader.outside_functions(body, "")
    reader.facts.scopes = {name: Uses.of_all(parts) for name, parts in reader.parts.items()}
    return reader.facts


class _Reader:
    """It goes by the names of node classes, which the two kinds of tree share."""

    def __init__(self) -> None:
        self.facts = Facts()
        self.parts: defaultdict[str, list[Uses]] = defaultdict(list)

    def outside_functions(self, body: Iterable[Any], owner: str) -> None:
        """`owner` is the qualified name of the class around the statements, if any."""
        for node in body:
            kind, prefix = type(node).__name__, owner and f"{owner}."
            if kind == "Chunk":
                self._include(facts_of(node), owner)
            elif kind in _FUNCTIONS:
                self._at_import(node.decorator_list, [prefix + node.name] if node.decorator_list else [])
                self.parts[prefix + node.name].append(self._uses([node.args, node.returns, *node.body]))
            elif kind == "ClassDef":
                name = prefix + node.name
                self.facts.bases[name] = [_last_name(each) for each in node.bases]
                self._at_import([*node.decorator_list, *node.bases, *node.keywords], [name])
                self.outside_functions(node.body, name)
            else:
                children = _children(node)
                blocks = [each for each in children if _is_block(each)]
                header = [each for each in children if not _is_block(each)] if blocks else [node]
                targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
                targets = [part for each in targets for part in getattr(each, "elts", None) or [each]]
                bound = [prefix + each.id for each in targets if type(each).__name__ == "Name"]
                self._at_import(header, [*bound, owner] if owner else bound)
                self.outside_functions(blocks, owner)

    def _at_import(self, nodes: list[Any], made: list[str]) -> None:
        uses = self._uses(nodes)
        self.parts[AT_IMPORT].append(uses)
        self._made_from(made, uses.calls | uses.reads)

    def _made_from(self, made: Iterable[str], names: Iterable[str]) -> None:
        for each in made:
            self.facts.made_from[each] = sorted({*self.facts.made_from.get(each, ()), *names})

    def _include(self, inner: Facts, owner: str) -> None:
        prefix = owner and f"{owner}."
        for name, uses in inner.scopes.items():
            self.parts[name and prefix + name].append(uses)
        for name, names in inner.made_from.items():
            self._made_from(filter(None, (prefix + name, owner)), names)
        self.facts.bases |= {prefix + name: bases for name, bases in inner.bases.items()}
        self.facts.imports += inner.imports

    def _uses(self, stack: list[Any]) -> Uses:
        columns: tuple[set[str], ...] = tuple(set() for _ in Uses._fields)
        calls, reads, strings, stores, changes, globals_ = columns
        stack, nested = list(stack), []
        while stack:
            node = stack.pop()
            kind = type(node).__name__
            if kind == "Constant":
                if type(node.value) is str and _DOTTED_NAME.fullmatch(node.value):
                    strings.update(re.split("[.:]", node.value))
            elif kind == "Call" and type(node.func).__name__ in ("Name", "Attribute"):
                receiver = getattr(node.func, "value", None)
                calls.add(name := _last_name(node.func))
                if receiver is not None and (name in _CHANGE_IN_PLACE or _relabels(name, node)):
                    changes.add(_root_path(receiver))
                stack += (receiver, *node.args, *node.keywords)
            elif kind == "Chunk":
                nested.append(uses_of(node))
                self.facts.imports += facts_of(node).imports
            elif kind in ("Import", "ImportFrom"):
                self.facts.imports += _imports(node)
            elif kind == "Global":
                globals_.update(node.names)
            elif node is not None and not (kind == "Expr" and type(node.value).__name__ == "Constant"):
                if kind == "Call":
                    calls.add(_last_name(node.func))
                context = type(getattr(node, "ctx", None)).__name__
                if context == "Load" and kind in ("Name", "Attribute"):
                    reads.add(_last_name(node))
                elif context in ("Store", "Del") and kind in ("Attribute", "Subscript"):
                    owner = getattr(node.value, "id", "")
                    if kind == "Attribute":
                        stores.add(f"{owner}.{node.attr}")
                    if kind == "Subscript" or not owner:
                        changes.add(_root_path(node.value))
                stack += _children(node)
        changes.discard("")
        own = Uses(*(frozenset(each) if each else _NOTHING for each in columns))
        return Uses.of_all([own, *nested])


_NOTHING: frozenset[str] = frozenset()


def _children(node: Any) -> list[Any]:
    found: list[Any] = []
    for name in node._fields:
        value = None if name in _LEAVES else getattr(node, name, None)
        if type(value) is list:
            found += [each for each in value if isinstance(each, ast.AST)]
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


def _is_block(node: Any) -> bool:
    return isinstance(node, ast.stmt | ast.excepthandler) or type(node).__name__ == "match_case"


def _last_name(node: Any) -> str:
    if type(node).__name__ == "Subscript":
        return _last_name(node.value)
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _root_path(node: Any) -> str:
    """`a.b` for `a.b[0].c`, and `a` for `a[0].c`. Empty unless it starts at a variable."""
    attribute = ""
    while (kind := type(node).__name__) in ("Attribute", "Subscript"):
        attribute, node = f".{node.attr}" if kind == "Attribute" else "", node.value
    return node.id + attribute if kind == "Name" else ""


def _imports(node: Any) -> list[Import]:
    if type(node).__name__ == "Import":
        return [Import(0, each.name, "", each.asname or "") for each in node.names]
    return [Import(node.level or 0, node.module or "", each.name, each.asname or "") for each in node.names]


def _imports_in(chunk: Chunk) -> Iterable[Import]:
    return set(facts_of(chunk).imports) if "import" in chunk.text else ()


imported_modules = ChunkIndex(_imports_in)  # Anywhere in a tree. After an edit it reads only the new chunks.


def _relabels(name: str, call: Any) -> bool:
    is_about_labels = name.startswith(("rename", "reset_", "set_", "eval"))
    return is_about_labels and any(each.arg == "inplace" for each in call.keywords)
