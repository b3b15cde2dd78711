"""Have the answers for a project's models prepared while the user rests, and take over from them."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from livetype.engine.deadlines import Deadline
from livetype.live import children
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.workspace import Workspace

if TYPE_CHECKING:
    from livetype.ide.session import Session

# After an edit. The open files are live by then, so the answers are only for the next start.
_REST_SECONDS = 120.0
_REAP_SECONDS = 5.0


class Preparing:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, on_news: Callable[[], None]) -> None:
        self._workspace, self._scheduler, self._on_news = workspace, scheduler, on_news
        self._solves: dict[Session, int] = {}  # At the time of its last process.
        self._child: subprocess.Popen[bytes] | None = None

    def follow(self, sessions: Iterable[Session]) -> None:
        """Their tables are current."""
        self._solves = {each: self._solves[each] for each in self._solves.keys() & {*sessions}}
        for session in sessions:
            self._take_over(session)
            if self._solves.get(session) != session.solves:
                rest = _REST_SECONDS if session in self._solves else 0
                if rest:
                    self._stop()
                self._scheduler.debounce(
                    (self, session.root), rest, Priority.SPARE, partial(self._start, session)
                )

    def _take_over(self, session: Session) -> None:
        """The runs that a keystroke needs are made now, and have the last word."""
        for source in session.prepared.sources:
            from livetype.ide.prepared.preparing import hints_between

            session.analysis.begin(Deadline(None, self._scheduler.is_overtaken))
            found = session.diagnostics(source), hints_between(session, source, 0, len(source.tree.text))
            if (kept := session.prepared.go_live(source)) and found != (kept.diagnostics, kept.hints):
                self._on_news()

    def _start(self, session: Session) -> None:
        is_wanted = session in self._workspace.sessions.values() and session.prepared.is_wanted
        if is_wanted and self._child:  # Another folder's.
            self._scheduler.debounce(
                (self, session.root), _REAP_SECONDS, Priority.SPARE, partial(self._start, session)
            )
        elif is_wanted:
            order = session.twin(), set(session.project.open_workspace_files())
            self._solves[session] = session.solves
            with contextlib.suppress(OSError):
                self._child, message = children.start(f"{__name__}_process", order)
                assert self._child.stdin
                self._child.stdin.write(message)
                self._child.stdin.flush()
            self._reap()

    def _reap(self) -> None:
        if self._child and self._child.poll() is None:
            self._scheduler.debounce(self, _REAP_SECONDS, Priority.IDLE, self._reap)
        else:
            self._stop()

    def _stop(self) -> None:
        if child := self._child:
            self._child = None
            with contextlib.suppress(OSError), child:
                child.kill()
