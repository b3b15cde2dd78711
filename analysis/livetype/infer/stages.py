"""Find the runs in which a piece of code was reached, running more of the program where none has."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import gast

from livetype.engine.store import Cells, Key
from livetype.engine.traces import Trace, traces_of
from livetype.infer import arguments, effort, slices, standalone, statements, stepping
from livetype.infer.interpreter import Interpreter
from livetype.infer.runs import ModuleRun, top_chunk
from livetype.infer.world import World
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import raw_children
from livetype.syntax.tree import Tree
from livetype.values.joins import gather
from livetype.values.kinds import Function, Instance, Unknown, Value, Why, has_unknown, options

FunctionNode = gast.FunctionDef | gast.AsyncFunctionDef | gast.Lambda

# The search for call sites is repeated after each keystroke, so it stays narrow.
MAX_MENTIONS = 16
MAX_CALLERS = 6
MAX_CALLER_DEPTH = 3
MAX_CALLING_FILES = 6
MAX_CALLING_STAGES = 3
_CALLED_THROUGH_THE_OBJECT = ("forward", "call", "build", "setup")


class Stage:
    """A module's run, or one more entry point run on top of another stage."""

    def __init__(self, run: ModuleRun, parent: Stage | None = None, roots: Iterable[Trace] = ()) -> None:
        self.run = run
        self.parent = parent
        self.roots = list(roots if parent else map(run.timeline.traces.__getitem__, run.tree.body))
        self._writes: Cells = self.roots[0].writes if parent and self.roots else {}
        self._found: dict[object, list[Trace]] = {}

    def read(self, key: Key) -> Any:
        if key in self._writes:
            return self._writes[key]
        return self.parent.read(key) if self.parent else self.run.read(key)

    def extended(self, writes: Cells) -> Stage:
        if not writes:
            return self
        stage = Stage(self.run, self)
        stage._writes = writes
        return stage

    def interpreter(self) -> Interpreter:
        cx = Interpreter(self.run.world, self.run.frame, self.run.memo, self.read)
        effort.limit(cx, is_entry=True)
        return cx

    def traces(self, subject: gast.AST) -> list[Trace]:
        found = self._found.get(subject)
        if found is None:
            found = self._found[subject] = traces_of(subject, self.roots)
        return found

    def stands_for(self, function: FunctionNode, traces: list[Trace]) -> None:
        """Take the runs of a slice for those of the function itself."""
        self._found[function] = traces

    def calls(self, function: FunctionNode) -> list[Trace]:
        return [
            each
            for each in self.traces(function)
            if isinstance(each.key, tuple) and isinstance(each.key[0], Function)
        ]

    def fact(self, node: gast.AST, function: FunctionNode | None) -> Value | None:
        holder = function if function is not None and function.chunk is node.chunk else node.chunk
        if function is None and self.parent is None:
            traces = traces_of(holder, [self.run.timeline.traces[top_chunk(node)]])
        else:
            traces = self.traces(holder)
        values = [each.facts[node] for each in traces if node in each.facts]
        return gather(values) if values else None


def ancestors(node: gast.AST) -> list[gast.AST]:
    """From the node itself out to its top-level chunk, with the chunks between."""
    path = [node]
    while True:
        holder = node.parent if isinstance(node, Chunk) else node.chunk
        parent = _parents(holder).get(node) if holder else None
        if parent is None:
            return path
        path.append(node := parent)


def _parents(chunk: Chunk) -> dict[gast.AST, gast.AST]:
    found: dict[gast.AST, gast.AST] | None = chunk.memo.get(_parents)
    if found is None:
        found = chunk.memo[_parents] = {}
        stack: list[gast.AST] = [chunk]
        while stack:
            parent = stack.pop()
            for child in raw_children(parent):
                found[child] = parent
                if not isinstance(child, Chunk):
                    stack.append(child)
    return found


def enclosing_function(path: list[gast.AST]) -> FunctionNode | None:
    """The function whose call evaluates `path[0]`. Decorators, defaults and annotations are outside it."""
    for index, parent in enumerate(path[1:], 1):
        if isinstance(parent, FunctionNode):
            child = path[index - 1]
            is_parameter = (
                index == 2 and child is parent.args and isinstance(getattr(path[0], "ctx", None), gast.Param)
            )
            if is_parameter or child is parent.body or isinstance(child, gast.stmt):
                return parent
    return None


