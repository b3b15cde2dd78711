"""What `livetype doctor` reports: the guards that a real worker gets, and the state of the cache."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from livetype.live import cache
from livetype.live.environment import Environment
from livetype.live.process import WorkerProcess
from livetype.live.sandbox import GUARDS, Limits, Sandbox


@dataclass(frozen=True, slots=True)
class Checkup:
    guards: Mapping[str, str | None]  # Each guard's reach, or None if it is not in force.
    problem: str  # Why no worker starts, or nothing.
    limits: Limits
    cache_folder: Path
    cache_bytes: int
    cache_cap: int
    cache_is_writable: bool


def examine(
    interpreter: Environment | None, workspace_roots: Iterable[Path] = (), cache_folder: Path | None = None
) -> Checkup:
    """Start one worker, which imports no library, and report on it."""
    folder = cache_folder or cache.default_cache_folder()
    guards: dict[str, str] = {}
    problem = "There is no interpreter."
    if interpreter is not None:
        guards, problem = _try_worker(Sandbox(interpreter, tuple(workspace_roots), folder))
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    return Checkup(
        {name: guards.get(name) for name in GUARDS},
        problem,
        Limits(),
        folder,
        cache.cache_size(folder),
        cache.MAX_CACHE_BYTES,
        nearest.is_dir() and os.access(nearest, os.W_OK),
    )


def _try_worker(sandbox: Sandbox) -> tuple[dict[str, str], str]:
    try:
        process = WorkerProcess(sandbox)
    except OSError as error:
        return {}, str(error)
    is_late = threading.Event()

    def give_up() -> None:
        is_late.set()
        process.kill()

    timer = threading.Timer(sandbox.limits.stall_seconds, give_up)  # A `.pth` file may hang.
    timer.start()
    try:
        ready = next((text for event, text in process.events() if event == "ready"), None)
        if ready is not None:
            return json.loads(ready), ""
        return {}, "It hangs as it starts." if is_late.is_set() else process.failed_start().reason
    finally:
        timer.cancel()
        process.end()
