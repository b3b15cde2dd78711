"""Shapely."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("shapely"),
    harmless=words("set_precision set_srid set_coordinates"),
)
