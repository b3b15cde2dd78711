"""What a run notes for the checks."""

from __future__ import annotations

from dataclasses import dataclass

import gast

from livetype.project.sources import Definition


@dataclass(frozen=True, slots=True)
class Replacement:
    """Text that would mend a mistake, in place of a node."""

    node: gast.AST
    text: str


@dataclass(frozen=True, slots=True)
class Finding:
    """A certain mistake. `calls` led to it, innermost first."""

    code: str
    message: str
    node: gast.AST
    calls: tuple[Definition, ...] = ()
    related: tuple[tuple[Definition, str], ...] = ()  # Other places that take part, each with a few words.
    replacement: Replacement | None = None
