"""Bring each folder's flow graph up to date, while the user is doing nothing else."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from livetype.engine.deadlines import Deadline
from livetype_server.lsp.preparing import Preparing
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.workspace import Workspace

# Longer than a pause within a line, since half a line makes a solve that the next key undoes.
_PAUSE_SECONDS = 1.0


class Solving:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, on_solved: Callable[[], None]) -> None:
        self._workspace, self._scheduler, self._on_solved = workspace, scheduler, on_solved
        self._preparing = Preparing(workspace, scheduler, on_solved)
        self._changes = 0

    def outdate(self) -> None:
        self._changes += 1
        self._scheduler.debounce(
            "solving", _PAUSE_SECONDS, Priority.SPARE, partial(self._solve, self._changes)
        )

    def _solve(self, changes: int) -> None:
        if changes != self._changes:  # It gave way to an edit, and goes on after the next pause.
            return
        workspace, is_changed = self._workspace, False
        sessions = {
            found[0]: None for each in workspace.documents.values() if (found := workspace.source_of(each))
        }
        for session in sessions:
            is_changed |= session.solve(Deadline(None, self._scheduler.is_overtaken))
        if is_changed:
            self._on_solved()
        self._preparing.follow(sessions)
