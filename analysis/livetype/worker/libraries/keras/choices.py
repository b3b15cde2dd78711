"""What the user has chosen for Keras outside the code."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

_BACKENDS = ("tensorflow", "jax", "torch")


def environment(site_paths: Sequence[Path]) -> dict[str, str]:
    legacy = {name: os.environ[name] for name in ("TF_USE_LEGACY_KERAS",) if name in os.environ}
    return {**legacy, "KERAS_BACKEND": _backend(site_paths)}


def _backend(site_paths: Sequence[Path]) -> str:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RuntimeError):
        chosen = os.environ.get("KERAS_BACKEND")
        return chosen or str(json.loads((Path.home() / ".keras/keras.json").read_bytes())["backend"])
    installed = [name for name in _BACKENDS if any((path / name).is_dir() for path in site_paths)]
    return (installed or _BACKENDS)[0]
