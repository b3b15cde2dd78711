"""Resolve a module's name to its stub and its code, as Python and PEP 561 would. Imports nothing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from livetype.project import neighbours, typeshed
from livetype.project.search_paths import SearchFolder, SearchPaths
from livetype.project.sources import Origin, Source

# Python has these before it looks beside the script, so no file there can shadow them.
_LOADED_AT_START = frozenset(
    {"abc", "builtins", "codecs", "encodings", "genericpath", "io"}
    | {"ntpath", "os", "posixpath", "site", "stat"}
)


@dataclass(frozen=True)
class ModuleSpec:
    name: str
    origin: Origin  # An editable install is "workspace".
    stub: Path | None
    code: Path | None  # With neither stub nor code, it is compiled or a namespace package.
    folders: tuple[Path, ...]  # Non-empty for a package.


class _Found(NamedTuple):
    """A module as one tree of folders has it: that of the code, or that of separate stubs."""

    origin: Origin
    code: Path | None = None
    stub: Path | None = None
    places: tuple[SearchFolder, ...] = ()
    is_namespace: bool = False


_Pair = tuple[_Found | None, _Found | None]  # The code, and the separate stubs.


class ModuleFinder:
    def __init__(self, paths: SearchPaths, version: tuple[int, int], built_in: frozenset[str]) -> None:
        self._paths = paths
        self._version = version
        self._built_in = built_in
        self._specs: dict[tuple[str, Source | None], ModuleSpec | None] = {}
        self._pairs: dict[tuple[str, Source | None], _Pair] = {}
        self._first_importers: dict[tuple[Path, Path, str], Source] = {}

    def forget(self) -> None:
        self._specs.clear()
        self._pairs.clear()
        self._first_importers.clear()

    def find(self, name: str, importer: Source | None) -> ModuleSpec | None:
        key = name, _viewpoint(importer)
        if key not in self._specs:
            shared = name, self._like_importer(*key)
            if shared not in self._specs:
                self._specs[shared] = _spec(name, *self._pair(*shared))
            self._specs[key] = self._specs[shared]
        return self._specs[key]

    def _like_importer(self, name: str, importer: Source | None) -> Source | None:
        """The files of a folder all see the same module, unless one of them has its name."""
        if importer is None:
            return None
        folder, top = importer.path.parent, name.partition(".")[0]
        files = self._paths.listing(SearchFolder(folder, importer.origin)).files
        if f"{top}.py" in files or f"{top}.pyi" in files or top == importer.path.stem:
            return importer
        return self._first_importers.setdefault((folder, importer.anchor, importer.package), importer)

    def submodules(self, name: str, importer: Source | None) -> list[str]:
        importer = _viewpoint(importer)
        prefix = f"{name}." if name else ""
        names = {
            each[len(prefix) :].partition(".")[0] for each in self._paths.hooked if each.startswith(prefix)
        }
        if name:
            places = [place for found in self._pair(name, importer) if found for place in found.places]
        else:
            paths = self._paths
            places = [*self._beside(importer), paths.stubs, *paths.stdlib, *self._after_stdlib(importer)]
            names |= self._built_in
        absent = typeshed.absent_modules(self._version)
        for place in places:
            listing = self._paths.listing(place)
            held = listing.module_names()
            held |= {each.removesuffix("-stubs") for each in listing.folders if each.endswith("-stubs")}
            names |= {each for each in held if place.origin != "stdlib" or prefix + each not in absent}
        if not name:
            names -= {"_typeshed", "__main__"}
        return sorted(names)

    def _pair(self, name: str, importer: Source | None) -> _Pair:
        if (name, importer) not in self._pairs:
            parts = name.split(".")
            if not all(part.isidentifier() for part in parts):
                pair: _Pair = None, None
            elif len(parts) == 1:
                pair = self._top_level(name, importer)
            else:
                pair = self._submodule(name, importer)
            self._pairs[name, importer] = pair
        return self._pairs[name, importer]

    def _top_level(self, name: str, importer: Source | None) -> _Pair:
        if importer and importer.origin == "workspace" and name not in self._built_in | _LOADED_AT_START:
            own = self._look(self._beside(importer), name)
            # A script that is named after what it imports means the other one.
            if own and not own.is_namespace and (own.places or importer.path not in (own.code, own.stub)):
                return self._past_a_neighbour(own, name, importer) or (own, None)
        return self._on_the_path(name, importer)

    def _past_a_neighbour(self, own: _Found, name: str, importer: Source) -> _Pair | None:
        """The standard or installed module, if the importer's folder is a namespace package."""
        folder = SearchFolder(importer.path.parent, importer.origin)
        if not importer.package or own.code is None or self._paths.listing(folder).is_package:
            return None
        pair = self._on_the_path(name, None)
        is_outside = any(each and each.origin != "workspace" and not each.is_namespace for each in pair)
        return pair if is_outside and not neighbours.hides(own.code, name, importer) else None

    def _on_the_path(self, name: str, importer: Source | None) -> _Pair:
        paths = self._paths
        stubs = None if name in typeshed.absent_modules(self._version) else self._look([paths.stubs], name)
        code = _Found("stdlib") if name in self._built_in else self._look(paths.stdlib, name)
        if stubs or (code and not code.is_namespace):
            return code, stubs
        places = self._after_stdlib(importer)
        code = self._look(
            places, name, avoid=importer.path if importer and importer.origin == "workspace" else None
        )
        if code is None or code.is_namespace:
            code = self._hooked(name) or self._look([*places, *self._last_resorts(importer)], name)
        is_own = code is not None and code.origin == "workspace" and not code.is_namespace
        return code, None if is_own else self._look(places, f"{name}-stubs")

    def _submodule(self, name: str, importer: Source | None) -> _Pair:
        parent, _, last = name.rpartition(".")
        code, stubs = (found and self._look(found.places, last) for found in self._pair(parent, importer))
        if stubs and stubs.origin == "stdlib" and name in typeshed.absent_modules(self._version):
            stubs = None
        if code is None and (stubs is None or stubs.origin != "stdlib"):
            code = self._hooked(name)
        if not (code or stubs) and importer and importer.package.split(".")[0] == name.split(".")[0]:
            # A relative import, in a folder that has the name of some installed package.
            code = self._look(
                [SearchFolder(importer.anchor.joinpath(*parent.split(".")), importer.origin)], last
            )
        return code, stubs

    def _beside(self, importer: Source | None) -> list[SearchFolder]:
        """What Python puts first on its path: a script's folder, or the one that holds the package."""
        if importer is None:
            return []
        folder = SearchFolder(importer.path.parent, importer.origin)
        in_package = importer.origin != "workspace" or self._paths.listing(folder).is_package
        return [SearchFolder(importer.anchor, importer.origin) if in_package else folder]

    def _after_stdlib(self, importer: Source | None) -> list[SearchFolder]:
        paths = self._paths
        anchor = [SearchFolder(importer.anchor, importer.origin)] if importer else []
        if importer and importer.origin == "library":  # What a library imports is never the user's file.
            return [*anchor, *(each for each in paths.extra if each.origin == "library"), *paths.installed]
        return [*self._beside(importer), *anchor, *paths.extra, *paths.workspace(), *paths.installed]

    def _last_resorts(self, importer: Source | None) -> list[SearchFolder]:
        """Folders that a script's launcher, or the script itself, is likely to add to the path."""
        if importer is None or importer.origin != "workspace":
            return []
        roots = self._paths.roots
        above = [each for each in importer.path.parents[1:] if any(root in each.parents for root in roots)]
        places = [SearchFolder(each, "workspace") for each in (importer.path.parent, *above)]
        nested = [each for each in places if "src" in self._paths.listing(each).folders]
        return [*places, *(SearchFolder(each.folder / "src", "workspace") for each in nested)]

    def _hooked(self, name: str) -> _Found | None:
        hooked = self._paths.hooked
        if target := hooked.get(name):
            return self._look(
                [SearchFolder(target.parent, self._paths.origin_of(target.parent))], target.name
            )
        is_parent = any(each.startswith(f"{name}.") for each in hooked)
        return _Found("workspace", is_namespace=True) if is_parent else None

    def _look(self, places: Iterable[SearchFolder], name: str, avoid: Path | None = None) -> _Found | None:
        """The first regular package or module of that name, or else a namespace of all such folders."""
        portions: list[SearchFolder] = []
        for place in dict.fromkeys(places):
            listing = self._paths.listing(place)
            if name in listing.folders:
                inner = SearchFolder(place.folder / name, place.origin)
                held = self._paths.listing(inner)
                if held.is_package:
                    code, stub = _sources(inner.folder, "__init__", held.files)
                    return _Found(place.origin, code, stub, (inner,))
                portions.append(inner)
            code, stub = _sources(place.folder, name, listing.files)
            if (code or stub or name in listing.compiled) and not (avoid and avoid in (code, stub)):
                return _Found(place.origin, code, stub)
        if not portions:
            return None
        # A folder of data in the workspace must not make an installed namespace look like the user's code.
        origin = next((each.origin for each in portions if each.origin != "workspace"), portions[0].origin)
        return _Found(origin, places=tuple(portions), is_namespace=True)


def _viewpoint(importer: Source | None) -> Source | None:
    """The standard library sees the same modules from any of its files."""
    return None if importer is None or importer.origin == "stdlib" else importer


def _sources(folder: Path, stem: str, files: frozenset[str]) -> tuple[Path | None, Path | None]:
    code, stub = (folder / name if name in files else None for name in (f"{stem}.py", f"{stem}.pyi"))
    return code, stub


def _spec(name: str, code: _Found | None, stubs: _Found | None) -> ModuleSpec | None:
    found = [each for each in (code, stubs) if each]
    if not found:
        return None
    stub = (stubs and stubs.stub) or (code and code.stub) or None
    folders = tuple(place.folder for each in found for place in each.places)
    return ModuleSpec(name, found[0].origin, stub, code.code if code else None, folders)
