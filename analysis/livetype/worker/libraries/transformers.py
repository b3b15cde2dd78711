"""transformers. A model is built from its config, with no weights, and nothing is fetched."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from livetype.worker import clock
from livetype.worker.rehearsal.adapter import Declined, Proceed, Step
from livetype.worker.rehearsal.scenarios import Scenario
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

# The bases of all that is loaded from a checkpoint.
_LOADED = words("PushToHubMixin PreTrainedModel ModelOutput")


def _is_layer(step: Step) -> bool:
    made = step.function if isinstance(step.function, type) else type(step.receiver)
    return hasattr(made, "named_parameters")


def _no_stand_in(cls: Any, scenario: Scenario) -> Any:
    raise Declined("its defaults say nothing of the user's")


def _perform(step: Step, proceed: Proceed) -> Any:
    """A model's first layers load much of torch, which is not the call's own time."""
    is_model = isinstance(step.function, type) and hasattr(step.function, "init_weights")
    if not is_model:
        is_config = isinstance(step.function, type) and hasattr(step.function, "model_type")
        if step.op == "call" and not (is_config or isinstance(step.receiver, dict) or _is_layer(step)):
            raise Declined("only configs, models and their outputs are rehearsed")
        return proceed(step)
    if not step.dataless:
        raise Declined("its weights would be real")
    base = import_module("transformers.modeling_utils").PreTrainedModel
    base._initialize_weights = base.initialize_weights = lambda *args, **kwargs: None
    with clock.exempt():
        return proceed(step).eval()


SUPPORT = Support(
    packages=words("transformers.models transformers.modeling_outputs transformers.utils.generic"),
    refused=words("transformers.models.auto"),
    is_framework=True,
    rule=_perform,
    samples={("transformers", name): _no_stand_in for name in _LOADED},
    precedence=3,
    takes_tensors_of="torch",
)
