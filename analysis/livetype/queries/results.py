"""What the interpreter tells the layers below it, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from livetype.values.facts import Table

if TYPE_CHECKING:
    from livetype.project.sources import Definition


@dataclass(frozen=True, slots=True)
class Summary:
    kind: Literal["unknown", "module", "class", "function", "instance"]
    type: str  # Such as `torch.Tensor` or `list[int] | None`; a module's or a class's own name.
    origin: Literal["declared", "inferred", "observed", "guessed", "recorded", "assumed", "stated"]
    # `torch 2.13.0` if observed; the command if recorded; `docstring` if stated; the reason if unknown.
    detail: str = ""
    shapes: tuple[str, ...] = ()  # `float32[4, 10]`; several where call sites differ.
    common_shape: str = ""  # What holds of them all, and of any that is not listed.
    numbers: tuple[str, ...] = ()  # The shapes with the run's numbers, if they name configured sizes.
    basis: str = ""  # Where those numbers are from, such as `configs/small.yml`.
    is_in_a_loop: bool = False  # Its shapes may be those of the loop's rounds.
    traits: tuple[str, ...] = ()  # Of a tensor, in words: its device, and whether it needs a gradient.
    literal: str = ""  # The value's repr, when the source determines it.
    nest: str = ""
    parameter_count: int | None = None
    caller: str = ""  # `train.py:41`, if the value follows a call from another file.
    entries: tuple[str, ...] = ()  # A line for each key of a recorded dict.
    table: Table | None = None
    element: str = ""  # What `set_element_type` says that a list holds.
    age: float | None = None  # Seconds since it was recorded.
    is_outdated: bool = False  # It was recorded before an edit that may have changed it.
    # The call that it follows, or the function for which it was stated or assumed.
    place: Definition | None = field(default=None, compare=False)
