"""A rename is complete, or is refused with its reason."""

import ast
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import simplejson

from support.edits import CONFIRMING, texts_after
from support.environments import write_files
from support.wire_client import WireClient

ITEMS = "class Item:\n    def cost(self): ...\n"


def rename(client, uri, marker, name="price"):
    return client.reply(client.start("textDocument/rename", {**client.at(uri, marker), "newName": name}))


def references(client, uri, marker, **more):
    params = {**client.at(uri, marker), "context": {"includeDeclaration": False}, **more}
    return client.request("textDocument/references", params)


def folders(*paths):
    return [{"uri": each.as_uri(), "name": each.name} for each in paths]


def test_siblings_patches_and_closed_notebooks_follow(tmp_path):
    cells = [['# é "🙂"\n', "from shop.items import Item\n", "'\\t🙂', Item().cost()"], "%time Item.cost"]
    notebook = {
        "cells": [
            {"cell_type": "markdown", "source": "cost"},
            *({"cell_type": "code", "source": each} for each in cells),
        ]
    }
    files = {
        "shop/__init__.py": "",
        "shop/items.py": "class Base:\n    def run(self): self.cost()\n"
        "class Item(Base):\n    def cost(self): ...\n",
        "shop/other.py": "from .items import Base\nclass Other(Base):\n    def cost(self): ...\n",
        "test_shop.py": "from unittest import mock\nmock.patch('shop.items.Item.cost')\n",
        "escaped.ipynb": json.dumps(notebook, indent=1),
        "plain.ipynb": json.dumps(notebook, ensure_ascii=False),
    }
    write_files(tmp_path, files)
    with WireClient(tmp_path, CONFIRMING) as client:
        uri = client.open("shop/items.py", files["shop/items.py"])
        edit = rename(client, uri, "def |cost")["result"]
        expected = {
            name: text.replace("cost", "price").replace('"price"', '"cost"') for name, text in files.items()
        }
        assert texts_after(edit) == {tmp_path / name: text for name, text in expected.items() if text}
        versions = {
            each["textDocument"]["uri"]: each["textDocument"]["version"] for each in edit["documentChanges"]
        }
        assert versions.pop(uri) == 0 and set(versions.values()) == {None}
        found = references(client, uri, "def |cost", workDoneToken="mine")
        assert sum(each["uri"].endswith(".ipynb") for each in found) == 4
        progress = [each["value"]["kind"] for each in client.sent("$/progress") if each["token"] == "mine"]
        assert (progress[0], progress[-1]) == ("begin", "end")


def test_nested_folders_see_each_others_files_and_unsaved_lines(tmp_path):
    use, main = "from items import Item\nItem().cost()\n", "from sub.items import Item\nItem().cost()\n"
    write_files(tmp_path, {"sub/items.py": ITEMS, "sub/use.py": use, "main.py": main})
    with WireClient(tmp_path, workspaceFolders=folders(tmp_path, tmp_path / "sub")) as client:
        unsaved = "# A first line, on cost.\n# And a second.\n"
        uris = client.open("main.py", unsaved + main), client.open("sub/use.py", unsaved + use)
        for uri in uris:
            assert texts_after(rename(client, uri, ".|cost")["result"], client.texts) == {
                tmp_path / "main.py": unsaved + main.replace("cost", "price"),
                tmp_path / "sub/use.py": unsaved + use.replace("cost", "price"),
                tmp_path / "sub/items.py": ITEMS.replace("cost", "price"),
            }
            assert len(references(client, uri, ".|cost")) == 2


def test_an_editable_install_is_renamed_only_as_a_folder_of_the_workspace(tmp_path, make_environment):
    environment = make_environment(tmp_path / "env")
    (environment.site / "lib.pth").write_text(str(tmp_path / "lib"))
    user = "from items import Item\nItem().cost()\n"
    write_files(tmp_path, {"lib/items.py": ITEMS, "lib/own.py": user, "app/main.py": user})
    with WireClient(tmp_path / "app", env={"VIRTUAL_ENV": str(environment.folder)}) as client:
        uri = client.open("main.py", user)
        assert "outside the workspace's folders" in rename(client, uri, "cost")["error"]["message"]
        event = {"added": folders(tmp_path / "lib"), "removed": []}
        client.notify("workspace/didChangeWorkspaceFolders", {"event": event})
        assert {path.name for path in texts_after(rename(client, uri, "cost")["result"])} == {
            "items.py",
            "own.py",
            "main.py",
        }


