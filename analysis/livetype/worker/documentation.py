"""The docstring, signature and place of definition of a live object."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import re
import sys
import tokenize
import types
from typing import Any

from livetype.worker.public_names import static_attribute
from livetype.worker.wire import Reply

# Longer than any real docstring; a generated one must not swell the store.
_MAX_DOCSTRING = 60_000
# A default or an annotation longer than this no longer fits a line of signature help.
_MAX_SPELLING = 200
_KINDS = {
    inspect.Parameter.POSITIONAL_ONLY: "positional",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "either",
    inspect.Parameter.VAR_POSITIONAL: "star",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_KEYWORD: "double-star",
}
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def documentation(value: Any) -> Reply:
    """The fields of a `Documentation`. Each is looked up alone, as library code may raise on any."""
    reply: Reply = {}
    if isinstance(value, property) and value.fget is not None:
        source = value.fget
    elif isinstance(value, functools.cached_property):
        source = value.func
    else:
        source = value
    with contextlib.suppress(Exception):
        reply["docstring"] = (inspect.getdoc(value) or "")[:_MAX_DOCSTRING]
    with contextlib.suppress(Exception):
        if callable(value):
            reply["signature"] = signature(value)
    with contextlib.suppress(Exception):
        reply["path"], reply["line"] = _place(source)
    return reply


def signature(value: Any) -> Reply:
    """The fields of a `Signature`. Raises whatever `inspect.signature` does."""
    found = _inspect_signature(value)
    name = getattr(value, "__name__", None)
    return {
        "name": name if isinstance(name, str) else type(value).__name__,
        "parameters": [
            {
                "name": each.name,
                "kind": _KINDS[each.kind],
                "annotation": _annotation(each.annotation),
                "default": None if each.default is each.empty else _default(each.default),
            }
            for each in found.parameters.values()
        ],
        "returns": "" if isinstance(value, type) else _annotation(found.return_annotation),
    }


def signature_text(value: Any) -> str:
    """`(x, y=1)`, without annotations, or nothing if the object does not tell."""
    try:
        found = _inspect_signature(value)
        bare = [
            each.replace(
                annotation=each.empty,
                default=each.empty if each.default is each.empty else _Spelt(_default(each.default)),
            )
            for each in found.parameters.values()
        ]
        return str(inspect.Signature(bare, __validate_parameters__=False))
    except Exception:  # Library code: compiled functions raise ValueError, and some metaclasses worse.
        return ""


class _Spelt(str):
    def __repr__(self) -> str:
        return str(self)


def _inspect_signature(value: Any) -> inspect.Signature:
    found = inspect.signature(value)
    stars = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    if isinstance(value, type) and all(each.kind in stars for each in found.parameters.values()):
        # A catch-all `__new__` or metaclass hides the constructor that the user fills in.
        initializer = static_attribute(value, "__init__")
        if isinstance(initializer, types.FunctionType):
            return inspect.signature(types.MethodType(initializer, value))
    return found


def _annotation(annotation: object) -> str:
    if annotation is inspect.Parameter.empty:
        return ""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return _ADDRESS.sub("", text) if len(text) <= _MAX_SPELLING else ""


def _default(value: object) -> str:
    if isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
        return value.__name__
    text = repr(value)
    # An address differs from run to run, and says nothing.
    return "..." if len(text) > _MAX_SPELLING or "\n" in text or _ADDRESS.search(text) else text


def _place(value: Any) -> tuple[str | None, int | None]:
    if isinstance(value, types.ModuleType):
        return inspect.getsourcefile(value), 1
    if not isinstance(value, type):
        function = inspect.unwrap(getattr(value, "__func__", value))
        code = getattr(function, "__code__", None)
        if isinstance(code, types.CodeType):
            path = inspect.getsourcefile(code)
            return path, code.co_firstlineno if path else None
        if inspect.isroutine(value):
            return None, None
        value = type(value)
    # A library may give a class the `__module__` of its public name; its methods know better.
    methods = [each for each in vars(value).values() if isinstance(each, types.FunctionType)]
    prefix = value.__qualname__ + "."
    paths = [
        inspect.unwrap(each).__code__.co_filename for each in methods if each.__qualname__.startswith(prefix)
    ]
    paths.append(getattr(sys.modules.get(value.__module__), "__file__", None) or "")
    for path in dict.fromkeys(paths):
        line = _class_lines(path).get(value.__name__) if path.endswith(".py") else None
        if line is not None:
            return path, line
    return None, None


@functools.lru_cache(64)
def _class_lines(path: str) -> dict[str, int]:
    with tokenize.open(path) as file:
        tree = ast.parse(file.read())
    lines: dict[str, int] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            lines.setdefault(node.name, node.lineno)
    return lines
