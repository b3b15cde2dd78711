"""A value in brief: its type as text, its shapes, and where that knowledge came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from livetype.algebra import configured
from livetype.interp import cells, heap, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, traits
from livetype.plugins import networks
from livetype.plugins.conventions import with_usual_alias
from livetype.queries.results import Summary
from livetype.types import classes, generics, type_expressions
from livetype.values import shapes
from livetype.values.facts import Fact
from livetype.values.joins import by_common_base, union
from livetype.values.kinds import (
    Bound,
    Class,
    ClassInfo,
    Const,
    Entries,
    EnumMember,
    Foreign,
    Function,
    Instance,
    Items,
    Module,
    Observed,
    Overloaded,
    TypeVar,
    Unknown,
    Value,
    is_none,
    is_presumed,
    is_uncertain,
    options,
    tensor_of,
)
from livetype.values.models import ManagerFunction, Native, SingleDispatch, StatedElement, Wrapper
from livetype.values.rendering import Renderer
from livetype.values.type_forms import Alias, NewType, TypingForm

MAX_CLASSES_SHOWN = 3  # More subclasses than this are shown as their common base.
MAX_CLASSES_LISTED = 8  # Below that base, in about a line.
MAX_LITERAL = 60
MAX_NEST_DEPTH = 6


def class_name(cx: Interpreter, cls: ClassInfo) -> str:
    if cls.live is not None:
        return with_usual_alias(cls.live.public.removeprefix("builtins."))
    if not classes.is_third_party(cls):
        return cls.name
    recipe = classes.recipe_of(Class(cls))
    answer = observation.ask(cx, recipe) if recipe else None
    if isinstance(answer, Fact) and answer.kind == "class":
        return with_usual_alias(answer.cls.public)
    exported = observation.declaration_named(cx, cls.package, cls.name)
    is_exported = isinstance(exported, Class) and exported.cls is cls
    return with_usual_alias(f"{cls.package}.{cls.name}") if is_exported else cls.name


def render(cx: Interpreter, value: Value) -> str:
    def name(instance: Instance) -> str:
        if isinstance(instance.detail, Observed) and instance.cls.module != "builtins":
            return with_usual_alias(instance.detail.fact.cls.public.removeprefix("builtins."))
        return class_name(cx, instance.cls)

    renderer = Renderer(name, lambda cls: not cx.plugins.named(cls.package).has_plain_values)
    value = heap.detach(cx, generics.shown_bound(cx, value))
    return renderer.text(union(_as_shown(cx, options(value))))


def _as_shown(cx: Interpreter, choices: Sequence[Value]) -> Sequence[Value]:
    kinds = {classes.layout(cx, each.cls).mro for each in choices if isinstance(each, Instance)}
    return by_common_base(choices) if len(kinds) > MAX_CLASSES_SHOWN else choices


def _behind_a_base(cx: Interpreter, states: Sequence[Instance]) -> tuple[str, ...]:
    """The classes for which their common base is shown."""
    shown = _as_shown(cx, states)
    names = list(dict.fromkeys(each.cls.name for each in states if each not in shown))
    more = f" or {len(names) - MAX_CLASSES_LISTED} more" if len(names) > MAX_CLASSES_LISTED else ""
    return (f"one of {', '.join(names[:MAX_CLASSES_LISTED])}{more}",) if len(names) > 1 else ()


def summarise(
    cx: Interpreter, value: Value, *, is_declared: bool = False, is_in_a_loop: bool = False
) -> Summary:
    if isinstance(value, Unknown):
        return Summary("unknown", render(cx, value), "inferred", value.why.value)
    if isinstance(value, Module):
        return Summary("module", value.name, "inferred")
    if isinstance(value, Class):
        return Summary("class", render(cx, Instance(value.cls, value.args)), "declared")
    if isinstance(value, TypeVar):
        return replace(_instance(cx, value, is_declared), traits=(f"type variable {value.name}",))
    if isinstance(value, TypingForm):
        return Summary("class", value.name, "declared")
    if isinstance(value, Alias | NewType):
        return Summary("class", render(cx, type_expressions.as_type(cx, value)), "declared")
    is_modelled_function = isinstance(value, Wrapper | ManagerFunction | Native | SingleDispatch)
    if is_modelled_function or isinstance(value, Function | Overloaded | Bound | Foreign):
        return _function(cx, value)
    return _with_shapes(cx, _instance(cx, value, is_declared), value, is_in_a_loop)


def _with_shapes(cx: Interpreter, summary: Summary, value: Value, is_in_a_loop: bool) -> Summary:
    """In a loop a vague shape is kept beside an exact one, which may hold only in the first round."""
    states = options(heap.current(cx, value))
    every = list(dict.fromkeys(tensor for each in states if (tensor := tensor_of(each))))
    listed = [each for each in every if each.dims is not None or each.dtype]
    if not listed:
        return summary
    listed = sorted(listed if is_in_a_loop else shapes.most_telling(listed), key=shapes.vagueness)
    texts = tuple(dict.fromkeys(map(shapes.spelt, listed)))
    numbers = tuple(dict.fromkeys(map(shapes.evaluated, listed)))
    basis = cx.world.basis_of_sizes(dim for each in listed for dim in each.dims or ())
    is_partial = is_in_a_loop and not all(tensor_of(each) or is_none(each) for each in states)
    return replace(
        summary,
        shapes=texts,
        common_shape="" if is_partial else shapes.spelt(shapes.common(every if is_in_a_loop else listed)),
        numbers=numbers if any(configured.is_in(dim) for each in listed for dim in each.dims or ()) else (),
        basis=basis.words if basis else "",
        is_in_a_loop=is_in_a_loop,
        traits=_traits(states),
    )


def _traits(states: Sequence[Value]) -> tuple[str, ...]:
    """The processor goes without saying."""
    known = [traits.of(each) for each in states if not is_none(each)]
    devices = {each.device for each in known}
    words = [f"on {each}" for each in devices if len(devices) == 1 and each not in (None, "cpu")]
    return (*words, *["needs a gradient"] * all(each.needs_gradient for each in known))


def _instance(cx: Interpreter, value: Value, is_declared: bool) -> Summary:
    states = [each for each in options(heap.current(cx, value)) if isinstance(each, Instance)]
    seen = [each.detail for each in states if isinstance(each.detail, Observed)]
    summary = Summary("instance", render(cx, value), "declared" if is_declared else "inferred")
    if seen:
        summary = replace(summary, origin="observed", detail=_library(cx, seen[0]))
    if any(map(is_uncertain, states)):
        summary = replace(summary, origin="guessed")
    if not len(options(value)) == len(states) == 1:
        return replace(summary, traits=_behind_a_base(cx, states))
    (only,) = states
    return replace(
        summary,
        literal=_literal(only),
        nest=seen[0].fact.nest if seen else _nest(cx, only),
        parameter_count=_parameter_count(cx, only),
        element=_element(cx, only),
        table=seen[0].fact.table if seen else None,
    )


def _function(cx: Interpreter, value: Value) -> Summary:
    if isinstance(value, Foreign):
        cls = value.observed.fact.cls
        is_routine = cls.module == "builtins" or "func" in cls.qualname.lower().replace("ufunc", "")
        kind = "Callable" if is_routine else with_usual_alias(cls.public)  # A ufunc, say, has members too.
        return Summary("function", kind, "observed", _library(cx, value.observed))
    return Summary("function", "Callable", "declared")


def _library(cx: Interpreter, seen: Observed) -> str:
    packages = [seen.fact.cls.public.partition(".")[0], *sorted(seen.recipe.packages)]
    versions = ((name, cx.world.oracle.version(name)) for name in packages)
    return next((f"{name} {version}" for name, version in versions if version), "")


def _literal(value: Instance) -> str:
    if isinstance(value.detail, EnumMember):
        return f"{value.cls.name}.{value.detail.name}"
    text = repr(value.detail.value) if isinstance(value.detail, Const) and not is_presumed(value) else ""
    return text if len(text) <= MAX_LITERAL else ""


def _nest(cx: Interpreter, value: Instance) -> str:
    """The nest predicates' words, for a value that never reaches the worker."""
    if records.is_named_tuple(cx, value.cls):
        count = leaf_count(cx, value)
        return "namedtuple" if count is None else f"namedtuple · {count} {'leaf' if count == 1 else 'leaves'}"
    if classes.derives_from(cx, value.cls, "typing:Mapping"):
        return "mapping"
    for each in classes.layout(cx, value.cls).mro:
        if (style := records.options_of(cx, each)) and style.nest:
            return style.nest
    has_next = value.cls.module == "builtins" and classes.lookup(cx, value.cls, "__next__")
    return "iterator" if has_next or classes.derives_from(cx, value.cls, "typing:Iterator") else ""


