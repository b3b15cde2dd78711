"""Each value is noted at the statement that made it, and stays with that statement through edits."""

import ast
import re
import sysconfig
import textwrap
from pathlib import Path

import pytest

from livetype.recorder.plans import Plan
from livetype.recorder.sources import ParsedSource
from livetype.recordings.following import place_of_parameters, places_in
from livetype.syntax.tree import Tree
from support.recording import classes, scopes_of

# A comment gives all that must be noted at its line. Nothing may be noted at any other.
FLOW = """\
import asyncio, contextlib, functools, threading

def fail():
    raise ValueError

def plain(a, /, b=1.5, *rest, c, **more):  # a: int; b: float; rest: tuple; c: str; more: dict
    x = a  # x: int
    x = str(  # x: str
        x
    )
    x, (y, *z) = b, (c, 1)  # x: float; y: str; z: list
    x += 1j  # x: complex
    w: bytes
    v: bytes = b""  # v: bytes
    return x  # return: complex

def raising():
    x = 1  # x: int
    try:
        x = fail()
    except ValueError:
        x = "é"  # x: str
    finally:
        y = x  # y: str
    with contextlib.suppress(ValueError):
        x = fail()
    with contextlib.nullcontext(1.5) as x:  # x: float
        x = []  # x: list

def loops():
    for i in (1, "a"):  # i: int str
        j = [i]  # j: list
    i = None  # i: NoneType
    for i in ():
        j = 1
    else:
        j = 2.5  # j: float
    while True:
        j = b""  # j: bytes
        break
    for n in range(400):  # n: int
        if n == 399:
            late = {n}  # late: set
        late = n  # late: int

def one_line(flag):  # flag: bool
    x = 1  # x: int
    if flag: x = "a"
    if not flag: only = 1.5  # only: float
    if (found := str(x)) and flag:  # found: str
        pass
    return (found)  # return: str

def generator(start):  # start: int
    start = "rebound"  # start: str
    sent = yield 1  # sent: float
    yield 2

async def waits(delay):  # delay: int
    delay = await asyncio.sleep(0.001, "done")  # delay: str
    return delay  # return: str

def outer():
    shared = 1  # shared: int
    def inner():
        nonlocal shared
        global made
        shared = "a"  # shared: str
        made = 1.5  # made: float
    inner()

def recurse(depth):  # depth: int
    value = [recurse(depth - 1)] if depth else None  # value: NoneType list
    return depth  # return: int

class Box:
    size = 3  # size: int
    @functools.lru_cache(
        None
    )
    def fill(self, item):  # self: Box; item: str
        self.item = item  # self.item: str

def threaded(item):  # item: bytes
    copy = item  # copy: bytes

plain(1, c="c"), raising(), loops(), one_line(False), outer(), recurse(2), Box().fill("a")
running = generator(1)  # running: generator
next(running), running.send(1.5), asyncio.run(waits(0))
thread = threading.Thread(target=threaded, args=[b""])  # thread: Thread
thread.start(), thread.join()
last = 1  # last: int
"""


def test_values_are_noted_where_they_are_made(project, python):
    expected = {
        (number, name): kinds
        for number, line in enumerate(FLOW.split("\n"), start=1)
        for name, kinds in re.findall(r"([\w.]+): ([\w ]+)", line.partition("  # ")[2])
    }
    assert classes(project.record_script(FLOW, python)) == expected


def test_what_follows_a_long_loop_is_noted(project, python):
    code = "def main():\n    for n in range(10**5):\n        pass\n    after = str(n)\n    print()\nmain()\n"
    assert classes(project.record_script(code, python))[4, "after"] == "str"


def test_a_place_is_sampled_a_few_times_and_then_calls_nothing(project, python):
    project.write({
        "main.py": """
            import sys
            def step(n):
                value = [n] * 2
                return value
            for n in range(20000):
                step(n)
            sampler = sys.modules["_livetype_recording.recorder.sampling"].Sampler
            calls = []
            sampler.entered = sampler.reached = sampler.returned = lambda *given: calls.append(given[1].code)
            list(map(step, range(100)))
            def fresh(n): pass
            fresh(1)
            print(calls.count(step.__code__), fresh.__code__ in calls)
        """
    })  # fmt: skip
    assert project.record(python, "main.py").stdout == "0 True\n"
    assert project.stored().count('"scope":"step"') == 3


