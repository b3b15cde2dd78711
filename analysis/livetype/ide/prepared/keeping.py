"""Keep a file's answers with all that they rest on. Never raises: a miss only means working them out.

An entry is a chain of rows. Each names one more input, and is sealed with the content of those before it.
So a changed input ends the chain, and what came from a data file is unreadable without that file.
"""

from __future__ import annotations

import base64
import hashlib
import pickle
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from livetype.flow.graph import code_version
from livetype.ide.results import Diagnostic, Hover, InlayHint
from livetype.live import cache
from livetype.live.sealing import Seal
from livetype.live.store import ReplyStore
from livetype.program.program import Program
from livetype.program.runs import entry_points
from livetype.project.settings import Settings
from livetype.project.sources import Source

_DAMAGED = (ValueError, EOFError, zlib.error, pickle.UnpicklingError)


class Answers(NamedTuple):
    diagnostics: list[Diagnostic]
    deprecations: list[Diagnostic]
    hints: list[InlayHint]
    hovers: Mapping[int, Hover]  # By the start of the name.


class AnswerStore:
    def __init__(self, program: Program, cache_folder: Path) -> None:
        self._program = program
        unit = cache_folder / cache.FACTS / f"answers-{cache.digest(program.project.roots)}"
        self._store = ReplyStore(unit, lambda trouble: None)

    def close(self) -> None:
        self._store.close()

    def put(self, source: Source, settings: Settings, answers: Answers, code: Iterable[str]) -> None:
        """`code` lists the files that were run for them. All the data that has been read counts too."""
        seal = self._first_seal(source, settings)
        for row in (sorted(code), *self._program.data_read, answers):
            self._store.put(
                seal.key, seal.closed(base64.b64encode(zlib.compress(pickle.dumps(row))).decode())
            )
            seal = seal if row is answers else self._after(seal, row)

    def get(self, source: Source, settings: Settings) -> Answers | None:
        seal = self._first_seal(source, settings)
        while stored := self._store.get(seal.key):
            try:
                row = pickle.loads(zlib.decompress(base64.b64decode(seal.opened(stored))))
            except _DAMAGED:
                break
            if isinstance(row, Answers):
                return row if self._program.flow.is_current else None
            seal = self._after(seal, row)
        return None

    def _first_seal(self, source: Source, settings: Settings) -> Seal:
        project, path = self._program.project, str(source.path)
        switches = sorted(settings.switched_off), [getattr(settings, each) for each in _OTHER_SETTINGS]
        environment = project.interpreter and project.interpreter.fingerprint, project.extra_paths
        return Seal(path, _mixed(b"", code_version(), switches, environment, source.tree.text))

    def _after(self, seal: Seal, row: Any) -> Seal:
        program = self._program
        if isinstance(row, list):
            tables = program.flow.latest
            texts = [program.project.text_of(Path(each)) for each in row]
            content: object = texts, tables and entry_points.of_file(tables, seal.question)
        else:
            content = program.project.data_files.read(*row)  # Its text has the digest of the content.
        return seal._replace(secret=_mixed(seal.secret, content))


_OTHER_SETTINGS = [each for each in Settings.__dataclass_fields__ if each != "switched_off"]


def _mixed(secret: bytes, *parts: object) -> bytes:
    return hashlib.sha256(secret + ascii(parts).encode()).digest()
