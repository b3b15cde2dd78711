"""Quick fixes: import an undefined name, or make the change that a diagnostic suggests."""

from __future__ import annotations

from typing import TYPE_CHECKING

from livetype.checks.undefined_name import read_in_steps
from livetype.ide.diagnostics.reporting import diagnostics, syntactic_diagnostics
from livetype.ide.imports.auto_import import candidates, prepare
from livetype.ide.imports.import_edits import ImportSite
from livetype.ide.results import QuickFix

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
    text = source.tree.text
    return [
        QuickFix(f"Change '{text[fix.start : fix.end]}' to '{fix.text}'", (fix,), each, True)
        for each in diagnostics(analysis, source)
        if (fix := each.fix) and each.start <= end and start <= each.end
    ]
