"""The table of contexts: for each function, the calls that reach it, or else a declared one."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import gast

from livetype.index.callers import Caller, Callers, callers_of
from livetype.index.facts import AT_IMPORT
from livetype.interp.stepping import Call
from livetype.program import assumed_contexts, assumed_inputs, declared_contexts, evaluation
from livetype.program.evaluation import Context, Evaluated
from livetype.program.program import Program
from livetype.program.search import (
    ENTRY_POINTS,
    MAX_STEPS,
    SCRIPTS,
    CallSearch,
    Reached,
    is_complete,
    steps_of,
)
from livetype.program.states import State
from livetype.program.survey import says_nothing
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
LEAST_SECONDS_TO_SEARCH = 0.1


class Kept(NamedTuple):
    """A function's contexts, for use while it is being edited."""

    contexts: Callable[[], list[Context]]
    text: str  # Of its file, at that time.
    span: tuple[int, int]
    changes_elsewhere: int


class Contexts:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._table: dict[tuple[FunctionNode, bool], tuple[list[Context], bool]] = {}
        self._kept: dict[tuple[Tree, str], Kept] = {}
        self._version: object = None

    def module(self, tree: Tree) -> State:
        return State.of_module(self.program.modules.whole(tree))

    def of(self, node: FunctionNode, *, widely: bool = False) -> list[Context]:
        """With `widely`, other files are searched even if it is annotated."""
        program, widely = self.program, widely and not self._is_open(node)
        self.version()
        module = self.module(node.chunk.tree)
        if (node, widely) not in self._table:
            was_pending, program.pending = program.pending, False
            try:
                found, is_whole = self._find(node, module, widely)
            finally:
                is_pending, program.pending = program.pending, program.pending or was_pending
            if not is_whole:
                return found
            self._table[node, widely] = found, is_pending
            if not is_pending:
                self.keep(node, found.copy)
        found, is_pending = self._table[node, widely]
        program.pending |= is_pending
        return found

    def version(self) -> object:
        """Of the project. What was found for an earlier one is dropped."""
        modules = self.program.modules
        version = modules, modules.generation, self.program.project.notices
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
        is_done = program.within(max(until - time.monotonic(), LEAST_SECONDS_TO_SEARCH), work)
        program.pending |= not is_done
        return is_done

    def _find(self, node: FunctionNode, module: State, widely: bool) -> tuple[list[Context], bool]:
        """Also says whether there was time for the whole search."""
        program, outer = self.program, enclosing_function(ancestors(node))
        near = [Reached(module, None)]
        if outer and not module.calls(node):
            near = [Reached(each.state, each.site) for each in self.of(outer, widely=widely)]
        found = contexts_in(node, near)
        if any(map(_is_exact, found)) and not widely:
            return found, True
        if not arguments.formals(node) or not scope_name(node):
            return found or self.declared(node), True
        searches: list[CallSearch] = []
        assumed: list[Context] = []

        def search() -> None:
            searches.append(self.search(node, in_other_files=widely or self._is_open(node)))
            searches[0].run()
            if program.plugins.computes(node.chunk.tree) and not scope_name(node).endswith("init__"):
                real = contexts_in(node, [*near, *searches[0].found]) or self.declared(node, assumes=False)
                if assumed_contexts.lacks_shapes(real):
                    assumed.extend(
                        assumed_contexts.find(
                            program, node, self._callers(node, in_other_files=True).distances, self.declared
                        )
                    )

        is_whole = self.in_time(search)
        reached = [
            each for done in searches for each in done.found if each not in near and each.state is not module
        ]
        states = [module, *(each for done in searches for each in done.states)]
        return assumed or contexts_in(node, [*near, *reached]) or self.declared(
            node, states, assumes=False
        ), is_whole

    def from_every_entry_point(self, node: FunctionNode) -> tuple[list[Context], bool]:
        """Also says whether none was left out."""
        search = self.search(node, in_other_files=True)
        is_whole = search.run_every_entry_point()
        return contexts_in(node, search.found), is_whole

    def from_entry_points(self, nodes: Iterable[NamedFunction]) -> dict[NamedFunction, list[Context]]:
        """For the functions of one file. Once they have had one search's steps, only scripts are run."""
        found, states, steps = {}, set[State](), 0
        for node in nodes:
            search = self.search(node, in_other_files=True)
            search.run(SCRIPTS if steps >= MAX_STEPS else ENTRY_POINTS)
            steps += sum(map(steps_of, set(search.states) - states))
            states.update(search.states)
            found[node] = contexts_in(node, search.found)
        return found

    def _is_open(self, node: FunctionNode) -> bool:
        """Annotations say what a parameter is, but seldom its shape."""
        listed = arguments.formals(node)[class_around(node) is not None :]
        return any(each.annotation is None for each in listed) or self.program.plugins.computes(
            node.chunk.tree
        )

    def _callers(self, node: FunctionNode, *, in_other_files: bool) -> Callers:
        program, home = self.program, source_of(node)
        in_other_files &= home.origin == "workspace"
        return callers_of(
            program.index, home, scope_name(node), program.deadline.check, in_other_files=in_other_files
        )

    def search(
        self,
        node: FunctionNode,
        *,
        in_other_files: bool,
        start: Callable[[FunctionNode], Iterable[State]] | None = None,
    ) -> CallSearch:
        """`start` runs a calling function, in place of its declared context. Scripts are then left out."""
        program, home = self.program, source_of(node)

        def as_declared(function: FunctionNode) -> Iterable[State]:
            return (each.state for each in self.declared(function, assumes=False))

        def run(caller: Caller) -> Iterator[State]:
            source = home if caller.path == home.path else program.project.source(caller.path)
            if source and caller.scope != AT_IMPORT:
                for function in functions_named(source.tree.body, caller.scope):
                    yield from (start or as_declared)(function)
            elif source and not start:
                yield self.module(source.tree)

        return CallSearch(node, self._callers(node, in_other_files=in_other_files), run)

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
        key = ("declared", function, receiver)
        plain = state.then(key, node, lambda cx: declared_contexts.call(cx, function, receiver))
        contexts = [Context(plain, plain.calls(node), is_declared=True)]
        if assumes and assumed_inputs.applies(state.interpreter(), function):
            run = state.then(("assumed", *key), node, lambda cx: assumed_inputs.call(cx, function))
            if run.calls(node) or run.roots[0].findings:
                contexts.insert(0, Context(run, run.calls(node), is_declared=True))
        return contexts

    def definition(self, node: FunctionNode) -> tuple[Function, State] | None:
        found = ((each, state) for value, state, _ in self.values(node.args) for each in options(value))
        return next(((each, state) for each, state in found if isinstance(each, Function)), None)

    def values(self, node: gast.AST, *, widely: bool = False) -> list[Evaluated]:
        """The node's value under each context that reaches it."""
        path = ancestors(node)
        function = enclosing_function(path)
        if function is None:
            return evaluation.at_top_level(self.module(node.chunk.tree), path)
        contexts = self.of(function, widely=widely)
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
        if widely and not found and scope_name(function):  # A caller further away may take that branch.
            self.in_time(lambda: found.extend(self._from_any_entry_point(function, path)))
        if contexts and not found:
            last_resort = contexts[-contexts[0].is_declared]
            found += filter(None, [evaluation.evaluate(function, last_resort, path, must_reach=True)])
        return found

    def _from_any_entry_point(self, node: FunctionNode, focus: list[gast.AST]) -> Iterator[Evaluated]:
        contexts, _ = self.from_every_entry_point(node)
        return filter(None, (evaluation.evaluate(node, each, focus) for each in contexts))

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


def _name(node: NamedFunction) -> str:
    """With its decorators, which tell a property's setter from its getter."""
    names = (
        each.name for each in reversed(ancestors(node)) if isinstance(each, gast.ClassDef | NamedFunction)
    )
    return " ".join([".".join(names), *decorator_names(node)])


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    return text[:start], text[line_end(text, end) :].strip()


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
