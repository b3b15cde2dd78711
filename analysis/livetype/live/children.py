"""Start a module of ours in a process of its own, and give it one order."""

from __future__ import annotations

import pickle
import subprocess
import sys
from typing import Any

_START = "import pickle, sys; sys.path = pickle.load(sys.stdin.buffer); import {} as it; it.main()"


def start(module: str, order: object) -> tuple[subprocess.Popen[bytes], bytes]:
    """The process, and what to send to its input."""
    # Isolated, so that no file of the workspace is imported in place of a module of ours.
    command = [sys.executable, "-I", "-c", _START.format(module)]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return child, pickle.dumps(sys.path) + pickle.dumps(order)


def order() -> Any:
    """For the module's `main`."""
    return pickle.load(sys.stdin.buffer)
