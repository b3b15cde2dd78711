"""The oracle in front of the workers: memory first, then the store, then the right worker."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from livetype.engine.deadlines import Deadline
from livetype.live import cache, distributions, trials
from livetype.live.decoding import DAMAGE, Answer, Kind, read_answer
from livetype.live.environment import Environment
from livetype.live.read_data import ReadData, items_in
from livetype.live.sandbox import GUARDS, Limits, Sandbox
from livetype.live.sealing import Seal
from livetype.live.store import ReplyStore
from livetype.live.worker_queue import GENERAL, INDEXING, Inquiry, Listener, LocalQueue, WorkerQueue
from livetype.values import recipes
from livetype.values.facts import (
    PENDING,
    CallbackNeeded,
    Documentation,
    Fact,
    Failed,
    IndexEntry,
    MemberKind,
    Pending,
)
from livetype.values.recipes import Recipe
from livetype.worker.rehearsal.support import all_libraries

_log = logging.getLogger(__name__)

# Between this many answers and twice as many stay in memory. The rest come from the store or a worker.
REMEMBERED_ANSWERS = 4096
# A keystroke may be waiting for this thread to notice that it should stop.
_POLL_SECONDS = 0.001
# An interpreter that did not start is left alone this long, rather than tried on every question.
_RETRY_SECONDS = 10.0
# These may not happen next time, so they never reach the disk.
_PASSING = ("timeout", "crashed", "unavailable")
_UNAVAILABLE = Failed("unavailable")


def _ignore(*_: object) -> None:
    pass


class LiveOracle:
    """An `Oracle`, for one asking thread at a time. The callbacks come from other threads.

    Nothing is started or opened until the first question.
    """

    def __init__(
        self,
        interpreter: Environment,
        *,
        workspace_roots: Iterable[Path],
        rehearsal: bool = True,
        rehearse_packages: Iterable[str] = (),
        import_packages: Iterable[str] = (),
        cache_folder: Path | None = None,
        is_spelt: Callable[[str], bool] = lambda text: False,  # Whether the user's code holds a text.
        on_arrival: Callable[[], object] = _ignore,
        on_loading: Callable[[str, bool], object] = _ignore,
        on_notice: Callable[[str], object] = _ignore,
        limits: Limits | None = None,
        guards: Iterable[str] = GUARDS,
    ) -> None:
        self._sandbox = Sandbox(
            interpreter,
            tuple(map(Path, workspace_roots)),
            cache_folder or cache.default_cache_folder(),
            rehearsal,
            tuple(rehearse_packages),
            tuple(import_packages),
            limits or Limits(),
            tuple(guards),
        )
        self._on_arrival, self._on_loading, self._on_notice = on_arrival, on_loading, on_notice
        self._lock = threading.Lock()
        self._recent: dict[tuple[Kind, Recipe], Answer] = {}
        self._older: dict[tuple[Kind, Recipe], Answer] = {}
        self._open: dict[tuple[Kind, Recipe], Inquiry] = {}
        self._given_up: dict[str, Failed] = {}  # By store key. Each took a second, so they stay few.
        self._broken_packages: dict[str, Failed] = {}
        self._versions: dict[str, str | None] = {}
        self._tried: set[str] = set()
        self._noticed: set[str] = set()
        self._queues: dict[str, WorkerQueue] = {}
        self.open_queue: Callable[[str, Sandbox, Listener], WorkerQueue] = LocalQueue.named
        self._retry_at = 0.0
        self._is_closed = False
        self.read_data = ReadData(is_spelt)
        self.arrivals = 0
        self.workers_started = 0
        self.guards_in_force: Mapping[str, str] | None = None  # Known once a worker has started.

    def value(self, recipe: Recipe, deadline: Deadline) -> Fact | CallbackNeeded | Failed | Pending:
        if recipe.op == "read":
            self.read_data.note_content(recipe)
        answer = self._ask("value", recipe, deadline)
        if recipe.op == "read" and isinstance(answer, Fact):
            self.read_data.note(items_in(answer))
        return cast("Fact | CallbackNeeded | Failed | Pending", answer)

    def members(self, recipe: Recipe, deadline: Deadline) -> Mapping[str, MemberKind] | Failed | Pending:
        return cast("Mapping[str, MemberKind] | Failed | Pending", self._ask("members", recipe, deadline))

    def documentation(self, recipe: Recipe, deadline: Deadline) -> Documentation | Failed | Pending:
        return cast("Documentation | Failed | Pending", self._ask("documentation", recipe, deadline))

    def index(self, package: str, deadline: Deadline) -> Sequence[IndexEntry] | Failed | Pending:
        answer = self._ask("index", recipes.module(package), deadline)
        return cast("Sequence[IndexEntry] | Failed | Pending", answer)

    def version(self, package: str) -> str | None:
        if package not in self._versions:
            self._versions[package] = distributions.installed_version(
                package, self._sandbox.interpreter.site_paths
            )
        return self._versions[package]

    @property
    def has_missed_answers(self) -> bool:
        """Through a time-out, a crash or a worker that did not start."""
        return bool(self._given_up) or self.lacks_a_library

    @property
    def lacks_a_library(self) -> bool:
        return bool(self._broken_packages or self._retry_at)

    def worker_pids(self) -> list[int]:
        return [pid for queue in list(self._queues.values()) if (pid := queue.pid) is not None]

    def close(self) -> None:
        """End the workers, and write what the store still holds."""
        with self._lock:
            self._is_closed = True
        for queue in list(self._queues.values()):
            queue.close()
        if "_store" in vars(self):
            self._store.close()

    @cached_property
    def _store(self) -> ReplyStore:
        folder = self._sandbox.cache_folder

        def on_trouble(reason: str) -> None:
            self._notice(
                "cache", f"livetype cannot write its cache in {folder} ({reason}), so each start is slow."
            )

        return ReplyStore(folder / cache.FACTS / self._sandbox.key, on_trouble)

    def _ask(self, kind: Kind, recipe: Recipe, deadline: Deadline) -> Any:
        key = (kind, recipe)
        answer = self._recent.get(key)
        if answer is not None:
            return answer
        question = self._open.get(key)
        if question is None:
            seal = self.read_data.seal(_store_key(kind, recipe), recipe)
            answer = self._recall(kind, recipe, seal)
            if answer is not None:
                return answer
            deadline.check()
            question = Inquiry(kind, recipe, is_urgent=deadline.until is not None, seal=seal)
            with self._lock:
                if self._is_closed or time.monotonic() < self._retry_at:
                    return _UNAVAILABLE
                self._open[key] = question
                self._queue(question).submit(question)
        elif deadline.until is not None and not question.is_urgent:
            self._queue(question).hurry(question)
        outcome = self._await(question, deadline)
        if self._sandbox.rehearsal and deadline.until is None and trials.is_wanting(recipe, outcome):
            for library in (trials.by_library().keys() & recipe.packages) - self._tried:
                self._try_adapter(library, deadline)
        return outcome

    def _try_adapter(self, library: str, deadline: Deadline) -> None:
        answer = self.value(trials.by_library()[library], deadline)
        self._tried.add(library)
        is_passing = isinstance(answer, Failed) and answer.reason in _PASSING
        if not is_passing and (version := self.version(library)) and (fault := trials.fault_in(answer)):
            self._notice(
                f"adapter {library}", f"livetype cannot work out shapes in {library} {version}: {fault}"
            )

    def _recall(self, kind: Kind, recipe: Recipe, seal: Seal | None) -> Answer | None:
        """An answer that needs no worker."""
        key, stored_as = (kind, recipe), _store_key(kind, recipe)
        answer: Answer | None = self._recent.get(key, self._older.get(key, self._given_up.get(stored_as)))
        if answer is None and "livetype" in recipe.packages:  # The worker has its own module of this name.
            answer = Failed("refused", "livetype does not inspect itself")
        for each in dict.fromkeys([Seal(stored_as), seal or Seal(stored_as)]):
            if answer is None and (reply := self._store.get(each.key)) is not None:
                try:
                    answer = read_answer(kind, each.opened(reply), recipe)
                except DAMAGE:
                    _log.warning("Ignoring a damaged reply in the cache", exc_info=True)
        if answer is None:
            # What rests on a value that hung or crashed would only do so again.
            failures = [self._given_up.get(_store_key("value", each)) for each in (recipe, *recipe.inputs())]
            return next(filter(None, [*failures, *map(self._broken_packages.get, recipe.packages)]), None)
        with self._lock:
            self._remember(key, answer)
        return answer

    def _remember(self, key: tuple[Kind, Recipe], answer: Answer) -> None:
        if len(self._recent) >= REMEMBERED_ANSWERS:
            self._older, self._recent = self._recent, {}
        self._recent[key] = answer

    def _queue(self, question: Inquiry) -> WorkerQueue:
        # Indexing takes seconds and loads all of a package, so it gets a worker that nobody else needs.
        name = INDEXING
        if question.kind != "index":
            packages = question.recipe.packages
            heavy = (name for name, support in all_libraries().items() if packages & support.own_worker)
            name = next(heavy, GENERAL)
        if name not in self._queues:
            self._queues[name] = self.open_queue(name, self._sandbox, self)
        return self._queues[name]

    def _await(self, question: Inquiry, deadline: Deadline) -> Answer | Pending:
        queue, until = self._queue(question), deadline.until
        while until is None or (queue.is_warm and time.monotonic() < until):
            if question.answered.wait(_POLL_SECONDS):
                break
            deadline.check()
        with self._lock:
            question.is_owed = question.is_owed or question.answer is None
            return PENDING if question.answer is None else question.answer

    def _settle(self, question: Inquiry, answer: Answer) -> None:
        key = (question.kind, question.recipe)
        with self._lock:
            if not isinstance(answer, Failed) or answer.reason not in _PASSING:
                self._remember(key, answer)
            elif answer.reason != "unavailable":
                self._given_up[_store_key(*key)] = answer
            question.answer = answer
            self._open.pop(key, None)
            is_news = question.is_owed and not self._is_closed
            self.arrivals += is_news
        question.answered.set()
        if is_news:
            self._on_arrival()

    def _notice(self, topic: str, message: str) -> None:
        with self._lock:
            is_new = topic not in self._noticed and not self._is_closed
            self._noticed.add(topic)
        if is_new:
            self._on_notice(message)

    # What the queues report.

    def replied(self, question: Inquiry, reply: str) -> None:
        try:
            answer = read_answer(question.kind, reply, question.recipe)
        except DAMAGE as error:
            answer = Failed("crashed", f"The reply could not be read: {error!r}")
        is_lasting = not isinstance(answer, Failed) or answer.reason not in _PASSING
        if is_lasting and question.seal:
            self._store.put(question.seal.key, question.seal.closed(reply))
        elif isinstance(answer, Failed) and answer.reason == "crashed":
            _log.error("The worker failed on %r: %s", question.recipe, answer.message)
        self._settle(question, answer)

    def failed(self, question: Inquiry, failure: Failed, loading: str) -> None:
        try:
            self._note_failure(question, failure, loading)
        finally:
            self._settle(question, failure)

    def _note_failure(self, question: Inquiry, failure: Failed, loading: str) -> None:
        if failure.reason == "unavailable":
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            executable = self._sandbox.interpreter.executable
            why = failure.message.strip().rpartition("\n")[2]
            _log.info("No worker: %s", failure.message)
            message = (
                f"livetype's worker did not start on {executable}, so answers come from source and stubs."
            )
            self._notice("start", f"{message} {why}")
        elif loading:
            if loading in question.recipe.packages:
                self._broken_packages[loading] = failure
            what = "takes too long" if failure.reason == "timeout" else "crashes Python"
            message = f"Importing {loading} {what}, so livetype describes it from source and stubs."
            self._notice(f"import {loading.partition('.')[0]}", message)

    def started(self, guards: dict[str, str]) -> None:
        with self._lock:
            self.workers_started += 1
        self.guards_in_force = guards
        if "landlock" in self._sandbox.guards and "landlock" not in guards:
            message = (
                "This system has no Landlock, so livetype's limits on libraries bind only their Python code."
            )
            self._notice("landlock", message)
        folder = self._sandbox.cache_folder
        threading.Thread(
            target=cache.prune_if_due, args=(folder,), name="livetype-prune", daemon=True
        ).start()

    def loading(self, package: str, has_started: bool) -> None:
        self._on_loading(package, has_started)


def _store_key(kind: Kind, recipe: Recipe) -> str:
    return f"{kind}:{recipe.key}"
