"""A script that imports one model of a folder by name would do to any other just what it does to that one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import gast

from livetype.engine.traces import descendants
from livetype.flow.tables import FlowTables, Place
from livetype.interp import imports
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.plugins import conventions
from livetype.program.states import State
from livetype.program.tables.states import place_of
from livetype.types import arguments
from livetype.types.arguments import Arguments


def in_its_place(
    script: State, tables: FlowTables, wanted: Iterable[Place]
) -> Iterator[tuple[State, gast.AST | None]]:
    """A run of each model among those places, with the script's call that led to its namesake."""
    calls: dict[tuple[Path, str], Call] = {}
    for trace in descendants(script.roots):
        if isinstance(trace.key, Call) and (place := place_of(trace.key.function.node))[0] in tables.files:
            calls.setdefault((Path(place[0]).parent, place[1]), trace.key)
    for path, name in wanted:
        owner, _, method = name.rpartition(".")
        folder = Path(path).parent
        made = calls.get((folder, f"{owner}.__init__"))
        called = next(
            filter(None, (calls.get((folder, f"{owner}.{each}")) for each in conventions.CALL_METHODS)), None
        )
        is_whole = method in ("__init__", *conventions.CALL_METHODS) and owner.isidentifier()
        if is_whole and made and called and place_of(made.function.node)[0] != path:
            state = _run(script, tables.files[path].module, owner, made, called)
            yield state, script.site_leading_to(called.function.node)


def _run(script: State, module_name: str, class_name: str, made: Call, called: Call) -> State:
    def act(cx: Interpreter) -> None:
        module = imports.find_static(cx, module_name)
        if cls := module and imports.attribute(cx, module, class_name):
            cx.call(cx.call(cls, _required(made)), _required(called))

    return script.then((in_its_place, module_name, class_name), called.function.node.chunk, act)


def _required(call: Call) -> Arguments:
    """Each model has defaults of its own."""
    pairs = list(zip(arguments.formals(call.function.node), call.values, strict=True))[1:]
    return Arguments(
        tuple(
            value
            for formal, value in pairs
            if formal.default is None and formal.kind in ("positional", "either")
        )
    )
