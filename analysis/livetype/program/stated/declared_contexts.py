"""Run a function that nothing is seen to call. Its parameters come from what it says of them."""

from __future__ import annotations

from functools import partial

from livetype.index.reading import uses_of
from livetype.interp import (
    budgets,
    cells,
    construction,
    escapes,
    flow,
    heap,
    hooks,
    instance_attributes,
    records,
    refinement,
    stepping,
    tabled,
)
from livetype.interp.interpreter import Interpreter
from livetype.program.stated import stated_parameters
from livetype.types import arguments, classes, declared, generics
from livetype.types.arguments import Formal
from livetype.types.declarations import decorator_names
from livetype.values import recipes
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    SELF,
    UNKNOWN,
    CallableType,
    Class,
    ClassInfo,
    Function,
    Instance,
    Made,
    TypeVar,
    Union,
    Unknown,
    Value,
    Why,
    const_of,
    fact_of,
    has_unknown,
    is_none,
    options,
)
from livetype.values.models import PropertyObject, Wrapper
from livetype.values.type_forms import Unpack

MAX_WARM_UP_STEPS = 3_000  # For the methods that may have changed `self` before the one at hand.
# An invented object serves many functions, so each is charged only this share of its making.
PROTOTYPE_DISCOUNT = 8
_TAKE_THE_CLASS = ("__new__", "__init_subclass__", "__class_getitem__")


def call(cx: Interpreter, function: Function, receiver: Instance | None = None) -> Value:
    """`receiver` is an object that the program makes, to be used in place of an invented one."""
    runs_methods = tabled.depth(cx) in (None, tabled.Depth.METHODS)
    if (place := budgets.in_force(cx)) is None:
        _warm_up_globals(cx, function) if runs_methods else _fill_globals(cx, function)
    with budgets.standing(cx, place or budgets.Budget.ABOUT_TO_ASSUME):
        is_run = runs_methods or function.name == "__init__"
        first = _first_argument(cx, function, receiver) if is_run else any_receiver(cx, function)
        return stepping.enter(cx, function, parameter_values(cx, function, first))


def any_receiver(cx: Interpreter, function: Function) -> Class | Instance | None:
    """What a method is called on: its class, or no instance in particular."""
    owner = cx.class_of_frame(function.frame) if declared.has_receiver(function) else None
    if owner is None:
        return None
    if function.name in _TAKE_THE_CLASS or "classmethod" in decorator_names(function.node):
        return Class(owner)
    return Instance(owner, classes.layout(cx, owner).parameters)


def _first_argument(cx: Interpreter, function: Function, receiver: Instance | None) -> Value | None:
    stated = any_receiver(cx, function)
    if not isinstance(stated, Instance):
        return stated
    owner = stated.cls
    if function.name == "__init__":
        return _blank(cx, owner)
    if receiver is None:
        return prototype(cx, owner)

    def compute() -> None:
        with budgets.own_allowance(cx, MAX_WARM_UP_STEPS, budgets.Budget.ASSUMED):
            _warm_up(cx, receiver)

    cx.recorder.run(("warm up", receiver), None, compute)
    return receiver


def _fill_globals(cx: Interpreter, function: Function) -> None:
    changed = escapes.changed_globals(cx, function)
    for name in sorted(uses_of(function.node.chunk).reads):
        value = cx.read((cx.home, name))
        if name in changed or (isinstance(value, Instance) and tabled.says_little(cx, value)):
            escapes.loosen(cx, (cx.home, name), may_be_filled=True)
            if known := cx.read((cx.home, cells.known("variable", name))):
                cx.write((cx.home, name), known)


def _warm_up_globals(cx: Interpreter, function: Function) -> None:
    """Let each function that changes a global of this one have its effect, or not."""
    for name, changers in escapes.changed_globals(cx, function).items():
        for changer in changers:
            with budgets.standing(cx, budgets.Budget.ASSUMED):
                act = partial(flow.maybe, cx, partial(call, cx, changer))
                cx.recorder.run(("warm up", changer), None, act)
        fact = fact_of(heap.current(cx, cx.read((cx.home, name)) or UNKNOWN))
        # What they did to a table's columns shows, whatever their arguments were.
        if not (fact and fact.table and len(changers) < escapes.MAX_CHANGERS):
            escapes.loosen(cx, (cx.home, name), may_be_filled=True)


def parameter_values(cx: Interpreter, function: Function, receiver: Value | None) -> tuple[Value, ...]:
    formals = arguments.formals(function.node)
    takes_receiver = receiver is not None and bool(formals) and formals[0].kind in ("positional", "either")
    values = [parameter(cx, function, each) for each in formals[takes_receiver:]]
    if isinstance(expected := cx.read((cx.home, cells.expected(function.node))), CallableType):
        values[: len(expected.parameters)] = expected.parameters
    if receiver is not None and takes_receiver:
        itself = Instance(receiver.cls) if isinstance(receiver, Instance | Class) else receiver
        values = [receiver, *(generics.substitute(each, {SELF: itself}) for each in values)]
    return tuple(values[: len(formals)])


