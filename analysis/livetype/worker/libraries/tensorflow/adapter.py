"""TensorFlow for rehearsal: which steps go through a graph, and the calls that need a rule."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Hashable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.ops import EagerTensor
from tensorflow.python.ops.resource_variable_ops import ResourceVariable

from livetype.worker.libraries.tensorflow import data as data
from livetype.worker.libraries.tensorflow import graph as graph
from livetype.worker.libraries.tensorflow.errors import ERRORS, reworded
from livetype.worker.rehearsal.adapter import (
    Adapter,
    Declined,
    Mistake,
    Proceed,
    Rule,
    StandInRequest,
    Step,
    TensorView,
)
from livetype.worker.rehearsal.frameworks import (
    argument,
    classify_error,
    inputs,
    invent,
    module_of,
    proceed_with,
    reads_arrays,
    rule_table,
    skip,
)

_VARIABLE, _FROZEN = "variable", "frozen variable"
# They have a dtype and a shape worth showing, but are more than that.
_SHAPED = (*graph.COMPOSITES, tf.TensorSpec, tf.linalg.LinearOperator)
_GRAPH_MODULES = (
    "tensorflow",
    "einops",
    *("keras.src." + name for name in ("ops", "random", "activations", "losses", "layers.merging")),
)
# Their functions make objects or walk containers, and have no place in a graph.
_EAGER_MODULES = tuple(
    "tensorflow.python." + name
    for name in ("data", "util.nest", "eager", "ops.lookup_ops", "framework.dtypes")
)


class TensorFlowAdapter(Adapter):
    library = "tensorflow"
    dtypes = ("float32", "int32", "bool")

    def view(self, value: Any) -> TensorView | None:
        if isinstance(value, tf.Variable):
            return TensorView(
                value.dtype.name, graph.dims_of(value), _VARIABLE if value.trainable else _FROZEN
            )
        if isinstance(value, (tf.Tensor, *_SHAPED)):
            return TensorView(value.dtype.name, graph.dims_of(value))
        return None

    def stand_in(self, request: StandInRequest) -> Any:
        if request.flavour:
            return graph.variable(request.sizes, tf.as_dtype(request.dtype), request.flavour == _VARIABLE)
        return graph.stand_in(request.sizes, request.dtype, request.seed)

    def has_data(self, tensor: Any) -> bool:
        return graph.has_data(tensor)

    def can_stand_in(self, tensor: Any) -> bool:
        return not isinstance(tensor, _SHAPED) and tensor.dtype not in (tf.resource, tf.variant)

    def perform(self, step: Step, proceed: Proceed) -> Any:
        try:
            return self._route(step, proceed)
        except (ValueError, TypeError, tf.errors.InvalidArgumentError) as error:
            kind = classify_error(error, ERRORS)
            # A kernel that ran on made-up data may have failed because of it.
            if kind is None or (isinstance(error, tf.errors.OpError) and not step.exact):
                raise
            raise Mistake(kind, reworded(error, kind)) from None

    def _route(self, step: Step, proceed: Proceed) -> Any:
        rule = _rule_for(step)
        if rule is not None:
            return rule(step, proceed)
        if step.op in ("attr", "protocol"):
            return proceed(step)
        given = inputs(step)
        if any(type(each).__name__ == "KerasTensor" for each in given):
            return proceed(step)
        if _computes(step, given):
            return graph.compute(step, proceed)
        return graph.run_eagerly(step, proceed)

    def items(self, iterable: Any) -> Sequence[Any] | None:
        if data.is_iterable(iterable):
            return data.elements(iterable)
        if isinstance(iterable, tf.Tensor) or graph.is_variable(iterable):
            dims = graph.dims_of(iterable)
            return [graph.stand_in(dims[1:], iterable.dtype)] if dims else None
        return None

    def real_class(self, value: Any) -> type | None:
        twin: type | None = ResourceVariable if type(value) is graph.HollowVariable else None
        return EagerTensor if graph.is_symbolic(value) else twin

    def specimen(self, value: Any) -> Any:
        return _specimen(value)

    def state(self, value: Any) -> Hashable | None:
        if isinstance(value, tf.TensorArray):
            return len(getattr(value._implementation, "_tensor_array", ()))
        is_constant = isinstance(value, (tf.Tensor, tf.Variable, tf.data.Dataset, tf.GradientTape))
        return () if is_constant else None

    def parameter_count(self, value: Any) -> int | None:
        # A layer of Keras 2 is a module too, with several paths to each weight.
        if not isinstance(value, tf.Module) or hasattr(value, "count_params"):
            return None
        # By path, since equal stand-ins for different variables are one object.
        found = value._flatten(predicate=graph.is_variable, with_path=True)
        return sum(math.prod(each.shape) for _, each in found) or None

    def shell_namespace(self, base: type, methods: dict[str, Any]) -> dict[str, Any] | None:
        if not module_of(base).startswith("tensorflow"):
            return None
        return {name: graph.traceable(method) for name, method in methods.items()}


def _specimen(value: Any) -> Any:
    if graph.is_symbolic(value):
        return graph.filled((), tf.float32)
    return graph.variable((), tf.float32) if type(value) is graph.HollowVariable else value


def _is_tensor(value: Any) -> bool:
    return isinstance(value, (tf.Tensor, *graph.COMPOSITES)) or graph.is_variable(value)


def _computes(step: Step, given: list[Any]) -> bool:
    """Whether the step is a function from tensors to tensors, rather than the making of an object."""
    if step.op == "operator":
        is_arithmetic = step.name not in ("setattr", "setitem", "delitem", "truth", "not_", "contains")
        is_lookup = step.name == "getitem" and isinstance(step.args[0], (list, tuple, dict))
        return is_arithmetic and not is_lookup and any(map(_is_tensor, given))
    if step.op != "call" or isinstance(step.function, type) or any(map(data.is_iterable, given)):
        return False
    if hasattr(type(step.function), "get_concrete_function"):
        return True
    if step.receiver is not None:
        is_called = step.name in ("__call__", "call") and not isinstance(step.receiver, type)
        is_ours = module_of(type(step.receiver)).startswith(("tensorflow", "keras"))
        if _is_tensor(step.receiver) or (is_called and (is_ours or hasattr(step.receiver, "weights"))):
            return True
        return (
            is_ours and step.name not in ("fit", "predict", "evaluate") and any(map(graph.needs_graph, given))
        )
    module = module_of(step.function)
    if module.startswith(("keras.src.legacy", "keras.src.backend")):
        return any(map(graph.needs_graph, given))
    return module.startswith(_GRAPH_MODULES) and not module.startswith(_EAGER_MODULES)


def _rule_for(step: Step) -> Rule | None:
    receiver = step.receiver
    if step.op == "attr":
        return _tensor_attribute if isinstance(receiver, (tf.Tensor, tf.Variable)) else None
    if step.op != "call":
        return None
    if reads_arrays(step):
        return _foreign
    if isinstance(receiver, tf.GradientTape):
        return _TAPE_RULES.get(step.name)
    if data.is_iterable(receiver):
        return _DATASET_RULES.get(step.name)
    if receiver is not None:
        return _TENSOR_RULES.get(step.name) if _is_tensor(receiver) else None
    module = module_of(step.function)
    if module.startswith("tensorflow"):
        return _FUNCTION_RULES.get(step.name)
    if module == "builtins":
        if step.args and data.is_iterable(step.args[0]):
            return _DATASET_BUILTIN_RULES.get(step.name)
        return _length if step.name == "len" and step.args and _is_tensor(step.args[0]) else _foreign
    return None


def _tensor_attribute(step: Step, proceed: Proceed) -> Any:
    if step.name in ("name", "device", "backing_device"):
        step.invented = True
    if step.name in ("shape", "dtype", "trainable"):
        return proceed(step)
    if step.name == "ndim":
        return step.receiver.shape.rank
    if step.name == "numpy" or not hasattr(type(step.receiver), step.name):
        return getattr(_specimen(step.receiver), step.name)
    return proceed(step)


def _as_array(tensor: Any, seed: int) -> Any:
    if tensor in graph.determined:
        return tensor.numpy()
    return data.as_array(graph.dims_of(tensor), tf.as_dtype(tensor.dtype), seed)


def _numpy(step: Step, proceed: Proceed) -> Any:
    if isinstance(step.receiver, graph.COMPOSITES):
        step.data_dependent = not step.exact
        return proceed(step)
    step.invented = step.receiver not in graph.determined
    return _as_array(step.receiver, step.seed)


def _length(step: Step, proceed: Proceed) -> Any:
    dims = graph.dims_of(step.args[0])
    return dims[0] if dims and dims[0] is not None else proceed(step)


def _foreign(step: Step, proceed: Proceed) -> Any:
    """Python and other libraries read a tensor's data."""
    tensors = [each for each in inputs(step) if isinstance(each, tf.Tensor) or graph.is_variable(each)]
    if not reads_arrays(step):
        if step.name in ("abs", "sum", "pow") and tensors:
            return graph.compute(step, proceed)
        is_read = step.name in ("float", "int", "bool", "str", "repr", "format", "min", "max", "round")
        step.invented |= is_read and any(each not in graph.determined for each in tensors)
        return graph.run_eagerly(step, proceed) if is_read else proceed(step)
    step.invented |= any(each not in graph.determined for each in tensors)
    unread = {id(each) for each in tensors if graph.is_symbolic(each) or graph.needs_graph(each)}
    return proceed_with(step, proceed, lambda x: _as_array(x, step.seed) if id(x) in unread else x)


