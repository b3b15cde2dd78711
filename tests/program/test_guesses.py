"""Where no run tells what a value is, it is guessed: from the rest of the project, or from its uses."""

import time

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.completion.lists import completions
from livetype.ide.diagnostics.deprecated import deprecated_uses
from livetype.ide.display.hints import inlay_hints
from livetype.ide.display.hover import hover
from livetype.program.contexts import Contexts
from support.editor import Editor


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return Editor(tmp_path_factory.mktemp("guesses"))


def shown(editor, fixture):
    """The type, and the last word under it."""
    lines = editor.ask(hover, fixture).markdown.split("\n")
    return lines[1].partition(": ")[2].partition("  #")[0], lines[3].rpartition(" ")[2]


def offered(editor, fixture):
    return {each.label for each in editor.ask(completions, fixture, auto_import=False).items}


FLOWS = {
    "a field that is set from outside": """
        class Job:
            def run(self):
                fo$0und = self.payload
        #- other.py
        from main import Job
        def prepare(job: Job): job.payload = b"x"
        """,
    "a field that a setter fills": """
        class Job:
            def put(self, payload): self.payload = payload
            def run(self):
                fo$0und = self.payload
        #- other.py
        from main import Job
        def prepare(job: Job): job.put(b"x")
        """,
    "a container that another method fills": """
        class Router:
            def __init__(self): self.targets = {}
            def add(self, rule, target): self.targets[rule] = target
            def match(self, path):
                fo$0und = self.targets[path]
        def prepare(router: Router): router.add("/", b"x")
        """,
    "a call of the method that it overrides": """
        from base import Base
        class Job(Base):
            def step(self, it$0em): pass
        #- base.py
        class Base:
            def step(self, item): raise NotImplementedError
        def run(base: Base): base.step(b"x")
        """,
}


@pytest.mark.parametrize("kind", FLOWS)
def test_what_flows_in_is_no_guess(editor, kind):
    assert shown(editor, FLOWS[kind]) == ("bytes", "inferred")


GUESSES = {
    "a call on an unknown object": """
        class Job:
            def take_payload(self, it$0em): pass
        def run(registry): registry.find().take_payload(b"x")
        """,
    "a field of the same name": """
        def check(pay$0load): pass
        class Job:
            def __init__(self): self.payload = b"x"
        """,
    "its uses": """
        def total(order):
            fo$0und = order.add_line_item(order.code)
        #- orders.py
        class Order:
            def __init__(self): self.code = 1
            def add_line_item(self, code): return b"x"
        class Quote:
            def add_line_item(self, code): return 1.5
        """,
}


@pytest.mark.parametrize("kind", GUESSES)
def test_a_gap_is_filled_as_a_guess_from(editor, kind):
    assert shown(editor, GUESSES[kind]) == ("bytes", "guessed")


def test_uses_that_fit_two_classes_say_nothing(editor):
    classes = "class A:\n    def add_item(self): pass\nclass B:\n    def add_item(self): pass\n"
    assert shown(editor, f"{classes}def total(ord$0er): order.add_item()\n")[0] == "Unknown"


def test_an_assumed_parameter_causes_no_error(editor):
    source = editor.load("class A:\n    def add_item(self): pass\ndef total(order): order.add_item(1, 2)\n")
    (order,) = source.tree.body[1].statements[0].args.args
    assert editor.analysis.summary(editor.analysis.value_of(order)).type == "A"
    assert editor.analysis.findings(source) == []


NODES = """
#- nodes.py
class Node:
    def children(self): ...
class Case(Node):
    def __init__(self): self.label = "a"
class ForLoop(Node):
    def __init__(self): self.label = "b"
"""


@pytest.mark.parametrize(
    ("lookup", "method", "expected"),
    [
        ("'on_' + node.__class__.__name__", "on_ForLoop", "ForLoop"),
        ("'on_%s' % type(node).__name__.lower()", "on_forloop", "ForLoop"),
        ("f'_{kind}_text'.lower()", "_case_text", "Case"),
        ("'show{}'.format(kind)", "showCase", "Case"),
        ("kind.upper()", "CALL", "Call"),
        ("kind.upper()", "call", "Unknown"),
        ("'on_' + kind", "make_Case", "Unknown"),
        ("'on_' + kind", "on_case", "Unknown"),
        ("'on_' + node.tag", "on_Case", "Unknown"),
    ],
)
def test_a_handler_gets_the_class_that_it_is_named_after(editor, lookup, method, expected):
    fixture = (
        "import ast, nodes\nclass Walker:\n    def handle(self, node):\n        kind = type(node).__name__\n"
        f"        return getattr(self, {lookup})\n    def {method}(self, it$0em): pass{NODES}"
    )
    assert shown(editor, fixture)[0] == expected


