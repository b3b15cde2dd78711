"""Keras for rehearsal: weights that take no memory, and models that are never trained or downloaded.

The backend's own adapter deals with its tensors.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
import re
from collections.abc import Hashable
from typing import Any

import keras

from livetype.worker import clock
from livetype.worker.libraries.tensorflow.errors import ERRORS
from livetype.worker.rehearsal.adapter import (
    Adapter,
    Declined,
    Proceed,
    Rule,
    StandInRequest,
    Step,
    TensorView,
    adapter_for,
    as_written,
    is_proxy,
)
from livetype.worker.rehearsal.frameworks import (
    IdentitySet,
    argument,
    classify_error,
    inputs,
    invent,
    is_array,
    is_small,
    leaves,
    map_leaves,
    module_of,
    numpy_like,
    rule_table,
    skip,
)
from livetype.worker.words import words

_BACKEND = keras.backend.backend()
_IS_THIRD = hasattr(keras, "ops")  # Keras 2 is a part of TensorFlow, and uses its variables.
_KerasTensor = keras.KerasTensor if _IS_THIRD else keras.src.engine.keras_tensor.KerasTensor
_VARIABLE = "variable"
_DEFAULT_BATCH_SIZE = 32
_USUAL_MEASURES = ("loss", "val_loss", "accuracy", "val_accuracy")
_SILENT_CALLBACKS = words("EarlyStopping ModelCheckpoint TerminateOnNaN CSVLogger")
_RATE_CALLBACKS = words("ReduceLROnPlateau LearningRateScheduler")
_WITH_THEIR_OWN_KEYS = IdentitySet()  # Histories.
# Tracing a layer takes 5 to 100 ms, so a model of more may outlast the time allowed for one call.
_LAYERS_IN_TIME = 8
# Keras numbers unnamed layers in the order of their making, which differs in the user's run.
_AUTOMATIC_NAME = re.compile(r"(^|/)(keras_tensor|variable|input_layer|functional)|_\d+(/|$)")

if _BACKEND == "tensorflow":
    from livetype.worker.libraries.tensorflow import data, graph


def _initialise(variable: Any, initializer: Any) -> None:
    """Replaces the running of a weight's initializer: its values are of no interest."""
    if _BACKEND == "tensorflow":
        value = graph.variable(variable._shape, variable._dtype, variable.trainable)
    elif is_small(variable._shape):
        value = keras.ops.zeros(variable._shape, variable._dtype)
    else:
        sizes = variable._shape
        value = adapter_for(_BACKEND).stand_in(StandInRequest(variable._dtype, sizes, sizes, "", 0))
    variable._initialize(value)


def _make_variable(original: Any, *args: Any, **options: Any) -> Any:
    """Likewise for Keras 2, which makes each weight with its values."""
    shape = options.get("shape")
    if shape is None or is_small(shape):
        return original(*args, **options)
    return graph.variable(tuple(shape), options.get("dtype"), options.get("trainable") is not False)


@functools.cache
def _prepare_keras() -> None:
    """Fit this process's Keras for rehearsal. Merely describing a value must not lead here."""
    if _IS_THIRD:
        keras.src.backend.Variable._initialize_with_initializer = _initialise
        keras.config.disable_traceback_filtering()  # It buries the message, and slows each call.
    else:
        makers = keras.src.engine.base_layer_utils
        makers.make_variable = functools.partial(_make_variable, makers.make_variable)


class KerasAdapter(Adapter):
    library = "keras"
    dtypes = ("float32", "int32", "bool")

    def view(self, value: Any) -> TensorView | None:
        if isinstance(value, _KerasTensor):
            return TensorView(_dtype_of(value), tuple(value.shape))
        if _IS_THIRD and isinstance(value, keras.src.backend.Variable):
            return TensorView(value.dtype, tuple(value.shape), _VARIABLE)
        return None

    def stand_in(self, request: StandInRequest) -> Any:
        _prepare_keras()
        if request.flavour == _VARIABLE:
            return keras.Variable("zeros", request.sizes, request.dtype)
        dims = tuple(dim if isinstance(dim, int) else None for dim in request.dims)
        return keras.Input(batch_shape=dims, dtype=request.dtype)

    def can_stand_in(self, tensor: Any) -> bool:
        return not isinstance(tensor, _KerasTensor)  # A model is made from its history.

    def perform(self, step: Step, proceed: Proceed) -> Any:
        if step.op != "attr":
            _prepare_keras()
        return (_rule_for(step) or as_written)(step, proceed)

    def state(self, value: Any) -> Hashable | None:
        if isinstance(value, _KerasTensor):
            return ()
        if not isinstance(value, keras.layers.Layer):
            return None
        layers = value._flatten_layers()
        built = tuple((each.built, each.trainable, len(each._inbound_nodes)) for each in layers)
        weights = len(value.weights) if _IS_THIRD or value.built else 0  # Keras 2 would raise.
        return built, weights, id(getattr(value, "optimizer", None))

    def parameter_count(self, value: Any) -> int | None:
        if not isinstance(value, keras.layers.Layer) or not value.built:
            return None
        if any(not each.built for each in value._flatten_layers() if _may_have_weights(each)):
            return None
        return sum(math.prod(each.shape) for each in value.weights)

    def mistake(self, error: Exception, step: Step) -> str | None:
        return None if _BACKEND == "tensorflow" else classify_error(error, ERRORS)  # Else its adapter has.

    def shell_namespace(self, base: type, methods: dict[str, Any]) -> dict[str, Any] | None:
        if _BACKEND != "tensorflow" or not module_of(base).startswith("keras"):
            return None
        namespace = {name: graph.traceable(method) for name, method in methods.items()}
        if "build" in namespace:
            namespace["build"] = _builder(methods["build"])
        return namespace


