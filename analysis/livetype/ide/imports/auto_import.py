"""Names that could be imported: usual aliases, modules, the workspace, imported packages, the stdlib.

`prepare` does the reading, in idle time. A keystroke only searches what is already there.
"""

from __future__ import annotations

import re
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import gast

from livetype.ide.imports.import_edits import Importable
from livetype.ide.imports.stdlib_names import (
    COMMON_MODULES,
    EVERYDAY_MODULES,
    deprecated_modules,
    stdlib_importables,
    stdlib_modules,
)
from livetype.ide.outlines import Outline, workspace_outlines
from livetype.index.chunk_index import ChunkIndex
from livetype.plugins import conventions
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import walk
from livetype.values.facts import Failed, IndexEntry, Pending

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

# More would crowd out the names that are already in scope.
MOST_CANDIDATES = 24
# The first two letters can match thousands of a framework's names; the rest appear as one types on.
_MOST_SCANNED = 200
# Enough to learn a project's habits. Each file has to be parsed once.
_MOST_FILES_COUNTED = 300
_RELATIVE = ""  # Among a file's imported packages, this stands for any relative import.

_USUAL = (
    *(Importable(name, package, "module") for name, package in conventions.IMPORTED_SUBMODULES),
    *(Importable(alias, module, "module", is_member=False) for alias, module in conventions.IMPORT_ALIASES),
)


class _Table:
    """Importables, searchable by the start of their names."""

    def __init__(self, importables: Iterable[Importable] = ()) -> None:
        self._sorted = sorted(importables, key=lambda each: each.name.lower())
        self._keys = [each.name.lower() for each in self._sorted]

    def starting_with(self, prefix: str) -> Sequence[Importable]:
        first = bisect_left(self._keys, prefix.lower())
        end = bisect_left(self._keys, prefix.lower() + "\U0010ffff", first)
        return self._sorted[first : min(end, first + _MOST_SCANNED)]


@dataclass(slots=True)
class _Tables:
    layout_revision: int = -1
    modules: _Table = field(default_factory=_Table)
    outlines: dict[Path, Outline] = field(default_factory=dict)
    workspace: _Table = field(default_factory=_Table)
    uses: Counter[tuple[str, str]] = field(default_factory=Counter)  # How many files import each name.
    counted_at: object = None
    packages: dict[str, tuple[Sequence[IndexEntry], _Table]] = field(default_factory=dict)
    stdlib_read: dict[str, list[Importable]] = field(default_factory=dict)
    stdlib: _Table | None = None


_tables: WeakKeyDictionary[Analysis, _Tables] = WeakKeyDictionary()


def prepare(analysis: Analysis, source: Source) -> None:
    """Read whatever is new. If this is interrupted, the next call goes on from there."""
    tables = _tables.setdefault(analysis, _Tables())
    project = analysis.project
    if tables.layout_revision != project.layout_revision:
        names = (
            name for name in project.submodules("") if name[0] != "_" and name not in deprecated_modules()
        )
        tables.modules = _Table(Importable(name, name, "module", is_member=False) for name in names)
        tables.layout_revision = project.layout_revision
    if tables.stdlib is None:
        for module in stdlib_modules(project):
            analysis.deadline.check()
            if module not in tables.stdlib_read:
                tables.stdlib_read[module] = list(stdlib_importables(project, module))
        tables.stdlib = _Table(each for found in tables.stdlib_read.values() for each in found)
    outlines = workspace_outlines(analysis)
    if _top_levels(outlines) != _top_levels(tables.outlines):
        tables.workspace, tables.outlines = _Table(_workspace_importables(analysis, outlines)), outlines
    if tables.counted_at != (project.notices, project.layout_revision):
        tables.uses = _count_imports(analysis)
        tables.counted_at = project.notices, project.layout_revision
    for package in sorted(imported_packages(source.tree)):
        spec = project.find_module(package, source)
        if spec is not None and spec.origin == "library":
            index = analysis.oracle.index(package, analysis.deadline)
            known = tables.packages.get(package)
            if not isinstance(index, Failed | Pending) and (known is None or known[0] is not index):
                tables.packages[package] = (index, _Table(_package_importables(index)))


