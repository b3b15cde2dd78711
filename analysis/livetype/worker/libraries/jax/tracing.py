"""A trace that never ends, on each of the two designs that JAX has had for tracing."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator
from typing import Any

from jax._src import core, source_info_util
from jax._src.interpreters import partial_eval


class EndlessTrace:
    def __init__(self) -> None:
        self._trace = partial_eval.DynamicJaxprTrace(None)
        self._takes_source = len(inspect.signature(self._trace.new_arg).parameters) > 1

    def tracer(self, array: Any) -> Any:
        return self._trace.new_arg(array, *[source_info_util.new_source_info()] * self._takes_source)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        try:
            with core.set_current_trace(self._trace):
                yield
        finally:
            frame = self._trace.frame
            frame.invars.clear()
            if hasattr(frame, "tracers"):  # `invalidate` would end them all.
                frame.eqns.clear()
            else:
                self._trace.invalidate()  # This only drops the recorded equations.


class StackedTrace:
    """Before JAX 0.4.36, traces lie on a stack, and a tracer is valid only while its own is there."""

    def __init__(self) -> None:
        self._stack = core.thread_local_state.trace_state.trace_stack
        self._main = core.MainTrace(self._stack.next_level(), partial_eval.DynamicJaxprTrace)
        self._main.jaxpr_stack = (partial_eval.JaxprStackFrame(),)
        self._main.source_info = "a rehearsal"

    def tracer(self, array: Any) -> Any:
        return self._main.with_cur_sublevel().new_arg(array)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        stack = self._stack
        dynamic, stack.dynamic = stack.dynamic, self._main
        stack.push(self._main)
        core._update_thread_local_jit_state(stack.dynamic)
        try:
            yield
        finally:
            stack.pop()
            stack.dynamic = dynamic
            core._update_thread_local_jit_state(dynamic)
            self._main.jaxpr_stack[0].eqns.clear()
            self._main.jaxpr_stack[0].invars.clear()


def endless_trace() -> EndlessTrace | StackedTrace:
    return EndlessTrace() if hasattr(core, "set_current_trace") else StackedTrace()
