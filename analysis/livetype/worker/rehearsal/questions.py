"""One question about a recipe: the scenarios in which to look at it, and what they leave in doubt."""

from __future__ import annotations

import itertools
from typing import Any

from livetype.worker import describe
from livetype.worker.rehearsal import counterexamples, failures, sizing, stand_ins, tables
from livetype.worker.rehearsal.adapter import adapters_for
from livetype.worker.rehearsal.cache import Held
from livetype.worker.rehearsal.callbacks import CallbackStop
from livetype.worker.rehearsal.counterexamples import is_tensor_candidate
from livetype.worker.rehearsal.evaluation import Evaluator, Raised
from livetype.worker.rehearsal.exactness import (
    GUESSED,
    SHAPELESS,
    UNCOUNTED,
    UNLABELLED,
    UNRANKED,
    UNTYPED,
    VARIES,
)
from livetype.worker.rehearsal.identity import covers, module_of
from livetype.worker.rehearsal.observations import Observation, is_alike
from livetype.worker.rehearsal.outline import (
    ANY_INT,
    UNNAMED,
    arguments,
    is_open,
    method_name,
    outline,
    slot_key,
    step_of,
)
from livetype.worker.rehearsal.results import Claims, family
from livetype.worker.rehearsal.scenarios import FIRST, SECOND, SIZES, TINY, Choices, Scenario
from livetype.worker.rehearsal.search import ENOUGH, Search
from livetype.worker.rehearsal.simplification import is_call_of
from livetype.worker.rehearsal.support import combined, support_for, supports_for
from livetype.worker.wire import Node, Reply, make
from livetype.worker.words import words

_MAX_SECOND_TRIES = 30
_DEEP_RANK = 4
# A bound below the first lies within the usual stand-ins; the second keeps a scaled frame small.
_MIN_SCALE, _MAX_SCALE = 8, 2000
_CUTTING = words("getitem arange range split array_split chunk unfold narrow len")
# A size of their result is the lesser or the greater of two.
_COMPARING = words(
    "qr svd svdvals lu lstsq orth null_space diag diagonal convolve correlate fftconvolve oaconvolve"
)
# An unknown argument of these is a size, so the other sizes still hold.
_TAKE_SIZES = words("reshape view zeros ones empty full rand randn expand __call__")
_TAKE_A_SHAPE = words("reshape view reshape_as view_as")


