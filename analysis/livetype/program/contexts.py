"""The table of contexts: for each function, the runs that reach it, or else one on the tables."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

import gast

from livetype.flow.tables import FlowTables, Place
from livetype.index.bindings import functions_at
from livetype.interp import cells, stepping
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.interp.tabled import Depth
from livetype.program import evaluation
from livetype.program.assumed import assumed_contexts, assumed_inputs
from livetype.program.assumed.assumed_inputs import AssumedRun
from livetype.program.evaluation import Context, Evaluated, says_nothing, telling
from livetype.program.program import Program
from livetype.program.runs.entry_points import Reached, Runs, is_complete
from livetype.program.stated import declared_contexts
from livetype.program.states import State, noted
from livetype.program.tables.states import informed, place_of
from livetype.project.sources import source_of
from livetype.syntax.paths import (
    FunctionNode,
    NamedFunction,
    ancestors,
    class_around,
    enclosing_function,
    functions_named,
    scope_name,
)
from livetype.syntax.tree import Tree
from livetype.text.buffer import line_end
from livetype.types import arguments
from livetype.types.declarations import decorator_names
from livetype.values.kinds import Function, Instance, options

# A first request may spend all its time on reading stubs, and a hover is not asked for again.
LEAST_SECONDS_FOR_RUNS = 0.1


_NO_TABLES = FlowTables({}, {})
_DECLARED = "declared"


class Kept(NamedTuple):
    """A function's contexts, for use while it is being edited."""

    contexts: Callable[[], list[Context]]
    text: str  # Of its file, at that time.
    span: tuple[int, int]
    changes_elsewhere: int


