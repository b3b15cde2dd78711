"""What frameworks make of the user's classes, and pass to the functions that nothing in the project calls."""

from __future__ import annotations

from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.flow import terms
from livetype.flow.tables import FlowTables
from livetype.flow.terms import Type
from livetype.index.bindings import functions_at
from livetype.interp import heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.interp.world import World
from livetype.live.oracle import NoOracle
from livetype.program.evaluation import frame_of
from livetype.program.program import Program
from livetype.program.stated.stated_parameters import from_base
from livetype.program.states import State
from livetype.program.tables.spelling import type_of
from livetype.syntax.paths import NamedFunction, ancestors
from livetype.syntax.tree import Tree
from livetype.types import arguments
from livetype.values.kinds import UNKNOWN, Function


class Frameworks(Program):
    """It serves the solver, so it has no tables, asks no worker, and shares no run with a question."""

    def __init__(self, world: World) -> None:
        super().__init__(world.project, NoOracle())
        self.index, self.library = world.index, world.library

    def tables(self, *, current: bool = False) -> FlowTables | None:
        return None

    def reader(self, tree: Tree | None = None) -> Interpreter:
        self.begin(Deadline())
        cx = State(self.modules.run_of(tree or self.nowhere)).interpreter()
        cx.static = True
        return cx

    def parameters(self, path: str, name: str) -> dict[str, Type]:
        source = self.project.source(Path(path))
        node = next(functions_at(source.tree, name), None) if source else None
        if node is None:
            return {}
        if (key := (Frameworks, node)) not in node.chunk.memo:
            node.chunk.memo[key] = self._passed_to(node)
        found: dict[str, Type] = node.chunk.memo[key]
        return found

    def _passed_to(self, node: NamedFunction) -> dict[str, Type]:
        cx = self.reader(node.chunk.tree)
        frame = frame_of(cx, ancestors(node)[1:])
        if frame is None:
            return {}
        function = Function(node, frame)
        values = {
            each.name: hooks.parameter(cx, function, each) or from_base(cx, function, each.name) or UNKNOWN
            for each in arguments.formals(node)
        }
        found = {name: type_of(heap.detach(cx, value)) for name, value in values.items()}
        return {name: each for name, each in found.items() if not terms.says_nothing(each)}
