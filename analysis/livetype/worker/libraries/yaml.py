"""PyYAML. It is given only configuration files, and only its safe loader runs."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    only={"yaml": words("safe_load")},
    parse_file=lambda reading: reading.function(reading.data) if reading.name == "safe_load" else None,
)
