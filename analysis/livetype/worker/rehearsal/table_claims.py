"""What a fact says of a table: the columns that all scenarios agree on, and the stand-in that has them."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.worker.rehearsal import layouts, table_certainty
from livetype.worker.rehearsal.exactness import GUESSED, INVENTED, OPEN, UNLABELLED, UNTYPED
from livetype.worker.rehearsal.layouts import MAX_COLUMNS, Sure, TableStandIn
from livetype.worker.rehearsal.observations import Observation
from livetype.worker.rehearsal.outline import method_name, outline
from livetype.worker.rehearsal.table_hooks import Column, TableLayout
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node, Reply

# Past this depth of recipe a table gives up its rows and keeps its columns, so that a pipeline can go on.
_MAX_HISTORY = 100


def add_table(
    fact: Reply, observations: Sequence[Observation], history: Node, question: Node, uncertainty: int
) -> None:
    """`history` is the recipe that spells out how the table was made."""
    seen = [each.layout for each in observations if each.layout is not None]
    if len(seen) < len(observations):
        return
    inputs = [TableStandIn.of(each) for each in layouts.tables_in(question)]
    layout = _agreed(seen, inputs, uncertainty)
    is_closed = not uncertainty & OPEN and all(_labels(each) == _labels(layout) for each in seen)
    origins = tuple(dict.fromkeys(origin for each in inputs for origin in each.origins))
    if not inputs and ("frame" in outline(question).traits or uncertainty & GUESSED):
        if fact["recipe"].op in ("frame", "series"):
            return  # That stand-in has only the kinds of its columns, which are not worth showing.
        is_closed = False
    if not layout.is_series:
        fact["keys"] = [label for label, _ in layout.columns if isinstance(label, str)]
    fact["table"] = {
        "columns": layout.columns,
        "index": [each for each in layout.levels if each[0] is not None],
        "is_series": layout.is_series,
        "is_closed": is_closed,
        "origins": origins,
    }
    is_long = outline(history).depth > _MAX_HISTORY
    if not inputs:
        if is_long:
            is_real = not uncertainty & INVENTED
            sure = table_certainty.of_real(observations[0].value, layout) if is_real else Sure()
            fact["recipe"] = TableStandIn(layout, is_closed, sure=sure).node
        return
    if is_closed and not layout.is_series:
        fact.pop("guessed", None)
    hooks = layouts.layouts_of(observations[0].value)
    assert hooks is not None
    if layout.is_series and not layout.columns[0][1] and hooks.loosen is not None:
        del fact["table"]
        fact["recipe"] = hooks.loosen(layout, table_certainty.keeps_numbered_rows(question, seen))
    elif observations[0].has_named_rows and not is_long:
        fact["recipe"] = history
    else:
        sure = table_certainty.after(question, layout, seen)
        fact["recipe"] = TableStandIn(layout, is_closed, origins, sure=sure).node


def _labels(layout: TableLayout) -> list[list[object]]:
    return [[label for label, _ in each] for each in (layout.columns, layout.levels)]


def _agreed(seen: Sequence[TableLayout], inputs: Sequence[TableStandIn], uncertainty: int) -> TableLayout:
    first = seen[0]
    index = first.levels
    if all(len(each.levels) == len(index) for each in seen):
        index = tuple(map(_merged, zip(*(each.levels for each in seen))))
    if first.is_series:
        label, dtype = _merged([each.columns[0] for each in seen])
        return first._replace(columns=((label, "" if uncertainty & GUESSED else dtype),), levels=index)
    given = {column for each in inputs for column in each.layout.columns}
    known = {label for label, _ in given}
    tables = [dict(each.columns) for each in seen]
    columns = []
    for label, _ in first.columns:
        is_made_up = MARK in str(label).lower() or (uncertainty & UNLABELLED and label not in known)
        if not is_made_up and all(label in each for each in tables):
            column = _merged([(label, each[label]) for each in tables])
            columns.append((label, "") if uncertainty & GUESSED and column not in given else column)
    return first._replace(columns=tuple(columns[:MAX_COLUMNS]), levels=index)


def _merged(columns: Sequence[Column]) -> Column:
    (label, dtype), *others = columns
    is_named = all(each[0] == label for each in others) and MARK not in str(label).lower()
    return label if is_named else None, dtype if all(each[1] == dtype for each in others) else ""


def doubt_of_sample(observation: Observation, question: Node) -> int:
    """A dtype was seen in only a part of a file. A cell's class and an array's dtype rest on it."""
    if observation.view is not None and observation.view.dims:
        is_stated = method_name(question) == "to_numpy" and (question.parts[1] or question.parts[2])
        return 0 if is_stated else UNTYPED
    return GUESSED if observation.view is not None or observation.cls in (str, float) else 0
