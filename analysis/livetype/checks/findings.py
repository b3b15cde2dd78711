"""Collect a file's certain mistakes, from its run and from each function that the run does not reach."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.checks import excuses
from livetype.interp import budgets, cells, imports
from livetype.program.stages import Stages
from livetype.program.world import World
from livetype.project.project import Project
from livetype.project.sources import Source, source_of
from livetype.queries.results import Definition, Finding
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import raw_children
from livetype.syntax.paths import NamedFunction

_MAKE_NAMES = (
    "import *",
    "__getattr__",
    "globals(",
    "locals(",
    "vars(",
    "exec(",
    "setattr(",
    "sys.modules",
    "__path__",
)


def collect(world: World, stages: Stages, source: Source) -> list[Finding]:
    if source.is_stub:
        return []
    module = stages.of_module(source.tree)
    reached = frozenset().union(*(trace.reached for trace in module.roots))
    found = [finding for trace in module.roots for finding in trace.findings]
    # Where libraries are asked, even a function that can show no mistake settles what hover will ask.
    warms_up = budgets.computes(source.tree) and not world.deadline.only_mistakes
    for position, chunk in enumerate(source.tree.body):
        is_dead = module.run.timeline.read_before((module.run.frame, cells.GUARDED), position) is not None
        for node, is_certain in _functions(chunk):
            if node not in reached and (is_certain or warms_up):
                findings = [each for stage in stages.alone(node) for each in stage.roots[0].findings]
                found += findings if is_certain and not is_dead else []
    module.run.prune()
    project = world.project
    found += _absent_from_workspace_modules(project, source)
    anchored = (_anchor(each, source) for each in found if not excuses.is_excused(project, each))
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


def _absent_from_workspace_modules(project: Project, source: Source) -> Iterator[Finding]:
    """Judged from the text, so that an import does not have to run the other module."""
    for chunk in source.tree.body:
        for node in chunk.statements if not chunk.defines and not chunk.is_repaired else ():
            if not isinstance(node, gast.ImportFrom):
                continue
            name = imports.absolute_name(node.module or "", source, node.level or 0)
            spec = project.find_module(name, source) if name else None
            other = project.source(spec.code) if spec and spec.origin == "workspace" and spec.code else None
            if other is None or any(hint in other.tree.text for hint in _MAKE_NAMES):
                continue
            for alias in node.names:
                is_named = alias.name in other.tree.text or alias.name == "*" or alias.name.startswith("__")
                if (
                    not is_named
                    and alias.name.isascii()
                    and not project.find_module(f"{name}.{alias.name}", source)
                ):
                    yield Finding(
                        "missing-attribute", f"module '{name}' has no attribute '{alias.name}'", alias
                    )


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
