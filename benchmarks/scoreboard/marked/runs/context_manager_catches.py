"""The program's own context manager catches the error."""

import contextlib


@contextlib.contextmanager
def quiet():
    try:
        yield
    except Exception:
        pass


with quiet():
    a, b = 1, 2, 3
