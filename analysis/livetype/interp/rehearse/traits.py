"""A tensor's device, its need of a gradient, and the order of its axes in memory.

They are kept beside its recipe, so that one answer from the worker serves tensors that differ only in these.
An operation for which they may matter is put to the library again, with them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from livetype.interp import heap, hooks, process_state
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import refusals
from livetype.values import recipes
from livetype.values.facts import Fact, TensorPlacement
from livetype.values.kinds import (
    NO_TRAITS,
    Instance,
    Observed,
    Traits,
    Value,
    fact_of,
    observed,
    options,
    tensor_of,
    text_of,
)
from livetype.values.recipes import Recipe

HOST = "cpu"
GRADIENTS_OFF = "records no gradients"  # Of a run.
_DEFAULT_DEVICE_CHANGED = "may have another default device"
_DEVICE = "the device of its weights"
_ANY_DEVICE = "?"


def of(value: Value) -> Traits:
    detail = value.detail if isinstance(value, Instance) else None
    return detail.traits if isinstance(detail, Observed) else NO_TRAITS


def replaced(value: Value, traits: Traits) -> Value:
    if not isinstance(value, Instance) or not isinstance(value.detail, Observed) or not tensor_of(value):
        return value
    return Instance(value.cls, value.args, observed(value.detail.fact, value.detail.guessed, traits))


def moving_with_its_layer(value: Value) -> Value:
    return replaced(value, of(value)._replace(device=None))


def move(cx: Interpreter, network: Value, device: str | None) -> None:
    """All its layers are now on that device. None if that is not known."""
    waiting, seen = [network], set()
    for value in waiting:
        for state in options(heap.current(cx, value)):
            if not isinstance(state, Instance) or state.address is None or state.address in seen:
                continue
            seen.add(state.address)
            if not hooks.is_network(cx, state.cls):
                continue
            if fact_of(state):
                cx.write((state.address, _DEVICE), cx.constant(device or _ANY_DEVICE))
            else:
                waiting += filter(None, (heap.field(cx, state, each) for each in heap.field_names(cx, state)))
                waiting += heap.items_of(cx, state) or state.args[-1:]


def move_as_told(cx: Interpreter, network: Value, placement: TensorPlacement) -> None:
    if placement.device:
        move(cx, network, placement.device)


def change_default_device(cx: Interpreter) -> None:
    cx.write((cx.home, _DEFAULT_DEVICE_CHANGED), 1)


def _kind(device: str | None) -> str | None:
    return device and device.partition(":")[0]


@dataclass
class Operands:
    """Those of one operation."""

    cx: Interpreter
    values: Sequence[Value]
    is_vague: bool  # One of them may be any tensor.

    @cached_property
    def _states(self) -> list[Instance]:
        return list(refusals.within(self.cx, self.values))

    @cached_property
    def _tensors(self) -> list[Instance]:
        names = self.cx.plugins.tensor_classes
        found = (each for each in self._states if tensor_of(each) or each.cls.name in names)
        return [each for each in found if self.cx.plugins.named(each.cls.package).gradient_switches]

    @cached_property
    def _layers(self) -> list[Instance]:
        return [each for each in self._states if hooks.is_network(self.cx, each.cls)]

    @cached_property
    def _devices(self) -> list[str | None]:
        """Of the layers, and then of the tensors."""
        held = [text_of(heap.field(self.cx, each, _DEVICE)) for each in self._layers]
        return [
            *(None if each == _ANY_DEVICE else each for each in held),
            *(of(each).device for each in self._tensors),
        ]

    def _is_switched(self, words: tuple[str, ...]) -> bool:
        return process_state.is_named(self.cx, words)

    def carry(self, value: Value, fact: Fact) -> Value:
        """The result, with the traits that follow from the operands'."""
        if (placement := fact.placement) is not None and isinstance(value, Instance):
            plugin = self.cx.plugins.named(value.cls.package)
            device = self._device(placement, plugin)
            if fact.tensor is None:
                move(self.cx, value, device)
                return value
            return replaced(
                value, Traits(device, self._needs_gradient(placement, plugin), self._order(placement, plugin))
            )
        items = heap.items_of(self.cx, value) if fact.items and fact.cls.qualname == "tuple" else None
        if items is None or fact.items is None or len(items) != len(fact.items):
            return value
        return heap.new_tuple(self.cx, [self.carry(*pair) for pair in zip(items, fact.items, strict=True)])

    def _device(self, placement: TensorPlacement, plugin: hooks.Plugin) -> str | None:
        if placement.device:
            return None if placement.device == _ANY_DEVICE else placement.device
        if self.is_vague:
            return None
        found = {of(each).device for each in self._tensors} or set(self._devices)
        if found:
            return found.pop() if len(found) == 1 else None
        is_plain = not any(
            each.address
            for each in self._states
            if self.cx.plugins.named(each.cls.package) is plugin and each.cls.name not in ("dtype", "device")
        )
        is_default = not self.cx.read((self.cx.home, _DEFAULT_DEVICE_CHANGED))
        return HOST if is_plain and is_default and not self._is_switched(plugin.device_switches) else None

    def _needs_gradient(self, placement: TensorPlacement, plugin: hooks.Plugin) -> bool | None:
        cx, given = self.cx, [of(each).needs_gradient for each in self._tensors]
        if placement.needs_gradient is None:
            return None
        if self.is_vague or self._is_switched(plugin.gradient_switches):
            return None
        if not placement.needs_gradient:
            # The worker saw a gradient on each operand that surely needs one.
            return None if None in given else False
        if cx.read((cx.home, GRADIENTS_OFF)) and (given or self._layers):
            return None if placement.memory == "view" and any(each is not False for each in given) else False
        has_weights = any((fact := fact_of(each)) and fact.parameter_count for each in self._layers)
        return True if has_weights or True in given or not given else None

    def _order(self, placement: TensorPlacement, plugin: hooks.Plugin) -> tuple[int, ...] | None:
        """The worker's stand-ins have their axes in turn."""
        follows = (
            placement.memory and not self.is_vague and all(of(each).order == () for each in self._tensors)
        )
        if follows and self._layers:
            follows = not self._is_switched(plugin.order_switches)
        return placement.order if follows or placement.memory == "new" else None

    def at_stake(self, fact: Fact, package: str) -> Literal["order", "gradient", "device"] | None:
        """Which trait may make the library refuse what it took without. `package` is the callee's."""
        tensors = [of(each) for each in self._tensors]
        if not tensors:
            return None
        library = self._tensors[0].cls.package
        is_converted = (fact.tensor.library if fact.tensor else package) not in ("", "builtins", library)
        if is_converted and any(each.needs_gradient for each in tensors):
            return None if self.cx.read((self.cx.home, GRADIENTS_OFF)) else "gradient"
        if not self.is_vague and None not in self._devices:
            kinds = {*map(_kind, self._devices), *[HOST] * is_converted}
            if len(kinds) > 1:
                return "device"
        is_view = fact.placement is not None and fact.placement.memory == "view"
        return "order" if is_view and any(each.order for each in tensors) else None

    def devices(self) -> str:
        return " and ".join(dict.fromkeys(filter(None, self._devices)))

    def spelt(self, value: Instance, stake: str) -> Recipe | None:
        """A stand-in that has the trait for sure."""
        tensor, traits = tensor_of(value), of(value)
        home = _kind(self._devices[0]) if self._layers else HOST
        flavour = {
            "gradient": traits.needs_gradient and "!gradient",
            "device": _kind(traits.device) not in (home, None) and "!elsewhere",
            "order": traits.order and "!order " + " ".join(map(str, traits.order)),
        }[stake]
        if tensor is None or not (flavour or stake == "device"):
            return None
        return recipes.tensor(tensor.library, tensor.dtype, tensor.dims, flavour or "")
