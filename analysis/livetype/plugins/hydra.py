"""Hydra: the configuration that it composes for `@hydra.main`, and what that builds."""

from __future__ import annotations

from livetype.interp import heap, hooks, imports, records
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import configs, omegaconf, reading
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments, Formal
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import PartialFunction
from livetype.values import paths, recipes
from livetype.values.kinds import UNKNOWN, Function, Instance, SpeltPath, Value, text_of

_TARGET = "_target_"


class Hydra(Plugin):
    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        return _composed(cx, function) if reading.position_of(function, formal.name) == 0 else None

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        config = _composed(cx, callee) if isinstance(callee, Function) and not passed.values() else None
        return config and cx.call(callee, Arguments((config,)))


def _composed(cx: Interpreter, function: Function) -> Value | None:
    frame = function.frame
    for call in reading.decorator_calls(function.node, "main"):
        is_hydra = hooks.model_name(reading.evaluated(cx, frame, call.func)) == "hydra:main"
        folder = paths.spelling(reading.evaluated(cx, frame, reading.argument(call, 0, "config_path")))
        name = text_of(reading.evaluated(cx, frame, reading.argument(call, 1, "config_name")))
        if is_hydra and folder and name:
            place = SpeltPath(str(source_of_frame(frame).path.parent / folder.text), False)
            plain = configs.load(cx, "hydra.compose", place, recipes.literal(name), form="configs")
            return plain and omegaconf.config_of(cx, plain)
    return None


PLUGIN = Hydra()


@model("hydra:instantiate")
def _instantiate(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    config = passed.get(0, "config")
    is_plain = config is not None and passed.is_exact and _TARGET in _entries(cx, config)
    return (
        _built(cx, config, passed.without_first(), 0) if config and is_plain and passed.positional else None
    )


def _entries(cx: Interpreter, config: Value) -> dict[str, Value]:
    entries = heap.entries_of(cx, config)
    return {name: each for key, each in entries.pairs if (name := text_of(key))} if entries else {}


def _built(cx: Interpreter, config: Value, passed: Arguments, depth: int) -> Value:
    """What its `_target_` gives for its other entries. Those with targets of their own are built first."""
    given = {**_entries(cx, config), **dict(passed.keywords)}
    if _TARGET not in given or depth > omegaconf.MAX_DEPTH:
        return config
    target, node = _located(cx, text_of(given[_TARGET]) or ""), cx.node
    if target is None or "_args_" in given:
        return UNKNOWN
    builds_parts = records.is_true(given.get("_recursive_"), True)
    keywords = tuple(
        (name, _built(cx, each, Arguments(), depth + 1) if builds_parts else each)
        for name, each in given.items()
        if not (name.startswith("_") and name.endswith("_"))
    )
    entries = heap.entries_of(cx, config)
    fixed = Arguments(passed.positional, keywords, None, None if entries and entries.complete else UNKNOWN)
    cx.node = node
    return (
        PartialFunction(target, fixed)
        if records.is_true(given.get("_partial_"), False)
        else cx.call(target, fixed)
    )


def _located(cx: Interpreter, dotted: str) -> Value | None:
    """A configuration alone loads no library: the workspace must name it too."""
    place, _, name = dotted.rpartition(".")
    module = imports.find_static(cx, place) if place else None
    if module is None:
        return None
    is_used = cx.world.index.holders([place.partition(".")[0]], cx.world.deadline.check)
    return cx.find_member(module, name) if module.origin != "library" or is_used else None
