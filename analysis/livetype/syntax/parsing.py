"""What the steps of parsing one chunk share: its text, the problems found, and how nodes are made."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

import gast

if TYPE_CHECKING:
    from livetype.syntax.chunks import Chunk

# What repair writes into a draft where a name is lacking. It has no width in the real text.
PLACEHOLDER = "_livetype_missing_"
# What the tree calls it. This is no identifier, so whatever lists names leaves it out.
MISSING = "…"
NEWEST_VERSION = (3, 15)

LOAD, STORE = gast.Load(), gast.Store()

_Node = TypeVar("_Node", bound=gast.AST)


@dataclass(frozen=True, slots=True)
class SyntaxProblem:
    start: int
    end: int
    message: str


@dataclass(slots=True)
class Parsing:
    """All offsets are into `text`, the chunk's."""

    chunk: Chunk
    text: str
    version: tuple[int, int]
    problems: list[SyntaxProblem] = field(default_factory=list)
    # The values of these are still to be filled in.
    unread_strings: list[gast.JoinedStr] = field(default_factory=list)
    lost_code: bool = False  # Some code has no nodes, so it may bind names that we do not see.

    def place(self, node: _Node, start: int, end: int) -> _Node:
        node.chunk, node.start, node.end = self.chunk, start, end
        return node

    def missing(self, start: int, end: int | None = None) -> gast.Name:
        return self.place(gast.Name(MISSING, LOAD, None, None), start, start if end is None else end)

    def report(self, start: int, end: int, message: str) -> None:
        self.problems.append(SyntaxProblem(start, end, message))

    def require(self, version: tuple[int, int], start: int, end: int, feature: str) -> None:
        if self.version < version:
            self.report(start, end, f"{feature} needs Python {version[0]}.{version[1]} or newer")