class Question:
    def __init__(self, node: Node, evaluator: Evaluator, search: Search) -> None:
        self.node = node
        self._step = step_of(node)
        self._shape = outline(node)
        self._evaluator = evaluator
        self._search = search
        self._uncertainty = 0
        self._results: list[Observation] = []
        self._receivers: list[Observation] = []
        self._first: Held | None = None
        self._warnings: list[str] = []  # For each scenario.
        self._names_sizes = True
        self._was_refined = self._is_refined = self._is_conflated = False

    def only_describes(self, node: Node) -> bool:
        """Whether it is made of imports and of attributes of modules and classes, or names a class."""
        if node.op in ("import", "literal"):
            return True
        if node.op == "attr" and self.only_describes(node.parts[0]):
            owner = self._evaluator.evaluate(node.parts[0], self._search.scenario(FIRST, {}))
            return describe.kind_of(owner.value) in ("module", "class")
        if node.op == "operator" and node.parts[0] == "getitem":
            return node.parts[1].parts[-1:] == ("__mro__",) and all(map(self.only_describes, node.parts[1:]))
        return is_call_of("builtins.type", node) and self.only_describes(node.parts[1][0])

    def _solutions(self) -> list[Choices]:
        found = self._search.solve(self.node)
        if found.failure is not None:
            raise found.failure
        if not found.is_complete:
            self._uncertainty |= SHAPELESS | UNRANKED | UNTYPED | GUESSED
        return found.choices

    def fact(self) -> Reply:
        solutions = self._solutions()[:ENOUGH]
        confirmed: set[Any] = set()
        for choices in solutions:
            try:
                self._observe(self._search.scenario(FIRST, choices))
            except Raised:
                if choices is solutions[-1] and not self._results:
                    raise
                continue
            if self._uncertainty & VARIES and family(self._results[-1]) not in confirmed:
                self._confirm(choices)
                confirmed = {family(each) for each in self._results if each.scenario.index == SECOND}
        self._vary_dtypes(solutions[0])
        self._vary_ranks(solutions[0])
        self._uncertainty |= counterexamples.doubts(self._step, self._results, self._open_slots(), self._look)
        if "unknown" in self._shape.traits and not self._trusts_sizes(solutions):
            self._uncertainty |= SHAPELESS | UNRANKED | UNTYPED
        if self._shape.traits & {"dtype", "unknown"} and any(
            each.takes_any_labels for each in supports_for(self._shape.packages)
        ):
            self._uncertainty |= UNTYPED  # Labels may be anything.
        if "rank" in self._shape.traits and len({family(each) for each in self._results}) > 1:
            self._uncertainty |= SHAPELESS | UNRANKED
        if self._takes_an_unknown_shape():
            self._uncertainty |= SHAPELESS | UNRANKED
        if any(choices.get(SIZES) == ("pin", "all", 1) for choices in solutions):
            self._uncertainty |= SHAPELESS
        return self._reply()

    def _observe(self, scenario: Scenario) -> None:
        held = self._evaluator.evaluate(self.node, scenario)
        adapters = adapters_for(self._shape.packages)
        self._first = self._first or held
        self._warnings.append(held.warning)
        self._uncertainty |= held.uncertainty
        try:
            self._results.append(Observation(held.value, scenario, adapters))
            if held.changed and self._step.op in ("call", "operator"):
                self._receivers.append(Observation(held.receiver, scenario, adapters))
        except Exception as error:  # Library code: lengths, keys and shapes are properties.
            raise Raised(self.node, error) from None

    def _confirm(self, choices: Choices) -> None:
        """Look again with other sizes and data. A result seen in one scenario only is claimed as a class."""
        try:
            self._observe(self._search.scenario(SECOND, choices))
        except Raised as raised:
            adjustments = self._search.adjustments(self._step, [raised])
            for adjustment in itertools.islice(adjustments, _MAX_SECOND_TRIES):
                if self._observes(self._search.scenario(SECOND, {**choices, **adjustment})):
                    break
        except CallbackStop:
            if not self._shape.sizes:
                raise
        else:
            if self._search.samples.symbols and SIZES not in choices and not self._was_refined:
                self._refine(choices)
        is_elementwise = self._step.op == "operator" and self._step.parts[0] != "getitem"
        may_mislead = _has_fixed_size(self._results[-1]) or self._compares() or self._cuts()
        if self._shape.sizes and not is_elementwise and may_mislead:
            tiny = self._search.scenario(TINY, choices)
            # A formula may come to 1 there, which splits into fewer parts than any real size does.
            self._probe(tiny, keeps_length=any(tiny.size(each) < 2 for each in self._shape.terms))
            if scale := self._telling_scale():
                scaled = self._search.scenario(SECOND, {**choices, SIZES: ("scale", scale)})
                is_past = SIZES not in choices and self._probe(scaled) and scale < _MAX_SCALE
                # A slice longer than any stand-in leaves a size as it was, though the real one may be cut.
                self._names_sizes &= is_past or not self._cuts()
            if SIZES not in choices and UNNAMED in self._shape.sizes and self._has_unstated_size():
                apart = [{**choices, SIZES: ("apart", kind)} for kind in ("int", "axes")]
                worked = [self._probe(self._search.scenario(SECOND, each)) for each in apart]
                self._is_conflated |= not any(worked)

    def _open_slots(self) -> dict[str, Node]:
        """The step's operands that have several candidates, by their keys among the choices."""
        step = self._step
        if step.op not in ("call", "operator"):
            return {}
        slots = {slot_key(step, slot): each for slot, each in arguments(step) if is_open(each)}
        inner = [
            part for each in step.inputs() if each.op in ("attr", "tuple", "list") for part in each.inputs()
        ]
        return slots | {each.key: each for each in inner if is_open(each)}

    def _look(self, choices: Choices) -> Observation | None:
        """It leaves no trace in the claims."""
        scenario = self._search.scenario(FIRST, choices)
        try:
            value = self._evaluator.evaluate(self.node, scenario).value
            return Observation(value, scenario, adapters_for(self._shape.packages))
        except (Raised, CallbackStop):
            return None

    def _vary_dtypes(self, choices: Choices) -> None:
        """The few stand-ins whose sizes fit may share a dtype by chance."""
        seen = {each.view and each.view.dtype for each in self._results}
        alike = {
            slot: stand_ins.with_another_dtype(each)
            for slot, each in choices.items()
            if is_tensor_candidate(each) and seen == {each[2]}
        }
        if alike:
            self._observes(self._search.scenario(FIRST, {**choices, **alike}))

    def _vary_ranks(self, choices: Choices) -> None:
        """Stand-ins with few axes fit most easily, and would hide that more axes broadcast."""
        deep = {slot: (*each[:3], _DEEP_RANK) for slot, each in choices.items() if is_tensor_candidate(each)}
        ranks = {_rank(each) for each in self._results}
        if not deep or len(ranks) > 1 or None in ranks or not self._shape.traits & {"rank", "scalar"}:
            return
        for size in (1, *self._shape.numbers[-_DEEP_RANK:]):
            results, receivers = len(self._results), len(self._receivers)
            if self._observes(self._search.scenario(FIRST, {**choices, **deep, SIZES: ("pin", "all", size)})):
                if _rank(self._results[-1]) in (*ranks, None):
                    del self._results[results:], self._receivers[receivers:]
                elif size != 1:  # Any of its sizes may have come from that number.
                    self._uncertainty |= SHAPELESS | UNRANKED
                return

    def _has_unstated_size(self) -> bool:
        """One that may be fixed only because all unnamed sizes are given one number, as their ratio is."""
        return (
            self._step.op in ("call", "operator")
            and self._results[-1].view is not None
            and (_counts_the_unnamed(self._step) or bool({*(self._results[-1].view.dims or ())} & {0, 1}))
        )

    def _refine(self, choices: Choices) -> None:
        def observe(place: int) -> bool:
            return self._probe(self._search.scenario(SECOND, choices, place), keeps_length=True)

        self._was_refined = True
        self._is_refined = sizing.refine(self._results, observe, self._search.samples, self._shape)

    def _telling_scale(self) -> int:
        """A factor for the stand-ins' sizes that takes them past the numbers in the call, or else 0.

        To the usual stand-ins `x[100:]` is always empty, and a stride of 100 always leaves one item.
        """
        if self._cuts():
            bound = min(max(self._shape.numbers, default=0), _MAX_SCALE)
            return bound if bound >= _MIN_SCALE else 0
        if self._compares():
            return 1 + min(max(self._shape.numbers, default=0), _MAX_SCALE) // _MIN_SCALE
        if self._step.op == "call" and covers(combined().has_thresholds, outline(self._step.parts[0]).path):
            return 1 + _MAX_SCALE // _MIN_SCALE
        view = self._results[0].view
        if self._step.op != "call" or view is None or not {0, 1} & {*(view.dims or ())}:
            return 0
        known = [shape for shape in map(outline, self._step.inputs()) if not shape.sizes]
        stride = min(max((number for shape in known for number in shape.numbers), default=0), _MAX_SCALE)
        return 1 + stride // _MIN_SCALE if stride >= _MIN_SCALE else 0

    def _compares(self) -> bool:
        return self._step.op == "call" and method_name(self._step) in _COMPARING

    def _cuts(self) -> bool:
        step = self._step
        name = step.parts[0] if step.op == "operator" else method_name(step)
        return name in _CUTTING and any(
            outline(each).numbers for _, each in arguments(step)[name == "getitem" :]
        )

    def _probe(self, scenario: Scenario, *, keeps_length: bool = False) -> bool:
        """A scenario of extreme sizes can take back a size, but cannot add a class or a rank."""
        results, receivers = len(self._results), len(self._receivers)
        if not self._observes(scenario):
            return False
        earlier, latest = self._results[-2:]
        if is_alike(earlier, latest) and not (keeps_length and earlier.length != latest.length):
            return True
        del self._results[results:], self._receivers[receivers:]
        return False

    def _observes(self, scenario: Scenario) -> bool:
        try:
            self._observe(scenario)
        except (Raised, CallbackStop):
            return False
        return True

    def _trusts_sizes(self, solutions: list[Choices]) -> bool:
        """Whether the candidates for an unknown argument were varied enough to show what depends on it."""
        step = self._step
        if step.op in ("attr", "nth", "element"):
            return True
        callee = step.parts[0] if step.op == "call" else None
        name = "" if callee is None else callee.parts[1] if callee.op == "attr" else "__call__"
        ranks = {each[3] for choices in solutions for each in choices.values() if is_tensor_candidate(each)}
        is_direct = any(each.op == "unknown" or "unknown" in outline(each).traits for each in step.inputs())
        return name in _TAKE_SIZES or (len(ranks) > 1 and step.op == "call") or not is_direct

    def _takes_an_unknown_shape(self) -> bool:
        """Only a flat stand-in is easily made to hold the right number of items."""
        given = (
            [each for _, each in arguments(self._step)] if method_name(self._step) in _TAKE_A_SHAPE else []
        )
        return len(given) == 1 and is_open(given[0]) and given[0] is not ANY_INT

    def _reply(self) -> Reply:
        first = self._first
        assert first is not None
        is_adjusted = any(
            each.scenario.choices.get(SIZES, ("apart",))[0] != "apart" for each in self._results
        )
        claims = Claims(self._step, self._uncertainty, self._search.columns, is_adjusted=is_adjusted)
        claims.names_sizes, claims.is_refined = self._names_sizes, self._is_refined
        claims.placement = {"device": first.device, "memory": first.memory}
        claims.is_conflated = self._is_conflated
        claims.cuts = self._cuts() or self._compares()
        receiver = _receiver_of(self._step)
        if first.was_called and self._step.op == "call" and self._step.parts[0].op == "attr":
            receiver = None  # In `graph.degree(1)` it is the view that is called, and not the graph.
        is_receiver = receiver is not None and first.value is first.receiver and first.value is not None
        is_changed = receiver is not None and bool(self._receivers) and not self._repeats(receiver)
        afterwards = make("after", self.node) if is_changed or receiver is None else receiver
        fact = claims.fact(self._results, afterwards if is_receiver else self.node)
        if self._step.op == "call" and first.receiver is None and self._constructs(first):
            fact.pop("guessed", None)
        if first.changed_arguments:
            fact["changes_arguments"] = True
        if is_receiver:
            fact["is_receiver"] = True
        if first.warning and not self._shape.choices and not self._uncertainty & (SHAPELESS | GUESSED):
            fact["warning"] = failures.common_words(self._warnings)
        if is_changed:
            changed = claims.fact(self._receivers, afterwards)
            if changed["recipe"] is not receiver:
                fact["changed"] = changed
        if first.others:
            adapters, scenario = adapters_for(self._shape.packages), self._results[0].scenario
            fact["others"] = [
                claims.fact([Observation(each, scenario, adapters)], make("other", self.node, place))
                for place, each in enumerate(first.others)
            ]
        return fact

    def _constructs(self, held: Held) -> bool:
        return outline(self._step.parts[0]).path.endswith("." + type(held.value).__name__)

    def _repeats(self, receiver: Node) -> bool:
        """Whether the receiver has had this very change, and having it again would tell nothing new."""
        if not self._uncertainty & VARIES and self._step.op == "call":
            return False
        is_loose = self._uncertainty & UNCOUNTED and self._uncertainty & SHAPELESS
        action = _action_of(self._step)
        if not is_loose and action[0] not in ("fit", "partial_fit", "setitem", "setattr"):
            return False
        earlier: Node | None = receiver
        while earlier is not None and earlier.op == "after":
            change = step_of(earlier.parts[0])
            if _action_of(change) == action:
                return True
            earlier = _receiver_of(change) if is_loose else None
        return False

    def specimen(self, index: int) -> Any:
        held = self._evaluator.evaluate(self.node, self._search.scenario(index, self._solutions()[0]))
        self._uncertainty |= held.uncertainty
        value = held.value
        for adapter in adapters_for(self._shape.packages) if not self._shape.path else ():
            value = adapter.specimen(value)
        return value

    def members(self) -> Reply:
        value = self.specimen(FIRST)
        reply = describe.members(value)
        unlisted = support_for(module_of(type(value)).partition(".")[0]).unlisted_members
        if unlisted is not None and (fields := dict.fromkeys(unlisted(value), "variable")):
            reply["own"].update(fields)
            return reply
        has_tables = tables.tables_among(self._shape.packages) is not None
        names = {name for name in reply["own"] if tables.MARK not in name}
        if self._uncertainty & UNLABELLED and has_tables:
            names = {name for name in names if name.startswith("_")}
        elif self._uncertainty & VARIES and names:
            try:
                names &= describe.members(self.specimen(SECOND))["own"].keys()
            except Raised:
                names = names if not has_tables else set()
            names -= {*self._search.columns} - tables.known_columns(self.node)
        reply["own"] = {name: kind for name, kind in reply["own"].items() if name in names}
        return reply

    def failure(self, raised: Raised) -> Reply:
        reply = failures.reply_for(raised)
        if raised.node is not self._step:
            is_an_input_missing = reply["reason"] == "missing" and not self._shape.path
            return {**reply, "reason": "raised"} if is_an_input_missing else reply
        kind = failures.suspected_mistake(raised)
        if kind is None or not self._search.solve(self.node).is_complete:
            return {**reply, "may_be_mistake": failures.kind_of_mistake(raised)}
        again = raised
        if raised.uncertainty & VARIES:
            try:
                self._evaluator.evaluate(self.node, self._search.scenario(SECOND, {}))
                return reply
            except Raised as second:
                again = second
            except CallbackStop:
                return reply
        message = failures.common_message(raised, again)
        return reply if message is None else {**reply, "message": message, "mistake": kind}


