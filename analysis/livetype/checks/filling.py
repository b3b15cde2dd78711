"""Whether code that a run did not follow may have added to a container."""

from __future__ import annotations

import gast

from livetype.checks import definitions
from livetype.checks.evidence import Evidence, files_naming, nodes_of, sources_with
from livetype.interp import hooks
from livetype.syntax.paths import NamedFunction, ancestors, enclosing_function
from livetype.types.declarations import last_name
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Class,
    Function,
    Overloaded,
    options,
)

_ONLY_READ = ("", "builtins", "json", "logging", "pprint")  # The first is the project, which is followed.


def may_be_filled(evidence: Evidence, container: gast.expr, key: str | None) -> bool:
    if is_handed_out(evidence, container) or (key is not None and _is_stored_somewhere(evidence, key)):
        return True
    name = last_name(container)
    binders = definitions.binders(container) if isinstance(container, gast.Name) else []
    if binders and all(enclosing_function(ancestors(each)) for each in binders):
        return False
    changes = (each for facts in files_naming(evidence.program, name) for each in facts.uses.changes)
    if isinstance(container, gast.Call) or not any(each.rpartition(".")[2] == name for each in changes):
        return False
    uses = (
        each
        for each in nodes_of(sources_with(evidence, name))
        if isinstance(each, gast.Name | gast.Attribute)
    )
    return key is None or not all(_adds_no_other_key(each) for each in uses if last_name(each) == name)


def _adds_no_other_key(use: gast.Name | gast.Attribute) -> bool:
    """Than one that is spelt out where it is stored."""
    parent = ancestors(use)[1]
    if isinstance(parent, gast.Subscript) and parent.value is use:
        is_new = isinstance(parent.ctx, gast.Store) and not isinstance(ancestors(parent)[1], gast.AugAssign)
        return not is_new or isinstance(parent.slice, gast.Constant)
    if isinstance(parent, gast.Attribute):
        return parent.attr in ("get", "items", "keys", "values")
    return isinstance(use.ctx, gast.Store) and isinstance(definitions.given_to(use), gast.Dict)


def is_handed_out(evidence: Evidence, container: gast.expr) -> bool:
    """To a function that is not followed, and may fill it."""
    if not isinstance(container, gast.Name):
        return False
    function = enclosing_function(ancestors(container))
    statements = [each for each in container.chunk.tree.body if container.id in each.text]
    for node in definitions.own_nodes(
        [*function.body] if isinstance(function, NamedFunction) else statements
    ):
        given = (*node.args, *(each.value for each in node.keywords)) if isinstance(node, gast.Call) else ()
        if isinstance(node, gast.Call) and any(getattr(each, "id", None) == container.id for each in given):
            for callee in options(evidence.value_of(node.func) or UNKNOWN):
                name = hooks.model_name(callee)
                is_known = isinstance(callee, Function | Bound | Class | Overloaded)
                is_for_its_effect = isinstance(ancestors(node)[1], gast.Expr) and not name
                if not is_known or is_for_its_effect or name.partition(":")[0] not in _ONLY_READ:
                    return True
    return False


def _is_stored_somewhere(evidence: Evidence, key: str) -> bool:
    stores = (each for each in nodes_of(sources_with(evidence, key)) if isinstance(each, gast.Subscript))
    return any(
        isinstance(each.ctx, gast.Store)
        and getattr(each.slice, "value", None) == key
        and not isinstance(ancestors(each)[1], gast.AugAssign)
        for each in stores
    )
