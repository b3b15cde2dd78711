"""Switch the recorder on in this process, by the best means that its Python has."""

from __future__ import annotations

import sys
from collections.abc import Callable

from .monitoring import Monitor
from .sampling import Sampler
from .tracing import Tracer


def start(folder: str) -> Callable[[], None]:
    """Record into a folder that has its header. Returns the function that stops it."""
    hook = (Monitor if hasattr(sys, "monitoring") else Tracer)(Sampler(folder))
    hook.start()
    return hook.stop
