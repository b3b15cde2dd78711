"""Fresh symbols: names for sizes that no formula gives. Each has a serial number, as in `H₂`."""

from __future__ import annotations

import re

_DIGITS = "₀₁₂₃₄₅₆₇₈₉"
_LOWERED = str.maketrans("0123456789", _DIGITS)
_SERIAL = re.compile(f"[{_DIGITS}]+")


def symbol(stem: str, serial: int) -> str:
    return stem + str(serial).translate(_LOWERED)


def is_in(size: object) -> bool:
    return isinstance(size, str) and _SERIAL.search(size) is not None


def stem_of(name: str) -> str:
    return name.rstrip(_DIGITS)


def spelt(text: str) -> str:
    """The first of each stem goes by the stem alone."""
    return _SERIAL.sub(lambda serial: "" if serial.group() == _DIGITS[1] else serial.group(), text)
