"""Finds modules and their attributes, and tells one that does not exist from one that fails to load."""

from __future__ import annotations

import importlib
from typing import Any

from livetype.worker.rehearsal.policy import Refused


class Missing(Exception):
    """A module, or an attribute of one, does not exist."""


def load(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if getattr(error, "refused", False):
            raise Refused(str(error)) from None
        if error.name and f"{name}.".startswith(f"{error.name}."):
            raise Missing(str(error)) from None
        raise


def attribute(module: Any, name: str) -> Any:
    try:
        return getattr(module, name)
    except AttributeError as error:
        if name not in str(error):  # A lazy import failed on some other name.
            raise
        message = str(error)
    if hasattr(module, "__path__") and not name.startswith("__"):
        submodule = f"{module.__name__}.{name}"
        try:
            return importlib.import_module(submodule)
        except ModuleNotFoundError as error:
            if error.name != submodule or getattr(error, "refused", False):
                raise
    if vars(module).get("__spec__") is None:
        # No import made it: like `torch.ops`, it is filled as the program runs.
        raise AttributeError(message)
    raise Missing(message)
