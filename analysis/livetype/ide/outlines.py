"""A quick look at what files define, without parsing or loading them. Good for choosing files to read."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from livetype.ide.results import SymbolKind
from livetype.syntax.names import as_python_reads
from livetype.text.buffer import with_line_feeds

if TYPE_CHECKING:
    from livetype.project.project import Project
    from livetype.queries.analysis import Analysis

_DEFINITION = re.compile(
    r"\n[\f\ufeff]?(?:(?P<indent>[ \t]*)(?:async[ \t]+)?(?P<word>def|class)[ \t]+(?P<name>\w+)"
    r"|(?P<variable>\w+)[ \t]*(?:=(?!=)|:[ \t]*\w))"
)


class Outline(NamedTuple):
    top_level: dict[str, SymbolKind]
    names: str  # Every name at any depth, one on each line.


_outlines: WeakKeyDictionary[Project, dict[Path, tuple[object, Outline]]] = WeakKeyDictionary()


def outline_of(text: str) -> Outline:
    top_level: dict[str, SymbolKind] = {}
    names = []
    for match in _DEFINITION.finditer("\n" + with_line_feeds(as_python_reads(text))):
        name = match["name"] or match["variable"]
        names.append(name)
        if match["variable"]:
            top_level.setdefault(name, "constant" if name.isupper() else "variable")
        elif not match["indent"]:
            top_level[name] = "class" if match["word"] == "class" else "function"
    return Outline(top_level, "\n".join(names))


def workspace_outlines(analysis: Analysis) -> dict[Path, Outline]:
    """Costs a `stat` for each file, and a read of those that changed."""
    project = analysis.project
    known = _outlines.setdefault(project, {})
    outlines = {}
    for path in project.workspace_files():
        analysis.deadline.check()
        stamp = project.stamp(path)
        if path not in known or known[path][0] != stamp:
            known[path] = (stamp, outline_of(project.text_of(path) or ""))
        outlines[path] = known[path][1]
    for path in known.keys() - outlines.keys():
        del known[path]
    return outlines
