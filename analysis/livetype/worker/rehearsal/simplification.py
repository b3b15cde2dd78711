"""Rewrites a question into one that has the same answer and is easier to rehearse."""

from __future__ import annotations

from livetype.worker.rehearsal.outline import outline
from livetype.worker.wire import Node, make

_CPU = make("literal", "cpu")
_DEVICE_CLASSES = ("builtins.str", "torch.device", "torch._C.device")


def simplified(node: Node) -> Node:
    if node.op == "answered":
        return make("answered", simplified(node.parts[0]), node.parts[1])
    # Where an iterator stands is not known, so `next` gives any item; and `iter` adds nothing to that.
    if is_call_of("builtins.next", node):
        node = make("element", node.parts[1][0])
    while node.op == "element" and is_call_of("builtins.iter", node.parts[0]):
        node = make("element", node.parts[0].parts[1][0])
    return _on_the_cpu(node) if node.op == "call" and "torch" in outline(node).packages else node


def is_call_of(path: str, node: Node) -> bool:
    """Whether it calls the named function with one argument."""
    return node.op == "call" and len(node.parts[1]) == 1 and outline(node.parts[0]).path == path


def _on_the_cpu(call: Node) -> Node:
    """A device that is not known alters no shape or dtype. An unknown argument of `to` is taken for one."""
    callee, args, keywords = call.parts
    moves = callee.op == "attr" and callee.parts[1] in ("to", "cuda")
    if (moves or outline(callee).path == "torch.device") and args and _is_unknown_device(args[0]):
        args = (_CPU, *args[1:]) if moves else (_CPU,)
    keywords = tuple(
        (name, _CPU if name == "device" and _is_unknown_device(each) else each) for name, each in keywords
    )
    return make("call", callee, args, keywords)


def _is_unknown_device(node: Node) -> bool:
    return node.op == "unknown" or (node.op == "instance" and outline(node.parts[0]).path in _DEVICE_CLASSES)
