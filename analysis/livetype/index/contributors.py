"""Which top-level chunks of a module may write a cell. It runs nothing.

A definition is a top-level `def` or `class`. Every other chunk is a statement.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import gast

from livetype.index.reading import facts_of, uses_of
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.scopes import scope_of

_STORED = object()


class Maker(NamedTuple):
    """Of the chunk that made an object, a class or a closure."""

    names: frozenset[str]  # Those that it binds.
    is_definition: bool

    @classmethod
    def of(cls, chunk: Chunk) -> Maker:
        return cls(frozenset(scope_of(chunk).bound), bool(chunk.defines))


@per_chunk
def _words(chunk: Chunk) -> frozenset[str]:
    uses = uses_of(chunk)
    return uses.calls.union(uses.reads, uses.strings, scope_of(chunk).bound)


def _words_at_import(definition: Chunk) -> frozenset[str]:
    """Those of its decorators, its bases and a class's own statements, which run when it is defined."""
    uses = facts_of(definition).at_import
    return uses.calls | uses.reads


def _may_name(chunk: Chunk, names: Iterable[str]) -> bool:
    """False spares parsing it."""
    return any(name in chunk.text for name in names) or not chunk.text.isascii()


def _uses_at_import(chunk: Chunk, names: set[str]) -> bool:
    if chunk.defines:
        return _may_name(chunk, names) and not names.isdisjoint(_words_at_import(chunk))
    return not names.isdisjoint(_words(chunk))


def only_binds(statement: Chunk) -> bool:
    """An import, a docstring, or an assignment to names."""

    def is_plain(node: gast.stmt) -> bool:
        match node:
            case gast.Assign(targets=targets):
                return not any(isinstance(each, gast.Attribute | gast.Subscript) for each in targets)
            case gast.AnnAssign(target=gast.Name()) | gast.Expr(value=gast.Constant()):
                return True
        return isinstance(node, gast.Import | gast.ImportFrom | gast.TypeAlias)

    return all(map(is_plain, statement.statements))


class Contributors:
    """Good for one text of the module. Each answer is in the order of the text."""

    def __init__(self, body: Sequence[Chunk]) -> None:
        self.body = body
        self.statements = [each for each in body if not each.defines]
        self._answers: dict[object, Sequence[Chunk]] = {}

    @cached_property
    def _rebound_by_functions(self) -> frozenset[str]:
        return frozenset(
            name for each in self.body if "global" in each.text for name in uses_of(each).globals
        )

    def _is_stored_outside(self, attribute: object) -> bool:
        """Whether a definition assigns it on something other than `self`, such as a class."""
        if not isinstance(attribute, str):
            return False
        if (_STORED, attribute) not in self._answers:
            likely = (each for each in self.body if each.defines and _may_name(each, [attribute]))
            stores = (each.partition(".") for chunk in likely for each in uses_of(chunk).stores)
            is_stored = any(name == attribute and owner != "self" for owner, _, name in stores)
            self._answers[_STORED, attribute] = self.body if is_stored else ()
        return bool(self._answers[_STORED, attribute])

    @cached_property
    def star_imports(self) -> Sequence[Chunk]:
        return [each for each in self.statements if "*" in each.text and scope_of(each).star_imports]

    @cached_property
    def _through_globals(self) -> Sequence[Chunk]:
        return [
            each for each in self.statements if "globals" in each.text and "globals" in uses_of(each).calls
        ]

    def of_variable(self, name: str) -> Sequence[Chunk]:
        if name not in self._answers:
            self._answers[name] = self._of_variable(name)
        return self._answers[name]

    def _of_variable(self, name: str) -> Sequence[Chunk]:
        if name in self._rebound_by_functions:
            return self.body

        def binds(statement: Chunk) -> bool:
            is_spelt = name in statement.text or not name.isascii()  # It may be in another normal form.
            return is_spelt and name in scope_of(statement).bound

        found = [each for each in self.body if (each.defines == name if each.defines else binds(each))]
        anonymous = (*self.star_imports, *self._through_globals)
        return sorted({*found, *anonymous}, key=lambda each: each.offset) if found else ()

    def of_part(self, maker: Maker, attribute: object) -> Sequence[Chunk]:
        """For a cell of a class or a closure."""
        if not maker.is_definition or self._is_stored_outside(attribute):
            return self.of_object(maker)
        if maker.names not in self._answers:
            mentioning = (each for each in self.statements if not maker.names.isdisjoint(_words(each)))
            self._answers[maker.names] = [each for each in mentioning if not only_binds(each)]
        return self._answers[maker.names]

    def of_object(self, maker: Maker) -> Sequence[Chunk]:
        if maker not in self._answers:
            ways = self.ways_to_change(maker)
            self._answers[maker] = [
                each
                for each in self.body
                if _uses_at_import(each, ways)
                or not (each.defines or maker.is_definition or only_binds(each))
            ]
        return self._answers[maker]

    def using(self, names: set[str]) -> Sequence[Chunk]:
        return [each for each in self.body if _uses_at_import(each, names)]

    def ways_to_change(self, maker: Maker) -> set[str]:
        """The object's names and aliases, the definitions that change it, and whatever uses those."""
        aliases = set(maker.names)
        for chunk in self.statements:
            if not aliases.isdisjoint(_words(chunk)):
                aliases |= scope_of(chunk).bound.keys()
        found = set(maker.names if maker.is_definition else ())
        for chunk in self.body:
            if _may_name(chunk, aliases) and not aliases.isdisjoint(uses_of(chunk).changed_variables):
                found |= scope_of(chunk).bound.keys()
        changers = set(found)
        while found:
            users = (
                each for each in self.body if _may_name(each, found) and not found.isdisjoint(_words(each))
            )
            found = {name for each in users for name in scope_of(each).bound} - changers
            changers |= found
        return aliases | changers
