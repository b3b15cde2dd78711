"""The sources, other than the code, that a value or a failure may rest on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Basis:
    """It makes a finding a warning, which names it."""

    kind: Literal["default", "config", "data", "recording", "path", "annotation"]
    words: str  # To follow "with", as in "Config's defaults" or "the sample of sales.csv".
