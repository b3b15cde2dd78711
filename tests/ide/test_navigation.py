import pytest

from livetype.ide.completion.lists import completions
from livetype.ide.display.hints import inlay_hints
from livetype.ide.display.variables import variable_types
from livetype.ide.navigation.definitions import definitions, type_definitions
from livetype.ide.navigation.references import highlights, references
from livetype.ide.navigation.symbols import document_symbols, workspace_symbols

SHAPES = """
#- shapes.py
LIMIT = 3
class Shape:
    sides: int
    def __init__(self, width):
        self.width = width
    @property
    def area(self):
        def inner(): ...
        local = self.width
"""


def places(editor, question, fixture, **options):
    return [editor.line_at(each) for each in editor.ask(question, fixture, **options)]


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        ("x = 1\ndef f(x):\n    return x$0", "main.py: def f(«x»):"),
        ("x = 1\ndef f(a=x$0, x=2): ...", "main.py: «x» = 1"),
        ("from shapes import Shape as S\nS$0", "shapes.py: class «Shape»:"),
        ("from shapes import LIM$0IT", "shapes.py: «LIMIT» = 3"),
        ("from shapes import *\nLIM$0IT", "shapes.py: «LIMIT» = 3"),
        ("import sha$0pes", "shapes.py: «»LIMIT = 3"),
        ("import shapes\nshapes.Shape(1).wid$0th", "shapes.py: self.«width» = width"),
        ("import shapes\nshapes.Shape(wid$0th=1)", "shapes.py: def __init__(self, «width»):"),
        ("class A: ...\ndef f(a: 'list[A$0]'): ...", "main.py: class «A»: ..."),
        ("import textwrap\ntextwrap.ded$0ent", "textwrap.py: def «dedent»(text):"),
        ("import missing_thing\nmissing_thi$0ng", "main.py: import «missing_thing»"),
    ],
)
def test_definition(editor, fixture, expected):
    assert places(editor, definitions, fixture + SHAPES) == [expected]


def test_a_builtin_has_only_its_stub(editor):
    assert places(editor, definitions, "le$0n")[0].startswith("builtins.pyi: def «len»")
    assert places(editor, definitions, "no$0pe") == []


def test_a_circular_import_ends(editor):
    assert len(places(editor, definitions, "from other import x\nx$0\n#- other.py\nfrom main import x")) == 1


def test_type_definition(editor):
    fixture = "import shapes\ns = shapes.Shape(1)\ns$0" + SHAPES
    assert places(editor, type_definitions, fixture) == ["shapes.py: class «Shape»:"]


def test_references_follow_meaning_not_spelling(editor):
    fixture = (
        "import shapes\nwidth = shapes.Shape(width=1).wid$0th  # width\nclass B:\n    width = 1" + SHAPES
    )
    expected = [
        "main.py: width = shapes.Shape(width=1).«width»  # width",
        "shapes.py: self.«width» = width",
        "shapes.py: local = self.«width»",
    ]
    assert places(editor, references, fixture) == expected
    assert places(editor, references, fixture, include_declaration=False) == expected[::2]


def test_highlights(editor):
    found = editor.ask(highlights, "x$0 = 1\nx += x\n[x for x in 'a']\ndef f(x): x")
    assert [(each.start, each.writes) for each in found] == [(0, True), (6, True), (11, False)]


def test_document_symbols(editor):
    def outline(symbols):
        return [(each.name, each.kind, *outline(each.children)) for each in symbols]

    members = [("sides", "field"), ("__init__", "method"), ("width", "field")]
    assert outline(editor.ask(document_symbols, SHAPES)) == [
        ("LIMIT", "constant"),
        ("Shape", "class", *members, ("area", "property", ("inner", "function"))),
    ]


def test_workspace_symbols(editor):
    editor.load("def safe_area(): ...\ntext = '''\ndef area_in_a_string(): ...\n'''" + SHAPES)
    found = workspace_symbols(editor.analysis, "area")
    assert [(each.name, each.container) for each in found] == [("area", "Shape"), ("safe_area", "main")]
    assert editor.line_at(found[0].location) == "shapes.py: def «area»(self):"


def test_a_search_for_symbols_parses_only_the_chunks_that_match(editor):
    editor.load("pass\n#- tools.py\ndef saw(): ...\ndef hammer(): ...\n")
    (found,) = workspace_symbols(editor.analysis, "hamm")
    chunks = editor.analysis.project.source(found.location.path).tree.body
    assert [each.defines for each in chunks if each.is_parsed] == ["hammer"]


def test_workspace_symbols_include_attributes_and_fields(editor):
    editor.load("""
        class Box:
            size_limit = 3
            size_unit: str
            size_low, size_high = 1, 2
            def grow(this, other):
                this.size = this.size_step = size_local = other.size_elsewhere = 1
            def __init__(self):
                self.size = 0
    """)
    found = {each.name: each for each in workspace_symbols(editor.analysis, "size")}
    assert found.keys() == {"size", "size_limit", "size_unit", "size_low", "size_high", "size_step"}
    assert {(each.kind, each.container) for each in found.values()} == {("field", "Box")}
    assert editor.line_at(found["size"].location) == "main.py: self.«size» = 0"


def test_a_name_that_is_yet_to_be_typed_is_listed_nowhere(editor):
    code = "class A:\n    def f(self):\n        self. = [self]\n    def \nclass \nfor in 'ab': pass\n"
    (cls,) = editor.ask(document_symbols, code)
    assert [each.name for each in cls.children] == ["f"]
    assert editor.ask(variable_types, code) == []
    assert editor.ask(inlay_hints, code, 0, len(code)) == []
    members = [each.label for each in editor.ask(completions, code + "A().$0").items]
    assert [name for name in members if not name.startswith("__")] == ["f"]
