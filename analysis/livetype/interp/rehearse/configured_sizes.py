"""An operation on configured sizes gives what their numbers would, with names from its rule."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import gast

from livetype.algebra import configured
from livetype.algebra.formulas import formula
from livetype.engine.traces import Trace
from livetype.interp import settings
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, reshapes, rules, windows
from livetype.values import recipes
from livetype.values.facts import Fact, Failed, Requirement
from livetype.values.recipes import Dim, Part, Recipe

_CACHED_QUESTIONS = 8192  # The operations of a few large models.
_FAILS_ANYHOW = "fails whatever is configured"
_NEAR = 8  # A deeper recipe is a long history, and not one call.


def ask(cx: Interpreter, recipe: Recipe) -> observation.Answer:
    if windows.is_in(recipe):
        recipe = windows.without_index(recipe, lambda each: getattr(ask(cx, each), "tensor", None))
    question = _with_numbers(recipe)
    if question is recipe:
        return rules.ask(cx, recipe)
    naming = _Naming(cx, recipe)
    if _is_plain(recipe) and isinstance(rule := naming.rule(), Fact) and _holds(rule):
        needs = [each for each in rule.requirements if not _is_settled(each)]
        return replace(
            naming.fact(rules.rewritten(rule, configured.with_numbers), rule), requirements=(*needs,)
        )
    real = rules.ask(cx, question)
    if isinstance(real, Failed) and real.mistake == "shape-mismatch":
        rule = naming.rule()
        rule = rule and reshapes.refined(recipe, rule)
        if isinstance(rule, Failed) and rule.mistake == real.mistake and cx.node is not None:
            cx.write((cx.home, (_FAILS_ANYHOW, cx.node)), 1)
        return replace(real, clash=real.clash and naming.clash(real.clash))
    if not isinstance(real, Fact):
        return real
    if not _has_sizes(real):
        return naming.fact(real, None)
    rule = naming.rule()
    if not isinstance(rule, Fact):
        return naming.fact(real, None)
    needs = [each for each in rule.requirements if _evaluated(each) in real.requirements]
    needs += [each for each in real.requirements if each not in map(_evaluated, needs)]
    return replace(naming.fact(real, rule), requirements=tuple(needs))


@functools.lru_cache(_CACHED_QUESTIONS)
def _with_numbers(recipe: Recipe) -> Recipe:
    return rules.with_sizes(recipe, configured.with_numbers)


def fails_anyhow(call: Trace, node: gast.AST) -> bool:
    """Whether the operation there fails whatever is configured, as `width + 1` against `width` does."""
    return any(name == (_FAILS_ANYHOW, node) for _, name in call.writes)


def _is_plain(recipe: Recipe) -> bool:
    """Whether its sizes are only those of stand-ins and of a layer, and none is so small as to be special."""
    operands = list(recipe.inputs())[recipe.op == "call" :]
    flat = [each for part in operands for each in (part.inputs() if part.op in ("list", "tuple") else [part])]
    numbers = [configured.with_numbers(formula(each)).dim for each in rules.sizes_in(recipe)]
    return (
        recipe.op in ("call", "operator")
        and any(
            each.op == "tensor"
            for each in (*flat, *(part for each in recipe.inputs() for part in each.inputs()))
        )
        and all(each.op in ("tensor", "literal") for each in flat)
        and all(isinstance(each, str) or each > 1 for each in numbers)
    )


def _holds(rule: Fact) -> bool:
    """Whether it says all there is to say for these numbers. Twelve equal blocks then cost one question."""
    dims = rule.tensor.dims if rule.tensor and rule.recipe.op == "tensor" else None
    if dims is None or rule.guessed or rule.changed or rule.others or rule.warning:
        return False
    numbers = [configured.evaluated(each) for each in dims if not isinstance(each, int)]
    needs = [_evaluated(each) for each in rule.requirements if _is_settled(each)]
    return all(each.given == each.wanted for each in needs) and all(
        each is not None and (isinstance(each, str) or each > 1) for each in numbers
    )


def _is_settled(need: Requirement) -> bool:
    """Whether the numbers alone say if it is met."""
    real = _evaluated(need)
    return real.given == real.wanted or not (formula(real.given) - formula(real.wanted)).symbols


def _evaluated(need: Requirement) -> Requirement:
    return replace(need, given=configured.evaluated(need.given), wanted=configured.evaluated(need.wanted))


def _has_sizes(fact: Fact) -> bool:
    inner = (*(fact.items or ()), *(each for _, each in fact.entries or ()), *filter(None, [fact.changed]))
    return bool(fact.tensor and fact.tensor.dims) or _number(fact) is not None or any(map(_has_sizes, inner))


def _number(fact: Fact | None) -> Dim:
    """What an int is, as a size."""
    if fact is not None and fact.recipe.op == "size" and isinstance(size := fact.recipe.parts[0], str):
        return size
    return fact.literal[0] if fact and fact.literal and type(fact.literal[0]) is int else None


@functools.lru_cache(_CACHED_QUESTIONS)
def _is_vague(recipe: Recipe) -> bool:
    """A rule over operands of any shape takes long to find, and names little."""
    is_open = recipe.op in ("unknown", "instance") or (recipe.op == "tensor" and recipe.parts[2] is None)
    return is_open or any(map(_is_vague, recipe.inputs()))


def _stated(recipe: Recipe) -> Iterator[Part]:
    """The plain numbers in it."""
    dims = recipe.parts[2] if recipe.op == "tensor" else recipe.parts if recipe.op == "literal" else ()
    yield from dims if isinstance(dims, tuple) else ()
    for each in recipe.inputs() if recipe.depth < _NEAR else ():
        yield from _stated(each)


def _parts(recipe: Recipe) -> Iterator[Recipe]:
    """Those that hold a configured size, the outermost first."""
    queue = {recipe: None}
    pending = [recipe]
    for each in pending:
        yield each
        inner = [part for part in each.inputs() if part not in queue and _with_numbers(part) is not part]
        queue |= dict.fromkeys(inner)
        pending += inner


class _Naming:
    def __init__(self, cx: Interpreter, recipe: Recipe) -> None:
        self._cx, self._recipe = cx, recipe
        self._sizes = rules.sizes_in(recipe)
        self._originals: dict[Recipe, Recipe] = {}
        for each in _parts(recipe):
            if each.op != "size":
                self._originals.setdefault(_with_numbers(each), each)

    def rule(self) -> observation.Answer | None:
        has_names = any(map(configured.name_of, configured.symbols_in(" ".join(self._sizes))))
        return rules.ask(self._cx, self._recipe) if has_names and not _is_vague(self._recipe) else None

    def clash(self, real: Requirement) -> Requirement:
        rule = self.rule()
        needs = rule.requirements if isinstance(rule, Fact) else [getattr(rule, "clash", None) or real]
        pairs = ((each.given, each.wanted) for each in needs)
        given, wanted = next(
            (each for each in pairs if (*map(configured.evaluated, each),) == (real.given, real.wanted)),
            (real.given, real.wanted),
        )
        return replace(real, given=given, wanted=wanted)

    def fact(self, real: Fact, rule: Fact | None) -> Fact:
        if (number := _number(real)) is not None:
            size = self._dim(number, _number(rule))
            is_named = isinstance(size, str) and size != number
            return replace(real, recipe=recipes.size(str(size)), literal=None) if is_named else real
        tensor, recipe = real.tensor, self._restored(real.recipe)
        if tensor is not None and tensor.dims:
            ruled = rule.tensor.dims if rule and rule.tensor else None
            ruled = ruled if ruled and len(ruled) == len(tensor.dims) else (None,) * len(tensor.dims)
            dims = tuple(map(self._dim, tensor.dims, ruled))
            tensor = replace(tensor, dims=dims)
            if recipe.op == "tensor":
                recipe = recipes.make("tensor", *recipe.parts[:2], dims, *recipe.parts[3:])
        theirs = dict(enumerate(rule.items or ())) | dict(rule.entries or ()) if rule else {}
        items = real.items and tuple(self.fact(each, theirs.get(at)) for at, each in enumerate(real.items))
        if items and recipe.op in ("tuple", "list") and len(items) == len(recipe.parts):
            recipe = recipes.display(recipe.op, [each.recipe for each in items])
        elif rule and items and _with_numbers(rule.recipe) is real.recipe:
            recipe = rule.recipe
        return replace(
            real,
            recipe=recipe,
            tensor=tensor,
            items=items,
            entries=real.entries
            and tuple((key, self.fact(each, theirs.get(key))) for key, each in real.entries),
            changed=real.changed and self.fact(real.changed, rule and rule.changed),
        )

    def _dim(self, real: Dim, ruled: Dim) -> Dim:
        ruled = ruled if configured.evaluated(ruled) == real else None
        ruled = configured.tidied(formula(ruled)).dim if ruled and configured.is_in(ruled) else ruled
        if ruled is not None and settings.is_readable(ruled):
            return ruled
        if not isinstance(real, int) or (real < 2 and ruled is None):
            return real
        # A slice has no rule, since it may come up short. Its bound is then the likeliest name.
        sizes = {each for size in self._sizes for each in (size, (formula(size) * -1).dim)}
        alike = [each for each in sizes if configured.evaluated(each) == real]
        if len(alike) == 1 and ruled is None and real not in _stated(self._recipe):
            return alike[0]
        return configured.symbol("", real) if real else real

    def _restored(self, recipe: Recipe) -> Recipe:
        """The recipe of a layer, say, keeps the names that it was built from."""

        def part(each: Part) -> Part:
            if isinstance(each, tuple):
                return tuple(map(part, each))
            return restored(each) if isinstance(each, Recipe) else each

        restored: Callable[[Recipe], Recipe] = functools.cache(
            lambda each: self._originals.get(each) or recipes.make(each.op, *map(part, each.parts))
        )
        return restored(recipe)
