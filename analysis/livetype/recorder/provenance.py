"""Note which code a run had, and who called what, so that the editor can tell what an edit outdates."""

from __future__ import annotations

from os.path import dirname, isfile, join
from types import FrameType
from typing import Any

from .journal import Journal, encode
from .layout import PROVENANCE, outline_name
from .outlines import Outliner
from .places import kind_of
from .sources import OwnCode, ParsedSource
from .spellings import spelt_names

# A framework may stand between a function and the project's code that set it going.
_MAX_FRAMES = 80
_LONGEST_PATH = 200


class Provenance:
    def __init__(self, journal: Journal, own: OwnCode) -> None:
        self._journal, self._own = journal, own
        self.spelt: set[str] = set()  # In any file or cell that has begun to run.
        self._noted: dict[ParsedSource, tuple[int, int]] = {}
        self._calls: set[object] = set()

    def note_source(self, source: ParsedSource) -> None:
        """Again after the recording is cleared, and whenever a cell is run again."""
        state = self._journal.clearings, source.runs
        if self._noted.get(source) == state:
            return
        self._noted[source] = state
        outliner = _DataOutliner(source, self._own, self._journal.root)
        outliner.add(source.tree.body)
        self.spelt |= spelt_names(outliner.nodes)
        if not self._journal.has(outline_name(source.digest)):
            self._journal.append(outline_name(source.digest), encode(outliner.scopes))
        self._journal.append(PROVENANCE, encode({"file": source.file, "text": source.digest}))

    def note_call(self, source: ParsedSource, scope: str, frame: FrameType) -> None:
        caller, above = None, frame.f_back
        for _ in range(_MAX_FRAMES):
            if above is None or (caller := self._own.known(above.f_code.co_filename)):
                break
            above = above.f_back
        by = (caller.file, caller.digest, above.f_lineno or 0) if caller and above else None
        if (key := (source.file, scope, by)) not in self._calls:
            self._calls.add(key)
            call = {"file": source.file, "called": scope}
            self._journal.append(PROVENANCE, encode({**call, "by": by} if by else call))


class _DataOutliner(Outliner):
    def __init__(self, source: ParsedSource, own: OwnCode, root: str) -> None:
        super().__init__(source.text_of)
        self._own, self._folders = own, ("", dirname(join(root, source.file)))

    def files_in(self, nodes: list[Any]) -> tuple[str, ...]:
        strings = [each for each in nodes if kind_of(each) == "Constant" and type(each.value) is str]
        texts = [each.value for each in sorted(strings, key=lambda each: (each.lineno, each.col_offset))]
        names = {"/".join(texts[start : end + 1]) for end in _file_names(texts) for start in (0, end)}
        paths = (join(folder, name) for name in names for folder in self._folders)
        return tuple({file for path in paths if isfile(path) and (file := self._own.file_of(path))})


def _file_names(texts: list[str]) -> list[int]:
    """Which of them end as a file's name does."""
    endings = (text.rpartition(".") if len(text) < _LONGEST_PATH else ("", "", "") for text in texts)
    return [index for index, (stem, _, suffix) in enumerate(endings) if stem and suffix.isalnum()]
