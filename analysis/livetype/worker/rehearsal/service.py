"""Answers the server's questions about recipes. The only entry to this package."""

from __future__ import annotations

import sys
import warnings
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from livetype.worker import describe
from livetype.worker.rehearsal import (
    callbacks,
    constraints,
    data_files,
    failures,
    readers,
    table_failures,
    verdicts,
)
from livetype.worker.rehearsal.adapter import Declined
from livetype.worker.rehearsal.cache import Held
from livetype.worker.rehearsal.callbacks import CallbackStop
from livetype.worker.rehearsal.evaluation import Evaluator, Raised
from livetype.worker.rehearsal.exactness import VARIES
from livetype.worker.rehearsal.operations import OPERATIONS
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.policy import Policy, Refused
from livetype.worker.rehearsal.questions import Question
from livetype.worker.rehearsal.samples import Samples
from livetype.worker.rehearsal.scenarios import FIRST, SECOND, SIZES, Scenario
from livetype.worker.rehearsal.search import Search, Solutions
from livetype.worker.rehearsal.simplification import simplified
from livetype.worker.wire import Node, Reply, failure, make

# Evaluation recurses, a few frames for each level. This allows some 200 changes to one object.
_MAX_DEPTH = 600
_FRAMES_PER_LEVEL = 12


class Rehearser:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._is_on = bool(settings.get("rehearsal", True))
        policy = Policy(settings.get("rehearse_packages", ()))
        self._evaluator = Evaluator(policy, {**OPERATIONS, **callbacks.operations(self._stopped_by)})
        self._searches: OrderedDict[Hashable, Solutions] = OrderedDict()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _MAX_DEPTH * _FRAMES_PER_LEVEL))

    def value(self, node: Node) -> Reply:
        return self._answer(node, self._fact)

    def members(self, node: Node) -> Reply:
        return self._answer(node, Question.members)

    def documentation(self, node: Node) -> Reply:
        return self._answer(node, lambda question: describe.documentation(question.specimen(FIRST)))

    def _answer(self, node: Node, ask: Callable[[Question], Reply]) -> Reply:
        if outline(node).depth > _MAX_DEPTH:
            return failure("refused", "the recipe is too long")
        if node.op == "read" and self._is_on:
            found = data_files.read(node, self._evaluator, self._plain_scenario(node))
            return self._answer(found, ask) if isinstance(found, Node) else found
        if node.op == "judged" and self._is_on:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return verdicts.judge(simplified(node.parts[0]), self._evaluator, trusts_tables=node.parts[1])
        question = self._question(table_failures.prepared(simplified(node)))
        try:
            if not self._is_on and not question.only_describes(question.node):
                return failure("refused", "rehearsal is off")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ask(question)
        except CallbackStop as stop:
            return stop.reply()
        except Raised as raised:
            stand_in = readers.result_of(question.node) if isinstance(raised.error, Refused) else None
            if stand_in is not None:
                return self._answer(stand_in, ask)
            return self._about_tables(question.node, raised, ask) or question.failure(raised)

    def _about_tables(self, node: Node, raised: Raised, ask: Callable[[Question], Reply]) -> Reply | None:
        """A missing column; or else the answer from other stand-ins, if the rows were at fault."""
        if isinstance(raised.error, Refused) or table_failures.lacks_the_attribute(raised):
            return None

        def attempt(other: Node) -> Reply | Raised:
            try:
                return ask(self._question(other))
            except CallbackStop as stop:
                return stop.reply()
            except Raised as again:
                return again

        others = list(table_failures.alternatives(node))
        absent = table_failures.AbsentColumns(node, raised, self._input_value)
        if absent.names and absent.are_certain:
            again = attempt(absent.supplied())
            if mistake := absent.mistake(again if isinstance(again, Raised) else None):
                return mistake
        elif absent.names and others:
            others.insert(0, absent.supplied())
        found = next((each for each in map(attempt, others) if not isinstance(each, Raised)), None)
        self._evaluator.question = node
        return {**found, "failed_as_written": True} if found and "cls" in found else found

    def _input_value(self, node: Node) -> Held | None:
        try:
            return self._evaluator.evaluate(node, self._plain_scenario(node))
        except (Raised, CallbackStop):
            return None

    def _plain_scenario(self, node: Node) -> Scenario:
        return Search(node, self._evaluator, self._searches).scenario(FIRST, {})

    def _fact(self, question: Question) -> Reply:
        found = constraints.resolve(question.node, self._attempt, self._stand_in)
        if found is None:
            fact = question.fact()
            solutions = Search(question.node, self._evaluator, self._searches).solve(question.node).choices
            return {**fact, "needs_certain_sizes": True} if any(SIZES in each for each in solutions) else fact
        if found.clash is not None:
            return self._clash(found)
        fact = self._question(found.node, found.samples).fact()
        return {
            **fact,
            "requirements": found.requirements,
            "needs_certain_sizes": found.node is not question.node,
        }

    def _clash(self, found: constraints.FittedQuestion) -> Reply:
        first, second = (self._attempt(found.node, found.samples, [index]) for index in (FIRST, SECOND))
        words = failures.common_message(first, second) if first and second else None
        return {**failure("raised", words or ""), "mistake": "shape-mismatch", "clash": found.clash}

    def _stand_in(self, node: Node) -> Node:
        if node.op not in ("call", "operator", "attr", "nth") or outline(node).path or outline(node).choices:
            return node
        outer = self._evaluator.question
        try:
            tensor = self._question(node).fact().get("tensor")
        except Raised:
            return node
        finally:
            self._evaluator.question = outer
        if tensor is None or tensor["dims"] is None:
            return node
        return make("tensor", tensor["library"], tensor["dtype"], tuple(tensor["dims"]), "")

    def _attempt(
        self, node: Node, samples: Samples, indices: Sequence[int] = (FIRST, SECOND)
    ) -> Raised | None:
        """The error that the question meets with just these sizes."""
        search = Search(node, self._evaluator, self._searches, samples, adjusts=False)
        choices = next(iter(search.solve(node).choices), {})
        try:
            for index in indices:
                if not self._evaluator.evaluate(node, search.scenario(index, choices)).uncertainty & VARIES:
                    break
        except Raised as raised:
            return raised
        return None

    def _question(self, node: Node, samples: Samples | None = None) -> Question:
        self._evaluator.question = node
        return Question(node, self._evaluator, Search(node, self._evaluator, self._searches, samples))

    def _stopped_by(self, node: Node) -> CallbackStop:
        outer = self._evaluator.question
        try:
            self._question(node).fact()
        except CallbackStop as stop:
            return stop
        finally:
            self._evaluator.question = outer
        raise Declined("the library did not call the proxy")
