"""An operation on a table failed: because a column is missing, or only because its rows are made up."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from livetype.worker.rehearsal import layouts
from livetype.worker.rehearsal.adapter import Declined
from livetype.worker.rehearsal.cache import Held, Lease
from livetype.worker.rehearsal.evaluation import Evaluator, Raised
from livetype.worker.rehearsal.exactness import GUESSED, OPEN
from livetype.worker.rehearsal.layouts import Sure, TableStandIn
from livetype.worker.rehearsal.outline import method_name, outline, step_of
from livetype.worker.rehearsal.policy import Refused
from livetype.worker.rehearsal.policy_arguments import IDENTIFIER
from livetype.worker.rehearsal.scenarios import Scenario
from livetype.worker.rehearsal.support import support_for, supports_for
from livetype.worker.rehearsal.table_hooks import TableLayout
from livetype.worker.wire import Node, Reply, failure, make

# Between a step and its table lie at most a few calls, as in `frame.groupby(...)[...].agg(...)`.
_MAX_DEPTH = 12
_KINDS = {"number": "float64", "bool": "bool", "text": "object", "date": "datetime64[ns]"}


def rewritten(node: Node, replace: Callable[[Node], Node | None], depth: int = _MAX_DEPTH) -> Node:
    """`replace` gives None for a node whose inputs it wants to be asked about."""

    def part(each: object) -> object:
        if isinstance(each, Node):
            return replace(each) or rewritten(each, replace, depth - 1)
        return tuple(map(part, each)) if isinstance(each, tuple) else each

    return node if depth == 0 or outline(node).path else make(node.op, *map(part, node.parts))


def with_columns(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    held = evaluator.evaluate(node.parts[0], scenario)
    hooks = layouts.layouts_of(held.value)
    assert hooks is not None
    return Held(hooks.with_columns(held.value, node.parts[1]), held.uncertainty, (Lease(),))


class AbsentColumns:
    """The strings of a failed step that its error speaks of, and that none of its tables has as a column."""

    def __init__(self, question: Node, raised: Raised, value_of: Callable[[Node], Held | None]) -> None:
        self._question, self._error = question, raised.error
        self.frames: dict[Node, tuple[TableLayout, int]] = {}
        texts: list[str] = []

        def look(node: Node) -> Node | None:
            if node.op == "literal" and type(node.parts[0]) is str:
                texts.extend((node.parts[0], *IDENTIFIER.findall(node.parts[0])))
            is_input = node is not step_of(question) and node.op not in ("literal", "callback", "unknown")
            held = value_of(node) if is_input else None
            layout = None if held is None else layouts.layout_of(held.value)
            if held is not None and layout is not None and not layout.is_series:
                self.frames[node] = layout, held.uncertainty
            # A row, or a summary, is labelled by the columns of the table that it comes of.
            return (
                None
                if layout is None
                or (layout.is_series and node.op != "table" and "table" in outline(node).traits)
                else node
            )

        is_about_tables = any(each.layouts for each in supports_for(outline(question).packages))
        if is_about_tables and raised.step is not None and not isinstance(self._error, (Refused, Declined)):
            rewritten(question, look)
        present = {label for each, _ in self.frames.values() for label, _ in (*each.columns, *each.levels)}
        named = (each for each in dict.fromkeys(texts) if each and _speaks_of(self._error, each))
        self.names = tuple(each for each in named if self.frames and each not in present)

    @property
    def are_certain(self) -> bool:
        return not any(uncertainty & (OPEN | GUESSED) for _, uncertainty in self.frames.values())

    def supplied(self) -> Node:
        """The question, had its tables these columns."""

        def supply(node: Node) -> Node | None:
            if node not in self.frames:
                return None
            if node.op != "table":
                return make("with_columns", node, self.names)
            table = TableStandIn.of(node)
            columns = (*table.layout.columns, *((name, "") for name in self.names))
            return table._replace(layout=table.layout._replace(columns=columns)).node

        return rewritten(self._question, supply)

    def mistake(self, again: Raised | None) -> Reply | None:
        """`again` is what `supplied` raises. The library shows that a column is meant, by taking one."""
        if again is not None and _speaks_of(again.error, self.names[0]):
            return None
        tables = [each for node in self.frames for each in layouts.tables_in(node)]
        return {
            **failure("raised", f"no column {self.names[0]!r}"),
            "mistake": "missing-column",
            "absent": {
                "name": self.names[0],
                "columns": [
                    label
                    for each, _ in self.frames.values()
                    for label, _ in each.columns
                    if type(label) is str
                ],
                "files": [file for each in tables for file, _ in TableStandIn.of(each).origins],
            },
        }


def _speaks_of(error: BaseException, name: str) -> bool:
    return name in error.args or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", str(error)) is not None


def lacks_the_attribute(raised: Raised) -> bool:
    """A series, or a table with no other columns, for which a looser stand-in would only invent one."""
    step = raised.step
    if step is None or step.op != "attr" or hasattr(type(step.receiver), step.name):
        return False
    layout = layouts.layout_of(step.receiver)
    return layout is not None and (layout.is_series or not raised.uncertainty & OPEN)


def prepared(question: Node) -> Node:
    """Where it is plain beforehand that a table's own stand-in would mislead, or not fit a series."""
    if question.op == "table" or not (found := layouts.tables_in(question)):
        return question
    step, first = step_of(question), TableStandIn.of(found[0])
    is_subscript = step.op == "operator" and step.parts[0] == "getitem"
    is_unread = not all(TableStandIn.of(each).layout.columns for each in found)
    if is_unread or (is_subscript and step.parts[2].op == "unknown"):
        return _loosened(question)

    def aligned(node: Node) -> Node | None:
        if node.op != "series":
            return node if node.op == "table" else None
        dtype = "bool" if is_subscript else _KINDS.get(node.parts[1])
        layout = TableLayout(node.parts[0].parts[0], "Series", ((None, dtype or ""),), first.layout.levels)
        return (
            TableStandIn(layout, False, sure=Sure(first.sure.is_numbered)).node
            if layout.library == first.layout.library
            else node
        )

    return rewritten(question, aligned, 3) if "frame" in outline(question).traits else question


