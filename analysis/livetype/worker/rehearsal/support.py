"""What the worker must be told about one library, and the registry of all that it has been told.

Each module in `worker/libraries` names an instance `SUPPORT`. It is read before the library is
imported, by the server too, so it must not import the library until one of its hooks is called.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from livetype.worker import libraries

if TYPE_CHECKING:
    from livetype.worker.rehearsal.adapter import Rule, Step
    from livetype.worker.rehearsal.identity import Identity
    from livetype.worker.rehearsal.readings import Reading
    from livetype.worker.rehearsal.scenarios import Scenario
    from livetype.worker.rehearsal.table_hooks import Layouts
    from livetype.worker.rehearsal.tables import Tables
    from livetype.worker.wire import Node

Names = frozenset[str]
_NONE: Names = frozenset()


@dataclass(frozen=True)
class Support:
    """A dotted name covers all beneath it, both as the program reaches it and where it is defined."""

    # Its functions may run. The hooks below serve the steps whose callee is defined in one of these.
    packages: Names = _NONE
    standard: Names = _NONE  # Likewise, for the standard library, whose arguments are never replaced.
    precedence: int = 5  # Where a recipe mentions several libraries, the lowest leads.

    # The policy.
    only: Mapping[str, Names] = field(default_factory=dict)  # Of these packages only the named callables run.
    readable: Names = _NONE  # Their properties may be read although their functions may not be called.
    refused: Names = _NONE  # Files, the network, other processes, and running code that is given as data.
    not_refused: Names = _NONE
    harmless: Names = _NONE  # Functions that only sound like files or global state.
    outside_parameters: Names = _NONE  # Besides the usual names: text given for one of these is a file.
    path_is_not_a_file: Names = _NONE  # Packages in which a parameter `path` is a query or part of a name.
    keeps_paths: bool = False  # It holds a `Path` as a value, and never opens it.
    markup: Names = _NONE  # Packages whose `parse` and `write` take a file.
    # The functions of each package that evaluate strings as Python. Empty means all.
    evaluate_strings: Mapping[str, Names] = field(default_factory=dict)
    check_text: Callable[[str, Identity], None] | None = None  # Raises `Refused`.
    # Replaces the arguments that would reach outside the process. Changes the keywords, returns the rest.
    defuse: Callable[[Identity, tuple[Any, ...], dict[str, Any]], tuple[Any, ...]] | None = None

    # Running a step.
    rule: Rule | None = None
    before_any_step: Callable[[Step], None] | None = None
    after_any_step: Callable[[], None] | None = None
    simplify: Callable[[Node], Node] | None = None  # A call with the same answer that is easier to rehearse.
    random_modules: Names = _NONE  # Each has a global `seed` and `random`, and defines generators.
    take_entropy_from: Callable[[Callable[[int], int]], None] | None = None  # For unseeded generators.

    # Stand-ins.
    # How to make an instance of a class that needs arguments, by package and name of the class or a base.
    samples: Mapping[tuple[str, str], Callable[[Any, Scenario], Any]] = field(default_factory=dict)
    value_modules: Names = _NONE  # All instances of a class from these behave alike.
    # What a refused function would return, given its dotted name, its arguments and its keywords.
    reader: Callable[[str, Sequence[Node], dict[str, Node]], Node | None] | None = None
    tables: Tables | None = None
    layouts: Layouts | None = None
    keeps_columns: Names = _NONE  # Its functions that give back tables with the columns that they had.
    # What its reader makes of a part of a user's file: a `Schema`, a stand-in, or a configuration's values.
    parse_file: Callable[[Reading], Any] | None = None

    # Tensors.
    adapter: str = ""  # The module that names an `ADAPTER`. It is imported only after the library.
    adapter_serves: Names | None = _NONE  # Recipes that mention one of these packages; None for any.
    tensor_class: str = "Tensor"  # Its name in the library's top module.
    tensor_classes: Mapping[str, str] = field(default_factory=dict)  # `package.Class` to its tensor library.
    takes_tensors_of: str = ""  # The library whose tensor an unknown argument most likely is.
    is_framework: bool = False  # It has layers and a data-less mode, which knows which sizes rest on data.
    converts_to_arrays: bool = False  # It reads any framework's tensor as a plain array.
    mistake: Callable[[Exception], str | None] | None = None  # For a library that serves any tensor library.
    warnings: tuple[str, ...] = ()  # The first words of those that it gives for almost surely wrong code.

    # Failures.
    judges: bool = False  # Recipes record all that decides whether its calls work, so a failure can be shown.
    judges_options: bool = False  # That holds at least where an object is made from constants.
    settings: Names = _NONE  # Its functions that change what later calls take, and that the worker skips.
    names_its_results: bool = False  # What an object has learnt is in attributes that end in an underscore.

    # What a result is worth.
    depends_on_data: Callable[[Step, Identity], bool | None] | None = None  # None leaves it to the name.
    process_modules: Names = _NONE  # Their variables may differ in the user's run.
    # Its functions, attributes and classes whose results depend on the devices and hosts that are present.
    asks_the_machine: Names = _NONE
    has_thresholds: Names = _NONE  # Modules whose functions treat short inputs otherwise than long ones.
    keeps_options: Names = _NONE  # An attribute holds an option as given, unless it ends in an underscore.
    drifts: bool = False  # Its objects change in ways that recipes do not record: only classes are claimed.
    ignores_changes: bool = False  # No call counts as changing one of its objects.
    state_is_hidden: Names = _NONE  # Modules whose objects are not compared to see whether they changed.
    takes_any_labels: bool = False  # An unknown argument may have any dtype, and so may the result.
    families: Names = _NONE  # Classes whose subclasses differ only by a dtype or a layout.
    keys: Callable[[Any], Iterable[Any] | None] | None = None  # What a subscript of the value may name.
    plain_mappings: Names = _NONE  # Listing the keys of their mappings runs nothing that the policy refuses.
    unlisted_members: Callable[[Any], Iterable[str]] | None = None  # Those that `dir` leaves out.
    weight: Callable[[Any], int] | None = None  # The bytes that a cached value holds.
    virtual_base: tuple[str, str] | None = None  # A public base that only its metaclass knows of.

    # The worker's process.
    own_worker: Names = _NONE  # Heavy packages that share a worker, so that they hold up nothing else.
    environment: Mapping[str, str] = field(default_factory=dict)
    system_paths: Names = _NONE  # It may read these.


@functools.cache
def all_libraries() -> dict[str, Support]:
    names = sorted(module.name for module in pkgutil.iter_modules(libraries.__path__))
    found = {name: importlib.import_module(f"{libraries.__name__}.{name}").SUPPORT for name in names}
    return dict(sorted(found.items(), key=lambda item: item[1].precedence))


@functools.cache
def combined() -> Support:
    """The sets and tables of all libraries together."""
    merged: dict[str, Any] = {}
    for each in dataclasses.fields(Support):
        values = [getattr(support, each.name) for support in all_libraries().values()]
        if each.default_factory is dict:
            merged[each.name] = {key: value for table in values for key, value in table.items()}
        elif each.default is _NONE:
            merged[each.name] = _NONE.union(*filter(None, values))
    return Support(**merged)


_NO_SUPPORT = Support()


@functools.cache
def support_for(package: str) -> Support:
    """That of a top-level package."""
    for support in all_libraries().values():
        if any(
            name.partition(".")[0] == package
            for name in (*support.packages, *support.standard, *support.only)
        ):
            return support
    return _NO_SUPPORT


def supports_for(packages: Iterable[str]) -> list[Support]:
    """Those of several packages, the leading one first."""
    found = {id(support_for(package)) for package in packages}
    return [support for support in all_libraries().values() if id(support) in found]
