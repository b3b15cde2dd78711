"""Ask the oracle, turn its facts into values, and withdraw them once they may no longer hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from livetype.algebra.formulas import formula
from livetype.interp import cells, heap, hooks, imports, settings
from livetype.interp.interpreter import Interpreter
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.facts import CallbackNeeded, Documentation, Fact, Failed, LiveClass, MemberKind, Pending
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Foreign,
    Function,
    Instance,
    Module,
    Value,
    const_of,
    fact_of,
    is_none,
    observed,
    options,
)
from livetype.values.recipes import Recipe

Answer = Fact | CallbackNeeded | Failed | Pending
_NOT_ASKED = Failed("unavailable")
# Built-in classes that `builtins` has no name for.
_HIDDEN_BUILTINS = {
    "NoneType": ("types", "NoneType"),
    "ellipsis": ("types", "EllipsisType"),
    "generator": ("typing", "Generator"),
    "mappingproxy": ("types", "MappingProxyType"),
    "dict_keys": ("_collections_abc", "dict_keys"),
    "dict_values": ("_collections_abc", "dict_values"),
    "dict_items": ("_collections_abc", "dict_items"),
}
SCALARS = ("int", "float", "bool", "complex", "str", "bytes")


def ask(cx: Interpreter, recipe: Recipe) -> Answer:
    if not cx.is_live:
        return _NOT_ASKED
    answer = cx.world.oracle.value(recipe, cx.world.deadline)
    if not isinstance(answer, Fact):
        cx.note_answer(answer)
    return answer


def live_members(cx: Interpreter, recipe: Recipe) -> Mapping[str, MemberKind] | None:
    """None if the worker has not said."""
    listed = cx.world.oracle.members(recipes.of_any_size(recipe), cx.world.deadline)
    cx.note_answer(listed)
    return None if isinstance(listed, Failed | Pending) else listed


def documentation(cx: Interpreter, recipe: Recipe | None) -> Documentation:
    """Empty if the worker has not said."""
    found = cx.world.oracle.documentation(recipe, cx.world.deadline) if recipe else None
    cx.note_answer(found)
    return found if isinstance(found, Documentation) else Documentation()


def declaration_named(cx: Interpreter, module: str, qualname: str) -> Value | None:
    frame = cx.world.library.standard_frame("builtins")
    if frame is None or "<" in qualname or not module:
        return None
    scratch = cx.world.scratch(frame)
    found: Value | None = imports.find_static(scratch, module)
    for name in qualname.split("."):
        found = scratch.find_member(found, name) if isinstance(found, Module | Class) else None
    return found


def class_of(cx: Interpreter, live: LiveClass) -> ClassInfo:
    known = cx.world.live_classes
    cls = known.get(live.recipe)
    if cls is None:
        name = live.qualname.rpartition(".")[2]
        if live.module == "builtins" and name in _HIDDEN_BUILTINS:
            cls = cx.class_named(*_HIDDEN_BUILTINS[name])
        else:
            found = declaration_named(cx, live.module, live.qualname)
            if isinstance(found, Class) and found.cls.name == name:
                cls = found.cls
            else:
                cls = ClassInfo(name, live.module, None, (), live)
        # A base comes without its own bases, so what is learnt from one is not kept.
        if cls.live is None or live.bases:
            known[live.recipe] = cls
    return cls


def value_of(
    cx: Interpreter, fact: Fact, owner: Value | None = None, name: str = "", *, guessed: bool = False
) -> Value:
    """`owner.name` is where the value was found, if it was an attribute."""
    if isinstance(owner, Module) and (stated := _behind_a_proxy(cx, fact, owner, name)):
        return stated
    if fact.kind == "function":
        return Foreign(observed(fact), owner, name)
    if fact.kind == "class":
        return Class(class_of(cx, fact.cls), (), fact.recipe)
    if fact.kind == "module":
        found = imports.find_static(cx, fact.name)
        if found is None or found.origin == "workspace":
            return Module(fact.name, "library", None, None, fact.recipe)
        if found.origin == "stdlib":
            return found
        return Module(found.name, "library", found.stub, found.code, fact.recipe)
    value = _instance(cx, fact, guessed or fact.guessed)
    others = [value_of(cx, each, guessed=guessed) for each in fact.others]
    return join([value, *others]) if others else value


def _behind_a_proxy(cx: Interpreter, fact: Fact, module: Module, name: str) -> Value | None:
    """`flask.request` is another package's proxy, and only its declaration says what it stands for."""
    package = fact.cls.module.partition(".")[0]
    if (
        fact.kind in ("module", "class")
        or fact.tensor
        or package in ("builtins", module.name.partition(".")[0])
    ):
        return None
    if not any("Proxy" in each.qualname or "Lazy" in each.qualname for each in (fact.cls, *fact.cls.bases)):
        return None
    stated = imports.static_attribute(cx, module, name)
    return stated if isinstance(stated, Instance) else None


