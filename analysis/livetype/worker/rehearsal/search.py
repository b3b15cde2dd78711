"""Finds stand-ins with which a recipe works: a candidate for each, and sizes and fillers that fit."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from livetype.worker import clock
from livetype.worker.rehearsal import stand_ins, tables
from livetype.worker.rehearsal.adapter import adapters_for
from livetype.worker.rehearsal.evaluation import Evaluator, Raised
from livetype.worker.rehearsal.failures import suspected_mistake
from livetype.worker.rehearsal.iteration import MAX_DISTINCT
from livetype.worker.rehearsal.outline import UNNAMED, arguments, is_open, outline, slot_key, stated_numbers
from livetype.worker.rehearsal.policy import Refused
from livetype.worker.rehearsal.samples import Samples, samples_for
from livetype.worker.rehearsal.scenarios import DEFAULTS, FILLER, FIRST, SIZES, Choices, Scenario
from livetype.worker.wire import Node

# This many working candidates show which claims depend on the choice.
ENOUGH = 4
_MAX_COMBINATIONS = 80
_MAX_ADJUSTED_COMBINATIONS = 12
_MAX_PINS = 6
# Processor time after which no further candidate is tried, once one works and when none does.
_SECONDS_WITH_A_SOLUTION = 0.3
_SECONDS_WITHOUT = 0.7
_REMEMBERED_SEARCHES = 2000
# Enough for an image to survive several strided layers.
_ROOMY_SCALE = 8
_STRUCTURES = frozenset({"tuple", "list", "set", "dict", "slice", "many"})


class Solutions(NamedTuple):
    choices: list[Choices]
    failure: Raised | None = None  # The first, if there is no solution.
    is_complete: bool = True  # The search was not cut short.


class Search:
    """The search for one question. `remembered` is shared between questions."""

    def __init__(
        self,
        question: Node,
        evaluator: Evaluator,
        remembered: OrderedDict[Hashable, Solutions],
        samples: Samples | None = None,
        *,
        adjusts: bool = True,
    ):
        self._evaluator = evaluator
        self._remembered = remembered
        self._shape = outline(question)
        self.columns = tables.column_clues(question)
        self.samples = samples or samples_for(self._shape.terms)
        self._adjusts = adjusts

    def scenario(self, index: int, choices: Choices, irregular: int | None = None) -> Scenario:
        return Scenario(index, choices, self._shape.answers, self.columns, self.samples, irregular)

    def solve(self, node: Node) -> Solutions:
        shape = outline(node)
        if not shape.traits and not shape.choices:
            return Solutions([{}])
        key = (
            node,
            self._shape.answers if "callback" in shape.traits else None,
            self._shape.packages if "unknown" in shape.traits else None,
            tuple(self.scenario(FIRST, {}).numbers(shape.sizes).values()),
            self._adjusts,
        )
        found = self._remembered.get(key)
        if found is None:
            found = self._remembered[key] = self._solve(node)
            if len(self._remembered) > _REMEMBERED_SEARCHES:
                self._remembered.popitem(last=False)
        return found

    def _solve(self, node: Node) -> Solutions:
        if is_open(node):
            return Solutions([{node.key: each} for each in stand_ins.candidates(node, self._shape.packages)])
        if node.op in ("answered", "after", "distinct"):
            return self.solve(node.parts[0])
        inputs = self._options(node)
        failed = next((each for each in inputs if not each.choices), None)
        if failed is not None:
            return failed
        combinations = list(itertools.islice(_combine([each.choices for each in inputs]), _MAX_COMBINATIONS))
        is_complete = all(each.is_complete for each in inputs)
        if node.op in _STRUCTURES or node.op in ("tensor", "size", "callback"):
            return Solutions(combinations, None, is_complete)
        found = self._try(node, combinations)
        return found._replace(is_complete=found.is_complete and is_complete)

    def _options(self, node: Node) -> list[Solutions]:
        """The alternatives for each thing that the node depends on."""
        if node.op == "argument_of":
            return []
        if node.op == "shell":
            fields = [self.solve(each) for _, each in node.parts[2] if each.op != "unknown"]
            usable = [each._replace(choices=each.choices[:2]) for each in fields if each.choices]
            return self._argument_options(node.parts[1]) + usable
        if node.op in ("call", "operator"):
            options = self._argument_options(node)
            if node.op == "call":
                options.insert(0, self.solve(node.parts[0]))
        else:
            options = [self.solve(each) for each in dict.fromkeys(node.inputs())]
        if node.op == "element":
            options.append(Solutions([{node.key: place} for place in range(MAX_DISTINCT)]))
        elif node.op == "many":
            options.append(Solutions([{node.key: each} for each in stand_ins.candidates(node, frozenset())]))
        if "callback" in outline(node).traits and node.op not in _STRUCTURES and node.op != "callback":
            answers = sorted({each for _, each in self._shape.answers}, key=lambda each: each.key)
            plain = [each for each in answers if "callback" not in outline(each).traits]
            options += [found for found in map(self.solve, plain) if found.choices]
        return options

    def _argument_options(self, node: Node) -> list[Solutions]:
        options = []
        for slot, each in arguments(node):
            if not is_open(each):
                options.append(self.solve(each))
                continue
            candidates = stand_ins.candidates(each, self._shape.packages)
            if slot in stand_ins.COSMETIC:
                candidates = [stand_ins.OMITTED, *candidates[:2]]
            elif isinstance(slot, str) and (each.op == "unknown" or candidates[0][0] == "text"):
                candidates = [*candidates[:2], stand_ins.OMITTED, *candidates[2:]]
            options.append(Solutions([{slot_key(node, slot): candidate} for candidate in candidates]))
        return options

    def _try(self, node: Node, combinations: list[Choices]) -> Solutions:
        # Reading an attribute is cheap, and the call that follows may work with only one candidate.
        wanted = len(combinations) if node.op in ("attr", "as") else ENOUGH
        working: list[Choices] = []
        failures: list[Raised] = []
        spent = 0.0
        slowness = max((each.slowness for each in adapters_for(self._shape.packages)), default=1)

        def attempts() -> Iterator[Choices]:
            yield from combinations
            for adjustment in () if working or not self._adjusts else self.adjustments(node, failures):
                yield from ({**each, **adjustment} for each in combinations[:_MAX_ADJUSTED_COMBINATIONS])
                if working:
                    return

        for count, choices in enumerate(attempts()):
            if spent > (_SECONDS_WITH_A_SOLUTION if working else _SECONDS_WITHOUT) * slowness:
                return Solutions(working, None if working else failures[0], is_complete=False)
            began = clock.time_in_calls()
            try:
                self._evaluator.evaluate(node, self.scenario(FIRST, choices))
                working.append(choices)
            except Raised as failure:
                failures.append(failure)
            if len(working) == wanted:
                break
            if count:  # The first attempt may include the replay of a long recipe.
                spent += clock.time_in_calls() - began
        return Solutions(
            [self._pinning_less(node, each) for each in working], None if working else failures[0]
        )

    def _pinning_less(self, node: Node, choices: Choices) -> Choices:
        """In `Linear(n, m)(x)` only `n` must be the width of `x`."""
        pinned, sizes = self.scenario(FIRST, choices).pinned_int, outline(node).sizes
        for name in sorted(sizes - {UNNAMED}) if pinned and len(sizes) > 1 else ():
            narrower = {**choices, SIZES: ("name", name, pinned)}
            with contextlib.suppress(Raised):
                self._evaluator.evaluate(node, self.scenario(FIRST, narrower))
                return narrower
        return choices

    def adjustments(self, node: Node, failures: Sequence[Raised]) -> Iterator[Choices]:
        """Other sizes and fillers to try, likeliest first."""
        shape = outline(node)
        if node.op == "attr" or all(isinstance(each.error, Refused) for each in failures):
            return
        if shape.sizes:
            if len(shape.sizes) > 1:
                yield {SIZES: ("equal",)}
            # An error message usually names the size that was expected.
            told = [int(each) for failure in failures[:3] for each in re.findall(r"\d+", str(failure.error))]
            ours = {self.scenario(index, {}).size(name) for name in shape.sizes for index in (0, 1)}
            likely = [each for each in told if each in shape.numbers or each not in ours]
            pins = [each for each in dict.fromkeys([*likely, *reversed(shape.numbers)]) if 1 < each < 2**20]
            pins = pins[:_MAX_PINS]
            if "unknown" not in shape.traits and "rank" not in shape.traits:
                yield from ({SIZES: ("scale", each)} for each in pins[:3] if each < 1000)
            places: list[Any] = [-1, 1, 0] + (
                ["int"] if shape.traits & {"scalar", "unknown", "inner size"} else []
            )
            yield from ({SIZES: ("pin", place, each)} for each in pins for place in places)
            yield {SIZES: ("scale", _ROOMY_SCALE)}
            if node.op == "call" and len(own := stated_numbers(node)) > 1 and min(own) > 0:
                yield {SIZES: ("pin", 0, math.prod(own))}
            yield {SIZES: ("pin", "all", 1)}
        if "stand-in" in shape.traits:
            yield from ({FILLER: each} for each in ("orderly", "labels", "zeros"))
        # Options such as bounds must agree with each other in ways that stand-ins do not.
        has_options = node.op == "call" and any(outline(each).traits for _, each in node.parts[2])
        if has_options and "callback" not in shape.traits and not suspected_mistake(failures[0]):
            yield {FILLER: DEFAULTS}


def _combine(options: list[list[Choices]]) -> Iterator[Choices]:
    """Merge one alternative from each list: first those in like places, then the earliest of the rest."""
    options = [each for each in options if each != [{}]]
    seen = set()
    for places in _places([len(each) for each in options]):
        merged: dict[str, Any] = {}
        for alternatives, place in zip(options, places):
            chosen = alternatives[place]
            if any(
                merged.get(key, value) != value and key not in (SIZES, FILLER)
                for key, value in chosen.items()
            ):
                break
            merged.update(chosen)
        else:
            if (mark := frozenset(merged.items())) not in seen:
                seen.add(mark)
                yield merged
    if not seen:  # The inputs want different candidates for one stand-in; let the last have its way.
        yield {key: value for alternatives in options for key, value in alternatives[0].items()}


def _places(counts: list[int]) -> Iterator[tuple[int, ...]]:
    for place in range(max(counts, default=1)):
        yield tuple(min(place, count - 1) for count in counts)
    if len(counts) > 1:
        for total in range(1, sum(counts)):
            yield from itertools.islice(_summing_to(total, counts), _MAX_COMBINATIONS)


def _summing_to(total: int, counts: list[int]) -> Iterator[tuple[int, ...]]:
    if not counts or total > sum(counts) - len(counts):
        yield from [] if total else [()]
        return
    for first in range(min(total, counts[0] - 1) + 1):
        for rest in _summing_to(total - first, counts[1:]):
            yield first, *rest
