"""Quick fixes: import an undefined name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from livetype.ide.auto_import import candidates, prepare
from livetype.ide.diagnostics import syntactic_diagnostics
from livetype.ide.import_edits import ImportSite
from livetype.ide.results import QuickFix
from livetype.ide.undefined import read_in_steps

if TYPE_CHECKING:
    from livetype.infer.analysis import Analysis
    from livetype.project.sources import Source

# As many as a light bulb's menu shows without scrolling.
MOST_IMPORTS_OF_A_NAME = 6


def quick_fixes(analysis: Analysis, source: Source, start: int, end: int) -> list[QuickFix]:
    read_in_steps(source.tree.body, analysis.patience.check)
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
    return fixes
