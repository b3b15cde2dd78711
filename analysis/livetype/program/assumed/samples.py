"""Find the settings that a model needs values for: counts of layers, lists, kernels and named choices.

The model is built on two sets of such values, and only what both agree on is shown.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import gast

from livetype.algebra import fresh
from livetype.engine.traces import Trace, descendants
from livetype.interp.rehearse import sizes
from livetype.interp.rehearse.sizes import SampledSetting, Samples
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors
from livetype.types.declarations import last_name

_KERNEL = re.compile(r"kernel|ksize|^k$")
_DILATION = re.compile(r"dilat")
_TAKE_A_LIST = ("len", "enumerate", "zip", "tuple", "list", "reversed")
# The first and the last layer often differ, and padding keeps a size only for an odd kernel.
_SAMPLES = {
    "count": (SampledSetting("", 2, "count"), SampledSetting("", 3, "count")),
    "list": (SampledSetting("", 2, "list"), SampledSetting("", 3, "list")),
    "kernel": (SampledSetting("", 3, "geometry"), SampledSetting("", 5, "geometry")),
    "rate": (SampledSetting("", 0, "rate"),) * 2,
    "dilation": (SampledSetting("", 2, "geometry"), SampledSetting("", 3, "geometry")),
}


def needed_by(
    built: Trace, owner: gast.ClassDef | None, left_open: frozenset[str]
) -> tuple[Samples, Samples]:
    kinds: dict[str, str] = {}
    texts: dict[str, dict[str, None]] = {}
    for trace in descendants([built]):
        for name, kind in _needs(trace):
            if not fresh.is_in(name) and (kind == "list" or name not in kinds):
                kinds[name] = kind
        for name, text in (
            _choices(trace) if owner and trace.subject and owner in ancestors(trace.subject) else ()
        ):
            texts.setdefault(name, {})[text] = None
    choices = {name: [*each, ""] for name, each in texts.items() if name not in (*kinds, *left_open)}
    first, second = (
        frozenset(
            [
                *(_SAMPLES[kind][turn]._replace(name=name) for name, kind in kinds.items()),
                *(SampledSetting(name, 0, "choice", each[turn]) for name, each in choices.items()),
            ]
        )
        for turn in (0, 1)
    )
    return first, second


def _choices(trace: Trace) -> Iterator[tuple[str, str]]:
    """Each setting that is compared with a string, and that string."""
    for node, value in trace.facts.items():
        if (
            sizes.is_assumed(value)
            and isinstance(test := ancestors(node)[1], gast.Compare)
            and test.left is node
        ):
            strings = (each.value for each in walk(test.comparators[0]) if isinstance(each, gast.Constant))
            yield from ((str(sizes.formula_of(value)), each) for each in strings if isinstance(each, str))


def _needs(trace: Trace) -> Iterator[tuple[str, str]]:
    def symbols(node: gast.AST) -> frozenset[str]:
        value = trace.facts.get(node)
        size = None if value is None or sizes.is_sampled(value) else sizes.formula_of(value)
        return size.symbols if size else frozenset()

    for node, value in trace.facts.items():
        if isinstance(node, gast.Call) and last_name(node) == "range":
            yield from ((name, "count") for each in node.args for name in symbols(each))
        elif isinstance(node, gast.BinOp) and isinstance(node.op, gast.FloorDiv | gast.Div):
            for part in walk(node.left):
                names = [each for each in symbols(part) if _KERNEL.search(last_name(part))]
                yield from ((name, "kernel") for name in names[:1] * (len(names) == 1))
        elif sizes.is_assumed(value):
            (name,) = symbols(node)
            if _is_kept_to_pad(node):
                yield name, "kernel"
            elif _is_iterated(node):
                yield name, "list"
            elif isinstance(call := ancestors(node)[1], gast.Call) and "Dropout" in last_name(call):
                yield name, "rate"
            elif _DILATION.search(name):
                yield name, "dilation"


def _is_kept_to_pad(node: gast.AST) -> bool:
    """Whether it is stored as a kernel, which another method halves."""
    _, statement, *around = ancestors(node)
    field = last_name(statement.targets[0]) if isinstance(statement, gast.Assign) else ""
    owner = next((each for each in around if isinstance(each, gast.ClassDef)), None)
    return any(
        isinstance(each, gast.BinOp)
        and isinstance(each.op, gast.FloorDiv)
        and field in map(last_name, walk(each.left))
        for each in (walk(owner) if owner and _KERNEL.search(field) else ())
    )


def _is_iterated(node: gast.AST) -> bool:
    parent = ancestors(node)[1]
    if isinstance(parent, gast.For | gast.comprehension):
        return parent.iter is node
    is_taken = isinstance(parent, gast.Call) and last_name(parent) in _TAKE_A_LIST and node in parent.args
    return is_taken and not any(isinstance(each, gast.If | gast.IfExp) for each in ancestors(node))
