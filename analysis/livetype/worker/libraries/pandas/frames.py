"""Stand-ins for pandas frames and series whose columns and contents the source does not give."""

from __future__ import annotations

import importlib
import re
import sys
from typing import Any

from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.scenarios import Scenario
from livetype.worker.rehearsal.tables import MARK, word
from livetype.worker.wire import Node

# Contents, each with a kind of index. The first few differ in both, so they agree on nothing by chance.
_COMMON = [("float", "named"), ("text", "plain"), ("date", "dates"), ("int", "plain")]
_RARER = [("bool", "plain"), ("category", "plain"), ("span", "plain"), ("text", "named"), ("date", "plain")]
_INDEXED = [("float", "dates"), ("float", "plain"), ("float", "levels")]
# Numbers: with no columns from clues, with numbered columns too, or with dates in one clue's column.
_MIXED = [("bare", "plain"), ("numbered", "plain"), *((f"clue {place}", "plain") for place in range(4))]
_KINDS = {"f": "number", "i": "number", "u": "number", "b": "bool", "M": "date", "m": "span"}
_QUERY_WORD = re.compile(r"(?<![\w@.])[^\W\d]\w*")


def candidates(op: str, kind: str, is_numbered: bool) -> list[tuple[str, ...]]:
    if kind:
        contents = ("float", "int") if kind == "number" else (kind,)
        indexes = ("named", "plain", "dates", "plain", "levels")
        pairs = [(contents[place % len(contents)], index) for place, index in enumerate(indexes)]
    else:
        pairs = _COMMON + _RARER + _INDEXED + (_MIXED if op == "frame" else [])
    return list(dict.fromkeys((op, held, "plain" if is_numbered else index) for held, index in pairs))


def column_clues(question: Node) -> tuple[str, ...]:
    """The strings in a question that may name columns which already exist."""
    shape = outline(question)
    if "frame" not in shape.traits:
        return ()
    pandas = importlib.import_module("pandas")  # This may be a new worker's first question.
    owners = (pandas.DataFrame, pandas.Series, pandas.core.groupby.DataFrameGroupBy)
    names: list[str] = []
    for text in shape.strings:
        if not text.startswith("."):
            names += _QUERY_WORD.findall(text) if {".query", ".eval"} & {*shape.strings} else [text]
        elif not text.startswith("._") and not any(hasattr(owner, text[1:]) for owner in owners):
            names.append(text[1:])
    created = _created_columns(question)
    return tuple(name for name in dict.fromkeys(names) if name not in created)


def _created_columns(question: Node) -> set[str]:
    while question.op in ("after", "answered"):
        question = question.parts[0]
    named: list[Node] = []
    if question.op == "operator" and question.parts[0] == "setitem":
        named = [question.parts[2]]
    elif question.op == "call" and question.parts[0].op == "attr":
        method, keywords = question.parts[0].parts[1], dict(question.parts[2])
        named = [keywords[name] for name in ("name", "var_name", "value_name") if name in keywords]
        if method == "insert":
            named += question.parts[1][1:2]
        elif method == "rename" and "columns" in keywords and keywords["columns"].op == "dict":
            named += keywords["columns"].parts[1::2]
    return {each.parts[0] for each in named if each.op == "literal"}


def build(candidate: tuple[str, ...], known: tuple[tuple[str, str], ...], scenario: Scenario) -> Any:
    pandas = importlib.import_module("pandas")

    op, contents, index_kind = candidate
    rows = scenario.size(None, 0, 1)
    index = _index(pandas, index_kind, rows, scenario)
    if op == "series":
        return pandas.Series(_column(pandas, contents, len(index), scenario, 0), index, name=word(scenario))
    clues = () if contents == "bare" else scenario.columns
    # The made-up columns go first and last, where a selection by position will meet them.
    names: list[Any] = [
        word(scenario),
        *dict(known),
        *clues,
        *(f"{MARK}{n}" for n in range(1 + scenario.index)),
    ]
    if contents == "numbered":
        names += range(max(rows, 4))
    kinds = dict(known)
    usual = "float" if (contents, index_kind) in _MIXED else contents
    dated = [name for place, name in enumerate(clues) if contents == f"clue {place}"]
    columns = {}
    for place, name in enumerate(dict.fromkeys(names)):
        kind = kinds.get(name) or ("date" if name in dated else usual)
        kind = kind if kind != "number" else "int" if usual == "int" else "float"
        columns[name] = _column(pandas, kind, len(index), scenario, place)
    return pandas.DataFrame(columns, index)


def _index(pandas: Any, kind: str, rows: int, scenario: Scenario) -> Any:
    if kind == "dates":
        return pandas.date_range("2020-01-01", periods=rows, name=MARK + "_index")
    if kind == "named":
        labels = dict.fromkeys([word(scenario), *scenario.columns, *(f"{MARK}{n}" for n in range(rows))])
        return pandas.Index(list(labels)[: max(rows, 1 + len(scenario.columns))], name=MARK + "_index")
    if kind == "levels":
        return pandas.MultiIndex.from_tuples([divmod(row, 2) for row in range(rows)])
    return pandas.Index([*range(rows - 1), rows], name=MARK + "_index")  # Not a range: that is another class.


def _column(pandas: Any, kind: str, rows: int, scenario: Scenario, place: int) -> Any:
    import numpy

    labels = (numpy.arange(rows) + place) % (2 + scenario.index)
    if kind == "float":
        return numpy.random.default_rng([scenario.index, place]).uniform(0.1, 0.9, rows)
    if kind in ("text", "category"):
        texts = [f"{word(scenario)} {label}" for label in labels]
        return pandas.Categorical(texts) if kind == "category" else texts
    if kind in ("date", "span"):
        spans = numpy.arange(rows).astype("timedelta64[D]").astype("timedelta64[ns]")
        return spans if kind == "span" else numpy.datetime64("2020-01-01") + spans
    return labels <= scenario.index * 2 if kind == "bool" else labels


def table_kind(value: Any) -> str:
    """`frame`, `series`, or nothing."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not module_of(type(value)).startswith("pandas"):
        return ""
    return "frame" if type(value) is pandas.DataFrame else "series" if type(value) is pandas.Series else ""


def contents(value: Any) -> dict[str, str]:
    """The kind of data in each named column of a frame; a series is one column named by the empty string."""
    dtypes = {"": value.dtype} if table_kind(value) == "series" else dict(zip(value.columns, value.dtypes))
    return {
        name: kind_of_dtype(dtype) for name, dtype in dtypes.items() if type(name) is str and MARK not in name
    }


def kind_of_dtype(dtype: Any) -> str:
    if dtype.name in ("str", "string", "category"):
        return "category" if dtype.name == "category" else "text"
    return _KINDS.get(dtype.kind, "")


def has_made_up_columns(frame: Any) -> bool:
    return any(MARK in str(name) for name in frame.columns)


def is_relabelled(columns: Any, index: Any, frame: Any) -> bool:
    """Whether `frame` is an open frame with these axes, whose made-up columns have been given new names."""
    if table_kind(frame) != "frame" or len(frame.columns) != len(columns) or not frame.index.equals(index):
        return False
    return any(MARK in str(name) and name not in frame.columns for name in columns)
