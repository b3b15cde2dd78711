"""Which names a value has, and which keys."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

import gast

from livetype.index import usage
from livetype.index.reading import imported_modules
from livetype.interp import budgets, cells, heap, hooks, imports, instance_attributes, members, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, operations
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.plugins.stdlib import objects
from livetype.program.program import Program
from livetype.syntax.chunks import Chunk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types import classes, generics
from livetype.types.declarations import kind_by_spelling
from livetype.types.frames import source_of_frame
from livetype.values.facts import MemberKind
from livetype.values.kinds import (
    Class,
    ClassInfo,
    Foreign,
    Frame,
    Function,
    Imported,
    Instance,
    Module,
    Observed,
    Overloaded,
    TypeVar,
    Unknown,
    Value,
    Why,
    fact_of,
    is_none,
    options,
    text_of,
)
from livetype.values.models import Forwarded, ManagerFunction, SingleDispatch, SuperProxy, Wrapper
from livetype.values.recipes import Recipe

Members = Mapping[str, MemberKind]
MAX_FORWARDING = 3


def _merged(tables: list[Members]) -> Members:
    """Earlier tables win. A lone table is passed on as it is, since callers cache by its identity."""
    tables = [each for each in tables if each]
    if len(tables) == 1:
        return tables[0]
    merged: dict[str, MemberKind] = {}
    for table in reversed(tables):
        merged.update(table)
    return merged


def members_of(cx: Interpreter, value: Value, depth: int = 0) -> Members:
    choices = options(heap.current(cx, value))
    return _merged([_members(cx, each, depth) for each in choices if not is_none(each) or len(choices) == 1])


def _live(cx: Interpreter, recipe: Recipe | None) -> Members:
    if recipe is None or not cx.is_live:
        return {}
    return observation.live_members(cx, recipe) or {}


def _members(cx: Interpreter, value: Value, depth: int) -> Members:
    if isinstance(value, Module):
        return _of_module(cx, value)
    if isinstance(value, Class):
        base = value if classes.is_third_party(value.cls) else classes.library_base(cx, value.cls)
        live = _live(cx, classes.recipe_of(base)) if base else {}
        added: Members = dict.fromkeys(_from_plugins(cx, value), "variable")
        return _merged(
            [live if live and base is value else _merged([declared_in(cx, value.cls), live]), added]
        )
    if isinstance(value, Instance):
        return _of_instance(cx, value, depth)
    if isinstance(value, TypeVar):
        return members_of(cx, generics.upper_bound(cx, value), depth)
    if isinstance(value, Foreign) and (live := _live(cx, value.observed.recipe)):
        return live
    if isinstance(value, SuperProxy):
        return _merged([cx.own_kinds(each) for each in classes.layout(cx, value.after).mro[1:]])
    if isinstance(value, Wrapper) and value.extras is not None:
        return members_of(cx, value.extras, depth)
    if isinstance(value, SingleDispatch):
        return {"register": "method", "dispatch": "method", "registry": "variable"}
    instance = classes.as_instance(cx, value)
    return declared_in(cx, instance.cls) if instance else {}


def declared_in(cx: Interpreter, cls: ClassInfo, *, with_assigned: bool = False) -> Members:
    def compute() -> Members:
        tables: list[Members] = []
        for each in classes.layout(cx, cls).mro:
            tables.append(_really_in(cx, each))
            if with_assigned:
                tables.append(dict.fromkeys(instance_attributes.assigned_names(cx, each), "variable"))
        return _merged(tables)

    return (
        compute()
        if cls.in_workspace
        else cx.world.library.cached(("members", cls, with_assigned), compute, {})
    )


def _really_in(cx: Interpreter, cls: ClassInfo) -> Members:
    kinds = cx.own_kinds(cls)
    absent = (
        None
        if cls.in_workspace
        else cx.plugins.named(cls.package).left_to_subclasses.get(classes.label_of(cls))
    )
    return {name: kind for name, kind in kinds.items() if not name.startswith(absent)} if absent else kinds


def _of_instance(cx: Interpreter, value: Instance, depth: int) -> Members:
    cls = value.cls
    own: Members = dict.fromkeys([*heap.field_names(cx, value), *_from_plugins(cx, value)], "variable")
    if cls.in_workspace:
        if records.is_typed_dict(cx, cls):
            return declared_in(cx, cx.class_named("typing", "_TypedDict"))
        if value.address is None and not budgets.is_far(cx) and instance_attributes.sets_by_name(cx, cls):
            own = dict.fromkeys([*own, *heap.field_names(cx, cx.prototype(cls))], "variable")
        live = _live(cx, RecipeBuilder(cx).to_recipe(value)) if classes.library_base(cx, cls) else {}
        return _merged([declared_in(cx, cls, with_assigned=True), own, live, _forwarded(cx, value, depth)])
    live = _live(cx, RecipeBuilder(cx).to_recipe(value)) if operations.is_live_operand(cx, value) else {}
    if live and isinstance(value.detail, Observed) and not value.detail.guessed:
        return _merged([live, own])
    if not live and classes.is_third_party(cls):
        live = _live(cx, classes.recipe_of(Class(cls)))
    return _merged([live, declared_in(cx, cls, with_assigned=True), own])


def _forwarded(cx: Interpreter, value: Instance, depth: int) -> Members:
    hook = classes.lookup(cx, value.cls, "__getattr__")
    if hook is None or not hook.owner.in_workspace or depth >= MAX_FORWARDING:
        return {}
    found = cx.call_hook(members.bind(cx, hook, value), objects.ANY_NAME)
    targets = [each.target for each in options(found or value) if isinstance(each, Forwarded)]
    return _merged([members_of(cx, each, depth + 1) for each in targets])


def _of_module(cx: Interpreter, module: Module) -> Members:
    live = _live(cx, module.recipe) if module.origin == "library" else {}
    if live:
        # The worker imported only the package, while the file may import its submodules too.
        prefix = f"{module.name}."
        inner = (each.module for each in imported_modules(cx.frame.tree) if each.module.startswith(prefix))
        imported = [each.removeprefix(prefix).partition(".")[0] for each in inner]
        added = [
            name for name in imported if name not in live and imports.find_static(cx, f"{module.name}.{name}")
        ]
        return _merged([live, dict.fromkeys(added, "module")])
    frame = imports.frame_of(cx, module)
    if frame is None:
        live = _live(cx, module.recipe)
    stated = (
        {} if frame is None else cx.world.library.kinds(frame) if frame.in_library else _of_run(cx, frame)
    )
    submodules = cx.world.project.submodules(module.name, source_of_frame(cx.frame))
    return _merged([stated, live, dict.fromkeys(submodules, "module")])


def _of_run(cx: Interpreter, frame: Frame) -> Members:
    found: dict[str, MemberKind] = {}
    for star in cx.read((frame, cells.STARS)) or ():
        if isinstance(star, Module) and star not in cx.under_way:
            cx.under_way.add(star)
            found.update(
                {name: kind for name, kind in _of_module(cx, star).items() if imports.exports(cx, star, name)}
            )
    for name, held in cast(Program, cx.world).modules.variables(frame.tree).items():
        if isinstance(held, Chunk):
            found[name] = "class" if held.is_class else "function"
        else:
            found[name] = _kind(name, held)
    return found


def _kind(name: str, value: Value) -> MemberKind:
    if isinstance(value, Imported):
        return kind_by_spelling(name, "class" if name[0].isupper() else "function")
    if isinstance(value, Function | Overloaded | Foreign | Wrapper | ManagerFunction):
        return "function"
    return (
        "module"
        if isinstance(value, Module)
        else "class"
        if isinstance(value, Class)
        else kind_by_spelling(name)
    )


def used_elsewhere(cx: Interpreter, node: gast.AST, value: Value) -> Members:
    """What the file reads from the same expression, where the value's class may not tell it all."""
    known = [each for each in options(value) if not isinstance(each, Unknown) and not is_none(each)]
    spelt, function = usage.spelling(node), enclosing_function(ancestors(node))
    near = usage.inside(function, spelt) if function else usage.Usage()
    found = near.probed
    is_open = spelt not in ("self", "cls") and Unknown(Why.PENDING) not in options(value)
    if is_open and all(_may_have_more(cx, each) for each in known):
        # A plain name may mean something else in each function.
        is_local = (
            function and isinstance(node, gast.Name) and not all(_takes_any_name(cx, each) for each in known)
        )
        used = near if is_local else usage.in_file(node.chunk.tree, spelt)
        found |= used.attributes | used.stored
    return dict.fromkeys(sorted(found), "variable")


def _takes_any_name(cx: Interpreter, value: Value) -> bool:
    return isinstance(value, Instance) and classes.lookup(cx, value.cls, "__getattr__") is not None


def _may_have_more(cx: Interpreter, value: Value) -> bool:
    """A third party's object lists its own members."""
    if not isinstance(value, Instance) or value.cls.module == "builtins" or classes.is_third_party(value.cls):
        return False
    return _takes_any_name(cx, value) or (value.address is None and value.detail is None)


def keys_of(cx: Interpreter, value: Value) -> list[str]:
    found: list[str | None] = []
    for state in options(heap.current(cx, value)):
        if entries := heap.entries_of(cx, state):
            found += [text_of(key) for key, _ in entries.pairs]
        elif fact := fact_of(state):
            found += fact.keys
        elif isinstance(state, Instance) and records.is_typed_dict(cx, state.cls):
            found += [each.name for each in records.fields(cx, state.cls)]
    return list({key: None for key in found if key is not None})


def _from_plugins(cx: Interpreter, owner: Instance | Class) -> list[str]:
    return [name for plugin in hooks.of_class(cx, owner.cls) for name in plugin.attribute_names(cx, owner)]
