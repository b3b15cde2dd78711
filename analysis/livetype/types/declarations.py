"""Find what binds one name in a library's module or class, parsing as little of it as possible."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import gast

from livetype.project.project import Project
from livetype.syntax.chunks import Chunk
from livetype.syntax.names import has_word
from livetype.values.facts import MemberKind

_COMPARISONS = {
    gast.Lt: operator.lt,
    gast.LtE: operator.le,
    gast.Gt: operator.gt,
    gast.GtE: operator.ge,
    gast.Eq: operator.eq,
    gast.NotEq: operator.ne,
}
_PROPERTY_DECORATORS = ("property", "setter", "deleter")


@dataclass(frozen=True, slots=True)
class Declaration:
    statement: gast.stmt
    node: gast.AST  # The def, class, alias or Name.
    is_fallback: bool = False  # In an `except` clause.


def last_name(node: gast.AST) -> str:
    """`b` for `b`, `a.b`, `a.b(...)` and `a.b[...]`."""
    while isinstance(node, (gast.Call, gast.Subscript)):
        node = node.func if isinstance(node, gast.Call) else node.value
    if isinstance(node, gast.Attribute):
        return node.attr
    return node.id if isinstance(node, gast.Name) else ""


def decorator_names(node: gast.AST) -> list[str]:
    return [last_name(each) for each in getattr(node, "decorator_list", ())]


def bound_name(alias: gast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def settled_condition(test: gast.expr, project: Project) -> bool | None:
    """The outcome of a check of the version, the platform or `TYPE_CHECKING`."""
    if isinstance(test, gast.UnaryOp) and isinstance(test.op, gast.Not):
        inner = settled_condition(test.operand, project)
        return None if inner is None else not inner
    if isinstance(test, gast.BoolOp):
        outcomes = [settled_condition(each, project) for each in test.values]
        decisive = isinstance(test.op, gast.Or)
        if decisive in outcomes:
            return decisive
        return None if None in outcomes else not decisive
    if isinstance(test, gast.Name | gast.Attribute):
        return True if last_name(test) == "TYPE_CHECKING" else None
    if isinstance(test, gast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _COMPARISONS:
        left, right = _known(test.left, project), _known(test.comparators[0], project)
        if left is not None and type(left) is type(right) and not isinstance(test.left, gast.Constant):
            return bool(_COMPARISONS[type(test.ops[0])](left, right))
    match test:
        case gast.Call(func=gast.Attribute(value=subject, attr="startswith"), args=[prefix]):
            left, right = _known(subject, project), _known(prefix, project)
            if isinstance(left, str) and isinstance(right, str):
                return left.startswith(right)
    return None


def _known(node: gast.AST, project: Project) -> Any:
    match node:
        case gast.Constant(value=str() | int() as value):
            return value
        case gast.Tuple(elts=items):
            numbers = tuple(_known(each, project) for each in items)
            return numbers if all(isinstance(each, int) for each in numbers) and len(numbers) < 3 else None
        case gast.Attribute(value=gast.Name(id="sys"), attr="version_info"):
            return (*project.python_version, 0)
        case gast.Attribute(value=gast.Name(id="sys"), attr="platform"):
            return project.platform
        case gast.Attribute(value=gast.Name(id="os"), attr="name"):
            return "nt" if project.platform == "win32" else "posix"
        case gast.Subscript(value=whole, slice=part) if isinstance(version := _known(whole, project), tuple):
            if (
                isinstance(part, gast.Slice)
                and not part.lower
                and part.upper
                and _known(part.upper, project) == 2
            ):
                return version[:2]
            return version[index] if (index := _known(part, project)) in (0, 1) else None
    return None


def kind_by_spelling(name: str, otherwise: MemberKind = "variable") -> MemberKind:
    return "constant" if name.isupper() else otherwise


def _may_bind(statement: gast.stmt, name: str) -> bool:
    """Judged without parsing."""
    if not isinstance(statement, Chunk):
        return True
    if name not in statement.text:
        return False
    if defined := statement.defines:
        return defined == name
    return name == "*" or has_word(statement.text, name)


class DeclarationIndex:
    def __init__(self, body: Sequence[gast.stmt], project: Project, *, in_class: bool = False) -> None:
        self._project = project
        self._in_class = in_class
        self._defined: dict[str, list[tuple[int, gast.stmt]]] = {}
        self._others: list[tuple[int, gast.stmt]] = []
        self._opened: dict[gast.stmt, dict[str, list[Declaration]]] = {}
        for position, statement in enumerate(body):
            if isinstance(statement, Chunk) and statement.defines:
                self._defined.setdefault(statement.defines, []).append((position, statement))
            else:
                self._others.append((position, statement))

    def find(self, name: str) -> list[Declaration]:
        """In the order of the source. The name `*` finds the star imports."""
        likely = [pair for pair in self._others if _may_bind(pair[1], name)]
        ordered = sorted([*self._defined.get(name, ()), *likely], key=lambda pair: pair[0])
        return [each for _, statement in ordered for each in self._open(statement, name).get(name, ())]

    def variables(self) -> Iterator[tuple[str, Declaration]]:
        """Every binding but the plain defs and classes."""
        for _, statement in self._others:
            for name, found in self._open(statement).items():
                yield name, found[-1]

    def kinds(self, *, hide_imports: bool) -> dict[str, MemberKind]:
        """All names. A stub's imports are its own business, unless it spells them `x as x`."""
        found: dict[str, MemberKind] = {}
        for name, binding in self.variables():
            node = binding.node
            if isinstance(node, gast.alias):
                if name != "*" and not (hide_imports and node.asname != node.name):
                    guess = kind_by_spelling(name, "class" if name[0].isupper() else "function")
                    found[name] = "module" if isinstance(binding.statement, gast.Import) else guess
            elif isinstance(node, gast.ClassDef | gast.FunctionDef | gast.AsyncFunctionDef):
                found[name] = self._kind(isinstance(node, gast.ClassDef), " ".join(decorator_names(node)))
            else:
                found[name] = kind_by_spelling(name)
        for name, places in self._defined.items():
            text = places[-1][1].text  # type: ignore[attr-defined]
            header = text[: text.find(f" {name}")]
            found[name] = self._kind(header.rstrip().endswith("class"), header)
        return found

    def _kind(self, is_class: bool, decorators: str) -> MemberKind:
        if is_class or not self._in_class:
            return "class" if is_class else "function"
        return "property" if any(each in decorators for each in _PROPERTY_DECORATORS) else "method"

    def _open(self, statement: gast.stmt, wanted: str = "") -> dict[str, list[Declaration]]:
        """Of a large block, only the parts that may bind `wanted` are read."""
        found = self._opened.get(statement)
        if found is None:
            found, only = {}, wanted if isinstance(statement, Chunk) and statement.nested else ""
            for name, binding in self._walk([statement], False, only):
                found.setdefault(name, []).append(binding)
            if not only:
                self._opened[statement] = found
        return found

    def _walk(
        self, body: Sequence[gast.stmt], fallback: bool, only: str
    ) -> Iterator[tuple[str, Declaration]]:
        for statement in body:
            match statement:
                case Chunk():
                    if not only or _may_bind(statement, only):
                        yield from self._walk(statement.statements, fallback, only)
                case gast.FunctionDef() | gast.AsyncFunctionDef() | gast.ClassDef():
                    yield statement.name, Declaration(statement, statement, fallback)
                case gast.Import() | gast.ImportFrom():
                    for alias in statement.names:
                        yield bound_name(alias), Declaration(statement, alias, fallback)
                case gast.Assign():
                    for target in statement.targets:
                        for each in target.elts if isinstance(target, gast.Tuple | gast.List) else [target]:
                            if isinstance(each, gast.Name):
                                yield each.id, Declaration(statement, each, fallback)
                case gast.AnnAssign(target=gast.Name() as name) | gast.TypeAlias(name=gast.Name() as name):
                    yield name.id, Declaration(statement, name, fallback)
                case gast.AugAssign(target=gast.Name(id="__all__") as name):
                    yield name.id, Declaration(statement, name, fallback)
                case gast.If():
                    outcome = settled_condition(statement.test, self._project)
                    if outcome is not False:
                        yield from self._walk(statement.body, fallback, only)
                    if outcome is not True:
                        yield from self._walk(statement.orelse, fallback, only)
                case gast.Try():
                    yield from self._walk([*statement.body, *statement.orelse], fallback, only)
                    for handler in statement.handlers:
                        yield from self._walk(handler.body, True, only)
                case gast.With():
                    yield from self._walk(statement.body, fallback, only)
