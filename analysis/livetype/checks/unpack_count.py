"""More or fewer values than targets."""

from __future__ import annotations

import gast

from livetype.checks import conditions
from livetype.checks.evidence import Evidence
from livetype.interp.findings import Finding, Unpacked
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.syntax.scopes import parameters


def check(evidence: Evidence, event: Unpacked) -> Finding | None:
    if conditions.may_avert(evidence.suspicion) or (
        not evidence.suspicion.calls and _is_of_a_bare_parameter(evidence.node)
    ):
        return None
    wanted = f"at least {event.targets - 1}" if event.has_star else event.targets
    values = f"{event.length} value{'s' * (event.length != 1)}"
    return evidence.finding("unpack-count", f"cannot unpack {values} into {wanted} names")


def _is_of_a_bare_parameter(target: gast.AST) -> bool:
    """With no caller and no annotation, its type was only taken from a default or an overridden method."""
    path = ancestors(target)
    function = enclosing_function(path)
    holder = next(each for each in path if not isinstance(each, gast.expr))
    source = getattr(holder, "iter", None) or getattr(holder, "value", None)
    bare = {each.id for each in parameters(function.args) if not each.annotation} if function else set()
    return isinstance(source, gast.Name) and source.id in bare
