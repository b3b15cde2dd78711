"""The trials of one call: its stand-ins, varied in each respect that the source leaves unknown. Runs none."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from livetype.worker.rehearsal.adapter import ARRAYS, DISTINCT, ECHO, adapter_for
from livetype.worker.rehearsal.layouts import Sure, TableStandIn
from livetype.worker.rehearsal.outline import ANY_RANK, UNNAMED, flat_arguments, outline
from livetype.worker.rehearsal.samples import samples_for
from livetype.worker.rehearsal.scenarios import FILLER, FIRST, SECOND, SIZES, TINY, Scenario
from livetype.worker.rehearsal.support import support_for
from livetype.worker.rehearsal.table_hooks import Column, Label, Layouts, TableLayout
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node, make

_MAX_DEPTH = 150  # Each trial replays the whole history.
_MAX_PINS = 4
_MAX_BLAMED = 12  # Columns that are tried one by one.
_FURTHER_COLUMNS = 40  # Of the wide form of an open table.
# Past the sizes that libraries want by default, and as far as a stand-in stays quick to make.
_MIN_LARGE, _MAX_LARGE, _USUAL = 300, 2400, 12
_ANYTHING = frozenset({"unknown", "instance", "callback", "shell"})
_ONE_OF_SEVERAL = frozenset({"element", "as", "other", "argument_of", "answered"})
_INDEXES = ("labels", "dates", "levels", "nested columns")


class Unproven(Exception):
    """The failure is not shown to be the program's."""


class Variation(NamedTuple):
    """How one trial differs from the first."""

    seed: int = FIRST
    sizes: tuple[Any, ...] = ("first",)  # As for a scenario.
    filler: str = ""
    texts: str = ""  # What made-up strings look like.
    blank: str = "tripwire"  # What stands for a value that could be anything; otherwise None does.
    flavour: int = 0  # Which of the adapter's, for what is not known of a tensor.
    dtype: int | None = None  # Which of the library's, for the tensors and columns whose own is not sure.
    rows: str = ""  # For a table whose rows may have any labels.
    is_wide: bool = False  # An open table has many more columns.
    has_numbered_columns: bool = False  # It has those that the call's numbers may name.
    without: str | None = None  # An open table has the columns that the call names, apart from this one.
    trusts_sample: bool = True  # The dtypes that were seen in a file stay.
    column: tuple[Label, int] | None = None  # This one alone takes that dtype.

    @property
    def is_tiny(self) -> bool:
        return self.seed == TINY or self.sizes == ("pin", "all", 1)


