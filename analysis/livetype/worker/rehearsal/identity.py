"""Who a callable is: the names by which the policy and the rules know it."""

from __future__ import annotations

import inspect
import types
from typing import Any, NamedTuple

from livetype.worker.describe import kind_of, text_attribute
from livetype.worker.rehearsal.adapter import is_proxy


class Identity(NamedTuple):
    module: str
    name: str
    dotted: str
    is_method: bool

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


def module_of(cls: type) -> str:
    """A class made on the fly may name no module; it then belongs where its base does."""
    module = cls.__module__
    return module if isinstance(module, str) else module_of(cls.__mro__[1])


def identify(function: Any, path: str = "") -> Identity:
    """`path` is the dotted name by which the program reaches it, for those that name no module."""
    if type(function).__name__ == "nb_bound_method":  # nanobind's methods name no owner.
        return identify_method(function.__self__, text_attribute(function, "__name__"))
    if type(function).__name__ == "nb_func":
        return Identity(
            function.__module__, function.__name__, f"{function.__module__}.{function.__name__}", False
        )
    if kind_of(function) == "instance":
        return identify_method(function, "")
    name = text_attribute(function, "__name__")
    module = module_of(function) if isinstance(function, type) else text_attribute(function, "__module__")
    qualname = text_attribute(function, "__qualname__") or name
    owner = None
    if isinstance(function, (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)):
        receiver = function.__self__
        if receiver is not None and not isinstance(receiver, types.ModuleType):
            owner = receiver if isinstance(receiver, type) else type(receiver)
    elif isinstance(function, (types.MethodDescriptorType, types.WrapperDescriptorType)):
        owner = function.__objclass__
    if owner is not None and (not module or not isinstance(function, types.MethodType)):
        module, qualname = module_of(owner), f"{owner.__qualname__}.{name}"
    if not module:
        module = path.rpartition(".")[0] if inspect.isroutine(function) else module_of(type(function))
    is_method = owner is not None or ("." in qualname and "<locals>" not in qualname)
    return Identity(module, name, f"{module}.{qualname}", is_method)


def identify_method(instance: Any, name: str) -> Identity:
    """An attribute or an operator of an instance. A shell counts as its base."""
    cls = type(instance)
    cls = cls.__mro__[1] if is_proxy(cls) else cls
    return Identity(module_of(cls), name, f"{module_of(cls)}.{cls.__qualname__}.{name}".rstrip("."), True)


def covers(names: frozenset[str], dotted: str) -> bool:
    """Whether the dotted name, or something that it lies beneath, is among the names."""
    while dotted:
        if dotted in names:
            return True
        dotted = dotted.rpartition(".")[0]
    return False
