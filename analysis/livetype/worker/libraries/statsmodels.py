"""statsmodels, and the libraries that read its formulas."""

from __future__ import annotations

import importlib
import re
from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_VARIABLE = re.compile(r"(?<![\w.'\"])[A-Za-z_]\w*\b(?!\s*[(.=])")
ROWS = 60  # Enough that made-up data is neither collinear nor perfectly separated.


def _supply_columns(step: Step) -> None:
    """A frame whose columns are not known gets those of the formula, with data that any model can fit."""
    given = dict(zip(("formula", "data"), step.args, strict=False), **step.kwargs)
    formula, data = given.pop("formula", None), given.pop("data", None)
    if not isinstance(formula, str) or any(hasattr(each, "shape") for each in given.values()):
        return
    names = _VARIABLE.findall(formula)
    if not names or len(step.args) > 2 or not set(names).isdisjoint(getattr(data, "columns", ())):
        return
    chance = importlib.import_module("numpy").random.RandomState(0)
    responses = _VARIABLE.findall(formula.partition("~")[0])
    columns = {each: chance.randint(1, 4, ROWS) for each in names}
    columns.update({each: chance.uniform(0.1, 0.9, ROWS) for each in responses})
    step.args, step.kwargs = (formula, importlib.import_module("pandas").DataFrame(columns)), given
    step.invented = step.data_dependent = step.unlabelled = True


def _statsmodels(step: Step, proceed: Proceed) -> Any:
    """A formula looks up names in its caller, where nearly every program has NumPy as `np`."""
    function = step.function

    def call(*args: Any, **kwargs: Any) -> Any:
        np = importlib.import_module("numpy")  # noqa: F841
        return function(*args, **kwargs)

    if step.op == "call":
        if getattr(function, "__name__", "") == "from_formula" and not step.exact:
            _supply_columns(step)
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