class Trials:
    def __init__(self, step: Node, *, trusts_tables: bool) -> None:
        step, self._layer_sizes = _with_sizes_for_a_layer(step)
        shape = outline(step)
        if step.op not in ("call", "operator", "attr") or shape.depth > _MAX_DEPTH:
            raise Unproven("it is no one operation, or has too long a history")
        self.step, self._trusts_tables = step, trusts_tables
        self._tables: dict[Node, TableStandIn] = {}
        self._tensors: list[Node] = []
        self._blanks: set[Node] = set()
        self._literals: dict[Any, None] = {}
        self._collect(step, set(), is_subject=True)
        self._numbers = [each for each in self._literals if type(each) is int]
        self._labels = dict.fromkeys(
            [each for each in self._literals if type(each) is str]
            + [
                label
                for table in self._tables.values()
                for label, _ in table.layout.columns
                if label is not None
            ]
        )

    def _collect(self, node: Node, seen: set[Node], *, is_subject: bool) -> None:
        """A subject is called, or has its member read, so its class must be known."""
        if node.op in _ONE_OF_SEVERAL:
            raise Unproven("it may be any of several values")
        if (table := _as_table(node)) is not None:
            self._tables[node] = table if self._trusts_tables else table._replace(sure=Sure())
        elif node.op in _ANYTHING or _is_shapeless(node) or (_is_a_number(node) and not is_subject):
            if is_subject:
                raise Unproven("its class is not known")
            self._blanks.add(node)
        elif node.op == "tensor":
            self._tensors.append(node)
        elif node.op == "literal":
            self._literals[node.parts[0]] = None
        elif node not in seen:
            seen.add(node)
            for place, each in enumerate(node.inputs()):
                self._collect(each, seen, is_subject=place == 0 and node.op in ("call", "attr", "operator"))

    @property
    def _has_open_table(self) -> bool:
        return any(not each.is_closed and not each.layout.is_series for each in self._tables.values())

    @property
    def has_several_unknown_sizes(self) -> bool:
        """A trial can pin all of them to one number, but not each to its own."""
        unnamed = sum(dim is None for each in self._tensors for dim in each.parts[2])
        return unnamed + self._layer_sizes + len(outline(self.step).sizes - {UNNAMED}) > 1

    @property
    def has_tables(self) -> bool:
        return bool(self._tables)

    @property
    def has_sure_columns(self) -> bool:
        return any(each.sure.typed for each in self._tables.values())

    @property
    def may_have_nested_labels(self) -> bool:
        return not all(each.sure.is_numbered or node.op == "table" for node, each in self._tables.items())

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(file for each in self._tables.values() for file, _ in each.origins))

    @property
    def wordy_columns(self) -> list[Label]:
        return list(dict.fromkeys(label for each in self._tables.values() for label in each.sure.wordy))

    def kind_of(self, label: Label) -> str:
        table = next(each for each in self._tables.values() if label in each.sure.typed)
        dtype = dict(table.layout.columns)[label]
        return "text" if _hooks(table).is_text(dtype) else dtype

    def of_data(self) -> Iterator[Variation]:
        """With the sizes of the first, so that even the numbers in a message must agree."""
        yield Variation(SECOND)
        if self._blanks:
            yield Variation(blank="none")
        if self._tables or self._tensors:
            plain = [each for each in self._literals if each is not None]
            yield from (
                Variation(filler=each) for each in (ECHO + json.dumps(plain), DISTINCT, "zeros", "labels")
            )
        if self._tensors:
            yield Variation(filler="orderly")
            count = max(
                len(adapter_for(each.parts[0]).flavours_like(each.parts[3])) for each in self._tensors
            )
            yield from (Variation(flavour=place) for place in range(1, count))
        if self._has_open_table:
            yield Variation(is_wide=True)
        if self._tables:
            yield from (Variation(texts=each) for each in ("number", "date"))
        if not all(each.sure.is_numbered for each in self._tables.values()):
            yield from (Variation(rows=each, filler=ECHO + json.dumps(plain)) for each in _INDEXES)

    def of_columns(self) -> Iterator[Variation]:
        """A call may want a column to be there, or not to be. In these it may fail otherwise."""
        if self._has_open_table:
            own = [each for each in self._literals if type(each) is str]
            if len(own) > _MAX_BLAMED:
                raise Unproven("it names too many columns")
            yield from (Variation(without=each) for each in own)
            yield Variation(has_numbered_columns=True)

    def of_sizes(self, told: Sequence[int], lengths: Sequence[int]) -> Iterator[Variation]:
        """`told` are the numbers in the first failure's message. A size may have to be one, or a length."""
        shape = outline(self.step)
        if not shape.sizes:
            return
        given = [outline(each) for each in flat_arguments(self.step)] if self.step.op != "attr" else []
        stated = [number for each in given if not each.packages for number in each.numbers]
        largest = max([*stated, *(each for each in told if each in shape.numbers)], default=0)
        if max([largest, *lengths]) >= _MAX_LARGE:
            raise Unproven("no stand-in is large enough")
        yield from (Variation(SECOND, ("",)), Variation(TINY, ("",)))
        pins = [each for each in dict.fromkeys([*told, *reversed(shape.numbers)]) if 1 < each < _MAX_LARGE]
        for size in dict.fromkeys((1, *filter(None, lengths), *pins[:_MAX_PINS])):
            yield Variation(sizes=("pin", "all", size), filler=DISTINCT)
        scale = 1 + max(largest, _MIN_LARGE) // _USUAL
        yield from (Variation(sizes=("scale", scale), filler=each) for each in ("", DISTINCT))

    def of_types(self, *, trusts_sample: bool) -> Iterator[Variation]:
        counts = [len(adapter_for(each.parts[0]).every_dtype) for each in self._tensors if not each.parts[1]]
        counts += [len(_hooks(each).every_dtype) for each in self._tables.values()]
        if not trusts_sample and self._tables:
            yield from (Variation(texts=each, trusts_sample=False) for each in ("number", "date"))
        for place in range(max(counts, default=0)):
            yield Variation(dtype=place, trusts_sample=trusts_sample)
            if not all(each.sure.is_numbered for each in self._tables.values()):
                yield Variation(dtype=place, trusts_sample=trusts_sample, rows="dates")

    def of_each_column(self) -> Iterator[tuple[Label, list[Variation]]]:
        """Each sure column, with the trials in which it is of another kind. Those of text come first."""
        tables = self._tables.values()
        labels = [*self.wordy_columns, *(label for each in tables for label in each.sure.typed)]
        for label in list(dict.fromkeys(labels))[:_MAX_BLAMED]:
            yield label, [Variation(column=(label, place)) for place in range(3)]

    def with_plain_arrays(self) -> Iterator[Node]:
        """The call, with a vector or a matrix of numbers for each list, and each object of a library's."""
        callee, given, named = self.step.parts
        for dims in ((_USUAL,), (_USUAL, _USUAL)):
            plain = make("tensor", ARRAYS, "float64", dims, "")
            changed = tuple(
                plain if outline(each).packages - {"builtins"} or each.op == "list" else each
                for each in given
            )
            if changed != given:
                yield make("call", callee, changed, named)

    def made(self, trial: Variation, node: Node | None = None) -> tuple[Node, Scenario]:
        done: dict[Node, Node] = {}

        def rewritten(part: Any) -> Any:
            if isinstance(part, tuple):
                return tuple(map(rewritten, part))
            if not isinstance(part, Node) or not outline(part).traits:
                return part
            if part not in done:
                done[part] = self._stand_in(part, trial) or make(part.op, *rewritten(part.parts))
            return done[part]

        choices = {SIZES: trial.sizes, FILLER: trial.filler}
        samples = samples_for(outline(self.step).terms)
        return rewritten(node or self.step), Scenario(trial.seed, choices, frozenset(), (), samples)

    def _stand_in(self, node: Node, trial: Variation) -> Node | None:
        if node in self._blanks:
            return make("tripwire") if trial.blank == "tripwire" else make("literal", None)
        if node in self._tables:
            return self._table(node, trial).node
        if node.op != "tensor":
            return None
        library, dtype, dims, flavour = node.parts
        adapter = adapter_for(library)
        dtype = dtype or _nth(adapter.dtypes_for(flavour), trial.dtype or 0)
        return make("tensor", library, dtype, dims, _nth(adapter.flavours_like(flavour), trial.flavour))

    def _table(self, node: Node, trial: Variation) -> TableStandIn:
        table = self._tables[node]
        hooks, layout = _hooks(table), table.layout
        sure = table.sure if trial.trusts_sample else table.sure._replace(typed=(), wordy=())
        columns = dict(layout.columns)
        if not table.is_closed and not layout.is_series:
            supplied = [each for each in self._labels if each != trial.without and table.sure.may_have(each)]
            further: list[Label] = [f"{MARK}_{place}" for place in range(_FURTHER_COLUMNS * trial.is_wide)]
            further += filter(table.sure.may_have, self._numbers * trial.has_numbered_columns)
            columns |= {label: "" for label in (*supplied, *further) if label not in columns}

        def typed(label: Label, dtype: str) -> Column:
            if trial.column is not None and trial.column[0] == label:
                return label, hooks.every_dtype[trial.column[1]]
            if label in sure.typed or (trial.dtype is None and dtype):
                return label, dtype
            return label, _nth(hooks.every_dtype, trial.dtype or 0)

        layout = layout._replace(columns=tuple(typed(*each) for each in columns.items()))
        if trial.rows and not sure.is_numbered and hooks.relabelled is not None:
            is_flat = trial.rows == "nested columns" and node.op == "table"
            layout = layout if is_flat else hooks.relabelled(layout, trial.rows)
            table = table._replace(is_closed=table.is_closed or trial.rows == "nested columns")
        return table._replace(layout=layout, texts=trial.texts or "word", sure=sure)


