"""`resolve`, and the answers that it gives."""

from __future__ import annotations

import builtins
import functools
import threading
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import gast

from livetype.engine.deadlines import Deadline
from livetype.interp import cells, heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.library import Library
from livetype.live.oracle import NoOracle
from livetype.program.program import Program
from livetype.resolving import subjects
from livetype.resolving.entries import StatedAnalysis
from livetype.resolving.live_classes import Named, class_of, live_object
from livetype.resolving.peeking import ABSENT, is_a, of_class
from livetype.resolving.process import Process, search_path
from livetype.resolving.transcripts import is_type_expression
from livetype.resolving.world import LiveWorld
from livetype.values.kinds import UNKNOWN, Class, Instance, Value, options
from livetype.values.models import StatedElement
from livetype.values.type_forms import ClassOf

_lock = threading.RLock()  # All resolutions share the libraries' declarations.


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """What is known of one expression."""

    type: builtins.type | None = None  # None if it is unknown, a union, or defined only in the source.
    types: frozenset[builtins.type] = frozenset()  # Every live class that it is known to take.
    type_fqn: tuple[str, str] | None = None  # The module and the name of its one class.
    is_constructor: bool = False  # It is a call of a class.
    element_type: Any = None  # What `set_element_type` was given; otherwise the one class of its items.
    element_shape: tuple[int | None, ...] | None = None


class Resolution:
    """The facts about one source, each worked out when it is asked for. Made by `resolve`."""

    tree: gast.Module

    def __init__(
        self, subject: subjects.Subject, namespace: Mapping[str, object], arg_types: Mapping[str, object]
    ) -> None:
        self.tree = subject.tree
        process, library = _libraries(search_path())
        process.refresh()
        self._world = LiveWorld(process, library, namespace)
        analysed = self._world.add_module(subject.text, ChainMap(dict(namespace), dict(subject.names)))
        types = {**subject.argument_types, **arg_types}
        self._analysis = StatedAnalysis(self._world, analysed, subject.arguments, types)
        self._nodes = subjects.pair_nodes(self.tree, list(analysed.body))

    def __getitem__(self, node: gast.AST) -> Fact:
        """The fact about an expression or a parameter of `tree`."""
        if not isinstance(node, gast.expr):
            hint = "; try its .value" if isinstance(getattr(node, "value", None), gast.expr) else ""
            raise TypeError(f"facts are about gast expressions, not {type(node).__name__}{hint}")
        if node not in self._nodes:
            raise KeyError(f"this {type(node).__name__} is not a node of the resolved tree")
        analysed = self._nodes[node]
        with _lock:
            return Fact() if analysed is None else self._fact(analysed)

    def at(self, line: int, column: int) -> Fact:
        """The fact about the innermost expression at a position, counted as `lineno` and `col_offset` are."""
        if not isinstance(line, int) or not isinstance(column, int):
            raise TypeError("line and column must be integers")
        found = [node for node in self._nodes if isinstance(node, gast.expr) and _holds(node, (line, column))]
        if not found:
            raise LookupError(f"there is no expression at line {line}, column {column}")
        return self[found[-1]]  # The nodes are in breadth-first order.

    def _fact(self, node: gast.AST) -> Fact:
        analysis = self._analysis
        analysis.begin(Deadline())
        callees = options(analysis.value_of(node.func)) if isinstance(node, gast.Call) else ()
        value = analysis.value_of(node)
        cx = analysis.interpreter(value)
        found = self._classes(cx, value)
        fqn, only = _only(found)
        element_type, element_shape = self._elements(cx, value)
        return Fact(
            type=only,
            types=frozenset(each[1] for each in found if each and each[1] is not None),
            type_fqn=fqn,
            is_constructor=bool(callees) and all(isinstance(each, Class | ClassOf) for each in callees),
            element_type=element_type,
            element_shape=element_shape,
        )

    def _classes(self, cx: Interpreter, value: Value) -> list[Named | None]:
        return [class_of(self._world, cx, each) for each in options(heap.current(cx, value))]

    def _elements(self, cx: Interpreter, value: Value) -> tuple[Any, tuple[int | None, ...] | None]:
        state = heap.current(cx, value)
        if not isinstance(state, Instance):
            return None, None
        stated = cx.read((state.address, cells.ELEMENT)) if state.address else None
        if isinstance(stated, StatedElement):
            live = live_object(self._world, heap.current(cx, stated.dtype))
            return None if live is ABSENT else live, stated.dims
        is_collection = state.cls.is_builtin("list", "tuple", "set", "frozenset")
        return _only(self._classes(cx, state.args[0] if is_collection and state.args else UNKNOWN))[1], None


def _only(found: list[Named | None]) -> Named | tuple[None, None]:
    first = found[0] if found else None
    return (
        first
        if first and all(each and each[0] == first[0] and each[1] is first[1] for each in found)
        else (None, None)
    )


def _holds(node: Any, position: tuple[int, int]) -> bool:
    if getattr(node, "end_lineno", None) is None or getattr(node, "end_col_offset", None) is None:
        return False  # It was built by hand.
    return bool((node.lineno, node.col_offset) <= position < (node.end_lineno, node.end_col_offset))


@functools.lru_cache(1)
def _libraries(folders: tuple[str, ...]) -> tuple[Process, Library]:
    """Reading the standard library's stubs costs more than most sources do, so it is done once."""
    process = Process(folders)
    return process, Program(process, NoOracle()).library


def _by_name(title: str, table: object) -> dict[str, Any]:
    if table is not None and not isinstance(table, Mapping):
        raise TypeError(f"{title} must be a mapping from names, not {type(table).__name__}")
    copied = dict(table or {})
    for name in copied:
        if not isinstance(name, str):
            raise TypeError(f"the keys of {title} must be strings, not {type(name).__name__}")
    return copied


def resolve(
    source: str | gast.AST | Callable[..., object],
    namespace: Mapping[str, object] | None = None,
    arg_types: Mapping[str, object] | None = None,
) -> Resolution:
    """Work out the class of each expression in `source`, without running it or anything that it names.

    `source` is text, a gast node, or a live function, whose globals and closure give its free names.
    `namespace` maps free names to live values. `arg_types` maps the outermost function's parameters
    to classes.
    """
    names, types = _by_name("namespace", namespace), _by_name("arg_types", arg_types)
    for name, stated in types.items():
        if not is_a(stated, type) and not is_type_expression(stated):
            kind = of_class(type(stated), "__name__")
            raise TypeError(f"arg_types[{name!r}] must be a class, not an instance of {kind}")
    with _lock:
        return Resolution(subjects.read(source), names, types)
