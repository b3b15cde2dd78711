"""Items that stand for a whole iteration. Never iterates without bound."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from livetype.worker.rehearsal.adapter import Adapter, Declined
from livetype.worker.rehearsal.exactness import DATA_DEPENDENT, MADE_UP, UNLABELLED
from livetype.worker.rehearsal.observations import SCALARS
from livetype.worker.rehearsal.tables import tables_of

# Each distinct item is a candidate that later questions must try.
MAX_DISTINCT = 4
# A lazy iteration may do real work for each item; a list costs only the comparison.
_MAX_LAZY_ITEMS = 40
_MAX_LISTED_ITEMS = 2000


def _offered(iterable: Any, adapters: Sequence[Adapter]) -> Sequence[Any] | None:
    return next((items for adapter in adapters if (items := adapter.items(iterable)) is not None), None)


def representatives(iterable: Any, adapters: Sequence[Adapter]) -> tuple[list[Any], int]:
    """An item of each description, and the uncertainty that applies to any item."""
    items, is_complete = _offered(iterable, adapters), True
    if items is None:
        limit = _MAX_LISTED_ITEMS if isinstance(iterable, (list, tuple, set, dict)) else _MAX_LAZY_ITEMS
        items = list(itertools.islice(iterable, limit + 1))
        is_complete = len(items) <= limit
    distinct = list({_likeness(item, adapters): item for item in items}.values())
    if is_complete and len(distinct) <= MAX_DISTINCT:
        return distinct, MADE_UP
    by_class = list({type(item): item for item in distinct}.values())
    if len(by_class) > MAX_DISTINCT:
        raise Declined("the items are of too many classes")
    chosen = by_class + [item for item in distinct if all(item is not each for each in by_class)]
    return chosen[:MAX_DISTINCT], DATA_DEPENDENT | UNLABELLED


def _likeness(item: Any, adapters: Sequence[Adapter]) -> object:
    if type(item) in SCALARS:
        return type(item)
    if isinstance(item, (tuple, list)):
        return type(item), *(_likeness(each, adapters) for each in item)
    if type(item) is dict:
        return tuple((key, _likeness(each, adapters)) for key, each in item.items())
    if (tables := tables_of(item)) is not None:
        return item.shape, *tables.contents(item).items()
    views = (adapter.view(item) for adapter in adapters)
    return next((view for view in views if view is not None), id(item))


def nth(iterable: Any, index: int, adapters: Sequence[Adapter], *, is_counted: bool) -> Any:
    """If the count of items is not to be trusted, any item will do for one that is lacking."""
    if any(adapter.view(iterable) is not None for adapter in adapters) and is_counted:
        return iterable[index]
    items = iterable if isinstance(iterable, (list, tuple)) else _offered(iterable, adapters)
    if items is None:
        items = list(itertools.islice(iterable, index + 1 if index >= 0 else _MAX_LISTED_ITEMS))
        if index < 0 and len(items) == _MAX_LISTED_ITEMS:
            raise Declined("the iteration is too long")
    if not is_counted and type(items) is list and not -len(items) <= index < len(items):
        return items[-1]
    return items[index]
