"""`def`, `lambda` and `class`, and the decorators on them."""

from __future__ import annotations

from collections.abc import Sequence

import gast

from livetype.interp import (
    budgets,
    cells,
    class_bodies,
    construction,
    escapes,
    expressions,
    heap,
    hooks,
    instance_attributes,
    names,
    records,
    wrappers,
)
from livetype.interp.interpreter import Interpreter
from livetype.syntax.paths import NamedFunction
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Arguments
from livetype.types.declarations import decorator_names
from livetype.values.kinds import (
    Class,
    Function,
    Instance,
    Modelled,
    Overloaded,
    Value,
)
from livetype.values.models import AroundFunction, ClassMethod, ManagerFunction, PropertyObject, StaticMethod

MAX_SUBCLASSES = 3  # That are remembered, for the attributes that a base leaves to them.
_IMPLICIT_CLASS_METHODS = ("__init_subclass__", "__class_getitem__")


def function_value(cx: Interpreter, node: NamedFunction | gast.Lambda) -> Function:
    _capture(cx)
    defaults = []
    for formal in arguments.formals(node):
        if formal.default is not None and not _can_wait(formal.default):
            defaults.append((formal.name, cx.evaluate(formal.default)))
    return Function(node, cx.frame, tuple(defaults))


def _can_wait(default: gast.expr) -> bool:
    """A constant is the same at each call. Reading it then spares every `def` when it is edited."""
    return isinstance(default, gast.Constant) or (isinstance(default, gast.Name) and default.id.isupper())


def _capture(cx: Interpreter) -> None:
    if cx.frame.scope.kind == "function":
        cx.write((cx.frame.scope, cells.CAPTURED), cells.SET)


def define_function(cx: Interpreter, node: NamedFunction) -> None:
    function = function_value(cx, node)
    value: Value = function
    escapes.note_changed_globals(cx, function)
    earlier = cx.read((cx.frame, node.name))
    pending = earlier.overloads if isinstance(earlier, Overloaded) and earlier.implementation is None else ()
    if "overload" in decorator_names(node):
        value = Overloaded((*pending, function))
    elif cx.frame.in_library:
        value = decorate_by_name(function, node)
    else:
        if pending:
            value = Overloaded(pending, function)
        value = _decorated(cx, node, _decorators(cx, node), value)
        if cx.frame.kind == "class" and node.name in _IMPLICIT_CLASS_METHODS and value is function:
            value = ClassMethod(function)
    cx.note(node.args, function)  # The function itself, under its decorators.
    cx.note(node, value)
    names.bind(cx, node.name, value)


def _decorators(cx: Interpreter, node: NamedFunction | gast.ClassDef) -> list[Value]:
    found = []
    for each in node.decorator_list:
        with budgets.for_defining(cx, budgets.STEPS_FOR_A_DECORATOR):
            found.append(cx.evaluate(each))
    return found


def _decorated(
    cx: Interpreter, node: NamedFunction | gast.ClassDef, decorators: Sequence[Value], value: Value
) -> Value:
    steps = (
        budgets.STEPS_FOR_CLASS_HOOKS if isinstance(node, gast.ClassDef) else budgets.STEPS_FOR_A_DECORATOR
    )
    for decorator, place in zip(reversed(decorators), reversed(node.decorator_list), strict=True):
        cx.node = place
        with budgets.for_defining(cx, steps):
            if not (isinstance(value, Class) and _mark_if_record(cx, place, value)):
                value = wrappers.decorate(cx, decorator, value)
    return value


def decorate_by_name(value: Value, node: NamedFunction) -> Value:
    """A library's decorators are not evaluated. Those that are not known here leave it as it is."""
    found = decorator_names(node)
    for name in reversed(found):
        if name.endswith("contextmanager"):
            value = ManagerFunction(value)
        elif name in ("classmethod", "staticmethod"):
            value = ClassMethod(value) if name == "classmethod" else StaticMethod(value)
        elif name.lower().endswith(("property", "cache_readonly")) or name == "DynamicClassAttribute":
            value = PropertyObject(value)
    if node.name in _IMPLICIT_CLASS_METHODS and not found:
        return ClassMethod(value)
    return value