def candidates(analysis: Analysis, source: Source, typed: str, *, whole: bool = False) -> list[Importable]:
    """The likeliest first. With `whole`, only those whose name is exactly `typed`."""
    tables = _tables.get(analysis) or _Tables()
    imported = imported_packages(source.tree)
    packages = [tables.packages[name][1] for name in sorted(imported) if name in tables.packages]
    usual = [
        each
        for each in _USUAL
        if each.name.startswith(typed) and analysis.project.find_module(_package_of(each), source)
    ]
    others = (tables.modules, tables.workspace, *packages, tables.stdlib or _Table())
    ranks: dict[Importable, tuple[bool, bool, int, int, int, int]] = {}
    for group, found in enumerate((usual, *(table.starting_with(typed) for table in others))):
        for each in found:
            if each.module != source.name and (each.name == typed or not whole):
                package = _package_of(each)
                if group == 0:
                    order = -1 if package in imported else 0
                elif package not in sys.stdlib_module_names:
                    order = min(group, 4)
                elif package in imported or each.module in EVERYDAY_MODULES:
                    order = 3 if each.is_member else 1
                else:
                    order = (5 if each.is_member else 1) if each.module in COMMON_MODULES else 6
                fit = (each.name != typed, not each.name.startswith(typed))
                uses = tables.uses[each.module, each.name]
                ranks.setdefault(each, (*fit, -uses, order, each.module.count("."), len(each.name)))
    best = nsmallest(MOST_CANDIDATES, ranks, key=ranks.__getitem__)
    return as_a_script_names(best, source, analysis)


def as_a_script_names(found: list[Importable], source: Source, analysis: Analysis) -> list[Importable]:
    """A file in no package is run from its own folder, unless its imports show that it is not."""
    top, prefix = source.package.partition(".")[0], f"{source.package}."
    if not any(each.module.startswith(prefix) for each in found):
        return found
    spec = analysis.project.find_module(top, source)
    if (spec and spec.code) or not {top, _RELATIVE}.isdisjoint(imported_packages(source.tree)):
        return found
    return [each._replace(module=each.module.removeprefix(prefix)) for each in found]


def _count_imports(analysis: Analysis) -> Counter[tuple[str, str]]:
    uses: Counter[tuple[str, str]] = Counter()
    for path in analysis.index.files()[:_MOST_FILES_COUNTED]:
        analysis.deadline.check()
        imports = analysis.index.facts(path).imports
        uses.update(
            {(each.module, each.name or each.alias or each.module) for each in imports if not each.level}
        )
    return uses


def _package_of(importable: Importable) -> str:
    return importable.module.partition(".")[0]


def _imported_by(chunk: Chunk) -> set[str]:
    if chunk.defines or "import" not in chunk.text:
        return set()
    modules = []
    for node in walk(chunk):
        if isinstance(node, gast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, gast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
        elif isinstance(node, gast.ImportFrom):
            modules.append(_RELATIVE)
    return {module.partition(".")[0] for module in modules}


imported_packages = ChunkIndex(_imported_by)


def _top_levels(outlines: dict[Path, Outline]) -> list[object]:
    return [(path, outline.top_level) for path, outline in outlines.items()]


def _workspace_importables(analysis: Analysis, outlines: dict[Path, Outline]) -> Iterator[Importable]:
    for path, outline in outlines.items():
        analysis.deadline.check()
        module = analysis.project.module_name(path)
        is_script = re.fullmatch(r"test_\w*|\w*_test|conftest|setup|__main__", path.stem)
        if module and not is_script and path.suffix == ".py":
            for name, kind in outline.top_level.items():
                # A lower-case variable at the top level is usually a script's own business.
                if not name.startswith("_") and (kind != "variable" or name[0].isupper()):
                    yield Importable(name, module, kind)


def _package_importables(index: Sequence[IndexEntry]) -> Iterator[Importable]:
    """Each object under the shortest of its paths; nothing from inside a class."""
    modules = {entry.path for entry in index if entry.kind == "module"}
    seen = set()
    for entry in sorted(index, key=lambda entry: entry.path.count(".")):
        module, _, name = entry.path.rpartition(".")
        identity = (name, entry.defined_as or entry.path)
        if module and (module in modules or "." not in module) and identity not in seen:
            seen.add(identity)
            yield Importable(name, module, entry.kind)
