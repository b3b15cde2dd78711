"""Answer a keystroke in time: from the contexts that are already there, and only then by a full run."""

from __future__ import annotations

from collections.abc import Callable

import gast

from livetype.program.contexts import Contexts
from livetype.program.evaluation import Evaluated, evaluate_slice, says_nothing
from livetype.syntax.paths import NamedFunction, ancestors

# Of computing. Where a slice has said something but may be outdated, the full answer gets this long.
SECONDS_TO_CONFIRM = 0.015
SECONDS_BEFORE_GIVING_UP = 0.6  # The answer then comes with a later key.
MAX_SLICED_CONTEXTS = 3


def values(
    contexts: Contexts, node: gast.AST, in_full: Callable[[], list[Evaluated]], *, guesses: bool = False
) -> list[Evaluated] | None:
    """None if there was no time for any answer."""
    program = contexts.program
    program.is_typing = True
    if program.deadline.until is None:
        return in_full()
    path = ancestors(node)
    function = next((each for each in path if isinstance(each, NamedFunction)), None)
    kept, is_current = contexts.kept(function) if function else ([], False)
    # The tables are seldom current while a key is down, and a slice has the edited body's own facts anyway.
    tables = (program.flow.latest or program.tables()) if function else None
    is_tabled = bool(function and tables) and not kept
    is_tabled = is_tabled and function is not None and not contexts.computes(function, tables)
    real = [] if is_tabled else kept[:MAX_SLICED_CONTEXTS]
    sliced: list[Evaluated] = []
    guessed: list[Evaluated] = []

    def slice_each() -> None:
        run = program.modules.run_of(node.chunk.tree)
        for context in (*real, None):
            found = None if sliced and context is None else evaluate_slice(run, context, path, tables)
            sliced.extend([found] if found and not says_nothing(found.value) else [])
        if guesses and not sliced:
            found = evaluate_slice(run, next(iter(real), None), path, tables, guesses=True)
            guessed.extend([found] if found and not says_nothing(found.value) else [])

    is_sliced = program.within(SECONDS_BEFORE_GIVING_UP, slice_each)
    if is_sliced and ((is_current and sliced) or (is_tabled and (sliced or guessed))):
        return sliced or guessed
    sliced += guessed
    whole: list[Evaluated] = []
    seconds = SECONDS_TO_CONFIRM if sliced or not is_sliced else SECONDS_BEFORE_GIVING_UP
    if program.within(seconds, lambda: whole.extend(in_full())):
        return whole
    program.pending = True
    return sliced or None
