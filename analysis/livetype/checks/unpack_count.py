"""More or fewer values than targets."""

from __future__ import annotations

import gast

from livetype.checks import certainty, conditions, definitions, spelling
from livetype.checks.evidence import Evidence
from livetype.interp.findings import Basis, Finding, Replacement, Unpacked
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.syntax.scopes import parameters
from livetype.types import classes
from livetype.values.kinds import Instance

_RESIZING_METHODS = ("append", "extend", "insert", "pop", "remove", "clear")


def check(evidence: Evidence, event: Unpacked) -> Finding | None:
    iterable = getattr(ancestors(evidence.node)[1], "iter", None)
    is_spelt = iterable is not None and isinstance(definitions.origin_of(iterable), gast.List | gast.Tuple)
    if event.length is None or (event.is_text and not is_spelt):
        return _check_keys(evidence, event, iterable)
    if conditions.may_avert(evidence.candidate) or (
        not evidence.candidate.calls and _is_of_a_bare_parameter(evidence.node)
    ):
        return None
    if _is_changed_like_a_list(evidence):
        return None
    wanted = f"at least {event.targets - 1}" if event.has_star else event.targets
    values = f"{event.length} value{'s' * (event.length != 1)}"
    return evidence.finding("unpack-count", f"cannot unpack {values} into {wanted} names")


def _check_keys(evidence: Evidence, event: Unpacked, iterable: gast.expr | None) -> Finding | None:
    """Text unpacks only if it has just so many letters, which a dict's keys seldom have."""
    value = evidence.value_of(iterable) if iterable else None
    if (
        iterable is None
        or not isinstance(value, Instance)
        or not classes.derives_from(evidence.cx, value.cls, "builtins:dict")
    ):
        return None
    if value.cls.in_workspace or certainty.origin_if_met(evidence, "ValueError", (iterable, value)) is None:
        return None
    text = spelling.text_of(iterable)
    message = f"cannot unpack a key of {text} into {event.targets} names; did you mean {text}.items()?"
    found = evidence.finding("unpack-count", message, Replacement(iterable, f"{text}.items()"))
    return found.resting_on(Basis("path", "the text that the project uses for keys"))


def _is_of_a_bare_parameter(target: gast.AST) -> bool:
    """With no caller and no annotation, its type was only taken from a default or an overridden method."""
    path = ancestors(target)
    function = enclosing_function(path)
    holder = next(each for each in path if not isinstance(each, gast.expr))
    source = getattr(holder, "iter", None) or getattr(holder, "value", None)
    bare = {each.id for each in parameters(function.args) if not each.annotation} if function else set()
    return isinstance(source, gast.Name) and source.id in bare


def _is_changed_like_a_list(evidence: Evidence) -> bool:
    """Then it is only declared as a tuple, which is how a declaration gives each item a type."""
    path = ancestors(evidence.node)
    source = getattr(path[1], "value", None) if isinstance(path[1], gast.Assign) else None
    value = evidence.value_of(source) if isinstance(source, gast.expr) else None
    if source is None or not isinstance(value, Instance) or not value.cls.is_builtin("tuple"):
        return False
    function, text = enclosing_function(path), gast.dump(source)
    for node in (
        each for holder in ([function] if function else source.chunk.tree.body) for each in walk(holder)
    ):
        match node:
            case gast.Attribute(value=owner, attr=name) if (
                name in _RESIZING_METHODS and gast.dump(owner) == text
            ):
                return True
            case gast.Subscript(value=owner, ctx=gast.Store() | gast.Del()) if gast.dump(owner) == text:
                return True
    return False
