"""The recipe of a model, from all that its config holds. The worker builds it with no weights."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from livetype.interp import cells, heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.types import classes
from livetype.values import recipes
from livetype.values.kinds import Class, ClassInfo, Instance, Modelled, Value, const_of, is_none
from livetype.values.recipes import Recipe

HAS_DEFAULTS = "has its class's defaults"
_SAVED = "its file's lists and tables"
# These name code, weights or a device, or only label the classes.
_LEFT_OUT = frozenset({
    "architectures", "auto_map", "custom_pipelines", "quantization_config", "dtype", "torch_dtype",
    "model_type", "attn_implementation", "id2label", "label2id", "transformers_version", "use_safetensors",
    "task_specific_params", "use_pretrained_backbone", "low_cpu_mem_usage", "ignore_mismatched_sizes",
})  # fmt: skip


class Blueprint(Modelled):
    recipe: Recipe


def _of_json(value: Any) -> Recipe:
    if isinstance(value, dict):
        kept = (pair for pair in value.items() if _is_kept(pair[0]) or pair[0] == "model_type")
        return recipes.display("dict", [_of_json(each) for pair in kept for each in pair])
    return (
        recipes.display("list", map(_of_json, value)) if isinstance(value, list) else recipes.literal(value)
    )


def _is_kept(name: str) -> bool:
    return name not in _LEFT_OUT and not name.startswith("_")


def note_file(cx: Interpreter, config: Instance, stated: Mapping[str, Any]) -> None:
    rest = {name: each for name, each in stated.items() if not isinstance(each, str | int | float)}
    cx.write((config.address, _SAVED), Blueprint(_of_json(rest)))


def config_recipe(cx: Interpreter, config: Value | None) -> Recipe | None:
    """None unless every field is known."""
    if (
        not isinstance(config, Instance)
        or config.cls.in_workspace
        or heap.field(cx, config, cells.SETS_BY_NAME)
    ):
        return None
    maker, saved = classes.recipe_of(Class(config.cls)), heap.field(cx, config, _SAVED)
    if maker is None or not const_of(heap.field(cx, config, HAS_DEFAULTS)):
        return None
    parts = list(saved.recipe.inputs()) if isinstance(saved, Blueprint) else []
    keywords = {str(key.parts[0]): value for key, value in zip(parts[::2], parts[1::2], strict=True)}
    for name in filter(_is_kept, heap.field_names(cx, config)):
        value = heap.field(cx, config, name)
        if value is not None and not _is_known(cx, value):
            return None
        keywords |= {name: RecipeBuilder(cx).to_recipe(value)} if value else {}
    if heap.field(cx, config, "id2label") and "num_labels" not in keywords:
        return None
    return recipes.call(maker, (), sorted(keywords.items()))


def _is_known(cx: Interpreter, value: Value) -> bool:
    items = heap.items_of(cx, value)
    return all(_is_known(cx, each) for each in items) if items else is_none(value) or bool(const_of(value))


def model_recipe(cx: Interpreter, cls: ClassInfo, config: Value | None) -> Blueprint | None:
    settings, maker = config_recipe(cx, config), classes.recipe_of(Class(cls))
    return Blueprint(recipes.call(maker, [settings])) if settings and maker else None
