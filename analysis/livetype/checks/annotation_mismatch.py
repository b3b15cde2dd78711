"""A value that certainly contradicts the annotation of its parameter, or of its function's result."""

from __future__ import annotations

import gast

from livetype.checks import certainty, definitions, origins
from livetype.checks.evidence import Evidence
from livetype.checks.origins import Origin
from livetype.interp.findings import Contradicted, Finding
from livetype.interp.interpreter import Interpreter
from livetype.syntax.paths import NamedFunction, class_around
from livetype.types import arguments, classes, declared
from livetype.types.frames import source_of_frame
from livetype.values.kinds import Function, Instance, Value, is_none, options, tensor_of

# Within each, one class so often serves for another that an annotation is not taken at its word.
_ALIKE = (
    ("builtins:int", "builtins:float", "decimal:Decimal", "fractions:Fraction"),
    ("typing:Iterable",),
)


def check(evidence: Evidence, event: Contradicted) -> Finding | None:
    cx, given = evidence.cx, event.given
    if (stated := tensor_of(event.expected)) and (found := tensor_of(given)) and event.operand is None:
        message = f"{event.title}() is declared to return {stated}, and returns {found}"
        is_sure = stated.library == found.library and _states_its_inputs(cx, event.function)
        return evidence.finding("annotation-mismatch", message, severity="warning") if is_sure else None
    wanted = [each for each in options(event.expected) if isinstance(each, Instance)]
    if not isinstance(given, Instance) or any(_may_serve(cx, given, each) for each in wanted):
        return None
    expected = " | ".join(dict.fromkeys(_name(each) for each in wanted))
    if event.operand is None:
        message = f"{event.title}() is declared to return {expected}, and returns {_name(given)}"
        is_sure = _is_sure_of_the_result(evidence, event)
    else:
        message = f"{event.title}() takes {expected} for '{event.parameter}', and gets {_name(given)}"
        origin = certainty.origin_if_met(evidence, "TypeError", (event.operand, given))
        is_sure = (
            origin is not None and not (is_none(given) and _may_take_none(event)) and event.title != "__new__"
        )
    return evidence.finding("annotation-mismatch", message, severity="warning") if is_sure else None


def _states_its_inputs(cx: Interpreter, function: Function | None) -> bool:
    """If not, the result's shape may follow from one that was only assumed."""
    if function is None:
        return False
    formals = arguments.formals(function.node)
    for formal in arguments.without_receiver(formals) if class_around(function.node) else formals:
        kinds = options(declared.parameter_type(cx, function, formal)) if formal.annotation else ()
        if not (all(map(_leaves_no_shape_open, kinds)) if kinds else formal.optional):
            return False
    return True


def _leaves_no_shape_open(value: Value) -> bool:
    is_scalar = isinstance(value, Instance) and value.cls.is_builtin("int", "float", "bool", "str")
    return is_scalar or is_none(value) or tensor_of(value) is not None


def _name(value: Instance) -> str:
    return "None" if is_none(value) else value.cls.name


def _may_serve(cx: Interpreter, given: Instance, wanted: Instance) -> bool:
    """Also where a subclass of the one may be of the other."""
    theirs, layout = classes.layout(cx, given.cls), classes.layout(cx, wanted.cls)
    if (
        given.cls in layout.mro
        or (theirs.is_protocol and given.cls.name not in ("Generator", "Coroutine"))
        or layout.is_open
        or wanted.cls.module in ("numbers", "types", "ctypes")
    ):
        return True
    hooks = (classes.lookup(cx, given.cls, each) for each in ("__getattr__", "__getattribute__"))
    if layout.is_protocol and any(each and each.owner.module != "builtins" for each in hooks):
        return True  # Its class does not say which members it has.
    if wanted.cls.in_workspace and not set(theirs.mro[:-1]).isdisjoint(layout.mro):
        return True  # A subclass that is written only to declare what a framework adds.
    if (
        classes.is_third_party(given.cls)
        and "typing:Iterable" in layout.labels
        and classes.lookup(cx, given.cls, "__iter__")
    ):
        return not wanted.cls.is_builtin("str", "bytes")
    if given.cls.in_workspace:  # A mixin, or a double that has the right methods.
        return wanted.cls.module != "builtins" or theirs.mro[-2].module != given.cls.module
    if is_none(given):
        return wanted.cls.is_builtin("bool")
    is_text = any(each.cls.is_builtin("str", "bytes") for each in (given, wanted))
    return (
        not is_text
        and any(not theirs.labels.isdisjoint(each) and not layout.labels.isdisjoint(each) for each in _ALIKE)
        and (given.cls.name != "Generator" or wanted.cls.module in ("builtins", "typing"))
    )


def _may_take_none(event: Contradicted) -> bool:
    """Annotations often leave None out. Those of the standard library's functions do not."""
    frame = event.function.frame if event.function else None
    return frame is None or frame.kind != "module" or source_of_frame(frame).origin != "stdlib"


def _is_sure_of_the_result(evidence: Evidence, event: Contradicted) -> bool:
    node = event.function and event.function.node
    if not isinstance(node, NamedFunction) or node.decorator_list:
        return False
    results = definitions.results_of(node)
    if is_none(event.given):  # Only where the `return` is forgotten altogether.
        inside = list(definitions.own_nodes([*node.body]))
        computes = any(isinstance(each, gast.Assign | gast.Call | gast.BinOp) for each in inside)
        return computes and not results and not any(isinstance(each, gast.Raise) for each in inside)
    return len(results) == 1 and not origins.of(evidence, *results) & ~Origin.RECEIVER
