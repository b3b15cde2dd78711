"""Say what a live object is, and what members it has. Calls no function and evaluates no property."""

from __future__ import annotations

import functools
import pkgutil
import sys
import types
from typing import Any

from livetype.worker.documentation import documentation
from livetype.worker.public_names import public_name, static_attribute
from livetype.worker.wire import Node, Reply, Shared, make

__all__ = ["class_recipe", "describe", "describe_class", "documentation", "kind_of", "member_kind", "members"]

# Longer text is data rather than a name or an option, and would only swell the store.
MAX_LITERAL_LENGTH = 1000
# More classes than the largest frameworks show in a session; bounds those made on the fly.
_CACHED_CLASSES = 4096
_LITERAL_TYPES = (type(None), bool, int, float, str, bytes)
_ROUTINE_TYPES = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodType,
    types.MethodDescriptorType,
    types.ClassMethodDescriptorType,
    types.WrapperDescriptorType,
    types.MethodWrapperType,
    functools.partialmethod,
    functools.singledispatchmethod,
    classmethod,
    staticmethod,
)


class _Identity:
    """A cache key for a class, whose metaclass may define equality or forbid hashing."""

    def __init__(self, cls: type) -> None:
        self.cls = cls

    def __hash__(self) -> int:
        return id(self.cls)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.cls is self.cls


def kind_of(value: object) -> str:
    """`module`, `class`, `function` or `instance`. Goes by `type`, because proxies fake `__class__`."""
    cls = type(value)
    if issubclass(cls, types.ModuleType):
        return "module"
    if issubclass(cls, type):
        return "class"
    if issubclass(cls, _ROUTINE_TYPES) or cls.__name__ in ("nb_func", "nb_method", "nb_bound_method"):
        return "function"
    # Compiled, cached and dispatching functions are callable objects that carry a name of their own.
    if callable(value) and _has_own_name(value):
        return "function"
    return "instance"


def _has_own_name(value: object) -> bool:
    if type(value).__module__ in ("typing", "types"):
        return False
    name = static_attribute(value, "__name__")
    return isinstance(name, (str, types.GetSetDescriptorType, types.MemberDescriptorType))


def describe(value: Any, recipe: Node) -> Reply:
    """The fields of a `Fact` that any object has: kind, recipe, class, name and literal."""
    kind = kind_of(value)
    cls = (
        describe_class(value, recipe, is_class=True)
        if kind == "class"
        else describe_class(type(value), recipe)
    )
    fact: Reply = {"kind": kind, "recipe": recipe, "cls": cls}
    if kind == "module":
        fact["name"] = text_attribute(value, "__name__")
    elif kind == "function":
        fact["name"] = qualified_name(value)
    elif _is_short_literal(value):
        fact["literal"] = [value]
    return fact


def _is_short_literal(value: Any) -> bool:
    cls = type(value)
    if cls is str or cls is bytes:
        return len(value) <= MAX_LITERAL_LENGTH
    if cls is int:
        return bool(value.bit_length() <= MAX_LITERAL_LENGTH)
    return any(cls is each for each in _LITERAL_TYPES)


def text_attribute(value: object, name: str) -> str:
    """An attribute such as `__name__`, or nothing if it is absent or not a string."""
    try:
        text = getattr(value, name, "")
    except Exception:  # Library code: a lazy module or a proxy may raise anything.
        return ""
    return text if isinstance(text, str) else ""


def qualified_name(value: Any) -> str:
    """`module:qualname` of a class or a function."""
    module = text_attribute(value, "__module__")
    if not module and isinstance(value, _ROUTINE_TYPES):  # A compiled method knows only its owner.
        owner = getattr(value, "__objclass__", None) or type(getattr(value, "__self__", None))
        module = text_attribute(owner, "__module__")
    name = text_attribute(value, "__qualname__") or text_attribute(value, "__name__")
    return f"{module}:{name.removeprefix('PyCapsule.')}"  # pybind11 binds a module's functions to one.


def class_recipe(cls: type) -> Node | None:
    """The recipe that reaches a class by its own module and name, if they do reach it."""
    module = text_attribute(cls, "__module__")
    found: object = sys.modules.get(module)
    recipe = make("import", module)
    for name in cls.__qualname__.split("."):
        found, recipe = static_attribute(found, name), make("attr", recipe, name)
    return recipe if found is cls and module != "__main__" else None


def describe_class(cls: type, recipe: Node, *, is_class: bool = False) -> Shared:
    """A `LiveClass`. `recipe` gives an instance of `cls` or, with `is_class`, the class itself.

    It is used only for a class that no name reaches.
    """
    named = _describe_named(_Identity(cls))
    if named is not None:
        return named
    if not is_class:
        recipe = make("call", make("attr", make("import", "builtins"), "type"), (recipe,), ())
    return _describe_class(cls, recipe)


