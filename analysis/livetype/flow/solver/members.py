"""Reading and writing attributes. A field has one set for each class that it is stored on."""

from __future__ import annotations

from functools import partial

from livetype.flow import terms
from livetype.flow.solver.atoms import (
    Box,
    ClassObject,
    Holder,
    LibraryMethod,
    LibraryValue,
    ModuleObject,
    Object,
    OwnClass,
    Property,
    Routine,
    Super,
)
from livetype.flow.solver.network import CallSite, Network
from livetype.flow.solver.sets import Atom, AtomSet
from livetype.flow.tables import STORE_MARK
from livetype.flow.terms import Term, Type


def find(net: Network, owner: Atom, name: str) -> AtomSet | None:
    if not isinstance(owner, Holder):
        return None
    found = owner.members.get(name, owner)
    if found is owner:
        if isinstance(owner, Object | ClassObject | Super):
            found = owner.members[name] = net.node()
            _of_class(net, owner, name, found) if net.are_bases_known else _early(net, owner, name, found)
        elif isinstance(owner, LibraryValue | Box):
            holes = owner.slots if isinstance(owner, Box) else []
            found = owner.members[name] = _of_library(net, owner.term, holes, name)
    return found if isinstance(found, AtomSet) else None


def _early(net: Network, owner: Object | ClassObject | Super, name: str, target: AtomSet) -> None:
    """A nested class may be another's base."""
    if type(owner) is ClassObject and name in owner.cls.namespace:
        owner.cls.namespace[name].into_if(lambda each: type(each) is ClassObject, target)
    net.awaiting_bases.append(partial(_of_class, net, owner, name, target))


def _of_library(net: Network, owner: Term, holes: list[AtomSet], name: str) -> AtomSet | None:
    found = net.libraries.member(owner, name)
    if found is None:
        return (
            library_field(net, owner, name) if owner[0] == terms.OBJECT and owner[1] != "builtins" else None
        )
    if found and found[0][0] == terms.METHOD:
        return net.node(LibraryMethod((terms.METHOD, "", name, ((owner,),)), holes))
    net.fill(target := net.node(), found, holes, {})
    if owner[0] == terms.OBJECT and terms.says_nothing(found):
        library_field(net, owner, name).into(target)
    return target


def library_field(net: Network, owner: Term, name: str) -> AtomSet:
    """What the project stores on any object of a library's class."""
    held = net.library_fields[owner[1], owner[2]]
    return held.get(name) or held.setdefault(name, net.node())


def _of_class(net: Network, owner: Object | ClassObject | Super, name: str, target: AtomSet) -> None:
    cls = owner.cls
    if name == "__class__":
        return target.take(cls.any_subclass if getattr(owner, "is_cone", True) else cls.itself)
    if name in ("__name__", "__qualname__", "__module__", "__doc__"):
        return target.take(net.foreign(terms.built_in("str")))
    if not isinstance(owner, Super) and (added := _from_plugin(net, owner, name)):
        return net.fill(target, added, (), {})
    first = cls.holder(name, isinstance(owner, Super))
    holders = [first] if first else []
    if not isinstance(owner, Super):
        if owner.is_cone and cls.descendants and name != "__init__":
            holders += [each for each in net.definers[name] if each in cls.kin and each not in cls.ancestors]
        net.readers[name].append((owner.related, target))
        for storer, stored in list(net.fields[name].items()):
            if storer in owner.related:
                stored.into(target)
    for holder in holders:
        holder.namespace[name].watch(partial(_bind, net, owner, target))
    if first is None:
        _inherited(net, owner, name, target)
    return None


def _from_plugin(net: Network, owner: Object | ClassObject, name: str) -> Type | None:
    """Such as a model's manager, or the row that a foreign key leads to."""
    cls, holder = owner.cls, owner.cls.holder(name)
    is_method = holder and any(type(each) is Routine for each in holder.namespace[name].atoms)
    if is_method or not any(net.libraries.adds_members(terms.package_of(each)) for each in cls.library_bases):
        return None
    kind = terms.OWN_OBJECT if type(owner) is Object else terms.OWN_CLASS
    return net.libraries.member((kind, cls.file.path, cls.form.name, ()), name)


