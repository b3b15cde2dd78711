"""The process that prepares answers. It yields the processor to all else, and ends with the server."""

from __future__ import annotations

import gc
import logging
import os
import sys
import threading
import time

from livetype.engine.deadlines import Deadline
from livetype.ide.prepared import preparing
from livetype.live import children
from livetype_server.deep_stack import start_deep_thread

# A repository may hold thousands of models. The next start goes on where this one ended.
MOST_SECONDS = 300
_NICENESS = 15
_COLLECTOR_THRESHOLDS = (200_000, 20, 100)  # Nearly all that it makes lives to its end.


def main() -> None:
    open_session, opened = children.order()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    logging.disable()  # The server meets any fault itself, if that file is opened.
    end = time.monotonic() + MOST_SECONDS

    def run() -> None:
        with open_session() as session:
            session.solve(Deadline())
            for path in preparing.in_order(session, opened):
                if (
                    time.monotonic() < end
                    and not session.excludes(path)
                    and (source := session.project.source(path))
                ):
                    preparing.prepare(session, source)

    def await_the_servers_end() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=await_the_servers_end, daemon=True).start()
    start_deep_thread(run).join()
    os._exit(0)  # Freeing the heap, object by object, would take seconds.
