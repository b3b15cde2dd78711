"""The candidates for each kind of stand-in, and how to build one. A candidate is a small tuple."""

from __future__ import annotations

import io
from collections.abc import Callable
from importlib import import_module
from typing import Any

from livetype.worker.rehearsal import frames
from livetype.worker.rehearsal.exactness import DATA_DEPENDENT, GUESSED, MADE_UP, OPAQUE, UNCOUNTED
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.outline import ANY_RANK, outline
from livetype.worker.rehearsal.worlds import SECOND, Scenario
from livetype.worker.tensors.adapter import Declined, StandInRequest, adapter_for
from livetype.worker.wire import Node
from livetype.worker.words import words

Candidate = tuple[Any, ...]

OMITTED: Candidate = ("omitted",)  # A keyword argument is left to its default.
# Leaving out one of these alters no shape or dtype.
COSMETIC = words("""
    activation name device label color title verbose seed random_state
""")

# Ranks, each with the place of its dtype in `Adapter.dtypes`. The first few differ in both.
_RANKS_AND_DTYPES = ((2, 0), (1, 2), (3, 1), (2, 2), (1, 1), (1, 0), (3, 0), (4, 0), (2, 1), (1, -1), (0, 0))
_INTS: list[Candidate] = [("int", "small"), ("int", "size"), ("int", "axis")]
_TEXTS: list[Candidate] = [("text", "word"), ("text", "number"), ("text", "date")]
_LISTS: list[Candidate] = [("list", "float"), ("list", "int"), ("list", "text")]
_SCALARS: dict[str, list[Candidate]] = {
    "builtins.int": _INTS,
    "builtins.bool": [("bool", True), ("bool", False)],
    "builtins.str": _TEXTS,
    "builtins.list": _LISTS,
}
_TENSOR_CLASSES = {
    "ndarray": ("numpy",),
    "Tensor": ("torch", "tensorflow"),
    "EagerTensor": ("tensorflow",),
    "Array": ("jax", "jaxlib"),
    "ArrayImpl": ("jaxlib",),
}


def _tensor_library(packages: frozenset[str]) -> str:
    """The library whose tensors an unknown argument is most likely to be."""
    for library, callers in (("torch", {"torch"}), ("tensorflow", {"tensorflow", "keras"})):
        if callers & packages:
            return library
    if packages & {"jax", "flax", "optax"}:
        return "jax"
    uses_arrays = {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "cv2", "xarray", "PIL"} & packages
    return "numpy" if uses_arrays else ""


def candidates(node: Node, packages: frozenset[str]) -> list[Candidate]:
    """What to try for an open stand-in, likeliest first. `packages` are those of the whole question."""
    if node.op == "tensor":
        library, dtype, dims, _ = node.parts
        return _tensors(library, dtype, None if dims is None or ANY_RANK in dims else len(dims))
    if node.op == "many":
        return [("length", "size"), ("length", "small")]
    if node.op in ("frame", "series"):
        return frames.candidates(node.op, node.parts[1] if node.op == "series" else "")
    if node.op == "unknown":
        return _anything(packages)
    path = outline(node.parts[0]).path
    package, name = path.partition(".")[0], path.rpartition(".")[2]
    if package in _TENSOR_CLASSES.get(name, ()):
        return _tensors("jax" if package == "jaxlib" else package, None, None)
    if package == "pandas" and name in ("DataFrame", "Series"):
        return frames.candidates("frame" if name == "DataFrame" else "series", "")
    return _SCALARS.get(path, [("sample",)])


def _anything(packages: frozenset[str]) -> list[Candidate]:
    library = _tensor_library(packages)
    dtypes = adapter_for(library).dtypes if library else ()

    def tensor(rank: int, place: int = 0) -> list[Candidate]:
        return [("tensor", library, dtypes[place], rank)] if library else []

    third = tensor(3, 2 if library == "numpy" else 0)  # Only NumPy has two common floats.
    found = [*tensor(2), _INTS[0], *tensor(1, 1), *third, ("float",), _TEXTS[0], ("shape",), *tensor(1)]
    found += [*tensor(4), *tensor(2, 1), *_INTS[1:], *tensor(1, -1), *_LISTS]
    found += frames.candidates("frame", "")[:1] if "pandas" in packages else []
    return found + [("tensors", *each[1:]) for each in tensor(2)]


def _tensors(library: str, dtype: str | None, rank: int | None) -> list[Candidate]:
    dtypes = adapter_for(library).dtypes
    found = [
        ("tensor", library, dtype or dtypes[min(place, len(dtypes) - 1)], likely if rank is None else rank)
        for likely, place in _RANKS_AND_DTYPES
    ]
    return list(dict.fromkeys(found))


def build(node: Node, candidate: Candidate, world: Scenario) -> tuple[Any, int]:
    """The value for any candidate but `sample`, `length` and `omitted`, and its doubts."""
    kind = candidate[0]
    doubts = MADE_UP | (GUESSED | UNCOUNTED if node.op == "unknown" else 0)
    if kind == "tensor":
        return _tensor(node, candidate, world), doubts
    if kind == "tensors":
        return [_tensor(node, candidate, world) for _ in range(2 + world.index)], doubts
    if kind in ("frame", "series"):
        known = node.parts[1] if node.op == "frame" else ()
        return frames.build(candidate, known, world), doubts | UNCOUNTED
    if kind == "list":
        items = [scalar((candidate[1], "word"), world)] * world.size(None)
        return items, doubts | GUESSED | UNCOUNTED
    return scalar(candidate, world), doubts | (UNCOUNTED if kind == "text" else 0)


