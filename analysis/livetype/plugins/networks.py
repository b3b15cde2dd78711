"""How neural-network libraries reach the user's code: `forward`, `build` and `call`."""

from __future__ import annotations

import math
from dataclasses import replace

from livetype.interp import calls, heap, iteration, members, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import rehearsal
from livetype.plugins import linen
from livetype.plugins.registry import model
from livetype.plugins.stdlib import containers
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.joins import widen
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Class,
    Function,
    Instance,
    Made,
    Unknown,
    Value,
    fact_of,
    options,
    tensor_of,
    text_of,
)

SET_UP_METHODS = ("setup", "build")
_BUILT = "is built"
_CONTAINERS = ("Sequential", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict")
_BASES = ("Module", "Layer", "Operation")  # They compute nothing, and have no parameters.
_REGISTERS = ("register_buffer", "register_parameter", "add_module", "register_module")
_CONVERTS = ("to", "double", "half", "float", "bfloat16", "type")
_KEEPS = ("cuda", "cpu", "eval", "train", "requires_grad_", "share_memory")
MAX_CONVERTED_DEPTH = 8


def _framework(cx: Interpreter, instance: Instance) -> str:
    layout = classes.layout(cx, instance.cls)
    if "torch:Module" in layout.labels:
        return "torch"
    if "keras:Layer" in layout.labels:
        return "keras"
    if "flax:Module" in layout.labels and any(each.module.startswith("flax.linen") for each in layout.mro):
        return "linen"
    return ""


def _own_method(cx: Interpreter, instance: Instance, name: str) -> Value | None:
    member = classes.users_member(cx, instance.cls, name)
    return members.bind(cx, member, instance) if member else None


def entry_point(cx: Interpreter, instance: Instance) -> Value | None:
    """The method that calling the object comes down to."""
    name = {"torch": "forward", "keras": "call"}.get(_framework(cx, instance))
    if name and not _own_method(cx, instance, "__call__"):
        member = classes.lookup(cx, instance.cls, name)
        if member and (member.owner.in_workspace or member.owner.name not in _BASES):
            return members.bind(cx, member, instance)
    return members.special_method(cx, instance, "__call__")


def call_module(cx: Interpreter, callee: Instance, passed: Arguments) -> Value | None:
    if is_container(callee) and callee.cls.name == "Sequential":
        return _chain(cx, callee, passed.get(0) or UNKNOWN)
    framework = _framework(cx, callee)
    if framework == "linen":
        return linen.call(cx, callee, passed)
    if not framework or not callee.cls.in_workspace or _own_method(cx, callee, "__call__"):
        return None
    if framework == "keras":
        return _call_layer(cx, callee, passed)
    if not _own_method(cx, callee, "forward"):
        return rehearsal.call(
            cx, callee, passed, lambda: calls.call(cx, entry_point(cx, callee) or UNKNOWN, passed)
        )
    return None


def prepare(cx: Interpreter, instance: Instance, name: str, passed: Arguments) -> None:
    if (
        instance.address
        and heap.field(cx, instance, _BUILT) is None
        and (method := _own_method(cx, instance, name))
    ):
        cx.write((instance.address, _BUILT), cx.none)
        calls.call(cx, method, passed)


def _shape(cx: Interpreter, value: Value) -> Value:
    if (items := heap.items_of(cx, value)) is not None:
        return heap.new_list(cx, [_shape(cx, each) for each in items])
    tensor = tensor_of(value)
    if tensor is None or tensor.dims is None or recipes.ANY_LEADING_SIZES in tensor.dims:
        return cx.builtin("tuple", cx.builtin("int"))
    unknown_size = Instance(cx.builtin("int").cls, (), Made(recipes.size(None)))
    return heap.new_tuple(
        cx, [cx.constant(each) if isinstance(each, int) else unknown_size for each in tensor.dims]
    )


def _call_layer(cx: Interpreter, layer: Instance, passed: Arguments) -> Value:
    inputs, method = passed.get(0) or UNKNOWN, _own_method(cx, layer, "call")
    prepare(cx, layer, "build", Arguments((_shape(cx, inputs),)))

    def directly() -> Value:
        function = method.function if isinstance(method, Bound) else None
        taken = (
            {each.name for each in arguments.formals(function.node)}
            if isinstance(function, Function)
            else set()
        )
        keywords = tuple(pair for pair in passed.keywords if pair[0] != "training" or "training" in taken)
        return calls.call(cx, method or UNKNOWN, replace(passed, keywords=keywords))

    # A symbolic input must come back symbolic, and joined to its graph, which only Keras can do.
    is_symbolic = any(
        isinstance(each, Instance) and each.cls.name == "KerasTensor"
        for each in heap.items_of(cx, inputs) or [inputs]
    )
    return rehearsal.call(cx, layer, passed, directly) if is_symbolic or method is None else directly()


def is_container(value: Instance) -> bool:
    """One of torch's containers, whose modules are followed one by one since some may be the user's."""
    return (
        value.cls.name in _CONTAINERS
        and value.cls.package == "torch"
        and bool(value.args)
        and fact_of(value) is None
    )


@model(*(f"torch:{name}" for name in _CONTAINERS))
def _container(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class):
        return None
    cls, first = callee.cls, passed.get(0, "modules")
    if cls.name.endswith("Dict"):
        pairs, exact = iteration.mapping_pairs(cx, first) if first else ([], True)
        return heap.new_mapping(cx, pairs, exact=exact, cls=cls)
    if cls.name != "Sequential":
        items = iteration.exact_items(cx, first) if first else ()
        if items is None:
            return heap.new_sequence(cx, cls, [iteration.some_element(cx, first or UNKNOWN)], exact=False)
        return heap.new_sequence(cx, cls, items)
    if (entries := heap.entries_of(cx, first)) is None:
        return heap.new_sequence(
            cx, cls, [*passed.positional, *filter(None, [passed.star])], exact=passed.is_exact
        )
    made = heap.new_sequence(cx, cls, [value for _, value in entries.pairs], exact=entries.complete)
    for key, value in entries.pairs:
        heap.set_field(cx, made, text_of(key) or "", value)
    return made


def _chain(cx: Interpreter, sequential: Instance, value: Value) -> Value:
    layers = heap.items_of(cx, sequential)
    if layers is None:
        # Nothing says how many layers there are: the shape is known only if each one keeps it.
        after = calls.probe(cx, sequential.args[0], Arguments((value,))) or UNKNOWN
        return value if tensor_of(after) == tensor_of(value) and tensor_of(value) else widen(after)
    node = cx.node
    for layer in layers:
        cx.node = node
        value = calls.call(cx, layer, Arguments((value,)))
    return value


def container_attribute(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    if not is_container(owner):
        return None
    entries = heap.entries_of(cx, owner)
    if entries is not None and (child := dict(entries.pairs).get(cx.constant(name))):
        return child
    if name in ("append", "extend", "insert", "update", "add_module", "children", *containers.VIEWS):
        return wrappers.native(_container_method, heap.handle(owner), name)
    return wrappers.native(_convert, heap.handle(owner), name) if name in (*_CONVERTS, *_KEEPS) else None


def _container_method(cx: Interpreter, owner: Instance, name: str, passed: Arguments) -> Value:
    state = heap.current(cx, owner)
    assert isinstance(state, Instance)
    if name in containers.VIEWS:
        return containers.VIEWS[name](cx, state, passed) or UNKNOWN
    if name == "children":
        items = heap.items_of(cx, state)
        return heap.new_list(cx, items or state.args[-1:], exact=bool(items))
    if name == "add_module":
        child = passed.get(1, "module") or UNKNOWN
        if title := text_of(passed.get(0, "name")):
            set_child(cx, state, title, child)
            return cx.none
        name, passed = "append", Arguments((child,))
    containers.CHANGES[name](cx, state, passed)
    return owner


def is_child(cx: Interpreter, owner: Instance, name: str, value: Value) -> bool:
    """Whether storing the value in that attribute changes a container's modules."""
    if not is_container(owner):
        return False
    is_module = any(isinstance(each, Instance) and _framework(cx, each) for each in options(value))
    return is_module or heap.field(cx, owner, name) in (heap.items_of(cx, owner) or ())


def set_child(cx: Interpreter, container: Instance, name: str, child: Value) -> None:
    """It takes the place of the module of that name, or else comes last."""
    if container.cls.name.endswith("Dict"):
        heap.set_entry(cx, container, cx.constant(name), child)
        return
    items, old = heap.items_of(cx, container), heap.field(cx, container, name)
    if items is not None and old is None and name.isdecimal() and int(name) < len(items):
        old = items[int(name)]
    if items is None or (old is not None and items.count(old) != 1):
        changed = None
    elif old is None:
        changed = [*items, child]
    else:
        changed = [child if each is old else each for each in items]
    heap.set_items(cx, container, [child], changed)
    heap.set_field(cx, container, name, child)


def rename_child(cx: Interpreter, container: Instance, old: Value, new: Value) -> None:
    """A module that is put in another's position takes over its name."""
    for name in heap.field_names(cx, container) if is_container(container) else ():
        if heap.field(cx, container, name) is old:
            heap.set_field(cx, container, name, new)


def attribute(cx: Interpreter, owner: Instance, name: str, member: classes.Member | None) -> Value | None:
    """Methods that a user's module inherits, and that involve its own fields or code."""
    if member is None or member.owner.in_workspace:
        return None
    framework = _framework(cx, owner)
    if framework == "torch" and name in _REGISTERS:
        return wrappers.native(_register, owner)
    if framework == "torch" and name in (*_CONVERTS, *_KEEPS):
        return wrappers.native(_convert, owner, name)
    return linen.attribute(owner, name) if framework == "linen" else None


def _register(cx: Interpreter, owner: Instance, passed: Arguments) -> Value:
    name, value = text_of(passed.get(0, "name")), next(iter(passed.values()[1:]), None)
    if name and value:
        heap.set_field(cx, owner, name, value)
    return cx.none


def _convert(cx: Interpreter, owner: Instance, name: str, passed: Arguments) -> Value:
    """Only a change of dtype matters; devices and modes are all alike here."""
    names_a_dtype = any(
        isinstance(each, Instance) and each.cls.name in ("dtype", "Tensor")
        for value in passed.values()
        for each in options(value)
    )
    if name in _CONVERTS and (name != "to" or names_a_dtype or passed.get(None, "dtype")):
        _convert_parts(cx, owner, name, passed, 0)
    return owner


def _convert_parts(cx: Interpreter, value: Value, name: str, passed: Arguments, depth: int) -> Value:
    state = heap.current(cx, value)
    if not isinstance(state, Instance) or depth > MAX_CONVERTED_DEPTH:
        return value
    if state.cls.in_workspace and _framework(cx, state) == "torch":
        for field in heap.field_names(cx, state):
            part = heap.field(cx, state, field) or UNKNOWN
            heap.set_field(cx, state, field, _convert_parts(cx, part, name, passed, depth + 1))
    elif is_container(state):
        for child in options(state.args[-1]):
            _convert_parts(cx, child, name, passed, depth + 1)
    elif _framework(cx, state) == "torch" or (
        (tensor := tensor_of(state)) and "float" in (tensor.dtype or "")
    ):
        converted = calls.probe(cx, members.get(cx, state, name), passed)
        return (converted or widen(value)) if tensor_of(state) else value
    return value


def parameter_count(cx: Interpreter, module: Instance) -> int | None:
    """The sum over a model's parts, each counted once. None unless all of them are known."""
    if not _framework(cx, module) or module.address is None:
        return None
    total, seen, stack = 0, set(), [heap.handle(module)]
    while stack:
        state = heap.current(cx, stack.pop())
        if not isinstance(state, Instance):
            if any(isinstance(each, Unknown) or getattr(each, "address", None) for each in options(state)):
                return None
        elif state.address is None or state.address not in seen:
            seen.add(state.address)
            if (count := _own_count(cx, state, stack)) is None:
                return None
            total += count
    return total or None


def _own_count(cx: Interpreter, state: Instance, parts: list[Value]) -> int | None:
    """Those that are not in one of its parts, which it adds to `parts`."""
    fact, entries = fact_of(state), heap.entries_of(cx, state)
    if state.cls.in_workspace:
        if _framework(cx, state):
            base = classes.library_base(cx, state.cls)
            inherits_parameters = base and base.cls.name not in (*_BASES, "Model")
            parts += [each for name in heap.field_names(cx, state) if (each := heap.field(cx, state, name))]
            return None if inherits_parameters or state.address is None else 0
    elif is_container(state) or (state.cls.is_builtin("list", "dict") and _holds_layers(cx, state)):
        children = (
            [each for _, each in entries.pairs] if entries and entries.complete else heap.items_of(cx, state)
        )
        parts += children or ()
        return None if children is None else 0
    elif _framework(cx, state):
        return fact.parameter_count if fact else None
    elif state.cls.name in ("Parameter", "Variable"):
        tensor = tensor_of(state)
        if tensor is None or tensor.dims is None:
            return None
        sizes = [each for each in tensor.dims if isinstance(each, int)]
        return math.prod(sizes) if len(sizes) == len(tensor.dims) else None
    return 0


def _holds_layers(cx: Interpreter, container: Instance) -> bool:
    """Keras tracks the layers in a plain list; torch does not."""
    return any(
        isinstance(each, Instance) and _framework(cx, each) == "keras"
        for arg in container.args
        for each in options(arg)
    )
