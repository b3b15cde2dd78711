"""Evaluates a recipe in one world, and keeps the results. It makes no choices, and describes nothing.

What each kind of node means is in operations.py and callbacks.py.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from livetype.worker import clock
from livetype.worker.describe import kind_of
from livetype.worker.rehearsal import stand_ins
from livetype.worker.rehearsal.cache import Held, Lease, ObjectCache, doubts_of, inherited_leases
from livetype.worker.rehearsal.exactness import INVENTED, OPAQUE, UNLABELLED, VARIES
from livetype.worker.rehearsal.identity import Identity, module_of
from livetype.worker.rehearsal.outline import arguments, is_open, outline, slot_key
from livetype.worker.rehearsal.policy import Policy
from livetype.worker.rehearsal.steps import Stage
from livetype.worker.rehearsal.worlds import DEFAULTS, Scenario
from livetype.worker.tensors.adapter import Declined, Step, adapters_for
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


class Raised(Exception):
    """Evaluating `node` failed. The error is the library's, or a refusal."""

    def __init__(self, node: Node, error: BaseException, step: Step | None = None, doubts: int = 0) -> None:
        super().__init__()
        self.node, self.error, self.step, self.doubts = node, error.with_traceback(None), step, doubts


@dataclass
class Running:
    """A step in progress, as a proxy that it calls sees it."""

    node: Node
    world: Scenario
    doubts: int
    answer_doubts: int = 0  # Those of what the proxies have returned.
    stop: BaseException | None = None  # What a proxy raised, for want of an answer.


class Evaluator:
    def __init__(self, policy: Policy, operations: Mapping[str, Operation]) -> None:
        self.policy = policy
        self.stage = Stage()
        self.running: list[Running] = []  # More than one only inside a proxy.
        self.question: Node = make("unknown")  # What is being asked, for the recipes of a proxy's arguments.
        self._operations = {**operations, **dict.fromkeys(DISPLAYS, _display)}
        self._cache = ObjectCache()

    def evaluate(self, node: Node, world: Scenario) -> Held:
        op = node.op
        if op in _CONSTANTS:
            return Held(_CONSTANTS[op](*node.parts))
        if op in DISPLAYS:  # Made afresh each time, so that changing one harms nothing.
            return self.evaluate_afresh(node, world)
        held = self._cache.get(node)
        if held is None:
            key = (node, world.key(outline(node)))
            # A tensor made inside a library's trace must not be used outside it, nor the other way round.
            held = None if self.running and op == "tensor" else self._cache.get(key)
            if held is None:
                held = self._evaluate_and_keep(node, world, key)
        if isinstance(held.value, Raised):
            raise held.value.with_traceback(None)
        return held

    def _evaluate_and_keep(self, node: Node, world: Scenario, key: Hashable) -> Held:
        try:
            held = self.evaluate_afresh(node, world)
        except Raised as failure:
            if outline(node).path:  # The package may be installed, or the submodule imported, later on.
                raise
            held = Held(failure, VARIES)
        if not self.running:
            is_exact = not held.doubts & VARIES and not outline(node).choices
            self._cache.put(node if is_exact else key, held)
        return held

    def evaluate_afresh(self, node: Node, world: Scenario) -> Held:
        """Make a new object, which the cache does not hold. Its inputs may come from the cache."""
        try:
            return self._operations.get(node.op, _decline)(self, node, world)
        except Raised:
            raise
        except (Exception, SystemExit) as error:  # Library code.
            raise Raised(node, error) from None

    def argument(self, node: Node, world: Scenario) -> Held:
        """Evaluate something that the library may keep, or change."""
        held = self.evaluate(node, world)
        value = held.value
        if held.shared and isinstance(value, (list, dict, set)):
            return Held(copy.copy(value), held.doubts, (Lease(),))
        is_layer = callable(value) and module_of(type(value)).startswith(("torch", "keras", "flax"))
        if held.leases and is_layer and kind_of(value) == "instance":
            # Equal recipes, as in `Sequential([Dense(8), Dense(8)])`, are different layers.
            self._cache.discard(node)
            self._cache.discard((node, world.key(outline(node))))
        return held

    def arguments(self, node: Node, world: Scenario, first: int = 0) -> tuple[dict[int | str, Held], int]:
        """The arguments by position or keyword, and the doubts raised by those left out."""
        given: dict[int | str, Held] = {}
        doubts = 0
        for slot, each in arguments(node)[first:]:
            candidate = world.choices.get(slot_key(node, slot)) if is_open(each) else None
            is_dropped = world.filler == DEFAULTS and isinstance(slot, str) and outline(each).traits
            if candidate == stand_ins.OMITTED or is_dropped:
                doubts |= VARIES if slot in stand_ins.COSMETIC else OPAQUE & ~UNLABELLED
            else:
                given[slot] = self.argument(each, world.choosing(each, candidate))
        for slot, each in arguments(node)[first:]:
            if slot in given and not given[slot].is_current:  # Evaluating a later argument changed it.
                candidate = world.choices.get(slot_key(node, slot))
                given[slot] = self.argument(each, world.choosing(each, candidate))
        return given, doubts

    def run(
        self,
        node: Node,
        world: Scenario,
        step: Step,
        who: Identity,
        receiver: Held | None,
        inputs: list[Held],
    ) -> Held:
        """Run a step that the policy has allowed. `inputs` are all the values involved."""
        shape = outline(node)
        adapters = adapters_for(shape.packages)
        doubts = doubts_of(inputs)
        step.package, step.seed, step.exact = who.package, world.index, not doubts & INVENTED
        step.dataless = any(adapter.library != "numpy" for adapter in adapters)
        if not self.running:
            clock.restart()
        running = Running(node, world, doubts)
        self.running.append(running)
        try:
            held = self.stage.run(step, who, receiver, inputs, adapters, has_sizes=bool(shape.sizes))
        except (Exception, SystemExit) as error:  # Library code.
            if running.stop is None:
                raise Raised(node, error, step, doubts | running.answer_doubts) from None
        finally:
            self.running.pop()
        if running.stop is not None:  # Compiled code may have swallowed it, or wrapped it.
            raise running.stop
        held.doubts |= running.answer_doubts
        return held


def _display(evaluator: Evaluator, node: Node, world: Scenario) -> Held:
    items = [evaluator.argument(each, world) for each in node.parts]
    value = DISPLAYS[node.op]([each.value for each in items])
    return Held(value, doubts_of(items), (Lease(), *inherited_leases(items)))


def _decline(evaluator: Evaluator, node: Node, world: Scenario) -> Held:
    raise Declined(f"{node.op} is not known to the worker")


def spread(given: Mapping[int | str, Held]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The values of a call's positional arguments, and of its keywords."""
    args = tuple(each.value for slot, each in given.items() if isinstance(slot, int))
    return args, {slot: each.value for slot, each in given.items() if isinstance(slot, str)}
