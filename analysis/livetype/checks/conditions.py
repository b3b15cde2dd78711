"""Whether the conditions on the way to a line could keep the program from meeting its mistake.

One that is about other things does not: the line still raises whenever it is reached.
"""

from __future__ import annotations

import builtins
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import gast

from livetype.checks.definitions import own_nodes
from livetype.checks.evidence import sites
from livetype.index.bindings import COMPREHENSIONS
from livetype.interp.findings import Candidate, Finding
from livetype.syntax.nodes import raw_children, walk
from livetype.syntax.paths import NamedFunction, ancestors, enclosing_function
from livetype.syntax.scopes import parameters
from livetype.types.declarations import last_name

_JUMPS = (gast.Return, gast.Raise, gast.Continue, gast.Break)
# Of a value's class, than the run has learnt from them.
_TELL_NO_MORE = ("len", "isinstance", "str", "int", "float", "bool", "abs", "sum", "min", "max")
_ENDS_A_TEST = re.compile(r"(?i)exit|skip\w*|importorskip|xfail|expectedFailure")


def above(node: gast.AST) -> Iterator[gast.AST]:
    """The code that decides whether the node is reached: the tests around it, and earlier ways out."""
    path = ancestors(node)
    for child, parent in itertools.pairwise(path):
        match parent:
            case gast.If(test=test) | gast.IfExp(test=test) | gast.While(test=test) if child is not test:
                yield test
            case gast.BoolOp(values=values):
                yield from _before(values, child)
            case gast.Match(subject=subject) if child is not subject:
                yield subject
            case gast.Assert(test=test) if child is not test:
                yield test
            case _ if isinstance(parent, COMPREHENSIONS):
                tests = (each for clause in parent.generators for each in clause.ifs)
                yield from itertools.takewhile(lambda each: each not in path, tests)
        for block in (getattr(parent, name, None) for name in ("body", "orelse", "finalbody", "statements")):
            if isinstance(block, list) and child in block:
                yield from _ways_out(_before(block, child))
    if enclosing_function(path) is None:
        yield from _ways_out(_before(node.chunk.tree.body, path[-1]))


def branch_of(node: gast.AST) -> tuple[gast.If, bool] | None:
    """The `if` whose test is the last to decide that the node is reached, and whether it must be true."""
    test, path = next(above(node), None), ancestors(node)
    for child, parent in itertools.pairwise(path):
        if isinstance(parent, gast.If) and parent.test is test:
            return parent, child in parent.body
        if isinstance(parent, gast.For | gast.AsyncFor | gast.Try):
            break
    return None


def _before(nodes: Iterable[gast.AST], last: gast.AST) -> Iterator[gast.AST]:
    return itertools.takewhile(lambda each: each is not last, nodes)


def _ways_out(statements: Iterable[gast.AST]) -> Iterator[gast.AST]:
    for statement in statements:
        for each in own_nodes([statement]):
            if isinstance(each, gast.Assert):
                yield each.test
            elif isinstance(each, gast.If | gast.Match | gast.Try) and any(map(_leaves, own_nodes([each]))):
                yield from each.body if isinstance(each, gast.Try) else raw_children(each)[:1]


def _leaves(node: gast.AST) -> bool:
    is_call = isinstance(node, gast.Call)
    return isinstance(node, _JUMPS) or (is_call and _ENDS_A_TEST.fullmatch(last_name(node)) is not None)


class _Sources:
    """For each variable of one scope, the names that its values are made from."""

    def __init__(self, node: gast.AST) -> None:
        function = enclosing_function(ancestors(node))
        body = node.chunk.tree.body if function is None else function.body
        self.parameters = {each.id for each in parameters(function.args)} if function else set()
        self._made_from: defaultdict[str, list[gast.AST]] = defaultdict(list)
        for each in own_nodes(body if isinstance(body, list) else [body]):
            targets = getattr(each, "targets", None) or [getattr(each, "target", None)]
            given = getattr(each, "value", None) or getattr(each, "iter", None)
            if isinstance(given, gast.AST):
                for name in _names(filter(None, targets)):
                    self._made_from[name].append(given)

    def behind(self, nodes: Iterable[gast.AST]) -> list[gast.AST]:
        """The expressions themselves, and all that went into their variables."""
        found = list(nodes)
        seen: set[str] = set()
        for each in found:
            for name in _names([each]) - seen:
                seen.add(name)
                found += self._made_from.get(name, ())
        return found

    def variables(self, nodes: Iterable[gast.AST]) -> set[str]:
        """A name that is only called, or only has a function called on it, is no value."""
        behind = [inner for each in self.behind(nodes) for inner in walk(each)]
        callees = {_root(each.func) for each in behind if isinstance(each, gast.Call)}
        names = [each for each in behind if isinstance(each, gast.Name)]
        local = self.parameters | self._made_from.keys()
        return {each.id for each in names if each.id in local or each not in callees}


