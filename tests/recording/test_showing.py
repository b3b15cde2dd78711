"""Recordings fill what inference leaves unknown, override nothing, and prove no error."""

import json
import re
import subprocess
import sys

from support.environments import wait_until
from support.wire_client import WireClient, place

TRAIN = """\
import pickle
import numpy as np

def step(images, scale):
    scaled = images * scale
    return scaled

for batch in pickle.load(open("batches.pickle", "rb")):
    out = step(batch["image"], batch["weight"])
"""
MAKE = """\
import pickle, numpy as np
rows = [dict(image=np.zeros((n, 3, 8), "float32"), label=np.zeros(n, "int64"), weight=0.5) for n in {sizes}]
pickle.dump(rows, open("batches.pickle", "wb"))
"""


def types(project, file="main.py"):
    """By name, what `livetype types` says last."""
    result = project.livetype("types", "--interpreter", sys.executable, file)
    assert (result.returncode, result.stderr) == (0, "")
    return {
        found[1]: " ".join(found[2].split()) for found in re.finditer(r"\d+  ([\w.]+): (.*)", result.stdout)
    }


def train(project, sizes):
    project.run(sys.executable, "-c", MAKE.format(sizes=sizes))
    project.write({"train.py": TRAIN})
    project.record(sys.executable, "train.py", "--steps", "1")


def test_shapes_flow_into_lines_written_after_the_run(project):
    train(project, [32])
    project.write({"train.py": "# A new line.\n" + TRAIN + "    flat = out.reshape(len(out), -1).T\n"})
    found = types(project, "train.py")
    assert found["batch"].endswith("dict · 3 leaves · recorded from python train.py")
    assert "# float32[32, 3, 8]" in found["images"]
    assert "# float32[24, 32]" in found["flat"]
    project.write({"train.py": TRAIN.replace("batches.pickle", "other.pickle")})
    assert types(project, "train.py")["batch"].startswith(("Any", "Unknown"))


def test_a_size_that_varied_is_not_claimed(project):
    train(project, [32, 5])
    assert re.search(r"# float32\[[^\d,]+, 3, 8\]", types(project, "train.py")["out"])


def test_the_shapes_of_different_layers_are_listed(project, monkeypatch):
    monkeypatch.setenv("MAKER", "zeros")
    project.record_script("""
        import numpy, os
        vars_of_numpy = vars(numpy)
        class Layer:
            def run(self, width):
                out = vars_of_numpy[os.environ["MAKER"]]((2, width))
        layers = Layer(), Layer()
        layers[0].run(8), layers[1].run(4)
    """)
    assert "# float64[2, 8] or float64[2, 4] " in types(project)["out"]


def test_what_inference_is_sure_of_stays(project):
    code = "def make():\n    return {}\nvalue = make()\n"
    project.record_script(code.format("eval(__import__('os').getenv('ABSENT', '1.5'))"))
    assert types(project)["value"] == "float recorded from python main.py"
    project.write({"main.py": code.format("str()")})
    assert re.fullmatch(r"str .*inferred", types(project)["value"])


PLUGINS = """\
import argparse, collections, importlib, pickle, sqlite3
def hidden(value):
    return pickle.loads(pickle.dumps(value))
def use(base: collections.abc.Mapping, option=None):
    return base
kind = getattr(importlib.import_module(hidden("kinds")), hidden("Csv"))
reader = kind()
setattr(reader, hidden("limit"), hidden(b""))
again = hidden(reader)
options = hidden(argparse.Namespace(rate=0.5))
rows = hidden([(1, "a")])
tally = hidden(collections.Counter("abc"))
eval("use")(collections.OrderedDict(), 1j)
"""


def test_classes_attributes_and_containers(project):
    project.write({"kinds.py": "class Csv:\n    def read(self):\n        return 1.5\n"})
    project.record_script(PLUGINS)
    project.write(
        {"main.py": PLUGINS + "a = reader.read()\nb = reader.limit\nc = options.rate\nd = rows[0][1]\n"}
    )
    found = {name: re.split(" (?:#|mapping|recorded)", said)[0] for name, said in types(project).items()}
    assert {name: found[name] for name in ("kind", "rows", "tally", "base", "option", *"abcd")} == {
        "kind": "type[Csv]",
        "rows": "list[tuple[int, str]]",
        "tally": "Counter[str]",
        "base": "OrderedDict",
        "option": "complex",
        "a": "float",
        "b": "bytes",
        "c": "float",
        "d": "str",
    }


def test_columns(project):
    code = "import pickle\nframe = pickle.load(open('frame.pickle', 'rb'))\n"
    project.run(
        sys.executable, "-c", "import pandas; pandas.DataFrame({'age': [1]}).to_pickle('frame.pickle')"
    )
    project.record_script(code)
    project.write({"main.py": code + "ages = frame['age'].to_numpy()\n"})
    assert "# int64[" in types(project)["ages"]


