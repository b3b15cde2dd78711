"""A quick, provisional value for an expression in a function, for when the real one takes too long.

Only the statements that lead to it run, on declared parameters and with no particular `self`. The module
is taken as it last ran, which may be some keystrokes ago.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Mapping, Sequence

import gast

from livetype.interp import budgets, cells, imports, stepping
from livetype.interp.interpreter import Interpreter
from livetype.program import declared_contexts
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten, walk
from livetype.syntax.paths import NamedFunction
from livetype.syntax.scopes import scope_of, scope_of_body
from livetype.types import arguments, classes
from livetype.values.joins import join
from livetype.values.kinds import (
    GUESSED,
    UNKNOWN,
    Bound,
    Class,
    Frame,
    Function,
    Instance,
    Overloaded,
    Unknown,
    Value,
    options,
)

MAX_STEPS = 400  # For the calls on the way. It is some milliseconds' worth.
_BLOCKS = ("body", "orelse", "finalbody")


def draw(cx: Interpreter, path: Sequence[gast.AST]) -> Value | None:
    """`path` leads from the expression out to the top level. None unless it lies in a function's body."""
    path = [each for each in path if not isinstance(each, Chunk)]
    functions = [each for each in path if isinstance(each, NamedFunction)]
    if not functions or not _is_plainly_inside(path[: path.index(functions[-1]) + 1]):
        return None
    end = path.index(functions[-1]) + 1
    frame = _frame_of(cx, path[end:])
    if frame is None:
        return None
    cut = _Cut(path[:end]).path
    cx.target = dict.fromkeys(reversed(cut))
    cx.recorder.max_steps = MAX_STEPS
    cx.write((cx.home, cells.REACH), budgets.Reach.SKETCHED)
    cx.write((cx.home, cells.ORIGIN), "a sketch")  # Counting on from the module's end would run it.
    outermost, *inner = [each for each in reversed(cut) if isinstance(each, NamedFunction)]
    facts = _run(cx, Function(outermost, frame))
    for node in inner:
        function = facts.get(node.args)
        facts = _run(cx, function) if isinstance(function, Function) else {}
    return facts.get(path[0])


def says_something(value: Value) -> bool:
    def is_bare(each: Value) -> bool:
        return isinstance(each, Unknown) or (
            isinstance(each, Instance) and each.cls.name in ("object", "NoneType")
        )

    return not all(map(is_bare, options(value)))


def is_plain(cx: Interpreter, value: Value) -> bool:
    """Whether a full run would seldom say more: of a function, or of the standard library's fixed classes."""

    def is_fixed(each: Value) -> bool:
        if isinstance(each, Bound):
            return is_fixed(each.function)
        if isinstance(each, Function | Overloaded):
            return True
        if not isinstance(each, Instance) or each.cls.in_workspace or classes.is_third_party(each.cls):
            return False
        is_open = classes.lookup(cx, each.cls, "__getattr__") or each.cls.module == "typing"
        return not is_open and not each.cls.is_builtin("object") and each.detail is not GUESSED

    return all(map(is_fixed, options(value)))


def _is_plainly_inside(path: Sequence[gast.AST]) -> bool:
    """Not in a lambda, a local class, or the header of a function."""
    return not any(
        isinstance(holder, gast.Lambda | gast.ClassDef)
        or (isinstance(holder, NamedFunction) and not isinstance(held, gast.stmt))
        for held, holder in itertools.pairwise(path)
    )


def _run(cx: Interpreter, function: Function) -> Mapping[gast.AST, Value]:
    receiver = declared_contexts.any_receiver(cx, function)
    pairs = zip(
        arguments.formals(function.node),
        declared_contexts.parameter_values(cx, function, receiver),
        strict=True,
    )
    # A default is all that is known of such a parameter, and callers may pass something else.
    values = [
        join((each, UNKNOWN)) if formal.default and not formal.annotation else each for formal, each in pairs
    ]
    stepping.enter(cx, function, tuple(values))
    runs = [each for each in cx.recorder.trace.children if each.subject is function.node]
    return runs[-1].facts if runs else {}


def _frame_of(cx: Interpreter, holders: Sequence[gast.AST]) -> Frame | None:
    frame = cx.home
    for holder in reversed(holders):
        if isinstance(holder, gast.ClassDef):
            made = cx.read((frame, holder.name))
            made = made and imports.force(cx, made)
            if not isinstance(made, Class) or made.cls.frame is None or made.cls.frame.parent is not frame:
                return None
            frame = made.cls.frame
    return frame


class _Cut:
    """Copies a path's nodes so that they end at its first, less the statements that do not bear on it."""

    def __init__(self, path: Sequence[gast.AST]) -> None:
        self._locals = {
            name for each in path if isinstance(each, NamedFunction) for name in scope_of(each).bound
        }
        self._needed: set[str] = set()
        index, statement = next(pair for pair in enumerate(path) if isinstance(pair[1], gast.stmt))
        is_compound = hasattr(statement, "body") or isinstance(statement, gast.Match)
        self._need(path[index - 1] if is_compound else statement)
        self.path = list(path[: index + 1])
        for held, holder in itertools.pairwise(path[index:]):
            self.path.append(self._shortened(holder, held, self.path[-1]))

    def _need(self, node: gast.AST) -> None:
        self._needed |= _variables(node)

    def _shortened(self, holder: gast.AST, held: gast.AST, shortened: gast.AST) -> gast.AST:
        """The holder, with `shortened` in place of `held`."""
        result = copy.copy(holder)
        for field in (*_BLOCKS, "handlers", "cases"):
            block = list(flatten(getattr(holder, field, ())))
            if held in block:
                earlier = block[: block.index(held)]
                setattr(result, field, [*(self._bearing(earlier) if field in _BLOCKS else ()), shortened])
            elif isinstance(holder, gast.If) and block:
                setattr(result, field, [])
        for field in ("test", "iter", "subject", "items"):
            header = getattr(holder, field, [])
            for each in header if isinstance(header, list) else [header]:
                if field != "test" or not self._needed.isdisjoint(_variables(each)):
                    self._need(each)
        return result

    def _bearing(self, statements: Sequence[gast.stmt]) -> list[gast.stmt]:
        kept = []
        for statement in reversed(statements):
            if self._bears(statement):
                kept.append(statement)
                self._need(statement)
        return kept[::-1]

    def _bears(self, statement: gast.stmt) -> bool:
        if not self._needed.isdisjoint(scope_of_body([statement]).bound):
            return True
        if isinstance(statement, gast.Assign | gast.AnnAssign | gast.AugAssign):
            parts: Sequence[gast.AST] = getattr(statement, "targets", None) or [statement.target]  # type: ignore[union-attr]
        else:
            parts = [statement]
        changeable = {each for each in self._needed if each.partition(".")[0] in self._locals}
        return any(not changeable.isdisjoint(_variables(each)) for each in parts)


def _variables(node: gast.AST) -> set[str]:
    """Nearly every line of a method mentions `self`, so each of its attributes counts by itself."""
    found = set()
    for each in walk(node):
        match each:
            case gast.Attribute(value=gast.Name(id="self"), attr=name):
                found.add(f"self.{name}")
            case gast.Name(id=name) if name != "self":
                found.add(name)
    return found
