"""Guess the class of an unknown value from how it is used. It runs no function, so a keystroke can ask."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import gast

from livetype.index import usage
from livetype.index.usage import Usage
from livetype.interp import filters, guesses
from livetype.interp.interpreter import Interpreter
from livetype.program import handlers
from livetype.program.candidates import Candidates, plain_name
from livetype.program.program import Program
from livetype.program.states import State
from livetype.program.survey import Neighbours
from livetype.project.sources import source_of
from livetype.syntax.paths import NamedFunction, ancestors, class_around, enclosing_function
from livetype.syntax.tree import Tree
from livetype.types import classes
from livetype.types.frames import module_frame
from livetype.values.joins import common_base, lineage
from livetype.values.kinds import Class, ClassInfo, Instance, Value, options

MAX_SOUGHT = 8  # Members, the longest first. Each costs a look into the index.
LEAST_SHARE = 0.6  # Of what the file does with that name, which the guess must explain.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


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
        self._known: dict[object, ClassInfo | None] = {}

    def variable(self, target: gast.Name) -> Value | None:
        def find() -> ClassInfo | None:
            own = _in_function(target)
            used = set() if own.is_tested else own.members
            return self._handled(target, used) or self._by_usage(target, used)

        return self._remembered(target, find)

    def receiver(self, node: gast.expr, attribute: str, base: ClassInfo | None) -> Value | None:
        def find() -> ClassInfo | None:
            own = _in_function(node)
            used = (set() if own.is_tested else own.members) | Usage({attribute} - {""}).members
            return self._by_usage(node, used, base)

        return self._remembered((node, base), find)

    def _remembered(self, key: object, find: Callable[[], ClassInfo | None]) -> Value | None:
        if key not in self._known:
            self._known[key] = find()
        found = self._known[key]
        return Instance(found) if found else None

    def _file(self, node: gast.AST) -> _File:
        tree = node.chunk.tree
        if tree not in self._files:
            cx = State(self._program.modules.run_of(tree)).interpreter()
            cx.static = True
            self._files[tree] = _File(cx, Candidates(cx, self._neighbours, source_of(node)), {})
        return self._files[tree]

    def _handled(self, target: gast.Name, used: set[str]) -> ClassInfo | None:
        """The class that a method is named after, for its first parameter."""
        method = enclosing_function(ancestors(target))
        owner = class_around(method) if isinstance(method, NamedFunction) else None
        if owner is None or not isinstance(method, NamedFunction) or method.args.args[1:2] != [target]:
            return None
        file = self._file(target)
        if owner not in file.templates:
            made = file.cx.read((module_frame(owner.chunk.tree), owner.name))
            bases = classes.layout(file.cx, made.cls).mro if isinstance(made, Class) else ()
            kin = {owner.name, *(each.name for each in bases)}
            file.templates[owner] = handlers.templates(self._neighbours, source_of(target), kin)
        for template in file.templates[owner]:
            name = template.class_name(method.name)
            named = [each for each in file.candidates.named(name) if template.is_name_of(each.name, name)]
            # It may serve other classes too, under other names, so one use that fits is enough.
            if fitting := [each for each in named if not used or used & file.candidates.members(each)]:
                return max(fitting, key=lambda each: len(file.candidates.members(each)))
        return None

    def _by_usage(self, node: gast.expr, used: set[str], base: ClassInfo | None = None) -> ClassInfo | None:
        """Of the classes that have what is `used`, those which best explain its namesakes in the file."""
        file, spelt = self._file(node), usage.spelling(node)
        cx, candidates = file.cx, file.candidates
        namesakes = usage.in_file(node.chunk.tree, spelt)
        pooled = used | namesakes.members
        sought = sorted(pooled, key=lambda each: (each not in used, -len(each), each))[:MAX_SOUGHT]
        found = [each for member in sought for each in candidates.having(member)]
        found += _tested_classes(cx, namesakes.tested_for)
        families: dict[ClassInfo, list[ClassInfo]] = {}
        for cls in dict.fromkeys(found):
            if classes.layout(cx, cls) and (line := lineage(cls)) and (not base or base in line):
                families.setdefault(line[-1], []).append(cls)
        ranked = []
        for root, family in families.items():
            explained = {name for name in sought if any(name in candidates.members(each) for each in family)}
            fitting = [each for each in family if used <= candidates.members(each)]
            named = [each for each in fitting if _is_named_after(spelt, each)]
            if fitting and sought and (base or len(explained) >= LEAST_SHARE * len(sought)):
                rank = len(explained), bool(named), root in candidates.everyday
                ranked.append((rank, common_base(named[:1] if used and named else fitting)))
        best = [cls for rank, cls in ranked if rank == max(each[0] for each in ranked)]
        return best[0] if len(best) == 1 else None


def _in_function(node: gast.expr) -> Usage:
    function = enclosing_function(ancestors(node))
    return usage.inside(function, usage.spelling(node)) if function else Usage()


def _tested_classes(cx: Interpreter, tests: Iterable[gast.expr]) -> list[ClassInfo]:
    found = (each for test in tests for each in filters.class_targets(cx, cx.read_target(test)))
    return [each.cls for value in found for each in options(value) if isinstance(each, Instance)]


def _is_named_after(spelt: str, cls: ClassInfo) -> bool:
    """As `parent_node` and `self.tagMap` are."""
    words = _WORD.findall(spelt.rpartition(".")[2])
    return any(plain_name("".join(words[start:])) == plain_name(cls.name) for start in range(len(words)))
