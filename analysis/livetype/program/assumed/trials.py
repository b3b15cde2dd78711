"""Call a function on assumed inputs, out of sight, and see how far it gets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import gast

from livetype.algebra.formulas import formula
from livetype.engine.traces import Trace, descendants
from livetype.interp import hooks, stepping
from livetype.interp.findings import Finding, Unpacked
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import equations, observation, sizes
from livetype.interp.rehearse.equations import Assumption, Equations
from livetype.plugins import conventions
from livetype.program.stated import declared_contexts
from livetype.types import arguments
from livetype.types.arguments import Arguments, Formal
from livetype.values import recipes
from livetype.values.facts import Fact, Tensor
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Function,
    Instance,
    Unknown,
    Value,
    is_uncertain,
    options,
    tensor_of,
)
from livetype.values.recipes import Dim

WRONG_COUNT = "unpack-count"
CLASH = "shape-mismatch"
_SIGNS_OF_A_MISFIT = (equations.MISFIT, CLASH)
_OPERATIONS = (gast.Call, gast.BinOp, gast.Subscript, gast.Attribute, gast.Compare, gast.UnaryOp)


@dataclass(frozen=True)
class Inputs:
    """Any other parameter has its default, or what the function says of it."""

    tensors: Mapping[str, Tensor] = field(default_factory=dict)
    batch: str = ""  # The axis that they share, if it must stay apart from all others.
    aliases: tuple[str, ...] = ()  # Other names for that axis. They show which inputs have been used.
    own_sizes: frozenset[str] = frozenset()  # The model's. An input may be stated in them.
    numbers: frozenset[str] = frozenset()  # The parameters that are given a float.

    def axes_of(self, name: str) -> list[str]:
        dims = (each for each in self.tensors[name].dims or () if isinstance(each, str))
        symbols = (symbol for dim in dims for symbol in sorted(formula(dim).symbols))
        return [each for each in symbols if each not in self.own_sizes and each != recipes.ANY_LEADING_SIZES]

    @cached_property
    def axes(self) -> tuple[str, ...]:
        listed = (axis for name in self.tensors for axis in self.axes_of(name))
        return tuple(dict.fromkeys([*filter(None, [self.batch]), *listed]))

    @cached_property
    def loose(self) -> frozenset[str]:
        """The axes that only a later input has, which may be 1 wherever they are broadcast."""
        first = self.axes_of(next(iter(self.tensors))) if self.tensors else []
        return frozenset(self.axes).difference(first, [self.batch], self.aliases)


@dataclass(frozen=True)
class Trial:
    inputs: Inputs
    trace: Trace
    learnt: Equations
    notes: Mapping[str, equations.AxisNotes]
    misfit: Finding | None
    returns: bool  # Some path ends with no misfit.
    is_clean: bool  # No path meets one.

    @property
    def fits(self) -> bool:
        return self.returns and self.misfit is None

    @property
    def suits(self) -> bool:
        return self.fits and self.is_clean

    @property
    def clash(self) -> Finding | None:
        return self.misfit if self.misfit and self.misfit.code == CLASH else None

    def noted(self) -> Iterator[tuple[gast.AST, Value]]:
        return (pair for trace in descendants([self.trace]) for pair in trace.facts.items())

    @cached_property
    def _results(self) -> list[tuple[gast.AST, Value]]:
        failed = self.misfit and self.misfit.node
        return [pair for pair in self.noted() if isinstance(pair[0], _OPERATIONS) and pair[0] is not failed]

    @cached_property
    def shapes(self) -> list[tuple[Dim, ...]]:
        """Those that it worked out. Their number says how far it got."""
        tensors = (
            tensor_of(each)
            for _, value in self._results
            for each in options(value)[:1]
            if not is_uncertain(each)
        )
        found = (each.dims for each in tensors if each and each.dims is not None)
        return [dims for dims in found if recipes.ANY_LEADING_SIZES not in dims]

    @cached_property
    def lost(self) -> int:
        """How many results are unknown, or are tensors of no known rank."""
        return sum(any(map(is_shapeless, options(value))) for _, value in self._results)

    @property
    def is_opaque(self) -> bool:
        """Whether a part of the model was not known, which may need another rank than the rest shows."""
        return any(
            isinstance(node, gast.Call) and isinstance(value, Unknown) for node, value in self._results
        )

    def inner_clashes(self) -> list[Finding]:
        """Those in code that may not run, such as a loop over some layers, which failed each time it did."""
        worked = {node for node, value in self.noted() if any(map(sizes.has_sizes, options(value)))}
        found = (each for trace in descendants([self.trace]) for each in trace.findings if not each.calls)
        return [each for each in found if each.code == CLASH and each.node not in worked]


def is_shapeless(value: Value) -> bool:
    if (tensor := tensor_of(value)) is not None:
        return tensor.dims is None or recipes.ANY_LEADING_SIZES in tensor.dims
    return isinstance(value, Unknown) or (
        isinstance(value, Instance) and value.cls.name in conventions.TENSOR_CLASSES
    )


class Bench:
    """One function, with the object that it is a method of."""

    def __init__(
        self,
        cx: Interpreter,
        function: Function,
        receiver: Value | None,
        library: str,
        fixed: Mapping[str, Value],
    ) -> None:
        self.cx, self.function, self.library = cx, function, library
        self._receiver, self._fixed = receiver, fixed
        listed = arguments.formals(function.node)[receiver is not None :]
        self.formals = [each for each in listed if each.kind not in ("star", "double-star")]
        self.declared = {each.name: declared_contexts.parameter(cx, function, each) for each in self.formals}
        self.steps = 0  # Of all its trials.

    def attempt(self, inputs: Inputs) -> Trial:
        cx = self.cx
        steps = cx.recorder.steps
        cx.store.push()
        trace = cx.recorder.run(None, None, lambda: self.enter(inputs, is_trial=True))
        learnt, notes, has_failed = equations.likely(cx), equations.notes(cx), equations.has_failed(cx)
        is_clean = not equations.may_have_failed(cx, trace)
        cx.store.pop()
        del cx.recorder.trace.children[trace]  # No check may read what a wrong input led to.
        self.steps += trace.cost
        cx.recorder.steps, cx.alive = steps, True
        unpacked = (each for each in trace.candidates if isinstance(each.event, Unpacked))
        # A run goes on past a wrong count, and what it then meets proves nothing.
        signs = [
            Finding(equations.MISFIT, WRONG_COUNT, each.node, each.calls, is_conditional=each.is_conditional)
            for each in unpacked
        ]
        signs += [each for each in trace.findings if each.code in _SIGNS_OF_A_MISFIT]
        misfit = next((each for each in signs if not each.is_conditional), None)
        returns = trace.result is not NEVER and not has_failed
        return Trial(inputs, trace, learnt, notes, misfit, returns, is_clean and not signs)

    def enter(self, inputs: Inputs, *, is_trial: bool) -> Value:
        cx, function, receiver = self.cx, self.function, self._receiver
        roles = conventions.AXIS_ROLES.get(self.library, conventions.with_channels_last)
        batch = inputs.batch if is_trial else ""
        equations.begin(
            cx,
            Assumption(inputs.axes, is_trial, batch, inputs.loose, inputs.own_sizes, roles),
            inputs.aliases,
        )
        given = [(each, value) for each in self.formals if (value := self._argument(each, inputs))]
        by_name = [each.kind == "keyword" or each.default is not None for each, _ in given]
        passed = Arguments(
            tuple(value for (_, value), is_named in zip(given, by_name, strict=True) if not is_named),
            tuple(
                (each.name, value) for (each, value), is_named in zip(given, by_name, strict=True) if is_named
            ),
        )
        cx.node = None
        if isinstance(receiver, Instance) and function.name in call_methods(cx, receiver):
            return cx.call(receiver, passed)
        return stepping.call(cx, function, passed.with_first(receiver) if receiver else passed)

    def _argument(self, formal: Formal, inputs: Inputs) -> Value | None:
        if tensor := inputs.tensors.get(formal.name):
            answer = observation.ask(self.cx, recipes.tensor(tensor.library, tensor.dtype, tensor.dims))
            return observation.value_of(self.cx, answer) if isinstance(answer, Fact) else UNKNOWN
        if formal.name in inputs.numbers:
            return self.cx.builtin("float")
        if formal.default is not None or formal.name in self._fixed:
            return self._fixed.get(formal.name)
        value = self.declared[formal.name]
        # Its name could be that of one of the model's own sizes.
        return self.cx.builtin("int") if self._receiver and sizes.formula_of(value) else value


def call_methods(cx: Interpreter, model: Instance) -> tuple[str, ...]:
    return ("__call__", *(plugin.call_method for plugin in hooks.of_class(cx, model.cls)))
