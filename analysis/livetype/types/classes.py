"""A class's bases, their order, and what each of them defines. Binding members is not done here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import gast

from livetype.interp import cells, expressions, imports
from livetype.interp.interpreter import Interpreter, source_of_frame
from livetype.interp.rehearse import observation
from livetype.types import generics, type_expressions
from livetype.types.declarations import kind_by_spelling
from livetype.values import recipes
from livetype.values.facts import MemberKind
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Frame,
    Function,
    Instance,
    Items,
    Observed,
    Overloaded,
    Special,
    TypeVar,
    Value,
    is_special,
    options,
)
from livetype.values.recipes import Recipe


@dataclass(slots=True)
class Layout:
    library: object  # Whose classes it names: a class may outlive that, or be shared by two folders.
    mro: tuple[ClassInfo, ...]
    parameters: tuple[TypeVar, ...] = ()
    # Each ancestor's type arguments, in terms of this class's parameters.
    arguments: dict[ClassInfo, tuple[Value, ...]] = field(default_factory=dict)
    labels: frozenset[str] = frozenset()  # `package:Name` for each class of the MRO.
    metaclass: ClassInfo | None = None
    tuple_items: tuple[Value, ...] = ()
    is_protocol: bool = False
    is_open: bool = False  # Some base is unknown, so any member may exist.


@dataclass(frozen=True, slots=True)
class Member:
    owner: ClassInfo
    name: str
    value: Value | None
    declared: Value | None  # An unresolved annotation.


_SAME_PACKAGE = {
    "typing_extensions": "typing",
    "attrs": "attr",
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


def derives_from(cx: Interpreter, cls: ClassInfo, *labels: str) -> bool:
    return not layout(cx, cls).labels.isdisjoint(labels)


def read_header(cx: Interpreter, node: gast.ClassDef, frame: Frame) -> list[Value]:
    header: list[Value] = []
    outer = cx.frame
    scope = Frame(outer.tree, outer.home, "types", outer, outer.name, 0, frame.type_parameters)
    with cx.inside(scope if frame.type_parameters else outer):
        for base in node.bases:
            header += _as_base(cx, expressions.evaluate(cx, base))
        for keyword in node.keywords:
            if keyword.arg == "metaclass":
                header.append(Special("metaclass", (expressions.evaluate(cx, keyword.value),)))
    return header


def _as_base(cx: Interpreter, value: Value) -> list[Value]:
    value = next((each for each in options(value) if isinstance(each, Class)), value)
    if isinstance(value, Special) and value.kind == "form":
        if value.parts[0] == "TypedDict":
            return [Class(cx.class_named("typing", "_TypedDict"))]
        return [Special(value.parts[0])] if value.parts[0] in ("Generic", "Protocol") else [UNKNOWN]
    if is_special(value, "alias"):
        meant = type_expressions.as_type(cx, value, keep_variables=True)
        if not isinstance(meant, Instance):
            return [meant if is_special(meant, "Generic", "Protocol") else UNKNOWN]
        shape = [Special("items", meant.detail.values)] if isinstance(meant.detail, Items) else []
        return [Class(meant.cls, meant.args), *shape]
    return [value if isinstance(value, Class) else UNKNOWN]


def layout(cx: Interpreter, cls: ClassInfo) -> Layout:
    if cls.layout is None or cls.layout.library is not cx.world.library:
        # This one is seen only if the class is among its own bases.
        cls.layout = Layout(cx.world.library, (cls,), is_open=True)
        try:
            cls.layout = _lay_out(cx, cls)
        except BaseException:
            cls.layout = None
            raise
    return cls.layout  # type: ignore[no-any-return]


def _header(cx: Interpreter, cls: ClassInfo) -> Sequence[Value]:
    if cls.live is not None:
        return [Class(observation.class_of(cx, base)) for base in cls.live.bases]
    frame = cls.frame
    node = cx.world.library.class_node(frame) if frame and frame.home is None else None
    if frame is None or frame.parent is None or node is None:
        return cls.header
    return read_header(cx.world.scratch(frame.parent), node, frame)


def _lay_out(cx: Interpreter, cls: ClassInfo) -> Layout:
    header = _header(cx, cls)
    bases = [each for each in header if isinstance(each, Class) and each.cls is not cls]
    root = cx.class_named("builtins", "object")
    if not bases and cls is not root:
        bases = [Class(root)]
    inherited = [layout(cx, base.cls) for base in bases]
    orders = [*(each.mro for each in inherited), tuple(base.cls for base in bases)]
    result = Layout(cx.world.library, (cls, *_linearize(orders, root)))
    marks = {each.kind: each.parts for each in header if isinstance(each, Special)}
    listed = marks.get("Generic") or marks.get("Protocol") or [arg for base in bases for arg in base.args]
    result.parameters = (cls.frame.type_parameters if cls.frame else ()) or generics.variables(listed)
    result.arguments = {cls: result.parameters}
    for base, theirs in zip(bases, inherited, strict=True):
        given = generics.mapping(cx, theirs.parameters, base.args)
        for ancestor, args in theirs.arguments.items():
            if ancestor not in result.arguments or UNKNOWN in result.arguments[ancestor]:
                result.arguments[ancestor] = generics.substitute_all(args, given)
        result.tuple_items = result.tuple_items or generics.substitute_all(theirs.tuple_items, given)
    result.tuple_items = marks.get("items", result.tuple_items)
    named = [each.cls for each in marks.get("metaclass", ()) if isinstance(each, Class)]
    result.metaclass = next(iter([*named, *(each.metaclass for each in inherited if each.metaclass)]), None)
    result.labels = frozenset(map(label_of, result.mro))
    result.is_protocol = "Protocol" in marks
    result.is_open = UNKNOWN in header or any(each.is_open for each in inherited) or cls.frame is None
    return result


def _linearize(orders: list[tuple[ClassInfo, ...]], root: ClassInfo) -> list[ClassInfo]:
    """C3. Where the bases allow no consistent order, the leftmost goes first."""
    queues = [list(each) for each in orders if each]
    merged: list[ClassInfo] = []
    while queues:
        heads = [queue[0] for queue in queues]
        free = (head for head in heads if not any(head in queue[1:] for queue in queues))
        chosen = next(free, None) or next((head for head in heads if head is not root), root)
        merged.append(chosen)
        queues = [rest for queue in queues if (rest := [each for each in queue if each is not chosen])]
    return merged


def is_subclass(cx: Interpreter, cls: ClassInfo, base: ClassInfo) -> bool:
    return cls is base or base in layout(cx, cls).arguments


def is_instance(cx: Interpreter, value: Instance, cls: ClassInfo) -> bool:
    if is_subclass(cx, value.cls, cls):
        return True
    bases = value.detail.fact.cls.bases if isinstance(value.detail, Observed) else ()
    return any(base.qualname == cls.name and observation.class_of(cx, base) is cls for base in bases)


def is_abstract_base(cx: Interpreter, cls: ClassInfo) -> bool:
    """Classes can be registered with it, or claimed by its metaclass, without deriving from it."""
    return layout(cx, cls).metaclass is not None or cls.module in ("typing", "numbers") or cls.frame is None


def is_third_party(cls: ClassInfo) -> bool:
    if cls.frame is None:
        return cls.live is not None
    return cls.frame.in_library and source_of_frame(cls.frame).origin == "library"


def library_base(cx: Interpreter, cls: ClassInfo) -> Class | None:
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


def of_frame(cx: Interpreter, frame: Frame) -> ClassInfo | None:
    if frame.kind != "class":
        return None
    if frame.home is None:
        return ClassInfo(frame.name.rpartition(".")[2], source_of_frame(frame).name, frame)
    made = cx.read((frame, cells.CLASS))
    return made.cls if isinstance(made, Class) else None


def node_of(cx: Interpreter, cls: ClassInfo) -> gast.ClassDef | None:
    frame = cls.frame
    if frame is None:
        return None
    return cx.world.library.class_node(frame) if frame.home is None else cx.read((frame, cells.NODE))


def own_member(cx: Interpreter, cls: ClassInfo, name: str) -> Member | None:
    frame = cls.frame
    if frame is None:
        return None
    if frame.home is None:
        declared = cx.world.library.declared(frame, name)
        value = None if declared else cx.world.library.lookup(frame, name)
    else:
        declared, value = cx.read((frame, cells.declared(name))), cx.read((frame, name))
        value = value and imports.force(cx, value)
    return None if value is None and declared is None else Member(cls, name, value, declared)


def lookup(cx: Interpreter, cls: ClassInfo, name: str, after: ClassInfo | None = None) -> Member | None:
    order = layout(cx, cls).mro
    for ancestor in order[order.index(after) + 1 :] if after in order else order:
        if (member := own_member(cx, ancestor, name)) is not None:
            return member
    return None


def users_member(cx: Interpreter, cls: ClassInfo, name: str) -> Member | None:
    """The member, if it is workspace code that defines it."""
    member = lookup(cx, cls, name) if cls.in_workspace else None
    return member if member and member.owner.in_workspace else None


def annotated_names(cx: Interpreter, cls: ClassInfo) -> tuple[str, ...]:
    frame = cls.frame
    if frame is None:
        return ()
    if frame.home is None:
        return cx.world.library.annotated_names(frame)
    return cx.read((frame, cells.ANNOTATED)) or ()


def own_kinds(cx: Interpreter, cls: ClassInfo) -> Mapping[str, MemberKind]:
    frame = cls.frame
    if frame is None or frame.home is None:
        return cx.world.library.kinds(frame) if frame else {}
    found: dict[str, MemberKind] = dict.fromkeys(annotated_names(cx, cls), "variable")
    for name in cx.read((frame, cells.NAMES)) or ():
        value = cx.read((frame, name))
        if isinstance(value, Special) and value.kind in ("property", "field", "relationship"):
            found[name] = "property" if value.kind == "property" else "variable"
        elif isinstance(value, Function | Overloaded | Special):
            found[name] = "method"
        elif value is not None:
            found[name] = "class" if isinstance(value, Class) else kind_by_spelling(name)
    return found
