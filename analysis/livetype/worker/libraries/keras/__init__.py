"""Keras."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.identity import Identity, covers
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_PRETRAINED = words("keras.applications keras.src.applications")


def _without_weights(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if covers(_PRETRAINED, who.module) and who.name != "preprocess_input":
        kwargs["weights"] = None
    return args


SUPPORT = Support(
    packages=words("keras"),
    judges_options=True,
    settings=words("get_custom_objects register_keras_serializable custom_object_scope CustomObjectScope"),
    refused=words("""
        keras.datasets keras.src.datasets keras.src.saving keras.src.export keras.src.distribution
        keras.src.utils.file_utils keras.src.utils.model_visualization keras.src.backend.config
    """),
    is_framework=True,
    precedence=1,
    adapter=f"{__name__}.adapter",
    adapter_serves=words("tensorflow keras"),
    takes_tensors_of="tensorflow",
    outside_parameters=words("weights"),
    defuse=_without_weights,
    keeps_options=words("keras"),
    environment={"KERAS_TORCH_DEVICE": "cpu"},  # On macOS its torch backend would take Metal.
)