class Stages:
    def __init__(self, world: World) -> None:
        self._world = world

    def of_module(self, tree: Tree) -> Stage:
        run = self._world.modules.whole(tree)
        if None not in run.stages:
            run.stages[None] = Stage(run)
        return run.stages[None]

    def locate(self, node: gast.AST) -> list[tuple[Value, Stage]]:
        """The node's value in each stage that reaches it."""
        path = ancestors(node)
        function = enclosing_function(path)
        if function and node.chunk.is_repaired and (found := self._without_callers(node, function)):
            return found
        stages = self.reaching(function, path) if function else [self.of_module(node.chunk.tree)]
        found = _facts(node, function, stages)
        if function and any(Unknown(Why.BUDGET) in options(value) for value, _ in found):
            return _facts(node, function, [self._afresh(stage, function) for _, stage in found]) or found
        if found or not stages:
            return found
        forced = self._force(stages[0], path, function)
        value = forced.fact(node, function) if forced else None
        return [(value, forced)] if value is not None and forced else []

    def _without_callers(self, node: gast.AST, function: FunctionNode) -> list[tuple[Value, Stage]]:
        """On a half-typed line, callers are sought only if the function does not say enough itself."""
        tree = node.chunk.tree
        if effort.computes(tree) or self.of_module(tree).calls(function):
            return []
        if enclosing_function(ancestors(function)):
            return []
        found = _facts(node, function, self.alone(function))
        return [] if any(has_unknown(value) for value, _ in found) else found

    def _afresh(self, stage: Stage, function: FunctionNode) -> Stage:
        """The same call with a whole budget, since its caller left it too little."""
        key: Any = stage.calls(function)[0].key
        return self._enter(stage, ("afresh", *key[:2]), function, lambda cx: stepping.enter(cx, *key[:2]))

    def _enter(
        self, parent: Stage, key: object, subject: gast.AST, act: Callable[[Interpreter], object]
    ) -> Stage:
        run = parent.run
        stage = run.stages.get((parent, key))
        if stage is None:
            self._world.patience.check()
            cx = parent.interpreter()
            trace = cx.recorder.run(key, subject, lambda: act(cx))
            stage = run.stages[parent, key] = Stage(run, parent, [trace])
            run.entries[key] = trace
        self._world.pending |= stage.roots[0].pending
        return stage

    def _force(self, stage: Stage, path: list[gast.AST], function: FunctionNode | None) -> Stage | None:
        """Run the code again, this time into the branch that holds the node, though no run takes it."""
        calls = stage.calls(function) if function else []
        if function and not calls:
            return None
        forced = stage.run.stages.get((stage, path[0]))
        if forced is None:
            cx = stage.interpreter()
            cx.target = dict.fromkeys(reversed(path))
            if function:
                called, values = calls[0].key[:2]  # type: ignore[index]
                stepping.enter(cx, called, values)
            else:
                cx = Interpreter(self._world, cx.home, stage.run.memo, _before(stage.run, top_chunk(path[0])))
                cx.target = dict.fromkeys(reversed(path))
                statements.run_chunk(cx, top_chunk(path[0]))
            forced = stage.run.stages[stage, path[0]] = Stage(stage.run, stage, cx.recorder.trace.children)
        self._world.pending |= any(each.pending for each in forced.roots)
        return forced

    def reaching(self, node: FunctionNode, focus: Sequence[gast.AST] = ()) -> list[Stage]:
        """With a `focus`, a node and its ancestors, the stages need be right only about that node."""
        module = self.of_module(node.chunk.tree)
        if module.calls(node):
            return [module]
        outer = enclosing_function(ancestors(node))
        if outer and (found := [each for each in self.reaching(outer) if each.calls(node)]):
            return found
        callers = [] if isinstance(node, gast.Lambda) or outer else self._calling(node, module)
        return callers or self._sliced(node, focus) or self.alone(node)

    def _sliced(self, node: FunctionNode, focus: Sequence[gast.AST]) -> list[Stage]:
        """Only for a hurried request's first question: for many questions, one whole run is cheaper."""
        world = self._world
        if isinstance(node, gast.Lambda) or node not in focus or not world.may_slice:
            return []
        world.may_slice = False
        sliced = slices.cut(node, focus[: focus.index(node)])
        found = self._definition(node) if sliced else None
        if sliced is None or found is None:
            return []
        stage = self._standalone(found[1], Function(sliced, found[0].frame, found[0].defaults))
        traces = stage.calls(sliced)
        if not traces or not all(slices.holds(each) and focus[0] in each.facts for each in traces):
            return []
        stage.stands_for(node, traces)
        return [stage]

    def _standalone(self, stage: Stage, function: Function, receiver: Instance | None = None) -> Stage:
        key = ("entry", function, receiver)
        return self._enter(stage, key, function.node, lambda cx: standalone.call(cx, function, receiver))

    def alone(self, node: FunctionNode) -> list[Stage]:
        """The function as an entry point."""
        found = self._definition(node)
        return [self._standalone(found[1], found[0])] if found else []

    def _definition(self, node: FunctionNode) -> tuple[Function, Stage] | None:
        found = ((each, stage) for value, stage in self.locate(node.args) for each in options(value))
        return next(((each, stage) for each, stage in found if isinstance(each, Function)), None)

    def _calling(self, node: gast.FunctionDef | gast.AsyncFunctionDef, module: Stage) -> list[Stage]:
        seen: list[Stage] = [module]
        reached = (stage for stage in self._candidates(node, module.run.tree, seen) if stage.calls(node))
        found: list[Stage] = []

        def search() -> list[Stage]:
            found.extend(itertools.islice(reached, MAX_CALLING_STAGES))  # An interruption keeps those so far.
            return found

        self._world.if_time_allows(search)
        return found or self._on_known_object(node, seen)

    def _candidates(
        self, node: gast.FunctionDef | gast.AsyncFunctionDef, tree: Tree, seen: list[Stage]
    ) -> Iterator[Stage]:
        formals = arguments.formals(node)
        is_method = _owner(node) is not None
        if not formals:
            return
        trees: Iterable[Tree] = [tree]
        if any(each.annotation is None for each in formals[is_method:]):
            trees = itertools.chain(trees, self._other_files(_searched_name(node), tree))
        for each in trees:
            if each is not tree:
                seen.append(self.of_module(each))
                yield seen[-1]
                if seen[-1].calls(node):
                    continue
            covered: list[Stage] = []
            for caller in reversed(_callers(node, each)):
                if not any(stage.calls(caller) for stage in covered):
                    covered += self.alone(caller)
                    seen += covered[-1:]
                    yield from covered[-1:]

    def _other_files(self, name: str, tree: Tree) -> Iterator[Tree]:
        project = self._world.project
        if getattr(tree.owner, "origin", "") != "workspace":
            return
        paths = self._world.searches.files_mentioning(name, self._world.patience.check)
        sources = map(project.source, paths)
        stem = tree.owner.name.rpartition(".")[2]  # type: ignore[attr-defined]
        others = [
            each.tree
            for each in itertools.islice(sources, 4 * MAX_CALLING_FILES)
            if each and each.tree is not tree and not each.is_stub
        ]
        yield from sorted(others, key=lambda each: stem not in each.text)[:MAX_CALLING_FILES]

    def _on_known_object(
        self, node: gast.FunctionDef | gast.AsyncFunctionDef, seen: list[Stage]
    ) -> list[Stage]:
        """A method that is never called is still best run on an object that the program makes."""
        owner = _owner(node)
        initialiser = (
            next((each for each in _methods(owner) if each.name == "__init__"), None) if owner else None
        )
        if initialiser is None or (found := self._definition(node)) is None:
            return []
        for stage in seen:
            for trace in stage.calls(initialiser)[:1]:
                receiver = next(iter(trace.key[1]), None)  # type: ignore[index]
                if isinstance(receiver, Instance) and receiver.address:
                    return [self._standalone(stage, found[0], receiver)]
        return []