def _measure(step: Step, proceed: Proceed) -> Any:
    """`tf.shape`, `tf.size` and `tf.rank`, whose data follows from the shape alone."""
    tensor = argument(step, 0, "input")
    dims: Any = graph.dims_of(tensor) if isinstance(tensor, (tf.Tensor, tf.Variable)) else None
    if dims is None or None in dims:
        return graph.compute(step, proceed)
    value = {"shape": dims, "size": math.prod(dims), "rank": len(dims)}[step.name]
    result = tf.constant(value, argument(step, 1, "out_type") or tf.int32)
    graph.remember(result)
    step.structural = True
    return result


def _variable(step: Step, proceed: Proceed) -> Any:
    value = argument(step, 0, "initial_value")
    if not graph.needs_graph(value):
        return graph.run_eagerly(step, proceed)
    dtype = tf.as_dtype(step.kwargs.get("dtype") or value.dtype)
    return graph.variable(graph.dims_of(value), dtype, argument(step, 1, "trainable") is not False)


def _constant(step: Step, proceed: Proceed) -> Any:
    """`tf.constant` takes no placeholder."""
    value = argument(step, 0, "value")
    if not (graph.needs_graph(value) or isinstance(value, tf.Tensor)):
        return graph.compute(step, proceed)
    dims = argument(step, 2, "shape", value.shape)
    return graph.stand_in(tuple(dims), argument(step, 1, "dtype") or value.dtype, step.seed)


