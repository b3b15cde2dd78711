"""Run the outermost function with the parameters that the caller of `resolve` has stated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import gast

from livetype.interp import heap, stepping
from livetype.interp.interpreter import Interpreter
from livetype.program.contexts import Contexts
from livetype.program.evaluation import Context
from livetype.program.stated import declared_contexts
from livetype.program.states import State
from livetype.queries.analysis import Analysis
from livetype.resolving.world import LiveWorld
from livetype.syntax.nodes import flatten
from livetype.syntax.paths import FunctionNode
from livetype.syntax.tree import Tree
from livetype.types import arguments
from livetype.types.arguments import Formal
from livetype.types.type_expressions import as_type
from livetype.values.kinds import UNKNOWN, Function, Instance, Value

_CONTAINERS = {"list": 1, "set": 1, "dict": 2}  # With the number of their type arguments.


def outermost_functions(tree: Tree) -> Iterator[FunctionNode]:
    for statement in flatten(tree.body):
        node = statement.value if isinstance(statement, gast.Expr | gast.Assign) else statement
        if isinstance(node, FunctionNode):
            yield node


class _StatedContexts(Contexts):
    def __init__(
        self, world: LiveWorld, tree: Tree, values: Mapping[str, object], types: Mapping[str, object]
    ) -> None:
        super().__init__(world)
        self._live, self._values, self._types = world, values, types
        parameters = {
            node: {each.name for each in arguments.formals(node)} for node in outermost_functions(tree)
        }
        self._entries = {
            node for node, names in parameters.items() if not names.isdisjoint([*values, *types])
        }
        for name in types:
            if not any(name in names for names in parameters.values()):
                raise ValueError(f"arg_types names {name!r}, which is no parameter of an outermost function")

    def of_runs(self, node: FunctionNode) -> list[Context]:
        return self.declared(node) if node in self._entries else super().of_runs(node)

    def declared(
        self, node: FunctionNode, seen: Iterable[State] = (), *, assumes: bool = True
    ) -> list[Context]:
        found = self.definition(node) if node in self._entries else None
        if found is None:
            return super().declared(node, seen, assumes=assumes)
        state = self._stated(*found)
        return [Context(state, state.calls(node))]

    def _stated(self, function: Function, state: State) -> State:
        def call(cx: Interpreter) -> Value:
            usual = declared_contexts.parameter_values(cx, function, None)
            pairs = zip(arguments.formals(function.node), usual, strict=True)
            return stepping.enter(
                cx, function, tuple(self._parameter(cx, each) or value for each, value in pairs)
            )

        return state.then(("stated", function), function.node, call)

    def _parameter(self, cx: Interpreter, formal: Formal) -> Value | None:
        if formal.name not in self._types:
            return self._live.value_of(self._values[formal.name]) if formal.name in self._values else None
        value = as_type(cx, self._live.value_of(self._types[formal.name]))
        if formal.kind == "star":
            return cx.builtin("tuple", value)
        if formal.kind == "double-star":
            return cx.builtin("dict", cx.builtin("str"), value)
        if isinstance(value, Instance) and value.cls.is_builtin(*_CONTAINERS):
            # With an identity, so that its aliases see what is done to it.
            return heap.create(cx, value.cls, value.args or (UNKNOWN,) * _CONTAINERS[value.cls.name], None)
        return value


class StatedAnalysis(Analysis):
    """`values` and `types` say what some parameters are, whatever the source's own calls pass."""

    def __init__(
        self, world: LiveWorld, tree: Tree, values: Mapping[str, object], types: Mapping[str, object]
    ) -> None:
        super().__init__(world.project, world.oracle, world)
        self._contexts = _StatedContexts(world, tree, values, types)
