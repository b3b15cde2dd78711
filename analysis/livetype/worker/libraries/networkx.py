"""NetworkX."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.worker.rehearsal.readers import instance_recipe
from livetype.worker.rehearsal.support import Support
from livetype.worker.wire import Node
from livetype.worker.words import words


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    is_plain = path.rpartition(".")[2].startswith("read_") and "create_using" not in keywords
    return instance_recipe("networkx", "Graph") if is_plain else None


SUPPORT = Support(
    packages=words("networkx"),
    refused=words("""
        networkx.drawing.nx_agraph networkx.drawing.nx_pydot networkx.utils.configs
    """),
    harmless=words("set_node_attributes set_edge_attributes"),
    samples={("networkx", "Graph"): lambda cls, scenario: cls([(0, 1), (1, 2), (2, 3 * scenario.index)])},
    reader=_read,
    plain_mappings=words("networkx"),
)
