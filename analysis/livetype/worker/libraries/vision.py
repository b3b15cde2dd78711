"""torchvision and timm. A model is built with no weights, so nothing is downloaded."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.policy_arguments import Refused
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_NO_WEIGHTS = {
    "pretrained": False,
    "pretrained_backbone": False,
    "weights_backbone": None,
    "checkpoint_path": "",
}


def _defuse(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    kwargs.update({name: _NO_WEIGHTS[name] for name in kwargs.keys() & _NO_WEIGHTS.keys()})
    if who.name == "create_model":
        if ":" in str((*args, kwargs.get("model_name"))[0]):
            raise Refused("this model is described on a hub or in a folder")
        return args[:1] if len(args) == 2 else args
    is_builder = who.module.startswith("torchvision.models") and not who.is_method and who.name.islower()
    if not is_builder or not (
        args or "weights" in kwargs or "detection" in who.module or "segment" in who.module
    ):
        return args
    if who.name.startswith(("get_", "list_", "create_")) and who.name != "get_model":
        return args
    weights = kwargs.get("weights")
    if "detection" in who.module or "segmentation" in who.module:
        kwargs["weights_backbone"] = None
    if categories := getattr(weights, "meta", {}).get("categories"):
        kwargs.setdefault("num_classes", len(categories))
    kwargs["weights"] = None
    return args[: who.name == "get_model"]


SUPPORT = Support(
    packages=words("torchvision timm"),
    refused=words("""
        torchvision.datasets torchvision.io torchvision._internally_replaced_utils torchvision.extension
        torchvision.models._api.WeightsEnum.get_state_dict timm.data.dataset timm.data.dataset_factory
        timm.data.loader timm.data.readers timm.models._hub timm.models._helpers timm.utils.distributed
        timm.utils.checkpoint_saver timm.utils.log timm.utils.summary
    """),
    is_framework=True,
    precedence=3,
    takes_tensors_of="torch",
    defuse=_defuse,
    keeps_options=words("torchvision timm"),
)
