"""Decides whether a call may run, from the lists in policy_data.py. Runs nothing itself."""

from __future__ import annotations

import builtins
import fnmatch
import functools
import inspect
import io
import os
import re
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from livetype.worker.describe import kind_of
from livetype.worker.public_names import static_attribute
from livetype.worker.rehearsal import policy_data as data
from livetype.worker.tensors.adapter import is_proxy

# Functions and strings hide in small option tables; anything larger than this is data.
_MAX_INSPECTED_VALUES = 2000
_CACHED_VERDICTS = 4096
_IDENTIFIER = re.compile(r"[^\W\d]\w*")


class Refused(Exception):
    """The policy does not allow this."""


def matcher(patterns: Iterable[str]) -> Callable[[str], Any]:
    return re.compile("|".join(map(fnmatch.translate, sorted(patterns)))).match


_is_file_function = matcher(data.FILE_FUNCTIONS)
_is_refused_name = matcher(data.REFUSED_NAMES)
_is_global_function = matcher(data.GLOBAL_FUNCTIONS)
is_mutator = matcher(data.MUTATORS)


class Identity(NamedTuple):
    """Who a callable is."""

    module: str
    name: str
    dotted: str
    is_method: bool

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


def _text(value: object, name: str) -> str:
    try:
        text = getattr(value, name, "")
    except Exception:  # Library code: a proxy may raise anything.
        return ""
    return text if isinstance(text, str) else ""


def identify(function: Any, path: str = "") -> Identity:
    """`path` is the dotted name by which the program reaches it, for those that name no module."""
    if kind_of(function) == "instance":
        cls = type(function)
        return Identity(cls.__module__, "", f"{cls.__module__}.{cls.__qualname__}", True)
    name = _text(function, "__name__")
    module = _text(function, "__module__")
    qualname = _text(function, "__qualname__") or name
    owner = None
    if isinstance(function, (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)):
        receiver = function.__self__
        if receiver is not None and not isinstance(receiver, types.ModuleType):
            owner = receiver if isinstance(receiver, type) else type(receiver)
    elif isinstance(function, (types.MethodDescriptorType, types.WrapperDescriptorType)):
        owner = function.__objclass__
    if owner is not None and (not module or not isinstance(function, types.MethodType)):
        module, qualname = owner.__module__, f"{owner.__qualname__}.{name}"
    if not module:
        module = path.rpartition(".")[0] if inspect.isroutine(function) else type(function).__module__
    is_method = owner is not None or ("." in qualname and "<locals>" not in qualname)
    return Identity(module, name, f"{module}.{qualname}", is_method)


def covers(names: frozenset[str], dotted: str) -> bool:
    while dotted:
        if dotted in names:
            return True
        dotted = dotted.rpartition(".")[0]
    return False


def values_within(values: Iterable[Any]) -> Iterator[Any]:
    """The values, and those inside built-in containers among them, breadth first and bounded."""
    queue = list(values)
    for value in queue:
        yield value
        if len(queue) < _MAX_INSPECTED_VALUES:
            if type(value) in (list, tuple, set, frozenset):
                queue.extend(value)
            elif type(value) is dict:
                queue.extend(value.values())


