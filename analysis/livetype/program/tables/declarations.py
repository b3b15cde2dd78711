"""Answer the solver's questions from the libraries' declarations. It asks no worker."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from livetype.flow import terms
from livetype.flow.guessing import plain_name
from livetype.flow.libraries import Callbacks, Described, Traits
from livetype.flow.terms import Term, Type
from livetype.interp import construction, heap, hooks, iteration, library_calls, operators
from livetype.interp.interpreter import Interpreter
from livetype.interp.world import World
from livetype.plugins import conventions
from livetype.program.tables.spelling import one_value, place_of, type_of, value_of
from livetype.types import arguments, classes, declared, generics
from livetype.types.arguments import Arguments
from livetype.values.joins import lineage
from livetype.values.kinds import (
    GUESSED,
    UNKNOWN,
    Bound,
    CallableType,
    Class,
    ClassInfo,
    Frame,
    Function,
    Instance,
    Module,
    Unknown,
    Value,
    Why,
    is_none,
    is_uncertain,
    options,
)
from livetype.values.models import Native

if TYPE_CHECKING:
    from livetype.program.tables.frameworks import Frameworks

# Code uses these with no import. The classes that are nearly the same, such as `bytes`, are left out.
_EVERYDAY = (
    "builtins:str",
    "builtins:list",
    "builtins:dict",
    "builtins:set",
    "re:Match",
    "re:Pattern",
    "logging:Logger",
)
_ANY_ARGUMENT = Unknown(Why.PARAMETER)


class LibraryDeclarations:
    def __init__(self, world: World) -> None:
        self._world = world

    @contextmanager
    def _reading(self, subject: Term = terms.NONE) -> Iterator[Interpreter]:
        if terms.is_own(subject):
            yield self._frameworks.reader()
            return
        frame = self._world.library.standard_frame("builtins")
        assert frame is not None
        cx = self._world.scratch(frame)
        with cx.recorder.without_room():
            yield cx

    def _answer(self, cx: Interpreter, value: Value | None, origin: Term) -> Type:
        """A computing library's type arguments say nothing that the solver could use."""
        found = type_of(heap.detach(cx, value)) if value else ()
        package = terms.package_of(origin)
        if terms.says_nothing(found) and package and value is not cx.none and self._is_installed(package):
            return (*found, (terms.OPAQUE, package, "", ()))
        is_bare = [each[0] == terms.OBJECT and self.computes(terms.package_of(each)) for each in found]
        return tuple(
            {(*each[:3], ()) if bare else each: None for each, bare in zip(found, is_bare, strict=True)}
        )

    def _is_installed(self, package: str) -> bool:
        spec = self._world.project.find_module(package)
        return spec is not None and spec.origin == "library"

    def member(self, owner: Term, name: str, /) -> Type | None:
        if owner[0] == terms.OPAQUE:
            return (owner,)
        with self._reading(owner) as cx:
            value = one_value(cx, owner)
            if owner[0] in (terms.OWN_OBJECT, terms.OWN_CLASS):
                added = hooks.attribute(cx, value, name) if isinstance(value, Instance | Class) else None
                return type_of(heap.detach(cx, added)) or None if added else None
            found = value and cx.find_member(value, name)
            if found is None:
                return self._answer(cx, None, owner) or None if isinstance(value, Module) else None
            if isinstance(found, Bound | Native) or (
                isinstance(found, CallableType) and not isinstance(value, Module)
            ):
                return (
                    ((terms.METHOD, "", name, ()),)
                    if not isinstance(value, Module)
                    else _by_path(owner, name)
                )
            if isinstance(value, Module) and not type_of(found) and not isinstance(found, Unknown):
                return _by_path(owner, name)
            return self._answer(cx, found, owner)

    def signature(self, callee: Term, count: int, keywords: tuple[str, ...], /) -> tuple[bool, Type | None]:
        passed = Arguments(
            (_ANY_ARGUMENT,) * (count - len(keywords)), tuple((each, _ANY_ARGUMENT) for each in keywords)
        )
        with self._reading(callee) as cx:
            value = one_value(cx, callee) or UNKNOWN
            if terms.is_own(callee):  # Only the library's plugin knows what it makes of the user's class.
                return True, self._answer(cx, cx.probe(value, passed), callee)
            if isinstance(value, Instance):
                value = cx.special_method(value, "__call__") or UNKNOWN
            if isinstance(value, Class):
                members = (classes.lookup(cx, value.cls, name) for name in ("__init__", "__new__"))
                own = (each for each in members if each and not each.owner.is_builtin("object"))
                overloads, full = construction.functions_of(next(own, None)), passed.with_first(UNKNOWN)
            else:
                overloads, full = declared.declarations_of(value, passed)
            fitting = [
                each for each in overloads if not arguments.assign(arguments.formals(each.node), full).problem
            ]
            fits = bool(fitting) or not overloads
            if not self.computes(terms.package_of(callee)) and any(
                _takes_callback(cx, each) for each in fitting
            ):
                return fits, None
            if isinstance(value, Class):
                is_plain = not classes.layout(cx, value.cls).parameters or self.computes(value.cls.package)
                return fits, type_of(Instance(value.cls)) if is_plain else None
            results = [declared.call(cx, [each], full) or UNKNOWN for each in fitting or overloads]
            if results == [UNKNOWN] and not self.computes(terms.package_of(callee)):
                results = [self._from_source(value, passed)]
            answers = {self._answer(cx, each, callee) for each in results}
            parts = [part for each in results for part in generics.parts_of(each)]
            is_open = _ANY_ARGUMENT in parts or any(
                getattr(each, "detail", None) is GUESSED for each in parts
            )
            if len(answers) > 1 or (is_open and (count and not self.computes(terms.package_of(callee)))):
                return fits, None
            return fits, answers.pop() if answers else self._answer(
                cx, getattr(value, "returns", None), callee
            )

    def _from_source(self, callee: Value, passed: Arguments) -> Value:
        """For a function that declares no result. A guess from its docstring is left out."""
        with self._reading() as cx:
            cx.recorder.max_steps = library_calls.MAX_STEPS
            found = heap.detach(cx, cx.probe(callee, passed) or UNKNOWN)
        return UNKNOWN if any(map(is_uncertain, options(found))) or is_none(found) else found

    def call(
        self, callee: Term, given: tuple[Type, ...], keywords: tuple[str, ...], star: Type | None, /
    ) -> tuple[Type, Callbacks]:
        callbacks: dict[tuple[int, tuple[Type, ...]], None] = {}

        def called(cx: Interpreter, number: int, passed: Arguments) -> Value:
            callbacks[number, tuple(map(type_of, passed.positional))] = None
            return value_of(cx, (terms.hole(number + 1),))

        def argument(found: Type) -> Value:
            numbers = [int(each[2]) for each in found if each[0] == terms.CALLBACK]
            return hooks.native(called, numbers[0]) if numbers else value_of(cx, found)

        with self._reading() as cx:
            values, first = [argument(each) for each in given], len(given) - len(keywords)
            named = tuple(zip(keywords, values[first:], strict=True))
            passed = Arguments(tuple(values[:first]), named, None if star is None else value_of(cx, star))
            value = one_value(cx, callee) or UNKNOWN
            if isinstance(value, Class):
                result = construction.as_declared(cx, value, passed)
            else:
                value = (
                    cx.special_method(value, "__call__") or UNKNOWN if isinstance(value, Instance) else value
                )
                result = declared.call(cx, *declared.declarations_of(value, passed)) or UNKNOWN
            return self._answer(cx, result, callee), tuple(callbacks)

    def operate(self, name: str, left: Term, right: Type | None, /) -> Type:
        with self._reading() as cx:
            value = one_value(cx, left) or UNKNOWN
            if right is None:
                return self._answer(cx, cx.special(value, f"__{name}__"), left)
            if self.computes(terms.package_of(left)):  # An array or a frame gives another like it.
                return (left,)
            return self._answer(cx, operators.apply(cx, name, value, value_of(cx, right)), left)

    def element(self, iterable: Term, /) -> Type:
        if iterable[0] not in (terms.OBJECT, terms.OPAQUE):
            return ()
        with self._reading(iterable) as cx:
            return self._answer(cx, iteration.element(cx, one_value(cx, iterable) or UNKNOWN), iterable)

    def traits(self, module: str, name: str, /) -> Traits:
        with self._reading() as cx:
            found = one_value(cx, (terms.CLASS, module, name, ()))
            if not isinstance(found, Class):
                return (), 0, ""
            layout, plugins = classes.layout(cx, found.cls), hooks.of_class(cx, found.cls)
            method = next(
                (each.call_method for each in plugins if layout.labels.intersection(each.networks)), ""
            )
            return tuple(":".join(place_of(each)) for each in layout.mro), len(layout.parameters), method

    def relay(self, module: str, name: str, method: str, /) -> str:
        return conventions.RELAYS.get((classes.label(module, name), method), "")

    def computes(self, package: str, /) -> bool:
        return self._world.plugins.named(package).computes

    def described(self, module: str, name: str, /) -> Described:
        with self._reading() as cx:
            found = one_value(cx, (terms.CLASS, module, name, ()))
            return _described(cx, found.cls) if isinstance(found, Class) else ((), frozenset())

    def everyday(self, package: str, /) -> tuple[Described, ...]:
        labels = self._world.plugins.named(package).everyday_classes if package else _EVERYDAY
        return tuple(self.described(*each.split(":")) for each in labels)

    def having(self, module: str, member: str, /) -> tuple[Described, ...]:
        with self._reading() as cx:
            frame = self._world.library.standard_frame(module)
            found = _standard_classes(cx, frame) if frame and member in frame.tree.text else ()
            return tuple(each for each in found if member in each[1])

    def named(self, module: str, name: str, /) -> tuple[Described, ...]:
        library = self._world.library
        frame = library.standard_frame(module)
        spelt = [each for each, kind in library.kinds(frame).items() if kind == "class"] if frame else []
        return tuple(self.described(module, each) for each in spelt if plain_name(each) == name)

    def passes_arguments(self, package: str, /) -> bool:
        plugin = self._world.plugins.named(package)
        return type(plugin).parameter is not hooks.Plugin.parameter and not plugin.providers

    def adds_members(self, package: str, /) -> bool:
        plugin = self._world.plugins.named(package)
        return type(plugin).attribute is not hooks.Plugin.attribute and not plugin.computes

    def parameters(self, path: str, function: str, /) -> dict[str, Type]:
        return self._frameworks.parameters(path, function)

    @cached_property
    def _frameworks(self) -> Frameworks:
        from livetype.program.tables.frameworks import Frameworks

        return Frameworks(self._world)

    def runner_decorators(self, /) -> tuple[tuple[str, ...], tuple[str, ...]]:
        runners = [self._world.plugins.named(each) for each in conventions.RUNNERS]
        return sum((each.providers for each in runners), ()), sum(
            (each.row_suppliers for each in runners), ()
        )


