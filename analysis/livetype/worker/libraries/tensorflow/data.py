"""What a `tf.data.Dataset` yields, read from its structure. No pipeline is ever run."""

from __future__ import annotations

import functools
import weakref
from typing import Any

import tensorflow as tf

from livetype.worker.libraries.tensorflow import graph as graph
from livetype.worker.rehearsal.adapter import Declined, Proceed, Step, TensorView
from livetype.worker.rehearsal.frameworks import argument, batch_sizes, leaves, map_leaves, numpy_like
from livetype.worker.words import words

# `list(dataset)` is spelt out up to this length.
_MAX_LISTED = 256
_BATCHES = frozenset({"_BatchDataset", "_ParallelBatchDataset", "_PaddedBatchDataset"})
# They yield their input's elements, or some of them, unchanged.
_PASSES_ON = words("""
    _PrefetchDataset CacheDataset _ShuffleDataset _RepeatDataset _TakeDataset _SkipDataset
    _OptionsDataset _FilterDataset _ShardDataset
""")

_sources: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()  # For each iterator.


def is_iterable(value: Any) -> bool:
    is_iterator = isinstance(value, (tf.data.Iterator, tf.data.NumpyIterator))
    return isinstance(value, tf.data.Dataset) or (is_iterator and value in _sources)


def elements(value: Any, seed: int = 0) -> list[Any]:
    """One element of each shape that a dataset, or its iterator, yields. A full batch is first."""
    dataset = value if isinstance(value, tf.data.Dataset) else _sources[value]
    as_numpy = isinstance(value, tf.data.NumpyIterator)

    def element(spec: Any, batch: int | None, open_size: int | None) -> Any:
        if not isinstance(spec, tf.TensorSpec):
            raise Declined("the elements are not dense tensors")
        dims = graph.dims_of(spec)
        if dims and dims[0] is None:
            dims = (batch, *dims[1:])
        if not as_numpy:
            return graph.stand_in(dims, spec.dtype, seed)
        return as_array(
            dims and tuple(open_size if each is None else each for each in dims), spec.dtype, seed
        )

    # An array cannot have an unknown size, so there is one element for each of two sizes.
    return [
        tf.nest.map_structure(functools.partial(element, batch=batch, open_size=size), dataset.element_spec)
        for batch in _batch_sizes(dataset)
        for size in ((2, 3) if as_numpy else (None,))
    ]


def as_array(dims: Any, dtype: Any, seed: int) -> Any:
    """What `.numpy()` gives."""
    if dims is not None and None not in dims and (not dims or dtype == tf.string):
        return graph.filled(dims, dtype, seed).numpy()
    return numpy_like(TensorView(dtype.name, dims), seed)


def _batch_sizes(dataset: Any) -> list[int] | list[None]:
    while type(dataset).__name__ in _PASSES_ON:
        dataset = dataset._input_dataset
    if type(dataset).__name__ not in _BATCHES:
        return [None]
    size, length = int(dataset._batch_size), int(dataset._input_dataset.cardinality())
    if length == tf.data.INFINITE_CARDINALITY:
        return [size]
    return batch_sizes(length, size, bool(dataset._drop_remainder)) if length > 0 else [None]


def iterator(step: Step, proceed: Proceed) -> Any:
    """`iter(dataset)` and `dataset.as_numpy_iterator()`. The real one would optimise the pipeline."""
    source = step.args[0] if step.receiver is None else step.receiver
    if not isinstance(source, tf.data.Dataset):
        return source
    empty = tf.data.Dataset.range(0)
    made = empty.as_numpy_iterator() if step.name == "as_numpy_iterator" else iter(empty)
    if isinstance(made, tf.data.Iterator):
        made._element_spec = source.element_spec
    _sources[made] = source
    return made


def any_element(step: Step, proceed: Proceed) -> Any:
    """An iterator's position is not known, so each scenario takes another of the shapes."""
    step.invented, step.changes_receiver = True, False
    found = elements(step.args[0] if step.receiver is None else step.receiver, step.seed)
    return found[-(step.seed % 2)]


def listed(step: Step, proceed: Proceed) -> Any:
    value = step.args[0]
    length = int((value if isinstance(value, tf.data.Dataset) else _sources[value]).cardinality())
    found = elements(value, step.seed)
    step.invented = True
    if not 0 < length <= _MAX_LISTED:
        step.data_dependent, length = True, 2
    if isinstance(value, tf.data.NumpyIterator):
        found = found[step.seed % 2 :: 2]
    return step.function([found[0]] * (length - 1) + [found[-1]])


def from_tensors(step: Step, proceed: Proceed) -> Any:
    """A dataset holds its tensors, so large ones are replaced by a recipe for each element."""
    tensors = argument(step, 0, "tensors")
    if not any(map(graph.needs_graph, leaves(tensors))):
        return graph.run_eagerly(step, proceed)
    skipped = int(step.name == "from_tensor_slices")
    lengths = {each.shape[0] if skipped else 1 for each in leaves(tensors) if hasattr(each, "shape")}
    if len(lengths) != 1 or not all(hasattr(each, "shape") for each in leaves(tensors)):
        raise Declined("the tensors do not have one length")

    @tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
    def element(_: Any) -> Any:
        return map_leaves(lambda each: tf.zeros(each.shape[skipped:], each.dtype), tensors)

    return tf.data.Dataset.range(lengths.pop()).map(element)