@functools.lru_cache(_CACHED_CLASSES)
def _describe_named(identity: _Identity) -> Shared | None:
    recipe = class_recipe(identity.cls) or _alias_recipe(identity.cls)
    return None if recipe is None else _describe_class(identity.cls, recipe)


def _alias_recipe(cls: type) -> Node | None:
    """The interpreter's own classes, such as `function`, have their names in `types`."""
    if cls is type(None):  # `types.NoneType` is new in Python 3.10.
        return make("call", make("attr", make("import", "builtins"), "type"), (make("literal", None),), ())
    names = [name for name, value in vars(types).items() if value is cls and not name.startswith("_")]
    return make("attr", make("import", "types"), min(names)) if names else None


def _describe_class(cls: type, recipe: Node) -> Shared:
    def fields(each: type, reached_by: Node) -> Reply:
        module = text_attribute(each, "__module__")
        return {
            "module": module,
            "qualname": each.__qualname__,
            "public": public_name(each),
            "recipe": reached_by,
        }

    order = make("attr", recipe, "__mro__")
    bases = [
        fields(base, class_recipe(base) or make("operator", "getitem", order, make("literal", place)))
        for place, base in enumerate(cls.__mro__)
        if base is not cls and base is not object
    ]
    return Shared(fields(cls, recipe), bases=bases)


def member_kind(name: str, value: object, *, in_class: bool = False) -> str:
    """A `MemberKind` for what a namespace holds under `name`."""
    kind = kind_of(value)
    cls = type(value)
    if kind in ("module", "class"):
        return kind
    is_descriptor = in_class and hasattr(cls, "__get__")
    if kind == "function" or (is_descriptor and callable(value)):
        return "method" if in_class else "function"
    if is_descriptor and cls is not types.MemberDescriptorType:
        # Decorators such as scikit-learn's `available_if` wrap a method in a descriptor.
        wraps_method = static_attribute(value, "__wrapped__") is not None and not hasattr(cls, "__set__")
        return "method" if wraps_method and "propert" not in cls.__name__.lower() else "property"
    return "constant" if name.isupper() else "variable"


def members(value: Any, *, load: bool = True) -> Reply:
    """`{"members": table, "own": table}`: the table of the class, and what this value adds to it.

    `own` is a new dict, to which a caller may add. With `load` false, no lazy name is resolved.
    """
    kind = kind_of(value)
    if kind == "module":
        return {"members": {}, "own": _module_members(value, load)}
    table = _class_members(value if kind == "class" else type(value))
    own = {
        name: member_kind(name, static_attribute(value, name))
        for name in _listed_names(value)
        if name not in table.data
    }
    return {"members": table, "own": own}


def _listed_names(value: object) -> list[str]:
    try:
        names = [*dir(value)]
    except Exception:  # Library code: `__dir__` may need state that this value lacks.
        names = []
    if kind_of(value) != "class":
        names += object.__dir__(value) if kind_of(value) == "instance" and _has_plain_dict(value) else ()
    return [name for name in names if isinstance(name, str) and name.isidentifier()]


def _has_plain_dict(value: object) -> bool:
    slot = static_attribute(type(value), "__dict__")
    return isinstance(slot, (types.GetSetDescriptorType, types.MemberDescriptorType))


def _class_members(cls: type) -> Shared:
    # Libraries attach methods and accessors to a class late, so its size is part of the key.
    return _class_table(_Identity(cls), sum(len(vars(each)) for each in cls.__mro__))


@functools.lru_cache(_CACHED_CLASSES)
def _class_table(identity: _Identity, _size: int) -> Shared:
    table = {}
    for owner in reversed(identity.cls.__mro__):
        for name, value in list(vars(owner).items()):
            if isinstance(name, str) and name.isidentifier():
                table[name] = member_kind(name, value, in_class=True)
    return Shared(table)


def _module_members(module: Any, load: bool) -> dict[str, str]:
    names = _listed_names(module)  # First, because listing a lazy module fills it.
    namespace = dict(vars(module))
    declared = namespace.get("__all__")
    if isinstance(declared, (list, tuple)):
        names += [name for name in declared if isinstance(name, str) and name.isidentifier()]
    table = dict.fromkeys(submodule_names(module), "module")
    for name in dict.fromkeys(names):
        if name in namespace:
            table[name] = member_kind(name, namespace[name])
        elif name not in table:
            try:
                table[name] = member_kind(name, getattr(module, name) if load else None)
            except Exception:  # Library code: a name that is listed but raises is no member.
                continue
    return table


def submodule_names(module: types.ModuleType) -> list[str]:
    """The submodules on disk, found without importing them."""
    folders = vars(module).get("__path__") or ()
    found = pkgutil.iter_modules([folder for folder in folders if isinstance(folder, str)])
    return [each.name for each in found if each.name.isidentifier() and not each.name.startswith("__")]
