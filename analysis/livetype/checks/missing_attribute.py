"""An attribute that an object or a class lacks."""

from __future__ import annotations

from dataclasses import replace

import gast

from livetype.checks import (
    certainty,
    conditions,
    environment,
    kin,
    known_members,
    misused_value,
    spelling,
)
from livetype.checks.evidence import Evidence, files_naming, sites
from livetype.checks.origins import Origin
from livetype.interp.findings import AbsentMember, Basis, Finding, Replacement
from livetype.interp.rehearse import observation
from livetype.syntax.paths import ancestors
from livetype.types import classes
from livetype.values import recipes
from livetype.values.facts import Failed
from livetype.values.kinds import (
    Class,
    ClassInfo,
    Instance,
    fact_of,
    has_unknown,
    is_none,
    options,
)

_SELDOM_DERIVED = ("builtins", "datetime", "pathlib", "argparse")  # The modules of such classes.


def check(evidence: Evidence, event: AbsentMember) -> Finding | None:
    node, name = evidence.node, event.name
    owners = [
        each for each in options(event.owner) if isinstance(each, Instance | Class) and not is_none(each)
    ]
    if not isinstance(node, gast.Attribute) or not owners or _is_mangled(name):
        return None
    if misused_value.is_coroutine(event.owner):
        return misused_value.check_await(evidence, node.value)
    parent = ancestors(node)[1]
    is_called = isinstance(parent, gast.Call) and parent.func is node
    if evidence.candidate.is_guarded and conditions.may_catch(node, "AttributeError"):
        return None
    listed = [known_members.members(evidence.cx, each) for each in owners]
    real = set().union(*filter(None, listed))
    if None in listed or name in real:
        return None
    if not all(known_members.lacks(evidence, each, name, is_called=is_called) for each in owners):
        return None
    # The index has seen the user's classes as they are on every platform.
    is_own, project = all(each.cls.in_workspace for each in owners), evidence.program.project
    if not is_own and (
        environment.decides_on_its_function(project, node)
        or any(environment.decides(project, each) for each in sites(evidence.candidate))
    ):
        return None
    origin = (
        None
        if has_unknown(event.owner)
        else certainty.origin_if_met(evidence, "AttributeError", (node.value, event.owner))
    )
    if origin is not None and Origin.ANNOTATION in origin and known_members.lacks_a_library(evidence):
        return None
    basis = None if origin is None else _basis(evidence, owners, name, origin)
    if origin is None or basis is not None:
        if known_members.is_unheard_of(evidence, name):
            basis = None
        elif origin is None or not _is_worth_a_warning(evidence, owners, origin):
            return None
    is_of_a_base = origin is Origin.RECEIVER and _is_only_a_base(evidence, owners[0].cls)
    if is_of_a_base and not known_members.is_unheard_of(evidence, name):
        return None  # Other packages derive from it too, and may have the member as other classes here do.
    if unmade := next((each.cls for each in owners if not known_members.is_made(evidence, each.cls)), None):
        is_complete = classes.users_member(evidence.cx, unmade, "__init__") is not None
        if not is_complete or not known_members.is_unheard_of(evidence, name):
            return None
        basis = Basis("path", "the subclasses that the project has")
    meant = spelling.nearest(name, real)
    message = f"{_title(owners)} has no attribute '{name}'"
    if advice := _advice(evidence, owners[0], name):
        meant = spelling.quoted(advice, real)
    message = f"{message}: {advice}" if advice else spelling.suggesting(message, meant)
    fix = Replacement(node, meant, is_name_only=True) if meant else None
    found = evidence.finding("missing-attribute", message, fix).resting_on(basis)
    return replace(found, is_conditional=False)


def _basis(evidence: Evidence, owners: list[Instance | Class], name: str, origin: Origin) -> Basis | None:
    """What the class rests on, if the value could have another that has the member."""
    facts = map(fact_of, owners)
    if all(each and (each.tensor or each.table) for each in facts) and Origin.ANNOTATION not in origin:
        return None
    if all(each.cls.in_workspace for each in owners):
        others = files_naming(evidence.program, name)
        if not any(kin.is_a_member(each, name) for each in others) and not any(
            classes.layout(evidence.cx, each.cls).packages for each in owners
        ):
            return None
    return certainty.basis_of(origin)


def _is_only_a_base(evidence: Evidence, cls: ClassInfo) -> bool:
    return any(kin.subclasses(evidence.program, cls.name)) and not kin.is_used_as_a_value(evidence, cls.name)


def _is_worth_a_warning(evidence: Evidence, owners: list[Instance | Class], origin: Origin) -> bool:
    """A library's class is often named for any of its subclasses, unless the object was seen."""
    is_plain = all(
        each.cls.in_workspace or each.cls.module in _SELDOM_DERIVED or fact_of(each) for each in owners
    )
    node = evidence.node
    is_plain &= all(isinstance(each, Instance) for each in owners)
    return is_plain and not conditions.may_avert(evidence.candidate, getattr(node, "value", None))


def _advice(evidence: Evidence, owner: Instance | Class, name: str) -> str:
    """What the library says of a name that it has removed."""
    fact = fact_of(owner)
    answer = observation.ask(evidence.cx, recipes.attribute(fact.recipe, name)) if fact else None
    words = answer.message.partition(": ")[2] if isinstance(answer, Failed) else ""
    return words if any(each in words for each in ("removed", "renamed", "instead")) else ""


def _is_mangled(name: str) -> bool:
    return name.startswith("_") and "__" in name


def _title(owners: list[Instance | Class]) -> str:
    names = " | ".join(dict.fromkeys(each.cls.name for each in owners))
    return f"class '{names}'" if isinstance(owners[0], Class) else f"'{names}'"
