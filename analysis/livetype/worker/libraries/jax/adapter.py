"""JAX for rehearsal. Every step runs in one trace that never ends, so each array is a tracer.

Nothing is compiled or allocated, and objects that hold arrays, such as nnx modules, stay usable.
"""

from __future__ import annotations

import contextlib
import functools
import math
import sys
import types
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import core
from jax._src.array import ArrayImpl

from livetype.worker.libraries.jax import flax, tracing
from livetype.worker.rehearsal.adapter import Adapter, Declined, Proceed, StandInRequest, Step, TensorView
from livetype.worker.rehearsal.frameworks import (
    any_of,
    classify_error,
    inputs,
    is_large_array,
    leaves,
    map_leaves,
    module_of,
    numpy_like,
    proceed_with,
    reads_arrays,
    with_inputs,
)

_WEAK = "weak"
_abstract = getattr(jax, "typeof", None) or core.get_aval  # Its name before JAX 0.6.
# JAX's caches take 9 kB for each new combination of shapes.
_STEPS_BETWEEN_CLEARINGS = 5000
# Making up data for this many elements takes some tens of milliseconds.
_MAX_TRIED_SIZE = 2**21

_NEEDS_DATA = (
    jax.errors.ConcretizationTypeError,
    jax.errors.NonConcreteBooleanIndexError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)
_ERRORS = {
    "structure-mismatch": any_of(r"""
        Dict key mismatch
        (Tuple|List|Named tuple) arity mismatch
        pytree structure error
        must have the same (pytree|type) structure
    """),
    "shape-mismatch": any_of(r"""
        [Ii]ncompatible (shapes|types) for (broadcasting|matmul)
        requires (contracting|lhs batch) dimensions .*to have the same shape
        carry input and carry output must have equal types
        branches must have equal output types
        cannot reshape array of shape
        Cannot concatenate arrays with
        All input arrays must have the same shape
        is out of bounds for array of dimension
        Too many indices
        cannot select an axis to squeeze
        array split does not result in an equal division
        transpose permutation isn't a permutation
        Size of label '.' for operand
        vmap got inconsistent sizes
        scan got values with different leading axis sizes
        Gradient only defined for scalar-output functions
        conv_general_dilated lhs feature dimension size
        Initializer expected to generate shape
    """),
    "dtype-mismatch": any_of(r"""
        does not accept dtype
        requires arguments to have the same dtypes
        Expected the input to have a dtype that is a subdtype
        Indexer must have integer or boolean type
        grad requires real- or complex-valued inputs
        Input type must be an integer or unsigned integer
    """),
}


@dataclass(frozen=True)
class Sized:
    """An array of which some sizes depend on data."""

    dtype: str
    dims: tuple[int | None, ...]


