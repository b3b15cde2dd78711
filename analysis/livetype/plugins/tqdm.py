"""tqdm: a progress bar gives the items that it was given."""

from __future__ import annotations

from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values.kinds import Class, Instance, Value


@model("tqdm:tqdm", "tqdm:tqdm_asyncio", "tqdm:tqdm_notebook")
def _progress_bar(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """Most training loops draw their batches through one."""
    iterable = passed.get(0, "iterable")
    if iterable is None or not isinstance(callee, Class):
        return None
    bar = Instance(callee.cls, (), None, cx.allocate(callee.cls))
    cx.write((bar.address, cells.ITERATES), iterable)
    return bar
