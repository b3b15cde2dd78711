"""What a class's own statement says: its bases, and what its body defines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import gast

from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.types import type_expressions
from livetype.types.declarations import kind_by_spelling
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import FieldSpecifier
from livetype.types.resolver import Member
from livetype.values.facts import MemberKind
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Frame,
    Function,
    Instance,
    Items,
    Modelled,
    Overloaded,
    Value,
    options,
)
from livetype.values.models import Descriptor, PropertyObject
from livetype.values.type_forms import (
    Alias,
    GenericBase,
    MetaclassKeyword,
    ProtocolBase,
    TupleBase,
    TypingForm,
)


def read_header(cx: Interpreter, node: gast.ClassDef, frame: Frame) -> list[Value]:
    header: list[Value] = []
    outer = cx.frame
    scope = Frame(outer.tree, outer.home, "types", outer, outer.name, 0, frame.type_parameters)
    with cx.inside(scope if frame.type_parameters else outer):
        for base in node.bases:
            header += _as_base(cx, cx.evaluate(base))
        for keyword in node.keywords:
            if keyword.arg == "metaclass":
                header.append(MetaclassKeyword(cx.evaluate(keyword.value)))
    return header


def _as_base(cx: Interpreter, value: Value) -> list[Value]:
    value = next((each for each in options(value) if isinstance(each, Class)), value)
    if isinstance(value, TypingForm):
        if value.name == "TypedDict":
            return [Class(cx.class_named("typing", "_TypedDict"))]
        return [{"Generic": GenericBase(), "Protocol": ProtocolBase()}.get(value.name, UNKNOWN)]
    if isinstance(value, Alias):
        meant = type_expressions.as_type(cx, value, keep_variables=True)
        if not isinstance(meant, Instance):
            return [meant if isinstance(meant, GenericBase) else UNKNOWN]
        shape = [TupleBase(meant.detail.values)] if isinstance(meant.detail, Items) else []
        return [Class(meant.cls, meant.args), *shape]
    return [value if isinstance(value, Class) else UNKNOWN]


def bases(cx: Interpreter, cls: ClassInfo) -> Sequence[Value]:
    if cls.live is not None:
        return [Class(observation.class_of(cx, base)) for base in cls.live.bases]
    frame = cls.frame
    node = cx.world.library.class_nodes.get(frame) if frame and frame.home is None else None
    if frame is None or frame.parent is None or node is None:
        return cls.header
    return read_header(cx.world.scratch(frame.parent), node, frame)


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
    return cx.world.library.class_nodes.get(frame) if frame.home is None else cx.read((frame, cells.NODE))


def own_member(cx: Interpreter, cls: ClassInfo, name: str) -> Member | None:
    frame = cls.frame
    if frame is None:
        return None
    if frame.home is None:
        declared = cx.world.library.declared(frame, name)
        value = None if declared else cx.world.library.lookup(frame, name)
    else:
        declared, value = cx.read((frame, cells.declared(name))), cx.read((frame, name))
        value = value and cx.force(value)
    return None if value is None and declared is None else Member(cls, name, value, declared)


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
        if isinstance(value, PropertyObject | FieldSpecifier | Descriptor):
            found[name] = "property" if isinstance(value, PropertyObject) else "variable"
        elif isinstance(value, Function | Overloaded | Modelled):
            found[name] = "method"
        elif value is not None:
            found[name] = "class" if isinstance(value, Class) else kind_by_spelling(name)
    return found


def class_frame(cx: Interpreter, name: str, ordinal: object, node: gast.ClassDef | None = None) -> Frame:
    outer = cx.frame
    qualname = f"{outer.name}.{name}" if outer.name else name
    parameters = type_expressions.type_parameters(outer, node) if node else ()
    home = None if outer.home is None else cx.home.tree
    return Frame(outer.tree, home, "class", outer, qualname, ordinal, parameters)


def new_class(cx: Interpreter, frame: Frame, name: str, header: Sequence[Value]) -> Class:
    made = Class(ClassInfo(name, source_of_frame(frame).name, frame, tuple(header)))
    cx.write((frame, cells.CLASS), made)
    return made


def synthesize_class(
    cx: Interpreter,
    name: str,
    header: Sequence[Value],
    values: Mapping[str, Value],
    types: Mapping[str, Value] | None = None,
) -> Class:
    """A class that a call makes. `types` are its annotations."""
    home = cx.home
    frame = Frame(home.tree, home.home, "class", home, name, cx.next_ordinal(("class", home, name)))
    made = new_class(cx, frame, name, header)
    if home.in_library:
        cx.world.library.adopt(made.cls, values, types or {})
        return made
    for key, value in values.items():
        cx.write((frame, key), value)
    for key, value in (types or {}).items():
        cx.write((frame, cells.declared(key)), value)
    cx.write((frame, cells.NAMES), tuple(values))
    cx.write((frame, cells.ANNOTATED), tuple(types or ()))
    return made
