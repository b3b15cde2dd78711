"""Conditions: their value, and what each outcome says of the variables in them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias, TypeGuard

import gast

from livetype.engine.store import Cells, Key
from livetype.interp import (
    cells,
    expressions,
    filters,
    flow,
    heap,
    hooks,
    member_stores,
    names,
    operators,
    subscripts,
    trials,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations, refusals
from livetype.syntax.nodes import walk
from livetype.types.declarations import last_name, settled_condition
from livetype.values.joins import join, union, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Instance,
    Module,
    Union,
    Unknown,
    Value,
    const_of,
    int_of,
    is_none,
    options,
    text_of,
)
from livetype.values.type_forms import Guard

# The value; the cells to write if it is true; those if it is false. None is an impossible outcome.
Outcome: TypeAlias = tuple[Value, Cells | None, Cells | None]
_VARIABLE_INDEX = re.compile(r"\[[^\W\d]\w*\]")


def test(cx: Interpreter, node: gast.expr, *, is_only_a_value: bool = False) -> Outcome:
    if isinstance(node, gast.UnaryOp) and isinstance(node.op, gast.Not):
        _, no, yes = test(cx, node.operand)
        outcome: Outcome = (_boolean(cx, yes, no), yes, no)
    elif isinstance(node, gast.BoolOp):
        outcome = short_circuit(cx, node)
    elif isinstance(node, gast.Compare):
        outcome = comparison(cx, node)
    elif isinstance(node, gast.Call):
        outcome = _call(cx, node)
    else:
        value = cx.evaluate(node)
        outcome = _through_alias(cx, node, (value, *_split(cx, node, *filters.by_truth(cx, value))))
    heap.note_state(cx, node, outcome[0])
    if not is_only_a_value and not isinstance(node, gast.BoolOp):
        refusals.try_truth(cx, node, outcome[0])
    settled = None if isinstance(node, gast.BoolOp) else settled_condition(node, cx.world.project)
    if settled is None:
        return outcome
    return (outcome[0], {}, None) if settled else (outcome[0], None, {})


def _variables(cx: Interpreter, node: gast.expr) -> tuple[Value, ...]:
    return tuple(names.load(cx, each.id) for each in walk(node) if isinstance(each, gast.Name))


def remember_condition(cx: Interpreter, name: str, test: gast.expr | None) -> None:
    """After `is_text = isinstance(x, str)`, a test of `is_text` narrows `x`."""
    key = (cx.frame, cells.condition(name))
    is_condition = isinstance(test, gast.Compare | gast.BoolOp | gast.UnaryOp | gast.Call)
    if test and is_condition and all(map(_is_pure, walk(test))):
        cx.write(key, (test, _variables(cx, test)))
    elif cx.read(key) is not None:
        cx.write(key, None)


def _is_pure(node: gast.AST) -> bool:
    if isinstance(node, gast.Call):
        return last_name(node) == "isinstance"
    return not isinstance(node, gast.NamedExpr)


def _through_alias(cx: Interpreter, node: gast.expr, outcome: Outcome) -> Outcome:
    value, yes, no = outcome
    if yes is None or no is None or not isinstance(node, gast.Name) or value is not cx.builtin("bool"):
        return outcome
    key = (cx.frame, cells.condition(node.id))
    if (alias := cx.read(key)) is None:
        return outcome
    condition, variables = alias
    if variables != _variables(cx, condition):
        return outcome
    cx.write(key, None)  # `found = found and x` mentions itself.
    _, also_yes, also_no = cx.recorder.run(None, None, partial(test, cx, condition)).result
    cx.write(key, alias)
    return value, yes | (also_yes or {}), no | (also_no or {})


def suppose(cx: Interpreter, node: gast.expr, outcome: bool) -> Cells:
    """What an outcome that no run has would say of the variables, if they could be anything."""
    doubted: Cells = {}
    for name in {each.id for each in walk(node) if isinstance(each, gast.Name)}:
        if (found := names.locate(cx, name)) and _is_plain_data(found[1]):
            # Another object of its class has whatever its declarations allow.
            others = [Instance(each.cls, each.args) for each in options(found[1]) if _is_users(each)]
            doubted[found[0], name] = join((without_constants(found[1]), *others, UNKNOWN))
    cx.store.push(doubted)
    _, yes, no = cx.recorder.run(None, None, partial(test, cx, node)).result
    cx.store.pop()
    narrowed = yes if outcome else no
    return {
        key: value
        for key, value in (narrowed or {}).items()
        if not isinstance(value, Unknown) or is_none(cx.read(key))
    }


def _is_users(value: Value) -> TypeGuard[Instance]:
    return isinstance(value, Instance) and value.cls.in_workspace


def _is_plain_data(value: Value) -> bool:
    """Not a class, nor a tuple of classes."""
    if isinstance(value, Instance):
        return not any(isinstance(each, Class) for argument in value.args for each in options(argument))
    return isinstance(value, Union) and all(map(_is_plain_data, value.options))


def _boolean(cx: Interpreter, yes: Cells | None, no: Cells | None) -> Value:
    return cx.builtin("bool") if (yes is None) == (no is None) else cx.constant(no is None)


def _split(cx: Interpreter, node: gast.expr, yes: Value, no: Value) -> tuple[Cells | None, Cells | None]:
    return (None if yes is NEVER else narrow(cx, node, yes)), (None if no is NEVER else narrow(cx, node, no))


def _by_value(cx: Interpreter, value: Value) -> Outcome:
    yes, no = filters.by_truth(cx, value)
    return value, None if yes is NEVER else {}, None if no is NEVER else {}


def short_circuit(cx: Interpreter, node: gast.BoolOp) -> Outcome:
    is_and, guard = isinstance(node.op, gast.And), (cx.frame.scope, cells.GUARDED)
    values: list[Value] = []
    stops: list[Cells] = []
    going: Cells | None = {}
    for operand in node.values:
        if going is None:
            if operand not in cx.target:
                continue
            going = suppose(cx, node.values[node.values.index(operand) - 1], is_and)
        held: Cells = {**going, guard: flow.under_a_condition(cx)} if stops else going
        cx.store.push(held)
        value, yes, no = test(cx, operand, is_only_a_value=operand is node.values[-1])
        effects = {key: each for key, each in cx.store.pop().items() if held.get(key, held) is not each}
        cx.store.apply(flow.merged(cx, [effects, {}]) if stops else effects)
        going = {key: effects.get(key, each) for key, each in going.items()}  # A change outdates a test.
        onward, stop = (yes, no) if is_and else (no, yes)
        if operand is node.values[-1]:
            values.append(value)
        elif stop is not None:
            truthy, falsy = filters.by_truth(cx, value)
            values.append(falsy if is_and else truthy)
        if stop is not None:
            stops.append({**going, **stop})
        going = None if onward is None else {**going, **onward}
    stopped = flow.merged(cx, stops) if stops else None
    return (join(values), going, stopped) if is_and else (join(values), stopped, going)


def comparison(cx: Interpreter, node: gast.Compare) -> Outcome:
    operands = [cx.evaluate(each) for each in (node.left, *node.comparators)]
    cx.node = node
    if len(node.ops) > 1:
        if type(node.ops[0]) in operators.NAMES and operations.is_live_operand(
            cx, heap.current(cx, operands[0])
        ):
            refusals.try_truth(cx, node, operators.binary(cx, node.ops[0], *operands[:2]))
        return cx.builtin("bool"), {}, {}
    op, (left, right) = node.ops[0], operands
    # In `None is x`, it is `x` that is narrowed.
    sides = (
        (node.comparators[0], right, left)
        if isinstance(node.left, gast.Constant)
        else (node.left, left, right)
    )
    if isinstance(op, gast.In | gast.NotIn):
        trials.operate(cx, node, "contains", (node.comparators[0], right), (node.left, left))
        yes, no = _membership(cx, node.left, left, right)
        if isinstance(right, Union) and (key := text_of(left)):
            yes, no = _split(cx, node.comparators[0], *filters.by_key(cx, right, key))
    elif isinstance(op, gast.Is | gast.IsNot):
        yes, no = _identity(cx, *sides, filters.by_identity)
    else:
        trials.operate(cx, node, operators.NAMES[type(op)], (node.left, left), (node.comparators[0], right))
        value, yes, no = _by_value(cx, operators.binary(cx, op, left, right))
        if isinstance(op, gast.Eq | gast.NotEq) and yes is not None and no is not None:
            same, different = _identity(cx, *sides, filters.by_equality)
            yes, no = (same, different) if isinstance(op, gast.Eq) else (different, same)
        return value, yes, no
    if isinstance(op, gast.NotIn | gast.IsNot):
        yes, no = no, yes
    return _boolean(cx, yes, no), yes, no


def _membership(
    cx: Interpreter, node: gast.expr, item: Value, container: Value
) -> tuple[Cells | None, Cells | None]:
    known = operators.contains(cx, container, item)
    if known is not None:
        return ({}, None) if known else (None, {})
    listed = heap.items_of(cx, container)
    if listed and all(map(heap.is_key, listed)):
        inside = union(filters.by_equality(cx, item, each)[0] for each in listed)
        outside = union(each for each in options(item) if each not in listed)
        return _split(cx, node, inside, outside)
    states = options(heap.current(cx, container))
    held = [
        each.args[0]
        for each in states
        if isinstance(each, Instance) and each.cls.module == "builtins" and each.args
    ]
    if isinstance(item, Union) and len(held) == len(states):
        return narrow(cx, node, filters.like(item, union(held))), {}
    return {}, {}


def _identity(
    cx: Interpreter,
    node: gast.expr,
    left: Value,
    right: Value,
    divide: Callable[[Interpreter, Value, Value], tuple[Value, Value]],
) -> tuple[Cells | None, Cells | None]:
    if isinstance(node, gast.Call) and len(node.args) == 1 and _path(subject := node.args[0]):
        if last_name(node) == "type":
            held = cx.read_target(subject)
            return _split(cx, subject, filters.by_class(cx, held, right)[0], held)
        if last_name(node) == "len" and (length := int_of(right)) is not None:
            return _split(cx, subject, *filters.by_length(cx.read_target(subject), length))
    yes, no = _split(cx, node, *divide(cx, left, right))
    if isinstance(node, gast.Attribute | gast.Subscript) and yes is not None and no is not None:
        _discriminate(cx, node, lambda tag: divide(cx, tag, right), yes, no)
    return yes, no


def _discriminate(
    cx: Interpreter,
    node: gast.Attribute | gast.Subscript,
    divide: Callable[[Value], tuple[Value, Value]],
    yes: Cells,
    no: Cells,
) -> None:
    """`shape.kind == "circle"` also says which member of a union `shape` is."""
    is_nested = isinstance(cx.recorder.trace.facts.get(node.value), Union) and _path(node.value)
    choices = options(cx.evaluate(node.value)) if is_nested or isinstance(node.value, gast.Name) else ()
    if len(choices) < 2:
        return
    if isinstance(node, gast.Attribute):
        tags = [cx.member(each, node.attr) for each in choices]
    else:
        key = cx.evaluate(node.slice)
        tags = [subscripts.load(cx, each, key) for each in choices]
    for side, narrowed in enumerate((yes, no)):
        kept = union(each for each, tag in zip(choices, tags, strict=True) if divide(tag)[side] is not NEVER)
        if kept is not NEVER:
            narrowed.update(narrow(cx, node.value, kept))


def _call(cx: Interpreter, node: gast.Call) -> Outcome:
    callee = cx.evaluate(node.func)
    arguments = expressions.call_arguments(cx, node)
    value = expressions.call_with(cx, node, callee, arguments)
    subject, other = arguments.get(0), arguments.get(1)
    if subject is None or not node.args or value is NEVER:
        return _by_value(cx, value)
    name = hooks.model_name(callee)
    if name == "builtins:isinstance" and other:
        parts = filters.by_class(cx, subject, other)
    elif name == "builtins:issubclass" and other:
        parts = filters.by_subclass(cx, subject, other)
    elif name == "builtins:callable":
        parts = filters.by_member(cx, subject, "__call__")
    elif name == "builtins:hasattr" and (attribute := text_of(other)):
        parts = filters.by_member(cx, subject, attribute)
    elif name == "builtins:bool":
        parts = filters.by_truth(cx, subject)
    elif isinstance(guard := cx.declared_guard(callee, arguments), Guard):
        promised = guard.promised
        parts = filters.by_type(cx, subject, promised) if guard.is_strict else (promised, subject)
    else:
        return _by_value(cx, value)
    return (value, *_split(cx, node.args[0], *parts))


def _path(node: gast.expr) -> tuple[str, str] | None:
    """The variable at the root of `a.b[0]`, and the rest as text."""
    steps = []
    while not isinstance(node, gast.Name):
        if isinstance(node, gast.Attribute):
            steps.append(f".{node.attr}")
        elif isinstance(node, gast.Subscript) and isinstance(node.slice, gast.Constant):
            steps.append(f"[{node.slice.value!r}]")
        elif isinstance(node, gast.Subscript) and isinstance(node.slice, gast.Name):
            steps.append(f"[{node.slice.id}]")
        else:
            return None
        node = node.value
    return node.id, "".join(reversed(steps))


def items_cell(cx: Interpreter, node: gast.Subscript) -> Key | None:
    """For the item of an unknown container that is spelt like this. A cache gives back what it was given."""
    path = _path(node)
    return path and (cx.frame.scope, cells.items_stored(path))


def narrow(cx: Interpreter, node: gast.expr, value: Value) -> Cells:
    """The cells to write so that the expression has this value."""
    if isinstance(node, gast.NamedExpr):
        node = node.target
    if isinstance(node, gast.Name):
        found = names.locate(cx, node.id)
        return {(found[0], node.id): value} if found and found[0].home and found[1] is not value else {}
    path = _path(node)
    if path is None:
        return {}
    if isinstance(node, gast.Attribute):
        owner = cx.read_target(node.value)
        if isinstance(owner, Module):
            return {}
        if isinstance(owner, Instance) and (held := heap.field(cx, owner, node.attr)) is not None:
            return {} if held is value else {(owner.address, node.attr): value}
    elif isinstance(node, gast.Subscript):
        # Kept in the container itself, it lasts only until that is changed, through whichever alias.
        owner, index = cx.read_target(node.value), cx.read_target(node.slice)
        if (state := subscripts.narrowed(cx, owner, index, value)) is not None:
            return {} if state is heap.current(cx, owner) else {(state.address, cells.STATE): state}
    before, (root, steps) = cx.read_target(node), path
    # Under a variable index only the class is kept: the variable may move on to another item.
    if before is value or (_VARIABLE_INDEX.search(steps) and (is_none(value) or const_of(value))):
        return {}
    key = (cx.frame.scope, cells.paths(root))
    return {key: frozenset({**dict(cx.read(key) or ()), steps: value}.items())}


def recall(cx: Interpreter, node: gast.Attribute | gast.Subscript) -> Value | None:
    root: gast.expr = node
    while isinstance(root, gast.Attribute | gast.Subscript):
        root = root.value
    known = cx.read((cx.frame.scope, cells.paths(root.id))) if isinstance(root, gast.Name) else None
    path = _path(node) if known else None
    return dict(known).get(path[1]) if known and path else None


def remember_store(
    cx: Interpreter, target: gast.Attribute | gast.Subscript, owner: Value, value: Value | None
) -> None:
    """Forget what a store outdates. Where the owner has no fields of its own, keep the new value."""
    path = _path(target if isinstance(target, gast.Attribute) else target.value)
    if path is None:
        return
    root, steps = path
    if isinstance(target, gast.Subscript):
        steps += "["  # Any index may be this one.
    key = (cx.frame.scope, cells.paths(root))
    known = cx.read(key)
    kept = {text: each for text, each in known or () if not text.startswith(steps)}
    if (
        value is not None
        and isinstance(target, gast.Attribute)
        and member_stores.loses_stores(cx, owner, target.attr)
    ):
        kept[steps] = value
    if kept or known:
        cx.write(key, frozenset(kept.items()))
