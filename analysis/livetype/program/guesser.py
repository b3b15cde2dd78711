"""Guess the class of an unknown value from how it is used. It runs no function, so a keystroke can ask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import gast

from livetype.index import usage
from livetype.index.usage import Usage
from livetype.interp import guesses
from livetype.interp.interpreter import Interpreter
from livetype.program import handlers
from livetype.program.candidates import Candidates
from livetype.program.likely_classes import Clues, likely_value
from livetype.program.program import Program
from livetype.program.states import State
from livetype.program.survey import Neighbours
from livetype.project.sources import source_of
from livetype.syntax.nodes import MISSING
from livetype.syntax.paths import NamedFunction, ancestors, class_around, enclosing_function
from livetype.syntax.tree import Tree
from livetype.types import classes
from livetype.types.frames import module_frame
from livetype.values.joins import MAX_OPTIONS
from livetype.values.kinds import Class, ClassInfo, Instance, Value, Why

_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")


@dataclass(slots=True)
class _File:
    cx: Interpreter
    candidates: Candidates
    templates: dict[gast.ClassDef, list[handlers.Template]]


class UsageGuesser(guesses.Guesser):
    """For one version of the project. It works in interpreters of its own, so asking costs a run no steps."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._neighbours = Neighbours(program)
        self._files: dict[Tree, _File] = {}
        self._known: dict[object, Value | None] = {}

    def variable(self, target: gast.Name, why: Why) -> Value | None:
        def find() -> Value | None:
            clues = _clues(target, why)
            # A local name is often reused for something else, so its namesakes alone do not tell.
            is_supported = isinstance(target.ctx, gast.Param) or clues.own.members
            found = self._of_first_parameter(target, clues.needed)
            return found or (self._likely(target, clues) if is_supported else None)

        return self._remembered((target, why), find)

    def receiver(self, node: gast.Attribute, why: Why) -> Value | None:
        def find() -> Value | None:
            clues = _clues(node.value, why)
            clues.needed.update(Usage({node.attr} - {MISSING}).members)
            return self._likely(node.value, clues)

        return self._remembered((node, why), find)

    def _likely(self, node: gast.expr, clues: Clues) -> Value | None:
        file = self._file(node)
        return likely_value(file.cx, file.candidates, clues)

    def subclasses_with(self, node: gast.Attribute, base: ClassInfo) -> Sequence[ClassInfo]:
        file = self._file(node)
        found = [
            each for each in file.candidates.having(node.attr) if classes.is_subclass(file.cx, each, base)
        ]
        return found if len(found) < MAX_OPTIONS else ()

    def _remembered(self, key: object, find: Callable[[], Value | None]) -> Value | None:
        if key not in self._known:
            self._known[key] = find()
        return self._known[key]

    def _file(self, node: gast.AST) -> _File:
        tree = node.chunk.tree
        if tree not in self._files:
            cx = State(self._program.modules.run_of(tree)).interpreter()
            cx.static = True
            self._files[tree] = _File(cx, Candidates(cx, self._neighbours, source_of(node)), {})
        return self._files[tree]

    def _of_first_parameter(self, target: gast.Name, used: set[str]) -> Value | None:
        """A comparison is mostly with the method's own class, and a handler gets what it is named after."""
        method = enclosing_function(ancestors(target))
        owner = class_around(method) if isinstance(method, NamedFunction) else None
        if owner is None or not isinstance(method, NamedFunction) or method.args.args[1:2] != [target]:
            return None
        file = self._file(target)
        made = file.cx.read((module_frame(owner.chunk.tree), owner.name))
        if method.name in _COMPARISONS and isinstance(made, Class):
            return Instance(made.cls) if used <= file.candidates.members(made.cls) else None
        if owner not in file.templates:
            bases = classes.layout(file.cx, made.cls).mro if isinstance(made, Class) else ()
            kin = {owner.name, *(each.name for each in bases)}
            file.templates[owner] = handlers.templates(self._neighbours, source_of(target), kin)
        for template in file.templates[owner]:
            name = template.class_name(method.name)
            named = [
                each
                for each in (file.candidates.named(name) if name else ())
                if template.is_name_of(each.name, name)
            ]
            # It may serve other classes too, under other names, so one use that fits is enough.
            if fitting := [each for each in named if not used or used & file.candidates.members(each)]:
                return Instance(max(fitting, key=lambda each: len(file.candidates.members(each))))
        return None


def _clues(node: gast.expr, why: Why) -> Clues:
    spelling, function = usage.spelling(node), enclosing_function(ancestors(node))
    own = usage.inside(function, spelling) if function else Usage()
    namesakes = usage.in_file(node.chunk.tree, spelling)
    if why is Why.ANY:  # A library's rows and settings take `["key"]`, and are no dicts.
        own.implied, namesakes.implied = set(), set()
    return Clues(spelling, set() if own.is_tested else own.members, own, namesakes)
