"""A module that the environment lacks."""

from __future__ import annotations

from livetype.checks import environment
from livetype.checks.evidence import Evidence, facts_on_the_way
from livetype.index.facts import Uses
from livetype.interp.findings import AbsentModule, Finding
from livetype.project.project import Project
from livetype.syntax.paths import ancestors, enclosing_function


def check(evidence: Evidence, event: AbsentModule) -> Finding | None:
    project, node = evidence.program.project, evidence.node
    if project.interpreter is None or evidence.candidate.is_conditional:
        return None  # Under any condition, it may be an extra that is installed by those who need it.
    if any(_changes_the_path(each.uses) for each in facts_on_the_way(evidence.candidate)):
        return None
    if _is_in_workspace(project, event.name.partition(".")[0]) or environment.decides_on_its_function(
        project, node
    ):
        return None
    message = f"no module named '{event.name}' in {project.interpreter.prefix}"
    is_deferred = enclosing_function(ancestors(node)) is not None
    return evidence.finding("missing-import", message, severity="warning" if is_deferred else "error")


def _changes_the_path(uses: Uses) -> bool:
    return ("sys" in uses.reads and uses.mentions({"path", "modules"})) or "addsitedir" in uses.calls


def _is_in_workspace(project: Project, package: str) -> bool:
    """Then it may be on the path in ways that cannot be seen from here."""
    if project.find_module(package) is not None:
        return False
    return any(package in (path.stem, *path.parent.parts) for path in project.workspace_files())
