"""The `match` statement."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import gast

from livetype.interp import (
    filters,
    flow,
    heap,
    iteration,
    names,
    narrowing,
    records,
    statements,
    subscripts,
)
from livetype.interp.interpreter import Interpreter
from livetype.types import classes
from livetype.values.joins import join, union
from livetype.values.kinds import NEVER, UNKNOWN, Class, Instance, Value, options, text_of

Captures = list[tuple[gast.AST, str, Value]]


def run_match(cx: Interpreter, node: gast.Match) -> None:
    remaining = cx.evaluate(node.subject)
    arms: list[flow.Arm] = []
    for case in node.cases:
        captures: Captures = []
        forced = case in cx.target
        matched, rest = _match(
            cx, case.pattern, UNKNOWN if forced and remaining is NEVER else remaining, captures
        )
        if matched is NEVER and forced:
            matched, _ = _match(cx, case.pattern, UNKNOWN, captures)
        if matched is not NEVER:
            narrowed = narrowing.narrow(cx, node.subject, matched)
            arms.append((narrowed, partial(_run_case, cx, case, captures)))
        if case.guard is None:
            remaining = rest
    if remaining is not NEVER or not arms:
        arms.append(({}, lambda: None))
    flow.branch(cx, arms)


def _run_case(cx: Interpreter, case: gast.match_case, captures: Captures) -> None:
    for node, name, value in captures:
        heap.note_state(cx, node, value)
        names.bind(cx, name, join(each for _, other, each in captures if other == name))
    if case.guard is None:
        cx.run_block(case.body)
    else:
        flow.branch(cx, statements.arm(cx, narrowing.test(cx, case.guard)[1], case.body))


def _match(cx: Interpreter, pattern: gast.pattern, subject: Value, captures: Captures) -> filters.Parts:
    """The part of the subject that may match, and the part that may not."""
    if subject is NEVER:
        return NEVER, NEVER
    match pattern:
        case gast.MatchValue():
            return filters.by_equality(cx, subject, cx.evaluate(pattern.value))
        case gast.MatchSingleton():
            return filters.by_identity(cx, subject, cx.constant(pattern.value))
        case gast.MatchAs():
            yes, no = _match(cx, pattern.pattern, subject, captures) if pattern.pattern else (subject, NEVER)
            if pattern.name and yes is not NEVER:
                captures.append((pattern, pattern.name, yes))
            return yes, no
        case gast.MatchOr():
            passing = []
            for each in pattern.patterns:
                yes, subject = _match(cx, each, subject, captures)
                passing.append(yes)
            return union(passing), subject
        case gast.MatchClass():
            return _class(cx, pattern, subject, captures)
        case gast.MatchSequence():
            return _sequence(cx, pattern, subject, captures)
        case gast.MatchMapping():
            return _mapping(cx, pattern, subject, captures)
    return subject, subject


def _all(cx: Interpreter, pairs: Sequence[tuple[gast.pattern, Value]], captures: Captures) -> bool | None:
    outcomes = [_match(cx, pattern, value, captures) for pattern, value in pairs]
    if any(yes is NEVER for yes, _ in outcomes):
        return False
    return True if all(no is NEVER for _, no in outcomes) else None


def _class(cx: Interpreter, pattern: gast.MatchClass, subject: Value, captures: Captures) -> filters.Parts:
    target = cx.evaluate(pattern.cls)
    yes, no = filters.by_class(cx, subject, target)
    if yes is NEVER:
        return yes, no
    positions: list[str | None] = []
    if isinstance(target, Class) and pattern.patterns:
        listed = heap.items_of(cx, cx.find_member(target, "__match_args__"))
        positions = (
            [text_of(each) for each in listed] if listed else [f.name for f in records.fields(cx, target.cls)]
        )
    is_built_in = isinstance(target, Class) and target.cls.module == "builtins"
    pairs = []
    for index, each in enumerate(pattern.patterns):
        name = positions[index] if index < len(positions) else None
        if name:
            pairs.append((each, cx.member(yes, name)))
        else:
            pairs.append((each, yes if is_built_in else UNKNOWN))  # `int(n)` captures the subject itself.
    pairs += [
        (each, cx.member(yes, name))
        for name, each in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True)
    ]
    outcome = _all(cx, pairs, captures)
    return (NEVER if outcome is False else yes), (no if outcome else subject)


def _sequence(
    cx: Interpreter, pattern: gast.MatchSequence, subject: Value, captures: Captures
) -> filters.Parts:
    count = len(pattern.patterns)
    star = next((i for i, each in enumerate(pattern.patterns) if isinstance(each, gast.MatchStar)), None)
    passing, failing = [], []
    for option in options(subject):
        items = iteration.exact_items(cx, option)
        fits = items is None or (len(items) == count if star is None else len(items) >= count - 1)
        outcome: bool | None = False
        if fits and _may_be(cx, option, "Sequence"):
            pairs = list(zip(pattern.patterns, iteration.unpack(cx, option, count, star), strict=True))
            found: Captures = []
            if star is not None:
                rest, value = pairs.pop(star)
                found += [(rest, rest.name, value)] if isinstance(rest, gast.MatchStar) and rest.name else []
            outcome = _all(cx, pairs, found)
            captures += found if outcome is not False else []
        passing += [option] if outcome is not False else []
        failing += [] if outcome and items is not None else [option]
    return union(passing), union(failing)


def _may_be(cx: Interpreter, value: Value, abstract: str) -> bool:
    if not isinstance(value, Instance) or value.cls.is_builtin("object"):
        return True
    is_text = value.cls.is_builtin("str", "bytes")
    return not is_text and classes.is_subclass(cx, value.cls, cx.class_named("typing", abstract))


def _mapping(
    cx: Interpreter, pattern: gast.MatchMapping, subject: Value, captures: Captures
) -> filters.Parts:
    passing = []
    keys = [cx.evaluate(each) for each in pattern.keys]
    for option in options(subject):
        found: Captures = []
        if _may_be(cx, option, "Mapping"):
            pairs = [
                (each, subscripts.load(cx, option, key))
                for key, each in zip(keys, pattern.patterns, strict=True)
            ]
            if _all(cx, pairs, found) is not False:
                passing.append(option)
                captures += found
                if pattern.rest:
                    captures.append(
                        (pattern, pattern.rest, cx.builtin("dict", *iteration.mapping_types(cx, option)))
                    )
    return union(passing), subject