def test_a_node_may_look_up_its_visitors_method(editor):
    accept = "    def accept(self, visitor): getattr(visitor, 'see' + type(self).__name__)\n"
    fixture = f"import nodes\nclass Walker:\n    def seeCase(self, it$0em): pass{NODES}{accept}"
    assert shown(editor, fixture) == ("Case", "guessed")


USES = {
    "a standard class that needs no import": ("def f(m):\n    fo$0und = m.group(0).strip()", "str"),
    "a class of an imported module": ("import ast\ndef f(no$0de): node.keywords, node.func", "Call"),
    "a few related classes": (f"def f(ite$0m): item.label, item.children{NODES}", "Case | ForLoop"),
    "the base of many": ("import ast\ndef f(no$0de): node.col_offset", "AST"),
    "a library's usual class": ("import torch\ndef f(mo$0del): model.eval(), model.to(0)", "Module"),
    "one of a library's usual classes": (
        "import pandas\ndef f(ro$0ws): rows.groupby, rows.dropna",
        "pd.DataFrame | pd.Series",
    ),
    "the one that it is named after": (f"def f(first_ca$0se): first_case.label{NODES}", "Case"),
    "its namesakes": ("def f(te$0xt): pass\ndef g(text): text.splitlines()", "str"),
    "a local variable's own uses": ("def f(find):\n    ro$0ws = find()\n    rows.append(1)", "list"),
    "a key": ("def f(opt$0ions): options['depth']", "dict"),
    "an added literal": ("def f(pre$0fix): return prefix + '.'", "str"),
    "None beside it": ("def f(na$0me=None): name.startswith('a')", "str | None"),
    "a logger's name and method": ("def f(log$0ger): logger.info('')", "Logger"),
    "a comparison": ("class Point:\n    def __eq__(self, oth$0er): pass", "Point"),
    "an attribute of some subclasses": (
        "import ast\ndef f(call: ast.Call):\n    fo$0und = call.func.attr",
        "str",
    ),
    "a guess for its caller": (
        "def inner(fo$0und): pass\ndef middle(*rest): inner(*rest)\ndef outer(m): middle(m.groupdict())",
        "dict[str, str]",
    ),
    "a guess for the function around it": (
        "def f(line):\n    line.strip()\n    def g():\n        fo$0und = line\n    return g",
        "str",
    ),
}


@pytest.mark.parametrize("kind", USES)
def test_uses_point_to(editor, kind):
    fixture, expected = USES[kind]
    assert shown(editor, fixture) == (expected, "guessed")


