"""What each kind of recipe means, less those that involve the user's code. Each step asks the policy."""

from __future__ import annotations

import importlib
import operator
from collections.abc import Callable
from typing import Any

from livetype.worker.describe import class_recipe, kind_of
from livetype.worker.rehearsal import (
    exactness,
    iteration,
    layouts,
    modules,
    options,
    stand_ins,
    table_failures,
)
from livetype.worker.rehearsal.adapter import Adapter, Declined, Step, adapters_for
from livetype.worker.rehearsal.cache import Held, Lease, inherited_leases, is_immutable
from livetype.worker.rehearsal.evaluation import DISPLAYS, Evaluator, Operation, spread
from livetype.worker.rehearsal.exactness import DATA_DEPENDENT, INVENTED, MADE_UP, UNCOUNTED, VARIES
from livetype.worker.rehearsal.identity import identify, identify_method, module_of
from livetype.worker.rehearsal.outline import outline, slot_key
from livetype.worker.rehearsal.policy import Refused, is_mutator
from livetype.worker.rehearsal.policy_arguments import defuse
from livetype.worker.rehearsal.scenarios import Scenario
from livetype.worker.rehearsal.support import combined, support_for
from livetype.worker.rehearsal.tripwires import Tripwire
from livetype.worker.wire import Node, make
from livetype.worker.words import words

_ASSIGNING = words("""
    setitem delitem setattr iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor ilshift
    irshift iconcat
""")


