"""Keep a second tensor framework unloaded while only scripts that nobody has opened import it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

from livetype.engine.deadlines import Deadline
from livetype.index.reading import imported_modules
from livetype.live.oracle import NoOracle, Oracle
from livetype.plugins.conventions import FRAMEWORKS
from livetype.project.project import Project
from livetype.project.sources import Source, absolute_name
from livetype.values.facts import CallbackNeeded, Documentation, Fact, Failed, IndexEntry, MemberKind, Pending
from livetype.values.recipes import Recipe

MAX_FILES = 12  # Those that a file imports, the nearest first. Each must be parsed.


class FrameworksInUse:
    """An oracle that answers for a framework once a file that was asked about has imported it.

    Until some such file has imported any, it answers for all.
    """

    def __init__(self, oracle: Oracle, project: Project) -> None:
        self._oracle, self._project = oracle, project
        self._in_use: set[str] = set()
        self._withheld: frozenset[str] = frozenset()
        self._has_refused = False
        self._read: dict[Source, list[str]] = {}  # With what each imports.
        self._latest: tuple[Source, int] | None = None

    def admit(self, source: Source) -> bool:
        """For the file of a question. True if that outdates an earlier answer."""
        latest, self._latest = self._latest, (source, source.version)
        if latest == self._latest or self._read.get(source) == _imported(source):
            return False
        pending = [source]
        for each in itertools.islice(pending, MAX_FILES):
            self._read[each] = _imported(each)
            for name in self._read[each]:
                package = name.partition(".")[0]
                self._in_use.update(key for key, family in FRAMEWORKS.items() if package in family)
                other = self._source(name, each)
                pending += [other] if other and other not in self._read and other not in pending else []
        before = self._withheld
        wanted = {package for each in self._in_use for package in FRAMEWORKS[each]}
        self._withheld = frozenset().union(*FRAMEWORKS.values()) - wanted if wanted else frozenset()
        is_outdated = self._has_refused and not before <= self._withheld
        self._has_refused &= not is_outdated
        return is_outdated

    def _source(self, name: str, importer: Source) -> Source | None:
        top = self._project.find_module(name.partition(".")[0], importer)
        found = self._project.find_module(name, importer) if top and top.origin == "workspace" else None
        return self._project.source(found.code) if found and found.code else None

    def _for(self, recipe: Recipe) -> Oracle:
        if self._withheld.isdisjoint(recipe.packages):
            return self._oracle
        self._has_refused = True
        return NoOracle()

    @property
    def arrivals(self) -> int:
        return self._oracle.arrivals

    def value(self, recipe: Recipe, deadline: Deadline) -> Fact | CallbackNeeded | Failed | Pending:
        return self._for(recipe).value(recipe, deadline)

    def members(self, recipe: Recipe, deadline: Deadline) -> Mapping[str, MemberKind] | Failed | Pending:
        return self._for(recipe).members(recipe, deadline)

    def documentation(self, recipe: Recipe, deadline: Deadline) -> Documentation | Failed | Pending:
        return self._for(recipe).documentation(recipe, deadline)

    def index(self, package: str, deadline: Deadline) -> Sequence[IndexEntry] | Failed | Pending:
        return self._oracle.index(package, deadline)

    def version(self, package: str) -> str | None:
        return self._oracle.version(package)


def _imported(source: Source) -> list[str]:
    """In `from package import name`, the name may be a module too."""
    found = []
    for each in imported_modules(source.tree):
        if module := absolute_name(each.module, source, each.level):
            found += [module, f"{module}.{each.name}"] if each.name else [module]
    return found
