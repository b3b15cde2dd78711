"""Chunks: runs of source that are parsed on their own, on first use, and survive edits elsewhere."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from itertools import pairwise, starmap, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

import gast

from livetype.syntax.blocks import Clause, assemble, indentation_message
from livetype.syntax.convert import convert
from livetype.syntax.digests import pack, unpack
from livetype.syntax.drafts import Draft, TooComplex, parse_text
from livetype.syntax.fstrings import fill_strings
from livetype.syntax.lines import (
    BLANKS,
    HEADER_WORDS,
    Line,
    indent_width,
    logical_lines,
    next_line,
    skip_blank_lines,
)
from livetype.syntax.names import DEFINITION, as_name
from livetype.syntax.newest_forms import has_newest_forms
from livetype.syntax.parsing import Parsing, SyntaxProblem
from livetype.syntax.splits import Split
from livetype.syntax.statements import is_data
from livetype.syntax.strings import NAME_CHARACTER

if TYPE_CHECKING:
    from livetype.syntax.scopes import Scope
    from livetype.syntax.tree import Tree

# A block with more lines than this is split, so that an edit parses about a millisecond's worth.
LARGE_BLOCK_LINES = 40
# Python's own limit on levels of indentation.
MAX_CHUNK_DEPTH = 100

_CLASS = re.compile(rf"class(?!{NAME_CHARACTER})")


class _Parsed(NamedTuple):
    statements: list[gast.stmt]
    problems: tuple[SyntaxProblem, ...]
    lost_code: bool


class Chunk(gast.stmt):
    """Stands in a body for the statements in `text`, whose offsets count from the start of `text`."""

    __slots__ = (
        "_defines",
        "_layout",
        "_parsed",
        "_problems",
        "memo",
        "offset",
        "parent",
        "scope",
        "text",
        "tree",
    )
    _fields = ()

    def __init__(
        self, tree: Tree, parent: Chunk | None, offset: int, text: str, defines: str | None = ""
    ) -> None:
        self.tree = tree
        self.parent = parent
        self.offset = offset  # In the parent's text, or in the tree's.
        self.text = text  # Whole lines, with their indentation.
        self.memo: dict[object, Any] = {}  # For what other layers derive from this text alone.
        self.scope: Scope | None = None  # Kept for `scope_of`.
        self._defines = defines  # Empty until it is known.
        self._layout: _Layout | None = None
        self._parsed: _Parsed | None = None
        self._problems: tuple[SyntaxProblem, ...] | None = None

    def __repr__(self) -> str:
        return f"<Chunk {self.text.strip()[:40]!r}>"

    @property
    def chunk(self) -> Chunk:  # type: ignore[override]
        return self

    @property
    def start(self) -> int:  # type: ignore[override]
        return len(self.text) - len(self.text.lstrip(BLANKS))

    @property
    def end(self) -> int:  # type: ignore[override]
        return len(self.text.rstrip("\r\n"))

    @property
    def tree_offset(self) -> int:
        """Where `text` starts in the tree's text."""
        offset, parent = self.offset, self.parent
        while parent is not None:
            offset, parent = offset + parent.offset, parent.parent
        return offset

    @property
    def defines(self) -> str | None:
        """The name, if this is a (decorated) def or class. Found without parsing."""
        if self._defines == "":
            match = DEFINITION.match(self.text, self._head_start())
            self._defines = as_name(match[1]) if match else None
        return self._defines

    @property
    def is_class(self) -> bool:
        """Found without parsing."""
        return "class" in self.text and _CLASS.match(self.text, self._head_start()) is not None

    @property
    def statements(self) -> list[gast.stmt]:
        """Repaired if need be. Usually there is one."""
        return (self._parsed or self._parse()).statements

    @property
    def is_parsed(self) -> bool:
        """Whether `statements` is the cheapest way to its syntax. So it is wherever a digest keeps them."""
        return self._parsed is not None or self.tree.digest is not None

    @property
    def is_repaired(self) -> bool:
        """Whether this chunk, apart from those nested in it, has a syntax error."""
        return bool((self._parsed or self._parse()).problems)

    @property
    def lost_code(self) -> bool:
        """Whether some code here has no nodes, being beyond repair or too complex. It may bind any name."""
        return (self._parsed or self._parse()).lost_code

    @property
    def nested(self) -> list[Chunk]:
        """The chunks of this one's blocks. Found without parsing."""
        layout = self._lay_out()
        return [chunk for block in layout.blocks for chunk in block.chunks] if layout else []

    @property
    def problems(self) -> tuple[SyntaxProblem, ...]:
        """Those of nested chunks too."""
        if self._problems is None:
            found = list((self._parsed or self._parse()).problems)
            for block in self._layout.blocks if self._layout else ():
                found += block.problems()
            self._problems = tuple(found)
        return self._problems

    def _head_start(self) -> int:
        """Where the code starts, after any decorators."""
        start = self.start
        if not self.text.startswith("@", start):
            return start
        line = self._first_line()
        return line.code_start if line else start

    def _first_line(self) -> Line | None:
        """The first logical line that is no decorator."""
        return next((line for line in logical_lines(self.text) if line.word != "@"), None)

    def _lay_out(self, earlier: _Layout | None = None) -> _Layout | None:
        if (
            self._layout is None
            and self._may_split()
            and (first := self._first_line())
            and _has_block(first, self.text)
        ):
            layout = earlier or _Layout()
            layout.update(self, first)
            self._layout = layout
        return self._layout

    def _may_split(self) -> bool:
        text = self.text
        is_large = (text.count("\n") or text.count("\r")) > LARGE_BLOCK_LINES
        if not is_large and not self.is_class:
            return False
        return sum(1 for _ in self._ancestors()) < MAX_CHUNK_DEPTH

    def _ancestors(self) -> Iterator[Chunk]:
        chunk = self
        while chunk.parent is not None:
            chunk = chunk.parent
            yield chunk

    def _parse(self) -> _Parsed:
        digest = self.tree.digest
        if digest is None:
            self._parsed = self._parse_text()
        elif packed := digest.chunks.get(self.tree_offset):
            statements, (problems, lost_code) = unpack(packed, self, self.nested)
            self._parsed = _Parsed(statements, tuple(starmap(SyntaxProblem, problems)), lost_code)
        else:
            parsed = self._parsed = self._parse_text()
            notes = [astuple(each) for each in parsed.problems], parsed.lost_code
            digest.chunks[self.tree_offset] = pack(parsed.statements, self.nested, notes)
            digest.on_growth()
        return self._parsed

    def _parse_text(self) -> _Parsed:
        parsing = Parsing(self, self.text, self.tree.version)
        if layout := self._lay_out():
            statements = assemble(parsing, layout.parts)
        else:
            statements = _parse_whole(parsing, self.start) or _parse_by_line(parsing)
        fill_strings(parsing)
        return _Parsed(statements, tuple(parsing.problems), parsing.lost_code)


