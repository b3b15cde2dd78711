"""The interpreter's face towards the layers that answer questions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import gast

from livetype.checks import findings
from livetype.engine.deadlines import Deadline
from livetype.interp import budgets, heap, imports, instance_attributes, members, names
from livetype.interp.interpreter import Interpreter
from livetype.live.oracle import Oracle
from livetype.program import sketches
from livetype.program.stages import Stage, Stages
from livetype.program.world import World
from livetype.project.project import Project
from livetype.project.sources import Source
from livetype.queries import docstrings, listing, places, signatures, summaries
from livetype.queries.results import Definition, Finding, Summary
from livetype.syntax.paths import FunctionNode, ancestors
from livetype.syntax.scopes import definition, scope_of
from livetype.types import classes, type_expressions
from livetype.values.facts import MemberKind, Signature
from livetype.values.joins import gather, union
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
    options,
)

# Of computing, before an answer to a keystroke is sketched instead. Most take less.
SECONDS_BEFORE_SKETCHING = 0.015
SECONDS_FOR_A_SKETCH = 0.1
SECONDS_BEFORE_GIVING_UP = 0.3  # If the sketch says nothing. The answer then comes with a later key.

Answer = TypeVar("Answer")


class Analysis:
    """A value's mutable parts live in the stage that it came from, so ask about a value as it is found."""

    def __init__(self, project: Project, oracle: Oracle, world: World | None = None) -> None:
        self.project = project
        self.oracle = oracle
        self._world = world or World(project, oracle)
        self._stages = Stages(self._world)
        self._homes: dict[Value, Stage] = {}
        self._stage: Stage | None = None
        self._declared: Value | None = None  # The value last found, if it is an annotation's.

    @property
    def deadline(self) -> Deadline:
        return self._world.deadline

    @property
    def pending(self) -> bool:
        return self._world.pending

    def begin(self, deadline: Deadline) -> None:
        self._world.begin(deadline)
        self._homes, self._stage, self._declared = {}, None, None

    def interpreter(self, value: Value) -> Interpreter:
        self._stage = self._homes.get(value, self._stage)
        if self._stage is None:
            self._stage = self._stages.of_module(self._world.nowhere)
        return self._stage.interpreter()

    def _found(self, cx: Interpreter, value: Value) -> Value:
        """Keep what the question itself allocated, for the questions that follow."""
        if self._stage is not None:
            self._stage = self._homes[value] = self._stage.extended(cx.store.since(0))
        return UNKNOWN if value is NEVER else value

    def value_of(self, node: gast.AST) -> Value:
        if isinstance(node, gast.Constant):
            return self.interpreter(UNKNOWN).constant(node.value)
        found = self._stages.locate(node)
        if not found:
            return UNKNOWN
        self._stage = found[0][1]
        cx = self._stage.interpreter()
        values = [self._settled(cx, found[0][0])]
        for other, stage in found[1:]:
            theirs = stage.interpreter()
            values.append(heap.detach(theirs, self._settled(theirs, other)))
        known = [each for value in values for each in options(value) if not isinstance(each, Unknown)]
        # One caller that passes something unknown says nothing against what the others pass.
        value = gather(known if known and len(found) > 1 else values)
        self._declared = value if _is_annotated(node) else None
        return self._found(cx, value)

    def _settled(self, cx: Interpreter, value: Value) -> Value:
        settled = (type_expressions.resolve(cx, imports.force(cx, each)) for each in options(value))
        return union(_as_it_was(each) for value in settled for each in options(value))

    def name_value(self, source: Source, path: Sequence[gast.AST], name: str) -> Value:
        for index, node in enumerate(reversed(path)):
            is_scope = isinstance(node, FunctionNode) or (isinstance(node, gast.ClassDef) and index < 2)
            if is_scope and (binders := scope_of(node).bound.get(name)):  # type: ignore[arg-type]
                return self.value_of(definition(binders[-1]))
        self._stage = self._stages.of_module(source.tree)
        cx = self._stage.interpreter()
        return self._found(cx, names.load(cx, name))

    def returned(self, node: FunctionNode) -> Value:
        stages = self._stages.reaching(node)[:1]
        if not stages:
            return UNKNOWN
        self._stage = stages[0]
        return self._found(stages[0].interpreter(), gather(trace.result for trace in stages[0].calls(node)))

    def module(self, name: str, importer: Source, level: int = 0) -> Value:
        self._stage = self._stages.of_module(importer.tree)
        absolute = imports.absolute_name(name, importer, level)
        cx = self._stage.interpreter()
        return self._found(cx, imports.find(cx, absolute) if absolute else imports.UNRESOLVED)

    def attribute(self, value: Value, name: str) -> Value:
        cx = self.interpreter(value)
        return self._found(cx, members.get(cx, value, name))

    def members(self, value: Value) -> Mapping[str, MemberKind]:
        return listing.members_of(self.interpreter(value), value)

    def value_while_typing(self, node: gast.AST) -> Value:
        return self._while_typing(node, lambda value: value)

    def members_while_typing(self, node: gast.AST) -> tuple[Value, Mapping[str, MemberKind]]:
        return self._while_typing(node, lambda value: (value, self.members(value)))

    def _while_typing(self, node: gast.AST, ask: Callable[[Value], Answer]) -> Answer:
        """Ask about an expression's value. A hurried request may get a sketch, which is pending."""
        world, tree = self._world, node.chunk.tree
        found: list[tuple[Value, Answer]] = []

        def in_full() -> None:
            world.may_slice = world.deadline.until is not None
            value = self.value_of(node)
            found.append((value, ask(value)))

        def sketched() -> None:
            if (value := self._sketch(node)) is not None:
                found.append((value, ask(value)))

        if world.deadline.until is None or not world.modules.has_run(tree):
            in_full()
            return found[-1][1]
        # With arrays, a sketch would ask the worker about operands of its own.
        is_sketched_first = not budgets.computes(tree)
        if is_sketched_first:
            world.within(SECONDS_FOR_A_SKETCH, sketched)
        is_enough = bool(found) and sketches.is_plain(self.interpreter(found[0][0]), found[0][0])
        if not is_enough and world.within(SECONDS_BEFORE_SKETCHING, in_full):
            return found[-1][1]
        if not is_sketched_first:
            world.within(SECONDS_FOR_A_SKETCH, sketched)
        if found or not world.within(SECONDS_BEFORE_GIVING_UP, in_full):
            world.pending = True
        return found[-1][1] if found else ask(Unknown(Why.PENDING))

    def _sketch(self, node: gast.AST) -> Value | None:
        found = self._stages.sketch(node)
        if found is None:
            return None
        self._stage = found[1]
        cx = self._stage.interpreter()
        value = self._found(cx, self._settled(cx, found[0]))
        return value if sketches.says_something(value) else None

    def observed_only(self, value: Value, name: str) -> bool:
        cx = self.interpreter(value)
        with cx.inside(cx.frame, static=True):
            return not any(_declares(cx, each, name) for each in options(heap.current(cx, value)))

    def keys(self, value: Value) -> Sequence[str]:
        return listing.keys_of(self.interpreter(value), value)

    def summary(self, value: Value) -> Summary:
        return summaries.summarise(self.interpreter(value), value, is_declared=value is self._declared)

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
            imports.start_loading(self._world, source)

    def findings(self, source: Source) -> Sequence[Finding]:
        return findings.collect(self._world, self._stages, source)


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
