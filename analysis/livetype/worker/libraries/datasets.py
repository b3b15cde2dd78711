"""Hugging Face's datasets, when they are made in memory. Nothing is loaded, downloaded or cached."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_IN_MEMORY = words("""
    Dataset DatasetDict Features Value ClassLabel Sequence List Array2D concatenate_datasets from_dict
    from_list from_pandas from_polars select select_columns remove_columns rename_column rename_columns
    add_column shuffle sort shard take skip train_test_split cast cast_column class_encode_column flatten
    unique with_format to_pandas to_polars to_dict to_list to_iterable_dataset int2str str2int keys values
    items
""")


def _keys(value: Any) -> Iterable[Any] | None:
    return value.column_names if type(value).__name__ == "Dataset" else None


def _defuse(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    for name in [each for each in kwargs if each == "num_proc" or each.endswith("cache_file_name")]:
        del kwargs[name]
    return args


SUPPORT = Support(
    packages=words("datasets"),
    only={"datasets": _IN_MEMORY},
    defuse=_defuse,
    keys=_keys,
    own_worker=words("datasets"),
    environment={"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"},
)
