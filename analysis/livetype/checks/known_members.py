"""How sure it is that a value lacks a member, and which members it has."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator

import gast

from livetype.checks import library_changes
from livetype.checks.evidence import Evidence, facts_on_the_way, files_naming, imported_by, sites
from livetype.index.facts import Facts, Uses
from livetype.index.reading import facts_of_tree, uses_of
from livetype.interp import cells, enums, heap, hooks, instance_attributes, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.plugins import conventions
from livetype.program.program import Program
from livetype.project.sources import source_of
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import walk
from livetype.syntax.tree import Tree
from livetype.types import classes
from livetype.types.declarations import last_name
from livetype.types.frames import source_of_frame
from livetype.values.kinds import (
    Class,
    ClassInfo,
    Const,
    Instance,
    Items,
    Observed,
    fact_of,
    is_uncertain,
    tensor_of,
)

_BY_NAME = frozenset({"setattr", "__setattr__", "__dict__", "vars"})
_TAKE_NAMES = _BY_NAME | {"patch", "hasattr", "getattr", "type"} | conventions.MEMBER_ADDERS
_PLAIN_METACLASSES = frozenset({"ABCMeta", "EnumMeta", "EnumType", "_ProtocolMeta", "type"})
# Their instances are made to be given attributes, or stand for objects of other classes.
_ANY_OBJECT = frozenset(
    {"builtins:object", "builtins:type", "builtins:function", "builtins:super", "builtins:property"}
    | {"types:FunctionType", "types:MethodType", "types:ModuleType", "types:NoneType"}
)
_BAGS = ("argparse:Namespace", "types:SimpleNamespace")


class Absence(enum.IntEnum):
    UNKNOWN = enum.auto()
    POSSIBLE = enum.auto()  # A base, a metaclass or a decorator that is not followed may make up names.
    LIKELY = enum.auto()  # No code in sight provides it, but a subclass or a library's own code could.
    CERTAIN = enum.auto()


def absence(evidence: Evidence, owner: Instance | Class, name: str, *, is_called: bool) -> Absence:
    """For a name that is not among its `members`."""
    cx, cls = evidence.cx, owner.cls
    layout = classes.layout(cx, cls)
    fact = fact_of(owner)
    if is_uncertain(owner) and (fact is None or fact.guessed or not fact.table):  # A frame stays a frame.
        return Absence.UNKNOWN
    if classes.label_of(cls) in _ANY_OBJECT or cls.module in ("typing", "numbers"):
        return Absence.UNKNOWN
    if isinstance(owner, Instance) and owner.address and cx.read((owner.address, cells.SETS_BY_NAME)):
        return Absence.UNKNOWN
    if layout.is_protocol or "builtins:type" in layout.labels or records.is_typed_dict(cx, cls):
        return Absence.UNKNOWN
    if layout.is_open and not cls.in_workspace and not _is_observed(owner):
        return Absence.UNKNOWN
    verdicts = [_by_hooks(cx, owner, is_called), *(_by_class(evidence, each, name) for each in layout.mro)]
    if Absence.UNKNOWN in verdicts:
        return Absence.UNKNOWN
    verdicts += [Absence.LIKELY] * is_uncertain(owner) + [Absence.POSSIBLE] * (
        layout.is_open and cls.in_workspace
    )
    verdict = min(*verdicts, _by_project(evidence, owner, name))
    return verdict if verdict is Absence.UNKNOWN else min(verdict, _by_libraries(evidence, owner, name))


def _by_libraries(evidence: Evidence, owner: Instance | Class, name: str) -> Absence:
    """One that is handed an object may wrap it, add to it, or give it another class."""
    if not owner.cls.in_workspace:
        is_extended = classes.is_third_party(owner.cls) and library_changes.is_registered(evidence, name)
        return Absence.UNKNOWN if is_extended else Absence.CERTAIN
    takers = library_changes.takers(evidence, owner) if isinstance(owner, Instance) else set()
    if any(library_changes.gives(evidence.cx, each, name) for each in takers):
        return Absence.UNKNOWN
    return Absence.LIKELY if takers - conventions.ADD_NOTHING_ELSE else Absence.CERTAIN


def _is_observed(owner: Instance | Class) -> bool:
    return isinstance(owner, Instance) and isinstance(owner.detail, Observed)


def _is_exact(owner: Instance | Class) -> bool:
    """Whether its making was seen, so that no subclass stands in its place."""
    if isinstance(owner, Class):
        return owner.recipe is not None
    if isinstance(owner.detail, Items):  # An annotation gives a tuple's items too.
        return any(isinstance(each, Instance) and _is_exact(each) for each in owner.detail.values)
    is_seen = isinstance(owner.detail, Const | Observed) or owner.address is not None
    return is_seen and not owner.cls.in_workspace


def _vouched_for(cx: Interpreter, cls: ClassInfo) -> set[ClassInfo]:
    """The library's classes whose hooks are known to give only what was stored under that very name."""
    labels = {label for plugin in hooks.of_class(cx, cls) for label in plugin.plain_attributes}
    bases = (each for each in classes.layout(cx, cls).mro if classes.label_of(each) in labels)
    return {ancestor for each in bases for ancestor in classes.layout(cx, each).mro}


