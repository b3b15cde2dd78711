"""Reading attributes, descriptors included."""

from __future__ import annotations

from livetype.interp import (
    base_layers,
    cells,
    enums,
    heap,
    hooks,
    imports,
    instance_attributes,
    records,
    refinement,
    wrappers,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, operations, rehearsal
from livetype.types import arguments, classes, declared, generics
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import FieldSpecifier
from livetype.types.resolver import Member
from livetype.values.joins import join, union, widen
from livetype.values.kinds import (
    NEVER,
    NOT_FOUND,
    SELF,
    UNKNOWN,
    Bound,
    CallableType,
    Class,
    Foreign,
    Function,
    Instance,
    Modelled,
    Module,
    Overloaded,
    TypeVar,
    Unknown,
    Value,
    has_unknown,
    is_none,
    options,
)
from livetype.values.models import (
    BaseInitialiser,
    Descriptor,
    ManagerFunction,
    PropertyObject,
    SuperProxy,
    Wrapper,
)
from livetype.values.type_forms import ClassOf


def get(cx: Interpreter, owner: Value, name: str) -> Value:
    """Options of a union that lack the attribute are left out: the program cannot go on with them."""
    state = heap.current(cx, owner)
    if type(state) is Instance:
        return find(cx, state, name) or NOT_FOUND
    found = [value for each in options(state) if (value := find(cx, each, name)) is not None]
    if len(found) == 1:
        return found[0]
    return join(found) if found or state is NEVER else NOT_FOUND


def find(cx: Interpreter, owner: Value, name: str) -> Value | None:
    owner = heap.current(cx, owner)
    if isinstance(owner, Instance):
        if not owner.cls.in_workspace:
            return _of_library_object(cx, owner, name)
        return _from_hook(cx, owner, name, "__getattribute__") or of_user_object(cx, owner, name)
    if isinstance(owner, Module):
        return imports.attribute(cx, owner, name)
    if isinstance(owner, Class):
        return _of_class(cx, owner, name)
    if name == "__class__" and isinstance(owner, Unknown | TypeVar):
        return ClassOf(owner)
    if isinstance(owner, Unknown):
        return owner
    if isinstance(owner, TypeVar):  # The variable itself has a name, whatever it stands for.
        return cx.builtin("str") if name == "__name__" else get(cx, generics.upper_bound(cx, owner), name)
    if isinstance(owner, Modelled):
        if isinstance(owner, SuperProxy):
            return _through_super(cx, owner, name)
        if isinstance(owner, ClassOf) and isinstance(owner.instance, TypeVar):
            return get(cx, generics.class_object(generics.upper_bound(cx, owner.instance)), name)
        if (modelled := wrappers.attribute(cx, owner, name)) is not None:
            return modelled
    if len(options(owner)) != 1:
        return get(cx, owner, name)
    if isinstance(owner, Foreign) and (live := rehearsal.attribute(cx, owner, name)):
        return live
    if isinstance(owner, Function) and name == "__name__":
        return cx.read((cx.home, (owner, name))) or cx.constant(owner.name)
    instance = classes.as_instance(cx, owner)
    return cx.read((cx.home, (owner, name))) or (_of_library_object(cx, instance, name) if instance else None)


def special_method(cx: Interpreter, receiver: Value, name: str) -> Value | None:
    """Looked up on the class, as the language does."""
    if isinstance(receiver, TypeVar):
        receiver = generics.upper_bound(cx, receiver)
    if isinstance(receiver, Unknown):
        return receiver
    if len(options(receiver)) != 1:
        found = [method for each in options(receiver) if (method := special_method(cx, each, name))]
        return join(found) if found else None
    instance = classes.as_instance(cx, receiver)
    member = classes.lookup(cx, instance.cls, name) if instance else None
    if member is None or instance is None:
        may_exist = instance and not isinstance(receiver, Class) and classes.layout(cx, instance.cls).is_open
        return UNKNOWN if may_exist else None
    return bind(cx, member, receiver if isinstance(receiver, Instance | Class) else instance, as_object=True)


def declared_type(cx: Interpreter, member: Member, receiver: Value) -> Value:
    expected = cx.resolve(member.declared or UNKNOWN)
    instance = Instance(receiver.cls, receiver.args) if isinstance(receiver, Class) else receiver
    if not isinstance(instance, Instance):
        return expected
    return generics.substitute(
        expected, {SELF: widen(instance), **generics.solution_for(cx, instance, member.owner)}
    )


def bind(cx: Interpreter, member: Member, receiver: Value, *, as_object: bool = False) -> Value:
    """A class's member as seen from an instance, or from the class unless `as_object`."""
    value = member.value
    if not member.owner.in_workspace and not member.owner.is_builtin("object"):
        receiver = heap.contents(cx, receiver)
    if member.declared is not None:
        expected = declared_type(cx, member, receiver)
        is_exact = isinstance(receiver, Class) or getattr(receiver, "address", None) is not None
        is_placeholder = is_none(value) or isinstance(value, FieldSpecifier)
        if value and is_exact and not is_placeholder and not is_descriptor(cx, expected):
            value = refinement.refine(cx, expected, value)
        else:
            value = expected
    elif value is not None and (enum_member := enums.member(cx, member)):
        return enum_member
    on_class = isinstance(receiver, Class) and not as_object
    return join([_bind(cx, each, member, receiver, on_class) for each in options(value or UNKNOWN)])


def is_descriptor(cx: Interpreter, value: Value, method: str = "__get__") -> bool:
    return (
        isinstance(value, Instance)
        and value.cls.module != "builtins"
        and classes.lookup(cx, value.cls, method) is not None
    )


def _manages_an_attribute(cx: Interpreter, value: Value) -> bool:
    return is_descriptor(cx, value) or is_descriptor(cx, value, "__set__")


def _is_compiled(value: Value) -> bool:
    """Such a function does not become a method. A stub does not say, so its first parameter is the hint."""
    if not isinstance(value, Function) or value.frame.kind != "module":
        return False
    leading = [each.name for each in arguments.formals(value.node)[:1]]
    return source_of_frame(value.frame).is_stub and leading != ["self"]


def _bind(cx: Interpreter, value: Value, member: Member, receiver: Value, on_class: bool) -> Value:
    if isinstance(value, Function | Overloaded | Wrapper | ManagerFunction):
        return value if on_class or _is_compiled(value) else Bound(value, receiver)
    owner = receiver if on_class or not isinstance(receiver, Instance) else Class(receiver.cls, receiver.args)
    if isinstance(value, Descriptor):
        return value.model(cx, *value.held, member.owner, on_class)
    if isinstance(value, Modelled):
        return wrappers.bind(cx, value, None if on_class else receiver, owner)
    if isinstance(value, CallableType) and member.declared is None and not on_class:
        return Bound(value, receiver)
    if (
        member.owner.in_workspace
        and member.declared is None
        and (read := _class_variable(cx, value, on_class=on_class))
    ):
        return read
    if is_descriptor(cx, value):
        with cx.guarded():
            found = cx.special(value, "__get__", cx.none if on_class else receiver, owner) or UNKNOWN
        is_data = has_unknown(found) or is_descriptor(cx, value, "__set__")
        if on_class or not isinstance(value, Instance) or not is_data:
            return found
        # The test for a class may have been left open, and on a class it gives itself.
        others = [each for each in options(found) if getattr(each, "cls", None) is not value.cls]
        return union(others) if others else UNKNOWN
    # With `__set__` alone, it keeps the real value in the object's dictionary.
    return UNKNOWN if not on_class and is_descriptor(cx, value, "__set__") else value


def takes_stores(cx: Interpreter, member: Member | None) -> bool:
    """Whether it is a data descriptor, which comes before the object's own fields."""
    value = member.value if member else None
    if isinstance(value, Modelled):
        return isinstance(value, PropertyObject) and not value.is_cached
    return value is not None and is_descriptor(cx, value, "__set__")


def default_of(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    member = classes.users_member(cx, owner.cls, name)
    if member and isinstance(member.value, Function):
        return Bound(member.value, owner)
    if member and isinstance(member.value, Class):
        return member.value
    if member is None or not isinstance(member.value, Instance) or _manages_an_attribute(cx, member.value):
        return None
    is_column = member.declared is None and _class_variable(cx, member.value, on_class=False)
    return None if is_column else member.value


def of_user_object(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    member = classes.lookup(cx, owner.cls, name)
    held = heap.field(cx, owner, name)
    if held is not None and not takes_stores(cx, member):
        return held
    if modelled := _built_in_attribute(cx, owner, name) or hooks.attribute(cx, owner, name):
        return modelled
    is_plain_value = member is None or (
        member.declared is None
        and isinstance(member.value, Instance)
        and not _manages_an_attribute(cx, member.value)
    )
    if (
        owner.address is None
        and is_plain_value
        and (learnt := instance_attributes.of_any_instance(cx, owner, name))
    ):
        return learnt
    if member is not None:
        value = bind(cx, member, owner)
        if wrappers.is_cached_property(member.value) and not has_unknown(value):
            heap.set_field(cx, owner, name, value)
        if member.owner.in_workspace or isinstance(value, Bound):
            return value
        # What a library base made of its arguments is more exact than its declaration. A flag may change.
        is_made = heap.field(cx, owner, cells.CONSTRUCTION) is not None and value is not cx.builtin("bool")
        if not is_made and not declared.is_vague(value):
            return value
        return rehearsal.attribute(cx, owner, name) or value
    return (
        instance_attributes.of_any_instance(cx, owner, name)
        or records.class_attribute(cx, owner.cls, name)
        or _from_hook(cx, owner, name)
        or rehearsal.attribute(cx, owner, name)
        or instance_attributes.in_library(cx, owner, name)
        or _from_hook(cx, owner, name, in_workspace=False)
    )


def _built_in_attribute(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    if name == "__class__":
        return Class(owner.cls, owner.args)
    if name == "__dict__" and owner.address is not None:
        return own_dictionary(cx, owner)
    return enums.attribute(cx, owner, name) or records.attribute(cx, owner, name)


def own_dictionary(cx: Interpreter, owner: Instance) -> Value:
    pairs = [
        (cx.constant(name), value)
        for name in heap.field_names(cx, owner)
        if (value := heap.field(cx, owner, name))
    ]
    view = heap.new_mapping(cx, pairs, exact=not owner.cls.in_workspace)
    cx.write((view.address, cells.OWNER), owner)
    return view


def _from_hook(
    cx: Interpreter, owner: Instance, name: str, method: str = "__getattr__", *, in_workspace: bool = True
) -> Value | None:
    hook = classes.lookup(cx, owner.cls, method)
    if hook is None or hook.owner.in_workspace != in_workspace or name.startswith("__"):
        return None
    found = cx.call_hook(bind(cx, hook, owner), name)
    return None if found is NOT_FOUND else found


def _of_library_object(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    found = heap.field(cx, owner, name) or hooks.attribute(cx, owner, name)
    if found is None and operations.is_live_operand(cx, owner):
        found = rehearsal.attribute(cx, owner, name)
        if found is not None and not operations.is_guess(cx, found):
            return found
        stated = _as_declared(cx, owner, name)
        if owner.detail is None and stated and found and _is_a_special_case(cx, found, stated):
            return stated
        return stated if found is None else operations.reconcile(cx, found, stated or UNKNOWN)
    return found or _as_declared(cx, owner, name)


def _is_a_special_case(cx: Interpreter, seen: Value, stated: Value) -> bool:
    """A stand-in's attribute is of some subclass of the declared one. The real object's may be of another."""
    state = heap.current(cx, seen)
    if not isinstance(state, Instance) or not isinstance(stated, Instance) or state.cls is stated.cls:
        return False
    is_described = classes.is_third_party(stated.cls) and not cx.plugins.named(stated.cls.package).computes
    return is_described and classes.is_instance(cx, state, stated.cls)


def _as_declared(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    if (modelled := _built_in_attribute(cx, owner, name)) is not None:
        return modelled
    member = classes.lookup(cx, owner.cls, name)
    value = bind(cx, member, owner) if member else None
    if value is None or isinstance(value, Unknown):
        value = instance_attributes.in_library(cx, owner, name) or value
    return value or _from_hook(cx, owner, name, in_workspace=False)


def declaration_of(cx: Interpreter, function: Foreign) -> Value | None:
    """The stub or source behind a live function."""
    with cx.inside(cx.frame, static=True):
        found = find(cx, function.owner, function.name) if function.owner else None
    if found is None or isinstance(found, Unknown):
        module, _, qualname = function.observed.fact.name.partition(":")
        found = observation.declaration_named(cx, module, qualname)
        is_method = isinstance(found, Function | Overloaded) and "." in qualname
        if found and is_method and isinstance(function.owner, Instance):
            return Bound(found, function.owner)
    return found


def _of_class(cx: Interpreter, owner: Class, name: str) -> Value | None:
    cls = owner.cls
    if name == "__name__":
        return cx.constant(cls.name)
    if modelled := hooks.attribute(cx, owner, name):
        return modelled
    if (
        cx.is_live
        and classes.is_third_party(cls)
        and not owner.args
        and (live := rehearsal.attribute(cx, owner, name))
    ):
        return _of_any_subclass(cx, owner, name, live)
    member = classes.lookup(cx, cls, name)
    if member is not None:
        return bind(cx, member, owner)
    if added := records.class_attribute(cx, cls, name):
        return added
    instance = classes.as_instance(cx, owner)
    if instance and (inherited := classes.lookup(cx, instance.cls, name)):
        return bind(cx, inherited, owner, as_object=True)
    base = classes.library_base(cx, cls) if cls.in_workspace else None
    return rehearsal.attribute(cx, base, name) if base else None


def _of_any_subclass(cx: Interpreter, owner: Class, name: str, live: Value) -> Value:
    """A base's own dict or list is often empty, and its declaration says what a subclass puts there."""
    state = heap.current(cx, live)
    is_bare = isinstance(state, Instance) and state.cls.is_builtin("dict", "list", "set")
    member = classes.lookup(cx, owner.cls, name) if is_bare else None
    stated = bind(cx, member, owner) if member else UNKNOWN
    return stated if isinstance(state, Instance) and refinement.adds_arguments(cx, stated, state) else live


def _through_super(cx: Interpreter, proxy: SuperProxy, name: str) -> Value | None:
    after, receiver = proxy.after, proxy.receiver
    if not isinstance(receiver, Instance | Class):
        receiver = Instance(after)
    is_metaclass = isinstance(receiver, Class) and not classes.is_subclass(cx, receiver.cls, after)
    member = classes.lookup(cx, after if is_metaclass else receiver.cls, name, after)
    if name == "__init__" and isinstance(receiver, Instance) and not (member and member.owner.in_workspace):
        return BaseInitialiser(receiver)
    if member is None:
        return None
    if not member.owner.in_workspace and (layer := base_layers.for_call_method(cx, receiver, name)):
        return layer
    if name == "__new__" and not member.owner.in_workspace:
        modelled = cx.class_named("builtins", "type" if "type" in member.owner.name.lower() else "object")
        member = classes.lookup(cx, modelled, name) or member
    return bind(cx, member, receiver, as_object=is_metaclass and name != "__new__")


def own_method(cx: Interpreter, instance: Instance, name: str) -> Value | None:
    """The method, if it is workspace code that defines it."""
    member = classes.users_member(cx, instance.cls, name)
    return bind(cx, member, instance) if member else None


def call_method(cx: Interpreter, instance: Instance) -> Value | None:
    """The method that calling the object comes down to."""
    for plugin in (
        () if classes.users_member(cx, instance.cls, "__call__") else hooks.of_class(cx, instance.cls)
    ):
        is_layer = plugin.call_method and classes.derives_from(cx, instance.cls, *plugin.networks)
        member = classes.lookup(cx, instance.cls, plugin.call_method) if is_layer else None
        if member and classes.label_of(member.owner) not in plugin.networks:
            return bind(cx, member, instance)
    return special_method(cx, instance, "__call__")


def _class_variable(cx: Interpreter, value: Value, *, on_class: bool) -> Value | None:
    """What a library's object in the body of a user's class is read back as, if not as itself."""
    if not isinstance(value, Instance) or not (plugins := hooks.of_class(cx, value.cls)):
        return None
    for plugin in plugins:
        if found := plugin.class_variable(cx, value, on_class=on_class):
            return found
    # In most libraries of models and forms, a metaclass takes the field away and an instance has its value.
    is_field = classes.is_third_party(value.cls) and any(
        each.name == "Field" for each in classes.layout(cx, value.cls).mro
    )
    return UNKNOWN if is_field and not on_class and not classes.lookup(cx, value.cls, "__get__") else None
