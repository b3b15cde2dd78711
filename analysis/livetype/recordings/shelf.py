"""The recordings that a running server can see: read for one file at a time, and again once they grow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from livetype.project.folders import UNSETTLED, Stamp, list_entries, settled_stamp, stamp_of
from livetype.recorder.layout import ANY_NOTEBOOK, samples_name
from livetype.recorder.places import StatementId
from livetype.recordings.runs import RecordedRun, UnreadableRecording, is_made_in, read_run, run_folders
from livetype.recordings.samples import Seen, SeenClass, read_classes, read_samples

Values = dict[str, Seen]


class Recording:
    """One run, as it stood when it was last looked at."""

    def __init__(self, run: RecordedRun, notice: Callable[[str], None]) -> None:
        self.run, self._notice = run, notice
        self._files: dict[str, dict[tuple[str, str], dict[StatementId, list[Values]]]] = {}

    @cached_property
    def classes(self) -> dict[str, SeenClass]:
        return read_classes(self.run.folder, self._notice)

    def statements_of(self, path: Path) -> dict[tuple[str, str], dict[StatementId, list[Values]]]:
        """By scope and digest, each place's samples."""
        file = path.relative_to(self.run.root).as_posix()
        if file not in self._files:
            found = self._files[file] = {}
            for sample in read_samples(self.run.folder / samples_name(file), self._notice):
                twins = found.setdefault((sample.place.scope, sample.place.statement), {})
                samples = twins.pop(sample.place, [])  # So that the latest place comes last.
                if sample.afresh:
                    samples = []
                twins[sample.place] = samples if sample.values in samples else [*samples, sample.values]
        return self._files[file]


@dataclass(frozen=True, slots=True)
class Sighting:
    """What one run saw at one place."""

    recording: Recording
    samples: Sequence[Values]


class FileRecordings:
    def __init__(self, sources: Sequence[tuple[Recording, Path]]) -> None:
        self._runs = [(each, found) for each, path in sources if (found := each.statements_of(path))]
        self.scopes = {scope for _, statements in self._runs for scope, _ in statements}

    def at(self, place: StatementId, twins: Sequence[StatementId] = ()) -> Sighting | None:
        """From the newest run that reached it. `twins` are today's statements with the same text."""
        for recording, statements in self._runs:
            for old, samples in reversed(statements.get((place.scope, place.statement), {}).items()):
                if _is_same(old, place, twins):
                    return Sighting(recording, samples)
        return None


def _is_same(old: StatementId, new: StatementId, twins: Sequence[StatementId]) -> bool:
    if old.twins == new.twins:
        return old.twin == new.twin
    # A twin has come or gone, or stands in another cell. Only its neighbour can tell which this is.
    return old.previous == new.previous and sum(each.previous == new.previous for each in twins) <= 1


class Shelf:
    def __init__(self, notice: Callable[[str], None]) -> None:
        self._notify = notice
        self._said: set[str] = set()
        self._stamps: dict[Path, Stamp] = {}
        self._contents: dict[Path, dict[str, Stamp]] = {}
        self._recordings: dict[Path, Recording | UnreadableRecording] = {}
        self._files: dict[Path, FileRecordings] = {}
        self.refresh()

    @property
    def recordings(self) -> list[Recording]:
        """Newest first."""
        found = [each for each in self._recordings.values() if isinstance(each, Recording)]
        return sorted(found, key=lambda each: each.run.started, reverse=True)

    def of_file(self, path: Path) -> FileRecordings:
        if path not in self._files:
            real = path.resolve() if self._recordings else path
            for folder, each in self._recordings.items():
                if isinstance(each, ValueError) and any(is_made_in(folder, root) for root in real.parents):
                    self._notice(str(each))
            names = [real, real.with_name(ANY_NOTEBOOK)] if real.suffix == ".ipynb" else [real]
            runs = [each for each in self.recordings if each.run.root in real.parents]
            self._files[path] = FileRecordings([(each, name) for each in runs for name in names])
        return self._files[path]

    def refresh(self) -> bool:
        """Returns whether anything has changed for a file that has been asked about."""
        present, changed = set(run_folders()), []
        for folder in self._stamps.keys() - present:
            del self._stamps[folder], self._contents[folder]
            changed.append(self._recordings.pop(folder))
        for folder in present:
            stamp = settled_stamp(folder)
            if stamp != UNSETTLED and stamp == self._stamps.get(folder):
                continue
            self._stamps[folder] = stamp
            contents = {entry.name: stamp_of(entry.path) for entry in list_entries(folder)}
            if contents != self._contents.get(folder):
                self._contents[folder] = contents
                self._recordings[folder] = self._open(folder)
                changed.append(self._recordings[folder])
        roots = {each.run.root for each in changed if isinstance(each, Recording)}
        is_damaged = any(isinstance(each, ValueError) for each in changed)
        paths = self._files if changed else ()
        stale = [path for path in paths if is_damaged or not roots.isdisjoint(path.resolve().parents)]
        for path in stale:
            del self._files[path]
        return bool(stale)

    def _open(self, folder: Path) -> Recording | UnreadableRecording:
        try:
            return Recording(read_run(folder), self._notice)
        except UnreadableRecording as reason:
            return reason

    def _notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._notify(message)
