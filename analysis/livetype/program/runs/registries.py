"""A module's container, as the modules that add to it on being imported leave it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from livetype.engine.store import Key
from livetype.index.contributors import Maker
from livetype.syntax.tree import Tree
from livetype.types.frames import source_of_frame
from livetype.values.joins import join
from livetype.values.kinds import Entries, Instance, Items

if TYPE_CHECKING:
    from livetype.program.program import Program
    from livetype.program.runs.module_runs import ModuleRun

# To run more would hold up every question. The registry is then left open, which proves nothing.
MOST_FILLERS_RUN = 64


def ways_to_fill(home: ModuleRun, key: Key) -> set[str]:
    """The names by which others may add to it. A registry starts out empty, in a top-level statement."""
    maker = next(iter(home.timeline.writers_of(key)), None)
    if maker is None or maker.defines or not _is_empty(home.timeline.traces[maker].writes[key]):
        return set()
    return home.contributors.ways_to_change(Maker.of(maker))


def fillers_of(home: ModuleRun, ways: set[str], reader: ModuleRun) -> list[Tree] | None:
    """None if there are too many to run."""
    program = home.program
    own, importer = source_of_frame(home.frame).path, source_of_frame(reader.frame).path
    users = users_at_import(program, ways) - {own, importer}
    imported = program.index.imported_at_any_depth(importer, program.deadline.check)
    paths = list(islice(filter(users.__contains__, imported), min(len(users), MOST_FILLERS_RUN + 1)))
    if len(paths) > MOST_FILLERS_RUN:
        return None
    return [each.tree for each in map(program.project.source, paths) if each]


def users_at_import(program: Program, names: set[str]) -> set[Path]:
    found = set()
    for path in program.index.holders(names, program.deadline.check):
        program.deadline.check()
        if program.index.facts(path).at_import.mentions(names):
            found.add(path)
    return found


def _is_empty(state: object) -> bool:
    detail = state.detail if isinstance(state, Instance) else None
    return (isinstance(detail, Entries) and not detail.pairs) or (
        isinstance(detail, Items) and not detail.values
    )


def merged(states: Sequence[Instance]) -> Instance:
    """Each module has added to the same start, and the order of their imports is not known."""
    first = states[0]
    if len(states) == 1:
        return first
    args = tuple(join(column) for column in zip(*(each.args for each in states), strict=False))
    tables = [each.detail for each in states if isinstance(each.detail, Entries)]
    if len(tables) < len(states):
        return Instance(first.cls, args, None, first.address)
    keys = dict.fromkeys(key for table in tables for key, _ in table.pairs)
    lookups = [dict(each.pairs) for each in tables]
    pairs = tuple((key, join(each[key] for each in lookups if key in each)) for key in keys)
    return Instance(first.cls, args, Entries(pairs, False), first.address)
