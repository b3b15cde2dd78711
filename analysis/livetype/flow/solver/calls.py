"""Link a call to whatever reaches it as the callee: arguments flow in, and the result flows out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from livetype.flow import terms
from livetype.flow.forms import Key, Signature
from livetype.flow.solver import containers, library_calls, members
from livetype.flow.solver.atoms import (
    Box,
    ClassObject,
    LibraryMethod,
    LibraryValue,
    Method,
    Object,
    OwnClass,
    Routine,
)
from livetype.flow.solver.network import CallSite, Network, Partial
from livetype.flow.solver.sets import Atom, AtomSet
from livetype.types.arguments import Arguments, Formal, assign
from livetype.values.kinds import TypeVar

# A decorator's wrapper forwards to every function that it wraps, and would mix all their arguments.
MAX_FORWARDED = 8
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


class Placing(NamedTuple):
    places: tuple[tuple[int, int, Key | None], ...]  # An argument, its parameter, and its key within that.
    unfilled: tuple[int, ...]
    fits: bool


@lru_cache(maxsize=8192)
def binding(signature: Signature, skipped: int, count: int, keywords: tuple[str, ...]) -> Placing:
    """`skipped` parameters are taken by the receiver."""
    formals = [Formal(*each) for each in signature]
    skipped = min(skipped, sum(each.kind in ("positional", "either") for each in formals))
    marks = [TypeVar(str(at)) for at in range(count)]
    first = count - len(keywords)
    found = assign(
        formals[skipped:], Arguments(tuple(marks[:first]), tuple(zip(keywords, marks[first:], strict=True)))
    )
    places: list[tuple[int, int, Key | None]] = []
    unfilled = []
    for at, formal in enumerate(formals[skipped:], skipped):
        if formal.kind in ("star", "double-star"):
            rest = enumerate(found.extra) if formal.kind == "star" else found.extra_keywords
            places += [(marks.index(mark), at, key) for key, mark in rest]  # type: ignore[arg-type]
        elif formal.name in found.given:
            places.append((marks.index(found.given[formal.name]), at, None))  # type: ignore[arg-type]
        else:
            unfilled.append(at)
    return Placing(tuple(places), tuple(unfilled), not found.problem)


def reach(net: Network, call: CallSite, callee: Atom) -> None:
    if callee in call.reached:
        return
    call.reached.append(callee)
    if type(callee) is Method:
        link(net, call, callee.function, 1)
    elif type(callee) is Routine:
        if callee.unit.kind != "overload":
            link(net, call, callee, 0)
    elif type(callee) is LibraryMethod:
        library_calls.call(net, call, callee.term, callee.holes)
    elif type(callee) is LibraryValue and callee is not net.graph.none:
        library_calls.call(net, call, callee.term, [])
    elif type(callee) is ClassObject:
        _construct(net, call, callee)
    elif type(callee) is Object:
        hooks = (net.libraries.traits(*each[1:3])[2] for each in callee.cls.library_bases)
        name = "" if callee.cls.holder("__call__") else next(filter(None, hooks), "")
        net.call_member(call, name or "__call__", callee)
    elif type(callee) is Partial:
        whole = library_calls.with_fixed(callee.call, call)
        callee.call.given[0].watch(lambda each: None if type(each) is Partial else reach(net, whole, each))


def call_method(net: Network, call: CallSite, name: str, owner: Atom) -> None:
    if isinstance(owner, Object | ClassObject) and owner.cls.library_bases and not owner.cls.holder(name):
        note_use(call.caller, owner.cls)
        for base in owner.cls.library_bases:
            if (relay := net.libraries.relay(*base[1:3], name)) and (holder := owner.cls.holder(relay)):
                holder.namespace[relay].watch(partial(_relay, net, call))
    is_optional = name == "__iadd__" and not (type(owner) is Object and owner.cls.holder(name))
    if not containers.call_method(net, call, name, owner) and not is_optional:
        if name in ("__enter__", "__aenter__") and type(owner) is Box and owner.kind[0] == "contextlib":
            owner.slots[0].into(call.target)
        else:
            net.call_member(call, name, owner)


def _relay(net: Network, call: CallSite, callee: Atom) -> None:
    if type(callee) is Routine:
        has_context = len(callee.unit.signature) > len(call.given) or call.star is not None
        link(net, call, callee, int(has_context))


def link(net: Network, call: CallSite, function: Routine, skipped: int) -> None:
    unit, given, target = function.unit, call.given, call.target
    places, unfilled, fits = binding(unit.signature, skipped, len(given), call.keywords)
    is_spread = call.star is not None or call.double_star is not None
    if not fits and not is_spread:
        call.misfits = True
        if not unit.decorators:  # It is not the function that is called.
            return
    call.is_followed = True
    call.fits |= fits
    if call.caller is not None and not call.caller.callees.get(function):
        call.caller.callees[function] = 0 if net.graph.is_guessing else call.line
    if call.star and call.double_star and len(call.reached) > MAX_FORWARDED:
        return
    for argument, parameter, key in places:
        if key is None and function.inlets[parameter] is not None:
            function.arguments.setdefault(parameter, []).append(given[argument])
        given[argument].into(
            function.inlets[parameter] if key is None else function.spills[parameter].at(key)
        )
    if skipped and function.owner is None and function.inlets and call.receiver is not None:
        call.receiver.into(function.inlets[0])
    if call.star is not None:
        extra = sum(type(key) is int for _, _, key in places)
        ordered = [at for at in unfilled if unit.signature[at][1] != "keyword"]
        call.star.watch(partial(_spread, net, function, ordered, extra))
    if call.double_star is not None:
        call.double_star.watch(partial(_spread_keywords, function, unfilled))
    if target is not None:
        function.result.into(target)
        for parameter in () if function.is_sealed else unit.passes:
            passed = [given[argument] for argument, at, key in places if at == parameter and key is None]
            passed += [call.receiver] if parameter < skipped and call.receiver else []
            (passed[0] if passed else function.file.nodes[unit.parameters[parameter]]).into(target)


def _spill(function: Routine, kind: str) -> Box | None:
    return next((box for at, box in function.spills.items() if function.unit.signature[at][1] == kind), None)


def _spread(net: Network, function: Routine, ordered: Sequence[int], extra: int, source: Atom) -> None:
    rest = _spill(function, "star")

    def place(key: Key, node: AtomSet) -> None:
        if type(key) is int and 0 <= key < len(ordered):
            node.into(function.inlets[ordered[key]])
        elif rest is not None:  # A function that adds to its arguments and calls itself has no last one.
            is_plain = type(key) is int and not extra
            node.into(rest.at(key - len(ordered)) if is_plain else rest.loose)  # type: ignore[operator]

    if type(source) is Box and source.has_keys and len(source.slots) == 1:
        source.follow(place)
        loose: AtomSet | None = source.loose
    else:
        loose = net.element(source)
    if loose is not None:
        for at in ordered:
            loose.into(None if function.unit.signature[at][2] else function.inlets[at])
        loose.into(rest.loose if rest else None)


def _spread_keywords(function: Routine, unfilled: Sequence[int], source: Atom) -> None:
    rest, signature = _spill(function, "double-star"), function.unit.signature

    def place(key: Key, node: AtomSet) -> None:
        at = next((at for at, each in enumerate(signature) if each[0] == key), None)
        node.into(function.inlets[at] if at in unfilled else rest.at(key) if rest and at is None else None)  # type: ignore[index]

    if type(source) is Box and len(source.slots) == 2:
        source.follow(place)
        source.loose.into(rest.loose if rest else None)


def _construct(net: Network, call: CallSite, made: ClassObject) -> None:
    cls = made.cls
    if call.target is not None:
        call.target.take(made.instance)
    note_use(call.caller, cls)
    making = CallSite(
        call.caller, None, call.given, call.keywords, call.star, call.double_star, line=call.line
    )
    for name in ("__new__", "__init__"):
        if holder := cls.holder(name):
            for each in holder.namespace[name].atoms:
                if type(each) is Routine and each.unit.kind != "overload":
                    link(net, making, each, 1)
    if not cls.holder("__init__") and not cls.holder("__new__"):
        _fill_record(net, making, cls)
    call.misfits |= making.misfits
    call.fits |= not making.misfits
    call.is_followed |= making.is_followed


def note_use(function: Routine | None, cls: OwnClass) -> None:
    """The language or a library may call any method of a class that the function uses."""
    if function is not None:
        for method in (each for ancestor in cls.mro for each in ancestor.methods):
            if cls.library_bases or cls.is_open or method.unit.name.endswith("__"):
                function.callees.setdefault(method, 0)


def _fill_record(net: Network, call: CallSite, cls: OwnClass) -> None:
    names = list(dict.fromkeys(name for each in reversed(cls.mro) for name in each.form.record))
    count = len(call.given) - len(call.keywords)
    if cls.contents is not None and not names:
        return containers.add_all(net, call, cls.contents)
    call.misfits = bool(
        names or (call.given and not cls.library_bases)
    )  # Only a run can tell which fields have defaults.
    for name, node in (
        zip([*names[:count], *call.keywords], call.given, strict=False) if count <= len(names) else ()
    ):
        node.into(members.field(net, cls, name))
    return None


def operate(net: Network, call: CallSite, name: str, in_place: bool, left: Atom) -> None:
    assert call.target is not None
    is_plain = type(left) is not LibraryValue or not net.libraries.computes(terms.package_of(left.term))
    if name in _COMPARISONS and is_plain:
        call.target.take(net.foreign(terms.built_in("bool")))
    elif type(left) is Object:
        name = name.rstrip("_")
        net.call_member(
            call, f"__i{name}__" if in_place and left.cls.holder(f"__i{name}__") else f"__{name}__", left
        )
    elif type(left) is Box and call.given and left.kind[1] in ("list", "tuple", "set", "dict"):
        containers.concatenate(net, call, left)
    elif type(left) is LibraryValue and left.term[0] == terms.OPAQUE:
        call.target.take(left)
    elif type(left) is LibraryValue and left.term[0] == terms.OBJECT and left is not net.graph.none:
        library_calls.operate(net, call, name, left)