def _has_block(first: Line, text: str) -> bool:
    return first.word in HEADER_WORDS and first.end < len(text)


def _parse_whole(parsing: Parsing, code_start: int) -> list[gast.stmt] | None:
    text = parsing.text
    if is_data(text, 0, len(text)):
        return None
    is_indented = indent_width(text[:code_start]) > 0
    draft = Draft(text, 0, len(text), before="if 1:\n") if is_indented else Draft(text, code_start, len(text))
    try:
        module = parse_text(draft.code, parsing.version)
        if has_newest_forms(module, text):
            return None
        if not is_indented:
            return convert(module.body, draft, parsing)
        match module.body:
            case [ast.If(body=inner, orelse=[])]:
                return convert(inner, draft, parsing)
    except TabError as error:
        parsing.problems.append(draft.problem(error))
    except (SyntaxError, TooComplex):
        parsing.unread_strings.clear()
    return None


def _parse_by_line(parsing: Parsing) -> list[gast.stmt]:
    return assemble(parsing, [Clause(line) for line in logical_lines(parsing.text)])


class Block:
    """The chunks of a module's text, or of one indented block."""

    __slots__ = ("_offset", "_parent", "_split", "chunks")

    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self._split = Split()
        self._parent: Chunk | None = None
        self._offset = 0

    @property
    def text(self) -> str:
        return self._split.text

    def update(self, tree: Tree, parent: Chunk | None, offset: int, text: str) -> None:
        """Take new text, which starts at `offset` in the parent's. `chunks` becomes a new list."""
        digest = tree.digest
        if digest is None:
            self._resplit(tree, parent, offset, text)
        elif (key := offset + (parent.tree_offset if parent else 0)) in digest.blocks:
            cuts, pieces = digest.blocks[key]
            self._split.restore(text, cuts)
            self._parent, self._offset = parent, offset
            self.chunks = [
                Chunk(tree, parent, offset + start, text[start:end], name) for start, end, name in pieces
            ]
        else:
            self._resplit(tree, parent, offset, text)
            starts = ((each, each.offset - offset) for each in self.chunks)
            digest.blocks[key] = (
                self._split.cuts,
                [(at, at + len(each.text), each.defines) for each, at in starts],
            )
            digest.on_growth()

    def _resplit(self, tree: Tree, parent: Chunk | None, offset: int, text: str) -> None:
        old, moved = self.chunks, offset - self._offset
        growth = len(text) - len(self.text)
        head_count, tail_count = self._split.update(text)
        head, tail = old[:head_count], old[len(old) - tail_count :]
        for chunks, shift in ((head, moved), (tail, moved + growth)):
            for chunk in chunks if shift else ():
                chunk.offset += shift
        cuts = self._split.cuts
        spans = pairwise(cuts[head_count : len(cuts) - tail_count])
        starts = ((skip_blank_lines(text, cut), end) for cut, end in spans)
        pieces = [(offset + start, text[start:end]) for start, end in starts]
        self.chunks = head + _renew(tree, parent, old[head_count : len(old) - tail_count], pieces) + tail
        if parent is not self._parent:
            for chunk in self.chunks:
                chunk.parent = parent
        self._parent, self._offset = parent, offset

    def problems(self) -> Iterator[SyntaxProblem]:
        """With offsets in the parent's text."""
        expected = None if self._parent else 0
        for chunk in self.chunks:
            for each in chunk.problems:
                yield SyntaxProblem(chunk.offset + each.start, chunk.offset + each.end, each.message)
            if expected == 0 and chunk.text[0] > " ":
                continue  # Nearly always so, at the top level.
            indent = indent_width(chunk.text[: chunk.start])
            if expected is not None and indent != expected and not chunk.problems:
                start = chunk.offset + chunk.start
                yield SyntaxProblem(start, start + 1, indentation_message(indent, expected))
            if self._parent and chunk.statements:
                expected = indent