def _dtype_of(value: Any) -> str:
    return str(getattr(value.dtype, "name", value.dtype))


def _builder(proxy: Any) -> Any:
    """Keras reads the parameters of `build`, and a proxy's declared ones mislead it."""

    def build(self: Any, input_shape: Any) -> None:
        # With weights among its fields, the user's `build` has been followed already.
        if not self.weights and len(inspect.signature(proxy).parameters) == 2:
            proxy(self, input_shape)

    return build


def _may_have_weights(layer: Any) -> bool:
    return not hasattr(layer.build, "_is_default")


def _rule_for(step: Step) -> Rule | None:
    receiver = step.receiver
    if step.op == "attr":
        if isinstance(receiver, keras.callbacks.History) and step.name in ("history", "epoch", "params"):
            return _record
        is_name = step.name in ("name", "path") and module_of(type(receiver)).startswith("keras")
        return _name if is_name else None
    if step.op != "call":
        return None
    if isinstance(receiver, keras.layers.Layer):
        return _LAYER_RULES.get(step.name)
    if isinstance(receiver, keras.optimizers.Optimizer):
        return _update if step.name in ("apply_gradients", "apply") else None
    if isinstance(receiver, keras.metrics.Metric):
        return invent
    return _application if module_of(step.function).startswith("keras.src.applications") else None


def _name(step: Step, proceed: Proceed) -> Any:
    name = proceed(step)
    spelling = keras.src.utils.naming if _IS_THIRD else keras.src.utils.generic_utils
    default = spelling.to_snake_case(type(step.receiver).__name__)
    step.invented = name == default or bool(_AUTOMATIC_NAME.search(str(name))) or step.name == "path"
    return name


def _update(step: Step, proceed: Proceed) -> Any:
    step.changes_receiver = False
    return step.receiver.iterations if step.name == "apply_gradients" else None


def _application(step: Step, proceed: Proceed) -> Any:
    """The policy has seen to it that no weights are fetched."""
    if step.name == "decode_predictions":
        raise Declined("the class names are a download")
    with clock.exempt():  # Hundreds of layers take a few seconds.
        return proceed(step)


def _data(step: Step, name: str = "x") -> tuple[list[Any], bool]:
    """The inputs and, if known, the targets; and whether they are all of the data or a batch of it."""
    given = argument(step, 0, name)
    if _BACKEND == "tensorflow" and data.is_iterable(given):
        parts, is_whole = keras.utils.unpack_x_y_sample_weight(data.elements(given)[0])[:2], False
    else:
        parts, is_whole = (given, argument(step, 1, "y")), True
    parts = map_leaves(lambda each: each.to_numpy() if hasattr(each, "to_numpy") else each, parts)
    usable = [
        all(is_array(each) or adapter_for(_BACKEND).view(each) for each in leaves(part)) for part in parts
    ]
    if not usable[0]:
        raise Declined("the data comes from the user's own code")
    return list(parts[: 1 + usable[1]]), is_whole


def _outputs(step: Step, data: list[Any], is_whole: bool) -> Any:
    """What the model gives for the first batch. Its input may be of a fixed batch size."""
    model = step.receiver
    is_batched = is_whole and not step.name.endswith("_on_batch")
    size = argument(step, 1 if step.name == "predict" else 2, "batch_size") or _DEFAULT_BATCH_SIZE

    def first_batch(data: Any) -> Any:
        features, *targets = map_leaves(lambda each: each[:size], data) if is_batched else data
        outputs = model(features)
        if targets and (loss := _loss_of(model)) is not None:
            loss(targets[0], outputs)
        return outputs

    with _time_for(model):
        if _BACKEND == "tensorflow":
            return graph.call_in_graph(first_batch, data)
        return first_batch(data)


def _loss_of(model: Any) -> Any:
    return getattr(model, "_compile_loss" if _IS_THIRD else "compiled_loss", None)


def _call(step: Step, proceed: Proceed) -> Any:
    with _time_for(step.receiver):
        return proceed(step)


def _time_for(layer: Any) -> contextlib.AbstractContextManager[None]:
    return clock.exempt() if len([*layer._flatten_layers()]) > _LAYERS_IN_TIME else contextlib.nullcontext()


