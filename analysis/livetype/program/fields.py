"""The fields of a class: what any code in the project stores in an attribute of its instances."""

from __future__ import annotations

from collections.abc import Iterable

import gast

from livetype.engine.traces import Trace, descendants
from livetype.index.facts import Uses
from livetype.interp.interpreter import Interpreter
from livetype.program.survey import Survey, known_part, says_nothing
from livetype.types import classes
from livetype.types.frames import source_of_frame
from livetype.values.joins import join
from livetype.values.kinds import NEVER, ClassInfo, Instance, Unknown, Value, options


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
    found: dict[tuple[ClassInfo, str], None] = {}
    for trace in descendants(runs):
        for node, value in trace.facts.items():
            if type(node) is gast.Attribute and type(node.ctx) is gast.Load and says_nothing(value):
                owners = (
                    each for each in options(trace.facts.get(node.value, NEVER)) if isinstance(each, Instance)
                )
                found |= {(each.cls, node.attr): None for each in owners if each.cls.in_workspace}
    return list(found)
