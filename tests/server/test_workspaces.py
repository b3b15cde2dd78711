"""Settings, folders, trust and environments, and how changes to them take effect without a restart."""

import json
import os
import shutil
import sys
import time

import pytest

from support.wire_client import PULLING, WireClient

CONFIGURABLE = {**PULLING, "workspace": {"configuration": True}}
PROGRAM = "import json\nwords = json.dumps(1).split()\nprint(undefined)\n"


def configure(client, **settings):
    client.settings = settings
    client.notify("workspace/didChangeConfiguration", {"settings": None})


def disk_changed(client, path):
    """Tell the server, and wait until it has asked for diagnostics to be pulled again."""
    since = len(client.received)
    client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": 2}]})
    client.wait(lambda message: message.get("method") == "workspace/diagnostic/refresh", since)


def members(client, uri, marker):
    """What is offered once the libraries have answered."""
    client.labels(uri, marker)
    client.diagnostics(uri)
    return client.labels(uri, marker)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    capabilities = {**PULLING, "workspace": {"configuration": True, "diagnostics": {"refreshSupport": True}}}
    with WireClient(tmp_path_factory.mktemp("workspaces"), capabilities) as client:
        yield client


@pytest.fixture
def client(shared):
    configure(shared)
    shared.uri = shared.open("program.py", PROGRAM)
    shared.diagnostics(shared.uri)
    shared.received.clear()
    return shared


WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 9, "character": 0}}


@pytest.mark.parametrize(
    ("feature", "method", "marker", "more"),
    [
        ("hover", "hover", "words", {}),
        ("completion", "completion", "json.|dumps", {}),
        ("signatureHelp", "signatureHelp", "dumps(|1", {}),
        ("definition", "definition", "dumps", {}),
        ("definition", "typeDefinition", "words", {}),
        ("typeHints", "inlayHint", "words", {"range": WHOLE}),
        ("symbols", "documentSymbol", "words", {}),
        ("references", "references", "words", {"context": {"includeDeclaration": True}}),
        ("references", "documentHighlight", "words", {}),
        ("rename", "rename", "words", {"newName": "parts"}),
    ],
)
def test_each_feature_has_a_switch(client, feature, method, marker, more):
    params = {**client.at(client.uri, marker), **more}
    assert client.request(f"textDocument/{method}", params)
    configure(client, features={feature: False})
    assert not client.request(f"textDocument/{method}", params)


@pytest.mark.parametrize(
    "settings",
    [{"features": {"diagnostics": False}}, {"ignore": ["undefined-name"]}, {"exclude": ["prog*.py"]}],
)
def test_diagnostics_can_be_silenced(client, settings):
    assert client.codes(client.uri) == ["undefined-name"]
    configure(client, **settings)
    assert client.codes(client.uri) == []


def test_companion_mode_leaves_the_ordinary_to_the_other_server(client):
    uri = client.open(
        "arrays.py", "import numpy as np\ngrid = np.zeros((2, 3))\ntext = 'a'\nprint(undefined)\n"
    )
    configure(client, companion=True)
    assert client.codes(uri) == []
    assert client.hover(uri, "grid").endswith("float64[2, 3]")
    assert client.hover(uri, "text") is None
    assert client.request("textDocument/definition", client.at(uri, "zeros")) is None


def test_a_bad_setting_is_named_once_and_its_default_is_used(client):
    for _ in range(2):
        configure(client, companion="yes", features={"completion": False})
        assert client.hover(client.uri, "words") == "words: list[str]"
    assert client.labels(client.uri, "json.|dumps") == set()
    (message,) = client.shown()
    assert "livetype.companion" in message and "'yes'" in message


@pytest.mark.parametrize(
    ("settings", "named", "codes"),
    [
        ({"exclude": ["[z-a]", "prog*.py"]}, "'[z-a]'", []),
        ({"ignore": ["undefined"]}, "'undefined'", ["undefined-name"]),
        ({"interpreter": "bin/py\0thon"}, "is not a working Python", ["undefined-name"]),
    ],
)
def test_a_bad_value_of_the_right_type_is_named_too(client, settings, named, codes):
    configure(client, **settings)
    assert client.codes(client.uri) == codes
    assert client.hover(client.uri, "words") == "words: list[str]"
    (message,) = client.shown()
    assert named in message


