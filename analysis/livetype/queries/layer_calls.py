"""Make one run with an eye on its layers: which are called, within which, on what, and with what result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import gast

from livetype.algebra import configured, fresh
from livetype.engine.traces import Memo, Trace
from livetype.interp import budgets, cells, heap, members
from livetype.interp.findings import Finding
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import clashes
from livetype.plugins import conventions, networks
from livetype.program.semantics import Semantics
from livetype.program.states import State
from livetype.project.sources import Definition, source_of
from livetype.queries import summaries
from livetype.syntax.paths import ancestors
from livetype.types.arguments import Arguments
from livetype.values import shapes
from livetype.values.kinds import (
    NEVER,
    Bound,
    Function,
    Instance,
    Unknown,
    Value,
    const_of,
    fact_of,
    is_none,
    is_presumed,
    is_uncertain,
    options,
    tensor_of,
    text_of,
)

RAISED = "raised"  # The code of a failure that the model's own code reports.
MAX_PARTS_SHOWN = 8  # Of a tuple, a list or a dict that a layer takes or gives.
MAX_NESTING_SHOWN = 3


class CalledLayer(NamedTuple):
    name: str  # Its path from the outermost layer, or else as the call spells it. Empty for the outermost.
    type: str
    inputs: tuple[str, ...]
    output: str  # Empty if the run failed before it had one.
    parameters: int | str | None  # A formula, where sizes are symbols.
    place: Definition | None  # Its call; in a library's container, where it is made.
    layers: tuple[CalledLayer, ...]


@dataclass(eq=False)
class _Call:
    choices: list[Instance]
    site: gast.AST | None
    inputs: tuple[str, ...]
    follows_a_failure: bool = False
    output: str = ""
    ends_in_failure: bool = False
    calls: list[_Call] = field(default_factory=list)


class _NoReplay(Memo):
    """A replay would hide the calls that it stands for."""

    def add(self, trace: Trace) -> None:
        pass


class LayerWatcher(Semantics):
    """It starts from the end of a state."""

    def __init__(self, state: State) -> None:
        super().__init__(state.run.program, state.run.frame, _NoReplay(), state.read)
        budgets.limit(self)
        self._start = state
        self._open = [_Call([], None, ())]
        self._has_failed = False

    def run(self, subject: gast.AST, act: Callable[[], Value]) -> State:
        """The result is that of the new state's only root."""
        self.write((self.home.scope, cells.GUARDED), None)  # Whatever the module's last lines may raise.
        return State(self._start.run, self._start, [self.recorder.run(None, subject, act)])

    def call(self, callee: Value, passed: Arguments, /, *, checked: bool = False) -> Value:
        def act() -> Value:
            return Semantics.call(self, callee, passed, checked=checked)

        choices = [] if self.frame.in_library else self._layers_in(callee)
        return self.watch(choices, passed, act) if choices else act()

    def note(self, node: gast.AST, value: Value) -> None:
        """Other runs go on past an `assert` that fails. A model often checks its input's sizes by one."""
        super().note(node, value)
        if (constant := const_of(value)) and constant.value is False and not is_presumed(value):
            holder = next(iter(ancestors(node)[1:]), None)
            if isinstance(holder, gast.Assert) and holder.test is node:
                self.report(RAISED, "this assertion fails", node)

    def watch(self, choices: list[Instance], passed: Arguments, act: Callable[[], Value]) -> Value:
        """`act` calls one of those layers."""
        inputs = [
            *(brief(self, each) for each in passed.positional),
            *(f"{name}={brief(self, each)}" for name, each in passed.keywords if not is_none(each)),
        ]
        call = _Call(choices, self.node, tuple(inputs), self._notices_failure())
        self._open[-1].calls.append(call)
        self._open.append(call)
        try:
            result = act()
        finally:
            self._open.pop()
        call.output, call.ends_in_failure = brief(self, result), self._notices_failure() or result is NEVER
        return result

    def _notices_failure(self) -> bool:
        self._has_failed |= any(map(is_failure, self.recorder.trace.findings))
        return self._has_failed

    def _layers_in(self, callee: Value) -> list[Instance]:
        if isinstance(callee, Bound) and isinstance(callee.function, Function):
            is_entered = any(_is_same(callee.receiver, each) for each in self._open[-1].choices)
            if is_entered or callee.function.name not in conventions.CALL_METHODS:
                return []
            callee = callee.receiver
        choices = [each for each in options(callee) if not is_none(each)]
        layers = [each for each in choices if isinstance(each, Instance) and clashes.is_layer(self, each)]
        return layers if len(layers) == len(choices) else []

    def layers(self, *, up_to_failure: bool) -> tuple[CalledLayer, ...]:
        """Once the run is over, since some layers get their parameters in their first call."""
        return self._layers_of(self._open[0], "", up_to_failure)

    def _layers_of(self, parent: _Call, prefix: str, up_to_failure: bool) -> tuple[CalledLayer, ...]:
        paths = _paths_under(self, parent.choices) if parent.calls else {}
        found = []
        for call in parent.calls:
            if up_to_failure and call.follows_a_failure:
                break
            first, is_one = call.choices[0], len(call.choices) == 1
            is_listed = is_one and first.address is not None and first.address in paths
            name = paths[first.address] if is_listed else _spelling(call, parent)
            name = f"{prefix}.{name}" if prefix and name else name
            is_outermost = parent is self._open[0] and len(parent.calls) == 1
            name = "" if is_outermost else name
            found.append(
                CalledLayer(
                    name,
                    " | ".join(dict.fromkeys(each.cls.name for each in call.choices)),
                    call.inputs,
                    "" if up_to_failure and call.ends_in_failure else call.output,
                    self._parameters(first) if is_one else None,
                    self._place(call, parent),
                    self._layers_of(call, name, up_to_failure),
                )
            )
        return tuple(dict.fromkeys(found))  # A loop of unknown length is run until nothing changes.

    def _parameters(self, layer: Instance) -> int | str | None:
        state = heap.current(self, layer)
        count = networks.parameter_formula(self, state) if isinstance(state, Instance) else None
        if count == 0 and (fact := fact_of(state)) and fact.parameter_count is None:
            return None  # Some libraries keep the parameters outside the layer.
        count = configured.evaluated(count)
        return fresh.spelt(count) if isinstance(count, str) else count

    def _place(self, call: _Call, parent: _Call) -> Definition | None:
        layer, site = call.choices[0], call.site
        if site is not None and site is not parent.site and source_of(site).path.name:
            return Definition(source_of(site), site)
        made = clashes.where_made(self, layer) if parent.choices else None
        if made and made.source.path.name:
            return made
        function = own_call_method(self, layer)
        return Definition(source_of(function.node), function.node) if function else None


