"""Types for gast, whose node classes are made at run time.

`chunk`, `start` and `end` are livetype's own: every node of a Tree has them, apart from contexts and
operators, and has no `lineno` or `col_offset`. The classes have no `__match_args__`: match by keyword.
"""

import ast as _ast
import builtins
from collections.abc import Iterator
from typing import Any, ClassVar
from typing import TypeAlias as _TypeAlias

from livetype.syntax.chunks import Chunk

__version__: str

class AST:
    _fields: ClassVar[tuple[str, ...]]
    _attributes: ClassVar[tuple[str, ...]]
    chunk: Chunk
    start: int
    end: int
    lineno: int
    col_offset: int
    end_lineno: int | None
    end_col_offset: int | None

class mod(AST): ...
class stmt(AST): ...
class expr(AST): ...
class expr_context(AST): ...
class boolop(AST): ...
class operator(AST): ...
class unaryop(AST): ...
class cmpop(AST): ...
class excepthandler(AST): ...
class pattern(AST): ...
class type_param(AST): ...

_Pattern: _TypeAlias = pattern

class Module(mod):
    body: list[stmt]
    type_ignores: list[Any]
    def __init__(self, body: list[stmt], type_ignores: list[Any]) -> None: ...

class Expression(mod):
    body: expr
    def __init__(self, body: expr) -> None: ...

class FunctionDef(stmt):
    name: str
    args: arguments
    body: list[stmt]
    decorator_list: list[expr]
    returns: expr | None
    type_comment: str | None
    type_params: list[type_param]
    def __init__(
        self,
        name: str,
        args: arguments,
        body: list[stmt],
        decorator_list: list[expr],
        returns: expr | None,
        type_comment: str | None,
        type_params: list[type_param],
    ) -> None: ...

class AsyncFunctionDef(stmt):
    name: str
    args: arguments
    body: list[stmt]
    decorator_list: list[expr]
    returns: expr | None
    type_comment: str | None
    type_params: list[type_param]
    def __init__(
        self,
        name: str,
        args: arguments,
        body: list[stmt],
        decorator_list: list[expr],
        returns: expr | None,
        type_comment: str | None,
        type_params: list[type_param],
    ) -> None: ...

class ClassDef(stmt):
    name: str
    bases: list[expr]
    keywords: list[keyword]
    body: list[stmt]
    decorator_list: list[expr]
    type_params: list[type_param]
    def __init__(
        self,
        name: str,
        bases: list[expr],
        keywords: list[keyword],
        body: list[stmt],
        decorator_list: list[expr],
        type_params: list[type_param],
    ) -> None: ...

class Return(stmt):
    value: expr | None
    def __init__(self, value: expr | None) -> None: ...

class Delete(stmt):
    targets: list[expr]
    def __init__(self, targets: list[expr]) -> None: ...

class Assign(stmt):
    targets: list[expr]
    value: expr
    type_comment: str | None
    def __init__(self, targets: list[expr], value: expr, type_comment: str | None) -> None: ...

class TypeAlias(stmt):
    name: Name
    type_params: list[type_param]
    value: expr
    def __init__(self, name: Name, type_params: list[type_param], value: expr) -> None: ...

class AugAssign(stmt):
    target: expr
    op: operator
    value: expr
    def __init__(self, target: expr, op: operator, value: expr) -> None: ...

class AnnAssign(stmt):
    target: expr
    annotation: expr
    value: expr | None
    simple: int
    def __init__(self, target: expr, annotation: expr, value: expr | None, simple: int) -> None: ...

class For(stmt):
    target: expr
    iter: expr
    body: list[stmt]
    orelse: list[stmt]
    type_comment: str | None
    def __init__(
        self, target: expr, iter: expr, body: list[stmt], orelse: list[stmt], type_comment: str | None
    ) -> None: ...

class AsyncFor(stmt):
    target: expr
    iter: expr
    body: list[stmt]
    orelse: list[stmt]
    type_comment: str | None
    def __init__(
        self, target: expr, iter: expr, body: list[stmt], orelse: list[stmt], type_comment: str | None
    ) -> None: ...

