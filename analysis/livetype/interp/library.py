"""Library declarations, one name at a time. A library module is never run from top to bottom.

Nothing here asks the oracle or reads the user's heap, so every answer is cached for good.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import gast

from livetype.project.sources import Source
from livetype.types import type_expressions
from livetype.types.declarations import Declaration, DeclarationIndex
from livetype.types.frames import source_of_frame
from livetype.values.facts import MemberKind
from livetype.values.kinds import (
    Annotation,
    Class,
    ClassInfo,
    Frame,
    Module,
    Unknown,
    Value,
    Why,
)

if TYPE_CHECKING:
    from livetype.interp.world import World

Answer = TypeVar("Answer")
_generations = itertools.count()
_UNDER_WAY = object()


class Library:
    def __init__(self, world: World) -> None:
        self._world = world
        self._generation = next(_generations)
        self._indexes: dict[Frame, DeclarationIndex] = {}
        self._versions: dict[Source, int] = {}
        self.class_nodes: dict[Frame, gast.ClassDef] = {}
        self._classes: dict[tuple[str, str], ClassInfo] = {}
        self._standard: dict[str, Frame | None] = {}
        self._answers: dict[object, Any] = {}

    def is_stale(self) -> bool:
        return any(source.version != version for source, version in self._versions.items())

    def cached(self, key: object, compute: Callable[[], Answer], cyclic: Answer) -> Answer:
        answer = self._answers.get(key, self)
        if answer is self:
            self._answers[key] = _UNDER_WAY
            try:
                answer = self._answers[key] = compute()
            except BaseException:
                del self._answers[key]
                raise
        return cyclic if answer is _UNDER_WAY else answer

    def frame_at(self, path: Path | None) -> Frame | None:
        source = self._world.project.source(path) if path else None
        if source is None:
            return None
        self._versions.setdefault(source, source.version)
        return Frame(source.tree, None, "module", None, "", self._generation)

    def standard_frame(self, module: str) -> Frame | None:
        if module not in self._standard:
            spec = self._world.project.find_module(module)
            self._standard[module] = self.frame_at(spec.stub or spec.code) if spec else None
        return self._standard[module]

    def class_named(self, module: str, name: str) -> ClassInfo:
        cls = self._classes.get((module, name))
        if cls is None:
            frame = self.standard_frame(module)
            found = self.lookup(frame, name) if frame else None
            cls = found.cls if isinstance(found, Class) else ClassInfo(name, module, None)
            self._classes[module, name] = cls
        return cls

    def builtin(self, name: str) -> Value | None:
        frame = self.standard_frame("builtins")
        if frame is None or (name.startswith("_") and not name.startswith("__")):
            return None
        found = self.bindings(frame, name)
        return self.lookup(frame, name) if found and not isinstance(found[0].node, gast.alias) else None

    def adopt(self, cls: ClassInfo, values: Mapping[str, Value], types: Mapping[str, Value]) -> None:
        """Keep a class that a library makes by a call, such as a namedtuple."""
        assert cls.frame is not None
        self._indexes[cls.frame] = DeclarationIndex([], self._world.project)
        self._answers["kinds", cls.frame] = dict.fromkeys([*values, *types], "variable")
        self._answers["annotated", cls.frame] = tuple(types)
        self._answers.update({(cls.frame, name): value for name, value in values.items()})
        self._answers.update({("declared", cls.frame, name): value for name, value in types.items()})

    def annotated_names(self, frame: Frame) -> tuple[str, ...]:
        def compute() -> tuple[str, ...]:
            return tuple(name for name, _ in self.index(frame).variables() if self.declared(frame, name))

        return self.cached(("annotated", frame), compute, ())

    def index(self, frame: Frame) -> DeclarationIndex:
        index = self._indexes.get(frame)
        if index is None:
            in_class = frame.kind == "class"
            body = self.class_nodes[frame].body if in_class else frame.tree.body
            index = self._indexes[frame] = DeclarationIndex(body, self._world.project, in_class=in_class)
        return index

    def bindings(self, frame: Frame, name: str) -> list[Declaration]:
        return self.cached(("bindings", frame, name), lambda: self.index(frame).find(name), [])

    def declared(self, frame: Frame, name: str) -> Value | None:
        return self.cached(("declared", frame, name), lambda: self._declared(frame, name), None)

    def _declared(self, frame: Frame, name: str) -> Annotation | None:
        for binding in self.bindings(frame, name):
            statement = binding.statement
            if isinstance(statement, gast.AnnAssign) and type_expressions.declares_a_type(
                statement.annotation
            ):
                return Annotation(statement.annotation, frame)
        return None

    def lookup(self, frame: Frame, name: str) -> Value | None:
        return self.cached((frame, name), lambda: self._world.scratch(frame).library_value(name), None)

    def annotation(self, annotation: Annotation) -> Value:
        def compute() -> Value:
            cx = self._world.scratch(annotation.frame)
            return type_expressions.evaluate(cx, annotation.node)

        cyclic: Value = Unknown(Why.CYCLE)
        return self.cached(annotation, compute, cyclic)

    def star_imports(self, frame: Frame) -> list[Module]:
        def compute() -> list[Module]:
            cx = self._world.scratch(frame)
            statements = [each.statement for each in self.bindings(frame, "*")]
            found = [cx.imported_module(each) for each in statements if isinstance(each, gast.ImportFrom)]
            return [each for each in reversed(found) if isinstance(each, Module)]

        return self.cached(("stars", frame), compute, [])

    def exported(self, frame: Frame) -> frozenset[str] | None:
        """The names in `__all__`, if the source spells them all out."""

        def compute() -> frozenset[str] | None:
            values = [getattr(each.statement, "value", None) for each in self.bindings(frame, "__all__")]
            lists = [each for each in values if isinstance(each, gast.List | gast.Tuple)]
            if not lists or len(lists) < len(values) or "__all__." in frame.tree.text:
                return None
            return frozenset(
                str(item.value) for each in lists for item in each.elts if isinstance(item, gast.Constant)
            )

        return self.cached(("exported", frame), compute, None)

    def is_exported(self, frame: Frame, name: str) -> bool:
        listed = self.exported(frame)
        return not name.startswith("_") if listed is None else name in listed

    def kinds(self, frame: Frame) -> dict[str, MemberKind]:
        def compute() -> dict[str, MemberKind]:
            index = self.index(frame)
            if frame.kind == "class":
                return index.kinds(hide_imports=False)
            found: dict[str, MemberKind] = {}
            for module in self.star_imports(frame):
                if other := self.frame_at(module.stub or module.code):
                    found.update(
                        {k: kind for k, kind in self.kinds(other).items() if self.is_exported(other, k)}
                    )
            listed, everything = self.exported(frame) or (), index.kinds(hide_imports=False)
            found.update({name: kind for name, kind in everything.items() if name in listed})
            if source_of_frame(frame).is_stub:
                shown = index.kinds(hide_imports=True).items()
                everything = {k: kind for k, kind in shown if not k.startswith("_") or k.endswith("__")}
            return found | everything

        return self.cached(("kinds", frame), compute, {})
