"""Keep `torch.compile` and the recorder out of each other's way. Imports no library."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from types import CodeType, FunctionType

_LAYERS = tuple(f"{__name__.partition('.')[0]}.{layer}." for layer in ("recorder", "worker"))


def exempt_recorder(worker: object, methods: Iterable[str]) -> bool:
    """It would compile the recorder's callbacks, like any frame under a model. False until it is loaded.

    The `methods` of `worker` are those that call code outside the recorder.
    """
    native = sys.modules.get("torch._C._dynamo.eval_frame")
    if native is None:
        return False
    own = [each for name, each in list(sys.modules.items()) if name.startswith(_LAYERS)]
    is_recursive = hasattr(native, "set_code_exec_strategy")  # From 2.7, what a frame calls can be exempt.
    for code in _code_in(part for module in own for part in list(vars(module).values())):
        if is_recursive:
            skip = native._FrameAction.SKIP
            native.set_code_exec_strategy(code, native._FrameExecStrategy(skip, skip))
        else:
            native.skip_code(code)
    for name in () if is_recursive else methods:
        setattr(worker, name, partial(_uncompiled, native.set_eval_frame, getattr(worker, name)))
    return True


def _uncompiled(set_hook: Callable[[object], object], work: Callable[..., object], *given: object) -> object:
    hook = set_hook(None)
    try:
        return work(*given)
    finally:
        set_hook(hook)


def is_compiled(code: CodeType) -> bool:
    """Such code has the name and the lines of its source, but binds variables at other times, or never."""
    module = sys.modules.get("torch._dynamo.utils")
    return module is not None and code in vars(module).get("orig_code_map", ())


def _code_in(parts: Iterable[object]) -> Iterator[CodeType]:
    for part in parts:
        if isinstance(part, CodeType):
            yield part
            yield from _code_in(part.co_consts)
        elif isinstance(part, (cached_property, property)):
            yield from _code_in([part.func if isinstance(part, cached_property) else part.fget])
        elif isinstance(part, (FunctionType, type)) and part.__module__.startswith(_LAYERS):
            yield from _code_in(vars(part).values() if isinstance(part, type) else [part.__code__])
