"""Turns what was observed of a value in several scenarios into a fact, which claims what they agree on."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from livetype.worker.describe import class_recipe, describe, describe_class
from livetype.worker.rehearsal import sizing, table_certainty, table_claims, tables
from livetype.worker.rehearsal.adapter import ARRAYS, SCALAR, Dim, adapters_for
from livetype.worker.rehearsal.exactness import (
    GUESSED,
    INVENTED,
    MADE_UP,
    OPEN,
    SHAPELESS,
    UNCOUNTED,
    UNLABELLED,
    UNRANKED,
    UNTYPED,
    VARIES,
)
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.observations import SCALARS, Observation
from livetype.worker.rehearsal.outline import (
    ANY_INT,
    ANY_RANK,
    UNNAMED,
    flat_arguments,
    method_name,
    outline,
    stated_numbers,
)
from livetype.worker.rehearsal.scenarios import SIZES, Scenario
from livetype.worker.rehearsal.support import support_for
from livetype.worker.wire import Node, Reply, make

# More classes than this say nothing useful about a value or a container's contents.
_MAX_CLASSES = 4
_HAND_ON_A_TABLE = frozenset({"pipe", "assign"})
_RESHAPES = frozenset({"reshape", "view"})


def _agreed(values: Iterable[Any]) -> Any:
    first, *rest = values
    return first if all(each == first for each in rest) else None


def _with_settings(step: Node) -> list[Node]:
    """A call's arguments, and those that made the layer that it calls."""
    return [*flat_arguments(step), *_with_settings(step.parts[0])] if step.op == "call" else []