def parameter(cx: Interpreter, function: Function, formal: Formal) -> Value:
    if supplied := hooks.parameter(cx, function, formal):
        return supplied
    expected = declared.parameter_type(cx, function, formal)
    if isinstance(expected, Unpack):
        return expected.packed if isinstance(expected.packed, Instance) else cx.builtin("tuple", UNKNOWN)
    known = tabled.parameter(cx, function, formal.name) if _is_loose(cx, expected) else None
    if known and formal.kind not in ("star", "double-star"):
        return named_size(refinement.refine(cx, expected, known), formal.name)
    if known:
        return known
    if formal.kind == "star":
        return cx.builtin("tuple", expected)
    if formal.kind == "double-star":
        return cx.builtin("dict", cx.builtin("str"), expected)
    default = stepping.default_value(cx, function, formal) if formal.default is not None else None
    if formal.annotation is not None:
        value = (
            join((expected, default))
            if default and is_none(default) and not has_unknown(expected)
            else expected
        )
    elif default is not None and const_of(default):
        value = without_constants(default)
    else:
        guess = stated_parameters.parameter(cx, function, formal.name) or Unknown(Why.PARAMETER)
        value = join((heap.detach(cx, without_constants(default)), guess)) if default else guess
    return named_size(value, formal.name)


def _is_loose(cx: Interpreter, expected: Value) -> bool:
    """`Mapping` or `list[Any]` leaves room for the classes that really reach it."""
    is_abstract = any(
        isinstance(each, Instance) and (each.cls.module == "typing" or each.cls.is_builtin("object"))
        for each in options(expected)
    )
    is_abstract |= any(isinstance(each, TypeVar) and each is not SELF for each in options(expected))
    return is_abstract or has_unknown(expected) or tabled.says_little(cx, expected)


def named_size(value: Value, name: str) -> Value:
    """An int of unknown value shows in a shape under its own name."""
    if isinstance(value, Instance) and value.cls.is_builtin("int") and value.detail is None:
        return Instance(value.cls, (), Made(recipes.size(name)))
    return value


def _blank(cx: Interpreter, cls: ClassInfo) -> Instance:
    return construction.allocate(cx, Class(cls), classes.layout(cx, cls).parameters)


def prototype(cx: Interpreter, cls: ClassInfo) -> Instance:
    """An instance as it might be at any point in its life."""
    key = (cx.home, ("prototype", cls))
    if cx.read(key) is None:
        if records.is_immutable(cx, cls):
            return Instance(cls, classes.layout(cx, cls).parameters)

        def compute() -> None:
            saved, cx.site = cx.site, 0
            limit = (MAX_WARM_UP_STEPS, budgets.Budget.ASSUMED, PROTOTYPE_DISCOUNT)
            with cx.inside(cx.home), budgets.own_allowance(cx, *limit):
                cx.write(key, instance := _blank(cx, cls))
                _construct(cx, instance)
                _warm_up(cx, instance)
            cx.site = saved

        cx.recorder.run(key, None, compute)
    return cx.read(key)  # type: ignore[no-any-return]


def _method(cx: Interpreter, cls: ClassInfo, name: str) -> Function | None:
    member = classes.lookup(cx, cls, name)
    value = member.value if member and member.owner.in_workspace else None
    while isinstance(value, Wrapper | PropertyObject):
        preferred = value.face if isinstance(value, Wrapper) else value.setter
        value = preferred if isinstance(preferred, Function) else value.function
    return value if isinstance(value, Function) else None


def _run_method(cx: Interpreter, function: Function, instance: Instance) -> None:
    if cx.recorder.has_room():
        stepping.enter(cx, function, parameter_values(cx, function, instance))


def _construct(cx: Interpreter, instance: Instance) -> None:
    for each in records.fields(cx, instance.cls):
        heap.set_field(cx, instance, each.name, named_size(each.any_value(cx), each.name))
    for name in ("__init__", *records.finishers(cx, instance.cls), *hooks.set_up_methods(cx, instance.cls)):
        if (function := _method(cx, instance.cls, name)) is not None:
            with budgets.standing(cx, budgets.Budget.ABOUT_TO_ASSUME):
                _run_method(cx, function, instance)


def _warm_up(cx: Interpreter, instance: Instance) -> None:
    """Let each method that changes the object have its effect, or not."""
    for name, fields in escapes.changing_methods(cx, instance.cls):
        if (function := _method(cx, instance.cls, name)) is not None:
            flow.maybe(cx, partial(_run_method, cx, function, instance))
            for field in fields:
                escapes.loosen(cx, (instance.address, field), may_be_filled=False)
    owners = [each for each in classes.layout(cx, instance.cls).mro if each.in_workspace]
    for field in heap.field_names(cx, instance):
        _open_field(cx, instance, owners, field)


def _open_field(cx: Interpreter, instance: Instance, owners: list[ClassInfo], name: str) -> None:
    """Code outside the class may set a field too: to anything that its declaration allows."""
    value = heap.field(cx, instance, name)
    if value is None or not (is_none(value) or isinstance(value, Union) or const_of(value)):
        return
    member = classes.lookup(cx, instance.cls, name)
    promised = cx.resolve(member.declared) if member and member.declared else None
    promised = promised or next(
        filter(None, (instance_attributes.declared_type(cx, each, name) for each in owners)), None
    )
    if (
        promised is not None
        and not has_unknown(promised)
        and (isinstance(promised, Union) or not const_of(value))
    ):
        heap.set_field(cx, instance, name, promised)
    elif is_none(value):
        heap.set_field(cx, instance, name, join((value, UNKNOWN)))
    elif isinstance(value, Instance) and value.cls.name == "bool":
        heap.set_field(cx, instance, name, without_constants(value))
