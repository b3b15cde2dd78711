"""What code does with a variable, or with a path such as `node.args`. It goes by spelling alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import gast

from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import MISSING, raw_children
from livetype.syntax.tree import Tree

# For an operation with a literal, a member that only the classes which allow it have.
_KEYED_BY_TEXT = "keys"
_ADDED_TO = {gast.JoinedStr: "casefold", gast.List: "append"}


@dataclass(slots=True)
class Usage:
    attributes: set[str] = field(default_factory=set)  # Those that are read.
    stored: set[str] = field(default_factory=set)
    probed: set[str] = field(default_factory=set)  # Those that `hasattr` asks for.
    implied: set[str] = field(default_factory=set)  # Those that its operations call for.
    tested_for: list[gast.expr] = field(default_factory=list)  # The second arguments of `isinstance`.
    is_tested: bool = False  # Its class is asked for, so a use may hold only in one branch.

    @property
    def members(self) -> set[str]:
        return {each for each in self.attributes if not each.startswith("__")} | self.implied

    @classmethod
    def of_all(cls, parts: Iterable[Usage]) -> Usage:
        whole = cls()
        for each in parts:
            whole.attributes |= each.attributes
            whole.stored |= each.stored
            whole.probed |= each.probed
            whole.implied |= each.implied
            whole.tested_for += each.tested_for
            whole.is_tested |= each.is_tested
        return whole


Table = tuple[dict[str, Usage], list[Chunk]]  # By spelling; and the chunks inside, which have their own.


def spelling(node: gast.AST) -> str:
    """`a.b[]` for `a.b[0]`. Empty unless it starts at a variable."""
    match node:
        case gast.Name(id=name):
            return name
        case gast.Attribute(value=owner, attr=name):
            return (start := spelling(owner)) and f"{start}.{name}"
        case gast.Subscript(value=owner, slice=index):
            key = repr(index.value) if isinstance(index, gast.Constant) else ""
            return (start := spelling(owner)) and f"{start}[{key}]"
    return ""


def inside(node: gast.AST, spelt: str) -> Usage:
    """In a function, say."""
    memo, key = node.chunk.memo, (_read, node)
    if key not in memo:
        memo[key] = _read(node)
    return Usage.of_all(_found(memo[key], spelt))


def in_file(tree: Tree, spelt: str) -> Usage:
    """Of all that is spelt so, whichever function it belongs to."""
    return Usage.of_all(_found(({}, tree.body), spelt))


def _found(table: Table, spelt: str) -> Iterator[Usage]:
    own, nested = table
    if spelt in own:
        yield own[spelt]
    variable = spelt.partition(".")[0].partition("[")[0]
    for chunk in nested if variable else ():
        if variable in chunk.text:
            yield from _found(_of_chunk(chunk), spelt)


@per_chunk
def _of_chunk(chunk: Chunk) -> Table:
    return _read(chunk)


def _read(top: gast.AST) -> Table:
    found: defaultdict[str, Usage] = defaultdict(Usage)
    nested, stack = [], raw_children(top)
    while stack:
        node = stack.pop()
        if isinstance(node, Chunk):
            nested.append(node)
        else:
            _note(node, found)
            stack += raw_children(node)
    found.pop("", None)
    return dict(found), nested


def _note(node: gast.AST, found: defaultdict[str, Usage]) -> None:
    match node:
        case gast.Attribute(value=owner, attr="__class__"):
            found[spelling(owner)].is_tested = True
        case gast.Attribute(value=owner, attr=name, ctx=gast.Load()) if name != MISSING:
            found[spelling(owner)].attributes.add(name)
        case gast.Attribute(value=owner, attr=name, ctx=gast.Store()) if name != MISSING:
            found[spelling(owner)].stored.add(name)
        case gast.Subscript(value=owner, slice=gast.Constant(value=str())):
            found[spelling(owner)].implied.add(_KEYED_BY_TEXT)
        case gast.BinOp(left=left, op=gast.Add(), right=right):
            for one, other in ((left, right), (right, left)):
                is_text = isinstance(other, gast.Constant) and isinstance(other.value, str)
                if member := _ADDED_TO.get(gast.JoinedStr if is_text else type(other)):
                    found[spelling(one)].implied.add(member)
        case gast.Call(func=gast.Name(id="isinstance" | "hasattr" | "type" as test), args=[subject, *rest]):
            usage = found[spelling(subject)]
            usage.is_tested = True
            usage.tested_for += rest[:1] if test == "isinstance" else []
            usage.probed |= {
                each.value
                for each in rest
                if test == "hasattr" and isinstance(each, gast.Constant) and isinstance(each.value, str)
            }
