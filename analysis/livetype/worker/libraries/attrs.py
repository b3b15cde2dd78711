"""attrs."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("attr attrs"),
    keeps_paths=True,
)
