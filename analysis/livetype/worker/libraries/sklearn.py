"""scikit-learn."""

from __future__ import annotations

import re
from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.identity import Identity, covers, module_of
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

# Enough rounds to set every fitted attribute, and few enough to take milliseconds.
_FEW_ROUNDS = 3
_ROUND_OPTIONS = ("n_estimators", "max_iter", "n_init", "n_iter", "thresholds")
_COSTLY_ESTIMATORS = ("sklearn.ensemble", "sklearn.neural_network", "sklearn.model_selection")
_SMOOTH_ESTIMATORS = ("sklearn.linear_model", "sklearn.svm", "sklearn.ensemble", "sklearn.neural_network")

_SHAPE_ERRORS = re.compile(
    r"Expected (2D array|a 2-dimensional container)|X has \d+ features, but|Found array with dim \d"
    r"|Found input variables with inconsistent numbers of samples"
)
_DATA_DEPENDENT_MODULES = words("""
    sklearn.feature_selection sklearn.feature_extraction sklearn.preprocessing._encoders
""")


def _sklearn(step: Step, proceed: Proceed) -> Any:
    """Fit an ensemble or a network for a few rounds, and then restore its options."""
    fits = step.op == "call" and step.name.startswith(("fit", "cross_val", "learning_curve"))
    step.gives_scores = step.op == "call" and _gives_scores(step)
    estimator: Any = step.receiver if step.receiver is not None else next(iter(step.args), None)
    if not fits or not hasattr(estimator, "get_params") or isinstance(estimator, type):
        return proceed(step)
    parts = (estimator, *estimator.get_params(deep=True).values())
    costly = [part for part in parts if module_of(type(part)).startswith(_COSTLY_ESTIMATORS)]
    has_rounds = any(not module_of(type(part)).endswith("_search") for part in costly)
    lowered = [
        (part, option, getattr(part, option), lower)
        for part in costly
        for option in vars(part)
        if has_rounds and (lower := _lowered(option, getattr(part, option), step.seed)) is not None
    ]
    try:
        for part, option, _, lower in lowered:
            step.invented = True
            setattr(part, option, lower)
        return proceed(step)
    finally:
        for part, option, original, _ in lowered:
            setattr(part, option, original)


def _gives_scores(step: Step) -> bool:
    """A tree or a neighbour may hand back the whole numbers that it was fitted to."""
    estimator = step.receiver
    last = estimator.steps[-1][1] if isinstance(getattr(estimator, "steps", None), list) else estimator
    if not module_of(type(last)).startswith(_SMOOTH_ESTIMATORS):
        return False
    is_regressor = any(each.__name__ == "RegressorMixin" for each in type(last).__mro__)
    return step.name in ("predict_proba", "decision_function") or (step.name == "predict" and is_regressor)


def _lowered(option: str, value: Any, seed: int) -> Any:
    """A cheaper value for an option, if it has one. It differs by seed, so that no size rests on it."""
    if option.rpartition("__")[2] in _ROUND_OPTIONS and type(value) is int and value > _FEW_ROUNDS + 1:
        return _FEW_ROUNDS + seed
    if option == "cv" and (value is None or (type(value) is int and value > 2)):
        return 2 + seed
    if option in ("param_grid", "param_distributions") and type(value) is dict:
        first = {name: each[:1] if type(each) is list else each for name, each in value.items()}
        grid = {
            name: [_lowered(name, each[0], seed) or each[0]] if type(each) is list else each
            for name, each in first.items()
        }
        return [grid] * (1 + seed)
    return None


def _depends_on_data(step: Step, who: Identity) -> bool | None:
    if type(getattr(step.receiver, "n_components", 1)) in (float, str) or covers(
        _DATA_DEPENDENT_MODULES, who.module
    ):
        return True
    return False if step.name == "query" and who.module.startswith("sklearn.neighbors") else None


def _mistake(error: Exception) -> str | None:
    return "shape-mismatch" if isinstance(error, ValueError) and _SHAPE_ERRORS.match(str(error)) else None


SUPPORT = Support(
    packages=words("sklearn"),
    refused=words("""
        sklearn.datasets.get_data_home sklearn.datasets.clear_data_home sklearn.utils.parallel
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    harmless=words(
        "load_iris load_wine load_digits load_diabetes load_breast_cancer load_linnerud export_text"
    ),
    rule=_sklearn,
    judges=True,
    settings=words("set_config config_context patch_sklearn"),
    names_its_results=True,
    mistake=_mistake,
    warnings=("A column-vector y was passed",),
    keeps_columns=words("train_test_split shuffle resample"),
    depends_on_data=_depends_on_data,
    keeps_options=words("sklearn"),
    takes_any_labels=True,
    environment={"LOKY_MAX_CPU_COUNT": "1", "JOBLIB_MULTIPROCESSING": "0"},
)
