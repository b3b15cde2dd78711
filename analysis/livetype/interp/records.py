"""Classes whose fields are declared: dataclasses, attrs, pydantic, named tuples and typed dicts."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import gast

from livetype.interp import candidates, cells, class_bodies, heap, hooks, refinement
from livetype.interp.findings import Misfit
from livetype.interp.hooks import RecordStyle
from livetype.interp.interpreter import Interpreter
from livetype.types import arguments, assignability, classes, generics, type_expressions
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import decorator_names, last_name
from livetype.types.held_arguments import FieldSpecifier
from livetype.types.resolver import Member
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    UNKNOWN,
    Annotation,
    Class,
    ClassInfo,
    Instance,
    Items,
    Modelled,
    Unknown,
    Value,
    const_of,
    options,
    text_of,
)
from livetype.values.models import DefaultFactory

_NO_OPTIONS = Arguments()
_HARMLESS_DECORATORS = frozenset({"dataclass", "final", "total_ordering", "runtime_checkable"})


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    member: Member
    style: str  # The `kind` of its class's `RecordStyle`.
    keyword_only: bool
    given: Arguments  # To `field(...)`.

    @property
    def parameter(self) -> str:
        alias = text_of(self.given.get(None, "alias"))
        return alias or (self.name.lstrip("_") if self.style == "assigned" else self.name)

    @property
    def plain_default(self) -> Value | None:
        value = self.member.value
        if isinstance(value, FieldSpecifier):
            value = self.given.get(0, "default")
        return None if (constant := const_of(value)) and constant.value is ... else value

    @property
    def factory(self) -> Value | None:
        default = self.plain_default
        if isinstance(default, DefaultFactory):
            return default.factory
        return self.given.get(None, "default_factory") or self.given.get(None, "factory")

    @property
    def formal(self) -> Formal:
        is_optional = (
            bool(self.plain_default or self.factory)
            or not self.member.owner.in_workspace
            or (self.style != "dataclass" and self.member.value is not None)
        )
        return Formal(self.parameter, "keyword" if self.keyword_only else "either", is_optional)

    def declared_type(self, cx: Interpreter) -> Value:
        if self.member.declared is not None:
            return cx.resolve(self.member.declared)
        return type_expressions.as_type(cx, self.given.get(None, "type") or UNKNOWN)

    def default(self, cx: Interpreter) -> Value:
        factory = self.factory
        return (cx.probe(factory, Arguments()) if factory else self.plain_default) or UNKNOWN

    def holding(self, cx: Interpreter, value: Value) -> Value:
        if (converter := self.given.get(None, "converter")) is not None:
            value = cx.probe(converter, Arguments((value,))) or UNKNOWN
        expected = self.declared_type(cx)
        is_container = isinstance(value, Instance) and value.cls.is_builtin("list", "dict")
        if self.style == "model" and is_container and not isinstance(expected, Unknown):
            return expected  # The library may have converted it.
        held = refinement.refine(cx, expected, value)
        if self.style == "model" and isinstance(held, Instance) and held.cls.is_builtin("int"):
            kinds = {each.cls.name for each in options(expected) if isinstance(each, Instance)}
            return cx.builtin("float") if "float" in kinds and "int" not in kinds else held
        return held

    def any_value(self, cx: Interpreter) -> Value:
        expected = self.declared_type(cx)
        if not isinstance(expected, Unknown):
            return expected
        return self.holding(cx, heap.detach(cx, without_constants(self.default(cx))))


def is_true(value: Value | None, default: bool) -> bool:
    constant = const_of(value)
    return bool(constant.value) if constant else default


def are_switches_known(given: Arguments) -> bool:
    """Of a `dataclass(...)` or a `field(...)`: those that decide which arguments the class takes."""
    switches = (given.get(None, name) for name in ("kw_only", "init"))
    return given.is_exact and all(each is None or const_of(each) for each in switches)


def is_named_tuple(cx: Interpreter, cls: ClassInfo) -> bool:
    return classes.derives_from(cx, cls, "typing:NamedTuple") and cls.name != "NamedTuple"


def is_typed_dict(cx: Interpreter, cls: ClassInfo) -> bool:
    return classes.derives_from(cx, cls, "typing:_TypedDict")


def is_immutable(cx: Interpreter, cls: ClassInfo) -> bool:
    return is_named_tuple(cx, cls) or is_typed_dict(cx, cls)


def is_frozen(cx: Interpreter, cls: ClassInfo) -> bool:
    """Whether its declared fields cannot be set."""
    chosen = options_of(cx, cls)
    return bool(chosen and (chosen.is_frozen or is_named_tuple(cx, cls)))


def is_plainly_decorated(node: gast.ClassDef) -> bool:
    return _HARMLESS_DECORATORS.issuperset(decorator_names(node))


def options_of(cx: Interpreter, cls: ClassInfo) -> RecordStyle | None:
    if cls.frame is None or cls.module == "typing":
        return None
    is_tuple = is_named_tuple(cx, cls) and any(
        each.name == "NamedTuple" for each in classes.layout(cx, cls).mro[1:2]
    )
    if is_tuple or is_typed_dict(cx, cls):
        return RecordStyle("dataclass")
    if cls.frame.home is not None:
        marked = cx.read((cls.frame, cells.RECORD))
        return marked.style if isinstance(marked, _Styled) else None
    node = class_bodies.node_of(cx, cls)
    return RecordStyle("dataclass") if node and "dataclass" in decorator_names(node) else None


class _Styled(Modelled):
    style: RecordStyle


def mark(cx: Interpreter, cls: ClassInfo, chosen: RecordStyle) -> None:
    if cls.frame is not None and cls.frame.home is not None:
        cx.write((cls.frame, cells.RECORD), _Styled(chosen))


def transform_of(node: gast.AST | None) -> RecordStyle | None:
    """What a `dataclass_transform` on this def or class promises."""
    for each in getattr(node, "decorator_list", ()):
        if isinstance(each, gast.Call) and last_name(each).strip("_") == "dataclass_transform":
            return RecordStyle(
                "model",
                any(k.arg == "kw_only_default" and getattr(k.value, "value", False) for k in each.keywords),
            )
    return None


def inherit_options(cx: Interpreter, made: Class) -> None:
    layout = classes.layout(cx, made.cls)
    owners = (*layout.mro[1:], *(classes.layout(cx, layout.metaclass).mro if layout.metaclass else ()))
    styles = itertools.chain(
        (plugin.record_style(cx, made.cls) for plugin in hooks.of_class(cx, made.cls)),
        (transform_of(class_bodies.node_of(cx, each)) for each in owners),
    )
    if chosen := next(filter(None, styles), None):
        mark(cx, made.cls, chosen)


def _form(member: Member) -> str:
    """The outermost name in its annotation, such as `ClassVar`."""
    return (
        type_expressions.outer_name(member.declared.node) if isinstance(member.declared, Annotation) else ""
    )


def _field_options(value: Value | None) -> Arguments:
    return value.given if isinstance(value, FieldSpecifier) else _NO_OPTIONS


def _inherited_default(cx: Interpreter, cls: ClassInfo, name: str) -> Value | None:
    """A dataclass takes a field's default with `getattr`, so declaring it again does not remove that."""
    for base in classes.layout(cx, cls).mro[1:]:
        member = cx.own_member(base, name) if base.in_workspace else None
        if member and member.value:
            is_field = isinstance(member.value, FieldSpecifier)
            return _field_options(member.value).get(None, "default") if is_field else member.value
    return None


