"""PyTorch: calls reach `forward`, and its containers hold the user's own modules."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar, cast

import gast

from livetype.index.reading import facts_of_tree
from livetype.interp import cells, class_bodies, heap, hooks, iteration, members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import precision, rehearsal, traits
from livetype.plugins import autocast, autograd, compilers, networks, reading, torch_traits, torch_wrappers
from livetype.plugins import torch_data as torch_data  # Its models register themselves.
from livetype.plugins.registry import model
from livetype.plugins.stdlib import containers
from livetype.syntax.nodes import walk
from livetype.types import classes, declared
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.types.held_arguments import BaseArguments
from livetype.values.joins import widen
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Foreign,
    Function,
    Instance,
    Value,
    int_of,
    options,
    tensor_of,
    text_of,
)

_REGISTERS = ("register_buffer", "register_parameter", "add_module", "register_module")
_CONVERTS = ("to", "double", "half", "float", "bfloat16", "type")
_KEEPS = ("cuda", "cpu", "eval", "train", "requires_grad_", "share_memory")
_WALKS = (
    "parameters", "named_parameters", "buffers", "named_buffers", "modules", "named_modules", "state_dict",
    "load_state_dict", "zero_grad",
)  # fmt: skip
MAX_CONVERTED_DEPTH = 8


class Torch(Plugin):
    computes = True
    declares_everything = True
    everyday_classes = ("torch:Tensor", "torch.nn:Module", "torch.optim:Optimizer")
    networks = ("torch:Module",)
    convolutions = ("Conv",)
    tensor_library = "torch"
    index_dtype = "int64"
    call_method = "forward"
    plain_attributes = networks
    reshapers = (
        "unsqueeze_", "squeeze_", "resize_", "resize_as_", "transpose_", "t_", "swapaxes_", "swapdims_",
        "as_strided_", "set_",
    )  # fmt: skip
    rewirers = (
        "set_submodule", "_modules", "_parameters", "_buffers", "_apply", "register_forward_hook",
        "register_forward_pre_hook",
    )  # fmt: skip
    converters = _CONVERTS
    harmless_stores = ("requires_grad", "grad", "training", "momentum", "eps", "inplace", "p")
    # `eval()` is rehearsed, since it accepts inputs that training refuses, such as a batch of one.
    # `train()` is not, so a loop that switches between the two settles.
    mode_switches = ("eval",)
    ignored_changes = ("train",)
    transforms = ("vmap", "grad", "jacfwd", "jacrev", "hessian")
    dtype_switches = ("set_default_dtype", "set_default_tensor_type")
    device_switches = ("set_default_device", "set_default_tensor_type")
    gradient_switches = ("requires_grad", "requires_grad_", "detach_", "set_grad_enabled", "freeze")
    order_switches = ("channels_last", "channels_last_3d")
    containers: ClassVar = {
        "Sequential": True, "ModuleList": False, "ModuleDict": False,
        "ParameterList": False, "ParameterDict": False,
    }  # fmt: skip

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        if not isinstance(callee, Instance):
            return torch_traits.call_decorated(cx, callee, passed, autocast.call_decorated)
        precision.is_in_a_block(cx)  # The layer's own code cannot tell that a block has ended.
        if inner := torch_wrappers.wrapped(cx, callee):
            return cx.call(inner, passed)
        if callee.cls.name == "Sequential" and heap.is_library_container(cx, callee):
            return _chain(cx, callee, passed.get(0) or UNKNOWN)
        if not callee.cls.in_workspace or not hooks.is_network(cx, callee.cls):
            return None
        if classes.users_member(cx, callee.cls, "__call__") or classes.users_member(
            cx, callee.cls, "forward"
        ):
            return None
        return rehearsal.call(
            cx, callee, passed, lambda: cx.call(members.call_method(cx, callee) or UNKNOWN, passed)
        )

    def instantiate(self, cx: Interpreter, made: Class, passed: Arguments) -> Value | None:
        is_autocast = not made.cls.in_workspace and reading.is_a(cx, made, autocast.LABEL)
        return autocast.create(cx, made, passed) if is_autocast else None

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        """Methods that involve a module's own fields or code."""
        if found := autograd.attribute(cx, owner, name):
            return found
        if not isinstance(owner, Instance):
            return None
        if name in (*_CONVERTS, *_KEEPS) and (inner := torch_wrappers.wrapped(cx, owner)):
            return hooks.native(_convert_wrapped, owner, inner, name)
        if not owner.cls.in_workspace and not networks.is_bare(owner):
            return _container_attribute(cx, owner, name)
        if name not in (*_REGISTERS, *_CONVERTS, *_KEEPS) or classes.users_member(cx, owner.cls, name):
            return None
        if not hooks.is_network(cx, owner.cls):
            return None
        return hooks.native(_register, owner) if name in _REGISTERS else hooks.native(_convert, owner, name)

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        entries = heap.entries_of(cx, owner) if owner.cls.name in self.containers else None
        return [name for key, _ in entries.pairs if (name := text_of(key))] if entries else ()

    def store(self, cx: Interpreter, owner: Instance, name: str, value: Value) -> bool:
        if networks.is_bare(owner):
            heap.set_field(cx, owner, name, value)
            return True
        if (
            isinstance(value, Instance)
            and hooks.is_network(cx, value.cls)
            and _never_starts_its_base(cx, owner)
        ):
            cx.report(
                "refused-call",
                f"{owner.cls.name} cannot hold the layer '{name}' before super().__init__() is called",
            )
        if is_child := _is_child(cx, owner, name, value):
            _set_child(cx, owner, name, value)
        return is_child


