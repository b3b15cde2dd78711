"""What a check is given: one thing that a run met, and the means to ask more about it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import gast

from livetype.engine.traces import Trace
from livetype.index.facts import Facts
from livetype.index.reading import facts_of_tree
from livetype.interp.findings import Candidate, Finding, Replacement, Severity
from livetype.interp.interpreter import Interpreter
from livetype.program.program import Program
from livetype.program.states import State, noted
from livetype.project.sources import Source, absolute_name, source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.values.kinds import Value


@dataclass
class Evidence:
    program: Program
    source: Source  # The file that is being checked.
    state: State  # At the end of the run.
    candidate: Candidate
    is_in_doubt: bool = False  # Its function was run on a guess, or for a caller that may catch the error.

    @property
    def node(self) -> gast.AST:
        return self.candidate.node

    @cached_property
    def cx(self) -> Interpreter:
        return self.state.interpreter()

    @property
    def is_elsewhere(self) -> bool:
        """Whether it lies in another file than the one that is being checked."""
        return source_of(self.node) is not self.source

    def value_of(self, node: gast.expr) -> Value | None:
        """All that the run saw it give, or else the latest of the runs that led up to it."""
        if isinstance(node, gast.Constant):
            return self.cx.constant(node.value)
        function = enclosing_function(ancestors(node))
        state: State | None = self.state
        while state is not None:
            if (value := noted(node, function, state.roots)) is not None:
                return value
            state = state.parent
        return None

    def finding(
        self, code: str, message: str, replacement: Replacement | None = None, severity: Severity = "error"
    ) -> Finding:
        return Finding(
            code,
            message,
            self.node,
            self.candidate.calls,
            replacement=replacement,
            is_conditional=self.candidate.is_conditional,
            severity=severity,
        )


def sites(record: Finding | Candidate) -> list[gast.AST]:
    """Its own place, then each call that led there."""
    return [record.node, *(each.node for each in record.calls if each.node)]


def facts_on_the_way(record: Finding | Candidate) -> list[Facts]:
    """Of the files that the run went through to get there."""
    return [facts_of_tree(each.tree) for each in dict.fromkeys(map(source_of, sites(record)))]


def files_naming(program: Program, *names: str) -> list[Facts]:
    """Of the workspace's files that may use one of the names."""
    check = program.deadline.check
    found = []
    for path in sorted(program.index.candidates(names, check)):
        check()
        found.append(program.index.facts(path))
    return found


def imported_by(program: Program, source: Source) -> list[Source]:
    """The workspace's modules that the file imports."""
    project, found = program.project, []
    for each in facts_of_tree(source.tree).imports:
        name = absolute_name(each.module, source, each.level)
        for spelt in (name, f"{name}.{each.name}".strip(".")) if name else ():
            spec = project.find_module(spelt, source)
            if spec and spec.origin == "workspace" and spec.code and (other := project.source(spec.code)):
                found.append(other)
    return found


def sources_with(evidence: Evidence, *words: str) -> list[Source]:
    """Its own file, and those of the workspace that may hold one of the words."""
    program = evidence.program
    listed = sorted(program.index.candidates(words, program.deadline.check))
    return list(dict.fromkeys([source_of(evidence.node), *filter(None, map(program.project.source, listed))]))


def nodes_of(sources: Iterable[Source]) -> Iterator[gast.AST]:
    return (node for source in sources for chunk in source.tree.body for node in walk(chunk))


def imported_name(node: gast.AST) -> str:
    """A dotted name, with its first part spelt as it was imported. Empty for any other expression."""
    if isinstance(node, gast.Attribute):
        owner = imported_name(node.value)
        return owner and f"{owner}.{node.attr}"
    if not isinstance(node, gast.Name):
        return ""
    found = (each for each in facts_of_tree(node.chunk.tree).imports if (each.alias or each.name) == node.id)
    return next((f"{each.module}.{each.name}".strip(".") for each in found), node.id)


def traces_under(roots: Iterable[Trace], seen: set[Trace] | None = None) -> Iterator[Trace]:
    """Each once, less those in `seen`, to which they are added."""
    stack, seen = list(roots), set() if seen is None else seen
    while stack:
        if (trace := stack.pop()) not in seen:
            seen.add(trace)
            stack += trace.children
            yield trace
