"""xarray."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from livetype.worker.rehearsal.readers import instance_recipe
from livetype.worker.rehearsal.stand_ins import sample_array
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node
from livetype.worker.words import words

_OPENED = {"xarray.open_dataset": "Dataset", "xarray.open_dataarray": "DataArray"}


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    return instance_recipe("xarray", _OPENED[path]) if path in _OPENED else None


def _keys(value: Any) -> Iterable[Any] | None:
    return getattr(value, "variables", value.coords) if type(value).__name__ in _OPENED.values() else None


SUPPORT = Support(
    packages=words("xarray"),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    evaluate_strings={"xarray": words("eval query")},
    samples={
        ("xarray", "DataArray"): lambda cls, scenario: cls(
            sample_array(scenario, scenario.size(None)), dims=MARK
        )
    },
    reader=_read,
    keys=_keys,
    plain_mappings=words("xarray"),
)
