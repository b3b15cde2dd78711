"""A folder of the project's modules, which a registry lists to find its entries."""

from __future__ import annotations

from livetype.interp import heap, settings
from livetype.interp.interpreter import Interpreter
from livetype.plugins import data_files
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values import paths
from livetype.values.bases import Basis
from livetype.values.kinds import Value


@model("os:listdir", "posix:listdir", "nt:listdir")
def _list(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """A folder of data is left alone: its names are the user's, and no shape depends on them."""
    path = paths.spelling(passed.get(0, "path")) if heap.may_give_shapes(cx) else None
    folder = data_files.find(cx, path, "listing") if cx.world.takes_defaults else None
    names = [each.removesuffix("/") for each in folder.names] if folder else []
    if folder is None or 2 * sum(each.endswith(".py") for each in names) <= len(names):
        return None
    basis = Basis("default", f"the files in {folder.label}")
    return heap.new_list(cx, [settings.take(cx, each, "", basis) for each in names])