def _with_sizes_for_a_layer(step: Node) -> tuple[Node, int]:
    """The unknown integers that a called object was made with are its sizes. Also how many there are."""
    made = step.parts[0] if step.op == "call" else None
    if made is None or made.op != "call" or not outline(made.parts[0]).path:
        return step, 0
    maker, given, named = made.parts
    count = sum(map(_is_some_integer, (*given, *(each for _, each in named))))

    def sized(node: Node) -> Node:
        return make("size", None) if _is_some_integer(node) else node

    made = make("call", maker, tuple(map(sized, given)), tuple((name, sized(each)) for name, each in named))
    return make("call", made, *step.parts[1:]), count


def _is_some_integer(node: Node) -> bool:
    return node.op == "instance" and outline(node.parts[0]).path == "builtins.int"


def _nth(choices: Sequence[str], place: int) -> str:
    return choices[min(place, len(choices) - 1)]


def _hooks(table: TableStandIn) -> Layouts:
    hooks = support_for(table.layout.library).layouts
    if hooks is None or not hooks.every_dtype:
        raise Unproven("its library has no trials for tables")
    return hooks


def _is_shapeless(node: Node) -> bool:
    return node.op == "tensor" and (node.parts[2] is None or ANY_RANK in node.parts[2])


def _is_a_number(node: Node) -> bool:
    """A made-up one may be a count, an axis or a rate, which no few trials cover."""
    return node.op == "tensor" and node.parts[2] == () and node.parts[0] == ARRAYS


def _as_table(node: Node) -> TableStandIn | None:
    if node.op == "table":
        table = TableStandIn.of(node)
        return table if table.layout.columns or not table.layout.is_series else None
    known: Sequence[Column] = ()
    kind, library, is_numbered = node.op, "", False
    if node.op == "instance":
        path = outline(node.parts[0]).path
        library = path.partition(".")[0]
        tables = support_for(library).tables
        kind = tables.classes.get(path.rpartition(".")[2], "") if tables else ""
    elif node.op in ("frame", "series"):
        library, known, is_numbered = node.parts[0].parts[0], node.parts[1], node.parts[2]
    if kind not in ("frame", "series"):
        return None
    columns = tuple((label, "") for label, _ in known) if kind == "frame" else ((MARK, ""),)
    layout = TableLayout(library, "DataFrame" if kind == "frame" else "Series", columns)
    return TableStandIn(layout, False, sure=Sure(is_numbered))