def names_behind(node: gast.AST) -> set[str]:
    """The variables and attributes in the expression, and in all that went into it."""
    behind = (each for part in _Sources(node).behind([_operation(node)]) for each in walk(part))
    return {last_name(each) for each in behind if isinstance(each, gast.Name | gast.Attribute)}


def _root(node: gast.AST) -> gast.AST:
    while isinstance(node, gast.Attribute | gast.Subscript):
        node = node.value
    return node


def _names(nodes: Iterable[gast.AST]) -> set[str]:
    return {each.id for node in nodes for each in walk(node) if isinstance(each, gast.Name)}


def is_never_run(node: gast.AST) -> bool:
    """Here, at least. Code for a type checker is read as if it ran, and so is a function for elsewhere."""
    path = ancestors(node)
    if any(isinstance(each, gast.If) and last_name(each.test) == "TYPE_CHECKING" for each in path):
        return True
    definitions = [each for each in path if isinstance(each, NamedFunction | gast.ClassDef)]
    decorators = (last_name(each) for owner in definitions for each in owner.decorator_list)
    return any(map(_ENDS_A_TEST.fullmatch, decorators))


def may_catch(node: gast.AST, error: str) -> bool:
    """Judged by the code around it alone, for where the run could not tell."""
    path = ancestors(node)
    wider = {each.__name__ for each in getattr(builtins, error).__mro__}
    for child, parent in itertools.pairwise(path):
        if isinstance(parent, gast.With | gast.AsyncWith):
            return True
        for handler in (
            parent.handlers if isinstance(parent, gast.Try | gast.TryStar) and child in parent.body else ()
        ):
            caught = (
                map(last_name, getattr(handler.type, "elts", None) or [handler.type])
                if handler.type
                else [error]
            )
            if any(
                each in wider or not each.endswith(("Error", "Interrupt", "Iteration", "Exist"))
                for each in caught
            ):
                return True
    return False


def may_avert(record: Finding | Candidate, subject: gast.AST | None = None) -> bool:
    """`subject` is the part of its node that the mistake rests on, if not all of it."""
    if not record.is_conditional:
        return False
    places = sites(record)
    for site in places:
        tests, sources = list(above(site)), _Sources(site)
        if not tests:
            continue
        used = sources.variables([subject if subject and site is record.node else _operation(site)])
        tested = sources.variables(tests)
        # A caller may keep one argument in step with another.
        are_tied = site is not places[-1] and used & sources.parameters and tested & sources.parameters
        if used & tested or are_tied:
            return True
        if _changes_in_a_loop(site, used):
            return True
    return False


def _operation(site: gast.AST) -> gast.AST:
    """A target is charged with what is wrong with the value that it is given."""
    if isinstance(getattr(site, "ctx", None), gast.Store):
        holder = next(each for each in ancestors(site) if not isinstance(each, gast.expr))
        return getattr(holder, "value", None) or getattr(holder, "iter", None) or holder
    return site


def may_fill_in_a_loop(container: gast.expr) -> bool:
    loops = [each for each in ancestors(container) if isinstance(each, gast.For | gast.AsyncFor | gast.While)]
    calls = (each for each in own_nodes(loops[-1:]) if isinstance(each, gast.Call))
    return not _names([container]).isdisjoint(_names(each.func for each in calls))


def _changes_in_a_loop(site: gast.AST, variables: set[str]) -> bool:
    """The line may be reached only in a later turn than the one that was seen to fail."""
    loops = [each for each in ancestors(site) if isinstance(each, gast.For | gast.AsyncFor | gast.While)]
    inside = own_nodes(loops[-1:])
    stored = (each for each in inside if isinstance(getattr(each, "ctx", None), gast.Store))
    return not variables.isdisjoint(_names(stored))


def test_the_class_of(value: gast.expr) -> bool:
    """Whether some test hands the value to a function, or compares a part of it, as a tag would be."""
    tests, text = list(above(value)), gast.dump(value)
    is_receiver = isinstance(value, gast.Name) and value.id in ("self", "cls")
    for node in (each for test in tests and _Sources(value).behind(tests) for each in walk(test)):
        asked: Sequence[gast.AST]
        if isinstance(node, gast.Call):
            asked = (
                []
                if last_name(node) in _TELL_NO_MORE or (is_receiver and last_name(node) != "hasattr")
                else node.args
            )
        elif isinstance(node, gast.Compare) and not is_receiver:
            asked = [node.left.value] if isinstance(node.left, gast.Attribute) else []
        else:
            asked = [node] if node in tests and isinstance(_parent(node), gast.Match) else []
        if any(type(each) is type(value) and gast.dump(each) == text for each in asked):
            return True
    return False


def _parent(node: gast.AST) -> gast.AST:
    return ancestors(node)[1]
