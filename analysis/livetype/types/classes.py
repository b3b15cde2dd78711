"""A class's bases, their order, and what each of them defines. Binding members is not done here."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from dataclasses import dataclass, field

from livetype.types import generics
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import PartialFunction
from livetype.types.resolver import Member, Resolver
from livetype.values import recipes
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    CallableType,
    Class,
    ClassInfo,
    Foreign,
    Function,
    Instance,
    Module,
    Observed,
    Overloaded,
    TypeVar,
    Value,
)
from livetype.values.models import (
    CallableObject,
    ClassMethod,
    ManagerFunction,
    PropertyObject,
    StaticMethod,
    Wrapper,
)
from livetype.values.recipes import Recipe
from livetype.values.type_forms import ClassOf, GenericBase, MetaclassKeyword, ProtocolBase, TupleBase

AnyClass = typing.TypeVar("AnyClass")


@dataclass(slots=True)
class Layout:
    generation: object  # Whose classes it names: a class may outlive that, or be shared by two folders.
    mro: tuple[ClassInfo, ...]
    parameters: tuple[TypeVar, ...] = ()
    # Each ancestor's type arguments, in terms of this class's parameters.
    arguments: dict[ClassInfo, tuple[Value, ...]] = field(default_factory=dict)
    packages: tuple[str, ...] = ()  # Of the third-party classes in the MRO.
    labels: frozenset[str] = frozenset()  # `package:Name` for each class of the MRO.
    metaclass: ClassInfo | None = None
    tuple_items: tuple[Value, ...] = ()
    is_protocol: bool = False
    is_open: bool = False  # Some base is unknown, so any member may exist.


_SAME_PACKAGE = {
    "typing_extensions": "typing",
    "_collections": "collections",
    "_operator": "operator",
}


def label(module: str, name: str) -> str:
    """Libraries move their definitions between modules, so models know them by package and name."""
    package = module.partition(".")[0]
    return f"{_SAME_PACKAGE.get(package, package)}:{name}"


def label_of(cls: ClassInfo) -> str:
    is_users = cls.in_workspace and cls.frame and source_of_frame(cls.frame).origin == "workspace"
    return "" if is_users else label(cls.module, cls.name)


def derives_from(cx: Resolver, cls: ClassInfo, *labels: str) -> bool:
    return not layout(cx, cls).labels.isdisjoint(labels)


def layout(cx: Resolver, cls: ClassInfo) -> Layout:
    if cls.layout is None or cls.layout.generation is not cx.generation:
        # This one is seen only if the class is among its own bases.
        cls.layout = Layout(cx.generation, (cls,), is_open=True)
        try:
            cls.layout = _lay_out(cx, cls)
        except BaseException:
            cls.layout = None
            raise
    return cls.layout  # type: ignore[no-any-return]


def _lay_out(cx: Resolver, cls: ClassInfo) -> Layout:
    header = cx.bases(cls)
    bases = [each for each in header if isinstance(each, Class) and each.cls is not cls]
    root = cx.class_named("builtins", "object")
    if not bases and cls is not root:
        bases = [Class(root)]
    inherited = [layout(cx, base.cls) for base in bases]
    orders = [*(each.mro for each in inherited), tuple(base.cls for base in bases)]
    result = Layout(cx.generation, (cls, *linearize(orders, root)))
    stated = {type(each): each.parameters for each in header if isinstance(each, GenericBase)}
    passed_on = [arg for base in bases for arg in base.args]
    listed = stated.get(GenericBase) or stated.get(ProtocolBase) or passed_on
    result.parameters = (cls.frame.type_parameters if cls.frame else ()) or generics.variables(listed)
    result.arguments = {cls: result.parameters}
    for base, theirs in zip(bases, inherited, strict=True):
        given = generics.mapping(cx, theirs.parameters, base.args)
        for ancestor, args in theirs.arguments.items():
            if ancestor not in result.arguments or UNKNOWN in result.arguments[ancestor]:
                result.arguments[ancestor] = generics.substitute_all(args, given)
        result.tuple_items = result.tuple_items or generics.substitute_all(theirs.tuple_items, given)
    shapes = [each.items for each in header if isinstance(each, TupleBase)]
    result.tuple_items = shapes[-1] if shapes else result.tuple_items
    keywords = [each.metaclass for each in header if isinstance(each, MetaclassKeyword)]
    named = [each.cls for each in keywords if isinstance(each, Class)]
    result.metaclass = next(iter([*named, *(each.metaclass for each in inherited if each.metaclass)]), None)
    result.labels = frozenset(map(label_of, result.mro))
    result.packages = tuple({each.package: None for each in result.mro if is_third_party(each)})
    result.is_protocol = ProtocolBase in stated
    result.is_open = UNKNOWN in header or any(each.is_open for each in inherited) or cls.frame is None
    return result


def linearize(orders: Sequence[Sequence[AnyClass]], root: AnyClass | None = None) -> list[AnyClass]:
    """C3. Where the bases allow no consistent order, the leftmost goes first."""
    queues = [list(each) for each in orders if each]
    merged: list[AnyClass] = []
    while queues:
        heads = [queue[0] for queue in queues]
        free = (head for head in heads if not any(head in queue[1:] for queue in queues))
        chosen = next(free, None) or next((head for head in heads if head is not root), heads[0])
        merged.append(chosen)
        queues = [rest for queue in queues if (rest := [each for each in queue if each is not chosen])]
    return merged


def is_subclass(cx: Resolver, cls: ClassInfo, base: ClassInfo) -> bool:
    return cls is base or base in layout(cx, cls).arguments


def is_instance(cx: Resolver, value: Instance, cls: ClassInfo) -> bool:
    if is_subclass(cx, value.cls, cls):
        return True
    bases = value.detail.fact.cls.bases if isinstance(value.detail, Observed) else ()
    return any(base.qualname == cls.name and cx.class_of_live(base) is cls for base in bases)


def is_abstract_base(cx: Resolver, cls: ClassInfo) -> bool:
    """Classes can be registered with it, or claimed by its metaclass, without deriving from it."""
    return layout(cx, cls).metaclass is not None or cls.module in ("typing", "numbers") or cls.frame is None


def is_third_party(cls: ClassInfo) -> bool:
    if cls.frame is None:
        return cls.live is not None
    return cls.frame.in_library and source_of_frame(cls.frame).origin == "library"


def library_base(cx: Resolver, cls: ClassInfo) -> Class | None:
    """The first third-party class that a workspace class derives from."""
    for ancestor in layout(cx, cls).mro:
        for base in ancestor.header if ancestor.in_workspace else ():
            if isinstance(base, Class) and is_third_party(base.cls):
                return base
    return None


def recipe_of(value: Class) -> Recipe | None:
    cls = value.cls
    if value.recipe:
        return value.recipe
    if cls.live:
        return cls.live.recipe
    if cls.frame is None or cls.in_workspace:
        return None
    recipe = recipes.module(cls.module)
    for part in cls.frame.name.split("."):
        recipe = recipes.attribute(recipe, part)
    return recipe


def lookup(cx: Resolver, cls: ClassInfo, name: str, after: ClassInfo | None = None) -> Member | None:
    order = layout(cx, cls).mro
    for ancestor in order[order.index(after) + 1 :] if after in order else order:
        if (member := cx.own_member(ancestor, name)) is not None:
            return member
    return None


def users_member(cx: Resolver, cls: ClassInfo, name: str) -> Member | None:
    """The member, if it is workspace code that defines it."""
    member = lookup(cx, cls, name) if cls.in_workspace else None
    return member if member and member.owner.in_workspace else None


_CLASSES_OF_MODELS: dict[type[Value], tuple[str, str]] = {
    PropertyObject: ("builtins", "property"),
    PartialFunction: ("functools", "partial"),
    StaticMethod: ("builtins", "staticmethod"),
    ClassMethod: ("builtins", "classmethod"),
    ClassOf: ("builtins", "type"),
    ManagerFunction: ("builtins", "function"),
    Wrapper: ("builtins", "function"),
}


def as_instance(cx: Resolver, value: Value) -> Instance | None:
    """Any value as an instance of its own class."""
    if isinstance(value, Instance):
        return value
    if isinstance(value, Class):
        return Instance(layout(cx, value.cls).metaclass or cx.class_named("builtins", "type"))
    if isinstance(value, Function | Overloaded | Foreign | CallableType):
        return cx.standard("types", "FunctionType")
    if isinstance(value, Bound | Module):
        return cx.standard("types", "MethodType" if isinstance(value, Bound) else "ModuleType")
    if isinstance(value, CallableObject):
        return Instance(value.cls)
    if type(value) in _CLASSES_OF_MODELS:
        return cx.standard(*_CLASSES_OF_MODELS[type(value)])
    return None