class Claims:
    """Describes the result of one question."""

    def __init__(
        self, question: Node, uncertainty: int, clues: Sequence[str] = (), *, is_adjusted: bool = False
    ) -> None:
        self._question = question
        self._shape = outline(question)
        self._uncertainty = uncertainty
        self._clues = clues
        self.names_sizes = True
        self.is_refined = False  # Irregular sizes were tried.
        self.is_conflated = False  # It worked only while all unnamed sizes had one number.
        self.cuts = False  # The operation may cut a size short.
        self.placement: dict[str, str] = {}  # What the step says of all its results.
        # A size worked out from stand-ins that were bent to fit says nothing; one that is stated does.
        self._stated: list[int] | None = None
        if is_adjusted and method_name(question) in _RESHAPES:
            self._stated = stated_numbers(question)

    def fact(self, observations: Sequence[Observation], recipe: Node) -> Reply:
        """The first class that the value has, with any others."""
        groups: dict[Any, list[Observation]] = {}
        for observation in observations:
            groups.setdefault(family(observation), []).append(observation)
        if len(groups) == 1:
            return self._fact(observations, recipe)
        has_open_dtype = len({each.view.dtype for each in observations if each.view}) > 1
        facts = []
        for base, group in list(groups.items())[:_MAX_CLASSES]:
            facts.append(self._fact(group, part := make("as", recipe, type(group[0].value).__name__)))
            is_one_class = len({each.cls for each in group}) == 1
            if has_open_dtype and is_one_class and group[0].view and group[0].view.flavour == SCALAR:
                facts[-1]["cls"] = describe_class(base, part)  # Its own class is one stand-in's dtype.
        first, *others = facts
        return {**first, "others": others, "guessed": first.get("guessed") or "frame" in self._shape.traits}

    def _fact(self, observations: Sequence[Observation], recipe: Node) -> Reply:
        first = observations[0]
        uncertainty = self._uncertainty_given(observations)
        fact = describe(first.value, recipe)
        if first.kind != "instance":
            return fact
        cls = next(
            base for base in first.cls.__mro__ if all(issubclass(each.cls, base) for each in observations)
        )
        if cls is not type(first.value):
            fact["cls"] = describe_class(cls, recipe)
        if "table" in self._shape.traits and uncertainty & INVENTED:
            uncertainty |= table_claims.doubt_of_sample(first, self._question)
        if uncertainty & GUESSED:
            fact["guessed"] = True
        if cls in SCALARS:
            self._add_scalar(fact, observations, uncertainty)
            return fact
        if first.view is not None:
            self._add_tensor(fact, observations, uncertainty)
        elif first.length is not None:
            self._add_contents(fact, observations, uncertainty)
        if first.placement is not None:
            agreed = {
                name: _agreed((each.placement or {}).get(name) for each in observations)
                for name in first.placement
            }
            fact["placement"] = {**self.placement, **agreed}
        self._add_keys(fact, observations, uncertainty)
        table_claims.add_table(fact, observations, recipe, self._question, uncertainty)
        nest = _agreed(each.loose_nest if uncertainty & UNCOUNTED else each.nest for each in observations)
        if nest:
            fact["nest"] = nest
        if (
            not uncertainty & SHAPELESS
            and (count := _agreed(each.parameter_count for each in observations)) is not None
        ):
            fact["parameter_count"] = count
        return fact

    def _uncertainty_given(self, observations: Sequence[Observation]) -> int:
        is_unconfirmed = (
            self._uncertainty & VARIES and len({each.scenario.index for each in observations}) == 1
        )
        return self._uncertainty | (INVENTED | UNCOUNTED | SHAPELESS if is_unconfirmed else 0)

    def _add_scalar(self, fact: Reply, observations: Sequence[Observation], uncertainty: int) -> None:
        value, cls = observations[0].value, observations[0].cls
        if value is None or (
            not uncertainty & INVENTED and all(each.value == value for each in observations[1:])
        ):
            if "literal" in fact and cls is not bytes:
                fact["recipe"] = make("literal", value)
            return
        fact.pop("literal", None)
        size = self._named(observations, [each.value for each in observations]) if cls is int else None
        if size is not None and not uncertainty & INVENTED:
            fact["recipe"] = make("size", None if size == UNNAMED else size)
        else:
            fact["recipe"] = make("instance", class_recipe(cls))

    def _add_tensor(self, fact: Reply, observations: Sequence[Observation], uncertainty: int) -> None:
        first = observations[0]
        views = [each.view for each in observations if each.view is not None]
        dtype = None if uncertainty & UNTYPED else _agreed(view.dtype for view in views)
        dims = self._dims(observations, [view.dims for view in views], uncertainty)
        is_scalar = first.library == ARRAYS and views[0].flavour == SCALAR
        if not is_scalar:
            shown = dims and [None if isinstance(dim, str) and UNNAMED in dim else dim for dim in dims]
            fact["tensor"] = {"library": first.library, "dtype": dtype, "dims": shown}
        if first.can_stand_in and not self._keeps_data(observations, uncertainty):
            fact["recipe"] = make(
                "tensor", first.library, dtype, dims, _agreed(v.flavour for v in views) or ""
            )

    def _keeps_data(self, observations: Sequence[Observation], uncertainty: int) -> bool:
        # The other adapters know for themselves which data follows from the source.
        if (observations[0].library == ARRAYS and uncertainty & MADE_UP) or outline(self._question).choices:
            return False
        return all(each.has_data for each in observations)

    def _dims(
        self, observations: Sequence[Observation], shapes: list[Any], uncertainty: int
    ) -> tuple[Dim, ...] | None:
        if any(shape is None for shape in shapes):
            return None
        rank = min(map(len, shapes))
        dims = tuple(
            None if uncertainty & SHAPELESS else self._dim(observations, shapes, axis)
            for axis in range(-rank, 0)
        )
        if all(len(shape) == rank for shape in shapes):
            is_scalar = observations[0].library == ARRAYS and not rank
            return None if uncertainty & UNRANKED and not is_scalar else dims
        fixed = [axis for axis, dim in enumerate(dims) if dim is not None and UNNAMED not in str(dim)]
        return (ANY_RANK, *dims[fixed[0] :]) if fixed else None

    def _dim(self, observations: Sequence[Observation], shapes: list[Any], axis: int) -> Dim:
        sizes: list[int | None] = [shape[axis] for shape in shapes]
        if None in sizes:
            return None
        size: int | None = _agreed(sizes)
        if size is not None:
            is_stated = self._stated is None or size in self._stated
            if self._may_come_of_equal_stand_ins(observations[0].scenario, size, axis):
                return None
            return size if is_stated and not self._may_be_pinned(observations[0].scenario, size) else None
        name = self._named(observations, sizes)
        return None if name == UNNAMED else name

    def _may_come_of_equal_stand_ins(self, scenario: Scenario, size: int, axis: int) -> bool:
        """The difference or the ratio of two unknown sizes is fixed if they were given one number."""
        if size == 0:
            return UNNAMED in self._shape.sizes
        is_conflated = self.is_conflated or scenario.choices.get(SIZES) == ("equal",)
        given = _with_settings(self._question) if is_conflated else []
        stated = [each.parts[0] for each in given if each.op == "literal"]
        stated += [
            each.parts[2][axis] for each in given if each.op == "tensor" and len(each.parts[2] or ()) >= -axis
        ]
        is_counted = any(each.op == "size" or each is ANY_INT for each in given)
        return is_counted and size not in (*self._shape.numbers, *stated)

    def _may_be_pinned(self, scenario: Scenario, size: int) -> bool:
        """Whether the size may come from an unknown int that was pinned only for another's sake."""
        pinned, unknown = scenario.pinned_int, self._shape.sizes
        if pinned is None or (len(unknown) == 1 and UNNAMED not in unknown):
            return False
        return size == pinned or (size % pinned == 0 and size not in self._shape.numbers)

    def _named(self, observations: Sequence[Observation], sizes: list[Any]) -> str | None:
        """The formula that these numbers stand for."""
        if not self.names_sizes or not self._shape.sizes:
            return None
        found = sizing.rivals(observations, sizes, self._shape, cuts=self.cuts)
        # Irregular sizes have told apart those that can differ.
        return sizing.text_of(found[0]) if len(found) == 1 or (found and self.is_refined) else None

    def _add_contents(self, fact: Reply, observations: Sequence[Observation], uncertainty: int) -> None:
        first, recipe = observations[0], fact["recipe"]
        length = _agreed(each.length for each in observations)
        if uncertainty & UNCOUNTED and not self._is_record(first):
            length = None
        if length is not None:
            fact["length"] = length
            self._add_items(fact, observations, uncertainty)
        samples = [make("element", recipe)]
        if len(first.arguments) == 2:
            samples.append(make("element", make("call", make("attr", recipe, "values"), (), ())))
        classes = [
            list(dict.fromkeys(cls for each in observations for cls in each.arguments[place]))
            for place in range(len(first.arguments))
        ]
        if all(0 < len(group) <= _MAX_CLASSES for group in classes):
            fact["arguments"] = [
                [describe_class(cls, sample) for cls in group] for group, sample in zip(classes, samples)
            ]

    def _is_record(self, observation: Observation) -> bool:
        """Whether it is a tuple whose length is part of a function's contract, whatever the data."""
        if observation.cls is not tuple:
            return hasattr(observation.cls, "_fields")
        question = self._question
        if observation.is_inner:
            return False
        if question.op == "attr":
            return bool(question.parts[1] == "shape" and tables.tables_among(self._shape.packages))
        if question.op == "call":
            return outline(question.parts[0]).path != "builtins.tuple"
        return question.op in ("element", "nth", "tuple")

    def _add_items(self, fact: Reply, observations: Sequence[Observation], uncertainty: int) -> None:
        first, recipe = observations[0], fact["recipe"]
        parts: list[Node] = []
        if all(each.items is not None for each in observations):
            columns = zip(*(each.items or () for each in observations))
            fact["items"] = [
                self.fact(group, make("nth", recipe, place)) for place, group in enumerate(columns)
            ]
            parts, inner = [each["recipe"] for each in fact["items"]], fact["items"]
        elif (
            first.entries is not None
            and _agreed(list(each.entries or ()) for each in observations) is not None
        ):
            fact["entries"], inner = [], []
            for key in first.entries:
                group = [(each.entries or {})[key] for each in observations]
                inner.append(self.fact(group, make("operator", "getitem", recipe, make("literal", key))))
                fact["entries"].append([key, inner[-1]])
                parts += [make("literal", key), inner[-1]["recipe"]]
        else:
            return
        if (
            uncertainty & VARIES
            and first.cls in (tuple, list, dict)
            and not any("others" in each for each in inner)
        ):
            fact["recipe"] = make(first.cls.__name__, *parts)

    def _add_keys(self, fact: Reply, observations: Sequence[Observation], uncertainty: int) -> None:
        first = observations[0]
        keys = [key for key in first.keys if all(key in each.keys for each in observations[1:])]
        is_open = "frame" in self._shape.traits
        if is_open and not all(each.is_selection for each in observations):
            known = tables.known_columns(self._question)
            keys = [key for key in keys if key in known or not _comes_from_clue(key, self._clues)]
        if uncertainty & UNLABELLED or (
            uncertainty & UNCOUNTED and first.table != "frame" and first.length is not None
        ):
            keys = []
        if keys:
            fact["keys"] = keys
        if first.table and (is_open or uncertainty & GUESSED):
            names = keys if first.table == "frame" else [""]
            kinds = {name: _agreed(each.columns.get(name) for each in observations) or "" for name in names}
            fact["recipe"] = tables.recipe(
                module_of(first.cls).partition(".")[0],
                first.table,
                dict.fromkeys(kinds, "") if uncertainty & GUESSED else kinds,
                table_certainty.keeps_numbered_rows(self._question, [each.layout for each in observations]),
            )


