"""A notebook's kernel, a script's uv environment, and what is said of an interpreter that does not work."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support.wire_client import PULLING, WireClient

WITH_STATUS = {**PULLING, "experimental": {"livetypeStatus": True}, "workspace": {"configuration": True}}


def configure(client, **settings):
    client.settings = settings
    client.notify("workspace/didChangeConfiguration", {"settings": None})


def test_a_notebook_uses_its_kernel(tmp_path, make_environment):
    named, chosen = make_environment(tmp_path / "named"), make_environment(tmp_path / "chosen")
    named.install("only_named", "")
    chosen.install("only_chosen", "")
    (spec := tmp_path / "jupyter/kernels/study/kernel.json").parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [str(named.python), "-m", "ipykernel_launcher"]}))
    (root := tmp_path / "project").mkdir()
    uri, cell = (root / "n.ipynb").as_uri(), "cell:1"
    with WireClient(root, WITH_STATUS, env={"JUPYTER_DATA_DIR": str(tmp_path / "jupyter")}) as client:

        def missing():
            return [each["range"]["start"]["line"] for each in client.diagnostics(cell)]

        notebook = {
            "uri": uri,
            "notebookType": "jupyter-notebook",
            "version": 0,
            "cells": [{"kind": 2, "document": cell}],
        }
        notebook["metadata"] = {"metadata": {"kernelspec": {"name": "study"}}}
        text = {
            "uri": cell,
            "languageId": "python",
            "version": 0,
            "text": "import only_named\nimport only_chosen",
        }
        client.notify("notebookDocument/didOpen", {"notebookDocument": notebook, "cellTextDocuments": [text]})
        assert missing() == [1]
        assert client.codes(client.open("plain.py", "import only_named")) == ["missing-import"]
        client.notify("livetype/kernel", {"notebook": uri, "interpreter": str(chosen.python)})
        assert missing() == [0]
        configure(client, features={"kernelEnvironment": False})
        assert missing() == [0, 1]


def test_a_script_uses_the_environment_that_uv_made_for_it(tmp_path):
    (root := tmp_path / "project").mkdir()
    tools = Path(sys.executable).parent
    env = {"UV_CACHE_DIR": str(tmp_path / "uv"), "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    text = "# /// script\n# dependencies = []\n# ///\nimport gadget\n"
    (root / "other").mkdir()
    for each in (root / "job.py", root / "other/job.py"):
        each.write_text(text)
    (trap := root / "other/python").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    trap.chmod(0o755)
    (root / "other/.python-version").write_text(str(trap))
    with WireClient(root, WITH_STATUS, env=env) as client:
        uri = client.open("job.py", text)
        assert client.codes(uri) == ["missing-import"]
        sync = [
            tools / "uv",
            "sync",
            "--offline",
            "--no-config",
            "--python",
            sys.executable,
            "--script",
            "job.py",
        ]
        subprocess.run(sync, cwd=root, env={**os.environ, **env}, check=True)
        (site,) = (tmp_path / "uv").glob("environments-v*/*/lib/*/site-packages")
        (site / "gadget.py").write_text("")
        configure(client)
        assert client.codes(uri) == []
        assert client.codes(client.open("other/job.py", text)) == ["missing-import"]
        assert not (tmp_path / "ran").exists()
        configure(client, features={"scriptEnvironment": False})
        assert client.codes(uri) == ["missing-import"]


def test_an_interpreter_problem_leads_with_its_reason_and_is_taken_back(tmp_path):
    with WireClient(tmp_path, WITH_STATUS) as client:
        uri = client.open("main.py", "")

        def problem(interpreter):
            configure(client, interpreter=interpreter)
            client.diagnostics(uri)
            return [each["problem"] for each in client.sent("livetype/status") if "problem" in each][-1]

        assert problem("no/such/python").startswith("The interpreter does not exist")
        (tmp_path / "text").write_text("")
        assert problem("./text").startswith("The interpreter is not a working Python")
        assert problem(sys.executable) == ""
        assert client.shown() == []
