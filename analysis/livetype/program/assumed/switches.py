"""Which parameters keep a run out of some code: an optional input, or a flag of the constructor."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import gast

from livetype.program.evaluation import Context
from livetype.program.states import noted
from livetype.syntax.nodes import flatten, raw_children, walk
from livetype.syntax.paths import FunctionNode, ancestors, class_around, functions_named
from livetype.types import arguments

_EXITS = (gast.Return, gast.Raise, gast.Continue, gast.Break)


def blocking_test(function: FunctionNode, path: Sequence[gast.AST], context: Context) -> gast.expr | None:
    """The last condition on the way to the focus that the context still evaluates."""
    tests = _tests_before(function, path)
    return next((each for each in tests if noted(each, function, context.calls) is not None), None)


def _tests_before(function: FunctionNode, path: Sequence[gast.AST]) -> Iterator[gast.expr]:
    tree = function.chunk.tree
    for inner, outer in itertools.pairwise(path[: path.index(function) + 1]):
        siblings = flatten(each for each in raw_children(outer) if isinstance(each, gast.stmt))
        earlier = [each for each in siblings if tree.span(each)[1] <= tree.span(inner)[0]]
        for each in reversed(earlier):
            if isinstance(each, gast.If) and any(isinstance(part, _EXITS) for part in walk(each)):
                yield each.test
        if isinstance(outer, gast.If | gast.IfExp) and inner is not outer.test:
            yield outer.test


def behind(test: gast.AST, function: FunctionNode, choices: frozenset[str]) -> list[str]:
    """The choices, and the parameters with defaults here or in the constructor, that the test rests on."""
    owner = class_around(function)
    builders = list(functions_named(owner.body, "__init__")) if owner else []
    names = _names(test)
    for scope in (function, *builders):
        for name in list(names):
            names += [each for source in _sources(scope, name) for each in _names(source)]
    optional = {
        each.name for scope in (function, *builders) for each in arguments.formals(scope) if each.default
    }
    return [each for each in dict.fromkeys(names) if each in optional or each in choices]


def _names(node: gast.AST) -> list[str]:
    found = (getattr(each, "id", None) or getattr(each, "attr", None) for each in walk(node))
    return [each for each in found if each and each != "self"]


def _sources(scope: FunctionNode, name: str) -> Iterator[gast.AST]:
    """What decides the value that the scope stores under the name: conditions first."""
    for node in walk(scope):
        if isinstance(node, gast.Assign) and name in _names(node.targets[0])[:1]:
            yield from (each.test for each in ancestors(node) if isinstance(each, gast.If))
            yield node.value.test if isinstance(node.value, gast.IfExp) else node.value
