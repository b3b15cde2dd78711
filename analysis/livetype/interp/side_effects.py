"""What a library's call, or a store into a library's object, may change besides what was rehearsed."""

from __future__ import annotations

from collections.abc import Iterable

import gast

from livetype.interp import (
    cells,
    escapes,
    heap,
    hooks,
    imports,
    member_stores,
    names,
    tensor_writes,
    wrappers,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import PartialFunction
from livetype.values.joins import join, widen
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Modelled,
    Module,
    Unknown,
    Value,
    fact_of,
    options,
    tensor_of,
    text_of,
)

_LAYOUT = ("shape", "dtype", "data", "strides")
_PATCHERS = ("patch", "object", "setattr")  # Of `mock`, and of the tools for tests that follow it.


def after_call(
    cx: Interpreter, node: gast.Call, callee: Value, passed: Arguments, gives_nothing: bool
) -> None:
    if cx.frame.in_library or wrappers.is_users(callee):
        return
    name, values = last_name(node), passed.values()
    receiver = callee.owner if isinstance(callee, Foreign) else getattr(callee, "receiver", None)
    if name == "exec" and receiver is None:
        cx.write((cx.frame.scope, cells.GUARDED), cells.SET)  # Any variable may be another thing now.
    elif name in _PATCHERS and hooks.model_name(callee) != "builtins:setattr":
        _patch(cx, passed)
    for value in values:
        if isinstance(value, Function | Bound | Modelled):
            escapes.handed_over(cx, value.function if isinstance(value, PartialFunction) else value)
    if isinstance(callee, Foreign):
        is_for_its_effect = gives_nothing or name.endswith("_")
        changed = [receiver, *values] if is_for_its_effect else [passed.get(None, "out")]
        for value in filter(None, changed):
            for each in heap.items_of(cx, value) or [value]:
                if tensor_of(each):
                    tensor_writes.lose_data(cx, each)
    if isinstance(callee, Unknown):
        for value in values:
            _doubt_layers(cx, value)
    if isinstance(receiver, Instance) and isinstance(node.func, gast.Attribute):
        _after_method(cx, node.func, receiver, values)


def _after_method(cx: Interpreter, method: gast.Attribute, receiver: Instance, passed: list[Value]) -> None:
    for plugin in hooks.of_class(cx, receiver.cls):
        if method.attr in plugin.reshapers and receiver.address is None:
            _reshape(cx, method.value, receiver)
        elif method.attr in plugin.rewirers:
            _doubt_layers(cx, receiver, is_sure="hook" not in method.attr)
        elif receiver.address is not None and plugin.networks:
            functions = (wrappers.face_of(each) for each in passed)
            nodes = (getattr(getattr(each, "function", each), "node", None) for each in functions)
            if any(each and _may_change_layers(plugin, walk(each)) for each in nodes):
                _doubt_layers(cx, receiver)
    if receiver.cls.in_workspace and method.attr == "start":  # A thread or a process, which calls `run`.
        escapes.handed_over(cx, cx.find_member(receiver, "run") or UNKNOWN)


def _reshape(cx: Interpreter, place: gast.expr, tensor: Value, after: Value | None = None) -> None:
    if isinstance(place, gast.Name) and names.load(cx, place.id) is tensor:
        names.bind(cx, place.id, after or widen(tensor))
    if _may_have_an_alias(place):
        tensor_writes.lose_shape(cx, tensor)


def _may_have_an_alias(place: gast.expr) -> bool:
    """Not if it is a new value, or a variable for one that has not been passed on or stored."""
    if not isinstance(place, gast.Name):
        return not isinstance(place, gast.Call | gast.BinOp)
    tree, function = place.chunk.tree, enclosing_function(ancestors(place))
    holders = [function] if function else [each for each in tree.body if place.id in each.text]
    uses = [each for holder in holders for each in walk(holder) if getattr(each, "id", None) == place.id]
    is_bound = False
    for use in (each for each in uses if tree.span(each) < tree.span(place)):
        match ancestors(use)[1]:
            case gast.Assign(targets=[target], value=gast.Call() | gast.BinOp() as made) if target is use:
                is_bound = not isinstance(getattr(made, "func", None), gast.Name)  # It may give its argument.
            case gast.Attribute() | gast.BinOp():
                pass
            case _:
                return True
    return not is_bound


