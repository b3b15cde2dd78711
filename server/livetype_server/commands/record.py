"""`livetype record`: run the user's command with the recorder in it, or list or clear the recordings."""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from livetype.recorder.layout import CLASSES, FAULTS
from livetype.recordings.runs import RecordedRun, begin_run, clear_recordings, label_for, runs_under
from livetype.recordings.samples import read_samples
from livetype.recordings.starting import environment_for, project_here
from livetype_server.cli import CannotRun
from livetype_server.commands.terminal import Console, counted, printable, reason


def run(arguments: argparse.Namespace) -> int:
    """Call it on the main thread, which alone can hand the signals back."""
    words: list[str] = arguments.words[arguments.words[:1] == ["--"] :]
    if bool(words) == (arguments.list or arguments.clear):
        raise CannotRun("Give either a command, as in `livetype record -- pytest`, or --list or --clear.")
    if words:
        return _record(words, keep_names=arguments.keep_names)
    root = project_here()
    if arguments.clear:
        try:
            print(f"Cleared {counted(clear_recordings(root), 'recording')} of {root}.")
        except OSError as error:
            raise CannotRun(f"{error.filename} could not be deleted: {reason(error)}") from error
    else:
        print("\n".join(summaries(root, Console().notice)) or f"There are no recordings of {root}.")
    return 0


def summaries(root: Path, notice: Callable[[str], None]) -> list[str]:
    return [_summary(each, notice) for each in runs_under(root, notice)]


def _summary(recorded: RecordedRun, notice: Callable[[str], None]) -> str:
    paths = [path for path in recorded.folder.glob("*.jsonl") if path.name != CLASSES]
    counts = [len({sample.place for sample in read_samples(path, notice)}) for path in paths]
    seen = f"{counted(sum(counts), 'place')} in {counted(len(counts), 'file')}"
    if (recorded.folder / FAULTS).exists():
        seen += f", less what {recorded.folder / FAULTS} lists"
    return printable(f"{recorded.started.astimezone():%Y-%m-%d %H:%M}  {recorded.command}: {seen}")


def _record(words: list[str], *, keep_names: bool) -> int:
    program = shutil.which(words[0])
    if program is None:
        raise CannotRun(f"{words[0]} is not a program that can be run.")
    try:
        folder = begin_run(project_here(words), label_for(words), keep_names=keep_names)
    except OSError as error:
        raise CannotRun(f"No recording can be made in {error.filename}: {reason(error)}") from error
    try:
        if sys.platform == "win32":  # It has no `exec`. The console gives Ctrl-C to both processes.
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call([program, *words[1:]], env=environment_for(folder))
        for each in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and so would the program.
            signal.signal(each, signal.SIG_DFL)
        os.execve(program, words, environment_for(folder))
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise CannotRun(f"{words[0]} could not be started: {reason(error)}") from error
