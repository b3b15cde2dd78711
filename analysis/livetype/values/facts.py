"""What the oracle can say about a recipe. Plain data; nothing here talks to a worker."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from livetype.algebra import configured
from livetype.values.recipes import Dim, Recipe

MemberKind: TypeAlias = Literal["module", "class", "function", "method", "property", "variable", "constant"]
ParameterKind: TypeAlias = Literal["positional", "either", "star", "keyword", "double-star"]


@dataclass(frozen=True, slots=True)
class LiveClass:
    """A class as the worker saw it. Data-less twins (`FakeTensor`, tracers) appear as the real class."""

    module: str
    qualname: str
    public: str  # The shortest public dotted name of it, or of its nearest public base.
    recipe: Recipe  # Evaluates to the class, even one that no name reaches.
    bases: tuple[LiveClass, ...] = ()  # The rest of the MRO, less `object`; these list no bases.


@dataclass(frozen=True, slots=True)
class Tensor:
    library: str
    dtype: str | None
    dims: tuple[Dim, ...] | None

    def __str__(self) -> str:
        sizes = (
            ["..."]
            if self.dims is None
            else ["?" if dim is None else str(configured.spelt(dim)) for dim in self.dims]
        )
        return f"{self.dtype or ''}[{', '.join(sizes)}]"


Column: TypeAlias = tuple[str | int | None, str]  # A label, and a dtype if it is known.


@dataclass(frozen=True, slots=True)
class Table:
    """A data frame, or a series as its one column."""

    columns: tuple[Column, ...]
    index: tuple[Column, ...]  # Its named levels.
    is_series: bool
    is_closed: bool  # It has no other columns.
    origins: tuple[tuple[str, str], ...]  # The files behind it, each with why it was not read, if it was not.


@dataclass(frozen=True, slots=True)
class AbsentColumn:
    name: str
    columns: tuple[str, ...]  # Those that there are.
    files: tuple[str, ...]  # Where they were read.


@dataclass(frozen=True, slots=True)
class Requirement:
    """Two sizes that an operation needs to be equal. Each is a number or a formula."""

    given: int | str
    wanted: int | str
    axis: int | None = None  # Of the tensor that has the given size, counted from the end.
    may_broadcast: bool = False  # A size of 1 would do as well.


@dataclass(frozen=True, slots=True)
class TensorPlacement:
    """What an operation makes of a tensor or a layer, besides dtypes and sizes, given plain stand-ins."""

    device: str = ""  # Where it puts it, if it says so: `?` for a device that is not known.
    memory: Literal["", "view", "new", "follows"] = ""  # How `order` comes of the operands'.
    order: tuple[int, ...] | None = None
    needs_gradient: bool | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    """A live value. It claims only what would hold for the user's real data too."""

    kind: Literal["module", "class", "function", "instance"]
    # How to speak of the value from now on. A tensor whose data does not matter collapses to its
    # stand-in, which keeps recipes short and lets loops reach a fixed point.
    recipe: Recipe
    cls: LiveClass  # The value's class; for a class, the class itself.
    name: str = ""  # A module's `__name__`, or a function's `module:qualname`.
    literal: tuple[object] | None = None  # The value of a None, bool, int, float, str or bytes.
    tensor: Tensor | None = None
    table: Table | None = None
    items: tuple[Fact, ...] | None = None  # All items of a short tuple or list, subclasses included.
    entries: tuple[tuple[str | int, Fact], ...] | None = None  # All entries of a short dict.
    arguments: tuple[tuple[LiveClass, ...], ...] = ()  # Classes in a built-in container: items; keys, values.
    keys: tuple[str, ...] = ()  # Strings known to be valid subscripts: columns, variables, dict keys.
    length: int | None = None
    nest: str = ""  # The nest predicates' classification, such as `namedtuple · 3 leaves`.
    parameter_count: int | None = None  # Of a model or a layer.
    changed: Fact | None = None  # The receiver or first operand afterwards, if this changed it.
    is_receiver: bool = False  # The call returned its own receiver.
    others: tuple[Fact, ...] = ()  # Values of other classes that other data would give.
    guessed: bool = False  # Its class rests on a guess at an `unknown` or at a stand-in's contents.
    warning: str = ""  # What the library said of a call that works, but is almost surely wrong.
    requirements: tuple[Requirement, ...] = ()  # The operation works only if its sizes meet these.
    placement: TensorPlacement | None = None
    changes_arguments: bool = False
    failed_as_written: bool = False  # It is what looser stand-ins gave.
    needs_certain_sizes: bool = False  # It failed until an unknown size was given a number that fits.


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    kind: ParameterKind
    annotation: str = ""
    default: str | None = None


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]
    returns: str = ""


@dataclass(frozen=True, slots=True)
class Documentation:
    docstring: str = ""
    signature: Signature | None = None  # Of a bound method or a class, without `self`.
    path: str | None = None
    line: int | None = None  # From 1.


@dataclass(frozen=True, slots=True)
class IndexEntry:
    """One public name of a package."""

    path: str  # Dotted, such as `tensorflow.nn.relu`.
    kind: MemberKind
    defined_as: str = ""  # `module:qualname` of a class or function.
    signature: str = ""
    nest: str = ""


@dataclass(frozen=True, slots=True)
class Failed:
    """`missing`: the module or attribute certainly does not exist. `raised` proves nothing by itself."""

    reason: Literal["missing", "raised", "refused", "timeout", "crashed", "unavailable"]
    message: str = ""
    # Set only when the real program would certainly fail in the same way.
    mistake: str | None = None  # A diagnostic's code.
    absent: AbsentColumn | None = None  # Behind a `missing-column`.
    clash: Requirement | None = None  # The sizes behind a `shape-mismatch`.
    may_be_mistake: str | None = None  # Its kind, if other stand-ins might not have failed.
    samples: Sequence[str] = ()  # The files on whose dtypes the mistake rests.
    settings: Sequence[str] = ()  # The library's functions after which it might be none.


@dataclass(frozen=True, slots=True)
class CallbackNeeded:
    """The library called a proxy. Ask again with `recipes.answered` and the result for `key`."""

    name: str
    key: str
    arguments: tuple[Fact, ...]
    keywords: tuple[tuple[str, Fact], ...] = ()


class Pending:
    """The answer is on its way."""


PENDING = Pending()
