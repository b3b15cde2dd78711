"""What modules will be called once some files or folders have moved. Asked before they do."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from livetype.syntax.names import as_name

if TYPE_CHECKING:
    from livetype.project.modules import ModuleSpec
    from livetype.project.project import Project
    from livetype.project.sources import Source


class NewNames:
    """As one file will see them."""

    def __init__(self, project: Project, importer: Source, moves: Mapping[Path, Path]) -> None:
        self._project = project
        self._importer = importer
        self._moves = moves
        self._folder = moved(importer.path, moves).parent

    def absolute(self, spec: ModuleSpec) -> str:
        """Its present name, if it stays or can have none."""
        old, new = self._homes(spec)
        parts = spec.name.split(".")
        if (
            old is None
            or new is None
            or len(old.parents) < len(parts)
            or (old == new and self._folder == self._importer.path.parent)
        ):
            return spec.name
        for base in self._bases(old.parents[len(parts) - 1], parts[0]):
            if base in new.parents and all(map(as_name, names := new.relative_to(base).parts)):
                return ".".join(names)
        return spec.name

    def relative(self, dotted: str, spec: ModuleSpec, *, up: int = 0) -> str:
        """With dots if the importer will share a package with `dotted`, `up` levels above the module."""
        home = self._homes(spec)[1]
        if home is None or not dotted:
            return dotted
        home = home.parents[up - 1] if up else home
        top = (home, *home.parents)[dotted.count(".")]
        for level, folder in enumerate((self._folder, *self._folder.parents), 1):
            if home.is_relative_to(folder) and folder.is_relative_to(top):
                return "." * level + ".".join(home.relative_to(folder).parts)
        return dotted

    def _homes(self, spec: ModuleSpec) -> tuple[Path | None, Path | None]:
        """Its folder, or its file less the suffix: now and afterwards."""
        if spec.origin != "workspace":
            return None, None
        if spec.folders:
            return spec.folders[0], moved(spec.folders[0], self._moves)
        file = spec.code or spec.stub
        after = file and moved(file, self._moves)
        if file is None or after is None or after.suffix != file.suffix:
            return None, None
        return file.with_suffix(""), after.parent if after.stem == "__init__" else after.with_suffix("")

    def _bases(self, present: Path, top: str) -> Iterator[Path]:
        """The folders from which a name may count, likeliest first."""
        roots = (*self._project.extra_paths, *self._project.roots)
        yield from (root / "src" for root in roots if top != "src" and not self._is_package(root / "src"))
        # Python finds a script's neighbours only for as long as they are its neighbours.
        is_beside = present == self._importer.path.parent and present not in roots
        if not is_beside:
            yield moved(present, self._moves)
        if not self._is_package(self._folder):
            yield self._folder
        yield from roots

    def _is_package(self, folder: Path) -> bool:
        back = {new: old for old, new in self._moves.items()}
        return moved(folder / "__init__.py", back).exists()


def moved(path: Path, moves: Mapping[Path, Path]) -> Path:
    return next((new / path.relative_to(old) for old, new in moves.items() if path.is_relative_to(old)), path)