class JaxAdapter(Adapter):
    library = "jax"
    dtypes = ("float32", "int32", "bool")

    def __init__(self) -> None:
        self._trace = tracing.endless_trace()
        self._steps = 0

    def view(self, value: Any) -> TensorView | None:
        if _is_tracer(value) or isinstance(value, ArrayImpl) or (type(value).__name__ == "PRNGKeyArray"):
            return TensorView(str(value.dtype), tuple(value.shape), _WEAK if _is_weak(value) else "")
        if type(value) is jax.ShapeDtypeStruct:
            return TensorView(str(value.dtype), value.shape)
        return TensorView(value.dtype, value.dims) if type(value) is Sized else None

    def stand_in(self, request: StandInRequest) -> Any:
        if request.dtype.startswith("key<"):
            return jnp.broadcast_to(jax.random.key(0), request.sizes)
        dtype = jnp.dtype(request.dtype)
        return self._trace.tracer(
            core.ShapedArray(request.sizes, jax.dtypes.canonicalize_dtype(dtype), request.flavour == _WEAK)
        )

    def can_stand_in(self, tensor: Any) -> bool:
        return type(tensor) is not jax.ShapeDtypeStruct

    @contextlib.contextmanager
    def context(self) -> Iterator[None]:
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_CLEARINGS == 0:
            jax.clear_caches()
        with self._trace.entered():
            yield

    def perform(self, step: Step, proceed: Proceed) -> Any:
        rule = flax.rule_for(step)
        if rule is not None:
            return rule(step, proceed)
        if step.op == "attr":
            return _attribute(step, proceed)
        if step.name in ("block_until_ready", "device_put") and not step.kwargs:
            step.changes_receiver = False
            return step.args[0] if step.receiver is None else step.receiver
        if step.function is jax.pmap:
            return _on_enough_devices(*step.args, **step.kwargs)
        if step.name == "device_get":
            return jax.tree_util.tree_map(lambda each: self._as_numpy(each, step), step.args[0])
        try:
            if module_of(step.function).startswith(("jax", "flax", "optax")):
                return proceed_with(step, proceed, lambda x: self._traced(x) if is_large_array(x) else x)
            return proceed(step)
        except _NEEDS_DATA:
            step.invented = True
            return self._with_data(step, proceed)

    def _traced(self, array: Any) -> Any:
        return self.stand_in(StandInRequest(array.dtype.name, array.shape, array.shape, "", 0))

    def _as_numpy(self, value: Any, step: Step) -> Any:
        view = self.view(value)
        step.invented = True
        return value if view is None else numpy_like(view, step.seed)

    def _with_data(self, step: Step, proceed: Proceed) -> Any:
        """Run on two extremes of data. The sizes on which they disagree depend on it."""
        module = module_of(step.function)
        if reads_arrays(step) or (step.op == "call" and step.package == "builtins"):
            return proceed_with(step, proceed, lambda each: self._as_numpy(each, step))
        if step.name in ("item", "tolist"):
            return getattr(self._as_numpy(step.receiver, step), step.name)(*step.args)
        if step.name == "getitem":
            masks = [functools.partial(_mask, is_full=is_full) for is_full in (False, True)]
            return _agreement(*(proceed_with(step, proceed, mask) for mask in masks))
        # JAX would have to compile it, so NumPy's namesake runs instead.
        is_namesake = step.receiver is not None or module.startswith(("jax.numpy", "jax._src.numpy"))
        if step.op != "call" or not is_namesake or not hasattr(np, step.name):
            raise Declined("it needs data")
        trials = [
            with_inputs(step, functools.partial(_extreme, is_full=is_full)) for is_full in (False, True)
        ]
        function = getattr(np, step.name) if step.receiver is None else None
        return _agreement(*((function or each.function)(*each.args, **each.kwargs) for each in trials))

    def items(self, iterable: Any) -> Sequence[Any] | None:
        return [iterable[0]] if isinstance(iterable, core.Tracer) and iterable.ndim else None

    def real_class(self, value: Any) -> type | None:
        if type(value) is flax.Variables:
            return dict
        if isinstance(value, core.Tracer) and type(value.aval).__name__ == "AbstractRef":
            return getattr(jax, "Ref", None)
        return type(self.specimen(value)) if _is_tracer(value) or type(value) is Sized else None

    def specimen(self, value: Any) -> Any:
        if type(value) is flax.Variables:
            return {}
        return _specimen(str(value.dtype)) if _is_tracer(value) or type(value) is Sized else value

    def state(self, value: Any) -> Hashable | None:
        return () if isinstance(value, core.Tracer) or flax.is_linen(type(value)) else None

    def parameter_count(self, value: Any) -> int | None:
        nnx = sys.modules.get("flax.nnx")
        if nnx is None or not isinstance(value, nnx.Module):
            return None
        found = (each for _, each in nnx.iter_graph(value) if isinstance(each, nnx.Param))
        # In older Flax a parameter is a leaf itself.
        arrays = (leaf.value if leaf is each else leaf for each in found for leaf in jax.tree.leaves(each))
        return sum(math.prod(each.shape) for each in arrays)

    def mistake(self, error: Exception, step: Step) -> str | None:
        if any(type(each) is flax.Variables for each in inputs(step)):
            return None
        return classify_error(error, _ERRORS)

    def shell_namespace(self, base: type, methods: dict[str, Any]) -> dict[str, Any] | None:
        if not flax.is_linen(base):
            return None
        # The interpreter runs `setup` itself, and a shell is given its fields after it is made.
        kept = {name: method for name, method in methods.items() if name != "setup"}
        return {**kept, "__setattr__": object.__setattr__}


