"""Import statements, and the attributes of modules of every origin."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import gast

from livetype.engine.deadlines import Deadline
from livetype.interp import cells, heap, names, tensor_writes
from livetype.interp.findings import AbsentFromModule, AbsentModule
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.live.oracle import Oracle
from livetype.project.sources import Source, absolute_name
from livetype.syntax.nodes import MISSING
from livetype.syntax.scopes import scope_of_body
from livetype.types.declarations import bound_name
from livetype.types.frames import module_frame, source_of_frame
from livetype.values import recipes
from livetype.values.facts import PENDING, Fact, Failed, Pending
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Foreign,
    Frame,
    Imported,
    Instance,
    Items,
    Module,
    Union,
    Unknown,
    Value,
    Why,
    text_of,
)

if TYPE_CHECKING:
    from livetype.interp.world import World

UNRESOLVED = Unknown(Why.IMPORT)
_CYCLIC = Unknown(Why.CYCLE)
MAX_LEADING_STATEMENTS = 50  # Imports further down are met in their turn.
_MODULE_STRINGS = ("__name__", "__file__", "__doc__", "__package__")


def find_static(cx: Interpreter, name: str) -> Module | None:
    spec = cx.world.project.find_module(name, source_of_frame(cx.frame))
    if spec is None:
        return None
    recipe = None if spec.origin == "workspace" else recipes.module(name)
    return Module(name, spec.origin, spec.stub, spec.code, recipe)


def find(cx: Interpreter, name: str) -> Value:
    """A module by its absolute name. Some exist only once their package has been imported."""
    if module := find_static(cx, name):
        return module
    package = find_static(cx, name.partition(".")[0]) if "." in name else None
    if package is None or package.origin == "workspace":
        return UNRESOLVED
    answer = observation.ask(cx, recipes.module(name))
    if isinstance(answer, Fact):
        return observation.value_of(cx, answer)
    return Unknown(Why.PENDING) if isinstance(answer, Pending) else UNRESOLVED


def source_module(cx: Interpreter, statement: gast.ImportFrom) -> Value:
    name = absolute_name(statement.module or "", source_of_frame(cx.frame), statement.level or 0)
    return find(cx, name) if name else UNRESOLVED


def alias_value(cx: Interpreter, statement: gast.Import | gast.ImportFrom, alias: gast.alias) -> Value:
    if isinstance(statement, gast.Import):
        return find(cx, alias.name if alias.asname else bound_name(alias))
    module = source_module(cx, statement)
    if not isinstance(module, Module):
        neighbour = find_static(cx, alias.name) if statement.level == 1 and not statement.module else None
        return neighbour or module
    if module.name == source_of_frame(cx.frame).name:
        # `from . import x` in the package's own file, or a script that imports itself.
        bound = None if cx.frame.in_library else cx.read((module_frame(cx.frame.tree), alias.name))
        if own := find_static(cx, f"{module.name}.{alias.name}") or bound:
            return own
    return Imported(module, alias.name)


def execute(cx: Interpreter, statement: gast.Import | gast.ImportFrom) -> None:
    _check_modules(cx, statement)
    for alias in statement.names:
        if alias.name == "*" and isinstance(statement, gast.ImportFrom):
            key = (cx.frame, cells.STARS)
            cx.write(key, (source_module(cx, statement), *(cx.read(key) or ())))
            _shadow(cx, source_module(cx, statement))
            continue
        value = alias_value(cx, statement, alias)
        if isinstance(value, Imported) and alias.name != MISSING:
            _check_imported_name(cx, value, alias)
        cx.note(alias, value)
        names.bind(cx, bound_name(alias), value)


def start_loading(world: World, oracle: Oracle, source: Source) -> bool:
    """Ask for all that the head of the file imports, so that workers start together. True if any must."""
    at_once, wanted = Deadline(0.0, world.deadline.should_stop), []
    for chunk in itertools.takewhile(
        lambda each: not each.defines, source.tree.body[:MAX_LEADING_STATEMENTS]
    ):
        for statement in () if chunk.is_repaired else chunk.statements:
            for name, _ in _absolute_modules(statement):
                package = world.project.find_module(name.partition(".")[0], source)
                if package is not None and package.origin == "library":
                    wanted.append(module := recipes.module(name))
                    taken = statement.names if isinstance(statement, gast.ImportFrom) else ()
                    wanted += (
                        recipes.attribute(module, each.name) for each in taken if each.name.isidentifier()
                    )
    return PENDING in [oracle.value(each, at_once) for each in wanted]


def _absolute_modules(statement: gast.stmt) -> list[tuple[str, gast.AST]]:
    """Those that it imports by a well-formed name, each with the node that names it."""
    found: list[tuple[str, gast.AST]] = []
    if isinstance(statement, gast.Import):
        found = [(alias.name, alias) for alias in statement.names]
    elif isinstance(statement, gast.ImportFrom) and statement.module and not statement.level:
        found = [(statement.module, statement)]
    return [(name, node) for name, node in found if all(part.isidentifier() for part in name.split("."))]


def _shadow(cx: Interpreter, module: Value) -> None:
    """A star import's names are looked up last, so those that are bound already must be rebound now."""
    frame = frame_of(cx, module) if isinstance(module, Module) else None
    if isinstance(module, Module) and frame is not None and not frame.in_library:
        for name in scope_of_body(frame.tree.body).bound:
            if cx.read((cx.frame, name)) is not None and cx.read((frame, name)) and exports(cx, module, name):
                names.bind(cx, name, cx.read((frame, name)))


