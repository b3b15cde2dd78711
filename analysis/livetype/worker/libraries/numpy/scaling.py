"""Runs a call that would be too costly on a scale model, and scales the result's shape back up.

Each large size is replaced by a smaller prime. The primes, and their ratios, differ from scenario to
scenario, so a size that is scaled back wrongly, or not at all, is one that the scenarios disagree on.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from livetype.worker.libraries.numpy.filling import LARGE, dataless, filled
from livetype.worker.rehearsal.adapter import Declined, Proceed, Step
from livetype.worker.words import words

# Beyond this a copy is not "little" memory, so packages with no scale model decline.
_HUGE = 30_000_000
# Sizes up to this are left alone: they are usually channels, coordinates or axes.
_SMALL = 32
_FIRST_PRIMES = (37, 41, 43, 47, 53, 59)
# The second scenario takes the first of these that it can afford. Primes that are far apart, and beyond a
# default such as a window of 256, show a size that rests on a ratio or on such a default.
_SECOND_PRIMES = (
    (1009, 2027, 4057, 8117),
    (139, 521, 1049, 2099),
    (61, 131, 277, 563),
    (61, 67, 71, 73, 79, 83),
)
# A model keeps its count of features, so only the samples are scaled; enough remain for any fit.
_SAMPLES = (211, 251)
_SCALED_BY_ROWS = words("sklearn pandas")
_SCALED_PACKAGES = _SCALED_BY_ROWS | {"numpy", "scipy"}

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
# They give `n // 2 + 1` frequencies. On an odd model that is also half of `n`, rounded up.
_SPECTRAL = words("rfft rfft2 rfftn rfftfreq ihfft stft welch csd coherence periodogram spectrogram")
_ELEMENTWISE = words("""
    add sub mul truediv floordiv mod pow and_ or_ xor lt le gt ge eq ne where
""")


def perform_scaled(step: Step, proceed: Proceed) -> Any:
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
        return dataless(np.result_type(step.kwargs.get("dtype") or np.array(step.args)), (count,))
    if step.name in _VIEWS or _is_basic_index(step):
        return proceed(step)
    numbers = _numbers(step, given)
    if largest <= LARGE and _cost(step, arrays, numbers, {}) <= LARGE:
        return proceed(step)
    sizes = sorted({size for each in arrays for size in each.shape} | {*numbers, *_slice_numbers(step)})
    if step.package in _SCALED_BY_ROWS:
        rows = max([len(each) for each in arrays if each.ndim] or sizes)
        scale = {rows: _SAMPLES[step.seed % 2]} if rows > max(_SAMPLES) else {}
    else:
        scale = _scale_for(step, [size for size in sizes if size > _SMALL], arrays, numbers)
    return _run_model(step, proceed, scale, is_method)


def _scale_for(step: Step, large: list[int], arrays: list[Any], numbers: list[int]) -> dict[int, int]:
    """A prime for each large size, in the same order."""
    choices = _SECOND_PRIMES if step.seed % 2 else (_FIRST_PRIMES,)
    scales = [dict(zip(large, primes)) for primes in choices if len(primes) >= len(large)]
    if not scales:
        raise Declined("too many large sizes")

    def is_affordable(scale: dict[int, int]) -> bool:
        models = [dataless(bool, _scaled(each.shape, scale)) for each in arrays]
        cost = _cost(step, models, list(_scaled(numbers, scale)), scale)
        return max([cost, *(each.size for each in models)]) <= LARGE

    return next(filter(is_affordable, scales), scales[-1])


def _scaled(sizes: Iterable[int], scale: dict[int, int]) -> tuple[int, ...]:
    return tuple(scale.get(size, size) for size in sizes)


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


def _slice_numbers(step: Step) -> list[int]:
    """The bounds and strides in a subscript, which must keep their order among the sizes."""
    slices = [each for each in _leaves(step.args[1:]) if step.op == "operator" and type(each) is slice]
    return [abs(part) for each in slices for part in (each.start, each.stop, each.step) if type(part) is int]


def _scaled_slice(original: slice, scale: dict[int, int]) -> slice:
    def scaled(part: Any) -> Any:
        if type(part) is not int:
            return part
        return scale.get(part, part) if part >= 0 else -scale.get(-part, -part)

    return slice(*map(scaled, (original.start, original.stop, original.step)))


def _scaled_array(array: Any, scale: dict[int, int], seed: int) -> Any:
    shape = _scaled(array.shape, scale)
    if math.prod(shape) > _HUGE:
        raise Declined("the array is too large")
    if array.size > LARGE and array.dtype.kind in "biufc":
        return np.array(filled(array.dtype.name, shape, seed))
    if shape == array.shape:
        return array
    if array.dtype.kind in "iu":  # Labels or indices: keep them in range.
        return filled(array.dtype.name, shape, seed)
    # A prime may exceed the size that it stands for, and then the items repeat.
    return array[np.ix_(*(np.arange(size) % true for size, true in zip(shape, array.shape)))]


def _cost(step: Step, arrays: list[Any], numbers: list[int], scale: dict[int, int]) -> int:
    """An upper estimate of the result's size. `arrays` and `numbers` are already to `scale`."""
    name = step.name
    if name == "matmul" or name == "dot":
        return math.prod(arrays[0].shape[:-1]) * math.prod(arrays[-1].shape[1:]) if arrays else 0
    if name in _ELEMENTWISE or isinstance(step.function, np.ufunc):
        shapes = [reversed(each.shape) for each in arrays]
        return math.prod(map(max, itertools.zip_longest(*shapes, fillvalue=1)))
    if name in ("randint", "integers", "choice"):  # The bounds are not sizes.
        shape = step.kwargs.get("size", step.args[-1] if len(step.args) > 1 else 1)
        return math.prod(_scaled((each for each in _leaves([shape]) if type(each) is int), scale))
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


