"""Evaluates a recipe in one scenario, and keeps the results. It makes no choices, and describes nothing.

What each kind of node means is in operations.py and callbacks.py.
"""

from __future__ import annotations

import contextlib
import copy
import re
import traceback
import types
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from livetype.worker import clock
from livetype.worker.describe import kind_of
from livetype.worker.rehearsal import stand_ins
from livetype.worker.rehearsal.adapter import Declined, Mistake, Step, adapters_for
from livetype.worker.rehearsal.cache import Held, Lease, ObjectCache, inherited_leases, uncertainty_of
from livetype.worker.rehearsal.exactness import INVENTED, OPAQUE, OPEN, UNLABELLED, VARIES
from livetype.worker.rehearsal.identity import Identity, module_of
from livetype.worker.rehearsal.outline import arguments, is_open, outline, slot_key
from livetype.worker.rehearsal.policy import Policy
from livetype.worker.rehearsal.scenarios import DEFAULTS, Scenario
from livetype.worker.rehearsal.steps import StepRunner
from livetype.worker.rehearsal.support import support_for
from livetype.worker.wire import Node, make

Operation = Callable[["Evaluator", Node, Scenario], Held]

DISPLAYS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "list": list,
    "set": set,
    "slice": lambda items: slice(*items),
    "dict": lambda items: dict(zip(items[::2], items[1::2])),
}
_CONSTANTS: dict[str, Callable[..., Any]] = {
    "literal": lambda value: value,
    "bytes": lambda text: text.encode("latin-1"),
    "complex": complex,
    "ellipsis": lambda: ...,
}
# The worker's functions that hand a call on to compiled code, which has no frame of its own.
_PASS_ON = frozenset({"__torch_dispatch__", "_outcome", "_try_in_miniature"})


class Raised(Exception):
    """Evaluating `node` failed. The error is the library's, or a refusal."""

    def __init__(
        self, node: Node, error: BaseException, step: Step | None = None, uncertainty: int = 0
    ) -> None:
        super().__init__()
        last = [*traceback.walk_tb(error.__traceback__)][-1:]
        self.site = [(frame.f_code, line) for frame, line in last]  # Where it was raised.
        self.module = next((str(frame.f_globals.get("__name__")) for frame, _ in last), "")
        self.is_from_the_worker = any(_is_the_workers(frame) for frame, _ in last) and not isinstance(
            error, Mistake
        )
        self.node, self.error, self.step, self.uncertainty = (
            node,
            error.with_traceback(None),
            step,
            uncertainty,
        )


def _is_the_workers(frame: types.FrameType) -> bool:
    """Whether it is a rule's or a stand-in's, rather than the library's."""
    return (
        frame.f_globals.get("__name__", "").startswith("livetype.") and frame.f_code.co_name not in _PASS_ON
    )


@dataclass
class Running:
    """A step in progress, as a proxy that it calls sees it."""

    node: Node
    scenario: Scenario
    uncertainty: int
    answer_uncertainty: int = 0  # That of what the proxies have returned.
    stop: BaseException | None = None  # What a proxy raised, for want of an answer.