def _check_modules(cx: Interpreter, statement: gast.Import | gast.ImportFrom) -> None:
    for name, node in _absolute_modules(statement):
        package = find_static(cx, name.partition(".")[0])
        if package is not None and package.origin == "library":
            # This also starts the library loading before anything is asked of it.
            answer = observation.ask(cx, recipes.module(name))
            lacking = isinstance(answer, Failed) and answer.reason == "missing" and not find_static(cx, name)
        else:
            lacking = package is None and _is_certainly_absent(cx, name.partition(".")[0])
        if lacking:
            cx.suspect(AbsentModule(name), node)


def _is_certainly_absent(cx: Interpreter, package: str) -> bool:
    if package == "__main__":
        return False
    answer = observation.ask(cx, recipes.module(package))  # An import hook may provide it.
    return isinstance(answer, Failed) and answer.reason in ("missing", "unavailable")


def _check_imported_name(cx: Interpreter, value: Imported, alias: gast.alias) -> None:
    module = value.module
    if isinstance(module, Module) and module.origin != "workspace":
        cx.node = alias
        attribute(cx, module, value.name, certain=True)


def force(cx: Interpreter, value: Value) -> Value:
    if isinstance(value, Imported):
        if value in cx.under_way or not isinstance(value.module, Module):
            return _CYCLIC
        cx.under_way.add(value)
        try:
            return attribute(cx, value.module, value.name) or UNRESOLVED
        finally:
            cx.under_way.discard(value)
    if isinstance(value, Union) and any(isinstance(each, Imported) for each in value.options):
        return join(force(cx, each) for each in value.options)
    return value


def frame_of(cx: Interpreter, module: Module) -> Frame | None:
    """Where a module's variables are: its run if it is the user's, otherwise its declarations."""
    if module.origin == "workspace" and module.code:
        if cx.home.in_library:
            return None
        source = cx.world.project.source(module.code)
        return module_frame(source.tree) if source else None
    return cx.world.library.frame_at(module.stub or module.code)


