"""A keyword, or a number of arguments, that no signature of the callee takes."""

from __future__ import annotations

import gast

from livetype.checks import conditions, environment, kin, spelling
from livetype.checks.evidence import Evidence, facts_on_the_way
from livetype.index.facts import Uses
from livetype.interp import members
from livetype.interp.findings import Finding, LibraryCall, Misfit, Replacement
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Arguments, Formal
from livetype.values import recipes
from livetype.values.kinds import Class, Foreign, Instance, Value, is_uncertain
from livetype.values.recipes import Recipe

# With one of these, the signature that is shown need not be the one that takes the call.
_DISGUISES = frozenset({"__wrapped__", "__signature__"})


def check(evidence: Evidence, event: Misfit) -> Finding | None:
    node, passed = evidence.node, event.passed
    problems = [arguments.assign(each, passed).problem for each in event.signatures]
    if (
        not problems
        or not all(problems)
        or conditions.may_avert(evidence.candidate, getattr(node, "func", None))
    ):
        return None
    if environment.decides_on_its_function(evidence.program.project, node) or _may_be_overridden(
        evidence, event
    ):
        return None
    if isinstance(node, gast.Call) and environment.chooses(evidence.program.project, node.func):
        return None
    if any(_may_replace(each.uses, event.title) for each in facts_on_the_way(evidence.candidate)):
        return None
    known = {
        each.name for listed in event.signatures for each in listed if each.kind in ("either", "keyword")
    }
    takes_any = any(each.kind == "double-star" for listed in event.signatures for each in listed)
    strange = [each for each in getattr(node, "keywords", ()) if each.arg not in known and not takes_any]
    if strange:
        meant = spelling.nearest(strange[0].arg, known - {name for name, _ in passed.keywords})
        message = f"{event.title}() has no parameter '{strange[0].arg}' to pass by keyword"
        fix = Replacement(strange[0], meant, is_name_only=True) if meant else None
        return evidence.finding("call-arguments", spelling.suggesting(message, meant), fix)
    problem = problems[0] if len(set(problems)) == 1 else "has no overload that takes these arguments"
    return evidence.finding("call-arguments", f"{event.title}() {problem}")


def _may_be_overridden(evidence: Evidence, event: Misfit) -> bool:
    """An object known only by a declaration may be of a subclass, whose method takes other arguments."""
    receiver, program = event.passed.get(0), evidence.program
    if not isinstance(receiver, Instance) or receiver.address or not receiver.cls.in_workspace:
        return False
    return kin.is_redefined(program, receiver.cls.name, event.title)


def _may_replace(uses: Uses, name: str) -> bool:
    stored = {each.partition(".")[2] for each in uses.stores}
    is_patched = name in uses.strings and uses.mentions({"patch", "setattr"})
    return is_patched or not stored.isdisjoint(("__defaults__", "__kwdefaults__"))


def check_library_call(evidence: Evidence, event: LibraryCall) -> Finding | None:
    cx, callee = evidence.cx, event.callee
    if not isinstance(callee, Foreign | Class) or not isinstance(evidence.node, gast.Call):
        return None
    recipe = callee.observed.recipe if isinstance(callee, Foreign) else classes.recipe_of(callee)
    title = callee.name if isinstance(callee, Foreign) else callee.cls.name
    if recipe is None:
        return None
    signature = observation.documentation(cx, recipe).signature
    if signature is not None:
        listed = [
            tuple(Formal(each.name, each.kind, each.default is not None) for each in signature.parameters)
        ]
    else:
        listed = _as_declared(cx, callee) if event.was_refused else []
    found = check(evidence, Misfit(title, tuple(listed), event.passed))
    return found if found and (event.was_refused or _is_as_it_looks(cx, callee, recipe)) else None


def _as_declared(cx: Interpreter, callee: Value) -> list[tuple[Formal, ...]]:
    """A compiled function has no signature but those in its stub."""
    found = members.declaration_of(cx, callee) if isinstance(callee, Foreign) else None
    overloads, receivers = declared.declarations_of(found, Arguments()) if found else ((), Arguments())
    listed = [arguments.formals(each.node) for each in overloads]
    return [arguments.without_receiver(each) if receivers.positional else each for each in listed]


def _is_as_it_looks(cx: Interpreter, callee: Value, recipe: Recipe) -> bool:
    """Written in Python, with no decorator that may take old keywords, and not open to an override."""
    parts = [recipe]
    if isinstance(callee, Class):
        metaclass = classes.layout(cx, callee.cls).metaclass
        if metaclass is not None and metaclass.name != "ABCMeta":
            return False
        parts.append(recipes.attribute(recipe, "__init__"))
    elif isinstance(callee, Foreign):
        owner = callee.owner
        if isinstance(owner, Instance) and (is_uncertain(owner) or not (owner.detail or owner.address)):
            return False
    listed = [observation.live_members(cx, each) for each in parts]
    if any(each is None or not _DISGUISES.isdisjoint(each) for each in listed):
        return False
    return not {"__code__", "__func__"}.isdisjoint(listed[-1] or ())
