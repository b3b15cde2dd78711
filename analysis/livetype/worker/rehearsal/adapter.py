"""What a tensor library must supply to rehearsal. Every hook has a default.

An adapter knows one library and nothing of recipes. Rehearsal gives it concrete sizes, evaluates
in several scenarios where a size is unknown, and keeps what the scenarios agree on.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import json
import sys
import types
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple, Union

from livetype.worker.rehearsal.support import all_libraries

Dim = Union[int, str, None]
PROXY_MARK = "_livetype_proxy"

# Fillers: every item differs from the others; the items are the constants that follow, as JSON.
DISTINCT, ECHO = "distinct", "echo "

ARRAYS = "numpy"  # The tensor library into which all others convert.
SCALAR = "scalar"  # The flavour of its numbers.


class TensorView(NamedTuple):
    """A tensor less its data. A size that the library does not know, or that depends on data, is None."""

    dtype: str | None
    dims: tuple[int | None, ...] | None
    flavour: str = ""  # Whatever else `stand_in` needs to make its like: a parameter, a weak type.


class StandInRequest(NamedTuple):
    dtype: str
    sizes: tuple[int, ...]  # With this scenario's number in place of each unknown size.
    dims: tuple[Dim, ...]  # As the recipe has them, for a library with unknown sizes of its own.
    flavour: str
    seed: int  # Differs from scenario to scenario, and so should any filler.
    filler: str = ""  # After a failure: `orderly` (sorted probabilities), `labels`, `zeros`, or as below.


class Declined(Exception):
    """Raised by a rule that will not, or cannot, rehearse a step. The static answer stands."""


class Mistake(Exception):
    """Raised by a rule for an error that the real library reports and its data-less mode misses."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind  # Such as `shape-mismatch`.


@dataclass
class Step:
    """One thing done to live objects. A rule may replace `function`, `args` and `kwargs`.

    `op` is `call`, `attr`, `operator`, or `protocol` for iterating, entering and making a shell.

    For `call`, `name` is the attribute that the callee was read as (else its `__name__`), and
    `receiver` is the instance that it was read from, or the callee if that is a callable instance
    (`name` is then `__call__`). For `attr`, `function` is `getattr` and `args` are the receiver and
    `name`. For `operator`, `name` is `add`, `getitem`, `setattr`..., and `receiver` is `args[0]`.
    """

    op: str
    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    receiver: Any = None
    exact: bool = True  # The source determines all data in the inputs.
    seed: int = 0
    package: str = ""  # The top-level package that defines the callee, or the receiver's class.
    dataless: bool = False  # An adapter other than NumPy's is in force.
    is_as_written: bool = True  # The policy has replaced none of its arguments.

    # A rule sets these to say what the result is worth.
    invented: bool = False  # Its numbers and strings are made up (`item()`, `numpy()`); its shape is right.
    data_dependent: bool = False  # So are its sizes and lengths.
    structural: bool = False  # Its data follows from the shapes of the inputs alone.
    guessed: bool = False  # So are its dtype, rank and class.
    unlabelled: bool = False  # The names of its columns are made up.
    gives_scores: bool = False  # Its arrays hold estimates, which no data makes whole numbers.
    keeps_labels: bool = False  # Its columns do not depend on what the user's functions return.
    changes_receiver: bool | None = None  # None: compare the receiver's state before and after.
    device: str = ""  # Where it puts its result, if it says so: `?` for a device that is not known.
    memory: str = ""  # Its result is a `view`, or is `new` whatever its inputs' order, or `follows` that.
    others: tuple[Any, ...] = ()  # What the user's run may give instead, such as None.

    def run(self) -> Any:
        return _call_from_main(self.function, self.args, self.kwargs)


# The fields of a `Step` that rules set.
VERDICTS = (
    "invented",
    "data_dependent",
    "structural",
    "guessed",
    "unlabelled",
    "changes_receiver",
    "others",
    "gives_scores",
    "device",
    "memory",
)

Proceed = Callable[[Step], Any]
Rule = Callable[[Step, Proceed], Any]


def as_written(step: Step, proceed: Proceed) -> Any:
    """The rule for a step that needs none."""
    return proceed(step)


def _call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return function(*args, **kwargs)


# Libraries look at their caller's globals, to name a class that they make or to evaluate a string.
_call_from_main = types.FunctionType(_call.__code__, {"__name__": "__main__", "__builtins__": builtins})


def echoed(filler: str) -> list[Any]:
    """The constants of an `ECHO` filler."""
    return list(json.loads(filler.removeprefix(ECHO))) if filler.startswith(ECHO) else []


def is_proxy(value: Any) -> bool:
    """Whether it is the proxy of a user's function, or the shell of a user's class or an instance of one."""
    if isinstance(value, types.MethodType):
        value = value.__func__
    holder = value if isinstance(value, (type, types.FunctionType)) else type(value)
    return PROXY_MARK in vars(holder)


