"""One question for each tensor library, whose answer shows whether its adapter fits the installed version."""

from __future__ import annotations

import functools

from livetype.values import recipes
from livetype.values.facts import Fact, Failed
from livetype.worker.rehearsal.support import all_libraries

# Too large to be computed, so it needs the library's data-less mode.
_ROWS, _WIDTH, _RESULT = (64, 128), 768, 10


@functools.cache
def by_library() -> dict[str, recipes.Recipe]:
    return {
        library: recipes.operation(
            "matmul",
            recipes.tensor(library, "float32", (*_ROWS, _WIDTH)),
            recipes.tensor(library, "float32", (_WIDTH, _RESULT)),
        )
        for library, support in all_libraries().items()
        if support.adapter
    }


def is_wanting(recipe: recipes.Recipe, answer: object) -> bool:
    """Whether a call got no shape. Only then is a trial worth its cost, which is that of a large import."""
    if recipe.op not in ("call", "operator") or recipe in by_library().values():
        return False
    if isinstance(answer, Fact):
        return answer.tensor is not None and answer.tensor.dims is None
    return isinstance(answer, Failed) and not answer.mistake


def fault_in(answer: object) -> str:
    """Empty if it is right."""
    if isinstance(answer, Failed):
        return answer.message.strip().partition("\n")[0] or answer.reason
    tensor = answer.tensor if isinstance(answer, Fact) else None
    return "" if tensor and tensor.dims == (*_ROWS, _RESULT) else "a product of matrices lost its shape"
