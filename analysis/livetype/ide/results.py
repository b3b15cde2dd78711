"""The answers to the editor's questions. Offsets are indices into a file's text.

They are named tuples, since a frozen dataclass takes a millisecond to define, at every start.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from livetype.values.facts import MemberKind, Table

SymbolKind: TypeAlias = Literal[
    "module", "class", "function", "method", "property", "variable", "constant", "field"
]
ColourKind: TypeAlias = Literal[SymbolKind, "parameter", "type parameter"]
CompletionKind: TypeAlias = SymbolKind | Literal["keyword", "argument", "key", "enum member"]


class RenameRefused(Exception):
    """A rename would not be safe. The message says why, in words for the user."""


class Location(NamedTuple):
    path: Path
    start: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    doubt: str = ""  # If set, the user has to confirm it, and this says why.


class Hover(NamedTuple):
    markdown: str
    start: int
    end: int


class Completion(NamedTuple):
    label: str
    kind: CompletionKind
    rank: int = 0  # Lower comes first. One digit.
    insert: str | None = None  # If it differs from the label.
    module: str = ""  # Where an auto-import comes from.
    edits: tuple[Edit, ...] = ()  # Elsewhere in the file: the import to add.


class Completions(NamedTuple):
    """`start` and `end` enclose the typed prefix, which an item replaces."""

    items: tuple[Completion, ...]
    start: int
    end: int
    incomplete: bool = False  # Typing on may bring items that are not here.


class CompletionDetail(NamedTuple):
    detail: str  # One line: the type or the signature.
    markdown: str


class SignatureLabel(NamedTuple):
    label: str
    parameters: tuple[tuple[int, int], ...]  # Each one's start and end in `label`.
    active_parameter: int | None
    markdown: str = ""


class SignatureHelp(NamedTuple):
    signatures: tuple[SignatureLabel, ...]
    active: int


class InlayHint(NamedTuple):
    offset: int
    label: str  # With its punctuation, such as `: float32[4, 10]`.
    edits: tuple[Edit, ...] = ()  # They write it as an annotation.


class Symbol(NamedTuple):
    name: str
    kind: SymbolKind
    start: int
    end: int
    name_start: int
    name_end: int
    children: tuple[Symbol, ...] = ()


class WorkspaceSymbol(NamedTuple):
    name: str
    kind: SymbolKind
    location: Location
    container: str = ""


class HierarchyItem(NamedTuple):
    name: str
    kind: SymbolKind
    whole: Location
    location: Location  # Of its name.
    container: str


class Calls(NamedTuple):
    """The other end of some calls, and the places in the caller."""

    item: HierarchyItem
    places: list[Location]
    doubt: str = ""  # If set, they may be calls of something else, and this says why.


class Colour(NamedTuple):
    start: int
    end: int
    kind: ColourKind
    declares: bool = False
    is_built_in: bool = False


class Fold(NamedTuple):
    start: int
    end: int
    kind: Literal["comment", "imports", "region"] | None = None


class Highlight(NamedTuple):
    start: int
    end: int
    writes: bool


class Related(NamedTuple):
    location: Location
    message: str


class Diagnostic(NamedTuple):
    """A certain mistake or, with a `tag`, only a hint to draw some code differently."""

    code: str
    message: str
    start: int
    end: int
    related: tuple[Related, ...] = ()
    tag: Literal["unnecessary", "deprecated"] | None = None
    severity: Literal["error", "warning"] = "error"
    fixes: tuple[Edit, ...] = ()  # One of these may mend it. None has been tried.
    fix_subject: str = ""  # The layer whose argument they change.


class QuickFix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    diagnostic: Diagnostic
    preferred: bool = False


class Refactoring(NamedTuple):
    title: str
    edits: tuple[Edit, ...]


class AnswerSource(NamedTuple):
    kind: str  # `inferred`, `observed`, `stated`, `assumed`, `guessed` or `recorded`.
    detail: str  # A library and its version, what states it, or the command that was recorded.
    place: Location  # The call that was followed, or the function that was assumed; or else its own.


class VariableType(NamedTuple):
    name: str  # As written: `x` or `self.x`; or `return`.
    start: int
    end: int
    type: str  # `Unknown` if it is not known.
    shapes: tuple[str, ...]
    headline: str  # Hover's first block: `x: torch.Tensor  # float32[4, 10]`.
    origin: str
    note: str  # Hover's line under it, as plain text.
    role: str  # `parameter`, `variable`, `return` or `expression`.
    function: str  # The qualified name of the one around it.
    numbers: tuple[str, ...]  # The sizes in the run that was followed, if the shapes name configured ones.
    table: Table | None
    keys: tuple[str, ...]
    members: Mapping[str, MemberKind] | None  # If they were asked for.
    source: AnswerSource
