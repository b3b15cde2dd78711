"""Which functions and files may call a function. It is judged from the text, and runs nothing."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from livetype.project.sources import source_of
from livetype.syntax.paths import NamedFunction, class_around
from livetype.syntax.tree import Tree

if TYPE_CHECKING:
    from livetype.program.world import World

# The search is repeated after each keystroke, so it stays narrow.
MAX_MENTIONS = 16
MAX_CALLERS = 6
MAX_CALLER_DEPTH = 3
MAX_CALLING_FILES = 6
MAX_FILES_COMPARED = 24
_CALLED_THROUGH_THE_OBJECT = ("forward", "call", "build", "setup")


def _searched_name(node: NamedFunction) -> str:
    owner = class_around(node)
    is_implicit = node.name.startswith("__") or node.name in _CALLED_THROUGH_THE_OBJECT
    return owner.name if owner and is_implicit else node.name


def _mentions(text: str, name: str) -> Iterator[int]:
    word, offset = re.compile(rf"(?<!\w)(?<!def )(?<!class ){re.escape(name)}\b"), text.find(name)
    while offset >= 0:
        if word.match(text, offset):
            yield offset
        offset = text.find(name, offset + len(name))


def _functions_mentioning(name: str, tree: Tree) -> Iterator[NamedFunction]:
    for offset in itertools.islice(_mentions(tree.text, name), MAX_MENTIONS):
        yield from [each for each in tree.path_at(offset) if isinstance(each, NamedFunction)][:1]


def within(tree: Tree, node: NamedFunction) -> list[NamedFunction]:
    """Functions that mention it, then those that mention them, and so on."""
    found = {node: None}
    owner = class_around(node)
    names = [_searched_name(node), *([owner.name] if owner else [])]
    for _ in range(MAX_CALLER_DEPTH):
        level = []
        for caller in (each for name in dict.fromkeys(names) for each in _functions_mentioning(name, tree)):
            if caller not in found and len(found) <= MAX_CALLERS:
                found[caller] = None
                level.append(caller)
        names = [_searched_name(each) for each in level]
    return list(found)[1:]


def other_files(world: World, node: NamedFunction) -> Iterator[Tree]:
    """Those that mention its module too come first, and then the nearest."""
    home = source_of(node)
    if home.origin != "workspace":
        return
    name = _searched_name(node)
    paths = world.searches.files_mentioning(name, home, world.deadline.check)
    nearest = sorted(paths, key=lambda path: -sum(map(path.is_relative_to, home.path.parents)))
    sources = map(world.project.source, nearest[:MAX_FILES_COMPARED])
    others = [each.tree for each in sources if each and each is not home and not each.is_stub]
    using = [each for each in others if next(_mentions(each.text, name), None) is not None]
    stem = home.name.rpartition(".")[2]
    yield from sorted(using, key=lambda each: stem not in each.text)[:MAX_CALLING_FILES]