def alternatives(question: Node) -> Iterator[Node]:
    """Questions with the same answer, less and less exact, for one that failed on made-up rows."""
    step, found = step_of(question), layouts.tables_in(question)
    if not found:
        yield from _with_any_index(question)
        return
    receiver = step.parts[0].parts[0] if method_name(step) else None
    if receiver is not None and receiver.op == "table" and "inplace" not in dict(step.parts[2]):
        hooks = support_for(TableStandIn.of(receiver).layout.library).layouts
        if hooks is not None and method_name(step) in hooks.selects_rows:
            yield receiver
    for texts in ("date", "number"):
        yield _with_tables(question, lambda table, texts=texts: table._replace(texts=texts).node)  # type: ignore[misc]
    if (loose := _loosened(question)) is not question:
        yield loose
        yield from _with_any_index(loose)


def _with_any_index(question: Node) -> Iterator[Node]:
    """Code out of sight may have labelled the rows."""

    def replace(node: Node) -> Node | None:
        if node.op in ("frame", "series"):
            return make(node.op, *node.parts[:2], False)
        return None if "frame" in outline(node).traits else node

    if "frame" in outline(question).traits and (loose := rewritten(question, replace)) is not question:
        yield loose


def _loosened(question: Node) -> Node:
    def loosen(table: TableStandIn) -> Node:
        hooks = support_for(table.layout.library).layouts
        return (
            table.node
            if hooks is None or hooks.loosen is None
            else hooks.loosen(table.layout, table.sure.is_numbered)
        )

    return _with_tables(question, loosen)


def _with_tables(question: Node, change: Callable[[TableStandIn], Node]) -> Node:
    def replace(node: Node) -> Node | None:
        if node.op == "table":
            return change(TableStandIn.of(node))
        return None if "table" in outline(node).traits else node

    return rewritten(question, replace)