class Evaluator:
    def __init__(self, policy: Policy, operations: Mapping[str, Operation]) -> None:
        self.policy = policy
        self.steps = StepRunner()
        self.running: list[Running] = []  # More than one only inside a proxy.
        self.question: Node = make("unknown")  # What is being asked, for the recipes of a proxy's arguments.
        self._operations = {**operations, **dict.fromkeys(DISPLAYS, _display)}
        self._cache = ObjectCache()

    def evaluate(self, node: Node, scenario: Scenario) -> Held:
        op = node.op
        if op in _CONSTANTS:
            return Held(_CONSTANTS[op](*node.parts))
        if op in DISPLAYS:  # Made afresh each time, so that changing one harms nothing.
            return self.evaluate_afresh(node, scenario)
        held = self._cache.get(node)
        if held is None:
            key = (node, scenario.key(outline(node)))
            # A tensor made inside a library's trace must not be used outside it, nor the other way round.
            held = None if self.running and op == "tensor" else self._cache.get(key)
            if held is None:
                held = self._evaluate_and_keep(node, scenario, key)
        if type(held.value) is Raised:  # `isinstance` would make a lazy proxy load itself.
            raise held.value.with_traceback(None)
        return held

    def _evaluate_and_keep(self, node: Node, scenario: Scenario, key: Hashable) -> Held:
        try:
            held = self.evaluate_afresh(node, scenario)
        except Raised as failure:
            if outline(node).path:  # The package may be installed, or the submodule imported, later on.
                raise
            held = Held(failure, VARIES)
        if not self.running:
            is_exact = not held.uncertainty & VARIES and not outline(node).choices
            self._cache.put(node if is_exact else key, held)
        return held

    def evaluate_afresh(self, node: Node, scenario: Scenario) -> Held:
        """Make a new object, which the cache does not hold. Its inputs may come from the cache."""
        try:
            return self._operations.get(node.op, _decline)(self, node, scenario)
        except Raised:
            raise
        except (Exception, SystemExit) as error:  # Library code.
            raise Raised(node, error) from None

    def argument(self, node: Node, scenario: Scenario) -> Held:
        """Evaluate something that the library may keep, or change."""
        held = self.evaluate(node, scenario)
        value = held.value
        if held.shared and isinstance(value, (list, dict, set)):
            return Held(copy.copy(value), held.uncertainty, (Lease(),))
        is_layer = callable(value) and support_for(module_of(type(value)).partition(".")[0]).is_framework
        if held.leases and is_layer and kind_of(value) == "instance":
            # Equal recipes, as in `Sequential([Dense(8), Dense(8)])`, are different layers.
            self._cache.discard(node)
            self._cache.discard((node, scenario.key(outline(node))))
        return held

    def arguments(self, node: Node, scenario: Scenario, first: int = 0) -> tuple[dict[int | str, Held], int]:
        """The arguments by position or keyword, and the uncertainty raised by those left out."""
        given: dict[int | str, Held] = {}
        uncertainty = 0
        for slot, each in arguments(node)[first:]:
            candidate = scenario.choices.get(slot_key(node, slot)) if is_open(each) else None
            is_dropped = scenario.filler == DEFAULTS and isinstance(slot, str) and outline(each).traits
            if candidate == stand_ins.OMITTED or is_dropped:
                uncertainty |= VARIES if slot in stand_ins.COSMETIC else OPAQUE & ~UNLABELLED
            else:
                given[slot] = self.argument(each, scenario.choosing(each, candidate))
        for slot, each in arguments(node)[first:]:
            if slot in given and not given[slot].is_current:  # Evaluating a later argument changed it.
                candidate = scenario.choices.get(slot_key(node, slot))
                given[slot] = self.argument(each, scenario.choosing(each, candidate))
        return given, uncertainty

    def run(
        self,
        node: Node,
        scenario: Scenario,
        step: Step,
        who: Identity,
        receiver: Held | None,
        inputs: list[Held],
    ) -> Held:
        """Run a step that the policy has allowed. `inputs` are all the values involved."""
        shape = outline(node)
        adapters = adapters_for(shape.packages)
        uncertainty = uncertainty_of(inputs)
        step.package, step.seed, step.exact = who.package, scenario.index, not uncertainty & INVENTED
        step.dataless = any(adapter.is_dataless for adapter in adapters)
        if not self.running:
            clock.restart()
        running = Running(node, scenario, uncertainty)
        self.running.append(running)
        try:
            with _telling_warnings(step) as given:
                held = self.steps.run(step, who, receiver, inputs, adapters, has_sizes=bool(shape.sizes))
            held.warning = " ".join(str(given[0].message).split()) if given else ""
        except (Exception, SystemExit) as error:  # Library code.
            if running.stop is None:
                raise Raised(node, error, step, uncertainty | running.answer_uncertainty) from None
        finally:
            self.running.pop()
        if running.stop is not None:  # Compiled code may have swallowed it, or wrapped it.
            raise running.stop
        held.uncertainty |= running.answer_uncertainty & ~(OPEN if step.keeps_labels else 0)
        return held


@contextlib.contextmanager
def _telling_warnings(step: Step) -> Iterator[list[warnings.WarningMessage]]:
    """Collects those that the library gives for code that is almost surely wrong. Others stay ignored."""
    beginnings = support_for(step.package).warnings if step.op == "call" else ()
    if not beginnings:
        yield []
        return
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", "|".join(map(re.escape, beginnings)))
        yield given


def _display(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    items = [evaluator.argument(each, scenario) for each in node.parts]
    value = DISPLAYS[node.op]([each.value for each in items])
    return Held(value, uncertainty_of(items), (Lease(), *inherited_leases(items)))


def _decline(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    raise Declined(f"{node.op} is not known to the worker")


def spread(given: Mapping[int | str, Held]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The values of a call's positional arguments, and of its keywords."""
    args = tuple(each.value for slot, each in given.items() if isinstance(slot, int))
    return args, {slot: each.value for slot, each in given.items() if isinstance(slot, str)}