def _by_path(module: Term, name: str) -> Type:
    return ((terms.FUNCTION, module[1], name, ()),)


def _takes_callback(cx: Interpreter, function: Function) -> bool:
    expected = (declared.parameter_type(cx, function, each) for each in arguments.formals(function.node))
    return any(isinstance(option, CallableType) for each in expected for option in options(each))


def _described(cx: Interpreter, cls: ClassInfo) -> Described:
    def compute() -> Described:
        mro = classes.layout(cx, cls).mro
        names = (name for each in mro for name in cx.own_kinds(each))
        return tuple((terms.OBJECT, *place_of(each), ()) for each in lineage(cls)), frozenset(names)

    cyclic: Described = (), frozenset()
    return cx.world.library.cached(("described", cls), compute, cyclic)


def _standard_classes(cx: Interpreter, frame: Frame) -> Iterator[Described]:
    """Less exceptions, and the abstract classes that only annotations name."""
    library = cx.world.library
    for name, kind in library.kinds(frame).items():
        made = library.lookup(frame, name) if kind == "class" else None
        is_concrete = isinstance(made, Class) and made.cls.module not in ("builtins", "typing", "abc")
        if (
            isinstance(made, Class)
            and is_concrete
            and not classes.derives_from(cx, made.cls, "builtins:BaseException")
        ):
            yield _described(cx, made.cls)
