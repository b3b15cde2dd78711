"""Evaluates a recipe in one world. It makes no choices, and describes nothing."""

from __future__ import annotations

import copy
import importlib
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from livetype.worker import clock
from livetype.worker.describe import class_recipe, kind_of
from livetype.worker.rehearsal import callbacks, exactness, iteration, modules, rules, stand_ins
from livetype.worker.rehearsal.cache import Held, Lease, ObjectCache, inherited_leases, is_immutable
from livetype.worker.rehearsal.callbacks import CallbackStop
from livetype.worker.rehearsal.exactness import DATA_DEPENDENT, INVENTED, MADE_UP, UNCOUNTED, VARIES
from livetype.worker.rehearsal.identity import Identity, identify, identify_method, module_of
from livetype.worker.rehearsal.outline import arguments, is_open, outline, slot_key
from livetype.worker.rehearsal.policy import Policy, Refused, is_mutator
from livetype.worker.rehearsal.policy_arguments import defuse
from livetype.worker.rehearsal.results import describe_arguments
from livetype.worker.rehearsal.steps import Stage, tensor_adapter
from livetype.worker.rehearsal.worlds import DEFAULTS, World
from livetype.worker.tensors.adapter import Adapter, Declined, Step, adapters_for
from livetype.worker.wire import Node, make
from livetype.worker.words import words

