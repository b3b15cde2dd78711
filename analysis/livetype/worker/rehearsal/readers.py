"""What a function that reads a file would return, as a stand-in. Reads nothing."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.adapter import ARRAYS
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.support import support_for
from livetype.worker.wire import Node, make


def result_of(call: Node) -> Node | None:
    if call.op != "call":
        return None
    path = outline(call.parts[0]).path
    reader = support_for(path.partition(".")[0]).reader
    return None if reader is None else reader(path, call.parts[1], dict(call.parts[2]))


def array_recipe(dtype: str | None, dims: tuple[Any, ...] | None) -> Node:
    return make("tensor", ARRAYS, dtype, dims, "")


def instance_recipe(module: str, cls: str) -> Node:
    return make("instance", make("attr", make("import", module), cls))
