"""`livetype.resolve` gives the classes that running the source would."""

import abc
import ast
import collections
import contextlib
import dataclasses
import decimal
import enum
import functools
import io
import os
import sys
import types
import typing
from concurrent.futures import ThreadPoolExecutor

import attrs
import gast
import pytest

import livetype
from livetype import resolve, set_element_type

T = typing.TypeVar("T")


class Point:
    scale = 2.0

    def __init__(self, x=0):
        self.x = x
        self.tags = ["new"]
        self.__secret = b""

    def __add__(self, other):
        return Segment(self, other)

    def __enter__(self):
        return self.tags

    def __exit__(self, *failure):
        pass

    def secret(self):
        return self.__secret

    @property
    def norm(self):
        return self.x * self.scale

    @norm.setter
    def norm(self, value):
        self.x = value

    @functools.cached_property
    def label(self):
        return f"{self.x}"

    @classmethod
    def origin(cls):
        return cls()

    @staticmethod
    def parse(text) -> "Point":
        return eval(text)

    class Style:
        width = 1


Point.ORIGIN = Point()


class Pixel(Point):
    def __init__(self):
        super().__init__(1.5)

    def secret(self):
        return super().secret().decode()


@dataclasses.dataclass(frozen=True)
class Segment:
    start: Point
    end: "Point"
    marks: list[int] = dataclasses.field(default_factory=list)
    count: typing.ClassVar[int] = 0


@attrs.define
class Job:
    size = attrs.field(converter=int)
    owner = attrs.field(factory=Point)


class Pair(typing.NamedTuple):
    left: Point
    right: str = ""


class Row(typing.TypedDict):
    point: Point


class Colour(enum.Enum):
    RED = 1.0


class Box(typing.Generic[T]):
    __slots__ = ("item",)

    def __init__(self, item: T):
        self.item = item


class Maker(abc.ABC):
    @abc.abstractmethod
    def make(self) -> Point: ...


Plain = collections.namedtuple("Plain", "first second")
Made = dataclasses.make_dataclass("Made", [("point", Point)])
Points = list[Point]


def boxed(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return Box(function(*arguments))

    return wrapper


@boxed
def packed(x):
    return Point(x)


@functools.cache
def cached():
    return Point()


@contextlib.contextmanager
def opened():
    yield Pixel()


NAMES = {
    **globals(),
    "point": Point("live"),
    "box": Box(Pixel()),
    "pair": Pair(Point()),
    "many": [Point() for _ in range(100)],
    "table": {"a": Point(), "b": 1.0},
    "settings": types.SimpleNamespace(depth=3),
    "red": Colour.RED,
    "first": functools.partial(Point, 1.0),
    "secret": Pixel().secret,
    "upper": "a".upper,
    "here": sys.modules[__name__],
    "getcwd": os.getcwd,
    "io": io,
    "decimal": decimal,
    "double": lambda x: x * 2.0,
}


def last(source, namespace=None, **options):
    info = resolve(source, namespace, **options)
    return info[info.tree.body[-1].value]


def returned(function, namespace=None, **options):
    info = resolve(function, namespace, **options)
    return info[info.tree.body[0].body[-1].value]


CASES = """
    p = Point(); p
    Point().x
    Point('a').x
    Point().tags[0]
    Point().norm
    Point().label
    Point().secret()
    Point.origin()
    Pixel.origin()
    Point.parse('Point()')
    Point.scale
    Point.Style().width
    Point.ORIGIN.tags
    Point
    Maker
    Point().secret
    Point() + Point()
    Pixel().x
    Pixel().secret()
    Alias = Point; Alias()
    a, (b, [c, d]) = 1, (Point(), [Pixel(), 'd']); c
    a = b = Point(); b
    a, *rest = Point(), Pixel(); rest[0]
    a = Point(); a = Pixel(); a
    a = Point(); a.extra = Pixel(); a.extra
    with Point() as tags: pass¶tags
    with opened() as pixel: pass¶pixel
    Segment(Point(), Pixel()).end
    Segment(Point(), Point()).marks
    Segment.count
    Job('1').size
    Job(1).owner
    Pair(Point()).left
    a, b = Pair(Point()); b
    Plain(1, Point()).second
    Made(Point()).point
    Row(point=Point())
    Row(point=Point())['point']
    Colour.RED
    Colour.RED.value
    Box(Point()).item
    Points()
    packed(1)
    packed(1).item
    cached()
    double(1)
    double
    point.x
    box.item
    pair.left
    many[70]
    table['a']
    table['b']
    settings.depth
    red.value
    first().x
    secret()
    upper()
    here.Pixel()
    getcwd()
    len
    os.path.join('a', 'b')
    io.StringIO()
    decimal.Decimal(1) + 1
    collections.OrderedDict()
    import fractions; fractions.Fraction(1, 2)
    from collections import deque; deque()
    def make(): return Point()¶make()
    class Mine(Point): pass¶Mine().origin().tags
    [each.x for each in [Point(1.0)]][0]
    f'{Point().x}'
    None
    os
"""


@pytest.mark.parametrize("case", [each.strip() for each in CASES.strip().splitlines()])
def test_the_class_is_the_one_that_a_run_gives(case):
    source = case.replace("¶", "\n")
    fact = last(source, NAMES)
    *before, final = ast.parse(source).body
    scope = dict(NAMES)
    exec(compile(ast.Module(before, []), "<case>", "exec"), scope)
    assert fact.type is type(eval(ast.unparse(final), scope))
    assert fact.types == {fact.type}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Point()", True),
        ("Alias = Point; Alias(1)", True),
        ("collections.Counter()", True),
        ("Point.Style()", True),
        ("list[int]()", True),
        ("class Local: pass\nLocal()", True),
        ("Point", False),
        ("p = Point(); p", False),
        ("Point.origin()", False),
        ("cached()", False),
        ("missing()", False),
    ],
)
def test_constructors(source, expected):
    assert last(source, NAMES).is_constructor is expected


