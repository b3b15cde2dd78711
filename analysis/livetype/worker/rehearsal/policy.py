"""Decides whether a step may run, from policy_data.py and each library's lists. Runs nothing itself."""

from __future__ import annotations

import functools
import io
import types
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from livetype.worker.describe import kind_of
from livetype.worker.public_names import static_attribute
from livetype.worker.rehearsal import policy_data as data
from livetype.worker.rehearsal.adapter import is_proxy
from livetype.worker.rehearsal.identity import Identity, covers, identify, identify_method, module_of
from livetype.worker.rehearsal.policy_arguments import (
    Refused,
    check_paths,
    check_text,
    is_file_function,
    may_take_a_path,
)
from livetype.worker.rehearsal.support import combined
from livetype.worker.words import matcher

__all__ = ["Policy", "Refused", "is_mutator"]

_CACHED_VERDICTS = 4096
_NUMBERS = (type(None), bool, int, float, complex)
_STORED = (types.MemberDescriptorType, types.GetSetDescriptorType)

_is_refused_name = matcher(data.REFUSED_NAMES)
_is_global_function = matcher(data.GLOBAL_FUNCTIONS)
is_mutator = matcher(data.MUTATORS)


def _values_within(values: Iterable[Any]) -> Iterator[Any]:
    """The values and those inside built-in containers among them, less mere numbers."""
    queue, seen = list(values), set()
    for value in queue:
        cls = type(value)
        if cls in (list, tuple, set, frozenset, dict):
            if id(value) not in seen:
                seen.add(id(value))
                queue += [*value, *value.values()] if cls is dict else value
        elif cls not in _NUMBERS:
            yield value


class Policy:
    def __init__(self, extra_packages: Iterable[str] = ()) -> None:
        self._allowed = combined().packages | combined().standard | frozenset(extra_packages)
        self._verdict = functools.lru_cache(_CACHED_VERDICTS)(self._judge)

    def check_call(self, function: Any, path: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        while isinstance(function, functools.partial):
            args, kwargs = (*function.args, *args), {**function.keywords, **kwargs}
            function, path = function.func, ""
        who = identify(function, path)
        verdict = "allowed" if is_proxy(function) else self._verdict(who, path)
        given = (*args, *kwargs.values())
        is_in_memory = bool(given) and isinstance(given[0], (io.BytesIO, io.StringIO))
        if verdict == "refused" or (verdict == "file" and not is_in_memory):
            raise Refused(f"{path or who.dotted} is not rehearsed")
        check_paths(function, who, args, kwargs)
        if who.dotted in ("builtins.getattr", "builtins.hasattr") and len(args) > 1:
            self.check_attribute(args[0], args[1])
        elif who.dotted not in ("builtins.isinstance", "builtins.issubclass", "builtins.type"):
            self.check_given(given, who)

    def check_given(self, values: Sequence[Any], who: Identity) -> None:
        """The library may call these, iterate over them, or run them."""
        for value in _values_within(values):
            if isinstance(value, (str, bytes)):
                check_text(value if isinstance(value, str) else value.decode("latin-1"), who)
            elif isinstance(value, functools.partial):
                self.check_call(value, "", (), {})
            elif not callable(value):
                self.check_operand(value)
            elif not is_proxy(value):
                passed = identify(value)
                if self._verdict(passed, "") != "allowed" or may_take_a_path(value, passed):
                    raise Refused(f"{passed.dotted} is not rehearsed")

    def check_operand(self, operand: Any) -> None:
        """Operators, iteration and `with` run methods of the operand's class."""
        cls = operand if isinstance(operand, type) else type(operand)
        if not self._allows_class(cls):
            raise Refused(f"{module_of(cls)}.{cls.__qualname__} is not rehearsed")

    def check_attribute(self, owner: Any, name: str) -> None:
        """A property of an instance is code too."""
        if name in data.REFUSED_ATTRIBUTES:
            raise Refused(f"{name} is not rehearsed")
        if name in data.SERIAL and covers(combined().packages, identify_method(owner, name).module):
            raise Refused(f"{name} may have been replaced")
        cls = type(owner)
        if (
            kind_of(owner) != "instance"
            or self._allows_class(cls)
            or covers(combined().readable, module_of(cls))
        ):
            return
        found = static_attribute(owner, name)
        is_stored = isinstance(found, _STORED) or type(found).__name__ == "_tuplegetter"
        is_computed = hasattr(type(found), "__get__") and kind_of(found) == "instance" and not is_stored
        if is_computed or (found is None and hasattr(cls, "__getattr__")):
            raise Refused(f"{identify_method(owner, name).dotted} is not rehearsed")

    def _allows_class(self, cls: type) -> bool:
        dotted = f"{module_of(cls)}.{cls.__qualname__}"
        if is_proxy(cls) or dotted.startswith("_cython_"):  # Its functions and generators name no package.
            return True
        return covers(self._allowed, dotted) and not covers(combined().refused, dotted)

    def _judge(self, who: Identity, path: str) -> str:
        """`allowed`, `refused`, or `file` for one that may be given only a file in memory."""
        if who.package in combined().only:
            # Not by `__name__`, which a generated operation takes from its service.
            return "allowed" if who.dotted.rpartition(".")[2] in combined().only[who.package] else "refused"
        # Generated messages often name no module of their package.
        is_nameless = who.module.endswith("_pb2") and covers(self._allowed, path)
        if not (covers(self._allowed, who.dotted) or is_nameless):
            return "refused"
        is_listed = covers(combined().refused, who.dotted) or covers(combined().refused, path)
        if is_listed and not covers(combined().not_refused, who.dotted):
            return "refused"
        names = {who.name, path.rpartition(".")[2]} - combined().harmless
        if any(map(_is_refused_name, names)):
            return "refused"
        # `numpy.random.seed` and `random.seed` are methods of a hidden instance.
        if (not who.is_method or (path and who.name == "seed")) and any(map(_is_global_function, names)):
            return "refused"
        takes_file = who.package in combined().markup and who.name in data.MARKUP_FILE_FUNCTIONS
        return "file" if takes_file or any(map(is_file_function, names)) else "allowed"
