"""Lower the statements of one body, joining its variables where branches meet."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from livetype.flow import forms
from livetype.flow.forms import NOWHERE, Register
from livetype.flow.lowering.expressions import Expressions, key_of, last_name
from livetype.flow.lowering.scopes import Variables

NO_ARGUMENTS: forms.CallShape = ((), (), NOWHERE, NOWHERE, ())
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class Statements(Expressions):
    def __init__(self) -> None:
        super().__init__()
        self.star_imports: list[tuple[int, str]] = []
        self.fields: dict[int | None, dict[str, None]] = {}  # For each class, what is stored on `self`.

    @abstractmethod
    def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None: ...

    @abstractmethod
    def record(self, node: ast.expr) -> Register:
        """The class that the call makes, if it is one of `namedtuple`."""

    def block(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            if rule := _RULES.get(type(statement)):
                rule(self, statement)

    def assign(self, target: ast.expr, source: Register) -> None:
        if type(target) is ast.Name:
            self.bind(target.id, source)
        elif type(target) is ast.Attribute:
            owner = self.receiver_of(target)
            self.effect(forms.STORE, owner, "" if target.attr == "__dict__" else target.attr, source)
            if owner == self.scope.receiver:
                self.fields.setdefault(self.scope.class_index, {})[target.attr] = None
            if name := self.variable_of(target):
                self.scope.current[name] = NOWHERE if source == self.constant("NoneType") else source
        elif type(target) is ast.Subscript:
            owner, index = self.value(target.value), self.value(target.slice)
            self._open(target.value)
            self.effect(forms.PUT, owner, index, key_of(target.slice), source)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = tuple([self.fresh() for _ in target.elts])
            star = next((at for at, each in enumerate(target.elts) if type(each) is ast.Starred), None)
            self.effect(forms.UNPACK, source, parts, star)
            for each, part in zip(target.elts, parts, strict=True):
                self.assign(each, part)
        elif type(target) is ast.Starred:
            self.assign(target.value, self.container("list", source))

    def _assign(self, node: ast.Assign) -> None:
        source = self.record(node.value) or self.value(node.value)
        for target in node.targets:
            self.assign(target, source)
            if type(target) is ast.Name:
                self.scope.spelt[target.id] = node.value

    def _annotated(self, node: ast.AnnAssign) -> None:
        self.assign(node.target, self.join([self.annotation(node.annotation), self.value(node.value)]))

    def _augmented(self, node: ast.AugAssign) -> None:
        before, right = self.value(node.target), self.value(node.value)
        if type(node.op) is ast.Add:
            self.effect(forms.CALL, before, "__iadd__", ((right,), *NO_ARGUMENTS[1:]), 0)
        if type(node.target) is ast.Name:  # A field or an item nearly always keeps its class.
            self.assign(node.target, self.operate(node.op, before, right, in_place=True))

    def _expression(self, node: ast.Expr) -> None:
        self.call(node.value, is_used=False) if type(node.value) is ast.Call else self.value(node.value)

    def _return(self, node: ast.Return) -> None:
        self.scope.returned.append(self.value(node.value) if node.value else self.constant("NoneType"))
        self.scope.is_alive = False

    def _raise(self, node: ast.Raise) -> None:
        self.value(node.exc)
        self.scope.is_alive = False

    def _jump(self, node: ast.Break | ast.Continue) -> None:
        for listed in self.scope.jumps[-1:]:
            listed.append(dict(self.scope.current))
        self.scope.is_alive = False

    def _assert(self, node: ast.Assert) -> None:
        narrowed = self.test(node.test)[0]
        self.scope.current |= narrowed

    def _branch(self, start: Variables, body: Sequence[ast.stmt]) -> list[Variables]:
        scope = self.scope
        scope.current, scope.is_alive = start, True
        self.block(body)
        return [scope.current] if scope.is_alive else []

    def _if(self, node: ast.If) -> None:
        ends: list[Variables] = []
        rest: Sequence[ast.stmt] = [node]
        while len(rest) == 1 and type(clause := rest[0]) is ast.If:  # A chain of `elif` may be very long.
            if (outcome := self._settled(clause.test)) is not None:
                rest = clause.body if outcome else clause.orelse
                continue
            yes, no = self.test(clause.test)
            before = self.scope.current
            ends += self._branch(before | yes, clause.body)
            self.scope.current, rest = before | no, clause.orelse
        self.merge(ends + self._branch(self.scope.current, rest))

    def _settled(self, test: ast.expr) -> bool | None:
        match test:
            case ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name(id=name), tested]):
                listed = map(last_name, tested.elts if isinstance(tested, ast.Tuple) else [tested])
                return self.scope.classes[name] in listed if name in self.scope.classes else None
        return None

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        scope = self.scope
        item = NOWHERE if isinstance(node, ast.While) else self.emit(forms.ELEMENT, self.value(node.iter))
        heads = {name: self.fresh() for name in _assigned(node.body) if name in scope.current}
        for name, head in heads.items():
            self.copy(head, scope.current[name])
            self.joined[head] = [scope.current[name]]
        scope.current = {name: each for name, each in scope.current.items() if name[0] != "."} | heads
        yes, no = self.test(node.test) if isinstance(node, ast.While) else ({}, {})
        start, scope.current = scope.current, scope.current | yes
        if not isinstance(node, ast.While):
            self.assign(node.target, item)
        scope.jumps.append([])
        ends = self._branch(scope.current, node.body) + scope.jumps.pop()
        for name, head in heads.items():
            for source in dict.fromkeys(each[name] for each in ends):
                self.copy(head, source)
                self.joined[head].append(source)
        self.merge([start | no, *(each | heads for each in ends)])
        self.block(node.orelse)

    def _try(self, node: ast.Try) -> None:
        before = self.scope.current
        self._branch(dict(before), node.body)
        partly = self.scope.current | before
        ends = self._branch(self.scope.current, node.orelse) if self.scope.is_alive else []
        for handler in node.handlers:
            self.scope.current = dict(partly)
            listed = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
            caught = self.join(map(self.annotation, listed))
            if handler.name:
                self.bind(handler.name, caught)
            ends += self._branch(self.scope.current, handler.body)
        self.merge(ends)
        self.block(node.finalbody)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        is_async = isinstance(node, ast.AsyncWith)
        for item in node.items:
            manager = self.value(item.context_expr)
            entered = self.emit(
                forms.CALL, manager, "__aenter__" if is_async else "__enter__", NO_ARGUMENTS, 0
            )
            if item.optional_vars:
                self.assign(item.optional_vars, self.emit(forms.AWAIT, entered) if is_async else entered)
        self.block(node.body)
        self.scope.is_alive = True  # The manager may swallow what is raised.

    def _match(self, node: ast.Match) -> None:
        subject = self.value(node.subject)
        before = self.scope.current
        ends = [before]
        for case in node.cases:
            self.scope.current = dict(before)
            narrowed = self._pattern(case.pattern, subject)
            if type(node.subject) is ast.Name:
                self.scope.current[node.subject.id] = narrowed
            self.value(case.guard)
            ends += self._branch(self.scope.current, case.body)
        self.merge(ends)

    def _pattern(self, node: ast.pattern, subject: Register) -> Register:
        inner = [(each, NOWHERE) for each in getattr(node, "patterns", ())]
        if isinstance(node, ast.MatchClass):
            subject = self.emit(forms.NARROW, subject, self.value(node.cls) or self.fresh(), True)
            fields = (self.emit(forms.NAMED_ATTRIBUTE, subject, each, None) for each in node.kwd_attrs)
            inner += zip(node.kwd_patterns, fields, strict=True)
        elif isinstance(node, ast.MatchAs) and node.pattern:
            subject = self._pattern(node.pattern, subject)
        for each in inner:
            self._pattern(*each)
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            self.bind(name, subject if isinstance(node, ast.MatchAs) else NOWHERE)
        return subject

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            top = alias.name.partition(".")[0]
            whole = self.emit(forms.IMPORT, 0, alias.name, "")
            is_whole = alias.asname or top == alias.name
            self.bind(alias.asname or top, whole if is_whole else self.emit(forms.IMPORT, 0, top, ""))

    def _import_from(self, node: ast.ImportFrom) -> None:
        module = node.level or 0, node.module or ""
        for alias in node.names:
            if alias.name == "*":
                self.star_imports.append(module)
            else:
                self.bind(alias.asname or alias.name, self.emit(forms.IMPORT, *module, alias.name))

    def _redirect(self, node: ast.Global | ast.Nonlocal) -> None:
        for name in node.names if self.scope.kind == "function" else ():
            holder = self.scope.parent if isinstance(node, ast.Nonlocal) else None
            while holder and (holder.kind == "class" or name not in holder.assigned):
                holder = holder.parent
            self.scope.redirected[name] = holder or self.module


def _assigned(body: Sequence[ast.AST]) -> Iterator[str]:
    stack = list(body)
    while stack:
        node = stack.pop()
        if type(node) is ast.Name:
            yield node.id
        elif type(node) is ast.Assign:
            stack += node.targets
        elif isinstance(node, ast.Tuple | ast.List):
            stack += node.elts
        elif isinstance(node, ast.AugAssign | ast.AnnAssign):
            stack.append(node.target)
        elif not isinstance(
            node, ast.Expr | ast.expr | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
        ):
            for name in _BLOCKS:
                stack += getattr(node, name, ())


_RULES: dict[type, Callable[[Statements, Any], None]] = {
    ast.Assign: Statements._assign,
    ast.AnnAssign: Statements._annotated,
    ast.AugAssign: Statements._augmented,
    ast.Expr: Statements._expression,
    ast.Return: Statements._return,
    ast.Raise: Statements._raise,
    ast.Assert: Statements._assert,
    ast.If: Statements._if,
    ast.Match: Statements._match,
    ast.Import: Statements._import,
    ast.ImportFrom: Statements._import_from,
    **dict.fromkeys((ast.Break, ast.Continue), Statements._jump),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), Statements._loop),
    **dict.fromkeys((ast.Try, ast.TryStar), Statements._try),
    **dict.fromkeys((ast.With, ast.AsyncWith), Statements._with),
    **dict.fromkeys((ast.Global, ast.Nonlocal), Statements._redirect),
    **dict.fromkeys(
        (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), lambda self, node: self.define(node)
    ),
}
