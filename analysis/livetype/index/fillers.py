"""The modules that put things into another module's container as they are imported."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from livetype.index.files import Check, Index
from livetype.project.project import Project
from livetype.project.sources import Source, absolute_name

MAX_FILLERS = 40  # With more, running them all would hold up every question about the container.
MAX_IMPORTED = 400


def fillers(
    index: Index, project: Project, ways: set[str], home: Source, reader: Source, check: Check
) -> list[Source]:
    """Of those that the reader imports, at any depth. `ways` names the container and what changes it."""
    found = set()
    for path in index.holders(ways, check) - {home.path, reader.path}:
        check()
        uses = index.facts(path).at_import
        if not ways.isdisjoint(uses.calls | uses.reads):
            found.add(path)
    imported = [each for each in _imported(index, project, reader, check) if each in found] if found else []
    return [source for each in imported if (source := project.source(each))] * (len(imported) <= MAX_FILLERS)


def _imported(index: Index, project: Project, reader: Source, check: Check) -> Iterator[Path]:
    queue, seen = [reader], {reader.path}
    for source in queue:
        check()
        for level, module, member, _ in index.facts(source.path).imports if len(seen) < MAX_IMPORTED else ():
            parts = [*filter(None, (absolute_name(module, source, level) or "").split(".")), member]
            for length in range(1, len(parts) + bool(member)):
                spec = project.find_module(".".join(parts[:length]), source)
                if not spec or spec.origin != "workspace":
                    break
                if spec.code and spec.code not in seen and (imported := project.source(spec.code)):
                    seen.add(spec.code)
                    queue.append(imported)
                    yield spec.code
