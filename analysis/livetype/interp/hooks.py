"""All that a plugin can tell the interpreter about a library. Every hook has a default that says nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Protocol, TypeAlias, TypeVarTuple

import gast

from livetype.syntax.tree import Tree
from livetype.types import classes
from livetype.types.arguments import Arguments, Formal
from livetype.types.frames import source_of_frame
from livetype.values.kinds import (
    Bound,
    Class,
    ClassInfo,
    Foreign,
    Function,
    Instance,
    Overloaded,
    Value,
)
from livetype.values.models import Descriptor, Native

if TYPE_CHECKING:
    from livetype.interp.interpreter import Interpreter

# What a call gives. The receiver is the first argument. None leaves the call to the usual rules.
Model: TypeAlias = Callable[["Interpreter", Value, Arguments], Value | None]

_Held = TypeVarTuple("_Held")


class RecordStyle(NamedTuple):
    """How a decorator or a base class turns a class's annotations into fields."""

    # `assigned` also takes fields with no annotation, and a `model` may convert what it is given.
    kind: Literal["dataclass", "assigned", "model"]
    keyword_only: bool = False
    makes_init: bool = True
    is_certain: bool = True  # Whether the two switches above are known.
    is_frozen: bool = False
    finisher: str = "__post_init__"  # What the generated `__init__` calls last.
    nest: str = ""  # What the nest predicates call its instances.


class Slot(NamedTuple):
    """A place where a name is being written: a string argument or index, a keyword, or a parameter."""

    kind: Literal["argument", "index", "keyword", "parameter"]
    node: gast.Call | gast.Subscript | gast.FunctionDef | gast.AsyncFunctionDef
    position: int | None = None  # Of the argument, or among the indexes.
    keyword: str = ""  # Of the argument, if it has one.
    outer: Slot | None = None  # The call or subscript that this one stands in.

    @property
    def _operand(self) -> gast.AST:
        node = self.node
        if isinstance(node, gast.Call):
            return node.func
        return node.value if isinstance(node, gast.Subscript) else node.args

    @property
    def name(self) -> str:
        """The `b` of `a.b(`, `a.b[`, `b(` and `b[`."""
        return getattr(self._operand, "attr", None) or getattr(self._operand, "id", "")

    @property
    def subject(self) -> gast.AST:
        """The `a` of `a.b(`, `a.b[`, `a(` and `a[`. For a parameter, what evaluates to its function."""
        operand = self._operand
        return operand.value if isinstance(operand, gast.Attribute) else operand


Names: TypeAlias = Mapping[str, gast.AST | None]  # Each with the node that defines it, if any does.
ValueOf: TypeAlias = Callable[[gast.AST], Value]  # An expression's value where it stands.


class Plugin:
    computes = False  # Its values have shapes or columns, so code that uses it is followed further.
    has_plain_values = False  # Its objects need no identity, and their type arguments are unreadable.
    declares_everything = False  # Its stubs beat a search over two unknown operands.
    networks: tuple[str, ...] = ()  # The labels of the bases of its layers, which compute nothing themselves.
    everyday_classes: tuple[str, ...] = ()  # As `module:name`. An unknown value is likely to have one.
    convolutions: tuple[str, ...] = ()  # Parts of the names of its layers that slide a kernel.
    tensor_library = ""  # Whose tensors its layers take.
    index_dtype = "int32"  # What its embeddings are usually given.
    call_method = ""  # What calling one of its layers comes down to.
    set_up_methods: tuple[str, ...] = ()  # Those of the user's that it calls once, before any other.
    providers: tuple[str, ...] = ()  # Decorators that offer a result to the parameters of that name.
    row_suppliers: tuple[str, ...] = ()  # Decorators that take names of parameters, and rows of arguments.
    mode_switches: tuple[str, ...] = ()  # Methods that change their object, and no shape.
    ignored_changes: tuple[str, ...] = ()  # Methods after which the object is taken to be as it was.
    transforms: tuple[str, ...] = ()  # Decorators that change a function's arguments or its result.
    reshapers: tuple[str, ...] = ()  # Methods that change a tensor's own shape.
    rewirers: tuple[
        str, ...
    ] = ()  # Members through which a network's layers, or their results, are replaced.
    converters: tuple[str, ...] = ()  # Methods that change the dtype of a network's layers.
    harmless_stores: tuple[str, ...] = ()  # Attributes of layers and weights on which no shape depends.
    plain_attributes: tuple[str, ...] = ()  # Classes whose hooks give only what was stored under that name.
    data_attributes: tuple[str, ...] = ()  # Classes whose `__getattr__` gives only data, and never a method.
    dtype_switches: tuple[str, ...] = ()  # Names whose use changes its default dtypes.
    # Likewise for its default device, for which tensors need gradients, and for how layers lay out results.
    device_switches: tuple[str, ...] = ()
    gradient_switches: tuple[str, ...] = ()
    order_switches: tuple[str, ...] = ()
    # The classes whose items are followed one by one, and whether each is made from `*items`.
    containers: ClassVar[Mapping[str, bool]] = {}
    record_decorators: ClassVar[Mapping[str, RecordStyle]] = {}  # By label.
    # For a class, the start of the names that its stub declares although only a subclass can have them.
    left_to_subclasses: ClassVar[Mapping[str, str]] = {}

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        """What calling one of its objects gives, or a decorated function in a file that imports it."""
        return None

    def instantiate(self, cx: Interpreter, made: Class, passed: Arguments) -> Value | None:
        """What calling one of its classes gives, or a user's subclass of one."""
        return None

    def variable(self, cx: Interpreter, module: str, name: str) -> Value | None:
        """A variable of one of its modules, where the live object is only a proxy."""
        return None

    def examine(self, cx: Interpreter, node: gast.Call, subject: Instance | Class, passed: Arguments) -> None:
        """Report what it would refuse in a call of the class, or of a method of the class or the object."""

    def may_make_up(self, cx: Interpreter, cls: ClassInfo, name: str) -> bool:
        """Whether this subclass of one of `plain_attributes` may have a member that is not listed."""
        return False

    def is_distinct(self, callee: Value) -> bool:
        """Whether two equal calls give objects that must be kept apart."""
        return False

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        """A member of one of its classes, or of a user's subclass. An object's own fields come first."""
        return None

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        """Those that only `attribute` knows."""
        return ()

    def attribute_definitions(
        self, cx: Interpreter, owner: Instance | Class, name: str
    ) -> Iterable[gast.AST]:
        """The code behind one of `attribute_names`."""
        return ()

    def store(self, cx: Interpreter, owner: Instance, name: str, value: Value) -> bool:
        """Whether it has taken over a store to an attribute."""
        return False

    def store_item(self, cx: Interpreter, owner: Instance, index: Value, value: Value) -> bool:
        """Whether it has taken over a store to a subscript."""
        return False

    def class_variable(self, cx: Interpreter, value: Instance, *, on_class: bool) -> Value | None:
        """What one of its objects, assigned in the body of a user's class, is read back as."""
        return None

    def record_style(self, cx: Interpreter, cls: ClassInfo) -> RecordStyle | None:
        """For a user's subclass of one of its classes."""
        return None

    def may_replace_field(self, cx: Interpreter, cls: ClassInfo, value: Value, *, is_default: bool) -> bool:
        """Whether a new object of one of its models may hold something else than this."""
        return False

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        """What it passes when it is the one that calls a function of the user's."""
        return None

    def names_at(self, cx: Interpreter, slot: Slot, typed: str, value_of: ValueOf) -> Names:
        """What can be named there, each in full. `typed` is the text so far; it need not filter by that."""
        return {}

    def annotation(self, cx: Interpreter, node: gast.Subscript, listed: Sequence[gast.expr]) -> Value | None:
        return None