def _import(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    held = Held(modules.load(node.parts[0]))
    held.shared = True
    return held


def _attr(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    return _attribute_of(evaluator, evaluator.evaluate(node.parts[0], scenario), node, scenario)


def _attribute_of(evaluator: Evaluator, owner: Held, node: Node, scenario: Scenario) -> Held:
    name, kind = node.parts[1], kind_of(owner.value)
    if kind in ("module", "class"):
        value = modules.attribute(owner.value, name) if kind == "module" else getattr(owner.value, name)
        held = Held(value, owner.uncertainty, owner.leases)
    else:
        evaluator.policy.check_attribute(owner.value, name)
        step = Step("attr", name, getattr, (owner.value, name), {}, owner.value)
        held = evaluator.run(node, scenario, step, identify_method(owner.value, name), owner, [owner])
    held.shared = owner.shared or kind == "module" or (kind == "class" and bool(class_recipe(owner.value)))
    if held.shared:
        held.leases = ()
        path = outline(node).path
        if kind_of(held.value) == "instance" and exactness.belongs_to_the_process(path):
            held.uncertainty |= exactness.OF_THIS_PROCESS
    return held


def _call(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    target = node.parts[0]
    path = outline(target).path
    if path == "builtins.next" and len(node.parts[1]) == 1:
        raise Declined("an iterator's position is not known")
    # The arguments come first: evaluating them may change an object that the callee reaches too.
    given, omitted = evaluator.arguments(node, scenario)
    receiver, name = None, ""
    if target.op == "attr":
        owner, name = evaluator.evaluate(target.parts[0], scenario), target.parts[1]
        callee = _attribute_of(evaluator, owner, target, scenario)
        if kind_of(owner.value) == "instance":
            receiver = owner
        if owner.shared and is_mutator(name) and (receiver is not None or name == "register"):
            raise Refused(f"{path or name} changes global state")
    else:
        callee = evaluator.evaluate(target, scenario)
    if kind_of(callee.value) == "instance":
        receiver, name = callee, "__call__"
    who = identify(callee.value, path)
    if isinstance(callee.value, type) and support_for(who.package).is_framework:
        options.use_defaults(callee.value, node, given)
    args, kwargs = spread(given)
    written = [*map(id, (*args, *kwargs.values()))]
    args = defuse(who, args, kwargs)
    evaluator.policy.check_call(callee.value, path, args, kwargs)
    step = Step("call", name or who.name, callee.value, args, kwargs, receiver and receiver.value)
    step.is_as_written = written == [*map(id, (*args, *kwargs.values()))]
    inputs = [receiver or callee, *given.values(), Held(None, omitted | callee.uncertainty)]
    held = evaluator.run(node, scenario, step, who, receiver, inputs)
    reads_through = who.dotted in ("builtins.getattr", "builtins.vars") and given[0].shared
    held.shared = reads_through or who.name == "getcontext"
    return held


def _operator(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    name, first = node.parts[:2]
    given, _ = evaluator.arguments(node, scenario, first=1)
    receiver = evaluator.evaluate(first, scenario.choosing(first, scenario.choices.get(slot_key(node, 0))))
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
    leader = next((each for each in values if module_of(type(each)) != "builtins"), values[0])
    who = identify_method(leader, name)
    evaluator.policy.check_operand(values[0])
    evaluates_any_text = combined().evaluate_strings.get(who.package) == frozenset()
    evaluator.policy.check_given(values if evaluates_any_text else values[1:], who)
    held = evaluator.run(node, scenario, step, who, receiver, inputs)
    held.shared = receiver.shared and name == "getitem" and isinstance(receiver.value, (list, dict, tuple))
    return held


def _protocol(
    evaluator: Evaluator, node: Node, scenario: Scenario, name: str, use: Callable[[Any, list[Adapter]], Any]
) -> Held:
    """Run `use` on the node's first part as a step of its own."""
    subject = evaluator.evaluate(node.parts[0], scenario)
    evaluator.policy.check_operand(subject.value)
    adapters = adapters_for(outline(node).packages)
    step = Step("protocol", name, lambda: use(subject.value, adapters), (), {}, changes_receiver=False)
    held = evaluator.run(node, scenario, step, identify_method(subject.value, name), None, [subject])
    held.shared = subject.shared
    if type(subject.value) in (set, frozenset):
        held.uncertainty |= INVENTED
    return held


def _items(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    return _protocol(evaluator, node, scenario, "items", iteration.representatives)


def _element(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    found = evaluator.evaluate(make("items", node.parts[0]), scenario)
    items, uncertainty = found.value
    place = scenario.choices.get(node.key, 0)
    if place >= len(items):
        raise Declined("there is no such item")
    held = Held(items[place], found.uncertainty | uncertainty, (Lease(), *found.leases))
    held.shared = found.shared
    return held


def _nth(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    whole = evaluator.evaluate(node.parts[0], scenario)
    is_counted = not whole.uncertainty & UNCOUNTED

    def take(iterable: Any, adapters: list[Adapter]) -> Any:
        return iteration.nth(iterable, node.parts[1], adapters, is_counted=is_counted)

    held = _protocol(evaluator, node, scenario, "getitem", take)
    if type(whole.value) in (list, tuple) and not whole.uncertainty & exactness.OPEN:
        held.uncertainty &= ~exactness.OPEN
    return held


def _enter_and_leave(manager: Any, _adapters: object) -> Any:
    """A manager that sets global state is left at once; one that would close its value stays open."""
    value = type(manager).__enter__(manager)
    if not hasattr(value, "close"):
        type(manager).__exit__(manager, None, None, None)
    return value


def _enter(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    held = _protocol(evaluator, node, scenario, "enter", _enter_and_leave)
    evaluator.evaluate(node.parts[0], scenario).withdraw(alone=True)  # Some can be entered only once.
    held.leases = (Lease(), *inherited_leases([held]))
    return held


def _after(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    change = evaluator.evaluate(node.parts[0], scenario)
    if change.receiver is None:
        raise Declined("the call has no receiver")
    return Held(change.receiver, change.uncertainty, change.leases or (Lease(),))


def _answered(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    return evaluator.evaluate(node.parts[0], scenario)


def _other(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    """One of the values that a rule says the user's run may give instead."""
    held = evaluator.evaluate(node.parts[0], scenario)
    return Held(held.others[node.parts[1]], held.uncertainty, held.leases)


def _as(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    """The value, in just the scenarios where it has the named class."""
    held = evaluator.evaluate(node.parts[0], scenario)
    if type(held.value).__name__ != node.parts[1]:
        raise Declined("it has another class here")
    return held


def _distinct(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    return evaluator.evaluate_afresh(node.parts[0], scenario)


def _size(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    return Held(scenario.size(node.parts[0]), VARIES)


def _many(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    item = evaluator.argument(node.parts[1], scenario)
    is_small = scenario.choices.get(node.key) == ("length", "small")
    count = stand_ins.scalar(("int", "small" if is_small else "size"), scenario)
    value = DISPLAYS[node.parts[0]]([item.value] * count)
    uncertainty = item.uncertainty | MADE_UP | (DATA_DEPENDENT if node.parts[0] == "set" else 0)
    return Held(value, uncertainty, (Lease(), *item.leases))


def _stand_in(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    packages = outline(node).packages
    candidate = scenario.choices.get(node.key) or stand_ins.candidates(node, packages)[0]
    if candidate == ("sample",):
        cls = evaluator.evaluate(node.parts[0], scenario).value
        evaluator.policy.check_operand(cls)
        construction = make("call", node.parts[0], (), ())
        value, uncertainty = stand_ins.sample(
            cls, scenario, lambda: evaluator.evaluate_afresh(construction, scenario).value
        )
    else:
        if candidate[0] in ("tensor", "tensors"):
            importlib.import_module(candidate[1])
            packages |= {candidate[1]}
        with evaluator.steps.under(adapters_for(packages)):
            value, uncertainty = stand_ins.build(node, candidate, scenario)
    return Held(value, uncertainty, () if is_immutable(value) else (Lease(),))


def _table(evaluator: Evaluator, node: Node, scenario: Scenario) -> Held:
    table = layouts.TableStandIn.of(node)
    uncertainty = (MADE_UP | UNCOUNTED) & ~(exactness.OPEN if table.is_closed else 0)
    return Held(layouts.build(table, scenario), uncertainty, (Lease(),))


OPERATIONS: dict[str, Operation] = {
    "import": _import,
    "attr": _attr,
    "call": _call,
    "operator": _operator,
    "items": _items,
    "element": _element,
    "nth": _nth,
    "enter": _enter,
    "after": _after,
    "answered": _answered,
    "other": _other,
    "as": _as,
    "distinct": _distinct,
    "size": _size,
    "many": _many,
    "table": _table,
    "tripwire": lambda *_: Held(Tripwire(), MADE_UP),
    "with_columns": table_failures.with_columns,
    **dict.fromkeys(("tensor", "instance", "unknown", "frame", "series"), _stand_in),
}
