"""Methods that are looked up by the name of their argument's class, as `visit_Call` is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import gast

from livetype.index.facts import Uses
from livetype.program.survey import Neighbours
from livetype.project.sources import Source
from livetype.syntax.nodes import walk
from livetype.syntax.paths import NamedFunction, functions_named

_HOLE = "\0"  # Stands for the name of the class.
_FIELD = re.compile(r"%s|\{\w*\}")
MAX_ASSIGNMENTS = 3  # On the way from `__name__` to `getattr`.


class Template(NamedTuple):
    """How a method's name is made from that of a class."""

    text: str
    case: str = ""  # The method of `str` that is applied.

    def class_name(self, method: str) -> str:
        """Empty unless the method's name fits."""
        prefix, _, suffix = self.text.partition(_HOLE)
        fits = method.startswith(prefix) and method.endswith(suffix)
        name = method[len(prefix) : len(method) - len(suffix)] if fits else ""
        return name if not self.case or name == getattr(name, self.case)() else ""

    def is_name_of(self, cls: str, name: str) -> bool:
        return name == (getattr(cls, self.case)() if self.case else cls)


VISITOR = Template(f"visit_{_HOLE}")  # That of `ast.NodeVisitor`, which most libraries follow.


def templates(neighbours: Neighbours, home: Source, kin: set[str]) -> list[Template]:
    """Those that may lead to a method of a class. `kin` names that class and its bases."""
    found = [VISITOR]
    for source, facts in neighbours.files("__name__", home):
        for scope in (name for name, uses in facts.scopes.items() if name and _may_dispatch(uses)):
            is_own = not kin.isdisjoint(scope.split(".")[:-1])
            for function in functions_named(source.tree.body, scope):
                # With no text of its own, another class's template would fit methods by chance.
                found += (each for each in _templates_in(function) if is_own or each.text != _HOLE)
    return list(dict.fromkeys(found))


def _may_dispatch(uses: Uses) -> bool:
    return "getattr" in uses.calls and "__name__" in uses.reads


def _templates_in(function: NamedFunction) -> Iterator[Template]:
    nodes = list(walk(function))
    assigned = {
        target.id: each.value
        for each in reversed(nodes)
        if isinstance(each, gast.Assign) and isinstance(target := each.targets[0], gast.Name)
    }
    for each in nodes:
        match each:
            case gast.Call(func=gast.Name(id="getattr"), args=[_, name, *_]):
                if (found := _template(name, assigned, MAX_ASSIGNMENTS)) and found.text.count(_HOLE) == 1:
                    yield found


def _template(node: gast.AST, assigned: dict[str, gast.expr], depth: int) -> Template | None:
    def read(*parts: gast.AST) -> Template | None:
        found = [each for part in parts if (each := _template(part, assigned, depth))]
        case = max((each.case for each in found), default="")
        return Template("".join(each.text for each in found), case) if len(found) == len(parts) else None

    match node:
        case gast.Constant(value=str(text)):
            return Template(text)
        case gast.Attribute(attr="__name__"):
            return Template(_HOLE)
        case gast.Name(id=name) if depth and name in assigned:
            return _template(assigned[name], assigned, depth - 1)
        case gast.FormattedValue(value=value) | gast.Tuple(elts=[value]):
            return read(value)
        case gast.JoinedStr(values=parts):
            return read(*parts)
        case gast.BinOp(left=left, op=gast.Add(), right=right):
            return read(left, right)
        case (
            gast.BinOp(left=gast.Constant(value=str(text)), op=gast.Mod(), right=value)
            | gast.Call(
                func=gast.Attribute(value=gast.Constant(value=str(text)), attr="format"), args=[value]
            )
        ):
            return (inner := read(value)) and inner._replace(text=inner.text.join(_FIELD.split(text)))
        case gast.Call(func=gast.Attribute(value=value, attr="lower" | "upper" as case), args=[]):
            return (inner := read(value)) and Template(getattr(inner.text, case)(), case)
    return None