def _by_hooks(cx: Interpreter, owner: Instance | Class, is_called: bool) -> Absence:
    """What is left once a metaclass, a decorator or a `__getattr__` may have had its say."""
    cls, layout = owner.cls, classes.layout(cx, owner.cls)
    if classes.label_of(cls) in _BAGS:
        is_seen = isinstance(owner, Instance) and heap.field_names(cx, owner) and owner.address
        return Absence.LIKELY if is_seen else Absence.UNKNOWN
    has_metaclass = layout.metaclass is not None and layout.metaclass.name not in _PLAIN_METACLASSES
    if has_metaclass and isinstance(owner, Class):
        return Absence.UNKNOWN
    verdict = Absence.POSSIBLE if has_metaclass and cls.in_workspace else Absence.CERTAIN
    holds_data = any(classes.derives_from(cx, cls, *each.data_attributes) for each in hooks.of_class(cx, cls))
    if holds_data:
        if is_called and not cls.in_workspace:
            return Absence.CERTAIN
        table = fact.table if (fact := fact_of(owner)) and not is_uncertain(owner) else None
        return Absence.LIKELY if table and table.is_closed and not table.is_series else Absence.UNKNOWN
    vouched = _vouched_for(cx, cls)
    for each in layout.mro:
        if each in vouched or each.module in ("builtins", "typing"):
            continue
        if any(cx.own_member(each, name) for name in ("__getattr__", "__getattribute__")):
            return Absence.UNKNOWN
        may_add = cls.in_workspace and (each.in_workspace or classes.is_third_party(each))
        if may_add and cx.own_member(each, "__init_subclass__"):
            verdict = Absence.POSSIBLE
    if not vouched and not cls.in_workspace and "__getattr__" in (members(cx, owner) or ()):
        return Absence.UNKNOWN  # A stub may leave it out.
    return verdict


def _by_class(evidence: Evidence, cls: ClassInfo, name: str) -> Absence:
    """From the code of one class of the MRO."""
    cx, frame = evidence.cx, cls.frame
    if frame is None or cls.is_builtin("object"):
        return Absence.CERTAIN
    if cls.in_workspace:
        if cx.read((frame, cells.NODE)) is None:  # Made by a call, as a named tuple is.
            return Absence.CERTAIN if records.is_named_tuple(cx, cls) else Absence.UNKNOWN
        if cx.read((frame, cells.assigners(name))) or may_be_lost(frame.tree, name):
            return Absence.UNKNOWN
        if not cx.read((frame, cells.PLAINLY_DECORATED)):
            return Absence.POSSIBLE
        if not cx.read((frame, cells.SETS_BY_NAME)):
            return Absence.CERTAIN
        chunks = instance_attributes.member_chunks(cx, cls)
        return Absence.POSSIBLE if any(map(_sets_its_own_by_name, chunks)) else Absence.LIKELY
    for facts in _library_files(evidence.program, cls, name):
        if name in _stored(facts.uses) or f"{frame.name}.{name}" in (*facts.scopes, *facts.made_from):
            return Absence.UNKNOWN  # Later in its life, or on another platform.
    return Absence.CERTAIN


