"""Runs one allowed step under its libraries' rules, and works out what it changed and what it is worth."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from livetype.worker.rehearsal import exactness, layouts, tables
from livetype.worker.rehearsal.adapter import Adapter, Declined, Proceed, Step, as_written
from livetype.worker.rehearsal.cache import (
    Held,
    Lease,
    fingerprint,
    inherited_leases,
    is_immutable,
    uncertainty_of,
)
from livetype.worker.rehearsal.exactness import (
    DATA_DEPENDENT,
    INVENTED,
    MADE_UP,
    OF_THIS_PROCESS,
    SHAPELESS,
    UNCOUNTED,
    UNLABELLED,
)
from livetype.worker.rehearsal.identity import Identity, module_of
from livetype.worker.rehearsal.policy import is_mutator
from livetype.worker.rehearsal.randomness import RandomSources, is_random_source
from livetype.worker.rehearsal.support import all_libraries, combined, support_for
from livetype.worker.words import matcher, words

_ASSIGNMENTS = frozenset({"setitem", "delitem", "setattr"})
# Arithmetic on unknown sizes whose result is still a multiple of one, or else differs between scenarios.
_FAITHFUL_TO_SIZES = exactness.STRUCTURAL | {"getitem", "add", "mul", "iadd", "imul", "int", "prod", "item"}
_grows = matcher(
    words("""
    add add_* append* extend* insert update remove* discard pop* put* push* write* setitem
""")
)
_always_changes = matcher(
    words("""
    pop* write* read* seek create_* require_* add_* send __next__ setdefault
