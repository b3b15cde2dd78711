"""Find references, in the workspace or in one document."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target, target_at
from livetype.ide.navigation.doubts import doubtful_uses
from livetype.ide.navigation.occurrences import group_of, groups_across, real_place
from livetype.ide.navigation.search import OnProgress, WorkspaceSearch
from livetype.ide.results import Highlight, Location
from livetype.index.bindings import DEFINITIONS, is_parameter

if TYPE_CHECKING:
    from livetype.ide.session import Session
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def references(
    analysis: Analysis,
    source: Source,
    offset: int,
    *,
    include_declaration: bool = True,
    others: Sequence[Session] = (),
    on_progress: OnProgress | None = None,
) -> list[Location]:
    """Those in doubt come last. `others` are the sessions of the workspace's other folders."""
    target = target_at(source, offset)
    search = WorkspaceSearch(analysis, on_progress)
    found = possible_uses(search, target, others, only_places=True) if target else []
    uses, certain = [use for use, _ in found], [use for use, doubt in found if not doubt]
    if not include_declaration:
        declared = [use for use in certain if isinstance(use.node, DEFINITIONS) or is_parameter(use.node)]
        declared = declared or [use for use in certain if _assigns(use)][:1]
        uses = [use for use in uses if use not in declared]
    return [Location(use.source.path, use.start, use.end) for use in uses]


def possible_uses(
    search: WorkspaceSearch, target: Target, others: Sequence[Session] = (), *, only_places: bool = False
) -> list[tuple[Target, str]]:
    """Every place that a rename would list. The certain ones come first, and the rest with their doubt."""
    groups = groups_across(search, target, others, only_places=only_places)
    places: dict[tuple[Path, int], tuple[Target, str]] = {
        real_place(use): (use, "") for _, group in groups for use in group.uses
    }
    for theirs, group in groups:
        for use, doubt, is_spelt in doubtful_uses(theirs, group, target.name):
            if is_spelt:
                places.setdefault(real_place(use), (use, doubt))
        doubt = f"The type of what has '{target.name}' is not certain."
        for use in group.probable:
            places.setdefault(real_place(use), (use, doubt))
    return list(places.values())


def highlights(analysis: Analysis, source: Source, offset: int) -> list[Highlight]:
    target = target_at(source, offset)
    uses = group_of(WorkspaceSearch(analysis), target, this_file_only=True).probable if target else []
    return [Highlight(use.start, use.end, use.writes) for use in uses]


def _assigns(use: Target) -> bool:
    return use.writes and not isinstance(use.node, gast.alias)