class Adapter:
    """Subclass this, and name an instance `ADAPTER`. The module is imported only after its library."""

    library = ""
    is_dataless = True  # False: its tensors are real arrays, and it has no mode to enter.
    dtypes: tuple[str, ...] = ("float32", "int64", "bool")  # Tried in turn for an unknown dtype.
    slowness = 1  # How many times the usual time a search for stand-ins may take.
    # A failure must hold for all of these, to hold for an unknown dtype.
    every_dtype: tuple[str, ...] = ("float32", "int64", "bool", "float64", "int32", "uint8", "complex64")

    def view(self, value: Any) -> TensorView | None:
        """Describe a tensor of this library; None for anything else. Called on every value: be quick."""
        return None

    def stand_in(self, request: StandInRequest) -> Any:
        """Make a tensor. Runs inside `context`."""
        raise Declined(f"no stand-in for {self.library}")

    def dtypes_for(self, flavour: str) -> Sequence[str]:
        """Those that such a tensor may have."""
        return self.every_dtype

    def flavours_like(self, flavour: str) -> Sequence[str]:
        """It, and the others that a tensor which is said to have it may have in the user's run."""
        return (flavour,)

    def placement(self, value: Any) -> dict[str, Any] | None:
        """Of a tensor: `needs_gradient`, and the `order` of its axes in memory. Of a layer: nothing."""
        return None

    def has_data(self, tensor: Any) -> bool:
        """Whether it holds real, small data. If the source determines that too, it keeps its recipe."""
        return False

    def can_stand_in(self, tensor: Any) -> bool:
        """False keeps the recipe of a tensor that is more than its view, such as a node of a Keras graph."""
        return True

    def context(self) -> contextlib.AbstractContextManager[Any]:
        """The data-less mode. Entered around each step, never around an import, and never twice at once.

        Objects made in one entry are cached and used in later ones.
        """
        return contextlib.nullcontext()

    def perform(self, step: Step, proceed: Proceed) -> Any:
        """The library's call rules. Runs inside `context`, once the policy has allowed the step.

        The proxy for a user's function may raise a BaseException through here: let it pass.
        """
        return proceed(step)

    def items(self, iterable: Any) -> Sequence[Any] | None:
        """Items that between them show every shape that iterating gives, or None to iterate for real.

        For a loader: a full batch, and the last one if that may be smaller. Runs inside `context`.
        """
        return None

    def real_class(self, value: Any) -> type | None:
        """The class that the user's run has in place of a data-less twin's; None if not a twin."""
        return None

    def specimen(self, value: Any) -> Any:
        """An object with the members and documentation that the user's value has. Runs outside `context`."""
        return value

    def plain(self, value: Any) -> Any:
        """Turn a symbolic scalar into a made-up int, float or bool; None for anything else."""
        return None

    def state(self, value: Any) -> Hashable | None:
        """All of an object's state that can alter a description; None to compare its attributes."""
        return None

    def parameter_count(self, value: Any) -> int | None:
        return None

    def mistake(self, error: Exception, step: Step) -> str | None:
        """`shape-mismatch`, `dtype-mismatch` or `structure-mismatch`, if real data would fail so too."""
        return None

    def shell_namespace(self, base: type, methods: dict[str, Any]) -> dict[str, Any] | None:
        """The class body for a shell of `base`, given its proxy methods; None to use them as they are."""
        return None


class _Unsupported(Adapter):
    """With no data-less mode a call could allocate a whole model, so the library is only described."""

    def __init__(self, library: str) -> None:
        self.library, self.is_dataless = library, library != ARRAYS

    def perform(self, step: Step, proceed: Proceed) -> Any:
        if step.op != "attr":
            raise Declined(f"this version of {self.library} is not rehearsed")
        return proceed(step)


_loaded: dict[str, Adapter] = {}


def adapter_for(library: str) -> Adapter:
    """Imports the library if need be."""
    if library not in _loaded:
        support = all_libraries().get(library)
        if support is None or not support.adapter:
            raise Declined(f"{library} is not a tensor library")
        importlib.import_module(library)
        try:
            _loaded[library] = importlib.import_module(support.adapter).ADAPTER
        except Exception:  # Library code: adapters lean on private names, which another version may lack.
            _loaded[library] = _Unsupported(library)
    return _loaded[library]


@functools.cache
def _served() -> list[tuple[str, frozenset[str] | None]]:
    """Importing one framework may import another, so an adapter serves only recipes that mention it."""
    return [(name, each.adapter_serves) for name, each in all_libraries().items() if each.adapter]


def adapters_for(packages: frozenset[str]) -> list[Adapter]:
    """The adapters for a recipe that mentions these packages, outermost first. Imports no library."""
    return [
        adapter_for(library)
        for library, callers in _served()
        if library in sys.modules and (callers is None or callers & packages)
    ]
