"""What can be told about a recipe without evaluating it."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any

from livetype.algebra.formulas import formula
from livetype.worker.rehearsal.support import support_for
from livetype.worker.wire import Node, make

# Strings and numbers are only clues for stand-ins, so the newest few are enough.
_MAX_CLUES = 24
# A negative number beyond this is not an axis but a size, as in `x[:-30]`.
_MAX_AXIS = 4
ANY_RANK = "\N{HORIZONTAL ELLIPSIS}"  # As a tensor's first dim: any number of sizes.
UNNAMED = "?"
ANY_INT = make("instance", make("attr", make("import", "builtins"), "int"))
_NOTHING: frozenset[Any] = frozenset()
_PLAIN_OPS = frozenset({"import", "literal", "bytes", "complex", "ellipsis"})


class ValueOutline:
    """Summarises a node and all beneath it. It holds no reference to the node itself."""

    def __init__(self, node: Node, inputs: list[ValueOutline]) -> None:
        def union(field: str) -> frozenset[Any]:
            sets = [found for each in inputs if (found := getattr(each, field))]
            return sets[0] if len(sets) == 1 else _NOTHING.union(*sets)

        self.depth: int = 1 + max((each.depth for each in inputs), default=0)
        self.packages: frozenset[str] = union("packages")
        self.choices: frozenset[str] = union("choices")  # Keys of the stand-ins with several candidates.
        self.sizes: frozenset[str] = union("sizes")  # The symbols in the unknown sizes.
        self.terms: frozenset[str] = union("terms")  # Those sizes, each a formula.
        # What it holds: `callback`, `unknown`, `frame`, `rank`, `dtype`, `inner size`, `scalar`, `stand-in`,
        # `table`.
        self.traits: frozenset[str] = union("traits")
        self.answers: frozenset[tuple[str, Node]] = union("answers")
        self.strings: tuple[str, ...] = _newest(each.strings for each in inputs)
        self.numbers: tuple[int, ...] = _newest(each.numbers for each in inputs)
        self.path = ""  # The dotted name, if it is nothing but an import and attributes.
        self._add_own(node, inputs)

    def _add_own(self, node: Node, inputs: list[ValueOutline]) -> None:
        op, parts = node.op, node.parts
        if op == "import":
            self.path = parts[0]
            self.packages = frozenset({parts[0].partition(".")[0]})
        elif op == "attr":
            self.path = inputs[0].path and f"{inputs[0].path}.{parts[1]}"
            if "frame" in self.traits:  # It may be a column.
                self.strings += ("." + parts[1],)
        elif op == "literal":
            if type(parts[0]) is str:
                self.strings = (parts[0],)
            elif type(parts[0]) is int and not -_MAX_AXIS <= parts[0] <= 1:
                self.numbers = (abs(parts[0]),)
        elif op == "tensor":
            self._add_tensor(node)
        elif op == "table":
            self._note("table", sizes=[UNNAMED])
            self._note("stand-in")
        elif op == "size":
            self._note("inner size", sizes=[parts[0] or UNNAMED])
        elif op == "callback":
            self._note("callback")
        elif op == "answered":
            self.answers |= frozenset(parts[1])
        elif op == "element":
            self.choices |= {node.key}
        elif op == "argument_of":  # Its question is evaluated apart, under its own answers.
            self.choices = self.sizes = self.terms = self.answers = self.traits = _NOTHING
            self._note("stand-in")
        elif op == "instance" and inputs[0].path == "builtins.float":
            self._note("stand-in")
        elif op == "instance" and inputs[0].path == "builtins.bool":
            self._note("stand-in")
            self.choices |= {node.key}
        elif op in ("unknown", "instance", "many", "frame", "series"):
            is_frame = op in ("frame", "series") or (
                op == "instance" and any(support_for(each).tables for each in self.packages)
            )
            self._note("frame" if is_frame else "unknown" if op == "unknown" else "scalar", sizes=[UNNAMED])
            self.choices |= {node.key}
        elif op in ("call", "operator"):
            self.choices |= {slot_key(node, slot) for slot, each in arguments(node) if is_open(each)}

    def _add_tensor(self, node: Node) -> None:
        library, dtype, dims, _ = node.parts
        self.packages = frozenset({library})
        self._note("stand-in")
        if dtype is None:
            self._note("dtype")
        if dims is None or ANY_RANK in dims:
            self._note("rank", sizes=[UNNAMED])
        if self.traits & {"dtype", "rank"}:
            self.choices = frozenset({node.key})
        for axis, dim in enumerate(dims or ()):
            if not isinstance(dim, int) and dim != ANY_RANK:
                self._note("inner size" if axis else "stand-in", sizes=[dim or UNNAMED])
        self.numbers = tuple(dim for dim in dims or () if isinstance(dim, int) and dim > 1)

    def _note(self, trait: str, sizes: Sequence[str] = ()) -> None:
        self.traits |= {trait}
        self.terms |= {*sizes}
        self.sizes = self.sizes.union(*(formula(each).symbols for each in sizes))


def _newest(groups: Any) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(clue for group in groups for clue in group))[-_MAX_CLUES:]


def arguments(node: Node) -> list[tuple[int | str, Node]]:
    """The arguments of a call or the operands of an operator, each with its position or keyword."""
    return [*enumerate(node.parts[1]), *node.parts[2]] if node.op == "call" else [*enumerate(node.parts[1:])]


def step_of(node: Node) -> Node:
    """The operation that a question is about."""
    while node.op in ("answered", "distinct"):
        node = node.parts[0]
    return node


def method_name(node: Node) -> str:
    """The attribute that a call calls, if any."""
    return node.parts[0].parts[1] if node.op == "call" and node.parts[0].op == "attr" else ""


def flat_arguments(call: Node) -> list[Node]:
    """A call's arguments, with the items of a tuple or a list in its place."""
    return [
        each
        for _, part in arguments(call)
        for each in (part.parts if part.op in ("tuple", "list") else [part])
    ]


def stated_numbers(call: Node) -> list[int]:
    return [
        each.parts[0] for each in flat_arguments(call) if each.op == "literal" and type(each.parts[0]) is int
    ]


def is_open(node: Node) -> bool:
    """Whether this is a stand-in with several candidates. As an argument it gets its own in each place."""
    return node.op not in ("element", "many") and node.key in outline(node).choices


def slot_key(call: Node, slot: int | str) -> str:
    return f"{call.key}.{slot}"


_outlines: weakref.WeakKeyDictionary[Node, ValueOutline] = weakref.WeakKeyDictionary()


def outline(node: Node) -> ValueOutline:
    found = _outlines.get(node)
    if found is not None:
        return found
    stack = [node]  # A recipe can be deeper than the interpreter's stack.
    while stack:
        top = stack[-1]
        inputs = [] if top.op in _PLAIN_OPS else list(top.inputs())
        missing = [each for each in inputs if each not in _outlines]
        if missing:
            stack += missing
        elif stack.pop() not in _outlines:
            _outlines[top] = ValueOutline(top, [_outlines[each] for each in inputs])
    return _outlines[node]
