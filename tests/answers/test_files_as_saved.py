"""Through the server: odd bytes, broken lines and huge statements leave the other answers as they were."""

import itertools
import re
import unicodedata

import pytest

from support.wire_client import WireClient, place

LIBRARY = """\
class Größe:
    "Une boîte."
    def __init__(self, länge):
        self.länge = länge

    def doubled(self):
        if self.länge:
            return [self.länge * 2.0]
        return []
"""
PROGRAM = """\
from {library} import Größe
import io

def make(count):
    box = Größe(count)
    {inner}
    return box.doubled()

before = make(3)
{outer}
after = io.StringIO(); pair = (after, Größe("a").länge)
print(before[0].hex(), pair[1].upper(), after.getvalue())
"""
HOVERS = ("box =", "before =", "after =", "pair =", "box = |Gr", "doubled")
CURSORS = ("box.|doubled", "before[0].|hex", "pair[1].|upper", "after.|getvalue")

SPELLINGS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "form feeds": lambda text: text.replace("\n\n", "\n\f\n"),
    "U+2028": lambda text: "# a\u2028b\x85c\n" + text.replace("\n\n", "\n# \u2028 def\n"),
    "emoji": lambda text: text.replace("print(", "print('🙂👩‍🔬', ").replace("after =", "'🙂'; after ="),
    "tabs between words": lambda text: re.sub(r"\b(def|class) ", "\\1\t", text),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).replace("i\u0302", "î"),
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "coding line": lambda text: "# -*- coding: latin-1 -*-\n" + text,
}
FAULTS = {
    "merge marks": "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> theirs",
    "Python 2 print": 'print "hello", 1',
    "unclosed quote": 'x = "never closed',
    "unclosed bracket": "x = len([1, 2",
    "NUL": "x = 1\0",
}
HUGE = {
    "5,000-term sum": "x = " + " + ".join(["1"] * 5000),
    "1,000 elifs": "n = len(input())\nif n == 0:\n    x = 0\n"
    + "".join(f"elif n == {n}:\n    x = {n}\n" for n in range(1, 1000)),
    "5,000 nested brackets": "x = " + "[" * 5000 + "]" * 5000,
    "200,000-item literal": "x = [" + "1, " * 200_000 + "]",
}
_serials = itertools.count()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    root = tmp_path_factory.mktemp("saved") / "mon projet é"
    root.mkdir()
    (root / "clean.py").write_bytes(LIBRARY.encode())
    # With a worker, a hover would gain its docstring at a moment that the test cannot choose.
    with WireClient(
        root, options={"livetype": {"live": False}}, env={"XDG_CACHE_HOME": str(root.parent / "cache")}
    ) as client:
        yield client
        assert client.shown() == []


def program(library="clean", inner="pass", outer="pass"):
    # Version control writes its marks at the margin.
    indented = [each if each[0] in "<=>" else f"    {each}" for each in inner.splitlines()]
    return PROGRAM.replace("    {inner}", "{inner}").format(
        library=library, inner="\n".join(indented), outer=outer
    )


def answers(client, text):
    """Hovers and completions, and the codes of the diagnostics."""
    uri = client.open(f"main{next(_serials)}.py", text)
    codes = set(client.codes(uri))
    hovers = [client.request("textDocument/hover", client.at(uri, each)) for each in HOVERS]
    found = (
        [each and each["contents"]["value"] for each in hovers],
        [client.labels(uri, each) for each in CURSORS],
    )
    client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
    return found, codes


@pytest.fixture(scope="module")
def clean(client):
    (hovers, labels), codes = answers(client, program())
    assert [each.split("\n")[1] for each in hovers[:4]] == [
        "box: Größe",
        "before: list[float]",
        "after: StringIO",
        "pair: tuple[StringIO, str]",
    ]
    assert "Une boîte." in hovers[4]
    assert all(cursor.partition("|")[2] in each for cursor, each in zip(CURSORS, labels, strict=True))
    assert not codes
    return hovers, labels


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_open_file_and_one_on_disk(client, clean, spelling):
    respell, name = SPELLINGS[spelling], f"bibliothèque{next(_serials)}"
    path = client.root / f"{name}.py"
    path.write_bytes(respell(LIBRARY).encode("latin-1" if spelling == "coding line" else "utf-8"))
    client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": 1}]})
    assert answers(client, respell(program(name))) == (clean, set())


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_navigation_and_edits(client, spelling):
    respell, serial = SPELLINGS[spelling], next(_serials)
    library = respell(f"def größe{serial}(width, height):\n    return [width]\n")
    path = client.root / f"sizes{serial}.py"
    path.write_bytes(library.encode("latin-1" if spelling == "coding line" else "utf-8"))
    client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": 1}]})
    text = respell(f"import sizes{serial}\n\nafter = sizes{serial}.größe{serial}(  # First.\n    height=1,\n")
    uri = client.open(f"main{serial}.py", text + " width=2); defaultdict")

    def ask(method, marker="after", **more):
        return client.request(f"textDocument/{method}", {**client.at(uri, marker), **more})

    defined = place(library.lstrip("\ufeff"), "gr")  # An editor drops the BOM when it opens a file.
    (symbol,) = client.request("workspace/symbol", {"query": f"größe{serial}"})
    assert symbol["location"]["range"]["start"] == defined
    assert ask("definition", ".|gr") == [symbol["location"]]
    renamed = ask("rename", ".|gr", newName="size")["changes"]
    assert {each: [edit["range"]["start"] for edit in edits] for each, edits in renamed.items()} == {
        path.as_uri(): [defined],
        uri: [client.at(uri, ".|gr")["position"]],
    }
    assert ask("signatureHelp", "height=|")["activeParameter"] == 1
    assert [each["name"] for each in ask("documentSymbol")] == ["after"]
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
    hints = [(each["position"], each["label"]) for each in ask("inlayHint", range=whole)]
    assert hints == [(client.at(uri, "after|")["position"], ": list[int]")]
    (edit,) = ask("codeAction", range=whole, context={"diagnostics": []})[0]["edit"]["changes"][uri]
    assert edit["newText"] == re.search(r"\r\n?|\n", text)[0] + "from collections import defaultdict"
    client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})


def test_a_linked_file(client, clean):
    (target := client.root.parent / "elsewhere.py").write_bytes(LIBRARY.encode())
    (link := client.root / "linked.py").symlink_to(target)
    client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": link.as_uri(), "type": 1}]})
    assert answers(client, program("linked")) == (clean, set())


@pytest.mark.parametrize("place", ["inner", "outer"])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_rest_of_a_broken_file(client, clean, fault, place):
    assert answers(client, program(**{place: FAULTS[fault]})) == (clean, {"syntax-error"})


@pytest.mark.parametrize("place", ["inner", "outer"])
@pytest.mark.parametrize("statement", HUGE)
def test_a_huge_statement_costs_only_itself(client, clean, statement, place):
    found, codes = answers(client, program(**{place: HUGE[statement]}))
    assert found == clean
    assert codes <= ({"syntax-error"} if "nested" in statement else set())  # Python refuses those too.
