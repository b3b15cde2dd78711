"""Models: each is rehearsed as its config builds it. Failing that, a table gives the usual heads' shapes."""

from __future__ import annotations

from livetype.interp import cells, class_bodies, construction, heap, instance_attributes
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, operations, precision, rehearsal
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.plugins import reading, torch_tensors
from livetype.plugins.transformers import building, configs
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Arguments
from livetype.values.facts import Fact, Failed
from livetype.values.kinds import (
    ClassInfo,
    Instance,
    Value,
    const_of,
    int_of,
    is_none,
    options,
    tensor_of,
    text_of,
)
from livetype.values.recipes import Dim

MODEL, OUTPUT = "transformers:PreTrainedModel", "transformers:ModelOutput"
_DTYPE = "the dtype"
_BUILT = "the sizes that it was built with"  # An object, which a model shares with the one under its head.
_BLUEPRINT = "the recipe that it was built from"
_CHANGED = "has other sizes than it was built with"
_REWIRED = "has parts of any kind"
_SIZES = ("hidden_size", "num_labels", "vocab_size")
_LIKELY_OUTPUT = "the likely output"
_OUTPUTS = {
    "": "BaseModelOutputWithPooling",
    "SequenceClassification": "SequenceClassifierOutput",
    "ImageClassification": "ImageClassifierOutput",
    "TokenClassification": "TokenClassifierOutput",
    "QuestionAnswering": "QuestionAnsweringModelOutput",
    "MaskedLM": "MaskedLMOutput",
    "CausalLM": "CausalLMOutputWithPast",
    "Seq2SeqLM": "Seq2SeqLMOutput",
}
_PER_TOKEN = {
    "last_hidden_state": ("batch", "tokens", "hidden_size"),
    "pooler_output": ("batch", "hidden_size"),
}
# By the start of the name of an output's class. A size is the input's, or a field of the config.
_SHAPES: dict[str, dict[str, tuple[str, ...]]] = {
    "BaseModelOutput": _PER_TOKEN,
    "MoeModelOutput": _PER_TOKEN,
    "SequenceClassifierOutput": {"logits": ("batch", "num_labels")},
    "Seq2SeqSequenceClassifierOutput": {"logits": ("batch", "num_labels")},
    "ImageClassifierOutput": {"logits": ("batch", "num_labels")},
    "TokenClassifierOutput": {"logits": ("batch", "tokens", "num_labels")},
    "QuestionAnsweringModelOutput": dict.fromkeys(("start_logits", "end_logits"), ("batch", "tokens")),
    "MaskedLMOutput": {"logits": ("batch", "tokens", "vocab_size")},
    "CausalLMOutput": {"logits": ("batch", "tokens", "vocab_size")},
    "MoeCausalLMOutput": {"logits": ("batch", "tokens", "vocab_size")},
    "Seq2SeqLMOutput": {"logits": ("batch", "targets", "vocab_size")},
}
# These project or shorten their states, so that the config's plain sizes do not describe them.
_RESHAPING_FIELDS = (
    "word_embed_proj_dim",
    "block_sizes",
    "axial_pos_embds",
    "is_encoder_decoder",
    "text_config",
)
_FLOATS = ("float16", "bfloat16", "float32", "float64")


def create(cx: Interpreter, cls: ClassInfo, config: Value | None, dtype: str | None) -> Instance:
    model = heap.create(cx, cls, (), None)
    if isinstance(config, Instance):
        heap.set_field(cx, model, "config", heap.handle(config))
    built = heap.create(cx, cx.builtin("object").cls, (), None)
    for name in _SIZES:
        heap.set_field(cx, built, name, configs.field(cx, config, name) or cx.builtin("int"))
    cx.write((model.address, _BUILT), built)
    cx.write((model.address, _BLUEPRINT), building.model_recipe(cx, cls, config))
    cx.write((model.address, _DTYPE), cx.constant(dtype) if dtype in _FLOATS else None)
    return model


def of_any_kind(cx: Interpreter, auto: ClassInfo, config: Value | None) -> Instance:
    """With no config to go by, an `Auto` class still says what its head gives."""
    model = create(cx, cx.class_named("transformers.modeling_utils", "PreTrainedModel"), config, None)
    output = _OUTPUTS.get(auto.name.removeprefix("AutoModel").removeprefix("For"))
    cx.write((model.address, _LIKELY_OUTPUT), cx.constant(output) if output else None)
    return model


