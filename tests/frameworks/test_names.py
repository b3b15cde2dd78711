"""Names that only a framework can list: fields in queries, and fixtures."""

import ast
import importlib.util
from pathlib import Path

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.completion.lists import completions
from livetype.ide.display.hover import hover
from livetype.ide.navigation.definitions import definitions
from livetype.plugins import rest_framework
from livetype.plugins.django import plugin
from support.editor import Editor

SHOP = """
#- shop/models.py
from django.db import models
class Author(models.Model):
    name = models.CharField()
    born = models.DateField()
class Book(models.Model):
    title = models.CharField()
    author = models.ForeignKey(Author, models.CASCADE, related_name="books")
"""
CONFTEST = """
#- conftest.py
import pytest
@pytest.fixture
def database(): ...
def helper(): ...
"""


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return Editor(tmp_path_factory.mktemp("names"))


def query(line):
    return f"from django.db.models import F, Q\nfrom shop.models import Author, Book\n{line}{SHOP}"


@pytest.mark.parametrize(
    ("fixture", "has", "lacks"),
    [
        (query("Book.objects.filter($0"), "title= author= author_id= pk=", "name="),
        (
            query("Book.objects.all().exclude(title='a', author__$0)"),
            "author__name= author__in=",
            "author__title=",
        ),
        (query("Book.objects.filter(author__born__$0"), "author__born__year=", "author__born__icontains="),
        (query("Author.objects.get(books__title__i$0"), "books__title__icontains=", "books__title__year="),
        (query("Book.objects.filter(Q(pk=1) | Q(ti$0"), "title=", ""),
        (query("Book(ti$0"), "title=", ""),
        (query('Book.objects.order_by("$0'), "title author", "name"),
        (query('Book.objects.order_by("title", "-author__$0")'), "-author__name", "-author__in"),
        (query('Author.objects.values("$0")'), "name books", "title"),
        (query('Book.objects.update(title=F("$0"))'), "title", "name"),
        (query('Book.objects.filter(title="$0")'), "", "title author"),
        (query('{}.get("$0")'), "", "title"),
        (f"def test_it($0): ...{CONFTEST}", "database tmp_path request", "helper"),
        (f"def test_it(tmp_path, da$0{CONFTEST}", "database", ""),
        (f"def other($0): ...{CONFTEST}", "", "database"),
        (f"import pytest\n@pytest.mark.usefixtures('$0')\nclass TestIt: ...{CONFTEST}", "database", "helper"),
    ],
)
def test_completion(editor, fixture, has, lacks):
    offered = {each.label for each in editor.ask(completions, fixture).items}
    assert set(has.split()) <= offered
    assert offered.isdisjoint(lacks.split())


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        (query("Book.objects.filter(author__na$0me='a')"), "models.py: «name» = models.CharField()"),
        (query("Book.objects.order_by('-ti$0tle')"), "models.py: «title» = models.CharField()"),
        (
            query("Author.objects.get().boo$0ks"),
            'models.py: «author» = models.ForeignKey(Author, models.CASCADE, related_name="books")',
        ),
        (
            "from django.conf import settings\nsettings.SI$0ZE\n#- conf.py\nINSTALLED_APPS = []\nSIZE = 1",
            "conf.py: «SIZE» = 1",
        ),
        (
            "from flask import g\ng.us$0er\n#- auth.py\nfrom flask import g\ndef f(): g.user = 1",
            "auth.py: def f(): g.«user» = 1",
        ),
        (f"def test_it(data$0base): ...{CONFTEST}", "conftest.py: def «database»(): ..."),
        (f"def other(data$0base): ...{CONFTEST}", "main.py: def other(«database»): ..."),
    ],
)
def test_definition(editor, fixture, expected):
    assert [editor.line_at(each) for each in editor.ask(definitions, fixture)] == [expected]


