"""Flax's linen modules: `init` and `apply` run the user's methods, and `init` collects their parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

from livetype.interp import heap, hooks, imports, subscripts
from livetype.interp.hooks import Plugin, RecordStyle
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations
from livetype.plugins import compilers, networks
from livetype.plugins.registry import model
from livetype.plugins.stdlib import record_makers
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.kinds import NEVER, UNKNOWN, Bound, Class, ClassInfo, Function, Instance, Value, text_of

_SCOPE = "the linen scope"  # Holds a `_Scope` while `init` runs.
_FOR_THE_RUN = ("rngs", "method", "mutable", "capture_intermediates")


@dataclass(frozen=True, slots=True)
class _Scope:
    """A module that is being initialised."""

    module: Instance
    parameters: Instance  # A dict, as `init` returns it.
    named: Instance  # A dict of the submodules that it has numbered so far.


class Flax(Plugin):
    computes = True
    networks = ("flax:Module",)
    convolutions = ("Conv",)
    plain_attributes = networks
    tensor_library = "jax"
    set_up_methods = ("setup",)
    transforms = ("vmap", "grad", "value_and_grad")
    record_decorators: ClassVar = {"flax:dataclass": RecordStyle("model")}

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        return (
            _call(cx, callee, passed) if isinstance(callee, Instance) and _is_linen(cx, callee.cls) else None
        )

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        if name not in ("param", "init", "apply") or not isinstance(owner, Instance):
            return None
        if (
            not owner.cls.in_workspace
            or classes.users_member(cx, owner.cls, name)
            or not _is_linen(cx, owner.cls)
        ):
            return None
        return hooks.native(_parameter) if name == "param" else hooks.native(_run, owner, name)

    def record_style(self, cx: Interpreter, cls: ClassInfo) -> RecordStyle | None:
        return RecordStyle("dataclass", is_certain=False) if _is_linen(cx, cls) else None


PLUGIN = Flax()
model("flax:jit", "flax:compact")(compilers.compiled)
model("flax:field")(record_makers.field)


def _is_linen(cx: Interpreter, cls: ClassInfo) -> bool:
    return networks.framework(cx, Instance(cls)) == "linen"


def _key(cx: Interpreter) -> Value:
    return cx.method(imports.find(cx, "jax.random"), "key", cx.constant(0)) or UNKNOWN


def _in_scope(cx: Interpreter, scope: _Scope | None, act: Callable[[], Value]) -> Value:
    outer = cx.read((cx.home, _SCOPE))
    cx.write((cx.home, _SCOPE), scope)
    result = act()
    cx.write((cx.home, _SCOPE), outer)
    return result


def _new_scope(cx: Interpreter, module: Instance) -> _Scope:
    return _Scope(module, heap.new_mapping(cx, [], exact=False), heap.new_mapping(cx, []))


def _name_in(cx: Interpreter, scope: _Scope, child: Instance) -> Value:
    """The attribute that holds it, its own name, or else its class and a serial number."""
    parent, named = scope.module, scope.named
    for name in heap.field_names(cx, parent):
        held = heap.field(cx, parent, name)
        if held is child:
            return cx.constant(name)
        if child in (items := heap.items_of(cx, held) or ()):
            return cx.constant(f"{name}_{items.index(child)}")
    if text_of(given := cx.member(child, "name")):
        return given
    entries = heap.entries_of(cx, named)
    if entries is None or not entries.complete:
        return cx.builtin("str")
    known = {each: key for key, each in entries.pairs}
    serial = sum(isinstance(each, Instance) and each.cls.name == child.cls.name for each in known)
    key = known.get(child) or cx.constant(f"{child.cls.name}_{serial}")
    subscripts.store(cx, named, key, child)
    return key


def _call(cx: Interpreter, module: Instance, passed: Arguments) -> Value | None:
    """None leaves the call itself to the usual rules."""
    scope = cx.read((cx.home, _SCOPE))
    if not module.cls.in_workspace:
        if isinstance(scope, _Scope) and operations.is_live_operand(cx, module):
            made = cx.probe(cx.member(module, "init"), passed.with_first(_key(cx)))
            entries = heap.entries_of(cx, made)
            own = dict(entries.pairs).get(cx.constant("params")) if entries else UNKNOWN
            name = _name_in(cx, scope, Instance(module.cls, (), None, module.address))
            if own is not None:
                subscripts.store(cx, scope.parameters, name, own)
        return None
    inner = _new_scope(cx, module) if isinstance(scope, _Scope) else None
    if inner is not None:
        subscripts.store(cx, scope.parameters, _name_in(cx, scope, module), inner.parameters)
    return _in_scope(cx, inner, lambda: _enter(cx, module, None, passed))


def _enter(cx: Interpreter, module: Instance, method: Value | None, passed: Arguments) -> Value:
    node = cx.node
    networks.prepare(cx, module, "setup", Arguments())
    callee = Bound(method, module) if isinstance(method, Function) else method
    if method is None or text_of(method):
        callee = cx.member(module, text_of(method) or "__call__")
    cx.node = node
    return cx.call(callee or UNKNOWN, passed)


def _run(cx: Interpreter, module: Instance, name: str, passed: Arguments) -> Value:
    own = tuple(pair for pair in passed.keywords if pair[0] not in _FOR_THE_RUN)
    inner, method = replace(passed.without_first(), keywords=own), passed.get(None, "method")
    scope = _new_scope(cx, module) if name == "init" else None
    result = _in_scope(cx, scope, lambda: _enter(cx, module, method, inner))
    if scope is not None:
        return heap.new_mapping(cx, [(cx.constant("params"), scope.parameters)], exact=False)
    if passed.get(None, "mutable") is None or result is NEVER:
        return result
    return heap.new_tuple(cx, (result, cx.builtin("dict", cx.builtin("str"), UNKNOWN)))


def _parameter(cx: Interpreter, passed: Arguments) -> Value:
    """`self.param(name, initialiser, *arguments)`."""
    value = cx.probe(passed.get(1) or UNKNOWN, Arguments((_key(cx), *passed.positional[2:]))) or UNKNOWN
    if isinstance(scope := cx.read((cx.home, _SCOPE)), _Scope):
        subscripts.store(cx, scope.parameters, passed.get(0) or UNKNOWN, value)
    return value
