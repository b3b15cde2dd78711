"""Which class an `Auto` class picks, by the tables in the installed version's own source."""

from __future__ import annotations

import gast

from livetype.interp import class_bodies, imports
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.syntax.nodes import flatten, walk
from livetype.types.declarations import last_name
from livetype.values.kinds import Class, ClassInfo, Module

_AUTO = "transformers.models.auto"
_MODULES_WITH_TABLES = ("auto_mappings", "configuration_auto", "modeling_auto", "tokenization_auto")
_PREFIXES = {"configuration": "CONFIG_MAPPING_NAMES", "tokenization": "TOKENIZER_MAPPING_NAMES"}


def _table(cx: Interpreter, name: str) -> dict[str, str]:
    """From a model's type to the name of a class. Of several names, the first is the one that is used."""
    library = cx.world.library

    def read() -> dict[str, str]:
        frames = filter(None, (library.standard_frame(f"{_AUTO}.{each}") for each in _MODULES_WITH_TABLES))
        for binding in (each for frame in frames for each in library.bindings(frame, name)):
            found: dict[str, str] = {}
            for node in walk(binding.statement):
                if (
                    isinstance(node, gast.Tuple)
                    and len(node.elts) == 2
                    and (key := reading.text(node.elts[0]))
                ):
                    found.setdefault(key, _first_name(node.elts[1]))
            if found:
                return found
        return {}

    return library.cached((_table, name), read, {})


def _first_name(node: gast.expr) -> str:
    if isinstance(node, gast.Tuple):
        return next(filter(None, map(_first_name, node.elts)), "")
    return _first_name(node.body) if isinstance(node, gast.IfExp) else reading.text(node)


def class_named(cx: Interpreter, name: str, model_type: str, kind: str) -> ClassInfo | None:
    """`kind` starts the name of its module: `modeling`, `configuration` or `tokenization`."""
    if not name.isidentifier():
        return None
    package = model_type.replace("-", "_")
    if package.isidentifier():
        found = cx.class_named(f"transformers.models.{package}.{kind}_{package}", name)
        if found.frame:
            return found
    top = imports.find_static(cx, "transformers")
    exported = imports.attribute(cx, top, name) if isinstance(top, Module) else None
    return exported.cls if isinstance(exported, Class) else None


def name_for(cx: Interpreter, model_type: str, kind: str) -> str:
    return _table(cx, _PREFIXES[kind]).get(model_type, "")


def config_class(cx: Interpreter, model_type: str) -> ClassInfo | None:
    return class_named(cx, name_for(cx, model_type, "configuration"), model_type, "configuration")


def model_class(cx: Interpreter, auto: ClassInfo, model_type: str) -> ClassInfo | None:
    node = class_bodies.node_of(cx, auto)
    for statement in flatten(node.body) if node else ():
        match statement:
            case gast.Assign(targets=[gast.Name(id="_model_mapping")], value=mapping):
                name = _table(cx, f"{last_name(mapping)}_NAMES").get(model_type, "")
                return class_named(cx, name, model_type, "modeling")
    return None
