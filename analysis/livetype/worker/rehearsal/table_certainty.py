"""What stays sure of a table after a step: how its rows are labelled, and what kind its columns are.

A made-up table shows the dtype that a step gives to made-up cells. Where the real cells could give another,
as with `replace` or `map`, that dtype is shown, and proves nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from livetype.worker.rehearsal import layouts
from livetype.worker.rehearsal.layouts import MAX_COLUMNS, Sure, TableStandIn
from livetype.worker.rehearsal.outline import arguments, method_name, outline
from livetype.worker.rehearsal.support import support_for
from livetype.worker.rehearsal.table_hooks import Cells, Label, TableLayout
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node
from livetype.worker.words import words

_UNKNOWN_PARTS = frozenset({"unknown", "callback", "frame", "dtype"})
_ADD_NO_UNNAMED_COLUMN = words(
    "getitem setitem delitem drop dropna fillna copy astype sample train_test_split"
)


def is_numbered(layout: TableLayout) -> bool:
    """Whether its rows have no labels but their numbers."""
    return all(dtype == "int64" and (label is None or MARK in str(label)) for label, dtype in layout.levels)


def keeps_numbered_rows(step: Node, seen: Sequence[TableLayout | None]) -> bool:
    if not all(each is not None and len(each.levels) < 2 and is_numbered(each) for each in seen):
        return False
    inputs = list(_tables_under(step))
    if step.op in ("table", "frame", "series"):
        return inputs[0]
    is_clear = not outline(step).traits & {"unknown", "callback", "dtype"}
    hooks = seen[0] and support_for(seen[0].library).layouts
    moves = hooks is not None and hooks.cells is not None and hooks.cells(step) is Cells.MOVED
    if hooks is not None and hooks.renumbers(step):
        return True
    return bool(inputs) and all(inputs) and (is_clear or moves)


def _tables_under(node: Node) -> list[bool]:
    """For each, whether its rows are numbered."""
    found, seen, stack = [], set(), [node]
    while stack:
        each = stack.pop()
        if each.op == "table":
            found.append(TableStandIn.of(each).sure.is_numbered)
        elif each.op in ("frame", "series", "instance"):
            found.append(each.op != "instance" and each.parts[2])
        elif each not in seen:
            seen.add(each)
            stack += [part for part in each.inputs() if outline(part).traits & {"table", "frame"}]
    return found


def of_real(table: Any, layout: TableLayout) -> Sure:
    """For one whose cells are the user's."""
    hooks = layouts.layouts_of(table)
    if hooks is None or hooks.cells is None:
        return Sure()
    wordy = tuple(hooks.wordy_columns(table)[:MAX_COLUMNS])
    typed = tuple(label for label, dtype in layout.columns if hooks.is_plain(dtype) or label in wordy)
    return Sure(len(layout.levels) < 2 and is_numbered(layout), typed, wordy)


def after(step: Node, layout: TableLayout, seen: Sequence[TableLayout]) -> Sure:
    """`layout` is that of the step's result, on which those `seen` agree."""
    step = step.parts[0] if step.op == "nth" else step
    if step.op == "table":
        return TableStandIn.of(step).sure
    hooks = support_for(layout.library).layouts
    if hooks is None or hooks.cells is None:
        return Sure()
    inputs = [TableStandIn.of(each) for each in layouts.tables_in(step)]
    cells, targets = hooks.cells(step), _targets(step)
    has_unknowns = bool(outline(step).traits & _UNKNOWN_PARTS)
    frames = [each for each in inputs if not each.layout.is_series]
    series = [each for each in inputs if each.layout.is_series]
    typed: list[Label] = []
    wordy: list[Label] = []
    for label, dtype in layout.columns if targets is not None and cells is not Cells.REWRITTEN else ():
        holders = [each for each in inputs if label in dict(each.layout.columns)]
        is_stored = label in (targets or ())
        if is_stored:
            is_carried = len(series) == 1 and len(inputs) == 2 and not has_unknowns and _is_stored_as_is(step)
            sources = [(each, name) for each in series for name, _ in each.layout.columns]
        else:
            is_carried = cells is Cells.MOVED and bool(holders)
            sources = [(each, label) for each in holders]
            if not is_carried:
                others = series if holders else [*series, *frames]
                sources += [(each, name) for each in others for name, _ in each.layout.columns]
        is_computed_surely = not has_unknowns and hooks.is_plain(dtype)
        if (
            dtype
            and (is_carried or is_computed_surely)
            and all(name in each.sure.typed for each, name in sources)
        ):
            typed.append(label)
            if is_carried and hooks.is_text(dtype) and all(name in each.sure.wordy for each, name in sources):
                wordy.append(label)
    return Sure(
        keeps_numbered_rows(step, seen), tuple(typed), tuple(wordy), _prefixes(step, inputs, layout, seen)
    )


def _prefixes(
    step: Node, inputs: Sequence[TableStandIn], layout: TableLayout, seen: Sequence[TableLayout]
) -> tuple[str, ...]:
    """The columns that encode a column's values are named after it. Selecting and storing add no others."""
    frames = [each for each in inputs if not each.layout.is_series]
    name = step.parts[0] if step.op == "operator" else method_name(step)
    if len(frames) != 1 or layout.is_series or _targets(step) is None or "unknown" in outline(step).traits:
        return ()
    if not frames[0].is_closed:
        return frames[0].sure.prefixes if name in _ADD_NO_UNNAMED_COLUMN else ()
    known = dict(layout.columns)
    gone = tuple(f"{label}_" for label, _ in frames[0].layout.columns if label not in known)
    further = [str(label) for each in seen for label, _ in each.columns if label not in known]
    return gone if further and all(each.startswith(gone) for each in further) else ()


def _is_stored_as_is(step: Node) -> bool:
    return step.op == "operator" and step.parts[3].op == "table"


def _targets(step: Node) -> list[Label] | None:
    """The columns that it assigns to. None if they may be any."""
    if method_name(step) == "assign":
        return [slot for slot, _ in arguments(step)]
    if step.op != "operator" or step.parts[0] not in ("setitem", "setattr"):
        return []
    keys = step.parts[2].parts if step.parts[2].op == "list" else [step.parts[2]]
    is_relabelling = step.parts[0] == "setattr" and step.parts[2].parts[0] in ("columns", "index")
    return (
        None
        if is_relabelling or any(each.op != "literal" for each in keys)
        else [each.parts[0] for each in keys]
    )
