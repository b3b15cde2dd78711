"""Does a value fit a declared type? Matching also solves the type's variables."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from livetype.types import arguments, classes, declared, generics, type_expressions
from livetype.types.arguments import Arguments
from livetype.types.resolver import Behaviour
from livetype.values.joins import join, widen, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    CallableType,
    Class,
    ClassInfo,
    Const,
    EnumMember,
    Function,
    Instance,
    Items,
    TypeVar,
    Union,
    Unknown,
    Value,
    const_of,
    options,
)
from livetype.values.models import AroundFunction
from livetype.values.type_forms import Alias, ClassOf, Guard, NewType, Pack, ParametersOf, TypingForm, Unpack

STEPS_PER_SIGNATURE = 2  # Matching one costs about as much as this many expressions.
MAX_PROTOCOL_DEPTH = 2  # NumPy's nested sequences would otherwise unfold for ever.
MAX_NESTING = 6  # A list may hold itself.
_PROMOTIONS = {
    "float": ("int", "bool"),
    "complex": ("int", "float", "bool"),
    "bytes": ("bytearray", "memoryview"),
}
_ITERABLES = ("Iterable", "Iterator", "Sequence", "Collection", "Reversible")
_NOT_PROTOCOL_MEMBERS = frozenset({"__slots__", "__init__", "__class_getitem__", "__doc__", "__hash__"})


class Fit(enum.IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


class Matcher:
    def __init__(self, cx: Behaviour, forwarded: Arguments | None = None) -> None:
        self.cx = cx
        self.solution: generics.Solution = {}
        self.forwarded = forwarded  # What a callee passes on to its callback as `*args, **kwargs`.
        self._protocol_depth = 0
        self._nesting = 0  # Of the value that is being matched against a protocol.

    def match(self, expected: Value, actual: Value) -> Fit:
        if (
            isinstance(expected, Unknown)
            or actual is NEVER
            or (expected is actual and not generics.variables([actual]))
        ):
            return Fit.YES
        if isinstance(expected, TypeVar):
            return self._variable(expected, actual)
        if isinstance(actual, Union):
            fits = [self.match(expected, each) for each in actual.options]
            return fits[0] if len(set(fits)) == 1 else Fit.MAYBE
        if isinstance(actual, Unknown):
            for variable in generics.variables([expected]):
                self.solution.setdefault(variable, actual)
            return (
                Fit.YES if isinstance(expected, Instance) and expected.cls.is_builtin("object") else Fit.MAYBE
            )
        if isinstance(expected, Union):
            return self._any_of(expected.options, actual)
        if isinstance(actual, TypeVar):
            return self.match(expected, generics.upper_bound(self.cx, actual))
        if isinstance(expected, Instance):
            return self._instance(expected, actual)
        if isinstance(expected, CallableType):
            return self._callable(expected, actual)
        if isinstance(expected, Class | ClassOf):
            if not (isinstance(actual, Class | ClassOf | Alias | NewType | TypingForm)):
                return Fit.NO
            return self.match(
                type_expressions.as_type(self.cx, expected), type_expressions.as_type(self.cx, actual)
            )
        return Fit.NO if expected is NEVER else Fit.YES

    def _any_of(self, choices: Sequence[Value], actual: Value) -> Fit:
        best, kept, before = Fit.NO, self.solution, self.solution
        for choice in sorted(choices, key=lambda each: isinstance(each, TypeVar | Unknown)):
            self.solution = dict(before)
            fit = self.match(choice, actual)
            if fit > best:
                best, kept = fit, self.solution
            if fit is Fit.YES:
                break
        self.solution = kept
        return best

    def _variable(self, variable: TypeVar, actual: Value) -> Fit:
        cx, fit = self.cx, Fit.YES
        # The callee may compute a new value of the type, so a constant does not carry over.
        actual = without_constants(actual)
        if variable.constraints:
            choices = [cx.resolve(each) for each in variable.constraints]
            fitting = [each for each in choices if Matcher(cx).match(each, actual)]
            if not fitting:
                return Fit.NO
            if not isinstance(actual, Unknown | TypeVar):
                # A `str` is a `Sequence` too, which may be listed first.
                own = (each for each in fitting if each is widen(actual))
                actual = join(fitting) if isinstance(actual, Union) else next(own, fitting[0])
        elif variable.bound is not None:
            inner = Matcher(cx)
            inner._protocol_depth = self._protocol_depth + 1
            bound = cx.resolve(variable.bound)
            fit = (
                Fit.YES
                if isinstance(bound, CallableType) and declared.is_callable(cx, actual)
                else inner.match(bound, actual)
            )
            if not fit:
                return fit
        known = self.solution.get(variable)
        if known is None or isinstance(known, Unknown):
            self.solution[variable] = actual
        elif not isinstance(actual, Unknown):
            self.solution[variable] = join((known, actual))
        return fit

    def _instance(self, expected: Instance, actual: Value) -> Fit:
        cx, cls = self.cx, expected.cls
        if cls.is_builtin("object"):
            return Fit.YES
        state = classes.as_instance(cx, options(cx.current(actual))[0])
        if state is None:
            return Fit.MAYBE
        if isinstance(expected.detail, Const | EnumMember):
            if state.cls is cls and state.detail is None and (cls.name == "bool" or cls.module != "builtins"):
                return Fit.MAYBE
            return Fit.YES if state.cls is cls and state.detail is expected.detail else Fit.NO
        if cls.module == "builtins" and state.cls.is_builtin(*_PROMOTIONS.get(cls.name, ())):
            return Fit.YES
        is_iterable = cls.module == "typing" and cls.name in _ITERABLES and bool(expected.args)
        if is_iterable and (item := cx.undeclared_item(actual)):
            return self._argument(expected.args[0], item)
        if classes.is_instance(cx, state, cls):
            return self._type_arguments(expected, state)
        layout = classes.layout(cx, cls)
        if "typing:_TypedDict" in layout.labels and state.cls.is_builtin("dict"):
            return Fit.YES
        if layout.is_protocol and (fit := self._protocol(expected, actual)):
            return fit
        return Fit.MAYBE if classes.layout(cx, state.cls).is_open else Fit.NO

    def _argument(self, expected: Value, actual: Value) -> Fit:
        fit = self.match(expected, actual)
        return Fit.YES if fit and isinstance(actual, Unknown) else fit

    def _type_arguments(self, expected: Instance, state: Instance) -> Fit:
        if isinstance(expected.detail, Items) and isinstance(state.detail, Items):
            return self._items(expected.detail.values, state.detail.values)
        if isinstance(expected.detail, Items) and (items := generics.tuple_items(self.cx, state)):
            return self._items(expected.detail.values, items)
        args = generics.arguments_as(self.cx, state, expected.cls) or ()
        if expected.args and any(map(generics.is_spread, classes.layout(self.cx, expected.cls).parameters)):
            is_known = args and not (len(args) == 1 and isinstance(args[0], Unknown))
            return self._items(expected.args, args if is_known else (Unpack(UNKNOWN),))
        if isinstance(expected.detail, Items) and args:
            return min(
                [
                    Fit.MAYBE,
                    *(max(self._argument(each, args[0]), Fit.MAYBE) for each in expected.detail.values),
                ]
            )
        return min(
            (self._argument(*pair) for pair in zip(expected.args, args, strict=False)), default=Fit.YES
        )

    def _items(self, wanted: Sequence[Value], held: Sequence[Value]) -> Fit:
        """Two lists of types, in each of which one entry may stand for any number."""
        mine, theirs = (_spread_position(each) for each in (wanted, held))
        if theirs is not None:
            filling = [generics.spread_item(held[theirs])] * len(wanted)
            if mine is None:
                before, after = filling[: max(len(wanted) - len(held) + 1, 0)], []
            else:  # What the wanted spread does not take is drawn from the held one.
                before = [*filling[: max(mine - theirs, 0)], held[theirs]]
                after = filling[: max((len(wanted) - mine) - (len(held) - theirs), 0)]
            held = (*held[:theirs], *before, *after, *held[theirs + 1 :])
        if len(held) != len(wanted) if mine is None else len(held) < len(wanted) - 1:
            return Fit.NO
        if mine is not None:
            end, spread = len(held) - (len(wanted) - mine - 1), wanted[mine]
            variable = spread.packed if isinstance(spread, Unpack) else spread
            if isinstance(variable, TypeVar):
                self.solution[variable] = Pack(tuple(map(without_constants, held[mine:end])))
            wanted = (*wanted[:mine], *[generics.spread_item(spread)] * (end - mine), *wanted[mine + 1 :])
        pairs = zip(wanted, map(generics.spread_item, held), strict=True)
        return min((self._argument(*pair) for pair in pairs), default=Fit.YES)

    def _protocol(self, expected: Instance, actual: Value) -> Fit:
        cx = self.cx
        if not has_members_of(cx, actual, expected.cls) or _has_another_tag(cx, actual, expected.cls):
            return Fit.NO
        if self._protocol_depth >= MAX_PROTOCOL_DEPTH or all(
            isinstance(each, Unknown) for each in expected.args
        ):
            return Fit.YES
        # Going into a container's items ends by itself, so a recursive protocol may follow them down.
        outer, nesting = self._nesting, _nesting(cx, actual)
        step = 0 if 0 < nesting < outer else 1
        self._protocol_depth, self._nesting = self._protocol_depth + step, nesting
        try:
            return min(
                (self._protocol_member(expected, actual, name) for name in _required(cx, expected.cls)),
                default=Fit.YES,
            )
        finally:
            self._protocol_depth, self._nesting = self._protocol_depth - step, outer

    def _protocol_member(self, expected: Instance, actual: Value, name: str) -> Fit:
        cx = self.cx
        cx.spend(STEPS_PER_SIGNATURE)
        member = classes.lookup(cx, expected.cls, name)
        if member is None:
            return Fit.YES
        given = generics.solution_for(cx, expected, member.owner)
        function = member.value.function if isinstance(member.value, AroundFunction) else member.value
        if not isinstance(function, Function):
            wanted = cx.resolve(member.declared) if member.declared else UNKNOWN
            return self._argument(generics.substitute(wanted, given), cx.find_member(actual, name) or UNKNOWN)
        wanted = generics.substitute(declared.return_type(cx, function), given)
        if isinstance(member.value, AroundFunction):
            return self._argument(wanted, cx.find_member(actual, name) or UNKNOWN)
        required = [each for each in arguments.formals(function.node)[1:] if not each.optional]
        types = [generics.substitute(declared.parameter_type(cx, function, each), given) for each in required]
        is_itself = name == "__call__" and not isinstance(actual, Instance)
        method = (
            actual
            if is_itself
            else cx.special_method(actual, name) or cx.find_member(actual, name) or UNKNOWN
        )
        self._learn_parameters(types, method)
        result = cx.if_accepted(method, Arguments(tuple(map(self._solved, types))))
        return Fit.NO if result is None else self._argument(declared.as_called(cx, function, wanted), result)

    def _learn_parameters(self, types: Sequence[Value], method: Value) -> None:
        """A variable that stands only for what a callee accepts is solved from its declaration."""
        for wanted, offered in zip(types, declared.parameter_types(self.cx, method), strict=False):
            if (
                isinstance(wanted, TypeVar)
                and wanted not in self.solution
                and not generics.variables([offered])
            ):
                self.solution[wanted] = offered

    def _solved(self, value: Value) -> Value:
        return generics.substitute(
            value, {each: self.solution.get(each, UNKNOWN) for each in generics.variables([value])}
        )

    def _callable(self, expected: CallableType, actual: Value) -> Fit:
        cx = self.cx
        if not declared.is_callable(cx, actual):
            return Fit.NO
        self._learn_parameters(expected.parameters, actual)
        passed = Arguments(
            tuple(self._solved(each) for each in expected.parameters if not isinstance(each, Unpack))
        )
        is_open = expected.rest is not None or len(passed.positional) < len(expected.parameters)
        if isinstance(expected.rest, TypeVar):
            self.solution[expected.rest] = ParametersOf(actual, len(expected.parameters))
        if is_open and self.forwarded is None and _takes_anything(expected.returns):
            return Fit.YES  # Nothing would be learnt from running it.
        extra = self.forwarded if is_open else Arguments()
        result = cx.callback_result(
            actual, extra and Arguments((*passed.positional, *extra.positional), extra.keywords)
        )
        if isinstance(expected.returns, Guard):
            guard = cx.declared_guard(actual, passed)
            return (
                self.match(expected.returns.promised, guard.promised) if isinstance(guard, Guard) else Fit.NO
            )
        fit = self._argument(expected.returns, result)
        return fit or (Fit.MAYBE if widen(expected.returns) is cx.none else Fit.NO)


def _nesting(cx: Behaviour, value: Value, room: int = MAX_NESTING) -> int:
    """2 for `list[list[int]]`."""
    state = cx.current(value)
    args = state.args if isinstance(state, Instance) and room else ()
    return 1 + max(_nesting(cx, each, room - 1) for each in args) if args else 0


def _spread_position(items: Sequence[Value]) -> int | None:
    return next((index for index, each in enumerate(items) if generics.is_spread(each)), None)


def _takes_anything(expected: Value) -> bool:
    return isinstance(expected, Unknown) or (
        isinstance(expected, Instance) and expected.cls.is_builtin("object")
    )


def fits(cx: Behaviour, expected: Value, actual: Value) -> bool:
    if isinstance(expected, CallableType):
        return declared.is_callable(cx, actual)
    return Matcher(cx).match(expected, actual) is not Fit.NO


def _required(cx: Behaviour, protocol: ClassInfo) -> list[str]:
    owners = [each for each in classes.layout(cx, protocol).mro if classes.layout(cx, each).is_protocol]
    return list(
        {name: None for owner in owners for name in cx.own_kinds(owner) if name not in _NOT_PROTOCOL_MEMBERS}
    )


def _has_another_tag(cx: Behaviour, value: Value, protocol: ClassInfo) -> bool:
    """Protocols may differ only in a variable that each declares as a literal."""
    for name, kind in cx.own_kinds(protocol).items():
        if kind in ("variable", "constant") and isinstance(value, Instance):
            members = (classes.lookup(cx, each, name) for each in (protocol, value.cls))
            tags = [const_of(cx.resolve(each.declared)) for each in members if each and each.declared]
            if len(set(filter(None, tags))) > 1:
                return True
    return False


def has_members_of(cx: Behaviour, value: Value, protocol: ClassInfo) -> bool:
    state = classes.as_instance(cx, value)
    if state is None:
        return False
    for name in _required(cx, protocol):
        if name == "__call__" and declared.is_callable(cx, value):
            continue
        if classes.lookup(cx, state.cls, name) is None:
            is_own = not name.startswith("__") and (value is not state or state.cls.in_workspace)
            if not is_own or cx.find_member(value, name) is None:
                return False
    return True