def _build(step: Step) -> None:
    """What training returns does not depend on the data, so the model may stay unbuilt."""
    # A user's model may have a training step of its own, which calls it in some other way.
    if not is_proxy(step.receiver):
        try:
            _outputs(step, *_data(step))
        except (Declined, ValueError, TypeError) as error:
            if classify_error(error, ERRORS) == "shape-mismatch":
                raise


def _fit(step: Step, proceed: Proceed) -> Any:
    _build(step)
    history = keras.callbacks.History()
    history.set_model(step.receiver)
    history.set_params({"verbose": "auto", "epochs": 1, "steps": 1})
    names = _measures(step)
    history.epoch, history.history = [0], {name: [1.0] * (1 + step.seed) for name in names or _USUAL_MEASURES}
    step.invented = True
    if names:
        _WITH_THEIR_OWN_KEYS.add(history)
    return history


def _measures(step: Step) -> list[str] | None:
    """The keys of the history that `fit` gives. None if the user's code, or Keras's numbering, has a say."""
    model = step.receiver
    if (
        not _IS_THIRD
        or is_proxy(model)
        or not model.compiled
        or len(getattr(model, "outputs", None) or ()) != 1
    ):
        return None
    chosen = model._compile_metrics
    names = [] if chosen is None else list(leaves(chosen._user_metrics or []))
    if not all(type(each) is str for each in names) or (chosen and chosen._user_weighted_metrics):
        return None
    if not all(each in ("acc", "accuracy") or each.islower() for each in names) or len(set(names)) < len(
        names
    ):
        return None
    given = inspect.signature(type(model).fit).bind(model, *step.args, **step.kwargs).arguments
    callbacks = [type(each).__name__ for each in leaves(given.get("callbacks") or [])]
    if not set(callbacks) <= _SILENT_CALLBACKS | _RATE_CALLBACKS or isinstance(model.loss, (dict, list)):
        return None
    names.append("loss")
    if given.get("validation_split") or given.get("validation_data") is not None:
        names += [f"val_{each}" for each in names]
    return names + ["learning_rate"] * bool(_RATE_CALLBACKS & {*callbacks})


def _record(step: Step, proceed: Proceed) -> Any:
    step.data_dependent = step.name != "history" or step.receiver not in _WITH_THEIR_OWN_KEYS
    return proceed(step)


def _evaluate(step: Step, proceed: Proceed) -> Any:
    _build(step)
    model, step.invented = step.receiver, True
    if step.kwargs.get("return_dict"):
        step.data_dependent = True
        return {"loss": 1.0}
    is_compiled = getattr(model, "compiled" if _IS_THIRD else "_is_compiled", False)
    if len(getattr(model, "outputs", None) or [None]) > 1 or not is_compiled:
        raise Declined("the model decides what is measured")
    chosen = getattr(model, "_compile_metrics" if _IS_THIRD else "compiled_metrics", None)
    listed = [] if chosen is None else [chosen._user_metrics, chosen._user_weighted_metrics]
    count = len([*filter(None, leaves(listed))])
    return [1.0] * (1 + count) if count else 1.0


def _predict(step: Step, proceed: Proceed) -> Any:
    (features, *_), is_whole = _data(step)
    step.invented = True
    step.gives_scores = isinstance(step.receiver, keras.Sequential) and isinstance(
        step.receiver.layers[-1], keras.layers.Dense
    )
    backend = adapter_for(_BACKEND)

    def as_array(output: Any) -> Any:
        view = backend.view(output)
        if view is None or not view.dims:
            raise Declined("the output is not a batch")
        # How many rows a dataset gives is not known, so each scenario has another number.
        rows = next(leaves(features)).shape[0] if is_whole else 2 + step.seed
        return numpy_like(view._replace(dims=(rows, *view.dims[1:])), step.seed)

    return map_leaves(as_array, _outputs(step, [features], is_whole))


def _weights(step: Step, proceed: Proceed) -> Any:
    step.invented = True
    return [
        numpy_like(TensorView(_dtype_of(each), tuple(each.shape)), step.seed)
        for each in step.receiver.weights
    ]


def _adapt(step: Step, proceed: Proceed) -> Any:
    if isinstance(step.receiver, keras.layers.Normalization):
        (features, *_), _ = _data(step, "data")
        return step.receiver.build(tuple(features.shape))
    if not step.exact or not all(is_array(x) or not hasattr(x, "shape") for x in inputs(step)):
        raise Declined("the vocabulary depends on the data")
    return proceed(step)


_LAYER_RULES = rule_table(
    [
        ("__call__", _call),
        ("fit", _fit),
        ("evaluate train_on_batch test_on_batch", _evaluate),
        ("predict predict_on_batch", _predict),
        ("get_weights", _weights),
        ("adapt", _adapt),
        ("summary set_weights", skip),
    ]
)

ADAPTER = KerasAdapter()
