"""The name by which a library's users know a class: `tensorflow.Tensor`, `keras.layers.Dense`.

A name must not depend on what happens to be imported, so only two kinds of module are searched:
the packages above the class's own module, and the modules that those packages' code names.
"""

from __future__ import annotations

import functools
import importlib
import sys
import types
from collections import deque
from typing import Any

from livetype.worker import clock
from livetype.worker.rehearsal.support import support_for

# Path components that hold implementation, or a second name for something that has a better one.
_UNOFFICIAL = frozenset({"src", "compat", "experimental", "legacy", "raw_ops", "externals", "vendored"})
# Official names are short, and each further level multiplies the modules to be searched.
_MAX_DEPTH = 4


def static_attribute(owner: object, name: str) -> Any:
    """What a namespace holds under `name`, or None. Runs no descriptor and no `__getattr__`."""
    is_class = issubclass(type(owner), type)
    if not is_class:
        slot = static_attribute(type(owner), "__dict__")
        if isinstance(slot, (types.GetSetDescriptorType, types.MemberDescriptorType)):
            try:
                return dict.__getitem__(slot.__get__(owner), name)
            except (AttributeError, KeyError, TypeError):
                pass
    cls: Any = owner if is_class else type(owner)
    for each in type.__dict__["__mro__"].__get__(cls):
        namespace = type.__dict__["__dict__"].__get__(each)
        if name in namespace:
            return namespace[name]
    return None


def is_official(name: str) -> bool:
    """Whether one component of a path may be part of a name that we show."""
    return not name.startswith("_") and name not in _UNOFFICIAL


def public_name(cls: type) -> str:
    """The shortest public name of a class, or of its nearest public base; failing that, its own."""
    package = _module_of(cls).partition(".")[0]
    is_hidden = cls.__name__.startswith("_")
    # A class made at run time, such as boto3's `S3`, is named for its users though nothing exports it.
    own_module = sys.modules.get(_module_of(cls))
    is_generated = (
        cls.__qualname__.isidentifier() and static_attribute(own_module, cls.__qualname__) is not cls
    )
    lineage = (cls,) if is_generated and not is_hidden else (*cls.__mro__, *_virtual_bases(cls, package))
    # Of `Functional(Function, Model)`, the base with the longer lineage says more.
    for each in sorted(lineage, key=lambda each: (each is not cls, -len(each.__mro__))):
        # `TtestResult` says more than `tuple`, so a foreign base stands only for a hidden class.
        is_kin = package.startswith(_module_of(each).partition(".")[0]) and _is_telling(each)
        if each is cls or is_kin or (is_hidden and _is_telling(each)):
            name = _exported_name(each)
            if name is not None:
                return name
    return f"{_module_of(cls)}.{cls.__qualname__}"


def _virtual_bases(cls: type, package: str) -> list[type]:
    module, name = support_for(package).virtual_base or ("", "")
    base = static_attribute(sys.modules.get(module), name)
    return [base] if isinstance(base, type) and issubclass(cls, base) else []


def _is_telling(base: type) -> bool:
    return (
        base is not object
        and _module_of(base) not in ("abc", "typing", "pybind11_builtins")
        and not base.__name__.endswith("Mixin")
    )


def _module_of(cls: type) -> str:
    module = cls.__module__
    return module if isinstance(module, str) else ""


def _exported_name(cls: type) -> str | None:
    parts = _module_of(cls).split(".")
    package = sys.modules.get(parts[0])
    if package is None:
        return None
    if parts[0].startswith("_"):
        return _accelerated_name(cls, parts[0])
    owner: object = package
    for depth in range(1, len(parts) + 1):
        name = _name_in(owner, cls)
        if name is not None:
            return ".".join([*parts[:depth], name])
        if depth == len(parts) or not is_official(parts[depth]):
            break
        # A package hides a subpackage by deleting the attribute. A function may also shadow it.
        if static_attribute(owner, parts[depth]) is None and not _is_lazy(owner):
            break
        owner = sys.modules.get(".".join(parts[: depth + 1]))
    found = _exports(parts[0]).get(id(cls))
    return None if found is None else found[0]