def test_names_of_classes():
    assert last("Point()", NAMES).type_fqn == (__name__, "Point")
    assert last("Point.Style()", NAMES).type_fqn == (__name__, "Point.Style")
    assert last("1").type_fqn == ("builtins", "int")
    assert last("class A:\n class B: pass\nA.B()") == livetype.Fact(
        type_fqn=("__main__", "A.B"), is_constructor=True
    )


def test_unions_and_unknowns():
    either = livetype.Fact(types=frozenset({Point, Pixel}))
    assert last("Point() if flag else Pixel()", {**NAMES, "flag": True}) == either
    assert last("if missing:\n point = Pixel()\npoint", NAMES) == either
    assert last("Point() if missing else missing", NAMES) == livetype.Fact(types=frozenset({Point}))
    assert last("missing.attribute") == livetype.Fact()


def test_a_function_brings_its_closure_and_its_local_classes():
    class Part:
        pass

    class Base:
        def __init__(self, part=Part()):  # noqa: B008
            self.part = part

    class Machine(Base):
        def spare(self) -> list[Part] | None:
            return eval("None")

    def subject(part: Part, base=Base):
        machine = Machine()
        return machine, machine.part, part, base(), machine.spare()[0]

    info = resolve(subject)
    facts = [info[each] for each in info.tree.body[0].body[-1].value.elts]
    assert [each.types for each in facts] == [{Machine}, {Part}, {Part}, {Base}, {Part}]
    assert facts[0].type_fqn == (__name__, "Machine")
    assert info.at(subject.__code__.co_firstlineno + 1, 8).type is Machine
    assert resolve(subject, {"Machine": Point}).at(subject.__code__.co_firstlineno + 1, 8).type is Point


def test_two_classes_of_one_name_stay_apart():
    def make(value):
        class Twin:
            def get(self):
                return value

        return Twin

    names = {"A": make(1), "B": make("b")}
    assert [last(text, names).type for text in ("A()", "B()", "A().get()", "B().get()")] == [
        *names.values(),
        int,
        str,
    ]


