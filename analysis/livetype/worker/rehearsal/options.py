"""A model's argument that nothing describes is taken for a size. A layer's signature may know better."""

from __future__ import annotations

import functools
import inspect

from livetype.worker.rehearsal.cache import Held
from livetype.worker.rehearsal.exactness import MADE_UP, SHAPELESS
from livetype.worker.rehearsal.outline import arguments
from livetype.worker.wire import Node
from livetype.worker.words import matcher, words

# Whatever these are, a layer's output has the same sizes.
_keeps_sizes = matcher(
    words("*bias* *affine* inplace *activation* *_idx *norm* *mode track_* *init* trainable")
)
_RATES = words("rate dropout")
_SOME_RATE = 0.25
_CACHED_SIGNATURES = 256


def use_defaults(layer: type, call: Node, given: dict[int | str, Held]) -> None:
    """Replace each size that is given for a rate, a switch or a name."""
    for slot, node in arguments(call):
        parameter = _parameters(layer).get(slot) if node.op == "size" and slot in given else None
        if parameter is None:
            continue
        default = _SOME_RATE if parameter.name in _RATES else parameter.default
        if type(default) is float or (_keeps_sizes(parameter.name) and _is_option(parameter)):
            given[slot] = Held(default, MADE_UP)
        elif type(default) is bool:
            given[slot] = Held(default, MADE_UP | SHAPELESS)


def _is_option(parameter: inspect.Parameter) -> bool:
    return parameter.default is not parameter.empty and type(parameter.default) is not int


@functools.lru_cache(_CACHED_SIGNATURES)
def _parameters(layer: type) -> dict[int | str, inspect.Parameter]:
    try:
        listed = list(inspect.signature(layer).parameters.values())
    except (TypeError, ValueError):  # Compiled, with no signature.
        return {}
    found: dict[int | str, inspect.Parameter] = {each.name: each for each in listed}
    found.update(enumerate(each for each in listed if each.kind <= each.POSITIONAL_OR_KEYWORD))
    return found
