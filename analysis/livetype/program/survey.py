"""What the index and the functions' own contexts say together, about a name anywhere in the project."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator

import gast

from livetype.index.facts import AT_IMPORT, Facts, Uses
from livetype.index.files import nearest_first
from livetype.interp import heap
from livetype.program.evaluation import Evaluated
from livetype.program.program import Program
from livetype.project.sources import Source
from livetype.syntax.nodes import walk
from livetype.syntax.paths import functions_named
from livetype.types.frames import module_frame
from livetype.values.joins import join, without_constants
from livetype.values.kinds import UNKNOWN, Instance, Unknown, Value, options

MAX_PLACES = 8  # For one name, the nearest first. Further ones seldom add a class.
MAX_FILES = 40

Values = Callable[[gast.AST], list[Evaluated]]


class Neighbours:
    """Finds code by the index."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def facts(self, source: Source) -> Facts:
        return self.program.index.facts(source.path)

    def files(self, name: str, home: Source) -> Iterator[tuple[Source, Facts]]:
        """Those that name it, the nearest first, and are of one program with `home`."""
        index, check = self.program.index, self.program.deadline.check
        for path in nearest_first({home.path, *index.candidates([name], check)}, home.path)[:MAX_FILES]:
            check()
            facts = index.facts(path)
            source = (
                home
                if path == home.path
                else self.program.project.source(path)
                if facts.names(name)
                else None
            )
            if source and not source.is_stub and self._may_meet(source, home):
                yield source, facts

    def _may_meet(self, one: Source, other: Source) -> bool:
        """A repository may hold many programs, each in a top-level folder that no other imports from."""
        for importer, imported in ((one, other), (other, one)):
            folder, dot, _ = imported.name.partition(".")
            modules = [
                importer.name,
                *(each.module for each in self.program.index.facts(importer.path).imports),
            ]
            if not dot or any(each.partition(".")[0] == folder for each in modules):
                return True
        return False

    def nodes(self, name: str, home: Source, is_wanted: Callable[[str, Uses], bool]) -> Iterator[gast.AST]:
        """All the nodes of the nearest scopes that are wanted."""
        scopes = (
            (source, scope)
            for source, facts in self.files(name, home)
            for scope, uses in facts.scopes.items()
            if is_wanted(scope, uses)
        )
        for source, scope in itertools.islice(scopes, MAX_PLACES):
            body = source.tree.body
            statements = (each for each in body if not each.defines and name in each.text)
            for holder in statements if scope == AT_IMPORT else functions_named(body, scope):
                yield from walk(holder)


class Survey(Neighbours):
    """Also asks what the nodes of that code are."""

    def __init__(self, program: Program, values: Values) -> None:
        super().__init__(program)
        self._values = values

    def value(self, node: gast.AST) -> Value:
        """What is known of it in any context, in a form that holds without that context."""
        if isinstance(node, gast.Constant):
            return without_constants(
                self.program.scratch(module_frame(self.program.nowhere)).constant(node.value)
            )
        found: list[Value] = []
        for value, state, _ in self._values(node):
            cx = state.interpreter()
            found += options(without_constants(heap.detach(cx, cx.resolve(cx.force(value)))))
        return known_part(join(found))


def known_part(value: Value) -> Value:
    known = [each for each in options(value) if not isinstance(each, Unknown)]
    return join(known) if known else UNKNOWN


def telling(found: Iterable[Evaluated]) -> list[Evaluated]:
    return [each for each in found if not says_nothing(each.value)]


def says_nothing(value: Value) -> bool:
    return all(
        isinstance(each, Unknown) or (isinstance(each, Instance) and each.cls.name in ("object", "NoneType"))
        for each in options(value)
    )
