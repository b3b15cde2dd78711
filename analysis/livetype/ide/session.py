"""Wire the settings, interpreter, project, oracle and analysis of one folder together.

A session belongs to one thread. Its `Events` may be called from any.
"""

from __future__ import annotations

import os.path
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from livetype.ide.prepared.serving import Prepared
from livetype.live.cache import default_cache_folder, tidy
from livetype.live.oracle import NoOracle
from livetype.live.pool import LiveOracle
from livetype.program.program import Program
from livetype.project import typeshed
from livetype.project.digest_store import DigestStore
from livetype.project.environments import find_interpreter
from livetype.project.extra_paths import extra_paths
from livetype.project.ignoring import read_patterns
from livetype.project.project import Project
from livetype.project.roots import is_installed
from livetype.project.settings import Settings, find_pyproject, with_pyproject
from livetype.queries.recorded import RecordedAnalysis
from livetype.recordings.store import RecordingStore

if TYPE_CHECKING:
    from livetype.engine.deadlines import Deadline
    from livetype.flow.tables import FlowTables
    from livetype.ide.results import Diagnostic
    from livetype.live.environment import Environment
    from livetype.project.sources import Source


@dataclass(frozen=True, slots=True)
class Events:
    arrival: Callable[[], None] = lambda: None  # An answer that was pending has come.
    loading: Callable[[str, bool], None] = lambda package, started: None
    notice: Callable[[str], None] = lambda message: None  # For the user. The same one may come again.
    tells_of_interpreter: bool = True  # False if the caller shows `interpreter_problem` in its own way.
    # Told when a long solve starts and ends. Giving it promises to call `Session.solve` after each change.
    solving: Callable[[bool], None] | None = None


