"""Run statements. Loops, patterns, assignments and definitions have modules of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import gast

from livetype.engine.faults import contain
from livetype.engine.store import Cells, Write
from livetype.engine.traces import Trace
from livetype.interp import (
    assignments,
    budgets,
    candidates,
    cells,
    definitions,
    flow,
    heap,
    imports,
    interruptions,
    loops,
    managers,
    names,
    narrowing,
    operators,
    patterns,
    protocols,
    refinement,
    side_effects,
    tensor_writes,
    trials,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import equations, stated_sizes
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import walk
from livetype.syntax.scopes import scope_of_body
from livetype.types import type_expressions
from livetype.types.declarations import last_name
from livetype.values.joins import join
from livetype.values.kinds import NEVER, UNKNOWN, Class, Instance, Unknown, Value, Why, options, tensor_of

# Handlers of these alone leave a mistake in shapes, arguments or imports uncaught.
_UNRELATED_ERRORS = frozenset(
    {"KeyboardInterrupt", "SystemExit", "StopIteration", "FileNotFoundError", "OSError"}
)
_ATOMIC = (gast.Assign, gast.AnnAssign, gast.AugAssign, gast.Import, gast.ImportFrom, gast.Return)


def run_block(cx: Interpreter, body: Sequence[gast.stmt]) -> None:
    for index, statement in enumerate(body):
        if not cx.alive:
            if not holds_target(cx, body[index:]):
                return
            cx.alive = True  # Dead code still deserves hover and completion.
            if index and isinstance(guard := body[index - 1], gast.If) and not guard.orelse:
                cx.store.apply(narrowing.suppose(cx, guard.test, False))
        run(cx, statement)


def holds_target(cx: Interpreter, nodes: Sequence[gast.AST]) -> bool:
    return bool(cx.target) and any(node in cx.target for node in nodes)


def run_chunk(cx: Interpreter, chunk: Chunk) -> Trace:
    def compute() -> None:
        exits, saved = len(cx.exits), cx.site
        cx.site = hash(chunk.text) if not chunk.defines else 0
        run_block(cx, chunk.statements)
        cx.site = saved
        if cx.recorder.depth > 1 and (len(cx.exits) > exits or not cx.alive):
            cx.recorder.trace.key = None  # A jump cannot be replayed.
        elif not cx.alive and any(isinstance(each, gast.Raise) for each in walk(chunk)):
            cx.write((cx.frame, cells.GUARDED), cells.SET)  # The rest is for another platform, say.

    trace = cx.recorder.run(None if chunk in cx.target else (chunk, cx.frame, cx.static), chunk, compute)
    cx.recorder.trace.findings += trace.findings
    cx.recorder.trace.candidates += trace.candidates
    return trace


def run(cx: Interpreter, statement: gast.stmt) -> None:
    if isinstance(statement, Chunk):
        run_chunk(cx, statement)
        return
    cx.recorder.steps += 1
    if statement in cx.target:
        budgets.keep_for_target(cx)
    if budgets.must_stop(cx):
        flow.jump(cx, "return", Unknown(Why.BUDGET))
        return
    saved = len(cx.store.layers), cx.frame, cx.floors, cx.static
    try:
        rule = _RULES.get(type(statement))
        if rule is not None:
            rule(cx, statement)
        if statement in cx.target:
            _reach_target(cx)
    except Exception as error:
        contain(error, f"a statement in {cx.frame.name or 'a module'}")
        del cx.store.layers[saved[0] :]
        cx.frame, cx.floors, cx.static = saved[1:]
        cx.alive = True
        for name in scope_of_body([statement]).bound:
            names.bind(cx, name, Unknown(Why.BUDGET))


def _reach_target(cx: Interpreter) -> None:
    """Running a statement leaves some of it unevaluated: annotations, defaults, what `or` skips."""
    node = list(cx.target)[-1]
    if isinstance(node, gast.expr) and not any(node in each.facts for each in _traces_here(cx)):
        alive, cx.alive = cx.alive, True
        if isinstance(getattr(node, "ctx", None), gast.Load | None):
            cx.evaluate(node)
        cx.alive = alive


def _traces_here(cx: Interpreter) -> list[Trace]:
    return [cx.recorder.trace, *cx.recorder.trace.children]


def _expression(cx: Interpreter, node: gast.Expr) -> None:
    cx.unused = node.value
    if cx.evaluate(node.value) is NEVER:
        flow.jump(cx, "raise")


def _return(cx: Interpreter, node: gast.Return) -> None:
    value = cx.evaluate(node.value) if node.value else cx.none
    flow.jump(cx, "raise" if value is NEVER else "return", cx.world.as_recorded(cx, node, value))


def _raise(cx: Interpreter, node: gast.Raise) -> None:
    for part in (node.exc, node.cause):
        if part is not None:
            cx.evaluate(part)
    flow.jump(cx, "raise")


def _assign(cx: Interpreter, node: gast.Assign) -> None:
    stated_sizes.before_unpacking(cx, node)
    value = cx.evaluate(node.value)
    if value is NEVER and cx.frame.kind == "function" and not cx.target:
        flow.jump(cx, "raise")  # Nothing is noted, since in a recursion the value comes in a later round.
        return
    if "# type:" in node.chunk.text:
        value = refinement.refine(cx, type_expressions.from_comment(cx, node), value)
    if type(node.value) is gast.Call and not cx.frame.in_library:
        value = heap.with_identity(cx, value)
    for target in node.targets:
        assignments.assign(cx, target, UNKNOWN if value is NEVER else value, node.value)
    if value is NEVER:
        flow.jump(cx, "raise")


def _augmented(cx: Interpreter, node: gast.AugAssign) -> None:
    left = cx.read_target(node.target)
    right = cx.evaluate(node.value)
    cx.node = node
    name = "i" + operators.NAMES[type(node.op)].rstrip("_")
    trials.operate(cx, node, name, (node.target, left), (node.value, right))
    result = operators.in_place(cx, node.op, left, right)
    if tensor_of(left):
        tensor_writes.lose_data(cx, left)
    assignments.assign(cx, node.target, result)


def _for(cx: Interpreter, node: gast.For) -> None:
    loops.run_for(cx, node)
    side_effects.after_loop(cx, node)


def arm(cx: Interpreter, narrowed: Cells | None, body: Sequence[gast.stmt]) -> list[flow.Arm]:
    """A block as an arm of a branch; no arm if it cannot run."""
    if narrowed is None and not holds_target(cx, body):
        return []
    return [(narrowed or {}, lambda: run_block(cx, body))]


def _if(cx: Interpreter, node: gast.If) -> None:
    _, yes, no = narrowing.test(cx, node.test)
    if _is_main_check(node.test):
        # The file in question is analysed as the program, so mistakes in its main block are certain.
        yes, no = (None, {}) if cx.read((cx.home, cells.IMPORTED)) else ({}, None)
    if yes is None and holds_target(cx, node.body):
        yes = narrowing.suppose(cx, node.test, True)
    elif no is None and holds_target(cx, node.orelse):
        no = narrowing.suppose(cx, node.test, False)
    arms = [*arm(cx, yes, node.body), *arm(cx, no, node.orelse)]
    flow.branch(cx, arms, is_tested=True)


def _is_main_check(test: gast.expr) -> bool:
    return (
        isinstance(test, gast.Compare)
        and isinstance(test.ops[0], gast.Eq)
        and last_name(test.left) == "__name__"
        and getattr(test.comparators[0], "value", None) == "__main__"
    )


def _assert(cx: Interpreter, node: gast.Assert) -> None:
    _, yes, _ = narrowing.test(cx, node.test)
    if yes is not None:
        cx.store.apply(yes)
        stated_sizes.after_assertion(cx, node.test)
    elif isinstance(node.test, gast.Constant) or equations.is_on_trial(cx):
        flow.jump(cx, "raise")


def _try(cx: Interpreter, node: gast.Try | gast.TryStar) -> None:
    saved, start, guard = cx.floors, len(cx.exits), (cx.frame.scope, cells.GUARDED)
    floor = cx.store.push({guard: cells.SET} if any(map(_may_catch, node.handlers)) else None)
    if node.handlers:
        cx.floors = {**saved, "raise": floor}
    stops: list[Cells] = [{}]
    began = 0
    with ExitStack() as stack:
        writes = stack.enter_context(cx.store.journal()) if node.handlers and not cx.frame.in_library else []
        for index, statement in enumerate(node.body):
            if not cx.alive and not holds_target(cx, node.body[index:]):
                break
            cx.alive, began = True, len(writes)
            run(cx, statement)
            if index + 1 < len(node.body) or not isinstance(statement, _ATOMIC):
                stops.append(cx.store.since(floor))
                began = len(writes)
    passed = writes[:began] + _before_its_store(cx, node.body[-1], writes[began:])
    cx.floors = saved
    completed, finished = cx.store.pop(), cx.alive
    if node.handlers:
        stops += [each.changes for each in flow.take_exits(cx, start, "raise")]
    for changes in (completed, *stops):
        changes.pop(guard, None)

    def succeed() -> None:
        cx.store.apply(completed)
        cx.alive = finished
        run_block(cx, node.orelse)

    broken = flow.merged(
        cx, [*stops, midway] if (midway := interruptions.at_any_point(cx, passed)) else stops
    )
    arms: list[flow.Arm] = [({}, succeed)]
    if node.finalbody:  # As it runs when an error is on its way out.
        cx.store.push({**broken, guard: cells.SET})
        cx.alive, end = True, len(cx.exits)
        run_block(cx, node.finalbody)
        flow.keep_allocations(cx, cx.store.pop())
        del cx.exits[end:]
    is_grouped = isinstance(node, gast.TryStar)
    arms += [({}, partial(_handle, cx, each, broken, is_grouped)) for each in node.handlers]
    flow.branch(cx, arms)
    if node.finalbody:
        if not cx.alive:
            cx.store.apply(completed)
        _finally(cx, partial(run_block, cx, node.finalbody), start)


def _before_its_store(cx: Interpreter, last: gast.stmt, writes: list[Write]) -> list[Write]:
    """Once the last statement of a `try` has stored its value, nothing is left that can raise."""
    others = [each for each in writes if each[0][0] is not cx.frame]
    for target in getattr(last, "targets", None) or [getattr(last, "target", None)]:
        name = cells.STATE if isinstance(target, gast.Subscript) else target and last_name(target)
        stores = [index for index, (key, _) in enumerate(others) if key[1] == name]
        if stores and (
            not isinstance(target, gast.Name) or others[stores[-1]][0] == names.key_for(cx, target.id)
        ):
            del others[stores[-1]]
    return others


def _finally(cx: Interpreter, act: Callable[[], None], start: int) -> None:
    """It also runs on the way out of each jump since `start`, unless it makes a jump of its own."""
    alive, cx.alive, end = cx.alive, True, len(cx.exits)
    cx.store.push()
    act()
    done = cx.store.pop()
    cx.store.apply(done)
    for jump in cx.exits[start:end]:
        jump.changes.update(done)
    if not cx.alive:
        del cx.exits[start:end]
    cx.alive &= alive


def _may_catch(handler: gast.ExceptHandler) -> bool:
    listed = handler.type.elts if isinstance(handler.type, gast.Tuple) else [handler.type]
    return any(each is None or last_name(each) not in _UNRELATED_ERRORS for each in listed)


def _handle(cx: Interpreter, handler: gast.ExceptHandler, state: Cells, is_grouped: bool) -> None:
    cx.store.apply(state)
    if handler.type is not None:
        caught = cx.evaluate(handler.type)
        if handler.name is not None:
            error = _exception(cx, caught)
            assignments.assign(cx, handler.name, cx.builtin("ExceptionGroup", error) if is_grouped else error)
    run_block(cx, handler.body)


def _exception(cx: Interpreter, caught: Value) -> Value:
    listed = heap.items_of(cx, caught) or options(caught)
    return join(Instance(each.cls) if isinstance(each, Class) else UNKNOWN for each in listed)


def _with(cx: Interpreter, node: gast.With | gast.AsyncWith) -> None:
    with ExitStack() as stack:
        is_guarded = swallows = False
        catches, is_async, entered_managers = False, isinstance(node, gast.AsyncWith), []
        for item in node.items:
            manager = cx.evaluate(item.context_expr)
            candidates.use(cx, item.context_expr, item.context_expr, manager, "enter")
            entered_managers.append(manager)
            entered = protocols.enter(cx, manager, is_async=is_async)
            if item.optional_vars is not None:
                assignments.assign(cx, item.optional_vars, entered)
            catches |= managers.is_named_for_catching(item.context_expr)
            is_guarded |= not cx.frame.in_library and managers.may_catch(cx, item.context_expr, manager)
            swallows |= managers.swallows(cx, item.context_expr, manager)
        if catches or is_guarded or swallows:
            stack.enter_context(cx.guarded())
        exits = len(cx.exits)

        def leave() -> None:
            for manager in reversed(entered_managers):
                cx.node = node
                protocols.leave(cx, manager, is_async=is_async)

        if swallows:
            _until_an_error(cx, node.body)
        else:
            run_block(cx, node.body)
        if any(protocols.acts_on_leaving(cx, each, is_async=is_async) for each in entered_managers):
            _finally(cx, leave, exits)
        if catches and all(each.kind == "raise" for each in cx.exits[exits:]):
            cx.alive = True


def _until_an_error(cx: Interpreter, body: Sequence[gast.stmt]) -> None:
    """The block may stop anywhere, and the program goes on."""
    with cx.store.journal() as writes:
        cx.store.push()
        run_block(cx, body)
        completed = cx.store.pop()
    stopped = interruptions.at_any_point(cx, writes)
    flow.resume(cx, [completed, stopped] if cx.alive else [completed | stopped])


def _delete(cx: Interpreter, node: gast.Delete) -> None:
    for target in node.targets:
        assignments.delete(cx, target)


def _scope_declaration(cx: Interpreter, node: gast.Global | gast.Nonlocal) -> None:
    for name in node.names:
        names.redirect(cx, name, to_module=isinstance(node, gast.Global))


def _type_alias(cx: Interpreter, node: gast.TypeAlias) -> None:
    assignments.assign(cx, node.name, type_expressions.type_statement(cx, node))


_RULES: dict[type, Callable[[Interpreter, Any], None]] = {
    gast.Expr: _expression,
    gast.Return: _return,
    gast.Raise: _raise,
    gast.Assign: _assign,
    gast.AugAssign: _augmented,
    gast.AnnAssign: lambda cx, node: assignments.annotated(cx, node),
    gast.If: _if,
    gast.Assert: _assert,
    gast.Try: _try,
    gast.TryStar: _try,
    gast.With: _with,
    gast.AsyncWith: _with,
    gast.Delete: _delete,
    gast.Global: _scope_declaration,
    gast.Nonlocal: _scope_declaration,
    gast.TypeAlias: _type_alias,
    gast.Break: lambda cx, node: flow.jump(cx, "break"),
    gast.Continue: lambda cx, node: flow.jump(cx, "continue"),
    gast.For: _for,
    gast.AsyncFor: lambda cx, node: loops.run_for(cx, node),
    gast.While: lambda cx, node: loops.run_while(cx, node),
    gast.Match: lambda cx, node: patterns.run_match(cx, node),
    gast.Import: lambda cx, node: imports.execute(cx, node),
    gast.ImportFrom: lambda cx, node: imports.execute(cx, node),
    gast.FunctionDef: lambda cx, node: definitions.define_function(cx, node),
    gast.AsyncFunctionDef: lambda cx, node: definitions.define_function(cx, node),
    gast.ClassDef: lambda cx, node: definitions.define_class(cx, node),
}
