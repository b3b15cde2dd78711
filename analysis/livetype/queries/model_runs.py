"""Follow an expression through a model's layers, in a file's scope. Nothing of it is ever run.

A model that the expression only names gets the project's own call of it, or else an assumed one.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import gast

from livetype.checks import findings
from livetype.engine.traces import Trace, descendants
from livetype.interp import heap, imports, names, stepping
from livetype.interp.findings import Finding
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import clashes, sizes
from livetype.interp.stepping import Call
from livetype.plugins import conventions
from livetype.program.assumed import assumed_contexts, assumed_models, readings
from livetype.program.assumed.assumed_inputs import AssumedRun
from livetype.program.contexts import Contexts, contexts_in
from livetype.program.evaluation import Context
from livetype.program.runs.entry_points import Reached
from livetype.program.stated import declared_contexts
from livetype.program.states import State
from livetype.project.sources import Definition, Placement, Source, source_of
from livetype.queries.layer_calls import RAISED, CalledLayer, LayerWatcher, brief, is_failure, own_call_method
from livetype.syntax.nodes import flatten, walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types import arguments
from livetype.types.arguments import Arguments
from livetype.values.kinds import NEVER, Bound, Class, Function, Instance, Unknown, Value, options, tensor_of

_HOW_TO_CALL = "Give a call with its inputs."


class CannotFollow(Exception):
    """The message is for the user."""


class ModelRun(NamedTuple):
    layers: tuple[CalledLayer, ...]
    result: str  # Empty after a clash.
    clash: Finding | None
    basis: Literal["given", "inferred", "stated", "assumed"]  # Where its inputs are from.
    detail: str = ""  # What states them, or the numbers that an assumed model was built with.
    site: Definition | None = None  # The project's own call, or the function whose inputs were assumed.
    unknown: str = ""  # Why there is no result, if nothing at all is known of it.


def expression_source(text: str, beside: Source) -> Source:
    """It belongs to no file, so its path has no name."""
    try:
        ast.parse(text, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CannotFollow(f"That is not a Python expression: {getattr(error, 'msg', error)}.") from None
    return Source(Path(), Placement("", "", "workspace", beside.anchor), text, beside.tree.version)


def models_in(contexts: Contexts, source: Source) -> list[gast.ClassDef]:
    cx = contexts.module(source.tree).interpreter()
    found = (
        (each, names.load(cx, each.name)) for each in flatten(source.tree.body) if type(each) is gast.ClassDef
    )
    return [
        node
        for node, value in found
        if isinstance(value, Class) and clashes.is_layer(cx, Instance(value.cls))
    ]


def follow(contexts: Contexts, source: Source, expression: Source) -> ModelRun:
    statement = next(flatten(expression.tree.body), None)
    if not isinstance(statement, gast.Expr):
        raise CannotFollow("That is not a Python expression.")
    cx = LayerWatcher(contexts.module(source.tree))

    def evaluate() -> Value:
        _import_what_is_missing(cx, statement, source)
        return cx.evaluate(statement.value)

    state = cx.run(statement.chunk, evaluate)
    value = cx.resolve(state.roots[0].result)
    clash = _first_clash(state, source)
    if clash is None and not cx.layers(up_to_failure=False):
        model = Instance(value.cls) if isinstance(value, Class) else value
        if isinstance(model, Instance) and clashes.is_layer(cx, model):
            function = own_call_method(cx, model)
            if function is None:
                raise CannotFollow(f"No input can be assumed for {model.cls.name}. {_HOW_TO_CALL}")
            return _usual_run(contexts, state, function, model)
        if isinstance(value, Class):
            raise CannotFollow(f"{value.cls.name} is not known to be a model. {_HOW_TO_CALL}")
        named, owner = (value.function, value.receiver) if isinstance(value, Bound) else (value, None)
        if isinstance(named, Function) and not named.frame.in_library:
            return _usual_run(contexts, state, named, owner if isinstance(owner, Instance) else None)
    return _outcome(cx, state, clash)


def _import_what_is_missing(cx: Interpreter, statement: gast.Expr, source: Source) -> None:
    """A model's file seldom imports all that it takes to write an input."""
    found = [each for each in walk(statement) if isinstance(each, gast.Name)]
    bound = {each.id for each in found if not isinstance(each.ctx, gast.Load)}
    for name in dict.fromkeys(each.id for each in found if each.id not in bound):
        if names.load(cx, name) is names.UNDEFINED:
            homes = [
                f"{package}.{name}" for short, package in conventions.IMPORTED_SUBMODULES if short == name
            ]
            homes += [module for short, module in conventions.IMPORT_ALIASES if short == name]
            modules = (imports.find(cx, each) for each in (*homes, name))
            module = next((each for each in modules if not isinstance(each, Unknown)), None)
            if module is None:
                raise CannotFollow(f"{source.path.name} does not define {name!r}.")
            names.bind(cx, name, module)


def _usual_run(contexts: Contexts, state: State, function: Function, model: Instance | None) -> ModelRun:
    """`model` has no address if it stands for any of its class."""
    node = function.node
    near = contexts_in(node, [Reached(state.parent or state, None)])
    found = _call_with_shapes(near, model) or _call_with_shapes(contexts.of(node), model)
    if found is None:
        assumed = _assumed_state(state, function, model)
        found = _call_with_shapes([Context(assumed, assumed.calls(node), is_declared=True)], None)
        if found is None and (failures := assumed.roots[0].findings):
            return ModelRun((), "", failures[0], "assumed", site=Definition(source_of(node), node))
    if found is None:
        name = model.cls.name if model else function.name
        raise CannotFollow(
            f"Nothing calls {name} on known shapes, and no input was found to suit it. {_HOW_TO_CALL}"
        )
    return _run_again(*found)


