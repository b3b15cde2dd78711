"""NumPy for rehearsal. It has no data-less mode: small arrays are real, large ones are zero-stride views."""

from __future__ import annotations

import functools
import re
import zlib
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from livetype.worker.libraries.numpy.filling import LARGE, filled
from livetype.worker.libraries.numpy.scaling import perform_scaled
from livetype.worker.rehearsal.adapter import SCALAR, Adapter, Proceed, StandInRequest, Step, TensorView
from livetype.worker.rehearsal.frameworks import IdentitySet

_SCORES = "scores"
# Hashing this many bytes takes a few microseconds. Larger arrays are seen to change only by name.
_MAX_HASHED_BYTES = 32_768
_SHAPE_ERRORS = re.compile(
    r"could not be broadcast|could not broadcast input|non-broadcastable output|mismatch in its core dim"
    r"|shapes .* not aligned|all the input array|all input arrays must have the same shape"
    r"|cannot reshape array|is out of bounds for array of dimension|axes don't match array"
    r"|cannot select an axis to squeeze|array split does not result|shape mismatch|too many indices for"
    r"|does not have enough dimensions|must be square|boolean index did not match"
)


class NumpyAdapter(Adapter):
    library = "numpy"
    is_dataless = False
    dtypes = ("float64", "int64", "float32", "bool")
    every_dtype = ("float64", "int64", "bool", "uint8", "complex128", "str", "object", "datetime64[D]")

    def __init__(self) -> None:
        self._scores = IdentitySet()

    def view(self, value: Any) -> TensorView | None:
        if isinstance(value, np.ndarray):
            is_scores = value in self._scores or value.base in self._scores
            return TensorView(_name(value.dtype, value.dtype.type), value.shape, _SCORES * is_scores)
        if isinstance(value, (np.number, np.bool_)):
            return TensorView(_name(value.dtype, value.dtype.type), (), SCALAR)
        return None

    def stand_in(self, request: StandInRequest) -> Any:
        if request.flavour != _SCORES:
            return filled(
                request.dtype, request.sizes, request.seed, request.filler, request.flavour == SCALAR
            )
        scores = filled(
            request.dtype if request.dtype.startswith("float") else "float64",
            request.sizes,
            request.seed,
            request.filler * (request.filler == "orderly"),
        )
        self._scores.add(scores)
        return scores

    def has_data(self, tensor: Any) -> bool:
        return bool(tensor.size <= LARGE)

    def can_stand_in(self, tensor: Any) -> bool:
        is_plain = type(tensor) is np.ndarray or isinstance(tensor, np.generic)
        return is_plain and tensor.dtype.kind in "biufc"

    def perform(self, step: Step, proceed: Proceed) -> Any:
        result = perform_scaled(step, proceed)
        if step.op == "operator" and result is step.receiver:
            self._scores.discard(result)
        elif step.gives_scores and type(result) is np.ndarray and result.dtype.kind == "f":
            self._scores.add(result)
        return result

    def items(self, iterable: Any) -> Sequence[Any] | None:
        if isinstance(iterable, np.ndarray) and iterable.ndim and iterable.dtype.kind != "O":
            return list(iterable[:2])
        return None

    def state(self, value: Any) -> Hashable | None:
        if not isinstance(value, np.ndarray):
            return None
        data = zlib.crc32(value.tobytes()) if value.nbytes <= _MAX_HASHED_BYTES else 0
        return value.shape, value.dtype.str, data

    def mistake(self, error: Exception, step: Step) -> str | None:
        # pandas and SciPy pass on the same errors about arrays that they made from the data.
        is_numpys = step.package == "numpy"
        return "shape-mismatch" if is_numpys and _SHAPE_ERRORS.search(str(error)) else None


@functools.lru_cache
def _name(dtype: Any, _scalar: type) -> str:
    """Equal dtypes can differ in their scalar class, and so in name."""
    return str(dtype.name)  # NumPy works it out afresh each time, slowly.


ADAPTER = NumpyAdapter()