def fields(cx: Interpreter, cls: ClassInfo) -> list[Field]:
    found: dict[str, Field] = {}
    for owner in reversed(classes.layout(cx, cls).mro):
        if (chosen := options_of(cx, owner)) is None:
            continue
        names = class_bodies.annotated_names(cx, owner)
        if chosen.kind == "assigned":
            assigned = [
                name
                for name in cx.own_kinds(owner)
                if isinstance(cx.read((owner.frame, name)), FieldSpecifier)
            ]
            names = tuple({**dict.fromkeys(names), **dict.fromkeys(assigned)})
        keyword_only = chosen.keyword_only
        for name in names:
            member = cx.own_member(owner, name)
            form = _form(member) if member else ""
            keyword_only |= form == "KW_ONLY"
            if member is not None and form not in ("ClassVar", "KW_ONLY"):
                if member.value is None and chosen.kind == "dataclass" and not is_immutable(cx, owner):
                    member = replace(member, value=_inherited_default(cx, owner, name))
                given = _field_options(member.value)
                found[name] = Field(
                    name, member, chosen.kind, is_true(given.get(None, "kw_only"), keyword_only), given
                )
    return list(found.values())


def init_fields(cx: Interpreter, cls: ClassInfo) -> list[Field] | None:
    """The parameters of the generated `__init__`; None if the class has another one."""
    for owner in classes.layout(cx, cls).mro:
        own, chosen = cx.own_member(owner, "__init__"), options_of(cx, owner)
        if chosen and chosen.makes_init and (own is None or not owner.in_workspace):
            return [each for each in fields(cx, owner) if is_true(each.given.get(None, "init"), True)]
        if own is not None:
            return None
    return None


