"""Polars."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support

SUPPORT = Support(
    environment={"POLARS_MAX_THREADS": "1"},
)
