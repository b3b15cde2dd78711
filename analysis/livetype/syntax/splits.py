"""Split a block's text into statements, and after an edit scan only its neighbourhood again."""

from __future__ import annotations

from bisect import bisect_left

from livetype.syntax.lines import CLAUSE_WORDS, next_line, skip_deeper_lines
from livetype.text.changes import common_ends

# A scan can resume at each statement, and this often inside a long one.
LINES_BETWEEN_MARKS = 24

_DECORATED = frozenset({"@", "async", "class", "def"})
_NO_STATEMENT_YET = 1 << 30


class Split:
    """Piece `i` runs from `cuts[i]` to `cuts[i + 1]`, and starts with the blank lines above it.

    With `by_clause`, each decorator and each `else`, `except`... starts a piece of its own.
    """

    __slots__ = ("_by_clause", "_doubts", "_indents", "_marks", "cuts", "text")

    def __init__(self, *, by_clause: bool = False) -> None:
        self.text = ""
        self.cuts = [0]
        self._by_clause = by_clause
        self._marks = [0]  # Where a scan can resume...
        self._indents = [_NO_STATEMENT_YET]  # ...knowing only the indentation of the statement so far.
        self._doubts: list[tuple[int, int]] = []  # Lines whose end depends on text that follows them.

    def restore(self, text: str, cuts: list[int]) -> None:
        """In place of the first update. The next one scans all of its text."""
        self.text, self.cuts = text, cuts

    def update(self, text: str) -> tuple[int, int]:
        """Take the new text. Returns how many pieces at the start, and at the end, are untouched."""
        prefix, suffix = common_ends(self.text, text)
        growth = len(text) - len(self.text)
        marks, indents, cuts, doubts = self._marks, self._indents, self.cuts, self._doubts
        first_mark = max(0, bisect_left(marks, self._first_affected(text, prefix)) - 1)
        start = marks[first_mark]
        self.text = text
        self._marks, self._indents = marks[:first_mark], indents[:first_mark]
        self.cuts = cuts[: bisect_left(cuts, start)]
        self._doubts = [each for each in doubts if each[0] < start]
        head = max(0, len(self.cuts) - 1)

        met = self._scan(start, indents[first_mark], len(text) - suffix, growth, marks, indents)
        if met is None:
            return head, 0
        rest = bisect_left(cuts, marks[met])
        self.cuts += [each + growth for each in cuts[rest:]]
        self._marks += [each + growth for each in marks[met:]]
        self._indents += indents[met:]
        self._doubts += [(at + growth, end + growth) for at, end in doubts if at >= marks[met]]
        return head, len(cuts) - rest - 1

    def _first_affected(self, text: str, prefix: int) -> int:
        for position, end in self._doubts:
            if end >= prefix:
                break
            line = next_line(text, position)
            if line is None or line.end != end or not line.doubtful:
                return position
        return prefix

    def _scan(
        self,
        position: int,
        indent: int,
        unchanged_from: int,
        growth: int,
        marks: list[int],
        indents: list[int],
    ) -> int | None:
        """Scan to the end, or until in step with one of the old `marks`; then return its index."""
        text, by_clause = self.text, self._by_clause
        after_decorator = False
        unmarked = LINES_BETWEEN_MARKS
        while line := next_line(text, position):
            # Strictly after the edit: a string's prefix is found by looking back.
            if position > unchanged_from and not after_decorator:
                old = bisect_left(marks, position - growth)
                if old < len(marks) and marks[old] == position - growth and indents[old] == indent:
                    return old
            _, _, end, line_indent, word, doubtful = line
            if line_indent > indent or line.is_merge_mark:
                is_cut = position == 0
            elif line_indent < indent or by_clause:
                is_cut = True
            else:
                is_cut = word not in CLAUSE_WORDS and not (after_decorator and word in _DECORATED)
            unmarked += 1
            if (is_cut or unmarked >= LINES_BETWEEN_MARKS) and not after_decorator:
                self._marks.append(position)
                self._indents.append(indent)
                unmarked = 0
            if is_cut:
                self.cuts.append(position)
            if line_indent <= indent and not line.is_merge_mark:
                indent, after_decorator = line_indent, word == "@"
            if doubtful:
                self._doubts.append((position, end))
            position = end
            if line_indent > indent and unmarked < LINES_BETWEEN_MARKS:
                position, count = skip_deeper_lines(text, end, indent, LINES_BETWEEN_MARKS - 1 - unmarked)
                unmarked += count
        self.cuts.append(position)
        if not self._marks:
            self._marks, self._indents = [0], [_NO_STATEMENT_YET]
        return None
