"""Turns an error into a reply, and decides whether the user's real run would certainly meet it too."""

from __future__ import annotations

import re

from livetype.worker.rehearsal.adapter import Declined, Mistake, adapters_for
from livetype.worker.rehearsal.evaluation import Raised
from livetype.worker.rehearsal.exactness import GUESSED, INVENTED, SHAPELESS, UNTYPED
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.modules import Missing
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.policy import Refused
from livetype.worker.rehearsal.support import support_for
from livetype.worker.wire import Reply, failure

_MAX_MESSAGE_LENGTH = 400
_ANSI = re.compile(r"\x1b\[[0-9;]*m")
_NUMBER = re.compile(r"(\d+)")
# Whether these work depends on arithmetic between sizes, which a few trials cannot rule out.
_REARRANGING = re.compile(r"reshape|view|split|chunk|unflatten|rearrange|squeeze|item")
_DIVISION = re.compile(r"divi|reshape|invalid for input|split|multipl(e|y up)|Shape mismatch")
# These hold whatever the sizes are.
_RANK = re.compile(
    r"xpected \dD|Dimension out of range|too many indices|[Nn]umber of dimensions|expected \d+ dims"
    r"|out of bounds for array of dimension|axes don't match"
)


def reply_for(raised: Raised) -> Reply:
    error = raised.error
    if isinstance(error, Missing):
        return failure("missing", " ".join(str(error).split())[:_MAX_MESSAGE_LENGTH])
    if isinstance(error, (Refused, PermissionError)):
        return failure("refused", first_line(error))
    if isinstance(error, Declined):
        return failure("raised", first_line(error))
    return failure("raised", f"{type(error).__name__}: {first_line(error)}")


def first_line(error: BaseException) -> str:
    lines = [line.strip() for line in _ANSI.sub("", str(error)).splitlines() if line.strip()]
    # Keras and AutoGraph put a line about where it happened before the library's own words.
    told = [line for line in lines if not line.startswith(("Exception encountered", "in user code", "File "))]
    return (told or lines or [""])[0][:_MAX_MESSAGE_LENGTH]


def kind_of_mistake(raised: Raised) -> str | None:
    """What the error would be, were the stand-ins the user's own values."""
    step, error = raised.step, raised.error
    if step is None or not isinstance(error, Exception) or isinstance(error, (Declined, Refused)):
        return None
    if isinstance(error, Mistake):
        return error.kind
    if (classify := support_for(module_of(type(error)).partition(".")[0]).mistake) is not None:
        return classify(error)
    if (classify := support_for(step.package).mistake) is not None and (kind := classify(error)):
        return kind
    kinds = (adapter.mistake(error, step) for adapter in adapters_for(outline(raised.node).packages))
    return next((kind for kind in kinds if kind), None)


def rearranges(raised: Raised) -> bool:
    step = raised.step
    return step is not None and step.op == "call" and bool(_REARRANGING.search(step.name))


def is_about_division(raised: Raised) -> bool:
    return bool(_DIVISION.search(str(raised.error)))


def is_about_rank(raised: Raised) -> bool:
    return bool(_RANK.search(str(raised.error)))


def has_real_sizes(raised: Raised) -> bool:
    """Whether each size that the step met is the user's, or stands for one by name."""
    is_made_up = raised.uncertainty & (SHAPELESS | GUESSED) or (
        rearranges(raised) and _has_made_up_numbers(raised)
    )
    return not is_made_up


def suspected_mistake(raised: Raised) -> str | None:
    """The kind of mistake, if nothing that a stand-in leaves open could have caused the error."""
    shape = outline(raised.node)
    if shape.choices or raised.uncertainty & (SHAPELESS | UNTYPED | GUESSED):
        return None
    if not shape.traits & {"callback", "rank"} and is_about_rank(raised):
        return kind_of_mistake(raised)
    if "inner size" in shape.traits or (rearranges(raised) and (shape.sizes or _has_made_up_numbers(raised))):
        return None
    return None if "callback" in shape.traits and shape.sizes else kind_of_mistake(raised)


def _has_made_up_numbers(raised: Raised) -> bool:
    """Whether an argument after the tensor, such as the new shape, may hold a stand-in's data."""
    node = raised.node
    if node.op != "call":
        return False
    has_receiver = raised.step is not None and raised.step.receiver is not None
    rest = [*node.parts[1][0 if has_receiver else 1 :], *(each for _, each in node.parts[2])]
    return bool(raised.uncertainty & INVENTED) and any("stand-in" in outline(each).traits for each in rest)


def common_words(messages: list[str]) -> str:
    """What all the scenarios said, with `?` for a stand-in's numbers. Empty if they differ otherwise."""
    pieces = [_NUMBER.split(each[:_MAX_MESSAGE_LENGTH]) for each in messages]
    if any(each[::2] != pieces[0][::2] for each in pieces):
        return ""
    return "".join(column[0] if len(set(column)) == 1 else "?" for column in zip(*pieces))


def common_message(first: Raised, second: Raised) -> str | None:
    """The message of two errors, with `?` for a stand-in's numbers; None if they differ otherwise."""
    pieces = [_NUMBER.split(first_line(each.error)) for each in (first, second)]
    if first.node is not second.node or pieces[0][::2] != pieces[1][::2]:
        return None
    if pieces[0] != pieces[1] and not outline(first.node).sizes:  # So it depends on the data.
        return None
    return "".join(one if one == other else "?" for one, other in zip(*pieces))
