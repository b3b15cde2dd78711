"""A torch model's training and evaluation modes, which change no shape.

`eval()` is rehearsed, since it accepts inputs that training refuses, such as a batch of one. `train()` is
not, so a loop that switches between the two settles.
"""

from __future__ import annotations

from livetype.values.recipes import Recipe


def is_ignored(method: str, call: Recipe) -> bool:
    """Whether the receiver is taken to stay as it was."""
    return method == "train" and "torch" in call.packages


def without_eval(recipe: Recipe) -> Recipe:
    """The model as it was before its latest calls of `eval`."""
    while recipe.op == "after":
        match recipe.parts[0]:
            case Recipe(op="call", parts=(Recipe(op="attr", parts=(Recipe() as model, "eval")), *_)):
                recipe = model
            case _:
                break
    return recipe
