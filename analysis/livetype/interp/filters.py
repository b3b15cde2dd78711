"""Divide a value by a test: the part that may pass it, and the part that may fail."""

from __future__ import annotations

from collections.abc import Callable

from livetype.interp import cells, enums, heap, records
from livetype.interp.interpreter import Interpreter
from livetype.types import assignability, classes, declared, generics, type_expressions
from livetype.values.joins import union
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Bound,
    Class,
    ClassInfo,
    Const,
    Entries,
    EnumMember,
    Foreign,
    Function,
    Instance,
    Items,
    Module,
    Observed,
    Overloaded,
    TypeVar,
    Union,
    Unknown,
    Value,
    const_of,
    is_none,
    is_uncertain,
    options,
)

Parts = tuple[Value, Value]
_SCALARS = ("str", "int", "bytes", "bool")
# A stub does not say which of these a library's function is.
_KINDS_OF_FUNCTION = ("types:FunctionType", "types:BuiltinFunctionType")
_UNDECLARED_BASES = {
    "builtins:int": ("numbers", "Integral"),
    "builtins:float": ("numbers", "Real"),
    "builtins:complex": ("numbers", "Complex"),
    "typing:_TypedDict": ("builtins", "dict"),
}


def _divide(value: Value, judge: Callable[[Value], Parts]) -> Parts:
    parts = [judge(each) for each in options(value)]
    return union(yes for yes, _ in parts), union(no for _, no in parts)


def _verdict(value: Value, outcome: bool | None) -> Parts:
    return (NEVER if outcome is False else value), (NEVER if outcome else value)


def truth(cx: Interpreter, value: Value) -> bool | None:
    state = heap.current(cx, value)
    if isinstance(state, Class | Function | Overloaded | Bound | Foreign | Module):
        return True
    if not isinstance(state, Instance):
        return None
    detail = state.detail
    if is_none(state) or isinstance(detail, Const):
        return isinstance(detail, Const) and bool(detail.value)
    if isinstance(detail, Items) and state.cls.is_builtin("list", "tuple", "set", "range"):
        return bool(detail.values)
    if isinstance(detail, Entries) and detail.complete:
        return bool(detail.pairs)
    if state.cls.is_builtin("object") or is_uncertain(state):
        return None
    layout = classes.layout(cx, state.cls)
    if layout.is_open or layout.is_protocol or state.cls.module == "typing":
        return None
    return None if any(classes.lookup(cx, state.cls, name) for name in ("__bool__", "__len__")) else True


def by_truth(cx: Interpreter, value: Value) -> Parts:
    def judge(option: Value) -> Parts:
        if heap.is_open(cx, option):
            return option, option
        outcome = truth(cx, option)
        if option is cx.builtin("str"):
            return option, cx.constant("")
        # A lone declared object may still be tested for a reason: its declaration may be wrong.
        doubted = (
            outcome
            and option is value
            and isinstance(option, Instance)
            and not (option.detail or option.address)
        )
        return _verdict(option, None if doubted else outcome)

    return _divide(value, judge)


def by_identity(cx: Interpreter, value: Value, other: Value) -> Parts:
    if _is_singleton(other):
        return by_equality(cx, value, other, identical=True)
    if isinstance(other, Instance) and other.address:
        return _divide(value, lambda each: _verdict(each, _is_that_object(each, other)))
    if isinstance(other, Class):
        return _divide(value, lambda each: _verdict(each, _is_that_class(each, other)))
    return value, value


def _is_singleton(value: Value) -> bool:
    if not isinstance(value, Instance):
        return False
    is_truth_value = isinstance(value.detail, Const) and value.cls.name == "bool"
    return is_truth_value or is_none(value) or isinstance(value.detail, EnumMember)


def _is_that_class(value: Value, other: Class) -> bool | None:
    """A class that was not observed may stand for any of its subclasses."""
    return value.cls is other.cls if isinstance(value, Class) and value.recipe else None


def _is_that_object(value: Value, other: Instance) -> bool | None:
    is_sentinel = other.cls.is_builtin("object")
    if is_sentinel and value is other:
        return True
    if not isinstance(value, Instance) or value.cls is other.cls:
        return None
    return False if value.address or is_sentinel or is_none(value) or const_of(value) else None


def by_length(value: Value, length: int) -> Parts:
    def judge(option: Value) -> Parts:
        if (
            isinstance(option, Instance)
            and option.cls.is_builtin("tuple")
            and isinstance(option.detail, Items)
        ):
            return _verdict(option, len(option.detail.values) == length)
        return option, option

    return _divide(value, judge)


def by_key(cx: Interpreter, value: Value, key: str) -> Parts:
    """Which typed dicts may have the key, and which may lack it."""

    def judge(option: Value) -> Parts:
        if not isinstance(option, Instance) or not records.is_typed_dict(cx, option.cls):
            return option, option
        listed = next((each for each in records.fields(cx, option.cls) if each.name == key), None)
        return _verdict(option, False if listed is None else records.is_required(cx, listed) or None)

    return _divide(value, judge)


def like(value: Value, other: Value) -> Value:
    """What is equal to something that is never None is not None either."""
    may_be_none = any(
        not isinstance(each, Instance) or is_none(each) or each.cls.is_builtin("object")
        for each in options(other)
    )
    if may_be_none or other is NEVER or not isinstance(value, Union):
        return value
    return union(each for each in value.options if not is_none(each))


