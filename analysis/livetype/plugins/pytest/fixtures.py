"""Find fixtures as pytest does: in the class, the module, each conftest.py above it, and the plugins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import gast

from livetype.index.reading import imported_modules
from livetype.interp import class_bodies, names, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.project.sources import Source, absolute_name
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten, walk
from livetype.syntax.paths import NamedFunction
from livetype.types import classes
from livetype.types.declarations import decorator_names
from livetype.types.frames import source_of_frame
from livetype.values.kinds import UNKNOWN, ClassInfo, Function, Value

_BUILT_IN = tuple(
    f"_pytest.{name}"
    for name in (
        "tmpdir",
        "monkeypatch",
        "capture",
        "logging",
        "recwarn",
        "fixtures",
        "cacheprovider",
        "junitxml",
        "subtests",
        "doctest",
    )
)
MAX_IMPORT_DEPTH = 2  # A conftest imports a package, which imports its modules' fixtures.


class Fixture(NamedTuple):
    name: str
    node: NamedFunction
    holder: Source | ClassInfo

    def function(self, cx: Interpreter) -> Value:
        if isinstance(self.holder, Source):
            found = reading.exported(cx, self.holder, self.node.name)
        else:
            found = names.in_frame(cx, self.holder.frame, self.node.name) if self.holder.frame else None
        return wrappers.unwrapped(found or UNKNOWN)


def is_fixture(node: gast.AST) -> bool:
    return any(each.endswith("fixture") for each in decorator_names(node))


def _defined(body: Iterable[gast.stmt], holder: Source | ClassInfo, wanted: str) -> Iterator[Fixture]:
    likely = (
        each
        for each in body
        if not isinstance(each, Chunk)
        or ("fixture" in each.text and wanted in each.text and not each.is_class)
    )
    for node in flatten(likely):
        if isinstance(node, NamedFunction) and is_fixture(node):
            renamed = (
                reading.text(reading.argument(each, None, "name"))
                for each in reading.decorator_calls(node, "fixture")
            )
            yield Fixture(next(renamed, "") or node.name, node, holder)


def _module(cx: Interpreter, name: str | None, importer: Source | None) -> Source | None:
    spec = cx.world.project.find_module(name, importer) if name else None
    return reading.source_at(cx, spec.code) if spec else None


def _in_module(cx: Interpreter, source: Source, wanted: str, depth: int = 0) -> Iterator[Fixture]:
    yield from _defined(source.tree.body, source, wanted)
    if depth >= MAX_IMPORT_DEPTH or source.name in _BUILT_IN:
        return
    for each in imported_modules(source.tree):
        if each.name == "*" or (each.name and wanted in ("", each.name)):
            other = _module(cx, absolute_name(each.module, source, each.level), source)
            is_near = other and (
                other.origin == "workspace" or other.name.partition(".")[0] == source.name.partition(".")[0]
            )
            if other and is_near and (depth == 0 or "fixture" in other.tree.text):
                found = _in_module(cx, other, wanted, depth + 1)
                yield from (fixture for fixture in found if each.name in ("*", fixture.node.name))


def _conftests(cx: Interpreter, source: Source) -> Iterator[Source]:
    project = cx.world.project
    for folder in source.path.parents:
        is_inside = any(folder.is_relative_to(root) for root in project.roots)
        if is_inside and (found := reading.source_at(cx, folder / "conftest.py")):
            yield found


def _listed_plugins(source: Source) -> Iterator[str]:
    for statement in reading.statements_with(source.tree.body, "pytest_plugins"):
        match statement:
            case gast.Assign(targets=[gast.Name(id="pytest_plugins")]):
                yield from filter(None, map(reading.text, walk(statement.value)))


def _installed_plugins(cx: Interpreter) -> tuple[str, ...]:
    interpreter = cx.world.project.interpreter

    def read() -> tuple[str, ...]:
        from importlib import metadata  # It is slow to load, and every file loads this plugin.

        found = (
            metadata.distributions(path=[str(each) for each in interpreter.site_paths]) if interpreter else ()
        )
        return tuple(
            sorted(point.module for each in found for point in each.entry_points.select(group="pytest11"))
        )

    return cx.world.library.cached(_installed_plugins, read, ())


def visible(cx: Interpreter, function: Function, wanted: str = "") -> Iterator[Fixture]:
    """The nearest come first. Given a name, others may be left out."""
    owner = reading.owner_of(cx, function)
    for cls in classes.layout(cx, owner).mro if owner else ():
        if cls.in_workspace and (node := class_bodies.node_of(cx, cls)):
            yield from _defined(node.body, cls, wanted)
    home = source_of_frame(function.frame)
    sources = list(dict.fromkeys([home, *_conftests(cx, home)]))
    for source in sources:
        yield from _in_module(cx, source, wanted)
    for name in (
        *(name for each in sources for name in _listed_plugins(each)),
        *_installed_plugins(cx),
        *_BUILT_IN,
    ):
        if plugin := _module(cx, name, home):
            yield from _in_module(cx, plugin, wanted)


def named(cx: Interpreter, function: Function, name: str) -> Fixture | None:
    """A fixture that takes its own name gets the one that it overrides."""
    return next(
        (
            each
            for each in visible(cx, function, name)
            if each.name == name and each.node is not function.node
        ),
        None,
    )
