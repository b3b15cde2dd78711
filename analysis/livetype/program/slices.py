"""Cut a function down to the statements that lead to one expression. The cut goes by names."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterator, Sequence

import gast

from livetype.syntax.nodes import flatten, walk
from livetype.syntax.paths import NamedFunction
from livetype.syntax.scopes import scope_of, scope_of_body

_BLOCKS = ("body", "orelse", "finalbody")
_PLAIN = (gast.Assign, gast.AugAssign, gast.Expr, gast.For, gast.If, gast.Raise, gast.Return)
_NARROWING = (gast.BoolOp, gast.IfExp, gast.ListComp, gast.SetComp, gast.DictComp, gast.GeneratorExp)


def cut(path: Sequence[gast.AST]) -> list[gast.AST]:
    """`path` leads from the expression out to a function. Returns the same in a shortened copy of that."""
    return _Cut(path).path


def is_plainly_inside(path: Sequence[gast.AST]) -> bool:
    """Not in a lambda, a local class, or the header of a function."""
    return not any(
        isinstance(holder, gast.Lambda | gast.ClassDef)
        or (isinstance(holder, NamedFunction) and not isinstance(held, gast.stmt))
        for held, holder in itertools.pairwise(path)
    )


class _Cut:
    """Copies a path's nodes so that they end at its first, less the statements that do not bear on it."""

    def __init__(self, path: Sequence[gast.AST]) -> None:
        self._locals = {
            name for each in path if isinstance(each, NamedFunction) for name in scope_of(each).bound
        }
        self._needed: set[str] = set()
        index = next(place for place, each in enumerate(path) if isinstance(each, gast.stmt))
        self.path = _by_itself(path[: index + 1])
        is_compound = hasattr(self.path[-1], "body") or isinstance(self.path[-1], gast.Match)
        self._need(path[index - 1] if is_compound else self.path[-1])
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
            parts = list(_touched(statement))
        changeable = {each for each in self._needed if each.partition(".")[0] in self._locals}
        return any(not changeable.isdisjoint(_variables(each)) for each in parts)


def _by_itself(path: Sequence[gast.AST]) -> list[gast.AST]:
    """From an expression out to its statement; or to one that holds only what the expression depends on."""
    top = max((place for place, each in enumerate(path) if isinstance(each, _NARROWING)), default=0)
    statement, value = path[-1], path[top]
    is_read = isinstance(statement, _PLAIN) and isinstance(getattr(value, "ctx", None), gast.Load | None)
    if (
        not is_read
        or not isinstance(value, gast.expr)
        or any(type(each) is gast.NamedExpr for each in walk(path[-2]))
    ):
        return list(path)
    alone = gast.Expr(value=value)
    alone.chunk, alone.start, alone.end = statement.chunk, statement.start, statement.end
    return [*path[: top + 1], alone]


def _touched(node: gast.AST) -> Iterator[gast.AST]:
    """The parts that it may change or narrow. What an argument is computed from is only read."""
    match node:
        case gast.Expr(value=gast.Call() as call):
            yield call.func
            given = (*call.args, *(each.value for each in call.keywords))
            yield from (each for each in given if not any(isinstance(part, gast.Call) for part in walk(each)))
        case gast.For(body=body, orelse=orelse, iter=source):
            yield from (source, *(part for each in flatten([*body, *orelse]) for part in _touched(each)))
        case _:
            yield node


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
