"""What the editor is told while the user types, and what waits for what."""

import sys
import time

import pytest

from support.wire_client import WireClient

EDITOR = {
    "textDocument": {"diagnostic": {}, "publishDiagnostics": {}},
    "window": {"workDoneProgress": True},
    "workspace": {"configuration": True, "diagnostics": {"refreshSupport": True}},
}
CONTENT_MODIFIED = -32801
REFRESH = "workspace/diagnostic/refresh"
# A hover and a completion that take until they are stopped, and a pause that no slow machine can fake.
STALLING = """
import sys, time
from livetype_server.lsp import deferred_types
deferred_types.import_lsprotocol()
deferred_types.import_lsprotocol = lambda: None
from livetype.ide.completion import lists
from livetype.ide.display import hover
def stalling(real):
    def answer(analysis, source, offset, **options):
        while source.tree.text[:offset].endswith("stall"):
            analysis.deadline.check()
            time.sleep(0.001)
        if source.tree.text[:offset].endswith("linger"):  # It is answered in part, and the rest never ends.
            analysis._program.pending = True
            while analysis.deadline.until is None:
                analysis.deadline.check()
                time.sleep(0.001)
        return real(analysis, source, offset, **options)
    return answer
hover.hover, lists.completions = stalling(hover.hover), stalling(lists.completions)
from livetype_server import cli
from livetype_server.lsp import diagnostics
diagnostics.PAUSE_SECONDS = 3
cli.main()
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with WireClient(
        tmp_path_factory.mktemp("typing"), EDITOR, command=[sys.executable, "-c", STALLING]
    ) as client:
        yield client


@pytest.fixture
def client(shared):
    shared.received.clear()
    yield shared
    for uri in list(shared.texts):
        shared.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
        del shared.texts[uri]


def pull(client, uri):
    return client.start("textDocument/diagnostic", {"textDocument": {"uri": uri}})


def pushed(client, uri):
    sent = client.sent("textDocument/publishDiagnostics")
    return [[each["code"] for each in params["diagnostics"]] for params in sent if params["uri"] == uri]


@pytest.mark.parametrize("seconds_between_keys", [0.02, 0.3])
def test_a_half_typed_statement_shows_no_error(client, seconds_between_keys):
    uri = client.open("typed.py", "")
    pulls = []
    for key in "import os\nos.sep":
        client.append(uri, key)
        pulls.append(pull(client, uri))
        time.sleep(seconds_between_keys)
    assert [each for ident in pulls for each in client.reply(ident)["result"]["items"]] == []
    assert pushed(client, uri) == []


def test_a_pause_brings_the_error(client):
    uri = client.open("paused.py", "imp")
    client.append(uri, "o")
    assert [each["message"] for each in client.diagnostics(uri)] == ["name 'impo' is not defined"]


def test_a_line_shows_no_error_until_the_cursor_leaves_its_open_list(client):
    uri = client.open("listed.py", "import os\nprint(absent)\nos.")
    ask = {"textDocument": {"uri": uri}, "position": {"line": 2, "character": 3}}
    assert client.request("textDocument/completion", ask)["items"]
    assert client.codes(uri) == ["undefined-name"]
    client.request("textDocument/documentHighlight", ask | {"position": {"line": 0, "character": 8}})
    client.wait(lambda message: message.get("method") == REFRESH)
    assert sorted(client.codes(uri)) == ["syntax-error", "undefined-name"]


def test_errors_that_need_no_library_come_ahead_of_the_pull(tmp_path, make_environment):
    environment, gate = make_environment(tmp_path / "env"), tmp_path / "env/gate"
    environment.install(
        "slow", f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.01)\n"
    )
    (root := tmp_path / "project").mkdir()
    with WireClient(root, EDITOR, env={"VIRTUAL_ENV": str(environment.folder)}) as client:
        client.refuses = {"window/workDoneProgress/create"}
        pulls = {}
        for name in ("one.py", "two.py"):  # The second does not queue behind the first one's import.
            uri = client.open(name, "import slow\nslow.late\nimport gone\nprint(undefined)\n")
            pulls[uri] = pull(client, uri)
            client.wait(lambda message, uri=uri: (message.get("params") or {}).get("uri") == uri)
            assert pushed(client, uri) == [["undefined-name"]]
        client.wait(lambda message: message.get("method") == "window/workDoneProgress/create")
        gate.touch()
        for uri, ident in pulls.items():
            codes = {each["code"] for each in client.reply(ident)["result"]["items"]}
            assert codes >= {"missing-import", "undefined-name"}
            assert pushed(client, uri) == [["undefined-name"], []]
        assert client.sent("$/progress") == []  # Its token was refused.


def test_a_completion_does_not_wait_behind_a_slow_hover(client):
    uri = client.open("slow.py", "stall = 'a'\n'a'.upper")
    hover = client.start("textDocument/hover", client.at(uri, "stall|"))
    assert "upper" in client.labels(uri, ".|upper")
    client.append(uri, "(")
    assert client.reply(hover)["error"]["code"] == CONTENT_MODIFIED


def test_diagnostics_do_not_wait_for_the_rest_of_a_hover(client):
    uri = client.open("partial.py", "linger = 'a'\nlinger.uper\n")
    assert client.reply(client.start("textDocument/hover", client.at(uri, "linger| =")))["result"]
    assert [each["code"] for each in client.reply(pull(client, uri))["result"]["items"]] == [
        "missing-attribute"
    ]


def test_another_file_does_not_wait_for_the_rest_of_a_completion(client):
    left = client.open("left.py", "linger = 'a'\nlinger\n")
    client.labels(left, "\nlinger|")
    assert client.codes(client.open("entered.py", "word = 'a'\nword.uper\n")) == ["missing-attribute"]


def test_overtaken_requests_leave_no_backlog(client):
    uri = client.open("busy.py", "stall = 'a'\nword = 'a'\n#")
    asked = []
    for _ in range(25):
        asked += [
            client.start(f"textDocument/{each}", client.at(uri, "stall|")) for each in ("completion", "hover")
        ]
        client.append(uri, "x")
    assert client.hover(uri, "word").startswith("word: str")
    replies = [client.reply(ident) for ident in asked]
    assert all(each["result"] == {"isIncomplete": True, "items": []} for each in replies[::2])
    assert {each["error"]["code"] for each in replies[1::2]} == {CONTENT_MODIFIED}


def test_closing_an_unsaved_dependency_and_changing_folders_refresh_the_errors(tmp_path):
    (root := tmp_path / "project").mkdir()
    (root / "helper.py").write_text("def area(width): ...\n")
    with WireClient(root, EDITOR) as client:

        def is_refreshed_after(method, params):
            client.wait(lambda message: message.get("method") == REFRESH)
            client.diagnostics(user)
            client.received.clear()
            client.notify(method, params)
            return client.wait(lambda message: message.get("method") == REFRESH)

        user = client.open("user.py", "from helper import area\narea(1, 2)\n")
        helper = client.open("helper.py", "def area(width, height): ...\n")
        assert client.codes(user) == []
        assert is_refreshed_after("textDocument/didClose", {"textDocument": {"uri": helper}})
        assert client.codes(user) == ["call-arguments"]
        event = {"added": [{"uri": tmp_path.as_uri(), "name": "outer"}], "removed": []}
        assert is_refreshed_after("workspace/didChangeWorkspaceFolders", {"event": event})


def test_closed_files_get_diagnostics_only_if_the_setting_asks(tmp_path):
    (broken := tmp_path / "broken.py").write_text("print(undefined)\n")
    (tmp_path / "sound.py").write_text("print(1)\n")

    def becomes(codes, method, params):
        since = len(client.received)
        client.notify(method, params)
        report = client.wait(lambda each: each.get("method") == "textDocument/publishDiagnostics", since)[
            "params"
        ]
        assert (report["uri"], [each["code"] for each in report["diagnostics"]]) == (broken.as_uri(), codes)

    with WireClient(tmp_path, EDITOR) as client:
        client.settings = {"features": {"workspaceDiagnostics": True}}
        becomes(["undefined-name"], "workspace/didChangeConfiguration", {"settings": None})
        broken.write_text("import gone\n")
        changes = {"changes": [{"uri": broken.as_uri(), "type": 2}]}
        becomes(["missing-import"], "workspace/didChangeWatchedFiles", changes)
        client.settings = None
        becomes([], "workspace/didChangeConfiguration", {"settings": None})
