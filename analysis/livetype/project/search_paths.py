"""The folders that imports are searched in, and which module a given file is."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from livetype.live.distributions import is_install_folder
from livetype.live.environment import Environment
from livetype.project import typeshed
from livetype.project.editables import hooked_modules
from livetype.project.folders import SOURCE_SUFFIXES, FolderListing, Folders
from livetype.project.sources import Origin, Placement


class SearchFolder(NamedTuple):
    folder: Path
    origin: Origin


class SearchPaths:
    def __init__(
        self,
        roots: Sequence[Path],
        interpreter: Environment | None,
        folders: Folders,
        extra_paths: Sequence[Path] = (),
    ) -> None:
        self.roots = tuple(roots)
        self._extra_paths = extra_paths
        self.stubs = SearchFolder(typeshed.stubs_folder(), "stdlib")
        self.stdlib = tuple(
            SearchFolder(each, "stdlib") for each in (interpreter.stdlib_paths if interpreter else ())
        )
        self._site_paths = interpreter.site_paths if interpreter else ()
        self._folders = folders

    def listing(self, place: SearchFolder) -> FolderListing:
        return self._folders.listing(place.folder, watch=place.origin == "workspace")

    @cached_property
    def installed(self) -> tuple[SearchFolder, ...]:
        """The folders of installed packages, and those of editable installs, in Python's order."""
        return tuple(
            SearchFolder(each, "library" if self._is_site(each) else "workspace") for each in self._site_paths
        )

    @cached_property
    def hooked(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for place in reversed(self.installed):
            if place.origin == "library":
                found |= hooked_modules(place.folder, self.listing(place))
        return found

    @cached_property
    def extra(self) -> tuple[SearchFolder, ...]:
        """What the project adds to the path. A folder of installed packages is still a library's."""
        return tuple(SearchFolder(each, self.origin_of(each)) for each in self._extra_paths)

    def workspace(self) -> list[SearchFolder]:
        """The roots, each followed by its src/."""
        places = []
        for root in self.roots:
            place = SearchFolder(root, self.origin_of(root))
            places.append(place)
            if "src" in self.listing(place).folders:
                places.append(SearchFolder(root / "src", place.origin))
        return places

    def origin_of(self, folder: Path) -> Origin:
        found = self._library_above(folder)
        return found.origin if found else "workspace"

    def place(self, path: Path, *, watch: bool = True) -> Placement:
        """Which module `path` is. A link is named by where it is, if that is anywhere that we search."""
        spellings = dict.fromkeys((path, Path(os.path.realpath(path))))
        for each in spellings:
            if library := self._library_above(each.parent):
                return _placement(each.relative_to(library.folder), library)
        for each in spellings:
            if found := self._place_in_workspace(each, watch):
                return found
        return self._place_under(path, path.parent, watch)

    def _is_site(self, folder: Path) -> bool:
        if is_install_folder(folder):
            return True
        # As `pip install --target` leaves it.
        names = self._folders.listing(folder).folders
        return folder not in self.roots and any(name.endswith(".dist-info") for name in names)

    @cached_property
    def _libraries(self) -> dict[Path, Origin]:
        places = (self.stubs, *self.stdlib, *(each for each in self.installed if each.origin == "library"))
        return {path: each.origin for each in places for path in (each.folder, each.folder.resolve())}

    @cached_property
    def _bases(self) -> frozenset[Path]:
        """The folders from which the names of workspace modules may count."""
        added = [each.folder for each in (*self.extra, *self.installed) if each.origin == "workspace"]
        folders = [*self.roots, *(root / "src" for root in self.roots), *added]
        return frozenset(spelling for each in folders for spelling in (each, each.resolve()))

    def _library_above(self, folder: Path) -> SearchFolder | None:
        for each in (folder, *folder.parents):
            if origin := self._libraries.get(each):
                return SearchFolder(each, origin)
            if is_install_folder(each) and not is_install_folder(each.parent):  # Of some other environment.
                return SearchFolder(each, "library")
        return None

    def _place_in_workspace(self, path: Path, watch: bool) -> Placement | None:
        for name, target in self.hooked.items():
            if target == path.with_suffix("") or target in path.parents:
                below = path.relative_to(target).parts if target in path.parents else ()
                relative = Path(*name.split("."), *below)
                return _placement(relative.with_suffix(path.suffix), SearchFolder(target.parent, "workspace"))
        base = next((each for each in path.parents if each in self._bases), None)
        return self._place_under(path, base, watch) if base else None

    def _place_under(self, path: Path, base: Path, watch: bool) -> Placement:
        """Count from above the outermost package. With no package, count from `base` if names allow."""
        anchor, nameable = None, path.parent
        for folder in path.parents:
            is_package = folder.name.isidentifier() and self._folders.listing(folder, watch=watch).is_package
            if not is_package and (base not in folder.parents or not folder.name.isidentifier()):
                break
            nameable = folder.parent
            anchor = nameable if is_package else anchor
        anchor = anchor or nameable
        return _placement(path.relative_to(anchor), SearchFolder(anchor, "workspace"))


def _placement(relative: Path, anchor: SearchFolder) -> Placement:
    folders = [each.removesuffix("-stubs") for each in relative.parts[:-1]]
    package = ".".join(folders) if all(each.isidentifier() for each in folders) else ""
    name = ""
    if relative.suffix in SOURCE_SUFFIXES and relative.stem.isidentifier() and (package or not folders):
        name = package if relative.stem == "__init__" else ".".join([*folders, relative.stem])
    return Placement(name, package, anchor.origin, anchor.folder)
