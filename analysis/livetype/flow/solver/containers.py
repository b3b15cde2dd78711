"""Putting values into containers, and taking them out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from livetype.flow import terms
from livetype.flow.forms import KEY_CLASSES, Key
from livetype.flow.solver.atoms import Box, ClassObject, Holder, LibraryValue, Object
from livetype.flow.solver.network import MUTABLE, CallSite, Network
from livetype.flow.solver.sets import Atom, AtomSet

_ELEMENT = "the element"  # Kept among an atom's members.
_ADD_ONE = {"append": 0, "appendleft": 0, "add": 0, "put": 0, "put_nowait": 0, "insert": 1}  # By position.
_ADD_ALL = ("extend", "extendleft", "update", "__iadd__")
_SEQUENCES = ("list", "tuple", "deque")


def display(net: Network, name: str, items: Sequence[tuple[Key | None, AtomSet, AtomSet]]) -> Box:
    has_keys = bool(items) and items[0][0] is not None
    box = net.box(name, has_keys=has_keys, length=len(items) if has_keys and name != "dict" else None)
    for key, index, held in items:
        if box.length is not None and key is not None:
            box.keyed[key] = held  # Nothing is stored by position later, so the set can be shared.
            held.into(box.slots[-1])
        else:
            _put(box, key, index, held)
    return box


def _put(box: Box, key: Key | None, index: AtomSet | None, held: AtomSet) -> None:
    is_mapping = len(box.slots) == 2
    held.into(box.at(key) if is_mapping and box.has_keys and type(key) is str else box.loose)
    if is_mapping and index is not None:
        index.into(box.slots[0])


def _contents(atom: Atom, method: str) -> Atom:
    """For an instance of a user's subclass of a container, the container."""
    if type(atom) is Object and atom.cls.contents and not atom.cls.holder(method):
        return atom.cls.contents
    return atom


def put(net: Network, call: CallSite, key: Key | None, owner: Atom) -> None:
    owner = _contents(owner, "__setitem__")
    if type(owner) is Box and owner.kind[1] != "tuple":
        index, held = call.given
        if net.foreign(terms.built_in("slice")) in index.atoms:
            net.elements_into(held, owner.loose)
        else:
            _put(owner, key, index, held)
    elif type(owner) is Object:
        _index(net, call, "__setitem__", owner)


def _index(net: Network, call: CallSite, method: str, owner: Atom) -> None:
    """The user's method may have a copy for the key's class."""
    holder = owner.cls.holder(method) if type(owner) is Object else None
    if holder is None or f"{method} str" not in holder.namespace:
        return net.call_member(call, method, owner)

    def with_key(key: Atom) -> None:
        name = key.term[2] if type(key) is LibraryValue else ""
        net.call_member(call, f"{method} {name}" if name in KEY_CLASSES else method, owner)

    return call.given[0].watch(with_key)


def read(box: Box, key: Key | None, target: AtomSet | None) -> None:
    if type(key) is int and (key < 0 or len(box.slots) > 1):
        key = None if box.length is None else key + box.length
    if key is None or not box.has_keys:
        box.slots[-1].into(target)
    else:
        box.at(key).into(target)
        box.loose.into(target)


def item(net: Network, call: CallSite, key: Key | None, owner: Atom) -> None:
    owner = _contents(owner, "__getitem__")
    if type(owner) is Box and (owner.kind[1] in _SEQUENCES or _is_mapping(owner)):
        if net.foreign(terms.built_in("slice")) in call.given[0].atoms and call.target:
            call.target.take(owner)
        else:
            read(owner, key, call.target)
    elif type(owner) is ClassObject and call.target:
        call.target.take(owner.cls.exact if "enum:Enum" in net.library_lineage(owner.cls) else owner)
    elif type(owner) is LibraryValue and owner.term[0] == terms.CLASS and call.target:
        call.target.take(owner)
    else:
        _index(net, call, "__getitem__", owner)


def _is_mapping(box: Box) -> bool:
    return len(box.slots) == 2 and box.kind[1] in MUTABLE


def part(net: Network, call: CallSite, owner: Atom) -> None:
    """A slice."""
    assert call.target is not None
    owner = _contents(owner, "__getitem__")
    if type(owner) is not Box:
        _index(net, call, "__getitem__", owner)
    elif not owner.has_keys:
        call.target.take(owner)
    elif owner.kind[1] in ("list", "tuple"):
        made = _made_by(net, call, owner.kind[1])
        owner.slots[-1].into(made.loose)
        call.target.take(made)


def _made_by(net: Network, call: CallSite, name: str) -> Box:
    call.boxes = {} if call.boxes is None else call.boxes
    return call.boxes.get(name) or call.boxes.setdefault(name, net.box(name))


