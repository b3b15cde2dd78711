"""What a parameter with no annotation and no call site is, from the code around its function."""

from __future__ import annotations

import re
from collections.abc import Iterator

import gast

from livetype.interp import calls, construction, guesses, heap, imports, iteration, names, protocols, wrappers
from livetype.interp.interpreter import Interpreter, module_frame, source_of_frame
from livetype.syntax.scopes import scope_of
from livetype.types import arguments, classes, declared, generics, type_expressions
from livetype.types.declarations import decorator_names
from livetype.values.kinds import NEVER, UNKNOWN, Frame, Function, Instance, Unknown, Value

_SIGNATURE_COMMENT = re.compile(r":\s*# type: \((.*)\) *->")
_PYTEST_FIXTURES = {
    "tmp_path": ("pathlib", "Path"), "monkeypatch": ("pytest", "MonkeyPatch"),
    "capsys": ("pytest", "CaptureFixture"), "capfd": ("pytest", "CaptureFixture"),
    "caplog": ("pytest", "LogCaptureFixture"), "request": ("pytest", "FixtureRequest"),
    "tmp_path_factory": ("pytest", "TempPathFactory"), "recwarn": ("pytest", "WarningsRecorder"),
}  # fmt: skip


def parameter(cx: Interpreter, function: Function, name: str) -> Value | None:
    if function.frame.in_library or isinstance(function.node, gast.Lambda):
        return guesses.parameter(cx, function, name)
    return (
        _from_comment(cx, function, name)
        or _from_base(cx, function, name)
        or guesses.parameter(cx, function, name)
        or _from_protocol(cx, function, name)
        or _from_fixture(cx, function, name)
    )


def _known(value: Value | None) -> Value | None:
    return None if isinstance(value, Unknown) or value is NEVER else value


def _from_comment(cx: Interpreter, function: Function, name: str) -> Value | None:
    """`# type: (int, str) -> bool`, which may leave out `self`."""
    node = function.node
    formals, text = arguments.formals(node), node.chunk.text
    header_end = text.find(")", max(each.node.end for each in formals if each.node))
    comment = _SIGNATURE_COMMENT.match(text, header_end + 1)
    if comment is None:
        return None
    with cx.inside(function.frame):
        listed = heap.items_of(
            cx, type_expressions.as_type(cx, cx.constant(f"tuple[{comment[1].replace('*', '')}]"))
        )
    pairs = zip(reversed(formals), reversed(listed or ()), strict=False)
    return _known(next((value for formal, value in pairs if formal.name == name), None))


def _from_base(cx: Interpreter, function: Function, name: str) -> Value | None:
    """The annotation in the method that this one overrides."""
    owner = classes.of_frame(cx, function.frame)
    member = classes.lookup(cx, owner, function.name, after=owner) if owner else None
    overridden = construction.functions_of(member)
    if owner is None or member is None or len(overridden) != 1:
        return None
    for formal in arguments.formals(overridden[0].node):
        if formal.name == name and formal.kind not in ("star", "double-star"):
            expected = declared.parameter_type(cx, overridden[0], formal)
            return _known(
                declared.complete(cx, expected, generics.solution_for(cx, Instance(owner), member.owner))
            )
    return None


def _from_protocol(cx: Interpreter, function: Function, name: str) -> Value | None:
    """What the language itself passes to a special method."""
    position = [each.name for each in arguments.formals(function.node)].index(name)
    if function.name in ("__getattr__", "__setattr__", "__delattr__", "__format__") and position == 1:
        return cx.builtin("str")
    if function.name in ("__exit__", "__aexit__") and 1 <= position <= 3:
        return protocols.exit_arguments(cx)[position - 1]
    return None


def _is_fixture(function: Function) -> bool:
    return "fixture" in decorator_names(function.node)


def _from_fixture(cx: Interpreter, function: Function, name: str) -> Value | None:
    """pytest passes each fixture by its name."""
    if not function.name.startswith("test") and not _is_fixture(function):
        return None
    for frame in _fixture_scopes(cx, function.frame):
        found = wrappers.unwrapped(imports.force(cx, names.in_frame(cx, frame, name) or UNKNOWN))
        if isinstance(found, Function) and _is_fixture(found) and found is not function:
            if found in cx.under_way:
                return None
            cx.under_way.add(found)
            try:
                result = calls.any_result(cx, found)
            finally:
                cx.under_way.discard(found)
            return _known(iteration.element(cx, result) if scope_of(found.node).is_generator else result)
    return cx.standard(*_PYTEST_FIXTURES[name]) if name in _PYTEST_FIXTURES else None


def _fixture_scopes(cx: Interpreter, frame: Frame) -> Iterator[Frame]:
    yield frame
    yield module_frame(frame.tree)
    project = cx.world.project
    for folder in source_of_frame(frame).path.parents:
        is_inside = any(folder.is_relative_to(root) for root in project.roots)
        if is_inside and (source := project.source(folder / "conftest.py")):
            yield module_frame(source.tree)
