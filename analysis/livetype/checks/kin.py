"""What the rest of the project does to a class: who derives from it, makes it, and stores on it."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.checks.evidence import Evidence, files_naming, sources_with
from livetype.index.facts import Facts
from livetype.program.program import Program
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types.declarations import last_name
from livetype.types.frames import source_of_frame
from livetype.values.kinds import ClassInfo

BY_NAME = frozenset({"setattr", "__setattr__", "__dict__", "vars"})
_ONLY_TEST = ("isinstance", "issubclass", "super", "cast", "TypeVar")


def subclasses(program: Program, name: str) -> Iterator[tuple[Facts, str]]:
    """Each class of the workspace that may derive from one of that name, with its file."""
    names = [name]
    for base in names:
        for facts in files_naming(program, base):
            spelt = {base, *(each.alias for each in facts.imports if each.name == base and each.alias)}
            for title in (title for title, bases in facts.bases.items() if not spelt.isdisjoint(bases)):
                yield facts, title
                if (short := title.rpartition(".")[2]) not in names:
                    names.append(short)


def class_defines(facts: Facts, title: str, name: str) -> bool:
    if f"{title}.{name}" in facts.scopes or f"{title}.{name}" in facts.made_from:
        return True
    methods = (uses for scope, uses in facts.scopes.items() if scope.rpartition(".")[0] == title)
    return any(each.endswith(f".{name}") for uses in methods for each in uses.stores)


def is_redefined(program: Program, cls: str, name: str) -> bool:
    """By a subclass."""
    return any(class_defines(facts, title, name) for facts, title in subclasses(program, cls))


def _nodes_with(evidence: Evidence, word: str) -> Iterator[gast.AST]:
    chunks = (
        each for source in sources_with(evidence, word) for each in source.tree.body if word in each.text
    )
    return (node for chunk in chunks for node in walk(chunk))


def is_given_by_a_local_subclass(evidence: Evidence, bases: set[str], name: str) -> bool:
    """The index lists no class that a function defines."""
    for node in _nodes_with(evidence, name):
        is_derived = isinstance(node, gast.ClassDef) and not bases.isdisjoint(map(last_name, node.bases))
        if is_derived and (function := enclosing_function(ancestors(node))) and name in function.chunk.text:
            return True
    return False


def is_used_as_a_value(evidence: Evidence, name: str) -> bool:
    """Whether a class is called, or handed to something that may call it."""
    if any(name in each.uses.calls for each in files_naming(evidence.program, name)):
        return True
    for node in _nodes_with(evidence, name):
        if (
            isinstance(node, gast.Name | gast.Attribute)
            and last_name(node) == name
            and isinstance(node.ctx, gast.Load)
        ):
            holder = next(
                each for each in ancestors(node)[1:] if not isinstance(each, gast.Tuple | gast.List)
            )
            is_passed = isinstance(holder, gast.Call) and last_name(holder) not in _ONLY_TEST
            is_kept = isinstance(holder, gast.Assign | gast.Return | gast.keyword | gast.Dict) or (
                isinstance(holder, gast.Attribute) and isinstance(ancestors(holder)[1], gast.Call)
            )
            if is_passed or is_kept:
                return True
    return False


def is_a_member(facts: Facts, name: str) -> bool:
    """Of any class in the file."""
    return any(each.endswith(f".{name}") for each in (*facts.uses.stores, *facts.scopes, *facts.made_from))


def is_stored_from_outside(program: Program, name: str) -> bool:
    """On any object but `self`."""
    stores = (each for facts in files_naming(program, name) for each in facts.uses.stores)
    return any(each.endswith(f".{name}") and not each.startswith("self.") for each in stores)


def escapes(evidence: Evidence, cls: ClassInfo) -> bool:
    """Whether the flow graph shows its objects being given attributes under computed names."""
    program = evidence.program
    if cls.frame is None or not program.index.candidates(BY_NAME, program.deadline.check):
        return False
    tables, place = program.tables(), (str(source_of_frame(cls.frame).path), cls.frame.name)
    own = tables.cls(place) if tables else None
    if tables is None or own is None:
        return True
    related = {each for _, table in tables.classes() if place in table.mro for each in table.mro}
    return any(table.escapes for each in related if (table := tables.cls(each)))