DOUBTFUL = {
    "one plain word": "class Page:\n    def render(self): ...\ndef f(fo$0und): found.render()",
    "one word of a large library class": "import pandas\ndef f(fo$0und): found.info()",
    "a verb that many classes have": "def f(fo$0und): found.start()",
    "uses that no class has together": "def f(fo$0und): found.strip(), found.status_code",
    "namesakes that it cannot explain": "def f(r$0): r.get()\ndef g(r): r.headers, r.cookies",
    "only the namesakes of a local variable": "def f(g):\n    fo$0und = g()\ndef h(found): found.strip()",
    "a test for another class": "def f(fo$0und):\n    if not isinstance(found, list): found.strip()",
    "a module that is missing": "import absent\ndef f():\n    fo$0und = absent.make()\n    found.strip()",
    "a stand-in from the tests": (
        "def f(fo$0und): found.col_number\n#- test_f.py\nclass Fake:\n    col_number = 1"
    ),
    "a key on what a library leaves open": (
        "import pickle\ndef f():\n    fo$0und = pickle.loads(b'')\n    found['a']"
    ),
    "a member that tensors have too": "import torch\ndef f(fo$0und): found.split",
    "a member of both tensors and networks": "import torch\ndef f(fo$0und): found.cuda()",
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_nothing_is_guessed_from(editor, kind):
    assert shown(editor, DOUBTFUL[kind])[0] in ("Unknown", "Any")


def test_a_value_after_calls_that_spent_every_step_comes_from_the_tables(editor):
    work = "def work(n):\n" + "    n = [n, n, n][0]\n" * 300
    calls = "".join(f"    spent = work({n})\n" for n in range(20))
    fixture = f"{work}def make(): return b''\ndef f():\n{calls}    fo$0und = make()\n"
    assert shown(editor, fixture) == ("bytes", "inferred")


def test_a_call_whose_arguments_spent_every_step_has_its_result(editor):
    work = "def work(n):\n" + "    n = [n, n, n][0]\n" * 300
    calls = "".join(f"    part = work((part, {n}))\n" for n in range(20))
    fixture = f"{work}def make(part): return b''\ndef f():\n    part = 0\n{calls}    fo$0und = make(part)\n"
    assert shown(editor, fixture) == ("bytes", "inferred")


def test_a_real_call_outweighs_the_uses(editor):
    assert shown(editor, "def f(te$0xt): text.strip()\nf(b'')") == ("bytes", "inferred")


def test_a_guess_follows_an_edit_to_its_namesake(editor):
    text = "def f(item): pass\ndef g(item): item.splitlines()\n"
    assert shown(editor, text.replace("item", "it$0em", 1))[0] == "str"
    source = editor.project.change(editor.source.path, text.replace("splitlines", "append"))
    editor.analysis.begin(Deadline())
    assert "item: list" in hover(editor.analysis, source, editor.offset).markdown


def test_a_keystroke_gets_a_guess_without_a_full_run(editor, monkeypatch):
    def stall(self, *_, **__):
        while True:
            self.program.deadline.check()

    source = editor.load("def f(m):\n    m.group(1)\n    m.$0")
    monkeypatch.setattr(Contexts, "of_runs", stall)
    editor.analysis.begin(Deadline(time.monotonic()))
    assert "groupdict" in {each.label for each in completions(editor.analysis, source, editor.offset).items}


def test_an_unknown_value_offers_what_the_file_reads_from_it(editor):
    fixture = "def f(reply): reply.headers, reply.cookies\ndef g(other): other.body\ndef h(reply): reply.$0"
    assert offered(editor, fixture) == {"headers", "cookies"}


def test_an_object_that_takes_any_name_offers_those_that_the_file_gives_it(editor):
    bag = "class Bag:\n    def __getattr__(self, name): ...\n"
    assert "depth" in offered(
        editor, f"{bag}def f(bag): bag.depth = 1\ndef g():\n    bag = Bag()\n    bag.$0"
    )
    other = "class Other:\n    def f(self): self.depth\n"
    assert "depth" not in offered(editor, f"{other}{bag}    def g(self): self.$0")


def test_what_passes_hasattr_is_not_the_list_that_lacks_it(editor):
    assert shown(editor, "def f(rows):\n    if hasattr(rows, 'dtype'): ro$0ws\nf([])")[0] == "Unknown"


def test_a_known_value_offers_only_what_hasattr_asked_for(editor):
    fixture = "class A:\n    real = 1\ndef f():\n    x = A()\n    x.typo\n    if hasattr(x, 'close'): x.$0"
    found = offered(editor, fixture)
    assert {"close", "real"} <= found
    assert "typo" not in found


def test_a_visitor_is_not_offered_the_methods_that_only_its_stub_has(editor):
    found = offered(editor, "import ast\nclass V(ast.NodeVisitor):\n    def visit_If(self, node): self.$0")
    assert {each for each in found if "visit" in each} == {"visit", "generic_visit", "visit_If"}


def test_hints_make_no_guess(editor, monkeypatch):
    source = editor.load("def f(m):\n    found = m.group(0).split()\n")
    monkeypatch.setattr(
        "livetype.program.tables.guesser.UsageGuesser._likely", lambda *_: pytest.fail("It guessed.")
    )
    assert inlay_hints(editor.analysis, source, 0, len(source.tree.text)) == []


def test_a_guess_strikes_nothing_through(editor):
    old = "class Old:\n    @deprecated('')\n    def get_size(self): ...\n"
    text = f"from typing_extensions import deprecated\n{old}def f(box): box.get_size()\nOld().get_size()\n"
    struck = [each.start for each in editor.ask(deprecated_uses, text)]
    assert struck == [text.rindex("get_size")]


QUERY = "import sqlite3\ndef f(db: sqlite3.Connection):\n    fo$0und = db.execute('').fetchone()\n#- db.py\n"


@pytest.mark.parametrize(
    ("set_up", "expected"),
    [
        ("", "tuple | None"),
        ("import sqlite3\nsqlite3.connect('').row_factory = sqlite3.Row", "Row | None"),
        (
            "from sqlite3 import Row as R, connect\ndef s(c, f): c.row_factory = f\ns(connect(''), R)",
            "Row | None",
        ),
        ("import sqlite3\ndef set_up(any_link): any_link.row_factory = sqlite3.Row", "Row | None"),
        ("import sqlite3\nsqlite3.connect('').row_factory = mine", "Unknown"),
        ("import sqlite3\nclass Row: ...\nsqlite3.connect('').row_factory = Row", "Unknown"),
        ("class Grid:\n    def __init__(self): self.row_factory = list", "tuple | None"),
    ],
)
def test_sqlite_rows_follow_the_projects_factory(editor, set_up, expected):
    assert shown(editor, QUERY + set_up)[0] == expected
