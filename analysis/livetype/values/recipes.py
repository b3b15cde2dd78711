"""Recipes: interned expressions over library names, which the worker can evaluate.

A recipe holds no handle and no user code, so it serves as a cache key on disk and a new worker can
rebuild it. The constructors below are the whole vocabulary.
"""

from __future__ import annotations

import base64
import hashlib
import weakref
from collections.abc import Iterable, Iterator
from typing import TypeAlias

Part: TypeAlias = "Recipe | bool | int | float | str | tuple[Part, ...] | None"
Dim: TypeAlias = int | str | None  # A size, a formula for it (algebra/formulas.py), or an unknown one.
ANY_LEADING_SIZES = "…"  # As a first dim: the rank is unknown.
SCORES = "scores"  # The flavour of an array of estimates, which holds fractions until it is written to.
Keywords: TypeAlias = "Iterable[tuple[str, Recipe]]"


class Recipe:
    """One operation and its parts. Equal recipes are the same object."""

    __slots__ = ("__weakref__", "depth", "has_unknown", "key", "op", "packages", "parts")

    op: str
    parts: tuple[Part, ...]
    key: str  # A digest of the whole expression, the same in every process.
    depth: int
    has_unknown: bool  # At any depth.
    packages: frozenset[str]  # The top-level packages that evaluating it imports.

    def __repr__(self) -> str:
        is_shown = self.depth < 6 and self.op != "content"  # A user's data must reach no log.
        return f"{self.op}{self.parts!r}" if is_shown else f"{self.op}(#{self.key})"

    def inputs(self) -> Iterator[Recipe]:
        """The recipes among the parts, at any depth of tuples."""
        return _recipes_in(self.parts)


_interned: weakref.WeakValueDictionary[str, Recipe] = weakref.WeakValueDictionary()


def _recipes_in(parts: tuple[Part, ...]) -> Iterator[Recipe]:
    for part in parts:
        if isinstance(part, Recipe):
            yield part
        elif isinstance(part, tuple):
            yield from _recipes_in(part)


def _spell(part: Part) -> str:
    if isinstance(part, Recipe):
        return "#" + part.key
    if isinstance(part, tuple):
        return f"({','.join(map(_spell, part))})"
    return ascii(part)


def make(op: str, *parts: Part) -> Recipe:
    spelling = op + _spell(parts)
    recipe = _interned.get(spelling)
    if recipe is None:
        recipe = Recipe()
        recipe.op, recipe.parts = op, parts
        recipe.key = hashlib.blake2b(spelling.encode(), digest_size=12).hexdigest()
        inputs = list(_recipes_in(parts))
        recipe.depth = 1 + max((each.depth for each in inputs), default=0)
        recipe.has_unknown = op == "unknown" or any(each.has_unknown for each in inputs)
        own = [str(parts[0]).partition(".")[0]] if op in ("import", "tensor") else []
        recipe.packages = frozenset(own).union(*(each.packages for each in inputs))
        _interned[spelling] = recipe
    return recipe


def module(name: str) -> Recipe:
    return make("import", name)


def literal(value: object) -> Recipe:
    """None, a bool, int, float, str, bytes, complex or Ellipsis."""
    if value is None or isinstance(value, bool | int | float | str):
        return make("literal", value)
    if isinstance(value, bytes):
        return make("bytes", value.decode("latin-1"))
    if isinstance(value, complex):
        return make("complex", value.real, value.imag)
    return make("ellipsis")


def display(kind: str, items: Iterable[Recipe]) -> Recipe:
    """A `tuple`, `list`, `set`, `slice` (three items) or `dict` (keys and values in turn)."""
    return make(kind, *items)


def attribute(owner: Recipe, name: str) -> Recipe:
    """On a package, this falls back on importing the submodule of that name."""
    return make("attr", owner, name)


def call(callee: Recipe, arguments: Iterable[Recipe] = (), keywords: Keywords = ()) -> Recipe:
    return make("call", callee, tuple(arguments), tuple(keywords))


def operation(name: str, *operands: Recipe) -> Recipe:
    """A function of the `operator` module (`add`, `iadd`, `getitem`, `setitem`...), or `setattr`."""
    return make("operator", name, *operands)


def element(iterable: Recipe) -> Recipe:
    """Any one item of an iteration: its description holds for every item."""
    return make("element", iterable)


