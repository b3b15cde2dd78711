"""Reasons to drop a finding that lie elsewhere in the file or the workspace.

They are checked as findings are collected, because no trace records having read them.
"""

from __future__ import annotations

import gast

from livetype.index.facts import Uses
from livetype.index.reading import facts_of_tree, uses_of
from livetype.interp.findings import Finding
from livetype.program.program import Program
from livetype.project.project import Project
from livetype.project.sources import source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors
from livetype.syntax.tree import Tree
from livetype.types.declarations import last_name

# A tensor has no identity here, so a change in place misses its aliases. Hooks and `exec` are not followed.
_CHANGE_SHAPES_UNSEEN = frozenset({
    "unsqueeze_", "squeeze_", "resize_", "resize_as_", "transpose_", "t_", "swapaxes_", "swapdims_",
    "as_strided_", "set_", "register_forward_hook", "register_forward_pre_hook", "exec", "globals",
})  # fmt: skip


def is_excused(program: Program, finding: Finding) -> bool:
    trees = {source.tree for source in (source_of(finding.node), *(each.source for each in finding.calls))}
    uses = Uses.of_all(facts_of_tree(tree).uses for tree in trees)
    stored = {name for owner, _, name in (each.partition(".") for each in uses.stores) if owner != "self"}
    # The worker always uses a library's default dtypes, so it cannot judge a file that changes them.
    switches = {
        name for tree in trees for plugin in program.plugins.of_file(tree) for name in plugin.dtype_switches
    }
    if any(
        isinstance(each, gast.If) and last_name(each.test) == "TYPE_CHECKING"
        for each in ancestors(finding.node)
    ):
        return True  # It is read as if it ran, but it never does.
    match finding.code, finding.node:
        case "call-arguments", _:
            return not stored.isdisjoint(("__defaults__", "__kwdefaults__"))
        case "dtype-mismatch", _ if uses.mentions(switches) or not switches.isdisjoint(uses.strings):
            return True
        case "dtype-mismatch" | "shape-mismatch" | "unpack-count", _:
            is_resized = "resize" in uses.calls and any(map(_resizes_in_place, trees))
            return (
                is_resized
                or uses.mentions(_CHANGE_SHAPES_UNSEEN)
                or not stored.isdisjoint(("data", "shape", "dtype"))
            )
        case "missing-import", gast.alias(name=name) | gast.ImportFrom(module=str(name)):
            changes_the_path = "sys" in uses.reads and uses.mentions({"path", "modules"})
            return (
                changes_the_path
                or "addsitedir" in uses.calls
                or _is_in_workspace(program.project, name.partition(".")[0])
            )
        case "missing-attribute", gast.alias(name=name) | gast.Attribute(attr=name):
            return name in stored or name in uses.strings  # The program may add it itself.
    return False


def _is_in_workspace(project: Project, package: str) -> bool:
    """Then it may be on the path in ways that cannot be seen from here."""
    if project.find_module(package) is not None:
        return False
    return any(package in (path.stem, *path.parent.parts) for path in project.workspace_files())


def _resizes_in_place(tree: Tree) -> bool:
    statements = (each for chunk in tree.body if "resize" in uses_of(chunk).calls for each in walk(chunk))
    return any(isinstance(each, gast.Expr) and last_name(each.value) == "resize" for each in statements)