def _renew(tree: Tree, parent: Chunk | None, old: list[Chunk], pieces: list[tuple[int, str]]) -> list[Chunk]:
    """A chunk for each piece: an old one with the same text, or else a new one."""
    spare: defaultdict[str, list[Chunk]] = defaultdict(list)
    for chunk in reversed(old):
        spare[chunk.text].append(chunk)
    chunks: list[Chunk] = []
    fresh: list[Chunk] = []
    for offset, text in pieces:
        if same := spare.get(text):
            chunks.append(same.pop())
            chunks[-1].offset, chunks[-1].parent = offset, parent
        else:
            chunks.append(Chunk(tree, parent, offset, text))
            fresh.append(chunks[-1])
    _inherit(fresh, [chunk for unused in spare.values() for chunk in unused if chunk._layout])
    return chunks


def _inherit(fresh: list[Chunk], replaced: list[Chunk]) -> None:
    """Hand the nested chunks of each replaced block to its likeliest successor."""
    for by_name in (True, False):
        for chunk in fresh:
            if not replaced:
                return
            earlier = next((each for each in replaced if not by_name or each.defines == chunk.defines), None)
            if earlier and chunk._layout is None and chunk._lay_out(earlier._layout):
                earlier._layout = None
                replaced.remove(earlier)


class _Layout:
    """A compound statement as its header lines, and a Block under each."""

    __slots__ = ("_clauses", "blocks", "parts")

    def __init__(self) -> None:
        self.parts: list[Clause] = []
        self.blocks: list[Block] = []
        self._clauses = Split(by_clause=True)

    def update(self, chunk: Chunk, first: Line) -> None:
        text = chunk.text
        if first.word in ("def", "class"):  # One clause: there is no need to scan for others.
            cuts = [
                0,
                *(line.end for line in takewhile(lambda line: line != first, logical_lines(text))),
                len(text),
            ]
        else:
            cuts = self._cut_clauses(chunk)
        headers = [(line, end) for start, end in pairwise(cuts) if (line := next_line(text, start))]
        bodies = [text[line.end : end] for line, end in headers]
        earlier = self._match_blocks([body for body in bodies if body])
        self.parts, self.blocks = [], []
        for (line, end), body in zip(headers, bodies, strict=True):
            part = Clause(line)
            if body:
                block = next(earlier)
                block.update(chunk.tree, chunk, line.end, body)
                self.blocks.append(block)
                if block.chunks:
                    part = Clause(line, block.chunks, end - len(body) + len(body.rstrip("\r\n")))
            self.parts.append(part)

    def _cut_clauses(self, chunk: Chunk) -> list[int]:
        digest = chunk.tree.digest
        if digest and (cuts := digest.clauses.get(chunk.tree_offset)):
            self._clauses.restore(chunk.text, cuts)
        else:
            self._clauses.update(chunk.text)
            if digest:
                digest.clauses[chunk.tree_offset] = self._clauses.cuts
                digest.on_growth()
        return self._clauses.cuts

    def _match_blocks(self, bodies: list[str]) -> Iterator[Block]:
        """For each body, the old block with its text, or else one of those left over."""
        by_text = {block.text: block for block in self.blocks} if len(bodies) > 1 else {}
        same = [by_text.pop(body, None) if by_text else None for body in bodies]
        taken = set(same)
        others = (block for block in self.blocks if block not in taken)
        return iter([block or next(others, None) or Block() for block in same])