class While(stmt):
    test: expr
    body: list[stmt]
    orelse: list[stmt]
    def __init__(self, test: expr, body: list[stmt], orelse: list[stmt]) -> None: ...

class If(stmt):
    test: expr
    body: list[stmt]
    orelse: list[stmt]
    def __init__(self, test: expr, body: list[stmt], orelse: list[stmt]) -> None: ...

class With(stmt):
    items: list[withitem]
    body: list[stmt]
    type_comment: str | None
    def __init__(self, items: list[withitem], body: list[stmt], type_comment: str | None) -> None: ...

class AsyncWith(stmt):
    items: list[withitem]
    body: list[stmt]
    type_comment: str | None
    def __init__(self, items: list[withitem], body: list[stmt], type_comment: str | None) -> None: ...

class Match(stmt):
    subject: expr
    cases: list[match_case]
    def __init__(self, subject: expr, cases: list[match_case]) -> None: ...

class Raise(stmt):
    exc: expr | None
    cause: expr | None
    def __init__(self, exc: expr | None, cause: expr | None) -> None: ...

class Try(stmt):
    body: list[stmt]
    handlers: list[ExceptHandler]
    orelse: list[stmt]
    finalbody: list[stmt]
    def __init__(
        self, body: list[stmt], handlers: list[ExceptHandler], orelse: list[stmt], finalbody: list[stmt]
    ) -> None: ...

class TryStar(stmt):
    body: list[stmt]
    handlers: list[ExceptHandler]
    orelse: list[stmt]
    finalbody: list[stmt]
    def __init__(
        self, body: list[stmt], handlers: list[ExceptHandler], orelse: list[stmt], finalbody: list[stmt]
    ) -> None: ...

class Assert(stmt):
    test: expr
    msg: expr | None
    def __init__(self, test: expr, msg: expr | None) -> None: ...

class Import(stmt):
    names: list[alias]
    def __init__(self, names: list[alias]) -> None: ...

class ImportFrom(stmt):
    module: str | None
    names: list[alias]
    level: int
    def __init__(self, module: str | None, names: list[alias], level: int) -> None: ...

class Global(stmt):
    names: list[str]
    def __init__(self, names: list[str]) -> None: ...

class Nonlocal(stmt):
    names: list[str]
    def __init__(self, names: list[str]) -> None: ...

class Expr(stmt):
    value: expr
    def __init__(self, value: expr) -> None: ...

class Pass(stmt): ...
class Break(stmt): ...
class Continue(stmt): ...

class BoolOp(expr):
    op: boolop
    values: list[expr]
    def __init__(self, op: boolop, values: list[expr]) -> None: ...

class NamedExpr(expr):
    target: Name
    value: expr
    def __init__(self, target: Name, value: expr) -> None: ...

class BinOp(expr):
    left: expr
    op: operator
    right: expr
    def __init__(self, left: expr, op: operator, right: expr) -> None: ...

class UnaryOp(expr):
    op: unaryop
    operand: expr
    def __init__(self, op: unaryop, operand: expr) -> None: ...

class Lambda(expr):
    args: arguments
    body: expr
    def __init__(self, args: arguments, body: expr) -> None: ...

class IfExp(expr):
    test: expr
    body: expr
    orelse: expr
    def __init__(self, test: expr, body: expr, orelse: expr) -> None: ...

class Dict(expr):
    keys: list[expr | None]
    values: list[expr]
    def __init__(self, keys: list[expr | None], values: list[expr]) -> None: ...

class Set(expr):
    elts: list[expr]
    def __init__(self, elts: list[expr]) -> None: ...

class ListComp(expr):
    elt: expr
    generators: list[comprehension]
    def __init__(self, elt: expr, generators: list[comprehension]) -> None: ...

class SetComp(expr):
    elt: expr
    generators: list[comprehension]
    def __init__(self, elt: expr, generators: list[comprehension]) -> None: ...

class DictComp(expr):
    key: expr
    value: expr | None  # None if `key` is unpacked.
    generators: list[comprehension]
    def __init__(self, key: expr, value: expr | None, generators: list[comprehension]) -> None: ...

