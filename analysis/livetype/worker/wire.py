"""Recipes as the worker holds them, and the text in which they cross the pipe.

A message is one line: a table of nodes, a tab, and a JSON body that points into the table. Both
ends use this module, so it asks no more of a node than `op`, `parts` and `key`.
"""

from __future__ import annotations

import hashlib
import json
import weakref
from collections import UserDict
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cached_property
from typing import Any, Protocol

Reply = dict[str, Any]

# A reply names its question, and the nodes this close to it, by key. That covers a receiver and
# its arguments, so the length of a reply does not grow with the history behind them.
_NEARBY_LEVELS = 3
# These cannot be identifiers, so no table of members is mistaken for a reference.
_NODE, _SHARED, _BYTES = "$", "$$", "$bytes"


class RecipeLike(Protocol):
    """A `Node`, or the server's `Recipe`."""

    op: str
    parts: tuple[Any, ...]
    key: str


class Node:
    """One operation and its parts. Equal nodes are the same object."""

    __slots__ = ("__weakref__", "key", "op", "parts")

    op: str
    parts: tuple[Any, ...]  # Nodes, scalars and tuples of them.
    key: str  # A digest of the whole expression, equal to that of the server's recipe.

    def __repr__(self) -> str:
        return f"{self.op}(#{self.key})"

    def inputs(self) -> Iterator[Node]:
        """The nodes among the parts, at any depth of tuples."""
        return _inputs(self.parts)


class Shared(UserDict[str, Any]):
    """A read-only part of many replies, such as a class. It is encoded once, and decoded once."""

    @cached_property
    def text(self) -> str:
        return encode(self.data)


_interned: weakref.WeakValueDictionary[str, Node] = weakref.WeakValueDictionary()


def make(op: str, *parts: Any) -> Node:
    spelling = op + _spell(parts)
    node = _interned.get(spelling)
    if node is None:
        node = _interned[spelling] = Node()
        node.op, node.parts = op, parts
        node.key = hashlib.blake2b(spelling.encode(), digest_size=12).hexdigest()
    return node


def _spell(part: Any) -> str:
    if isinstance(part, Node):
        return "#" + part.key
    if isinstance(part, tuple):
        return f"({','.join(map(_spell, part))})"
    return ascii(part)


def _inputs(parts: tuple[Any, ...]) -> Iterator[Any]:
    for part in parts:
        if isinstance(part, tuple):
            yield from _inputs(part)
        elif hasattr(part, "op"):
            yield part


def nearby(question: RecipeLike) -> dict[str, Any]:
    """The nodes, by key, that a reply to `question` need not spell out."""
    found, level = {question.key: question}, [question]
    for _ in range(_NEARBY_LEVELS):
        fresh = {each.key: each for node in level for each in _inputs(node.parts) if each.key not in found}
        found.update(fresh)
        level = list(fresh.values())
    return found


def encode(body: Any, known: Container[str] = (), spelt: list[str] | None = None) -> str:
    """One line of ASCII. Nodes whose keys are `known` go by key; the others' keys join `spelt`."""
    table: list[Any] = []
    places: dict[str, int] = {}

    def flat(part: Any) -> Any:
        if isinstance(part, tuple):
            return [flat(each) for each in part]
        return {_NODE: places.get(part.key, part.key)} if hasattr(part, "op") else part

    def refer(value: Any) -> Any:
        if isinstance(value, Shared):
            return {_SHARED: value.text}
        if isinstance(value, bytes):
            return {_BYTES: value.decode("latin-1")}
        if not hasattr(value, "op"):
            raise TypeError(f"A {type(value).__name__} cannot cross the wire")
        stack = [value]  # A recipe can be deeper than the interpreter's stack.
        while stack:
            node = stack.pop()
            if node.key in places or node.key in known:
                continue
            missing = [
                each for each in _inputs(node.parts) if each.key not in places and each.key not in known
            ]
            if missing:
                stack += [node, *missing]
            else:
                table.append([node.op, *flat(node.parts)])
                places[node.key] = len(table) - 1
        return flat(value)

    text = json.dumps(body, default=refer, separators=(",", ":"))
    if spelt is not None:
        spelt.extend(places)
    return json.dumps(table, separators=(",", ":")) + "\t" + text


def decode(
    line: str,
    known: Mapping[str, Any],
    build: Callable[..., Any] = make,
    shared: Callable[[str], Any] = str,
) -> Any:
    """The body of a line. `build` makes each node, and `shared` reads the text of each `Shared`."""
    table_text, _, body_text = line.partition("\t")
    nodes: list[Any] = []

    def part(flat: Any) -> Any:
        if isinstance(flat, list):
            return tuple(map(part, flat))
        return resolve(flat) if isinstance(flat, dict) else flat

    def resolve(entries: dict[str, Any]) -> Any:
        if len(entries) == 1:
            if _NODE in entries:
                place = entries[_NODE]
                return nodes[place] if isinstance(place, int) else known[place]
            if _SHARED in entries:
                return shared(entries[_SHARED])
            if _BYTES in entries:
                return entries[_BYTES].encode("latin-1")
        return entries

    for op, *parts in json.loads(table_text):
        nodes.append(build(op, *map(part, parts)))
    return json.loads(body_text, object_hook=resolve)


def failure(reason: str, message: str = "") -> Reply:
    """The reply that becomes a `Failed`."""
    return {"reason": reason, "message": message}
