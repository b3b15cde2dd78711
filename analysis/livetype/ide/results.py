"""The answers to the editor's questions. Offsets are indices into a file's text."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

SymbolKind: TypeAlias = Literal[
    "module", "class", "function", "method", "property", "variable", "constant", "field"
]
CompletionKind: TypeAlias = SymbolKind | Literal["keyword", "argument", "key"]


class Refused(Exception):
    """A rename would not be safe. The message says why, in words for the user."""


@dataclass(frozen=True, slots=True)
class Location:
    path: Path
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Hover:
    markdown: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Completion:
    label: str
    kind: CompletionKind
    rank: int = 0  # Lower comes first. One digit.
    insert: str | None = None  # If it differs from the label.
    module: str = ""  # Where an auto-import comes from.
    edits: tuple[Edit, ...] = ()  # Elsewhere in the file: the import to add.


@dataclass(frozen=True, slots=True)
class Completions:
    """`start` and `end` enclose the typed prefix, which an item replaces."""

    items: tuple[Completion, ...]
    start: int
    end: int
    incomplete: bool = False  # Typing on may bring items that are not here.


@dataclass(frozen=True, slots=True)
class CompletionDetail:
    detail: str  # One line: the type or the signature.
    markdown: str


@dataclass(frozen=True, slots=True)
class SignatureLabel:
    label: str
    parameters: tuple[tuple[int, int], ...]  # Each one's start and end in `label`.
    active_parameter: int | None
    markdown: str = ""


@dataclass(frozen=True, slots=True)
class SignatureHelp:
    signatures: tuple[SignatureLabel, ...]
    active: int


@dataclass(frozen=True, slots=True)
class InlayHint:
    offset: int
    label: str  # With its punctuation, such as `: float32[4, 10]`.


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    kind: SymbolKind
    start: int
    end: int
    name_start: int
    name_end: int
    children: tuple[Symbol, ...] = ()


@dataclass(frozen=True, slots=True)
class WorkspaceSymbol:
    name: str
    kind: SymbolKind
    location: Location
    container: str = ""


@dataclass(frozen=True, slots=True)
class Highlight:
    start: int
    end: int
    writes: bool


@dataclass(frozen=True, slots=True)
class Related:
    location: Location
    message: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A certain mistake, so always an error."""

    code: str
    message: str
    start: int
    end: int
    related: tuple[Related, ...] = ()


@dataclass(frozen=True, slots=True)
class QuickFix:
    title: str
    edits: tuple[Edit, ...]
    diagnostic: Diagnostic
    preferred: bool = False


@dataclass(frozen=True, slots=True)
class VariableType:
    name: str  # As written: `x` or `self.x`.
    start: int
    end: int
    type: str  # `Unknown` if it is not known.
    shapes: tuple[str, ...]
    headline: str  # Hover's first block: `x: torch.Tensor  # float32[4, 10]`.
    note: str  # Hover's line under it, as plain text.
