"""Questions about other workspace files that their text can answer, so that they need not be run."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from livetype.interp import imports
from livetype.project.project import Project
from livetype.project.sources import Source
from livetype.syntax.scopes import scope_of
from livetype.text.buffer import with_line_feeds

_STAR_IMPORT = re.compile(r"\n[ \t]*from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*\*")
_MAKES_NAMES = ("\ndef __getattr__", "globals()")
MAX_REMEMBERED_WORDS = 256


@dataclass(slots=True)
class _Outline:
    version: int
    is_open: bool  # It may have names that no text shows.
    starred: list[Source]
    spelt: dict[str, bool] = field(default_factory=dict)


def _binds(source: Source, name: str) -> bool:
    text = source.tree.text
    if name not in text:
        return not name.isascii()  # It may be spelt in another normal form.
    likely = (
        each for each in source.tree.body if each.defines == name or (not each.defines and name in each.text)
    )
    return any(name in scope_of(each).bound for each in likely) or bool(
        re.search(rf"\bglobal .*\b{name}\b", text)
    )


class TextSearches:
    """Good until files appear or vanish."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._outlines: dict[Source, _Outline] = {}
        self._scans: dict[object, tuple[list[Path], Iterator[Path]]] = {}
        self._naming: dict[str, dict[Path, bool]] = {}
        self._notices = project.notices

    def may_define(self, source: Source, name: str) -> bool:
        """Whether the module, or one that it imports with `*`, may bind the name."""
        seen, stack = {source}, [source]
        while stack:
            each = stack.pop()
            outline = self._outline(each)
            if name not in outline.spelt:
                outline.spelt[name] = _binds(each, name)
            if outline.is_open or outline.spelt[name]:
                return True
            stack += [other for other in outline.starred if other not in seen]
            seen.update(outline.starred)
        return False

    def have_changed(self) -> bool:
        """Whether an edit has altered any answer that `may_define` gave."""
        changed = False
        for source, old in list(self._outlines.items()):
            if old.version != source.version:
                new = self._outline(source)
                new.spelt = {name: _binds(source, name) for name in old.spelt}
                changed |= (new.is_open, new.starred, new.spelt) != (old.is_open, old.starred, old.spelt)
        return changed

    def _outline(self, source: Source) -> _Outline:
        outline = self._outlines.get(source)
        if outline is None or outline.version != source.version:
            text = "\n" + with_line_feeds(source.tree.text)
            targets = [self._starred(source, *each) for each in _STAR_IMPORT.findall(text)]
            is_open = None in targets or any(each in text for each in _MAKES_NAMES)
            outline = self._outlines[source] = _Outline(
                source.version, is_open, [each for each in targets if each]
            )
        return outline

    def _starred(self, source: Source, dots: str, module: str) -> Source | None:
        name = imports.absolute_name(module, source, len(dots))
        spec = self._project.find_module(name, source) if name else None
        return self._project.source(spec.code) if spec and spec.origin == "workspace" and spec.code else None

    def files_mentioning(self, word: str, home: Source, check: Callable[[], None]) -> list[Path]:
        """Among those that name the home's top-level package, or lie in it. For a script, that is its folder.

        `check` may interrupt the scan of the disk, which then goes on from there the next time.
        """
        project = self._project
        if self._notices != project.notices or len(self._scans) > MAX_REMEMBERED_WORDS:
            self._scans, self._naming, self._notices = {}, {}, project.notices
        package = home.name.partition(".")[0]
        folder = next((each for each in home.path.parents if each.name == package), home.path.parent)
        prefix = os.path.join(folder, "")
        if (word, prefix, package) not in self._scans:
            self._scans[word, prefix, package] = ([], project.workspace_files())
        found, rest = self._scans[word, prefix, package]
        for path in rest:
            if (str(path).startswith(prefix) or self._names(path, package)) and project.mentions(path, word):
                found.append(path)
            check()
        edited = [each for each in project.open_workspace_files() if project.mentions(each, word)]
        return sorted({*found, *edited})

    def _names(self, path: Path, package: str) -> bool:
        known = self._naming.setdefault(package, {})
        if path not in known:
            known[path] = self._project.mentions(path, package)
        return known[path]
