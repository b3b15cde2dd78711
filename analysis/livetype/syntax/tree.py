"""The syntax of one file: its chunks, kept up to date through edits, and where their nodes are."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import gast

from livetype.syntax.chunks import Block, Chunk
from livetype.syntax.digests import Digest
from livetype.syntax.lines import indent_width, next_line
from livetype.syntax.names import identifier_span
from livetype.syntax.nodes import raw_children
from livetype.syntax.parsing import SyntaxProblem
from livetype.text.buffer import line_end, line_start

__all__ = ["SyntaxProblem", "Tree"]

_BLOCK_FIELDS = ("finalbody", "orelse", "handlers", "cases", "body")  # From last to first.


class Tree:
    """`version` decides what is an error. Syntax that is newer still gets its nodes."""

    def __init__(
        self,
        text: str,
        *,
        version: tuple[int, int] = (3, 11),
        owner: object = None,
        digest_of: Callable[[str], Digest] | None = None,
    ) -> None:
        self._digest_of = digest_of
        self.digest: Digest | None = None  # Read instead of parsing, and added to. The first edit ends that.
        self.version = version
        self.owner = owner
        self.text = text
        self.memo: dict[object, Any] = {}  # For other layers. An update leaves it as it is.
        self._errors: list[SyntaxProblem] | None = None

    @cached_property
    def _block(self) -> Block:
        """Most of the modules behind a library's star imports are never split."""
        self.digest = self._digest_of(self.text) if self._digest_of else None
        block = Block()
        block.update(self, None, 0, self.text)
        return block

    @cached_property
    def body(self) -> list[Chunk]:
        return self._block.chunks

    @property
    def is_split(self) -> bool:
        return "_block" in vars(self)

    def update(self, text: str) -> None:
        """Take the new text. Chunks whose text is unchanged stay the same objects, with the same nodes."""
        self.digest = self._digest_of = None
        self._block.update(self, None, 0, text)
        self.text, self.body, self._errors = text, self._block.chunks, None

    def span(self, node: gast.AST) -> tuple[int, int]:
        """As in Python's own tree, that of a def or class leaves out its decorators."""
        base = node.chunk.tree_offset
        return base + node.start, base + node.end

    def name_span(self, node: gast.AST) -> tuple[int, int]:
        """The span of the identifier. For an alias: its `as` name, or else its whole dotted name."""
        if isinstance(node, Chunk) and node.defines:
            node = next((each for each in node.statements if hasattr(each, "decorator_list")), node)
        base = node.chunk.tree_offset
        start, end = identifier_span(node)
        return base + start, base + end

    def errors(self) -> list[SyntaxProblem]:
        """In order, and at most one for each line."""
        if self._errors is None:
            by_line: dict[int, SyntaxProblem] = {}
            if (nul := self.text.find("\0")) >= 0:
                by_line[line_start(self.text, nul)] = SyntaxProblem(nul, nul + 1, "NUL in source code")
            for problem in self._block.problems():
                by_line.setdefault(line_start(self.text, problem.start), problem)
            self._errors = [by_line[line] for line in sorted(by_line)]
        return self._errors

    def chunk_at(self, offset: int) -> Chunk | None:
        """The innermost chunk that starts at or before `offset`. Parses nothing."""
        found, chunks = None, self.body
        while index := bisect_right(chunks, offset, key=lambda chunk: chunk.offset):
            found = chunks[index - 1]
            chunks, offset = found.nested, offset - found.offset
        return found

    def path_at(self, offset: int) -> list[gast.AST]:
        """The nodes that hold `offset`, outermost first. The end of a node counts as inside it.

        A block also holds the blank space after it, for as long as that is indented under its header.
        """
        path: list[gast.AST] = []
        node = self._holder(self.body, offset, 0)
        while node is not None:
            if not isinstance(node, Chunk):
                path.append(node)
            node = self._holder(raw_children(node), offset, node.chunk.tree_offset)
        return path

    def _holder(self, nodes: Sequence[gast.AST], offset: int, base: int) -> gast.AST | None:
        """Which of `nodes` holds `offset`. Their offsets count from `base`."""
        relative = offset - base
        if nodes is self.body:
            index = bisect_right(self.body, offset, key=lambda chunk: chunk.offset)
            return self.body[index - 1] if index else None
        inside: gast.AST | None = None
        before: gast.AST | None = None
        before_start = -1
        for node in nodes:
            if isinstance(node, Chunk):
                start, end = node.offset, -1
            elif node.start == node.end and isinstance(node, gast.Pass | gast.arguments):
                continue  # It is not written anywhere.
            else:
                decorators = getattr(node, "decorator_list", None)
                start, end = decorators[0].start - 1 if decorators else node.start, node.end
            if start <= relative <= end and (inside is None or _rank(node) >= _rank(inside)):
                inside = node
            if before_start <= start <= relative:
                before, before_start = node, start
        if inside is None and before is not None and self._trails(before, offset, base):
            return before
        return inside

    def _trails(self, node: gast.AST, offset: int, base: int) -> bool:
        """Whether `offset`, which is after `node`, still belongs to it."""
        if isinstance(node, Chunk):
            return True  # Its statements decide.
        if not any(type(getattr(node, name, None)) is list for name in _BLOCK_FIELDS):
            return False
        last_line_end = line_end(self.text, base + node.end)
        if offset <= last_line_end:
            return True
        following = next_line(self.text, last_line_end)
        if following is not None and following.code_start <= offset:
            return False  # A clause such as `else:` lies between.
        return self._indent_at(offset) > self._indent_at(base + node.start)

    def _indent_at(self, offset: int) -> int:
        before = self.text[line_start(self.text, offset) : offset]
        return indent_width(before[: len(before) - len(before.lstrip(" \t\f"))])


def _rank(node: gast.AST) -> tuple[bool, bool, int]:
    """Where nodes touch, prefer one that is written, then code to an f-string's text, then the later."""
    return node.start < node.end, not isinstance(node, gast.Constant), node.start
