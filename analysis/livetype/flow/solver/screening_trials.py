"""Tell the operations that Python may refuse, from a sample of each class that reaches their operands."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from livetype.flow import terms
from livetype.flow.solver.atoms import Box, Callee, LibraryMethod, LibraryValue, Object
from livetype.flow.solver.network import CallSite
from livetype.flow.solver.sets import Atom, AtomSet
from livetype.types import samples

MAX_CLASSES = 3  # Of one operand. With more, a run would not be sure of any.


def refuses_operands(name: str, operands: Sequence[AtomSet]) -> bool:
    """`name` is that of a function in `operator`."""
    first = operands[0].atoms
    if name == "mod" and any(_label(each) == "builtins:str" for each in first):
        return True  # A format that is known to be right is not lowered to this.
    return name not in ("eq", "ne") and _fails(getattr(operator, name), operands)


def refuses_call(callees: Sequence[Atom], method: str, site: CallSite) -> bool:
    """`callees` are the receivers, if it is a call of a method."""
    if site.star or site.double_star or len(callees) != 1 or not site.given:
        return False
    term = getattr(callees[0], "term", None)
    if term is None or isinstance(callees[0], LibraryMethod):
        return False
    is_a_module = term[0] == terms.MODULE
    name = method if is_a_module else f"{term[2]}.{method}" if method else term[2]
    function = samples.PURE.get(f"{terms.package_of(term)}:{name}")
    if function is None or function in (str.format, format):
        return False
    receivers = [_sample(callees[0])] if method and not is_a_module else []
    count = len(site.given) - len(site.keywords)

    def act(*given: Any) -> object:
        return function(*receivers, *given[:count], **dict(zip(site.keywords, given[count:], strict=True)))

    return _fails(act, site.given)


def _fails(act: Callable[..., object], operands: Sequence[AtomSet]) -> bool:
    """For every class that is known to reach them."""
    if not any(each.atoms for each in operands) or any(len(each.atoms) > MAX_CLASSES for each in operands):
        return False
    choices = [[*map(_sample, each.atoms)] or [samples.ANYTHING] for each in operands]
    for given in itertools.islice(itertools.product(*choices), MAX_CLASSES**2):
        try:
            act(*given)
        except TypeError as error:
            if "Anything" not in str(error):
                continue
        except (ArithmeticError, AttributeError, LookupError, OSError, StopIteration, ValueError):
            pass
        return False
    return True


def _label(atom: Atom) -> str:
    term = atom.term if isinstance(atom, LibraryValue | Box) else None
    return f"{terms.package_of(term)}:{term[2]}" if term and term[0] in (terms.OBJECT, terms.TUPLE) else ""


def _sample(atom: Atom, *, is_nested: bool = False) -> Any:
    label = _label(atom)
    if label in samples.MAKERS:
        return samples.MAKERS[label](0)
    if label == "builtins:dict":
        values = atom.slots[-1].atoms if type(atom) is Box and not is_nested else []
        return {str(at): _sample(each, is_nested=True) for at, each in enumerate(values[:MAX_CLASSES])}
    if label in samples.COLLECTIONS:
        held = atom.slots[0].atoms if type(atom) is Box and atom.slots and not is_nested else ()
        items = [_sample(each, is_nested=True) for each in held[:1] if _label(each) in samples.MAKERS]
        return samples.COLLECTIONS[label](items * 2)
    if label == "types:NoneType":
        return None
    if type(atom) is Object and not (atom.cls.library_bases or atom.cls.is_open or atom.cls.form.record):
        has_operators = any(name in samples.SPECIAL for each in atom.related for name in each.namespace)
        return samples.ANYTHING if has_operators else object()
    return samples.function if isinstance(atom, Callee) else samples.ANYTHING