def _on_enough_devices(
    fun: Any,
    axis_name: Any = None,
    *,
    in_axes: Any = 0,
    out_axes: Any = 0,
    static_broadcasted_argnums: Any = (),
    **placement: Any,
) -> Any:
    """What `pmap` gives where each row has a device. The worker has one."""
    static = np.atleast_1d(static_broadcasted_argnums).tolist()

    def mapped(*args: Any, **kwargs: Any) -> Any:
        axes = in_axes if isinstance(in_axes, (tuple, list)) else [in_axes] * len(args)
        axes = tuple(None if place in static else each for place, each in enumerate(axes))
        return jax.vmap(fun, axes, out_axes, axis_name)(*args, **kwargs)

    mapped.__module__, mapped.__name__, mapped.__qualname__ = "jax", "pmap", "pmap.<locals>.pmap"
    return mapped


_specimens: dict[bool, Any] = {}


def _specimen(dtype: str) -> Any:
    is_key = dtype.startswith("key<")
    if is_key not in _specimens:
        with jax.ensure_compile_time_eval():
            array = jax.device_put(np.zeros(2, "uint32"))
            _specimens[is_key] = jax.random.wrap_key_data(array) if is_key else array
    return _specimens[is_key]


def _is_tracer(value: Any) -> bool:
    """Whether it stands for an array: a mutable reference is traced too."""
    return isinstance(value, core.Tracer) and isinstance(value.aval, core.ShapedArray)


def _is_weak(value: Any) -> bool:
    return bool(getattr(_abstract(value), "weak_type", False))


def _attribute(step: Step, proceed: Proceed) -> Any:
    """A tracer lacks the members that only an array on a device has."""
    receiver = step.receiver
    if isinstance(receiver, core.Tracer) and not hasattr(receiver, step.name):
        step.invented = True
        found = getattr(_specimen(str(receiver.dtype)), step.name)
        return _as_method(found, step.name, receiver) if callable(found) else found
    return proceed(step)


def _as_method(compiled: Any, name: str, receiver: Any) -> Any:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return compiled(*args, **kwargs)

    method.__module__, method.__name__, method.__qualname__ = "jax", name, f"Array.{name}"
    method.__doc__ = compiled.__doc__
    return types.MethodType(method, receiver)


def _mask(value: Any, is_full: bool) -> Any:
    if not isinstance(value, core.Tracer) or value.dtype != bool:
        return value
    if value.size > _MAX_TRIED_SIZE:
        raise Declined("the mask is too large")
    return np.full(value.shape, is_full)


def _extreme(value: Any, is_full: bool) -> Any:
    """An array of zeros, or one whose values are all different and none zero."""
    if not isinstance(value, core.Tracer):
        return value
    if value.size > _MAX_TRIED_SIZE:
        raise Declined("the array is too large")
    data = np.arange(2, value.size + 2) if is_full else np.zeros(value.size)
    return data.reshape(value.shape).astype(value.dtype)


def _agreement(first: Any, second: Any) -> Any:
    others = leaves(first)

    def agreed(value: Any) -> Sized:
        pairs = zip(value.shape, next(others).shape)
        dtype = str(jax.dtypes.canonicalize_dtype(value.dtype))
        return Sized(dtype, tuple(size if size == other else None for size, other in pairs))

    return map_leaves(agreed, second)


ADAPTER = JaxAdapter()
