"""What modules will be called once some files or folders have moved. Asked before they do."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.modules import imported_module
from livetype.ide.cursor.targets import Target, targets_named
from livetype.index.bindings import module_names
from livetype.syntax.names import as_name
from livetype.syntax.nodes import walk

if TYPE_CHECKING:
    from livetype.ide.navigation.search import WorkspaceSearch
    from livetype.project.modules import ModuleSpec
    from livetype.project.sources import Source


class NewNames:
    """As one file will see them."""

    def __init__(self, search: WorkspaceSearch, importer: Source, moves: Mapping[Path, Path]) -> None:
        self._search = search
        self._project = search.analysis.project
        self._importer = importer
        self._moves = moves
        self._folder = moved(importer.path, moves).parent

    def absolute(self, spec: ModuleSpec) -> str:
        """Its present name, if it stays or can have none."""
        found = self._place(spec) if self._is_affected(spec) else None
        return found[1] if found else spec.name

    def relative(self, dotted: str, spec: ModuleSpec, *, up: int = 0) -> str:
        """With dots if the importer will share a package with `dotted`, `up` levels above the module."""
        home = self._homes(spec)[1]
        if home is None or not dotted:
            return dotted
        home = home.parents[up - 1] if up else home
        top = (home, *home.parents)[dotted.count(".")]
        for level, folder in enumerate((self._folder, *self._folder.parents), 1):
            if home.is_relative_to(folder) and folder.is_relative_to(top):
                parts = home.relative_to(folder).parts
                return "." * level + ".".join(parts) if all(map(as_name, parts)) else dotted
        return dotted

    def can_be_spelt(self, spec: ModuleSpec) -> bool:
        """False if the move gives it, or a folder between it and the importer, a name that is no word."""
        old, new = self._homes(spec)
        if old is None or new is None:
            return old is None
        return all(
            as_name(each.name) for each in (new, *new.parents) if not self._folder.is_relative_to(each)
        )

    def obstacle(self, spec: ModuleSpec) -> str:
        """Why an absolute import of it will not work, in words that follow its name. Empty if it will."""
        if not self._is_affected(spec):
            return ""
        if (found := self._place(spec)) is None:
            return "will have a path that no import can spell"
        base, name = found
        if base not in self._on_path(spec):
            return f"will be found only if the folder {base.name} is on Python's path"
        top, home = name.partition(".")[0], self._homes(spec)[1]
        rival = self._project.find_module(top, self._importer) if name != spec.name else None
        if rival and (rival.code or rival.stub) and self._homes(rival)[1] != base / top:
            return f"will clash with another module called '{top}'"
        package = moved_back(home / "__init__.py", self._moves) if home and not spec.folders else None
        if package and package != spec.code and package.exists():
            return "will be hidden by a package of the same name"
        return ""

    def is_hidden_in_package(self, spec: ModuleSpec) -> bool:
        """Its new package already gives that name to something else."""
        old, new = self._homes(spec)
        if old is None or new is None or moved(old.parent, self._moves) / old.name == new:
            return False
        package = self._project.source(moved_back(new.parent / "__init__.py", self._moves))
        uses = targets_named(package, new.name) if package and new.name in module_names(package.tree) else ()
        return any(use.writes and (new.name != old.name or use.role == "name") for use in uses)

    def _is_affected(self, spec: ModuleSpec) -> bool:
        old, new = self._homes(spec)
        if old is None or len(old.parents) <= spec.name.count("."):
            return False
        return old != new or self._folder != self._importer.path.parent

    def _homes(self, spec: ModuleSpec) -> tuple[Path | None, Path | None]:
        """Its folder, or its file less the suffix: now and afterwards."""
        if spec.origin != "workspace":
            return None, None
        if spec.folders:
            return spec.folders[0], moved(spec.folders[0], self._moves)
        file = spec.code or spec.stub
        if file is None:
            return None, None
        after = moved(file, self._moves)
        home = after.parent if after.stem == "__init__" else after.with_suffix("")
        return file.with_suffix(""), home if after.suffix == file.suffix else None

    def _base(self, spec: ModuleSpec) -> Path | None:
        """The folder from which its name counts now."""
        old, depth = self._homes(spec)[0], spec.name.count(".")
        return old.parents[depth] if old and len(old.parents) > depth else None

    def _place(self, spec: ModuleSpec) -> tuple[Path, str] | None:
        """The folder from which its name will count, and that name."""
        new = self._homes(spec)[1]
        for base in self._bases(spec, new) if new else ():
            if new and base in new.parents and all(map(as_name, names := new.relative_to(base).parts)):
                return base, ".".join(names)
        return None

    def _bases(self, spec: ModuleSpec, new: Path) -> Iterator[Path]:
        """The folders from which a name may count, likeliest first."""
        roots, on_path = (*self._project.extra_paths, *self._project.roots), self._on_path(spec)
        nested = [root / "src" for root in roots if not self._will_exist(root / "src" / "__init__.py")]
        for src in nested if spec.name.partition(".")[0] != "src" else ():
            is_packaged = src in new.parents and self._will_exist(
                src / new.relative_to(src).parts[0] / "__init__.py"
            )
            if src in on_path or is_packaged:
                yield src
        yield from on_path
        if not self._will_exist(self._folder / "__init__.py"):
            yield self._folder
        yield from roots

    def _on_path(self, spec: ModuleSpec) -> list[Path]:
        """The folders that Python is known to search when it runs the importer, after the move."""
        project, own, present = self._project, self._importer.path.parent, self._base(spec)
        in_package = (own / "__init__.py").exists()
        in_use = [present, self._importer.anchor if in_package else None, *self._bases_in_use]
        # Python finds a script's neighbours only for as long as they are its neighbours.
        is_script = (present == own or not in_package) and self._is_script
        found = [
            self._folder if is_script and each == own else moved(each, self._moves) for each in in_use if each
        ]
        installed = project.interpreter.site_paths if project.interpreter else ()
        added = [*project.extra_paths, *installed]
        return [*(each for each in added if each == present), *found, *[self._folder] * is_script, *added]

    @cached_property
    def _bases_in_use(self) -> list[Path | None]:
        names: list[str] = []
        for node in (node for chunk in self._importer.tree.body for node in walk(chunk)):
            if isinstance(node, gast.Import):
                names += (each.name for each in node.names)
            elif isinstance(node, gast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
        specs = (self._project.find_module(name, self._importer) for name in dict.fromkeys(names))
        return [self._base(spec) for spec in specs if spec]

    @cached_property
    def _is_script(self) -> bool:
        """It asks whether it is the main program, or nothing imports it."""
        source, stem = self._importer, self._importer.path.stem
        if source.is_notebook or any(
            isinstance(use.path[-2], gast.Compare) for use in targets_named(source, "__name__")
        ):
            return True
        others = (each for each in self._search.sources_mentioning(stem) if each is not source)
        uses = (use for other in others for use in targets_named(other, stem))
        return stem != "__init__" and not any(map(self._imports_importer, uses))

    def _imports_importer(self, use: Target) -> bool:
        if use.role not in ("module", "imported"):
            return False
        name = ".".join(filter(None, (use.module, use.name))) if use.role == "imported" else use.module
        spec = imported_module(self._project, use.source, name, use.level)
        return spec is not None and spec.code == self._importer.path

    def _will_exist(self, path: Path) -> bool:
        before = moved_back(path, self._moves)
        return before.exists() and moved(before, self._moves) == path


def moved(path: Path, moves: Mapping[Path, Path]) -> Path:
    return next((new / path.relative_to(old) for old, new in moves.items() if path.is_relative_to(old)), path)


def moved_back(path: Path, moves: Mapping[Path, Path]) -> Path:
    return moved(path, {new: old for old, new in moves.items()})