def _is_signature_certain(cx: Interpreter, cls: ClassInfo) -> bool:
    chosen = filter(None, (options_of(cx, each) for each in classes.layout(cx, cls).mro))
    if not all(each.kind == "dataclass" and each.is_certain for each in chosen):
        return False
    own = [each for each in classes.layout(cx, cls).mro if each.in_workspace]
    if any(cx.read((each.frame, cells.HAS_OPTIONAL_FIELDS)) for each in own):
        return False
    return all(are_switches_known(each.given) for each in fields(cx, cls))


def _values(
    cx: Interpreter, cls: ClassInfo, listed: list[Field], passed: Arguments, checked: bool
) -> dict[str, Value]:
    assigned = arguments.assign([each.formal for each in listed], passed)
    if assigned.problem and checked and _is_signature_certain(cx, cls):
        cx.suspect(Misfit(cls.name, (tuple(each.formal for each in listed),), passed))
    values = {}
    for each in fields(cx, cls):
        value = assigned.given.get(each.parameter)
        if value is not None and each.parameter in assigned.spilled:
            value = UNKNOWN
        if value is not None and checked and each.style == "dataclass" and cls.in_workspace:
            candidates.field(cx, cls.name, each.name, each.declared_type(cx), value, passed)
        held = each.holding(cx, value or each.default(cx))
        may_differ = each.style == "model" and any(
            plugin.may_replace_field(cx, cls, held, is_default=value is None)
            for plugin in hooks.of_class(cx, cls)
        )
        values[each.name] = each.any_value(cx) if may_differ else held
    return values


def initialise(cx: Interpreter, instance: Instance, passed: Arguments, checked: bool) -> bool:
    listed = init_fields(cx, instance.cls)
    if listed is None or is_named_tuple(cx, instance.cls):  # Its fields are set by `__new__`.
        return False
    values = _values(cx, instance.cls, listed, passed, checked)
    for name, value in values.items():
        heap.set_field(cx, instance, name, value)
    finish(cx, instance)
    return True


def finishers(cx: Interpreter, cls: ClassInfo) -> list[str]:
    styles = (options_of(cx, each) for each in classes.layout(cx, cls).mro)
    return list({each.finisher: None for each in styles if each})


def finish(cx: Interpreter, instance: Instance) -> None:
    """Run what the generated `__init__` calls once the fields are set."""
    for name in finishers(cx, instance.cls):
        if classes.users_member(cx, instance.cls, name):
            only_for_init = [
                each.name for each in fields(cx, instance.cls) if _form(each.member) == "InitVar"
            ]
            cx.method(instance, name, *(heap.field(cx, instance, each) or UNKNOWN for each in only_for_init))


def construct_immutable(cx: Interpreter, made: Class, passed: Arguments, checked: bool) -> Value | None:
    cls = made.cls
    if is_typed_dict(cx, cls):
        return Instance(cls, made.args)
    creator = classes.lookup(cx, cls, "__new__") if is_named_tuple(cx, cls) else None
    if creator is None or creator.owner.in_workspace:
        return None
    values = _values(cx, cls, fields(cx, cls), passed, checked)
    solution = solve(cx, cls, passed) or {}
    args = made.args or tuple(solution.get(each, UNKNOWN) for each in classes.layout(cx, cls).parameters)
    return Instance(cls, args, Items(tuple(values.values())))


