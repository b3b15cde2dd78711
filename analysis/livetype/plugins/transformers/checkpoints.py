"""The JSON files of a pretrained model, in a local folder or in the Hugging Face cache."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from livetype.interp.interpreter import Interpreter
from livetype.types.arguments import Arguments
from livetype.types.frames import source_of_frame
from livetype.values.kinds import text_of

MAX_BYTES = 2_000_000  # A config with a label for each of 21,000 classes is about half as large.


def _cache(given: str | None) -> Path:
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(given or os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser()


def _read(path: Path) -> bytes:
    """Empty for all but a regular file of a sane size."""
    return path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_BYTES else b""


def _folders(cx: Interpreter, name: str, passed: Arguments) -> Iterator[Path]:
    starts = (source_of_frame(cx.home).path.parent, *cx.world.project.roots)
    yield from (start / name for start in starts)
    repository = _cache(text_of(passed.get(None, "cache_dir"))) / f"models--{name.replace('/', '--')}"
    revision = text_of(passed.get(None, "revision")) or "main"
    yield repository / "snapshots" / (_read(repository / "refs" / revision).decode().strip() or revision)


def read(cx: Interpreter, passed: Arguments, file: str) -> dict[str, Any]:
    """For the arguments of a `from_pretrained`. Empty if there is no such file, or it is no JSON object."""
    name = text_of(passed.get(0, "pretrained_model_name_or_path"))
    if (
        not name or not cx.world.project.data_files.is_on or name.startswith(("//", "\\\\"))
    ):  # Another machine.
        return {}
    try:
        for folder in _folders(cx, name, passed):
            if content := _read(folder / (text_of(passed.get(None, "subfolder")) or "") / file):
                found = json.loads(content)
                stated = found if isinstance(found, dict) else {}
                cx.world.project.note_data(each for each in stated.values() if isinstance(each, str))
                return stated
    except (OSError, ValueError, RuntimeError):
        pass
    return {}
