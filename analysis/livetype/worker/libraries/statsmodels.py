"""statsmodels, and the libraries that read its formulas."""

from __future__ import annotations

import importlib
from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words


def _statsmodels(step: Step, proceed: Proceed) -> Any:
    """A formula looks up names in its caller, where nearly every program has NumPy as `np`."""
    function = step.function

    def call(*args: Any, **kwargs: Any) -> Any:
        np = importlib.import_module("numpy")  # noqa: F841
        return function(*args, **kwargs)

    if step.op == "call":
        step.function = call
    return proceed(step)


SUPPORT = Support(
    packages=words("statsmodels patsy formulaic"),
    refused=words("""
        statsmodels.datasets statsmodels.tools.web statsmodels.tools.print_version statsmodels.tools.parallel
        statsmodels.tools._test_runner statsmodels.tools._testing statsmodels.iolib.smpickle
        statsmodels.iolib.foreign statsmodels.iolib.openfile statsmodels.tsa.x13
        statsmodels.base.distributed_estimation patsy.eval formulaic.utils
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    evaluate_strings={"statsmodels": frozenset(), "patsy": frozenset(), "formulaic": frozenset()},
    rule=_statsmodels,
    takes_any_labels=True,
)
