"""The kinds of value. A type is the value that stands for all of its instances."""

from __future__ import annotations

import enum
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from livetype.values.bases import Basis
from livetype.values.facts import Fact, LiveClass, Tensor
from livetype.values.interning import Interned
from livetype.values.recipes import Recipe

if TYPE_CHECKING:
    import gast

    from livetype.syntax.tree import Tree


class Frame(Interned):
    """A scope in action. It holds no syntax, so it outlasts an edit to its body."""

    tree: Tree
    home: Tree | None  # The module whose run holds its variables; None if they are looked up lazily.
    kind: Literal["module", "class", "function", "comprehension", "types"]
    parent: Frame | None = None
    name: str = ""
    ordinal: object = 0  # Tells it from others of its name.
    type_parameters: tuple[TypeVar, ...] = ()
    in_library: bool = field(init=False, default=False, repr=False)

    def __post_init__(self) -> None:
        self.in_library = self.parent.in_library if self.parent else self.home is None

    @property
    def scope(self) -> Frame:
        """The frame whose control flow this one shares."""
        return self.parent.scope if self.parent and self.kind == "comprehension" else self


class Address(Interned):
    """The identity of a mutable object: the nth one made at a site."""

    home: Tree
    site: object
    ordinal: object
    scope = None  # It outlives the frame that made it.


class ClassInfo(Interned):
    """A class's one identity, whether it was met in a stub, in source or live."""

    name: str
    module: str
    frame: Frame | None  # Holds its members; None for a class that only the worker knows.
    header: tuple[Value, ...] = ()  # A workspace class's bases, as evaluated.
    live: LiveClass | None = None
    layout: Any = field(init=False, default=None, repr=False)

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def in_workspace(self) -> bool:
        return self.frame is not None and not self.frame.in_library

    def is_builtin(self, *names: str) -> bool:
        return self.name in names and self.module == "builtins"


class Detail(Interned):
    """What is known of an instance beyond its class. Widening drops it."""


class Const(Detail):
    value: Any
    kind: type  # Keeps 1, 1.0 and True apart.


class Sampled(Const):
    """A default, or what is computed from one. It decides the program's course, and is shown by its name."""

    size: str | None  # Its formula, if it has one.


class Presumed(Const):
    """It holds unless an option is given, or unseen code changes it. It gives shapes, and is never shown."""


class Configured(Presumed):
    """An option's default or a configuration's value, or what is computed from one."""

    basis: Basis
    size: str | None = None  # A number's formula, over the symbols of `algebra/configured.py`.
    divisor: str = "1"  # A float is its size over this.


class Flag(Configured):
    """A switch on the command line. It decides how a network is built, and a script is followed both ways."""


class Unset(Detail):
    """Of an option with no default. It gives way to whatever the program uses when it is not given."""


class SpeltPath(Detail):
    """The text of a path, or of a string that is used only to find files."""

    text: str
    is_certain: bool  # An option's default is not.


class FileContents(Detail):
    """All the text or bytes of a file."""

    path: SpeltPath


class Items(Detail):
    values: tuple[Value, ...]


class Entries(Detail):
    pairs: tuple[tuple[Value, Value], ...]  # The keys are constants.
    complete: bool


class Made(Detail):
    """The worker could rebuild the value, but has not been asked about it."""

    recipe: Recipe


class Assumed(Made):
    """An argument that nothing describes, taken for a size. Its attributes and items are sizes in turn."""

    prefix: str  # Of their names.
    taken: frozenset[str]  # Names that mean something else.


class Traits(NamedTuple):
    """What is sure of a tensor besides its dtype and sizes. None is not known."""

    device: str | None = None
    needs_gradient: bool | None = None
    # Its axes, from the widest stride to the narrowest. Empty if they are in turn.
    order: tuple[int, ...] | None = None


NO_TRAITS = Traits()


class Observed(Detail):
    recipe: Recipe
    guessed: bool
    traits: Traits = NO_TRAITS
    fact: Fact = field(init=False, repr=False)


class Deferred(Detail):
    """Of an iterator that is kept. Its code was analysed when it was made, and runs later."""

    inner: Detail | None
    reads: tuple[tuple[Any, Any], ...]  # The cells that its items rest on, as they were.
    effects: tuple[tuple[Any, Any], ...]


class EnumMember(Detail):
    name: str
    value: Value


class Guessed(Detail):
    """The class comes from a docstring."""


class Why(enum.Enum):
    ANY = "declared as Any"
    UNTYPED = "nothing says what it is"
    PARAMETER = "no annotation, default or call site gives this parameter a type"
    UNDEFINED = "the name is not defined here"
    IMPORT = "the import could not be resolved"
    ATTRIBUTE = "the attribute was not found"
    ABSENT = "the object has no such attribute"
    UNREAD = "its file is too large to read, or lies outside the workspace"
    UNPARSED = "its file has a syntax error, or tags that only the program's loader knows"
    PENDING = "its library is still loading"
    BUDGET = "the analysis reached its limit here"
    CYCLE = "it depends on itself"


