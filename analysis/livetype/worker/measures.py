"""Read the dtype, shape and columns of a recorded program's values, and nothing of what they hold.

Only a library's own accessors are used, never those of a subclass. Imports no library.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

Read = Callable[[str], Any]
Measure = Callable[[Any], "dict[str, Any]"]

# A frame with more columns than this has data for their names.
_MAX_COLUMNS = 300
# Beside `columns`, what the value itself tells of where they came from: query, pivot, keyed, or nothing.
EVIDENCE = "evidence"


def measure_for(bases: Sequence[tuple[str, str, Mapping[str, Any]]]) -> Measure | None:
    """`bases` gives the module, name and namespace of each class in the order of resolution."""
    for module, name, _ in bases:
        library = _PACKAGES.get(package := module.partition(".")[0], package)
        if (library, name) in _MEASURES:
            own = [names for home, _, names in bases if home.partition(".")[0] in (package, library)]
            accessors = {key: names[key] for names in reversed(own) for key in _ACCESSORS if key in names}
            is_own_class = bases[0][0].partition(".")[0] in (package, library)
            return partial(_measure, _MEASURES[library, name], library, accessors, is_own_class)
    return None


def attribute_tables(bases: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    """The attributes in which a class keeps dicts of further attributes."""
    return ("_parameters", "_buffers", "_modules") if ("torch.nn.modules.module", "Module") in bases else ()


def _measure(
    measure: Callable[[Read, str], dict[str, Any]],
    library: str,
    accessors: dict[str, Any],
    is_own_class: bool,
    value: Any,
) -> dict[str, Any]:
    def read(name: str) -> Any:
        return getattr(value, name) if is_own_class else accessors[name].__get__(value)

    # Elsewhere the accessors are written in Python, and would call what a subclass overrides.
    return measure(read, library) if is_own_class or library in ("numpy", "torch") else {}


def _array(read: Read, library: str) -> dict[str, Any]:
    dtype, shape = read("dtype"), read("shape")
    found: dict[str, Any] = {"array": library, "dtype": _dtype_name(dtype)}
    if getattr(shape, "rank", 0) is not None:
        found["shape"] = [size if type(size) is int else None for size in shape]
    if names := getattr(dtype, "names", None):
        found["columns"] = {name: _dtype_name(dtype[name]) for name in names[:_MAX_COLUMNS]}
    return found


def _torch_tensor(read: Read, library: str) -> dict[str, Any]:
    native = sys.modules["torch"]._C
    with native.DisableTorchFunction():  # Subclasses and modes would be told of each read.
        if native._get_tracing_state() or read("is_nested"):  # Sizes would join the graph, or do not exist.
            return {"array": library, "dtype": _dtype_name(read("dtype"))}
        return _array(read, library)


def _frame(read: Read, library: str) -> dict[str, Any]:
    labels = read("columns")
    found: dict[str, Any] = {"shape": list(read("shape"))}
    if len(labels) <= _MAX_COLUMNS and all(type(label) is str for label in labels):
        found["columns"] = dict(zip(labels, map(_dtype_name, read("dtypes"))))
        # A pivot names the axis after the column whose cells it took. A table of records has no row labels.
        is_keyed = library == "pandas" and read("index").dtype.kind not in "iuM"
        found[EVIDENCE] = "pivot" if getattr(labels, "name", None) is not None else "keyed" * is_keyed
    return found


def _series(read: Read, library: str) -> dict[str, Any]:
    return {"dtype": _dtype_name(read("dtype")), "shape": list(read("shape"))}


def _row(read: Read, library: str) -> dict[str, Any]:
    return {"columns": dict.fromkeys(read("keys")()[:_MAX_COLUMNS], ""), EVIDENCE: "query"}


def _dtype_name(dtype: Any) -> str:
    """Never with its arguments, which may list categories or fields."""
    name = getattr(dtype, "name", None)
    text = name if type(name) is str else str(dtype)
    return text.partition("(")[0].partition("<")[0].removeprefix("torch.")


_ACCESSORS = ("dtype", "shape", "is_nested")
_PACKAGES = {"jaxlib": "jax"}
_MEASURES = {
    ("numpy", "ndarray"): _array,
    ("torch", "Tensor"): _torch_tensor,
    ("jax", "ArrayImpl"): _array,
    ("jax", "Tracer"): _array,
    ("tensorflow", "Tensor"): _array,
    ("tensorflow", "Variable"): _array,
    ("keras", "KerasTensor"): _array,
    ("keras", "Variable"): _array,
    ("pandas", "DataFrame"): _frame,
    ("pandas", "Series"): _series,
    ("polars", "DataFrame"): _frame,
    ("polars", "Series"): _series,
    ("sqlite3", "Row"): _row,
}