def may_be_lost(tree: Tree, name: str) -> bool:
    """Whether a syntax error may have cost the file its definition, or moved that out of its class."""
    broken = [index for index, chunk in enumerate(tree.body) if chunk.problems]
    if not broken:
        return False
    headers = (chunk for index in broken for chunk in tree.body[index : index + 1] if chunk.is_class)
    if any(each.is_repaired for each in headers):  # Its bases may be lost.
        return True
    rest = [chunk for chunk in tree.body[broken[0] :] if name in chunk.text]
    words = sum(re.findall(r"\w+", chunk.text).count(name) for chunk in rest)  # Lost code has no nodes.
    named = (each for chunk in rest for each in walk(chunk) if isinstance(each, gast.Attribute))
    return words > sum(each.attr == name and isinstance(each.ctx, gast.Load) for each in named)


@per_chunk
def _sets_its_own_by_name(member: Chunk) -> bool:
    for node in walk(member) if uses_of(member).mentions(_BY_NAME) else ():
        if isinstance(node, gast.Attribute) and node.attr in _BY_NAME:
            return True
        if isinstance(node, gast.Call) and last_name(node) in _BY_NAME and node.args:
            first = node.args[0]
            if (
                not isinstance(first, gast.Name)
                or first.id in ("self", "cls")
                or "__new__" in (member.defines or "")
            ):
                return True
    return False


def _library_files(program: Program, cls: ClassInfo, name: str) -> Iterator[Facts]:
    """The class's stub and its source, if they hold the name at all."""
    spec = program.project.find_module(cls.module)
    declaring = source_of_frame(cls.frame).path if cls.frame else None
    for path in {declaring, spec and spec.code}:
        if path and path.suffix in (".py", ".pyi") and program.project.mentions(path, name):
            yield program.index.facts(path)


def _stored(uses: Uses) -> set[str]:
    return {each.partition(".")[2] for each in uses.stores}


def _defines(facts: Facts, name: str) -> bool:
    """As a member of any class."""
    return name in _stored(facts.uses) or any(
        each.endswith(f".{name}") for each in (*facts.scopes, *facts.made_from)
    )


def _by_project(evidence: Evidence, owner: Instance | Class, name: str) -> Absence:
    """From the rest of the workspace, any of which may have had the object or its class in hand."""
    program, cx, cls = evidence.program, evidence.cx, owner.cls
    mro = classes.layout(cx, cls).mro
    near = facts_on_the_way(evidence.suspicion)
    near += [facts_of_tree(each.frame.tree) for each in mro if each.frame and each.in_workspace]
    naming = [*near, *files_naming(program, name)]
    if any(name in each.uses.strings and each.uses.mentions(_TAKE_NAMES | {"__slots__"}) for each in near):
        return Absence.UNKNOWN
    if cls.module == "builtins" and _is_exact(owner):
        return Absence.CERTAIN  # Nothing can be stored on these.
    for uses in (each.uses for each in naming):
        if any(each.endswith(f".{name}") and not each.startswith("self.") for each in uses.stores):
            return Absence.UNKNOWN
        if name in uses.strings and (cls.in_workspace or not _is_exact(owner) or uses.mentions(_TAKE_NAMES)):
            return Absence.UNKNOWN
    if not program.project.workspace_is_complete():
        return Absence.LIKELY
    is_defined = any(_defines(each, name) for each in naming)
    if not cls.in_workspace:
        if _is_exact(owner):
            is_closed = _never_gains_members(cx, owner) and not _imports_an_extension(evidence)
            return Absence.CERTAIN if is_closed else Absence.LIKELY
        others = (each for base in mro[:-1] for each in _library_files(program, base, name))
        return Absence.UNKNOWN if is_defined or any(each.names(name) for each in others) else Absence.LIKELY
    return _by_subclasses(evidence, cls, name, is_defined)


def _never_gains_members(cx: Interpreter, owner: Instance | Class) -> bool:
    """Unlike arrays and frames, a library's other objects are given attributes by its other parts."""
    if tensor := tensor_of(owner):
        return bool(tensor.dims) and owner.cls.name in conventions.TENSOR_CLASSES
    labels = [
        label
        for each in hooks.of_class(cx, owner.cls)
        for label in (*each.plain_attributes, *each.data_attributes)
    ]
    return classes.label_of(owner.cls) in labels and not hooks.is_network(cx, owner.cls)