_DISPLAYS: dict[str, Callable[[list[Any]], Any]] = {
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
_ASSIGNING = words("""
    setitem delitem setattr iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor ilshift
    irshift iconcat
""")


class Raised(Exception):
    """Evaluating `node` failed. The error is the library's, or a refusal."""

    def __init__(self, node: Node, error: BaseException, step: Step | None = None, doubts: int = 0) -> None:
        super().__init__()
        self.node, self.error, self.step, self.doubts = node, error.with_traceback(None), step, doubts


class Evaluator:
    def __init__(self, policy: Policy, stopped_by: Callable[[Node], CallbackStop]) -> None:
        self._policy = policy
        self._stopped_by = stopped_by
        self._cache = ObjectCache()
        self._stage = Stage()
        self._calls: list[_Call] = []  # The steps in progress: more than one only inside a proxy.
        self.question: Node = make("unknown")  # What is being asked, for the recipes of a proxy's arguments.
        self.steps_run = 0

    def evaluate(self, node: Node, world: World) -> Held:
        op = node.op
        if op in _CONSTANTS:
            return Held(_CONSTANTS[op](*node.parts))
        if op in _DISPLAYS:  # Made afresh each time, so that changing one harms nothing.
            return self._guarded(self._display, node, world)
        held = self._cache.get(node)
        if held is None:
            key = (node, world.key(outline(node)))
            # A tensor made inside a library's trace must not be used outside it, nor the other way round.
            held = None if self._calls and op == "tensor" else self._cache.get(key)
            if held is None:
                held = self._compute(node, world, key)
        if isinstance(held.value, Raised):
            raise held.value.with_traceback(None)
        return held

    def _compute(self, node: Node, world: World, key: Hashable) -> Held:
        try:
            held = self._guarded(getattr(self, "_" + node.op, self._stand_in), node, world)
        except Raised as failure:
            if outline(node).path:  # The package may be installed, or the submodule imported, later on.
                raise
            held = Held(failure, VARIES)
        if not self._calls:
            is_exact = not held.doubts & VARIES and not outline(node).choices
            self._cache.put(node if is_exact else key, held)
        return held

    def _guarded(self, compute: Callable[[Node, World], Held], node: Node, world: World) -> Held:
        try:
            return compute(node, world)
        except Raised:
            raise
        except (Exception, SystemExit) as error:  # Library code.
            raise Raised(node, error) from None

    def _import(self, node: Node, world: World) -> Held:
        held = Held(modules.load(node.parts[0]))
        held.shared = True
        return held

    def _attr(self, node: Node, world: World) -> Held:
        return self._attribute_of(self.evaluate(node.parts[0], world), node, world)

    def _attribute_of(self, owner: Held, node: Node, world: World) -> Held:
        name, kind = node.parts[1], kind_of(owner.value)
        if kind in ("module", "class"):
            value = modules.attribute(owner.value, name) if kind == "module" else getattr(owner.value, name)
            held = Held(value, owner.doubts, owner.leases)
        else:
            self._policy.check_attribute(owner.value, name)
            step = Step("attr", name, getattr, (owner.value, name), {}, owner.value)
            held = self._run(node, world, step, identify_method(owner.value, name), owner, [owner])
        held.shared = (
            owner.shared or kind == "module" or (kind == "class" and bool(class_recipe(owner.value)))
        )
        if held.shared:
            held.leases = ()
            path = outline(node).path
            if kind_of(held.value) == "instance" and exactness.belongs_to_the_process(path):
                held.doubts |= exactness.OF_THIS_PROCESS
        return held

    def _display(self, node: Node, world: World) -> Held:
        items = [self._argument(each, world) for each in node.parts]
        value = _DISPLAYS[node.op]([each.value for each in items])
        return Held(value, _doubts_of(items), (Lease(), *inherited_leases(items)))

    def _argument(self, node: Node, world: World) -> Held:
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

    def _arguments(self, node: Node, world: World, first: int = 0) -> tuple[dict[int | str, Held], int]:
        """The arguments by position or keyword, and the doubts raised by those left out."""
        given: dict[int | str, Held] = {}
        doubts = 0
        for slot, each in arguments(node)[first:]:
            candidate = world.choices.get(slot_key(node, slot)) if is_open(each) else None
            is_dropped = world.filler == DEFAULTS and isinstance(slot, str) and outline(each).traits
            if candidate == stand_ins.OMITTED or is_dropped:
                doubts |= VARIES if slot in stand_ins.COSMETIC else exactness.OPAQUE & ~exactness.UNLABELLED
            else:
                given[slot] = self._argument(each, world.choosing(each, candidate))
        for slot, each in arguments(node)[first:]:
            if slot in given and not given[slot].is_current:  # Evaluating a later argument changed it.
                given[slot] = self._argument(
                    each, world.choosing(each, world.choices.get(slot_key(node, slot)))
                )
        return given, doubts

    def _call(self, node: Node, world: World) -> Held:
        target = node.parts[0]
        path = outline(target).path
        if path == "builtins.next" and len(node.parts[1]) == 1:
            raise Declined("an iterator's position is not known")
        # The arguments come first: evaluating them may change an object that the callee reaches too.
        given, omitted = self._arguments(node, world)
        receiver, name = None, ""
        if target.op == "attr":
            owner, name = self.evaluate(target.parts[0], world), target.parts[1]
            callee = self._attribute_of(owner, target, world)
            if kind_of(owner.value) == "instance":
                receiver = owner
            if owner.shared and is_mutator(name) and (receiver is not None or name == "register"):
                raise Refused(f"{path or name} changes global state")
        else:
            callee = self.evaluate(target, world)
        if kind_of(callee.value) == "instance":
            receiver, name = callee, "__call__"
        who = identify(callee.value, path)
        kwargs = {slot: each.value for slot, each in given.items() if isinstance(slot, str)}
        args = defuse(who, tuple(each.value for slot, each in given.items() if isinstance(slot, int)), kwargs)
        self._policy.check_call(callee.value, path, args, kwargs)
        step = Step("call", name or who.name, callee.value, args, kwargs, receiver and receiver.value)
        step.unknown = frozenset(
            slot for slot, each in arguments(node) if each.op == "unknown" and slot in given
        )
        inputs = [receiver or callee, *given.values(), Held(None, omitted | callee.doubts)]
        held = self._run(node, world, step, who, receiver, inputs)
        reads_through = who.dotted in ("builtins.getattr", "builtins.vars") and given[0].shared
        held.shared = reads_through or who.name == "getcontext"
        return held

    def _operator(self, node: Node, world: World) -> Held:
        name, first = node.parts[:2]
        given, _ = self._arguments(node, world, first=1)
        receiver = self.evaluate(first, world.choosing(first, world.choices.get(slot_key(node, 0))))
        inputs = [receiver, *given.values()]
        values = tuple(each.value for each in inputs)
        if name in _ASSIGNING:
            is_global = receiver.shared or kind_of(receiver.value) != "instance"
            if is_global and (not name.startswith("i") or hasattr(receiver.value, f"__{name}__")):
                raise Refused("this changes global state")
        if name == "call" or name.startswith("_") or name.endswith(("getter", "caller")):
            raise Refused(f"{name} is not an operator")
        step = Step("operator", name, setattr if name == "setattr" else getattr(operator, name), values, {})
        step.receiver = receiver.value
        step.unknown = frozenset(slot for slot, each in arguments(node) if each.op == "unknown")
        leader = next((each for each in values if module_of(type(each)) != "builtins"), values[0])
        who = identify_method(leader, name)
        self._policy.check_operand(values[0])
        self._policy.check_given(values if who.package == "sympy" else values[1:], who)
        held = self._run(node, world, step, who, receiver, inputs)
        held.shared = (
            receiver.shared and name == "getitem" and isinstance(receiver.value, (list, dict, tuple))
        )
        return held

    def _run(
        self, node: Node, world: World, step: Step, who: Identity, receiver: Held | None, inputs: list[Held]
    ) -> Held:
        shape = outline(node)
        adapters = adapters_for(shape.packages)
        doubts = _doubts_of(inputs)
        step.package, step.seed, step.exact = who.package, world.index, not doubts & INVENTED
        step.dataless = any(adapter.library != "numpy" for adapter in adapters)
        if not self._calls:
            clock.restart()
        call = _Call(node, world, doubts)
        self._calls.append(call)
        self.steps_run += 1
        try:
            held = self._stage.run(step, who, receiver, inputs, adapters, has_sizes=bool(shape.sizes))
        except (Exception, SystemExit) as error:  # Library code.
            if call.stop is None:
                raise Raised(node, error, step, doubts | call.answer_doubts) from None
        finally:
            self._calls.pop()
        if call.stop is not None:  # Compiled code may have swallowed it, or wrapped it.
            raise call.stop
        held.doubts |= call.answer_doubts
        return held

    def _protocol(
        self, node: Node, world: World, name: str, use: Callable[[Any, list[Adapter]], Any]
    ) -> Held:
        """Run `use` on the node's first part as a step of its own."""
        subject = self.evaluate(node.parts[0], world)
        self._policy.check_operand(subject.value)
        adapters = adapters_for(outline(node).packages)
        step = Step("protocol", name, lambda: use(subject.value, adapters), (), {}, changes_receiver=False)
        held = self._run(node, world, step, identify_method(subject.value, name), None, [subject])
        held.shared = subject.shared
        if type(subject.value) in (set, frozenset):
            held.doubts |= INVENTED
        return held

    def _items(self, node: Node, world: World) -> Held:
        return self._protocol(node, world, "items", iteration.representatives)

    def _element(self, node: Node, world: World) -> Held:
        found = self.evaluate(make("items", node.parts[0]), world)
        items, doubts = found.value
        place = world.choices.get(node.key, 0)
        if place >= len(items):
            raise Declined("there is no such item")
        held = Held(items[place], found.doubts | doubts, (Lease(), *found.leases))
        held.shared = found.shared
        return held

    def _nth(self, node: Node, world: World) -> Held:
        is_counted = not self.evaluate(node.parts[0], world).doubts & UNCOUNTED

        def take(iterable: Any, adapters: list[Adapter]) -> Any:
            return iteration.nth(iterable, node.parts[1], adapters, is_counted=is_counted)

        return self._protocol(node, world, "getitem", take)

    def _enter(self, node: Node, world: World) -> Held:
        held = self._protocol(node, world, "enter", rules.enter_and_leave)
        self.evaluate(node.parts[0], world).withdraw(alone=True)  # Some can be entered only once.
        held.leases = (Lease(), *inherited_leases([held]))
        return held

    def _after(self, node: Node, world: World) -> Held:
        change = self.evaluate(node.parts[0], world)
        if change.receiver is None:
            raise Declined("the call has no receiver")
        return Held(change.receiver, change.doubts, change.leases or (Lease(),))

    def _answered(self, node: Node, world: World) -> Held:
        return self.evaluate(node.parts[0], world)

    def _other(self, node: Node, world: World) -> Held:
        """One of the values that a rule says the user's run may give instead."""
        held = self.evaluate(node.parts[0], world)
        return Held(held.others[node.parts[1]], held.doubts, held.leases)

    def _as(self, node: Node, world: World) -> Held:
        """The value, in just the worlds where it has the named class."""
        held = self.evaluate(node.parts[0], world)
        if type(held.value).__name__ != node.parts[1]:
            raise Declined("it has another class here")
        return held

    def _size(self, node: Node, world: World) -> Held:
        return Held(world.size(node.parts[0]), VARIES)

    def _many(self, node: Node, world: World) -> Held:
        item = self._argument(node.parts[1], world)
        is_small = world.choices.get(node.key) == ("length", "small")
        count = stand_ins.scalar(("int", "small" if is_small else "size"), world)
        value = _DISPLAYS[node.parts[0]]([item.value] * count)
        doubts = item.doubts | MADE_UP | (DATA_DEPENDENT if node.parts[0] == "set" else 0)
        return Held(value, doubts, (Lease(), *item.leases))

    def _stand_in(self, node: Node, world: World) -> Held:
        if node.op not in ("tensor", "instance", "unknown", "frame", "series"):
            raise Declined(f"{node.op} is not known to the worker")
        packages = outline(node).packages
        candidate = world.choices.get(node.key) or stand_ins.candidates(node, packages)[0]
        if candidate == ("sample",):
            cls = self.evaluate(node.parts[0], world).value
            self._policy.check_operand(cls)
            construction = make("call", node.parts[0], (), ())
            value, doubts = stand_ins.sample(cls, world, lambda: self._fresh(construction, world).value)
        else:
            if candidate[0] in ("tensor", "tensors"):
                importlib.import_module(candidate[1])
                packages |= {candidate[1]}
            with self._stage.under(adapters_for(packages)):
                value, doubts = stand_ins.build(node, candidate, world)
        return Held(value, doubts, () if is_immutable(value) else (Lease(),))

    def _fresh(self, node: Node, world: World) -> Held:
        return self._guarded(getattr(self, "_" + node.op), node, world)

    def _distinct(self, node: Node, world: World) -> Held:
        return self._fresh(node.parts[0], world)

    def _callback(self, node: Node, world: World) -> Held:
        return Held(callbacks.proxy(node.parts[0], node.parts[1], self._respond), VARIES)

    def _shell(self, node: Node, world: World) -> Held:
        name, construction, fields, methods = node.parts
        base = self.evaluate(construction.parts[0], world)
        given, doubts = self._arguments(construction, world)
        args = tuple(each.value for slot, each in given.items() if isinstance(slot, int))
        kwargs = {slot: each.value for slot, each in given.items() if isinstance(slot, str)}
        self._policy.check_call(base.value, outline(construction.parts[0]).path, args, kwargs)
        proxies = {
            method: callbacks.proxy(each.parts[0], each.parts[1], self._respond, is_method=True)
            for method, each in methods
        }
        values = {}
        for field, each in fields:
            try:
                if each.op != "unknown":
                    values[field] = self._argument(each, world)
                    self._policy.check_given([values[field].value], identify(base.value))
            except (Raised, Refused):
                values.pop(field, None)

        def construct() -> Any:
            cls = callbacks.shell_class(name, base.value, proxies, adapters_for(outline(node).packages))
            instance = cls(*args, **kwargs)
            for field, held in values.items():
                try:
                    setattr(instance, field, held.value)
                except Exception:  # Library code: a frozen or validating base takes only some fields.
                    continue
            return instance

        step = Step("protocol", "shell", construct, (), {})
        inputs = [*given.values(), *values.values(), Held(None, doubts | (VARIES if methods else 0))]
        return self._run(node, world, step, identify(base.value), None, inputs)

    def _respond(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """What a proxy does when a library calls it."""
        if not self._calls:
            raise Declined("a proxy was called outside a step")
        call = self._calls[-1]
        given: dict[int | str, Any] = {**dict(enumerate(args)), **kwargs}  # type: ignore[dict-item]
        key, facts = describe_arguments(name, given, self.question, call.node, call.world, call.doubts)
        answer = next((recipe for known, recipe in call.world.answers if known == key), None)
        if answer is None:
            call.stop = CallbackStop(name, key, given, facts)
            raise call.stop
        try:
            held = self.evaluate(answer, call.world)
        except Raised:
            raise Declined("a proxy's answer cannot be evaluated") from None
        call.answer_doubts |= held.doubts | MADE_UP
        return held.value

    def _argument_of(self, node: Node, world: World) -> Held:
        """What the library passed to a proxy, when that is more than a stand-in can say."""
        question, slot = node.parts
        value = self._stopped_by(question).given[slot]
        adapters = adapters_for(outline(node).packages)
        if tensor_adapter(value, adapters) is not None and "numpy" not in module_of(type(value)):
            raise Declined("a traced tensor cannot leave its trace")
        return Held(value, exactness.OF_THIS_PROCESS, (Lease(),))


class _Call:
    def __init__(self, node: Node, world: World, doubts: int) -> None:
        self.node, self.world, self.doubts = node, world, doubts
        self.answer_doubts = 0
        self.stop: CallbackStop | None = None


def _doubts_of(inputs: Iterable[Held]) -> int:
    doubts = 0
    for each in inputs:
        doubts |= each.doubts
    return doubts
