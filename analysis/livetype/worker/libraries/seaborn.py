"""seaborn. Its figures are matplotlib's, and change as those do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from livetype.worker.rehearsal import tables
from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.support import Support
from livetype.worker.wire import Node
from livetype.worker.words import words


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    return tables.recipe("pandas", "frame", {}) if path.endswith(".load_dataset") else None


def _defuse(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """A thousand resamples for an error bar change no class."""
    if who.name in ("barplot", "pointplot", "lineplot", "catplot", "regplot", "lmplot"):
        kwargs["n_boot"] = 2
    return args


SUPPORT = Support(
    packages=words("seaborn"),
    refused=words("""
        seaborn.rcmod seaborn.widgets seaborn.miscplot.dogplot seaborn.utils.get_dataset_names
        seaborn.utils.get_data_home seaborn.external
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    defuse=_defuse,
    reader=_read,
    drifts=True,
    ignores_changes=True,
)
