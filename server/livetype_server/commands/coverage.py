"""Say how much a check could judge, so that "No errors" is not taken for more than it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from livetype_server.commands.reports import Outcome
from livetype_server.commands.terminal import Console, counted

_MOST_NAMED = 6


def tell(outcomes: Sequence[Outcome], console: Console, *, is_for_people: bool) -> None:
    """A library that did not load qualifies the result itself, so people find it beside that."""
    if unloaded := sorted({name for each in outcomes for name in each.unloaded}):
        more = f" and {len(unloaded) - _MOST_NAMED} more" * (len(unloaded) > _MOST_NAMED)
        them = "them" if len(unloaded) > 1 else "it"
        named = ", ".join(unloaded[:_MOST_NAMED]) + more
        line = f"Could not load {named}, so mistakes in using {them} may be missed."
        (console.print if is_for_people else console.notice)(line)
    total: Counter[str] = Counter()
    for each in outcomes:
        total.update(each.coverage)
    sentences = []
    if operations := total["operations"]:
        share = _share(total["known"], operations)
        words = f"Operands were known in {share} of {counted(operations, 'operation')}"
        if on_tensors := total["on_tensors"]:
            words += (
                f", and shapes in {_share(total['with_shapes'], on_tensors)} of the {on_tensors} on tensors"
            )
        sentences.append(f"{words}.")
    if passed_over := total["functions_passed_over"]:
        sentences.append(f"{counted(passed_over, 'function')} had only a lighter check.")
    if sentences:
        console.notice(" ".join(sentences))


def _share(part: int, whole: int) -> str:
    return f"{100 * part // whole}%"  # Rounded down, so 100% means all.
