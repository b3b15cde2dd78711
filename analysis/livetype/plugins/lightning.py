"""Lightning: `hparams` holds the constructor's arguments, and each step gets its loader's batch."""

from __future__ import annotations

from collections.abc import Iterable

from livetype.interp import heap, hooks, iteration, members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import precision
from livetype.plugins import described, reading
from livetype.plugins.registry import model
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments, Formal
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Entries,
    Function,
    Instance,
    Unknown,
    Value,
    const_of,
    is_none,
    text_of,
)

_PACKAGES = ("lightning", "pytorch_lightning")
_SAVED = "the hyperparameters"
# The stages of each of a trainer's methods: the step, the method that gives its loader, and the keyword.
_STAGES = {
    "fit": (
        ("training_step", "train_dataloader", "train_dataloaders"),
        ("validation_step", "val_dataloader", "val_dataloaders"),
    ),
    "validate": (("validation_step", "val_dataloader", "dataloaders"),),
    "test": (("test_step", "test_dataloader", "dataloaders"),),
    "predict": (("predict_step", "predict_dataloader", "dataloaders"),),
}
_LOADERS = {step: loader for stages in _STAGES.values() for step, loader, _ in stages}
_OF_HOOKS = {"batch_idx": "int", "dataloader_idx": "int", "stage": "str", "checkpoint": "dict[str, Any]"}


def _is_a(cx: Interpreter, value: Value | None, *names: str) -> bool:
    return reading.is_a(cx, value, *(f"{package}:{name}" for package in _PACKAGES for name in names))


class Lightning(Plugin):
    computes = True

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        if not isinstance(owner, Instance):
            return None
        if name in ("hparams", "hparams_initial") and _is_a(cx, owner, "HyperparametersMixin"):
            holder = owner if owner.address or not owner.cls.in_workspace else cx.prototype(owner.cls)
            return heap.field(cx, holder, _SAVED)
        if _is_a(cx, owner, "AttributeDict") and isinstance(owner.detail, Entries):
            return dict(owner.detail.pairs).get(cx.constant(name))
        return described.modelled_method(cx, owner, name)

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        entries = heap.entries_of(cx, owner) if _is_a(cx, owner, "AttributeDict") else None
        return [name for key, _ in entries.pairs if (name := text_of(key))] if entries else ()

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        owner = reading.owner_of(cx, function)
        if (
            owner is None
            or formal.annotation is not None
            or not _is_a(cx, Class(owner), "LightningModule", "LightningDataModule", "Callback")
        ):
            return None
        position = reading.position_of(function, formal.name)
        if function.name in _LOADERS and position == 0:
            return _batch(cx, _loader(cx, cx.prototype(owner), _LOADERS[function.name]))
        if function.name in _LOADERS and position == 1 and formal.kind == "either":
            return cx.builtin("int")
        inherited = classes.lookup(cx, owner, function.name, after=owner)
        return described.spelt(cx, _OF_HOOKS[formal.name]) if inherited and formal.name in _OF_HOOKS else None


PLUGIN = Lightning()


def _labels(*names: str) -> list[str]:
    return [f"{package}:{name}" for package in _PACKAGES for name in names]


@model(*_labels("HyperparametersMixin.save_hyperparameters"))
def _save_hyperparameters(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    owner, *given = passed.positional
    function = enclosing_function(ancestors(cx.node)) if cx.node else None
    if not isinstance(owner, Instance) or owner.address is None or function is None:
        return None
    found: dict[Value, Value] = {}
    for formal in arguments.without_receiver(arguments.formals(function)):
        value = cx.read((cx.frame, formal.name)) or UNKNOWN
        if formal.kind == "double-star":
            found |= _contents(cx, value)
        elif formal.kind != "star":
            found[cx.constant(formal.name)] = value
    if given and text_of(given[0]) is None:
        found = _contents(cx, given[0])
    elif given:
        found = {key: value for key, value in found.items() if key in given}
    ignored = passed.get(None, "ignore")
    left_out = heap.items_of(cx, ignored) or (ignored,)
    earlier = heap.entries_of(cx, heap.field(cx, owner, _SAVED))
    pairs = {
        **dict(earlier.pairs if earlier else ()),
        **{key: each for key, each in found.items() if key not in left_out},
    }
    package = hooks.model_name(callee).partition(":")[0]
    cls = cx.class_named(
        "lightning.fabric.utilities.data" if package == "lightning" else "lightning_fabric.utilities.data",
        "AttributeDict",
    )
    cx.write((owner.address, _SAVED), Instance(cls, (), Entries(tuple(pairs.items()), False)))
    return cx.none


def _contents(cx: Interpreter, value: Value) -> dict[Value, Value]:
    """Of a dict, a config or a namespace."""
    if entries := heap.entries_of(cx, value):
        return dict(entries.pairs)
    names = heap.field_names(cx, value) if isinstance(value, Instance) else ()
    return {cx.constant(name): cx.member(value, name) for name in names}


def _loader(cx: Interpreter, holder: Value | None, name: str) -> Value | None:
    method = members.own_method(cx, holder, name) if isinstance(holder, Instance) else None
    return cx.probe(method, Arguments()) if method else None


def _batch(cx: Interpreter, loader: Value | None) -> Value | None:
    """Unknown for a list or a dict of loaders, which the trainer combines in several ways."""
    if (
        loader is None
        or is_none(loader)
        or (isinstance(loader, Instance) and loader.cls.module == "builtins")
    ):
        return None
    found = iteration.some_element(cx, loader)
    return None if isinstance(found, Unknown) else found


@model(*_labels(*(f"Trainer.{name}" for name in _STAGES)))
def _run(cx: Interpreter, callee: Value, passed: Arguments) -> None:
    """The result is left to the declaration."""
    method = hooks.model_name(callee).rpartition(".")[2]
    module = passed.get(1, "model")
    if not isinstance(module, Instance):
        return
    data = next((each for each in passed.values() if _is_a(cx, each, "LightningDataModule")), None)
    for holder in (data, module):
        if isinstance(holder, Instance) and (set_up := members.own_method(cx, holder, "setup")):
            cx.probe(set_up, Arguments((), (("stage", cx.constant(method)),)))
    for position, (step, getter, keyword) in enumerate(_STAGES[method], 2):
        given = None if data else passed.get(position, keyword)
        batch = _batch(cx, given or _loader(cx, data, getter) or _loader(cx, module, getter))
        if batch and (own := members.own_method(cx, module, step)):
            cx.probe(own, Arguments((batch,), (), cx.builtin("int")))


@model("lightning:Trainer", "pytorch_lightning:Trainer", "lightning:Fabric", "lightning_fabric:Fabric")
def _set_precision(cx: Interpreter, callee: Value, passed: Arguments) -> None:
    chosen = passed.get(None, "precision")
    constant = const_of(chosen)
    if chosen and not (constant and constant.value in (32, "32", "32-true")):
        precision.begin_mixing(cx, None, cx.home)
