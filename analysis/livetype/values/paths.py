"""Paths that the source spells out, whether as strings or as objects. Touches no file."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from livetype.values.kinds import Const, Instance, SpeltPath, Value

MAX_LENGTH = 1000  # Longer than any real path, and a loop that builds one soon passes it.
ANY_TEXT = "*"  # In a path, what an option with no default gives.
SOMEWHERE = "<some folder>"  # Begins the path of a data file whose folder is found at run time.
_DATA_FILE = re.compile(r"\.([ct]sv|jsonl?|parquet|feather|xlsx?|np[yz]|db|sqlite3?)(\.\w{2,3})?$")


def spelt(value: Instance, text: str | None, *, is_certain: bool = True) -> Instance:
    is_known = text is not None and len(text) <= MAX_LENGTH
    return Instance(value.cls, (), SpeltPath(text or "", is_certain) if is_known else None)


def spelling(value: Value | None) -> SpeltPath | None:
    detail = value.detail if isinstance(value, Instance) else None
    if isinstance(detail, Const) and detail.kind is str:
        return SpeltPath(detail.value, type(detail) is Const)
    return detail if isinstance(detail, SpeltPath) else None


def concatenate(*parts: str) -> str:
    return "".join(parts)


def names_data(value: Value) -> bool:
    return bool((known := spelling(value)) and _DATA_FILE.search(known.text))


def _somewhere(result: Instance, parts: Sequence[Value], combine: Callable[..., object]) -> Instance:
    """Only the file's own name is known, if that."""
    texts = [found.text for each in parts if (found := spelling(each))]
    path = PurePath(str(combine(SOMEWHERE, texts[-1])))
    is_named = path.parts[0] == SOMEWHERE and not any("://" in each for each in texts)
    return spelt(result, f"{SOMEWHERE}/{path.name}" if is_named else None, is_certain=False)


def combined(result: Instance, parts: Sequence[Value], combine: Callable[..., object]) -> Instance:
    """`result`, spelt as what `combine` makes of the parts' texts if they are all known."""
    known = [found for each in parts if (found := spelling(each))]
    try:
        if len(known) < len(parts) and names_data(parts[-1]):
            return _somewhere(result, parts, combine)
        text = str(combine(*(each.text for each in known))) if len(known) == len(parts) else None
    except (ValueError, TypeError, IndexError):  # As the real call would.
        text = None
    return spelt(result, text, is_certain=all(each.is_certain for each in known))


def operate(name: str, left: Instance, right: Instance) -> Instance | None:
    """`+` between two strings, and `/` with a path."""
    path = next((each for each in (left, right) if not each.cls.is_builtin("str")), None)
    is_a_folder = left.cls.is_builtin("str") or left.cls.package == "pathlib"
    is_spelt = spelling(right) and (spelling(left) or (is_a_folder and names_data(right)))
    if name != ("truediv" if path else "add") or not is_spelt:
        return None
    return combined(path or left, (left, right), PurePath if path else concatenate)
