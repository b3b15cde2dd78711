import pytest

from livetype.ide.display.hints import inlay_hints
from livetype.ide.display.hover import hover
from livetype.ide.display.signature_help import signature_help
from livetype.ide.display.variables import variable_types
from livetype.ide.results import Edit
from support.editor import edited

BOX = '''
class Box:
    """Holds things."""
    def __init__(self, size: int, label="box"):
        self.size = size
    def pair(self, item):
        return [item]
'''


def block(editor, fixture, **options):
    found = editor.ask(hover, fixture, **options)
    return found and found.markdown.split("```")[1].removeprefix("python").strip()


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        ("cou$0nt = len(input())", "count: int"),
        ("count = 3\ncount$0", "count: int  # 3"),
        (BOX + "b$0ox = Box(1)", "box: Box"),
        (BOX + "Bo$0x(1)", "class Box(size: int, label='box')"),
        (BOX + "Box(1).pa$0ir(1.5)", "def pair(item) -> list[float]"),
        (BOX + "Box(si$0ze=1)", "size: int"),
        (BOX + "Box(1).pair(1.5$0)", "list[float]"),
        ("def f(va$0lue): ...\nf(1.5)\nf([1])", "value: float | list[int]"),
        ("def ha$0lf(a: int):\n    return a / 2", "def half(a: int) -> float"),
        ("async def f$0(a: int):\n    return [a]", "async def f(a: int)"),
        ("class A:\n    @property\n    def n$0(self):\n        return input()", "n: str"),
        ("class A$0: ...", "class A"),
        ("import livetype\nrows = []\nlivetype.set_element_type(rows, int)\nro$0ws", "rows: list[int]"),
        ("import js$0on", "module json"),
        ("import xm$0l.dom", "module xml"),
        ("from xml.d$0om import minidom", "module xml.dom"),
        ("match [1.5]:\n    case [fir$0st]:\n        pass", "first: float  # 1.5"),
        ("def f(wha$0t): ...", "what: Unknown"),
        ("x = 1  # x$0", None),
        ("x = 'x$0'", None),
        ("i$0f True: pass", None),
    ],
)
def test_first_block(editor, fixture, expected):
    found = block(editor, fixture)
    assert (found and found.replace('"', "'")) == expected


def test_the_whole_card(editor):
    found = editor.ask(hover, BOX + "box = Box(1)\nb$0ox")
    assert found.markdown == "```python\nbox: Box\n```\ninferred\n\nHolds things."
    assert editor.source.tree.text[found.start : found.end] == "box"


def test_a_property_brings_its_docstring(editor):
    code = "class A:\n    @property\n    def n(self):\n        'How many.'\n        return 1\nA().n$0"
    assert editor.ask(hover, code).markdown.endswith("How many.")


def test_a_long_signature_is_folded(editor):
    parameters = ", ".join(f"parameter_{n}=0" for n in range(8))
    assert block(editor, f"def f$0({parameters}): pass").startswith("def f(\n    parameter_0=0,\n")


def test_a_companion_is_silent_on_what_any_checker_knows(editor):
    assert block(editor, BOX + "b$0ox = Box(1)", companion=True) is None
    assert block(editor, BOX + "Box(1).pa$0ir(1)", companion=True) is None


def test_variable_types(editor):
    found = editor.ask(variable_types, BOX + "for word, _ in [(input(), 1)]:\n    box = Box(len(word))")
    expected = {
        "size": "int",
        "label": "str",
        "self.size": "int",
        "item": "Unknown",
        "return": "list",
        "word": "str",
        "box": "Box",
    }
    assert {each.name: each.type for each in found} == expected


