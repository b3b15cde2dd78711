"""Tell which outcomes of the last check still hold, now that some of its files have been edited."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from livetype.index import edits
from livetype.program.footprints import Footprint
from livetype.project.sources import Source
from livetype.syntax.names import as_python_reads
from livetype.syntax.parsing import NEWEST_VERSION
from livetype.syntax.tree import Tree
from livetype.text.files import read_source
from livetype_server.commands.reports import Outcome

_WORD = re.compile(r"\w+")


class _Edit(NamedTuple):
    path: str
    names: set[str]
    is_wide: bool  # Any other name of the file may have changed too.
    words: str  # All that it held, before and after.

    def reaches(self, footprint: Footprint) -> bool:
        sought = map(_WORD.findall, footprint.words)
        if self.path in footprint.files or any(all(map(self.words.__contains__, each)) for each in sought):
            return True
        return bool(self.names & footprint.names) or (self.is_wide and self.path in footprint.modules)


def basis(source: Source, footprint: Footprint) -> str:
    parts = (footprint.names, footprint.modules, footprint.words, footprint.files)
    return json.dumps([[*map(list, parts)], edits.outline(source.tree.body), _words(source.tree)])


def still_good(outcomes: Mapping[str, Outcome], edited: Iterable[str]) -> dict[str, Outcome]:
    """After any edit, a file that had errors, or reports that point into other files, is checked again."""
    try:
        changes = [_edit(path, outcomes[path]) for path in edited]
    except (OSError, ValueError):
        return {}

    def holds(outcome: Outcome) -> bool:
        if outcome.is_private:
            return False
        if not changes:
            return True
        if not outcome.basis or any(each.is_error or each.notes for each in outcome.reports):
            return False
        footprint = Footprint(*map(set, json.loads(outcome.basis)[0]))
        return not any(each.reaches(footprint) for each in changes)

    return {path: each for path, each in outcomes.items() if holds(each)}


def _edit(path: str, before: Outcome) -> _Edit:
    _, outline, words = json.loads(before.basis)
    tree = Tree(read_source(Path(path)), version=NEWEST_VERSION)
    touched = edits.touched_names([edits.Entry(*each) for each in outline], edits.outline(tree.body))
    return _Edit(path, *touched, f"{words} {_words(tree)}")


def _words(tree: Tree) -> str:
    return " ".join(set(_WORD.findall(as_python_reads(tree.text))))