def scalar(candidate: Candidate, world: Scenario) -> Any:
    kind, second = candidate[0], world.index == SECOND
    if kind == "int":
        return world.size(None) if candidate[1] == "size" else second + (0 if candidate[1] == "axis" else 2)
    if kind == "text":
        spellings = {
            "word": frames.word(world),
            "number": "1" + "2" * second,
            "date": f"2020-01-0{1 + second}",
        }
        return spellings[candidate[1]]
    if kind == "shape":
        return (2 + second,) * (2 + second)
    return candidate[1] if kind == "bool" else 0.25 + 0.125 * world.index


def _tensor(node: Node, candidate: Candidate, world: Scenario) -> Any:
    _, library, dtype, rank = candidate
    dims, flavour = node.parts[2:] if node.op == "tensor" else (None, "")
    dims = (ANY_RANK,) if dims is None else dims
    if ANY_RANK in dims:
        place = dims.index(ANY_RANK)
        if rank < len(dims) - 1:
            raise Declined("the rank is too low")
        dims = (*dims[:place], *[None] * (rank + 1 - len(dims)), *dims[place + 1 :])
    sizes = tuple(
        dim if isinstance(dim, int) else world.size(dim, axis, len(dims)) for axis, dim in enumerate(dims)
    )
    request = StandInRequest(dtype, sizes, dims, flavour, world.index, world.filler)
    return adapter_for(library).stand_in(request)


def _array(world: Scenario, *sizes: int, dtype: str = "float64") -> Any:
    request = StandInRequest(dtype, sizes, sizes, "", world.index)
    return adapter_for("numpy").stand_in(request)


def _element() -> Any:
    return import_module("lxml.etree").fromstring(_MARKUP)


# All instances of a class from these behave alike.
_VALUE_MODULES = frozenset({"builtins", "datetime", "decimal", "fractions", "pathlib", "numpy"})
_MARKUP = f"<{frames.MARK}><{frames.MARK}>{frames.MARK}</{frames.MARK}></{frames.MARK}>"

# How to make an instance of a class that needs arguments, by package and name of the class or a base.
_SAMPLES: dict[tuple[str, str], Callable[[Any, Scenario], Any]] = {
    ("builtins", "bytes"): lambda cls, world: frames.word(world).encode(),
    ("builtins", "complex"): lambda cls, world: complex(1, 1 + world.index),
    ("builtins", "range"): lambda cls, world: range(world.size(None)),
    ("builtins", "tuple"): lambda cls, world: cls((2, 3, 4)[: 2 + world.index]),
    ("datetime", "date"): lambda cls, world: cls(2020, 1, 1 + world.index),
    ("datetime", "timedelta"): lambda cls, world: cls(days=1 + world.index),
    ("decimal", "Decimal"): lambda cls, world: cls(1 + world.index),
    ("fractions", "Fraction"): lambda cls, world: cls(1, 2 + world.index),
    ("pathlib", "PurePath"): lambda cls, world: cls(frames.word(world)),
    ("numpy", "generic"): lambda cls, world: cls(1 + world.index),
    ("pandas", "Index"): lambda cls, world: cls(_array(world, world.size(None), dtype="int64")),
    ("scipy", "_spbase"): lambda cls, world: cls(_array(world, world.size(None), world.size(None))),
    ("xarray", "DataArray"): lambda cls, world: cls(_array(world, world.size(None)), dims=frames.MARK),
    ("networkx", "Graph"): lambda cls, world: cls([(0, 1), (1, 2), (2, 3 * world.index)]),
    ("PIL", "Image"): lambda cls, world: import_module("PIL.Image").new("RGB", (world.size(None),) * 2),
    ("h5py", "File"): lambda cls, world: cls(io.BytesIO(), "w"),
    ("lxml", "HtmlElement"): lambda cls, world: import_module("lxml.html").fromstring(_MARKUP),
    ("lxml", "_Element"): lambda cls, world: _element(),
    ("lxml", "_ElementTree"): lambda cls, world: _element().getroottree(),
    ("matplotlib", "Axes"): lambda cls, world: import_module("matplotlib.figure").Figure().add_subplot(),
    ("sympy", "Expr"): lambda cls, world: import_module("sympy").Symbol(frames.MARK) + 1,
}


def sample(cls: type, world: Scenario, construct: Callable[[], Any]) -> tuple[Any, int]:
    """Some instance of a class, and its doubts. `construct` calls the class with no arguments."""
    if cls is float:
        return scalar(("float",), world), MADE_UP
    for base in cls.__mro__:
        make = _SAMPLES.get((module_of(base).partition(".")[0], base.__name__))
        if make is not None:
            value = make(cls, world)
            if isinstance(value, cls):
                is_typical = module_of(base) in _VALUE_MODULES and base is not tuple
                return value, DATA_DEPENDENT if is_typical else OPAQUE
    return construct(), OPAQUE
