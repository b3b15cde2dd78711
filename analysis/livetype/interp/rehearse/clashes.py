"""Word a clash of sizes at a layer: which layer it is, where the size came from, and what to change."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import cast

import gast

from livetype.algebra import configured, fresh
from livetype.algebra.formulas import formula
from livetype.index.bindings import lookup
from livetype.interp import heap, hooks
from livetype.interp.findings import Finding, Replacement
from livetype.interp.interpreter import Interpreter
from livetype.project.sources import Definition, source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types.declarations import last_name
from livetype.values.facts import Requirement
from livetype.values.kinds import Instance, Value, fact_of, tensor_of
from livetype.values.recipes import Dim, Keywords, Recipe

_MADE_BY = "the call that made it"
_FLATTENED = "the sizes that were last flattened"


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
    parts = _flattened_into(cx, clash.given)
    unit = ("feature" if is_feature else "channel") + "s" * (clash.wanted != 1)
    wanted, given = (fresh.spelt(configured.stated(each)) for each in (clash.wanted, clash.given))
    message = f"{name} takes {wanted} {unit}, and gets {given}"
    if parts and not origin:
        message += f" from flattening [{', '.join(str(configured.spelt(each)) for each in parts)}]"
    named = [(name, layer), *filter(None, [origin])]
    related = tuple(
        (made, f"{title} is made here") for title, each in named if (made := where_made(cx, each))
    )
    return Finding(
        "shape-mismatch",
        f"{message} from {origin[0]}" if origin else message,
        node,
        related=related,
        replacement=_replacement(cx, layer, name, clash, origin[1] if origin else None, parts),
    )


def note_flattening(cx: Interpreter, before: Sequence[Dim], after: Sequence[Dim]) -> None:
    """The last size of the result may be the product of several."""
    parts = tuple(each for each in before[1:] if each is not None)
    if (
        len(after) == 2
        and len(parts) == len(before) - 1 > 1
        and _product(parts) == configured.evaluated(after[1])
    ):
        cx.write((cx.frame.scope, (_FLATTENED,)), parts)


def _product(parts: Sequence[int | str]) -> int | str:
    return configured.evaluated(math.prod(map(formula, parts), start=formula(1)).dim)


def _flattened_into(cx: Interpreter, size: int | str) -> tuple[int | str, ...]:
    parts: tuple[int | str, ...] = cx.read((cx.frame.scope, (_FLATTENED,))) or ()
    return parts if parts and _product(parts) == configured.evaluated(size) else ()


def add_details(cx: Interpreter, found: Finding) -> None:
    """To the finding that has just been reported, if it was."""
    trace = cx.recorder.trace
    if trace.findings and trace.findings[-1].node is found.node:
        trace.findings = (
            *trace.findings[:-1],
            replace(trace.findings[-1], related=found.related, replacement=found.replacement),
        )


def where_made(cx: Interpreter, layer: Instance) -> Definition | None:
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
    return any(
        _is_size(each, size) for each in [each for each in given if each.op in ("literal", "size")][1:2]
    )


def _is_size(value: Recipe, size: int | str) -> bool:
    held = value.parts[0] if value.op in ("literal", "size") else None
    return type(held) in (int, str) and configured.evaluated(cast("int | str", held)) == configured.evaluated(
        size
    )


def _replacement(
    cx: Interpreter,
    layer: Instance,
    name: str,
    clash: Requirement,
    origin: Instance | None,
    parts: Sequence[int | str],
) -> Replacement | None:
    """Any argument whose value is the wanted size may be the one. Only a trial can tell which."""
    nodes = _arguments_holding(cx, layer, clash.wanted)
    scope = enclosing_function(ancestors(nodes[0])) if nodes else None
    written = _arguments_holding(cx, origin, clash.given) if origin else []
    texts = [_text(each) for each in written[-1:] if enclosing_function(ancestors(each)) is scope]
    factors = [
        _in_source(each, [*nodes, *filter(None, [scope])])
        for each in (() if origin else parts) or [clash.given]
    ]
    if all(factors):
        texts.append(
            " * ".join(f"({each})" if len(factors) > 1 and " " in each else each for each in factors)
        )
    if not texts:
        return None
    # A number in place of a parameter or a field would suit this caller, and break the others.
    nodes = [each for each in nodes if re.search(r"[^\W\d]", texts[0]) or _is_fixed(each)]
    return Replacement(nodes[0], texts[0], subject=name, otherwise=tuple(nodes[1:])) if nodes else None


def _arguments_holding(cx: Interpreter, layer: Instance, size: int | str) -> list[gast.AST]:
    making, fact = where_made(cx, layer), fact_of(heap.current(cx, layer))
    call, recipe = making.node if making else None, fact.recipe if fact else None
    while recipe is not None and recipe.op != "call":  # It has been changed since it was made.
        recipe = next(recipe.inputs(), None)
    if not isinstance(call, gast.Call) or recipe is None:
        return []
    positional, named = cast("tuple[tuple[Recipe, ...], Keywords]", recipe.parts[1:])
    written = takewhile(lambda each: not isinstance(each, gast.Starred), call.args)
    keywords = {each.arg: each.value for each in call.keywords}
    passed = [*zip(written, positional, strict=False), *((keywords.get(key), each) for key, each in named)]
    return [each for node, value in passed if node for each in _holding(node, value, size)]


def _text(node: gast.AST) -> str:
    return " ".join(node.chunk.text[node.start : node.end].split())


def _in_source(size: int | str, places: Sequence[gast.AST]) -> str:
    """With each name as the code there spells it, such as `config.width`. Empty if one is not found."""
    named = formula(configured.spelt(size))
    loads = (
        each for place in places for each in walk(place) if isinstance(getattr(each, "ctx", None), gast.Load)
    )
    spellings = {last_name(each): _text(each) for each in reversed([*loads])}
    if not named.symbols <= spellings.keys():
        return ""
    text = re.sub(r"[^\W\d]\w*", lambda word: spellings[word.group()], str(named))
    return re.sub(r"\*|//", r" \g<0> ", text)


def _holding(node: gast.AST, value: Recipe, size: int | str) -> Iterator[gast.AST]:
    if isinstance(node, gast.Tuple | gast.List) and len(node.elts) == len(items := list(value.inputs())):
        for each, item in zip(node.elts, items, strict=True):
            yield from _holding(each, item, size)
    elif _is_size(value, size):
        yield node


def _is_fixed(node: gast.AST) -> bool:
    for each in walk(node):
        if isinstance(each, gast.Name):
            binding = lookup(node.chunk.tree, ancestors(each)[::-1], each.id)
            if binding and binding.scope is not None:
                return False
    return not any(isinstance(each, gast.Attribute | gast.Subscript | gast.Call) for each in walk(node))