def _instance(cx: Interpreter, fact: Fact, guessed: bool) -> Value:
    cls = class_of(cx, fact.cls)
    if cls.name == "NoneType":
        return join((cx.none, UNKNOWN)) if guessed else cx.none
    if cls.module == "builtins":
        if fact.literal is not None and not guessed:
            return cx.constant(fact.literal[0])
        size = fact.recipe.parts[0] if fact.recipe.op == "size" and not guessed else None
        if isinstance(size, str) and (known := settings.of_size(cx, formula(size))):
            return known
        if fact.items is not None and cls.name in ("tuple", "list"):
            made = heap.new_sequence(cx, cls, [value_of(cx, each, guessed=guessed) for each in fact.items])
            are_arrays = all(each.table or (each.tensor and each.tensor.dims) for each in fact.items)
            return heap.as_a_row(cx, made) if fact.items and are_arrays and not guessed else made
        if fact.entries is not None and cls.name == "dict":
            return heap.new_mapping(
                cx, [(cx.constant(key), value_of(cx, each, guessed=guessed)) for key, each in fact.entries]
            )
    state = state_of(cx, fact, guessed)
    is_immutable = fact.tensor is not None or fact.items is not None or cls.is_builtin(*SCALARS, "tuple")
    return (
        state if is_immutable or cx.plugins.named(cls.package).has_plain_values else with_identity(cx, state)
    )


def state_of(cx: Interpreter, fact: Fact, guessed: bool) -> Instance:
    args = tuple(
        join(Instance(class_of(cx, each)) for each in column) if column else UNKNOWN
        for column in fact.arguments
    )
    return Instance(class_of(cx, fact.cls), args, observed(fact, guessed))


def with_identity(cx: Interpreter, state: Instance) -> Instance:
    """Give an object an address, so that its aliases see what later calls do to it."""
    return heap.create(cx, state.cls, state.args, state.detail)


def mark_uncertain(cx: Interpreter, value: Value) -> None:
    """The object may have changed unseen, so from now on what was observed of it is only a guess."""
    for state in options(heap.current(cx, value)):
        if isinstance(state, Instance) and (fact := fact_of(state)):
            heap.become(cx, state, state_of(cx, fact, guessed=True))


def doubt_arguments(cx: Interpreter, passed: Arguments, result: Value) -> None:
    """A function that gives nothing, or is told not to copy, has probably changed what it was given."""
    switches = {name: constant.value for name, each in passed.keywords if (constant := const_of(each))}
    if is_none(result) or switches.get("inplace") is True or switches.get("copy") is False:
        for each in passed.values() if is_none(result) else passed.values()[:1]:
            mark_uncertain(cx, each)


def note_unseen_changes(cx: Interpreter, function: Foreign | Function, passed: Sequence[Value]) -> None:
    """The function did not run. An object that only a plugin describes may now have any fields."""
    package = hooks.model_name(function).partition(":")[0]
    for state in (each for value in passed for each in options(heap.current(cx, value))):
        if isinstance(state, Instance) and state.address and state.detail is None:
            own = state.cls.package
            if own != package and not state.cls.in_workspace and cx.plugins.named(own).has_plain_values:
                cx.write((state.address, cells.SETS_BY_NAME), cells.SET)


def forget(cx: Interpreter, value: Instance) -> None:
    """The object has changed in a way that the worker could not follow, so only its type is known."""
    heap.become(cx, value, Instance(value.cls, value.args))
