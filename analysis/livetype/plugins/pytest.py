"""pytest passes each fixture by its name."""

from __future__ import annotations

from collections.abc import Iterator

from livetype.interp import calls, iteration, names, wrappers
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.syntax.scopes import scope_of
from livetype.types.arguments import Formal
from livetype.types.declarations import decorator_names
from livetype.types.frames import module_frame, source_of_frame
from livetype.values.kinds import NEVER, UNKNOWN, Frame, Function, Unknown, Value

_PYTEST_FIXTURES = {
    "tmp_path": ("pathlib", "Path"), "monkeypatch": ("pytest", "MonkeyPatch"),
    "capsys": ("pytest", "CaptureFixture"), "capfd": ("pytest", "CaptureFixture"),
    "caplog": ("pytest", "LogCaptureFixture"), "request": ("pytest", "FixtureRequest"),
    "tmp_path_factory": ("pytest", "TempPathFactory"), "recwarn": ("pytest", "WarningsRecorder"),
}  # fmt: skip


class Pytest(Plugin):
    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        is_open = formal.annotation is None and not formal.optional
        return _from_fixture(cx, function, formal.name) if is_open else None


PLUGIN = Pytest()


def _is_fixture(function: Function) -> bool:
    return "fixture" in decorator_names(function.node)


def _from_fixture(cx: Interpreter, function: Function, name: str) -> Value | None:
    if not function.name.startswith("test") and not _is_fixture(function):
        return None
    for frame in _fixture_scopes(cx, function.frame):
        found = wrappers.unwrapped(cx.force(names.in_frame(cx, frame, name) or UNKNOWN))
        if isinstance(found, Function) and _is_fixture(found) and found is not function:
            if found in cx.under_way:
                return None
            cx.under_way.add(found)
            try:
                result = calls.any_result(cx, found)
            finally:
                cx.under_way.discard(found)
            result = iteration.element(cx, result) if scope_of(found.node).is_generator else result
            return None if isinstance(result, Unknown) or result is NEVER else result
    return cx.standard(*_PYTEST_FIXTURES[name]) if name in _PYTEST_FIXTURES else None


def _fixture_scopes(cx: Interpreter, frame: Frame) -> Iterator[Frame]:
    yield frame
    yield module_frame(frame.tree)
    project = cx.world.project
    for folder in source_of_frame(frame).path.parents:
        is_inside = any(folder.is_relative_to(root) for root in project.roots)
        if is_inside and (source := project.source(folder / "conftest.py")):
            yield module_frame(source.tree)