def warnings(project, *options):
    result = project.livetype("check", "--warnings", "--format", "json", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return [(each["line"], each["code"], each["message"]) for each in json.loads(result.stdout)]


def test_a_new_line_that_fails_on_recorded_values_is_a_warning(project):
    train(project, [32, 7])
    added = "    fits = out @ np.zeros((8, 5))\n    wrong = out @ np.zeros((5, 5))\n"
    project.write({"train.py": TRAIN + added, "other.py": "def unseen(x):\n    return x\n"})
    assert warnings(project) == []
    ((line, code, message),) = warnings(project, "--recordings")
    assert (line, code) == (11, "shape-mismatch")
    assert message.endswith("with the recording of python train.py")


def test_an_outdated_sample_causes_no_warning(project):
    train(project, [32])
    edited = TRAIN.replace("batches.pickle", "others.pickle")
    project.write({"train.py": edited + "    wrong = out @ np.zeros((5, 5))\n"})
    assert warnings(project, "--recordings") == []


def test_a_line_that_got_through_the_run_has_no_warning(project):
    project.record_script(
        "import numpy as np\n"
        "def mix(left, right):\n"
        "    both = left @ right\n"
        "    return both\n"
        "for size in (2, 3, 4):\n"
        "    mix(*eval(f'np.ones((5, {size})), np.ones(({size}, {size + 4}))'))\n"
    )
    assert warnings(project, "--recordings") == []


def test_in_an_editor(project):
    text = TRAIN + "    wrong = out @ np.zeros((5, 5))\n    out.absent\n    batch['']\n"
    project.write({"train.py": text})
    with WireClient(project.root) as client:
        uri = (project.root / "train.py").as_uri()
        item = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        client.notify("textDocument/didOpen", {"textDocument": item})

        def ask(method, marker=None):
            position = {"position": place(text, marker)} if marker else {}
            return client.request(f"textDocument/{method}", {"textDocument": {"uri": uri}, **position})

        def hover():
            return ask("hover", "for |batch")["contents"]["value"]

        def labels(marker):
            return {each["label"].strip("'") for each in ask("completion", marker)["items"]}

        assert "recorded" not in hover()
        assert ask("diagnostic")["items"] == []
        train(project, [32])
        wait_until(lambda: "image: float32[32, 3, 8]" in hover())
        assert "dict · 3 leaves · recorded from python train.py" in hover()
        assert labels("batch['|']") == {"image", "label", "weight"}
        wait_until(lambda: "reshape" in labels("out.|absent"))
        found = [(each["code"], each["severity"]) for each in ask("diagnostic")["items"]]
        assert found == [("shape-mismatch", 2), ("missing-key", 2)]
        project.write({"train.py": text})
        assert project.livetype("check").returncode == 0
        project.livetype("record", "--clear")
        wait_until(lambda: "recorded" not in hover())
        assert ask("diagnostic")["items"] == []


def test_an_open_notebook_is_refreshed_after_a_cell(project, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(project.root.parent / "ipython"))
    code, uri = "value = eval(__import__('os').getenv('ABSENT', '1.5'))", "vscode-notebook-cell:study#0"
    notebook = {
        "uri": (project.root / "study.ipynb").as_uri(),
        "notebookType": "jupyter-notebook",
        "version": 0,
    }
    opened = {
        "notebookDocument": notebook | {"cells": [{"kind": 2, "document": uri}]},
        "cellTextDocuments": [{"uri": uri, "languageId": "python", "version": 0, "text": code}],
    }
    with WireClient(project.root, {"workspace": {"inlayHint": {"refreshSupport": True}}}) as client:
        client.notify("notebookDocument/didOpen", opened)
        at = {"textDocument": {"uri": uri}, "position": place(code, "value")}
        assert "recorded" not in str(client.request("textDocument/hover", at))
        script = "import sys, IPython; shell = IPython.InteractiveShell.instance()\n"
        script += (
            "shell.run_cell('%load_ext livetype'), print(flush=True), input(), shell.run_cell(sys.argv[1])"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", script, code], cwd=project.root, **pipes) as shell:
            shell.stdout.readline()
            since = len(client.received)
            shell.communicate(b"\n")
        client.wait(lambda message: message.get("method") == "workspace/inlayHint/refresh", since)
        wait_until(lambda: "float" in str(client.request("textDocument/hover", at)))
        assert "recorded from %load" in str(client.request("textDocument/hover", at))


def test_a_frame_with_columns_that_were_not_kept_is_open(project, monkeypatch):
    monkeypatch.setenv("MAKER", "get_dummies")
    project.write({"people.csv": "age,town\n1,a\n2,b\n"})
    code = "import os, pandas\nwide = getattr(pandas, os.environ['MAKER'])(pandas.read_csv('people.csv'))\n"
    project.record_script(code + "wide['age']\n")
    project.write({"main.py": code + "cells = wide.to_numpy()\n"})
    found = types(project)
    assert "columns age, … · recorded" in found["wide"]
    assert "# [?, ?]" in found["cells"]
