"""Caps on memory and on the size of a file. Windows has neither."""

from __future__ import annotations

import os
import sys

if sys.platform == "win32":
    import msvcrt
else:
    import resource

# Room for the largest bytecode or font cache; a library that fills a file is stopped here.
_MAX_FILE_BYTES = 64 << 20
# A thread's stack counts as data though it is hardly touched, and frameworks start pools per core.
_STACK_BYTES_PER_CORE = 32 << 20
_USAGE = "/proc/self/statm"


def _set_soft_limit(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (limit if hard == resource.RLIM_INFINITY else min(limit, hard), hard))


class MemoryCap:
    """Linux refuses an allocation beyond the cap. Elsewhere, `is_exceeded` has to be polled."""

    def __init__(self, call_bytes: int, total_bytes: int) -> None:
        stacks = _STACK_BYTES_PER_CORE * (os.cpu_count() or 1)
        self._call_bytes, self._total_bytes = call_bytes + stacks, total_bytes + stacks
        has_usage = sys.platform == "linux" and os.path.exists(_USAGE)
        self._usage = os.open(_USAGE, os.O_RDONLY) if has_usage else None
        if sys.platform == "win32":  # A crash or a missing DLL must not open a dialog.
            msvcrt.SetErrorMode(msvcrt.SEM_NOGPFAULTERRORBOX | msvcrt.SEM_FAILCRITICALERRORS)
        else:
            _set_soft_limit(resource.RLIMIT_CORE, 0)
            _set_soft_limit(resource.RLIMIT_FSIZE, _MAX_FILE_BYTES)
        self.allow_loading()

    def _used(self) -> int:
        if self._usage is not None:
            return int(os.pread(self._usage, 256, 0).split()[5]) * resource.getpagesize()
        if sys.platform == "darwin":
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return 0

    def allow_loading(self) -> None:
        if self._usage is not None:
            _set_soft_limit(resource.RLIMIT_DATA, self._total_bytes)

    def allow_one_call(self) -> None:
        if self._usage is not None:
            _set_soft_limit(resource.RLIMIT_DATA, min(self._used() + self._call_bytes, self._total_bytes))

    def is_exceeded(self) -> bool:
        return self._used() > self._total_bytes

    def is_nearly_spent(self) -> bool:
        """Whether a new worker should take over, because the next call might fail for no fault of its own."""
        return self._used() + self._call_bytes > self._total_bytes