def test_every_described_method_is_defined_by_the_class_that_it_is_listed_under():
    """A method that is listed under another class would never be reached."""
    defined = set()
    for package, described in (("django", plugin.PLUGIN), ("rest_framework", rest_framework.PLUGIN)):
        names = {label.partition(":")[2] for label in described.table}
        for path in Path(importlib.util.find_spec(package).origin).parent.rglob("*.py"):
            text = path.read_text(encoding="utf-8")
            for node in ast.parse(text).body if any(f"class {name}" in text for name in names) else ():
                if isinstance(node, ast.ClassDef):
                    defined |= {
                        (f"{package}:{node.name}", f"{getattr(each, 'name', '')}()") for each in node.body
                    }
    table = {**plugin.PLUGIN.table, **rest_framework.PLUGIN.table}
    assert {
        (label, name) for label in table for name in table[label] if name.endswith("()")
    } - defined == set()


@pytest.mark.parametrize(
    "reader",
    ["from flask import g\nfo$0und = g.user\n", "from flask import g\ndef f():\n    fo$0und = g.user\n"],
)
def test_what_a_plugin_found_in_another_file_follows_an_edit_there(tmp_path, reader):
    editor, writer = Editor(tmp_path), "from flask import g\ndef load(): g.user = {}\n"
    source = editor.load(f"{reader}#- auth.py\n{writer.format(1.5)}")

    def shown():
        editor.analysis.begin(Deadline())
        return hover(editor.analysis, source, editor.offset).markdown.split("\n")[1].partition("  #")[0]

    assert shown() == "found: float"
    (tmp_path / "auth.py").write_text(writer.format("b'on disk'"))
    editor.project.notice([tmp_path / "auth.py"])
    assert shown() == "found: bytes"
    editor.project.open(tmp_path / "auth.py", writer.format("1j"))
    assert shown() == "found: complex"
    editor.project.change(tmp_path / "auth.py", writer.format("'a'"))
    assert shown() == "found: str"


STORES = """
#- auth.py
import flask
from flask import g as shared
class Account: ...
def remember(holder, value): holder.account = value
def load():
    remember(flask.g, Account())
    shared.count = 1
    shared.late = None
    shared.mixed = 1
    shared.mixed = mystery()
#- graphs.py
class Graph: ...
def build():
    g = Graph()
    g.count = g.edges = b""
"""


@pytest.mark.parametrize(
    ("name", "expected"),
    [("account", "Account"), ("count", "int"), ("edges", None), ("mixed", "int | Unknown")],
)
def test_flasks_globals_are_followed_as_a_value(editor, name, expected):
    shown = editor.ask(hover, f"from flask import g as mine\nfo$0und = mine.{name}{STORES}")
    assert shown.markdown.split("\n")[1].removeprefix("found: ").removeprefix("auth.") in (
        [expected] if expected else ["Any", "Unknown"]
    )


def test_flasks_globals_offer_and_define_only_their_own_stores(editor):
    offered = {each.label for each in editor.ask(completions, f"from flask import g\ng.$0{STORES}").items}
    assert offered >= {"account", "count", "late"} and "edges" not in offered
    found = editor.ask(definitions, f"from flask import g\ng.co$0unt{STORES}")
    assert [editor.line_at(each) for each in found] == ["auth.py: shared.«count» = 1"]


def test_checks_rest_only_on_stores_that_are_all_known(editor):
    reads = "g.late.anything, g.mixed.upper(), g.edges.anything, g.account, g.count.real"
    source = editor.load(f"from flask import g\ndef view():\n    return {reads}{STORES}")
    assert not editor.analysis.findings(source)


def test_a_shared_value_follows_an_edit_that_does_not_name_it(tmp_path):
    editor, writer = Editor(tmp_path), "from flask import g\nimport users\ndef load(): g.user = users.find()"
    source = editor.load(f"from flask import g\nfo$0und = g.user\n#- auth.py\n{writer}\n#- users.py\n")
    for result, expected in (("1.5", "float"), ("b''", "bytes")):
        editor.project.open(tmp_path / "users.py", f"def find(): return {result}")
        editor.analysis.begin(Deadline())
        assert f"found: {expected}" in hover(editor.analysis, source, editor.offset).markdown
