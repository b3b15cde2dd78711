"""SciPy."""

from __future__ import annotations

from livetype.worker.rehearsal.adapter import Step
from livetype.worker.rehearsal.identity import Identity, covers
from livetype.worker.rehearsal.stand_ins import sample_array
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_SIZED_BY_ARGUMENTS = words("scipy.signal scipy.stats scipy.spatial")


def _depends_on_data(step: Step, who: Identity) -> bool | None:
    if step.name in ("resample", "mode", "filter", "query") and covers(_SIZED_BY_ARGUMENTS, who.module):
        return False
    return (
        True
        if step.name in ("data", "indices", "row", "col") and who.module.startswith("scipy.sparse")
        else None
    )


SUPPORT = Support(
    packages=words("scipy"),
    judges=True,
    refused=words("scipy.io scipy.datasets scipy.odr scipy.LowLevelCallable"),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    samples={
        ("scipy", "_spbase"): lambda cls, scenario: cls(
            sample_array(scenario, scenario.size(None), scenario.size(None))
        )
    },
    has_thresholds=words("scipy.signal"),
    depends_on_data=_depends_on_data,
)
