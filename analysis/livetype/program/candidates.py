"""The classes that a value in some file may well have, when nothing says where it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from livetype.index.facts import Facts
from livetype.interp import imports, instance_attributes
from livetype.interp.interpreter import Interpreter
from livetype.program.survey import Neighbours
from livetype.project.sources import Source, absolute_name
from livetype.types import classes
from livetype.types.frames import module_frame
from livetype.values.kinds import Class, ClassInfo, Frame, Module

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
MAX_IMPORTERS = 3  # Of the files that name a member, the nearest, whose imports count too.


class Candidates:
    def __init__(self, cx: Interpreter, neighbours: Neighbours, home: Source) -> None:
        self._cx, self._neighbours, self._home = cx, neighbours, home
        self._members: dict[ClassInfo, set[str]] = {}
        self._modules: dict[Source, list[Module]] = {}
        self._holders: dict[str, list[ClassInfo]] = {}

    @cached_property
    def everyday(self) -> list[ClassInfo]:
        cx = self._cx
        added = (label for each in cx.plugins.of_file(self._home.tree) for label in each.everyday_classes)
        return [cx.class_named(*label.split(":")) for label in (*_EVERYDAY, *added)]

    def having_any(self, members: Sequence[str]) -> list[ClassInfo]:
        world = self._cx.world
        world.index.candidates(members, world.deadline.check)  # One pass over the workspace serves them all.
        return [each for member in members for each in self.having(member)]

    def having(self, member: str) -> list[ClassInfo]:
        """In the project, and in the standard modules that are imported where the member is named."""
        if member not in self._holders:
            found = [each for each in self.everyday if member in self.members(each)]
            files = [pair for pair in self._neighbours.files(member, self._home) if self._may_use(pair[0])]
            for source, facts in files:
                found += self._in_workspace(source, _owners(facts, member))
            near = [self._home, *(source for source, _ in files[:MAX_IMPORTERS])]
            for frame in self._standard_frames(near):
                if member in frame.tree.text:
                    found += (each for each in self._standard(frame) if member in self.members(each))
            self._holders[member] = list(dict.fromkeys(found))
        return self._holders[member]

    def named(self, name: str) -> list[ClassInfo]:
        """In any case and with any underscores, in this file or in a module that it imports."""
        plain, project = plain_name(name), self._cx.world.project
        found = [
            each
            for frame in self._standard_frames([self._home])
            for each in self._standard(frame, lambda name: plain_name(name) == plain)
        ]
        paths = (each.code for each in self._imports(self._home) if each.origin == "workspace" and each.code)
        for source in (self._home, *filter(None, map(project.source, paths))):
            owners = (each for each in self._neighbours.facts(source).bases if plain_name(each) == plain)
            found += self._in_workspace(source, owners)
        return found

    def members(self, cls: ClassInfo) -> set[str]:
        if cls not in self._members:
            cx = self._cx
            self._members[cls] = {
                name
                for each in classes.layout(cx, cls).mro
                for name in (*cx.own_kinds(each), *instance_attributes.assigned_names(cx, each))
            }
        return self._members[cls]

    def _in_workspace(self, source: Source, names: Iterable[str]) -> Iterator[ClassInfo]:
        made = (self._cx.read((module_frame(source.tree), name)) for name in names)
        return (each.cls for each in made if isinstance(each, Class))

    def _may_use(self, source: Source) -> bool:
        """Tests have stand-ins for classes, with the very members that the code under test uses."""
        return _is_test(self._home) or not _is_test(source)

    def _imports(self, source: Source) -> list[Module]:
        if source not in self._modules:
            names = set()
            for each in self._neighbours.facts(source).imports:
                if module := absolute_name(each.module, source, each.level):
                    names |= {module, f"{module}.{each.name}"} if each.name else {module}
            found = (imports.find_static(self._cx, name) for name in sorted(names))
            self._modules[source] = [each for each in found if each]
        return self._modules[source]

    def _standard_frames(self, importers: Iterable[Source]) -> Iterable[Frame]:
        modules = (each for source in importers for each in self._imports(source) if each.origin == "stdlib")
        return dict.fromkeys(filter(None, (imports.frame_of(self._cx, each) for each in modules)))

    def _standard(self, frame: Frame, is_wanted: Callable[[str], bool] = bool) -> Iterator[ClassInfo]:
        """Less exceptions, and the abstract classes that only annotations name."""
        library = self._cx.world.library
        for name, kind in library.kinds(frame).items():
            made = library.lookup(frame, name) if kind == "class" and is_wanted(name) else None
            if not isinstance(made, Class) or made.cls.module in ("builtins", "typing", "abc"):
                continue
            if not classes.derives_from(self._cx, made.cls, "builtins:BaseException"):
                yield made.cls


def _is_test(source: Source) -> bool:
    return any(each.startswith("test") for each in (*source.name.split("."), source.path.parent.name))


def plain_name(name: str) -> str:
    return name.replace("_", "").lower()


def _owners(facts: Facts, member: str) -> list[str]:
    found = [each.rpartition(".") for each in (*facts.scopes, *facts.made_from)]
    owners = [owner for owner, _, name in found if name == member]
    owners += [
        scope.rpartition(".")[0] for scope, uses in facts.scopes.items() if f"self.{member}" in uses.stores
    ]
    return [each for each in dict.fromkeys(owners) if each in facts.bases]
