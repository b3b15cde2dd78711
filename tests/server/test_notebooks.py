"""Notebooks, through LSP's notebook sync."""

import pytest

from support.wire_client import WireClient


class Notebook:
    def __init__(self, client, *cells):
        self.client = client
        self.uri = (client.root / "study.ipynb").as_uri()
        self.cells = [self._new(text) for text in cells]
        notebook = {
            "uri": self.uri,
            "notebookType": "jupyter-notebook",
            "version": 0,
            "cells": _cells(self.cells),
        }
        params = {"notebookDocument": notebook, "cellTextDocuments": self._items(self.cells)}
        client.notify("notebookDocument/didOpen", params)

    def _new(self, text):
        uri = f"vscode-notebook-cell:{self.client.root}/study.ipynb#{len(self.client.texts)}"
        self.client.texts[uri] = text
        return uri

    def _items(self, uris):
        return [
            {"uri": uri, "languageId": "python", "version": 0, "text": self.client.texts[uri]} for uri in uris
        ]

    def _change(self, **cells):
        params = {"notebookDocument": {"uri": self.uri, "version": 1}, "change": {"cells": cells}}
        self.client.notify("notebookDocument/didChange", params)

    def splice(self, start, count, uris, **more):
        self.cells[start : start + count] = uris
        self._change(
            structure={"array": {"start": start, "deleteCount": count, "cells": _cells(uris)}, **more}
        )

    def insert(self, index, text):
        uri = self._new(text)
        self.splice(index, 0, [uri], didOpen=self._items([uri]))

    def delete(self, index):
        self.splice(index, 1, [], didClose=[{"uri": self.cells[index]}])

    def retype(self, index, text):
        self.client.texts[self.cells[index]] = text
        self._change(
            textContent=[{"document": {"uri": self.cells[index], "version": 1}, "changes": [{"text": text}]}]
        )

    def codes(self):
        return [self.client.codes(cell) for cell in self.cells]


def _cells(uris):
    return [{"kind": 2, "document": uri} for uri in uris]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with WireClient(tmp_path_factory.mktemp("notebooks")) as client:
        yield client


def test_names_flow_through_cells_as_they_are_added_moved_edited_and_deleted(client):
    notebook = Notebook(client, "item = 1", "box = [item]")
    first, last = notebook.cells
    assert client.hover(last, "box") == "box: list[int]"
    notebook.insert(1, "item = 'a'")
    assert client.hover(last, "box") == "box: list[str]"
    notebook.splice(0, 2, [notebook.cells[1], first])
    assert client.hover(last, "box") == "box: list[int]"
    notebook.retype(1, "# é\nitem = 1.5")
    assert client.hover(last, "box") == "box: list[float]"
    notebook.delete(0)
    notebook.delete(0)
    assert notebook.codes() == [["undefined-name"]]
    assert client.hover(first, "item") is None


def test_ipython_syntax_is_no_error_and_hides_none(client):
    notebook = Notebook(
        client,
        "%matplotlib inline\n!pip install \\\n  numpy\nimport asyncio",
        "await asyncio.sleep(1)\nfiles = !ls\nasyncio.run?\ndisplay(files)",
        "%%bash\nfor x in *; do echo $x; done",
        "%%capture output\nif files:\n    %time words = 'a b'.split()\n    !echo {words}",
        "pip install numpy",
        "  print(output, words, 7\n  % 2)",
        "%time print(undefined)",
    )
    assert notebook.codes() == [[]] * 6 + [["undefined-name"]]
    assert client.labels(notebook.cells[0], "!pip ins|tall") == set()
    assert client.hover(notebook.cells[3], "words =") == "words: list[str]"
    assert client.diagnostics(notebook.cells[6])[0]["range"]["start"] == {"line": 0, "character": 12}


def test_after_running_a_script_no_name_is_certainly_undefined(client):
    assert Notebook(client, "%run setup.py", "print(defined_there)").codes() == [[], []]


def test_a_broken_cell_costs_only_itself(client):
    notebook = Notebook(client, "text = 'a'\nprint((text.", "words = text.split()")
    assert notebook.codes() == [["syntax-error"], []]
    assert "upper" in client.labels(notebook.cells[0], "text.|")
    assert client.hover(notebook.cells[1], "words") == "words: list[str]"


def test_definitions_and_renames_cross_cells(client):
    first, second = Notebook(client, "pass\ndef area(): ...", "area()").cells
    (found,) = client.request("textDocument/definition", client.at(second, "area"))
    assert (found["uri"], found["range"]["start"]) == (first, {"line": 1, "character": 4})
    edit = client.request("textDocument/rename", {**client.at(second, "area"), "newName": "size"})
    assert {uri: edits[0]["range"]["start"]["line"] for uri, edits in edit["changes"].items()} == {
        first: 1,
        second: 0,
    }


def test_an_import_is_added_to_the_cell_in_hand(client):
    _, cell = Notebook(client, "import os", "x = 1\nnp.ones").cells
    position = client.at(cell, "np")["position"]
    params = {
        "textDocument": {"uri": cell},
        "range": {"start": position, "end": position},
        "context": {"diagnostics": []},
    }
    (edit,) = client.request("textDocument/codeAction", params)[0]["edit"]["changes"][cell]
    assert (edit["newText"], edit["range"]["end"]) == ("import numpy as np\n", position)


def test_a_cell_whose_kind_changes_leaves_the_code_and_comes_back(client):
    notebook = Notebook(client, "item = 1", "print(item)")
    notebook._change(data=[{"kind": 1, "document": notebook.cells[0]}])
    assert notebook.codes() == [[], ["undefined-name"]]
    notebook._change(data=[{"kind": 2, "document": notebook.cells[0]}])
    assert notebook.codes() == [[], []]
