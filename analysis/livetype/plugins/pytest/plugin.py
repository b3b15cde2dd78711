"""What pytest passes to tests and fixtures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import gast

from livetype.interp import iteration
from livetype.interp.hooks import Names, Plugin, Slot, ValueOf
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.pytest import fixtures
from livetype.plugins.registry import model
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import walk
from livetype.syntax.paths import NamedFunction, ancestors, class_around
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import last_name
from livetype.types.frames import module_frame
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Detail,
    Frame,
    Function,
    Instance,
    Items,
    Value,
    options,
)

# pytest makes these without a function that a search would find.
_SUPPLIED = {
    "request": "_pytest.fixtures.FixtureRequest",
    "tmpdir": "_pytest._py.path.LocalPath",
    "tmpdir_factory": "_pytest.legacypath.TempdirFactory",
    "pytester": "_pytest.pytester.Pytester",
}
_MARKS = ("parametrize", "skip", "skipif", "xfail", "usefixtures", "filterwarnings")
MAX_ROWS = 24  # Of a `parametrize`. Later ones seldom add a class.


class WithParameter(Detail):
    """Marks the `request` of a fixture that has `params`."""

    value: Value


class Pytest(Plugin):
    providers = ("fixture",)
    row_suppliers = ("parametrize",)

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        is_called = function.name.startswith("test") or fixtures.is_fixture(function.node)
        if not is_called or formal.optional or (formal.annotation is not None and formal.name != "request"):
            return None
        if formal.name == "request" and (parameter := _request_parameter(cx, function)):
            return Instance(cx.class_named("_pytest.fixtures", "SubRequest"), (), WithParameter(parameter))
        if formal.annotation is not None:
            return None
        for frame, call in _parametrizations(function):
            if not _is_indirect(call, formal.name) and (value := _column(cx, frame, call, formal.name)):
                return value
        if fixture := fixtures.named(cx, function, formal.name):
            return reading.provided_by(cx, fixture.function(cx))
        return described.spelt(cx, _SUPPLIED[formal.name]) if formal.name in _SUPPLIED else None

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        detail = owner.detail if isinstance(owner, Instance) else None
        return detail.value if name == "param" and isinstance(detail, WithParameter) else None

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        if reading.is_a(cx, owner, "_pytest:MarkGenerator"):
            return [*_MARKS, *_marks_in_use(cx)]
        return ["param"] if reading.is_a(cx, owner, "_pytest:FixtureRequest") else ()

    def names_at(self, cx: Interpreter, slot: Slot, typed: str, value_of: ValueOf) -> Names:
        node = slot.node
        if isinstance(node, NamedFunction):
            if not node.name.startswith("test") and not fixtures.is_fixture(node):
                return {}
        elif slot.kind != "argument" or slot.name not in ("usefixtures", "getfixturevalue"):
            return {}
        around = next((each for each in ancestors(node) if isinstance(each, NamedFunction)), None)
        function = value_of(around.args) if around else None
        if not isinstance(function, Function):
            function = Function(node, module_frame(node.chunk.tree))  # type: ignore[arg-type]
        found: dict[str, gast.AST | None] = {}
        for _, call in _parametrizations(function) if isinstance(node, NamedFunction) else ():
            found |= {name: call.args[0] for name in _names_of(call) if not _is_indirect(call, name)}
        for each in fixtures.visible(cx, function):
            if each.node is not node and not each.name.startswith("_"):
                found.setdefault(each.name, each.node)
        return {**dict.fromkeys(_SUPPLIED), **found}


PLUGIN = Pytest()


def _marks_in_use(cx: Interpreter) -> Iterator[str]:
    """A project's own marks are those that its other tests carry."""
    for source in reading.sources_with(cx, "pytest.mark."):
        for chunk in source.tree.body:
            yield from _marks_on(chunk)


@per_chunk
def _marks_on(chunk: Chunk) -> list[str]:
    if "mark." not in chunk.text or chunk.is_repaired:
        return []
    found = (each for each in walk(chunk) if isinstance(each, gast.Attribute))
    return [each.attr for each in found if last_name(each.value) == "mark"]


def _parametrizations(function: Function) -> Iterator[tuple[Frame, gast.Call]]:
    yield from ((function.frame, each) for each in reading.decorator_calls(function.node, "parametrize"))
    if (holder := class_around(function.node)) and function.frame.parent:
        yield from ((function.frame.parent, each) for each in reading.decorator_calls(holder, "parametrize"))


def _names_of(call: gast.Call) -> list[str]:
    spelt = reading.argument(call, 0, "argnames")
    if isinstance(spelt, gast.Tuple | gast.List):
        return [reading.text(each) for each in spelt.elts]
    return reading.text(spelt).replace(",", " ").split()


def _is_indirect(call: gast.Call, name: str) -> bool:
    listed = reading.argument(call, 2, "indirect")
    return reading.literal(listed) is True or name in map(reading.text, getattr(listed, "elts", ()))


def _column(cx: Interpreter, frame: Frame, call: gast.Call, name: str) -> Value | None:
    names = _names_of(call)
    if name not in names:
        return None
    is_bare = len(names) == 1 and isinstance(reading.argument(call, 0, "argnames"), gast.Constant)
    return _from_rows(
        cx, frame, reading.argument(call, 1, "argvalues"), None if is_bare else names.index(name), len(names)
    )


def _from_rows(cx: Interpreter, frame: Frame, rows: gast.expr | None, index: int | None, width: int) -> Value:
    """With no index, each row is the value itself."""
    if isinstance(rows, gast.List | gast.Tuple) and not any(
        isinstance(each, gast.Starred) for each in rows.elts
    ):
        listed: Iterable[Value] = [reading.evaluated(cx, frame, each) for each in rows.elts[:MAX_ROWS]]
    else:
        table = reading.evaluated(cx, frame, rows)
        listed = (iteration.exact_items(cx, table) or [iteration.some_element(cx, table)])[:MAX_ROWS]
    found = []
    for row in (each for value in listed for each in options(value)):
        if isinstance(row, Instance) and row.cls.name == "ParameterSet":
            values = row.detail.values if isinstance(row.detail, Items) else ()
            found.append(values[index or 0] if len(values) == width else UNKNOWN)
        else:
            found.append(row if index is None else iteration.unpack(cx, row, width, None)[index])
    return join([reading.any_like(cx, each) for each in found] or [UNKNOWN])


@model("_pytest:param")
def _param(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    cls = cx.class_named("_pytest.mark.structures", "ParameterSet")
    return Instance(cls, (), Items(passed.positional) if passed.star is None else None)


def _request_parameter(cx: Interpreter, function: Function) -> Value | None:
    """From the fixture's `params`, or from the tests in its file that parametrize it indirectly."""
    for call in reading.decorator_calls(function.node, "fixture"):
        if listed := reading.argument(call, None, "params"):
            return _from_rows(cx, function.frame, listed, None, 1)
    frame = module_frame(function.frame.tree)
    calls = (
        call
        for statement in reading.statements_with(frame.tree.body, "indirect")
        for node in walk(statement)
        for call in reading.decorator_calls(node, "parametrize")
    )
    found = [
        value
        for each in calls
        if _is_indirect(each, function.name) and (value := _column(cx, frame, each, function.name))
    ]
    return join(found) if found else None
