"""Mark the sets that a value of unknown class may reach too, so that a rename does not trust them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from livetype.flow import forms
from livetype.flow.solver.network import Network
from livetype.flow.solver.sets import STEPS_BETWEEN_PAUSES, AtomSet

_DERIVED = (forms.ATTRIBUTE, forms.CALL, forms.ITEM, forms.SLICE, forms.ELEMENT, forms.NARROW, forms.AWAIT)


def mark(net: Network) -> Iterator[None]:
    """A gap starts where nothing is known or a class was refused, and follows the values."""
    derived: defaultdict[AtomSet, list[AtomSet]] = defaultdict(list)
    stack = [each for each in net.graph.nodes if each.is_mixed]
    for file in net.files.values():
        nodes = file.nodes
        for kind, target, *operands in (each for unit in file.form.units for each in unit.constraints):
            if kind == forms.UNPACK:
                derived[nodes[operands[0]]] += [nodes[each] for each in operands[1]]
            elif target and kind in _DERIVED:
                derived[nodes[operands[0]]].append(nodes[target])
                stack += [nodes[target]] * (kind != forms.NARROW and not nodes[target].atoms)
        parameters = (nodes[each] for unit in file.form.units for each in unit.parameters)
        stack += [each for each in parameters if not each.atoms]
        yield
    while stack:
        for _ in range(STEPS_BETWEEN_PAUSES):
            if stack and not (node := stack.pop()).has_gap:
                node.has_gap = True
                stack += derived.get(node, ())
                stack += node.targets
        yield
