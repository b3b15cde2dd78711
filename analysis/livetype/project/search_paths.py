"""The folders that imports are searched in, and which module a given file is."""

from __future__ import annotations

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


class _Home(NamedTuple):
    """Where the names of a folder's files count from, and the folders from there down."""

    anchor: SearchFolder
    folders: tuple[str, ...]
    stem: str = ""  # An editable install may give a file another name.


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
        self._homes: dict[tuple[Path, bool], _Home | None] = {}

    def forget(self) -> None:
        self._homes.clear()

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

    def place(self, path: Path, real: Path, *, watch: bool = True) -> Placement:
        """Which module `path` is. A link is named by where it is, if that is anywhere that we search."""
        homes = [(each, self._home_of(each.parent, watch)) for each in dict.fromkeys((path, real))]
        for each, home in homes:
            if home and home.anchor.origin != "workspace":
                return _placement(each, home)
        for each, home in homes:
            if home := self._hooked_home(each) or home:
                return _placement(each, home)
        return _placement(path, self._home_under(path.parent, path.parent, watch))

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

    def _home_of(self, folder: Path, watch: bool) -> _Home | None:
        if (folder, watch) not in self._homes:
            home = None
            if library := self._library_above(folder):
                home = _Home(library, folder.relative_to(library.folder).parts)
            elif base := next((each for each in (folder, *folder.parents) if each in self._bases), None):
                home = self._home_under(folder, base, watch)
            self._homes[folder, watch] = home
        return self._homes[folder, watch]

    def _hooked_home(self, path: Path) -> _Home | None:
        for name, target in self.hooked.items():
            anchor, parts = SearchFolder(target.parent, "workspace"), name.split(".")
            if target == path.with_suffix(""):
                return _Home(anchor, tuple(parts[:-1]), parts[-1])
            if target in path.parents:
                return _Home(anchor, (*parts, *path.parent.relative_to(target).parts))
        return None

    def _home_under(self, folder: Path, base: Path, watch: bool) -> _Home:
        """Count from above the outermost package. With no package, count from `base` if names allow."""
        anchor, nameable = None, folder
        for each in (folder, *folder.parents):
            is_package = each.name.isidentifier() and self._folders.listing(each, watch=watch).is_package
            if not is_package and (base not in each.parents or not each.name.isidentifier()):
                break
            nameable = each.parent
            anchor = nameable if is_package else anchor
        anchor = anchor or nameable
        return _Home(SearchFolder(anchor, "workspace"), folder.relative_to(anchor).parts)


def _placement(path: Path, home: _Home) -> Placement:
    folders = [each.removesuffix("-stubs") for each in home.folders]
    package = ".".join(folders) if all(each.isidentifier() for each in folders) else ""
    name, stem = "", home.stem or path.stem
    if path.suffix in SOURCE_SUFFIXES and stem.isidentifier() and (package or not folders):
        name = package if stem == "__init__" else ".".join([*folders, stem])
    return Placement(name, package, home.anchor.origin, home.anchor.folder)
