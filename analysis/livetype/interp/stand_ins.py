"""Small real objects that stand for values of Python's own classes. They hold no code of the user's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from livetype.interp import candidates, cells, heap
from livetype.interp.folding import MAX_TEXT
from livetype.interp.interpreter import Interpreter
from livetype.types import classes, samples
from livetype.types.samples import ANYTHING, COLLECTIONS, MAKERS, SPECIAL
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Const,
    Entries,
    Foreign,
    Function,
    Guessed,
    Instance,
    Items,
    Overloaded,
    Value,
    fact_of,
    is_none,
    is_uncertain,
    options,
)

TURNS = 3  # Each differs from the others in all that is unknown.
# With these bounds, no operation of Python's takes long or makes anything large.
MAX_NUMBER = 300
MAX_ITEMS = 32
MAX_DEPTH = 3

_UNKNOWNS = (ANYTHING, 1, "1")
_COMPARISONS = ("__lt__", "__le__", "__gt__", "__ge__")


class StandIns:
    """Makes the operands of one trial."""

    def __init__(self, cx: Interpreter, turn: int, choice: int, *, takes_buffers: bool) -> None:
        self._takes_buffers = takes_buffers  # An array is one, which no class written in Python can be.
        self._cx, self._turn, self._choice = cx, turn, choice
        self.choices = 1  # Of the class of a collection's items. `choice` says which to take.
        self.is_exact = True  # Whether all that it has made is just what the program has.

    def make(self, value: Value, depth: int = 0) -> Any:
        state = heap.current(self._cx, value)
        if type(state) is not Instance:
            return self._other(state, depth)
        detail = state.detail
        if isinstance(detail, Const) and not (detail.kind in (str, bytes) and len(detail.value) > MAX_TEXT):
            is_large = isinstance(detail.value, int) and abs(detail.value) > MAX_NUMBER
            self.is_exact &= type(detail) is Const and not is_large
            return MAX_NUMBER if is_large else detail.value
        if is_none(state):
            return None
        if isinstance(detail, Guessed) or depth > MAX_DEPTH:
            return self._unknown()
        if state.cls.in_workspace:
            return self._own(state)
        label = classes.label_of(state.cls)
        if label in COLLECTIONS:
            return self._collection(COLLECTIONS[label], self._items(state, depth))
        if label == "builtins:dict":
            return self._collection(dict, self._pairs(state, depth))
        if label == "builtins:slice" and isinstance(detail, Items):
            return slice(*(self.make(each, depth + 1) for each in detail.values))
        self.is_exact = False
        if label in MAKERS:
            return MAKERS[label](self._turn)
        return (
            _class_like_all(state.cls.name, self._turn)()
            if self._is_only_like_others(state)
            else self._unknown()
        )

    def _is_only_like_others(self, state: Instance) -> bool:
        """An array or a table may take part in anything, but is none of Python's own classes."""
        fact = fact_of(state)
        if fact is None or fact.others or is_uncertain(state) or self._takes_buffers:
            return False
        is_sure = fact.table or (fact.tensor and (fact.tensor.dtype or fact.tensor.dims))
        bases = classes.layout(self._cx, state.cls).mro[:-1] if is_sure else ()
        return bool(bases) and all(each.module != "builtins" for each in bases)

    def _unknown(self) -> Any:
        self.is_exact = False
        return _UNKNOWNS[self._turn]

    def _other(self, value: Value, depth: int) -> Any:
        choices = options(value)
        self.is_exact = False
        if isinstance(value, Function | Overloaded | Bound) or (
            isinstance(value, Foreign) and candidates.is_method(value)
        ):
            return samples.function
        is_one_class = len({getattr(each, "cls", each) for each in choices}) == 1
        if (
            len(choices) > 1
            and is_one_class
            and all(isinstance(getattr(each, "detail", None), Const) for each in choices)
        ):
            return self.make(choices[self._turn % len(choices)], depth)
        return self._unknown()

    def _collection(self, kind: Callable[[Any], object], items: Iterator[Any]) -> Any:
        try:
            return kind(items)
        except TypeError:  # A key that cannot be hashed.
            return self._unknown()

    def _items(self, state: Instance, depth: int) -> Iterator[Any]:
        detail = state.detail
        if isinstance(detail, Items) and len(detail.values) <= MAX_ITEMS:
            return (self.make(each, depth + 1) for each in detail.values)
        self.is_exact = False
        choices = options(next(iter(state.args[state.cls.name == "dict_values" :]), UNKNOWN))
        if not choices or (len(choices) > 1 and self.choices > 1):
            choices = (UNKNOWN,)
        self.choices = max(self.choices, len(choices))
        item = choices[self._choice % len(choices)]
        return (self.make(item, depth + 1) for _ in range(self._turn + 2))

    def _pairs(self, state: Instance, depth: int) -> Iterator[Any]:
        detail = state.detail
        if isinstance(detail, Entries) and detail.complete and len(detail.pairs) <= MAX_ITEMS:
            pairs = detail.pairs
        else:
            self.is_exact = False
            pairs = ((state.args[0], state.args[1]),) if len(state.args) == 2 else ()
        return ((self.make(key, depth + 1), self.make(each, depth + 1)) for key, each in pairs)

    def _own(self, state: Instance) -> Any:
        """An object of the user's takes part in whatever its class has a special method for."""
        cx, self.is_exact = self._cx, False
        layout = classes.layout(cx, state.cls)
        own = layout.mro[:-1]
        if layout.is_open or layout.metaclass or not all(each.in_workspace for each in own):
            return self._unknown()
        if not all(cx.read((each.frame, cells.PLAINLY_DECORATED)) for each in own):
            return self._unknown()
        names = {name for each in own for name in cx.own_kinds(each) if name.startswith("__")}
        if "__getattr__" in names or "__getitem__" in names:
            return self._unknown()
        if any(cx.read((each.frame, cells.RECORD)) for each in own) or not names.isdisjoint(_COMPARISONS):
            names.update(_COMPARISONS)
        return _class_with(state.cls.name, frozenset(names & SPECIAL.keys()))()


@cache
def _class_like_all(name: str, turn: int) -> Any:
    """Its items are not known either."""
    return type(name, (_class_with(name, frozenset(SPECIAL)),), {"__getitem__": lambda *_: _UNKNOWNS[turn]})


@cache
def _class_with(name: str, special: frozenset[str]) -> Any:
    members = {each: SPECIAL[each] for each in special}
    return type(name, (), {**members, "__hash__": lambda _: 1, "__bool__": lambda _: True})
