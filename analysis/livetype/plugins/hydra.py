"""Hydra: the configuration that it composes from the workspace's files for `@hydra.main`."""

from __future__ import annotations

from livetype.interp import hooks
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import configs, omegaconf, reading
from livetype.types.arguments import Arguments, Formal
from livetype.types.frames import source_of_frame
from livetype.values import paths, recipes
from livetype.values.kinds import Function, Instance, SpeltPath, Value, text_of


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
