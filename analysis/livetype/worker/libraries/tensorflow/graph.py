"""Runs a TensorFlow step in a graph of its own, where it needs no data, or eagerly where it must.

A graph's static shapes leave out exactly the sizes that depend on data, so the graph comes first.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.ops import EagerTensor
from tensorflow.python.ops.resource_variable_ops import UninitializedVariable

from livetype.worker import clock
from livetype.worker.libraries.tensorflow.errors import ERRORS
from livetype.worker.rehearsal.adapter import Declined, Proceed, Step, is_proxy
from livetype.worker.rehearsal.frameworks import (
    IdentitySet,
    classify_error,
    inputs,
    is_large_array,
    is_plain,
    is_small,
    leaves,
    map_leaves,
    proceed_with,
)

COMPOSITES = (tf.RaggedTensor, tf.SparseTensor)

determined = IdentitySet()  # The eager tensors whose data the source determines.


class HollowVariable(UninitializedVariable):  # type: ignore[misc]
    """A variable with no storage, for use in graphs. Read eagerly, its base would pass for empty."""

    __module__ = "tensorflow"  # The policy judges it as what it stands for.

    def _read_variable_op(self, *args: Any, **kwargs: Any) -> Any:
        if tf.executing_eagerly():
            raise Declined("a large variable has no data")
        return super()._read_variable_op(*args, **kwargs)


def is_symbolic(value: Any) -> bool:
    return isinstance(value, tf.Tensor) and not isinstance(value, EagerTensor)


def is_variable(value: Any) -> bool:
    return isinstance(value, tf.Variable) or getattr(type(value), "_should_act_as_resource_variable", False)


def dims_of(value: Any) -> tuple[int | None, ...] | None:
    shape = tf.TensorShape(value.shape)
    return None if shape.rank is None else tuple(shape.as_list())


def fits(value: Any) -> bool:
    dims = dims_of(value)
    return dims is not None and is_small(dims)


def needs_graph(value: Any) -> bool:
    return is_large_array(value) or ((is_symbolic(value) or is_variable(value)) and not fits(value))


@contextlib.contextmanager
def new_graph() -> Iterator[Any]:
    graph = tf.__internal__.FuncGraph("rehearsal")
    with graph.as_default(), tf.variable_creator_scope(_create_variable):
        yield graph


def _create_variable(create: Any, **options: Any) -> Any:
    value = options["initial_value"]
    value = tf.convert_to_tensor(value() if callable(value) else value, options.get("dtype"))
    return variable(dims_of(value), value.dtype, options.get("trainable") is not False, create=create)


def variable(dims: Any, dtype: Any, trainable: bool = True, create: Any = tf.Variable) -> Any:
    """A real variable if it is small, and otherwise one that has no storage."""
    with tf.init_scope():
        if dims is not None and is_small(dims):
            return create(initial_value=filled(dims, dtype), trainable=trainable)
        return HollowVariable(shape=tf.TensorShape(dims), dtype=dtype, trainable=trainable)


def filled(sizes: Any, dtype: Any, seed: int = 0) -> Any:
    """An eager tensor of values that most functions accept."""
    dtype = tf.as_dtype(dtype)
    with tf.init_scope():
        if dtype == tf.string:
            return tf.constant("a" * (1 + seed), shape=sizes)
        if dtype.is_floating or dtype.is_complex:
            return tf.constant(0.25 + seed / 8, dtype, sizes)
        return tf.constant(True if dtype.is_bool else 0 if sizes else 1 + seed, dtype, sizes)


def stand_in(dims: Any, dtype: Any, seed: int = 0) -> Any:
    if dims is not None and is_small(dims):
        return filled(dims, dtype, seed)
    with new_graph():
        return tf.compat.v1.placeholder(dtype, dims)


def _into_graph(value: Any) -> Any:
    """What stands for `value` in the graph that is being built."""
    if isinstance(value, COMPOSITES):
        return tf.nest.map_structure(_into_graph, value, expand_composites=True)
    if is_large_array(value) or (isinstance(value, tf.Tensor) and value not in determined):
        return tf.compat.v1.placeholder(value.dtype, value.shape)
    return traceable(value) if is_proxy(value) else value


def _out_of_graph(value: Any, seed: int) -> Any:
    if is_symbolic(value) and fits(value):
        return filled(dims_of(value), value.dtype, seed)
    return traceable(value) if is_proxy(value) else value


def traceable(proxy: Any) -> Any:
    """`proxy`, for TensorFlow to trace: its result joins the graph that is being built."""
    if not isinstance(proxy, type(traceable)) or hasattr(proxy, "__wrapped__"):
        return proxy

    @functools.wraps(proxy)
    def traced(*args: Any, **kwargs: Any) -> Any:
        result = proxy(*args, **kwargs)
        if tf.executing_eagerly():
            return result
        return map_leaves(_adopt, result)

    return traced


def _adopt(value: Any) -> Any:
    if not isinstance(value, tf.Tensor) or value in determined:
        return value
    # A function's graph may hold no placeholder, and a constant would be folded into shapes.
    made = tf.raw_ops.EmptyTensorList(element_shape=-1, max_num_elements=0, element_dtype=value.dtype)
    result = tf.raw_ops.TensorListStack(input_handle=made, element_shape=-1, element_dtype=value.dtype)
    result.set_shape(value.shape)
    return result


def run_in_graph(step: Step, proceed: Proceed) -> tuple[Any, Any]:
    with new_graph() as graph:
        return proceed_with(step, proceed, _into_graph), graph


def run_eagerly(step: Step, proceed: Proceed) -> Any:
    return proceed_with(step, proceed, lambda value: _out_of_graph(value, step.seed))


def compute(step: Step, proceed: Proceed) -> Any:
    """Perform a step that takes tensors to tensors."""
    given = inputs(step)
    can_be_eager = not any(map(needs_graph, given))
    is_exact = step.exact and all(map(_is_determined, given))
    try:
        result, graph = run_in_graph(step, proceed)
    except Declined:
        raise
    except Exception as error:  # Library code. Correct programs raise too, once their data is gone.
        if not can_be_eager:
            if any(map(is_large_array, given)) and classify_error(error, ERRORS) == "dtype-mismatch":
                raise Declined("a real array would have been converted") from error
            raise
        return _second_opinion(step, proceed, error, is_exact)
    found = list(leaves(result))
    if not all(map(_survives_graph, found)):
        return _eager_result(step, proceed, is_exact) if can_be_eager else result
    is_cheap = all(not isinstance(each, tf.Tensor) or _may_fit(each) for each in found)
    if is_exact and can_be_eager and is_cheap and not any(op._is_stateful for op in _working(graph)):
        with contextlib.suppress(tf.errors.OpError):
            return _eager_result(step, proceed, is_exact)
    return result


def _working(graph: Any) -> list[Any]:
    return [op for op in graph.get_operations() if op.type not in ("Assert", "If", "While")]


def _may_fit(tensor: Any) -> bool:
    return is_small(size for size in dims_of(tensor) or () if size is not None)


def _survives_graph(value: Any) -> bool:
    """Whether it means the same outside the graph in which it was made."""
    plain = (bool, int, float, str, tf.TensorShape, tf.DType, tf.Tensor, *COMPOSITES)
    return value is None or isinstance(value, plain) or is_variable(value)


def _components(value: Any) -> list[Any]:
    return [*tf.nest.flatten(value, expand_composites=True)] if isinstance(value, COMPOSITES) else [value]


def has_data(tensor: Any) -> bool:
    """Whether the source determines all of its data."""
    return all(each in determined for each in _components(tensor))


def _is_determined(value: Any) -> bool:
    if isinstance(value, (tf.Tensor, *COMPOSITES)):
        return has_data(value)
    return is_plain(value) or isinstance(value, (tf.DType, tf.TensorShape))


def _second_opinion(step: Step, proceed: Proceed, graph_error: Exception, is_exact: bool) -> Any:
    try:
        result = _eager_result(step, proceed, is_exact)
    except Exception:  # Library code. The graph's wording names the operands.
        if classify_error(graph_error, ERRORS):
            raise graph_error from None
        raise
    step.data_dependent |= not is_exact and any(dims_of(x) for x in leaves(result) if hasattr(x, "shape"))
    return result


def _eager_result(step: Step, proceed: Proceed, is_exact: bool) -> Any:
    clock.restart()  # The graph has had the call's first allowance.
    result = run_eagerly(step, proceed)
    if is_exact:
        remember(result)
    else:
        step.invented = True
    return result


def remember(result: Any) -> None:
    for each in leaves(result):
        for tensor in _components(each):
            if isinstance(tensor, EagerTensor) and fits(tensor):
                determined.add(tensor)


def call_in_graph(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with new_graph():
        return function(*map_leaves(_into_graph, args), **kwargs)
