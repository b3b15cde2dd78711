"""Evaluate expressions, noting each one's value beside the tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gast

from livetype.interp import (
    assignments,
    candidates,
    cells,
    comprehensions,
    definitions,
    flow,
    folding,
    guesses,
    heap,
    imports,
    instance_attributes,
    iteration,
    laziness,
    names,
    narrowing,
    operators,
    prefixes,
    private_names,
    protocols,
    references,
    side_effects,
    subscripts,
    tabled,
    trials,
)
from livetype.interp.interpreter import Interpreter
from livetype.syntax.nodes import MISSING
from livetype.types import type_expressions
from livetype.types.arguments import Arguments
from livetype.values import paths
from livetype.values.joins import join
from livetype.values.kinds import (
    NEVER,
    NOT_FOUND,
    UNKNOWN,
    Bound,
    Deferred,
    Instance,
    Items,
    Module,
    Unknown,
    Value,
    const_of,
    is_none,
    text_of,
)

STEPS_BETWEEN_CHECKS = 63  # A mask: about every half millisecond, a request may be told to stop.
SAMPLED_ITEMS = 32  # Of a display too long to follow.


def evaluate(cx: Interpreter, node: gast.expr) -> Value:
    recorder = cx.recorder
    recorder.steps += 1
    if not recorder.steps & STEPS_BETWEEN_CHECKS and not cx.home.in_library:
        cx.world.deadline.check()
    if type(node) is gast.Constant:
        value: Value = cx.constant(node.value)
        if node in cx.target:
            cx.note(node, value)
        return value
    rule = _RULES.get(type(node))
    value = rule(cx, node) if rule else UNKNOWN
    heap.note_state(cx, node, value)
    return value


def read_target(cx: Interpreter, target: gast.expr) -> Value:
    rule = _RULES.get(type(target))
    return rule(cx, target) if rule else UNKNOWN


def _name(cx: Interpreter, node: gast.Name) -> Value:
    if node.id == MISSING:
        return UNKNOWN
    value = names.load(cx, node.id)
    if type(value) is Instance and type(value.detail) is Deferred:
        value, rest = laziness.resumed(cx, value)
        cx.store.apply(narrowing.narrow(cx, node, rest))
    elif (rest := iteration.once_used(value)) is not value:
        cx.store.apply(narrowing.narrow(cx, node, rest))
    return heap.as_read(cx, value)


def _attribute(cx: Interpreter, node: gast.Attribute) -> Value:
    owner = guesses.receiver(cx, node, evaluate(cx, node.value))
    if node.attr == MISSING:
        return UNKNOWN
    cx.node = node
    if isinstance(owner, Module):
        return imports.attribute(cx, owner, node.attr, certain=True) or NOT_FOUND
    state = heap.current(cx, owner)  # A `__getattr__` that is not followed may leave it in doubt.
    found = narrowing.recall(cx, node) or private_names.load(cx, owner, node.attr)
    found = found or cx.member(owner, node.attr)
    if not isinstance(found, Bound) and tabled.says_little(cx, found) and not narrowing.recall(cx, node):
        found = tabled.field(cx, owner, node.attr) or found
    if found is NOT_FOUND:
        found = instance_attributes.of_subclasses(cx, owner, node.attr) or found
    if type(found) is Unknown:
        found = guesses.of_subclass(cx, node, owner) or found
    if type(found) is Instance and type(found.detail) is Deferred:
        found = iteration.once_used(laziness.resumed(cx, found)[0])
    candidates.attribute(cx, node, state, found)
    return heap.as_read(cx, found)


def _subscript(cx: Interpreter, node: gast.Subscript) -> Value:
    owner = evaluate(cx, node.value)
    if references.is_generic_form(cx, owner):
        return type_expressions.as_value(cx, node)
    index = evaluate(cx, node.slice)
    cx.node = node
    candidates.use(cx, node, node.value, owner, "index")
    trials.look_up(cx, node, owner, index)
    if "raise" in cx.floors and not cx.target and subscripts.is_missing(cx, owner, index):
        return NEVER
    found = narrowing.recall(cx, node) or subscripts.load(cx, owner, index)
    key = narrowing.items_cell(cx, node) if isinstance(owner, Unknown) else None
    return join((stored, found)) if key and (stored := cx.read(key)) else found


def _slice(cx: Interpreter, node: gast.Slice) -> Value:
    parts = tuple(evaluate(cx, each) if each else cx.none for each in (node.lower, node.upper, node.step))
    return Instance(cx.class_named("builtins", "slice"), (), Items(parts))


def call_arguments(cx: Interpreter, node: gast.Call) -> Arguments:
    positional: list[Value] = []
    keywords: list[tuple[str, Value]] = []
    star = double_star = None
    for each in node.args:
        if isinstance(each, gast.Starred):
            spread = evaluate(cx, each.value)
            items = iteration.exact_items(cx, spread)
            if items is not None and star is None:
                positional += items
            elif star is None and (prefix := prefixes.of(spread)):
                positional += prefix.first
                star = prefix.rest
            else:
                star = join((star or NEVER, iteration.some_element(cx, spread)))
        elif star is None:
            positional.append(evaluate(cx, each))
        else:
            star = join((star, evaluate(cx, each)))
    for keyword in node.keywords:
        value = evaluate(cx, keyword.value)
        entries = heap.entries_of(cx, value) if keyword.arg is None else None
        if keyword.arg is not None:
            keywords.append((keyword.arg, value))
        elif entries is not None and entries.complete:
            keywords += [(text_of(key) or "", item) for key, item in entries.pairs]
        else:
            candidates.use(cx, keyword.value, keyword.value, value, "unpack with **")
            _, held = iteration.mapping_types(cx, value)
            double_star = join((double_star or NEVER, held))
    return Arguments(tuple(positional), tuple(keywords), star, double_star)


def _await(cx: Interpreter, node: gast.Await) -> Value:
    value = evaluate(cx, node.value)
    candidates.use(cx, node, node.value, value, "await")
    return protocols.awaited(cx, value)


def _call(cx: Interpreter, node: gast.Call) -> Value:
    callee = evaluate(cx, node.func)
    return call_with(cx, node, callee, call_arguments(cx, node))


def call_with(cx: Interpreter, node: gast.Call, callee: Value, arguments: Arguments) -> Value:
    if NEVER in arguments.positional:
        return NEVER
    cx.node = node
    has_star = any(isinstance(each, gast.Starred) for each in node.args)
    is_spread = has_star or any(each.arg is None for each in node.keywords)
    checked = not is_spread and not node.chunk.is_repaired
    candidates.use(cx, node, node.func, callee, "call")
    if checked:
        candidates.library_call(cx, node, callee, arguments)
        trials.call(cx, node, callee, arguments)
        candidates.framework_call(cx, node, callee, arguments)
    is_unused = cx.unused is node
    result = cx.call(callee, arguments, checked=checked)
    side_effects.after_call(cx, node, callee, arguments, is_unused or is_none(result))
    if type(result) is Instance and type(result.detail) is Deferred and not laziness.is_kept(node):
        return laziness.resumed(cx, result)[0]
    return result


def _binary(cx: Interpreter, node: gast.BinOp) -> Value:
    # A long sum nests to the left, and is followed without recursion.
    chain = [node]
    while isinstance(chain[-1].left, gast.BinOp):
        chain.append(chain[-1].left)
    value = evaluate(cx, chain[-1].left)
    for link in reversed(chain):
        right = evaluate(cx, link.right)
        cx.node = link
        if isinstance(link.op, gast.BitOr) and type_expressions.is_union_of_types(value, right):
            value = type_expressions.as_value(cx, link)
        else:
            trials.operate(cx, link, operators.NAMES[type(link.op)], (link.left, value), (link.right, right))
            value = operators.binary(cx, link.op, value, right)
        if link is not node:
            heap.note_state(cx, link, value)
    return value


def _unary(cx: Interpreter, node: gast.UnaryOp) -> Value:
    if isinstance(node.op, gast.Not):
        return narrowing.test(cx, node)[0]
    operand = evaluate(cx, node.operand)
    cx.node = node
    trials.operate(cx, node, operators.NAMES[type(node.op)], (node.operand, operand))
    return operators.unary(cx, node.op, operand)


def _conditional(cx: Interpreter, node: gast.IfExp) -> Value:
    _, yes, no = narrowing.test(cx, node.test)
    results: list[Value] = []

    def take(part: gast.expr) -> None:
        results.append(evaluate(cx, part))

    arms: list[flow.Arm] = [
        (narrowed or {}, partial(take, part))
        for narrowed, part in ((yes, node.body), (no, node.orelse))
        if narrowed is not None or part in cx.target
    ]
    if arms:
        flow.branch(cx, arms, is_tested=True)
    return join(results) if arms else UNKNOWN


def _walrus(cx: Interpreter, node: gast.NamedExpr) -> Value:
    value = evaluate(cx, node.value)
    with cx.inside(cx.frame.scope):
        assignments.assign(cx, node.target, value)
    return value


def _sample(nodes: Sequence[gast.expr | None]) -> list[int]:
    """The positions of the first items, and of the first one of each kind that comes later."""
    firsts: dict[object, int] = {}
    for index, node in enumerate(nodes):
        firsts.setdefault(type(node.value) if type(node) is gast.Constant else type(node), index)
    return sorted({*range(SAMPLED_ITEMS), *firsts.values()})


def _items(cx: Interpreter, nodes: Sequence[gast.expr]) -> tuple[list[Value], bool]:
    values: list[Value] = []
    exact = len(nodes) <= heap.MAX_ITEMS
    for each in nodes if exact else [nodes[index] for index in _sample(nodes)]:
        if not isinstance(each, gast.Starred):
            values.append(evaluate(cx, each))
            continue
        spread = evaluate(cx, each.value)
        items = iteration.exact_items(cx, spread)
        exact &= items is not None
        values += [iteration.element(cx, spread)] if items is None else items
    return values, exact


def _display(cx: Interpreter, node: gast.Tuple | gast.List | gast.Set) -> Value:
    values, exact = _items(cx, node.elts)
    if exact and NEVER in values:
        return NEVER
    return heap.new_sequence(cx, cx.class_named("builtins", type(node).__name__.lower()), values, exact=exact)


def _dict(cx: Interpreter, node: gast.Dict) -> Value:
    pairs: list[tuple[Value, Value]] = []
    exact = len(node.keys) <= heap.MAX_ITEMS
    for index in range(len(node.keys)) if exact else sorted({*_sample(node.keys), *_sample(node.values)}):
        key, item = node.keys[index], node.values[index]
        if key is not None:
            pairs.append((evaluate(cx, key), evaluate(cx, item)))
            continue
        more, complete = iteration.mapping_pairs(cx, evaluate(cx, item), pairs)
        pairs += more
        exact &= complete
    return heap.new_mapping(cx, pairs, exact=exact)


def _joined_string(cx: Interpreter, node: gast.JoinedStr) -> Value:
    parts = [evaluate(cx, each) for each in node.values]
    known = [text for each in parts if (text := text_of(each)) is not None]
    if len(known) == len(parts):
        return folding.as_certain_as(folding.result(cx, "".join(known)), parts)
    return paths.combined(cx.builtin("str"), parts, paths.concatenate)


def _formatted(cx: Interpreter, node: gast.FormattedValue) -> Value:
    constant = const_of(value := evaluate(cx, node.value))
    if node.format_spec is not None:
        trials.format_value(cx, node, value, evaluate(cx, node.format_spec))
    elif not constant and node.conversion == -1:
        return paths.combined(cx.builtin("str"), [value], str)
    elif constant and constant.kind in (str, int) and node.conversion == -1:
        return folding.as_certain_as(folding.apply(cx, str, constant.value) or cx.builtin("str"), [value])
    return cx.builtin("str")


def _template(cx: Interpreter, node: gast.TemplateStr) -> Value:
    for each in node.values:
        if isinstance(each, gast.Interpolation):
            evaluate(cx, each.value)
    return cx.standard("string.templatelib", "Template")


def _record_yield(cx: Interpreter, value: Value) -> None:
    key = (cx.frame.scope, cells.YIELDS)
    cx.write(key, join((cx.read(key) or NEVER, value)))


def _yield(cx: Interpreter, node: gast.Yield) -> Value:
    _record_yield(cx, evaluate(cx, node.value) if node.value else cx.none)
    return cx.read((cx.frame.scope, cells.SENT)) or UNKNOWN


def _yield_from(cx: Interpreter, node: gast.YieldFrom) -> Value:
    inner = evaluate(cx, node.value)
    _record_yield(cx, iteration.element(cx, inner))
    return protocols.generator_result(cx, inner)


_RULES: dict[type, Callable[[Interpreter, Any], Value]] = {
    gast.Constant: lambda cx, node: cx.constant(node.value),
    gast.Name: _name,
    gast.Attribute: _attribute,
    gast.Subscript: _subscript,
    gast.Slice: _slice,
    gast.Call: _call,
    gast.BinOp: _binary,
    gast.UnaryOp: _unary,
    gast.BoolOp: lambda cx, node: narrowing.short_circuit(cx, node)[0],
    gast.Compare: lambda cx, node: narrowing.comparison(cx, node)[0],
    gast.IfExp: _conditional,
    gast.NamedExpr: _walrus,
    gast.Tuple: _display,
    gast.List: _display,
    gast.Set: _display,
    gast.Dict: _dict,
    gast.JoinedStr: _joined_string,
    gast.FormattedValue: _formatted,
    gast.TemplateStr: _template,
    gast.Yield: _yield,
    gast.YieldFrom: _yield_from,
    gast.Starred: lambda cx, node: evaluate(cx, node.value),
    gast.Await: _await,
    gast.Lambda: lambda cx, node: _lambda(cx, node),
    gast.ListComp: lambda cx, node: comprehensions.evaluate(cx, node),
    gast.SetComp: lambda cx, node: comprehensions.evaluate(cx, node),
    gast.DictComp: lambda cx, node: comprehensions.evaluate(cx, node),
    gast.GeneratorExp: lambda cx, node: comprehensions.evaluate(cx, node),
}


def _lambda(cx: Interpreter, node: gast.Lambda) -> Value:
    function = definitions.function_value(cx, node)
    cx.note(node.args, function)
    return function