def nth(iterable: Recipe, index: int) -> Recipe:
    """The item that unpacking puts in the given place."""
    return make("nth", iterable, index)


def entered(manager: Recipe) -> Recipe:
    """What `with manager as target` binds."""
    return make("enter", manager)


def after(change: Recipe) -> Recipe:
    """The receiver of a method call, or an operation's first operand, once that has run."""
    return make("after", change)


def tensor(library: str, dtype: str | None, dims: Iterable[Dim] | None, flavour: str = "") -> Recipe:
    """A stand-in tensor of `numpy`, `torch`, `tensorflow`, `keras` or `jax`. None is unknown.

    `flavour` is private to that library's adapter: a parameter, a variable, a weak type.
    """
    return make("tensor", library, dtype, None if dims is None else tuple(dims), flavour)


def of_any_size(recipe: Recipe) -> Recipe:
    """For questions about a tensor's members, which only a scalar may have otherwise."""
    if recipe.op != "tensor" or not recipe.parts[2]:
        return recipe
    return make("tensor", *recipe.parts[:2], (2, 2), recipe.parts[3])


def content(data: bytes) -> Recipe:
    """A part of a user's file. No reply refers to it, so the cache holds only its digest."""
    return make("content", base64.b64encode(data).decode())


def read(reader_call: Recipe, part: Recipe, *, is_whole: bool, file: str, is_certain: bool) -> Recipe:
    """What a reader, called with these other arguments, makes of the `content` of a file."""
    return make("read", reader_call, part, is_whole, file, is_certain)


def open_table(
    library: str,
    kind: str,
    columns: tuple[tuple[str, str], ...] = (),
    origins: tuple[tuple[str, str], ...] = (),
) -> Recipe:
    """A stand-in for a table of that class, with those columns and any others."""
    return make("table", module(library), kind, columns, (), False, origins, "word", (False, (), (), ()))


def unread_table(library: str, kind: str, file: str, why: str) -> Recipe:
    return open_table(library, kind, origins=((file, why),))


def opened(table: Recipe) -> Recipe:
    """The stand-in for a table, once it may have further columns."""
    return make("table", *table.parts[:4], False, *table.parts[5:])


def instance(cls: Recipe) -> Recipe:
    """A stand-in for some instance of a class: an int, a string, a frame read from a file."""
    return make("instance", cls)


def many(kind: str, item: Recipe) -> Recipe:
    """A stand-in `list`, `tuple` or `set` of unknown length."""
    return make("many", kind, item)


def size(name: str | None) -> Recipe:
    """The int behind a tensor's unknown size."""
    return make("size", name)


def unknown() -> Recipe:
    """A value of which nothing is known. Whatever depends on its class is a guess."""
    return make("unknown")


def callback(name: str, parameters: Iterable[str]) -> Recipe:
    """A proxy for a user's function. `parameters` are spelt `x`, `x=`, `*args` or `**kwargs`.

    When the library calls it, the worker stops and replies `CallbackNeeded`.
    """
    return make("callback", name, tuple(parameters))


def answered(recipe: Recipe, answers: Iterable[tuple[str, Recipe]]) -> Recipe:
    """`recipe`, with what its proxies return for each `CallbackNeeded.key`."""
    return make("answered", recipe, tuple(answers))


def judged(operation: Recipe, *, trusts_tables: bool) -> Recipe:
    """Asks only whether it must fail. Unless `trusts_tables`, only its tables' labels are sure."""
    return make("judged", operation, trusts_tables)


def shell(name: str, construction: Recipe, fields: Keywords, methods: Keywords) -> Recipe:
    """An instance of a workspace subclass of a library class, with none of its code.

    `construction` is a `call` of the library base with the arguments that its `__init__` got. The
    worker makes it on a subclass whose `methods` are callbacks (without `self`), then sets `fields`.
    """
    return make("shell", name, construction, tuple(fields), tuple(methods))


def given(name: str) -> Recipe:
    """A live value that the caller of `livetype.resolve` supplied. Never sent to a worker."""
    return make("given", name)


def distinct(creation: Recipe, serial: int) -> Recipe:
    """Another object from the same call. Keras graphs need two equal layers or inputs kept apart."""
    return make("distinct", creation, serial) if serial else creation
