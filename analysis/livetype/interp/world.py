"""What all runs share: the project, the oracle, the libraries' declarations, and the request's deadline."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gast

from livetype.engine.deadlines import Deadline
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.index.files import Index
from livetype.interp.library import Library
from livetype.live.oracle import Oracle
from livetype.project.project import Project
from livetype.syntax.tree import Tree
from livetype.values.joins import presumed, without_constants
from livetype.values.kinds import ClassInfo, Frame, Value
from livetype.values.recipes import Recipe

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
        self.takes_defaults = True  # Whether an option is taken to have its default.
        self.has_taken_a_default = False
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

    def option_value(self, default: Value) -> Value:
        """Shapes are shown as they are when the program is run as it stands. That can prove no mistake."""
        self.has_taken_a_default = True
        return presumed(default) if self.takes_defaults else without_constants(default)

    def given(self, cx: Interpreter, name: str) -> Value | None:
        """A free name's value, for callers that supply a namespace."""
        return None
