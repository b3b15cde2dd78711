"""Lower a whole file, with its functions and classes. Code with syntax errors is lowered as repaired."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from gast.ast3 import GAstToAst3

from livetype.engine import faults
from livetype.flow import forms
from livetype.flow.forms import NOWHERE, ClassForm, Decorator, FileForm, Register, Unit
from livetype.flow.lowering.expressions import last_name
from livetype.flow.lowering.scopes import Namespace
from livetype.flow.lowering.statements import Statements
from livetype.syntax.drafts import TooComplex, parse_text
from livetype.syntax.nodes import flatten
from livetype.syntax.tree import Tree
from livetype.text.buffer import line_starts
from livetype.values.facts import ParameterKind

Definition = ast.FunctionDef | ast.AsyncFunctionDef
_KINDS = {
    **{name: name for name in ("staticmethod", "classmethod", "setter", "deleter", "overload")},
    **dict.fromkeys(("contextmanager", "asynccontextmanager"), "manager"),
}
_TAKE_THE_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")


def lower(tree: Tree) -> FileForm:
    try:
        return _File().lowered(_statements(tree))
    except Exception as error:
        faults.contain(error, "a file's constraints")
        return _File().lowered([])


def _statements(tree: Tree) -> Sequence[ast.stmt]:
    """Python's own tree is built several times faster than ours, so it is used where the text is valid."""
    try:
        return parse_text(tree.text).body
    except (SyntaxError, TooComplex):
        found: list[ast.stmt] = []
        lines = 0
        for chunk in tree.body:
            try:
                found += parse_text("\n" * lines + chunk.text).body
            except (SyntaxError, TooComplex):
                found += _Repaired()._visit([chunk])
            lines += len(line_starts(chunk.text)) - 1
        return found


class _Repaired(GAstToAst3):
    def _visit(self, node: Any) -> Any:
        return super()._visit(list(flatten(node)) if isinstance(node, list) else node)


