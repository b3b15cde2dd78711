"""Type variables: finding them, replacing them, and carrying arguments between a class and its bases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from livetype.types import classes
from livetype.types.resolver import Behaviour, Resolver
from livetype.values.joins import item_type, join, union
from livetype.values.kinds import (
    ANY,
    NEVER,
    SELF,
    UNKNOWN,
    CallableType,
    Class,
    ClassInfo,
    Instance,
    Items,
    TypeVar,
    Union,
    Unknown,
    Value,
    options,
)
from livetype.values.type_forms import ClassOf, Guard, Pack, Unpack

Solution = dict[TypeVar, Value]


def _parts(value: Value) -> Sequence[Value]:
    if isinstance(value, Instance):
        return value.detail.values if isinstance(value.detail, Items) else value.args
    if isinstance(value, Class):
        return value.args
    if isinstance(value, Union):
        return value.options
    if isinstance(value, CallableType):
        return [*value.parameters, *([value.rest] if value.rest else []), value.returns]
    if isinstance(value, ClassOf):
        return (value.instance,)
    if isinstance(value, Guard):
        return (value.promised,)
    if isinstance(value, Pack):
        return value.items
    return (value.packed,) if isinstance(value, Unpack) else ()


def parts_of(value: Value) -> Iterator[Value]:
    """The value, and all that is nested in it."""
    yield value
    for part in _parts(value):
        yield from parts_of(part)


def variables(values: Iterable[Value]) -> tuple[TypeVar, ...]:
    found = {each: None for value in values for each in parts_of(value) if isinstance(each, TypeVar)}
    return tuple(each for each in found if each is not SELF)


def is_generic(value: Value) -> bool:
    return any(isinstance(each, TypeVar) for each in parts_of(value))


def mentions_unknown(value: Value) -> bool:
    return any(isinstance(each, Unknown) and each is not ANY for each in parts_of(value))


def mentions_workspace(value: Value) -> bool:
    return any(isinstance(each, Instance | Class) and each.cls.in_workspace for each in parts_of(value))


def fallback(cx: Resolver, variable: TypeVar, known: Mapping[TypeVar, Value]) -> Value:
    """What a variable stands for when nothing has solved it."""
    if variable.default is None:
        return UNKNOWN
    default = cx.resolve(variable.default)
    return substitute(default, {each: known.get(each, UNKNOWN) for each in variables([default])})


def is_spread(value: Value) -> bool:
    """Whether it stands for any number of items: `*Ts`, or `*tuple[X, ...]`."""
    return isinstance(value, Unpack) or (isinstance(value, TypeVar) and value.kind == "TypeVarTuple")


def spread_item(value: Value) -> Value:
    """Any one of the items that it stands for."""
    if not is_spread(value):
        return value
    packed = value.packed if isinstance(value, Unpack) else value
    return packed.args[0] if isinstance(packed, Instance) and packed.args else UNKNOWN


def fixed_items(items: Sequence[Value]) -> Sequence[Value] | None:
    """None if their number is not known. A lone unknown is what is left of an unsolved `*Ts`."""
    is_open = any(map(is_spread, items)) or (len(items) == 1 and isinstance(items[0], Unknown))
    return None if is_open else items


def mapping(cx: Resolver, parameters: Sequence[TypeVar], args: Sequence[Value]) -> Solution:
    spread = next((i for i, each in enumerate(parameters) if each.kind == "TypeVarTuple"), None)
    if spread is not None and args and not any(isinstance(each, Pack) for each in args):
        end = len(args) - (len(parameters) - spread - 1)
        args = [*args[:spread], Pack(tuple(args[spread:end])), *args[end:]]
    given: Solution = dict(zip(parameters, args, strict=False))
    for parameter in parameters[len(args) :]:
        given[parameter] = fallback(cx, parameter, given)
    return given


def substitute(value: Value, solution: Mapping[TypeVar, Value]) -> Value:
    if not solution:
        return value
    if isinstance(value, TypeVar):
        return solution.get(value, value)
    if isinstance(value, Instance):
        if not value.args or value.address is not None:
            return value
        if isinstance(value.detail, Items) and value.cls.is_builtin("tuple"):
            items = substitute_all(value.detail.values, solution)
            if any(
                isinstance(each, Unknown) and before is not each and isinstance(before, Unpack)
                for before, each in zip(value.detail.values, items, strict=False)
            ):
                return Instance(value.cls, (UNKNOWN,))
            if any(isinstance(each, Unpack) and isinstance(each.packed, Instance) for each in items):
                return Instance(value.cls, (union(map(spread_item, items)),))
            return Instance(value.cls, (item_type(items),), Items(items))
        return Instance(value.cls, substitute_all(value.args, solution), value.detail)
    if isinstance(value, Union):
        return union(substitute(each, solution) for each in value.options)
    if isinstance(value, Class):
        return Class(value.cls, substitute_all(value.args, solution), value.recipe)
    if isinstance(value, CallableType):
        rest = value.rest and substitute(value.rest, solution)
        return CallableType(
            substitute_all(value.parameters, solution), rest, substitute(value.returns, solution)
        )
    if isinstance(value, ClassOf):
        return class_object(substitute(value.instance, solution))
    if isinstance(value, Guard):
        return Guard(substitute(value.promised, solution), value.is_strict)
    return value


def substitute_all(values: Sequence[Value], solution: Mapping[TypeVar, Value]) -> tuple[Value, ...]:
    result: list[Value] = []
    for value in values:
        if isinstance(value, Unpack) and isinstance(value.packed, TypeVar):
            solved = solution.get(value.packed, value)
        elif isinstance(value, Unpack):
            solved = Unpack(substitute(value.packed, solution))
        else:
            solved = substitute(value, solution)
        result += solved.items if isinstance(solved, Pack) else [solved]
    return tuple(result)


def class_object(instance_type: Value) -> Value:
    """`type[X]`."""
    return union(
        Class(each.cls, each.args) if isinstance(each, Instance) else ClassOf(each)
        for each in options(instance_type)
    )


def tuple_items(cx: Behaviour, value: Instance) -> Sequence[Value]:
    """The items of a subclass of a tuple of fixed length."""
    stated = classes.layout(cx, value.cls).tuple_items
    return (fixed_items(substitute_all(stated, solution_for(cx, value, value.cls))) or ()) if stated else ()


def solution_for(cx: Behaviour, value: Instance, ancestor: ClassInfo) -> Solution:
    """What the ancestor's own type parameters are, in this instance."""
    parameters = classes.layout(cx, ancestor).parameters
    return mapping(cx, parameters, arguments_as(cx, value, ancestor) or ()) if parameters else {}


