"""Rewrites a question into one that has the same answer and is easier to rehearse."""

from __future__ import annotations

from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.support import supports_for
from livetype.worker.wire import Node, make


def simplified(node: Node) -> Node:
    if node.op == "answered":
        return make("answered", simplified(node.parts[0]), node.parts[1])
    # Where an iterator stands is not known, so `next` gives any item; and `iter` adds nothing to that.
    if is_call_of("builtins.next", node):
        node = make("element", node.parts[1][0])
    while node.op == "element" and is_call_of("builtins.iter", node.parts[0]):
        node = make("element", node.parts[0].parts[1][0])
    for support in supports_for(outline(node).packages) if node.op == "call" else ():
        node = node if support.simplify is None else support.simplify(node)
    return node


def is_call_of(path: str, node: Node) -> bool:
    """Whether it calls the named function with one argument."""
    return node.op == "call" and len(node.parts[1]) == 1 and outline(node.parts[0]).path == path
