"""Which file a frame lies in."""

from __future__ import annotations

from typing import cast

from livetype.project.sources import Source
from livetype.syntax.tree import Tree
from livetype.values.kinds import Frame


def module_frame(tree: Tree) -> Frame:
    return Frame(tree, tree, "module")


def source_of_frame(frame: Frame) -> Source:
    return cast(Source, frame.tree.owner)