NEVER_READ = {
    "a loop over nothing": "for item in ():\n        print()",
    "a loop that is often empty": "for item in range(n % 2):\n        if item: pass",
    "a statement that raises": "try:\n        value = [][n]\n    except IndexError:\n        pass",
}


@pytest.mark.parametrize("kind", NEVER_READ)
def test_a_place_that_is_seldom_read_is_left_alone_too(project, python, kind):
    project.write({
        "main.py": f"import sys\ndef step(n):\n    {NEVER_READ[kind]}\n    return\n"
        "list(map(step, range(20000)))\n"
        "sampler, calls = sys.modules['_livetype_recording.recorder.sampling'].Sampler, []\n"
        "sampler.reached = lambda *given: calls.append(given[1].code)\n"
        "list(map(step, range(100)))\n"
        "print(calls.count(step.__code__))\n"
    })  # fmt: skip
    assert project.record(python, "main.py").stdout == "0\n"


def test_a_loop_that_gets_its_first_item_late_is_noted(project, python):
    code = "def each(rows):\n    for row in rows:\n        print()\nlist(map(each, [()] * 500 + [[1.5]]))\n"
    assert classes(project.record_script(code, python))[2, "row"] == "float"


def test_a_long_comprehension_is_noted_without_following_it(project, python):
    project.write({
        "main.py": """
            import sys
            sampler, calls = sys.modules["_livetype_recording.recorder.sampling"].Sampler, []
            def build():
                rows = [
                    str(n)
                    for n in range(50000)
                ]
                return
            reached, sampler.reached = sampler.reached, lambda *given: calls.append(1) or reached(*given)
            build()
            print(len(calls) < 1000)
        """
    })  # fmt: skip
    assert project.record(python, "main.py").stdout == "True\n"
    assert classes(project.seen("main.py"))[4, "rows"] == "list"


PROGRAM = """\
def load(kind):
    value = kind()
    kind = list
    value = kind()
    return value

load(str)
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("def load", "import os\n\n\ndef load", {"kind": [4, 6], "value": [5, 7], "return": [8]}),
        ("= list", "=   list  # Why not.", {"kind": [1, 3], "value": [2, 4], "return": [5]}),
        ("= list", "= dict", {"kind": [1], "value": [2, 4], "return": [5]}),
        ("(kind)", "(kind, other)", {"kind": [3], "value": [2, 4], "return": [5]}),
        ("return value", "return value.", {"kind": [1, 3], "value": [2, 4]}),
        ("def load", "def read", {}),
    ],
)
def test_a_recording_follows_edits_and_leaves_a_changed_statement(project, old, new, expected):
    project.record_script(PROGRAM)
    found = {}
    for line, name in sorted(project.seen("main.py", PROGRAM.replace(old, new))):
        found.setdefault(name, []).append(line)
    assert found == expected


def test_statements_with_the_same_text_are_never_taken_for_each_other(project):
    assert classes(project.record_script(PROGRAM))[2, "value"] == "str"
    second_alone = classes(project.seen("main.py", PROGRAM.replace("    value = kind()\n", "\n", 1)))
    assert second_alone[4, "value"] == "list"
    third = classes(project.seen("main.py", PROGRAM.replace("    return", "    value = kind()\n    return")))
    assert [third.get((line, "value")) for line in (2, 4, 5)] == ["str", "list", None]


@pytest.mark.parametrize("module", ["argparse", "dataclasses", "asyncio/base_events", "tarfile", "typing"])
def test_the_recorder_and_the_editor_name_places_alike(module):
    text = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text(encoding="utf-8")
    text += textwrap.dedent("""
        def odd(a: "é" = (1), *b: int, c=lambda: 0):
            (x), y = z = (yield)
            for (p, q), in (a), b: x = 1; y = f"{x!r:>{y}}" 'more'
            with a as (x, y), (b): pass
    """)
    editor = set()
    for scope, node in scopes_of(Tree(text)):
        editor.update(places_in(scope, node.body).values())
        editor.update([place_of_parameters(scope, node)] if hasattr(node, "args") else [])
    source = ParsedSource("", text)
    plans = [Plan(*each, source.text_of) for each in [("", ast.parse(text)), *source._definitions.values()]]
    sites = [(plan, site) for plan in plans for site in (plan.parameters, *plan.binding_at.values()) if site]
    assert len(sites) > 100
    assert {plan.place_of(site) for plan, site in sites} - editor == set()
