"""Look for an operand that refutes what the first few stand-ins agree on: a tensor's dtype, rank or sizes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from livetype.worker.rehearsal.exactness import SHAPELESS, UNRANKED, UNTYPED
from livetype.worker.rehearsal.observations import Observation
from livetype.worker.rehearsal.outline import ANY_INT, UNNAMED, method_name, outline
from livetype.worker.rehearsal.scenarios import SIZES, Choices
from livetype.worker.wire import Node

_RANKS = (1, 2, 3, 4, 5)
_DTYPES = ("float64", "float32", "bool")
_MAX_PINS = 3
_SHAPE = SHAPELESS | UNRANKED

Look = Callable[[Choices], "Observation | None"]


def is_tensor_candidate(candidate: Any) -> bool:
    return isinstance(candidate, tuple) and candidate[0] == "tensor"


def doubts(step: Node, seen: Sequence[Observation], open_slots: dict[str, Node], look: Look) -> int:
    """The uncertainty that other operands show. `look` gives None where the library refuses them."""
    views = [each.view for each in seen if each.view is not None]
    if not views or any(each.dims is None for each in views):
        return 0
    choices = seen[0].scenario.choices
    dtypes, ranks = {each.dtype for each in views}, {len(each.dims or ()) for each in views}
    sizes = zip(*((each.dims or ())[::-1] for each in views))
    ones = [-1 - place for place, each in enumerate(sizes) if {*each} == {1}]
    found = SHAPELESS * _takes_unknown_numbers(step)

    def differs(other: Choices) -> int:
        result = look({**choices, **other})
        view = result and result.view
        if not view or view.dims is None:
            return 0
        is_stretched = any(view.dims[axis] != 1 for axis in ones if -axis <= len(view.dims))
        return (
            SHAPELESS * is_stretched
            | UNTYPED * (view.dtype not in dtypes)
            | _SHAPE * (len(ranks) == 1 and len(view.dims) not in ranks)
        )

    for slot, node in open_slots.items():
        tried = [each.scenario.choices.get(slot) for each in seen]
        # A tensor with no axes has no say in a dtype.
        best = max(seen, key=lambda each: _rank_of(each.scenario.choices.get(slot)))
        choices = best.scenario.choices
        tensor = choices[slot] if is_tensor_candidate(choices.get(slot)) else None
        if tensor and len(dtypes) == 1 and (node.op != "tensor" or node.parts[1] is None):
            retyped = ({slot: (*tensor[:2], each, tensor[3] or 1)} for each in _DTYPES if each != tensor[2])
            found |= any(differs(each) & UNTYPED for each in retyped) * UNTYPED
        is_unranked = node.op != "unknown" and "rank" in outline(node).traits
        if tensor and is_unranked and ones and step.op == "operator" and step.parts[0] != "getitem":
            # Its leading axes would stretch that size, even if no stand-in of so many axes fits.
            known = (node.parts[2] or ())[1:] if node.op == "tensor" else ()
            found |= SHAPELESS * (-min(ones) > len(known))
        wanted = (_SHAPE if len(ranks) == 1 else SHAPELESS * bool(ones)) if tensor and is_unranked else 0
        others = _at_other_ranks(step, slot, tensor) if wanted else iter(())
        found |= next(filter(None, (differs(each) & wanted for each in others)), 0)
        if any(each and each[0] == "int" for each in tried) and _is_an_axis(step, slot, choices, look):
            found |= SHAPELESS
    if method_name(step) == "squeeze" and UNNAMED in outline(step).sizes:  # Such a size may be 1.
        found |= differs({SIZES: ("pin", "all", 1)}) & _SHAPE if len(ranks) == 1 else SHAPELESS
    return found


def _takes_unknown_numbers(step: Node) -> bool:
    """Beside a tensor, such a list may be paddings or axes, and its length decides which sizes change."""
    parts = (*step.inputs(), *step.parts[0].inputs()) if step.op == "call" else ()
    return any(each.op in ("tensor", "instance") for each in parts) and any(
        (each.op == "many" and each.parts[1] is ANY_INT) or method_name(each) == "tolist"
        for each in parts
        if UNNAMED in outline(each).sizes
    )


def _rank_of(candidate: Any) -> int:
    return candidate[3] if is_tensor_candidate(candidate) else -1


def _at_other_ranks(step: Node, slot: str, tensor: Any) -> Iterator[Choices]:
    """Only the rank of the result is read, so every size may be whichever fits."""
    for size in (1, *[each for each in outline(step).numbers if each > 1][-_MAX_PINS:]):
        for rank in _RANKS:
            yield {slot: (*tensor[:3], rank), SIZES: ("pin", "all", size)}


def _is_an_axis(step: Node, slot: str, choices: Choices, look: Look) -> bool:
    """Only a small int will do, and it may name any axis."""
    is_call = step.op == "call" and any(
        each.op == "tensor" for each in (*step.inputs(), *step.parts[0].inputs())
    )
    is_small = any(look({**choices, slot: ("int", kind)}) for kind in ("small", "axis")) if is_call else False
    return is_small and choices.get(slot) != ("int", "size") and not look({**choices, slot: ("int", "size")})
