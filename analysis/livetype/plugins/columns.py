"""Where a string names a column of a table, in any library of tables or plots."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import gast

from livetype.interp import heap
from livetype.interp.hooks import Names, Slot, ValueOf
from livetype.interp.interpreter import Interpreter
from livetype.values.facts import Table
from livetype.values.kinds import Value, fact_of, options

_KEYWORDS = frozenset({
    "by", "on", "left_on", "right_on", "subset", "column", "columns", "index", "values", "keys", "id_vars",
    "value_vars", "items", "x", "y", "z", "c", "hue", "row", "col", "size", "style", "weights", "color",
    "symbol", "facet_row", "facet_col", "hover_name", "hover_data", "names", "text", "line_group", "vars",
    "x_vars", "y_vars",
})  # fmt: skip
# Methods whose first argument is a column, or several.
_FIRST_IS_A_COLUMN = frozenset({
    "groupby", "sort_values", "set_index", "drop_duplicates", "duplicated", "value_counts", "explode", "pop",
    "get", "astype", "fillna", "agg", "aggregate", "melt", "pivot_table", "sort_by", "column", "get_column",
    "unique", "drop_nulls", "rename", "cast", "unpivot", "drop_columns", "remove_columns", "select_columns",
})  # fmt: skip
_ALL_ARE_COLUMNS = frozenset({
    "select", "with_columns", "group_by", "sort", "drop", "partition_by", "nlargest", "nsmallest", "scatter",
    "col", "exclude", "over", "sum", "mean", "min", "max", "median", "first", "last", "n_unique", "count",
})  # fmt: skip
_QUERIES = frozenset({"query", "eval"})
_TABLE_KEYWORDS = ("data", "data_frame", "frame", "left")
_MAX_LINKS = 3  # From `frame.groupby(...).agg` or `frame.plot.bar` back to the frame.
_LAST_WORD = re.compile(r"`[^`]*$|\w*$")


def table_of(cx: Interpreter, value: Value) -> Table | None:
    facts = (fact_of(each) for each in options(heap.current(cx, value)))
    return next((each.table for each in facts if each and each.table), None)


def column_names(cx: Interpreter, slot: Slot, typed: str, value_of: ValueOf) -> Names:
    if slot.kind == "index":
        is_column = slot.name in ("loc", "at") and slot.position == 1
        return dict.fromkeys(_columns(cx, [slot.subject], value_of) if is_column else ())
    if slot.kind != "argument" or not isinstance(slot.node, gast.Call):
        return {}
    if slot.name in _QUERIES and slot.position == 0:
        last = _LAST_WORD.search(typed)
        before = typed[: last.start()] if last and typed.count("`") % 2 else re.sub(r"\w*$", "", typed)
        found = _columns(cx, [slot.subject], value_of)
        return {before + (each if each.isidentifier() else f"`{each}`"): None for each in found}
    if slot.keyword:
        is_column = slot.keyword in _KEYWORDS
    else:
        is_column = slot.name in _ALL_ARE_COLUMNS or (slot.name in _FIRST_IS_A_COLUMN and slot.position == 0)
    return dict.fromkeys(_columns(cx, _tables_at(slot), value_of) if is_column else ())


def _tables_at(slot: Slot) -> Iterator[gast.AST]:
    """The expressions that may be the table, likeliest first."""
    call = slot.node
    assert isinstance(call, gast.Call)
    named = {each.arg: each.value for each in call.keywords}
    if slot.keyword == "right_on":
        yield from [named["right"]] if "right" in named else call.args[-1:]
    yield from (named[each] for each in _TABLE_KEYWORDS if each in named)
    yield slot.subject
    yield from call.args[:1] if slot.keyword else ()
    outer = slot.outer
    while outer is not None:  # An expression belongs to the table that it is given to.
        yield outer.subject
        outer = outer.outer


def _columns(cx: Interpreter, candidates: Iterable[gast.AST], value_of: ValueOf) -> list[str]:
    for node in candidates:
        for _ in range(_MAX_LINKS):
            for state in options(heap.current(cx, value_of(node))):
                fact = fact_of(state)
                if fact and fact.table and fact.table.is_series:
                    return []
                if fact and fact.keys and fact.cls.module != "builtins":
                    return list(fact.keys)
            node = node.func if isinstance(node, gast.Call) else node
            if not isinstance(node, gast.Attribute):
                break
            node = node.value
    return []
