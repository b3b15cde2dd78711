"""Colours, folds, hierarchies, moves, fading and refactorings over the wire, and the switch of each."""

import pytest

from support.edits import texts_after, with_edits
from support.wire_client import PULLING, WireClient

CAPABILITIES = {
    "textDocument": {**PULLING["textDocument"], "publishDiagnostics": {"tagSupport": {"valueSet": [1, 2]}}},
    "workspace": {"configuration": True},
}
SHAPES = """\
from typing import Literal
class Shape:
    def draw(self, how: Literal["fast"]):
        return len(how)
"""
MAIN = """\
import os, datetime
from shapes import Shape
class Circle(Shape):
    def draw(self, how):
        return "🙂", how
    def __rep
words = "a b".split()
Shape().draw("fa"), datetime.datetime.utcnow()
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("features")
    (root / "shapes.py").write_text(SHAPES)
    with WireClient(root, CAPABILITIES) as client:
        client.uri = client.open("main.py", MAIN)
        yield client


def configure(client, **settings):
    client.settings = settings
    client.notify("workspace/didChangeConfiguration", {"settings": None})


def ask(client, method, marker="import", **more):
    return client.request(f"textDocument/{method}", {**client.at(client.uri, marker), **more})


def actions(client, marker, **context):
    place = client.at(client.uri, marker)["position"]
    found = ask(
        client, "codeAction", range={"start": place, "end": place}, context={"diagnostics": [], **context}
    )
    return [texts_after(each["edit"], client.texts)[client.root / "main.py"] for each in found]


def colours(client):
    found = ask(client, "semanticTokens/full")
    kinds = client.greeting["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"]
    line = column = 0
    for down, along, length, kind, _ in zip(*[iter(found["data"] if found else ())] * 5, strict=True):
        line, column = line + down, along if down else column + along
        if line in (2, 4):
            yield (
                MAIN.split("\n")[line].encode("utf-16-le")[2 * column :][: 2 * length].decode("utf-16-le"),
                kinds[kind],
            )


def expand(client, prepare, marker, *methods):
    """Follows each method from the first item that the one before gave."""
    items = ask(client, prepare, marker) or []
    for method in methods if items else ():
        items = [
            each.get("from") or each.get("to") or each for each in client.request(method, {"item": items[0]})
        ]
    return [each["name"] for each in items]


def tagged(client, tag):
    return [
        (each["code"], each["severity"])
        for each in client.diagnostics(client.uri)
        if tag in each.get("tags", ())
    ]


def moved(client):
    files = [{"oldUri": (client.root / "shapes.py").as_uri(), "newUri": (client.root / "forms.py").as_uri()}]
    edit = client.request("workspace/willRenameFiles", {"files": files})
    return edit and list(texts_after(edit, client.texts).values())


def accepted_hints(client):
    line = {"start": {"line": 6, "character": 0}, "end": {"line": 7, "character": 0}}
    return [
        with_edits(MAIN, each["textEdits"])
        for each in ask(client, "inlayHint", range=line)
        if "textEdits" in each
    ]


def selected(client):
    found = ask(client, "selectionRange", positions=[client.at(client.uri, "sp|lit")["position"]])
    return found and [each["range"]["start"]["character"] for each in (found[0], found[0]["parent"])]


ANNOTATED = [MAIN.replace("words", "words: list[str]")]
CASES = [
    (
        "semanticTokens",
        lambda client: list(colours(client)),
        [("Circle", "class"), ("Shape", "class"), ("how", "parameter")],
    ),
    ("folding", lambda client: (ask(client, "foldingRange") or [])[1:2], [{"startLine": 2, "endLine": 5}]),
    ("selectionRanges", selected, [14, 8]),
    (
        "implementation",
        lambda client: [
            each["range"]["start"]["line"] for each in ask(client, "implementation", "draw") or ()
        ],
        [3],
    ),
    (
        "callHierarchy",
        lambda client: expand(client, "prepareCallHierarchy", "draw", "callHierarchy/incomingCalls"),
        ["main.py"],
    ),
    (
        "callHierarchy",
        lambda client: expand(client, "prepareCallHierarchy", "draw", "callHierarchy/outgoingCalls"),
        ["len"],
    ),
    (
        "typeHierarchy",
        lambda client: expand(
            client, "prepareTypeHierarchy", "Circle", "typeHierarchy/supertypes", "typeHierarchy/subtypes"
        ),
        ["Circle"],
    ),
    ("updateImports", moved, [MAIN.replace("shapes", "forms")]),
    ("fadeUnused", lambda client: tagged(client, 1), [("unused-import", 4)]),
    ("strikeDeprecated", lambda client: tagged(client, 2), [("deprecated", 4)]),
    ("overrideCompletion", lambda client: client.labels(client.uri, "__rep|") & {"__repr__"}, {"__repr__"}),
    ("valueCompletion", lambda client: client.labels(client.uri, '"fa|'), {"fast"}),
    ("removeUnusedImports", lambda client: actions(client, "os,"), [MAIN.replace("os, ", "")]),
    (
        "removeUnusedImports",
        lambda client: actions(client, "words", only=["source"]),
        [MAIN.replace("os, ", "")],
    ),
    ("writeAnnotations", lambda client: actions(client, "words"), ANNOTATED),
    ("writeAnnotations", accepted_hints, ANNOTATED),
]


@pytest.mark.parametrize(("switch", "observe", "expected"), CASES, ids=[each[0] for each in CASES])
def test_a_feature_works_and_can_be_turned_off(shared, switch, observe, expected):
    configure(shared)
    assert observe(shared) == expected
    for settings in ({"features": {switch: False}}, {"companion": True}):
        configure(shared, **settings)
        assert not observe(shared)