def forget_sizes(cx: Interpreter, model: Instance, names: tuple[str, ...] = _SIZES) -> None:
    if isinstance(built := heap.field(cx, model, _BUILT), Instance):
        cx.write((built.address, _CHANGED), cells.SET)
        for name in names:
            heap.set_field(cx, built, name, cx.builtin("int"))


def forget_shapes(cx: Interpreter, model: Instance) -> None:
    """Some part may have been replaced by one that gives anything."""
    if isinstance(built := heap.field(cx, model, _BUILT), Instance):
        cx.write((built.address, _REWIRED), cells.SET)


def dtype_given(passed: Arguments) -> bool:
    return not passed.is_exact or any(
        name in ("dtype", "torch_dtype", "quantization_config") for name, _ in passed.keywords
    )


def part(cx: Interpreter, model: Instance, name: str) -> Value | None:
    """The model under a head shares its config."""
    prefix = reading.text(configs.assigned(cx, model.cls, "base_model_prefix"))
    if model.address is None or name not in (prefix, "base_model"):
        return None
    stated = instance_attributes.in_library(cx, model, prefix or name)
    if not isinstance(stated, Instance) or not reading.is_a(cx, stated, MODEL):
        return model if name == "base_model" and stated is None else None
    inner = create(cx, stated.cls, heap.field(cx, model, "config"), text_of(heap.field(cx, model, _DTYPE)))
    if heap.field(cx, model, _BLUEPRINT) is not building.model_recipe(
        cx, model.cls, heap.field(cx, model, "config")
    ):
        cx.write((inner.address, _BLUEPRINT), None)
    cx.write((inner.address, _BUILT), heap.field(cx, model, _BUILT))
    cx.write((inner.address, cells.SETS_BY_NAME), heap.field(cx, model, cells.SETS_BY_NAME))
    return inner


def moved(cx: Interpreter, model: Instance, name: str, passed: Arguments) -> Value:
    """`to`, `eval` and their like give the model itself."""
    is_device = [
        text_of(each) is not None or getattr(getattr(each, "cls", None), "name", "") == "device"
        for each in passed.values()
    ]
    if model.address and (
        name in ("half", "float", "double", "bfloat16") or (name == "to" and not all(is_device))
    ):
        cx.write((model.address, _DTYPE), None)
    return heap.handle(model)


def resized(cx: Interpreter, model: Instance, passed: Arguments) -> Value:
    if isinstance(config := heap.field(cx, model, "config"), Instance):
        heap.set_field(cx, config, "vocab_size", cx.builtin("int"))
    forget_sizes(cx, model, ("vocab_size",))
    return cx.standard("torch.nn", "Embedding")


def _tabled(cx: Interpreter, dtype: str | None, dims: list[Dim] | None) -> Value:
    return torch_tensors.tensor(cx, dtype, dims, made_by="forward", guessed=True)


def call(cx: Interpreter, model: Instance, passed: Arguments) -> Value | None:
    live = _live(cx, model) if _has_shapes(passed) else None
    builder = RecipeBuilder(cx)
    answer = live and operations.ask(cx, builder.call(builder.to_recipe(live), passed))
    # Deep inside, a size may rest on the data, so only a dtype that is refused proves a mistake.
    if live is None or (isinstance(answer, Failed) and answer.mistake != "dtype-mismatch"):
        return _from_table(cx, model, passed)
    return rehearsal.call(cx, live, passed, lambda: _from_table(cx, model, passed))


def _has_shapes(passed: Arguments) -> bool:
    """Each guess at an input would cost a run of the whole model."""
    tensors = [tensor_of(each) for each in passed.values() if not (const_of(each) or is_none(each))]
    return passed.is_exact and bool(tensors) and all(each and each.dims and each.dtype for each in tensors)


def _live(cx: Interpreter, model: Instance) -> Instance | None:
    """The worker's twin of it, unless it or its config has changed since it was built."""
    blueprint, built = heap.field(cx, model, _BLUEPRINT), heap.field(cx, model, _BUILT)
    if not isinstance(blueprint, building.Blueprint) or not isinstance(built, Instance):
        return None
    marks = (heap.field(cx, built, _REWIRED), heap.field(cx, built, _CHANGED))
    if any(marks) or heap.field(cx, model, cells.SETS_BY_NAME):
        return None
    if blueprint is not building.model_recipe(cx, model.cls, heap.field(cx, model, "config")):
        return None
    answer = operations.ask(cx, blueprint.recipe)
    if not isinstance(answer, Fact):
        return None
    is_single = text_of(heap.field(cx, model, _DTYPE)) == "float32"
    return observation.state_of(cx, answer if is_single else precision.left_open(cx, answer), guessed=False)


