"""Calling a class."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.interp import budgets, cells, enums, heap, hooks, members, records, tabled
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import declared_calls, rehearsal
from livetype.types import arguments, classes, declared, generics
from livetype.types.arguments import Arguments
from livetype.types.held_arguments import BaseArguments
from livetype.types.resolver import Member
from livetype.values.joins import join, union
from livetype.values.kinds import (
    NEVER,
    SELF,
    Class,
    ClassInfo,
    Function,
    Instance,
    Value,
    has_unknown,
    options,
)
from livetype.values.models import AroundFunction, StaticMethod

_CONTAINERS = frozenset({
    "builtins:list", "builtins:dict", "builtins:set", "collections:OrderedDict", "collections:defaultdict",
    "collections:deque",
})  # fmt: skip


def instantiate(cx: Interpreter, made: Class, passed: Arguments, *, checked: bool = False) -> Value:
    cls = made.cls
    if enums.is_enum(cx, cls):
        return enums.call(cx, made, passed)
    for plugin in hooks.of_class(cx, cls):
        if (modelled := plugin.instantiate(cx, made, passed)) is not None:
            return modelled
    if not cls.in_workspace:
        if cx.is_live and classes.is_third_party(cls) and not generics.mentions_workspace(made):
            return rehearsal.call(cx, made, passed, lambda: as_declared(cx, made, passed), checked=checked)
        result = as_declared(cx, made, passed)
        return declared_calls.remember_making(cx, made, passed, result) if cx.is_live else result
    metaclass = classes.layout(cx, cls).metaclass
    hook = classes.users_member(cx, metaclass, "__call__") if metaclass else None
    if hook and hook.value:
        return cx.call(hook.value, passed.with_first(made))
    return build(cx, made, passed, checked=checked and not _may_be_rewritten(cx, cls))


def _may_be_rewritten(cx: Interpreter, cls: ClassInfo) -> bool:
    """An unknown base, a metaclass or a decorator may give it another constructor."""
    layout = classes.layout(cx, cls)
    if layout.metaclass is not None and layout.metaclass.name != "ABCMeta":
        return True
    if layout.is_open or classes.library_base(cx, cls):
        return cx.own_member(cls, "__init__") is None
    written = (each for each in layout.mro if each.in_workspace and cx.read((each.frame, cells.NODE)))
    return not all(cx.read((each.frame, cells.PLAINLY_DECORATED)) for each in written)


def build(cx: Interpreter, made: Class, passed: Arguments, *, checked: bool = False) -> Value:
    """What `type.__call__` does: `__new__`, then `__init__`."""
    cls = made.cls
    if (immutable := records.construct_immutable(cx, made, passed, checked)) is not None:
        return immutable
    creator = classes.users_member(cx, cls, "__new__")
    if creator and creator.value:
        function = creator.value.function if isinstance(creator.value, AroundFunction) else creator.value
        created = cx.call(function, passed.with_first(made), checked=checked)
    elif (plain := _without_initialising(cx, made, passed, checked)) is not None:
        return plain
    else:
        created = allocate(cx, made, _solve(cx, made, passed))
    for each in options(created):
        if isinstance(each, Instance) and classes.is_subclass(cx, each.cls, cls):
            initialise(cx, each, passed, checked=checked)
            cx.write((cx.home, cells.example(cls)), each)
    return Instance(cls, made.args) if created is NEVER else created


def _without_initialising(cx: Interpreter, made: Class, passed: Arguments, checked: bool) -> Instance | None:
    """Any instance of the class, if following `__init__` would add little to its declarations."""
    member = classes.users_member(cx, made.cls, "__init__")
    function = member and member.value
    if not isinstance(function, Function):
        return None
    is_tabled = tabled.depth(cx) is tabled.Depth.BODY or (
        tabled.are_read(cx) and not cx.plugins.computes(cx.home.tree) and not budgets.is_short(function.node)
    )
    if not is_tabled and not budgets.is_needless_initialiser(cx, function, passed):
        return None
    instance = Instance(made.cls, _solve(cx, made, passed))
    with cx.recorder.without_room(), budgets.standing(cx, budgets.Budget.FAR_ASSUMED):
        cx.call(function, passed.with_first(instance), checked=checked)  # This checks the arguments.
    return instance


def allocate(cx: Interpreter, made: Class, args: tuple[Value, ...] = ()) -> Instance:
    cls = made.cls
    instance = Instance(cls, args or made.args, None, cx.allocate(cls) if cls.in_workspace else None)
    if instance.address is not None:
        cx.write((instance.address, cells.CLASS), Class(cls))
    base = next(each for each in classes.layout(cx, cls).mro if not each.in_workspace)
    is_container = instance.address is not None and classes.label_of(base) in _CONTAINERS
    if is_container and all(map(has_unknown, generics.arguments_as(cx, instance, base) or ())):
        cx.write((instance.address, cells.CONTENTS), cx.call(Class(base), Arguments()))
    return instance


def initialise(cx: Interpreter, instance: Instance, passed: Arguments, *, checked: bool = False) -> None:
    if records.initialise(cx, instance, passed, checked):
        return
    if member := classes.users_member(cx, instance.cls, "__init__"):
        cx.call(members.bind(cx, member, instance), passed, checked=checked)
    else:
        note_base_arguments(cx, instance, passed)


def note_base_arguments(cx: Interpreter, instance: Instance, passed: Arguments) -> None:
    """A library base's `__init__` is not followed, but the worker can run it on a shell."""
    if isinstance(contents := heap.field(cx, instance, cells.CONTENTS), Instance):
        cx.write((instance.address, cells.CONTENTS), cx.call(Class(contents.cls), passed))
    elif instance.address is not None and (passed.positional or passed.keywords):
        cx.write((instance.address, cells.CONSTRUCTION), BaseArguments(passed))