class Policy:
    def __init__(self, extra_packages: Iterable[str] = ()) -> None:
        self._allowed = data.PACKAGES | data.STANDARD_LIBRARY | frozenset(extra_packages)
        self._verdict = functools.lru_cache(_CACHED_VERDICTS)(self._judge)

    def check_call(self, function: Any, path: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        while isinstance(function, functools.partial):
            args, kwargs = (*function.args, *args), {**function.keywords, **kwargs}
            function, path = function.func, ""
        who = identify(function, path)
        verdict = "allowed" if is_proxy(function) else self._verdict(who, path)
        given = (*args, *kwargs.values())
        if verdict == "refused" or (verdict == "file" and not _is_in_memory(given)):
            raise Refused(f"{path or who.dotted} is not rehearsed")
        if verdict != "file":
            _check_paths(function, who, args, kwargs)
        evaluated = data.EVALUATE_STRINGS.get(who.package)
        evaluates = evaluated is not None and (not evaluated or who.name in evaluated)
        # Wrapping or testing a class calls nothing; `partial` is checked when it is called.
        only_inspects = who.module == "builtins" and who.name in ("isinstance", "issubclass", "type")
        for value in values_within(given):
            if type(value) is str:
                if evaluates:
                    _check_code(value, quotes=who.package != "sympy")
                if who.package == "sqlalchemy" and data.OUTSIDE_SQL & {*_IDENTIFIER.findall(value.lower())}:
                    raise Refused("this SQL may open a file")
            elif callable(value) and not only_inspects:
                self._check_passed(value)

    def check_operands(self, operands: Iterable[Any]) -> None:
        """Operators, iteration and `with` run methods of the operands' classes."""
        for operand in operands:
            cls = operand if isinstance(operand, type) else type(operand)
            if not self._allows_class(cls):
                raise Refused(f"{cls.__module__} is not rehearsed")
            if cls.__module__.startswith("sympy."):
                for text in values_within(operands):
                    if type(text) is str:
                        _check_code(text, quotes=False)

    def check_assigned(self, value: Any) -> None:
        for each in values_within([value]):
            if callable(each):
                self._check_passed(each)

    def check_attribute(self, owner: Any, name: str) -> None:
        """A property of an instance is code too."""
        cls = type(owner)
        if self._allows_class(cls) or covers(data.READABLE, cls.__module__):
            return
        found = static_attribute(owner, name)
        is_stored = isinstance(found, (types.MemberDescriptorType, types.GetSetDescriptorType))
        is_stored = is_stored or type(found).__name__ == "_tuplegetter"
        is_computed = hasattr(type(found), "__get__") and kind_of(found) == "instance" and not is_stored
        if is_computed or (found is None and hasattr(cls, "__getattr__")):
            raise Refused(f"{cls.__module__} is not rehearsed")

    def _allows_class(self, cls: type) -> bool:
        dotted = f"{cls.__module__}.{cls.__qualname__}"
        return is_proxy(cls) or (covers(self._allowed, dotted) and not covers(data.REFUSED, dotted))

    def _check_passed(self, function: Any) -> None:
        """The library may call it, with any arguments."""
        if isinstance(function, functools.partial):
            self.check_call(function, "", (), {})
        elif not is_proxy(function) and self._verdict(who := identify(function), "") != "allowed":
            raise Refused(f"{who.dotted} is not rehearsed")

    def _judge(self, who: Identity, path: str) -> str:
        """`allowed`, `refused`, or `file` for one that may be given only a file in memory."""
        if who.package in data.ONLY:
            return "allowed" if who.name in data.ONLY[who.package] else "refused"
        # Compiled and generated classes often name no module of their package.
        is_nameless = who.module.endswith("_pb2") and covers(self._allowed, path)
        if not (covers(self._allowed, who.dotted) or is_nameless):
            return "refused"
        is_listed = covers(data.REFUSED, who.dotted) or covers(data.REFUSED, path)
        if is_listed and not covers(data.NOT_REFUSED, who.dotted):
            return "refused"
        names = {who.name, path.rpartition(".")[2]} - data.HARMLESS - data.NOT_GLOBAL
        if any(map(_is_refused_name, names)):
            return "refused"
        # `numpy.random.seed` and `random.seed` are methods of a hidden instance.
        if (not who.is_method or (path and who.name == "seed")) and any(map(_is_global_function, names)):
            return "refused"
        takes_file = who.package in data.MARKUP and who.name in ("parse", "write", "ElementTree")
        return "file" if takes_file or any(map(_is_file_function, names)) else "allowed"


def defuse(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Replace the arguments that would reach outside the process. Changes `kwargs`; returns the new `args`."""
    if who.package not in data.ONLY and not covers(data.PACKAGES, who.module):
        return args
    kwargs.update({name: data.SERIAL[name] for name in kwargs.keys() & data.SERIAL.keys()})
    if covers(data.PRETRAINED, who.module) and who.name != "preprocess_input":
        kwargs["weights"] = None
    elif who.package == "sqlalchemy" and who.name == "create_engine":
        kwargs.clear()
        return (data.DATABASE_IN_MEMORY,)
    elif who.package in ("boto3", "botocore") and who.name in (
        "client",
        "resource",
        "create_client",
        "Session",
    ):
        service = () if who.name == "Session" else args[:1] or (kwargs.get("service_name"),)
        region = kwargs.get("region_name")
        kwargs.clear()
        if who.dotted != "botocore.session.Session":
            kwargs.update(data.DUMMY_ACCOUNT, **({"region_name": region} if type(region) is str else {}))
        return service
    return args


def _is_in_memory(given: tuple[Any, ...]) -> bool:
    return bool(given) and isinstance(given[0], (io.BytesIO, io.StringIO))


def _check_paths(function: Any, who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    if who.package in data.PATH_IS_NOT_A_FILE or who.module == "builtins":
        return
    named = list(kwargs.items())
    if any(isinstance(each, (str, bytes, int, os.PathLike)) for each in args):
        named += zip(_positional_names(function), args)
    for name, value in named:
        if name in data.OUTSIDE_PARAMETERS and isinstance(value, (str, bytes, int, os.PathLike)):
            is_option = name == "weights" and who.package != "keras"
            if value and not is_option and value != data.DATABASE_IN_MEMORY:
                raise Refused(f"{who.dotted} was given a {name}")


def _positional_names(function: Any) -> list[str]:
    try:
        if isinstance(function, types.MethodType):
            return _cached_names(function.__func__)[1:]
        return _cached_names(function)
    except (TypeError, ValueError):  # Unhashable, or compiled with no signature.
        return []


@functools.lru_cache(_CACHED_VERDICTS)
def _cached_names(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _check_code(text: str, *, quotes: bool) -> None:
    """Allow only formulas: nothing that could reach a module, a file, or a string to run in turn."""
    if not text.isascii() and not text.isidentifier():  # Python folds lookalike letters in names.
        raise Refused("this text may be run as code")
    if not quotes and re.search(r"""['"\\]|\.\s*[^\W\d]""", text) and "(" in text:
        raise Refused("this text may be run as code")
    for word in _IDENTIFIER.findall(text):
        is_builtin = f"builtins.{word}" in data.REFUSED or word in ("getattr", "vars", "chr", "bytes")
        is_outside = _is_file_function(word) or word in ("to_csv", "to_json", "to_html", "preview", "import")
        is_called = "(" in text or word.startswith("to_")
        if "__" in word or (is_called and (is_outside or (is_builtin and hasattr(builtins, word)))):
            raise Refused("this text may be run as code")