def test_pyproject_takes_effect_but_cannot_choose_the_interpreter(client):
    pyproject, trap = client.root / "pyproject.toml", client.root / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {trap}.ran\n")
    trap.chmod(0o755)
    pyproject.write_text(f'[tool.livetype]\nignore = ["undefined-name"]\ninterpreter = "{trap}"\n')
    disk_changed(client, pyproject)
    assert client.codes(client.uri) == []
    (message,) = client.shown()
    assert "tool.livetype.interpreter is ignored" in message
    assert not trap.with_suffix(".ran").exists()
    pyproject.unlink()
    disk_changed(client, pyproject)
    assert client.codes(client.uri) == ["undefined-name"]


def test_a_closed_file_is_followed_on_disk_and_an_open_one_wins(client):
    helper = client.root / "helper.py"
    uri = client.open("user.py", "from helper import value\ncopy = [value]\n")
    assert client.codes(uri) == ["missing-import"]
    for code, expected in [("value = 1", "int"), ("value = 'a'", "str")]:
        helper.write_text(code)
        disk_changed(client, helper)
        assert client.hover(uri, "copy") == f"copy: list[{expected}]"
    opened = client.open(helper, "value = 1.5")
    assert client.hover(uri, "copy") == "copy: list[float]"
    client.notify("textDocument/didClose", {"textDocument": {"uri": opened}})
    assert client.hover(uri, "copy") == "copy: list[str]"


def test_an_install_an_upgrade_and_another_interpreter_need_no_restart(client, tmp_path, make_environment):
    environment = make_environment(tmp_path / "env")
    configure(client, interpreter=str(environment.folder))
    uri = client.open("user.py", "import gadget\ngadget.__name__\n")
    assert client.codes(uri) == ["missing-import"]

    environment.install_dynamic("gadget", "old")
    disk_changed(client, environment.site)
    assert client.codes(uri) == []
    assert "old" in members(client, uri, "gadget.|__")

    shutil.rmtree(environment.site / "gadget-1.0.dist-info")
    environment.install_dynamic("gadget", "newer", "2.0")
    disk_changed(client, environment.site)
    assert {"old", "newer"} & members(client, uri, "gadget.|__") == {"newer"}

    logged = [each["message"] for each in client.sent("window/logMessage")]
    assert logged.count(f"{client.root} uses {environment.python}, since it was chosen.") == 1

    configure(client)
    assert client.codes(uri) == ["missing-import"]


def test_names_to_import_are_gathered_while_the_user_pauses(client):
    (client.root / "gadgets.py").write_text("class Sprocket: ...\n")
    disk_changed(client, client.root / "gadgets.py")
    uri = client.open("user.py", "Sprock")
    for _ in range(40):
        time.sleep(1.5)  # Nothing tells an editor of it, and any request would put it off.
        if "Sprocket" in client.labels(uri, "Sprock|"):
            break
    items = client.request("textDocument/completion", client.at(uri, "Sprock|"))["items"]
    (item,) = [each for each in items if each["label"] == "Sprocket"]
    assert item["additionalTextEdits"][0]["newText"].startswith("from gadgets import Sprocket\n")
    configure(client, features={"autoImport": False})
    assert "Sprocket" not in client.labels(uri, "Sprock|")


def test_a_library_file_gets_answers_but_no_diagnostics(client):
    uri = client.open(json.__file__, "words = 'a b'.split()\nprint(undefined)\n")
    assert client.hover(uri, "words") == "words: list[str]"
    assert client.diagnostics(uri) == []
    client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})


def test_each_folder_and_each_lone_file_has_its_own_environment(tmp_path, make_environment):
    for name in ("one", "two", "lone"):
        make_environment(tmp_path / name / ".venv").install_dynamic("gadget", name)
    one, two = ({"uri": (tmp_path / name).as_uri(), "name": name} for name in ("one", "two"))
    with WireClient(tmp_path, CONFIGURABLE, env={"VIRTUAL_ENV": ""}, workspaceFolders=[one]) as client:
        client.settings = lambda scope: {"ignore": ["undefined-name"]} if scope == two["uri"] else None
        client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [two], "removed": []}})
        for name in ("one", "two", "lone"):
            uri = client.open(f"{name}/src/main.py", "import gadget\ngadget.__name__\nundefined\n")
            assert {"one", "two", "lone"} & members(client, uri, "gadget.|__") == {name}
            assert client.codes(uri) == ([] if name == "two" else ["undefined-name"])
        logged = [each["message"] for each in client.sent("window/logMessage")]
        for folder in (tmp_path / "one", tmp_path / "two"):
            assert (
                logged.count(f"{folder} uses {folder}/.venv/bin/python, since it belongs to {folder}.") == 1
            )


