"""What splitting and parsing one text gave, as plain data that a later process can use. Reads no file."""

from __future__ import annotations

import ast
import marshal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import gast

from livetype.syntax.blank_fields import blank_fields

# One object serves for all the nodes of each of these kinds.
_SHARED_KINDS = (gast.expr_context, gast.operator, gast.unaryop, gast.boolop, gast.cmpop)
_SHARED = {kind.__name__: kind() for base in _SHARED_KINDS for kind in base.__subclasses__()}

# A chunk's start and end in its block, and the name that it defines.
Piece = tuple[int, int, str | None]
# A list or a node's fields, a key in it, and what belongs there.
_Slot = tuple[Any, Any, Any]


@dataclass(slots=True)
class Digest:
    """Holds only the parts that were asked for. Each is keyed by its offset in the text."""

    on_growth: Callable[[], None]
    blocks: dict[int, tuple[list[int], list[Piece]]] = field(default_factory=dict)  # Cuts, and chunks.
    clauses: dict[int, list[int]] = field(default_factory=dict)  # The cuts of a compound statement.
    chunks: dict[int, bytes] = field(default_factory=dict)  # From `pack`.


def pack(body: Sequence[gast.stmt], nested: Sequence[gast.stmt], notes: Any) -> bytes:
    """Each node becomes a dictionary. It does not recurse, so any depth will do. `notes` is plain data."""
    numbers = {chunk: number for number, chunk in enumerate(nested)}
    statements: list[Any] = list(body)
    nodes: list[_Slot] = []
    shared: list[_Slot] = []
    chunks: list[_Slot] = []
    jobs: list[tuple[Any, Any]] = [(statements, index) for index in range(len(statements))]
    for holder, key in jobs:
        node = holder[key]
        kind = type(node).__name__
        if kind in _SHARED:
            holder[key] = None
            shared.append((holder, key, kind))
        elif node in numbers:
            holder[key] = None
            chunks.append((holder, key, numbers[node]))
        else:
            given = node.__dict__
            fields = holder[key] = {"start": given["start"], "end": given["end"]}
            nodes.append((holder, key, kind))
            for name in node._fields:
                if (value := given.get(name)) is None:
                    continue
                if type(value) is list:
                    value = value.copy()
                    jobs += [(value, at) for at, each in enumerate(value) if isinstance(each, ast.AST)]
                elif isinstance(value, ast.AST):
                    jobs.append((fields, name))
                fields[name] = value
    nodes.reverse()  # Children first: `unpack` needs that, and it keeps marshal's own recursion shallow.
    return marshal.dumps((nodes, shared, chunks, statements, notes))


class _Kinds(dict[str, tuple[Any, dict[str, Any]]]):
    def __missing__(self, name: str) -> tuple[Any, dict[str, Any]]:
        kind = getattr(gast, name)
        self[name] = kind, blank_fields(kind)
        return self[name]


_KINDS = _Kinds()


def unpack(packed: bytes, chunk: gast.stmt, nested: Sequence[gast.stmt]) -> tuple[list[gast.stmt], Any]:
    """The statements, and the notes."""
    nodes, shared, chunks, statements, notes = marshal.loads(packed)
    for holder, key, name in shared:
        holder[key] = _SHARED[name]
    for holder, key, number in chunks:
        holder[key] = nested[number]
    kinds, new = _KINDS, ast.AST.__new__
    for holder, key, name in nodes:
        kind, blank = kinds[name]
        node = new(kind)
        fields = node.__dict__ = blank.copy()
        fields.update(holder[key])
        fields["chunk"] = chunk
        holder[key] = node
    return statements, notes
