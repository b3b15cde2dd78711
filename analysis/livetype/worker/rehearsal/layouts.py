"""Tables whose columns and dtypes are known and whose rows are not, and whether they can have other columns.

A `table` recipe holds a layout. Each operation on one gives a new layout, so its recipe never grows.
"""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

from livetype.worker.rehearsal.adapter import Step
from livetype.worker.rehearsal.cache import Held, uncertainty_of
from livetype.worker.rehearsal.exactness import INVENTED, OPEN, UNCOUNTED, UNLABELLED, names_columns_by_data
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.scenarios import SECOND, Scenario
from livetype.worker.rehearsal.support import support_for
from livetype.worker.rehearsal.table_hooks import Effect, Filler, Label, Layouts, TableLayout
from livetype.worker.rehearsal.tables import MARK, word
from livetype.worker.wire import Node, make

# A wider table keeps its first columns, and is open. Each operation builds all of them twice.
MAX_COLUMNS = 500
Origin = tuple[str, str]  # A file, and why it was not read if it was not.


class Sure(NamedTuple):
    """What holds for the user's table too, and so may prove a mistake."""

    is_numbered: bool = False  # Its rows have no labels but numbers.
    typed: tuple[Label, ...] = ()  # The columns that are of the kind that their dtype says.
    wordy: tuple[Label, ...] = ()  # Those of text in which no cell is a number.
    prefixes: tuple[str, ...] = ()  # If any: the name of each further column begins with one of them.

    def may_have(self, further: Label) -> bool:
        return not self.prefixes or str(further).startswith(self.prefixes)


class TableStandIn(NamedTuple):
    layout: TableLayout
    is_closed: bool
    origins: tuple[Origin, ...] = ()
    texts: str = "word"  # What its made-up strings look like: `word`, `date` or `number`.
    sure: Sure = Sure()

    @classmethod
    def of(cls, node: Node) -> TableStandIn:
        library, kind, columns, index, is_closed, origins, texts, sure = node.parts
        layout = TableLayout(library.parts[0], kind, columns, index)
        return cls(layout, is_closed, origins, texts, Sure(*sure))

    @property
    def node(self) -> Node:
        rest = (*self.layout[1:], *self[1:-1], tuple(self.sure))
        return make("table", make("import", self.layout.library), *rest)


def layouts_of(value: Any) -> Layouts | None:
    return support_for(module_of(type(value)).partition(".")[0]).layouts


def layout_of(value: Any) -> TableLayout | None:
    hooks = layouts_of(value)
    return None if hooks is None else hooks.describe(value)


def build(table: TableStandIn, scenario: Scenario) -> Any:
    """An open table gets further columns, more in one scenario than in the other."""
    layout = table.layout
    if not table.is_closed and not layout.is_series:
        further = ((f"{MARK}{place}", "") for place in range(1 + scenario.index))
        layout = layout._replace(columns=(*layout.columns, *further))
    hooks = support_for(layout.library).layouts
    assert hooks is not None
    filler = Filler(
        scenario.size(None, 0, 1),
        word(scenario),
        table.texts,
        is_second=scenario.index == SECOND,
        style=scenario.filler,
        wordy=[place for place, (label, _) in enumerate(layout.columns) if label in table.sure.wordy],
    )
    return hooks.build(layout, filler)


def tables_in(node: Node) -> list[Node]:
    """The `table` recipes beneath it, leftmost first."""
    found, seen, stack = [], set(), [node]
    while stack:
        each = stack.pop()
        if each.op == "table":
            found.append(each)
        elif each not in seen and "table" in outline(each).traits:
            seen.add(each)
            stack += reversed(list(each.inputs()))
    return list(dict.fromkeys(found))


def judged(step: Step, inputs: Sequence[Held], result: Any, uncertainty: int) -> int:
    """The uncertainty of a step's result, with `OPEN` unless its labels follow from known ones."""
    support = support_for(step.package)
    if uncertainty & UNLABELLED or (support.layouts and names_columns_by_data(step.name)):
        return uncertainty | OPEN
    if not uncertainty & INVENTED:
        return uncertainty
    if step.op == "attr" and inspect.isroutine(result):
        return uncertainty & ~OPEN | uncertainty_of(inputs) & OPEN
    if step.name in support.keeps_columns:
        tables = [each for each in inputs if layouts_of(each.value)]
        return uncertainty & ~OPEN | (uncertainty_of(tables) & OPEN if tables else OPEN)
    effect = Effect.DATA if support.layouts is None else support.layouts.effect(step, result)
    if effect is Effect.DATA:
        return uncertainty | OPEN
    step.keeps_labels = effect is Effect.RECEIVER and step.op == "call"
    deciding = {Effect.RECEIVER: inputs[:1], Effect.ARGUMENTS: inputs}.get(effect, ())
    if uncertainty_of(deciding) & OPEN or (effect is Effect.CONSTANTS and uncertainty_of(inputs) & UNCOUNTED):
        return uncertainty | OPEN
    are_labels = step.op == "attr" and step.name in ("columns", "column_names")
    return uncertainty & ~(OPEN | (INVENTED | UNCOUNTED if are_labels else 0))