def test_methods_decorated_functions_and_lambdas_as_the_source():
    assert returned(Pixel.secret).type is str
    assert returned(Point.__enter__).type is list
    assert returned(Pixel.origin).type is Pixel
    assert returned(Point(b"").__add__).type is Segment
    assert returned(packed).type is Point
    for function, expected in ((lambda: 1, int), (lambda: (lambda: "")(), str)):
        info = resolve(function)
        assert info[info.tree.body[0].value.body].type is expected


def test_a_class_without_source_is_known_by_its_annotations():
    scope = {"Point": Point}
    exec("class A:\n size: int\n def a(self) -> 'Point': return 1\n def b(self): return 1", scope)
    assert [last(text, scope).type for text in ("A()", "A().size", "A().a()", "A().b()")] == [
        scope["A"],
        int,
        Point,
        None,
    ]


def test_arg_types():
    text = "def f(p, q: int = 0, *rest):\n  def inner(p): return p\n  return {}\nf(1, 2)"
    stated = {"p": Point, "q": dict[str, Pixel], "rest": Maker}
    for expression, expected in [
        ("p", Point),
        ("p.tags", list),
        ("q['a']", Pixel),
        ("rest[0].make()", Point),
        ("inner(1.0)", float),
    ]:
        assert returned(text.format(expression), arg_types=stated).type is expected
    assert returned("def f(p): return p", arg_types={"p": Point | None}).types == {Point, type(None)}
    assert returned("def f(p): return p") == livetype.Fact()


def test_the_callers_own_nodes():
    module = gast.parse("def f():\n    p = Point(-1)\n    return f'{p.x}', p")
    before = gast.dump(module, include_attributes=True)
    for root in (module, module.body[0]):
        info = resolve(root, NAMES)
        text, point = module.body[0].body[-1].value.elts
        assert (info[point].type, info[text.values[0].value].type) == (Point, int)
        assert info.tree.body[0] is module.body[0]
    assert gast.dump(module, include_attributes=True) == before
    built = gast.Call(gast.Name("Point", gast.Load(), None, None), [gast.Constant(-1.0, None)], [])
    info = resolve(built, NAMES)
    assert (info[built].type, info[built.args[0]].type) == (Point, float)


def test_the_tree_is_ordinary_and_every_expression_has_a_fact():
    text = "class A:\n    def f(self, n: int = 1):\n" + "        n += 1\n" * 60 + "é = 'é'; x = A().f(); é"
    info = resolve(text)
    assert gast.dump(info.tree, include_attributes=True) == gast.dump(
        gast.parse(text), include_attributes=True
    )
    assert {
        info[each].type
        for each in gast.walk(info.tree.body[0].body[0].body[-1])
        if isinstance(each, gast.expr)
    } == {int}
    assert info.at(63, info.tree.body[-1].col_offset).type is str


def test_set_element_type():
    def subject():
        items, other = [], []
        alias = items
        set_element_type(alias, Point, (2, None))
        livetype.set_element_type(other, dtype="float32")
        return items, items[0], other, [1.0], []

    info = resolve(subject)
    items, item, other, floats, empty = (info[each] for each in info.tree.body[0].body[-1].value.elts)
    assert (items.type, items.element_type, items.element_shape) == (list, Point, (2, None))
    assert (item.type, item.element_type) == (Point, None)
    assert (other.element_type, other.element_shape) == ("float32", None)
    assert (floats.element_type, empty.element_type) == (float, None)
    assert set_element_type(held := [1], str) is None
    assert held == [1]


@pytest.mark.parametrize("arg_types", [None, {"items": list}])
def test_set_element_type_on_a_parameter(arg_types):
    text = "def f(items):\n  import livetype\n  livetype.set_element_type(items, Point)\n  return items"
    assert returned(text, NAMES, arg_types=arg_types).element_type is Point


def test_numpy():
    import numpy as np

    names = {"np": np, "array": np.zeros(3), "declare": set_element_type, "kind": np.dtype("int8")}
    for text in ("np.zeros(3)", "array", "array.reshape(1, 3)"):
        assert last(text, names).type is np.ndarray
    assert last("np.random.default_rng(0)", names).type is np.random.Generator
    assert last("a = []; declare(a, np.float32, [3]); a", names).element_type is np.float32
    assert last("a = []; declare(a, np.float32, [3]); a[0]", names).type is np.ndarray
    assert last("a = []; declare(a, kind); a", names).element_type is names["kind"]


