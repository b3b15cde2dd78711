"""Attributes that methods assign to `self`, for an object whose making was not seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import gast

from livetype.index.reading import uses_of
from livetype.interp import budgets, cells, class_bodies, escapes, guesses, heap, tabled
from livetype.interp.interpreter import Interpreter
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import flatten, walk
from livetype.types import arguments, classes, declared, generics, type_expressions
from livetype.types.frames import source_of_frame
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    GUESSED,
    NEVER,
    UNKNOWN,
    Annotation,
    ClassInfo,
    Frame,
    Function,
    Instance,
    TypeVar,
    Unknown,
    Value,
    Why,
    has_unknown,
    is_none,
    options,
)

_SET_BY_NAME = frozenset({"setattr", "__setattr__", "__dict__", "vars"})
MAX_SITES = 3  # Later assignments seldom add a class.
MAX_NESTED_SITES = 3  # Attributes that are made from each other would be tried in every order.


@dataclass(frozen=True, slots=True)
class Site:
    method: gast.FunctionDef | gast.AsyncFunctionDef
    target: gast.Attribute
    value: gast.expr | None
    annotation: gast.expr | None


def member_chunks(cx: Interpreter, cls: ClassInfo) -> list[Chunk]:
    node = class_bodies.node_of(cx, cls)
    if node is None:
        return []
    return [each for each in node.body if isinstance(each, Chunk)] or [node.chunk]


def note_members(cx: Interpreter, cls: ClassInfo) -> None:
    """Index a workspace class, so that an edit to one method disturbs only those who asked about it."""
    assert cls.frame is not None
    chunks = member_chunks(cx, cls)
    assigners: dict[str, list[Chunk]] = {}
    for chunk in chunks:
        stored, sets_by_name = _stored_by(chunk)
        for name in stored:
            assigners.setdefault(name, []).append(chunk)
        if sets_by_name:
            cx.write((cls.frame, cells.SETS_BY_NAME), cells.SET)
    for name, listed in assigners.items():
        cx.write((cls.frame, cells.assigners(name)), tuple(listed))
    escapes.note_changing_methods(cx, cls.frame, chunks)


def _assigners(cx: Interpreter, cls: ClassInfo, name: str) -> Sequence[Chunk]:
    if cls.frame is None or source_of_frame(cls.frame).is_stub:
        return ()
    if cls.frame.home is not None:
        return cx.read((cls.frame, cells.assigners(name))) or ()
    return [each for each in member_chunks(cx, cls) if f".{name}" in each.text]


@per_chunk
def _stored_by(member: Chunk) -> tuple[list[str], bool]:
    """The attributes that it assigns, and whether it may also set some by a computed name."""
    uses = uses_of(member)
    registers = any(each.startswith(("register_", "add_")) for each in uses.calls) and "self" in uses.reads
    return uses.stored_on("self", "cls"), registers or uses.mentions(_SET_BY_NAME)


def assigned_names(cx: Interpreter, cls: ClassInfo) -> list[str]:
    if cls.frame is None or source_of_frame(cls.frame).is_stub:
        return []
    likely = (each for each in member_chunks(cx, cls) if "self" in each.text or "cls" in each.text)
    return [name for chunk in likely for name in uses_of(chunk).stored_on("self", "cls")]


def sites(cx: Interpreter, cls: ClassInfo, name: str) -> Iterator[Site]:
    for chunk in _assigners(cx, cls, name):
        if (sites, name) not in chunk.memo:
            chunk.memo[sites, name] = list(_sites_in_chunk(chunk, name))
        yield from chunk.memo[sites, name]


def _sites_in_chunk(chunk: Chunk, name: str) -> Iterator[Site]:
    if not any(each.endswith(f".{name}") for each in uses_of(chunk).stores):
        return
    for method in flatten([chunk]):
        if isinstance(method, gast.FunctionDef | gast.AsyncFunctionDef) and arguments.formals(method):
            for node in walk(method):
                if isinstance(node, gast.Assign | gast.AnnAssign):
                    yield from _sites_in(method, node, arguments.formals(method)[0].name, name)


def _sites_in(
    method: gast.FunctionDef | gast.AsyncFunctionDef,
    node: gast.Assign | gast.AnnAssign,
    receiver: str,
    name: str,
) -> Iterator[Site]:
    for target in node.targets if isinstance(node, gast.Assign) else [node.target]:
        for each in target.elts if isinstance(target, gast.Tuple) else [target]:
            if (
                isinstance(each, gast.Attribute)
                and each.attr == name
                and getattr(each.value, "id", "") == receiver
            ):
                yield Site(
                    method, each, node.value if each is target else None, getattr(node, "annotation", None)
                )


def declared_type(cx: Interpreter, cls: ClassInfo, name: str) -> Value | None:
    """From `self.name: Type`."""
    for site in sites(cx, cls, name):
        if site.annotation is not None and cls.frame and type_expressions.declares_a_type(site.annotation):
            return cx.resolve(Annotation(site.annotation, cls.frame))
    return None


def sets_by_name(cx: Interpreter, cls: ClassInfo) -> bool:
    """Whether its methods may give an instance attributes that no assignment spells."""
    mro = classes.layout(cx, cls).mro
    return any(cx.read((each.frame, cells.SETS_BY_NAME)) for each in mro if each.in_workspace)


def of_any_instance(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    """For a workspace class: the attribute of an instance that is made up for the purpose."""
    mro = [each for each in classes.layout(cx, owner.cls).mro if each.in_workspace]
    holder = next((each for each in mro if next(sites(cx, each, name), None)), None)
    if holder is None and not sets_by_name(cx, owner.cls):
        return None
    value = declared_type(cx, holder, name) if holder else None
    if holder and (solved := _by_type_arguments(cx, owner, holder, value, name)):
        return solved
    if (value is None or has_unknown(value)) and (stored := tabled.field(cx, owner, name)):
        return stored
    if tabled.depth(cx) is tabled.Depth.BODY:
        return value or (Unknown(Why.BUDGET) if holder else None)
    if (value is None or has_unknown(value)) and not budgets.is_far(cx):
        value = heap.field(cx, cx.prototype(owner.cls), name) or value
    if holder is None:
        return value
    value = value or _from_sites(cx, holder, name)
    if has_unknown(value) and (example := cx.read((cx.home, cells.example(owner.cls)))):
        known = [each for each in options(value) if not isinstance(each, Unknown)]
        value = join([*known, heap.detach(cx, heap.field(cx, example, name) or UNKNOWN)])
    return generics.substitute(without_constants(value), generics.solution_for(cx, owner, holder))


def _by_type_arguments(
    cx: Interpreter, owner: Instance, holder: ClassInfo, stated: Value | None, name: str
) -> Value | None:
    """The tables have one row for all objects of a generic class, whatever their arguments."""
    solution = generics.solution_for(cx, owner, holder)
    if not solution or any(isinstance(each, Unknown | TypeVar) for each in solution.values()):
        return None
    value = stated or join(_as_parameter(cx, holder, each) for each in sites(cx, holder, name))
    is_solved = generics.is_generic(value) and not has_unknown(value)
    return generics.substitute(value, solution) if is_solved else None


def _as_parameter(cx: Interpreter, cls: ClassInfo, site: Site) -> Value:
    """The declared type of the parameter that is stored, if one is."""
    assert cls.frame is not None
    stored = site.value.id if isinstance(site.value, gast.Name) else ""
    formal = next((each for each in arguments.formals(site.method) if each.name == stored), None)
    if formal is None or formal.kind in ("star", "double-star"):
        return UNKNOWN
    return declared.parameter_type(cx, Function(site.method, cls.frame), formal)


def of_subclasses(cx: Interpreter, owner: Value, name: str) -> Value | None:
    """A mixin or an abstract base uses attributes that only its subclasses have."""
    if not isinstance(owner, Instance) or not owner.cls.in_workspace:
        return None
    subclasses = cx.read((cx.home, cells.subclasses(owner.cls))) or ()
    found = [value for each in subclasses if (value := cx.find_member(Instance(each), name))]
    return without_constants(join(found)) if found else None


def in_library(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    for cls in classes.layout(cx, owner.cls).mro:
        if cls.frame is not None and cls.frame.home is None and not source_of_frame(cls.frame).is_stub:
            found = cx.world.library.cached(("attribute", cls, name), lambda: _in_class(cx, cls, name), None)  # noqa: B023
            if found is not None:
                return generics.substitute(found, generics.solution_for(cx, owner, cls))
    return None


def _in_class(cx: Interpreter, cls: ClassInfo, name: str) -> Value | None:
    assert cls.frame is not None
    scratch = cx.world.scratch(cls.frame)
    value = declared_type(scratch, cls, name)
    if value is None and next(sites(scratch, cls, name), None):
        value = heap.detach(scratch, _from_sites(scratch, cls, name))
    if value is None or has_unknown(value):
        return guesses.attribute(scratch, cls, name) or value
    return value


def _from_sites(cx: Interpreter, cls: ClassInfo, name: str) -> Value:
    """Evaluate only the assigned expressions, with the methods' parameters as declared."""
    assert cls.frame is not None
    if not cx.recorder.has_room() or sum(isinstance(each, Site) for each in cx.under_way) >= MAX_NESTED_SITES:
        return Unknown(Why.BUDGET)
    values = []
    for site in list(sites(cx, cls, name))[:MAX_SITES]:
        if site.value is None or site in cx.under_way:
            continue
        method = Function(site.method, cls.frame)
        frame = Frame(
            cls.frame.tree, cx.home.tree, "function", cls.frame, f"{cls.frame.name}.{method.name}", -1
        )
        key = None if cx.under_way else (site, cls)  # Inside another, a cycle may cut it short.
        cx.under_way.add(site)
        try:
            trace = cx.recorder.run(key, None, partial(_evaluate, cx, method, frame, site.value, cls))
        finally:
            cx.under_way.discard(site)
        values.append(without_constants(trace.result))
    known = [each for value in values for each in options(value) if not isinstance(each, Unknown)]
    is_complete = len(known) == sum(len(options(value)) for value in values) and not all(map(is_none, known))
    return join([*known, NEVER if is_complete else UNKNOWN])


def _evaluate(cx: Interpreter, method: Function, frame: Frame, value: gast.expr, cls: ClassInfo) -> Value:
    receiver, *others = arguments.formals(method.node)
    mentioned = {each.id for each in walk(value) if isinstance(each, gast.Name)}
    cx.write((frame, receiver.name), Instance(cls, classes.layout(cx, cls).parameters))
    for formal in others:
        if formal.name in mentioned:
            given = cx.declared_parameter(method, formal)
            if frame.in_library and formal.annotation is None and isinstance(given, Instance):
                given = given if is_none(given) else Instance(given.cls, given.args, GUESSED)  # A default's.
            cx.write((frame, formal.name), given)
    with cx.inside(frame):
        return cx.evaluate(value)
