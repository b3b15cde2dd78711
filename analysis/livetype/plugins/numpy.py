"""NumPy, and the headers of its files."""

from __future__ import annotations

from livetype.interp import heap
from livetype.interp.hooks import Names, Plugin, Slot, ValueOf
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.plugins import data_files
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values import paths, recipes
from livetype.values.facts import Fact
from livetype.values.joins import join
from livetype.values.kinds import Entries, Value


class NumPy(Plugin):
    computes = True
    has_plain_values = True
    everyday_classes = ("numpy:ndarray",)
    reshapers = ("resize",)
    transforms = ("vectorize",)

    def names_at(self, cx: Interpreter, slot: Slot, typed: str, value_of: ValueOf) -> Names:
        return data_files.file_names(cx, slot, typed, ("load", "loadtxt", "genfromtxt"))


@model("numpy:load")
def _load(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """The program may write the file anew, so its shapes prove no error."""
    file = data_files.find(cx, paths.spelling(passed.get(0, "file")), "arrays")
    answer = file and data_files.parse(cx, recipes.call(RecipeBuilder(cx).to_recipe(callee)), file)
    if not isinstance(answer, Fact):
        return None
    if answer.tensor:
        return observation.value_of(cx, answer, guessed=True)
    pairs = [
        (cx.constant(key), observation.value_of(cx, each, guessed=True)) for key, each in answer.entries or ()
    ]
    archive = cx.standard("numpy.lib.npyio", "NpzFile").cls
    if not pairs or archive.frame is None:
        return None
    return heap.create(
        cx, archive, (cx.builtin("str"), join(each for _, each in pairs)), Entries(tuple(pairs), False)
    )


PLUGIN = NumPy()
