"""Lower expressions, tests and annotations. Each gives the register of its value."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from livetype.flow import forms
from livetype.flow.forms import NOWHERE, CallShape, Key, Register, Template
from livetype.flow.lowering import formats, templates
from livetype.flow.lowering.scopes import Registers, Variables
from livetype.syntax.drafts import TooComplex, parse_text
from livetype.syntax.operators import FUNCTIONS

_OPERATORS = {getattr(ast, kind): name for kind, name in FUNCTIONS.items()}
_COMPREHENSIONS = {ast.ListComp: "list", ast.SetComp: "set", ast.GeneratorExp: "Generator"}
_QUALIFIERS = ("ClassVar", "Final", "Annotated", "Required", "NotRequired", "InitVar", "Mapped")
Items = tuple[tuple[Key | None, Register, Register], ...]
MAX_KEYS = 32  # A display with more items is a table, and its keys tell nothing apart.


def last_name(node: ast.AST) -> str:
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "attr", None) or getattr(node, "id", "")


def key_of(node: ast.AST | None) -> Key | None:
    value = node.value if type(node) is ast.Constant else None
    return value if type(value) is str or type(value) is int else None


class Expressions(Registers, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.templates: list[Template] = []
        self.receivers: dict[str, list[tuple[int, int, Register]]] = {}

    @abstractmethod
    def assign(self, target: ast.expr, source: Register) -> None: ...

    @abstractmethod
    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Register: ...

    def value(self, node: ast.AST | None) -> Register:
        rule = _RULES.get(type(node))
        return rule(self, node) if rule else NOWHERE

    def _constant(self, node: ast.Constant) -> Register:
        return NOWHERE if node.value is ... else self.constant(type(node.value).__name__)

    def _text(self, node: ast.JoinedStr) -> Register:
        for each in node.values:
            shown = self.value(getattr(each, "value", None))
            if shown and formats.wants_a_number(each):  # The screen then sees whether it is one.
                self.emit(forms.OPERATE, shown, "neg", None, False)
        return self.constant("str")

    def _attribute(self, node: ast.Attribute) -> Register:
        known = self.scope.current.get(self.variable_of(node))
        return known or self.emit(forms.ATTRIBUTE, self.receiver_of(node), node.attr)

    def receiver_of(self, node: ast.Attribute) -> Register:
        found = self.value(node.value)
        end = getattr(node, "end_lineno", None) or 0, getattr(node, "end_col_offset", None) or 0
        self.receivers.setdefault(node.attr, []).append((*end, found))
        return found

    def variable_of(self, node: ast.expr) -> str:
        """A field of `self` counts as a variable, from where it is tested or assigned."""
        if type(node) is ast.Attribute and type(node.value) is ast.Name and self.scope.receiver:
            return f".{node.attr}" if self.scope.current.get(node.value.id) == self.scope.receiver else ""
        return node.id if type(node) is ast.Name else ""

    def _subscript(self, node: ast.Subscript) -> Register:
        owner, index = self.value(node.value), self.value(node.slice)
        if type(node.slice) is ast.Slice:
            return self.emit(forms.SLICE, owner)
        return self.emit(forms.ITEM, owner, index, key_of(node.slice))

    def _slice(self, node: ast.Slice) -> Register:
        for each in (node.lower, node.upper, node.step):
            self.value(each)
        return self.constant("slice")

    def call(self, node: ast.Call, *, is_used: bool = True) -> Register:
        callee = node.func
        if type(callee) is ast.Name and (reflected := self._reflection(callee.id, node.args)) is not None:
            return reflected
        name = callee.attr if type(callee) is ast.Attribute else ""
        if formats.may_be_no_number(node):
            self._doubt_a_format()
        elif type(callee) is ast.Attribute:
            if name == "format" and formats.may_refuse_call(callee.value, node):
                self._doubt_a_format()
            elif name in ("update", "setdefault"):
                self._open(callee.value)
            elif name == "__setattr__" and node.args and not isinstance(node.args[-2:][0], ast.Constant):
                owner = self.value(node.args[0]) if len(node.args) == 3 else self.scope.receiver
                self.effect(forms.STORE, owner or NOWHERE, "", NOWHERE)
        target = self.fresh() if is_used else NOWHERE
        owner = self.receiver_of(callee) if type(callee) is ast.Attribute else self.value(callee)
        operands = owner, name, self.shape(node), getattr(node, "lineno", 0)
        self.scope.constraints.append((forms.CALL, target, *operands))
        return target

    def shape(self, node: ast.Call) -> CallShape:
        given, stars = list[ast.expr](), list[Register]()
        for each in node.args:
            if type(each) is ast.Starred:
                stars.append(self.value(each.value))
            elif stars:
                self.value(each)  # Its position is not known.
            else:
                given.append(each)
        given += [each.value for each in node.keywords if each.arg]
        return (
            tuple([self.literal(each) or self.value(each) for each in given]),
            tuple([each.arg for each in node.keywords if each.arg]),
            (stars[0] or self.fresh()) if stars else NOWHERE,
            self.join([self.value(each.value) or self.fresh() for each in node.keywords if not each.arg]),
            tuple([(place, each.value) for place, each in enumerate(given) if _is_telling(each)]),  # type: ignore[attr-defined]
        )

    def _reflection(self, name: str, given: Sequence[ast.expr]) -> Register | None:
        """The built-ins whose meaning is in their arguments' syntax."""
        if name == "super" and self.scope.class_index is not None:
            return self.emit(forms.SUPER, self.scope.class_index)
        if name == "type" and len(given) == 1:
            return self.emit(forms.SUBCLASS, self.value(given[0]))
        if name == "cast" and len(given) == 2:
            return self.join([self.value(given[1]), self.annotation(given[0])])
        if name not in ("getattr", "setattr") or len(given) < 2:
            return None
        owner, _, *rest = map(self.value, given)
        text, case = templates.pattern(given[1], self.scope.spelt)
        first, *others = text.replace(templates.CLASS_NAME, templates.ANY_TEXT).split(templates.ANY_TEXT)
        if name == "setattr":
            self.effect(forms.STORE, owner, "" if others else first, self.join(rest))
            return NOWHERE
        if len(others) == 1 and templates.CLASS_NAME in text:
            self.templates.append((first, others[0], case))
        found = self.emit(forms.NAMED_ATTRIBUTE, owner, first, others[-1] if others else None)
        return self.join([found, *rest])

    def operate(
        self, operator: ast.AST, left: Register, right: Register | None, *, in_place: bool = False
    ) -> Register:
        text = self.constant("str")
        if type(operator) is ast.Mod and left == text:
            return text
        if type(operator) is ast.Add and text in (left, right):
            if left and right and left != right:  # The screen looks at the other one.
                self.emit(forms.OPERATE, left, "add", right, False)
            return text
        return self.emit(forms.OPERATE, left, _OPERATORS[type(operator)], right, in_place)

    def _binary(self, node: ast.BinOp) -> Register:
        chain = [node]  # A long sum nests to the left.
        while type(chain[-1].left) is ast.BinOp:
            chain.append(chain[-1].left)
        found = self.value(chain[-1].left)
        for link in reversed(chain):
            if type(link.op) is ast.Mod and formats.may_refuse_values(link.left, link.right):
                self._doubt_a_format()
            found = self.operate(link.op, found, self.value(link.right))
        return found

    def _doubt_a_format(self) -> None:
        self.emit(forms.OPERATE, self.constant("str"), "mod", NOWHERE, False)

    def _open(self, holder: ast.expr) -> None:
        """A write to `x.__dict__` or to `vars(x)` gives `x` any attribute."""
        match holder:
            case (
                ast.Attribute(value=owner, attr="__dict__") | ast.Call(func=ast.Name(id="vars"), args=[owner])
            ):
                self.effect(forms.STORE, self.value(owner), "", NOWHERE)

    def _unary(self, node: ast.UnaryOp) -> Register:
        if type(node.op) is ast.Not:
            self.test(node.operand)
            return self.constant("bool")
        operand = self.value(node.operand)
        return operand if type(node.operand) is ast.Constant else self.operate(node.op, operand, None)

    def _compare(self, node: ast.Compare) -> Register:
        left, right, *_ = [self.value(each) for each in (node.left, *node.comparators)]
        is_overloaded = len(node.ops) == 1 and type(node.ops[0]) in _OPERATORS
        return self.operate(node.ops[0], left, right) if is_overloaded else self.constant("bool")

    def _boolean(self, node: ast.BoolOp) -> Register:
        scope, found = self.scope, list[Register]()
        before = scope.current
        for each in node.values[:-1]:
            value = self.value(each)
            yes, no = self._narrowings(each)
            scope.current = scope.current | (no if type(node.op) is ast.Or else yes)
            if type(node.op) is ast.Or:  # What `and` gives instead of its last operand is empty, or None.
                found.append(self.emit(forms.NARROW, value, NOWHERE, False))
        found.append(self.value(node.values[-1]))
        scope.current = _restored(scope.current, before)
        return self.join(found)

    def _conditional(self, node: ast.IfExp) -> Register:
        scope, found = self.scope, []
        narrowings = self.test(node.test)
        before = scope.current
        for narrowed, arm in zip(narrowings, (node.body, node.orelse), strict=True):
            scope.current = before | narrowed
            found.append(self.value(arm))
        scope.current = before
        return self.join(found)

    def test(self, node: ast.expr) -> tuple[Variables, Variables]:
        """What its variables are if it is true, and if it is false."""
        if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
            return self.test(node.operand)[::-1]
        if type(node) is ast.BoolOp:
            scope, is_or, known = self.scope, type(node.op) is ast.Or, Variables()
            before = scope.current
            for each in node.values:
                known |= self.test(each)[is_or]
                scope.current = scope.current | known
            scope.current = _restored(scope.current, before)
            return ({}, known) if is_or else (known, {})
        for each in (node.left, *node.comparators) if type(node) is ast.Compare else [node]:
            self.call(each, is_used=False) if type(each) is ast.Call else self.literal(each) or self.value(
                each
            )
        return self._narrowings(node)

    def _narrowings(self, node: ast.expr) -> tuple[Variables, Variables]:
        match node:
            case ast.NamedExpr(target=subject) | (ast.Name() | ast.Attribute() as subject):
                return self._narrowed(subject, NOWHERE, False), {}
            case ast.Compare(left=subject, ops=[test], comparators=[ast.Constant(value=None)]):
                both = self._narrowed(subject, NOWHERE, True), self._narrowed(subject, NOWHERE, False)
                return both if isinstance(test, ast.Is | ast.Eq) else both[::-1]
            case ast.Call(func=ast.Name(id="isinstance"), args=[subject, tested]):
                listed = tested.elts if isinstance(tested, ast.Tuple) else [tested]
                classes = self.join(map(self.value, listed)) or self.fresh()
                return self._narrowed(subject, classes, True), self._narrowed(subject, classes, False)
        return {}, {}

    def _narrowed(self, subject: ast.expr, classes: Register, passed: bool) -> Variables:
        name = self.variable_of(subject)
        if self.scope.kind != "function" or not (name in self.scope.current or name.startswith(".")):
            return {}
        if passed and not classes:
            return {name: self.constant("NoneType")}
        return {name: self.emit(forms.NARROW, self.value(subject), classes, passed)}

    def _walrus(self, node: ast.NamedExpr) -> Register:
        self.assign(node.target, found := self.value(node.value))
        return found

    def container(self, kind: str, *values: Register) -> Register:
        return self.emit(forms.CONTAINER, kind, tuple([(None, NOWHERE, each) for each in values]))

    def literal(self, node: ast.expr | None) -> Register:
        """Displays of constants that are written alike share a container, unless a variable holds them."""
        if type(node) is ast.Constant:
            return self._constant(node)
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            items = _items(node, [self.literal(each) for each in node.elts])
        elif type(node) is ast.Dict:
            items = _entries(node, [*map(self.literal, node.keys)], [*map(self.literal, node.values)])
        else:
            return (
                self.literal(node.operand)
                if type(node) is ast.UnaryOp and type(node.op) is ast.USub
                else NOWHERE
            )
        is_literal = items and all(held and (index or type(node) is not ast.Dict) for _, index, held in items)
        return self.once(forms.CONTAINER, type(node).__name__.lower(), items) if is_literal else NOWHERE

    def _display(self, node: ast.Tuple | ast.List | ast.Set) -> Register:
        if type(node) is ast.Tuple and (shared := self.literal(node)):
            return shared
        return self.emit(
            forms.CONTAINER, type(node).__name__.lower(), _items(node, [*map(self.value, node.elts)])
        )

    def _dict(self, node: ast.Dict) -> Register:
        values = [*map(self.value, node.values)]
        made = self.emit(forms.CONTAINER, "dict", _entries(node, [*map(self.value, node.keys)], values))
        for each in (held for key, held in zip(node.keys, values, strict=True) if key is None):
            self.effect(forms.CALL, made, "update", ((each,), (), NOWHERE, NOWHERE, ()), 0)
        return made

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Register:
        scope = self.scope
        before, assigned = scope.current, scope.assigned
        scope.current, scope.assigned = dict(before), {}
        for loop in node.generators:
            self.assign(loop.target, self.emit(forms.ELEMENT, self.value(loop.iter)))
            for each in loop.ifs:
                narrowed = self.test(each)[0]
                scope.current = scope.current | narrowed
        if isinstance(node, ast.DictComp):
            made = self.emit(forms.CONTAINER, "dict", ((None, self.value(node.key), self.value(node.value)),))
        else:
            made = self.container(_COMPREHENSIONS[type(node)], self.value(node.elt))
        # A lambda in there is lowered later, and may read its variables.
        scope.current, scope.assigned = (
            before,
            scope.assigned | assigned if scope.kind == "function" else assigned,
        )
        return made

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Register:
        found = self.value(node.value) if node.value else self.constant("NoneType")
        item = self.emit(forms.ELEMENT, found) if type(node) is ast.YieldFrom else found
        self.scope.yielded = [*(self.scope.yielded or ()), item]
        return NOWHERE

    def annotation(self, node: ast.AST | None) -> Register:
        """The instances that it describes."""
        match node:
            case ast.Constant(value=None):
                return self.constant("NoneType")
            case ast.Constant(value=str(text)):
                try:
                    return self.annotation(getattr(parse_text(f"({text}\n)").body[0], "value", None))
                except (SyntaxError, TooComplex):
                    return NOWHERE
            case ast.Name() | ast.Attribute():
                return self.emit(forms.INSTANCE, self.value(node), (), False)
            case ast.BinOp(left=left, right=right):
                return self.join([self.annotation(left), self.annotation(right)])
            case ast.Subscript(value=base, slice=index):
                return self._generic(base, index.elts if isinstance(index, ast.Tuple) else [index])
        return NOWHERE

    def _generic(self, base: ast.expr, listed: Sequence[ast.expr]) -> Register:
        name = last_name(base)
        if name == "Literal":
            return self.join(map(self.value, listed))
        given = [self.annotation(each) for each in (listed[:1] if name in _QUALIFIERS else listed)]
        if name in ("Union", "Optional", *_QUALIFIERS):
            return self.join([*given, self.constant("NoneType") if name == "Optional" else NOWHERE])
        if name in ("Type", "type"):
            return self.emit(forms.SUBCLASS, self.join(given))
        is_endless = any(isinstance(each, ast.Constant) and each.value is ... for each in listed)
        is_fixed = name.lower() == "tuple" and not is_endless
        return self.emit(forms.INSTANCE, self.value(base), tuple(given), is_fixed)


