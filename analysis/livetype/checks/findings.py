"""Collect a file's certain mistakes, from its run and from each function that the run does not reach."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from typing import Any

import gast

from livetype.checks import (
    annotation_mismatch,
    call_arguments,
    conditions,
    configured_clashes,
    dtype_mismatch,
    environment,
    missing_attribute,
    missing_column,
    missing_import,
    misused_value,
    module_attribute,
    patches,
    refused_call,
    refused_operation,
    strange_names,
    unbound_local,
    unpack_count,
)
from livetype.checks.evidence import Evidence, sites, traces_under
from livetype.engine.traces import Trace
from livetype.interp import cells
from livetype.interp import findings as noted
from livetype.interp.findings import Candidate, Finding
from livetype.program.assumed import assumed_contexts
from livetype.program.contexts import Contexts
from livetype.program.evaluation import Context
from livetype.program.program import Program
from livetype.program.runs.entry_points import is_complete
from livetype.program.states import State
from livetype.program.states import noted as noted_value
from livetype.project.sources import Definition, Source, source_of
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import raw_children, walk
from livetype.syntax.paths import NamedFunction, ancestors, class_around, enclosing_function, qualified_name
from livetype.values.bases import Basis

_CHECKS: dict[type, Callable[[Evidence, Any], Finding | None]] = {
    noted.AbsentModule: missing_import.check,
    noted.AbsentFromModule: module_attribute.check,
    noted.AbsentMember: missing_attribute.check,
    noted.AbsentFromTable: missing_column.check,
    noted.Misused: misused_value.check,
    noted.FailedTrial: refused_operation.check,
    noted.FrozenStore: refused_operation.check_frozen,
    noted.Contradicted: annotation_mismatch.check,
    noted.Misfit: call_arguments.check,
    noted.LibraryCall: call_arguments.check_library_call,
    noted.Refusal: refused_call.check,
    noted.Unpacked: unpack_count.check,
}
# These are looked for in every trace.
_ANYWHERE = (*noted.WRONG_ANYWHERE, noted.LibraryCall)
_REST_ON_NO_VALUE = ("missing-import", "unbound-local")


def collect(contexts: Contexts, source: Source) -> list[Finding]:
    program = contexts.program
    found, certain = ([], set()) if source.is_stub else _collect(contexts, source)
    unproven = (each for each in found if each.basis is None and each.node not in certain)
    doubtful = {each for each in unproven if each.code not in _REST_ON_NO_VALUE}
    if not (doubtful and program.has_taken_a_default):
        return found
    with program.with_open_options():
        proven = {each.node for each in _collect(Contexts(program), source)[0]}
    return [
        each.resting_on(_basis(contexts, each)) if each in doubtful and each.node not in proven else each
        for each in found
    ]


def _basis(contexts: Contexts, finding: Finding) -> Basis:
    """The source of a configured value among its operands, or else the last one that was read."""
    program = contexts.program
    operands = [each for each in walk(finding.node) if isinstance(each, gast.expr)]
    state = contexts.module(sites(finding)[-1].chunk.tree)
    seen = (noted_value(each, enclosing_function(ancestors(each)), state.roots) for each in operands)
    found = program.basis_of(filter(None, seen)) or next(reversed(program.bases), None)
    return found or Basis("default", "the options' defaults")


def _collect(contexts: Contexts, source: Source) -> tuple[list[Finding], set[gast.AST]]:
    """Also the places that fail whatever is configured."""
    program = contexts.program
    called: list[Context] = []
    states = checked_runs(contexts, source, called)
    clashes = list(configured_clashes.find(called))
    found: dict[gast.AST, Finding] = {}
    for each in (
        *clashes,
        *judged(program, source, states),
        *strange_names.find(contexts, source, states, _clear(program, source)),
        *module_attribute.absent_imports(program, source),
        *(found for chunk in source.tree.body for found in unbound_local.in_chunk(chunk)),
    ):
        if not may_be_avoided(program, each) and (anchored := _anchor(each, source)):
            known = found.setdefault(anchored.node, anchored)
            if known.severity == "warning" and anchored.severity == "error":
                found[anchored.node] = anchored
    return list(_without_repeats(found)), {each.node for each in clashes}


def _without_repeats(found: Mapping[gast.AST, Finding]) -> Iterator[Finding]:
    """One variable of the wrong class is warned of once, and an argument not at all if its call fails."""
    warned = set()
    for node, each in found.items():
        path = ancestors(node)
        if each.code == "annotation-mismatch" and not found.keys().isdisjoint(path[1:3]):
            continue
        variable = getattr(getattr(node, "value", None), "id", None)
        if variable and each.basis and each.basis.kind in ("annotation", "path") and each.replacement is None:
            if (key := (enclosing_function(path), variable, each.code)) in warned:
                continue
            warned.add(key)
        yield each


def may_be_avoided(program: Program, finding: Finding) -> bool:
    if any(map(conditions.is_never_run, sites(finding))) or patches.may_mend(finding):
        return True
    return finding.is_conditional and any(environment.decides(program.project, at) for at in sites(finding))


def checked_runs(contexts: Contexts, source: Source, seen: list[Context] | None = None) -> list[State]:
    """The module's own, one for each function that it leaves out, and those of scripts that come here."""
    program, module = contexts.program, contexts.module(source.tree)
    reached = frozenset().union(*(trace.reached for trace in module.roots))
    states = [module]
    # Where libraries are asked, even a function that can show no mistake settles what hover will ask.
    warms_up = program.plugins.has_networks(source.tree) and not program.deadline.only_mistakes
    called = _from_entry_points(contexts, source, reached)
    clear = cache(lambda: _clear(program, source))
    # Assumed inputs take many rehearsals, and add little to a class that has been run on real ones.
    with_shapes = {class_around(node) for node, found in called.items() if assumed_contexts.has_shapes(found)}
    for position, chunk in enumerate(source.tree.body):
        is_dead = module.run.timeline.read_before((module.run.frame, cells.GUARDED), position) is not None
        for node, is_certain in functions_in(chunk):
            if node in reached and is_certain:
                contexts.keep_from(module, node)
            elif qualified_name(node) in clear():
                continue
            elif node not in reached and (is_certain or warms_up) and not _is_covered(node, called, source):
                assumes = class_around(node) not in with_shapes
                declared = [context.state for context in contexts.declared(node, assumes=assumes)]
                states += declared if is_certain and not is_dead else []
    states += _from_other_files(source, (each for found in called.values() for each in found))
    if seen is not None:
        seen += (each for found in called.values() for each in found)
        seen += (Context(module, module.calls(node)) for node in reached if isinstance(node, NamedFunction))
    module.run.prune()
    return states


