"""Spell a value as a recipe, with stand-ins for what is not known. No user code goes into one."""

from __future__ import annotations

from collections.abc import Callable

from livetype.interp import cells, heap, records, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import precision
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import BaseArguments, PartialFunction
from livetype.values import recipes
from livetype.values.bases import Basis
from livetype.values.joins import join, widen
from livetype.values.kinds import (
    Bound,
    Class,
    Configured,
    Const,
    Entries,
    EnumMember,
    Foreign,
    Function,
    Guessed,
    Instance,
    Items,
    Made,
    Module,
    Observed,
    Overloaded,
    Sampled,
    Union,
    Value,
    fact_of,
    int_of,
    is_none,
    tensor_of,
)
from livetype.values.models import Wrapper
from livetype.values.recipes import Recipe

MAX_NESTING = 8
MAX_RECIPE_DEPTH = 200  # A longer history would take a new worker too long to replay.
MAX_CALLBACKS_PER_NAME = 64
_SHELL_DUNDERS = frozenset({"__call__", "__getitem__", "__len__", "__iter__", "__getitems__"})
_PREFIXES = {"star": "*", "double-star": "**"}


def callback_key(cx: Interpreter, name: str) -> tuple[object, object]:
    return cx.home, ("callback", name)


def _is_shapeless(cx: Interpreter, value: Value) -> bool:
    if (tensor := tensor_of(value)) is not None:
        return tensor.dims is None
    return (
        isinstance(value, Instance) and value.detail is None and value.cls.name in cx.plugins.tensor_classes
    )


def _may_fix_a_size(value: Value) -> bool:
    """A number, a tensor with some known size, or a library object such as a layer."""
    if (tensor := tensor_of(value)) is not None:
        return any(each not in (None, recipes.ANY_LEADING_SIZES) for each in tensor.dims or ())
    return (int_of(value) or 0) > 2 or (fact_of(value) is not None and not _is_built_in(value))


