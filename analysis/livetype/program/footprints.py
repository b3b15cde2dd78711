"""What an answer rests on in other workspace files, so that it can be kept through edits to the rest."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from livetype.engine.store import Key
from livetype.interp import cells, tabled
from livetype.syntax.chunks import Chunk
from livetype.syntax.scopes import scope_of
from livetype.types.frames import source_of_frame

if TYPE_CHECKING:
    from livetype.program.runs.module_runs import ModuleRun
    from livetype.program.runs.modules import Modules


@dataclass(slots=True)
class Footprint:
    names: set[str] = field(default_factory=set)  # Top-level names that were read, or found to be absent.
    modules: set[str] = field(default_factory=set)  # The paths of the files that those were read in.
    words: set[str] = field(default_factory=set)  # Sought by the index: any file that holds one matters.
    files: set[str] = field(default_factory=set)  # Paths of files whose every line matters.
    is_screened: bool = False  # Some of its bodies were not run, so what they would read is not listed.


class Trail:
    """The runs and the cells that a question has reached directly."""

    def __init__(self) -> None:
        self.runs: set[ModuleRun] = set()
        self.keys: set[Key] = set()

    def add_to(self, footprint: Footprint, modules: Modules) -> None:
        """With all that those were made from."""
        pending = set(self.keys)
        for run in self.runs:
            footprint.files.add(str(source_of_frame(run.frame).path))
            pending.update(*(each.reads for each in (*run.timeline.traces.values(), *run.entries.values())))
        seen, followed, runs = set(pending), set[Chunk](), set(self.runs)
        while pending:
            key = pending.pop()
            _note(footprint, key)
            footprint.names |= modules.ways_to_fill(key)
            for run in modules.runs_writing(key):
                runs.add(run)
                for chunk in run.timeline.writers_of(key):
                    if chunk not in followed:
                        followed.add(chunk)
                        fresh = run.timeline.traces[chunk].reads.keys() - seen
                        seen |= fresh
                        pending |= fresh
        footprint.names.update(*(scope_of(each).bound for each in followed))
        footprint.modules.update(str(source_of_frame(each.frame).path) for each in runs)


def _note(footprint: Footprint, key: Key) -> None:
    owner, name = key
    if getattr(owner, "kind", None) != "module":
        return
    if cells.is_variable(name):
        footprint.names.add(name)
    elif type(name) is tuple and name[0] is tabled.SHARED:
        footprint.words.add("")  # The value may have come from any file.
    elif type(name) is tuple:
        noted = {
            cells.MAY_DEFINE: footprint.names,
            cells.WORD_SOUGHT: footprint.words,
            cells.FILE_READ: footprint.files,
        }
        noted.get(name[0], set()).add(name[-1])
