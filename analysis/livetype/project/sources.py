"""One file's text and syntax, and its place among modules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import gast

from livetype.syntax.digests import Digest
from livetype.syntax.notebooks import is_notebook_file
from livetype.syntax.tree import Tree

Origin = Literal["workspace", "library", "stdlib"]


@dataclass(frozen=True, slots=True)
class Placement:
    name: str  # Dotted; "" if no import could name the file.
    package: str
    origin: Origin
    anchor: Path  # The folder that `name` counts from.


class Source:
    """One object for each file, for as long as the Project lives."""

    def __init__(
        self,
        path: Path,
        placement: Placement,
        text: str,
        grammar: tuple[int, int],
        digest_of: Callable[[str], Digest] | None = None,
    ) -> None:
        self.path = path
        self.real_path = path  # The same by whichever link the file is reached.
        self.is_stub = path.suffix == ".pyi"
        self.first_text = text
        self.version = 0  # Grows on each change of text.
        self.tree = Tree(text, version=grammar, owner=self, digest_of=digest_of)
        self.move_to(placement)

    def __repr__(self) -> str:
        return f"<Source {self.path}>"

    @property
    def is_notebook(self) -> bool:
        return is_notebook_file(self.path)

    def move_to(self, placement: Placement) -> None:
        self.name = placement.name
        self.package = placement.package
        self.origin: Origin = placement.origin
        self.anchor = placement.anchor


def source_of(node: gast.AST) -> Source:
    owner = node.chunk.tree.owner
    assert isinstance(owner, Source), "the node's tree belongs to no project"
    return owner


def absolute_name(name: str, importer: Source, level: int) -> str | None:
    if not level:
        return name
    parts = importer.package.split(".") if importer.package else []
    if level > len(parts):
        return name if level == 1 and name else None  # A script's neighbour is the likely meaning.
    return ".".join([*parts[: len(parts) - level + 1], *([name] if name else [])])


@dataclass(frozen=True, slots=True)
class Definition:
    """A `def`, a `class` or the target that binds a name; the top of the file if `node` is None."""

    source: Source
    node: gast.AST | None
