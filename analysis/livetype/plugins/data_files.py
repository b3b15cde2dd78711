"""Calls that read a data file: the library's own reader is given a part of it, with the user's arguments."""

from __future__ import annotations

import os.path
import posixpath
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import NamedTuple

from livetype.interp import cells, folding, hooks, process_state
from livetype.interp.hooks import Names, Slot
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.plugins.registry import model
from livetype.plugins.stdlib.paths import WORKING_FOLDER, file_behind
from livetype.project.data_files import DataFile
from livetype.types.arguments import Arguments
from livetype.types.frames import module_frame, source_of_frame
from livetype.values import paths, recipes
from livetype.values.facts import Fact, Failed
from livetype.values.kinds import SpeltPath, Value, const_of, is_none, text_of
from livetype.values.recipes import Recipe

_PATH_KEYWORDS = ("filepath_or_buffer", "path_or_buf", "path", "io", "source", "file", "input_file", "con")
# These change no label, or have been dealt with before the reader is called.
_LEFT_OUT = frozenset({
    "compression", "memory_map", "storage_options", "filesystem", "nrows", "n_rows", "low_memory", "filters",
    "use_threads", "n_threads", "use_pyarrow", "mmap_mode", "allow_pickle",
})  # fmt: skip
# These change only dtypes, so one that is not known is left out.
_ABOUT_DTYPES = frozenset({
    "dtype", "dtypes", "converters", "na_values", "date_format", "schema_overrides", "null_values", "params",
})  # fmt: skip
# With one of these a reader gives something other than one table.
_OTHER_RESULTS = ("chunksize", "iterator", "typ", "sheet_id")


class Reader(NamedTuple):
    form: str  # Which part of the file it needs: see project/excerpts.py.
    kind: str = "DataFrame"  # The class of its result, for when the file cannot be read.
    position: int = 0  # Of the file among its arguments.


def find(cx: Interpreter, path: SpeltPath | None, form: str) -> DataFile | None:
    """From the folder that the program has moved to, that of the module that is run, or that of the code."""
    if path is None or not cx.is_live:
        return None
    names, is_certain = [path.text], True
    if not os.path.isabs(path.text):
        if (moved := cx.read((cx.home, WORKING_FOLDER))) is None:
            is_certain = not process_state.is_named(cx, ("chdir",))
        elif folder := paths.spelling(moved):
            # The path may have been made absolute before the move, and the move may have been undone.
            names, is_certain = [os.path.join(folder.text, path.text), *names], folder.is_certain
        else:
            is_certain = False
    frames = [module_frame(tree) for tree in dict.fromkeys((cx.home.tree, cx.frame.tree))]
    read = (cx.read((frame, cells.data_file(name, form))) for name in names for frame in frames)
    found: list[DataFile | None] = list(read)
    files = [each for each in found if each]
    if not files:
        return None
    is_certain &= any(found[: len(frames)]) and len({each.label for each in files}) == 1
    return files[0] if is_certain else replace(files[0], is_certain=False)


def parse(cx: Interpreter, call: Recipe, file: DataFile, *, is_certain: bool = True) -> observation.Answer:
    if file.content is None:
        return Failed("raised", file.problem)
    is_certain &= file.is_certain
    asked = recipes.read(call, file.content, is_whole=file.is_whole, file=file.label, is_certain=is_certain)
    return observation.ask(cx, asked)


def by_default(file: str) -> tuple[str, str]:
    """The cell that says that the program reads this file unless it is told to read another."""
    return "is read by default", file


def register(package: str, readers: Mapping[str, Reader]) -> None:
    def read(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
        return _read(cx, callee, passed, package, readers[hooks.model_name(callee).partition(":")[2]])

    model(*(f"{package}:{name}" for name in readers))(read)


def _read(cx: Interpreter, callee: Value, passed: Arguments, package: str, reader: Reader) -> Value | None:
    options = dict(passed.keywords)
    has_many_sheets = "sheet_name" in options and not const_of(options["sheet_name"])
    if (
        not passed.is_exact
        or has_many_sheets
        or any(not is_none(options[each]) for each in _OTHER_RESULTS if each in options)
    ):
        return None
    keyword = next((each for each in _PATH_KEYWORDS if each in options), "")
    source = passed.get(reader.position, keyword)
    path = file_behind(cx, source) if reader.form == "database" else paths.spelling(source)
    file = find(cx, path, _form(cx, reader.form, options))
    if path is None or file is None:
        return None
    rest = [each for each in passed.positional if each is not source]
    named = [
        (name, each)
        for name, each in options.items()
        if name != keyword and name not in _LEFT_OUT and (name not in _ABOUT_DTYPES or _is_known(cx, each))
    ]
    answer: observation.Answer = Failed("raised", "an argument of its reader is not known")
    if all(_is_known(cx, each) for each in (*rest, *(each for _, each in named))):
        builder = RecipeBuilder(cx)
        call = builder.call(builder.to_recipe(callee), Arguments(tuple(rest), tuple(named)))
        is_by_default = not path.is_certain and cx.world.takes_defaults and paths.ANY_TEXT not in path.text
        if is_by_default:
            cx.write((cx.home, by_default(file.label)), 1)
        answer = parse(cx, call, file, is_certain=path.is_certain or is_by_default)
    if isinstance(answer, Failed) and reader.kind:
        why = "its reader took too long" if answer.reason in ("timeout", "crashed") else answer.message
        answer = observation.ask(cx, recipes.unread_table(package, reader.kind, file.label, why))
    return observation.value_of(cx, answer) if isinstance(answer, Fact) else None


def _form(cx: Interpreter, form: str, options: Mapping[str, Value]) -> str:
    if form == "text" and "lines" in options and folding.python_value(cx, options["lines"]) is True:
        form = "head"
    given = options.get("compression")
    if form not in ("head", "text") or given is None or text_of(given) == "infer":
        return form
    return f"{form}:{'none' if is_none(given) else text_of(given) or 'unknown'}"


def _is_known(cx: Interpreter, value: Value) -> bool:
    """Whether its recipe holds no stand-in, and none of the user's functions."""
    builder = RecipeBuilder(cx)
    pending = [builder.to_recipe(value)]
    while pending and pending[-1].op not in (
        "unknown",
        "instance",
        "many",
        "callback",
        "size",
        "tensor",
        "table",
        "shell",
    ):
        pending += pending.pop().inputs()
    return not pending and builder.is_possible and not builder.is_guess


def file_names(cx: Interpreter, slot: Slot, typed: str, readers: Container[str]) -> Names:
    """The paths that could be given to a reader."""
    is_path = slot.position == 0 or slot.keyword in _PATH_KEYWORDS
    if slot.kind != "argument" or slot.name not in readers or not is_path:
        return {}
    folder = posixpath.dirname(typed)
    start = source_of_frame(module_frame(slot.node.chunk.tree)).path.parent
    return {
        posixpath.join(folder, each): None for each in cx.world.project.data_files.names_in(start, folder)
    }