def element(net: Network, iterable: Atom) -> AtomSet | None:
    iterable = _contents(iterable, "__iter__")
    if not isinstance(iterable, Holder):
        return None
    if type(iterable) is Box and (
        iterable.kind[1] in MUTABLE or iterable.kind[1] in ("tuple", "AsyncIterator")
    ):
        return iterable.slots[0]
    if _ELEMENT not in iterable.members:
        found = iterable.members[_ELEMENT] = net.node()
        if isinstance(iterable, Box | LibraryValue):
            net.fill(found, net.libraries.element(iterable.term), getattr(iterable, "slots", ()), {})
        elif type(iterable) is ClassObject and "enum:Enum" in net.library_lineage(iterable.cls):
            found.take(iterable.cls.exact)
        elif type(iterable) is Object and iterable.cls.holder("__getitem__") and not is_iterable(iterable):
            position = net.node(net.foreign(terms.built_in("int")))
            net.call_member(CallSite(None, found, [position]), "__getitem__", iterable)
        elif type(iterable) is Object:
            iterators = net.node()
            for name in ("__iter__", "__aiter__"):
                net.call_member(CallSite(None, iterators), name, iterable)
            iterators.watch(partial(_following, net, found))
    return iterable.members[_ELEMENT]


def is_iterable(owner: Object) -> bool:
    return any("__iter__" in each.namespace for each in owner.related)


def _following(net: Network, target: AtomSet, iterator: Atom) -> None:
    if type(iterator) is Object:
        net.call_member(CallSite(None, target), "__next__", iterator)
    elif (found := element(net, iterator)) is not None:
        found.into(target)


def unpack(net: Network, targets: Sequence[AtomSet], star: int | None, source: Atom) -> None:
    if (
        type(source) is Object
        and source.cls.form.record
        and "builtins:tuple" in net.library_lineage(source.cls)
    ):
        for name, target in zip(source.cls.form.record, targets, strict=False):
            if found := net.member(source, name):
                found.into(target)
    elif type(source) is Box and source.has_keys and len(source.slots) == 1:
        if source.length in (None, len(targets)) or star is not None or source.kind[1] == "list":
            for at, target in enumerate(targets):
                read(
                    source,
                    at if star is None or at < star else None if at == star else at - len(targets),
                    target,
                )
    elif (found := element(net, source)) is not None:
        for target in targets:
            found.into(target)


def call_method(net: Network, call: CallSite, name: str, owner: Atom) -> bool:
    """The methods that add to a container, or read it by key. False for any other."""
    box = _contents(owner, name)
    if type(box) is not Box or box.kind[1] not in MUTABLE:
        return False
    given, key = call.given, _first_literal(call)
    if name in _ADD_ONE and len(given) > _ADD_ONE[name]:
        given[_ADD_ONE[name]].into(box.loose)
    elif name in _ADD_ALL and (given or call.double_star):
        add_all(net, call, box)
    elif name in ("get", "pop", "setdefault", "__setitem__") and _is_mapping(box) and 1 <= len(given) <= 2:
        read(box, key, call.target)
        for default in given[1:]:
            default.into(call.target)
            if "set" in name:
                _put(box, key, given[0], default)
        if name == "get" and len(given) == 1 and call.target:
            call.target.take(net.graph.none)
    elif name == "copy" and call.target:
        call.target.take(box)
    else:
        return False
    return True


def _first_literal(call: CallSite) -> str | None:
    return next((value for at, value in call.literals if at == 0 and isinstance(value, str)), None)


def add_all(net: Network, call: CallSite, box: Box) -> None:
    """As `update` and `extend` do."""
    count = len(call.given) - len(call.keywords)
    for source in [*call.given[:count], *filter(None, [call.double_star])]:
        if len(box.slots) == 1:
            net.elements_into(source, box.loose)
        else:
            source.watch(partial(_add_entries, net, box))
    for key, held in zip(call.keywords, call.given[count:], strict=True):
        _put(box, key, net.node(net.foreign(terms.built_in("str"))), held)


def _add_entries(net: Network, box: Box, source: Atom) -> None:
    source = _contents(source, "keys")
    if type(source) is Box and _is_mapping(source):
        box.absorb(source)
    elif (pairs := element(net, source)) is not None:
        pairs.watch(partial(unpack, net, [box.slots[0], box.loose], None))


def make_dict(net: Network, call: CallSite) -> None:
    if call.target is not None:
        add_all(net, call, made := _made_by(net, call, "dict"))
        call.target.take(made)


def concatenate(net: Network, call: CallSite, box: Box) -> None:
    """What an operator gives holds what its operands hold."""
    assert call.target is not None
    name = box.kind[1]
    is_new = call.boxes is None or name not in call.boxes
    made = _made_by(net, call, name)
    made.absorb(box)
    if is_new:
        call.given[0].watch(
            lambda each: made.absorb(each) if type(each) is Box and each.kind == box.kind else None
        )
    call.target.take(made)
