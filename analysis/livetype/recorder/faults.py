"""Keep the recorder's faults from the program, and the program's own exceptions from being lost in it."""

from __future__ import annotations

from contextlib import suppress
from os.path import basename, dirname
from types import TracebackType

from .journal import Journal
from .layout import FAULTS

_HOME = dirname(dirname(__file__))


class Faults:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._noted: set[str] = set()

    def is_the_programs(self, error: BaseException) -> bool:
        """Ctrl-C, or whatever a signal's handler raised, which may happen while the recorder runs."""
        return not isinstance(error, Exception) or _handler_in(error.__traceback__) is not None

    def contain(self, error: BaseException) -> bool:
        """False if it must be raised again. Its traceback then shows nothing of the recorder."""
        if self.is_the_programs(error):
            error.__traceback__ = _handler_in(error.__traceback__)
            return False
        trace, where = error.__traceback__, ""
        while trace:
            if (filename := trace.tb_frame.f_code.co_filename).startswith(_HOME):
                where = f"{basename(filename)}:{trace.tb_lineno}"
            trace = trace.tb_next
        line = f"{type(error).__name__} at {where}"  # Its message could quote a value.
        if line not in self._noted:
            self._noted.add(line)
            with suppress(OSError):
                self._journal.append(FAULTS, line)
        return True


def _handler_in(trace: TracebackType | None) -> TracebackType | None:
    """A signal's handler is known by its argument: the frame that it interrupted."""
    while trace and trace.tb_next:
        interrupted, trace = trace.tb_frame, trace.tb_next
        if not trace.tb_frame.f_code.co_filename.startswith(_HOME):
            for held in trace.tb_frame.f_locals.values():
                if any(each is interrupted for each in (held if type(held) is tuple else (held,))):
                    return trace
    return None
