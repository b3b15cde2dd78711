"""The code that may lead to a function. It goes by names, so it finds too much rather than too little."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from livetype.index.facts import AT_IMPORT, Facts
from livetype.index.files import Check, Index, nearest_first
from livetype.project.sources import Source

# One search reads no more, the nearest first. In a huge package a common name is in nearly every file.
MAX_FILES = 80
MAX_CALLERS = 600
MANY_SCRIPTS = 3  # Fewer are cheaper to run than to tell apart.


class Caller(NamedTuple):
    path: Path
    scope: str  # A function's qualified name, or `AT_IMPORT`.


class Callers(NamedTuple):
    distances: dict[Caller, int]  # In calls. The nearest come first.
    roots: set[Caller]  # Those that no code names: scripts, tests, commands and the public API.


def callers_of(index: Index, home: Source, scope: str, check: Check, *, in_other_files: bool) -> Callers:
    """Nearly every script calls some `fit`. If one names the method's class, the others are left out."""
    reaching = _files_reaching(index, home, check) if in_other_files else set()
    found = _by_name(index, home, scope, check, reaching)
    owner, _, name = scope.rpartition(".")
    scripts = {each for each in found.distances if each.scope == AT_IMPORT}
    if not owner or name == "__init__" or len(scripts) < MANY_SCRIPTS:
        return found
    makers = scripts & _by_name(index, home, f"{owner}.__init__", check, reaching).distances.keys()
    # With no maker, or only modules that others import, any of the scripts may get the object.
    if all(index.candidates([each.path.stem], check) - {each.path} for each in makers):
        return found
    return found._replace(
        distances={
            each: far for each, far in found.distances.items() if each in makers or each not in scripts
        }
    )


def _by_name(index: Index, home: Source, scope: str, check: Check, reaching: set[Path]) -> Callers:
    files = {home.path: index.facts(home.path)}
    distances = {Caller(home.path, scope): 0}
    named: set[str] = set()
    words, seen, distance = _ways_to(scope), set[str](), 0
    # Each script has a `main` of its own, so a top-level function's name is not sought where it is rebound.
    functions: set[Caller] = set()

    def read_files_naming(words: set[str]) -> None:
        fresh = (index.candidates(words, check) & reaching) - files.keys() if reaching and words else ()
        for path in nearest_first(fresh, home.path)[: MAX_FILES - len(files)]:
            check()
            files[path] = index.facts(path)

    while (words or functions) and len(distances) < MAX_CALLERS:
        exported = {each.scope for each in functions}
        read_files_naming((words | exported) - seen)
        seen |= words
        distance += 1
        following: set[str] = set()
        if distance == 1:
            takers, following = _handed_to(files.values(), scope)
            read_files_naming(takers)
            following |= _changed_by(files.values(), takers)
        found: list[Caller] = []
        for path, facts in files.items():
            check()
            meant = {each for each in exported if each not in facts.scopes or (path, each) in functions}
            here = _with_aliases(facts, words | meant)
            for name, uses in facts.scopes.items():
                if uses.mentions(here) and (name != AT_IMPORT or uses.calls):
                    named |= here & (uses.calls | uses.reads)
                    if (path, name) not in distances:
                        found.append(Caller(path, name))
                    # A class that names itself, as in `super(Net, self)`, is made by others all the same.
                    if "." in name and not (scope.endswith(".__init__") and name.rpartition(".")[0] in here):
                        following |= _ways_to(name)
            for name, names in facts.made_from.items():
                if not here.isdisjoint(names):
                    following.add(name.rpartition(".")[2])
        distances.update(dict.fromkeys(found, distance))
        functions = {each for each in found if _ways_to(each.scope) == {each.scope}}
        words = following - seen
    sought = {each.scope for each in distances if each not in functions} | seen
    unnamed = {each for each in distances if _ways_to(each.scope, only_by_call=True) <= sought - named}
    return Callers(distances, unnamed)


def _ways_to(scope: str, *, only_by_call: bool = False) -> set[str]:
    """A method is also reached through its class, since the language or a library may be what calls it."""
    *owners, name = scope.split(".")
    is_special = name.startswith("__") and name.endswith("__")
    own = [] if is_special or name == AT_IMPORT else [name]
    return set(own if own and only_by_call else [*own, *owners[-1:]])


def _handed_to(files: Iterable[Facts], scope: str) -> tuple[set[str], set[str]]:
    """Where the function is used as a value: the functions that may take it, and what may hold it."""
    takers: set[str] = set()
    holders: set[str] = set()
    for facts in files:
        takers.update(facts.made_from.get(scope, ()))
        for uses in facts.scopes.values():
            if scope.rpartition(".")[2] in uses.reads:
                takers |= uses.calls
                holders |= uses.changed_names
    return takers, holders


def _changed_by(files: Iterable[Facts], functions: set[str]) -> set[str]:
    scopes = (each for facts in files for each in facts.scopes.items())
    return {
        each for name, uses in scopes if name.rpartition(".")[2] in functions for each in uses.changed_names
    }


def _with_aliases(facts: Facts, words: set[str]) -> set[str]:
    return words | {each.alias for each in facts.imports if each.alias and each.name in words}


def _files_reaching(index: Index, home: Source, check: Check) -> set[Path]:
    """Those that name the home's top-level package, or lie in it. For a script, that is its folder."""
    package = home.name.partition(".")[0]
    folder = next((each for each in home.path.parents if each.name == package), home.path.parent)
    inside: Iterable[Path] = (path for path in index.files() if str(path).startswith(str(folder)))
    naming = index.candidates([package], check) if package else ()
    return {path for path in (*inside, *naming) if path.suffix != ".pyi"}