@pytest.mark.parametrize("capabilities", [CONFIRMING, {}], ids=["confirming", "plain"])
def test_a_doubtful_place_is_confirmed_or_explained(tmp_path, capabilities):
    with WireClient(tmp_path, capabilities) as client:
        text = ITEMS + ITEMS.replace("Item", "Fee") + "def total(things):\n    return things[0].cost()\n"
        reply = rename(client, client.open("main.py", text), "Item:\n    def |cost")
        if not capabilities:
            assert (
                "main.py:6" in reply["error"]["message"]
                and "annotation for 'things[0]'" in reply["error"]["message"]
            )
            return
        sure, doubtful = sorted(reply["result"]["documentChanges"][0]["edits"], key=len)
        assert (sure["range"]["start"]["line"], doubtful["range"]["start"]["line"]) == (1, 5)
        assert reply["result"]["changeAnnotations"][doubtful["annotationId"]]["needsConfirmation"]


def test_references_and_callers_end_with_the_places_in_doubt(tmp_path):
    files = {
        "a_loose.py": "def total(things):\n    return things[0].cost()\n"
        "def fetch(thing):\n    return getattr(thing, 'cost')()\n",
        "items.py": ITEMS + ITEMS.replace("Item", "Fee"),
        "sure.py": "from items import Fee, Item\ndef buy():\n    Item().cost()\n    Fee().cost()\n",
    }
    write_files(tmp_path, files)
    with WireClient(tmp_path, CONFIRMING) as client:
        uri, marker = client.open("items.py", files["items.py"]), "Item:\n    def |cost"
        found = references(client, uri, marker)
        places = [(Path(each["uri"]).name, each["range"]["start"]["line"]) for each in found]
        assert places == [("sure.py", 2), ("a_loose.py", 1), ("a_loose.py", 3)]
        (item,) = client.request("textDocument/prepareCallHierarchy", client.at(uri, marker))
        callers = [each["from"] for each in client.request("callHierarchy/incomingCalls", {"item": item})]
        assert [(each["name"], each["detail"].startswith("Possible caller.")) for each in callers] == [
            ("buy", False),
            ("total", True),
            ("fetch", True),
        ]
        assert "annotation for 'things[0]'" in callers[1]["detail"]


def test_references_of_a_parameter_outlast_a_doubt_that_stops_its_rename(tmp_path):
    text = "def pay(fee): ...\ndef run(options):\n    pay(**options)\n    pay(fee=1)\nrun({'fee': 2})\n"
    with WireClient(tmp_path, CONFIRMING) as client:
        uri = client.open("main.py", text)
        assert "cannot be followed" in rename(client, uri, "pay(|fee)")["error"]["message"]
        assert [each["range"]["start"]["line"] for each in references(client, uri, "pay(|fee)")] == [3, 4]


def defined_names(path):
    """The line, column and spelling of each function, class, parameter and attribute that it defines."""
    lines = path.read_text().split("\n")
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.lineno - 1, lines[node.lineno - 1].index(f" {node.name}") + 1, node.name
        elif isinstance(node, ast.arg) and node.arg != "self":
            yield node.lineno - 1, node.col_offset, node.arg
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.end_lineno - 1, node.end_col_offset - len(node.attr), node.attr


def rename_samples(root, package, test_command, count, seed=0):
    """Gives each name with its outcome. Only a rename that needs no confirmation is tried."""
    names = [(path, *each) for path in sorted(package.glob("*.py")) for each in defined_names(path)]
    names = [each for each in names if not each[-1].startswith("__")]
    assert subprocess.run(test_command, cwd=root, capture_output=True).returncode == 0
    with WireClient(root) as client:
        for path, line, column, name in random.Random(seed).sample(names, count):
            uri = client.open(path, path.read_bytes().decode())
            params = {"textDocument": {"uri": uri}, "position": {"line": line, "character": column}}
            reply = client.reply(client.start("textDocument/rename", {**params, "newName": f"{name}_anew"}))
            place = f"{path.name}:{line + 1} {name}"
            if "error" in reply:
                assert reply["error"]["code"] == -32803, reply
                yield place, "refused", reply["error"]["message"]
                continue
            after = texts_after(reply["result"])
            before = {each: each.read_bytes() for each in after}
            for each, text in after.items():
                each.write_bytes(text.encode())
            ran = subprocess.run(test_command, cwd=root, capture_output=True, text=True)
            for each, content in before.items():
                each.write_bytes(content)
            yield place, "broken" if ran.returncode else "renamed", (ran.stdout + ran.stderr)[-800:]


def test_a_real_package_passes_its_tests_after_each_rename(tmp_path):
    package = tmp_path / "simplejson"
    # Without its C half, which looks attributes up where no Python server can see.
    unwanted = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__", "test_speedups.py", "test_tool.py")
    shutil.copytree(Path(simplejson.__file__).parent, package, ignore=unwanted)
    command = [sys.executable, "-B", "-S", "-m", "unittest", "discover", "-s", "simplejson/tests", "-t", "."]
    outcomes = list(rename_samples(tmp_path, package, command, count=8))
    assert [each for each in outcomes if each[1] == "broken"] == []
    assert sum(outcome == "renamed" for _, outcome, _ in outcomes) >= 3
