"""What other modules store, as they are imported, in a module's variables, classes and containers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from livetype.engine.store import Key
from livetype.index.contributors import Maker
from livetype.index.reading import imported_modules, uses_of
from livetype.interp import cells
from livetype.program.runs.registries import users_at_import
from livetype.project.sources import absolute_name
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree
from livetype.types.frames import source_of_frame
from livetype.values.kinds import NEVER, UNKNOWN, Entries, Frame, Instance

if TYPE_CHECKING:
    from livetype.program.runs.module_runs import ModuleRun

_LOADERS = frozenset({"import_module", "__import__", "exec_module"})


def is_patchable(key: Key, value: object) -> bool:
    """Plain data, in a variable of a module or of a class."""
    is_data = type(value) is Instance and value.cls.module in ("builtins", "types")
    return (
        is_data and type(key[0]) is Frame and key[0].kind in ("module", "class") and cells.is_variable(key[1])
    )


def imported_by(reader: ModuleRun) -> list[Tree]:
    """The workspace modules that it imports itself. To look further would slow every read of a constant."""
    project, source = reader.program.project, source_of_frame(reader.frame)
    found: dict[Tree, None] = {}
    for level, module, member, _ in sorted(imported_modules(reader.tree)):
        name = absolute_name(module, source, level) or ""
        for each in filter(None, (name, member and f"{name}.{member}")):
            spec = project.find_module(each, source)
            if not spec or spec.origin != "workspace":
                break
            if spec.code and (imported := project.source(spec.code)):
                found[imported.tree] = None
    return list(found)


def names_of(home: ModuleRun, key: Key) -> set[str]:
    if cells.is_variable(name := key[1]):
        return {name}
    maker = next(iter(home.timeline.writers_of(key)), None)
    return set(Maker.of(maker).names) if maker and not maker.defines else set()


def places(chunks: Iterable[Chunk], names: set[str]) -> set[str]:
    """Each `owner.name` or `name` that the statements among them assign or change."""
    likely = (each for each in chunks if not each.defines and any(map(each.text.__contains__, names)))
    found = (place for each in likely for place in uses_of(each).stores | uses_of(each).changes)
    return {each for each in found if each.rpartition(".")[2] in names}


def patchers_of(home: ModuleRun, key: Key, imported: Iterable[Tree]) -> tuple[list[Tree], set[str]]:
    """Those of the modules that change the cell. Also gives the names through which they do it."""
    names = names_of(home, key)
    # An owner that is no variable is the module or the class, at the end of a dotted name.
    holder = (getattr(key[0], "name", "") or source_of_frame(home.frame).name).rpartition(".")[2]
    trees, ways = [], set()
    for tree in imported:
        is_likely = tree is not home.tree and any(map(tree.text.__contains__, names))
        if is_likely and (found := places(tree.body, names)):
            trees.append(tree)
            ways |= {each.partition(".")[0] or holder for each in found}
    return trees, ways


def is_filled_elsewhere(home: ModuleRun, ways: set[str], known: list[Tree], reader: ModuleRun) -> bool:
    """Whether a module that the reader may load by name, as a plugin, uses the registry on import."""
    program, index = home.program, home.program.index
    own = source_of_frame(home.frame).path, source_of_frame(reader.frame).path
    if not any(word in each.tree.text for each in (home, reader) for word in _LOADERS):
        return False
    if not any(index.facts(each).uses.mentions(_LOADERS) for each in own):
        return False
    return len(users_at_import(program, ways).difference(own)) > len(known)


def with_further_entries(state: Instance) -> Instance:
    detail = Entries(state.detail.pairs, False) if isinstance(state.detail, Entries) else None
    return Instance(
        state.cls, tuple(UNKNOWN if each is NEVER else each for each in state.args), detail, state.address
    )