def _rank(observation: Observation) -> int | None:
    return None if observation.view is None or observation.view.dims is None else len(observation.view.dims)


def _receiver_of(step: Node) -> Node | None:
    if step.op == "operator":
        return step.parts[1]  # type: ignore[no-any-return]
    if step.op != "call":
        return None
    callee: Node = step.parts[0]
    return callee.parts[0] if callee.op == "attr" else callee


def _action_of(step: Node) -> tuple[Any, ...]:
    """A call or an operator, less its receiver."""
    if step.op == "operator":
        return step.parts[0], *step.parts[2:]
    callee = step.parts[0]
    return callee.parts[1] if callee.op == "attr" else "__call__", *step.parts[1:]


def _counts_the_unnamed(step: Node) -> bool:
    """Whether a number that is not known is among the arguments."""
    shapes = [outline(each) for _, each in arguments(step) if each.op != "tensor"]
    return any(UNNAMED in each.sizes and each.traits & {"scalar", "inner size", "unknown"} for each in shapes)


def _has_fixed_size(observation: Observation) -> bool:
    if observation.view is not None:
        return any(
            size is not None and size != observation.scenario.size(None)
            for size in observation.view.dims or ()
        )
    return (
        observation.length is not None
        or observation.cls is int
        or (bool(observation.table) and not observation.scenario.columns)
    )
