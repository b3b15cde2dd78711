"""The arrays that the headers of `.npy` and `.npz` files describe."""

from __future__ import annotations

import importlib
import io
import json

from livetype.worker.rehearsal.readers import array_recipe
from livetype.worker.rehearsal.readings import Reading
from livetype.worker.wire import Node, make


def parse_file(reading: Reading) -> Node:
    """For an archive, a dict of its arrays."""
    headers = json.loads(reading.data)
    if isinstance(headers, str):
        return _array(headers)
    return make(
        "dict", *(each for name, text in headers.items() for each in (make("literal", name), _array(text)))
    )


def _array(header: str) -> Node:
    formats, stream = importlib.import_module("numpy.lib.format"), io.BytesIO(header.encode("latin-1"))
    is_first = formats.read_magic(stream) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if is_first else formats.read_array_header_2_0)(stream)
    return array_recipe(dtype.name if dtype.kind in "biufc" else None, shape)