def _comes_from_clue(column: str, clues: Sequence[str]) -> bool:
    """A merge adds suffixes to the columns that two stand-ins share only because both have the clues."""
    return any(column == clue + suffix for clue in clues for suffix in ("", "_x", "_y", *clues))


def family(observation: Observation) -> Any:
    """Observations of one family are merged into one fact."""
    if observation.kind != "instance":
        return observation.kind
    for base in observation.cls.__mro__:
        if base.__name__ in support_for(module_of(base).partition(".")[0]).families:
            return base
    return observation.cls


class _ArgumentClaims(Claims):
    """Describes what a proxy was given, from the one scenario in which the library has called it."""

    def _uncertainty_given(self, observations: Sequence[Observation]) -> int:
        is_flag = observations[0].cls is bool and not self._uncertainty & INVENTED
        loose = UNTYPED if self._shape.traits & {"dtype", "frame", "unknown"} else 0
        is_guess = self._shape.traits & {"frame", "unknown"} and observations[0].view is None
        is_same_table = "table" in self._shape.traits and method_name(self._question) in _HAND_ON_A_TABLE
        made_up = MADE_UP & ~OPEN if is_same_table else MADE_UP
        return 0 if is_flag else self._uncertainty | made_up | loose | (GUESSED if is_guess else 0)

    def _keeps_data(self, observations: Sequence[Observation], uncertainty: int) -> bool:
        return False

    def _dims(
        self, observations: Sequence[Observation], shapes: list[Any], uncertainty: int
    ) -> tuple[Dim, ...] | None:
        if shapes[0] and self._shape.traits & {"rank", "unknown"}:
            return None
        return super()._dims(observations, shapes, uncertainty)

    def _dim(self, observations: Sequence[Observation], shapes: list[Any], axis: int) -> Dim:
        size: int | None = shapes[0][axis]
        scenario = observations[0].scenario
        if size is None or not self._shape.sizes:
            return size
        names = [name for name in self._shape.terms if scenario.size(name, "") == size]
        if not names:
            return size if size == 1 or size in self._shape.numbers else None
        is_certain = len(names) == 1 and size not in self._shape.numbers and UNNAMED not in names[0]
        return names[0] if is_certain else None


def describe_arguments(
    name: str, given: dict[int | str, Any], question: Node, step: Node, scenario: Scenario, uncertainty: int
) -> tuple[str, dict[int | str, Reply]]:
    """The key for a call of a proxy, which depends on no data, and the facts of its arguments."""
    claims = _ArgumentClaims(step, uncertainty, scenario.columns)
    adapters = adapters_for(outline(step).packages)
    facts = {
        slot: claims.fact([Observation(value, scenario, adapters)], make("argument_of", question, slot))
        for slot, value in given.items()
    }
    text = repr([(slot, _summary(fact)) for slot, fact in facts.items()])
    return f"{name}:{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}", facts


def _summary(fact: Reply) -> Any:
    if fact["recipe"].op in ("tensor", "literal"):
        return fact["recipe"].key
    inner = [*fact.get("items", ()), *(each for _, each in fact.get("entries", ()))]
    return fact["cls"]["qualname"], fact.get("tensor"), [_summary(each) for each in inner]
