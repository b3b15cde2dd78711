"""PyTorch's ways to run a model on several devices. Each gives what the model would."""

from __future__ import annotations

from livetype.interp import flow, heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import traits
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values.kinds import Class, Instance, Value

_LABELS = ("torch:DataParallel", "torch:DistributedDataParallel", "torch:FullyShardedDataParallel")


@model(*_LABELS)
def _wrap(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    inner = passed.get(0, "module")
    if not isinstance(callee, Class) or inner is None:
        return None
    traits.move(cx, inner, None)  # It moves the inputs to wherever the layers are.
    made = heap.create(cx, callee.cls, (), None)
    heap.set_field(cx, made, "module", inner)
    return made


def wrapped(cx: Interpreter, wrapper: Instance) -> Value | None:
    is_one = not wrapper.cls.in_workspace and reading.is_a(cx, wrapper, *_LABELS)
    return heap.field(cx, wrapper, "module") if is_one else None


@model("torch:spawn", "torch:start_processes")
def _spawn(cx: Interpreter, callee: Value, passed: Arguments) -> None:
    """Each process calls the function with its rank first."""
    function, given = passed.get(0, "fn"), heap.items_of(cx, passed.get(1, "args") or heap.new_tuple(cx, ()))
    if function is not None and given is not None:
        flow.maybe(cx, lambda: cx.probe(function, Arguments((cx.builtin("int"), *given))))


@model("torch:SyncBatchNorm.convert_sync_batchnorm")
def _synchronised(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """It swaps layers for others of the same sizes, and gives back the model."""
    last = passed.get(None, "module") or next(
        (each for each in passed.positional if not isinstance(each, Class)), None
    )
    return last if isinstance(last, Instance) and last.cls.in_workspace else None
