"""Read a recording's lines into plain data. Nothing in them is trusted, and nothing is imported or run."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from livetype.recorder.layout import CLASSES
from livetype.recorder.places import StatementId

T = TypeVar("T")

# The recorder writes a few hundred kilobytes for a large file, and nests four deep.
MAX_FILE_SIZE = 32 * 1024 * 1024
_MAX_DEPTH = 8


@dataclass(frozen=True, slots=True)
class Seen:
    """One value. A part that is None is one of which nothing was noted."""

    cls: str  # `module:qualname`, or `path.py:qualname` in the project.
    identity: str = ""  # Which class, function or module it is.
    array: str = ""  # The library, if it is a tensor.
    dtype: str | None = None
    shape: tuple[int | None, ...] | None = None
    columns: tuple[tuple[str, str], ...] | None = None
    has_other_columns: bool = False  # Whose names were not kept.
    items: tuple[Seen | None, ...] | None = None
    fields: tuple[str, ...] = ()
    entries: tuple[tuple[str, Seen | None], ...] | None = None
    keys: tuple[Seen, ...] | None = None  # Of a mapping's other entries.
    elements: tuple[Seen, ...] | None = None
    attributes: tuple[tuple[str, Seen], ...] = ()
    is_of_other_self: bool = False  # A tensor in another object's method than the place's first sample.


@dataclass(frozen=True, slots=True)
class Sample:
    place: StatementId
    values: dict[str, Seen]
    afresh: bool  # It replaces the place's earlier samples.
    elapsed: int  # Seconds since the run began.


@dataclass(slots=True)
class SeenClass:
    bases: tuple[str, ...] = ()
    nest: str = ""
    members: set[str] = field(default_factory=set)
    attributes: dict[str, list[Seen]] = field(default_factory=dict)


def read_samples(path: Path, notice: Callable[[str], None]) -> list[Sample]:
    return list(read_lines(path, _sample, notice))


def read_file_name(path: Path, notice: Callable[[str], None]) -> str | None:
    """Which file its samples are of."""
    return next(read_lines(path, lambda line: project_path(line["file"]), notice), None)


def read_classes(folder: Path, notice: Callable[[str], None]) -> dict[str, SeenClass]:
    classes: dict[str, SeenClass] = {}
    for name, line in read_lines(folder / CLASSES, _class_line, notice):
        known = classes.setdefault(name, SeenClass())
        known.bases, known.nest = line.bases or known.bases, line.nest or known.nest
        known.members |= line.members
        for attribute, (seen,) in line.attributes.items():
            if seen not in (earlier := known.attributes.setdefault(attribute, [])):
                earlier.append(seen)
    return classes


def read_lines(path: Path, convert: Callable[[Any], T], notice: Callable[[str], None]) -> Iterator[T]:
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            notice(f"{path} is skipped: it is larger than {MAX_FILE_SIZE >> 20} MB.")
            return
        *lines, unfinished = path.read_bytes().split(b"\n")  # It may be on its way, or cut by a kill.
    except FileNotFoundError:
        return
    except OSError as error:
        notice(f"{path} is skipped: {error.strerror}.")
        return
    is_damaged = unfinished[:1] not in (b"", b"{")
    for line in lines:
        try:
            yield convert(json.loads(line))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            is_damaged = True
    if is_damaged:
        notice(f"The recording in {path.parent} is damaged. What cannot be read of it is skipped.")


def _sample(line: Any) -> Sample:
    scope, statement, previous = (typed(line[key], str) for key in ("scope", "statement", "previous"))
    place = StatementId(scope, statement, typed(line["twin"], int), typed(line["twins"], int), previous)
    values = {name: _seen(each) for name, each in line["values"].items()}
    if line.get("other_self") is True:
        values |= {name: replace(each, is_of_other_self=True) for name, each in values.items() if each.array}
    return Sample(place, values, line.get("afresh") is True, typed(line.get("elapsed", 0), int))


def _class_line(line: Any) -> tuple[str, SeenClass]:
    attributes = {_name(name): [_seen(each)] for name, each in line.get("attributes", {}).items()}
    bases, members = _names(line.get("bases", [])), set(_names(line.get("members", [])))
    return _name(line["class"]), SeenClass(bases, _name(line.get("nest", "")), members, attributes)


def _seen(given: Any, depth: int = 0) -> Seen:
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")

    def inner(part: Any) -> Seen:
        return _seen(part, depth + 1)

    def optional(part: Any) -> Seen | None:
        return None if part is None else inner(part)

    def listed(key: str, convert: Callable[[Any], T]) -> tuple[T, ...] | None:
        return tuple(map(convert, typed(given[key], list))) if key in given else None

    def named(key: str, convert: Callable[[Any], T]) -> tuple[tuple[str, T], ...] | None:
        return tuple((name, convert(each)) for name, each in given[key].items()) if key in given else None

    return Seen(
        cls=_name(given["class"]),
        identity=_name(given.get("is", "")),
        array=_name(given.get("array", "")),
        dtype=_name(given["dtype"]) if "dtype" in given else None,
        shape=listed("shape", lambda size: None if size is None else typed(size, int)),
        columns=named("some_columns" if "some_columns" in given else "columns", _name),
        has_other_columns="some_columns" in given,
        items=listed("items", optional),
        fields=listed("fields", _name) or (),
        entries=named("entries", optional),
        keys=listed("keys", inner),
        elements=listed("elements", inner),
        attributes=named("attributes", inner) or (),
    )


def typed(value: object, kind: type[T]) -> T:
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}")
    return value


def project_path(value: object) -> str:
    path = PurePosixPath(text := typed(value, str))
    if path.is_absolute() or ".." in path.parts or not path.name or "\0" in text:
        raise ValueError("not in the project")
    return text


def _name(value: object) -> str:
    if not (name := typed(value, str)).isprintable():
        raise ValueError("not a name")
    return name


def _names(values: object) -> tuple[str, ...]:
    return tuple(map(_name, typed(values, list)))