class Plugins(Protocol):
    aliases: Mapping[str, str]  # How packages are usually abbreviated.
    documented_classes: Mapping[str, str]  # The packages of classes that docstrings name with no prefix.
    tensor_classes: Sequence[str]  # The names of the libraries' plain arrays.
    writable_tensor_classes: Sequence[str]  # Those of them whose items can be stored to.
    training_calls: frozenset[str]  # Methods that only a training loop calls.
    layer_adders: frozenset[str]  # Methods that add a layer to a network.

    def named(self, package: str) -> Plugin:
        """One that says nothing, if the package has none."""

    def of_file(self, tree: Tree) -> Sequence[Plugin]:
        """Those of the libraries that it imports, or that may run it."""

    def computes(self, tree: Tree) -> bool:
        """Whether the file imports a library whose values have shapes or columns."""

    def has_networks(self, tree: Tree) -> bool:
        """Whether it imports one that models are built with."""

    def model(self, label: str) -> Model | None: ...


def of_class(cx: Interpreter, cls: ClassInfo) -> Sequence[Plugin]:
    """Those of the libraries that it derives from."""
    return [cx.plugins.named(each) for each in classes.layout(cx, cls).packages]


def attribute(cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
    for package in classes.layout(cx, owner.cls).packages:
        if found := cx.plugins.named(package).attribute(cx, owner, name):
            return found
    return None


def parameter(cx: Interpreter, function: Function, formal: Formal) -> Value | None:
    """The libraries that a method's class derives from are asked before those that its file imports."""
    if function.frame.in_library:
        return None
    owner = cx.class_of_frame(function.frame)
    plugins = dict.fromkeys(
        [*(of_class(cx, owner) if owner else ()), *cx.plugins.of_file(function.frame.tree)]
    )
    return next(filter(None, (each.parameter(cx, function, formal) for each in plugins)), None)


def set_up_methods(cx: Interpreter, cls: ClassInfo) -> list[str]:
    return [name for plugin in of_class(cx, cls) for name in plugin.set_up_methods]


def is_network(cx: Interpreter, cls: ClassInfo) -> bool:
    return any(classes.derives_from(cx, cls, *plugin.networks) for plugin in of_class(cx, cls))


def is_convolution(cx: Interpreter, cls: ClassInfo) -> bool:
    return any(part in cls.name for plugin in of_class(cx, cls) for part in plugin.convolutions)


def native(model: Callable[[Interpreter, *_Held, Arguments], Value], *held: *_Held) -> Native:
    """A callable value: `model(cx, *held, arguments)`."""
    return Native(model, held)


def descriptor(
    title: str, model: Callable[[Interpreter, *_Held, ClassInfo, bool], Value], *held: *_Held
) -> Descriptor:
    """A class's variable that is read as `model(cx, *held, the class, on_class)`."""
    return Descriptor(title, model, held)


def model_name(callee: Value) -> str:
    """`package:qualname` for a library's function or class."""
    if isinstance(callee, Bound):
        return model_name(callee.function)
    if isinstance(callee, Overloaded):
        callee = callee.overloads[0]
    if isinstance(callee, Function):
        frame = callee.frame
        source = source_of_frame(frame)
        if frame.in_library or source.name.startswith("livetype."):
            return classes.label(source.name, f"{frame.name}.{callee.name}" if frame.name else callee.name)
    elif isinstance(callee, Class):
        return classes.label_of(callee.cls)
    elif isinstance(callee, Foreign):
        return classes.label(*callee.observed.fact.name.partition(":")[::2])
    return ""
