"""A quick, provisional value for an expression in a function, for when the real one takes too long.

Only the statements that lead to it run, on declared parameters and with no particular `self`.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence

import gast

from livetype.infer import classes, declared, effort, imports, standalone, stepping
from livetype.infer.bindings import decorator_names
from livetype.infer.interpreter import Interpreter
from livetype.infer.paths import NamedFunction
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten, walk
from livetype.syntax.scopes import scope_of, scope_of_body
from livetype.values.kinds import Class, Frame, Function, Instance, Value

MAX_STEPS = 400  # For the calls on the way. It is some milliseconds' worth.
_BLOCKS = ("body", "orelse", "finalbody")


def function_around(path: Sequence[gast.AST]) -> NamedFunction | None:
    """The function or method whose body holds `path[0]`, unless there is another around or within it."""
    nodes = [each for each in path if not isinstance(each, Chunk)]
    found = [each for each in nodes if isinstance(each, NamedFunction | gast.Lambda)]
    if len(found) != 1 or isinstance(found[0], gast.Lambda):
        return None
    index = nodes.index(found[0])
    is_in_body = isinstance(nodes[index - 1], gast.stmt)
    return (
        found[0]
        if is_in_body and all(isinstance(each, gast.ClassDef) for each in nodes[index + 1 :])
        else None
    )


def draw(cx: Interpreter, path: Sequence[gast.AST], node: NamedFunction) -> Value | None:
    """`path` leads from the expression out to the top level, by way of `node`."""
    frame = _frame_of(cx, path[path.index(node) + 1 :])
    if frame is None:
        return None
    cut = _Cut(node, [each for each in path if not isinstance(each, Chunk)])
    function = Function(cut.function, frame)
    cx.target = dict.fromkeys(reversed(cut.path))
    cx.recorder.max_steps = MAX_STEPS
    effort.stay(cx, effort.Reach.SKETCHED)
    stepping.enter(cx, function, standalone.parameter_values(cx, function, _receiver(cx, function)))
    runs = [each for each in cx.recorder.trace.children if each.subject is cut.function]
    return runs[-1].facts.get(path[0]) if runs else None


def _frame_of(cx: Interpreter, holders: Sequence[gast.AST]) -> Frame | None:
    frame = cx.home
    for holder in reversed(holders):
        if isinstance(holder, gast.ClassDef):
            made = cx.read((frame, holder.name))
            made = made and imports.force(cx, made)
            if not isinstance(made, Class) or classes.node_of(cx, made.cls) is not holder:
                return None
            assert made.cls.frame is not None
            frame = made.cls.frame
    return frame


def _receiver(cx: Interpreter, function: Function) -> Value | None:
    owner = classes.of_frame(cx, function.frame) if declared.has_receiver(function) else None
    if owner is None:
        return None
    if function.name in standalone.TAKE_THE_CLASS or "classmethod" in decorator_names(function.node):
        return Class(owner)
    return Instance(owner, classes.layout(cx, owner).parameters)


class _Cut:
    """A copy of the function that ends at `path[0]`, less the statements that leave its variables alone."""

    def __init__(self, function: NamedFunction, path: Sequence[gast.AST]) -> None:
        self._locals = scope_of(function).bound.keys()
        self._needed: set[str] = set()
        inner = path[: path.index(function)]
        last = next(each for each in inner if isinstance(each, gast.stmt))
        self.path = list(inner[: inner.index(last) + 1])
        is_simple = not any(getattr(last, block, None) for block in (*_BLOCKS, "cases"))
        self._need(last if is_simple else self.path[-2])
        for holder, held in zip(
            path[len(self.path) : len(inner) + 1], path[len(self.path) - 1 :], strict=False
        ):
            self.path.append(self._shortened(holder, held, self.path[-1]))
        self.function: NamedFunction = self.path[-1]  # type: ignore[assignment]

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
