"""What a library may have done to an object or a class that the program handed to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import gast

from livetype.checks.evidence import Evidence, files_naming, nodes_of, sources_with, traces_under
from livetype.interp import heap, hooks, instance_attributes
from livetype.interp.interpreter import Interpreter
from livetype.plugins import conventions
from livetype.syntax.nodes import walk
from livetype.types import classes
from livetype.types.declarations import last_name
from livetype.types.frames import source_of_frame
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Overloaded,
    Unknown,
    Value,
    options,
)


def takers(evidence: Evidence, owner: Instance) -> set[str]:
    """The label of each library function that the run gave the object to, alone or inside another."""
    cx, found = evidence.cx, set()
    for trace in traces_under(evidence.state.roots):
        for node in trace.facts:
            callee = trace.facts.get(node.func) if isinstance(node, gast.Call) else None
            if callee is None or not _may_change_arguments(cx, callee, owner):
                continue
            assert isinstance(node, gast.Call)
            given = [each.value if isinstance(each, gast.Starred) else each for each in node.args]
            given += [each.value for each in node.keywords]
            values = (trace.facts.get(each, UNKNOWN) for each in given)
            if any(_may_be(each, owner) for each in _within(cx, values)):
                found.add(hooks.model_name(callee))
    if hooks.is_network(cx, owner.cls):  # These are seldom called where the network is used.
        for label in conventions.CHANGE_CLASS_IN_PLACE:
            name = label.partition(":")[2]
            found |= {label for each in files_naming(evidence.program, name) if each.uses.mentions({name})}
    return found


def _may_change_arguments(cx: Interpreter, callee: Value, owner: Instance) -> bool:
    if isinstance(callee, Class):
        is_container = callee.cls.name in cx.plugins.named(callee.cls.package).containers
        return classes.is_third_party(callee.cls) and not is_container and hooks.is_network(cx, owner.cls)
    if isinstance(callee, Bound):
        return _may_change_arguments(cx, callee.function, owner)
    if isinstance(callee, Function | Overloaded):
        first = callee.overloads[0] if isinstance(callee, Overloaded) else callee
        return source_of_frame(first.frame).origin == "library"
    if isinstance(callee, Foreign):
        return not hooks.model_name(callee).startswith("builtins:")
    return isinstance(callee, Unknown) and hooks.is_network(cx, owner.cls)


def _may_be(value: Instance, owner: Instance) -> bool:
    if value.address and owner.address:
        return value.address is owner.address
    return value.cls is owner.cls


def _within(cx: Interpreter, values: Iterable[Value]) -> Iterator[Instance]:
    """The values, their items, and the layers of any network among them."""
    waiting, seen = list(values), set()
    while waiting:
        for state in options(heap.current(cx, waiting.pop())):
            if isinstance(state, Instance) and state not in seen:
                seen.add(state)
                yield state
                waiting += heap.items_of(cx, state) or state.args
                if hooks.is_network(cx, state.cls):
                    waiting += filter(
                        None, (heap.field(cx, state, each) for each in heap.field_names(cx, state))
                    )


def gives(cx: Interpreter, label: str, name: str) -> bool:
    """Whether that function is known to give its argument such a member."""
    if label not in conventions.CLASSES_GAINED:
        return False
    mro = classes.layout(cx, cx.class_named(*conventions.CLASSES_GAINED[label])).mro
    return any(name in (*cx.own_kinds(each), *instance_attributes.assigned_names(cx, each)) for each in mro)


def is_registered(evidence: Evidence, name: str) -> bool:
    """Whether a decorator is given the name, or a function of that name, which it may put on any class."""
    program = evidence.program
    for path in sorted(program.index.candidates([name], program.deadline.check)):
        facts = program.index.facts(path)
        if name in facts.scopes and name in facts.made_from:
            return True
        source = program.project.source(path) if name in facts.uses.strings else None
        nodes = [node for chunk in (source.tree.body if source else ()) for node in walk(chunk)]
        variables = {
            getattr(target, "id", None)
            for each in nodes
            if isinstance(each, gast.Assign) and _is_text(each.value, name)
            for target in each.targets
        }
        makers = [each for node in nodes for each in getattr(node, "decorator_list", ())]
        makers += [each.func for each in nodes if isinstance(each, gast.Call)]
        for maker in (each for each in makers if isinstance(each, gast.Call)):
            given = (*maker.args, *(each.value for each in maker.keywords))
            if any(
                _is_text(each, name) or (isinstance(each, gast.Name) and each.id in variables)
                for each in given
            ):
                return True
    return False


def callees_given(evidence: Evidence, keyword: str) -> set[str]:
    """A library may make an attribute of a keyword, as a query's annotation does."""
    calls = (each for each in nodes_of(sources_with(evidence, keyword)) if isinstance(each, gast.Call))
    return {last_name(call) for call in calls if any(each.arg == keyword for each in call.keywords)}


def _is_text(node: gast.AST, text: str) -> bool:
    return isinstance(node, gast.Constant) and node.value == text