class GeneratorExp(expr):
    elt: expr
    generators: list[comprehension]
    def __init__(self, elt: expr, generators: list[comprehension]) -> None: ...

class Await(expr):
    value: expr
    def __init__(self, value: expr) -> None: ...

class Yield(expr):
    value: expr | None
    def __init__(self, value: expr | None) -> None: ...

class YieldFrom(expr):
    value: expr
    def __init__(self, value: expr) -> None: ...

class Compare(expr):
    left: expr
    ops: list[cmpop]
    comparators: list[expr]
    def __init__(self, left: expr, ops: list[cmpop], comparators: list[expr]) -> None: ...

class Call(expr):
    func: expr
    args: list[expr]
    keywords: list[keyword]
    def __init__(self, func: expr, args: list[expr], keywords: list[keyword]) -> None: ...

class FormattedValue(expr):
    value: expr
    conversion: int
    format_spec: expr | None
    def __init__(self, value: expr, conversion: int, format_spec: expr | None) -> None: ...

class Interpolation(expr):
    value: expr
    str: builtins.str
    conversion: int
    format_spec: expr | None
    def __init__(self, value: expr, str: builtins.str, conversion: int, format_spec: expr | None) -> None: ...

class JoinedStr(expr):
    values: list[expr]
    def __init__(self, values: list[expr]) -> None: ...

class TemplateStr(expr):
    values: list[expr]
    def __init__(self, values: list[expr]) -> None: ...

class Constant(expr):
    value: Any
    kind: str | None
    def __init__(self, value: Any, kind: str | None) -> None: ...

class Attribute(expr):
    value: expr
    attr: str
    ctx: expr_context
    def __init__(self, value: expr, attr: str, ctx: expr_context) -> None: ...

class Subscript(expr):
    value: expr
    slice: expr
    ctx: expr_context
    def __init__(self, value: expr, slice: expr, ctx: expr_context) -> None: ...

class Starred(expr):
    value: expr
    ctx: expr_context
    def __init__(self, value: expr, ctx: expr_context) -> None: ...

class Name(expr):
    id: str
    ctx: expr_context
    annotation: expr | None
    type_comment: str | None
    def __init__(
        self, id: str, ctx: expr_context, annotation: expr | None, type_comment: str | None
    ) -> None: ...

class List(expr):
    elts: list[expr]
    ctx: expr_context
    def __init__(self, elts: list[expr], ctx: expr_context) -> None: ...

class Tuple(expr):
    elts: list[expr]
    ctx: expr_context
    def __init__(self, elts: list[expr], ctx: expr_context) -> None: ...

class Load(expr_context): ...
class Store(expr_context): ...
class Del(expr_context): ...
class Param(expr_context): ...

class Slice(expr):
    lower: expr | None
    upper: expr | None
    step: expr | None
    def __init__(self, lower: expr | None, upper: expr | None, step: expr | None) -> None: ...

class And(boolop): ...
class Or(boolop): ...
class Add(operator): ...
class Sub(operator): ...
class Mult(operator): ...
class MatMult(operator): ...
class Div(operator): ...
class Mod(operator): ...
class Pow(operator): ...
class LShift(operator): ...
class RShift(operator): ...
class BitOr(operator): ...
class BitXor(operator): ...
class BitAnd(operator): ...
class FloorDiv(operator): ...
class Invert(unaryop): ...
class Not(unaryop): ...
class UAdd(unaryop): ...
class USub(unaryop): ...
class Eq(cmpop): ...
class NotEq(cmpop): ...
class Lt(cmpop): ...
class LtE(cmpop): ...
class Gt(cmpop): ...
class GtE(cmpop): ...
class Is(cmpop): ...
class IsNot(cmpop): ...
class In(cmpop): ...
class NotIn(cmpop): ...

class comprehension(AST):
    target: expr
    iter: expr
    ifs: list[expr]
    is_async: int
    def __init__(self, target: expr, iter: expr, ifs: list[expr], is_async: int) -> None: ...

