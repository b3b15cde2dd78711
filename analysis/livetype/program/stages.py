"""Find the runs in which a piece of code was reached, running more of the program where none has."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import gast

from livetype.engine.store import Cells, Key
from livetype.engine.traces import Trace, traces_of
from livetype.interp import budgets, statements, stepping
from livetype.interp.interpreter import Interpreter
from livetype.program import callers, declared_contexts, sketches, slices
from livetype.program.runs import ModuleRun
from livetype.program.world import World
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten
from livetype.syntax.paths import (
    FunctionNode,
    NamedFunction,
    ancestors,
    class_around,
    enclosing_function,
    top_chunk,
)
from livetype.syntax.tree import Tree
from livetype.types import arguments
from livetype.values.joins import gather
from livetype.values.kinds import Function, Instance, Unknown, Value, Why, has_unknown, options

MAX_CALLING_STAGES = 3


class Stage:
    """A module's run, or one more entry point run on top of another stage."""

    def __init__(self, run: ModuleRun, parent: Stage | None = None, roots: Iterable[Trace] = ()) -> None:
        self.run = run
        self.parent = parent
        self.roots = list(roots)
        self._writes: Cells = self.roots[0].writes if parent and self.roots else {}
        self._found: dict[object, list[Trace]] = {}

    @property
    def is_final(self) -> bool:
        """Whether it rests on no answer that is still to come. Its module is known not to."""
        return self.parent is None or (
            self.parent.is_final and all(each.epoch is None for each in self.roots)
        )

    def read(self, key: Key) -> Any:
        if key in self._writes:
            return self._writes[key]
        return self.parent.read(key) if self.parent else self.run.read(key)

    def extended(self, writes: Cells) -> Stage:
        if not writes:
            return self
        stage = Stage(self.run, self)
        stage._writes = writes
        return stage

    def interpreter(self) -> Interpreter:
        cx = Interpreter(self.run.world, self.run.frame, self.run.memo, self.read)
        budgets.limit(cx, is_entry=True)
        return cx

    def traces(self, subject: gast.AST) -> list[Trace]:
        found = self._found.get(subject)
        if found is None:
            found = self._found[subject] = traces_of(subject, self.roots)
        return found

    def stands_for(self, function: FunctionNode, traces: list[Trace]) -> None:
        """Take the runs of a slice for those of the function itself."""
        self._found[function] = traces

    def calls(self, function: FunctionNode) -> list[Trace]:
        return [
            each
            for each in self.traces(function)
            if isinstance(each.key, tuple) and isinstance(each.key[0], Function)
        ]

    def fact(self, node: gast.AST, function: FunctionNode | None) -> Value | None:
        holder = function if function is not None and function.chunk is node.chunk else node.chunk
        if function is None and self.parent is None:
            traces = traces_of(holder, [self.run.timeline.traces[top_chunk(node)]])
        else:
            traces = self.traces(holder)
        values = [each.facts[node] for each in traces if node in each.facts]
        return gather(values) if values else None


