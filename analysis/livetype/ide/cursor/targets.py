"""What the word under the cursor is: a variable, an attribute, a keyword, or a part of an import."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import gast

from livetype.ide.cursor.lexing import place_at, word_end, word_start
from livetype.index.bindings import DEFINITIONS, FUNCTIONS
from livetype.syntax.names import as_python_reads

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.values.kinds import Value

# `imported` is the `b` of `from a import b`, and `module` any piece of its `a`.
Role: TypeAlias = Literal["name", "attribute", "keyword", "imported", "module", "string"]

_NAMED = (gast.MatchAs, gast.MatchStar, gast.TypeVar, gast.TypeVarTuple, gast.ParamSpec)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")


class Target(NamedTuple):
    source: Source
    path: list[gast.AST]
    role: Role
    name: str
    start: int
    end: int
    module: str = ""  # The module that is named, or imported from, less its leading dots.
    level: int = 0

    @property
    def node(self) -> gast.AST:
        return self.path[-1]

    @property
    def call(self) -> gast.Call | None:
        """The call of this name, or the one that this keyword belongs to."""
        parent = self.path[-2] if len(self.path) > 1 else None
        if isinstance(parent, gast.Call) and (parent.func is self.node or self.role == "keyword"):
            return parent
        return None

    @property
    def writes(self) -> bool:
        node = self.node
        if isinstance(node, gast.Name | gast.Attribute):
            return not isinstance(node.ctx, gast.Load)
        if isinstance(node, gast.alias):
            if node.asname:
                return self.role == "name"
            return self.role == "imported" or "." not in self.module
        return isinstance(node, (*DEFINITIONS, *_NAMED, gast.MatchMapping))


def target_at(source: Source, offset: int) -> Target | None:
    tree, text = source.tree, source.tree.text
    start, end = word_start(text, offset), word_end(text, offset)
    name = as_python_reads(text[start:end])
    path = tree.path_at(start) if name.isidentifier() else []
    if not path:
        return None
    node = path[-1]
    if isinstance(node, gast.alias | gast.ImportFrom | gast.Global | gast.Nonlocal | gast.pattern):
        # Their words are no nodes, so a comment in their midst would pass for one.
        if place_at(tree, start).inside != "code":
            return None
        if isinstance(node, gast.alias | gast.ImportFrom):
            return _import_target(Target(source, path, "name", name, start, end))
    role = _role(source, path, name, start, end)
    return role and Target(source, path, role, name, start, end)


def targets_named(source: Source, name: str, within: gast.AST | None = None) -> Iterator[Target]:
    """Every use of a word, whatever it means there. Parses only the chunks that hold it."""
    text = source.tree.text
    span = source.tree.span(within) if within else (0, len(text))
    # A word beyond ASCII may be another spelling of the name.
    patterns = [re.compile(re.escape(name)), *(() if text.isascii() else [_BEYOND_ASCII])]
    starts = {word_start(text, match.start()) for each in patterns for match in each.finditer(text, *span)}
    for start in sorted(starts):
        is_named = as_python_reads(text[start : word_end(text, start)]) == name
        if is_named and (target := target_at(source, start)):
            yield target


def target_value(analysis: Analysis, target: Target) -> Value:
    node = target.node
    if target.role == "keyword" and isinstance(node, gast.keyword):
        return analysis.value_of(node.value)
    if target.role == "module":
        return analysis.module(target.module, target.source, target.level)
    if isinstance(node, (gast.Name, gast.Attribute, gast.alias, *DEFINITIONS)):
        return analysis.value_of(node)
    if (owner := receiver(analysis, target)) is not None:
        return analysis.attribute(owner, target.name)
    return analysis.name_value(target.source, target.path, target.name)


def receiver(analysis: Analysis, target: Target) -> Value | None:
    """What the target is a member of."""
    if target.role == "imported":
        return analysis.module(target.module, target.source, target.level)
    if isinstance(target.node, gast.Attribute):
        return analysis.value_of(target.node.value)
    if isinstance(target.node, gast.MatchClass):
        return analysis.value_of(target.node.cls)
    return None


def last_name(node: gast.AST) -> str:
    """The `b` of `b`, `a.b` or `a.b(...)`."""
    node = node.func if isinstance(node, gast.Call) else node
    return node.id if isinstance(node, gast.Name) else node.attr if isinstance(node, gast.Attribute) else ""


def _role(source: Source, path: list[gast.AST], name: str, start: int, end: int) -> Role | None:
    node, tree = path[-1], source.tree
    if isinstance(node, gast.Name):
        return "name" if node.id == name and tree.name_span(node)[0] == start else None
    if isinstance(node, gast.Attribute):
        return "attribute" if node.attr == name and tree.span(node)[1] == end else None
    if isinstance(node, gast.keyword):
        return "keyword" if node.arg == name and tree.span(node)[0] == start else None
    if isinstance(node, DEFINITIONS):
        return "name" if tree.name_span(node) == (start, end) else None
    if isinstance(node, gast.MatchClass):
        return "attribute" if name in node.kwd_attrs else None
    if isinstance(node, gast.Constant):
        is_code = isinstance(node.value, str) and (
            (node.value == name and _is_exported(path))
            or (tree.text[start - 1] != "." and _is_annotation(path) and name in node.value)
        )
        return "name" if is_code else None
    spelt = (*getattr(node, "names", ()), getattr(node, "name", None), getattr(node, "rest", None))
    return "name" if name in spelt else None


def _is_exported(path: Sequence[gast.AST]) -> bool:
    for node in path:
        if isinstance(node, gast.Assign):
            return last_name(node.targets[0]) == "__all__"
        if isinstance(node, gast.AugAssign | gast.AnnAssign):
            return last_name(node.target) == "__all__"
        if isinstance(node, gast.Call) and isinstance(node.func, gast.Attribute):
            return last_name(node.func.value) == "__all__"
    return False


def _is_annotation(path: Sequence[gast.AST]) -> bool:
    """Whether the string at the end of `path` is a quoted type."""
    for index in range(len(path) - 2, -1, -1):
        node, child = path[index], path[index + 1]
        if isinstance(node, gast.Subscript):
            form = last_name(node.value)
            if form == "Literal" or (form == "Annotated" and _after_first(path[index + 1 :])):
                return False
        elif isinstance(node, gast.Call):
            return last_name(node) == "cast" and node.args[:1] == [child]
        elif isinstance(node, gast.keyword):
            return node.arg == "bound" and last_name(path[index - 1]) == "TypeVar"
        elif isinstance(node, FUNCTIONS):
            return child is node.returns
        elif isinstance(node, gast.Name):
            return True
        elif isinstance(node, gast.AnnAssign):
            return child is node.annotation or last_name(node.annotation) == "TypeAlias"
        elif not isinstance(node, gast.Tuple | gast.List | gast.BinOp):
            return isinstance(node, gast.TypeAlias)
    return False


def _after_first(path: Sequence[gast.AST]) -> bool:
    return isinstance(path[0], gast.Tuple) and path[1] is not path[0].elts[0]


def _import_target(word: Target) -> Target | None:
    source, path, node = word.source, word.path, word.node
    written = source.tree.text[source.tree.span(node)[0] : word.end]
    statement = node if isinstance(node, gast.ImportFrom) else path[-2]
    role: Role = "module"
    if isinstance(node, gast.ImportFrom):
        if word.name == "from" or re.search(r"\bimport\b", written):
            return None
        written = written.removeprefix("from")
    elif re.search(r"\sas\b", written):
        return None if word.name == "as" else word
    elif isinstance(statement, gast.ImportFrom):
        role, written = "imported", statement.module or ""
    level = statement.level or 0 if isinstance(statement, gast.ImportFrom) else 0
    module = re.sub(r"[\s\\]", "", written).lstrip(".")
    return Target(source, path, role, word.name, word.start, word.end, module, level)