""")
)


class StepRunner:
    """The adapters' contexts. A proxy's answer is evaluated inside a step, where they are already entered."""

    def __init__(self) -> None:
        self._entered: list[Adapter] = []
        self._randomness = RandomSources()

    @contextlib.contextmanager
    def under(self, adapters: Sequence[Adapter]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for adapter in adapters:
                if adapter.is_dataless and adapter not in self._entered:
                    self._entered.append(adapter)
                    stack.callback(self._entered.remove, adapter)
                    stack.enter_context(adapter.context())
            yield

    def run(
        self,
        step: Step,
        who: Identity,
        receiver: Held | None,
        inputs: Sequence[Held],
        adapters: Sequence[Adapter],
        *,
        has_sizes: bool,
    ) -> Held:
        """`inputs` are all the values involved, `receiver` among them."""
        watched = [each for each in inputs if each.leases and _may_change(step, each, receiver)]
        before = [fingerprint(each.value, adapters) for each in watched]
        may_draw = step.op == "call" and not support_for(step.package).is_framework
        if may_draw:
            self._randomness.reset(step.seed)
        proceed = functools.partial(_under_its_rule, proceed=Step.run)
        for adapter in reversed(adapters):
            proceed = functools.partial(adapter.perform, proceed=proceed)
        try:
            with self.under(adapters):
                result = proceed(step)
        finally:
            for support in all_libraries().values():
                if support.after_any_step is not None:
                    support.after_any_step()
            step.invented |= may_draw and self._randomness.were_drawn_on(step)
            altered = [
                each
                for each, marks in zip(watched, before)
                if not (each is receiver and step.changes_receiver is False)
                and fingerprint(each.value, adapters) != marks
            ]
            for each in altered:
                each.withdraw()
            for each in inputs:
                if step.op != "attr" and isinstance(each.value, Iterator):
                    each.withdraw(alone=True)
        changed = receiver is not None and _has_changed(step, receiver, result, receiver in altered)
        if changed and receiver is not None:
            receiver.withdraw()
        for adapter in adapters:
            if (plain := adapter.plain(result)) is not None:
                result, step.invented = plain, True
        uncertainty = _uncertainty(step, who, inputs, result, adapters, has_sizes)
        if changed and uncertainty & INVENTED and _grows(step.name) and not _keeps_its_shape(step, adapters):
            uncertainty |= DATA_DEPENDENT
        uncertainty = layouts.judged(step, inputs, result, uncertainty)
        if result is None and not changed and _none_proves_nothing(step, uncertainty):
            raise Declined("other data may give something other than None")
        held = Held(result, uncertainty, _leases(result, changed, inputs, adapters))
        held.receiver, held.others = step.receiver, step.others
        held.changed_arguments = any(each is not receiver for each in altered)
        held.device, held.memory = step.device, step.memory
        held.was_called = step.name == "__call__"
        held.changed = changed and not support_for(step.package).drifts
        return held


def _under_its_rule(step: Step, proceed: Proceed) -> Any:
    for support in all_libraries().values():
        if support.before_any_step is not None:
            support.before_any_step(step)
    return (support_for(step.package).rule or as_written)(step, proceed)


def _may_change(step: Step, held: Held, receiver: Held | None) -> bool:
    """Whether comparing its state is worth the time."""
    if step.op == "attr" or support_for(module_of(type(held.value)).partition(".")[0]).ignores_changes:
        return False
    return step.op == "call" and not (held is not receiver and step.package == "builtins")


def _has_changed(step: Step, receiver: Held, result: Any, differs: bool) -> bool:
    if step.changes_receiver is not None:
        return step.changes_receiver
    if step.op == "attr" or not receiver.leases or support_for(step.package).ignores_changes:
        return False
    if step.op == "operator":
        return step.name in _ASSIGNMENTS or (step.name.startswith("i") and result is receiver.value)
    if is_random_source(receiver.value):
        return False
    if differs or step.kwargs.get("inplace") is True:
        return True
    # The state of a compiled object cannot be seen, so go by the method's name.
    if result is receiver.value:
        return bool(is_mutator(step.name)) or (step.name.endswith("_") and step.name != "__call__")
    if result is None:
        return bool(is_mutator(step.name))
    return bool(_always_changes(step.name)) and type(result) is not type(receiver.value)


def tensor_adapter(value: Any, adapters: Sequence[Adapter]) -> Adapter | None:
    return next((adapter for adapter in adapters if adapter.view(value) is not None), None)


def _keeps_its_shape(step: Step, adapters: Sequence[Adapter]) -> bool:
    is_table = layouts.layout_of(step.receiver) is not None or bool(tables.table_kind(step.receiver))
    return (
        is_table
        or support_for(step.package).is_framework
        or tensor_adapter(step.receiver, adapters) is not None
    )


def _none_proves_nothing(step: Step, uncertainty: int) -> bool:
    if support_for(step.package).drifts:
        return step.op == "attr" or not is_mutator(step.name)
    return bool(uncertainty & UNCOUNTED) and step.name not in _ASSIGNMENTS


def _uncertainty(
    step: Step,
    who: Identity,
    inputs: Sequence[Held],
    result: Any,
    adapters: Sequence[Adapter],
    has_sizes: bool,
) -> int:
    uncertainty, name = uncertainty_of(inputs), step.name
    if uncertainty & INVENTED:
        adapter = tensor_adapter(result, adapters)
        knows_its_sizes = support_for(step.package).is_framework and name not in ("filter", "arange")
        if not knows_its_sizes and exactness.depends_on_data(step, who):
            uncertainty |= DATA_DEPENDENT
        if exactness.names_columns_by_data(name):
            uncertainty |= UNLABELLED
        if name in exactness.PARSERS and uncertainty & UNCOUNTED and not support_for(who.package).tables:
            raise Declined("the result depends on a text that is not known")
        if name in exactness.DTYPE_DEPENDS_ON_DATA:
            uncertainty |= exactness.UNTYPED
        if step.structural or (adapter is None and _is_structural(step, result, uncertainty, adapters)):
            uncertainty &= ~INVENTED
    if (
        has_sizes
        and step.op != "attr"
        and isinstance(result, (int, float, str))
        and name not in _FAITHFUL_TO_SIZES
    ):
        uncertainty |= INVENTED
    if step.invented or name in exactness.UNINITIALISED or is_random_source(result):
        uncertainty |= MADE_UP
    if step.data_dependent:
        uncertainty |= DATA_DEPENDENT
    if step.unlabelled:
        uncertainty |= UNLABELLED
    if step.guessed:
        uncertainty |= exactness.OPAQUE
    if exactness.asks_the_process(name, step.args, result) or exactness.asks_the_machine(step, who, result):
        uncertainty |= OF_THIS_PROCESS
    if support_for(step.package).drifts and not isinstance(result, type):
        uncertainty |= (
            INVENTED | UNCOUNTED | (SHAPELESS if step.op == "attr" or name.startswith("get") else 0)
        )
    if name in ("list", "tuple", "iter", "pop", "join") and any(type(each.value) is set for each in inputs):
        uncertainty |= INVENTED  # The order of a set differs from process to process.
    return uncertainty


def _is_structural(step: Step, result: Any, uncertainty: int, adapters: Sequence[Adapter]) -> bool:
    if tables.table_kind(result):
        return False
    subject = step.receiver if step.receiver is not None else next(iter(step.args), None)
    is_tensor = tensor_adapter(subject, adapters) is not None
    if step.name in exactness.STRUCTURAL:
        return not uncertainty & (SHAPELESS if is_tensor else SHAPELESS | UNCOUNTED)
    is_option = step.op == "attr" and step.package in combined().keeps_options and not step.name.endswith("_")
    return (
        is_option
        and not is_tensor
        and type(result) in (int, float, bool, tuple)
        and not uncertainty & UNCOUNTED
    )


def _leases(
    result: Any, changed: bool, inputs: Sequence[Held], adapters: Sequence[Adapter]
) -> tuple[Lease, ...]:
    if not changed:
        if is_immutable(result):
            return ()
        adapter = tensor_adapter(result, adapters)
        is_view = adapter is not None and not adapter.is_dataless and result.base is not None
        owns_objects = adapter is not None and not adapter.is_dataless and result.dtype.hasobject
        is_input = any(result is each.value for each in inputs)
        if (adapter is not None or tables.table_kind(result)) and not (is_view or owns_objects or is_input):
            return (Lease(),)
    # A node of a Keras graph must stay one object, however the models built on it change.
    sharing = [each for each in inputs if each.value is result or not _is_graph_node(each.value, adapters)]
    return (Lease(), *inherited_leases(sharing))


def _is_graph_node(value: Any, adapters: Sequence[Adapter]) -> bool:
    adapter = tensor_adapter(value, adapters)
    return adapter is not None and adapter.is_dataless and not adapter.can_stand_in(value)