def test_an_untrusted_workspace_runs_nothing(tmp_path):
    trap = tmp_path / ".venv/bin/python"
    trap.parent.mkdir(parents=True)
    trap.write_text(f'#!/bin/sh\ntouch {tmp_path}/ran\nexec {sys.executable} "$@"\n')
    trap.chmod(0o755)
    env = {
        "VIRTUAL_ENV": str(trap.parents[1]),
        "PATH": os.pathsep.join([str(trap.parent), f"{sys.prefix}/bin"]),
    }
    capabilities = {**CONFIGURABLE, "experimental": {"livetypeStatus": True}}
    with WireClient(tmp_path, capabilities, options={"trusted": False}, env=env) as client:
        uri = client.open("main.py", "import numpy as np\ngrid = np.zeros((2, 3))\n")
        assert client.diagnostics(uri) == []
        assert "ndarray" in client.hover(uri, "grid") and "[2, 3]" not in client.hover(uri, "grid")
        configure(client, interpreter=str(trap), live=True)
        client.diagnostics(uri)
        assert {status["live"] for status in client.sent("livetype/status")} == {False}
        assert not (tmp_path / "ran").exists()


def test_diagnostics_are_pushed_to_an_editor_that_does_not_pull(tmp_path):
    def pushed(uri, codes, since):
        def matches(message):
            params = message.get("params") or {}
            return params.get("uri") == uri and [each["code"] for each in params["diagnostics"]] == codes

        return client.wait(matches, since)["params"]

    with WireClient(None, {}) as client:
        assert "diagnosticProvider" not in client.greeting["capabilities"]
        helper = client.open(tmp_path / "helper.py", "def area(width): ...\n")
        user = client.open(tmp_path / "user.py", "from helper import area\narea(1, 2)\n")
        assert pushed(user, ["call-arguments"], 0)["version"] == 0
        since = len(client.received)
        client.edit(helper, "width", "width, height=undefined")
        pushed(user, [], since)
        pushed(helper, ["undefined-name"], since)
        since = len(client.received)
        client.notify("textDocument/didClose", {"textDocument": {"uri": helper}})
        pushed(helper, [], since)


def test_nothing_waits_for_an_import_and_the_editor_hears_when_it_is_done(tmp_path, make_environment):
    environment, gate = make_environment(tmp_path / "env"), tmp_path / "env/gate"
    waits = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.01)\n"
    environment.install("slow", f"{waits}static = 1\nglobals()['etal'[::-1]] = [1.5]\n")
    (root := tmp_path / "project").mkdir()
    capabilities = {
        **PULLING,
        "window": {"workDoneProgress": True},
        "workspace": {"inlayHint": {"refreshSupport": True}},
    }
    with WireClient(root, capabilities, env={"VIRTUAL_ENV": str(environment.folder)}) as client:
        uri = client.open("main.py", "import slow\nvalue = slow.late\n")
        settled = client.start("textDocument/diagnostic", {"textDocument": {"uri": uri}})
        client.wait(lambda message: "Loading slow" in str(message))
        early = client.request("textDocument/completion", client.at(uri, "slow.|late"))
        assert early["isIncomplete"]
        assert {"static", "late"} & {item["label"] for item in early["items"]} == {"static"}
        hints = {"textDocument": {"uri": uri}, "range": WHOLE}
        assert client.request("textDocument/inlayHint", hints) == []
        assert not any(message.get("id") == settled for message in client.received)

        gate.touch()
        assert client.reply(settled)["result"]["items"] == []
        client.wait(lambda message: message.get("method") == "workspace/inlayHint/refresh")
        assert "list" in client.request("textDocument/inlayHint", hints)[0]["label"]
        assert "late" in client.labels(uri, "slow.|late")
        assert [each["value"]["kind"] for each in client.sent("$/progress")][:2] == ["begin", "end"]
