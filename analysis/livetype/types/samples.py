"""Sample objects of Python's own classes, and the functions that are safe to try on them."""

from __future__ import annotations

import builtins
import datetime
import decimal
import io
import json
import math
import pathlib
import posixpath
import re
from collections.abc import Callable
from typing import Any

from livetype.syntax.operators import FUNCTIONS

_ARITHMETIC = [name.rstrip("_") for name in FUNCTIONS.values()]
SPECIAL: dict[str, Callable[..., Any]] = {
    **{f"__{side}{name}__": lambda self, *_: self for name in _ARITHMETIC for side in ("", "r", "i")},
    **dict.fromkeys(("__call__", "__getitem__", "__setitem__", "__next__"), lambda *_, **__: ANYTHING),
    **dict.fromkeys(("__abs__", "__round__", "__neg__", "__pos__", "__invert__"), lambda *_: ANYTHING),
    **dict.fromkeys(("__index__", "__int__", "__len__", "__hash__", "__floor__", "__ceil__"), lambda _: 1),
    **dict.fromkeys(("__iter__", "__reversed__"), lambda _: iter(())),
    **dict.fromkeys(("__format__", "__fspath__"), lambda *_: "1"),
    **dict.fromkeys(("__contains__", "__eq__", "__ne__"), lambda *_: False),
    "__float__": lambda _: 1.0,
    "__divmod__": lambda *_: (1, 1),
}  # fmt: skip
ANYTHING: Any = type("Anything", (), SPECIAL)()
_Path = type("Path", (pathlib.PurePosixPath,), {})
_Path.__module__ = "pathlib"
MAKERS: dict[str, Callable[[int], object]] = {
    "builtins:int": lambda turn: turn + 1,
    "builtins:float": lambda turn: turn + 1.5,
    "builtins:complex": lambda turn: turn + 1j,
    "builtins:bool": lambda turn: turn != 1,
    "builtins:str": lambda turn: "1" * (turn + 1),
    "builtins:bytes": lambda turn: b"1" * (turn + 1),
    "builtins:range": lambda turn: range(turn + 2),
    "datetime:date": lambda turn: datetime.date(2000, 1, turn + 1),
    "datetime:datetime": lambda turn: datetime.datetime(2000, 1, turn + 1),
    "datetime:timedelta": lambda turn: datetime.timedelta(turn + 1),
    "decimal:Decimal": lambda turn: decimal.Decimal(turn + 1),
    "pathlib:Path": lambda turn: _Path("1" * (turn + 1)),
    "re:Match": lambda turn: re.match("(1)", "1"),
    "_io:TextIOWrapper": lambda turn: io.TextIOWrapper(io.BytesIO(b"1")),
}
COLLECTIONS: dict[str, Callable[[Any], object]] = {
    "builtins:list": list,
    "builtins:tuple": tuple,
    "builtins:set": set,
    "builtins:frozenset": frozenset,
    "_collections_abc:dict_keys": lambda items: dict.fromkeys(items).keys(),
    "_collections_abc:dict_values": lambda items: dict(enumerate(items)).values(),
    "typing:Generator": lambda items: (each for each in items),
    "builtins:map": lambda items: map(lambda each: each, items),  # noqa: C417
    "builtins:filter": lambda items: filter(lambda _: True, items),
}
_FUNCTIONS = (
    "abs", "all", "any", "bin", "chr", "dict", "divmod", "enumerate", "float", "format", "frozenset", "hash",
    "hex", "int", "len", "list", "max", "min", "next", "range", "reversed", "round", "set", "sorted", "sum",
    "tuple", "zip",
)  # fmt: skip
_CLASSES = (str, bytes, list, dict, set, tuple, datetime.date, datetime.datetime, datetime.timedelta)
# These touch nothing but their arguments, and are the same in every version that matters here.
PURE: dict[str, Callable[..., Any]] = {
    **{f"builtins:{name}": getattr(builtins, name) for name in _FUNCTIONS},
    **{
        f"{cls.__module__}:{cls.__name__}.{name}": each
        for cls in _CLASSES
        for name, each in vars(cls).items()
        if type(each) is type(str.join) and not name.startswith("_") and name not in ("encode", "decode")
    },
    **{f"datetime:{cls.__name__}": cls for cls in _CLASSES if cls.__module__ == "datetime"},
    **{f"math:{name}": each for name, each in vars(math).items() if callable(each) and name[0] != "_"},
    **{f"json:{name}": getattr(json, name) for name in ("dump", "dumps", "load", "loads")},
    **{f"posixpath:{name}": getattr(posixpath, name) for name in ("join", "basename", "dirname", "splitext")},
}


def function(*_: object, **__: object) -> Any:
    return ANYTHING


def is_small_format(text: str) -> bool:
    """Whether no width in it can make a large result."""
    return re.search(r"\d{4}", text) is None
