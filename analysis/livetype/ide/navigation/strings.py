"""Strings that name a member: `"shop.items.Item.cost"`, `getattr(item, "cost")`, `__slots__`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import gast

from livetype.ide.cursor.targets import Target, last_name, target_at, targets_named
from livetype.index.bindings import FUNCTIONS
from livetype.syntax.nodes import walk
from livetype.syntax.tree import Tree

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.values.kinds import Value

_ATTRIBUTE_FUNCTIONS = ("getattr", "setattr", "hasattr", "delattr")
# Each takes an object and then a name. `object` is that of `patch.object`.
_TAKE_OBJECT_AND_NAME = frozenset(
    {*_ATTRIBUTE_FUNCTIONS, "object", "__setattr__", "__getattribute__", "__delattr__"}
)
_LIST_OWN_FIELDS = frozenset({"__slots__", "__match_args__"})
_MAY_TAKE_NAMES = frozenset(
    {
        *_TAKE_OBJECT_AND_NAME,
        "attrgetter",
        "methodcaller",
        "__dict__",
        "vars",
        "globals",
        "namedtuple",
        "NamedTuple",
    }
)
_DOTTED = re.compile(r"\w*(?:[.:]\w+)+")


class StringUse(NamedTuple):
    """With none of these set, the string may well be a name, but of what is not known."""

    target: Target
    receiver: gast.AST | None = None
    cls: gast.ClassDef | None = None
    dotted_owner: str = ""


def string_uses(source: Source, name: str) -> Iterator[StringUse]:
    tree, word = source.tree, re.escape(name)
    # Here and below the word comes first, since a pattern that starts with a literal is searched far faster.
    for match in re.finditer(rf"""{word}(?<=['".:}}]{word})(?=\.[\w.]*['"]|['"])""", tree.text):
        path = tree.path_at(match.start() + 1)
        node = path[-1] if path else None
        if (
            not isinstance(node, gast.Constant)
            or not isinstance(node.value, str)
            or target_at(source, match.start())
        ):
            continue
        target = Target(source, path, "string", name, *match.span())
        if node.value == name:
            yield from _whole_name(target)
        elif _DOTTED.fullmatch(node.value):
            written = tree.text[tree.span(node)[0] : match.start()]
            owner = re.split("['\"]", written)[-1][:-1].replace(":", ".")
            if node.value[0] in ".:":  # Its start is computed, as in f"{__name__}.cost".
                if any(
                    isinstance(each, gast.Call) and last_name(each) in ("patch", "setattr") for each in path
                ):
                    yield StringUse(target)
            elif owner:
                yield StringUse(target, dotted_owner=owner)


def keyword_strings(source: Source, name: str) -> Iterator[Target]:
    """Keys of that name in a file that unpacks some mapping into a call."""
    tree, word, found = source.tree, re.escape(name), []
    for match in re.finditer(rf"""{word}(?<=['"]{word})(?=['"])""", tree.text):
        match path := tree.path_at(match.start() + 1):
            case [
                *_,
                gast.Dict() | gast.Subscript() | gast.Call(func=gast.Attribute(attr="setdefault")),
                gast.Constant(value=value),
            ] if value == name:
                found.append(Target(source, path, "string", name, *match.span()))
    if found and unpacks_keywords(tree):
        yield from found


def unpacks_keywords(tree: Tree) -> bool:
    nodes = (node for chunk in tree.body if "**" in chunk.text for node in walk(chunk))
    return any(isinstance(node, gast.keyword) and node.arg is None for node in nodes)


def dotted_value(analysis: Analysis, source: Source, dotted: str) -> Value | None:
    """None unless it starts with a module of the workspace."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        spec = analysis.project.find_module(".".join(parts[:length]), source)
        if spec and spec.origin == "workspace":
            value = analysis.module(spec.name, source)
            for part in parts[length:]:
                value = analysis.attribute(value, part)
            return value
    return None


def affixes(name: str) -> list[str]:
    """The starts and ends from which code may build the name, as `visit_` for `visit_call`."""
    cuts = [
        index
        for index, each in enumerate(name)
        if each == "_" and name[:index].strip("_") and name[index:].strip("_")
    ]
    return [*(name[: cut + 1] for cut in cuts), *(name[cut:] for cut in cuts)]


def built_lookups(source: Source, name: str) -> Iterator[gast.Call]:
    """Calls such as `getattr(self, "visit_" + kind)` that may look the name up."""
    tree = source.tree
    for affix in affixes(name):
        is_start, word = name.startswith(affix) and affix.endswith("_"), re.escape(affix)
        pattern = (
            rf"""{word}(?<=['"]{word})(?!\w)"""
            if is_start
            else rf"""{word}(?:(?<=['"}}]{word})|(?<=%s{word}))(?=['"])"""
        )
        for match in re.finditer(pattern, tree.text):
            path = tree.path_at(match.start() + 1)
            if len(path) > 2 and isinstance(path[-2], gast.BinOp | gast.JoinedStr | gast.Attribute):
                around = next((each for each in reversed(path) if isinstance(each, FUNCTIONS)), path[0])
                yield from filter(_is_lookup_by_variable, walk(around))


def _whole_name(target: Target) -> Iterator[StringUse]:
    path = target.path
    call = path[-2]
    if (
        isinstance(call, gast.Call)
        and last_name(call) in _TAKE_OBJECT_AND_NAME
        and call.args[1:2] == path[-1:]
    ):
        yield StringUse(target, receiver=call.args[0])
        return
    for index, node in enumerate(path):
        match node:
            case gast.Call(func=user) | gast.Subscript(value=user) | gast.Assign(targets=[user]):
                if last_name(user) in _LIST_OWN_FIELDS and isinstance(cls := path[index - 1], gast.ClassDef):
                    yield StringUse(target, cls=cls)
                    return
                if last_name(user) in _MAY_TAKE_NAMES:
                    yield StringUse(target)
                    return
    # It may reach such a call through a variable, as in `for name in ("a", "b"): getattr(self, name)`.
    lookups = (use.call for each in _ATTRIBUTE_FUNCTIONS for use in targets_named(target.source, each))
    if not isinstance(call, gast.Subscript | gast.Expr) and any(map(_is_lookup_by_variable, lookups)):
        yield StringUse(target)


def _is_lookup_by_variable(node: gast.AST | None) -> bool:
    match node:
        case gast.Call(func=gast.Name(id=function), args=[_, name, *_]) if function in _ATTRIBUTE_FUNCTIONS:
            return not isinstance(name, gast.Constant)
    return False
