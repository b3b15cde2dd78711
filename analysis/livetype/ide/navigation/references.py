"""Find references, in the workspace or in one document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target, target_at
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
    """`others` are the sessions of the workspace's other folders."""
    target = target_at(source, offset)
    groups = groups_across(WorkspaceSearch(analysis, on_progress), target, others) if target else []
    uses = [use for _, group in groups for use in group.probable]
    if len(groups) > 1:
        uses = list({real_place(use): use for use in uses}.values())
    if not include_declaration:
        declared = [use for use in uses if isinstance(use.node, DEFINITIONS) or is_parameter(use.node)]
        declared = declared or [use for use in uses if _assigns(use)][:1]
        uses = [use for use in uses if use not in declared]
    return [Location(use.source.path, use.start, use.end) for use in uses]


def highlights(analysis: Analysis, source: Source, offset: int) -> list[Highlight]:
    target = target_at(source, offset)
    uses = group_of(WorkspaceSearch(analysis), target, this_file_only=True).probable if target else []
    return [Highlight(use.start, use.end, use.writes) for use in uses]


def _assigns(use: Target) -> bool:
    return use.writes and not isinstance(use.node, gast.alias)