def _assumed_state(state: State, function: Function, model: Instance | None) -> State:
    if model and not model.address:
        usual = declared_contexts.any_receiver(state.interpreter(), function)
        if isinstance(usual, Instance) and usual.cls is model.cls:
            return assumed_contexts.run(state, AssumedRun(function, None, frozenset()))
        cls = model.cls  # It inherits the function.
        state = state.then(
            ("built", cls), function.node, lambda cx: assumed_models.build(cx, cls, frozenset())
        )
        if not isinstance(model := state.roots[0].result, Instance):
            raise CannotFollow(f"{cls.name} could not be built. {_HOW_TO_CALL}")
    return assumed_contexts.run(state, AssumedRun(function, model, frozenset()))


def _call_with_shapes(contexts: Iterable[Context], model: Instance | None) -> tuple[Context, Trace] | None:
    for context in contexts:
        for call in context.calls:
            receiver = call.key.values[0] if isinstance(call.key, Call) and call.key.values else None
            is_its_own = model is None or (
                isinstance(receiver, Instance)
                and receiver.cls is model.cls
                and model.address in (None, receiver.address)
            )
            if is_its_own and _is_given_a_shape(context, call):
                return context, call
    return None


def _is_given_a_shape(context: Context, call: Trace) -> bool:
    """As an argument, or in a tuple, a list or a dict."""
    cx = context.state.extended(dict(call.reads)).interpreter()
    given = (
        [each for value in call.key.values for each in options(value)] if isinstance(call.key, Call) else []
    )
    for holder in given.copy():
        entries = heap.entries_of(cx, holder)
        given += [each for _, each in entries.pairs] if entries else heap.items_of(cx, holder) or ()
    return any((tensor := tensor_of(heap.current(cx, each))) and tensor.dims is not None for each in given)


def _run_again(context: Context, call: Trace) -> ModelRun:
    """With every cell as that call found it."""
    assert isinstance(call.key, Call)
    function, values = call.key.function, call.key.values
    cx = LayerWatcher(context.state.extended(dict(call.reads)))
    source = source_of(function.node)

    def enter() -> Value:
        return stepping.enter(cx, function, values)

    def watched() -> Value:
        if not (isinstance(layer := values[0], Instance) and clashes.is_layer(cx, layer)):
            return enter()
        given = zip(arguments.formals(function.node)[1:], values[1:], strict=True)
        shown = [(each, value) for each, value in given if each.kind not in ("star", "double-star")]
        passed = Arguments(
            tuple(value for each, value in shown if each.default is None),
            tuple((each.name, value) for each, value in shown if each.default is not None),
        )
        return cx.watch([layer], passed, enter)

    state = cx.run(function.node.chunk, watched)
    if run := readings.run_of(context):  # Any other failure could come of the assumption.
        clash = next(iter(context.state.roots[0].findings), None)
        return _outcome(cx, state, clash)._replace(
            basis="stated" if run.statement else "assumed",
            detail=run.statement or ", ".join(map(_sample_words, sizes.samples_taken(cx))),
            site=Definition(source_of(run.function.node), run.function.node),
        )
    site = context.site or context.state.site_leading_to(function.node) or function.node
    return _outcome(cx, state, _first_clash(state, source))._replace(
        basis="stated" if context.is_declared else "inferred",
        detail="annotation" * context.is_declared,
        site=Definition(source_of(site), site),
    )


def _sample_words(sample: sizes.SampledSetting) -> str:
    if sample.kind == "list":
        return f"len({sample.name})={sample.number}"
    return f"{sample.name}={sample.text!r}" if sample.kind == "choice" else f"{sample.name}={sample.number}"


def _first_clash(state: State, source: Source) -> Finding | None:
    program = state.run.program
    found = (
        each
        for each in findings.judged(program, source, [state])
        if not findings.may_be_avoided(program, each)
    )
    first = next(filter(is_failure, found), None)
    if first is None:
        return _raised(state.roots[0])
    in_files = tuple(each for each in first.calls if each.node and source_of(each.node).path.name)
    return replace(first, calls=in_files)


def _raised(run: Trace) -> Finding | None:
    """The model's own code may refuse its input, as by an `assert` on a size."""
    if run.result is not NEVER:
        return None
    while inner := [each for each in run.children if each.result is NEVER and isinstance(each.key, Call)]:
        run = inner[-1]
    own = (node for each in descendants([run]) for node in each.facts)
    around = (each for node in own for each in ancestors(node) if isinstance(each, gast.Raise | gast.Assert))
    last = [each for each in around if enclosing_function(ancestors(each)) is run.subject][-1:]
    return Finding(RAISED, "this raises, and the call has no other way to end", last[0]) if last else None


def _outcome(cx: LayerWatcher, state: State, clash: Finding | None) -> ModelRun:
    result = state.roots[0].result
    layers = cx.layers(up_to_failure=clash is not None)
    unknown = result.why.value if isinstance(result, Unknown) and not clash else ""
    return ModelRun(layers, "" if clash else brief(cx, result), clash, "given", unknown=unknown)
