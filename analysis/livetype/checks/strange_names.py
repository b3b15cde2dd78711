"""Attributes that nothing else in the project names, on values that no run gave a class. The tables may."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

import gast

from livetype.checks import known_members, missing_attribute
from livetype.checks.evidence import Evidence, traces_under
from livetype.engine.traces import Trace
from livetype.index.reading import facts_of_tree
from livetype.interp import heap
from livetype.interp.findings import AbsentMember, Candidate, Finding
from livetype.program.contexts import Contexts
from livetype.program.states import State
from livetype.project.sources import Source
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function, scope_name
from livetype.types import classes
from livetype.values.joins import union
from livetype.values.kinds import UNKNOWN, Instance, Unknown, Value, is_none, options

_EVERYDAY = frozenset(name for each in (str, bytes, list, dict, set, float) for name in dir(each))


def find(
    contexts: Contexts, source: Source, states: Sequence[State], clear: Container[str]
) -> Iterator[Finding]:
    """`states` are the runs that have been checked, and `clear` the functions that needed none."""
    program = contexts.program
    if program.deadline.only_mistakes and not program.flow.is_current:
        return  # A solve would take longer than the rest of the check.
    traces: defaultdict[object, list[Trace]] = defaultdict(list)
    for trace in traces_under(root for state in states for root in state.roots):
        traces[getattr(trace.subject, "chunk", None)].append(trace)
    facts = facts_of_tree(source.tree)
    scopes = [(name, uses) for name, uses in facts.scopes.items() if name]
    wanted = {
        each for name, uses in scopes if name not in clear for each in uses.calls | uses.reads
    } - _EVERYDAY
    for node in (each for chunk in source.tree.body for each in _loads(chunk) if each.attr in wanted):
        seen = (each.facts.get(node.value) for each in traces[node.chunk])
        if (
            any(each and not all(map(_says_nothing, options(each))) for each in seen)
            or scope_name(node) in clear
        ):
            continue
        program.deadline.check()
        if enclosing_function(ancestors(node)) and known_members.is_strange(program, node.attr, [facts]):
            yield from filter(None, [_on_tables(contexts, source, node)])


@per_chunk
def _loads(chunk: Chunk) -> list[gast.Attribute]:
    found = (each for each in walk(chunk) if isinstance(each, gast.Attribute))
    return [each for each in found if isinstance(each.ctx, gast.Load) and not each.chunk.is_repaired]


def _says_nothing(value: Value) -> bool:
    return isinstance(value, Unknown) or is_none(value)


def _on_tables(contexts: Contexts, source: Source, node: gast.Attribute) -> Finding | None:
    for value, state, _ in contexts.values_on_tables(node.value)[:1]:
        cx = state.interpreter()
        owners = [each for each in options(heap.current(cx, value)) if not is_none(each)]
        if not owners or not all(isinstance(each, Instance) for each in owners):
            return None
        if any(classes.lookup(cx, each.cls, node.attr) for each in owners if isinstance(each, Instance)):
            return None
        # The tables may have missed a class, so this is a mistake only if no class at all has the name.
        event = AbsentMember(union((*owners, UNKNOWN)), node.attr)
        candidate = Candidate(event, node, is_conditional=True, is_guarded=True)
        return missing_attribute.check(Evidence(contexts.program, source, state, candidate, True), event)
    return None