class _File(Statements):
    def __init__(self) -> None:
        super().__init__()
        self._units = [
            Unit("", None, None, "", (), (), (), NOWHERE, NOWHERE, (), (), self.module.constraints)
        ]
        self._classes: list[ClassForm] = []

    def lowered(self, body: Sequence[ast.stmt]) -> FileForm:
        self.block(body)
        self._finish(module := self.module)
        variables = {name: self.shared(module, name) for name in (*module.assigned, *module.shared)}
        classes = [
            each._replace(fields=tuple(self.fields.get(at, ()))) for at, each in enumerate(self._classes)
        ]
        return FileForm(
            self.count, self._units, classes, variables, self.star_imports, self.templates, self.receivers
        )

    def _finish(self, scope: Namespace) -> None:
        for lower_body in scope.inner:
            lower_body()
        scope.inner.clear()

    def _qualified(self, name: str) -> str:
        return f"{self.scope.name}.{name}" if self.scope.name else name

    def define(self, node: Definition | ast.ClassDef) -> None:
        made = self._class(node) if isinstance(node, ast.ClassDef) else self.function(node)
        is_accessor = any(last_name(each) in ("setter", "deleter") for each in node.decorator_list)
        self.bind(node.name, self.join([self.load(node.name), made]) if is_accessor else made)
        is_indexing = node.name in ("__getitem__", "__setitem__") and self.scope.kind == "class"
        if not isinstance(node, ast.ClassDef) and is_indexing and any(map(_is_class_test, ast.walk(node))):
            for key_class in forms.KEY_CLASSES:
                self.bind(f"{node.name} {key_class}", self.function(node, key_class))

    def _decorators(self, listed: Sequence[ast.expr], made: Register) -> Iterator[Decorator]:
        """Each is called, for the registries that it fills. The name keeps what was decorated."""
        for each in listed:
            if last_name(each) in _KINDS or last_name(each) == "property":
                continue
            given: tuple[Register, ...] = ()
            if isinstance(each, ast.Call):
                callee, shape = self.value(each.func), self.shape(each)
                decorator, given = self.emit(forms.CALL, callee, "", shape, 0), shape[0]
            else:
                decorator = self.value(each)
            self.effect(forms.CALL, decorator, "", ((made,), (), NOWHERE, NOWHERE, ()), 0)
            yield last_name(each), _listed_names(each.args[:1] if isinstance(each, ast.Call) else ()), given

    def function(self, node: Definition | ast.Lambda, key_class: str = "") -> Register:
        outer, name, index = self.scope, getattr(node, "name", "<lambda>"), len(self._units)
        self._units.append(self._units[0])  # A default may hold a lambda, which comes after it.
        made, listed = self.emit(forms.FUNCTION, index), getattr(node, "decorator_list", [])
        formals = list(_formals(node.args))
        parameters = tuple([self.fresh() for _ in formals])
        for parameter, (_, _, default) in zip(parameters, formals, strict=True):
            self.copy(parameter, self.value(default))
        self._units[index] = Unit(
            self._qualified(name),
            outer.class_index if outer.kind == "class" else None,
            outer.unit,
            "classmethod" if name in _TAKE_THE_CLASS else _kind(listed),
            tuple([(each.arg, kind, default is not None) for each, kind, default in formals]),
            parameters,
            tuple([self.annotation(each.annotation) for each, _, _ in formals]),
            self.annotation(getattr(node, "returns", None)),
            NOWHERE,
            (),
            tuple(self._decorators(listed, made)),
            [],
        )
        outer.inner.append(partial(self._body, node, index, outer, key_class))
        return made

    def _body(self, node: Definition | ast.Lambda, index: int, outer: Namespace, key_class: str) -> None:
        unit, before = self._units[index], self.scope
        scope = self.scope = Namespace(
            "function", unit.name, outer, index, unit.constraints, outer.class_index
        )
        is_method = unit.owner is not None and unit.parameters and unit.kind != "staticmethod"
        scope.receiver = unit.parameters[0] if is_method else outer.receiver
        for (name, _, _), parameter in zip(unit.signature, unit.parameters, strict=True):
            self.bind(name, parameter)
        if key_class and len(unit.parameters) > 1:
            scope.classes[unit.signature[1][0]] = key_class
            self.bind(unit.signature[1][0], self.constant(key_class))
        if isinstance(node, ast.Lambda):
            scope.returned.append(self.value(node.body))
        else:
            self.block(node.body)
            if scope.is_alive and not _is_placeholder(node.body):
                scope.returned.append(self.constant("NoneType"))
        sources, passes = self._sources(scope.returned), list[int]()
        if scope.yielded is not None:
            is_async = isinstance(node, ast.AsyncFunctionDef)
            kind = "AsyncGenerator" if is_async else "Generator"
            result = self.container("manager" if unit.kind == "manager" else kind, *scope.yielded)
        elif isinstance(node, ast.AsyncFunctionDef):
            result = self.container("Coroutine", unit.promised, *sources)
            unit = unit._replace(promised=NOWHERE)
        else:
            passes = [at for at, each in enumerate(unit.parameters) if each in sources]
            result = self.join(each for each in sources if each not in unit.parameters)
        promised = NOWHERE if unit.kind == "manager" else unit.promised
        self._units[index] = unit._replace(result=result, promised=promised, passes=tuple(passes))
        self._finish(scope)
        self.scope = before

    def _sources(self, registers: list[Register]) -> dict[Register, None]:
        """What those are joined from."""
        seen = dict.fromkeys(registers)
        for register in (queue := list(seen)):
            fresh = [each for each in self.joined.get(register, ()) if each not in seen]
            seen |= dict.fromkeys(fresh)
            queue += fresh
        return {each: None for each in seen if each not in self.joined}

    def _class(self, node: ast.ClassDef) -> Register:
        outer, index, name = self.scope, len(self._classes), self._qualified(node.name)
        bases = [each.value if isinstance(each, ast.Subscript) else each for each in node.bases]
        self._classes.append(
            ClassForm(name, tuple([self.record(each) or self.value(each) for each in bases]), {}, (), ())
        )
        made, first_unit = self.emit(forms.CLASS, index), len(self._units)
        scope = self.scope = Namespace(
            "class", name, outer, outer.unit, outer.constraints, index, inner=outer.inner
        )
        self.block(node.body)
        namespace = {name: self.fresh() for name in scope.current}  # Other code may store there.
        for member, register in namespace.items():
            self.copy(register, scope.current[member])
        self.scope = outer
        record = [each.target for each in node.body if isinstance(each, ast.AnnAssign)]
        self._classes[index] = self._classes[index]._replace(
            namespace=namespace, record=tuple(map(last_name, record))
        )
        decorators = tuple(self._decorators(node.decorator_list, made))
        for at, unit in enumerate(self._units[first_unit:], first_unit):
            if unit.owner == index:  # What gives a class its arguments gives them to each method.
                self._units[at] = unit._replace(decorators=unit.decorators + decorators)
        return made

    def record(self, node: ast.expr) -> Register:
        if type(node) is not ast.Call or last_name(node) != "namedtuple" or len(node.args) < 2:
            return NOWHERE
        name, fields = _listed_names(node.args[:1]), _listed_names(node.args[1:2])
        if not name or not fields:
            return NOWHERE
        base = self.emit(forms.IMPORT, 0, "typing", "NamedTuple")
        namespace = {each: self.fresh() for each in fields}
        self._classes.append(ClassForm(self._qualified(name[0]), (base,), namespace, (), fields))
        return self.emit(forms.CLASS, len(self._classes) - 1)


def _formals(listed: ast.arguments) -> Iterator[tuple[ast.arg, ParameterKind, ast.expr | None]]:
    ordered = [*listed.posonlyargs, *listed.args]
    defaults = [*[None] * (len(ordered) - len(listed.defaults)), *listed.defaults]
    for at, (each, default) in enumerate(zip(ordered, defaults, strict=False)):
        yield each, "positional" if at < len(listed.posonlyargs) else "either", default
    if listed.vararg:
        yield listed.vararg, "star", None
    for each, default in zip(listed.kwonlyargs, listed.kw_defaults, strict=False):
        yield each, "keyword", default
    if listed.kwarg:
        yield listed.kwarg, "double-star", None


def _kind(decorators: Sequence[ast.expr]) -> str:
    names = [last_name(each) for each in decorators]
    if any(each.lower().endswith("property") for each in names):
        return "property"
    return next((_KINDS[each] for each in names if each in _KINDS), "")


def _is_class_test(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node) == "isinstance"


def _is_placeholder(body: Sequence[ast.stmt]) -> bool:
    """Subclasses give the results."""
    return all(
        type(each) is ast.Pass or (type(each) is ast.Expr and type(each.value) is ast.Constant)
        for each in body
    )


def _listed_names(nodes: Sequence[ast.expr]) -> tuple[str, ...]:
    """From `"a, b"` or `["a", "b"]`."""
    parts = (part for each in nodes for part in getattr(each, "elts", [each]))
    texts = (each.value for each in parts if isinstance(each, ast.Constant) and isinstance(each.value, str))
    return tuple(name for text in texts for name in text.replace(",", " ").split())
