"""Convert `ast` nodes to gast nodes with offsets. It does not recurse, so any depth will do."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

import gast

from livetype.syntax.blank_fields import blank_fields
from livetype.syntax.drafts import Draft, TooComplex
from livetype.syntax.names import name_after_as
from livetype.syntax.parsing import STORE, Parsing

_SCALAR_FIELDS = frozenset(
    {
        "id",
        "attr",
        "name",
        "asname",
        "arg",
        "module",
        "level",
        "kind",
        "simple",
        "is_async",
        "rest",
        "kwd_attrs",
    }
)
_LIST_FIELDS = frozenset(
    {"bases", "cases", "comparators", "decorator_list", "defaults", "elts", "finalbody", "generators"}
    | {"handlers", "ifs", "items", "keys", "keywords", "kw_defaults", "kwd_patterns", "kwonlyargs", "names"}
    | {"patterns", "posonlyargs", "targets", "type_params", "values"}
)
# Fields whose shape is not the usual one for their name.
_SCALARS = {("Constant", "value"), ("MatchSingleton", "value"), ("Global", "names"), ("Nonlocal", "names")}
_LISTS = {("Call", "args"), ("arguments", "args")}
_SINGLES = {("TypeAlias", "name"), ("Lambda", "body"), ("IfExp", "body"), ("IfExp", "orelse")}

_SHARED: dict[type, gast.AST] = {
    kind: getattr(gast, kind.__name__)()
    for base in (ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
    for kind in base.__subclasses__()
    if kind.__module__ in ("ast", "_ast") and hasattr(gast, kind.__name__)
}
_PARAM = gast.Param()


class _Plan(NamedTuple):
    kind: Any
    blank: dict[str, Any]
    scalars: tuple[str, ...]
    shared: str | None  # Its context or operator.
    singles: tuple[str, ...]
    lists: tuple[str, ...]
    is_special: bool


class _Plans(dict[type[ast.AST], _Plan]):
    def __missing__(self, source: type[ast.AST]) -> _Plan:
        name = source.__name__
        kind = getattr(gast, {"arg": "Name", "TemplateStr": "JoinedStr"}.get(name, name), None)
        if kind is None:  # The server's own Python is newer than gast.
            raise TooComplex(name)
        scalars, singles, lists, shared = [], [], [], None
        for field in () if kind is gast.JoinedStr else kind._fields:
            if field == "type_params" and field not in source._fields:
                lists.append(field)
            elif field not in source._fields or field in ("type_comment", "ops"):
                continue
            elif field in ("ctx", "op"):
                shared = field
            elif (name, field) in _SINGLES:
                singles.append(field)
            elif (name, field) in _SCALARS or field in _SCALAR_FIELDS:
                scalars.append(field)
            elif (name, field) in _LISTS or field in _LIST_FIELDS or field in ("body", "orelse"):
                lists.append(field)
            else:
                singles.append(field)
        special = name in ("arg", "Compare", "ExceptHandler", "JoinedStr", "TemplateStr")
        blank = blank_fields(kind)
        plan = self[source] = _Plan(
            kind, blank, tuple(scalars), shared, tuple(singles), tuple(lists), special
        )
        return plan


_PLANS = _Plans()


def convert(roots: Sequence[ast.AST], draft: Draft, parsing: Parsing) -> list[Any]:
    """The gast form of `roots`. F-strings are left empty, and added to `parsing.unread_strings`."""
    start_of, end_of = draft.locators()
    chunk, plans, new = parsing.chunk, _PLANS, ast.AST.__new__
    converted: list[Any] = list(roots)
    # Each job is a list or a node's fields, and the key at which it still holds an `ast` node.
    jobs: list[tuple[Any, Any]] = [(converted, index) for index in range(len(converted))]
    unplaced: list[tuple[gast.AST, Any]] = []
    handlers: list[gast.ExceptHandler] = []
    for holder, key in jobs:
        source = holder[key]
        if source is None:
            continue
        kind, blank, scalars, shared, singles, lists, is_special = plans[type(source)]
        given = source.__dict__
        node = holder[key] = new(kind)
        fields = node.__dict__ = blank.copy()
        fields["chunk"] = chunk
        if "lineno" in given:
            fields["start"] = start_of(given["lineno"], given["col_offset"])
            fields["end"] = end_of(given["end_lineno"], given["end_col_offset"])
        else:
            unplaced.append((node, holder))
        for name in scalars:
            fields[name] = given[name]
        if shared:
            fields[shared] = _SHARED[type(given[shared])]
        for name in singles:
            if (child := given[name]) is not None:
                fields[name] = child
                jobs.append((fields, name))
        for name in lists:
            items = fields[name] = given.get(name, [])
            for index in range(len(items)):
                jobs.append((items, index))
        if not is_special:
            continue
        if kind is gast.Name:
            fields["id"], fields["ctx"] = given["arg"], _PARAM
        elif kind is gast.Compare:
            fields["ops"] = [_SHARED[type(each)] for each in given["ops"]]
        elif kind is gast.JoinedStr:
            fields["values"] = []
            parsing.unread_strings.append(node)
        elif given["name"]:
            handlers.append(node)
    for node, holder in reversed(unplaced):
        _span_children(node, holder)
    for handler in handlers:
        span = name_after_as(parsing.text, handler.type.end if handler.type else handler.start)
        handler.name = parsing.place(gast.Name(str(handler.name), STORE, None, None), *span)
    return converted


def _span_children(node: gast.AST, holder: Any) -> None:
    """Python gives no position to `arguments`, `comprehension`, `withitem` and `match_case`."""
    inner = list(gast.iter_child_nodes(node))
    if inner:
        node.start, node.end = min(each.start for each in inner), max(each.end for each in inner)
    else:
        node.start = node.end = holder["start"]