def _is_built_in(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls.module == "builtins"


class RecipeBuilder:
    def __init__(self, cx: Interpreter, spell: Callable[[Instance], Recipe | None] | None = None) -> None:
        """`spell` may give another recipe for an instance."""
        self.cx, self.spell = cx, spell
        self.is_vague = False  # Something unknown went in, so the result may be a guess.
        self.is_guess = False  # Something guessed went in, so the result is one.
        self.is_possible = True
        self.open_count = 0  # Of unknowns and shapeless tensors: the worker tries many candidates for each.
        self.inherited_count = 0  # Of operands that were made from unknowns, which it must try again.
        self.has_shapeless = False
        self.fixes_a_size = False
        self.has_open_dtype = False
        self.basis: Basis | None = None  # Of an option or a setting that went in.
        self._depth = 0

    def to_recipe(self, value: Value) -> Recipe:
        self._depth += 1
        recipe = self._to_recipe(heap.current(self.cx, value)) if self._depth <= MAX_NESTING else None
        self._depth -= 1
        self.fixes_a_size |= _may_fix_a_size(heap.current(self.cx, value))
        self.has_shapeless |= _is_shapeless(self.cx, value)
        if recipe is None or _is_shapeless(self.cx, value):
            self.open_count += 1
        elif recipe.has_unknown and fact_of(heap.current(self.cx, value)):
            self.inherited_count += 1
        if recipe is None:
            self.is_vague = True
            return recipes.unknown()
        return recipe

    def call(self, callee: Recipe, passed: Arguments) -> Recipe:
        # A recipe would spell `list[Book]` as `list`.
        has_type_arguments = any(isinstance(each, Class) and each.args for each in passed.values())
        self.is_possible &= passed.is_exact and not has_type_arguments
        return recipes.call(
            callee,
            map(self.to_recipe, passed.positional),
            [(name, self.to_recipe(each)) for name, each in passed.keywords],
        )

    def _to_recipe(self, value: Value) -> Recipe | None:
        if isinstance(value, Instance):
            return self._instance(value)
        if isinstance(value, Foreign):
            if self.spell and isinstance(value.owner, Instance) and tensor_of(value.owner):
                return recipes.attribute(self.to_recipe(value.owner), value.name)
            return value.observed.recipe
        if isinstance(value, Module):
            return value.recipe
        if isinstance(value, Class):
            self.is_possible &= not value.cls.in_workspace
            return classes.recipe_of(value)
        if isinstance(value, Union):
            return self._one_of(value)
        return self._callable(value)

    def _one_of(self, value: Union) -> Recipe | None:
        """A stand-in for all of the options, if they have a class in common."""
        states = [heap.current(self.cx, each) for each in value.options]
        rows = [
            each.detail.values
            for each in states
            if isinstance(each, Instance) and isinstance(each.detail, Items) and each.cls.is_builtin("list")
        ]
        if len(rows) == len(states) and len({*map(len, rows)}) == 1:
            return recipes.display("list", [self.to_recipe(join(each)) for each in zip(*rows, strict=True)])
        common = join(value.options)
        common = common if isinstance(common, Instance) else widen(common)
        if isinstance(common, Instance):
            return self._instance(common)
        are_numbers = all(
            isinstance(each, Instance) and each.cls.is_builtin("int", "float") for each in value.options
        )
        return self._instance(self.cx.builtin("float")) if are_numbers else None

    def _callable(self, value: Value) -> Recipe | None:
        inner = value.function if isinstance(value, Bound) else value
        inner = inner.overloads[0] if isinstance(inner, Overloaded) else inner
        if isinstance(inner, Function) and inner.frame.home is None:
            if isinstance(value, Bound):
                return recipes.attribute(self.to_recipe(value.receiver), inner.name)
            owner = self.cx.class_of_frame(inner.frame)
            holder = (
                classes.recipe_of(Class(owner))
                if owner
                else recipes.module(source_of_frame(inner.frame).name)
            )
            return recipes.attribute(holder, inner.name) if holder else None
        if isinstance(inner, Function | Wrapper | PartialFunction):
            return self._callback(value)
        return None

    def _callback(self, value: Value) -> Recipe:
        cx = self.cx
        inner = wrappers.unwrapped(value.function if isinstance(value, Bound) else value)
        title, parameters = "function", ["*args", "**kwargs"]
        if isinstance(inner, Function):
            formals = arguments.formals(inner.node)
            if isinstance(value, Bound):
                formals = arguments.without_receiver(formals)
            title = inner.name.strip("<>")
            parameters = [
                _PREFIXES.get(each.kind, "") + each.name + "=" * (each.default is not None)
                for each in formals
            ]
        for serial in range(MAX_CALLBACKS_PER_NAME):
            name = f"{title}_{serial}"
            if cx.read(callback_key(cx, name)) in (None, value):
                break
        cx.write(callback_key(cx, name), value)
        return recipes.callback(name, parameters)

    def _instance(self, value: Instance) -> Recipe | None:
        cls, detail = value.cls, value.detail
        if cls.name in ("EllipsisType", "ellipsis") and not cls.in_workspace:
            return recipes.literal(...)
        if isinstance(detail, Sampled) and detail.kind is int:
            return recipes.size(detail.size)
        if isinstance(detail, Configured):
            self.basis = self.basis or detail.basis
        if isinstance(detail, Configured) and detail.kind is int and detail.size:
            return recipes.size(detail.size)
        if isinstance(detail, Configured) and detail.kind is str and detail.basis.kind == "config":
            detail = None  # A library could hand it back, and it is never shown.
        if is_none(value) or isinstance(detail, Const):
            return recipes.literal(detail.value if isinstance(detail, Const) else None)
        if isinstance(detail, Observed | Made) and detail.recipe.depth < MAX_RECIPE_DEPTH:
            self.is_guess |= isinstance(detail, Observed) and detail.guessed
            self.has_open_dtype |= precision.is_open(value)
            return (self.spell and self.spell(value)) or precision.as_seen(detail.recipe)
        if cls.in_workspace:
            return self._user_object(value)
        maker = classes.recipe_of(Class(cls))
        if maker is None or cls.is_builtin("object"):
            return None
        if isinstance(detail, Items | Entries):
            return self._container(value, maker)
        if isinstance(detail, EnumMember):
            return recipes.attribute(maker, detail.name)
        self.is_guess |= isinstance(detail, Guessed)
        if cls.is_builtin("list", "tuple", "set") or (cls.module == "typing" and len(value.args) in (1, 3)):
            kind = cls.name if cls.module == "builtins" else "list"
            return recipes.many(kind, self.to_recipe(value.args[0]) if value.args else recipes.unknown())
        if cls.is_builtin("dict", "slice") or cls.module == "typing":
            return None
        return recipes.instance(maker)

    def _container(self, value: Instance, maker: Recipe) -> Recipe | None:
        cls, detail = value.cls, value.detail
        if isinstance(detail, Entries):
            if not detail.complete:
                return None
            content = recipes.display(
                "dict", [self.to_recipe(each) for pair in detail.pairs for each in pair]
            )
            return (
                content
                if cls.module == "builtins" or cls.name == "defaultdict"
                else recipes.call(maker, [content])
            )
        assert isinstance(detail, Items)
        items = [self.to_recipe(each) for each in detail.values]
        if classes.is_third_party(cls):
            is_spread = self.cx.plugins.named(cls.package).containers.get(cls.name)
            return recipes.call(maker, items if is_spread else [recipes.display("list", items)])
        return recipes.display(cls.name if cls.is_builtin("tuple", "set", "slice") else "list", items)

    def _user_object(self, value: Instance) -> Recipe | None:
        cx = self.cx
        if isinstance(value.detail, Items):
            self.is_guess = True  # The library sees a plain tuple where the program has a named one.
            return recipes.display("tuple", map(self.to_recipe, value.detail.values))
        base = classes.library_base(cx, value.cls)
        maker = classes.recipe_of(base) if base else None
        if maker is None:
            return self._callback(value) if classes.users_member(cx, value.cls, "__call__") else None
        if value.address is None:
            self.is_vague = True
        noted = cx.read((value.address, cells.CONSTRUCTION)) if value.address else None
        given = noted.given if isinstance(noted, BaseArguments) else Arguments()
        construction = self.call(maker, given if given.is_exact else Arguments())
        fields = []
        for name in heap.field_names(cx, value):
            inner = RecipeBuilder(cx)
            inner._depth = self._depth + 1
            held = heap.field(cx, value, name)
            recipe = inner.to_recipe(held) if held and held is not value else None
            if recipe is not None and inner.is_possible and recipe.op != "unknown":
                fields.append((name, recipe))
                self.is_guess |= inner.is_guess
        return recipes.shell(value.cls.name, construction, fields, self._methods(value))

    def _methods(self, value: Instance) -> list[tuple[str, Recipe]]:
        cx, found = self.cx, {}
        declared = {each.name for each in records.fields(cx, value.cls)}
        for owner in classes.layout(cx, value.cls).mro:
            for name, kind in cx.own_kinds(owner).items() if owner.in_workspace else ():
                is_public = name in _SHELL_DUNDERS or not name.startswith("_")
                if kind == "method" and is_public and name not in found and name not in declared:
                    member = cx.own_member(owner, name)
                    method = member.value if member else None
                    if method and (isinstance(method, Function | Wrapper)):
                        found[name] = self._callback(Bound(method, value))
        return list(found.items())
