"""After each odd message, the next request is answered correctly, and the user sees at most one notice."""

import re
import sys

import pytest
from markdown_it import MarkdownIt

from livetype.text.files import MAX_SOURCE_SIZE
from support.wire_client import PATIENCE_SECONDS, WireClient

PROGRAM = "name = 'text'\nupper = name.upper().join(input())\n"
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
NOT_INITIALIZED, CANCELLED = -32002, -32800


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with WireClient(tmp_path_factory.mktemp("faults")) as client:
        yield client


@pytest.fixture
def client(shared):
    """Checks, after the test, that the server still works and has said nothing."""
    shared.uri = shared.open("program.py", PROGRAM)
    shared.received.clear()
    yield shared
    assert shared.hover(shared.uri, "upper =") == "upper: str"
    assert shared.shown() == []


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{not json", PARSE_ERROR),
        (b'{"method": "\xff\xfe"}', PARSE_ERROR),
        (b"[" * 100_000, PARSE_ERROR),
        (b"[1, 2]", INVALID_REQUEST),
        (b"null", INVALID_REQUEST),
        (b'{"id": [], "method": "shutdown"}', INVALID_REQUEST),
        (b'{"id": "a"}', INVALID_REQUEST),
        (b'{"id": "a", "method": 7}', INVALID_REQUEST),
        (b'{"id": "a", "method": "initialize", "params": {}}', INVALID_REQUEST),
        (b'{"id": "a", "method": "no/such"}', NO_METHOD),
        (b'{"id": "a", "method": "textDocument/hover"}', INVALID_PARAMS),
        (b'{"id": "a", "method": "textDocument/hover", "params": {"position": 3}}', INVALID_PARAMS),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_malformed_request_gets_an_error(client, body, code):
    client.write(body)
    assert client.wait(lambda message: "error" in message)["error"]["code"] == code


def test_malformed_notifications_and_stray_replies_are_ignored(client):
    for method in ("textDocument/didChange", "textDocument/didOpen", "$/cancelRequest", "no/such"):
        for params in (None, 5, {}, {"textDocument": {"uri": client.uri}}):
            client.notify(method, params)
    client.send({"id": "never-asked", "result": 1})
    client.process.stdin.write(b"Not-A-Header\r\n\r\n")


@pytest.mark.parametrize(
    "frame",
    [
        b'Content-Length: 12\r\n\r\n{"method": "too/short"}',
        b"Content-Length: 0\r\n\r\n{}",
        b"Content-Length: many\r\n\r\n{}",
        b"Content-Length: 99999999999999999999\r\n\r\n{}",
        b"no header at all",
    ],
)
def test_a_wrong_frame_costs_only_its_own_message(client, frame):
    client.process.stdin.write(frame)
    assert client.hover(client.uri, "name =").startswith("name: str")


@pytest.mark.parametrize(
    "method", ["hover", "completion", "signatureHelp", "definition", "documentHighlight"]
)
def test_positions_out_of_range_are_clamped(client, method):
    def ask(line, character):
        position = {"line": line, "character": character}
        return client.request(
            f"textDocument/{method}", {"textDocument": {"uri": client.uri}, "position": position}
        )

    assert ask(0, 999) == ask(0, len("name = 'text'"))
    assert ask(999, 999) == ask(2**53, 2**32 - 1) == ask(2, 0)
    assert ask(-1, -1) == ask(0, 0)


@pytest.mark.parametrize("beyond", [99, 2**32 - 1])
def test_an_edit_out_of_range_lands_at_the_end(client, beyond):
    far = {"line": beyond, "character": beyond}
    change = {"range": {"start": far, "end": far}, "text": "added = 1.5\n"}
    client.notify(
        "textDocument/didChange",
        {"textDocument": {"uri": client.uri, "version": 1}, "contentChanges": [change]},
    )
    client.texts[client.uri] += change["text"]
    assert client.hover(client.uri, "added").startswith("added: float")


def test_an_unopened_document_has_no_answers(client):
    uri = (client.root / "unopened.py").as_uri()
    client.texts[uri] = PROGRAM
    client.edit(uri, "text", "other")
    client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
    assert client.hover(uri, "upper =") is None
    assert client.diagnostics(uri) == []


def test_in_a_storm_of_cancellations_each_request_gets_one_reply(client):
    idents = []
    for count in range(300):
        client.edit(client.uri, "'\n", "x'\n")
        method = ("completion", "hover", "diagnostic", "documentSymbol")[count % 4]
        idents.append(client.start(f"textDocument/{method}", client.at(client.uri, "name.|upper")))
        for ident in (idents[-1], idents[-1], 10**6):
            client.notify("$/cancelRequest", {"id": ident})
    assert "upper" in client.labels(client.uri, "name.|upper")
    replies = [
        message for message in client.received if message.get("id") in idents and "method" not in message
    ]
    assert sorted(reply["id"] for reply in replies) == idents
    assert CANCELLED in {reply["error"]["code"] for reply in replies if "error" in reply}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_only_real_line_breaks_end_a_line(client, ending):
    uri = client.open("breaks.py", "a = 1\n\f\nb = 'x\u2028y\x85'\nc = 1\n".replace("\n", ending))
    client.edit(uri, "1", "b''")
    assert client.hover(uri, "c =").startswith("c: bytes")
    assert client.diagnostics(uri) == []


@pytest.mark.parametrize(
    "uri", ["untitled:Untitled-1", "vscode-vfs://host/a.py", "file:///no/such/folder/a.py"]
)
def test_a_document_with_no_file_is_analysed(client, uri):
    assert client.hover(client.open(uri, PROGRAM), "upper =") == "upper: str"


def test_paths_with_spaces_accents_and_links(client):
    folder = client.root / "données 100% #1"
    folder.mkdir()
    (folder / "größe.py").write_text("def länge():\n    return [1.5]\n", "utf-8")
    (client.root / "link").symlink_to(folder)
    for parent in (folder, client.root / "link"):
        uri = client.open(parent / "main.py", "from größe import länge\nwert = länge()\n")
        assert client.hover(uri, "wert") == "wert: list[float]"
        (found,) = client.request("textDocument/definition", client.at(uri, "länge"))
        assert found["uri"].endswith("/gr%C3%B6%C3%9Fe.py")


def test_two_links_to_one_file_keep_their_own_text(client):
    (client.root / "real.py").write_text("")
    (client.root / "alias.py").symlink_to(client.root / "real.py")
    real, alias = client.open("real.py", "x = [1]\n"), client.open("alias.py", "x = ['a']\n")
    assert [client.hover(uri, "x") for uri in (real, alias, real)] == [
        "x: list[int]",
        "x: list[str]",
        "x: list[int]",
    ]


def test_a_file_past_the_size_limit_is_refused_once_and_taken_back_when_it_shrinks(client):
    padding = "#" * MAX_SOURCE_SIZE
    uri = client.open("huge.py", PROGRAM + padding)
    client.edit(uri, "text", "more")
    assert client.hover(uri, "upper =") is None
    (message,) = client.shown()
    assert "huge.py" in message and "MB" in message
    client.edit(uri, padding, "")
    assert client.hover(uri, "upper =") == "upper: str"
    client.received.clear()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_columns_in_each_encoding(tmp_path, encoding):
    with WireClient(tmp_path, {"general": {"positionEncodings": ["utf-7", encoding]}}) as client:
        assert client.encoding == encoding
        uri = client.open("wide.py", "é = '🙂🙂'; größe = 1\n")
        client.edit(uri, "1", "[é]")
        hover = client.request("textDocument/hover", client.at(uri, "größe"))
        assert "größe: list[str]" in hover["contents"]["value"]
        assert hover["range"]["end"] == client.at(uri, "größe|")["position"]


def test_requests_outside_the_session_get_errors_and_the_exit_status_tells(tmp_path):
    with WireClient(tmp_path, None) as client:
        assert client.error("initialize", [])["code"] == INVALID_PARAMS
        client.request("initialize", {"capabilities": {}})
        assert client.request("shutdown") is None
        assert client.error("workspace/symbol", {"query": ""})["code"] == INVALID_REQUEST
        client.notify("exit")
        assert client.process.wait(PATIENCE_SECONDS) == 0
    with WireClient(tmp_path, None) as client:
        assert client.error("textDocument/hover", {})["code"] == NOT_INITIALIZED
        client.notify("exit")
        assert client.process.wait(PATIENCE_SECONDS) == 1


def test_a_stray_print_does_not_reach_the_protocol(tmp_path):
    noisy = r"""
import sys, livetype_server.cli
def disturb(event, arguments):
    if event == "import" and arguments[0] == "pygls":
        print("Content-Length: 5\r\n\r\n", flush=True)
sys.addaudithook(disturb)
livetype_server.cli.main()
"""
    with WireClient(tmp_path, command=[sys.executable, "-c", noisy]) as client:
        assert client.hover(client.open("program.py", PROGRAM), "upper =") == "upper: str"


def test_a_docstring_and_a_value_stay_text_in_hover(client):
    markup = "<img src=x> ![a](https://example.org/a.png) [b](command:quit)"
    uri = client.open("markup.py", f"def f():\n    {markup!r}\ntext = '```\\n<b>'\n")
    for marker, kept in [("f()", "command:quit"), ("text", "&lt;b&gt;")]:
        hover = client.request("textDocument/hover", client.at(uri, marker))
        page = MarkdownIt().render(hover["contents"]["value"])
        assert kept in page
        assert not re.search("<(img|a|b)[ >]", page)