class Contexts:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._table: dict[FunctionNode, tuple[list[Context], bool]] = {}
        self._kept: dict[tuple[Tree, str], Kept] = {}
        self._have_run: WeakKeyDictionary[FunctionNode, int] = WeakKeyDictionary()  # At that revision.
        self._warm: WeakSet[Tree] = WeakSet()
        self._version: object = None

    def module(self, tree: Tree) -> State:
        return State.of_module(self.program.modules.whole(tree))

    def of(self, node: FunctionNode) -> list[Context]:
        return self.of_runs(node) or self.on_tables(node, Depth.CALLS)

    def of_runs(self, node: FunctionNode) -> list[Context]:
        """Empty for most functions: those that their own module does not call, and that handle no arrays."""
        program = self.program
        self.version()
        module = self.module(node.chunk.tree)
        if node not in self._table:
            was_pending, program.pending = program.pending, False
            try:
                found, is_whole = self._find(node, module)
            finally:
                is_pending, program.pending = program.pending, program.pending or was_pending
            if not is_whole:
                return found
            self._table[node] = found, is_pending
            if not is_pending:
                self.keep(node, found.copy)
        found, is_pending = self._table[node]
        program.pending |= is_pending
        return found

    def version(self) -> object:
        """Of the project. What was found for an earlier one is dropped."""
        modules = self.program.modules
        version = modules, modules.generation, self.program.project.notices, self.program.flow.count
        if version != self._version:
            if not isinstance(self._version, tuple) or self._version[0] is not modules:
                self._kept = {}
            self._table, self._version = {}, version
        return version

    def in_time(self, work: Callable[[], None]) -> bool:
        """For work that only improves an answer. If the time runs out, the answer is left pending."""
        program, until = self.program, self.program.deadline.until
        if until is None:
            work()
            return True
        is_done = program.within(max(until - time.monotonic(), LEAST_SECONDS_FOR_RUNS), work)
        program.pending |= not is_done
        return is_done

    def _find(self, node: FunctionNode, module: State) -> tuple[list[Context], bool]:
        """Also says whether there was time for all of the runs."""
        outer = enclosing_function(ancestors(node))
        near = [Reached(module, None)]
        if outer and not module.calls(node):
            near = [Reached(each.state, each.site) for each in self.of_runs(outer)]
        found = contexts_in(node, near)
        if any(map(_is_exact, found)):
            return found, True
        tables = self.program.tables()
        if not self.computes(node, tables):
            return found, True
        if not self.program.deadline.needs_sizes:
            return found, False
        has_inputs = bool(arguments.formals(node) and scope_name(node))
        runs = self._runs(node, tables if has_inputs else None)
        if not self._waits_for_sizes(node):
            self.in_time(partial(runs.run, importers_only=True))
            self.program.pending = True
            return contexts_in(node, [*near, *runs.found]), False
        assumed: list[Context] = []

        def run() -> None:
            runs.run()
            if not found and self.program.plugins.has_networks(node.chunk.tree):
                runs.run_loaders()
                runs.run_variants()
            if (
                has_inputs
                and self.program.plugins.computes(node.chunk.tree)
                and not scope_name(node).endswith("init__")
            ):
                real = contexts_in(node, [*near, *runs.found]) or self._headers(node)
                if assumed_contexts.lacks_shapes(real):
                    built = partial(self.as_built, by_a_script=True)
                    assumed.extend(
                        assumed_contexts.find(self.program, node, runs.distances, self.declared, built)
                    )

        is_whole = self.in_time(run)
        reached = [each for each in runs.found if each not in near and each.state is not module]
        found = assumed or contexts_in(node, [*near, *reached])
        if (
            not found
            and tables
            and not outer
            and not class_around(node)
            and not tables.callers(place_of(node))
        ):
            found = self.declared(node, assumes=False)  # An entry point, which its diagnostics run anyway.
        found = found or self.on_tables(node, Depth.METHODS, [module, *runs.states])
        if is_whole and not self.program.pending:
            self._have_run[node] = self.program.project.revision
        return found, is_whole

    def _waits_for_sizes(self, node: FunctionNode) -> bool:
        """The tests of a large library take seconds to run, and seldom add more than sizes to its tables."""
        program = self.program
        has_run = self._have_run.get(node) == program.project.revision
        return (
            program.deadline.until is None
            or has_run
            or program.plugins.has_networks(node.chunk.tree)
            or program.is_small
        )

    def computes(self, node: FunctionNode, tables: FlowTables | None) -> bool:
        """Whether it may handle tensors or frames, whose sizes and columns only a run can tell."""
        path, name = place_of(node)
        file = tables.files.get(path) if tables else None
        return self.program.plugins.computes(node.chunk.tree) or (file is not None and name in file.computing)

    def from_entry_points(self, node: FunctionNode) -> list[Context]:
        """For a check. In a large project, tests and distant scripts count only for models."""
        program = self.program
        runs = self._runs(node, program.tables())
        is_model = program.plugins.has_networks(node.chunk.tree)
        runs.run(importers_only=not (is_model or program.is_small))
        if is_model:
            runs.run_loaders()
        program.index.sought.update(_word_for(name) for _, name in runs.distances if name)
        return contexts_in(node, runs.found)

    def warm_up(self, tree: Tree, functions: Iterable[FunctionNode]) -> None:
        """Once for a model's file, since its first runs ask the worker more than a hover can wait for."""
        deadline = self.program.deadline
        if tree not in self._warm and self.program.plugins.has_networks(tree) and not deadline.only_mistakes:
            for node in functions:
                self.of_runs(node)
            self._warm.add(tree)

    def _runs(self, node: FunctionNode, tables: FlowTables | None) -> Runs:
        def start(place: Place) -> Iterator[State]:
            source = self.program.project.source(Path(place[0]))
            if source and not place[1]:
                yield self.module(source.tree)
            for function in functions_at(source.tree, place[1]) if source and place[1] else ():
                yield from (each.state for each in self.declared(function, assumes=False))

        return Runs(node, tables or _NO_TABLES, start)

    def on_tables(
        self,
        node: FunctionNode,
        depth: Depth,
        seen: Iterable[State] = (),
        *,
        guesses: bool = False,
        header_only: bool = False,
    ) -> list[Context]:
        """One run of its body. The tables give its parameters, its fields and the results of its calls."""
        outer = enclosing_function(ancestors(node))
        is_alone = outer and (guesses or not self.of_runs(outer))
        around = self.on_tables(outer, depth, guesses=guesses) if outer and is_alone else []
        if called := [each._replace(calls=calls) for each in around if (calls := each.state.calls(node))]:
            return called
        inner = ((noted(node.args, outer, each.calls), each.state) for each in around)
        found = next((pair for pair in inner if isinstance(pair[0], Function)), None) or self.definition(node)
        if found is None or not isinstance(function := found[0], Function):
            return []
        state, receiver = _known_object(node, seen) or (found[1], None)
        state = informed(state, self.program.tables() or _NO_TABLES, depth, guesses=guesses)

        def call(cx: Interpreter) -> None:
            cx.write((cx.home, cells.HEADER_ONLY), node if header_only else None)
            declared_contexts.call(cx, function, receiver)

        run = state.then(("tabled", function, receiver, depth, guesses, header_only), node, call)
        return [Context(run, run.calls(node), is_declared=True, is_guessed=guesses)]

    def declared(
        self, node: FunctionNode, seen: Iterable[State] = (), *, assumes: bool = True
    ) -> list[Context]:
        """A method is best run on an object that the program makes, if one of the states has seen one.

        A network's method has two contexts: one with assumed inputs, and then the plain one.
        """
        found = self.definition(node)
        if found is None:
            return []
        function, state = found
        state, receiver = _known_object(node, seen) or (state, None)
        key = (_DECLARED, function, receiver)
        plain = state.then(key, node, lambda cx: declared_contexts.call(cx, function, receiver))
        contexts = [Context(plain, plain.calls(node), is_declared=True)]
        if assumes and assumed_inputs.applies(state.interpreter(), function):
            run = state.then(("assumed", *key), node, lambda cx: assumed_inputs.call(cx, function))
            if run.calls(node) or run.roots[0].findings:
                contexts.insert(0, Context(run, run.calls(node), is_declared=True))
        return contexts

    def _headers(self, node: FunctionNode) -> list[Context]:
        """As `declared`, for the arguments alone."""
        if (found := self.definition(node)) is None:
            return []
        function, state = found

        def call(cx: Interpreter) -> None:
            cx.write((cx.home, cells.HEADER_ONLY), node)
            receiver = declared_contexts.any_receiver(cx, function)
            stepping.enter(cx, function, declared_contexts.parameter_values(cx, function, receiver))

        run = state.then(("header", function), node, call)
        return [Context(run, run.calls(node), is_declared=True)]

    def as_built(self, method: FunctionNode, *, by_a_script: bool = False) -> Iterator[State]:
        """A run on assumed inputs, of the first model of its class that the project makes."""
        owner, found = class_around(method), self.definition(method)
        if owner is None or found is None or not assumed_inputs.applies(found[1].interpreter(), found[0]):
            return
        for builder in functions_named(owner.body, "__init__"):
            made = [each for each in self.of_runs(builder) if not each.is_declared]
            for context in [each for each in made if not by_a_script or _is_of_a_script(each.state)][:1]:
                key = context.calls[0].key
                if isinstance(key, Call) and isinstance(model := key.values[0], Instance) and model.address:
                    yield assumed_contexts.run(context.state, AssumedRun(found[0], model, frozenset()))

    def definition(self, node: FunctionNode) -> tuple[Function, State] | None:
        found = ((each, state) for value, state, _ in self.values(node.args) for each in options(value))
        return next(((each, state) for each, state in found if isinstance(each, Function)), None)

    def values(self, node: gast.AST) -> list[Evaluated]:
        """The node's value under each context that reaches it."""
        path = ancestors(node)
        function = enclosing_function(path)
        if function is None:
            return evaluation.at_top_level(self.module(node.chunk.tree), path)
        contexts = self.of_runs(function)
        if not contexts:
            return self.values_on_tables(node)
        found: list[Evaluated] = []
        for is_exact, alike in itertools.groupby(contexts, _is_exact):
            found += filter(None, (evaluation.evaluate(function, each, path) for each in alike))
            if (
                is_exact
                and not contexts[0].is_declared
                and not all(says_nothing(each.value) for each in found)
            ):
                break
        found = assumed_contexts.most_telling(found) if contexts and contexts[0].is_declared else found
        if contexts and not found and not contexts[0].is_declared:  # Another caller may take that branch.
            found = telling(self.values_on_tables(node, must_reach=False))
        if contexts and not found:
            last_resort = contexts[-contexts[0].is_declared]
            found += filter(None, [evaluation.evaluate(function, last_resort, path, must_reach=True)])
        return found

    def values_on_tables(
        self, node: gast.AST, *, guesses: bool = False, must_reach: bool = True
    ) -> list[Evaluated]:
        """With all that the project may pass to its function."""
        path = ancestors(node)
        function = enclosing_function(path)
        if function is None:
            return []

        def at(depth: Depth, *, header_only: bool = False) -> list[Evaluated]:
            contexts = self.on_tables(function, depth, guesses=guesses, header_only=header_only)
            found = (evaluation.evaluate(function, each, path, must_reach=must_reach) for each in contexts)
            return list(filter(None, found))

        if isinstance(getattr(node, "ctx", None), gast.Param):
            return at(Depth.CALLS, header_only=True)
        has_sizes = self.program.deadline.needs_sizes and self.computes(function, self.program.tables())
        has_sizes = has_sizes and self._waits_for_sizes(function)
        plain = [] if has_sizes else at(Depth.BODY)
        return plain if plain and all(map(evaluation.is_definite, plain)) else at(Depth.CALLS)

    def every_value(self, node: gast.AST) -> list[Evaluated]:
        """With `Unknown` among them, if some caller or store may give a class that is not known."""
        path = ancestors(node)
        function = enclosing_function(path)
        if function is None:
            return self.values(node)
        self.program.tables(current=True)
        contexts = self.on_tables(function, Depth.GAPS)
        return list(
            filter(None, (evaluation.evaluate(function, each, path, must_reach=True) for each in contexts))
        )

    def keep_from(self, state: State, node: FunctionNode) -> None:
        """Have its calls in that run ready for a keystroke."""
        self.version()
        self.keep(node, partial(contexts_in, node, [Reached(state, None)]))

    def keep(self, node: FunctionNode, found: Callable[[], list[Context]]) -> None:
        if isinstance(node, NamedFunction):
            tree = node.chunk.tree
            self._kept[tree, _name(node)] = Kept(
                found, tree.text, tree.span(node), self._changes_elsewhere(node)
            )

    def _changes_elsewhere(self, node: FunctionNode) -> int:
        return self.program.project.revision - source_of(node).version

    def kept(self, node: NamedFunction) -> tuple[list[Context], bool]:
        """The last that were found for a function of its name, and whether only it has changed since."""
        self.version()
        tree = node.chunk.tree
        kept = self._kept.get((tree, _name(node)))
        if kept is None:
            return [], False
        is_same = _around(kept.text, *kept.span) == _around(tree.text, *tree.span(node))
        return kept.contexts(), is_same and kept.changes_elsewhere == self._changes_elsewhere(node)


