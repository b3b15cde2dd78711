"""h5py."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence
from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.readers import instance_recipe
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node
from livetype.worker.words import words


def _h5py(step: Step, proceed: Proceed) -> Any:
    """A file holds what the program, or someone else, put there by ways that a recipe does not record."""
    h5py = sys.modules["h5py"]
    is_look_up = step.name == "getitem" and isinstance(step.receiver, h5py.Group)
    if not is_look_up or type(step.args[1]) is not str or step.args[1] in step.receiver:
        return proceed(step)
    step.guessed = True
    scratch = h5py.File(io.BytesIO(), "w")
    group = scratch.create_group(MARK)
    step.others = (group,)
    return scratch.create_dataset(MARK + "_data", (4, 4), "float64")


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    return instance_recipe("h5py", "File") if path == "h5py.File" else None


SUPPORT = Support(
    packages=words("h5py"),
    refused=words("h5py.ExternalLink h5py.VirtualSource h5py.run_tests"),
    path_is_not_a_file=words("h5py"),
    rule=_h5py,
    samples={("h5py", "File"): lambda cls, scenario: cls(io.BytesIO(), "w")},
    reader=_read,
    plain_mappings=words("h5py"),
)
