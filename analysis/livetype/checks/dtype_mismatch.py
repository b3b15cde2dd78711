"""Dtypes that an operation refuses. The worker always uses a library's default ones."""

from __future__ import annotations

from livetype.checks.evidence import imported_by, sites
from livetype.index.reading import facts_of_tree
from livetype.interp.findings import Finding
from livetype.program.program import Program
from livetype.project.sources import source_of


def has_other_defaults(program: Program, finding: Finding) -> bool:
    """They hold for the whole process, so a module that is imported on the way may have changed them."""
    sources = {source_of(each) for each in sites(finding)}
    switches = {
        name
        for each in sources
        for plugin in program.plugins.of_file(each.tree)
        for name in plugin.dtype_switches
    }
    for source in sources:
        uses = facts_of_tree(source.tree).uses
        if uses.mentions(switches) or not switches.isdisjoint(uses.strings):
            return True
        for other in imported_by(program, source):
            scopes = facts_of_tree(other.tree).scopes.items()
            run = (each for name, each in scopes if not name or uses.mentions(set(name.split("."))))
            if any(each.mentions(switches) or not switches.isdisjoint(each.strings) for each in run):
                return True
    return False
