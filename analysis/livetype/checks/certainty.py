"""Weigh a mistake in a value's class or contents by where the value came from, and by the way to its line."""

from __future__ import annotations

import gast

from livetype.checks import conditions, origins
from livetype.checks.evidence import Evidence, sites
from livetype.checks.origins import Origin
from livetype.interp.findings import Basis, Finding
from livetype.values.kinds import Instance, Value, const_of, options

AS_DECLARED = Basis("annotation", "the declared types")
AS_STORED = Basis("path", "the values that the project stores")
AS_PASSED = Basis("path", "the arguments that the project passes")


def weigh(
    evidence: Evidence, finding: Finding, error: str, *operands: tuple[gast.expr, Value]
) -> Finding | None:
    """As an error, as a warning, or not at all. `error` is the class of what Python would raise."""
    origin = origin_if_met(evidence, error, *operands)
    return None if origin is None else finding.resting_on(basis_of(origin))


def basis_of(origin: Origin) -> Basis | None:
    return AS_DECLARED if Origin.ANNOTATION in origin else AS_STORED if Origin.STORED in origin else None


def origin_if_met(evidence: Evidence, error: str, *operands: tuple[gast.expr, Value]) -> Origin | None:
    """None if the program may never meet those values there, or may expect the error."""
    candidate = evidence.candidate
    if evidence.candidate.is_guarded and conditions.may_catch(candidate.node, error):
        return None
    nodes = [node for node, _ in operands]
    origin = origins.of(evidence, *nodes)
    if Origin.UNSEEN in origin or (evidence.is_in_doubt and Origin.CALLER in origin):
        return None
    if origin & (Origin.STORED | Origin.ANNOTATION) and any(
        _may_be_assumed(evidence, each) for _, each in operands
    ):
        return None
    if evidence.is_elsewhere and not origin & (Origin.CALLER | Origin.STORED):
        return None  # It is shown in its own file.
    if origin and any(map(conditions.test_the_class_of, nodes)):
        return None
    if candidate.is_conditional:
        if not all(_is_always(evidence, *each) for each in operands):
            return None
        if origin & (Origin.CALLER | Origin.STORED) and any(
            conditions.may_avert(candidate, each) for each in nodes
        ):
            return None
    return origin


def _may_be_assumed(evidence: Evidence, value: Value) -> bool:
    """A network that nothing makes is given a size for each argument that nothing describes."""
    is_a_size = any(
        isinstance(each, Instance) and each.cls.is_builtin("int") and not const_of(each)
        for each in options(value)
    )
    return is_a_size and any(
        evidence.program.plugins.has_networks(each.chunk.tree) for each in sites(evidence.candidate)
    )


def _is_always(evidence: Evidence, node: gast.expr, value: Value) -> bool:
    """Under a condition, the line may be reached only in the turns of a loop that have another class."""

    def kinds(value: Value) -> set[object]:
        return {getattr(each, "cls", None) or type(each) for each in options(value)}

    is_target = isinstance(getattr(node, "ctx", None), gast.Store)
    return is_target or kinds(evidence.value_of(node) or value) <= kinds(value)
