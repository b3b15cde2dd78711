"""The interpreter's face towards the layers that answer questions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial

import gast

from livetype.engine.deadlines import Deadline
from livetype.flow.tables import FlowTables
from livetype.index.bindings import is_parameter
from livetype.interp import heap, imports, instance_attributes, names
from livetype.interp.findings import Finding
from livetype.interp.hooks import Names, Slot
from livetype.interp.interpreter import Interpreter
from livetype.interp.tabled import Depth
from livetype.live.oracle import NoOracle, Oracle
from livetype.program import keystrokes
from livetype.program.assumed import assumed_values
from livetype.program.assumed.trials import is_shapeless
from livetype.program.contexts import Contexts
from livetype.program.evaluation import Context, Evaluated, evaluate, telling
from livetype.program.footprints import Footprint
from livetype.program.frameworks_in_use import FrameworksInUse
from livetype.program.program import Program
from livetype.program.runs.modules import Modules
from livetype.program.states import State
from livetype.project.project import Project
from livetype.project.sources import Definition, Source, absolute_name, source_of
from livetype.queries import (
    constants,
    docstrings,
    layers,
    listing,
    places,
    provenance,
    signatures,
    slots,
    summaries,
)
from livetype.queries.results import Summary
from livetype.syntax.paths import FunctionNode, ancestors, enclosing_function
from livetype.syntax.scopes import definition, scope_of
from livetype.types import classes
from livetype.values.facts import MemberKind, Signature
from livetype.values.joins import gather, presumed, union
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Instance,
    Module,
    Observed,
    Unknown,
    Value,
    Why,
    has_unknown,
    is_none,
    options,
)


class Analysis:
    """A value's mutable parts live in the state that it came from, so ask about a value as it is found."""

    def __init__(self, project: Project, oracle: Oracle, program: Program | None = None) -> None:
        self.project = project
        self.oracle = oracle
        self._program = program or Program(project, oracle)
        self.index, self.flow = self._program.index, self._program.flow
        self._frameworks = self._program.oracle = FrameworksInUse(self._program.oracle, project)
        self._contexts = Contexts(self._program)
        self._may_guess = True
        self._is_loading = False  # A library that the latest file imports.
        self._places: dict[Value, tuple[gast.AST, Context | None]] = {}  # Where each was last found.
        self._homes: dict[Value, State] = {}
        self._typed: dict[gast.AST, list[Evaluated] | None] = {}
        self._sources: dict[Value, tuple[gast.AST, list[Evaluated]]] = {}  # Of the values with constants.
        self._doubts = constants.Doubts()
        self._state: State | None = None
        self._declared: Value | None = None  # The value last found, if it is an annotation's.

    @property
    def deadline(self) -> Deadline:
        return self._program.deadline

    @property
    def pending(self) -> bool:
        return self._program.pending

    def begin(self, deadline: Deadline) -> None:
        self._program.begin(deadline)
        self._places, self._typed = {}, {}
        self._homes, self._state, self._declared = {}, None, None
        self._sources, self._doubts = {}, constants.Doubts()

    def _admit(self, source: Source) -> None:
        if not isinstance(self.oracle, NoOracle) and self._frameworks.admit(source):
            self._program.modules = Modules(self._program)

    def contexts_for(self, source: Source) -> Contexts:
        """For a query that makes runs of its own."""
        self._admit(source)
        return self._contexts

    def interpreter(self, value: Value) -> Interpreter:
        self._state = self._homes.get(value, self._state)
        if self._state is None:
            self._state = self._contexts.module(self._program.nowhere)
        return self._state.interpreter()

    def _found(self, cx: Interpreter, value: Value) -> Value:
        """Keep what the question itself allocated, for the questions that follow."""
        if self._state is not None:
            self._state = self._homes[value] = self._state.extended(cx.store.since(0))
        return UNKNOWN if value is NEVER else value

    def value_of(self, node: gast.AST) -> Value:
        if isinstance(node, gast.Constant):
            return self.interpreter(UNKNOWN).constant(node.value)
        self._admit(source_of(node))
        found = self._values(node, with_shapes=True)
        value = self._joined(node, found)
        if constants.has_constants(value):
            self._sources[value] = node, found
        return value

    def _is_settled(self, value: Value) -> bool:
        """Whether its constants hold beyond the calls and the stores that were seen."""
        if value not in self._sources:
            return True
        node, found = self._sources[value]
        verdicts: list[bool] = []

        def judge() -> None:
            for seen, _, context in found:
                verdicts.append(not has_unknown(seen))
                if context and context.calls and constants.has_constants(seen):
                    call = next((each for each in context.calls if node in each.facts), context.calls[0])
                    verdicts.append(
                        self._doubts.holds(node, context.state, call, is_declared=context.is_declared)
                    )

        return self._contexts.in_time(judge) and all(verdicts)

    def tables(self) -> FlowTables:
        """Those of the text as it is now. It waits for a solve."""
        tables = self._program.tables(current=True)
        assert tables is not None
        return tables

    def receiver_value(self, node: gast.AST) -> Value:
        """For a search, which needs only classes. It runs no more than the one body, where that tells."""
        path = ancestors(node)
        if (function := enclosing_function(path)) and source_of(node).origin == "workspace":
            contexts = self._contexts.on_tables(function, Depth.BODY)
            found = list(filter(None, (evaluate(function, each, path, must_reach=True) for each in contexts)))
            if telling(found) and not any(has_unknown(each.value) for each in found):
                return self._joined(node, found)
        return self.value_of(node)

    def values_from_every_caller(self, node: gast.AST) -> Iterator[Value]:
        """`value_of` is content with the runs that reach it, and a rename may not be."""
        yield from (self._joined(node, [each]) for each in self._contexts.every_value(node))

    def _values(self, node: gast.AST, *, with_shapes: bool = False) -> list[Evaluated]:
        """From runs, then from the tables, then from guesses: each only where the one before says nothing."""
        found = self._contexts.values(node)
        if source_of(node).origin != "workspace":
            return found
        found = assumed_values.improved(self._contexts, node, found, may_run=with_shapes)
        if telling(found):
            return found
        for guesses in (False, True) if self._may_guess else (False,):
            if better := telling(self._contexts.values_on_tables(node, guesses=guesses)):
                return better
        return found

    @contextmanager
    def without_guesses(self) -> Iterator[None]:
        """For what would show a guess as a fact, or not at all."""
        before, self._may_guess = self._may_guess, False
        try:
            yield
        finally:
            self._may_guess = before

    def _joined(self, node: gast.AST, found: Sequence[Evaluated]) -> Value:
        if not found:
            return UNKNOWN
        found = sorted(found, key=lambda each: has_unknown(each.value))
        self._state = found[0].state
        cx = self._state.interpreter()
        values = [self._settled(cx, found[0].value)]
        for other, state, _ in found[1:]:
            theirs = state.interpreter()
            values.append(heap.detach(theirs, self._settled(theirs, other)))
        known = [each for value in values for each in options(value) if not isinstance(each, Unknown)]
        # One caller that passes something unknown says nothing against what the others pass.
        # None alone is different: it usually stands for the absence of that very thing.
        value = gather(known if len(found) > 1 and not all(map(is_none, known)) else values)
        self._declared = value if _is_annotated(node) else None
        self._places[value] = node, found[0].context
        return self._found(cx, value)

    def _settled(self, cx: Interpreter, value: Value) -> Value:
        settled = (cx.resolve(cx.force(each)) for each in options(value))
        return union(_as_it_was(each) for value in settled for each in options(value))

    def name_value(self, source: Source, path: Sequence[gast.AST], name: str) -> Value:
        self._admit(source)
        for index, node in enumerate(reversed(path)):
            is_scope = isinstance(node, FunctionNode) or (isinstance(node, gast.ClassDef) and index < 2)
            if is_scope and (binders := scope_of(node).bound.get(name)):  # type: ignore[arg-type]
                return self.value_of(definition(binders[-1]))
        self._state = self._contexts.module(source.tree)
        cx = self._state.interpreter()
        return self._found(cx, names.load(cx, name))

    def returned(self, node: FunctionNode) -> Value:
        for context in self._contexts.of(node)[:1]:
            self._state = context.state
            return self._found(context.state.interpreter(), gather(each.result for each in context.calls))
        return UNKNOWN

    def module(self, name: str, importer: Source, level: int = 0) -> Value:
        self._admit(importer)
        self._state = self._contexts.module(importer.tree)
        absolute = absolute_name(name, importer, level)
        cx = self._state.interpreter()
        return self._found(cx, imports.find(cx, absolute) if absolute else imports.UNRESOLVED)

    def attribute(self, value: Value, name: str) -> Value:
        cx = self.interpreter(value)
        return self._found(cx, cx.member(value, name))

    def members(self, value: Value) -> Mapping[str, MemberKind]:
        return listing.members_of(self.interpreter(value), value)

    def value_while_typing(self, node: gast.AST) -> Value:
        if isinstance(node, gast.Constant):
            return self.value_of(node)
        if node not in self._typed:
            self._admit(source_of(node))
            self._typed[node] = keystrokes.values(
                self._contexts, node, partial(self._values, node), guesses=True
            )
        found = self._typed[node]
        return Unknown(Why.PENDING) if found is None else self._joined(node, found)

    def members_while_typing(self, node: gast.AST) -> tuple[Value, Mapping[str, MemberKind]]:
        value = self.value_while_typing(node)
        found, used = self.members(value), listing.used_elsewhere(self.interpreter(value), node, value)
        return value, found if used.keys() <= found.keys() else {**used, **found}

    def observed_only(self, value: Value, name: str) -> bool:
        cx = self.interpreter(value)
        with cx.inside(cx.frame, static=True):
            return not any(_declares(cx, each, name) for each in options(heap.current(cx, value)))

    def keys(self, value: Value) -> Sequence[str]:
        return listing.keys_of(self.interpreter(value), value)

    def names_at(self, slot: Slot, typed: str) -> Names:
        @cache
        def value_of(node: gast.AST) -> Value:
            value = self.value_of(node) if slot.kind == "parameter" else self.value_while_typing(node)
            return heap.current(self.interpreter(value), value)

        return slots.names_at(slot, typed, value_of, self.interpreter)

    def summary(self, value: Value) -> Summary:
        is_declared = value is self._declared
        shown = value if is_declared or self._is_settled(value) else presumed(value)
        node, context = self._places.get(value, (None, None))
        is_in_a_loop = node is not None and provenance.is_in_a_loop(node)
        found = summaries.summarise(
            self.interpreter(value), shown, is_declared=is_declared, is_in_a_loop=is_in_a_loop
        )
        return provenance.with_source(found, node, context) if node and context else found

    def _is_guess(self, value: Value) -> bool:
        _, context = self._places.get(value, (None, None))
        return context is not None and context.is_guessed

    def lacks_a_shape(self, node: gast.AST) -> bool:
        """Whether it is a parameter that holds a network library's tensor, of no known rank."""
        if not is_parameter(node) or source_of(node).origin != "workspace":
            return False
        values = [
            each for each in options(self.value_of(node)) if isinstance(each, Instance) and not is_none(each)
        ]
        libraries = (self._program.plugins.named(each.cls.package).tensor_library for each in values)
        return bool(values) and all(libraries) and all(map(is_shapeless, values))

    def layers(self, value: Value) -> tuple[str, ...]:
        return layers.table(self._contexts, self.interpreter(value), value)

    def signatures(self, value: Value) -> Sequence[Signature]:
        return signatures.signatures(self.interpreter(value), value)

    def docstring(self, value: Value) -> str:
        return docstrings.docstring_of(self.interpreter(value), value)

    def definitions(self, value: Value) -> Sequence[Definition]:
        return places.definitions(self.interpreter(value), value)

    def member_definitions(self, value: Value, name: str) -> Sequence[Definition]:
        return places.member_definitions(self.interpreter(value), value, name)

    def start_loading(self, source: Source) -> None:
        if not source.is_stub:
            # Admitting reads the whole file, and its own imports are never withheld.
            self._is_loading = imports.start_loading(self._program, self.oracle, source)
            self._admit(source)

    def findings(self, source: Source) -> Sequence[Finding]:
        from livetype.checks import findings  # A first keystroke need not wait for the checks to load.

        self._admit(source)
        if self._is_loading and not self.deadline.only_mistakes:
            self._program.tables()  # The first run would only wait.
        found = findings.collect(self._contexts, source)
        functions = (node for chunk in source.tree.body for node, _ in findings.functions_in(chunk))
        self._contexts.warm_up(source.tree, functions if source.origin == "workspace" else ())
        return found

    def footprint(self) -> Footprint:
        return self._program.footprint()


def _as_it_was(value: Value) -> Value:
    """Without its address, an observed object is not brought up to date with later calls."""
    if isinstance(value, Instance) and isinstance(value.detail, Observed):
        return Instance(value.cls, value.args, value.detail)
    return value


def _is_annotated(node: gast.AST) -> bool:
    if not isinstance(node, gast.Name) or isinstance(node.ctx, gast.Load):
        return False
    return node.annotation is not None or isinstance(ancestors(node)[1], gast.AnnAssign)


def _declares(cx: Interpreter, value: Value, name: str) -> bool:
    if isinstance(value, Module):
        return imports.static_attribute(cx, value, name) is not None
    if not isinstance(value, Instance | Class):
        return True
    mro = classes.layout(cx, value.cls).mro
    return name in listing.declared_in(cx, value.cls) or any(
        name in instance_attributes.assigned_names(cx, each) for each in mro
    )
