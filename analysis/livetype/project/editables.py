"""Find the packages that editable installs provide through import hooks. Reads a hook; never runs it.

Whichever tool wrote it, a hook is a module that a .pth file imports, with module names beside their paths.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from livetype.project.folders import FolderListing
from livetype.syntax.drafts import TooComplex, parse_text
from livetype.text.files import read_source

_IMPORTED = re.compile(r"^import[ \t]+(\w+)", re.MULTILINE)


def hooked_modules(site: Path, listing: FolderListing) -> dict[str, Path]:
    """For each dotted name, where its folder or file is, without any suffix."""
    found: dict[str, Path] = {}
    for name in sorted(each for each in listing.files if each.endswith(".pth")):
        try:
            hooks = [f"{each}.py" for each in _IMPORTED.findall(read_source(site / name))]
            modules = [parse_text(read_source(site / hook)) for hook in hooks if hook in listing.files]
        except (OSError, ValueError, SyntaxError, TooComplex):
            continue  # Python passes over a path file that fails, too.
        for module, path in _names_and_paths(modules):
            path = path.with_suffix("") if path.suffix == ".py" else path
            found.setdefault(module, path.parent if path.name == "__init__" else path)
    return found


def _names_and_paths(modules: Iterable[ast.Module]) -> Iterator[tuple[str, Path]]:
    for node in (node for module in modules for node in ast.walk(module)):
        pairs: list[tuple[ast.expr | None, ast.expr]] = []
        if isinstance(node, ast.Dict):
            pairs += zip(node.keys, node.values, strict=True)
        elif isinstance(node, ast.Call) and len(node.args) == 2:
            pairs.append((node.args[0], node.args[1]))
        for pair in pairs:
            match pair:
                case ast.Constant(value=str(name)), ast.Constant(value=str(path)) if os.path.isabs(path):
                    if all(part.isidentifier() for part in name.split(".")):
                        yield name, Path(path)