def solve(cx: Interpreter, cls: ClassInfo, passed: Arguments) -> generics.Solution | None:
    listed = fields(cx, cls) if is_named_tuple(cx, cls) else init_fields(cx, cls)
    if listed is None or not classes.layout(cx, cls).parameters:
        return None
    given, matcher = (
        arguments.assign([each.formal for each in listed], passed).given,
        assignability.Matcher(cx),
    )
    for each in listed:
        matcher.match(each.declared_type(cx), given.get(each.parameter, UNKNOWN))
    return matcher.solution


def field_type(cx: Interpreter, instance: Instance, each: Field) -> Value:
    return generics.substitute(each.declared_type(cx), generics.solution_for(cx, instance, each.member.owner))


def tuple_types(cx: Interpreter, instance: Instance) -> list[Value]:
    """The items of a subclass of a tuple of fixed length."""
    if instance.cls.module == "builtins":
        return []
    if is_named_tuple(cx, instance.cls):
        return [field_type(cx, instance, each) for each in fields(cx, instance.cls)]
    return list(generics.tuple_items(cx, instance))


def attribute(cx: Interpreter, instance: Instance, name: str) -> Value | None:
    if isinstance(instance.detail, Items) and is_named_tuple(cx, instance.cls):
        pairs = zip(fields(cx, instance.cls), instance.detail.values, strict=False)
        return next((value for each, value in pairs if each.name == name), None)
    member = classes.lookup(cx, instance.cls, name) if instance.cls.in_workspace else None
    if member and member.declared is None and isinstance(member.value, FieldSpecifier):
        return next((each.any_value(cx) for each in fields(cx, instance.cls) if each.name == name), None)
    return None


def class_attribute(cx: Interpreter, cls: ClassInfo, name: str) -> Value | None:
    """What `dataclass` and its like add to a class."""
    owners = classes.layout(cx, cls).mro if name in ("__match_args__", "__dataclass_fields__") else ()
    style = next(filter(None, (options_of(cx, each) for each in owners)), None)
    if style is None or style.kind == "model" or is_typed_dict(cx, cls):
        return None
    if name == "__match_args__":
        taken = (each for each in fields(cx, cls) if is_true(each.given.get(None, "init"), True))
        return heap.new_tuple(cx, [cx.constant(each.name) for each in taken if not each.keyword_only])
    if style.kind != "dataclass" or is_named_tuple(cx, cls):
        return None
    return cx.builtin("dict", cx.builtin("str"), cx.standard("dataclasses", "Field"))


def is_required(cx: Interpreter, key: Field) -> bool:
    """Whether a typed dict always has the key."""
    node, stated = class_bodies.node_of(cx, key.member.owner), key.member.declared
    if node is None or not isinstance(stated, Annotation):
        return False
    spelling = stated.node.chunk.text[stated.node.start : stated.node.end]
    is_total = not any(each.arg == "total" and not getattr(each.value, "value", 0) for each in node.keywords)
    return "NotRequired[" not in spelling and (is_total or "Required[" in spelling)


def typed_dict_item(cx: Interpreter, instance: Instance, key: Value) -> Value | None:
    if instance.cls.module == "builtins" or not is_typed_dict(cx, instance.cls):
        return None
    known = {each.name: each for each in fields(cx, instance.cls)}
    wanted = [known.get(text_of(each) or "") for each in options(key)]
    if None in wanted and (extra := _extra_items(cx, instance)):
        may_be_any = not all(map(text_of, options(key)))
        listed = known.values() if may_be_any else filter(None, wanted)
        return join([*(field_type(cx, instance, each) for each in listed), extra])
    return join(field_type(cx, instance, each) if each else UNKNOWN for each in wanted)


def _extra_items(cx: Interpreter, instance: Instance) -> Value | None:
    for owner in classes.layout(cx, instance.cls).mro:
        for each in getattr(class_bodies.node_of(cx, owner), "keywords", ()):
            if each.arg == "extra_items" and owner.frame:
                stated = cx.resolve(Annotation(each.value, owner.frame))
                return generics.substitute(stated, generics.solution_for(cx, instance, owner))
    return None