def by_equality(cx: Interpreter, value: Value, other: Value, *, identical: bool = False) -> Parts:
    if not isinstance(other, Instance) or not (_is_singleton(other) or const_of(other)):
        return like(value, other), value

    def judge(option: Value) -> Parts:
        if option is other:
            return option, NEVER
        if not isinstance(option, Instance) or is_uncertain(option) or option.cls.is_builtin("object"):
            return (other if identical else option), option
        if is_none(other) and identical and option is value and not (option.detail or option.address):
            return other, option  # Declared as never None, yet tested.
        if is_none(option) or (is_none(other) and (identical or option.cls.module == "builtins")):
            return NEVER, option
        if option.cls is not other.cls:
            return (NEVER if identical and option.cls.name != "int" else option), option
        if (own := const_of(option)) and (theirs := const_of(other)):
            is_open = heap.is_open(cx, option) or heap.is_open(cx, other)
            return _verdict(option, None if is_open else own.value == theirs.value)
        if isinstance(option.detail, Const | EnumMember):
            return NEVER, option
        if isinstance(other.detail, EnumMember):
            return other, enums.other_members(cx, other) if identical else option
        return (other if option.cls.is_builtin(*_SCALARS) else option), option

    return _divide(value, judge)


def class_targets(cx: Interpreter, classinfo: Value) -> list[Value]:
    """The types that the second argument of `isinstance` names."""
    items = heap.items_of(cx, classinfo)
    if items is not None:
        return [target for each in items for target in class_targets(cx, each)]
    return list(options(type_expressions.as_type(cx, classinfo)))


def by_class(cx: Interpreter, value: Value, classinfo: Value) -> Parts:
    yes, no = by_type(cx, value, union(class_targets(cx, classinfo)))
    return yes, value if len(options(classinfo)) > 1 else no


def by_type(cx: Interpreter, value: Value, wanted: Value) -> Parts:
    def judge(option: Value) -> Parts:
        passing: list[Value] = []
        for target in options(wanted):
            outcome = _is_instance(cx, option, target)
            if outcome:
                return option, option if is_uncertain(option) else NEVER
            if outcome is None:
                passing.append(_as(cx, option, target))
        return union(passing), option

    return _divide(value, judge)


def _as(cx: Interpreter, option: Value, target: Value) -> Value:
    if not isinstance(target, Instance):
        return option
    return generics.downcast(cx, option, target) if isinstance(option, Instance) else target


def _is_instance(cx: Interpreter, option: Value, target: Value) -> bool | None:
    if isinstance(option, Unknown | TypeVar) or not isinstance(target, Instance):
        return None
    state = classes.as_instance(cx, options(heap.current(cx, option))[0])
    if state is None:
        return None
    if classes.label_of(target.cls) in _KINDS_OF_FUNCTION and _may_be_compiled(option):
        return None
    if classes.is_instance(cx, state, target.cls) or _is_instance_when_run(cx, state, target.cls):
        return True
    if classes.layout(cx, target.cls).is_protocol:
        if assignability.has_members_of(cx, option, target.cls):
            return True
        return False if _is_plain(state) else None
    has_detail = state.address is not None or state.detail is not None
    is_exact = (has_detail and state.cls.module != "typing") or not isinstance(option, Instance)
    is_open = is_uncertain(state) or classes.layout(cx, state.cls).is_open
    if is_open or classes.is_abstract_base(cx, target.cls):
        return False if _is_plain(state) else None
    if is_exact and not isinstance(state.detail, Observed):
        return False
    if state.cls.is_builtin("float", "complex") and target.cls.is_builtin("int", "float"):
        return None if state.detail is None else False
    may_be = classes.is_subclass(cx, target.cls, state.cls) or classes.layout(cx, state.cls).is_protocol
    return None if may_be else False


def _is_plain(value: Instance) -> bool:
    return is_none(value) or value.cls.is_builtin(*_SCALARS, "float")


def _may_be_compiled(value: Value) -> bool:
    if isinstance(value, Bound):
        return _may_be_compiled(value.function)
    return isinstance(value, Foreign) or any(each.frame.in_library for each in declared.overloads_of(value))


def _is_instance_when_run(cx: Interpreter, value: Instance, target: ClassInfo) -> bool:
    """Through a base class that the stubs leave out."""
    if target.module != "numbers" and not records.is_typed_dict(cx, value.cls):
        return False
    return any(
        classes.derives_from(cx, value.cls, label) and classes.is_subclass(cx, cx.class_named(*base), target)
        for label, base in _UNDECLARED_BASES.items()
    )


def by_subclass(cx: Interpreter, value: Value, classinfo: Value) -> Parts:
    yes, _ = by_class(cx, type_expressions.as_type(cx, value), classinfo)
    return union(Class(each.cls) if isinstance(each, Instance) else each for each in options(yes)), value


def _is_known_bag(cx: Interpreter, value: Instance) -> bool:
    """A namespace of settings, all of whose attributes have been seen."""
    is_bag = value.cls.module in heap.BAG_MODULES and value.cls.name.endswith("Namespace")
    is_seen = value.address is not None and not heap.field(cx, value, cells.SETS_BY_NAME)
    return is_bag and is_seen and heap.may_give_shapes(cx)


def by_member(cx: Interpreter, value: Value, name: str) -> Parts:
    if isinstance(value, Instance) and _is_known_bag(cx, value) and not name.startswith("_"):
        return _verdict(value, heap.field(cx, value, name) is not None)
    if isinstance(value, Module) and value.origin == "workspace" and cx.find_member(value, name):
        return value, NEVER
    if len(options(value)) < 2:
        is_built_in = isinstance(value, Instance) and value.cls.module == "builtins"
        is_other = is_built_in and not name.startswith("_") and cx.find_member(value, name) is None
        return UNKNOWN if is_other else value, value

    def judge(option: Value) -> Parts:
        if not isinstance(option, Instance):
            return option, NEVER if name == "__call__" and not isinstance(option, Unknown) else option
        present = cx.find_member(option, name) is not None
        return _verdict(option, present if present or option.cls.module in ("builtins", "types") else None)

    return _divide(value, judge)
