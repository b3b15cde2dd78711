"""An oracle for the caller's own process. It describes libraries that are loaded, and rehearses nothing."""

from __future__ import annotations

import itertools
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any, cast

from livetype.engine.deadlines import Deadline
from livetype.live.decoding import Kind, to_answer, to_node
from livetype.resolving.peeking import ABSENT, field, is_a, is_exactly, of_class
from livetype.resolving.process import Process
from livetype.values import recipes
from livetype.values.facts import Documentation, Fact, Failed, MemberKind, Tensor
from livetype.values.recipes import Recipe
from livetype.worker import describe
from livetype.worker.public_names import static_attribute
from livetype.worker.rehearsal.support import support_for

# Never "missing": what a static look does not find, a lazy module or a property may still supply.
_REFUSED = Failed("refused")
_TYPE = recipes.attribute(recipes.module("builtins"), "type")
_serials = itertools.count()  # Recipes are interned for the whole process, so a name is never used twice.


class ProcessOracle:
    arrivals = 0

    def __init__(self, process: Process) -> None:
        self._process = process
        self._given: dict[Recipe, object] = {}
        self._answers: dict[tuple[Kind, Recipe], Any] = {}

    def describe(self, value: object) -> Fact | Failed:
        """Describe a library's object, under a new recipe."""
        recipe = recipes.given(str(next(_serials)))
        self._given[recipe] = value
        return self.value(recipe, Deadline())

    def evaluate(self, recipe: Recipe) -> Any:
        """The object that a recipe reaches without running anything, or else `ABSENT`."""
        match recipe.op, recipe.parts:
            case "given", _:
                return self._given.get(recipe, ABSENT)
            case "literal", (value,):
                return value
            case "import", (str(name),):
                return sys.modules.get(name) or ABSENT
            case "attr", (Recipe() as owner, str(name)):
                return _attribute(self.evaluate(owner), name)
            # These two are how a class that has no name is reached: through an instance, or a subclass.
            case "call", (callee, (Recipe() as argument,), ()) if callee is _TYPE:
                return ABSENT if (found := self.evaluate(argument)) is ABSENT else type(found)
            case "operator", ("getitem", Recipe(op="attr", parts=(_, "__mro__")) as order, Recipe() as place):
                classes, index = self.evaluate(order), self.evaluate(place)
                if type(classes) is tuple and type(index) is int and 0 <= index < len(classes):
                    return classes[index]
        return ABSENT

    def _answer(self, kind: Kind, recipe: Recipe, reply: Callable[[Any], Mapping[str, Any]]) -> Any:
        if (kind, recipe) not in self._answers:
            found = self.evaluate(recipe)
            answer: object = _REFUSED
            if found is not ABSENT and not self._process.is_callers(found):
                try:
                    answer = to_answer(kind, reply(found), recipe)
                except Exception as error:  # Library code: a lazy name or a proxy may raise anything.
                    answer = Failed("raised", type(error).__name__)
            self._answers[kind, recipe] = answer
        return self._answers[kind, recipe]

    def _tensor(self, recipe: Recipe) -> Fact | Failed:
        """A stand-in needs no rehearsal to tell its class: `set_element_type` asks this of a dtype."""
        parts: Any = recipe.parts
        tensor = Tensor(*parts[:3])
        named = recipes.attribute(recipes.module(tensor.library), support_for(tensor.library).tensor_class)
        found = self.value(named, Deadline())
        return Fact("instance", recipe, found.cls, tensor=tensor) if isinstance(found, Fact) else found

    def value(self, recipe: Recipe, deadline: Deadline) -> Fact | Failed:
        if recipe.op == "tensor":
            return self._tensor(recipe)
        answer = self._answer("value", recipe, lambda found: describe.describe(found, to_node(recipe)))
        return cast("Fact | Failed", answer)

    def members(self, recipe: Recipe, deadline: Deadline) -> Mapping[str, MemberKind] | Failed:
        answer = self._answer("members", recipe, lambda found: describe.members(found, load=False))
        return cast("Mapping[str, MemberKind] | Failed", answer)

    def documentation(self, recipe: Recipe, deadline: Deadline) -> Documentation | Failed:
        return cast("Documentation | Failed", self._answer("documentation", recipe, describe.documentation))

    def index(self, package: str, deadline: Deadline) -> Failed:
        return _REFUSED

    def version(self, package: str) -> None:
        return None


def _attribute(owner: object, name: str) -> Any:
    if owner is ABSENT:
        return ABSENT
    if is_a(owner, type):
        if name == "__mro__":
            return of_class(owner, name)
    elif (held := field(owner, name)) is not ABSENT or is_a(owner, types.ModuleType):
        return held
    member = static_attribute(owner if is_a(owner, type) else type(owner), name)
    is_computed = static_attribute(type(member), "__get__") is not None
    is_method = is_exactly(member, types.FunctionType, types.MethodDescriptorType)
    return member if member is not None and (is_method or not is_computed) else ABSENT