def _from_table(cx: Interpreter, model: Instance, passed: Arguments) -> Value | None:
    member = classes.lookup(cx, model.cls, "forward")
    forward = next(iter(construction.functions_of(member)), None)
    if member is None or member.owner.in_workspace:
        return None
    config = heap.field(cx, model, "config")
    if classes.label_of(member.owner) == "torch:Module":  # Only the common base is known.
        return _common_output(cx, text_of(heap.field(cx, model, _LIKELY_OUTPUT)))
    if forward is None:
        return None
    as_fields = const_of(passed.get(None, "return_dict") or configs.field(cx, config, "return_dict"))
    outputs = [each for each in options(declared.return_type(cx, forward)) if reading.is_a(cx, each, OUTPUT)]
    if len(outputs) != 1 or not isinstance(outputs[0], Instance) or (as_fields and not as_fields.value):
        return None
    formals = arguments.without_receiver(arguments.formals(forward.node))
    assigned = arguments.assign(formals, passed)
    given = {
        name: each
        for name, each in assigned.given.items()
        if name not in assigned.spilled and not is_none(each)
    }
    output = heap.create(cx, outputs[0].cls, (), None)
    dtype = text_of(heap.field(cx, model, _DTYPE))
    shapes = next((each for start, each in _SHAPES.items() if output.cls.name.startswith(start)), {})
    for name, sizes in shapes.items():
        if classes.lookup(cx, output.cls, name):
            dims = _dims(
                cx,
                model,
                given,
                name,
                sizes,
                takes_text=any(each.name == "input_ids" for each in formals[:1]),
            )
            heap.set_field(cx, output, name, _tabled(cx, dtype, dims))
    if "labels" in given and classes.lookup(cx, output.cls, "loss"):
        heap.set_field(cx, output, "loss", _tabled(cx, dtype if dtype == "float32" else None, []))
    return output


def _common_output(cx: Interpreter, likely: str | None) -> Value:
    """Its class is not known, but every model with that head gives these fields."""
    output = heap.create(cx, cx.class_named("transformers.utils.generic", "ModelOutput"), (), None)
    if likely:
        cls = cx.class_named("transformers.modeling_outputs", likely)
        shapes = next(each for start, each in _SHAPES.items() if likely.startswith(start))
        for name in class_bodies.annotated_names(cx, cls):
            heap.set_field(
                cx,
                output,
                name,
                _tabled(cx, None, None) if name in shapes else cx.member(Instance(cls), name),
            )
    return output


def _dims(
    cx: Interpreter,
    model: Instance,
    given: dict[str, Value],
    name: str,
    sizes: tuple[str, ...],
    *,
    takes_text: bool,
) -> list[Dim] | None:
    """Only the heads of models of images and sound have shapes that are this simple."""
    if not takes_text and sizes != ("batch", "num_labels"):
        return None
    config, built = heap.field(cx, model, "config"), heap.field(cx, model, _BUILT)
    if isinstance(built, Instance) and heap.field(cx, built, _REWIRED):
        return None
    if not isinstance(built, Instance) or heap.field(cx, model, cells.SETS_BY_NAME):
        known_sizes = {}
    else:
        known_sizes = {each: int_of(heap.field(cx, built, each)) for each in _SIZES}
    inputs = _leading_dims(given, "input_ids", "inputs_embeds", "pixel_values", "input_values")
    known: dict[str, Dim] = {
        "batch": inputs[0],
        "tokens": None if "logits_to_keep" in given else inputs[1],
        "targets": _leading_dims(given, "decoder_input_ids", "labels")[1],
    }
    is_reshaped = isinstance(config, Instance) and any(
        cx.own_member(config.cls, each) for each in _RESHAPING_FIELDS
    )
    if is_reshaped and name in _PER_TOKEN:
        known |= {"hidden_size": None, "tokens": None}
    return [known[each] if each in known else known_sizes.get(each) for each in sizes]


def _leading_dims(given: dict[str, Value], *names: str) -> tuple[Dim, Dim]:
    found = next((tensor_of(given[name]) for name in names if name in given), None)
    return (found.dims[0], found.dims[1]) if found and found.dims and len(found.dims) > 1 else (None, None)
