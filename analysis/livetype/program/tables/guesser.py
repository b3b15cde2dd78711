"""Guess the class of an unknown value in the body that is running, from how its file uses it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import gast

from livetype.flow import terms
from livetype.flow.guessing import Catalogue, Clues
from livetype.flow.terms import Type
from livetype.index import usage
from livetype.index.usage import Usage
from livetype.interp import filters, guesses
from livetype.interp.interpreter import Interpreter
from livetype.program.tables import spelling
from livetype.project.sources import source_of
from livetype.syntax.nodes import MISSING
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.values.joins import MAX_OPTIONS, union
from livetype.values.kinds import ClassInfo, Instance, Value, Why, options


class UsageGuesser(guesses.Guesser):
    """It works in an interpreter of its own, so asking costs a run no steps."""

    def __init__(self, cx: Interpreter, catalogue: Catalogue) -> None:
        self._cx, self._catalogue = cx, catalogue
        self._known: dict[object, Value | None] = {}

    def variable(self, target: gast.Name, why: Why) -> Value | None:
        return self._likely(target, why, None)

    def receiver(self, node: gast.Attribute, why: Why) -> Value | None:
        return self._likely(node.value, why, node.attr)

    def _likely(self, node: gast.expr, why: Why, member: str | None) -> Value | None:
        key = node, why, member
        if key not in self._known:
            spelt, function = usage.spelling(node), enclosing_function(ancestors(node))
            own = usage.inside(function, spelt) if function else Usage()
            namesakes = usage.in_file(node.chunk.tree, spelt)
            if why is Why.ANY:  # A library's rows and settings take `["key"]`, and are no dicts.
                own.implied, namesakes.implied = set(), set()
            needed = (set() if own.is_tested else own.members) | Usage(
                {member or MISSING} - {MISSING}
            ).members
            clues = Clues(
                spelt, needed, namesakes.members, *map(self._tested, (own.tested_for, namesakes.tested_for))
            )
            # A local name is often reused for something else, so its namesakes alone do not tell.
            is_supported = member or isinstance(getattr(node, "ctx", None), gast.Param) or own.members
            found = self._catalogue.likely(clues, str(source_of(node).path)) if is_supported else ()
            values = [value for each in found if (value := spelling.one_value(self._cx, each))]
            self._known[key] = union(values) if values else None
        return self._known[key]

    def _tested(self, tests: Iterable[gast.expr]) -> Type:
        found = (
            each for test in tests for each in filters.class_targets(self._cx, self._cx.read_target(test))
        )
        instances = (each for value in found for each in options(value) if isinstance(each, Instance))
        return spelling.type_of(union(Instance(each.cls) for each in instances))

    def subclasses_with(self, node: gast.Attribute, base: ClassInfo) -> Sequence[ClassInfo]:
        root = terms.OWN_OBJECT if base.in_workspace else terms.OBJECT, *spelling.place_of(base), ()
        having = self._catalogue.having(node.attr, str(source_of(node).path))
        found = list({lineage[0]: None for lineage, _ in having if root in lineage})
        values = (spelling.one_value(self._cx, each) for each in found if len(found) < MAX_OPTIONS)
        return [each.cls for each in values if isinstance(each, Instance)]
