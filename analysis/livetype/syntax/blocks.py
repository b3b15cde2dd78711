"""Put logical lines together as blocks, whatever their indentation and whichever clauses they lack."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import gast

from livetype.syntax.lines import CLAUSE_WORDS, Line
from livetype.syntax.parsing import Parsing
from livetype.syntax.statements import Header, parse_line

Definition = gast.FunctionDef | gast.AsyncFunctionDef | gast.ClassDef


@dataclass(slots=True)
class Clause:
    """A logical line, and its block if that is already split into chunks."""

    line: Line
    chunks: Sequence[gast.stmt] = ()
    chunks_end: int = 0


@dataclass(slots=True)
class _Block:
    indent: int
    body: list[gast.stmt]
    match: gast.Match | None = None  # If this is a block of cases.
    # The compound statement that a next clause would join, and the nodes that end where it ends.
    open_statement: gast.stmt | None = None
    growing: list[gast.AST] = field(default_factory=list)
    clause: gast.AST | None = None  # Its latest `except` or `case`.
    end: int = 0
    decorators: list[gast.expr] = field(default_factory=list)


def assemble(parsing: Parsing, parts: Sequence[Clause]) -> list[gast.stmt]:
    return _Assembler(parsing).run(parts)


def indentation_message(indent: int, expected: int) -> str:
    return "unexpected indent" if indent > expected else "unindent does not match any outer indentation level"


class _Assembler:
    def __init__(self, parsing: Parsing) -> None:
        self.parsing = parsing
        self.blocks: list[_Block] = []

    def run(self, parts: Sequence[Clause]) -> list[gast.stmt]:
        for part in parts:
            if part.line.is_merge_mark:
                self._report_line(part.line, "merge conflict marker")
        parts = [part for part in parts if not part.line.is_merge_mark]
        statements: list[gast.stmt] = []
        self.blocks = [_Block(parts[0].line.indent if parts else 0, statements)]
        was_broken = False
        for index, part in enumerate(parts):
            reported = len(self.parsing.problems)
            self._enter(part.line, quietly=was_broken)
            next_indent = parts[index + 1].line.indent if index + 1 < len(parts) else -1
            self._take(part, next_indent)
            was_broken = len(self.parsing.problems) > reported
        while self.blocks:
            self._leave()
        return statements

    def _report_line(self, line: Line, message: str) -> None:
        self.parsing.report(line.code_start, line.code_start + len(line.word), message)

    def _enter(self, line: Line, *, quietly: bool) -> None:
        """Make the block that `line` belongs to the current one."""
        blocks = self.blocks
        while len(blocks) > 1 and line.indent <= blocks[-2].indent:
            self._leave()
        block = blocks[-1]
        if line.indent < block.indent:
            self._report_line(line, indentation_message(line.indent, block.indent))
            block.indent = line.indent
        elif line.indent > block.indent:
            if not quietly:
                self._report_line(line, indentation_message(line.indent, block.indent))
            self._finish_statement(block)
            blocks.append(_Block(line.indent, block.body, block.match, end=block.end))

    def _leave(self) -> None:
        block = self.blocks.pop()
        self._finish_statement(block)
        self._drop_decorators(block)
        if self.blocks:
            self.blocks[-1].end = max(self.blocks[-1].end, block.end)

    def _finish_statement(self, block: _Block) -> None:
        for node in block.growing:
            node.end = block.end
        self._finish_clause(block)
        statement = block.open_statement
        if isinstance(statement, gast.Try) and not statement.handlers and not statement.finalbody:
            self.parsing.report(statement.start, statement.start + 3, "expected 'except' or 'finally' block")
        block.open_statement, block.growing = None, []

    def _finish_clause(self, block: _Block) -> None:
        if block.clause is not None:
            block.clause.end, block.clause = block.end, None

    def _drop_decorators(self, block: _Block) -> None:
        """Decorators with nothing to decorate stay, as expressions."""
        if block.decorators and not self.parsing.problems:
            last = block.decorators[-1]
            self.parsing.report(last.start, last.end, "expected a function or a class after a decorator")
        self._add(
            block, [self.parsing.place(gast.Expr(each), each.start, each.end) for each in block.decorators]
        )
        block.decorators = []

    def _add(self, block: _Block, statements: list[gast.stmt]) -> None:
        if not statements:
            return
        start, end = statements[0].start, statements[-1].end
        block.end = max(block.end, end)
        if block.match is None:
            block.body += statements
            return
        self.parsing.report(start, end, "expected 'case'")
        anything = self.parsing.place(gast.MatchAs(None, None), start, start)
        block.clause = self.parsing.place(gast.match_case(anything, None, statements), start, end)
        block.match.cases.append(block.clause)

    def _take(self, part: Clause, next_indent: int) -> None:
        block, line = self.blocks[-1], part.line
        has_body = bool(part.chunks) or next_indent > line.indent
        parsed = parse_line(self.parsing, line, has_body=has_body, in_match=block.match is not None)
        if not (isinstance(parsed, Header) and parsed.word in CLAUSE_WORDS):
            self._finish_statement(block)
        if isinstance(parsed, gast.expr):
            block.decorators.append(parsed)
        elif isinstance(parsed, Header):
            self._take_header(parsed, part, next_indent)
            return
        else:
            self._drop_decorators(block)
            self._add(block, parsed)
        if part.chunks:
            self._report_line(line, "unexpected indent below this line")
            self._drop_decorators(block)
            block.body += part.chunks

    def _take_header(self, header: Header, part: Clause, next_indent: int) -> None:
        block, node = self.blocks[-1], header.node
        if isinstance(node, Definition):
            node.decorator_list, block.decorators = block.decorators, []
        self._drop_decorators(block)
        self._finish_clause(block)
        body = [*header.salvaged, *header.body]
        if header.word in CLAUSE_WORDS:
            self._join(block, header, body)
        else:
            self._begin(block, header, body)
        block.end = max([header.end, *(each.end for each in body)])
        match = node if isinstance(node, gast.Match) else None
        if part.chunks:
            if header.body:
                self._report_line(part.line, "unexpected indent below this line")
            body += part.chunks
            block.end = part.chunks_end
        elif next_indent > part.line.indent and not header.body:
            self.blocks.append(_Block(next_indent, body, match))
        elif not header.body:
            if not header.is_broken:
                self.parsing.report(
                    header.start, header.end, f"expected an indented block after '{header.word}'"
                )
            body.append(self.parsing.place(gast.Pass(), header.end, header.end))
        elif match:
            self.parsing.report(header.start, header.end, "expected an indented block after 'match'")

    def _begin(self, block: _Block, header: Header, body: list[gast.stmt]) -> None:
        node = header.node or self.parsing.place(gast.Try(body, [], [], []), header.start, header.end)
        if isinstance(node, gast.Match):
            node.cases = []
        else:
            vars(node)["body"] = body
        if isinstance(node, gast.match_case):
            if block.match is not None:
                block.match.cases.append(node)
                block.clause = node
                return
            self.parsing.report(header.start, header.end, "'case' outside 'match'")
            match = gast.Match(self.parsing.missing(header.start), [node])
            block.growing.append(node)
            node = self.parsing.place(match, header.start, header.end)
        assert isinstance(node, gast.stmt)
        self._add(block, [node])
        block.open_statement = node
        block.growing.append(node)

    def _join(self, block: _Block, header: Header, body: list[gast.stmt]) -> None:
        if not _accepts(block.open_statement, header.word):
            self._finish_statement(block)
            self.parsing.report(header.start, header.start + len(header.word), f"unexpected '{header.word}'")
            empty: list[gast.stmt] = [self.parsing.place(gast.Pass(), header.start, header.start)]
            host = None
            if header.word in ("elif", "else"):
                condition = gast.If(self.parsing.missing(header.start), empty, [])
                host = self.parsing.place(condition, header.start, header.end)
            self._begin(block, Header("", header.start, header.end, host), empty)
        match block.open_statement, header.node:
            case gast.If() as statement, gast.If() as branch:
                branch.body, statement.orelse = body, [branch]
                block.open_statement = branch
                block.growing.append(branch)
            case gast.Try() | gast.TryStar() as statement, gast.ExceptHandler() as handler:
                if statement.handlers and header.is_star != isinstance(statement, gast.TryStar):
                    self.parsing.report(header.start, header.end, "cannot mix 'except' and 'except*'")
                elif header.is_star:
                    object.__setattr__(statement, "__class__", gast.TryStar)
                handler.body, block.clause = body, handler
                statement.handlers.append(handler)
            case statement, _:
                vars(statement)["finalbody" if header.word == "finally" else "orelse"] = body


def _accepts(statement: gast.stmt | None, word: str) -> bool:
    match statement:
        case gast.If(orelse=[]):
            return word in ("elif", "else")
        case gast.For(orelse=[]) | gast.AsyncFor(orelse=[]) | gast.While(orelse=[]):
            return word == "else"
        case gast.Try(finalbody=[]) | gast.TryStar(finalbody=[]):
            if word == "finally":
                return True
            return not statement.orelse and (
                word == "except" or (word == "else" and bool(statement.handlers))
            )
    return False
