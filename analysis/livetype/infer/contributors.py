"""Which top-level chunks of a module may write a cell. It is judged from the text, and runs nothing.

A definition is a top-level `def` or `class`. Every other chunk is a statement.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import gast

from livetype.infer import changes
from livetype.syntax.chunks import Chunk
from livetype.syntax.scopes import scope_of
from livetype.text.buffer import with_line_feeds

_GLOBAL = re.compile(r"^[ \t]+global[ \t]+(.*)", re.MULTILINE)
_WORD = re.compile(r"\w+")
_DECORATOR = re.compile(r"^[ \t]*@.*", re.MULTILINE)
_CLASS_HEADER = re.compile(r"^class\b[^:]*", re.MULTILINE)


def bound_by(chunk: Chunk) -> frozenset[str]:
    return frozenset(scope_of(chunk).bound)


def is_class(definition: Chunk) -> bool:
    first = re.search(r"^(class|def|async)\b", with_line_feeds(definition.text), re.MULTILINE)
    return first is not None and first[1] == "class"


def _words(chunk: Chunk) -> frozenset[str]:
    if _words not in chunk.memo:
        chunk.memo[_words] = frozenset(_WORD.findall(chunk.text))
    return chunk.memo[_words]  # type: ignore[no-any-return]


def _words_at_import(definition: Chunk) -> frozenset[str]:
    """Those of its decorators and bases, which are what runs when it is defined."""
    if _words_at_import not in definition.memo:
        text = with_line_feeds(definition.text)
        parts = _DECORATOR.findall(text) + _CLASS_HEADER.findall(text)
        definition.memo[_words_at_import] = frozenset(_WORD.findall(" ".join(parts)))
    return definition.memo[_words_at_import]  # type: ignore[no-any-return]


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

        found = {each for each in self.body if (each.defines == name if each.defines else binds(each))}
        return self._in_order(found.union(self.star_imports) if found else found)

    def of_definition(self, names: frozenset[str], *, is_object: bool) -> Sequence[Chunk]:
        """For what a definition of one of the names made: its class or closure, or else an object."""
        key = (names, is_object)
        if key not in self._answers:
            found = {
                each
                for each in self.statements
                if not names.isdisjoint(_words(each)) and (is_object or not _only_binds(each))
            }
            self._answers[key] = self._in_order(found.union(self._applying(names) if is_object else ()))
        return self._answers[key]

    def of_object(self, names: frozenset[str]) -> Sequence[Chunk]:
        """For an object that a statement made, as it bound the names."""
        if names not in self._answers:
            ways = self._ways_to_change(names)
            found = {
                each for each in self.statements if not _only_binds(each) or not ways.isdisjoint(_words(each))
            }
            self._answers[names] = self._in_order(found.union(self._applying(ways)))
        return self._answers[names]

    def _ways_to_change(self, names: frozenset[str]) -> set[str]:
        """The names, their aliases, the definitions that change them, and whatever uses those."""
        aliases, callables = set(names), set[str]()
        for chunk in self.statements:
            if not aliases.isdisjoint(_words(chunk)):
                aliases |= bound_by(chunk)
        while found := [
            each
            for each in self.body
            if not callables.issuperset(scope_of(each).bound) and self._leads_to(each, aliases, callables)
        ]:
            callables.update(*map(bound_by, found))
        return aliases | callables

    def _leads_to(self, chunk: Chunk, objects: set[str], callables: set[str]) -> bool:
        words = _words(chunk)
        return not callables.isdisjoint(words) or any(
            changes.may_change(chunk.text, each) for each in objects & words
        )

    def _applying(self, names: Collection[str]) -> Iterable[Chunk]:
        return (each for each in self.body if each.defines and not _words_at_import(each).isdisjoint(names))

    def _in_order(self, chunks: Collection[Chunk]) -> Sequence[Chunk]:
        return sorted(chunks, key=lambda each: each.offset)
