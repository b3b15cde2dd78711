"""Whether a value lacks a member, and which members it has."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Iterator, Sequence

import gast

from livetype.checks import environment, kin, library_changes, library_names
from livetype.checks.evidence import Evidence, facts_on_the_way, files_naming, imported_by, sites
from livetype.index.facts import Facts
from livetype.index.reading import facts_of_tree
from livetype.interp import cells, enums, heap, hooks, instance_attributes, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.plugins import conventions
from livetype.program.program import Program
from livetype.project.sources import absolute_name, source_of
from livetype.syntax.nodes import walk
from livetype.syntax.tree import Tree
from livetype.types import classes
from livetype.types.frames import source_of_frame
from livetype.values.kinds import Class, ClassInfo, Instance, Observed, fact_of, is_uncertain, tensor_of

_TAKE_NAMES = kin.BY_NAME | {"patch", "hasattr", "getattr", "type", "__slots__"} | conventions.MEMBER_ADDERS
_PLAIN_METACLASSES = frozenset({"ABCMeta", "EnumMeta", "EnumType", "_ProtocolMeta", "type"})
# Their instances are made to be given attributes, or stand for objects of other classes.
_ANY_OBJECT = frozenset(
    {"builtins:object", "builtins:type", "builtins:function", "builtins:super", "builtins:property"}
    | {"types:FunctionType", "types:MethodType", "types:ModuleType", "types:NoneType"}
)
_GIVE_NOTHING = frozenset({"", "builtins", "typing", "abc", "enum"})  # As the modules of bases.
_BAGS = ("argparse:Namespace", "types:SimpleNamespace")


def lacks(evidence: Evidence, owner: Instance | Class, name: str, *, is_called: bool = False) -> bool:
    """For a name that is not among its `members`: whether nothing adds it, if the class is the right one."""
    cx, cls = evidence.cx, owner.cls
    layout = classes.layout(cx, cls)
    fact = fact_of(owner)
    if is_uncertain(owner) and (fact is None or fact.guessed or not fact.table):  # A frame stays a frame.
        return False
    if classes.label_of(cls) in _ANY_OBJECT or cls.module in ("typing", "numbers"):
        return False
    if isinstance(owner, Instance) and owner.address and cx.read((owner.address, cells.SETS_BY_NAME)):
        return False
    if layout.is_protocol or "builtins:type" in layout.labels or records.is_typed_dict(cx, cls):
        return False
    if name.startswith("_") and classes.is_third_party(cls) and not _is_observed(owner):
        return False  # It may be a proxy that is declared as what it stands for.
    if layout.is_open and not _is_observed(owner) and not _no_base_can_have(evidence, cls, name):
        return False
    return not (
        _has_a_hook(evidence, owner, name, is_called)
        or any(_class_may_give(evidence, each, name) for each in layout.mro)
        or _project_may_give(evidence, owner, name)
        or (not _is_special(name) and _libraries_may_give(evidence, owner, name))
    )


def is_unheard_of(evidence: Evidence, name: str) -> bool:
    """Whether no class in reach has such a member. Then the line fails whichever class its value has."""
    program = evidence.program
    if not is_strange(program, name, facts_on_the_way(evidence.candidate)) or lacks_a_library(evidence):
        return False
    source = source_of(evidence.node)
    installed = sorted(each for each in _packages_near(evidence) if program.project.find_module(each, source))
    return not library_names.may_give(program, ("builtins", "typing", "io", "_io", *installed), name, source)


def lacks_a_library(evidence: Evidence) -> bool:
    """Whether the file imports one that is not installed, whose classes may have any member."""
    source = source_of(evidence.node)
    imports = (each for each in facts_of_tree(source.tree).imports if not each.level)
    packages = {each.module.partition(".")[0] for each in imports} - sys.stdlib_module_names
    used = facts_of_tree(source.tree).at_import
    absent = (each for each in packages if not evidence.program.project.find_module(each, source))
    return any(absent) and not used.mentions({"ImportError", "ModuleNotFoundError"})


def is_strange(program: Program, name: str, near: Sequence[Facts]) -> bool:
    """Whether the project only reads it, in one place."""
    for facts in itertools.chain(near, files_naming(program, name)):
        if kin.is_a_member(facts, name) or any(
            name in each for each in (facts.uses.strings, facts.scopes, facts.made_from)
        ):
            return False
    return not is_used_elsewhere(program, name)


def is_used_elsewhere(program: Program, name: str) -> bool:
    """Two functions that expect a member are evidence of a class that has it."""
    scopes = (each for facts in files_naming(program, name) for each in facts.scopes.values())
    return sum(each.mentions({name}) for each in scopes) > 1


def _packages_near(evidence: Evidence) -> set[str]:
    """Those imported by the files on the way, and by the workspace's modules that those import."""
    near = {source_of(each) for each in sites(evidence.candidate)}
    near = near.union(*(imported_by(evidence.program, each) for each in near))
    imports = (each for source in near for each in facts_of_tree(source.tree).imports if not each.level)
    return {each.module.partition(".")[0] for each in imports}