def test_hints_are_quiet_where_the_line_says_it(editor):
    code = "n = 1\nnames = ['a']\nbox = Box(n)\nsize = len(names)\nfor i in range(n): pass\nx: object = box\n"
    code += "what = unknown()\nboth = box.pair(1.5)\nfor name in names: pass\nfirst, _ = names[0], box\n"
    source = editor.load(BOX + code)
    text = source.tree.text
    hints = inlay_hints(editor.analysis, source, text.index("n = 1"), len(text))
    shown = edited(text, [Edit(hint.offset, hint.offset, hint.label) for hint in hints])
    changed = [line for line in shown.split("\n") if line not in text]
    assert changed == [
        "both: list[float] = box.pair(1.5)",
        "for name: str in names: pass",
        "first: str, _ = names[0], box",
    ]
    assert inlay_hints(editor.analysis, source, 0, len(text), types=False) == []
    assert inlay_hints(editor.analysis, source, 0, len(text), companion=True) == []


def active(editor, fixture):
    found = editor.ask(signature_help, fixture)
    if found is None:
        return None
    signature = found.signatures[found.active]
    if signature.active_parameter is None:
        return signature.label
    start, end = signature.parameters[signature.active_parameter]
    return f"{signature.label[:start]}«{signature.label[start:end]}»{signature.label[end:]}"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("f($0", "a"),
        ("f(1, $0)", "b"),
        ("f('a,b', [1, 2, $0])", "b"),
        ("f(lambda x, y: 0, $0", "b"),
        ("f(1, 2, 3, 4, $0", "*rest"),
        ("f(1, c=$0", "c=0"),
        ("f(1, c=2,\n  $0)", "b"),
        ("f(1, other=$0)", "**more"),
        ("f(len('a'), $0)", "b"),
        ("print(f($0), 1)", "a"),
    ],
)
def test_active_parameter(editor, call, expected):
    label = active(editor, f"def f(a, /, b, *rest, c=0, **more): ...\n{call}")
    assert f"«{expected}»" in label
    assert label.replace("«", "").replace("»", "").startswith("f(a, /, b, *rest, c=0, **more)")


@pytest.mark.parametrize(
    "fixture", ["len('a')$0", "len$0('a')", "x = (1, $0)", "def f(a, $0): ...", "nope($0)"]
)
def test_no_signature(editor, fixture):
    assert active(editor, fixture) is None


def test_overloads_follow_the_arguments(editor):
    assert "«stop" in active(editor, "range($0")
    assert "«step" in active(editor, "range(1, 2, $0")
    assert "key: Callable" in block(editor, "sor$0ted('ab', key=len)")


def test_a_bound_method_has_no_self(editor):
    assert active(editor, BOX + "Box(1).pair($0").startswith("pair(«item»)")


def test_a_getter_shows_its_class(editor):
    assert (
        "key: attrgetter" in editor.ask(hover, "import operator\nke$0y = operator.attrgetter('a')").markdown
    )


def test_many_variants_of_a_container_show_as_one(editor):
    fixture = "def f(rows): ro$0ws\nf([1]), f(['a']), f([1.5])"
    assert "rows: list[int | str | float]\n" in editor.ask(hover, fixture).markdown


def test_a_long_type_is_shown_less_deeply(editor):
    inner = "dict[str, tuple[bytes, complex, bytearray]]"
    fixture = f"def f(ro$0ws: tuple[{inner}, list[{inner}], set[{inner}]]): ..."
    assert (
        f"rows: tuple[{inner}, list[dict[str, tuple]], set[dict[str, tuple]]]\n"
        in editor.ask(hover, fixture).markdown
    )


def test_the_classes_behind_a_common_base_are_listed(editor):
    kinds = "class Part: ...\n" + "".join(f"class {name}(Part): ...\n" for name in "ABCD")
    found = editor.ask(hover, kinds + "def read(pa$0rt: A | B | C | D | None): ...")
    assert "part: Part | None" in found.markdown and "one of A, B, C, D" in found.markdown
    assert "one of" not in editor.ask(hover, kinds + "def read(pa$0rt: A | B): ...").markdown