def _patch(cx: Interpreter, passed: Arguments) -> None:
    """`patch("module.name")` or `patch.object(owner, "name")`. It is not known when it is undone."""
    owner, name = passed.get(0), text_of(passed.get(1))
    if dotted := text_of(owner):
        first, *steps = dotted.split(".")
        owner = imports.find_static(cx, source_of_frame(cx.frame).name if first == "__main__" else first)
        name = steps.pop() if steps and getattr(owner, "origin", None) == "workspace" else None
        for step in steps if name else ():
            owner = owner and cx.find_member(owner, step)
    is_users = owner.origin == "workspace" if isinstance(owner, Module) else wrappers.is_users(owner)
    if owner is not None and name and is_users and not isinstance(owner, Modelled):
        held = cx.own_member(owner.cls, name) if isinstance(owner, Class) else None
        old = held.value if held else cx.find_member(owner, name)
        member_stores.store(cx, owner, name, join((old or UNKNOWN, UNKNOWN)))


def after_store(cx: Interpreter, target: gast.Attribute | gast.Subscript, owner: Value, value: Value) -> None:
    if not isinstance(owner, Instance) and len(options(owner)) < 2 and not isinstance(owner, Unknown):
        return
    if isinstance(target, gast.Subscript) or target.attr in ("data", "flat", "real", "imag"):
        tensor_writes.lose_data(cx, heap.current(cx, owner))
    if tensor_of(owner):
        if not isinstance(target, gast.Attribute) or target.attr not in _LAYOUT:
            return
        if target.attr == "data" and tensor_of(value) == tensor_of(owner):
            return
        _reshape(
            cx, target.value, owner, cx.method(owner, "reshape", value) if target.attr == "shape" else None
        )
    if holder := _network_behind(cx, target.value):
        _doubt_layers(cx, holder, is_sure=not tensor_of(owner))


def _network_behind(cx: Interpreter, place: gast.expr) -> Value | None:
    """In `net.part`, the network, if the part came from the worker and so is only a copy."""
    found = None
    while isinstance(place, gast.Attribute | gast.Subscript):
        for holder in options(cx.recorder.trace.facts.get(place.value, UNKNOWN)):
            if not isinstance(holder, Instance) or not hooks.is_network(cx, holder.cls):
                continue
            plugins = hooks.of_class(cx, holder.cls)
            is_inner = any(last_name(place) in each.rewirers for each in plugins)
            if is_inner or fact_of(heap.current(cx, holder)):
                found = holder
        place = place.value
    return found


def after_loop(cx: Interpreter, loop: gast.For) -> None:
    """`for layer in net.modules(): layer.stride = 1` changes copies, as far as the run can see."""
    match loop.iter:
        case gast.Call(func=gast.Attribute(value=place)) if not cx.frame.in_library:
            owner = cx.recorder.trace.facts.get(place)
            if not isinstance(owner, Instance) or not hooks.is_network(cx, owner.cls):
                return
            targets = {each.id for each in walk(loop.target) if isinstance(each, gast.Name)}
            inside = [each for statement in loop.body for each in walk(statement)]
            on_items = [each for each in inside if _subject(each) in targets]
            if any(_may_change_layers(each, on_items) for each in hooks.of_class(cx, owner.cls)):
                _doubt_layers(cx, owner)


def _subject(node: gast.AST) -> str | None:
    """The variable that an attribute is of, or that a function is first given."""
    if isinstance(node, gast.Call) and isinstance(node.func, gast.Name) and node.args:
        node = node.args[0]
    while isinstance(node, gast.Attribute | gast.Subscript):
        node = node.value
    return node.id if isinstance(node, gast.Name) else None


def _may_change_layers(plugin: hooks.Plugin, nodes: Iterable[gast.AST]) -> bool:
    for node in nodes:
        if isinstance(node, gast.Attribute):
            is_store = not isinstance(node.ctx, gast.Load) and node.attr not in plugin.harmless_stores
            if is_store or node.attr in (*plugin.rewirers, *plugin.converters):
                return True
        elif isinstance(node, gast.Call) and last_name(node) == "setattr":
            return True
    return False


def _doubt_layers(cx: Interpreter, value: Value, *, is_sure: bool = False) -> None:
    """What a network's layers give can prove nothing from now on. After a sure change it is not shown."""
    waiting = [value]
    seen: set[object] = set()
    while waiting:
        for state in options(heap.current(cx, waiting.pop())):
            if not isinstance(state, Instance) or state.address is None or state.address in seen:
                continue
            is_network = hooks.is_network(cx, state.cls)
            if not is_network and not seen:
                continue
            seen.add(state.address)
            if fact_of(state) and is_network:
                (observation.forget if is_sure else observation.mark_uncertain)(cx, state)
            elif is_network or state.cls.module == "builtins":
                waiting += filter(None, (heap.field(cx, state, each) for each in heap.field_names(cx, state)))
                waiting += state.args[-1:]
