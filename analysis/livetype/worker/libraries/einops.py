"""einops, which works on the tensors of any library."""

from __future__ import annotations

import re

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_SHAPE_ERRORS = re.compile(r"Shape mismatch|Wrong shape")


def _mistake(error: Exception) -> str | None:
    return (
        "shape-mismatch"
        if type(error).__name__ == "EinopsError" and _SHAPE_ERRORS.search(str(error))
        else None
    )


SUPPORT = Support(
    packages=words("einops"),
    mistake=_mistake,
)
