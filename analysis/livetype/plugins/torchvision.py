"""torchvision: a standard dataset gives an image of its usual size, and `Compose` calls each transform."""

from __future__ import annotations

from typing import NamedTuple

from livetype.interp import cells, construction, heap, hooks
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import PIL, described, reading, torch_tensors
from livetype.plugins.registry import model
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments
from livetype.types.held_arguments import BaseArguments
from livetype.values.kinds import UNKNOWN, Class, Function, Instance, Value, is_none, tensor_of

_TRANSFORMS = ("transform", "target_transform", "transforms")


class Images(NamedTuple):
    mode: str = "RGB"
    size: tuple[int, int] | None = None  # Width and height, if all have the same.
    target: str = "int"


# By the class that defines `__getitem__`. CIFAR100 is a CIFAR10, FashionMNIST an MNIST, and so on.
_DATASETS = {
    "CIFAR10": Images(size=(32, 32)),
    "SVHN": Images(size=(32, 32)),
    "STL10": Images(size=(96, 96), target="Any"),
    "MNIST": Images("L", (28, 28)),
    "USPS": Images("L", (16, 16)),
    "CelebA": Images(size=(178, 218), target="Any"),
    "CocoDetection": Images(target="list[Any]"),
    "CocoCaptions": Images(target="list[str]"),
    "VOCDetection": Images(target="dict[str, Any]"),
    "VOCSegmentation": Images(target="Any"),
    "Cityscapes": Images(target="Any"),
    "OxfordIIITPet": Images(target="Any"),
    **dict.fromkeys(
        (
            "DatasetFolder",
            "LSUN",
            "Food101",
            "Flowers102",
            "StanfordCars",
            "DTD",
            "GTSRB",
            "SUN397",
            "Imagenette",
        ),
        Images(),
    ),
}


class Torchvision(Plugin):
    computes = True

    def instantiate(self, cx: Interpreter, made: Class, passed: Arguments) -> Value | None:
        if made.cls.in_workspace or not cx.is_live or not reading.is_a(cx, made, "torchvision:VisionDataset"):
            return None
        if not reading.is_a(cx, made, *(f"torchvision:{name}" for name in _DATASETS)):
            return None
        dataset = heap.create(cx, made.cls, (), None)
        construction.note_base_arguments(cx, dataset, passed)
        cx.write((dataset.address, cells.ITERATES), hooks.native(_any_item, dataset))
        return dataset

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        is_dataset = name in _TRANSFORMS and reading.is_a(cx, owner, "torchvision:VisionDataset")
        given = _made_with(cx, owner) if is_dataset and isinstance(owner, Instance) else None
        return given.get(name) if given else None

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        if not isinstance(callee, Instance) or callee.cls.in_workspace:
            return None
        if callee.cls.name != "Compose":
            return _on_any_mode(cx, callee, passed)
        steps, node = heap.items_of(cx, heap.field(cx, callee, "transforms")), cx.node
        if steps is None or len(passed.values()) != 1:
            return UNKNOWN if heap.field(cx, callee, "transforms") else None
        value = passed.values()[0]
        for step in steps:
            cx.node = node
            value = cx.call(step, Arguments((value,)))
        return value


PLUGIN = Torchvision()


def _on_any_mode(cx: Interpreter, transform: Instance, passed: Arguments) -> Value | None:
    """An image whose mode is not known gives a tensor with any number of channels."""
    twin = PIL.in_colour(cx, passed.get(0)) if len(passed.values()) == 1 else None
    if twin is None:
        return None
    if transform.cls.name in ("Grayscale", "RGB"):
        return cx.call(transform, Arguments((twin,)))
    result = PIL.whatever_the_mode(cx, twin, lambda each: cx.call(transform, Arguments((each,))))
    tensor = tensor_of(result)
    if tensor is None or not isinstance(result, Instance):
        return result
    if result.cls.name != "Tensor" or len(tensor.dims or ()) != 3:
        return Instance(result.cls)
    return torch_tensors.tensor(cx, tensor.dtype, [None, *(tensor.dims or ())[1:]])


@model("torchvision:Compose")
def _compose(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """It may hold the user's own transforms."""
    steps = passed.get(0, "transforms")
    if not isinstance(callee, Class) or steps is None:
        return None
    made = heap.create(cx, callee.cls, (), None)
    heap.set_field(cx, made, "transforms", steps)
    return made


def _made_with(cx: Interpreter, dataset: Instance) -> dict[str, Value] | None:
    """What the library's constructor was given, by name. None if some of that is not known."""
    noted = heap.field(cx, dataset, cells.CONSTRUCTION)
    passed = noted.given if isinstance(noted, BaseArguments) else None
    if passed is None or not passed.is_exact:
        return None
    base = classes.library_base(cx, dataset.cls) if dataset.cls.in_workspace else dataset
    functions = construction.functions_of(classes.lookup(cx, base.cls, "__init__")) if base else ()
    formals = arguments.without_receiver(arguments.formals(functions[0].node)) if functions else ()
    return {**arguments.assign(formals, passed).given, **dict(passed.keywords)}


def _any_item(cx: Interpreter, dataset: Instance, passed: Arguments) -> Value:
    return cx.special(dataset, "__getitem__", cx.builtin("int")) or UNKNOWN


@model(*(f"torchvision:{name}.__getitem__" for name in _DATASETS if name != "CocoCaptions"))
def _get_item(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    dataset = passed.get(0)
    if not isinstance(dataset, Instance) or (given := _made_with(cx, dataset)) is None:
        return None
    held = {**given, **{name: each for name in _TRANSFORMS if (each := heap.field(cx, dataset, name))}}
    held = {name: each for name, each in held.items() if not is_none(each)}
    library = (each for each in classes.layout(cx, dataset.cls).mro if not each.in_workspace)
    images = next(_DATASETS[each.name] for each in library if each.name in _DATASETS)
    if "loader" in held:
        image = cx.call(held["loader"], Arguments((cx.builtin("str"),)))
    else:
        image = PIL.image(cx, images.mode, images.size)
    target = described.spelt(cx, images.target)
    if "transforms" in held and not dataset.cls.in_workspace:
        return cx.call(held["transforms"], Arguments((image, target)))
    pairs = zip(_TRANSFORMS, (image, target), strict=False)
    return heap.new_tuple(
        cx, [cx.call(held[name], Arguments((each,))) if name in held else each for name, each in pairs]
    )