def _restored(narrowed: Variables, before: Variables) -> Variables:
    """As before, with the variables that `:=` has added."""
    return {name: each for name, each in narrowed.items() if name[0] != "."} | before


def _items(node: ast.Tuple | ast.List | ast.Set, values: list[Register]) -> Items:
    has_positions = type(node) is ast.Tuple or (type(node) is ast.List and len(set(values)) > 1)
    if has_positions and len(values) <= MAX_KEYS and ast.Starred not in map(type, node.elts):
        return tuple([(at, NOWHERE, each) for at, each in enumerate(values)])
    return tuple([(None, NOWHERE, each) for each in dict.fromkeys(values)])


def _entries(node: ast.Dict, keys: list[Register], values: list[Register]) -> Items:
    spelt = [key_of(each) if len(keys) <= MAX_KEYS else None for each in node.keys]
    listed = zip(node.keys, spelt, keys, values, strict=True)
    return tuple({(name if type(name) is str else None, *rest): None for key, name, *rest in listed if key})  # type: ignore[misc]


def _is_telling(node: ast.expr) -> bool:
    """A literal that may be a key, or may pick an overload."""
    value = node.value if type(node) is ast.Constant else None
    return type(value) is bool or (type(value) is str and value.isidentifier())


_RULES: dict[type, Callable[[Expressions, Any], Register]] = {
    ast.Name: lambda self, node: self.load(node.id),
    ast.Constant: Expressions._constant,
    ast.JoinedStr: Expressions._text,
    ast.Attribute: Expressions._attribute,
    ast.Subscript: Expressions._subscript,
    ast.Slice: Expressions._slice,
    ast.Call: Expressions.call,
    ast.BinOp: Expressions._binary,
    ast.UnaryOp: Expressions._unary,
    ast.Compare: Expressions._compare,
    ast.BoolOp: Expressions._boolean,
    ast.IfExp: Expressions._conditional,
    ast.NamedExpr: Expressions._walrus,
    ast.Dict: Expressions._dict,
    ast.Starred: lambda self, node: self.emit(forms.ELEMENT, self.value(node.value)),
    ast.Await: lambda self, node: self.emit(forms.AWAIT, self.value(node.value)),
    ast.Lambda: lambda self, node: self.function(node),
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), Expressions._display),
    **dict.fromkeys((ast.DictComp, *_COMPREHENSIONS), Expressions._comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Expressions._yield),
}
