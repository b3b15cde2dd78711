"""NumPy."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from livetype.worker.libraries.numpy import files
from livetype.worker.rehearsal.adapter import Step
from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.readers import array_recipe
from livetype.worker.rehearsal.support import Support
from livetype.worker.wire import Node
from livetype.worker.words import words


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    name = path.rpartition(".")[2]
    if name in ("loadtxt", "genfromtxt", "fromfile"):
        is_plain = len(args) <= 1 and not keywords.keys() & {"dtype", "names"}
        return array_recipe("float64" if is_plain else None, (None,) if name == "fromfile" else None)
    is_archive = any(text.endswith(".npz") for each in args[:1] for text in outline(each).strings)
    return array_recipe(None, None) if name == "load" and not is_archive else None


def _take_entropy_from(entropy: Callable[[int], int]) -> None:
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].bit_generator.randbits = entropy


def _depends_on_data(step: Step, who: Identity) -> bool | None:
    """A mask for an array is a stand-in, whose count differs between scenarios anyway."""
    return False if step.name == "getitem" else None


def _record_fields(value: Any) -> Iterable[str]:
    return value.dtype.names or () if type(value).__name__ in ("recarray", "record") else ()


def _weight(value: Any) -> int:
    return int(value.nbytes) if type(value).__name__ == "ndarray" and 0 not in value.strides else 0


SUPPORT = Support(
    packages=words("numpy ml_dtypes"),
    refused=words("""
        numpy.memmap numpy.ctypeslib numpy.f2py numpy.distutils numpy.testing numpy.lib.format
        numpy.lib.npyio numpy.lib._datasource numpy.lib.stride_tricks.as_strided numpy.info numpy.test
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    precedence=9,
    judges=True,
    adapter=f"{__name__}.adapter",
    adapter_serves=None,  # Any package may give an array.
    tensor_class="ndarray",
    tensor_classes={"numpy.ndarray": "numpy"},
    random_modules=words("numpy.random"),
    take_entropy_from=_take_entropy_from,
    samples={("numpy", "generic"): lambda cls, scenario: cls(1 + scenario.index)},
    value_modules=words("numpy"),
    reader=_read,
    parse_file=files.parse_file,
    depends_on_data=_depends_on_data,
    state_is_hidden=words("numpy.random"),
    families=words("generic dtype"),
    unlisted_members=_record_fields,
    weight=_weight,
)
