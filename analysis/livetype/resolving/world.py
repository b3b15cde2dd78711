"""The interpreter's world, with the caller's live objects in it. Each becomes a value on first use.

Names, fields and contents are cells that nothing has written: when a read finds none, the object is
asked. What the analysed code then writes lies over them, and the object never changes.
"""

from __future__ import annotations

import collections
import functools
import os
import sys
import types
import typing
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.interp import cells, heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.library import Library
from livetype.interp.rehearse import observation
from livetype.program.program import Program
from livetype.project.sources import Placement, Source
from livetype.resolving import transcripts
from livetype.resolving.class_transcripts import ClassTranscript, enum_name
from livetype.resolving.oracle import ProcessOracle
from livetype.resolving.peeking import (
    ABSENT,
    field,
    innermost_function,
    is_a,
    is_exactly,
    module_of,
    own_dictionary,
    wrapped_by,
)
from livetype.resolving.process import Process
from livetype.syntax.tree import Tree
from livetype.types.arguments import Arguments
from livetype.types.frames import module_frame, source_of_frame
from livetype.types.held_arguments import PartialFunction
from livetype.values.facts import Fact
from livetype.values.joins import item_type, join
from livetype.values.kinds import (
    UNKNOWN,
    Address,
    Bound,
    Class,
    ClassInfo,
    Entries,
    Frame,
    Instance,
    Items,
    Value,
)
from livetype.values.models import ClassMethod, PropertyObject, StaticMethod
from livetype.worker.public_names import static_attribute

MAX_DISTINCT_ITEMS = 16  # Of a longer container, only the items' classes are kept: a union must stay short.
_CONSTANTS = (type(None), int, float, complex, str, bytes, types.EllipsisType)
_COLLECTIONS = (list, set, frozenset, collections.deque)
_DICTIONARIES = (dict, collections.OrderedDict, collections.defaultdict)
_FORMS = {
    id(value): name for name, value in vars(typing).items() if name in typing.__all__ and name != "Text"
}


