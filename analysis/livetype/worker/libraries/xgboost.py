"""XGBoost, on one thread and for a few rounds."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.policy_arguments import Refused
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_FEW_ROUNDS = 2


def _xgboost(step: Step, proceed: Proceed) -> Any:
    if step.op != "call":
        return proceed(step)
    if step.name.endswith("DMatrix") and isinstance((*step.args, step.kwargs.get("data"))[0], str):
        raise Refused("it was given a file")
    if step.name in ("train", "cv") and step.receiver is None:
        step.invented = step.data_dependent = True
        step.args = (*step.args[:2], _FEW_ROUNDS, *step.args[3:]) if len(step.args) > 2 else step.args
        step.kwargs |= {} if len(step.args) > 2 else {"num_boost_round": _FEW_ROUNDS}
    if step.name != "fit" or not hasattr(step.receiver, "n_estimators"):
        return proceed(step)
    model = step.receiver
    rounds, model.n_estimators, step.invented = model.n_estimators, _FEW_ROUNDS + step.seed, True
    try:
        return proceed(step)
    finally:
        model.n_estimators = rounds


SUPPORT = Support(
    packages=words("xgboost"),
    refused=words("""
        xgboost.dask xgboost.spark xgboost.collective xgboost.tracker xgboost.federated xgboost.testing
        xgboost.config xgboost.callback.TrainingCheckPoint xgboost.core.ExtMemQuantileDMatrix
    """),
    outside_parameters=words("model_file fmap fout cache_prefix xgb_model"),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    rule=_xgboost,
    keeps_options=words("xgboost"),
    takes_any_labels=True,
)