PLUGIN = Torch()


model("torch:compile", "torch:script")(compilers.compiled)


@model(*(f"torch:{name}" for name in Torch.containers))
def _container(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class):
        return None
    cls, first = callee.cls, passed.get(0, "modules")
    given = passed.positional if cls.name == "Sequential" else heap.items_of(cx, first) or ()
    if not cls.name.startswith("Parameter") and any(map(_is_no_layer, given)):
        rehearsal.call(cx, callee, passed, lambda: None, checked=True)  # For the library to judge.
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


def _is_no_layer(value: Value) -> bool:
    return isinstance(value, Class | Foreign | Function) or (
        isinstance(value, Instance) and value.cls.is_builtin("list")
    )


@model("torch:Module")
def _bare_module(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """It only groups the layers that are then stored in it."""
    return heap.create(cx, callee.cls, (), None) if isinstance(callee, Class) else None


@model(*(f"torch:Module.{name}" for name in _WALKS))
def _walk(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """The worker would take seconds to build a deep model, and find only that its parts differ."""
    owner = passed.get(0)
    if not isinstance(owner, Instance) or not (owner.cls.in_workspace or networks.is_bare(owner)):
        return None
    parts = heap.reachable(cx, [owner])[1:]
    if not any(
        networks.is_bare(each) or (each.cls.in_workspace and networks.framework(cx, each)) for each in parts
    ):
        return None
    return declared.call(cx, declared.overloads_of(callee), passed)


@model("torch:Sequential.__getitem__")
def _layer_at(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """Of the user's subclass, which has handed its layers to the base."""
    owner, place = passed.get(0), int_of(passed.get(1))
    noted = heap.field(cx, owner, cells.CONSTRUCTION) if isinstance(owner, Instance) else None
    layers = noted.given.positional if isinstance(noted, BaseArguments) else ()
    is_listed = place is not None and 0 <= place < len(layers) and not heap.entries_of(cx, layers[0])
    return layers[place or 0] if is_listed else None


def _chain(cx: Interpreter, sequential: Instance, value: Value) -> Value:
    layers = heap.items_of(cx, sequential)
    if layers is None:
        # Nothing says how many layers there are: the shape is known only if each one keeps it.
        after = cx.probe(sequential.args[0], Arguments((value,))) or UNKNOWN
        return value if tensor_of(after) == tensor_of(value) and tensor_of(value) else widen(after)
    node = cx.node
    for layer in layers:
        cx.node = node
        value = cx.call(layer, Arguments((value,)))
    return value


def _container_attribute(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    if not heap.is_library_container(cx, owner):
        return None
    entries = heap.entries_of(cx, owner)
    if entries is not None and (child := dict(entries.pairs).get(cx.constant(name))):
        return child
    handle = cast(Instance, heap.handle(owner))
    if name in ("append", "extend", "insert", "update", "add_module", "children", *containers.VIEWS):
        return hooks.native(_container_method, handle, name)
    return hooks.native(_convert, handle, name) if name in (*_CONVERTS, *_KEEPS) else None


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
            _set_child(cx, state, title, child)
            return cx.none
        name, passed = "append", Arguments((child,))
    containers.CHANGES[name](cx, state, passed)
    return owner


def _never_starts_its_base(cx: Interpreter, owner: Instance) -> bool:
    """Whether its constructor is running, and can have reached no other."""
    if not owner.cls.in_workspace or cx.frame.name != f"{owner.cls.name}.__init__" or cx.node is None:
        return False
    if heap.field(cx, owner, cells.CONSTRUCTION) or not hooks.is_network(cx, owner.cls):
        return False
    if any(networks.framework(cx, each) for each in heap.reachable(cx, [owner])[1:]):
        return False  # It has been said of the first.
    layout, node = classes.layout(cx, owner.cls), class_bodies.node_of(cx, owner.cls)
    is_direct = not layout.is_open and layout.mro[1].name == "Module" and not layout.mro[1].in_workspace
    if node is None or not is_direct or node.decorator_list or layout.metaclass:
        return False
    starters = (last_name(each) for each in walk(node) if isinstance(each, gast.Attribute | gast.Name))
    if not {"__init__", "__dict__", "super"}.isdisjoint(starters):
        return False
    files = (facts_of_tree(each.tree) for each in reading.sources_with(cx, owner.cls.name))
    return not any(owner.cls.name in bases for each in files for bases in each.bases.values())  # A mixin.


def _is_child(cx: Interpreter, owner: Instance, name: str, value: Value) -> bool:
    """Whether storing the value in that attribute changes a container's modules."""
    if not heap.is_library_container(cx, owner):
        return False
    is_module = any(isinstance(each, Instance) and networks.framework(cx, each) for each in options(value))
    return is_module or heap.field(cx, owner, name) in (heap.items_of(cx, owner) or ())


def _set_child(cx: Interpreter, container: Instance, name: str, child: Value) -> None:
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


def _register(cx: Interpreter, owner: Instance, passed: Arguments) -> Value:
    name, value = text_of(passed.get(0, "name")), next(iter(passed.values()[1:]), None)
    if name and value:
        heap.set_field(cx, owner, name, traits.moving_with_its_layer(value))
    return cx.none


def _convert(cx: Interpreter, owner: Instance, name: str, passed: Arguments) -> Value:
    """Modes are all alike here."""
    if name in ("to", "type", "cuda", "cpu"):
        traits.move(cx, owner, torch_traits.device_named(cx, name, passed))
    names_a_dtype = any(
        isinstance(each, Instance) and each.cls.name in ("dtype", "Tensor")
        for value in passed.values()
        for each in options(value)
    )
    if name in _CONVERTS and (name != "to" or names_a_dtype or passed.get(None, "dtype")):
        _convert_parts(cx, owner, name, passed, 0)
    return owner


def _convert_wrapped(cx: Interpreter, wrapper: Instance, inner: Value, name: str, passed: Arguments) -> Value:
    cx.probe(cx.member(inner, name), passed)
    return heap.handle(wrapper)


def _convert_parts(cx: Interpreter, value: Value, name: str, passed: Arguments, depth: int) -> Value:
    state = heap.current(cx, value)
    if not isinstance(state, Instance) or depth > MAX_CONVERTED_DEPTH:
        return value
    if networks.is_bare(state) or (state.cls.in_workspace and networks.framework(cx, state) == "torch"):
        for field in heap.field_names(cx, state):
            part = heap.field(cx, state, field) or UNKNOWN
            heap.set_field(cx, state, field, _convert_parts(cx, part, name, passed, depth + 1))
    elif heap.is_library_container(cx, state):
        for child in options(state.args[-1]):
            _convert_parts(cx, child, name, passed, depth + 1)
    elif networks.framework(cx, state) == "torch" or (
        (tensor := tensor_of(state)) and "float" in (tensor.dtype or "")
    ):
        converted = cx.probe(cx.member(state, name), passed)
        return (converted or widen(value)) if tensor_of(state) else value
    return value