def _clear(program: Program, source: Source) -> Container[str]:
    has_functions = any(map(functions_in, source.tree.body))  # Measuring the project reads its files.
    is_screened = has_functions and not program.plugins.has_networks(source.tree) and not program.is_small
    return program.clear_functions(source) if is_screened else ()


def _from_entry_points(
    contexts: Contexts, source: Source, reached: Container[gast.AST]
) -> dict[NamedFunction, list[Context]]:
    program = contexts.program
    nodes = [
        node
        for chunk in (source.tree.body if program.plugins.computes(source.tree) else ())
        for node, is_certain in functions_in(chunk)
        if is_certain and node not in reached
    ]
    is_check = bool(nodes) and program.deadline.only_mistakes
    only_scripts = is_check and not program.plugins.has_networks(source.tree) and not program.is_small
    with program.for_scripts_of(source) if only_scripts else nullcontext():
        return {node: contexts.from_entry_points(node) for node in nodes}


def _is_covered(node: NamedFunction, called: Mapping[NamedFunction, list[Context]], source: Source) -> bool:
    """Whether other functions of its file tell its arguments, and lead to every call and attribute in it."""
    near = [each for each in called.get(node, ()) if each.state.run.tree is source.tree]
    calls = [call for each in near for call in each.calls]
    is_built = node.name == "__init__" and any(map(is_complete, calls))
    if not is_built and not assumed_contexts.has_shapes(near):
        return False
    uses = (each for part in node.body for each in walk(part) if isinstance(each, gast.Call | gast.Attribute))
    return all(any(each in call.facts for call in calls) for each in uses)


