"""Which top-level chunks of a module may write a cell. It is judged from the text, and runs nothing.

A definition is a top-level `def` or `class`. Every other chunk is a statement.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import gast

from livetype.interp import escapes
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.scopes import scope_of
from livetype.text.buffer import with_line_feeds

_GLOBAL = re.compile(r"^[ \t]+global[ \t]+(.*)", re.MULTILINE)
_STORE = re.compile(r"\.(?<!\bself\.)(\w+) *[-+*/|&]?=(?!=)")
_WORD = re.compile(r"\w+")
_DECORATOR = re.compile(r"^[ \t]*@.*", re.MULTILINE)
_CLASS_HEADER = re.compile(r"^class\b[^:]*", re.MULTILINE)


class Maker(NamedTuple):
    """Of the chunk that made an object, a class or a closure."""

    names: frozenset[str]  # Those that it binds.
    is_definition: bool

    @classmethod
    def of(cls, chunk: Chunk) -> Maker:
        return cls(frozenset(scope_of(chunk).bound), bool(chunk.defines))


@per_chunk
def _words(chunk: Chunk) -> frozenset[str]:
    return frozenset(_WORD.findall(chunk.text))


@per_chunk
def _words_at_import(definition: Chunk) -> frozenset[str]:
    """Those of its decorators and bases, which are what runs when it is defined."""
    text = with_line_feeds(definition.text)
    return frozenset(_WORD.findall(" ".join(_DECORATOR.findall(text) + _CLASS_HEADER.findall(text))))


def _only_binds(statement: Chunk) -> bool:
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
        listed = [
            found
            for each in self.body
            if "global" in each.text
            for found in _GLOBAL.findall(with_line_feeds(each.text))
        ]
        return frozenset(_WORD.findall(" ".join(listed)))

    @cached_property
    def _stored_attributes(self) -> frozenset[str]:
        """Those that definitions assign on something other than `self`, such as a class."""
        return frozenset(name for each in self.body if each.defines for name in _STORE.findall(each.text))

    @cached_property
    def star_imports(self) -> Sequence[Chunk]:
        return [each for each in self.statements if "*" in each.text and scope_of(each).star_imports]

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
        return sorted({*found, *self.star_imports}, key=lambda each: each.offset) if found else ()

    def of_part(self, maker: Maker, attribute: object) -> Sequence[Chunk]:
        """For a cell of a class or a closure."""
        if not maker.is_definition or attribute in self._stored_attributes:
            return self.of_object(maker)
        if maker.names not in self._answers:
            mentioning = (each for each in self.statements if not maker.names.isdisjoint(_words(each)))
            self._answers[maker.names] = [each for each in mentioning if not _only_binds(each)]
        return self._answers[maker.names]

    def of_object(self, maker: Maker) -> Sequence[Chunk]:
        if maker not in self._answers:
            ways = self._ways_to_change(maker)

            def may_change(chunk: Chunk) -> bool:
                if chunk.defines:
                    return not ways.isdisjoint(_words_at_import(chunk))
                return not ways.isdisjoint(_words(chunk)) or not (maker.is_definition or _only_binds(chunk))

            self._answers[maker] = [each for each in self.body if may_change(each)]
        return self._answers[maker]

    def _ways_to_change(self, maker: Maker) -> set[str]:
        """The object's names and aliases, the definitions that change it, and whatever uses those."""
        aliases = set(maker.names)
        for chunk in self.statements:
            if not aliases.isdisjoint(_words(chunk)):
                aliases |= scope_of(chunk).bound.keys()
        found = set(maker.names if maker.is_definition else ())
        for chunk in self.body:
            if any(escapes.may_change(chunk.text, each) for each in aliases & _words(chunk)):
                found |= scope_of(chunk).bound.keys()
        changers = set(found)
        while found:
            users = (each for each in self.body if not found.isdisjoint(_words(each)))
            found = {name for each in users for name in scope_of(each).bound} - changers
            changers |= found
        return aliases | changers
