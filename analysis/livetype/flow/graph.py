"""The project's latest tables: when they are out of date, solving again, and keeping them on disk."""

from __future__ import annotations

import contextlib
import marshal
import os
from collections.abc import Callable, Generator, Iterable
from functools import cache as once
from itertools import accumulate
from pathlib import Path
from typing import Any

from livetype.flow import earlier
from livetype.flow.forms import FileForm
from livetype.flow.libraries import Declarations, remembering
from livetype.flow.tables import FlowTables
from livetype.index.files import Check, Index
from livetype.live import cache
from livetype.project.project import Project
from livetype.project.sources import Source

LARGE_CHARACTERS = 1_500_000  # Some 40,000 lines. Below that, starting a process costs more than the solve.
LONG_FILE_CHARACTERS = 120_000  # Lowering cannot pause, and would hold up a key for a tenth of a second.
MAX_CHARACTERS = 30_000_000  # Some 800,000 lines, whose solve takes about 2 GB.
_PACKAGE = Path(__file__).parent.parent
_DAMAGED = (OSError, ValueError, EOFError, TypeError)


class FlowGraph:
    def __init__(
        self,
        project: Project,
        index: Index,
        declarations: Callable[[], Declarations],
        cache_folder: Path | None,
    ) -> None:
        self._project, self._index, self._declarations = project, index, declarations
        interpreter = project.interpreter
        setting = code_version(), interpreter and interpreter.fingerprint, project.python_version
        self._places: dict[str, Path] = {}
        if cache_folder and project.roots:  # What libraries declare serves every project that has them.
            shared = cache_folder / cache.FACTS / f"flow-{cache.digest(*setting, project.extra_paths)}"
            own = shared.with_name(f"{shared.name}-{cache.digest(project.roots)}")
            self._places = {
                "libraries": shared / "libraries",
                "forms": own / "forms",
                "outlines": own / "outlines",
                "tables": own / "tables",
            }
        self._latest: FlowTables | None = None
        self._has_read_disk = False
        self._listing: object = None  # Differs once files may have come or gone.
        self._is_mostly_new = False
        self._solved: list[tuple[Source, str]] | None = None  # None if they have.
        self._digests: dict[Source, tuple[int, str]] = {}
        self._forms: dict[str, bytes] | None = None  # By the digest of the text.
        self._answers: dict[object, Any] | None = None
        self._under_way: Generator[None, None, FlowTables] | None = None
        self._is_too_large = 0, False  # With the number of files at the time.
        self._started_at: object = None
        self.solve_apart: Callable[[], Generator[None, None, FlowTables | None]] | None = None
        self.count = 0  # Of the solves that have ended.
        # Asked before a solve, for the tables that another process has made. It may raise to put that off.
        self.from_elsewhere: Callable[[], FlowTables | None] = lambda: None

    @property
    def latest(self) -> FlowTables | None:
        """They may be those of an earlier text."""
        if not self._has_read_disk:
            self._has_read_disk = True
            self._latest = self._read("tables", FlowTables.from_bytes)
        return self._latest

    def adopt(self, tables: FlowTables) -> None:
        self._latest, self._has_read_disk = tables, True

    @property
    def is_unsolved(self) -> bool:
        """There are no tables, or they lack most of the code."""
        return self.latest is None or (not self.is_current and self._is_mostly_new)

    @property
    def libraries(self) -> Declarations:
        if self._answers is None:
            self._answers = self._read("libraries", marshal.loads) or {}
        return remembering(self._declarations(), self._answers)

    @property
    def is_current(self) -> bool:
        project, tables = self._project, self.latest
        if tables is None:
            return False
        listing = project.notices, project.layout_revision, project.open_workspace_files(), tables
        if self._listing != listing:
            sources = {path: project.source(Path(path)) for path in tables.files}
            others = (project.source(each) for each in self._paths() if str(each) not in sources)
            unlisted = [each for each in others if each and str(each.path) not in sources]
            is_whole = None not in sources.values() and not unlisted
            self._listing = listing
            self._is_mostly_new = _length(unlisted) > _length(sources.values())
            self._solved = (
                [(each, tables.files[path].digest) for path, each in sources.items() if each]
                if is_whole
                else None
            )
        return self._solved is not None and all(
            self._digest(source) == digest for source, digest in self._solved
        )

    def edits_beside_scripts(self, source: Source, check: Check) -> set[str] | None:
        """The functions edited since the latest tables, if no script that imports the file runs one."""
        tables = self.latest
        if self.is_current or tables is None or self._solved is None:
            return None
        edited = [(each, digest) for each, digest in self._solved if self._digest(each) != digest]
        outlines, names = self._read("outlines", marshal.loads) or {}, set[str]()
        for each, digest in edited:
            changed = earlier.changed_functions(outlines[digest], each.tree) if digest in outlines else None
            if changed is None:
                return None
            names |= changed
        scripts = {path for path, file in tables.files.items() if str(source.path) in file.imported}
        scripts.update(str(each.path) for each, _ in edited if each is not source)
        is_run = any(earlier.may_be_run_by(scripts, each, tables, self._index, check) for each in names)
        return None if is_run else names

    def is_smaller_than(self, characters: int) -> bool:
        known = (
            (each for each, _ in self._solved) if self._solved else map(self._project.source, self._paths())
        )
        sizes = (len(each.tree.text) for each in known if each)
        return all(each < characters for each in accumulate(sizes))

    def _paths(self) -> list[Path]:
        """Of a workspace too large to solve, the folders of the open files. What they import is added."""
        paths = [each for each in self._index.files() if each.suffix != ".pyi"]
        if self._is_too_large[0] != len(paths):
            self._is_too_large = len(paths), sum(map(_size, paths)) > MAX_CHARACTERS
        folders = {each.parent for each in self._project.open_workspace_files()}
        return [each for each in paths if each.parent in folders] if self._is_too_large[1] else paths

    def has_changed(self, source: Source) -> bool:
        """Since the latest tables were made."""
        known = self.latest.files.get(str(source.path)) if self.latest else None
        return known is None or known.digest != self._digest(source)

    def _digest(self, source: Source) -> str:
        known = self._digests.get(source)
        if known is None or known[0] != source.version:
            known = self._digests[source] = source.version, cache.digest(source.tree.text)
        return known[1]

    def current(self, check: Check) -> FlowTables:
        """`check` may interrupt. The next call goes on from there."""
        if not self.is_current and (tables := self.from_elsewhere()):
            self.adopt(tables)
        while not self.is_current:
            self._under_way = self._under_way or self._solve_anywhere()
            while self._step(self._under_way):
                check()
            if self._started_at == (self._project.revision, self._project.notices):
                break  # Nothing has changed since, so another solve would end in the same way.
        assert self._latest is not None
        return self._latest

    def _step(self, solve: Generator[None, None, FlowTables]) -> bool:
        """False once it has ended."""
        self._under_way = None
        try:
            next(solve)
        except StopIteration as end:
            self._latest, self.count = end.value, self.count + 1
            return False
        self._under_way = solve
        return True

    def close(self) -> None:
        if self._under_way:
            self._under_way.close()

    def _solve_anywhere(self) -> Generator[None, None, FlowTables]:
        self._started_at = self._project.revision, self._project.notices
        opened = map(self._project.source, self._project.open_workspace_files())
        is_large = not self.is_smaller_than(LARGE_CHARACTERS) or any(
            _length([each]) > LONG_FILE_CHARACTERS for each in opened
        )
        tables = (yield from self.solve_apart()) if self.solve_apart and is_large else None
        return tables or (yield from self._solve())

    def _solve(self) -> Generator[None, None, FlowTables]:
        from livetype.flow.lowering.files import lower
        from livetype.flow.solver.extraction import solved
        from livetype.flow.solver.solving import Solver

        known = self._forms if self._forms is not None else self._read("forms", marshal.loads) or {}
        used, digests = dict[str, bytes](), dict[str, str]()
        old_outlines, outlines = self._read("outlines", marshal.loads) or {}, dict[str, earlier.Outline]()

        def form_of(source: Source) -> FileForm:
            digest = digests[str(source.path)] = self._digest(source)
            outlines[digest] = old_outlines.get(digest) or earlier.outline(source.tree)
            if digest in known:
                return FileForm.from_bytes(used.setdefault(digest, known[digest]))
            used[digest] = known[digest] = (form := lower(source.tree)).to_bytes()
            return form

        self._forms, libraries, before = known, self.libraries, set(known)
        asked = len(self._answers or ())
        tables = yield from solved(
            Solver(self._project, libraries, form_of), self._paths(), digests.__getitem__
        )
        self._forms = used
        self._write("tables", tables.to_bytes)
        if used.keys() != before:
            self._write("forms", lambda: marshal.dumps(used))
        if outlines.keys() != old_outlines.keys():
            self._write("outlines", lambda: marshal.dumps(outlines))
        if len(self._answers or ()) != asked:
            self._write("libraries", lambda: marshal.dumps(self._answers))
        return tables

    def _read(self, name: str, decode: Callable[[bytes], Any]) -> Any:
        with contextlib.suppress(*_DAMAGED):
            return decode(self._places[name].read_bytes()) if self._places else None
        return None

    def _write(self, name: str, encode: Callable[[], bytes]) -> None:
        if place := self._places.get(name):
            with contextlib.suppress(OSError):
                cache.claim(place.parent)
                draft = place.with_suffix(f".{os.getpid()}")
                draft.touch(mode=0o600)
                draft.write_bytes(encode())
                draft.replace(place)


def _length(sources: Iterable[Source | None]) -> int:
    return sum(len(each.tree.text) for each in sources if each)


def _size(path: Path) -> int:
    """Most of a notebook is its outputs."""
    with contextlib.suppress(OSError):
        return path.stat().st_size if path.suffix == ".py" else 0
    return 0


@once
def code_version() -> object:
    """Tables that other code made may mean something else."""
    files = (os.path.join(folder, name) for folder, _, names in os.walk(_PACKAGE) for name in names)
    stamps = ((each, os.stat(each)) for each in files if each.endswith(".py"))
    return marshal.version, sorted((path, each.st_size, each.st_mtime_ns) for path, each in stamps)