def functions_of(member: Member | None) -> Sequence[Function]:
    value = member.value if member else None
    if isinstance(value, StaticMethod):
        value = value.function
    return declared.overloads_of(value)


def _solve(cx: Interpreter, made: Class, passed: Arguments) -> tuple[Value, ...]:
    """A generic class's type arguments, from those of its constructor."""
    if made.args or not classes.layout(cx, made.cls).parameters:
        return made.args
    found = options(as_declared(cx, made, passed))[0]
    return found.args if isinstance(found, Instance) else ()


def as_declared(cx: Interpreter, made: Class, passed: Arguments) -> Value:
    cls, layout = made.cls, classes.layout(cx, made.cls)
    if not cls.in_workspace and (immutable := records.construct_immutable(cx, made, passed, False)):
        return immutable
    creator, initialiser = (classes.lookup(cx, cls, name) for name in ("__new__", "__init__"))
    creators = functions_of(creator) if creator and not creator.owner.is_builtin("object") else []
    if creators and all(getattr(each.node, "returns", None) for each in creators):
        created = declared.call(cx, creators, passed.with_first(made))
        is_final = (
            initialiser is None
            or creator is None
            or layout.mro.index(initialiser.owner) > layout.mro.index(creator.owner)
        )
        instances = [each for each in options(created or NEVER) if isinstance(each, Instance)]
        if created and instances and (is_final or any(each.cls is not cls for each in instances)):
            return declared.complete(cx, created, {}) if not made.args else Instance(cls, made.args)
    template = Instance(cls, made.args or layout.parameters)
    if not layout.parameters or made.args:
        _visit_callbacks(cx, functions_of(initialiser), passed.with_first(template))
        return template
    if (solution := records.solve(cx, cls, passed)) is not None:
        return declared.complete(cx, template, solution)
    chosen = declared.choose(
        cx, functions_of(initialiser), passed.with_first(Instance(cls, layout.parameters))
    )
    return join([_initialised(cx, template, each) for each in chosen[:1]] or [Instance(cls)])


def _visit_callbacks(cx: Interpreter, overloads: Sequence[Function], passed: Arguments) -> None:
    if any(isinstance(each, Function) and not each.frame.in_library for each in passed.values()):
        declared.choose(cx, overloads, passed)


def _initialised(cx: Interpreter, template: Instance, found: declared.Attempt) -> Value:
    """An overload such as `self: dict[str, V]` fixes some arguments itself."""
    first = arguments.formals(found.function.node)[0]
    stated = declared.parameter_type(cx, found.function, first)
    shape = stated if isinstance(stated, Instance) and stated.cls is template.cls else template
    solved = {  # The template's own variables say nothing.
        key: union(each for each in options(value) if each not in template.args)
        for key, value in found.solution.items()
        if key is not SELF and value not in template.args
    }
    return declared.complete(cx, shape, solved)
