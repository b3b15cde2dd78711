"""The recordings that a running server can see: read for one file at a time, and again once they grow."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from livetype.project.folders import UNSETTLED, Stamp, list_entries, settled_stamp, stamp_of
from livetype.recorder.layout import ANY_NOTEBOOK, CLASSES, samples_name
from livetype.recorder.places import StatementId
from livetype.recordings.run_code import RunCode
from livetype.recordings.runs import RecordedRun, UnreadableRecording, is_made_in, read_run, run_folders
from livetype.recordings.samples import Seen, SeenClass, read_classes, read_file_name, read_samples

Values = dict[str, Seen]
# Whether to use what a recording has for a place in one of its files.
SampleFilter = Callable[["Recording", str, StatementId], bool]


class Recording:
    """One run, as it stood when it was last looked at."""

    def __init__(self, run: RecordedRun, notice: Callable[[str], None]) -> None:
        self.run, self._notice = run, notice
        self._names: dict[Path, str] = {}
        self._files: dict[str, dict[tuple[str, str], dict[StatementId, list[Values]]]] = {}
        self.elapsed: dict[tuple[str, StatementId], int] = {}  # When each place of a file was last sampled.

    @cached_property
    def code(self) -> RunCode:
        return RunCode(self.run.folder, self._notice)

    @cached_property
    def files(self) -> list[str]:
        """Those with samples."""
        paths = (each for each in self.run.folder.glob("*.jsonl") if each.name != CLASSES)
        return [name for path in paths if (name := read_file_name(path, self._notice))]

    @cached_property
    def last_written(self) -> float:
        try:
            return self.run.folder.stat().st_mtime
        except OSError:
            return math.inf

    @cached_property
    def classes(self) -> dict[str, SeenClass]:
        return read_classes(self.run.folder, self._notice)

    @cached_property
    def subclasses(self) -> dict[str, list[SeenClass]]:
        found: dict[str, list[SeenClass]] = {}
        for each in self.classes.values():
            for base in each.bases:
                found.setdefault(base, []).append(each)
        return found

    def file_of(self, path: Path) -> str:
        """As the recording names it."""
        if path not in self._names:
            self._names[path] = Path(os.path.relpath(path.resolve(), self.run.root)).as_posix()
        return self._names[path]

    def statements_of(self, path: Path) -> dict[tuple[str, str], dict[StatementId, list[Values]]]:
        """By scope and digest, each place's samples."""
        file = path.relative_to(self.run.root).as_posix()
        if file not in self._files:
            found = self._files[file] = {}
            for sample in read_samples(self.run.folder / samples_name(file), self._notice):
                twins = found.setdefault((sample.place.scope, sample.place.statement), {})
                samples = twins.pop(sample.place, [])  # So that the latest place comes last.
                self.elapsed[file, sample.place] = sample.elapsed
                if sample.afresh:
                    samples = []
                twins[sample.place] = samples if sample.values in samples else [*samples, sample.values]
        return self._files[file]


@dataclass(frozen=True, slots=True)
class Sighting:
    """What one run saw at one place."""

    recording: Recording
    samples: Sequence[Values]
    elapsed: int  # Seconds since the run began.


class FileRecordings:
    def __init__(self, sources: Sequence[tuple[Recording, Path]], wants: SampleFilter | None = None) -> None:
        self._sources, self._wants = sources, wants
        self._runs = [
            (each, path.relative_to(each.run.root).as_posix(), found)
            for each, path in sources
            if (found := each.statements_of(path))
        ]
        self.scopes = {scope for _, _, statements in self._runs for scope, _ in statements}

    def only(self, wants: SampleFilter) -> FileRecordings:
        return FileRecordings(self._sources, wants)

    def at(self, place: StatementId, twins: Sequence[StatementId] = ()) -> Sighting | None:
        """From the newest run that reached it. `twins` are today's statements with the same text."""
        for recording, file, statements in self._runs:
            for old, samples in reversed(statements.get((place.scope, place.statement), {}).items()):
                if _is_same(old, place, twins):
                    if self._wants is None or self._wants(recording, file, old):
                        return Sighting(recording, samples, recording.elapsed[file, old])
                    break
        return None


def _is_same(old: StatementId, new: StatementId, twins: Sequence[StatementId]) -> bool:
    if old.twins == new.twins:
        return old.twin == new.twin
    # A twin has come or gone, or stands in another cell. Only its neighbour can tell which this is.
    return old.previous == new.previous and sum(each.previous == new.previous for each in twins) <= 1


class RecordingStore:
    """Reads nothing until it is first asked."""

    def __init__(self, roots: Sequence[Path], notice: Callable[[str], None]) -> None:
        self._roots, self._notify = [each.resolve() for each in roots], notice
        self._said: set[str] = set()
        self._stamps: dict[Path, Stamp] = {}
        self._contents: dict[Path, dict[str, Stamp]] = {}
        self._foreign: set[Path] = set()  # Those of other projects.
        self._opened: dict[Path, Recording | None] = {}
        self._recordings: list[Recording] | None = None
        self._files: dict[Path, FileRecordings] = {}

    @property
    def recordings(self) -> list[Recording]:
        """Those made in, above or below the roots. Newest first."""
        if self._recordings is None:
            self._read_changes()
            found = filter(None, self._opened.values())
            self._recordings = sorted(found, key=lambda each: each.run.started, reverse=True)
        return self._recordings

    def of_file(self, path: Path) -> FileRecordings:
        if path not in self._files:
            real = path.resolve()
            names = [real, real.with_name(ANY_NOTEBOOK)] if real.suffix == ".ipynb" else [real]
            runs = [each for each in self.recordings if each.run.root in real.parents]
            self._files[path] = FileRecordings([(each, name) for each in runs for name in names])
        return self._files[path]

    def refresh(self) -> bool:
        """Returns whether anything that it has said may have changed."""
        is_changed = self._recordings is not None and self._read_changes()
        if is_changed:
            self._recordings, self._files = None, {}
        return is_changed

    def _read_changes(self) -> bool:
        present = set(run_folders()) - self._foreign
        gone = self._opened.keys() - present
        for folder in gone:
            del self._stamps[folder], self._contents[folder], self._opened[folder]
        return any([bool(gone), *map(self._read_if_changed, present)])

    def _read_if_changed(self, folder: Path) -> bool:
        stamp = settled_stamp(folder)
        if stamp != UNSETTLED and stamp == self._stamps.get(folder):
            return False
        try:
            run = read_run(folder)
        except UnreadableRecording as reason:
            run = None
            if any(is_made_in(folder, each) for root in self._roots for each in (root, *root.parents)):
                self._notice(str(reason))
        if run and not any(run.root.is_relative_to(each) or run.root in each.parents for each in self._roots):
            self._foreign.add(folder)
            return False
        contents = {entry.name: stamp_of(entry.path) for entry in list_entries(folder)}
        is_changed = contents != self._contents.get(folder)
        self._stamps[folder], self._contents[folder] = stamp, contents
        if is_changed:
            self._opened[folder] = Recording(run, self._notice) if run else None
        return is_changed

    def _notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._notify(message)
