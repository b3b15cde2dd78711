"""The candidates for each kind of stand-in, and how to build one. A candidate is a small tuple."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from livetype.worker.rehearsal.adapter import ARRAYS, Declined, StandInRequest, adapter_for
from livetype.worker.rehearsal.exactness import DATA_DEPENDENT, GUESSED, MADE_UP, OPAQUE, UNCOUNTED
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.outline import ANY_RANK, outline
from livetype.worker.rehearsal.scenarios import SECOND, Scenario
from livetype.worker.rehearsal.support import all_libraries, combined, support_for, supports_for
from livetype.worker.rehearsal.tables import Tables, tables_among, word
from livetype.worker.wire import Node, make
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


def _tensor_library(packages: frozenset[str]) -> str:
    """The library whose tensors an unknown argument is most likely to be."""
    return next((each.takes_tensors_of for each in supports_for(packages) if each.takes_tensors_of), "")


def _tables(node: Node) -> Tables:
    found = tables_among(outline(node).packages)
    if found is None:
        raise Declined("its library has no stand-ins for tables")
    return found


def candidates(node: Node, packages: frozenset[str]) -> list[Candidate]:
    """What to try for an open stand-in, likeliest first. `packages` are those of the whole question."""
    if node.op == "tensor":
        library, dtype, dims, _ = node.parts
        return _tensors(library, dtype, None if dims is None or ANY_RANK in dims else len(dims))
    if node.op == "many":
        return [("length", "size"), ("length", "small")]
    if node.op in ("frame", "series"):
        return _tables(node).candidates(node.op, node.parts[1] if node.op == "series" else "", node.parts[2])
    if node.op == "unknown":
        return _anything(packages)
    path = outline(node.parts[0]).path
    package, name = path.partition(".")[0], path.rpartition(".")[2]
    if library := combined().tensor_classes.get(f"{package}.{name}", ""):
        return _tensors(library, None, None)
    tables = support_for(package).tables
    if tables is not None and name in tables.classes:
        return tables.candidates(tables.classes[name], "", False)
    return _SCALARS.get(path, [("sample",)])


def _anything(packages: frozenset[str]) -> list[Candidate]:
    library = _tensor_library(packages)
    dtypes = adapter_for(library).dtypes if library else ()

    def tensor(rank: int, place: int = 0) -> list[Candidate]:
        return [("tensor", library, dtypes[place], rank)] if library else []

    third = tensor(3, 2 if library == ARRAYS else 0)  # Only NumPy has two common floats.
    found = [*tensor(2), _INTS[0], *tensor(1, 1), *third, ("float",), _TEXTS[0], ("shape",), *tensor(1)]
    found += [*tensor(4), *tensor(2, 1), *_INTS[1:], *tensor(1, -1), *_LISTS]
    for name, support in all_libraries().items():
        if support.tables is not None and name in packages:
            found.append(("table", name, support.tables.candidates("frame", "", False)[0]))
    return found + [("tensors", *each[1:]) for each in tensor(2)]


def _tensors(library: str, dtype: str | None, rank: int | None) -> list[Candidate]:
    dtypes = adapter_for(library).dtypes
    found = [
        ("tensor", library, dtype or dtypes[min(place, len(dtypes) - 1)], likely if rank is None else rank)
        for likely, place in _RANKS_AND_DTYPES
    ]
    return list(dict.fromkeys(found))


def with_another_dtype(candidate: Candidate) -> Candidate:
    kind, library, dtype, rank = candidate
    return kind, library, next(each for each in adapter_for(library).dtypes if each != dtype), rank


def build(node: Node, candidate: Candidate, scenario: Scenario) -> tuple[Any, int]:
    """The value for any candidate but `sample`, `length` and `omitted`, and its uncertainty."""
    kind = candidate[0]
    uncertainty = MADE_UP | (GUESSED | UNCOUNTED if node.op == "unknown" else 0)
    if kind == "tensor":
        return _tensor(node, candidate, scenario), uncertainty
    if kind == "tensors":
        return [_tensor(node, candidate, scenario) for _ in range(2 + scenario.index)], uncertainty
    if kind in ("frame", "series"):
        known = node.parts[1] if node.op == "frame" else ()
        return _tables(node).build(candidate, known, scenario), uncertainty | UNCOUNTED
    if kind == "table":
        return _tables(make("import", candidate[1])).build(
            candidate[2], (), scenario
        ), uncertainty | UNCOUNTED
    if kind == "list":
        items = [scalar((candidate[1], "word"), scenario)] * scenario.size(None)
        return items, uncertainty | GUESSED | UNCOUNTED
    return scalar(candidate, scenario), uncertainty | (UNCOUNTED if kind == "text" else 0)


def scalar(candidate: Candidate, scenario: Scenario) -> Any:
    kind, second = candidate[0], scenario.index == SECOND
    if kind == "int":
        return (
            scenario.size(None) if candidate[1] == "size" else second + (0 if candidate[1] == "axis" else 2)
        )
    if kind == "text":
        texts = {
            "word": word(scenario),
            "number": "1" + "2" * second,
            "date": f"2020-01-0{1 + second}",
        }
        return texts[candidate[1]]
    if kind == "shape":
        return (2 + second,) * (2 + second)
    return candidate[1] if kind == "bool" else 0.25 + 0.125 * scenario.index


def _tensor(node: Node, candidate: Candidate, scenario: Scenario) -> Any:
    _, library, dtype, rank = candidate
    stated, dims, flavour = node.parts[1:] if node.op == "tensor" else (None, None, "")
    dims = (ANY_RANK,) if dims is None else dims
    if ANY_RANK in dims:
        place = dims.index(ANY_RANK)
        if rank < len(dims) - 1:
            raise Declined("the rank is too low")
        dims = (*dims[:place], *[None] * (rank + 1 - len(dims)), *dims[place + 1 :])
    sizes = tuple(
        dim if isinstance(dim, int) else scenario.size(dim, axis, len(dims)) for axis, dim in enumerate(dims)
    )
    request = StandInRequest(stated or dtype, sizes, dims, flavour, scenario.index, scenario.filler)
    return adapter_for(library).stand_in(request)


def sample_array(scenario: Scenario, *sizes: int, dtype: str = "float64") -> Any:
    request = StandInRequest(dtype, sizes, sizes, "", scenario.index)
    return adapter_for(ARRAYS).stand_in(request)


def sample(cls: type, scenario: Scenario, construct: Callable[[], Any]) -> tuple[Any, int]:
    """Some instance of a class, and its uncertainty. `construct` calls the class with no arguments."""
    if cls is float:
        return scalar(("float",), scenario), MADE_UP
    for base in cls.__mro__:
        maker = combined().samples.get((module_of(base).partition(".")[0], base.__name__))
        if maker is not None:
            value = maker(cls, scenario)
            if isinstance(value, cls):
                is_typical = module_of(base) in combined().value_modules and base is not tuple
                return value, DATA_DEPENDENT if is_typical else OPAQUE
    return construct(), OPAQUE
