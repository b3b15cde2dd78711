"""Values as text, in the notation of annotations."""

from __future__ import annotations

from collections.abc import Callable

from livetype.values.joins import union
from livetype.values.kinds import (
    ANY,
    Bound,
    CallableType,
    Class,
    ClassInfo,
    Foreign,
    Function,
    Instance,
    Items,
    Modelled,
    Module,
    Never,
    Overloaded,
    TypeVar,
    Union,
    Unknown,
    Value,
    const_of,
    is_none,
    is_presumed,
    options,
)
from livetype.values.models import CallableObject, Descriptor, ManagerFunction, Wrapper
from livetype.values.type_forms import ClassOf, Guard, Unpack

MAX_DEPTH = 5  # Deeper arguments are more noise than help.
MAX_LENGTH = 100  # A longer text is shown less deeply.
MAX_TUPLE_ITEMS = 8
MAX_VARIANTS = 2  # Of one generic class in a union. More are shown as one.


class Renderer:
    def __init__(
        self, class_name: Callable[[Instance], str], has_arguments: Callable[[ClassInfo], bool]
    ) -> None:
        self._class_name = class_name
        self._has_arguments = has_arguments  # That are worth showing.
        self._max_depth = MAX_DEPTH

    def text(self, value: Value) -> str:
        for depth in range(MAX_DEPTH, 0, -1):
            self._max_depth = depth
            if len(found := self.render(value)) <= MAX_LENGTH:
                break
        return found

    def render(self, value: Value, depth: int = 0) -> str:
        if depth > MAX_DEPTH:
            return "..."
        match value:
            case Instance():
                return self._instance(value, depth)
            case Union():
                return self._union(value, depth)
            case Class():
                return f"type[{self._instance(Instance(value.cls, value.args), depth)}]"
            case Unknown():
                return "Any" if value is ANY else "Unknown"
            case Never():
                return "Never"
            case TypeVar():
                return value.name
            case Module():
                return "ModuleType"
            case CallableType():
                listed = f"[{self._list(value.parameters, depth)}]" if value.rest is None else "..."
                return f"Callable[{listed}, {self.render(value.returns, depth + 1)}]"
            case ClassOf():
                return f"type[{self.render(value.instance, depth + 1)}]"
            case Guard():
                return "bool"
            case Unpack():
                return f"*{self.render(value.packed, depth)}"
            case CallableObject():
                return self._class_name(Instance(value.cls))
            case Descriptor():
                return value.name
            case Function() | Overloaded() | Bound() | Foreign() | Wrapper() | ManagerFunction():
                return "Callable"
            case Modelled():
                return value.title
        return "Unknown"

    def _list(self, values: tuple[Value, ...], depth: int) -> str:
        return ", ".join(self.render(each, depth + 1) for each in values)

    def _union(self, value: Union, depth: int) -> str:
        strings = [repr(c.value) for each in value.options if (c := const_of(each)) and c.kind is str]
        is_closed = not any(is_presumed(each) or isinstance(each, Unknown) for each in value.options)
        literal = f"Literal[{', '.join(strings)}]" if len(strings) > 1 and depth == 0 and is_closed else "str"
        parts = [
            literal if (c := const_of(each)) and c.kind is str else self.render(each, depth)
            for each in sorted(
                _merged(value.options), key=lambda each: (isinstance(each, Unknown), is_none(each))
            )
        ]
        return " | ".join(dict.fromkeys(parts))

    def _instance(self, value: Instance, depth: int) -> str:
        if is_none(value):
            return "None"
        cls, detail = value.cls, value.detail
        name = self._class_name(value)
        if depth >= self._max_depth:
            return name
        informative = any(_informs(each) for arg in value.args for each in options(arg))
        if cls.is_builtin("tuple"):
            if isinstance(detail, Items) and len(detail.values) <= MAX_TUPLE_ITEMS:
                return f"tuple[{self._list(detail.values, depth) or '()'}]"
            return f"tuple[{self._list(value.args, depth)}, ...]" if informative else "tuple"
        if (informative or (ANY in value.args and cls.module == "builtins")) and self._has_arguments(cls):
            return f"{name}[{self._list(value.args, depth)}]"
        return name


def _informs(argument: Value) -> bool:
    if isinstance(argument, Unpack):
        packed = argument.packed
        return any(map(_informs, packed.args if isinstance(packed, Instance) else [packed]))
    return not isinstance(argument, Unknown)


def _merged(values: tuple[Value, ...]) -> list[Value]:
    variants: dict[ClassInfo, dict[tuple[Value, ...], None]] = {}
    for each in values:
        if isinstance(each, Instance) and each.args and not each.cls.is_builtin("tuple"):
            variants.setdefault(each.cls, {})[each.args] = None
    merged = {
        cls: Instance(cls, tuple(map(union, zip(*listed, strict=False))))
        for cls, listed in variants.items()
        if len(listed) > MAX_VARIANTS
    }
    return [merged.get(each.cls, each) if isinstance(each, Instance) else each for each in values]
