"""pydantic."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("pydantic pydantic_core annotated_types"),
    refused=words("pydantic.types.ImportString"),
    keeps_paths=True,
    evaluate_strings={"pydantic": words("create_model TypeAdapter")},
)