def _gradient(step: Step, proceed: Proceed) -> Any:
    """A stand-in has lost its history, but each gradient is like its source."""
    target, sources = argument(step, 0, "target"), argument(step, 1, "sources")

    def gradient(source: Any) -> Any:
        dims = graph.dims_of(source)
        if step.name != "gradient":
            outer = graph.dims_of(target)
            if outer is None or dims is None:
                raise Declined("the rank is unknown")
            dims = (*outer, *dims[step.name == "batch_jacobian" :])
        return graph.stand_in(dims, source.dtype, step.seed)

    step.invented = True
    if step.name == "batch_jacobian":
        sources = argument(step, 1, "source")
    return tf.nest.map_structure(gradient, sources)


def _assign(step: Step, proceed: Proceed) -> Any:
    step.changes_receiver = False
    graph.compute(step, proceed)
    return step.receiver


def _unseen(step: Step, proceed: Proceed) -> Any:
    raise Declined("this would run the whole pipeline")


_TAPE_RULES = rule_table([("gradient jacobian batch_jacobian", _gradient), ("watch reset", skip)])
_TENSOR_RULES = rule_table([("numpy", _numpy), ("assign assign_add assign_sub", _assign), ("ref", invent)])
_DATASET_RULES = rule_table(
    [
        ("as_numpy_iterator", data.iterator),
        ("get_next next get_single_element", data.any_element),
        ("reduce", _unseen),
    ]
)
_DATASET_BUILTIN_RULES = rule_table(
    [
        ("iter", data.iterator),
        ("next", data.any_element),
        ("list tuple", data.listed),
        ("sum min max sorted set dict", _unseen),
    ]
)
_FUNCTION_RULES = rule_table(
    [
        ("shape size rank", _measure),
        ("Variable", _variable),
        ("constant", _constant),
        ("SparseTensor", graph.compute),
        ("from_tensor_slices from_tensors", data.from_tensors),
    ]
)

# A plugin's device, such as Metal on macOS, heeds no variable. This fails once any tensor has been made.
with contextlib.suppress(RuntimeError):
    tf.config.set_visible_devices([], "GPU")

ADAPTER = TensorFlowAdapter()