def is_failure(finding: Finding) -> bool:
    """One that rests on the project's defaults counts too, since this run takes them."""
    is_sure = finding.severity == "error" or finding.basis is not None
    return is_sure and not (finding.code == RAISED and finding.is_conditional)


def own_call_method(cx: Interpreter, layer: Instance) -> Function | None:
    """The user's function that a call of the layer comes down to."""
    method = members.call_method(cx, layer) if layer.cls.in_workspace else None
    function = method.function if isinstance(method, Bound) else None
    return function if isinstance(function, Function) and not function.frame.in_library else None


def _is_same(value: Value, layer: Instance) -> bool:
    return isinstance(value, Instance) and (value.address, value.cls) == (layer.address, layer.cls)


def _spelling(call: _Call, parent: _Call) -> str:
    if isinstance(call.site, gast.Call) and call.site is not parent.site:
        return clashes.name_of(call.site, call.choices[0])
    return call.choices[0].cls.name


def _paths_under(cx: Interpreter, owners: list[Instance]) -> dict[object, str]:
    """By address. Where there are several, the shortest."""
    paths: dict[object, str] = {}
    queue = [("", each) for each in owners]
    for path, owner in queue:
        for name, part in _parts(cx, owner):
            if isinstance(part, Instance) and part.address is not None and part.address not in paths:
                paths[part.address] = f"{path}.{name}" if path else name
                queue.append((paths[part.address], part))
    return paths


def _parts(cx: Interpreter, owner: Instance) -> Iterator[tuple[str, Value | None]]:
    for name in heap.field_names(cx, owner) if owner.address else ():
        if name.isidentifier():
            yield name, heap.field(cx, owner, name)
    if entries := heap.entries_of(cx, owner):
        yield from ((text, part) for key, part in entries.pairs if (text := text_of(key)))
    yield from ((str(at), part) for at, part in enumerate(heap.items_of(cx, owner) or ()))


def brief(cx: Interpreter, value: Value, depth: int = 0) -> str:
    """A tensor by its dtype and sizes, a container by its parts, and anything else by its class."""
    states = options(heap.current(cx, value))
    tensors = shapes.most_telling([tensor for each in states if (tensor := tensor_of(each))])
    kept = [each for each in states if (tensor_of(each) in tensors or not tensor_of(each))]
    return " or ".join(dict.fromkeys(_brief(cx, each, depth) for each in kept)) or "?"


def _brief(cx: Interpreter, state: Value, depth: int) -> str:
    if isinstance(state, Unknown) or is_uncertain(state):
        return "?"
    if (tensor := tensor_of(state)) and (tensor.dims is not None or tensor.dtype):
        return (tensor.dtype or "") + shapes.evaluated(tensor)
    constant = const_of(state)
    if constant is not None and isinstance(constant.value, int) and not is_presumed(state):
        return repr(constant.value)
    if isinstance(state, Instance) and depth < MAX_NESTING_SHOWN:
        items, entries = heap.items_of(cx, state), heap.entries_of(cx, state)
        if items and state.cls.is_builtin("tuple", "list"):
            listed = _listed([brief(cx, each, depth + 1) for each in items])
            return f"({listed})" if state.cls.is_builtin("tuple") else f"[{listed}]"
        if entries and entries.pairs and entries.complete:
            pairs = [
                (text_of(key) or brief(cx, key), brief(cx, each, depth + 1)) for key, each in entries.pairs
            ]
            return f"{{{_listed([f'{key}: {each}' for key, each in pairs])}}}"
    return summaries.render(cx, state)


def _listed(parts: list[str]) -> str:
    more = [f"and {len(parts) - MAX_PARTS_SHOWN} more"] * (len(parts) > MAX_PARTS_SHOWN)
    return ", ".join([*parts[:MAX_PARTS_SHOWN], *more])
