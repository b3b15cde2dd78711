"""Runs a call that would be too costly on a scale model, and scales the result's shape back up.

Each large size is replaced by a small prime. The primes differ from world to world, so a size that
is scaled back wrongly, or not at all, is one that the worlds disagree on.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from livetype.worker.tensors.adapter import Declined, Step
from livetype.worker.words import words

# Elements. Any routine on an array this size takes milliseconds, and the toy data sets are smaller.
LARGE = 200_000
# Beyond this a copy is not "little" memory, so packages with no scale model decline.
_HUGE = 30_000_000
# Sizes up to this are left alone: they are usually channels, coordinates or axes.
_SMALL = 32
_PRIMES = ((37, 41, 43, 47, 53, 59), (61, 67, 71, 73, 79, 83))
# A model keeps its count of features, so only the samples are scaled; enough remain for any fit.
_SAMPLES = (211, 251)
_SCALED_PACKAGES = frozenset({"numpy", "scipy", "sklearn", "pandas"})

# Free on a zero-stride view, and dependent on the true sizes.
_VIEWS = words("""
    reshape transpose swapaxes moveaxis squeeze expand_dims split array_split hsplit vsplit dsplit
    broadcast_to broadcast_shapes shape ndim size atleast_1d atleast_2d atleast_3d flip
    sliding_window_view diagonal default_rng RandomState
""")
# Their results can be as large as the product of their arguments.
_GROWING = words("""
    zeros ones empty full ndarray zeros_like ones_like full_like rand randn randint random random_sample
    normal uniform standard_normal integers choice poisson binomial exponential indices tile repeat resize
    outer kron meshgrid dot matmul einsum tensordot inner cdist pad where make_classification
    make_regression make_blobs
""")
_SQUARING = words("""
    eye identity tri diag diagflat vander pdist tril_indices triu_indices
""")
_ELEMENTWISE = words("""
    add sub mul truediv floordiv mod pow and_ or_ xor lt le gt ge eq ne where
""")


def perform_scaled(step: Step, proceed: Callable[[Step], Any]) -> Any:
    if step.op == "attr":
        return proceed(step)
    is_method = step.op == "call" and isinstance(step.receiver, np.ndarray)
    given = [*([step.receiver] if is_method else []), *step.args, *step.kwargs.values()]
    arrays = [each for each in _leaves(given) if isinstance(each, np.ndarray)]
    largest = max((each.size for each in arrays), default=0)
    if step.package not in _SCALED_PACKAGES:
        if largest > _HUGE and step.name != "len" and not step.dataless:
            raise Declined("the array is too large")
        return proceed(step)
    if step.name == "arange" and (count := _range_length(step)) > LARGE:
        step.invented = True
        return _large(np.result_type(step.kwargs.get("dtype") or np.array(step.args)), (count,))
    if step.name in _VIEWS or _is_basic_index(step):
        return proceed(step)
    numbers = _numbers(step, given)
    if largest <= LARGE and _cost(step, arrays, numbers) <= LARGE:
        return proceed(step)
    sizes = sorted({size for each in arrays for size in each.shape} | {*numbers})
    if step.package in ("sklearn", "pandas"):
        rows = max([len(each) for each in arrays if each.ndim] or sizes)
        scale = {rows: _SAMPLES[step.seed % 2]} if rows > max(_SAMPLES) else {}
    else:
        large = [size for size in sizes if size > _SMALL]
        scale = dict(zip(large, _PRIMES[step.seed % 2]))
        if len(scale) < len(large):
            raise Declined("too many large sizes")
    return _run_model(step, proceed, scale, is_method)


def _leaves(values: Any) -> Iterator[Any]:
    for value in values:
        if type(value) in (list, tuple):
            yield from _leaves(value)
        else:
            yield value


def _numbers(step: Step, given: list[Any]) -> list[int]:
    """The arguments that may be sizes."""
    if step.op != "call":
        return []
    options = {id(value) for name, value in step.kwargs.items() if name in ("seed", "random_state", "high")}
    within = _leaves(given) if step.name in _GROWING else given
    return [each for each in within if type(each) is int and each > 1 and id(each) not in options]


def _cost(step: Step, arrays: list[Any], numbers: list[int]) -> int:
    """An upper estimate of the result's size."""
    name = step.name
    if name == "matmul" or name == "dot":
        return math.prod(arrays[0].shape[:-1]) * math.prod(arrays[-1].shape[1:]) if arrays else 0
    if name in _ELEMENTWISE or isinstance(step.function, np.ufunc):
        shapes = [reversed(each.shape) for each in arrays]
        return math.prod(map(max, itertools.zip_longest(*shapes, fillvalue=1)))
    if name in ("randint", "integers", "choice"):  # The bounds are not sizes.
        shape = step.kwargs.get("size", step.args[-1] if len(step.args) > 1 else 1)
        return math.prod(each for each in _leaves([shape]) if type(each) is int)
    product = math.prod(numbers) * math.prod(each.size for each in arrays)
    if name in _SQUARING:
        return product**2 if len(numbers) + sum(each.ndim for each in arrays) == 1 else product
    return product if name in _GROWING else max(numbers, default=0)


