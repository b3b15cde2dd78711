"""Store a value in a target: a name, an attribute, a subscript, or a pattern to unpack."""

from __future__ import annotations

import gast

from livetype.interp import (
    candidates,
    cells,
    guesses,
    heap,
    iteration,
    member_stores,
    names,
    narrowing,
    private_names,
    records,
    refinement,
    side_effects,
    subscripts,
    trials,
)
from livetype.interp.findings import FrozenStore, Unpacked
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import fresh_sizes
from livetype.types import classes, generics, type_expressions
from livetype.types.declarations import last_name, settled_condition
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Annotation,
    Const,
    Instance,
    Unknown,
    Value,
    const_of,
    options,
    tensor_of,
    text_of,
)
from livetype.values.models import PropertyObject


def assign(cx: Interpreter, target: gast.expr, value: Value, origin: gast.expr | None = None) -> None:
    """`origin` is the expression that gave the value."""
    if not isinstance(target, gast.Tuple | gast.List):
        value = iteration.kept_for_later(value, in_variable=isinstance(target, gast.Name))
    match target:
        case gast.Name():
            frame, name = names.key_for(cx, target.id)
            value = fresh_sizes.named(cx, name, value)
            if (promise := cx.read((frame, cells.declared(name)))) is not None:
                value = refinement.refine(cx, cx.resolve(promise), value)
            elif isinstance(value, Instance) and value.address and value.cls.module == "builtins":
                refinement.refine(cx, cx.read((frame, cells.accepted(name))) or UNKNOWN, value)  # Types `[]`.
            if isinstance(value, Instance) and value.cls.name == "bool":
                settled = settled_condition(origin, cx.world.project) if origin else None
                value = value if settled is None else cx.constant(settled)
                if frame.kind == "function":
                    narrowing.remember_condition(cx, name, origin)
            value = guesses.variable(cx, target, cx.world.as_recorded(cx, target, value))
            heap.note_state(cx, target, value)
            names.bind(cx, name, value)
        case gast.Tuple() | gast.List():
            _unpack(cx, target, value, origin)
        case gast.Starred():
            assign(cx, target.value, value)
        case gast.Attribute():
            owner, value = cx.evaluate(target.value), fresh_sizes.named(cx, target.attr, value)
            name = private_names.stored_as(cx, owner, target.attr)
            if type(owner) is Instance and owner.cls.in_workspace and _may_be_read_only(cx, owner, name):
                cx.suspect(FrozenStore(owner, name), target)
            value = member_stores.store(cx, owner, name, cx.world.as_recorded(cx, target, value))
            heap.note_state(cx, target, value)
            narrowing.remember_store(cx, target, owner, value)
            side_effects.after_store(cx, target, owner, value)
        case gast.Subscript():
            owner = cx.evaluate(target.value)
            index = cx.evaluate(target.slice)
            cx.node = target
            trials.store_item(cx, target, owner, index)
            subscripts.store(cx, owner, index, value)
            if isinstance(owner, Unknown) and (key := narrowing.items_cell(cx, target)):
                cx.write(key, value)
            heap.note_state(cx, target, value)
            narrowing.remember_store(cx, target, owner, None)
            side_effects.after_store(cx, target, owner, value)


def _may_be_read_only(cx: Interpreter, owner: Instance, name: str) -> bool:
    member = classes.lookup(cx, owner.cls, name)
    if member and isinstance(held := member.value, PropertyObject):
        return not (held.setter or held.is_cached or held.maker)
    return records.is_frozen(cx, owner.cls) or records.is_named_tuple(cx, owner.cls)


def _unpack(cx: Interpreter, target: gast.Tuple | gast.List, value: Value, origin: gast.expr | None) -> None:
    count = len(target.elts)
    star = next((i for i, each in enumerate(target.elts) if isinstance(each, gast.Starred)), None)
    cx.node = target
    length = iteration.certain_length(cx, value, is_display=isinstance(origin, gast.List))
    if length is not None and (length != count if star is None else length < count - 1):
        cx.suspect(Unpacked(length, count, star is not None))
    is_text = isinstance(value, Instance) and value.cls.is_builtin("str")
    if is_text and origin is None and star is None and len(text_of(value) or "") != count:
        letters = len(text_of(value) or "") if type(const_of(value)) is Const else None
        cx.suspect(Unpacked(letters, count, False, is_text=True))
    candidates.use(cx, target, origin or target, value, "iterate over")
    cx.note(target, value)
    for each, part in zip(target.elts, iteration.unpack(cx, value, count, star), strict=True):
        assign(cx, each, part)


def annotated(cx: Interpreter, node: gast.AnnAssign) -> None:
    target = node.target
    if node.value is not None and last_name(node.annotation) == "TypeAlias":
        assign(cx, target, type_expressions.explicit_alias(cx, node.value))
        return
    promise = Annotation(node.annotation, cx.frame)
    is_typed = type_expressions.declares_a_type(node.annotation)
    if isinstance(target, gast.Name) and is_typed:
        cx.write((cx.frame, cells.declared(target.id)), promise)
        if cx.frame.kind == "class":
            cx.add_name(cx.frame, target.id, cells.ANNOTATED)
            if cx.frame.in_library or cx.guard:
                cx.write((cx.frame, cells.HAS_OPTIONAL_FIELDS), cells.SET)
    value = cx.evaluate(node.value) if node.value is not None else None
    value = UNKNOWN if value is NEVER else value
    if cx.frame.kind == "class" and isinstance(target, gast.Name):
        # The annotation may name a class that is not defined yet, so it is not read now.
        cx.note(target, promise if is_typed or value is None else value)
        if value is not None:
            names.bind(cx, target.id, value)
        return
    expected = cx.resolve(promise) if is_typed else UNKNOWN
    if isinstance(target, gast.Attribute) and generics.variables([expected]):
        expected = _for_receiver(cx, expected)
    if value is None:
        cx.note(target, expected)
        if (
            isinstance(target, gast.Name)
            and cx.frame.kind == "module"
            and cx.read((cx.frame, target.id)) is None
        ):
            names.bind(cx, target.id, expected)
        return
    value = refinement.refine(cx, expected, value)
    if type(node.value) is gast.Call and not cx.frame.in_library:
        value = heap.with_identity(cx, value)
    refinement.pin_unions(cx, expected, value)
    assign(cx, target, value)
    if len(options(expected)) > 1 and not tensor_of(value) and not cx.frame.in_library:
        cx.recorder.trace.facts[target] = expected  # At its declaration, a variable is what it says.


def _for_receiver(cx: Interpreter, expected: Value) -> Value:
    """In `self.items: list[T]`, T is this object's own type argument."""
    receiver = cx.read((cx.frame, cells.RECEIVER))
    owner = cx.class_of_frame(cx.frame.parent) if cx.frame.parent else None
    if owner is None or not isinstance(receiver, Instance):
        return expected
    return generics.substitute(expected, generics.solution_for(cx, receiver, owner))


def delete(cx: Interpreter, target: gast.expr) -> None:
    match target:
        case gast.Name():
            cx.read_target(target)
            names.bind(cx, target.id, None)
        case gast.Tuple() | gast.List():
            for each in target.elts:
                delete(cx, each)
        case gast.Attribute():
            member_stores.delete(cx, cx.evaluate(target.value), target.attr)
        case gast.Subscript():
            owner = cx.evaluate(target.value)
            subscripts.delete(cx, owner, cx.evaluate(target.slice))
