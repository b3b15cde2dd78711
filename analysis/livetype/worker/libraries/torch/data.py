"""What a torch `DataLoader` yields, found with no worker process, shuffling or pass over the data."""

from __future__ import annotations

import copy
import weakref
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset, Subset, default_collate

from livetype.worker.rehearsal.adapter import Declined, Proceed, Step
from livetype.worker.rehearsal.frameworks import argument, batch_sizes, leaves

# Collating takes a few microseconds an item. Beyond this, the batch size is not a real one.
_MAX_BATCH_SIZE = 2**14

_loaders: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()  # For each iterator.


def loader_of(value: Any) -> Any:
    """The loader that `value` is, or iterates over; else None."""
    if isinstance(value, torch.utils.data.dataloader._BaseDataLoaderIter):
        return _loaders.get(value)
    return value if isinstance(value, DataLoader) else None


def batches(loader: Any) -> list[Any]:
    """A full batch, and the last if that is smaller."""
    dataset, size = loader.dataset, loader.batch_size
    if size is None and loader.batch_sampler is not None:
        raise Declined("a batch sampler decides the sizes")
    if isinstance(dataset, IterableDataset):
        samples, length = [next(iter(dataset))], 2 * (size or 1) - 1  # Any last batch may be short.
    else:
        samples, length = _samples(dataset), len(loader.sampler)
    if size is None:
        return [loader.collate_fn(sample) for sample in samples]
    if size > _MAX_BATCH_SIZE:
        raise Declined("the batch is too large")
    if len(samples) > 1 and loader.collate_fn is not default_collate:
        raise Declined("the items differ, and so may the batches")
    sizes = batch_sizes(length, size, loader.drop_last)
    return [loader.collate_fn([sample] * count) for sample in samples for count in sizes]


def _samples(dataset: Any) -> list[Any]:
    """One item of each shape. Only a list is known to hold more than one."""
    if not isinstance(dataset, (list, tuple)):
        return [dataset[0]]
    shapes = {tuple(getattr(leaf, "shape", None) for leaf in leaves(item)): item for item in dataset}
    return list(shapes.values())


def iterate(step: Step, proceed: Proceed) -> Any:
    loader = loader_of(step.args[0]) if step.args else None
    if loader is None:
        return proceed(step)
    if step.name == "next":
        step.invented = True
        found = batches(loader)
        return found[step.seed % len(found)]  # Its position is not known, so each scenario takes another.
    if step.name != "iter":
        raise Declined("this would pass over the whole dataset")
    local = copy.copy(loader)
    vars(local).update(num_workers=0, persistent_workers=False, pin_memory=False, timeout=0)
    iterator = iter(local)
    _loaders[iterator] = loader
    return iterator


def random_split(step: Step, proceed: Proceed) -> Any:
    """The lengths must add up to the dataset's, and a stand-in's length is not the real one."""
    dataset, lengths = argument(step, 0, "dataset"), argument(step, 1, "lengths")
    if all(type(length) is int for length in lengths) and sum(lengths) > 1:
        return [Subset(dataset, list(range(length))) for length in lengths]
    return proceed(step)
