"""Start the thread that analysis runs on. It recurses as deeply as the user's code and calls nest."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable

# A frame that passes through C takes up to 5 kB, so the limit is reached before the stack runs out.
# Pages that are never touched cost no memory. Windows refuses 256 MB or more.
RECURSION_LIMIT = 20_000
STACK_BYTES = 200 * 1024 * 1024
# CPython keeps frames in blocks of 16 kB, and maps and unmaps one whenever calls cross its edge. A frame
# too big for that gets a block of the next power of two, whose spare half then holds all the frames above it.
_SLOTS_OF_THE_FIRST_FRAME = 2**19 + 1


def start_deep_thread(target: Callable[[], None]) -> threading.Thread:
    def run() -> None:
        target()

    run.__code__ = run.__code__.replace(co_stacksize=_SLOTS_OF_THE_FIRST_FRAME)
    sys.setrecursionlimit(RECURSION_LIMIT)
    previous = threading.stack_size(STACK_BYTES)
    try:
        thread = threading.Thread(target=run, name="analysis", daemon=True)
        thread.start()
    finally:
        threading.stack_size(previous)
    return thread