class Session:
    settings: Settings  # Those given, narrowed by pyproject.toml.
    interpreter: Environment | None
    oracle: LiveOracle | NoOracle
    project: Project
    analysis: RecordedAnalysis
    prepared: Prepared

    def __init__(
        self,
        root: Path | None,
        settings: Settings | None = None,
        *,
        trusted: bool = True,
        is_vouched_for: bool = False,  # The user has said so, where `trusted` only assumes it.
        events: Events | None = None,
        cache_folder: Path | None = None,
    ) -> None:
        self.root = root
        self.trusted = trusted
        self._is_vouched_for = is_vouched_for
        self._given = settings or Settings()
        self._events = events or Events()
        self._cache_folder = cache_folder or default_cache_folder()
        tidy(self._cache_folder)
        self._digests = DigestStore(self._cache_folder)
        self._open_texts: dict[Path, str] = {}
        self.interpreter_problem = ""  # Why there is none, for the user.
        self.interpreter_reason = ""  # Why it is that one.
        self.settings, self.interpreter = self._discover()
        self._build()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._program.close()
        self.prepared.close()
        self._digests.save()
        if isinstance(self.oracle, LiveOracle):
            self.oracle.close()

    @property
    def is_live(self) -> bool:
        return isinstance(self.oracle, LiveOracle)

    @property
    def is_repeatable(self) -> bool:
        """Whether its answers so far rest only on files that this process has looked at."""
        return not isinstance(self.oracle, LiveOracle) or not (
            self.oracle.has_missed_answers or self.settings.import_packages
        )

    @property
    def has_read_data(self) -> bool:
        return isinstance(self.oracle, LiveOracle) and self.oracle.read_data.is_any

    def may_be_from_data(self, name: str) -> bool:
        return isinstance(self.oracle, LiveOracle) and self.oracle.read_data.may_be_named(name)

    @property
    def solves(self) -> int:
        """How often the flow graph has been solved."""
        return self._program.flow.count

    def solve(self, deadline: Deadline) -> bool:
        """Bring the flow graph up to date. True if that changed a table."""
        before = self._program.flow.latest
        self.analysis.begin(deadline)
        after = self._program.tables(current=True)
        return before is not after and not (before and after and before.says_the_same_as(after))

    def twin(self) -> Callable[[], Session]:
        """What opens the same folder in another process."""
        return partial(
            Session,
            self.root,
            self._given,
            trusted=self.trusted,
            is_vouched_for=self._is_vouched_for,
            cache_folder=self._cache_folder,
        )

    def _solve_apart(self) -> Generator[None, None, FlowTables | None]:
        from livetype.program.tables import solver_process

        return solver_process.solved(self.project, self._cache_folder)

    def has_library_file(self, path: Path) -> bool:
        """It is installed in this session's environment, or is one of the bundled stubs."""
        if path.is_relative_to(typeshed.stubs_folder()):
            return True
        folders = (*self.interpreter.stdlib_paths, *self.interpreter.site_paths) if self.interpreter else ()
        return any(path.is_relative_to(each) for each in folders) and is_installed(path)

    def reaches(self, path: Path) -> bool:
        """It is the user's code, and lies in this session's folder or can be imported from there."""
        if self.root and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.root)):
            return not self.has_library_file(path)
        name = self.project.module_name(path)
        spec = self.project.find_module(name) if name else None
        found = (
            [each for each in (spec.code, spec.stub) if each] if spec and spec.origin == "workspace" else []
        )
        return os.path.realpath(path) in map(os.path.realpath, found)

    def set_text(self, path: Path, text: str) -> Source:
        """Open a file or change it; until it is closed, this wins over the disk. Raises SourceTooLarge."""
        update = self.project.change if path in self._open_texts else self.project.open
        source = update(path, text)
        self._open_texts[path] = text
        return source

    def close_text(self, path: Path) -> None:
        if self._open_texts.pop(path, None) is not None:
            self.project.close(path)
            self.prepared.forget(path)

    def refresh(self, settings: Settings | None = None) -> bool:
        """Catch up with the settings, the environment and the disk. True if any answer may have changed."""
        self._given = settings or self._given
        old_settings, old_interpreter, old_problem = self.settings, self.interpreter, self.interpreter_problem
        self.settings, self.interpreter = self._discover()
        is_moved = extra_paths(self.root, self.settings.extra_paths) != self.project.extra_paths
        if (
            is_moved
            or self.interpreter != old_interpreter
            or _what_runs(self.settings) != _what_runs(old_settings)
        ):
            self.close()
            self._build()
            return True
        old_revision = self.project.revision
        self.project.refresh()
        is_told_otherwise = self.settings != old_settings or self.interpreter_problem != old_problem
        return (
            self.analysis.refresh_recordings() or is_told_otherwise or self.project.revision != old_revision
        )

    def diagnostics(self, source: Source) -> list[Diagnostic]:
        """The mistakes that the settings let through. The caller has called `analysis.begin`."""
        from livetype.ide.diagnostics.reporting import diagnostics

        return self._reported(diagnostics, source)

    def early_diagnostics(self, source: Source) -> list[Diagnostic]:
        """Those of them that wait for no library and no inference."""
        from livetype.ide.diagnostics.reporting import early_diagnostics

        return self._reported(early_diagnostics, source)

    def _reported(self, find: Callable[..., list[Diagnostic]], source: Source) -> list[Diagnostic]:
        if self.excludes(source.path):
            return []
        found = find(self.analysis, source, companion=self.settings.companion)
        return [each for each in found if each.code not in self.settings.ignore]

    def excludes(self, path: Path) -> bool:
        base = self._pyproject.parent if self._pyproject else self.root
        if not self.settings.exclude or base is None or not path.is_relative_to(base):
            return False
        patterns = read_patterns(self.settings.exclude)
        for line in patterns.bad:
            self._events.notice(f"The exclude setting holds {line!r}, which is no pattern. It is left out.")
        return patterns.spec.match_file(path.relative_to(base))

    def _discover(self) -> tuple[Settings, Environment | None]:
        problems: list[str] = []
        settings = self._given
        self._pyproject = find_pyproject(self.root) if self.root else None
        if self._pyproject:
            settings = with_pyproject(settings, self._pyproject, problems)
        if settings.ignore:
            from livetype.ide.diagnostics.reporting import CODES

            problems += (
                f"The ignore setting names {code!r}, which is none of {', '.join(CODES)}."
                for code in settings.ignore
                if code not in CODES
            )
        interpreter = find_interpreter(
            self.root,
            settings.interpreter or None,
            trusted=self.trusted,
            is_vouched_for=self._is_vouched_for,
            on_choice=partial(setattr, self, "interpreter_reason"),
            on_refusal=lambda executable: problems.append(
                "The project's Python may have come with the code, so it was not started. "
                f"To use it, activate it or choose it as the interpreter: {executable}"
            ),
        )
        is_lacking = interpreter is None and self.trusted
        self.interpreter_problem = _why_unusable(settings.interpreter, self.root) if is_lacking else ""
        if is_lacking and self._events.tells_of_interpreter:
            problems.append(self.interpreter_problem)
        for problem in problems:
            self._events.notice(problem)
        return settings, interpreter

    def _build(self) -> None:
        roots = [self.root] if self.root else []
        extra = extra_paths(self.root, self.settings.extra_paths)
        self.project = Project(roots, self.interpreter, extra, self._digests)
        self.oracle = NoOracle()
        if self.interpreter and self.trusted and self.settings.live:
            self.oracle = LiveOracle(
                self.interpreter,
                workspace_roots=[*roots, *(each for each in extra if not is_installed(each))],
                rehearsal=self.settings.rehearsal,
                rehearse_packages=self.settings.rehearse_packages,
                import_packages=self.settings.import_packages,
                cache_folder=self._cache_folder,
                is_spelt=self.project.spells,
                on_arrival=self._events.arrival,
                on_loading=self._events.loading,
                on_notice=self._events.notice,
            )
            self.project.note_data = self.oracle.read_data.note
        self.project.data_files.is_on = (
            isinstance(self.oracle, LiveOracle) and self.settings.rehearsal and self.settings.data_files
        )
        program = self._program = Program(self.project, self.oracle, self._cache_folder)
        if self._events.solving:
            program.on_solving = self._events.solving
            program.flow.solve_apart = self._solve_apart
        store = RecordingStore(roots, self._events.notice)
        self.analysis = RecordedAnalysis(self.project, self.oracle, program, store)

        def settings_to_prepare() -> Settings | None:
            """An answer from a recording tells its age, so none can be kept."""
            is_on = roots and self.is_live and self.settings.offers("prepareModels")
            return self.settings if is_on and not store.recordings else None

        self.prepared = Prepared(program, self._cache_folder, settings_to_prepare)
        for path, text in self._open_texts.items():
            self.project.open(path, text)


def _why_unusable(chosen: str, root: Path | None) -> str:
    """The reason comes before the path, since an editor may show only the start of a message."""
    if not chosen:
        reason = "No Python 3.9 or newer was found; choose one with the interpreter setting"
    elif os.path.basename(chosen) == chosen or os.path.exists((root or Path()) / os.path.expanduser(chosen)):
        reason = f"The interpreter is not a working Python 3.9 or newer: {chosen}"
    else:
        reason = f"The interpreter does not exist, so is not a working Python: {chosen}"
    return f"{reason}. Installed libraries cannot be seen without one."


def _what_runs(settings: Settings) -> tuple[object, ...]:
    return (
        settings.live,
        settings.rehearsal,
        settings.data_files,
        settings.rehearse_packages,
        settings.import_packages,
    )