def _libraries_may_give(evidence: Evidence, owner: Instance | Class, name: str) -> bool:
    """They store on their objects, small ones extend large ones, and any may alter an argument."""
    cx, program, cls = evidence.cx, evidence.program, owner.cls
    source, layout = source_of(evidence.node), classes.layout(cx, cls)
    if cls.in_workspace:
        takers = library_changes.takers(evidence, owner) if isinstance(owner, Instance) else set()
        if any(library_changes.gives(cx, each, name) for each in takers):
            return True
        packages = {each.partition(":")[0] for each in takers - conventions.ADD_NOTHING_ELSE}
        if packages and hooks.is_network(cx, cls):  # The names may be computed from those of its weights.
            return True
        if library_names.may_give(program, sorted(packages - _GIVE_NOTHING), name, source):
            return True  # It may have been given another class.
        vouched = () if name.startswith("_") else _vouched_for(cx, cls)
        packages = {each.package for each in layout.mro if not each.in_workspace and each not in vouched}
        packages -= _GIVE_NOTHING
        is_whole = bool(packages) and kin.is_used_as_a_value(evidence, cls.name)  # It is not only a mixin.
        return _packages_may_give(evidence, cls, packages, name, is_exact=is_whole)
    if not classes.is_third_party(cls):
        is_closed = cls.module == "builtins" or classes.label_of(cls) in _BAGS
        return not is_closed and library_names.may_give(program, [cls.package], name, source)
    own = set() if _never_gains_members(cx, owner) else set(layout.packages)
    # Layers and their weights are swapped in place for those of other classes.
    is_exact = _is_observed(owner) and not tensor_of(owner) and not hooks.is_network(cx, cls)
    return (
        library_changes.is_registered(evidence, name)
        or _packages_may_give(evidence, cls, own, name, is_exact=is_exact)
        or _extensions_may_give(evidence, set(layout.packages), name)
    )


def _packages_may_give(
    evidence: Evidence, cls: ClassInfo, packages: set[str], name: str, *, is_exact: bool
) -> bool:
    """If the class `is_exact`, what their other classes have does not count."""
    program, source = evidence.program, source_of(evidence.node)
    if not is_exact or name.startswith("_"):
        return library_names.may_give(program, sorted(packages), name, source)
    bases = (each for each in classes.layout(evidence.cx, cls).mro if each.package in packages)
    for facts in (facts for each in bases for facts in _library_files(program, each, name)):
        is_listed = name in facts.at_import.strings and facts.uses.mentions(kin.BY_NAME)
        if is_listed or any(
            name in each.strings and each.mentions(kin.BY_NAME) for each in facts.scopes.values()
        ):
            return True
    standard = packages & sys.stdlib_module_names  # Stubs show no stores.
    return library_names.may_store(
        program, sorted(packages - standard), name, source
    ) or library_names.may_give(program, sorted(standard), name, source)


def _extensions_may_give(evidence: Evidence, own: set[str], name: str) -> bool:
    """Importing one anywhere changes the class for the whole process."""
    program, source = evidence.program, source_of(evidence.node)
    near = _packages_near(evidence)
    if not all(program.project.find_module(each, source) for each in near - sys.stdlib_module_names):
        return True
    tables = program.tables()
    anywhere = near.union(*(each.packages for each in tables.files.values())) if tables else near
    specs = (
        program.project.find_module(each, source) for each in anywhere - conventions.SELF_CONTAINED - own
    )
    packages = sorted(each.name for each in specs if each and each.origin == "library")
    return library_names.may_give(program, packages, name, source, hosts=own)


def _is_special(name: str) -> bool:
    """The language looks these up in the class alone."""
    return name in (
        "__call__",
        "__getitem__",
        "__iter__",
        "__aiter__",
        "__await__",
        "__enter__",
        "__aenter__",
    )