class LiveWorld(Program):
    def __init__(self, process: Process, library: Library, namespace: Mapping[str, object]) -> None:
        self.process = process
        self.describer = ProcessOracle(process)
        super().__init__(process, self.describer)
        self.library = library
        self.objects: dict[Value | Address | ClassInfo, Any] = {}  # What each of these was made from.
        self._values: dict[int, tuple[object, Value]] = {}
        self._namespaces: dict[Tree, Mapping[str, object]] = {}
        self._class_members: dict[Tree, Mapping[str, object]] = {}
        # An annotation in quotes may name a local class, which only the caller can still reach.
        self._last_resort = {name: each for name, each in namespace.items() if is_a(each, type)}
        self._cx = self.interpreter(
            module_frame(self.nowhere), Memo(), lambda key: self.read_foreign(key, None)
        )

    def add_module(self, text: str, names: Mapping[str, object], module: object = None) -> Tree:
        """A module whose free names are live. It takes its place among modules from them."""
        name, package = module or names.get("__name__"), names.get("__package__")
        placement = Placement(
            name if type(name) is str else "__main__",
            package if type(package) is str else "",
            "workspace",
            Path(),
        )
        tree = Source(Path("<live>"), placement, text, self.project.python_version).tree
        self._namespaces[tree] = names
        return tree

    def read_foreign(self, key: Key, home: Tree | None) -> Any:
        owner, name = key
        if isinstance(owner, Address) and owner in self.objects:
            return self._cell_of_object(owner, name)
        if not isinstance(owner, Frame) or not isinstance(name, str) or owner.home is not owner.tree:
            return super().read_foreign(key, home)
        if owner.kind == "module" and (loaded := self._loaded_namespace(owner)) is not None:
            return self.value_of(loaded[name]) if name in loaded else None
        written = super().read_foreign(key, home)
        if written is not None:
            return written
        is_outermost_class = owner.kind == "class" and owner.parent is module_frame(owner.tree)
        tables = (
            self._namespaces if owner.kind == "module" else self._class_members if is_outermost_class else {}
        )
        table = tables.get(owner.tree, {})
        return self.value_of(table[name]) if name in table else None

    def given(self, cx: Interpreter, name: str) -> Value | None:
        if name in self._last_resort and cx.frame.tree in self._namespaces and not self.library.builtin(name):
            return self.value_of(self._last_resort[name])
        return None

    def _loaded_namespace(self, frame: Frame) -> Mapping[str, object] | None:
        """One of the caller's modules that has been imported is taken as it is, not run again."""
        source = source_of_frame(frame)
        loaded = own_dictionary(sys.modules.get(source.name))
        file = loaded.get("__file__")
        return loaded if type(file) is str and Path(os.path.abspath(file)) == source.path else None

    def value_of(self, live: object) -> Value:
        if type(live) is bool:
            return self._cx.builtin("bool")  # A flag may change before the code runs.
        if is_exactly(live, *_CONSTANTS):
            return self._cx.constant(live)
        if id(live) not in self._values:
            value = self._convert(live)
            if value is None:
                return UNKNOWN
            self._values[id(live)] = live, value
            self.objects.setdefault(value, live)
            if isinstance(value, Class) and is_a(live, type):
                self.objects.setdefault(value.cls, live)
        return self._values[id(live)][1]

    def _convert(self, live: Any) -> Value | None:
        cx, kind = self._cx, type(live)
        if id(live) in _FORMS:
            return observation.declaration_named(cx, "typing", _FORMS[id(live)])
        if transcripts.is_type_expression(live):
            return self._run(transcripts.of_type_expression(live))
        if is_a(live, type):
            return self._callers_class(live) if self.process.is_callers(live) else self._described(live)
        if kind is types.FunctionType and self.process.is_callers(live):
            return self._run(transcripts.of_function(live))
        if is_a(live, types.ModuleType):
            is_callers = self.process.is_callers(live)
            return (
                self._object(live, cx.class_named("types", "ModuleType"))
                if is_callers
                else self._described(live)
            )
        return self._callable(live) or self._instance(live)

    def _run(self, written: tuple[str, transcripts.Transcript] | None, module: str = "") -> Value | None:
        if written is None:
            return None
        text, transcript = written
        tree = self.add_module(text, transcript.names, module)
        if isinstance(transcript, ClassTranscript):
            self._class_members[tree] = transcript.members
        result: Value | None = self.read_foreign((module_frame(tree), transcripts.RESULT), None)
        return result

    def _callers_class(self, cls: type) -> Value | None:
        self._values[id(cls)] = cls, UNKNOWN  # Seen only if a default in its body leads back to it.
        transcript = ClassTranscript(cls)
        return self._run((transcript.text, transcript), module_of(cls))

    def _described(self, live: object) -> Value | None:
        fact = self.describer.describe(live)
        if not isinstance(fact, Fact):
            return None
        if (
            fact.kind == "function"
            and fact.name.partition(":")[0].partition(".")[0] in sys.stdlib_module_names
        ):
            declared = observation.declaration_named(self._cx, *fact.name.partition(":")[::2])
            if declared is not None:
                return declared
        value = observation.value_of(self._cx, fact)
        return Class(value.cls) if isinstance(value, Class) and value.cls.frame else value

    def _callable(self, live: Any) -> Value | None:
        kind = type(live)
        if kind is types.MethodType or (kind is types.BuiltinMethodType and _is_bound(live)):
            return self._method(live)
        if kind is functools.partial:
            keywords = tuple((name, self.value_of(each)) for name, each in live.keywords.items())
            fixed = Arguments(tuple(map(self.value_of, live.args)), keywords)
            return PartialFunction(self.value_of(live.func), fixed)
        if is_exactly(live, staticmethod, classmethod):
            return (StaticMethod if kind is staticmethod else ClassMethod)(self.value_of(live.__func__))
        if is_exactly(live, property, functools.cached_property):
            return PropertyObject(self.value_of(wrapped_by(live)))
        if self.process.is_callers(live):
            return None
        inner = innermost_function(live)
        if inner is not None and self.process.is_callers(inner):
            return self._run(transcripts.of_decorated(live, inner)) or UNKNOWN
        is_routine = is_exactly(
            live, types.FunctionType, types.BuiltinFunctionType, types.MethodDescriptorType
        )
        is_named = callable(live) and static_attribute(live, "__name__") is not None
        return self._described(live) if is_routine or is_named else None

    def _method(self, live: Any) -> Value:
        receiver = self.value_of(live.__self__)
        function = live.__func__ if type(live) is types.MethodType else live
        inner = innermost_function(function)
        name = inner.__name__ if inner else live.__name__ if function is live else ""
        is_member = function is live or innermost_function(static_attribute(live.__self__, name)) is inner
        if name and is_member:
            return self._cx.member(receiver, name)
        return Bound(self.value_of(function), receiver)

    def _instance(self, live: Any) -> Value | None:
        made = self.value_of(type(live))
        if not isinstance(made, Class):
            return None
        if (name := enum_name(live)) is not None and made.cls.in_workspace:
            return self._cx.member(made, name)
        if type(live) is tuple or (is_a(live, tuple) and static_attribute(type(live), "_fields")):
            items = list(tuple.__iter__(live))
            detail = Items(tuple(map(self.value_of, items))) if len(items) <= heap.MAX_ITEMS else None
            return Instance(made.cls, (self._item_type(items),) if type(live) is tuple else (), detail)
        return self._object(live, made.cls)

    def _object(self, live: object, cls: ClassInfo) -> Instance:
        address = Address(self.nowhere, cls, len(self.objects))
        self.objects[address] = live
        return Instance(cls, (), None, address)

    def _cell_of_object(self, address: Address, name: object) -> Any:
        live = self.objects[address]
        if name == cells.STATE:
            return self._contents(live, address)
        if name == cells.NAMES:
            return tuple(each for each in own_dictionary(live) if type(each) is str)
        held = field(live, name) if type(name) is str else ABSENT
        return None if held is ABSENT else self.value_of(held)

    def _contents(self, live: Any, address: Address) -> Instance | None:
        cls = typing.cast(ClassInfo, address.site)
        if is_exactly(live, *_COLLECTIONS):
            is_listed = type(live) is list and len(live) <= MAX_DISTINCT_ITEMS
            items = Items(tuple(map(self.value_of, live))) if is_listed else None
            return Instance(cls, (self._item_type(live),), items, address)
        if is_exactly(live, *_DICTIONARIES):
            is_keyed = len(live) <= heap.MAX_ITEMS and all(
                is_exactly(key, str, int) for key in dict.keys(live)
            )
            pairs = ((self.value_of(key), self.value_of(each)) for key, each in dict.items(live))
            args = (self._item_type(dict.keys(live)), self._item_type(dict.values(live)))
            return Instance(cls, args, Entries(tuple(pairs), True) if is_keyed else None, address)
        return None

    def _item_type(self, items: Collection[object]) -> Value:
        if len(items) <= MAX_DISTINCT_ITEMS:
            return item_type(map(self.value_of, items))
        kinds: Iterable[type] = {id(type(each)): type(each) for each in items}.values()
        made = map(self.value_of, kinds)
        return join(Instance(each.cls) if isinstance(each, Class) else UNKNOWN for each in made)


def _is_bound(function: types.BuiltinMethodType) -> bool:
    """A compiled module's function has that module, or a capsule, for its `__self__`."""
    member = static_attribute(function.__self__, function.__name__)
    return member is not None and member is not function
