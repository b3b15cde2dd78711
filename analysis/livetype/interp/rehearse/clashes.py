"""Word a clash of sizes at a layer: which layer it is, where the size came from, and what to change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import cast

import gast

from livetype.algebra.formulas import formula
from livetype.index.bindings import lookup
from livetype.interp import heap, hooks
from livetype.interp.findings import Finding, Replacement
from livetype.interp.interpreter import Interpreter
from livetype.project.sources import Definition, source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors
from livetype.values.facts import Requirement
from livetype.values.kinds import Instance, Value, fact_of, tensor_of
from livetype.values.recipes import Keywords, Recipe

_MADE_BY = "the call that made it"


def remember_making(cx: Interpreter, made: Value) -> None:
    if isinstance(made, Instance) and made.address and isinstance(cx.node, gast.Call) and is_layer(cx, made):
        cx.write((made.address, _MADE_BY), Definition(source_of(cx.node), cx.node))


def is_layer(cx: Interpreter, value: Value | None) -> bool:
    return isinstance(value, Instance) and hooks.is_network(cx, value.cls)


def at_layer(
    cx: Interpreter, layer: Instance, operands: Sequence[Value], clash: Requirement
) -> Finding | None:
    node = cx.node
    if not isinstance(node, gast.Call) or len([*filter(tensor_of, operands)]) != 1:
        return None
    called = list(_layers_called(cx, node))
    place = next((at for at, (_, each) in enumerate(called) if each.address is layer.address), None)
    name = layer.cls.name if place is None else called[place][0]
    earlier = called[0 if place is None else place + 1 :]
    origin = next((pair for pair in earlier if _is_made_with(cx, pair[1], clash.given)), None)
    is_feature = clash.axis == -1 and not hooks.is_convolution(cx, layer.cls)
    unit = ("feature" if is_feature else "channel") + "s" * (clash.wanted != 1)
    message = f"{name} takes {clash.wanted} {unit}, and gets {clash.given}"
    named = [(name, layer), *filter(None, [origin])]
    related = tuple((made, f"{title} is made here") for title, each in named if (made := _making(cx, each)))
    return Finding(
        "shape-mismatch",
        f"{message} from {origin[0]}" if origin else message,
        node,
        related=related,
        replacement=_replacement(cx, layer, name, clash),
    )


def add_details(cx: Interpreter, found: Finding) -> None:
    """To the finding that has just been reported, if it was."""
    trace = cx.recorder.trace
    if trace.findings and trace.findings[-1].node is found.node:
        trace.findings = (
            *trace.findings[:-1],
            replace(trace.findings[-1], related=found.related, replacement=found.replacement),
        )


def _making(cx: Interpreter, layer: Instance) -> Definition | None:
    found: Definition | None = cx.read((layer.address, _MADE_BY)) if layer.address else None
    return found


def _layers_called(cx: Interpreter, latest: gast.Call) -> Iterator[tuple[str, Instance]]:
    """Those that this function has called so far, the last first, each by the name that the code uses."""
    facts = cx.recorder.trace.facts
    for call in (latest, *(each for each in reversed(facts) if isinstance(each, gast.Call))):
        callee = facts.get(call.func)
        if isinstance(callee, Instance) and is_layer(cx, callee):
            name = name_of(call, callee)
            parts = list(enumerate(heap.items_of(cx, callee) or ()))
            yield from ((f"{name}[{at}]", each) for at, each in reversed(parts) if isinstance(each, Instance))
            yield name, callee


def name_of(call: gast.Call, layer: Instance) -> str:
    """As the call spells it. One that is made on the spot goes by its class."""
    callee = call.func
    text = callee.chunk.text[callee.start : callee.end].removeprefix("self.")
    return layer.cls.name if isinstance(callee, gast.Call) else " ".join(text.split())


def _is_made_with(cx: Interpreter, layer: Instance, size: int | str) -> bool:
    """Whether that is the last of the two sizes that it was given first, as in `Linear(given, made)`."""
    fact = fact_of(heap.current(cx, layer))
    if fact is None or fact.recipe.op != "call" or not isinstance(fact.recipe.parts[1], tuple):
        return False
    given: list[Recipe] = list(fact.recipe.inputs())[1:]
    return size in [each.parts[0] for each in given if each.op in ("literal", "size")][1:2]


def _replacement(cx: Interpreter, layer: Instance, name: str, clash: Requirement) -> Replacement | None:
    """Any argument whose value is the wanted size may be the one. Only a trial can tell which."""
    making, fact = _making(cx, layer), fact_of(heap.current(cx, layer))
    call, recipe = making.node if making else None, fact.recipe if fact else None
    while recipe is not None and recipe.op != "call":  # It has been changed since it was made.
        recipe = next(recipe.inputs(), None)
    if not isinstance(call, gast.Call) or recipe is None or formula(clash.given).symbols:
        return None
    positional, named = cast("tuple[tuple[Recipe, ...], Keywords]", recipe.parts[1:])
    written = takewhile(lambda each: not isinstance(each, gast.Starred), call.args)
    keywords = {each.arg: each.value for each in call.keywords}
    passed = [*zip(written, positional, strict=False), *((keywords.get(key), each) for key, each in named)]
    nodes = [
        each
        for node, value in passed
        if node
        for each in _holding(node, value, clash.wanted)
        if _is_fixed(each)
    ]
    if not nodes:
        return None
    return Replacement(nodes[0], str(clash.given), subject=name, otherwise=tuple(nodes[1:]))


def _holding(node: gast.AST, value: Recipe, size: int | str) -> Iterator[gast.AST]:
    if isinstance(node, gast.Tuple | gast.List) and len(node.elts) == len(items := list(value.inputs())):
        for each, item in zip(node.elts, items, strict=True):
            yield from _holding(each, item, size)
    elif value.op == "literal" and type(value.parts[0]) is int and value.parts[0] == size:
        yield node


def _is_fixed(node: gast.AST) -> bool:
    """A number in place of a parameter or a field would suit this caller, and break the others."""
    for each in walk(node):
        if isinstance(each, gast.Name):
            binding = lookup(node.chunk.tree, ancestors(each)[::-1], each.id)
            if binding and binding.scope is not None:
                return False
    return not any(isinstance(each, gast.Attribute | gast.Subscript | gast.Call) for each in walk(node))