def _facts(node: gast.AST, function: FunctionNode | None, stages: list[Stage]) -> list[tuple[Value, Stage]]:
    return [(value, stage) for stage in stages if (value := stage.fact(node, function)) is not None]


def _before(run: ModuleRun, chunk: Chunk) -> Callable[[Key], Any]:
    """Reads the module as it was ahead of the chunk, or failing that as it ends: annotations look forward."""
    position = run.timeline.positions[chunk]

    def read(key: Key) -> Any:
        earlier = run.timeline.read_before(key, position)
        value = run.read(key) if earlier is None else earlier
        return None if earlier is None and isinstance(value, int) else value  # Counters never look forward.

    return read


def _owner(node: gast.AST) -> gast.ClassDef | None:
    parent = next((each for each in ancestors(node)[1:] if not isinstance(each, Chunk)), None)
    return parent if isinstance(parent, gast.ClassDef) else None


def _methods(owner: gast.ClassDef) -> Iterator[gast.FunctionDef]:
    for member in owner.body:
        for statement in member.statements if isinstance(member, Chunk) else [member]:
            if isinstance(statement, gast.FunctionDef):
                yield statement


def _searched_name(node: gast.FunctionDef | gast.AsyncFunctionDef) -> str:
    owner = _owner(node)
    is_implicit = node.name.startswith("__") or node.name in _CALLED_THROUGH_THE_OBJECT
    return owner.name if owner and is_implicit else node.name


def _mentions(text: str, name: str) -> Iterator[int]:
    word, offset = re.compile(rf"(?<!\w)(?<!def )(?<!class ){re.escape(name)}\b"), text.find(name)
    while offset >= 0:
        if word.match(text, offset):
            yield offset
        offset = text.find(name, offset + len(name))


def _callers(
    node: gast.FunctionDef | gast.AsyncFunctionDef, tree: Tree
) -> list[gast.FunctionDef | gast.AsyncFunctionDef]:
    """Functions that mention it, then those that mention them, and so on."""
    found = {node: None}
    level = [node]
    for _ in range(MAX_CALLER_DEPTH):
        names = dict.fromkeys(map(_searched_name, level))
        if node in level and (owner := _owner(node)):
            names[owner.name] = None
        level = []
        for offset in [
            at for name in names for at in itertools.islice(_mentions(tree.text, name), MAX_MENTIONS)
        ]:
            caller = next(
                (
                    each
                    for each in tree.path_at(offset)
                    if isinstance(each, gast.FunctionDef | gast.AsyncFunctionDef)
                ),
                None,
            )
            if caller is not None and caller not in found and len(found) <= MAX_CALLERS:
                found[caller] = None
                level.append(caller)
    return list(found)[1:]