def _is_observed(owner: Instance | Class) -> bool:
    return isinstance(owner, Instance) and isinstance(owner.detail, Observed)


def _vouched_for(cx: Interpreter, cls: ClassInfo) -> set[ClassInfo]:
    """The library's classes whose hooks are known to give only what was stored under that very name."""
    labels = {label for plugin in hooks.of_class(cx, cls) for label in plugin.plain_attributes}
    bases = (each for each in classes.layout(cx, cls).mro if classes.label_of(each) in labels)
    return {ancestor for each in bases for ancestor in classes.layout(cx, each).mro}


def _has_a_hook(evidence: Evidence, owner: Instance | Class, name: str, is_called: bool) -> bool:
    """A metaclass, a `__getattr__` or an `__init_subclass__` may make up any name."""
    cx, cls = evidence.cx, owner.cls
    layout = classes.layout(cx, cls)
    if classes.label_of(cls) in _BAGS:
        return not (isinstance(owner, Instance) and heap.field_names(cx, owner) and owner.address)
    if any(each.may_make_up(cx, cls, name) for each in hooks.of_class(cx, cls)):
        return True
    vouched, metaclass = _vouched_for(cx, cls), layout.metaclass
    is_made_up = metaclass is not None and metaclass.name not in _PLAIN_METACLASSES
    is_vouched = cls.in_workspace and any(classes.layout(cx, each).metaclass is metaclass for each in vouched)
    if is_made_up and not is_vouched and (cls.in_workspace or isinstance(owner, Class)):
        is_a_librarys = cls.in_workspace and metaclass is not None and not metaclass.in_workspace
        if not is_a_librarys or isinstance(owner, Class) or _may_be_derived(evidence, cls, name):
            return True
    if any(classes.derives_from(cx, cls, *each.data_attributes) for each in hooks.of_class(cx, cls)):
        if is_called and not cls.in_workspace:
            return False
        table = fact.table if (fact := fact_of(owner)) and not is_uncertain(owner) else None
        return not (table and table.is_closed and not table.is_series)
    for each in layout.mro:
        if each in vouched or each.module in ("builtins", "typing"):
            continue
        if not _is_special(name) and any(
            cx.own_member(each, hook) for hook in ("__getattr__", "__getattribute__")
        ):
            return True
        if (
            cls.in_workspace
            and classes.is_third_party(each)
            and cx.own_member(each, "__init_subclass__")
            and _may_be_derived(evidence, cls, name)
        ):
            return True
    # A stub may leave it out.
    return not vouched and not cls.in_workspace and "__getattr__" in (members(cx, owner) or ())


def _may_be_derived(evidence: Evidence, cls: ClassInfo, name: str) -> bool:
    """A library computes the names that it adds from those of the class's variables, or of other classes."""
    cx, parts = evidence.cx, name.split("_")
    own = (each for each in classes.layout(cx, cls).mro if each.in_workspace)
    variables = (each for holder in own for each, kind in cx.own_kinds(holder).items() if kind != "method")
    if any(f"_{each.strip('_')}_" in f"_{name}_" for each in variables) or is_used_elsewhere(
        evidence.program, name
    ):
        return True
    titles = (
        title.rpartition(".")[2].lower()
        for facts in files_naming(evidence.program, cls.name)
        for title in facts.bases
    )
    return name.isupper() or any(each in (parts[0], parts[0].removesuffix("s")) for each in titles)


def _no_base_can_have(evidence: Evidence, cls: ClassInfo, name: str) -> bool:
    """A base that is not followed still comes from the project, an installed library or Python."""
    project, cx = evidence.program.project, evidence.cx
    own = {
        source_of_frame(each.frame)
        for each in classes.layout(cx, cls).mro
        if each.in_workspace and each.frame
    }
    near = own.union(*(imported_by(evidence.program, each) for each in own))
    imports = [(each, source) for source in near for each in facts_of_tree(source.tree).imports]
    named = {absolute_name(each.module, source, each.level) or "": source for each, source in imports}
    specs = ((name and project.find_module(name, source), source) for name, source in named.items())
    if not own or not all(spec and spec.code != source.path for spec, source in specs):
        return False
    packages = sorted({each.partition(".")[0] for each in named})
    return is_unheard_of(evidence, name) and not library_names.may_give(
        evidence.program, [library_names.STANDARD, *packages], name, source_of(evidence.node)
    )


