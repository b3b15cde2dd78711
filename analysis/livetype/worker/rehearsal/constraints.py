"""Works out what an operation needs of its sizes, when it fails on the usual samples.

It changes one thing at a time until the library accepts: a symbol becomes a multiple of another, or an
axis takes another size. The change that helps is a requirement, and one that cannot be met is a clash.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from livetype.algebra.formulas import Formula, can_be_equal, formula
from livetype.worker.rehearsal import failures
from livetype.worker.rehearsal.evaluation import Raised
from livetype.worker.rehearsal.outline import UNNAMED, flat_arguments, outline, stated_numbers, step_of
from livetype.worker.rehearsal.samples import Samples, samples_for, value_of
from livetype.worker.wire import Node, make

# The error usually names both sizes, so the right change is among the first few.
_MAX_EDITS = 48
_MAX_DIVISIONS = 24
_ROOMY = 8
_UNSETTLED = frozenset({"callback", "unknown", "rank", "frame", "scalar"})
_DISPLAYS = ("tuple", "list")

Attempt = Callable[[Node, Samples], "Raised | None"]


class AxisEdit(NamedTuple):
    """Another size for one axis of a tensor that the operation is given."""

    tensor: Node
    axis: int
    wanted: Formula

    @property
    def given(self) -> Formula:
        return formula(self.tensor.parts[2][self.axis] or UNNAMED)

    @property
    def is_named(self) -> bool:
        return UNNAMED not in self.given.symbols | self.wanted.symbols


class FittedQuestion(NamedTuple):
    node: Node  # The question, with sizes that fit.
    samples: Samples
    requirements: Sequence[dict[str, Any]] = ()  # The fields of each `Requirement`.
    clash: dict[str, Any] | None = None  # One that cannot be met.


def resolve(node: Node, attempt: Attempt, stand_in: Callable[[Node], Node]) -> FittedQuestion | None:
    """None if the sizes fit as they are, or if no change shows what is wrong.

    `stand_in` gives a tensor's stand-in in place of the recipe for its data, and any other recipe as it is.
    """
    shape, step = outline(node), step_of(node)
    if shape.traits & _UNSETTLED or step.op not in ("call", "operator") or node.op == "answered":
        return None
    samples = samples_for(shape.terms)
    failure = attempt(node, samples)
    if failure is None or (UNNAMED in shape.sizes and failures.rearranges(failure)):
        return None
    if failure.node is not step and (multiples := _needed_to_build(step, attempt, stand_in)):
        samples = samples.with_multiples(multiples)
        if (failure := attempt(node, samples)) is None:
            return FittedQuestion(node, samples)
    if not failures.has_real_sizes(failure):
        return None
    search = _RepairSearch(node, samples, failure, attempt)
    found = search.by_dividing() or search.by_editing() or search.by_growing()
    if found is not None or not failures.kind_of_mistake(failure):
        return found
    # A tensor with data, or in a graph, is more than its stand-in, which can serve only to show a clash.
    plain = _with_operands(node, stand_in)
    samples = samples_for(outline(plain).terms)
    found = None if plain is node else _RepairSearch(plain, samples, failure, attempt).by_editing()
    return found if found is not None and found.clash is not None else None


def _needed_to_build(
    step: Node, attempt: Attempt, stand_in: Callable[[Node], Node]
) -> Sequence[tuple[str, Formula]]:
    """A layer may want its own sizes to divide, as `GroupNorm(32, width)` does, before any input can fit."""
    layer = step.parts[0] if step.op == "call" else None
    while layer is not None and layer.op == "attr":
        layer = layer.parts[0]
    found = None if layer is None else resolve(layer, attempt, stand_in)
    return found.samples.multiples if found and found.node is layer else ()


class _RepairSearch:
    def __init__(self, node: Node, samples: Samples, failure: Raised, attempt: Attempt) -> None:
        self._node, self._samples, self._failure, self._attempt = node, samples, failure, attempt
        self._tensors = list(dict.fromkeys(_operands(step_of(node))))

    def by_dividing(self) -> FittedQuestion | None:
        if not self._samples.symbols or not failures.is_about_division(self._failure):
            return None
        even = self._samples.even_divisions()
        if even and self._attempt(self._node, samples := self._samples.with_multiples(even)) is None:
            return FittedQuestion(self._node, samples, [_divides(*each) for each in even])
        stated = [each for each in stated_numbers(step_of(self._node)) if each > 1]
        numbers = dict.fromkeys([*stated, math.prod(stated), *reversed(outline(self._node).numbers)])
        counts = [formula(each) for each in _counts(self._node)]
        divisors = [*counts, *(formula(each) for each in numbers if each > 1)]
        divisors += [one * other for one, other in itertools.combinations(divisors[:4], 2)]
        symbols = self._samples.symbols
        tries = 0
        for divisor in dict.fromkeys(divisors):
            options = [(name, divisor) for name in symbols if name not in divisor.symbols]
            working = [
                each
                for each in options
                if not self._attempt(self._node, self._samples.with_multiples([each]))
            ]
            if working:  # If any of several would do, it is only their product that must divide.
                needs = [_divides(*working[0])] if len(working) == 1 else []
                return FittedQuestion(self._node, self._samples.with_multiples(working[:1]), needs)
            if len(options) > 1 and not self._attempt(self._node, self._samples.with_multiples(options)):
                for each in list(options):
                    fewer = [other for other in options if other != each]
                    if not self._attempt(self._node, self._samples.with_multiples(fewer)):
                        options = fewer
                return FittedQuestion(self._node, self._samples.with_multiples(options))
            if (tries := tries + len(options)) >= _MAX_DIVISIONS:
                break
        return None

    def by_growing(self) -> FittedQuestion | None:
        """A kernel, an index or a `topk` needs a size that is merely large enough."""
        in_axes = {
            name for each in self._tensors for dim in each.parts[2] if dim for name in formula(dim).symbols
        }
        growing = (
            in_axes - {UNNAMED} - {name for each in _counts(self._node) for name in formula(each).symbols}
        )
        largest = max(outline(self._node).numbers, default=0)
        for factor in sorted({_ROOMY, max(_ROOMY, largest // _ROOMY + 1)}) if growing else ():
            if self._attempt(self._node, samples := self._samples.grown(growing, factor)) is None:
                return FittedQuestion(self._node, samples)
        return None

    def by_editing(self) -> FittedQuestion | None:
        is_in_groups = bool(self._samples.multiples) and failures.is_about_division(self._failure)
        if not (is_in_groups or failures.kind_of_mistake(self._failure) == "shape-mismatch") or self._works(
            []
        ):
            return None
        for edits in itertools.islice(self._candidates(), _MAX_EDITS):
            if not self._works(edits):
                continue
            for edit in list(edits):
                if len(edits) > 1 and self._works(fewer := [each for each in edits if each is not edit]):
                    edits = fewer
            # If twice the size does as well, it had only to be large enough, or a multiple.
            if not any(self._works(_with(edits, each, each.wanted * 2)) for each in edits):
                return self._resolution(edits)
        return None

    def _resolution(self, edits: list[AxisEdit]) -> FittedQuestion:
        node = _edited(self._node, edits)
        needs = []
        for edit in (each for each in edits if each.is_named):
            need = {
                "given": edit.given.dim,
                "wanted": edit.wanted.dim,
                "axis": edit.axis - len(edit.tensor.parts[2]),
            }
            if not can_be_equal(edit.given, edit.wanted):
                return FittedQuestion(self._node, self._samples, clash=need)
            needs.append(
                {
                    **need,
                    "may_broadcast": edit.wanted.dim != 1 and self._works(_with(edits, edit, formula(1))),
                }
            )
        return FittedQuestion(node, self._samples_for(node), needs)

    def _works(self, edits: Sequence[AxisEdit]) -> bool:
        node = _edited(self._node, edits)
        return self._attempt(node, self._samples_for(node)) is None

    def _samples_for(self, node: Node) -> Samples:
        samples = samples_for(outline(node).terms)
        return samples.with_multiples(each for each in self._samples.multiples if each[0] in samples.symbols)

    def _candidates(self) -> Iterator[list[AxisEdit]]:
        told = {int(each) for each in re.findall(r"\d+", str(self._failure.error))}
        numbers = self._samples.usual(0)
        sizes = [*self._samples.terms, *map(formula, reversed(outline(self._node).numbers))]
        counts = [*map(formula, _counts(self._node)), *map(formula, stated_numbers(step_of(self._node)))]
        sizes += _totals(step_of(self._node))
        if failures.rearranges(self._failure):
            sizes += [one * other for one, other in itertools.combinations(counts, 2)]
        else:  # A layer may want what its arguments multiply up to, or a number of its own.
            sizes += [formula(each) for each in sorted(told) if each > 1 and not self._samples.terms]
        sizes = [each for each in dict.fromkeys(sizes) if each.symbols or each.constant > 1]
        step = step_of(self._node)
        callee = _unwrapped(step.parts[0]) if step.op == "call" else step
        # A layer's first argument is usually the size that it takes, and for a layer 1 is no broadcast.
        first = (
            [formula(each.parts[0]) for each in flat_arguments(callee)[:1] if _is_size(each)]
            if step.op == callee.op == "call"
            else []
        )
        divided = {name for name, _ in self._samples.multiples}
        first = [each for each in map(formula, _counts(self._node)) if each.symbols & divided] or first
        sizes = list(dict.fromkeys([*first, *sizes]))
        axes = [(each, axis) for each in self._tensors for axis in reversed(range(len(each.parts[2])))]
        singles = [edit for site in axes for size in sizes if (edit := AxisEdit(*site, size)).given != size]

        def unlikeliness(edit: AxisEdit) -> tuple[int, bool, bool]:
            sides = (edit.given, edit.wanted)
            untold = sum(
                value_of(each, numbers) not in told and UNNAMED not in each.symbols for each in sides
            )
            return (
                0 if edit.wanted in first and untold else 2 * untold - 1,
                UNNAMED not in edit.given.symbols,
                not edit.given.symbols,
            )

        singles.sort(key=unlikeliness)
        likely = [each for each in singles if unlikeliness(each)[0] <= 0]
        aligned = self._aligned()
        yield from ([each] for each in likely[: _MAX_EDITS // 3])
        if len(aligned) > 1:
            yield aligned
            # All but one axis, as for a product of matrices whose inner sizes differ too.
            yield from ([each for each in aligned if each is not left] for left in aligned)
        batches = [each for each in aligned if each.axis < len(each.tensor.parts[2]) - 2]
        if batches:
            yield batches
        for each in singles:
            yield from [[each]] if each not in likely[: _MAX_EDITS // 3] else ()
            if batches and each.axis >= len(each.tensor.parts[2]) - 2 and each.tensor is batches[0].tensor:
                yield [*batches, each]

    def _aligned(self) -> list[AxisEdit]:
        """The edits that give all the tensors the same sizes, counted from the last."""
        edits = []
        for place in range(1, 1 + max((len(each.parts[2]) for each in self._tensors), default=0)):
            sites = [
                (each, len(each.parts[2]) - place) for each in self._tensors if len(each.parts[2]) >= place
            ]
            sizes = {site: formula(site[0].parts[2][site[1]] or UNNAMED) for site in sites}
            sizes = {site: size for site, size in sizes.items() if size.dim != 1}
            if sizes:
                best = min(sizes.values(), key=lambda each: (UNNAMED in each.symbols, bool(each.symbols)))
                edits += [AxisEdit(*site, best) for site, size in sizes.items() if size != best]
        return edits


def _unwrapped(layer: Node) -> Node:
    """The call that made the layer, which may since have gone through `weight_norm` or the like."""
    layer = step_of(layer)
    inner = flat_arguments(layer)[:1] if layer.op == "call" else []
    return _unwrapped(inner[0]) if inner and step_of(inner[0]).op == "call" else layer


def _totals(step: Node) -> list[Formula]:
    """Of each list of sizes, such as the parts to split an axis into."""
    lists = (each.parts for each in _parts(step) if each.op in _DISPLAYS and len(each.parts) > 1)
    sizes = (each for each in lists if all(map(_is_size, each)))
    return [sum((formula(size.parts[0]) for size in each), formula(0)) for each in sizes]


def _is_size(node: Node) -> bool:
    return (node.op == "size" and bool(node.parts[0])) or (
        node.op == "literal" and type(node.parts[0]) is int and node.parts[0] > 0
    )


def _divides(name: str, divisor: Formula) -> dict[str, Any]:
    return {"given": (formula(name) // divisor * divisor).dim, "wanted": name}


def _with(edits: Sequence[AxisEdit], one: AxisEdit, wanted: Formula) -> list[AxisEdit]:
    return [each._replace(wanted=wanted) if each is one else each for each in edits]


def _parts(step: Node) -> list[Node]:
    """The receiver of a method and the arguments, or the operands."""
    if step.op != "call":
        return list(step.inputs())
    callee = step.parts[0]
    return [*(callee.inputs() if callee.op == "attr" else ()), *list(step.inputs())[1:]]


def _operands(step: Node) -> Iterator[Node]:
    for each in _parts(step):
        if each.op == "tensor":
            yield each
        elif each.op in _DISPLAYS:
            yield from _operands(each)


def _counts(node: Node) -> list[str]:
    """The named sizes that are given as numbers, to the operation or to a layer in it."""
    found: dict[str, None] = {}
    seen, stack = set(), [node]
    while stack:
        top = stack.pop()
        if top.op == "size" and UNNAMED not in (top.parts[0] or UNNAMED):
            found[top.parts[0]] = None
        elif top not in seen and outline(top).sizes:
            seen.add(top)
            stack += top.inputs()
    return list(found)


def _edited(node: Node, edits: Sequence[AxisEdit]) -> Node:
    changed: dict[Node, list[Any]] = {}
    for edit in edits:
        size = edit.wanted.dim
        changed.setdefault(edit.tensor, list(edit.tensor.parts[2]))[edit.axis] = (
            None if size == UNNAMED else size
        )

    def edited(each: Node) -> Node:
        return (
            make("tensor", *each.parts[:2], tuple(changed[each]), each.parts[3]) if each in changed else each
        )

    return _with_operands(node, edited)


def _with_operands(node: Node, change: Callable[[Node], Node]) -> Node:
    def rebuilt(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(rebuilt, part))
        if not isinstance(part, Node):
            return part
        return make(part.op, *rebuilt(part.parts)) if part.op in _DISPLAYS else change(part)

    first, *rest = node.parts
    if node.op == "distinct":
        return make("distinct", _with_operands(first, change), *rest)
    if node.op == "call" and first.op == "attr":
        first = make("attr", rebuilt(first.parts[0]), first.parts[1])
    return make(node.op, first, *rebuilt(tuple(rest)))
