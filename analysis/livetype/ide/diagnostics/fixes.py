"""Quick fixes: import an undefined name, or make the change that a diagnostic suggests."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import gast

from livetype.checks.undefined_name import read_in_steps
from livetype.ide.diagnostics.reporting import diagnostics, syntactic_diagnostics
from livetype.ide.imports.auto_import import candidates, prepare
from livetype.ide.imports.import_edits import ImportSite
from livetype.ide.results import Diagnostic, Edit, QuickFix

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

# As many as a light bulb's menu shows without scrolling.
MOST_IMPORTS_OF_A_NAME = 6


def quick_fixes(analysis: Analysis, source: Source, start: int, end: int) -> list[QuickFix]:
    read_in_steps(source.tree.body, analysis.deadline.check)
    undefined = {
        source.tree.text[each.start : each.end]: each
        for each in syntactic_diagnostics(analysis.project, source)
        if each.code == "undefined-name" and each.start <= end and start <= each.end
    }
    if undefined:
        prepare(analysis, source)
    fixes = []
    for name, diagnostic in undefined.items():
        site = ImportSite(source, diagnostic.start)
        found = candidates(analysis, source, name, whole=True)[:MOST_IMPORTS_OF_A_NAME]
        for each in found:
            fixes.append(
                QuickFix(f"Add '{each.statement}'", (site.edit(each),), diagnostic, each is found[0])
            )
    return fixes or _suggested(analysis, source, start, end)


def _suggested(analysis: Analysis, source: Source, start: int, end: int) -> list[QuickFix]:
    known, fixes = diagnostics(analysis, source), []
    for each in known:
        edits = each.fixes if each.start <= end and start <= each.end else ()
        if fix := next((edit for edit in edits if _mends(analysis, source, edit, each, known)), None):
            old = " ".join(source.tree.text[fix.start : fix.end].split())
            subject = f" in {each.fix_subject}" if each.fix_subject else ""
            fixes.append(QuickFix(f"Change '{old}' to '{fix.text}'{subject}", (fix,), each, True))
    return fixes


def _mends(
    analysis: Analysis, source: Source, fix: Edit, mistake: Diagnostic, known: list[Diagnostic]
) -> bool:
    """It may bring to light a later mistake, but must neither keep this one nor move it."""
    fix_end = fix.start + len(fix.text)

    def shifted(offset: int) -> int:
        return offset + fix_end - fix.end if offset >= fix.end else min(offset, fix.start)

    def identity(each: Diagnostic) -> tuple[int, str, str]:
        return shifted(each.start), each.code, each.message

    others = {identity(each) for each in known if each is not mistake}
    was_built = bool(mistake.fix_subject) and _is_built(analysis, source, fix.start)
    with _tried(analysis, source, fix):
        for each in diagnostics(analysis, source):
            if (each.start, each.code, each.message) == identity(mistake):
                return False
            # A clash links first to where its layer is made.
            layer = [link.location for link in each.related[:1] if mistake.fix_subject]
            spans = [(each.start, each.end), *(at[1:] for at in layer if at.path == source.path)]
            is_touched = any(first <= fix.start and fix_end <= last for first, last in spans)
            is_kin = mistake.fix_subject or each.code in (mistake.code, "syntax-error")
            is_next = bool(each.fixes) and not mistake.fix_subject  # Another misspelling in one expression.
            if is_touched and is_kin and not is_next and (each.start, each.code, each.message) not in others:
                return False
        return not was_built or _is_built(analysis, source, fix.start)


def _is_built(analysis: Analysis, source: Source, argument: int) -> bool:
    """A layer that refuses its arguments is never called, which also makes a clash go away."""
    calls = [each for each in source.tree.path_at(argument) if isinstance(each, gast.Call)]
    return bool(calls) and analysis.summary(analysis.value_of(calls[-1])).origin in ("observed", "assumed")


@contextmanager
def _tried(analysis: Analysis, source: Source, edit: Edit) -> Iterator[None]:
    """As if it were typed and then undone, so that only what it affects is worked out again."""
    text, deadline = source.tree.text, analysis.deadline
    try:
        analysis.project.change(source.path, text[: edit.start] + edit.text + text[edit.end :])
        analysis.begin(replace(deadline, until=None))  # An answer that is pending would pass for no mistake.
        yield
    finally:
        analysis.project.change(source.path, text)
        analysis.begin(deadline)