def test_nothing_in_the_namespace_runs():
    ran = []

    class Watchful(type):
        def __getattribute__(cls, name):
            ran.append(name)
            return super().__getattribute__(name)

        def __eq__(cls, other):
            ran.append("==")
            return cls is other

        __hash__ = type.__hash__

    class Trap(metaclass=Watchful):
        def __init__(self):
            ran.append("init")

        def __getattribute__(self, name):
            ran.append(name)
            return super().__getattribute__(name)

        def __bool__(self):
            ran.append("bool")
            return True

        def __iter__(self):
            ran.append("iter")
            yield 1.0

        @property
        def size(self):
            ran.append("size")
            return 1

    def spring():
        ran.append("function")
        return Trap()

    trap, module = Trap(), types.ModuleType("lazy")
    module.__getattr__ = lambda name: ran.append(name)
    holder = type("Holder", (), {"trap": trap, "kind": Trap})
    names = {
        "Trap": Trap,
        "trap": trap,
        "spring": spring,
        "lazy": module,
        "Holder": holder,
        "all": [trap, Trap],
    }
    ran.clear()
    info = resolve("Trap(), trap.size, spring(), [*trap][0], Holder.trap, all[0], lazy.x, trap or 1", names)
    facts = {each: info[each] for each in gast.walk(info.tree) if isinstance(each, gast.expr)}
    assert ran == []
    found = [facts[each].type for each in info.tree.body[0].value.elts[:7]]
    assert found == [Trap, int, Trap, float, Trap, Trap, None]
    assert names["all"] == [trap, Trap]


def test_the_callers_modules_are_read_or_taken_live_but_never_imported(tmp_path, monkeypatch):
    (tmp_path / "unloaded.py").write_text("raise SystemExit\nclass Shape: pass\ndef area(): return 1.0\n")
    (tmp_path / "geometry.py").write_text("class Point:\n    def me(self): return Point()\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert last("import unloaded; unloaded.area()").type is float
    assert last("import unloaded; unloaded.Shape()").type_fqn == ("unloaded", "Shape")
    assert "unloaded" not in sys.modules
    import geometry

    fact = last("from geometry import Point; Point().me()")
    del sys.modules["geometry"]
    assert (fact.type, fact.type_fqn) == (geometry.Point, ("geometry", "Point"))


def test_threads():
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(
            lambda kind: last("Box(kind()).item", {"Box": Box, "kind": kind}).type, [Point, int] * 4
        )
    assert list(found) == [Point, int] * 4


@pytest.mark.parametrize(
    ("act", "error", "words"),
    [
        (lambda: resolve("x = ("), SyntaxError, "never closed"),
        (lambda: resolve(b"x"), TypeError, "not bytes"),
        (lambda: resolve(len), TypeError, "written in Python"),
        (lambda: resolve(Point), TypeError, "not a class"),
        (lambda: resolve(ast.parse("x")), TypeError, "ast_to_gast"),
        (lambda: resolve(gast.Load()), TypeError, "not Load"),
        (lambda: resolve(eval("lambda: 1")), OSError, "pass it as text"),
        (lambda: resolve("x", ["x"]), TypeError, "namespace must be a mapping"),
        (lambda: resolve("x", {1: 1}), TypeError, "must be strings"),
        (lambda: resolve("def f(a): pass", None, {"a": 1}), TypeError, "must be a class"),
        (lambda: resolve("def f(a): pass", None, {"b": int}), ValueError, "'b'"),
        (lambda: resolve("x")[gast.parse("x").body[0].value], KeyError, "not a node of"),
        (lambda: resolve("x")[gast.parse("x").body[0]], TypeError, "try its .value"),
        (lambda: resolve("x").at(2, 0), LookupError, "line 2"),
    ],
)
def test_bad_input(act, error, words):
    with pytest.raises(error, match=words):
        act()
