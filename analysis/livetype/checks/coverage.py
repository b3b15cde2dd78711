"""How much of a file its check could judge. Nothing is reported of an operation on unknown operands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import gast

from livetype.checks import findings
from livetype.engine.traces import Trace
from livetype.index.reading import facts_of_tree
from livetype.plugins import conventions
from livetype.program.contexts import Contexts
from livetype.program.program import Program
from livetype.program.states import State
from livetype.project.sources import Source
from livetype.values import recipes
from livetype.values.facts import Failed
from livetype.values.kinds import Instance, Unknown, Value, is_uncertain, options, tensor_of

_OPERATIONS = frozenset({gast.Call, gast.Attribute, gast.Subscript, gast.BinOp})


class Coverage(NamedTuple):
    operations: int = 0  # The calls, attributes, subscripts and operators that a run came to.
    known: int = 0  # Those of them whose operands some run knew.
    on_tensors: int = 0
    with_shapes: int = 0  # Those on tensors whose shapes some run knew.
    functions_passed_over: int = 0  # No run came to them: they are screened, conditional or never called.


def measure(contexts: Contexts, source: Source) -> tuple[Coverage, list[str]]:
    """Once its findings have been collected. Also names the libraries that it uses, and that did not load."""
    met: set[gast.AST] = set()
    known: set[gast.AST] = set()
    on_tensors: set[gast.AST] = set()
    with_shapes: set[gast.AST] = set()
    names: set[str] = set()
    subjects = set()
    for trace in _traces_in(source, [] if source.is_stub else findings.checked_runs(contexts, source)):
        subjects.add(trace.subject)
        facts = trace.facts
        for node in facts:
            if type(node) is gast.Name:
                names.add(node.id)
            elif type(node) in _OPERATIONS:
                met.add(node)
                given = [each for part in _operands(node) if part in facts for each in options(facts[part])]
                if not any(isinstance(each, Unknown) or is_uncertain(each) for each in given):
                    known.add(node)
                if type(node) is not gast.Attribute and (tensors := [*filter(_is_tensor, given)]):
                    on_tensors.add(node)
                    if all((found := tensor_of(each)) and found.dims is not None for each in tensors):
                        with_shapes.add(node)
    functions = (node for chunk in source.tree.body for node, _ in findings.functions_in(chunk))
    passed_over = sum(each not in subjects for each in functions)
    counts = Coverage(len(met), len(known), len(on_tensors), len(with_shapes), passed_over)
    return counts, _unloaded(contexts.program, source, names)


def _traces_in(source: Source, states: list[State]) -> Iterator[Trace]:
    stack, seen = [root for state in states for root in state.roots], set()
    while stack:
        trace = stack.pop()
        if trace.subject is not None and trace not in seen:
            seen.add(trace)
            stack += trace.children
            if trace.facts and next(iter(trace.facts)).chunk.tree is source.tree:
                yield trace


def _operands(node: gast.AST) -> list[gast.AST]:
    if isinstance(node, gast.Call):
        receiver = [node.func.value] if isinstance(node.func, gast.Attribute) else []
        return [node.func, *receiver, *node.args, *(each.value for each in node.keywords)]
    if isinstance(node, gast.BinOp):
        return [node.left, node.right]
    return [node.value] if isinstance(node, gast.Attribute | gast.Subscript) else []


def _is_tensor(value: Value) -> bool:
    return (
        isinstance(value, Instance)
        and value.cls.name in conventions.TENSOR_CLASSES
        and not value.cls.in_workspace
    )


def _unloaded(program: Program, source: Source, used: set[str]) -> list[str]:
    """Only those whose names a run read, so that nothing more is imported."""
    modules = {
        each.module
        for each in facts_of_tree(source.tree).imports
        if not each.level and (each.alias or each.name or each.module.partition(".")[0]) in used
    }

    def fails(module: str) -> bool:
        answer = program.oracle.value(recipes.module(module), program.deadline)
        return isinstance(answer, Failed) and answer.reason != "refused"

    def is_unloaded(module: str, package: str) -> bool:
        found = program.project.find_module(package, source)
        return found is None or (found.origin == "library" and fails(module) and fails(package))

    return sorted({package for each in modules if is_unloaded(each, package := each.partition(".")[0])})
