"""Pillow: an image from a file has any mode and size. Each is known once the code sets it."""

from __future__ import annotations

from collections.abc import Callable

from livetype.interp import heap, hooks, members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, operations
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.kinds import UNKNOWN, Class, Instance, Value, fact_of, text_of
from livetype.values.models import Wrapper

_IN_COLOUR = "the same in colour"  # Of an image whose mode is not known.
_SIZES = ("size", "width", "height")
_GEOMETRY = ("convert", "resize", "crop", "rotate", "transpose", "copy", "reduce")


class Pillow(Plugin):
    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        twin = in_colour(cx, owner)
        if twin is None or not isinstance(owner, Instance):
            return None
        if name in _GEOMETRY and (member := classes.lookup(cx, owner.cls, name)):
            return Wrapper(hooks.native(_change, owner, name), members.bind(cx, member, owner))
        if name == "thumbnail":  # It shrinks the image itself.
            cx.write((owner.address, _IN_COLOUR), None)
        return cx.member(twin, name) if name in _SIZES else None


PLUGIN = Pillow()


def image(cx: Interpreter, mode: str, size: tuple[int, int] | None = None) -> Value:
    sides = map(recipes.literal, size) if size else map(recipes.size, ("image_width", "image_height"))
    new = recipes.attribute(recipes.module("PIL.Image"), "new")
    answer = operations.ask(cx, recipes.call(new, [recipes.literal(mode), recipes.display("tuple", sides)]))
    return observation.value_of(cx, answer) if isinstance(answer, Fact) else cx.standard("PIL.Image", "Image")


def in_colour(cx: Interpreter, value: Value | None) -> Value | None:
    """For an image of any mode, one that has its size."""
    return heap.field(cx, value, _IN_COLOUR) if isinstance(value, Instance) else None


def _of_any_mode(cx: Interpreter, like: Instance, twin: Value) -> Instance:
    made = heap.create(cx, like.cls, (), None)
    cx.write((made.address, _IN_COLOUR), twin if fact_of(heap.current(cx, twin)) else None)
    return made


def whatever_the_mode(cx: Interpreter, twin: Value, operate: Callable[[Value], Value]) -> Value:
    """What an operation that keeps the mode gives. Any other result is as for an image in colour."""
    result = operate(twin)
    is_image = isinstance(result, Instance) and reading.is_a(cx, result, "PIL:Image")
    return _of_any_mode(cx, result, result) if isinstance(result, Instance) and is_image else result


def _change(cx: Interpreter, owner: Instance, name: str, passed: Arguments) -> Value:
    twin = in_colour(cx, owner) or UNKNOWN

    def operate(each: Value) -> Value:
        return cx.call(cx.member(each, name), passed)

    if name != "convert":
        return whatever_the_mode(cx, twin, operate)
    return operate(twin) if text_of(passed.get(0, "mode")) else cx.standard("PIL.Image", "Image")


@model("PIL:open")
def _open(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not cx.is_live:
        return None
    return _of_any_mode(cx, cx.standard("PIL.ImageFile", "ImageFile"), image(cx, "RGB"))


@model("PIL:Image.__enter__", "PIL:ImageFile.__enter__")
def _enter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return passed.get(0) if in_colour(cx, passed.get(0)) else None


@model("PIL:exif_transpose")
def _upright(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """It may swap the sides."""
    if len(passed.values()) != 1 or in_colour(cx, passed.get(0)) is None:
        return None
    return _of_any_mode(cx, cx.standard("PIL.Image", "Image"), image(cx, "RGB"))
