"""What a move will break apart from imports that can be rewritten, in words for the user."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from livetype.ide.cursor.targets import targets_named
from livetype.ide.navigation.doubts import where
from livetype.ide.refactoring.module_names import moved
from livetype.index.bindings import module_names, star_imports
from livetype.project.config_files import config_value

if TYPE_CHECKING:
    from livetype.ide.navigation.search import WorkspaceSearch
    from livetype.project.project import Project


def hazards(search: WorkspaceSearch, moves: Mapping[Path, Path]) -> Iterator[str]:
    project = search.analysis.project
    for old, new in moves.items():
        if not any(map(old.is_relative_to, project.roots)):
            continue
        source = project.source(old) if old.suffix == ".py" else None
        if source and old.stem == "__init__" and (module_names(source.tree) or star_imports(source.tree)):
            yield f"The package {old.parent.name} will lose the names that its __init__.py defines."
        if source and old.parent != new.parent:
            for use in list(targets_named(source, "__file__"))[:1]:
                yield f"'__file__' at {where(source, use.start)} will be in another folder."
        is_module = new.suffix == ".py" or (old / "__init__.py").exists()
        rival = project.find_module(new.stem) if is_module else None
        if rival and rival.origin != "workspace" and _is_searched(search, new):
            yield f"{new.name} will clash with the installed or standard module '{new.stem}'."
    yield from _entry_points(project, moves)
    if not project.workspace_is_complete():
        yield "The workspace is too large to search in full, so some imports may be left as they are."


def _is_searched(search: WorkspaceSearch, new: Path) -> bool:
    """Python looks in its folder first, for the project's scripts or for a neighbour that wants the name."""
    if (new.parent / "__init__.py").exists():
        return False
    return new.parent in search.analysis.project.roots or any(
        use.role == "module" and use.module == new.stem and not use.level
        for source in search.sources_mentioning(new.stem)
        if source.path.parent == new.parent
        for use in targets_named(source, new.stem)
    )


def _entry_points(project: Project, moves: Mapping[Path, Path]) -> Iterator[str]:
    for file in (root / "pyproject.toml" for root in project.roots):
        groups = config_value(file, "project", "entry-points")
        tables = [config_value(file, "project", name) for name in ("scripts", "gui-scripts")]
        for table in (*tables, *(groups.values() if isinstance(groups, dict) else ())):
            for written in table.values() if isinstance(table, dict) else ():
                spec = project.find_module(str(written).partition(":")[0].strip())
                if spec and spec.code and moved(spec.code, moves) != spec.code:
                    yield f"pyproject.toml will still name '{written}'."
