"""Start the thread that analysis runs on. It recurses as deeply as the user's code and calls nest."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable

# A frame that passes through C takes up to 5 kB, so the limit is reached before the stack runs out.
# Pages that are never touched cost no memory. Windows refuses 256 MB or more.
RECURSION_LIMIT = 20_000
STACK_BYTES = 200 * 1024 * 1024


def start_deep_thread(target: Callable[[], None]) -> threading.Thread:
    sys.setrecursionlimit(RECURSION_LIMIT)
    previous = threading.stack_size(STACK_BYTES)
    try:
        thread = threading.Thread(target=target, name="analysis", daemon=True)
        thread.start()
    finally:
        threading.stack_size(previous)
    return thread
