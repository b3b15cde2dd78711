"""Replies keep to what a client says that it can take."""

import time

import pytest

from support.wire_client import WireClient


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with WireClient(tmp_path_factory.mktemp("plain"), {"textDocument": {"diagnostic": {}}}) as client:
        yield client


def test_code_actions_are_commands_without_literal_support(client):
    uri = client.open("actions.py", "np.ones\n")
    position = client.at(uri, "np")["position"]
    params = {"textDocument": {"uri": uri}, "range": {"start": position, "end": position}}
    action = client.request("textDocument/codeAction", {**params, "context": {"diagnostics": []}})[0]
    assert action["command"] in client.greeting["capabilities"]["executeCommandProvider"]["commands"]
    client.request("workspace/executeCommand", {key: action[key] for key in ("command", "arguments")})
    (applied,) = client.sent("workspace/applyEdit")
    assert applied["edit"]["changes"][uri][0]["newText"] == "import numpy as np\n"
    assert client.error("workspace/executeCommand", {"command": "other"})["code"] == -32602


def imports_offered(client, name, word, awaited):
    uri = client.open(name, word)
    for _ in range(40):
        items = client.request("textDocument/completion", client.at(uri, f"{word}|"))["items"]
        if any(each["label"] == awaited for each in items):
            return sorted(
                (each for each in items if "additionalTextEdits" in each), key=lambda each: each["sortText"]
            )
        time.sleep(1.5)  # They are gathered in a pause.
    raise AssertionError(f"{awaited} was never offered")


def test_a_script_imports_its_neighbour_by_the_name_that_works(client):
    (client.root / "scripts").mkdir()
    (client.root / "scripts/helpers.py").write_text("def fetch_rows(): ...\n")
    (item,) = imports_offered(client, "scripts/job.py", "fetch_ro", "fetch_rows")
    assert item["additionalTextEdits"][0]["newText"] == "from helpers import fetch_rows\n"
    assert item["detail"] == "helpers" and "labelDetails" not in item


def test_imports_come_by_use_and_none_is_deprecated_or_preselected(client):
    items = imports_offered(client, "words.py", "res", "resetwarnings")
    modules = [each["detail"] for each in items]
    assert "cgitb" not in modules and modules.index("warnings") < modules.index("turtle")
    assert not any(each.get("preselect") for each in items)


def test_no_parameter_is_marked_past_the_last(client):
    uri = client.open("full.py", "def f(a): ...\nf(1, )")
    found = client.request("textDocument/signatureHelp", client.at(uri, "1, |"))
    assert found == {"signatures": [{"label": "f(a)"}], "activeSignature": 0}


def test_signature_help_takes_the_overload_with_room_for_another_size(client):
    uri = client.open("sizes.py", "import torch\ntorch.randn(32, )")
    client.diagnostics(uri)
    found = client.request("textDocument/signatureHelp", client.at(uri, "32, |"))
    signature = found["signatures"][found["activeSignature"]]
    assert signature["parameters"][found["activeParameter"]]["label"].startswith("*size")


def test_localhost_is_this_machine(client):
    (client.root / "near.py").write_text("value = 1.5\n")
    uri = client.open(f"file://localhost{client.root}/local.py", "from near import value\nbox = [value]\n")
    assert client.hover(uri, "box") == "box: list[float]"
