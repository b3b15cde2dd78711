"""Collect a file's certain mistakes, from its run and from each function that the run does not reach."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import gast

from livetype.checks import excuses
from livetype.index.facts import Facts
from livetype.index.reading import facts_of_tree
from livetype.interp import cells
from livetype.interp.findings import Finding
from livetype.program.contexts import Contexts
from livetype.program.program import Program
from livetype.project.sources import Definition, Source, absolute_name, source_of
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import raw_children
from livetype.syntax.paths import NamedFunction


def collect(contexts: Contexts, source: Source) -> list[Finding]:
    if source.is_stub:
        return []
    program = contexts.program
    module = contexts.module(source.tree)
    reached = frozenset().union(*(trace.reached for trace in module.roots))
    found = [finding for trace in module.roots for finding in trace.findings]
    # Where libraries are asked, even a function that can show no mistake settles what hover will ask.
    warms_up = program.plugins.computes(source.tree) and not program.deadline.only_mistakes
    for position, chunk in enumerate(source.tree.body):
        is_dead = module.run.timeline.read_before((module.run.frame, cells.GUARDED), position) is not None
        for node, is_certain in _functions(chunk):
            if node in reached and is_certain:
                contexts.keep_from(module, node)
            elif node not in reached and (is_certain or warms_up):
                findings = [
                    each for context in contexts.declared(node) for each in context.state.roots[0].findings
                ]
                found += findings if is_certain and not is_dead else []
    if program.plugins.computes(source.tree):
        functions = (
            node for chunk in source.tree.body for node, is_certain in _functions(chunk) if is_certain
        )
        found += _from_other_files(contexts, source, (each for each in functions if each not in reached))
    module.run.prune()
    found += _absent_from_workspace_modules(program, source)
    anchored = (_anchor(each, source) for each in found if not excuses.is_excused(program, each))
    return list({each.node: each for each in reversed(list(anchored)) if each}.values())[::-1]


@per_chunk
def _functions(chunk: Chunk) -> list[tuple[NamedFunction, bool]]:
    return list(_walk(chunk, True))


def _walk(parent: gast.AST, is_certain: bool) -> Iterator[tuple[NamedFunction, bool]]:
    """Each def, and whether it is certainly made and may be called as it stands."""
    for node in raw_children(parent):
        if isinstance(node, NamedFunction):
            yield node, is_certain
            # An inner function is often made to be called under a guard, or to raise on purpose.
            yield from _walk(node, False)
        elif not isinstance(node, gast.expr):
            yield from _walk(node, is_certain and isinstance(node, Chunk | gast.ClassDef))


def _absent_from_workspace_modules(program: Program, source: Source) -> Iterator[Finding]:
    """Judged by the index, so that an import does not have to run the other module."""
    project = program.project
    for chunk in source.tree.body:
        for node in chunk.statements if not chunk.defines and not chunk.is_repaired else ():
            if not isinstance(node, gast.ImportFrom):
                continue
            name = absolute_name(node.module or "", source, node.level or 0)
            spec = project.find_module(name, source) if name else None
            other = project.source(spec.code) if spec and spec.origin == "workspace" and spec.code else None
            if other is None:
                continue
            for alias in node.names:
                is_named = alias.name.startswith(("*", "__")) or program.exports.may_define(other, alias.name)
                if (
                    not is_named
                    and not _may_gain(facts_of_tree(other.tree), alias.name)
                    and not project.find_module(f"{name}.{alias.name}", source)
                ):
                    yield Finding(
                        "missing-attribute", f"module '{name}' has no attribute '{alias.name}'", alias
                    )


def _may_gain(facts: Facts, name: str) -> bool:
    """By some way that no statement of the module shows."""
    uses = facts.uses
    makers = {"__getattr__", "locals", "vars", "exec", "setattr", "modules", "__path__"}
    return (
        uses.mentions(makers) or not makers.isdisjoint((*facts.scopes, *facts.made_from)) or facts.names(name)
    )


def _from_other_files(
    contexts: Contexts, source: Source, nodes: Iterable[NamedFunction]
) -> Iterator[Finding]:
    """Those that a closed script or test runs into, in this file."""
    states = {context.state: None for node in nodes for context in contexts.from_entry_points(node)}
    for state in states:
        is_entry_point = state.parent is None or state.parent.parent is None
        for trace in state.roots if is_entry_point and state.run.tree is not source.tree else ():
            yield from (each for each in trace.findings if source_of(each.node) is source)


def _anchor(finding: Finding, source: Source) -> Finding | None:
    """A mistake inside another file is shown at the call that led there."""
    if source_of(finding.node) is source:
        return finding
    here = next((each for each in finding.calls if each.source is source and each.node), None)
    if here is None or here.node is None or finding.code.startswith("missing"):
        return None
    others = [each for each in finding.calls if each is not here]
    return Finding(
        finding.code, finding.message, here.node, (Definition(source_of(finding.node), finding.node), *others)
    )