def _inherited(net: Network, owner: Object | ClassObject | Super, name: str, target: AtomSet) -> None:
    cls = owner.cls
    instance = (
        owner.instance if isinstance(owner, ClassObject) else owner if isinstance(owner, Object) else cls.cone
    )
    for base in cls.library_bases:
        if isinstance(owner, ClassObject):
            found = _of_library(net, (terms.CLASS, *base[1:]), [], name)
        elif cls.contents is not None and base[1:3] == cls.contents.kind:
            found = find(net, cls.contents, name)
        elif net.libraries.member(base, name) is not None:
            found = _of_library(net, terms.hole(0, base), [net.node(instance)], name)
        else:
            continue
        if found is not None:
            return found.into(target)
    is_stored = any(name in each.form.fields for each in instance.related)
    if (
        isinstance(owner, Object)
        and not name.startswith("__")
        and not is_stored
        and cls.holder("__getattr__")
    ):
        net.call_member(CallSite(None, target), "__getattr__", owner)
    return None


def _bind(net: Network, owner: Object | ClassObject | Super, target: AtomSet, member: Atom) -> None:
    """What a class's variable is, when it is read."""
    on_class = type(owner) is ClassObject
    if type(member) is Routine:
        kind = member.unit.kind
        if kind == "property" and not on_class:
            member.result.into(target)
        elif kind not in ("setter", "deleter", "overload", "property"):
            target.take(
                member if kind == "staticmethod" or (on_class and kind != "classmethod") else member.bound
            )
    elif type(member) is Property:
        member.result.into(None if on_class else target)
    elif type(member) is Object and member.cls.holder("__get__"):
        instance = net.node(net.graph.none if on_class else owner.cls.cone)
        net.call_member(
            CallSite(None, target, [instance, net.node(owner.cls.any_subclass)]), "__get__", member
        )
    elif type(member) is not ClassObject and "enum:Enum" in net.library_lineage(owner.cls):
        target.take(owner.cls.exact)
    elif type(member) is LibraryValue and not on_class and _is_field(net, owner.cls, member):
        target.take(net.foreign((terms.OPAQUE, terms.package_of(member.term), "", ())))
    else:
        target.take(member)


def _is_field(net: Network, cls: OwnClass, member: LibraryValue) -> bool:
    """In libraries of models and forms, an instance has the field's value in its place."""
    if member.term[0] != terms.OBJECT or member.term[1] == "builtins":
        return False
    is_named_so = any(each.endswith((":Field", ":Column")) for each in net.lineage(member))
    return is_named_so or net.libraries.member(member.term, "__get__") is not None


def field(net: Network, cls: OwnClass, name: str) -> AtomSet:
    stored = net.fields[name].get(cls)
    if stored is None:
        stored = net.fields[name][cls] = net.node()
        for related, reader in net.readers[name][:]:
            if cls in related:
                stored.into(reader)
    return stored


def store(net: Network, name: str, source: AtomSet, owner: Atom) -> None:
    """With no name, it is any attribute."""
    if isinstance(owner, Object | ClassObject):
        holder = owner.cls.holder(name)
        held = holder.namespace[name].atoms if holder and type(owner) is Object else ()
        accessors = [each for each in held if type(each) is Routine and each.unit.kind == "setter"]
        for setter in accessors:
            net.reach(CallSite(None, None, [source]), setter.bound)
        descriptors = [each for each in held if type(each) is Object and each.cls.holder("__set__")]
        for descriptor in descriptors:
            net.call_member(CallSite(None, None, [net.node(owner), source]), "__set__", descriptor)
        if not name:
            net.escaped.add(owner.cls)
        elif not accessors and not descriptors:
            source.into(field(net, owner.cls, name))
    elif type(owner) is ModuleObject and owner.file and name in owner.file.form.variables:
        source.into(owner.file.nodes[owner.file.form.variables[name]])
    elif (
        type(owner) is LibraryValue and owner.term[0] == terms.OBJECT and owner.term[1] != "builtins" and name
    ):
        source.into(library_field(net, owner.term, name))
        library_field(net, owner.term, name + STORE_MARK).take(net.graph.none)


def find_named(net: Network, start: str, end: str | None, target: AtomSet, owner: Atom) -> None:
    """For `getattr`. Without `end`, `start` is the whole name."""
    names = [start]
    if end is not None:
        listed: list[str] = []
        if type(owner) is ModuleObject and owner.file:
            listed = [*owner.file.form.variables, *(owner.exports[0] if owner.exports else ())]
        elif isinstance(owner, Object | ClassObject) and (start or end):
            kin = (*owner.cls.mro, *(owner.cls.descendants if owner.is_cone else ()))
            listed = [name for each in kin for name in each.namespace]
        names = [each for each in dict.fromkeys(listed) if each.startswith(start) and each.endswith(end)]
    for name in names:
        if (found := net.member(owner, name)) is not None:
            found.into(target)
