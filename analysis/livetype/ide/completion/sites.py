"""What kind of thing can be typed at the cursor. Reads one statement; infers nothing."""

from __future__ import annotations

import re
from typing import NamedTuple, TypeAlias

import gast

from livetype.ide.cursor.calls import OpenCall, adjoins, open_call
from livetype.ide.cursor.lexing import Place, place_at, word_start
from livetype.ide.cursor.slots import slot_at
from livetype.interp.hooks import Slot
from livetype.syntax.paths import NamedFunction
from livetype.syntax.tree import Tree

# These match an import statement's tokens so far, with a space after each.
_MODULE_PATH = re.compile(r"(?:from ((?:\.+ )*)|import (?:.* , )?)((?:\w+ \. )*)")
_FROM_MODULE = re.compile(
    r"from ((?:\.+ )*)((?:(?!import )\w+ (?:\. (?=\w))?)*)(import (?:\( )?((?:.* , )?))?"
)
_BEFORE_A_NEW_NAME = frozenset({"def", "class", "as", "for", "lambda"})


class MemberSite(NamedTuple):
    receiver: gast.AST


class Key(NamedTuple):
    """Inside a string that is an argument or an index."""

    receiver: gast.AST | None  # If the string is one of its keys.
    quote: str
    slot: Slot | None
    argument_of: OpenCall | None = None  # If the string is a whole argument.


class OverrideSite(NamedTuple):
    cls: gast.ClassDef
    statement: int  # Where its `def` or `async` starts.


class ParameterSite(NamedTuple):
    slot: Slot


class ModuleName(NamedTuple):
    parent: str
    level: int


class ImportedName(NamedTuple):
    module: str
    level: int
    taken: frozenset[str]


class Word(NamedTuple):
    """Only this keyword fits."""

    keyword: str


class ExpressionSite(NamedTuple):
    path: list[gast.AST]
    starts_statement: bool
    call: OpenCall | None  # If a keyword argument could start here.
    slot: Slot | None = None  # Likewise.
    argument_of: OpenCall | None = None  # If an argument's value could start here.


Site: TypeAlias = (
    OverrideSite | MemberSite | Key | ModuleName | ImportedName | Word | ExpressionSite | ParameterSite
)


def site_at(tree: Tree, offset: int) -> tuple[Site | None, int]:
    """The site, and where the typed prefix starts."""
    start = word_start(tree.text, offset)
    place = place_at(tree, start)
    if place.inside == "string":
        return _key_site(tree, place), place.since
    if place.inside == "comment" or tree.text[start:offset][:1].isdigit():
        return None, start
    words = [token.text for token in place.tokens]
    previous = words[-1] if words else ""
    if words[:2] in (["lazy", "from"], ["lazy", "import"]):
        del words[0]
    if words and words[0] in ("from", "import"):
        return _import_site(" ".join(words) + " "), start
    if previous == ".":
        operand = _operand_before(tree, place.tokens[-1].start, gast.Attribute)
        return (MemberSite(operand) if operand else None), start
    is_parameter = "def" in words[:2] and len(place.brackets) == 1 and previous in ("(", ",", "*", "**")
    if is_parameter:
        around = (each for each in reversed(tree.path_at(place.brackets[0].offset)))
        function = next((each for each in around if isinstance(each, NamedFunction)), None)
        return (ParameterSite(Slot("parameter", function)) if function else None), start
    if words in (["def"], ["async", "def"]):
        around_def = [each for each in tree.path_at(place.tokens[0].start) if isinstance(each, gast.stmt)]
        if around_def and isinstance(around_def[-1], NamedFunction):
            del around_def[-1]
        if around_def and isinstance(cls := around_def[-1], gast.ClassDef):
            return OverrideSite(cls, place.tokens[0].start), start
    if previous in _BEFORE_A_NEW_NAME or previous.endswith("."):
        return None, start
    starts_argument = place.brackets and previous in ("(", ",")
    call = open_call(tree, place.brackets[-1], start) if starts_argument else None
    slot = Slot("keyword", call.node, outer=slot_at(tree, place.brackets[:-1], start)) if call else None
    argument_of = open_call(tree, place.brackets[-1], start) if place.brackets and previous == "=" else call
    return ExpressionSite(_scope_path(tree.path_at(offset)), not words, call, slot, argument_of), start


def _operand_before(tree: Tree, mark: int, kind: type[gast.Attribute | gast.Subscript]) -> gast.AST | None:
    """What the dot or the bracket at `mark` applies to."""
    for node in reversed(tree.path_at(mark)):
        if isinstance(node, kind) and adjoins(tree, node.value, mark):
            return node.value
    return None


def _key_site(tree: Tree, place: Place) -> Key | None:
    item = place.since - 1
    quote = tree.text[item]
    starts_item = len(place.tokens) > 1 and place.tokens[-2].text in ("(", "[", "{", ",", "=", ":")
    slot = slot_at(tree, place.brackets, item) if starts_item else None
    # One bracket for `frame["`, and two for a list of keys, as in `frame[["a", "`.
    for bracket in place.brackets[:-3:-1]:
        if bracket.opener != "[" or tree.text[bracket.items[-1] : item].strip():
            break
        if operand := _operand_before(tree, bracket.offset, gast.Subscript):
            return Key(operand, quote, slot)
        item = bracket.offset
    call = open_call(tree, place.brackets[-1], place.since - 1) if starts_item and place.brackets else None
    return Key(None, quote, slot, call) if slot or call else None


def _import_site(spelling: str) -> Site | None:
    if match := _MODULE_PATH.fullmatch(spelling):
        return ModuleName(match[2].replace(" ", "").rstrip("."), (match[1] or "").count("."))
    if (match := _FROM_MODULE.fullmatch(spelling)) is None:
        return None
    if not match[3]:
        return Word("import")
    return ImportedName(match[2].replace(" ", ""), match[1].count("."), frozenset(match[4].split()))


def _scope_path(path: list[gast.AST]) -> list[gast.AST]:
    """On a blank line the path ends at the def or class around it, which would not count as inside."""
    if path and isinstance(path[-1], gast.FunctionDef | gast.AsyncFunctionDef | gast.ClassDef):
        return [*path, *path[-1].body[-1:]]
    return path
