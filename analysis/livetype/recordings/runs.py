"""The folder of recordings: begin one, find a project's, delete them. Nothing prunes it."""

from __future__ import annotations

import json
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from livetype.project.folders import list_entries
from livetype.recorder.layout import FORMAT, HEADER, digest

_MAX_HEADER_SIZE = 64 * 1024
_MAX_LABEL_WORDS = 4


@dataclass(frozen=True, slots=True)
class RecordedRun:
    folder: Path
    root: Path
    command: str
    started: datetime


class UnreadableRecording(ValueError):
    """The message is fit to show to the user."""

    def __init__(self, folder: Path, problem: str) -> None:
        super().__init__(f"The recording in {folder} is skipped: {problem}.")


def recordings_folder() -> Path:
    chosen = os.environ.get("XDG_DATA_HOME")
    if chosen and os.path.isabs(chosen):
        base = Path(chosen)
    elif sys.platform == "win32":
        base = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    else:
        base = Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/share")
    return base / "livetype" / "recordings"


def label_for(command: Sequence[str]) -> str:
    """The program and what it runs, such as `python train.py`. Options are left out: they may be secret."""
    words = [Path(command[0]).name]
    for word in command[1:]:
        if len(words) == _MAX_LABEL_WORDS or words[-1].endswith(".py") or words[-2:-1] == ["-m"]:
            break
        if word == "-m" or word.endswith(".py") or (len(words) < 3 and word.isalpha()):
            words.append(word)
        elif word not in ("-u", "-B", "-O"):
            break
    return " ".join(words)


def begin_run(root: Path, command: str, *, keep_names: bool = False) -> Path:
    """Make an empty recording, and return its folder. Raises OSError."""
    root, now = root.resolve(), datetime.now(UTC)
    name = f"{_prefix(root)}{now:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
    header = {"format": FORMAT, "root": str(root), "command": command, "started": now.isoformat()}
    header |= {"keep_names": True} if keep_names else {}
    recordings_folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    recordings_folder().mkdir(mode=0o700, exist_ok=True)
    recordings_folder().chmod(0o700)  # It may have been there already, as after a restore from a backup.
    draft = recordings_folder() / f".{name}"  # Readers never meet it without its header.
    draft.mkdir(mode=0o700)
    (draft / HEADER).touch(mode=0o600)
    (draft / HEADER).write_text(json.dumps(header), encoding="utf-8")
    return draft.rename(draft.with_name(name))


def read_run(folder: Path) -> RecordedRun:
    try:
        with (folder / HEADER).open("rb") as stream:
            header = json.loads(stream.read(_MAX_HEADER_SIZE))
        if header["format"] <= FORMAT:
            started = datetime.fromisoformat(header["started"]).astimezone(UTC)
            return RecordedRun(folder, Path(header["root"]), " ".join(header["command"].split()), started)
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        raise UnreadableRecording(folder, f"its {HEADER} is damaged") from error
    raise UnreadableRecording(folder, "a newer livetype made it")


def run_folders() -> list[Path]:
    return [Path(each.path) for each in list_entries(recordings_folder()) if not each.name.startswith(".")]


def is_made_in(folder: Path, root: Path) -> bool:
    """Known from the folder's name, so it holds for a damaged recording too."""
    return folder.name.startswith(_prefix(root))


def runs_under(root: Path, notice: Callable[[str], None]) -> list[RecordedRun]:
    """The recordings of this project and of those inside it, newest first."""
    root, runs = root.resolve(), []
    for folder in run_folders():
        try:
            run = read_run(folder)
        except UnreadableRecording as reason:
            if is_made_in(folder, root):
                notice(str(reason))
        else:
            runs += [run] if run.root.is_relative_to(root) else []
    return sorted(runs, key=lambda run: run.started, reverse=True)


def clear_recordings(root: Path) -> int:
    """Delete what `runs_under` lists or complains of, and return how many. Raises OSError."""
    folders = {run.folder for run in runs_under(root, lambda _: None)}
    folders.update(folder for folder in run_folders() if is_made_in(folder, root.resolve()))
    for folder in folders:
        # A run that goes on would write into a folder that is half deleted.
        shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}")))
    return len(folders)


def _prefix(root: Path) -> str:
    return digest(os.path.normcase(root)) + "-"
