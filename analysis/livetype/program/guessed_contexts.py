"""The last resort, where no real context tells what a value is. No check reads these contexts."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.interp.budgets import STEPS_OTHERWISE
from livetype.interp.stepping import OUT_OF_BUDGET
from livetype.program import declared_contexts, gaps
from livetype.program.contexts import Contexts, contexts_in
from livetype.program.evaluation import Context, Evaluated, evaluate, evaluate_slice
from livetype.program.guesser import UsageGuesser
from livetype.program.states import State, noted
from livetype.program.survey import Survey, telling
from livetype.project.sources import source_of
from livetype.syntax.paths import FunctionNode, ancestors, enclosing_function, scope_name
from livetype.values.kinds import Function, options


class GuessedContexts:
    def __init__(self, contexts: Contexts) -> None:
        self._contexts, self._program = contexts, contexts.program
        self._version: object = None
        self._guesser = UsageGuesser(self._program)
        self._filled: dict[FunctionNode, Context] = {}
        self._from_callers: dict[FunctionNode, list[Context]] = {}
        self._from_namesakes: dict[FunctionNode, list[Context]] = {}

    def guesser(self) -> UsageGuesser:
        """For the project as it is now."""
        if (version := self._contexts.version()) != self._version:
            self._version, self._guesser = version, UsageGuesser(self._program)
            self._filled, self._from_callers, self._from_namesakes = {}, {}, {}
        return self._guesser

    def values(self, node: gast.AST, real: list[Evaluated]) -> list[Evaluated]:
        """Empty unless a guess says something. `real` is what the real contexts said."""
        path = ancestors(node)
        function = enclosing_function(path)
        if function is None or source_of(node).origin != "workspace":
            return []
        self.guesser()  # It drops the contexts of an earlier version.
        cut_short = next((each.context for each in real if OUT_OF_BUDGET in options(each.value)), None)
        if cut_short and (found := self._sliced(node, cut_short)):
            return found
        for find in (self._with_gaps_filled, self._under_guessed_callers, self._named_alike):
            evaluated = (evaluate(function, each, path, must_reach=True) for each in find(function))
            if found := telling(filter(None, evaluated)):
                return found
        return []

    def _sliced(self, node: gast.AST, context: Context) -> list[Evaluated]:
        """Where the statements before it spent the steps: only those that lead to it, with steps anew."""
        found: list[Evaluated | None] = []
        run, path, guesser = self._program.modules.run_of(node.chunk.tree), ancestors(node), self.guesser()
        self._contexts.in_time(
            lambda: found.append(evaluate_slice(run, context, path, guesser, STEPS_OTHERWISE))
        )
        return telling(filter(None, found))

    def _with_gaps_filled(self, node: FunctionNode) -> list[Context]:
        contexts, guesser = self._contexts, self.guesser()
        if node in self._filled:
            return [self._filled[node]]
        was_pending, self._program.pending = self._program.pending, False
        real = contexts.of(node, widely=True)
        outer = enclosing_function(ancestors(node))
        # An inner function sees what was guessed for the one around it.
        around = self._with_gaps_filled(outer) if outer else []
        starts = [_inside(outer, each, node) for each in around if outer]
        found: list[Context | None] = []
        if start := next((each for each in (*starts, *real[:1]) if each.calls), None):
            survey = Survey(self._program, contexts.values)
            contexts.in_time(lambda: found.append(gaps.guessed(guesser, start)))
            contexts.in_time(lambda: found.append(gaps.filled(survey, guesser, start)))
        best = [each for each in found if each and each.calls][-1:]
        if best and not self._program.pending:
            self._filled[node] = best[0]
            contexts.keep(node, lambda: [*real, *best])
        self._program.pending |= was_pending
        return best

    def _under_guessed_callers(self, node: FunctionNode) -> list[Context]:
        """What is guessed for a caller's own values is a guess for its arguments too."""
        contexts = self._contexts

        def start(caller: FunctionNode) -> Iterator[State]:
            declared = contexts.declared(caller, assumes=False)
            return (gaps.guessed(self.guesser(), each).state for each in declared if each.calls)

        def find() -> None:
            search = contexts.search(node, in_other_files=True, start=start)
            search.run_nearest()
            found = contexts_in(node, search.found)
            self._from_callers[node] = [each._replace(is_guessed=True) for each in found]

        if node not in self._from_callers and scope_name(node):
            contexts.in_time(find)
        return self._from_callers.get(node, [])

    def _named_alike(self, node: FunctionNode) -> list[Context]:
        def find() -> None:
            survey, starts = Survey(self._program, self._contexts.values), self._with_gaps_filled(node)
            found = (gaps.named_alike(survey, self.guesser(), each) for each in starts)
            self._from_namesakes[node] = [each for each in found if each]

        if node not in self._from_namesakes:
            self._contexts.in_time(find)
        return self._from_namesakes.get(node, [])


def _inside(outer: FunctionNode, context: Context, node: FunctionNode) -> Context:
    """The inner function's calls in that run, or else one as it is declared."""
    state, function = context.state, noted(node.args, outer, context.calls)
    if not state.calls(node) and isinstance(function, Function):
        state = state.then(
            ("declared", function, None), node, lambda cx: declared_contexts.call(cx, function)
        )
    return Context(state, state.calls(node), context.site)