def _class_may_give(evidence: Evidence, cls: ClassInfo, name: str) -> bool:
    """By the code of one class of the MRO."""
    cx, frame = evidence.cx, cls.frame
    if frame is None or cls.is_builtin("object"):
        return False
    if cls.in_workspace:
        if (node := cx.read((frame, cells.NODE))) is None:  # Made by a call, as a named tuple is.
            return not records.is_named_tuple(cx, cls)
        if cx.read((frame, cells.assigners(name))) or may_be_lost(frame.tree, name):
            return True
        if any(environment.chooses(evidence.program.project, each) for each in node.bases):
            return True
        return not cx.read((frame, cells.PLAINLY_DECORATED))
    if (
        name.startswith("_")
        and not _is_special(name)
        and cls.module != "builtins"
        and source_of_frame(frame).is_stub
    ):
        return cls.name not in ("Generic", "NamedTuple", "ABC")  # Stubs leave out what is private.
    return any(  # Later in its life, or on another platform.
        kin.class_defines(facts, frame.name, name)
        or (cls.module != "builtins" and any(each.endswith(f".{name}") for each in facts.uses.stores))
        for facts in _library_files(evidence.program, cls, name)
    )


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


def _library_files(program: Program, cls: ClassInfo, name: str) -> Iterator[Facts]:
    """The class's stub and its source, if they hold the name at all."""
    spec = program.project.find_module(cls.module)
    declaring = source_of_frame(cls.frame).path if cls.frame else None
    for path in {declaring, spec and spec.code}:
        if path and path.suffix in (".py", ".pyi") and program.project.mentions(path, name):
            yield program.index.facts(path)


def _project_may_give(evidence: Evidence, owner: Instance | Class, name: str) -> bool:
    """By the rest of the workspace, any of which may have had the object or its class in hand."""
    program, cx, cls = evidence.program, evidence.cx, owner.cls
    near = facts_on_the_way(evidence.candidate)
    if cls.module == "builtins":  # Nothing can be stored on these.
        is_expected = any(
            name in each.uses.strings and each.uses.mentions({"hasattr", "getattr"}) for each in near
        )
        return is_expected or kin.is_redefined(program, cls.name, name)
    naming = [*near, *files_naming(program, name)]
    if kin.is_stored_from_outside(program, name) or not program.project.workspace_is_complete():
        return True
    # That may take the name of a member to make.
    is_for_a_library = bool(classes.layout(cx, cls).packages) or (
        cls.in_workspace and _has_a_library_base(cx, cls)
    )
    if any(
        name in each.uses.strings
        and ((is_for_a_library and not _is_observed(owner)) or each.uses.mentions(_TAKE_NAMES))
        for each in naming
    ):
        return True
    callees = (
        library_changes.callees_given(evidence, name) if is_for_a_library and cls.in_workspace else set()
    )
    if callees & conventions.KEYWORD_ADDERS or (callees and not _vouched_for(cx, cls)):
        return True
    if kin.is_redefined(program, cls.name, name) and not _is_observed(owner):
        return True
    if not cls.in_workspace:
        return False
    derived = list(kin.subclasses(program, cls.name))
    if any(f"{title}.__getattr__" in facts.scopes for facts, title in derived):
        return True
    if any(len(facts.bases[title]) > 1 for facts, title in derived) and not is_unheard_of(evidence, name):
        return True  # It is a mixin, and the name may be another base's.
    names = {cls.name, *(title.rpartition(".")[2] for _, title in derived)}
    return kin.is_given_by_a_local_subclass(evidence, names, name) or kin.escapes(evidence, cls)


def is_made(evidence: Evidence, cls: ClassInfo) -> bool:
    """Whether the project has objects of it, or of a subclass. If not, it may be a base for others."""
    cx, program = evidence.cx, evidence.program
    if (
        not cls.in_workspace
        or records.options_of(cx, cls)
        or records.is_named_tuple(cx, cls)
        or enums.is_enum(cx, cls)
    ):
        return True
    if _has_a_library_base(cx, cls):
        return True
    names = (cls.name, *(title.rpartition(".")[2] for _, title in kin.subclasses(program, cls.name)))
    return any(kin.is_used_as_a_value(evidence, each) for each in names)


def _has_a_library_base(cx: Interpreter, cls: ClassInfo) -> bool:
    return any(
        not each.in_workspace and each.module not in _GIVE_NOTHING for each in classes.layout(cx, cls).mro
    )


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