class Stages:
    def __init__(self, world: World) -> None:
        self._world = world

    def of_module(self, tree: Tree) -> Stage:
        run = self._world.modules.whole(tree)
        if None not in run.stages:
            run.stages[None] = Stage(run, None, map(run.timeline.traces.__getitem__, tree.body))
        return run.stages[None]

    def locate(self, node: gast.AST) -> list[tuple[Value, Stage]]:
        """The node's value in each stage that reaches it."""
        path = ancestors(node)
        function = enclosing_function(path)
        if function and node.chunk.is_repaired and (found := self._without_callers(node, function)):
            return found
        stages = self.reaching(function, path) if function else [self.of_module(node.chunk.tree)]
        found = _facts(node, function, stages)
        if function and any(Unknown(Why.BUDGET) in options(value) for value, _ in found):
            return _facts(node, function, [self._afresh(stage, function) for _, stage in found]) or found
        if found or not stages:
            return found
        forced = self._force(stages[0], path, function)
        value = forced.fact(node, function) if forced else None
        return [(value, forced)] if value is not None and forced else []

    def sketch(self, node: gast.AST) -> tuple[Value, Stage] | None:
        module = Stage(self._world.modules.run_of(node.chunk.tree))
        cx = module.interpreter()
        value = sketches.draw(cx, ancestors(node))
        return None if value is None else (value, module.extended(cx.store.since(0)))

    def _without_callers(self, node: gast.AST, function: FunctionNode) -> list[tuple[Value, Stage]]:
        """On a half-typed line, callers are sought only if the function does not say enough itself."""
        tree = node.chunk.tree
        if budgets.computes(tree) or self.of_module(tree).calls(function):
            return []
        if enclosing_function(ancestors(function)):
            return []
        found = _facts(node, function, self.alone(function))
        return [] if any(has_unknown(value) for value, _ in found) else found

    def _afresh(self, stage: Stage, function: FunctionNode) -> Stage:
        """The same call with a whole budget, since its caller left it too little."""
        key: Any = stage.calls(function)[0].key
        return self._enter(stage, ("afresh", *key[:2]), function, lambda cx: stepping.enter(cx, *key[:2]))

    def _enter(
        self, parent: Stage, key: object, subject: gast.AST, act: Callable[[Interpreter], object]
    ) -> Stage:
        run = parent.run
        stage = run.stages.get((parent, key))
        if stage is None:
            self._world.deadline.check()
            cx = parent.interpreter()
            trace = cx.recorder.run(key, subject, lambda: act(cx))
            stage = run.stages[parent, key] = Stage(run, parent, [trace])
            run.entries[key] = trace
        self._world.pending |= stage.roots[0].pending
        return stage

    def _force(self, stage: Stage, path: list[gast.AST], function: FunctionNode | None) -> Stage | None:
        """Run the code again, this time into the branch that holds the node, though no run takes it."""
        calls = stage.calls(function) if function else []
        if function and not calls:
            return None
        forced = stage.run.stages.get((stage, path[0]))
        if forced is None:
            cx = stage.interpreter()
            cx.target = dict.fromkeys(reversed(path))
            if function:
                called, values = calls[0].key[:2]  # type: ignore[index]
                stepping.enter(cx, called, values)
            else:
                cx = Interpreter(self._world, cx.home, stage.run.memo, _before(stage.run, top_chunk(path[0])))
                cx.target = dict.fromkeys(reversed(path))
                statements.run_chunk(cx, top_chunk(path[0]))
            forced = stage.run.stages[stage, path[0]] = Stage(stage.run, stage, cx.recorder.trace.children)
        self._world.pending |= any(each.pending for each in forced.roots)
        return forced

    def reaching(self, node: FunctionNode, focus: Sequence[gast.AST] = ()) -> list[Stage]:
        """With a `focus`, a node and its ancestors, the stages need be right only about that node."""
        module = self.of_module(node.chunk.tree)
        if module.calls(node):
            return [module]
        outer = enclosing_function(ancestors(node))
        if outer and (found := [each for each in self.reaching(outer) if each.calls(node)]):
            return found
        calling = [] if isinstance(node, gast.Lambda) or outer else self._calling(node, module)
        return calling or self._sliced(node, focus) or self.alone(node)

    def _sliced(self, node: FunctionNode, focus: Sequence[gast.AST]) -> list[Stage]:
        """Only for a hurried request's first question: for many questions, one whole run is cheaper."""
        world = self._world
        if isinstance(node, gast.Lambda) or node not in focus or not world.may_slice:
            return []
        world.may_slice = False
        sliced = slices.cut(node, focus[: focus.index(node)])
        found = self._definition(node) if sliced else None
        if sliced is None or found is None:
            return []
        stage = self._standalone(found[1], Function(sliced, found[0].frame, found[0].defaults))
        traces = stage.calls(sliced)
        if not traces or not all(slices.holds(each) and focus[0] in each.facts for each in traces):
            return []
        stage.stands_for(node, traces)
        return [stage]

    def _standalone(self, stage: Stage, function: Function, receiver: Instance | None = None) -> Stage:
        key = ("entry", function, receiver)
        return self._enter(
            stage, key, function.node, lambda cx: declared_contexts.call(cx, function, receiver)
        )

    def alone(self, node: FunctionNode) -> list[Stage]:
        """The function as an entry point."""
        found = self._definition(node)
        return [self._standalone(found[1], found[0])] if found else []

    def _definition(self, node: FunctionNode) -> tuple[Function, Stage] | None:
        found = ((each, stage) for value, stage in self.locate(node.args) for each in options(value))
        return next(((each, stage) for each, stage in found if isinstance(each, Function)), None)

    def _calling(self, node: NamedFunction, module: Stage) -> list[Stage]:
        seen: list[Stage] = [module]
        found: list[Stage] = []

        def search(trees: Iterable[Tree]) -> None:
            reached = (
                stage for tree in trees for stage in self._candidates(node, tree, seen) if stage.calls(node)
            )
            found.extend(itertools.islice(reached, MAX_CALLING_STAGES))  # An interruption keeps those so far.

        def search_near_then_far() -> None:
            search([module.run.tree])
            declared = arguments.formals(node)[class_around(node) is not None :]
            if not found and any(each.annotation is None for each in declared):
                search(callers.other_files(self._world, node))

        if arguments.formals(node):
            self._world.until_the_deadline(search_near_then_far)
        return found or self._on_known_object(node, seen)

    def _candidates(self, node: NamedFunction, tree: Tree, seen: list[Stage]) -> Iterator[Stage]:
        if tree is not node.chunk.tree:
            seen.append(self.of_module(tree))
            yield seen[-1]
            if seen[-1].calls(node):
                return
        covered: list[Stage] = []
        for caller in reversed(callers.within(tree, node)):
            if not any(stage.calls(caller) for stage in covered):
                covered += self.alone(caller)
                seen += covered[-1:]
                yield from covered[-1:]

    def _on_known_object(self, node: NamedFunction, seen: list[Stage]) -> list[Stage]:
        """A method that is never called is still best run on an object that the program makes."""
        owner = class_around(node)
        initialiser = _initialiser(owner) if owner else None
        if initialiser is None or (found := self._definition(node)) is None:
            return []
        for stage in seen:
            for trace in stage.calls(initialiser)[:1]:
                receiver = next(iter(trace.key[1]), None)  # type: ignore[index]
                if isinstance(receiver, Instance) and receiver.address:
                    return [self._standalone(stage, found[0], receiver)]
        return []


def _facts(node: gast.AST, function: FunctionNode | None, stages: list[Stage]) -> list[tuple[Value, Stage]]:
    return [(value, stage) for stage in stages if (value := stage.fact(node, function)) is not None]


def _before(run: ModuleRun, chunk: Chunk) -> Callable[[Key], Any]:
    """Reads the module as it was ahead of the chunk, or failing that as it ends: annotations look forward."""
    position = run.timeline.positions[chunk]

    def read(key: Key) -> Any:
        earlier = run.timeline.read_before(key, position)
        value = run.read(key) if earlier is None else earlier
        return None if earlier is None and isinstance(value, int) else value  # Counters never look forward.

    return read


def _initialiser(owner: gast.ClassDef) -> gast.FunctionDef | None:
    likely = [each for each in owner.body if not isinstance(each, Chunk) or each.defines == "__init__"]
    methods = (each for each in flatten(likely) if isinstance(each, gast.FunctionDef))
    return next((each for each in methods if each.name == "__init__"), None)
