"""An attribute that an object or a class lacks."""

from __future__ import annotations

import gast

from livetype.checks import conditions, known_members, misused_value, origins, spelling
from livetype.checks.evidence import Evidence, sites
from livetype.checks.known_members import Absence
from livetype.interp.findings import AbsentMember, Finding, Replacement
from livetype.interp.rehearse import observation
from livetype.syntax.paths import ancestors
from livetype.values import recipes
from livetype.values.facts import Failed
from livetype.values.kinds import Class, Instance, fact_of, has_unknown, is_none, options, tensor_of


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
    if evidence.is_in_doubt and conditions.may_catch(node, "AttributeError"):
        return None
    listed = [known_members.members(evidence.cx, each) for each in owners]
    real = set().union(*filter(None, listed))
    if None in listed or name in real:
        return None
    # A name that nothing provides, one key away from a real one, is wrong whatever else is in doubt.
    is_near_miss = any(
        spelling.is_near_miss(name, each) and not _is_another_word(owners[0], name, each) for each in real
    )
    if not is_near_miss and (
        name.startswith("_")
        or evidence.is_in_doubt
        or has_unknown(event.owner)
        or not _is_class_sure(evidence, owners, node.value)
        or conditions.may_avert(evidence.suspicion, node.value)
    ):
        return None
    needed = Absence.LIKELY if is_near_miss else Absence.CERTAIN
    if any(spelling.is_swap(name, each) for each in real):
        needed = Absence.POSSIBLE
    if any(known_members.absence(evidence, each, name, is_called=is_called) < needed for each in owners):
        return None
    if not is_near_miss and conditions.test_the_class_of(node.value):
        return None
    # The index has seen the user's classes as they are on every platform.
    if not (is_near_miss and all(each.cls.in_workspace for each in owners)) and (
        conditions.is_for_another_platform(node)
        or any(map(conditions.depend_on_the_platform, sites(evidence.suspicion)))
    ):
        return None
    meant = spelling.nearest(name, real)
    message = f"{_title(owners)} has no attribute '{name}'"
    if advice := _advice(evidence, owners[0], name):
        meant = spelling.quoted(advice, real)
    message = f"{message}: {advice}" if advice else spelling.suggesting(message, meant)
    fix = Replacement(node, meant, is_name_only=True) if meant else None
    return evidence.finding("missing-attribute", message, fix)


def _is_class_sure(evidence: Evidence, owners: list[Instance | Class], operand: gast.expr) -> bool:
    """A built-in value is often only a placeholder, until code that was not followed replaces it."""
    origin = origins.origin_of(operand)
    if any(each.cls.module == "builtins" for each in owners):
        return origin is not None and origins.is_evident(evidence, origin)
    return all(map(tensor_of, owners)) or not origins.is_taken_from_a_container(origin)


def _advice(evidence: Evidence, owner: Instance | Class, name: str) -> str:
    """What the library says of a name that it has removed."""
    fact = fact_of(owner)
    answer = observation.ask(evidence.cx, recipes.attribute(fact.recipe, name)) if fact else None
    words = answer.message.partition(": ")[2] if isinstance(answer, Failed) else ""
    return words if any(each in words for each in ("removed", "renamed", "instead")) else ""


def _is_mangled(name: str) -> bool:
    return name.startswith("_") and "__" in name


def _is_another_word(owner: Instance | Class, name: str, meant: str | None) -> bool:
    """Between libraries, `items` and `item` are both real."""
    return not owner.cls.in_workspace and meant in (f"{name}s", name.removesuffix("s"))


def _title(owners: list[Instance | Class]) -> str:
    names = " | ".join(dict.fromkeys(each.cls.name for each in owners))
    return f"class '{names}'" if isinstance(owners[0], Class) else f"'{names}'"
