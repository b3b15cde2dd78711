"""The stand-in for a value that could be anything. A call that fails without touching it fails for any."""

from __future__ import annotations

import sys
import traceback
from typing import Any

from livetype.worker.rehearsal.adapter import PROXY_MARK, Step
from livetype.worker.words import words

_OPERATORS = words("add sub mul matmul truediv floordiv mod pow and or xor lshift rshift")
_PROTOCOLS = words("""
    call iter len getitem setitem contains bool int float index neg pos abs invert lt le gt ge eq ne hash
    repr str format
""")


def _touch(name: str) -> Any:
    def method(self: Any, *args: Any) -> Any:
        # The worker looks at it too, before and after the call.
        if any(frame.f_code is Step.run.__code__ for frame, _ in traceback.walk_stack(sys._getframe())):
            Tripwire.was_touched = True
        if not hasattr(object, name):
            raise TypeError("the value is not known")
        return getattr(object, name)(self, *args)

    return method


class Tripwire:
    """Even `isinstance` touches it, since that reads `__class__`."""

    was_touched = False


setattr(Tripwire, PROXY_MARK, True)
for _name in (*_OPERATORS, *(f"r{each}" for each in _OPERATORS), *_PROTOCOLS, "getattribute"):
    setattr(Tripwire, f"__{_name}__", _touch(f"__{_name}__"))