def _range_length(step: Step) -> int:
    if not step.args or not all(type(each) in (int, float) for each in step.args[:3]):
        return 0
    start, stop, stride = (0, step.args[0], 1) if len(step.args) == 1 else (*step.args, 1)[:3]
    return math.ceil(float(stop - start) / float(step.kwargs.get("step", stride) or 1))


def _is_basic_index(step: Step) -> bool:
    if step.op != "operator" or step.name != "getitem" or not isinstance(step.args[0], np.ndarray):
        return False
    index = step.args[1] if type(step.args[1]) is tuple else (step.args[1],)
    return all(each is None or each is ... or isinstance(each, (int, slice, np.integer)) for each in index)


def _run_model(step: Step, proceed: Callable[[Step], Any], scale: dict[int, int], is_method: bool) -> Any:
    from livetype.worker.tensors.numpy_adapter import filled

    def shrink(value: Any, numbers: bool) -> Any:
        if type(value) in (list, tuple):
            return type(value)(shrink(each, numbers and step.name in _GROWING) for each in value)
        if type(value) is int and numbers:
            return scale.get(value, value)
        if not isinstance(value, np.ndarray):
            return value
        shape = tuple(scale.get(size, size) for size in value.shape)
        if math.prod(shape) > _HUGE:
            raise Declined("the array is too large")
        if value.size > LARGE and value.dtype.kind in "biufc":
            return np.array(filled(value.dtype.name, shape, step.seed))
        if value.dtype.kind in "iu" and shape != value.shape:  # Labels or indices: keep them in range.
            return filled(value.dtype.name, shape, step.seed)
        return value[tuple(map(slice, shape))].copy() if shape != value.shape else value

    step.invented = True
    if step.name == "setitem":  # Its slices hold true sizes, and it cannot alter a shape.
        return None
    if is_method:
        step.function = getattr(shrink(step.receiver, False), step.name)
    step.args = tuple(shrink(each, step.op == "call") for each in step.args)
    step.kwargs = {name: shrink(each, True) for name, each in step.kwargs.items()}
    true = {small: size for size, small in scale.items()}
    try:
        result = proceed(step)
    except ValueError as error:
        if step.name in _ELEMENTWISE or step.name in ("matmul", "dot", "concatenate", "stack"):
            text = re.sub(r"\d+", lambda number: str(true.get(int(number[0]), number[0])), str(error))
            raise ValueError(text) from None
        raise Declined("the scale model failed") from error
    except IndexError as error:
        raise Declined("the scale model failed") from error
    return _scale_up(result, true)


def _scale_up(result: Any, true: dict[int, int]) -> Any:
    if type(result) is np.ndarray:
        shape = tuple(_true_size(size, true) for size in result.shape)
        return result if shape == result.shape else _large(result.dtype, shape)
    if isinstance(result, tuple) or type(result) is list:
        items = [_scale_up(each, true) for each in result]
        if type(result) in (tuple, list):
            return type(result)(items)
        return result._make(items) if hasattr(result, "_make") else result
    return result


def _large(dtype: Any, shape: tuple[int, ...]) -> Any:
    return np.broadcast_to(np.ones((), dtype), shape)


def _true_size(size: int, true: dict[int, int]) -> int:
    """Find the simplest formula that gives `size` from the small sizes, and apply it to the true ones."""
    for count in range(1, len(true) + 3):
        for smalls in itertools.combinations_with_replacement(true, count):
            if size % math.prod(smalls) == 0 and size // math.prod(smalls) < _PRIMES[0][0] ** 2 and size:
                rest = size // math.prod(smalls)
                if all(rest % each for each in true):
                    return rest * math.prod(true[each] for each in smalls)
            if size == sum(smalls):
                return sum(true[each] for each in smalls)
    if len(true) == 1 or size < _PRIMES[0][0]:
        for small, large in true.items():
            if size == small // 2 + 1:
                return large // 2 + 1
    nearest = min(true, key=lambda small: abs(small - size), default=None)
    if nearest is not None and size > _SMALL and abs(size - nearest) <= _SMALL:
        return true[nearest] + size - nearest
    return size
