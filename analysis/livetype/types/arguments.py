"""Match a call's arguments to a signature's parameters. Knows nothing of their types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import gast

from livetype.values.facts import ParameterKind
from livetype.values.kinds import Value


@dataclass(frozen=True, slots=True)
class Arguments:
    positional: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    star: Value | None = None  # Any number of further positional arguments like this.
    double_star: Value | None = None

    @property
    def is_exact(self) -> bool:
        return self.star is None and self.double_star is None

    def values(self) -> list[Value]:
        return [*self.positional, *(value for _, value in self.keywords)]

    def get(self, position: int | None, name: str = "") -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return next((value for key, value in self.keywords if key == name), None)

    def with_first(self, value: Value) -> Arguments:
        return Arguments((value, *self.positional), self.keywords, self.star, self.double_star)

    def without_first(self) -> Arguments:
        return replace(self, positional=self.positional[1:])

    def with_values(self, values: Sequence[Value]) -> Arguments:
        count = len(self.positional)
        keywords = tuple(
            (name, value) for (name, _), value in zip(self.keywords, values[count:], strict=True)
        )
        return replace(self, positional=tuple(values[:count]), keywords=keywords)


@dataclass(frozen=True, slots=True)
class Formal:
    name: str
    kind: ParameterKind
    optional: bool = False
    node: gast.Name | None = None
    default: gast.expr | None = None

    @property
    def annotation(self) -> gast.expr | None:
        return self.node.annotation if self.node else None


@dataclass(slots=True)
class Assignment:
    given: dict[str, Value] = field(default_factory=dict)
    spilled: set[str] = field(default_factory=set)  # Those of `given` that a `*` or `**` may fill.
    extra: list[Value] = field(default_factory=list)
    extra_keywords: list[tuple[str, Value]] = field(default_factory=list)
    problem: str = ""


def formals(node: gast.FunctionDef | gast.AsyncFunctionDef | gast.Lambda) -> tuple[Formal, ...]:
    memo, key = node.chunk.memo, ("formals", node)
    found: tuple[Formal, ...] | None = memo.get(key)
    if found is None:
        found = memo[key] = _read_formals(node.args)
    return found


def _read_formals(listed: gast.arguments) -> tuple[Formal, ...]:
    found: list[Formal] = []
    ordered = [*listed.posonlyargs, *listed.args]
    defaults = [*[None] * (len(ordered) - len(listed.defaults)), *listed.defaults]
    for index, (name, default) in enumerate(zip(ordered, defaults, strict=False)):
        kind: ParameterKind = "positional" if index < len(listed.posonlyargs) else "either"
        found.append(Formal(name.id, kind, default is not None, name, default))
    if listed.vararg:
        found.append(Formal(listed.vararg.id, "star", True, listed.vararg))
    for name, default in zip(listed.kwonlyargs, listed.kw_defaults, strict=False):
        found.append(Formal(name.id, "keyword", default is not None, name, default))
    if listed.kwarg:
        found.append(Formal(listed.kwarg.id, "double-star", True, listed.kwarg))
    return tuple(found)


def without_receiver(listed: tuple[Formal, ...]) -> tuple[Formal, ...]:
    """The parameters of a bound method."""
    return listed[1:] if listed and listed[0].kind != "star" else listed


def assign(parameters: Sequence[Formal], arguments: Arguments) -> Assignment:
    result = Assignment()
    given = result.given
    ordered = [each.name for each in parameters if each.kind in ("positional", "either")]
    kinds = {each.kind for each in parameters}
    given.update(zip(ordered, arguments.positional, strict=False))
    result.extra = list(arguments.positional[len(ordered) :])
    if result.extra and "star" not in kinds:
        count = len(result.extra)
        result.problem = f"got {count} positional argument{'s' * (count > 1)} too many"
    for name, value in arguments.keywords:
        if not any(each.name == name and each.kind in ("either", "keyword") for each in parameters):
            result.extra_keywords.append((name, value))
            if "double-star" not in kinds:
                result.problem = f"has no parameter '{name}' to pass by keyword"
        elif name in given:
            result.problem = f"got two values for '{name}'"
        else:
            given[name] = value
    for each in parameters:
        if each.name not in given and each.kind not in ("star", "double-star"):
            spill = arguments.star if each.kind != "keyword" else None
            spill = spill or (arguments.double_star if each.kind != "positional" else None)
            if spill is not None:
                given[each.name] = spill
                result.spilled.add(each.name)
            elif not each.optional:
                result.problem = result.problem or f"is missing the argument '{each.name}'"
    return result
