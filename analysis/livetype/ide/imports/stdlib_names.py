"""The public names of the standard library, read off its stubs without parsing or importing them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from livetype.ide.imports.import_edits import Importable
from livetype.ide.outlines import outline_of
from livetype.ide.results import SymbolKind
from livetype.project import typeshed

if TYPE_CHECKING:
    from livetype.project.project import Project

# The submodules that people import from. The rest are mostly their packages' insides.
_SUBMODULES = (
    *("collections.abc", "concurrent.futures", "email.message", "email.utils", "http.client", "http.server"),
    *("importlib.metadata", "importlib.resources", "importlib.util", "logging.handlers", "os.path"),
    *("unittest.mock", "urllib.error", "urllib.parse", "urllib.request", "xml.etree.ElementTree"),
)
# Their names are built in, jokes, or second names for what `os` and `os.path` offer.
_UNWANTED = frozenset(
    {"antigravity", "builtins", "genericpath", "nt", "ntpath", "posix", "posixpath", "this"}
)
_DEPRECATED = frozenset({"sre_compile", "sre_constants", "sre_parse"})
# Offered first where several modules have a name, as `Path` is also in `zipfile`.
EVERYDAY_MODULES = frozenset(
    {"abc", "collections", "collections.abc", "contextlib", "copy", "dataclasses", "datetime", "decimal"}
    | {"enum", "functools", "io", "itertools", "math", "os.path", "pathlib", "random", "time", "typing"}
)
# Next come these. The rest of the standard library, from `turtle` to `curses`, is seldom what is meant.
COMMON_MODULES = frozenset(
    {"argparse", "asyncio", "base64", "bisect", "concurrent.futures", "csv", "fractions", "glob", "hashlib"}
    | {"heapq", "inspect", "json", "logging", "operator", "os", "pickle", "pprint", "queue", "re", "shutil"}
    | {"statistics", "string", "subprocess", "sys", "tempfile", "textwrap", "threading", "types", "unittest"}
    | {"unittest.mock", "urllib.parse", "urllib.request", "uuid", "warnings", "weakref"}
)

_EXPORTS = re.compile(r"^__all__ \+?= [\[(]([^\])]*)", re.MULTILINE)
_STAR_IMPORT = re.compile(r"^ *from (\.?)([\w.]+) import \*", re.MULTILINE)
_RE_EXPORT = re.compile(r"\b(\w+) as \1\b")


def stdlib_modules(project: Project) -> list[str]:
    found = (project.find_module(name) for name in (*project.submodules(""), *_SUBMODULES))
    names = (spec.name for spec in found if spec and spec.origin == "stdlib" and spec.stub)
    unwanted = _UNWANTED | deprecated_modules()
    return [name for name in names if not name.startswith("_") and name not in unwanted]


def deprecated_modules() -> frozenset[str]:
    """Those that some later Python has removed, or is to."""
    return _DEPRECATED | typeshed.absent_modules((3, 99))


def stdlib_importables(project: Project, module: str) -> Iterator[Importable]:
    for name, kind in _public_names(project, module, follow=True).items():
        yield Importable(name, module, kind)


def _public_names(project: Project, module: str, *, follow: bool) -> dict[str, SymbolKind]:
    """Only what stands at the margin, and so holds in every version and on every platform."""
    spec = project.find_module(module)
    text = (spec and spec.stub and project.text_of(spec.stub)) or ""
    defined = outline_of(text).top_level
    exported = [name for listed in _EXPORTS.findall(text) for name in re.findall(r'"(\w+)"', listed)]
    names: dict[str, SymbolKind] = {}
    for dot, starred in _STAR_IMPORT.findall(text) if follow else ():
        names |= _public_names(project, f"{module}.{starred}" if dot else starred, follow=False)
    for name in exported or (*defined, *_RE_EXPORT.findall(text)):
        if not name.startswith("_"):
            names[name] = defined.get(name) or names.get(name) or ("class" if name.istitle() else "variable")
    return names
