"""What all runs share: the project, the oracle, the libraries' declarations, and the request's deadline."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import gast

from livetype.algebra import configured
from livetype.engine.deadlines import Deadline
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.index.files import Index
from livetype.interp.library import Library
from livetype.live.oracle import Oracle
from livetype.project.project import Project
from livetype.syntax.tree import Tree
from livetype.values.bases import Basis
from livetype.values.kinds import ClassInfo, Configured, Frame, Value, options, tensor_of
from livetype.values.recipes import Dim, Recipe

if TYPE_CHECKING:
    from livetype.interp.hooks import Plugins
    from livetype.interp.interpreter import Interpreter


class World(ABC):
    index: Index  # Asking it is not a recorded read: use it to find the cells to read.

    def __init__(self, project: Project, oracle: Oracle, plugins: Plugins) -> None:
        self.project = project
        self.oracle = oracle
        self.plugins = plugins
        self.deadline = Deadline()
        self.epoch: object = (oracle.arrivals, True)  # A trace that lacked an answer holds only for one.
        self.pending = False  # The request's answer is not yet the full one.
        self.takes_defaults = True  # Whether options and configurations are taken as they stand.
        self.has_taken_a_default = False
        self.bases: dict[Basis, None] = {}  # The options and configurations that have been taken, in order.
        self.symbols: dict[str, Basis] = {}  # Where each configured size is from.
        self.library = Library(self)
        self.live_classes: dict[Recipe, ClassInfo] = {}

    @abstractmethod
    def interpreter(self, home: Frame, memo: Memo, outside: Callable[[Key], Any]) -> Interpreter: ...

    @property
    @abstractmethod
    def nowhere(self) -> Tree:
        """An empty module. The cells that belong to no file are its."""

    def scratch(self, frame: Frame) -> Interpreter:
        """An interpreter for library declarations: it has no heap of the user's and asks no oracle."""
        return self.interpreter(frame, Memo(), lambda key: None)

    def as_recorded(self, cx: Interpreter, node: gast.AST, value: Value) -> Value:
        """The value of a parameter, a target or a `return`, with its gaps filled if recordings are in use."""
        return value

    def basis_of(self, values: Iterable[Value]) -> Basis | None:
        """The first option or configuration that these values, or their sizes, are seen to rest on."""
        for value in (each for given in values for each in options(given)):
            detail = getattr(value, "detail", None)
            if isinstance(detail, Configured):
                return detail.basis
            dims = tensor.dims if (tensor := tensor_of(value)) else None
            if found := self.basis_of_sizes(dims or ()):
                return found
        return None

    def basis_of_sizes(self, dims: Iterable[Dim]) -> Basis | None:
        symbols = [name for each in dims if isinstance(each, str) for name in configured.symbols_in(each)]
        named = (self.symbols[each] for each in symbols if each in self.symbols)
        return next(named, next(reversed(self.bases), None)) if symbols else None

    def given(self, cx: Interpreter, name: str) -> Value | None:
        """A free name's value, for callers that supply a namespace."""
        return None