class Value(Interned):
    pass


class Unknown(Value):
    why: Why


class Never(Value):
    pass


class Instance(Value):
    cls: ClassInfo
    args: tuple[Value, ...] = ()
    detail: Detail | None = None
    address: Address | None = None  # If set, its present state and its fields are in the store.


class Class(Value):
    cls: ClassInfo
    args: tuple[Value, ...] = ()
    recipe: Recipe | None = None


class Function(Value):
    node: gast.FunctionDef | gast.AsyncFunctionDef | gast.Lambda
    frame: Frame  # Where it was defined.
    defaults: tuple[tuple[str, Value], ...] = ()  # Those evaluated with the `def`.

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")


class Overloaded(Value):
    overloads: tuple[Function, ...]
    implementation: Value | None = None


class Bound(Value):
    function: Value
    receiver: Value


class Foreign(Value):
    """A library function that the worker described. `owner.name` leads to its declaration."""

    observed: Observed
    owner: Value | None = None
    name: str = ""


class CallableType(Value):
    parameters: tuple[Value, ...]
    rest: Value | None  # What follows them: `ANY`, a ParamSpec, or the callable that solved one.
    returns: Value


class Module(Value):
    name: str
    origin: Literal["workspace", "library", "stdlib"]
    stub: Path | None = None
    code: Path | None = None
    recipe: Recipe | None = None


class TypeVar(Value):
    name: str
    frame: Frame | None = None
    kind: Literal["TypeVar", "ParamSpec", "TypeVarTuple"] = "TypeVar"
    bound: Value | None = None  # These three are `Annotation`s until they are needed.
    constraints: tuple[Value, ...] = ()
    default: Value | None = None


class Annotation(Value):
    """A type expression that is read only when needed, since it may look ahead."""

    node: gast.expr
    frame: Frame
    parameters: tuple[TypeVar, ...] | None = None  # Those of a `type` statement.


class Imported(Value):
    """`from module import name`, resolved when the name is first used."""

    module: Value
    name: str


class Modelled(Value):
    """A value that a model gives meaning to: a typing form, a property, a partial, a field."""

    title = "Unknown"  # How its type is shown.


class Union(Value):
    options: tuple[Value, ...]
    is_simple: bool = field(init=False, default=False, repr=False)  # A join is known to leave it as it is.
    has_state: bool = field(init=False, default=False, repr=False)  # Some option may have been changed.

    def __post_init__(self) -> None:
        self.has_state = any(
            type(each) is Instance and (each.address or isinstance(each.detail, Observed | Made))
            for each in self.options
        )


NEVER = Never()
ANY = Unknown(Why.ANY)
UNKNOWN = Unknown(Why.UNTYPED)
NOT_FOUND = Unknown(Why.ATTRIBUTE)
GUESSED = Guessed()
SELF = TypeVar("Self")


def options(value: Value) -> tuple[Value, ...]:
    if type(value) is Union:
        return value.options
    return () if value is NEVER else (value,)


def observed(fact: Fact, guessed: bool = False, traits: Traits = NO_TRAITS) -> Observed:
    detail = Observed(fact.recipe, guessed or fact.guessed, traits)
    if not hasattr(detail, "fact"):
        detail.fact = fact
    return detail


def const_of(value: Value | None) -> Const | None:
    return value.detail if isinstance(value, Instance) and isinstance(value.detail, Const) else None


def is_presumed(value: Value | None) -> bool:
    return type(value) is Instance and isinstance(value.detail, Presumed)


def text_of(value: Value | None) -> str | None:
    constant = const_of(value)
    return constant.value if constant and constant.kind is str else None


def int_of(value: Value | None) -> int | None:
    constant = const_of(value)
    return constant.value if constant and constant.kind is int else None


def fact_of(value: Value | None) -> Fact | None:
    return value.detail.fact if isinstance(value, Instance) and isinstance(value.detail, Observed) else None


def tensor_of(value: Value) -> Tensor | None:
    detail = value.detail if isinstance(value, Instance) else None
    if isinstance(detail, Observed):
        return detail.fact.tensor
    if isinstance(detail, Made) and detail.recipe.op == "tensor":
        parts: Any = detail.recipe.parts
        return Tensor(*parts[:3])
    return None


def is_none(value: Value | None) -> bool:
    return isinstance(value, Instance) and value.cls.name == "NoneType"


def has_unknown(value: Value) -> bool:
    return any(isinstance(option, Unknown) for option in options(value))


def is_uncertain(value: Value) -> bool:
    detail = value.detail if isinstance(value, Instance) else None
    return isinstance(detail, Guessed) or (isinstance(detail, Observed) and detail.guessed)