@per_chunk
def functions_in(chunk: Chunk) -> list[tuple[NamedFunction, bool]]:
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


def _from_other_files(source: Source, contexts: Iterable[Context]) -> Iterator[State]:
    """The runs of the closed scripts and tests among them."""
    for state in dict.fromkeys(each.state for each in contexts):
        is_entry_point = state.parent is None or state.parent.parent is None
        if is_entry_point and state.run.tree is not source.tree:
            yield state


def judged(program: Program, source: Source, states: list[State]) -> Iterator[Finding]:
    def concerns(state: State, record: Finding | Candidate) -> bool:
        return state.run.tree is source.tree or source_of(record.node) is source

    waiting: dict[tuple[gast.AST, object, bool], Evidence] = {}
    for state in states:
        for trace in state.roots:
            worded = (
                _unless_unavoidable(program, each, trace.findings)
                for each in trace.findings
                if concerns(state, each)
            )
            yield from (each for each in worded if _stands(program, each))
            for each in (each for each in trace.candidates if concerns(state, each) and not each.is_guarded):
                # A script that surely comes here may prove what the function alone does not.
                is_on_a_path = (
                    bool(each.calls) and not each.is_conditional and type(each.event) is noted.Misused
                )
                waiting.setdefault(
                    (each.node, each.event, is_on_a_path), Evidence(program, source, state, each)
                )
    for state, each in _everywhere(states):
        if isinstance(each.event, _ANYWHERE) and source_of(each.node) is source:
            waiting.setdefault(
                (each.node, each.event, False), Evidence(program, source, state, each, is_in_doubt=True)
            )
    flagged: set[gast.AST] = set()
    # A signature says better what is wrong with a call than a trial does.
    for (node, event, _), evidence in sorted(
        waiting.items(), key=lambda each: type(each[0][1]) is noted.FailedTrial
    ):
        program.deadline.check()
        is_elsewhere = source_of(node) is not source
        if node in flagged or (
            is_elsewhere and isinstance(event, noted.AbsentModule | noted.AbsentFromModule)
        ):
            continue
        if found := _CHECKS[type(event)](evidence, event):
            flagged.update([] if is_elsewhere else [node])
            yield found.resting_on(evidence.candidate.basis)


def _everywhere(states: list[State]) -> Iterator[tuple[State, Candidate]]:
    """What each trace under those runs noted in its own code."""
    seen: set[Trace] = set()
    for state in states:
        for trace in traces_under(state.roots, seen):
            yield from ((state, each) for each in trace.candidates if not each.calls)


def _unless_unavoidable(program: Program, finding: Finding, others: Iterable[Finding]) -> Finding:
    """A condition decides nothing if both of its branches fail."""
    choice = conditions.branch_of(finding.node) if finding.is_conditional else None
    if choice is None:
        return finding
    statement, is_first = choice
    fails_otherwise = any(
        each.calls == finding.calls
        and each.severity == "error"
        and conditions.branch_of(each.node) == (statement, not is_first)
        for each in others
    )
    whole = replace(finding, node=statement, calls=finding.calls if finding.has_conditional_call else ())
    is_certain = fails_otherwise and not conditions.may_avert(whole) and not may_be_avoided(program, whole)
    return replace(finding, is_conditional=False) if is_certain else finding


def _stands(program: Program, finding: Finding) -> bool:
    """For one that was worded as it was found, by the rules for shapes or by a plugin."""
    if finding.code == "dtype-mismatch" and dtype_mismatch.has_other_defaults(program, finding):
        return False
    return not conditions.may_avert(finding)


def _anchor(finding: Finding, source: Source) -> Finding | None:
    """A mistake inside another file is shown at the call that led there."""
    if source_of(finding.node) is source:
        return finding
    here = next((each for each in finding.calls if each.source is source and each.node), None)
    if here is None or here.node is None or (finding.code.startswith("missing") and finding.basis is None):
        return None
    others = [each for each in finding.calls if each is not here]
    calls = (Definition(source_of(finding.node), finding.node), *others)
    return replace(finding, node=here.node, calls=calls, replacement=None)