def _run_model(step: Step, proceed: Proceed, scale: dict[int, int], is_method: bool) -> Any:
    def shrink(value: Any, numbers: bool) -> Any:
        if type(value) in (list, tuple):
            return type(value)(shrink(each, numbers and step.name in _GROWING) for each in value)
        if type(value) is int and numbers:
            return scale.get(value, value)
        if type(value) is slice:
            return _scaled_slice(value, scale)
        return _scaled_array(value, scale, step.seed) if isinstance(value, np.ndarray) else value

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
    return _scale_up(result, true, step)


def _scale_up(result: Any, true: dict[int, int], step: Step) -> Any:
    if type(result) is np.ndarray:
        # With fewer rows than features, a later size such as `min(rows, features)` would pass for the rows.
        scaled = result.shape[:1] if step.package in _SCALED_BY_ROWS else result.shape
        sizes = [_true_size(size, true, is_spectral=step.name in _SPECTRAL) for size in scaled]
        shape = (*sizes, *result.shape[len(scaled) :])
        return result if shape == result.shape else dataless(result.dtype, shape)
    if isinstance(result, tuple) or type(result) is list:
        items = [_scale_up(each, true, step) for each in result]
        if type(result) in (tuple, list):
            return type(result)(items)
        return result._make(items) if hasattr(result, "_make") else result
    return result


def _true_size(size: int, true: dict[int, int], *, is_spectral: bool) -> int:
    """Find the simplest formula that gives `size` from the small sizes, and apply it to the true ones."""
    for count in range(1, len(true) + 3):
        for smalls in itertools.combinations_with_replacement(true, count):
            if size % math.prod(smalls) == 0 and size // math.prod(smalls) < _FIRST_PRIMES[0] ** 2 and size:
                rest = size // math.prod(smalls)
                if all(rest % each for each in true):
                    return rest * math.prod(true[each] for each in smalls)
            if size == sum(smalls):
                return sum(true[each] for each in smalls)
    for small, large in true.items():
        if is_spectral and size == small // 2 + 1:
            return large // 2 + 1
    nearest = min(true, key=lambda small: abs(small - size), default=None)
    if nearest is not None and size > _SMALL and abs(size - nearest) <= _SMALL:
        return true[nearest] + size - nearest
    return size