class ExceptHandler(excepthandler):
    type: expr | None
    name: Name | None
    body: list[stmt]
    def __init__(self, type: expr | None, name: Name | None, body: list[stmt]) -> None: ...

class arguments(AST):
    args: list[Name]
    posonlyargs: list[Name]
    vararg: Name | None
    kwonlyargs: list[Name]
    kw_defaults: list[expr | None]
    kwarg: Name | None
    defaults: list[expr]
    def __init__(
        self,
        args: list[Name],
        posonlyargs: list[Name],
        vararg: Name | None,
        kwonlyargs: list[Name],
        kw_defaults: list[expr | None],
        kwarg: Name | None,
        defaults: list[expr],
    ) -> None: ...

class keyword(AST):
    arg: str | None
    value: expr
    def __init__(self, arg: str | None, value: expr) -> None: ...

class alias(AST):
    name: str
    asname: str | None
    def __init__(self, name: str, asname: str | None) -> None: ...

class withitem(AST):
    context_expr: expr
    optional_vars: expr | None
    def __init__(self, context_expr: expr, optional_vars: expr | None) -> None: ...

class match_case(AST):
    pattern: _Pattern
    guard: expr | None
    body: list[stmt]
    def __init__(self, pattern: _Pattern, guard: expr | None, body: list[stmt]) -> None: ...

class MatchValue(pattern):
    value: expr
    def __init__(self, value: expr) -> None: ...

class MatchSingleton(pattern):
    value: bool | None
    def __init__(self, value: bool | None) -> None: ...

class MatchSequence(pattern):
    patterns: list[_Pattern]
    def __init__(self, patterns: list[_Pattern]) -> None: ...

class MatchMapping(pattern):
    keys: list[expr]
    patterns: list[_Pattern]
    rest: str | None
    def __init__(self, keys: list[expr], patterns: list[_Pattern], rest: str | None) -> None: ...

class MatchClass(pattern):
    cls: expr
    patterns: list[_Pattern]
    kwd_attrs: list[str]
    kwd_patterns: list[_Pattern]
    def __init__(
        self, cls: expr, patterns: list[_Pattern], kwd_attrs: list[str], kwd_patterns: list[_Pattern]
    ) -> None: ...

class MatchStar(pattern):
    name: str | None
    def __init__(self, name: str | None) -> None: ...

class MatchAs(pattern):
    pattern: _Pattern | None
    name: str | None
    def __init__(self, pattern: _Pattern | None, name: str | None) -> None: ...

class MatchOr(pattern):
    patterns: list[_Pattern]
    def __init__(self, patterns: list[_Pattern]) -> None: ...

class TypeVar(type_param):
    name: str
    bound: expr | None
    default_value: expr | None
    def __init__(self, name: str, bound: expr | None, default_value: expr | None) -> None: ...

class ParamSpec(type_param):
    name: str
    default_value: expr | None
    def __init__(self, name: str, default_value: expr | None) -> None: ...

class TypeVarTuple(type_param):
    name: str
    default_value: expr | None
    def __init__(self, name: str, default_value: expr | None) -> None: ...

class NodeVisitor:
    def visit(self, node: AST) -> Any: ...
    def generic_visit(self, node: AST) -> Any: ...

class NodeTransformer(NodeVisitor): ...

def parse(source: str | bytes, filename: str = ..., mode: str = ...) -> Module: ...
def unparse(node: AST) -> str: ...
def dump(
    node: AST, annotate_fields: bool = ..., include_attributes: bool = ..., *, indent: int | str | None = ...
) -> str: ...
def literal_eval(node_or_string: AST | str) -> Any: ...
def get_docstring(node: AST, clean: bool = ...) -> str | None: ...
def ast_to_gast(node: _ast.AST) -> AST: ...
def gast_to_ast(node: AST) -> _ast.AST: ...
def iter_fields(node: AST) -> Iterator[tuple[str, Any]]: ...
def iter_child_nodes(node: AST) -> Iterator[AST]: ...
def walk(node: AST) -> Iterator[AST]: ...
