"""An operation that the library itself refuses, on stand-ins that differ in all that is not known."""

from __future__ import annotations

from itertools import pairwise
from pathlib import PurePath
from typing import Any

import gast

from livetype.checks import conditions, rewritten_files
from livetype.checks.evidence import Evidence, files_naming, sites
from livetype.engine.traces import Trace
from livetype.interp import cells
from livetype.interp.findings import Finding, Refusal
from livetype.interp.rehearse import configured_sizes, failures, refusals
from livetype.interp.stepping import Call
from livetype.project.sources import source_of
from livetype.syntax.nodes import raw_children
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types.declarations import decorator_names, last_name
from livetype.values import recipes
from livetype.values.bases import Basis
from livetype.values.facts import Failed
from livetype.values.kinds import options

_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod"})


def check(evidence: Evidence, event: Refusal) -> Finding | None:
    if conditions.may_avert(evidence.candidate) or (event.rests_on and not _is_plainly_called(evidence)):
        return None
    if _has_an_operand_of_several_kinds(evidence, event):
        return None
    is_followed = _has_followed_its_objects(evidence, event)
    if not is_followed and not all(_is_stand_in_table(evidence, each) for each in event.objects):
        return None
    verdict = configured_sizes.ask(
        evidence.cx, recipes.judged(event.recipe, trusts_tables=event.trusts_tables and is_followed)
    )
    if not isinstance(verdict, Failed) or verdict.mistake is None:
        return None
    settings = set(verdict.settings)
    naming = files_naming(evidence.program, *settings) if settings else []
    if any(each.uses.mentions(settings) or settings & each.uses.strings for each in naming):
        return None
    files = [PurePath(each) for each in verdict.samples]
    if any(rewritten_files.may_differ(evidence, each) for each in files):
        return None
    found = evidence.finding(verdict.mistake, failures.in_words(event.title, verdict.message))
    if files:
        return found.resting_on(Basis("data", "the sample of " + " and ".join(each.name for each in files)))
    is_in_cells = source_of(evidence.node).is_notebook and (event.objects or event.rests_on)
    return found.resting_on(Basis("path", "the cells run in order") if is_in_cells else None)


def _has_an_operand_of_several_kinds(evidence: Evidence, event: Refusal) -> bool:
    """The run tried each of them, and the one that fails may never come here."""
    if not evidence.candidate.is_conditional:
        return False
    operands: list[Any] = [each for each in raw_children(evidence.node) if isinstance(each, gast.expr)]
    operands += [each.value for each in getattr(evidence.node, "keywords", ())]
    operands += [
        each.value
        for each in operands
        if each is getattr(evidence.node, "func", None) and isinstance(each, gast.Attribute)
    ]
    if event.recipe.parts[0] == "truth":
        operands.append(evidence.node)
    values = filter(None, map(evidence.value_of, operands))
    return any(len({getattr(each, "cls", type(each)) for each in options(value)}) > 1 for value in values)


def _is_stand_in_table(evidence: Evidence, address: object) -> bool:
    return refusals.is_stand_in_table(evidence.state.read((address, cells.STATE)))


def _has_followed_its_objects(evidence: Evidence, event: Refusal) -> bool:
    """Whether the run has seen all that happened to them."""
    if not event.objects:
        return True
    candidate = evidence.candidate
    loops = (each for site in sites(candidate) for each in ancestors(site))
    if candidate.is_conditional and any(isinstance(each, gast.For | gast.While) for each in loops):
        return False  # The condition may wait for a later round to change them.
    if evidence.state.parent is None:
        return True
    # A function that is run by itself may really be called before or after any other.
    for call in _outermost_calls(evidence.state.roots):
        for (owner, name), held in call.reads.items():
            if name is cells.STATE and held and (owner in event.objects or refusals.is_table(held)):
                return False
    return True


def _outermost_calls(traces: list[Trace]) -> list[Trace]:
    return [
        call
        for each in traces
        for call in ([each] if isinstance(each.key, Call) else _outermost_calls(list(each.children)))
    ]


def _is_plainly_called(evidence: Evidence) -> bool:
    """From a module, by no way in which a library could switch gradients off, or move tensors."""
    path = sites(evidence.candidate)
    if evidence.state.parent is not None:
        return False
    for site, call in pairwise(path):
        call_methods = {each.call_method for each in evidence.program.plugins.of_file(site.chunk.tree)}
        function = enclosing_function(ancestors(site))
        if not isinstance(function, gast.FunctionDef) or not _PLAIN_DECORATORS.issuperset(
            decorator_names(function)
        ):
            return False
        is_special = function.name in ("__init__", "__call__") or (
            function.name in call_methods and last_name(call) != "apply"
        )
        if not is_special and last_name(call) != function.name:
            return False
    return True