def arguments_as(cx: Behaviour, value: Instance, ancestor: ClassInfo) -> tuple[Value, ...] | None:
    """None if the value is no instance of the ancestor."""
    state = cx.holder_of_items(value, ancestor)
    layout = classes.layout(cx, state.cls)
    if layout.tuple_items and ancestor.module in ("builtins", "typing") and state.args:
        whole = cx.builtin("tuple")
        if classes.is_subclass(cx, whole.cls, ancestor):
            items = substitute_all(layout.tuple_items, mapping(cx, layout.parameters, state.args))
            return arguments_as(cx, Instance(whole.cls, (union(map(spread_item, items)),)), ancestor)
    args = layout.arguments.get(ancestor)
    if not args:
        return args
    args = substitute_all(args, mapping(cx, layout.parameters, state.args))
    is_followed = state.cls.in_workspace or (state.args and not layout.parameters)  # A plugin gave them.
    is_open = is_followed and ancestor.module == "typing" and all(each is UNKNOWN for each in args)
    return (cx.arguments_by_methods(state, ancestor) or args) if is_open else args


def has_arguments(value: Instance) -> bool:
    """Whether any of its type arguments says something."""
    return any(not isinstance(each, Unknown) for arg in value.args for each in options(spread_item(arg)))


def shown_bound(cx: Behaviour, value: Value) -> Value:
    """A variable that has a bound is replaced by it. Those inside a type are left, to say what is alike."""
    found = []
    for each in options(value):
        bound = upper_bound(cx, each) if isinstance(each, TypeVar) and each.kind == "TypeVar" else UNKNOWN
        found.append(each if bound is UNKNOWN else bound)
    return union(found)


def downcast(cx: Behaviour, known: Instance, target: Instance) -> Instance:
    """`target`, with the type arguments that follow from its also being `known`."""
    layout = classes.layout(cx, target.cls)
    if target.args or not layout.parameters:
        return target
    through = layout.arguments.get(known.cls, ())
    solved = {
        mine: theirs for mine, theirs in zip(through, known.args, strict=False) if isinstance(mine, TypeVar)
    }
    args = tuple(solved.get(each, UNKNOWN) for each in layout.parameters)
    return Instance(target.cls, args) if solved else target


def upper_bound(cx: Behaviour, variable: TypeVar) -> Value:
    if variable.kind == "ParamSpec":
        return cx.standard("typing", "ParamSpec")
    limits = [cx.resolve(each) for each in ([variable.bound] if variable.bound else variable.constraints)]
    return UNKNOWN if (bound := join(limits)) is NEVER else bound
