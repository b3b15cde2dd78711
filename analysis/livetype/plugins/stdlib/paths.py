"""Works out the texts of paths, and remembers which file was opened. Touches no file."""

from __future__ import annotations

import os.path
from collections.abc import Callable
from pathlib import PurePath

from livetype.interp import heap
from livetype.interp.hooks import Model
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import declared
from livetype.types.arguments import Arguments
from livetype.values import paths
from livetype.values.kinds import UNKNOWN, Class, FileContents, Instance, SpeltPath, Value, text_of

_FILE = "the file"  # That an object reads from.
WORKING_FOLDER = "the working folder"  # Of a module that has changed it.


def _same(path: str) -> str:
    """A relative path stays so, and is looked for from the same folders as any other."""
    return path


def _parent(path: str) -> PurePath:
    pure = PurePath(path)
    return pure / ".." if pure.name in ("", "..") else pure.parent


def _as_declared(cx: Interpreter, callee: Value, passed: Arguments) -> Instance | None:
    overloads, full = declared.declarations_of(callee, passed)
    stated = declared.call(cx, overloads, full) if overloads else None
    return stated if isinstance(stated, Instance) else None


def _spelling(combine: Callable[..., object]) -> Model:
    def call(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
        given = passed.positional
        is_spelt = all(map(paths.spelling, given)) or paths.names_data(given[-1])
        if not passed.is_exact or passed.keywords or not is_spelt:
            return None
        stated = Instance(callee.cls) if isinstance(callee, Class) else _as_declared(cx, callee, passed)
        return stated and paths.combined(stated, passed.positional, combine)

    return call


_OPERATIONS: dict[str, Callable[..., object]] = {
    "pathlib:Path pathlib:PurePath pathlib:PurePath.joinpath": PurePath,
    "pathlib:PurePath.parent": _parent,
    "pathlib:PurePath.with_name": lambda path, name: PurePath(path).with_name(name),
    "pathlib:PurePath.with_suffix": lambda path, suffix: PurePath(path).with_suffix(suffix),
    "pathlib:Path.resolve pathlib:Path.absolute pathlib:PurePath.as_posix os:fspath": _same,
    "posixpath:abspath posixpath:realpath posixpath:normpath ntpath:abspath ntpath:realpath": _same,
    "posixpath:join ntpath:join": os.path.join,
    "posixpath:dirname ntpath:dirname": os.path.dirname,
    "os:getcwd": lambda: ".",
}
for _labels, _combine in _OPERATIONS.items():
    model(*_labels.split())(_spelling(_combine))


@model("pathlib:Path.cwd")
def _working_folder(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    stated = _as_declared(cx, callee, passed)
    return stated and paths.spelt(stated, ".")


@model("os:chdir", "posix:chdir", "nt:chdir", "contextlib:chdir")
def _change_folder(cx: Interpreter, callee: Value, passed: Arguments) -> None:
    steps = [*filter(None, [cx.read((cx.home, WORKING_FOLDER))]), passed.get(0, "path") or UNKNOWN]
    is_known = all(map(paths.spelling, steps))
    folder = paths.combined(cx.builtin("str"), steps, os.path.join) if is_known else None
    cx.write((cx.home, WORKING_FOLDER), folder or UNKNOWN)


@model("pathlib:PurePath.parents")
def _parents(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    path, stated = passed.get(0), _as_declared(cx, callee, passed)
    known = paths.spelling(path)
    if known is None or stated is None or not isinstance(path, Instance) or not os.path.isabs(known.text):
        return None
    parents = list(PurePath(known.text).parents)
    return heap.new_tuple(cx, [paths.spelt(path, str(each), is_certain=known.is_certain) for each in parents])


@model("_io:_IOBase.__enter__", "io:IOBase.__enter__", "sqlite3:Connection.__enter__")
def _enter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return passed.get(0) if file_behind(cx, passed.get(0)) else None


@model("open", "_io:open", "io:open", "pathlib:Path.open")
def _open(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    is_written = not {*"wax"}.isdisjoint(text_of(passed.get(1, "mode")) or "")
    return None if is_written else _opened(cx, callee, passed, passed.get(0, "file"))


@model("sqlite3:connect", "_sqlite3:connect")
def _connect(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return _opened(cx, callee, passed, passed.get(0, "database"))


def _opened(cx: Interpreter, callee: Value, passed: Arguments, path: Value | None) -> Value | None:
    stated = _as_declared(cx, callee, passed) if paths.spelling(path) and cx.is_live else None
    if stated is None:
        return None
    made = heap.create(cx, stated.cls, stated.args, None)
    cx.write((made.address, _FILE), path)
    return made


@model("pathlib:Path.read_text", "pathlib:Path.read_bytes", "_io:_TextIOBase.read", "_io:BufferedReader.read")
def _read(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    path = paths.spelling(passed.get(0)) or (
        file_behind(cx, passed.get(0)) if len(passed.values()) == 1 else None
    )
    stated = path and _as_declared(cx, callee, passed)
    return Instance(stated.cls, (), FileContents(path)) if path and stated else None


def file_behind(cx: Interpreter, value: Value | None) -> SpeltPath | None:
    """The path of an open file or database, or of the file whose whole text this is."""
    if not isinstance(value, Instance):
        return None
    if isinstance(value.detail, FileContents):
        return value.detail.path
    return paths.spelling(heap.field(cx, value, _FILE))