def _word_for(qualified: str) -> str:
    """One that any code which calls the function must hold."""
    names = [each for each in qualified.split(".") if each.isidentifier() and not each.endswith("__")]
    return names[-1] if names else qualified


def _name(node: NamedFunction) -> str:
    """With its decorators, which tell a property's setter from its getter."""
    names = (
        each.name for each in reversed(ancestors(node)) if isinstance(each, gast.ClassDef | NamedFunction)
    )
    return " ".join([".".join(names), *decorator_names(node)])


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    return text[:start], text[line_end(text, end) :].strip()


def _is_of_a_script(state: State) -> bool:
    """Any other run began at a function that nothing calls, and may know its settings only by class."""
    keys = (each.key for each in state.roots[:1])
    is_declared = any(isinstance(key, tuple) and key[:1] == (_DECLARED,) for key in keys)
    return state.parent is None or (not is_declared and _is_of_a_script(state.parent))


def _is_exact(context: Context) -> bool:
    return any(map(is_complete, context.calls))


def contexts_in(node: FunctionNode, reached: Iterable[Reached]) -> list[Context]:
    """Calls whose arguments are all known say more than the others, so they come first."""
    found = [Context(state, calls, site) for state, site in reached if (calls := state.calls(node))]
    return sorted(found, key=lambda each: not _is_exact(each))


def _known_object(node: FunctionNode, states: Iterable[State]) -> tuple[State, Instance] | None:
    owner = class_around(node)
    for initialiser in functions_named(owner.body, "__init__") if owner else ():
        for state in states:
            for call in state.calls(initialiser)[:1]:
                receiver = next(iter(call.key.values), None) if isinstance(call.key, Call) else None
                if isinstance(receiver, Instance) and receiver.address:
                    return state, receiver
    return None