def leaf_count(cx: Interpreter, value: Value, depth: int = 0) -> int | None:
    state = heap.current(cx, value)
    if not isinstance(state, Instance) or depth > MAX_NEST_DEPTH:
        return None
    if isinstance(state.detail, Entries) and state.detail.complete:
        parts = [each for _, each in state.detail.pairs]
    elif isinstance(state.detail, Items) and not state.cls.is_builtin("set", "frozenset"):
        parts = list(state.detail.values)
    elif not (parts := records.tuple_types(cx, state)):
        is_nested = classes.derives_from(cx, state.cls, "typing:Sequence", "typing:Mapping")
        return None if is_nested and not state.cls.is_builtin("str", "bytes") else 1
    counts = [leaf_count(cx, each, depth + 1) for each in parts]
    return None if None in counts else sum(filter(None, counts))


def _parameter_count(cx: Interpreter, value: Instance) -> int | None:
    if isinstance(value.detail, Observed):
        return value.detail.fact.parameter_count
    return networks.parameter_count(cx, value)


def _element(cx: Interpreter, value: Instance) -> str:
    stated = cx.read((value.address, cells.ELEMENT)) if value.address else None
    if not isinstance(stated, StatedElement):
        return ""
    dims, element = stated.dims, stated.element
    tensor = tensor_of(element)
    sizes = "" if dims is None else f"[{', '.join('?' if each is None else str(each) for each in dims)}]"
    return str(tensor) if tensor else render(cx, element) + sizes