def _is_lazy(module: object) -> bool:
    """Whether it loads its names on demand, by a function of its own or of its class."""
    return static_attribute(module, "__getattr__") is not None


@functools.cache
def _offered(module: types.ModuleType) -> frozenset[str]:
    """A lazy module with thousands of names may take a good part of a call's time to list them."""
    with clock.exempt(module.__name__):
        return frozenset(dir(module))


def _accelerated_name(cls: type, module: str) -> str | None:
    """`_io.StringIO` is `io.StringIO`."""
    name = module.lstrip("_")
    if module not in getattr(sys, "stdlib_module_names", sys.builtin_module_names):
        return None
    try:
        found = _name_in(importlib.import_module(name), cls)
    except ImportError:
        return None
    return None if found is None else f"{name}.{found}"


def _name_in(module: object, cls: type) -> str | None:
    if not isinstance(module, types.ModuleType):
        return None
    first, *rest = cls.__qualname__.split(".")
    namespace = vars(module)
    found = namespace.get(first)
    if found is None and _is_lazy(module):
        try:
            found = getattr(module, first) if first in _offered(module) else None
        except Exception:  # Library code: a lazy name may fail to load.
            found = None
    for name in rest:
        found = static_attribute(found, name)
    if found is cls and not first.startswith("_"):
        return str(cls.__qualname__)
    if not first.startswith("_") and static_attribute(sys.modules.get(_module_of(cls)), first) is cls:
        # An alias is preferred to the class's own name only where the package declares it.
        declared = namespace.get("__all__")
        if not isinstance(declared, (list, tuple)) or first in declared:
            return None
        namespace = {name: namespace.get(name) for name in declared if isinstance(name, str)}
    aliases: list[str] = [
        name for name, value in list(namespace.items()) if value is cls and not name.startswith("_")
    ]
    return min(aliases, default=None)


@functools.cache
def _exports(package: str) -> dict[int, tuple[str, type]]:
    """The best path of each class that a package's public modules hold, by identity."""
    best: dict[int, tuple[str, type]] = {}
    root = sys.modules[package]
    queue, seen = deque([(package, root)]), {id(root)}
    while queue:
        path, module = queue.popleft()
        namespace = dict(vars(module))
        named = None
        for name in sorted(name for name in namespace if isinstance(name, str) and is_official(name)):
            value, child = namespace[name], f"{path}.{name}"
            if issubclass(type(value), type):
                rival = best.get(id(value))
                if rival is None or _rank(child, value) < _rank(rival[0], value):
                    best[id(value)] = (child, value)
            elif _is_module_of(value, package) and id(value) not in seen and path.count(".") < _MAX_DEPTH - 1:
                named = names_in_code(module) if named is None else named
                if name in named:
                    seen.add(id(value))
                    queue.append((child, value))
    return best


def _rank(path: str, cls: type) -> tuple[int, bool, bool]:
    *modules, name = path.split(".")
    return len(modules), name != cls.__name__, modules[-1] not in _module_of(cls).split(".")


def _is_module_of(value: object, package: str) -> bool:
    if not issubclass(type(value), types.ModuleType):
        return False
    return str(static_attribute(value, "__name__")).partition(".")[0] == package


def names_in_code(module: types.ModuleType) -> frozenset[str]:
    """The names that a module's own code mentions.

    Any import of a submodule, by anyone, adds an attribute to its package. This tells those apart
    from the submodules that the package itself offers.
    """
    spec = vars(module).get("__spec__")
    try:
        code = spec.loader.get_code(spec.name)  # type: ignore[union-attr]
    except (AttributeError, ImportError, OSError, SyntaxError):
        code = None
    if code is None:  # Compiled, or made at run time: nobody else adds to it.
        return frozenset(vars(module))
    return frozenset(part for name in code.co_names for part in name.split("."))
