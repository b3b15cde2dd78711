"""The fields of a class: what any code in the project stores in an attribute of its instances."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import gast

from livetype.engine.traces import Trace, descendants
from livetype.index.facts import Uses
from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.program.survey import Survey, known_part, says_nothing
from livetype.types import classes
from livetype.types.frames import source_of_frame
from livetype.values.joins import join
from livetype.values.kinds import NEVER, ClassInfo, Instance, Unknown, Value, has_unknown, options


def field(cx: Interpreter, survey: Survey, cls: ClassInfo, name: str) -> Value | None:
    """Stores in the class's own methods count with their callers' arguments, and so do those from outside."""
    assert cls.frame is not None
    home = source_of_frame(cls.frame)
    kin = {each.name for each in classes.layout(cx, cls).mro}
    for _, facts in survey.files(name, home):
        kin |= {each.rpartition(".")[2] for each, bases in facts.bases.items() if cls.name in bases}

    def stores(scope: str, uses: Uses) -> bool:
        owners = {each.partition(".")[0] for each in uses.stores if each.endswith(f".{name}")}
        return bool(owners - {"self"}) or (bool(owners) and not kin.isdisjoint(scope.split(".")[:-1]))

    found = [
        survey.value(node)
        for node in survey.nodes(name, home, stores)
        if isinstance(node, gast.Attribute) and node.attr == name and isinstance(node.ctx, gast.Store)
        if _may_be(cx, survey.value(node.value), cls)
    ]
    value = known_part(join(found))
    return None if says_nothing(value) else value


def _may_be(cx: Interpreter, owner: Value, cls: ClassInfo) -> bool:
    return isinstance(owner, Unknown) or any(
        isinstance(each, Instance)
        and (classes.is_subclass(cx, each.cls, cls) or classes.is_subclass(cx, cls, each.cls))
        for each in options(owner)
    )


def unknown_reads(runs: Iterable[Trace]) -> list[tuple[ClassInfo, str]]:
    """The attributes of the user's objects that these runs read, and learnt nothing from."""
    return list({(owner, node.attr): None for node, owner, value in _reads(runs) if says_nothing(value)})


def _reads(runs: Iterable[Trace]) -> Iterator[tuple[gast.Attribute, ClassInfo, Value]]:
    for trace in descendants(runs):
        for node, value in trace.facts.items():
            if type(node) is gast.Attribute and type(node.ctx) is gast.Load:
                for owner in options(trace.facts.get(node.value, NEVER)):
                    if isinstance(owner, Instance) and owner.cls.in_workspace:
                        yield node, owner.cls, value


def open_containers(cx: Interpreter, runs: Iterable[Trace]) -> dict[tuple[ClassInfo, str], Instance]:
    """The fields that these runs read as containers, whose items they know nothing or only a part of."""
    found = {}
    for node, owner, value in _reads(runs):
        is_container = isinstance(value, Instance) and value.cls.module in ("builtins", "collections")
        if (
            isinstance(value, Instance)
            and is_container
            and value.address
            and _has_gaps(heap.detach(cx, value))
        ):
            found[owner, node.attr] = value
    return found


def _has_gaps(value: Value) -> bool:
    inner = (each for option in options(value) if isinstance(option, Instance) for each in option.args)
    return has_unknown(value) or any(map(_has_gaps, inner))


def contents(survey: Survey, cls: ClassInfo, name: str, container: Instance) -> Instance | None:
    """The container's state, as the methods that add to it leave it when their own callers call them."""
    assert cls.frame is not None

    def changes(scope: str, uses: Uses) -> bool:
        return cls.name in scope.split(".")[:-1] and f"self.{name}" in uses.changes

    nodes = survey.nodes(name, source_of_frame(cls.frame), changes)
    seen = (survey.value(each) for each in nodes if isinstance(each, gast.Attribute) and each.attr == name)
    alike = [each for value in seen for each in options(value) if isinstance(each, Instance)]
    columns = zip(*(each.args for each in alike if each.cls is container.cls and each.args), strict=False)
    args = tuple(map(join, columns))
    return None if all(map(says_nothing, args)) else Instance(container.cls, args, None, container.address)
