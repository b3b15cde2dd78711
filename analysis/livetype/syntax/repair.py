"""Work out the insertions and deletions that make a half-typed logical line parse.

One pass over the tokens tracks whether an operand is due, and what each open bracket still owes.
Repair never knows where the cursor is, so the same text always gives the same tree.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from keyword import iskeyword

from livetype.syntax.drafts import Patch
from livetype.syntax.lines import STATEMENT_WORDS
from livetype.syntax.parsing import PLACEHOLDER
from livetype.syntax.strings import CLOSERS, opening_of
from livetype.syntax.tokens import CLOSING, OPENERS, OPERANDS, Kind, Token

_OPERAND = f" {PLACEHOLDER} "
_OWED = {"if": f" else{_OPERAND}", "for": f" in{_OPERAND}", "lambda": f":{_OPERAND}"}
_PREFIXES = frozenset({"-", "+", "~", "*", "**", "not", "await", "lambda", "yield"})
# After these, an operand may come but need not.
_OPTIONAL_AFTER = frozenset(
    {"", ",", ";", "(", "[", "{", "break", "continue", "except", "lambda", "pass", "raise", "return", "yield"}
)
_ENDS_AN_ITEM = frozenset({"", ",", ";", *CLOSING})


@dataclass(slots=True)
class _Level:
    """The line itself, or one open bracket."""

    opener: str = ""
    role: str = ""  # "call", "subscript" or "parameters".
    owed: list[str] = field(default_factory=list)  # Each `if`, `for` and `lambda` that lacks its second half.
    in_comprehension: bool = False
    has_items: bool = False
    item_start: int | None = None
    item_is_starred: bool = False
    item_is_paired: bool = False  # As in `key: value` or `name=value`.
    any_paired: bool = False


def mend(tokens: list[Token], end: int, *, is_header: bool) -> list[Patch]:
    """The edits for a line, or for a header without its colon. What is owed at last is added at `end`."""
    if tokens and tokens[0].text in ("import", "from") and not is_header:
        return _mend_import(tokens, end)
    return _Mender(is_header).run(tokens, end)


def _close_string(token: Token) -> Patch:
    _, quote = opening_of(token.text)
    dangling = (len(token.text) - len(token.text.rstrip("\\"))) % 2
    padding = " " if dangling or (len(quote) == 3 and token.text.endswith(quote[0])) else ""
    return Patch(token.end, token.end, padding + quote)


def _is_half_typed_attribute(last: Token, token: Token, following: str) -> bool:
    """`np.in` on the way to `np.int8`, but not the `for` of `[x.for x in y]`."""
    touches_dot = last.text == "." and last.end == token.start
    return (
        touches_dot and token.kind is Kind.KEYWORD and (not following.isidentifier() or iskeyword(following))
    )


class _Mender:
    def __init__(self, is_header: bool) -> None:
        self.is_header = is_header
        self.edits: list[Patch] = []
        self.levels = [_Level()]
        self.last = Token(Kind.OPERATOR, "", 0, 0)
        self.has_operand = False
        self.parameters_due = False

    def run(self, tokens: list[Token], end: int) -> list[Patch]:
        opening = self._opening_words(tokens)
        for index, token in enumerate(tokens):
            following = tokens[index + 1].text if index + 1 < len(tokens) else ""
            if index < opening:
                self.last = token
                self.parameters_due = token.text == "def"
                if token.text == "for":
                    self.levels[0].owed.append("for")
            elif _is_half_typed_attribute(self.last, token, following):
                self.edits.append(Patch(token.start, token.end, PLACEHOLDER))
                self.last, self.has_operand = token._replace(kind=Kind.NAME, text=PLACEHOLDER), True
            elif self._is_stray(token):
                self.edits.append(Patch(token.start, token.end, " "))
            else:
                self._take(token, following)
                self.last = token
        while len(self.levels) > 1:
            self._close(end, insert=True)
        self._end_item(end, "")
        if self.parameters_due:
            self._insert(end, "()")
        return self.edits

    def _opening_words(self, tokens: list[Token]) -> int:
        if not self.is_header:
            return 0
        return 2 if [each.text for each in tokens[:1]] == ["async"] else 1

    def _insert(self, at: int, new: str) -> None:
        self.edits.append(Patch(at, at, new))

    def _is_stray(self, token: Token) -> bool:
        if token.text in CLOSING:
            return all(CLOSERS.get(level.opener) != token.text for level in self.levels)
        if token.text == ";":
            return len(self.levels) > 1 or self.is_header
        return token.kind is Kind.JUNK

    def _take(self, token: Token, following: str) -> None:
        text, level = token.text, self.levels[-1]
        if self.last.text == "." and (token.kind is not Kind.NAME or token.start > self.last.end):
            self._supply_operand(token.start, text)
        if text in CLOSING:
            while CLOSERS[self.levels[-1].opener] != text:
                self._close(token.start, insert=True)
            self._close(token.start, insert=False)
            return
        if text in (",", ";"):
            if not self.has_operand and self.last.text in ("", ",", ";", *OPENERS):
                self._insert(token.start, _OPERAND)
            if text == ";" or level.owed[-1:] not in (["for"], ["lambda"]):
                self._end_item(token.start, text)
            self.has_operand = False
            return
        is_operand = token.kind in OPERANDS or text == "..."
        is_word_of_its_own = text in STATEMENT_WORDS or text in ("lambda", "await", "yield", "{", "~")
        if self.has_operand and (is_operand or is_word_of_its_own) and not self._joins_strings(token):
            self._separate(token.start)
        if level.item_start is None:
            level.item_start, level.item_is_starred = token.start, text in ("*", "**", "/")
            level.any_paired |= text == "**"
        if is_operand:
            if token.kind is Kind.OPEN_STRING:
                self.edits.append(_close_string(token))
            self.has_operand = True
        elif text in OPENERS:
            self._open(text)
        elif text in STATEMENT_WORDS:
            if level.opener or self.is_header or self.last.text not in ("", ";"):
                self.edits.append(Patch(token.start, token.end, _OPERAND))  # The start of a longer name.
                self.has_operand = True
        else:
            self._take_operator(token, following)

    def _joins_strings(self, token: Token) -> bool:
        return {self.last.kind, token.kind} <= {Kind.STRING, Kind.OPEN_STRING}

    def _separate(self, at: int) -> None:
        separator = "," if len(self.levels) > 1 else "|" if self.is_header else ";"
        if separator != "|":
            self._end_item(at, separator)
        self._insert(at, separator)
        self.has_operand = False

    def _open(self, opener: str) -> None:
        role = {"(": "call", "[": "subscript"}.get(opener, "") if self.has_operand else ""
        if opener == "(" and self.parameters_due and len(self.levels) == 1:
            if not self.has_operand:
                self._insert(self.last.end, _OPERAND)
            role, self.parameters_due = "parameters", False
        self.levels.append(_Level(opener, role))
        self.has_operand = False

    def _close(self, at: int, *, insert: bool) -> None:
        self._end_item(at, CLOSERS[self.levels[-1].opener])
        level = self.levels.pop()
        if insert:
            self._insert(at, CLOSERS[level.opener])
        self.last = Token(Kind.OPERATOR, CLOSERS[level.opener], at, at)
        self.has_operand = True

    def _take_operator(self, token: Token, following: str) -> None:
        text, level, last = token.text, self.levels[-1], self.last.text
        is_infix = text not in _PREFIXES or (text == "not" and following == "in")
        if is_infix and (last, text) not in (("not", "in"), ("async", "for"), ("yield", "from")):
            self._supply_operand(token.start, text)
        if text == "not" and self.has_operand and following != "in":
            self.edits.append(Patch(token.start, token.end, " not in "))
        elif text == "for":
            if last != "async":
                self._pay(token.start)
            level.owed.append("for")
            level.in_comprehension = True
        elif text == "lambda" or (text == "if" and not level.in_comprehension):
            level.owed.append(text)
        elif (*level.owed[-1:], text) in (("if", "else"), ("for", "in"), ("lambda", ":")):
            level.owed.pop()
            if text == ":":
                return self._await_lambda_body(token, following)
        elif text == (":" if level.opener == "{" else "=") and "lambda" not in level.owed:
            self._pay(token.start)
            level.item_is_paired = level.any_paired = True
        self.has_operand = False

    def _await_lambda_body(self, colon: Token, following: str) -> None:
        self.has_operand = following in _ENDS_AN_ITEM and self.levels[-1].opener == "["
        if self.has_operand:  # Or else the colon would pass for a slice's.
            self._insert(colon.end, _OPERAND)

    def _supply_operand(self, at: int, before: str) -> None:
        """Insert an operand if one must come ahead of the token `before`."""
        if self.has_operand:
            return
        last, level = self.last.text, self.levels[-1]
        if last == ".":
            self._insert(self.last.end, f"{PLACEHOLDER} ")
        elif self._may_omit_operand(last, before, level):
            return
        else:
            self._insert(at, _OPERAND)
        self.has_operand = True

    def _may_omit_operand(self, last: str, before: str, level: _Level) -> bool:
        if level.role == "parameters" and (before == "/" or last == "/" or (last, before) == ("*", ",")):
            return True
        if before == ":" and "lambda" in level.owed:
            return last in ("lambda", ",")
        if level.opener == "[" and (before == ":" or (last == ":" and before in _ENDS_AN_ITEM)):
            return last in ("[", ",", ":")
        if (last, before) == ("[", "]"):
            return level.role != "subscript"
        return last in _OPTIONAL_AFTER and (
            before in _ENDS_AN_ITEM or (last == "," and before in ("=", "in"))
        )

    def _pay(self, at: int) -> None:
        owed = self.levels[-1].owed
        while owed:
            self._insert(at, _OWED[owed.pop()])

    def _end_item(self, at: int, before: str) -> None:
        level = self.levels[-1]
        self._supply_operand(at, before)
        self._pay(at)
        is_bare = level.item_start is not None and not level.item_is_paired and not level.item_is_starred
        if is_bare and level.any_paired and level.item_start is not None:
            if level.role == "call":
                self._insert(level.item_start, f"{PLACEHOLDER}=")
            elif level.role == "parameters":
                self._insert(at, f"={_OPERAND}")
            elif level.opener == "{" and not level.in_comprehension:
                self._insert(at, f":{_OPERAND}")
        if level.role == "call" and level.in_comprehension and level.item_start is not None:
            if (level.has_items or before == ",") and not level.item_is_paired:
                self._insert(level.item_start, "(")
                self._insert(at, ")")
            level.in_comprehension = False
        level.item_start, level.item_is_paired, level.has_items = None, False, True


def _mend_import(tokens: list[Token], end: int) -> list[Patch]:
    edits: list[Patch] = []
    in_module = tokens[0].text == "from"
    is_bracketed = False
    last = tokens[0]
    after_name = False
    for token in [*tokens[1:], Token(Kind.OPERATOR, "", end, end)]:
        text = token.text
        is_name = token.kind is Kind.NAME or (text == "*" and last.text == "import")
        if text == "(" and last.text == "import" and tokens[0].text == "from":
            is_bracketed = True
        elif not is_name and text not in ("", ".", "...", ",", "as", "import", ")" if is_bracketed else ""):
            edits.append(Patch(token.start, token.end, " "))
            continue
        elif is_name and last.kind is Kind.NAME:
            edits.append(Patch(token.start, token.start, " import " if in_module else ","))
            in_module = False
        elif not is_name and last.text == "." and after_name:
            edits.append(Patch(last.end, last.end, f"{PLACEHOLDER} "))
        elif (not is_name and last.text in ("import", "as", "(", ",")) or (
            last.text == "from" and text in ("", "import")
        ):
            edits.append(Patch(token.start, token.start, _OPERAND))
        in_module &= text != "import"
        is_bracketed &= text != ")"
        after_name, last = last.kind is Kind.NAME, token
    if in_module:
        edits.append(Patch(end, end, f" import{_OPERAND}"))
    return [*edits, Patch(end, end, ")")] if is_bracketed else edits
