"""Read type expressions."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

import gast

from livetype.syntax.nodes import walk
from livetype.types import generics
from livetype.types.declarations import last_name
from livetype.types.resolver import Resolver
from livetype.values.joins import item_type, union
from livetype.values.kinds import (
    ANY,
    NEVER,
    SELF,
    UNKNOWN,
    Annotation,
    CallableType,
    Class,
    Frame,
    Instance,
    Items,
    TypeVar,
    Unknown,
    Value,
    is_none,
    options,
    text_of,
)
from livetype.values.type_forms import (
    Alias,
    ClassOf,
    GenericBase,
    Guard,
    NewType,
    ProtocolBase,
    TypingForm,
    Unpack,
)

_QUALIFIERS = frozenset({"ClassVar", "Final", "Annotated", "Required", "NotRequired", "ReadOnly"})
_FORMS = _QUALIFIERS | {
    "Any", "Union", "Optional", "Literal", "Callable", "Generic", "Protocol", "Self", "Never", "NoReturn",
    "LiteralString", "TypeGuard", "TypeIs", "Concatenate", "Unpack", "TypeAlias", "TypedDict", "TypeForm",
}  # fmt: skip
_CLASS_ALIASES = {
    "List": ("builtins", "list"), "Dict": ("builtins", "dict"), "Set": ("builtins", "set"),
    "FrozenSet": ("builtins", "frozenset"), "Tuple": ("builtins", "tuple"), "Type": ("builtins", "type"),
    "DefaultDict": ("collections", "defaultdict"), "OrderedDict": ("collections", "OrderedDict"),
    "Counter": ("collections", "Counter"), "Deque": ("collections", "deque"),
    "ChainMap": ("collections", "ChainMap"),
}  # fmt: skip
_TYPE_COMMENT = re.compile(r"[ \t]*# type: (?!ignore)([^#\n]+)")
_TYPE_PARAMETER_KINDS = {gast.ParamSpec: "ParamSpec", gast.TypeVarTuple: "TypeVarTuple"}


def special_form(cx: Resolver, module: str, name: str) -> Value | None:
    """The names in `typing` whose stubs do not say what they mean."""
    if module not in ("typing", "typing_extensions"):
        return None
    if name in _CLASS_ALIASES:
        return Class(cx.class_named(*_CLASS_ALIASES[name]))
    if name == "NamedTuple" and module != "typing":
        return Class(cx.class_named("typing", name))
    return TypingForm(name) if name in _FORMS else None


def declares_a_type(annotation: gast.expr) -> bool:
    """A bare `Final` leaves the type to the value."""
    is_bare = not isinstance(annotation, gast.Subscript)
    return not (is_bare and last_name(annotation) in ("TypeAlias", "Final", "ClassVar"))


def outer_name(annotation: gast.expr) -> str:
    """`ClassVar` for `typing.ClassVar[int]`, in quotes or not."""
    if isinstance(annotation, gast.Constant) and isinstance(annotation.value, str):
        return last_name(_parse(annotation.value) or annotation)
    return last_name(annotation)


def type_parameters(frame: Frame, node: gast.AST) -> tuple[TypeVar, ...]:
    listed = getattr(node, "type_params", None)
    if not listed:
        return ()
    name = node.name.id if isinstance(node, gast.TypeAlias) else node.name  # type: ignore[attr-defined]
    scope = Frame(frame.tree, frame.home, "types", frame, name)
    found = []
    for each in listed:
        bound, default = getattr(each, "bound", None), getattr(each, "default_value", None)
        choices = (
            tuple(Annotation(item, frame) for item in bound.elts) if isinstance(bound, gast.Tuple) else ()
        )
        limit = Annotation(bound, frame) if bound and not choices else None
        kind = _TYPE_PARAMETER_KINDS.get(type(each), "TypeVar")
        found.append(TypeVar(each.name, scope, kind, limit, choices, default and Annotation(default, frame)))  # type: ignore[arg-type]
    return tuple(found)


def frame_for(frame: Frame, node: gast.AST) -> Frame:
    """Where the annotations of a def, or the value of a `type` statement, are read."""
    parameters = type_parameters(frame, node)
    return Frame(frame.tree, frame.home, "types", frame, frame.name, 0, parameters) if parameters else frame


def type_statement(cx: Resolver, node: gast.TypeAlias) -> Value:
    frame = frame_for(cx.frame, node)
    return Alias(Annotation(node.value, frame, type_parameters(cx.frame, node)))


def explicit_alias(cx: Resolver, node: gast.expr) -> Value:
    if isinstance(node, gast.Name | gast.Attribute) and isinstance(found := cx.reference(node), Class):
        return found
    return Alias(Annotation(node, cx.frame))


def is_union_of_types(left: Value, right: Value) -> bool:
    kinds = [isinstance(each, Class | TypeVar | TypingForm | Alias) for each in (left, right)]
    return any(kinds) and all(
        kind or is_none(each) or isinstance(each, Unknown)
        for kind, each in zip(kinds, (left, right), strict=True)
    )


def as_value(cx: Resolver, node: gast.expr) -> Value:
    """A type expression that is used as a value."""
    meant = evaluate(cx, node)
    if generics.mentions_unknown(meant) and any(
        isinstance(getattr(each, "value", 0), str) for each in walk(node)
    ):
        return Alias(Annotation(node, cx.frame))  # It names a class that is yet to come.
    names_a_class = isinstance(node, gast.Subscript) and isinstance(cx.reference(node.value), Class)
    if names_a_class and isinstance(meant, Instance) and meant.detail is None:
        return Class(meant.cls, meant.args)
    return Alias(meant)


def as_type(cx: Resolver, value: Value, *, keep_variables: bool = False) -> Value:
    """The type that a value spells: an instance for a class, the meaning for an alias."""
    return union(_as_type(cx, each, keep_variables) for each in options(value))


def _as_type(cx: Resolver, value: Value, keep_variables: bool) -> Value:
    if isinstance(value, Class):
        return ClassOf(ANY) if value.cls.is_builtin("type") else Instance(value.cls, value.args)
    if isinstance(value, TypeVar | Unknown) or is_none(value):
        return value
    if isinstance(value, Alias):
        return cx.resolve(value.meant) if keep_variables else _apply_alias(cx, value, ())
    if isinstance(value, TypingForm):
        return _bare_form(cx, value.name)
    if isinstance(value, ClassOf | NewType):
        return value.instance
    return _from_text(cx, text) if (text := text_of(value)) else UNKNOWN


def _bare_form(cx: Resolver, name: str) -> Value:
    if name == "LiteralString":
        return cx.builtin("str")
    if name == "Callable":
        return CallableType((), ANY, UNKNOWN)
    return {"Any": ANY, "Self": SELF, "Never": NEVER, "NoReturn": NEVER}.get(name, UNKNOWN)


def _apply_alias(cx: Resolver, alias: Alias, args: Sequence[Value]) -> Value:
    meant = cx.resolve(alias.meant)
    listed = alias.meant.parameters if isinstance(alias.meant, Annotation) else None
    return generics.substitute(meant, generics.mapping(cx, listed or generics.variables([meant]), args))


@functools.lru_cache(maxsize=512)
def _parse(text: str) -> gast.expr | None:
    try:
        statement = gast.parse(f"({text}\n)").body[0]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return statement.value if isinstance(statement, gast.Expr) else None


def from_comment(cx: Resolver, statement: gast.Assign) -> Value:
    """The type in `x = ...  # type: int`."""
    comment = _TYPE_COMMENT.match(statement.chunk.text, statement.end)
    return _from_text(cx, comment[1]) if comment else UNKNOWN


def _from_text(cx: Resolver, text: str) -> Value:
    node = _parse(text)
    return evaluate(cx, node) if node else UNKNOWN


def evaluate(cx: Resolver, node: gast.expr) -> Value:
    if isinstance(node, gast.Name | gast.Attribute):
        return as_type(cx, cx.reference(node))
    if isinstance(node, gast.Subscript):
        return _subscript(cx, node)
    if isinstance(node, gast.BinOp) and isinstance(node.op, gast.BitOr):
        return union((evaluate(cx, node.left), evaluate(cx, node.right)))
    if isinstance(node, gast.Constant):
        if isinstance(node.value, str):
            return _from_text(cx, node.value)
        if node.value is None:
            return cx.none
        return ANY if node.value is ... else UNKNOWN
    if isinstance(node, gast.Starred):
        return Unpack(evaluate(cx, node.value))
    if isinstance(node, gast.List):  # The argument for a ParamSpec.
        return CallableType(tuple(evaluate(cx, each) for each in node.elts), None, UNKNOWN)
    return UNKNOWN


def _subscript(cx: Resolver, node: gast.Subscript) -> Value:
    listed = list(node.slice.elts) if isinstance(node.slice, gast.Tuple) else [node.slice]
    if not cx.frame.in_library and (shaped := cx.library_type(node, listed)):
        return shaped
    base = cx.reference(node.value)
    if isinstance(base, TypingForm):
        return _form(cx, base.name, listed) if listed else UNKNOWN
    if isinstance(base, Class) and base.cls.is_builtin("tuple"):
        return _tuple(cx, listed)
    args = _arguments(cx, listed)
    if isinstance(base, Alias):
        return _apply_alias(cx, base, args)
    if not isinstance(base, Class) or not args:
        return UNKNOWN
    if free := generics.variables(base.args):  # `Table = dict[str, T]` is an alias too.
        return generics.substitute(Instance(base.cls, base.args), generics.mapping(cx, free, args))
    if base.cls.is_builtin("type"):
        return generics.class_object(args[0])
    return args[0] if base.cls.name == "InitVar" else Instance(base.cls, args)


def _arguments(cx: Resolver, listed: Sequence[gast.expr]) -> tuple[Value, ...]:
    """With `*tuple[X, Y]` spelt out."""
    found: list[Value] = []
    for each in (evaluate(cx, node) for node in listed):
        detail = (
            each.packed.detail if isinstance(each, Unpack) and isinstance(each.packed, Instance) else None
        )
        found += detail.values if isinstance(detail, Items) else [each]
    return tuple(found)


def _is_ellipsis(node: gast.expr) -> bool:
    return isinstance(node, gast.Constant) and node.value is ...


def _tuple(cx: Resolver, listed: Sequence[gast.expr]) -> Value:
    items = _arguments(cx, [each for each in listed if not _is_ellipsis(each)])
    spread = [each.packed for each in items if isinstance(each, Unpack)]
    if any(map(_is_ellipsis, listed)) or not all(isinstance(each, TypeVar) for each in spread):
        plain = [each for each in items if not isinstance(each, Unpack)]
        return cx.builtin(
            "tuple", union([*plain, *(arg for each in spread for arg in getattr(each, "args", ()))])
        )
    return Instance(cx.builtin("tuple").cls, (item_type(items),), Items(tuple(items)))


def _form(cx: Resolver, name: str, listed: Sequence[gast.expr]) -> Value:
    if name == "Literal":
        return union(_literal(cx, each) for each in listed)
    if name in _QUALIFIERS:
        return evaluate(cx, listed[0])
    args = [evaluate(cx, each) for each in listed]
    if name in ("Union", "Optional"):
        return union([*args, cx.none] if name == "Optional" else args)
    if name == "Callable" and len(args) == 2:
        if isinstance(args[0], CallableType):
            return CallableType(args[0].parameters, args[0].rest, args[1])
        return CallableType((), args[0], args[1])
    if name == "Concatenate":
        return CallableType(tuple(args[:-1]), args[-1], UNKNOWN)
    if name in ("TypeGuard", "TypeIs"):
        return Guard(args[0], name == "TypeIs")
    if name in ("Generic", "Protocol"):
        return (GenericBase if name == "Generic" else ProtocolBase)(tuple(args))
    if name == "TypeForm":
        return generics.class_object(args[0])
    return Unpack(args[0]) if name == "Unpack" else UNKNOWN


def _literal(cx: Resolver, node: gast.expr) -> Value:
    match node:
        case gast.Constant():
            return cx.constant(node.value)
        case gast.UnaryOp(op=gast.USub(), operand=gast.Constant(value=int(number))):
            return cx.constant(-number)
        case gast.Attribute() if isinstance(member := cx.reference(node), Instance):
            return member
    return evaluate(cx, node)
