"""OmegaConf and Hydra, which are given only configuration files."""

from __future__ import annotations

import importlib
import io
import json
import tempfile
from pathlib import Path
from typing import Any

from livetype.worker.rehearsal.readings import Reading, Unresolved
from livetype.worker.rehearsal.support import Support

_MAX_NESTING = 16  # An interpolation can make a configuration contain itself.


def _parse_file(reading: Reading) -> Any:
    if reading.name != "compose":
        loaded = importlib.import_module("omegaconf").OmegaConf.load(
            io.StringIO(reading.data.decode("utf-8-sig"))
        )
        return _resolved(loaded)
    hydra = importlib.import_module("hydra")
    with tempfile.TemporaryDirectory() as folder:  # Hydra finds its groups by listing folders.
        for name, text in json.loads(reading.data).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text.encode("latin-1"))
        with hydra.initialize_config_dir(folder, version_base=None):
            return _resolved(hydra.compose(*reading.args))


def _resolved(config: Any, depth: int = 0) -> Any:
    omegaconf = importlib.import_module("omegaconf")

    def item(key: Any) -> Any:
        try:
            return _resolved(config[key], depth + 1) if depth < _MAX_NESTING else Unresolved()
        except omegaconf.errors.OmegaConfBaseException:
            return Unresolved()

    if isinstance(config, omegaconf.DictConfig):
        return {key: item(key) for key in config}
    return (
        [item(place) for place in range(len(config))] if isinstance(config, omegaconf.ListConfig) else config
    )


SUPPORT = Support(only={"hydra": frozenset(), "omegaconf": frozenset()}, parse_file=_parse_file)
