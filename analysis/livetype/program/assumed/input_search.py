"""Find the lowest ranks that a function accepts with a shared batch axis, and the dtypes that it needs.

Every input starts low. At a misfit, one of those in use is changed, if that takes the call further.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from livetype.algebra.formulas import formula
from livetype.interp.findings import Finding
from livetype.interp.rehearse import equations
from livetype.program.assumed.trials import WRONG_COUNT, Bench, Inputs, Trial
from livetype.program.stated.stated_shapes import ANY_SIZES, StatedShape
from livetype.values.facts import Tensor
from livetype.values.recipes import Dim

BATCH = "batch"
FLOAT = "float32"
_MAX_RANK = 5  # Volumes.
_IMAGE_RANK = 4
# Four inputs take about twenty trials. The steps are those of a few runs of a large model.
MAX_TRIALS = 64
MAX_STEPS = 120_000
LARGE_RUN = 2_000  # Steps. Such a model is not tried again for the sake of a branch that does not fit.


class Variable(NamedTuple):
    """A parameter that may be a tensor."""

    name: str
    stated: StatedShape | None = None
    dtype: str | None = None  # If its annotation fixes one.
    is_a_tensor: bool = False  # It is declared as one.


class Choice(NamedTuple):
    rank: int
    dtype: str
    kind: Literal["stated", "batched", "unbatched"]


Choices: TypeAlias = Mapping[str, Choice]  # A variable that has none is taken for no tensor.


class SearchResult(NamedTuple):
    trial: Trial | None
    clashes: Sequence[Finding] = ()  # Those that no input avoids.
    any_rank: Sequence[str] = ()  # The inputs that could have further axes just as well.
    stated: Sequence[StatedShape] = ()  # The statements that it rests on.
    is_all_stated: bool = False
    unused: Sequence[str] = ()  # Nothing shows what these are.


class InputSearch:
    def __init__(self, bench: Bench, variables: Sequence[Variable], own_sizes: frozenset[str]) -> None:
        self._bench, self._own_sizes = bench, own_sizes
        self._variables = {each.name: each for each in variables}
        self._first = variables[0].name
        self._index_dtype = bench.cx.plugins.named(bench.library).index_dtype
        self._trials: dict[tuple[object, ...], tuple[Choices, Trial]] = {}
        self._keeps_the_batch = True

    def run(self) -> SearchResult:
        start = {name: self._options(name)[0] for name in self._variables}
        choices = self._climb(start)
        trial, clashes = self._try(choices), []
        if not trial.fits:
            # The first axis may be no batch, and the other parameters no tensors.
            self._keeps_the_batch = False
            lenient = self._climb({self._first: self._options(self._first)[0]})
            if self._is_unavoidable(trial) and (len(choices) > 1 or not self._try(lenient).fits):
                return self._outcome(choices, trial, [trial.clash] if trial.clash else [])
            choices, trial = lenient, self._try(lenient)
            if not trial.fits:
                is_sure = trial.clash and not self._rests_on_prose(choices) and self._has_room()
                return (
                    self._outcome(choices, trial, [trial.clash])
                    if trial.clash and is_sure
                    else SearchResult(None)
                )
        if not any(each.suits for _, each in self._trials.values()) and not self._rests_on_prose(choices):
            # The checks drop it if a condition on the way has to do with the sizes.
            clashes = trial.inner_clashes()[:1] if self._has_room() else []
        choices, is_open = self._with_likeliest_rank(choices)
        outcome = self._outcome(choices, self._try(choices), clashes)
        if is_open:
            return outcome._replace(any_rank=self._peers(choices, self._first))
        used = self._suspects(choices, self._try(choices))
        is_kept = {name: name in used or self._variables[name].stated for name in choices}
        return outcome._replace(unused=[name for name in choices if not is_kept[name]])

    def _outcome(self, choices: Choices, trial: Trial, clashes: Sequence[Finding]) -> SearchResult:
        used = (self._variables[name].stated for name, each in choices.items() if each.kind == "stated")
        stated = [each for each in used if each]
        is_whole = len(stated) == len(choices) and not any(ANY_SIZES in each.dims for each in stated)
        return SearchResult(trial, clashes, (), stated, is_whole)

    def _is_unavoidable(self, trial: Trial) -> bool:
        """Whether it ends in a clash between the model's own sizes."""
        choices = next(choices for choices, each in self._trials.values() if each is trial)
        if trial.clash is None or self._rests_on_prose(choices) or not self._has_room():
            return False
        return len(choices) == 1 or not any(f"{name}." in trial.clash.message for name in choices)

    def _rests_on_prose(self, choices: Choices) -> bool:
        return any(each.kind == "stated" and not self._is_fixed(name) for name, each in choices.items())

    def _is_fixed(self, name: str) -> bool:
        stated = self._variables[name].stated
        return stated is not None and stated.source == "annotation"

    def _has_room(self) -> bool:
        return len(self._trials) < MAX_TRIALS and self._bench.steps < MAX_STEPS

    def _is_enough(self, trial: Trial) -> bool:
        return trial.suits or (
            trial.fits and trial.trace.cost > LARGE_RUN and trial.lost * 4 < len(trial.shapes)
        )

    def _climb(self, choices: Choices) -> Choices:
        seen = [choices]
        while not self._is_enough(self._try(choices)) and (better := self._improved(choices)) is not None:
            seen.append(choices := better)
        last = self._try(choices)
        return choices if last.clash else max(seen, key=lambda each: _merit(self._try(each)))

    def _improved(self, choices: Choices) -> Choices | None:
        present = self._try(choices)
        for moves in self._moves(choices, present):
            best = choices
            for move in moves:
                if not self._has_room():
                    break
                trial = self._try(move)
                if self._is_enough(trial) and len(trial.shapes) >= len(self._try(best).shapes):
                    return move
                best = max(best, move, key=lambda each: _progress(self._try(each)))
            if best is not choices:
                return best
        if present.fits or not self._has_room() or (present.clash and not self._rests_on_prose(choices)):
            return None
        for name in self._suspects(choices, present):
            without = {other: each for other, each in choices.items() if other != name}
            if name != self._first and not self._is_fixed(name):
                trial = self._try(without)
                if trial.fits or _place(trial) != _place(present):
                    return without
        return None

    def _moves(self, choices: Choices, present: Trial) -> Iterator[Iterator[Choices]]:
        """In groups, the likeliest first. The best of a group is taken."""
        suspects = self._suspects(choices, present)
        if present.misfit and present.misfit.message == "dtype-mismatch":
            yield from (self._with_other_dtypes(choices, name) for name in suspects)
        for name in suspects:
            yield self._with_other_ranks(choices, name, self._options(name))
        for name in suspects:
            if name != self._first and not self._is_fixed(name) and self._variables[name].stated is None:
                unbatched = [Choice(rank, FLOAT, "unbatched") for rank in range(1, _IMAGE_RANK + 1)]
                yield self._with_other_ranks(choices, name, unbatched)

    def _suspects(self, choices: Choices, trial: Trial) -> list[str]:
        """The inputs that had been used when it failed, the latest first."""
        turns = {
            name: max((trial.notes[axis].turn for axis in trial.inputs.axes_of(name)), default=0)
            for name in choices
        }
        used = [name for name in choices if turns[name] or name == self._first]
        return sorted(used if any(turns.values()) else choices, key=lambda name: -turns[name])

    def _options(self, name: str) -> list[Choice]:
        variable = self._variables[name]
        dtype, ranks = variable.dtype or FLOAT, range(2 if name == self._first else 1, _MAX_RANK + 1)
        found = []
        if stated := variable.stated:
            count = len(stated.dims) - (is_open := ANY_SIZES in stated.dims)
            open_ranks = range(max(count, ranks.start), max(count, _MAX_RANK) + 1)
            found = [Choice(rank, dtype, "stated") for rank in (open_ranks if is_open else [count])]
        return (
            found if self._is_fixed(name) else [*found, *(Choice(rank, dtype, "batched") for rank in ranks)]
        )

    def _with_other_dtypes(self, choices: Choices, name: str) -> Iterator[Choices]:
        others = [self._index_dtype, "bool"][: 1 if name == self._first else 2]
        for dtype in others if self._variables[name].dtype is None else ():
            if dtype != choices[name].dtype:
                yield {**choices, name: choices[name]._replace(dtype=dtype)}

    def _with_other_ranks(self, choices: Choices, name: str, options: Sequence[Choice]) -> Iterator[Choices]:
        for option in (each._replace(dtype=choices[name].dtype) for each in options):
            moves: list[Choices] = [{**choices, name: option}]
            if option.rank != choices[name].rank and option.kind != "unbatched":
                moves.append(self._raised(moves[0], self._peers(choices, name), option.rank))
            for move in moves:
                yield move
                misfit = self._try(move).misfit
                if misfit and misfit.message in ("dtype-mismatch", *[""] * (name != self._first)):
                    yield from self._with_other_dtypes(move, name)

    def _peers(self, choices: Choices, name: str) -> list[str]:
        """It, and the inputs of the same rank, which may have to change along with it."""
        rank = choices[name].rank
        alike = (other for other, each in choices.items() if each.rank == rank)
        return [other for other in alike if other == name or self._may_have_any_rank(other, choices[other])]

    def _may_have_any_rank(self, name: str, choice: Choice) -> bool:
        stated = self._variables[name].stated
        return ANY_SIZES in stated.dims if stated and choice.kind == "stated" else choice.kind == "batched"

    def _raised(self, choices: Choices, names: Sequence[str], rank: int) -> Choices:
        return {**choices, **{name: choices[name]._replace(rank=rank) for name in names}}

    def _with_likeliest_rank(self, choices: Choices) -> tuple[Choices, bool]:
        """Most layers accept rows as well as sequences. Also says whether any rank would do."""
        base, rank = self._try(choices), choices[self._first].rank
        is_lossy = base.lost > 0 and rank < _IMAGE_RANK
        if not self._may_have_any_rank(self._first, choices[self._first]) or not (rank == 2 or is_lossy):
            return choices, False

        def at(other: int) -> Choices:
            return self._raised(choices, self._peers(choices, self._first), other)

        def is_as_good(other: int) -> bool:
            return _merit(self._try(at(other))) >= _merit(base)

        if base.is_opaque and not self._fixed_axes(base) and self._try(at(rank + 1)).fits:
            return choices, True
        higher = [other for other in range(rank + 1, _IMAGE_RANK + 1) if is_as_good(other)]
        best = max([rank, *higher], key=lambda other: _merit(self._try(at(other))))
        if best != rank:
            return at(best), False
        if rank == 2 and self._fixed_axes(base) and choices[self._first].kind == "batched" and is_as_good(1):
            return at(1), False
        if _IMAGE_RANK in higher and (rank == 2 or base.is_opaque):
            return at(_IMAGE_RANK), True
        is_sequence = (
            rank == 2 and 3 in higher and self._fixed_axes(self._try(at(3))) <= self._fixed_axes(base)
        )
        return at(3) if is_sequence else choices, False

    def _fixed_axes(self, trial: Trial) -> int:
        axes = [each for each in trial.inputs.axes_of(self._first) if each not in trial.inputs.aliases]
        return sum(trial.learnt(formula(each)).dim != each or bool(trial.notes[each].met) for each in axes)

    def _try(self, choices: Choices) -> Trial:
        key = (self._keeps_the_batch, *choices.items())
        if key not in self._trials:
            self._trials[key] = choices, self._bench.attempt(self._inputs(choices))
        return self._trials[key][1]

    def _inputs(self, choices: Choices) -> Inputs:
        shapes = {name: self._dims(name, each) for name, each in choices.items()}
        tensors = {
            name: Tensor(self._bench.library, choices[name].dtype, dims) for name, dims in shapes.items()
        }
        sharing = tuple(f"{name}.0" for name, each in choices.items() if each.kind == "batched")
        inputs = Inputs(tensors, own_sizes=self._own_sizes)
        if not self._keeps_the_batch or not any(self._may_have_any_rank(*each) for each in choices.items()):
            return inputs
        stated = (shapes[name][0] for name, each in choices.items() if each.kind == "stated" and each.rank)
        batch = next((each for each in stated if isinstance(each, str) and each in inputs.axes), BATCH)
        return replace(inputs, batch=batch, aliases=sharing)

    def _dims(self, name: str, choice: Choice) -> tuple[Dim, ...]:
        stated = self._variables[name].stated
        dims: list[Dim] = list(stated.dims) if stated and choice.kind == "stated" else [ANY_SIZES]
        if ANY_SIZES in dims:
            place = dims.index(ANY_SIZES)
            dims[place : place + 1] = [None] * (choice.rank - len(dims) + 1)
        return tuple(f"{name}.{axis}" if dim is None else dim for axis, dim in enumerate(dims))


def _progress(trial: Trial) -> tuple[bool, int, bool, bool]:
    is_unpacked = trial.misfit is None or trial.misfit.message != WRONG_COUNT
    keeps_batch = trial.misfit is None or trial.misfit.message != equations.LOST_BATCH
    return is_unpacked, 2 * len(trial.shapes) + bool(trial.clash), trial.suits, trial.fits and keeps_batch


def _merit(trial: Trial) -> tuple[bool, bool, int]:
    return trial.fits, trial.suits, len(trial.shapes)


def _place(trial: Trial) -> object:
    return trial.misfit and (trial.misfit.node, trial.misfit.calls)
