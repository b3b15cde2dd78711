"""Reasons to drop a finding that lie elsewhere in the file or the workspace.

They are checked as findings are collected, because no trace records having read them.
"""

from __future__ import annotations

import re

import gast

from livetype.project.project import Project
from livetype.project.sources import source_of
from livetype.queries.results import Finding
from livetype.syntax.paths import ancestors
from livetype.text.buffer import with_line_feeds
from livetype.types.declarations import last_name

_CHANGE_THE_SEARCH_PATH = ("sys.path", "sys.modules", "addsitedir")
# The worker always uses a library's default dtypes, so it cannot judge a file that changes them.
_CHANGE_DEFAULT_DTYPES = (
    "set_default_dtype", "set_default_tensor_type", "autocast", "jax_enable_x64", "set_floatx",
    "mixed_precision", "enable_numpy_behavior",
)  # fmt: skip
# A tensor has no identity here, so a change in place misses its aliases. Hooks and `exec` are not followed.
_CHANGES_SHAPES_UNSEEN = re.compile(
    r"\.(?:data|shape|dtype)\s*=(?!=)(?<!self\.data =)(?<!self\.shape =)(?<!self\.dtype =)"
    r"|\.(?:unsqueeze|squeeze|resize|resize_as|transpose|t|swapaxes|swapdims|as_strided|set)_\("
    r"|^\s*[\w.]+\.resize\(|\.register_forward_(?:pre_)?hook\(|(?<![\w.])exec\(|\bglobals\(\)",
    re.MULTILINE,
)


def is_excused(project: Project, finding: Finding) -> bool:
    texts = [
        source.tree.text for source in {source_of(finding.node), *(each.source for each in finding.calls)}
    ]

    def mentions(*hints: str) -> bool:
        return any(hint in text for text in texts for hint in hints)

    if any(
        isinstance(each, gast.If) and last_name(each.test) == "TYPE_CHECKING"
        for each in ancestors(finding.node)
    ):
        return True  # It is read as if it ran, but it never does.
    match finding.code, finding.node:
        case "call-arguments", _:
            return mentions("__defaults__", "__kwdefaults__")
        case "dtype-mismatch", _ if mentions(*_CHANGE_DEFAULT_DTYPES):
            return True
        case "dtype-mismatch" | "shape-mismatch" | "unpack-count", _:
            return any(_CHANGES_SHAPES_UNSEEN.search(with_line_feeds(text)) for text in texts)
        case "missing-import", gast.alias(name=name) | gast.ImportFrom(module=str(name)):
            return mentions(*_CHANGE_THE_SEARCH_PATH) or _is_in_workspace(project, name.partition(".")[0])
        case "missing-attribute", gast.alias(name=name) | gast.Attribute(attr=name):
            return mentions(f".{name} =", f'"{name}"', f"'{name}'")  # The program may add it itself.
    return False


def _is_in_workspace(project: Project, package: str) -> bool:
    """Then it may be on the path in ways that cannot be seen from here."""
    if project.find_module(package) is not None:
        return False
    return any(package in (path.stem, *path.parent.parts) for path in project.workspace_files())
