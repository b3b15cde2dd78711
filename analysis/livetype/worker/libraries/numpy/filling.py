"""Makes NumPy arrays of made-up data. A large one is a zero-stride view, which takes no memory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import numpy.random  # Loaded lazily by NumPy, but it must be seeded before its first use.

from livetype.worker.rehearsal.adapter import DISTINCT, Declined, echoed

# Elements. Any routine on an array this size takes milliseconds, and the toy data sets are smaller.
LARGE = 200_000


def dataless(dtype: Any, sizes: tuple[int, ...]) -> Any:
    return np.broadcast_to(np.ones((), dtype), sizes)


def filled(dtype: str, sizes: tuple[int, ...], seed: int, filler: str = "", scalar: bool = False) -> Any:
    """An array that most functions accept, and whose counts of labels and of truths differ by seed."""
    try:
        kind = np.dtype(dtype).kind
    except TypeError:
        raise Declined(f"no stand-in of dtype {dtype}") from None
    count = math.prod(sizes)
    if count > LARGE:
        return dataless(dtype, sizes)
    places = np.arange(count).reshape(sizes)
    if filler == "zeros":
        data = places * 0
    elif filler == DISTINCT:
        data = places
    elif constants := [each for each in echoed(filler) if kind in "UO" or type(each) is not str]:
        data = np.resize(np.array(constants, object), sizes)
    elif kind == "b":
        data = places % 2 == 1 if seed % 2 == 0 else places >= 0
    elif kind not in "fc" or filler == "labels":
        data = (places + seed) % (2 if filler == "orderly" else 2 + seed) if sizes else np.array(1 + seed)
    else:
        data = np.random.default_rng(seed).uniform(0.1, 0.9, sizes)
        if len(sizes) > 1 and sizes[-1] == sizes[-2]:  # Symmetric and positive definite.
            data = (data + np.swapaxes(data, -1, -2)) / (4 * sizes[-1] or 1) + np.eye(sizes[-1])
        elif filler == "orderly" and sizes:  # Increasing, and probabilities.
            data = np.sort(data, axis=-1)
            data /= data.sum(axis=-1, keepdims=True)
    array = np.asarray(data).astype(dtype)
    return array[()] if scalar else array
