"""Word a clash of sizes at a layer: which layer it is, where the size came from, and what to change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import gast

from livetype.interp import heap, hooks
from livetype.interp.findings import Finding, Replacement
from livetype.interp.interpreter import Interpreter
from livetype.project.sources import Definition, source_of
from livetype.values.facts import Requirement
from livetype.values.kinds import Instance, Value, fact_of, tensor_of
from livetype.values.recipes import Recipe
from livetype.worker.formulas import formula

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
    unit = ("feature" if clash.axis == -1 and "Conv" not in layer.cls.name else "channel") + "s" * (
        clash.wanted != 1
    )
    message = f"{name} takes {clash.wanted} {unit}, and gets {clash.given}"
    named = [(name, layer), *filter(None, [origin])]
    related = tuple((made, f"{title} is made here") for title, each in named if (made := _making(cx, each)))
    return Finding(
        "shape-mismatch",
        f"{message} from {origin[0]}" if origin else message,
        node,
        related=related,
        replacement=_replacement(_making(cx, layer), clash),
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


def _replacement(making: Definition | None, clash: Requirement) -> Replacement | None:
    call = making.node if making else None
    if not isinstance(call, gast.Call) or formula(clash.given).symbols:
        return None
    for each in (*call.args, *(keyword.value for keyword in call.keywords)):
        if isinstance(each, gast.Constant) and type(each.value) is int and each.value == clash.wanted:
            return Replacement(each, str(clash.given))
    return None