def attribute(cx: Interpreter, module: Module, name: str, *, certain: bool = False) -> Value | None:
    """With `certain`, the program really reads it here, so its absence is a mistake."""
    if cx.is_live and module.recipe is not None and (patched := cx.read((cx.home, (module.name, name)))):
        return patched  # type: ignore[no-any-return]
    if name == "__dict__" and cx.is_live and module.origin != "stdlib":  # A registry of its names.
        view = heap.new_mapping(cx, [(cx.builtin("str"), UNKNOWN)])
        cx.write((view.address, cells.OWNER), module)
        return view
    if module.origin != "library" and (found := static_attribute(cx, module, name)) is not None:
        return found
    if module.recipe is None or name == MISSING:
        if certain and name != MISSING:
            cx.suspect(AbsentFromModule(module, name))
        return None
    if modelled := cx.plugins.named(module.name.partition(".")[0]).variable(cx, module.name, name):
        return modelled
    answer = observation.ask(cx, recipes.attribute(module.recipe, name))
    if isinstance(answer, Fact):
        value = observation.value_of(cx, answer, module, name)
        is_typing = answer.cls.module in ("typing", "types", "typing_extensions") and not isinstance(
            value, Foreign
        )
        return (static_attribute(cx, module, name) if is_typing else None) or value
    found = static_attribute(cx, module, name)
    if isinstance(answer, Failed) and answer.reason == "missing" and certain and found is None:
        cx.suspect(AbsentFromModule(module, name, answer.message))
    return found or (Unknown(Why.PENDING) if isinstance(answer, Pending) else None)


def static_attribute(cx: Interpreter, module: Module, name: str) -> Value | None:
    frame = frame_of(cx, module)
    found = names.in_frame(cx, frame, name) if frame else None
    if found is not None and not isinstance(found := force(cx, found), Unknown):
        return (
            tensor_writes.as_it_is_now(cx, found, frame)
            if frame and not frame.in_library and isinstance(found, Instance)
            else found
        )
    if submodule := find_static(cx, f"{module.name}.{name}"):
        return submodule
    is_users = frame is not None and not frame.in_library
    if is_users and (stub := cx.world.library.frame_at(module.stub)):
        found = cx.world.library.lookup(stub, name) or found
    if found is None and name in _MODULE_STRINGS:
        return cx.builtin("str")
    if found is None and frame and is_users and (hook := names.in_frame(cx, frame, "__getattr__")):
        return cx.call_hook(hook, name)
    return found


def through_stars(cx: Interpreter, frame: Frame, name: str) -> Value | None:
    for module in cx.read((frame, cells.STARS)) or ():
        if not isinstance(module, Module) or (module, name) in cx.under_way:
            continue
        theirs = frame_of(cx, module) if module.origin == "workspace" else None
        if (
            theirs
            and theirs.home not in (None, cx.home.tree)
            and not cx.read((theirs, cells.may_define(name)))
        ):
            continue
        if exports(cx, module, name):
            cx.under_way.add((module, name))
            try:
                # One that only imports the name back from here got it from an earlier star.
                if (found := _star_attribute(cx, module, name)) and found is not _CYCLIC:
                    return found
            finally:
                cx.under_way.discard((module, name))
    return None


def _star_attribute(cx: Interpreter, module: Module, name: str) -> Value | None:
    if module.origin == "library" and module.recipe is not None and cx.is_live:
        listed = observation.live_members(cx, module.recipe)
        if listed is not None:
            return attribute(cx, module, name) if name in listed else None
    return static_attribute(cx, module, name) if name not in _MODULE_STRINGS else None


def exports(cx: Interpreter, module: Module, name: str) -> bool:
    frame = frame_of(cx, module)
    if frame is not None and frame.in_library:
        return cx.world.library.is_exported(frame, name)
    listed = cx.read((frame, "__all__")) if frame else None
    state = (
        cx.read((listed.address, cells.STATE)) if isinstance(listed, Instance) and listed.address else listed
    )
    if isinstance(state, Instance) and isinstance(state.detail, Items):
        return any(text_of(each) == name for each in state.detail.values)
    return not name.startswith("_")
