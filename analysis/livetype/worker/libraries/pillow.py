"""Pillow."""

from __future__ import annotations

from importlib import import_module

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("PIL"),
    refused=words("""
        PIL.ImageGrab PIL.ImageShow PIL.ImageTk PIL.ImageQt PIL.ImageFont.truetype PIL.ImageCms
    """),
    takes_tensors_of="numpy",
    harmless=words("load_default"),
    samples={
        ("PIL", "Image"): lambda cls, scenario: import_module("PIL.Image").new(
            "RGB", (scenario.size(None),) * 2
        )
    },
    depends_on_data=lambda step, who: False if step.name in ("resample", "mode", "filter") else None,
)