def define_class(cx: Interpreter, node: gast.ClassDef) -> None:
    _capture(cx)
    decorators = _decorators(cx, node)
    frame = class_bodies.class_frame(cx, node.name, cx.next_ordinal(("class", cx.frame, node.name)), node)
    made = class_bodies.new_class(cx, frame, node.name, class_bodies.read_header(cx, node, frame))
    cx.write((frame, cells.NODE), node)
    cx.write((frame, cells.PLAINLY_DECORATED), cells.SET if records.is_plainly_decorated(node) else None)
    instance_attributes.note_members(cx, made.cls)
    with cx.inside(frame):
        cx.run_block(node.body)
    cx.alive = True
    cx.note(node, made)
    records.inherit_options(cx, made)
    _run_creation_hooks(cx, made, node)
    names.bind(cx, node.name, _decorated(cx, node, decorators, made))


def _run_creation_hooks(cx: Interpreter, made: Class, node: gast.ClassDef) -> None:
    """`__set_name__` and `__init_subclass__`, where they are the user's."""
    cls = made.cls
    for name in cx.read((cls.frame, cells.NAMES)) or ():
        value = cx.read((cls.frame, name))
        is_users = isinstance(value, Instance) and value.cls.in_workspace
        if is_users and (hook := cx.special_method(value, "__set_name__")):
            with budgets.for_defining(cx, budgets.STEPS_FOR_A_DECORATOR):
                cx.probe(hook, Arguments((made, cx.constant(name))))
    with budgets.for_defining(cx, budgets.STEPS_FOR_CLASS_HOOKS):
        _run_metaclass(cx, made)
    for base in cls.header:
        if isinstance(base, Class) and base.cls.in_workspace:
            key = (cx.home, cells.subclasses(base.cls))
            cx.write(key, (*(cx.read(key) or ()), cls)[:MAX_SUBCLASSES])
    if any(isinstance(base, Class) and base.cls.in_workspace for base in cls.header):
        member = classes.lookup(cx, cls, "__init_subclass__", after=cls)
        if member and member.owner.in_workspace and isinstance(member.value, AroundFunction):
            keywords = tuple(
                (k.arg, cx.evaluate(k.value)) for k in node.keywords if k.arg and k.arg != "metaclass"
            )
            with budgets.for_defining(cx, budgets.STEPS_FOR_CLASS_HOOKS):
                cx.probe(member.value.function, Arguments((made,), keywords))


def _run_metaclass(cx: Interpreter, made: Class) -> None:
    """The class is made already, so a user's `__new__` is run only for what it adds to it."""
    cls, metaclass = made.cls, classes.layout(cx, made.cls).metaclass
    if metaclass is None or not metaclass.in_workspace:
        return
    own = [
        (cx.constant(name), cx.read((cls.frame, name))) for name in cx.read((cls.frame, cells.NAMES)) or ()
    ]
    bases = heap.new_tuple(cx, [each for each in cls.header if not isinstance(each, Modelled)])
    passed = Arguments(
        (cx.constant(cls.name), bases, heap.new_mapping(cx, [pair for pair in own if pair[1]]))
    )
    cx.write((cx.home, cells.CLASS), made)
    for name, first in (("__new__", Class(metaclass)), ("__init__", made)):
        for hook in construction.functions_of(classes.lookup(cx, metaclass, name)):
            if not hook.frame.in_library:
                cx.probe(hook, passed.with_first(first))
    cx.write((cx.home, cells.CLASS), None)


def _mark_if_record(cx: Interpreter, decorator: gast.expr, made: Class) -> bool:
    # A live decorator is an anonymous closure, so its declaration is asked instead.
    with cx.inside(cx.frame, static=True):
        maker = cx.reference(decorator.func if isinstance(decorator, gast.Call) else decorator)
    label = hooks.model_name(maker)
    transforms = (records.transform_of(each.node) for each in declared.overloads_of(maker))
    style = cx.plugins.named(label.partition(":")[0]).record_decorators.get(label)
    style = style or next(filter(None, transforms), None)
    if style is None:
        return False
    given = expressions.call_arguments(cx, decorator) if isinstance(decorator, gast.Call) else Arguments()
    switched = style._replace(
        keyword_only=records.is_true(given.get(None, "kw_only"), style.keyword_only),
        makes_init=records.is_true(given.get(None, "init"), True),
        is_certain=records.are_switches_known(given),
        is_frozen=records.is_true(given.get(None, "frozen"), False),
    )
    records.mark(cx, made.cls, switched)
    return True