def _imports_an_extension(evidence: Evidence) -> bool:
    """Many small libraries add methods to the classes of the large ones, as a progress bar does to frames."""
    program = evidence.program
    near = {source_of(each) for each in sites(evidence.suspicion)}
    for source in near.union(*(imported_by(program, each) for each in near)):
        packages = {
            each.module.partition(".")[0] for each in facts_of_tree(source.tree).imports if not each.level
        }
        specs = (program.project.find_module(each, source) for each in packages - conventions.SELF_CONTAINED)
        if any(each is None or each.origin == "library" for each in specs):
            return True
    return False


def _by_subclasses(evidence: Evidence, cls: ClassInfo, name: str, is_defined: bool) -> Absence:
    program, cx = evidence.program, evidence.cx
    if derived := list(_subclasses(program, cls.name)):
        if is_defined or any(_may_provide_anything(*each) for each in derived):
            return Absence.UNKNOWN
        is_mixin = any(len(facts.bases[title]) > 1 for facts, title in derived)
        if is_mixin and _is_used_twice(program, name):  # Then it is most likely the other base's.
            return Absence.UNKNOWN
        return Absence.LIKELY
    is_record = records.options_of(cx, cls) or records.is_named_tuple(cx, cls) or enums.is_enum(cx, cls)
    is_made = is_record or any(cls.name in each.uses.calls for each in files_naming(program, cls.name))
    if not is_made:  # It may be a base for the project's users.
        return Absence.UNKNOWN if is_defined else Absence.LIKELY
    vouched = _vouched_for(cx, cls)
    has_library_base = any(
        not each.in_workspace
        and each not in vouched
        and each.module not in ("builtins", "typing", "abc", "enum")
        for each in classes.layout(cx, cls).mro
    )
    setters = (each.uses for each in files_naming(program, *_BY_NAME))
    is_open = has_library_base or any(each.mentions(_BY_NAME) for each in setters)
    return Absence.LIKELY if is_open else Absence.CERTAIN


def _subclasses(program: Program, name: str) -> Iterator[tuple[Facts, str]]:
    """Each class of the workspace that may derive from one of that name, with its file."""
    names = [name]
    for base in names:
        for facts in files_naming(program, base):
            spelt = {base, *(each.alias for each in facts.imports if each.name == base and each.alias)}
            for title in (title for title, bases in facts.bases.items() if not spelt.isdisjoint(bases)):
                yield facts, title
                if (short := title.rpartition(".")[2]) not in names:
                    names.append(short)


def _may_provide_anything(facts: Facts, title: str) -> bool:
    methods = {name: uses for name, uses in facts.scopes.items() if name.rpartition(".")[0] == title}
    return f"{title}.__getattr__" in methods or any(each.mentions(_BY_NAME) for each in methods.values())


def _is_used_twice(program: Program, name: str) -> bool:
    scopes = (each for facts in files_naming(program, name) for each in facts.scopes.values())
    return sum(each.mentions({name}) for each in scopes) > 1


def members(cx: Interpreter, owner: Instance | Class) -> set[str] | None:
    """None if a library's class is involved, and the worker has not listed it."""
    found: set[str] = set()
    for plugin in hooks.of_class(cx, owner.cls):
        found.update(plugin.attribute_names(cx, owner))
    if isinstance(owner, Instance):
        found.update(heap.field_names(cx, owner))
    else:
        metaclass = classes.as_instance(cx, owner)
        for each in classes.layout(cx, metaclass.cls).mro if metaclass else ():
            found.update(cx.own_kinds(each))
    listed: set[ClassInfo] = set()
    for each in classes.layout(cx, owner.cls).mro:
        found.update(cx.own_kinds(each), instance_attributes.assigned_names(cx, each))
        if not each.in_workspace and each not in listed and each.module != "typing":
            is_seen = isinstance(owner, Instance) and isinstance(owner.detail, Observed) and each is owner.cls
            recipe = owner.detail.recipe if is_seen else classes.recipe_of(Class(each))  # type: ignore[union-attr]
            live = observation.live_members(cx, recipe) if recipe else None
            if live is None and (classes.is_third_party(each) or cx.recorder.trace.pending):
                return None
            found.update(live or ())
            listed.update(classes.layout(cx, each).mro)
    return found
