"""Tries a step with some of its tensors on another device. The meta device plays the accelerator."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from livetype.worker.libraries.torch.hollow import fake_mode
from livetype.worker.rehearsal.adapter import Declined, Mistake, Proceed, Step
from livetype.worker.rehearsal.frameworks import leaves, map_leaves

_MIXED = "expected all tensors to be on the same device"
# Fake mode lets these take weights from another device, and the real kernels do not.
_UNCHECKED = ("convolution", "embedding")


def perform_apart(step: Step, proceed: Proceed) -> Any:
    try:
        with _DeviceChecker():
            return proceed(step)
    except Mistake:
        raise
    except Exception as error:  # Library code.
        if isinstance(error, TypeError) and "meta device" in str(error):
            raise Mistake(
                "device-mismatch", str(error).replace("meta device type", "an accelerator's")
            ) from None
        raise Declined("it needs data, which the device that stands in lacks") from None


class _DeviceChecker(TorchDispatchMode):  # type: ignore[misc]
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = (args, kwargs or {})
        devices = {each.device for each in leaves(given) if isinstance(each, torch.Tensor)}
        if len(devices) > 1:
            _check(func, given)
            given = map_leaves(lambda each: _twin(each, "meta"), given)
        return func(*given[0], **given[1])


def _twin(value: Any, device: str | None = None) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return torch.empty(value.shape, dtype=value.dtype, device=device or value.device)


def _check(func: Any, given: Any) -> None:
    is_mixed = func.overloadpacket.__name__ in _UNCHECKED
    try:
        with fake_mode():
            args, kwargs = map_leaves(_twin, given)
            func(*args, **kwargs)
    except RuntimeError as error:
        is_mixed |= "device" in str(error).lower() and "meta" in str(error) and "cpu" in str(error)
    if is_mixed:
        raise Mistake("device-mismatch", _MIXED)
