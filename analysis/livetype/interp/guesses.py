"""The last resorts, which never cause a diagnostic: types from docstrings, and from how a value is used."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

import gast

from livetype.index import usage
from livetype.interp import cells, class_bodies, imports, names, tabled
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.syntax.nodes import own_docstring
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.syntax.scopes import scope_of
from livetype.types import docstring_types, type_expressions
from livetype.types.arguments import Arguments
from livetype.types.frames import source_of_frame
from livetype.values.joins import item_type, join
from livetype.values.kinds import (
    GUESSED,
    UNKNOWN,
    Class,
    ClassInfo,
    Foreign,
    Frame,
    Function,
    Instance,
    Union,
    Unknown,
    Value,
    Why,
    has_unknown,
    is_none,
    options,
)

_DOTTED = re.compile(r"[A-Za-z_][\w.]*")

# Such a value may well have a class that livetype cannot see, or cannot see yet.
_FROM_ELSEWHERE = (Why.PENDING, Why.IMPORT, Why.UNDEFINED)


class Guesser(ABC):
    @abstractmethod
    def variable(self, target: gast.Name, why: Why) -> Value | None: ...

    @abstractmethod
    def receiver(self, node: gast.Attribute, why: Why) -> Value | None: ...

    @abstractmethod
    def subclasses_with(self, node: gast.Attribute, base: ClassInfo) -> Sequence[ClassInfo]: ...


def _open_reason(value: Value) -> Why | None:
    """Why it is unknown, if it is that or None, and is worth a guess."""
    if type(value) is Union and len(value.options) == 2:
        first, second = value.options
        value = second if is_none(first) else first if is_none(second) else value
    return value.why if type(value) is Unknown and value.why not in _FROM_ELSEWHERE else None


def _guesser(cx: Interpreter) -> Guesser | None:
    return None if cx.frame.in_library else cx.read((cx.home, cells.GUESSER))


def variable(cx: Interpreter, target: gast.Name, value: Value) -> Value:
    """What to bind, in place of a value that may be unknown."""
    if type(value) is Union and tabled.are_read(cx):
        value = _fitting_its_uses(cx, target, value)
    found = (why := _open_reason(value)) and (guesser := _guesser(cx)) and guesser.variable(target, why)
    return join([found, *filter(is_none, options(value))]) if found else value


def _fitting_its_uses(cx: Interpreter, target: gast.Name, value: Union) -> Value:
    """A row of the tables may mix what several objects hold. Built-in classes that fit no use go."""
    function = enclosing_function(ancestors(target))
    if function is None or len(scope_of(function).bound.get(target.id, ())) != 1:
        return value
    uses = usage.inside(function, target.id)
    if uses.is_tested or not uses.members:
        return value

    def is_stray(option: Value) -> bool:
        is_closed = isinstance(option, Instance) and option.cls.module == "builtins"
        return is_closed and not any(cx.find_member(option, each) for each in uses.members)

    kept = [each for each in value.options if not is_stray(each)]
    return join(kept) if any(map(_says_something, kept)) else value


def receiver(cx: Interpreter, node: gast.Attribute, owner: Value) -> Value:
    found = (why := _open_reason(owner)) and (guesser := _guesser(cx)) and guesser.receiver(node, why)
    if found:
        cx.recorder.trace.facts[node.value] = found
    return found or owner


def of_subclass(cx: Interpreter, node: gast.Attribute, owner: Value) -> Value | None:
    """An attribute that only some subclasses of the owner's class have."""
    bases = [each.cls for each in options(owner) if isinstance(each, Instance) and each.address is None]
    guesser = _guesser(cx) if bases else None
    holders = (each for base in bases if guesser for each in guesser.subclasses_with(node, base))
    found = [value for each in holders if (value := cx.find_member(Instance(each), node.attr))]
    return join(found) if found else None


def _class_named(cx: Interpreter, dotted: str, package: str) -> Value:
    head, *rest = dotted.split(".")
    found: Value | None = names.load(cx, head)
    if isinstance(found, Unknown) or (not rest and not isinstance(found, Class)):
        if rest:
            packages = {alias: name for name, alias in cx.plugins.aliases.items()}
            found = imports.find_static(cx, packages.get(head, head))
        else:
            found, rest = imports.find_static(cx, cx.plugins.documented_classes.get(head, package)), [head]
    for name in rest:
        found = found and cx.find_member(found, name)
    return found or UNKNOWN


def _read(cx: Interpreter, alternatives: Sequence[str], frame: Frame, package: str = "") -> Value:
    package = package or source_of_frame(frame).name.partition(".")[0]
    found: list[Value] = []
    with cx.inside(frame, static=True):
        for text in alternatives:
            value = type_expressions.as_type(cx, cx.constant(text))
            if isinstance(value, Unknown) and (name := _DOTTED.match(text)):
                value = type_expressions.as_type(cx, _class_named(cx, name.group(), package))
            found += [_marked(each) for each in options(value)]
    return join(found) if any(map(_says_something, found)) else UNKNOWN


def _says_something(value: Value) -> bool:
    return not isinstance(value, Unknown) and not is_none(value)


def _marked(value: Value) -> Value:
    if not isinstance(value, Instance) or value.cls.is_builtin("object"):
        return UNKNOWN
    return value if is_none(value) or value.detail else Instance(value.cls, value.args, GUESSED)


def _returned(cx: Interpreter, text: str, frame: Frame, package: str, inferred: Value) -> Value:
    listed = [_read(cx, each, frame, package) for each in docstring_types.returned_types(text)]
    if all(isinstance(each, Unknown) for each in listed):
        return inferred
    # Which of several values come back often depends on the arguments, so their number is no promise.
    several = Instance(cx.builtin("tuple").cls, (item_type(listed),), GUESSED)
    return join([listed[0] if len(listed) == 1 else several, *filter(_says_something, options(inferred))])


def from_docstring(cx: Interpreter, function: Function, passed: Arguments, inferred: Value) -> Value:
    if not has_unknown(inferred) or not (text := own_docstring(function.node)):
        return inferred
    if passed.positional and re.search(r"Returns\s*\n\s*-+\s*\n\s*self\b", text):
        return passed.positional[0]
    return _returned(cx, text, function.frame, "", inferred)


def from_live_docstring(cx: Interpreter, function: Foreign, inferred: Value) -> Value:
    """Compiled functions have no source, and often give their result in the docstring's first line."""
    frame = cx.world.library.standard_frame("builtins")
    if not isinstance(inferred, Unknown) or frame is None or cx.recorder.trace.pending:
        return inferred
    recipe = function.observed.recipe
    text = observation.documentation(cx, recipe).docstring
    return _returned(cx, text, frame, min(recipe.packages, default=""), inferred) if text else inferred


def parameter(cx: Interpreter, function: Function, name: str) -> Value | None:
    text = own_docstring(function.node)
    if name not in text and function.name == "__init__" and (owner := cx.class_of_frame(function.frame)):
        text = own_docstring(class_bodies.node_of(cx, owner))
    value = (
        _read(cx, docstring_types.parameter_types(text, name), function.frame) if name in text else UNKNOWN
    )
    return None if isinstance(value, Unknown) else value


def attribute(cx: Interpreter, cls: ClassInfo, name: str) -> Value | None:
    text = own_docstring(class_bodies.node_of(cx, cls))
    listed = docstring_types.attribute_types(text).get(name, []) if name in text else []
    value = _read(cx, listed, cls.frame) if cls.frame else UNKNOWN
    return None if isinstance(value, Unknown) else value
