"""Turn what a recording saw into values. Several sightings of one class become one value."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Sequence
from typing import TypeVar

from livetype.interp import construction, heap, imports, names, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.plugins.conventions import COLUMN_ARRAYS, COLUMN_DTYPES
from livetype.recordings.samples import Seen
from livetype.recordings.store import Recording
from livetype.types import classes, generics
from livetype.values import recipes
from livetype.values.facts import Fact, LiveClass
from livetype.values.joins import gather, item_type, union
from livetype.values.kinds import (
    ANY,
    UNKNOWN,
    CallableType,
    Class,
    ClassInfo,
    Entries,
    Instance,
    Items,
    Made,
    Module,
    Value,
)
from livetype.values.recipes import Dim, Recipe

K = TypeVar("K")
T = TypeVar("T")
Shape = tuple[int | None, ...] | None

MAX_SHAPES = 3  # Any more are summed up in one.
ROUTINES = ("builtins:function", "builtins:method", "builtins:builtin_function_or_method")


class RecordedValues:
    def __init__(self, cx: Interpreter, recording: Recording) -> None:
        self.cx, self._recording = cx, recording
        self._classes: dict[str, ClassInfo] = {}

    def value_of(self, seen: Iterable[Seen | None]) -> Value:
        groups = _grouped(((each.cls, each.identity), each) for each in seen if each)
        return gather(self._of_one_class(group) for group in groups.values()) if groups else UNKNOWN

    def class_named(self, name: str) -> ClassInfo:
        if name not in self._classes:
            self._classes[name] = self._find_class(name)
        return self._classes[name]

    def _find_class(self, name: str) -> ClassInfo:
        """One that cannot be found in the source is known by its nearest base that can, or by name alone."""
        bases = known.bases if (known := self._recording.classes.get(name)) else ()
        for each in (name, *bases):
            if isinstance(found := self._look_up(each), Class):
                return found.cls
        module, _, qualname = name.partition(":")
        if module == "builtins":
            recipe = recipes.attribute(recipes.module(module), qualname)
            hidden = observation.class_of(self.cx, LiveClass(module, qualname, qualname, recipe))
            if hidden.frame:
                return hidden
        return ClassInfo(qualname.rpartition(".")[2], name, None)

    def _look_up(self, name: str) -> Value | None:
        cx = self.cx
        module, _, qualname = name.partition(":")
        is_own = module.endswith((".py", ".pyw")) or module == "__main__"
        if is_own and (module == "__main__" or "<locals>" in qualname):
            short = qualname.rpartition(".")[2]
            with cx.guarded():
                found: Value | None = cx.force(names.load(cx, short))
            return found if isinstance(found, Class) and found.cls.name == short else None
        if is_own:
            path = self._recording.run.root / module
            found = (
                self._module_at(module) if path.resolve().is_relative_to(self._recording.run.root) else None
            )
            for part in filter(None, qualname.split(".")):
                found = cx.find_member(found, part) if isinstance(found, Module | Class) else None
            return found
        if not all(part.isidentifier() for part in f"{module}.{qualname}".strip(".").split(".")):
            return None
        if module == "builtins" and isinstance(vars(builtins).get(qualname), type):
            return Class(cx.class_named(module, qualname))
        home = imports.find_static(cx, module)
        if not qualname or home is None or home.origin == "workspace":
            return None if qualname else home
        found = observation.declaration_named(cx, module, qualname)
        if isinstance(found, Class) or module == "builtins":
            return found
        answer = observation.ask(cx, _recipe_named(name))
        return observation.value_of(cx, answer) if isinstance(answer, Fact) else found

    def _module_at(self, file: str) -> Module | None:
        path = self._recording.run.root / file
        source = self.cx.world.project.source(path)
        return Module(source.name, "workspace", None, source.path) if source else None

    def _of_one_class(self, group: Sequence[Seen]) -> Value:
        cx, first = self.cx, group[0]
        if first.identity and (found := self._look_up(first.identity)):
            return found
        if first.identity and first.cls not in (*ROUTINES, "builtins:module"):
            return Class(self.class_named(first.identity))
        if first.cls == "builtins:NoneType":
            return cx.none
        if first.cls in ROUTINES:
            return CallableType((), ANY, UNKNOWN)
        cls = self.class_named(first.cls)
        if first.array:
            return self.tensors(cls, group)
        if any(each.columns is not None for each in group):
            return self._table(cls, group)
        value = self._container(cls, group) or Instance(cls)
        fields = _grouped(pair for each in group for pair in _fields_of(each))
        if fields and not records.is_immutable(cx, cls):
            if value.address is None:
                is_own = cls.in_workspace
                value = construction.allocate(cx, Class(cls)) if is_own else heap.create(cx, cls, (), None)
            for name, held in fields.items():
                heap.set_field(cx, value, name, self.value_of(held))
        return value

    def tensors(self, cls: ClassInfo, group: Sequence[Seen]) -> Value:
        found, are_layers = [], any(each.is_of_other_self for each in group)
        for (dtype, _), alike in _grouped(((each.dtype, _rank(each)), each.shape) for each in group).items():
            found += [
                self.tensor(cls, group[0].array, dtype, shape) for shape in _merged_shapes(alike, are_layers)
            ]
        return union(found)

    def tensor(self, cls: ClassInfo, library: str, dtype: str | None, dims: Iterable[Dim] | None) -> Value:
        recipe = recipes.tensor(library, dtype, dims)
        answer = None if cls.in_workspace else observation.ask(self.cx, recipe)
        if isinstance(answer, Fact) and answer.tensor and answer.tensor.dtype == dtype:
            return observation.value_of(self.cx, answer)
        return Instance(cls, (), Made(recipe))

    def _table(self, cls: ClassInfo, group: Sequence[Seen]) -> Value:
        """A frame is made again from stand-ins for its columns, so that its library can say what follows."""
        cx, columns = self.cx, dict(pair for each in group for pair in each.columns or ())
        cx.world.project.note_data(columns)
        is_whole = not any(each.has_other_columns or each.columns is None for each in group)
        if not is_whole and classes.is_third_party(cls):
            answer = observation.ask(cx, recipes.open_table(cls.package, cls.name, tuple(columns.items())))
            return observation.value_of(cx, answer) if isinstance(answer, Fact) else Instance(cls)
        if classes.is_third_party(cls) and (maker := classes.recipe_of(Class(cls))):
            parts = [
                part for name, dtype in columns.items() for part in (recipes.literal(name), _column(dtype))
            ]
            answer = observation.ask(cx, recipes.call(maker, [recipes.display("dict", parts)]))
            if isinstance(answer, Fact):
                return observation.value_of(cx, answer)
        return Instance(cls, (), Entries(tuple((cx.constant(name), UNKNOWN) for name in columns), False))

    def _container(self, cls: ClassInfo, group: Sequence[Seen]) -> Instance | None:
        cx, first = self.cx, group[0]
        if cls.in_workspace and first.items is None:
            return None
        if any(each.entries is not None for each in group):
            return self._mapping(cls, group) if cls.frame else None
        rows = [each.items for each in group if each.items is not None]
        if len(rows) == len(group) and len(set(map(len, rows))) == 1:
            items = [self.value_of(column) for column in zip(*rows, strict=True)]
            args = (item_type(items),) if cls.is_builtin("tuple") else ()
            return Instance(cls, args, Items(tuple(items)))
        held = [part for each in group for part in (*(each.items or ()), *(each.elements or ()))]
        if not held or len(classes.layout(cx, cls).parameters) != 1:
            return None
        return heap.new_sequence(cx, cls, [self.value_of(held)], exact=False)

    def _mapping(self, cls: ClassInfo, group: Sequence[Seen]) -> Instance:
        cx = self.cx
        entries = _grouped(pair for each in group for pair in each.entries or ())
        cx.world.project.note_data(entries)
        # A key is kept only once a second record has it. The first one's value is among its `elements`.
        for key, held in entries.items():
            for each in (each for each in group if key not in dict(each.entries or ())):
                alike = [part for part in each.elements or () if held[0] and _is_alike(part, held[0])]
                held.extend(() if set(alike) & set(held) else alike[:1])
        pairs = tuple((cx.constant(key), self.value_of(held)) for key, held in entries.items())
        is_closed = all(each.keys is None and len(each.entries or ()) == len(entries) for each in group)
        keys: list[Value] = [key for key, _ in pairs]
        values = [value for _, value in pairs]
        if others := [key for each in group for key in each.keys or ()]:
            keys.append(self.value_of(others))
            values.append(self.value_of(held for each in group for held in each.elements or ()))
        plain = cx.builtin("dict", *(item_type(each) if each else UNKNOWN for each in (keys, values)))
        is_dict = classes.is_subclass(cx, cls, plain.cls) and cls is not plain.cls
        args = generics.downcast(cx, plain, Instance(cls)).args if is_dict else plain.args
        detail = Entries(pairs, is_closed) if pairs else None
        return heap.create(cx, cls, args if classes.layout(cx, cls).parameters else (), detail)


def _grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    found: dict[K, list[T]] = {}
    for key, each in pairs:
        found.setdefault(key, []).append(each)
    return found


def _fields_of(seen: Seen) -> Iterable[tuple[str, Seen | None]]:
    return (*seen.attributes, *zip(seen.fields, seen.items or (), strict=False))


def _rank(seen: Seen) -> int | None:
    return None if seen.shape is None else len(seen.shape)


def _is_alike(one: Seen, other: Seen) -> bool:
    return (one.cls, one.dtype, _rank(one)) == (other.cls, other.dtype, _rank(other))


def _merged_shapes(shapes: Sequence[Shape], are_layers: bool) -> list[Shape]:
    """One size that varies is a batch or a length. Otherwise the code serves several layers."""
    distinct = [each for each in dict.fromkeys(shapes) if each is not None]
    if not distinct:
        return [None]
    axes = list(zip(*distinct, strict=True))
    common = tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in axes)
    if sum(len(set(sizes)) > 1 for sizes in axes) <= 1 and not are_layers:
        return [common]
    return [*distinct[:MAX_SHAPES], *[common] * (len(distinct) > MAX_SHAPES)]


def _column(dtype: str) -> Recipe:
    if dtype.startswith(COLUMN_DTYPES):
        return recipes.tensor(COLUMN_ARRAYS, dtype, [None])
    text = recipes.instance(_recipe_named("builtins:str"))
    return recipes.many("list", text if dtype.lower().startswith("str") else recipes.unknown())


def _recipe_named(name: str) -> Recipe:
    module, _, qualname = name.partition(":")
    recipe = recipes.module(module)
    for part in qualname.split("."):
        recipe = recipes.attribute(recipe, part)
    return recipe
