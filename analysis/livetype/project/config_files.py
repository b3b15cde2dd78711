"""Read other tools' settings. A file that is absent or broken holds none: its own tool will complain."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path

from livetype.project.folders import UNSETTLED, Stamp, settled_stamp


def config_value(path: Path, *keys: str) -> object:
    """The value under `keys` in a TOML or INI file, or None. Parses the file only when it has changed."""
    stamp = settled_stamp(path)
    if stamp is None:
        return None
    value: object = (_parse.__wrapped__ if stamp == UNSETTLED else _parse)(path, stamp)
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


@functools.lru_cache(64)
def _parse(path: Path, _stamp: Stamp) -> Mapping[str, object]:
    try:
        text = path.read_text("utf-8-sig")
        if path.suffix != ".toml":
            return _sections(text)
        import tomllib

        return tomllib.loads(text)
    except (OSError, ValueError, RecursionError):
        return {}


def _sections(text: str) -> Mapping[str, object]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(section) for name, section in parser.items()}
