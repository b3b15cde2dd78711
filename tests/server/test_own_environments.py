"""A notebook's kernel, a script's uv environment, and what is said of an interpreter that does not work."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.wire_client import COMMAND, PULLING, WireClient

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


def missing_in_check(root, env):
    env = {name: value for name, value in env.items() if name != "PYTEST_CURRENT_TEST"}
    done = subprocess.run([*COMMAND, "check", "--format=json"], cwd=root, env=env, capture_output=True)
    return [each["path"] for each in json.loads(done.stdout) if each["code"] == "missing-import"]


@pytest.mark.parametrize("way", ["UV_CACHE_DIR", "uv.toml", "UV_CONFIG_FILE"])
def test_check_finds_a_scripts_environment_wherever_the_user_keeps_uvs_cache(tmp_path, way):
    (root := tmp_path / "project").mkdir()
    (settings := tmp_path / "config/uv/uv.toml").parent.mkdir(parents=True)
    settings.write_text(f"cache-dir = '{tmp_path / 'uv'}'\n")
    tools = Path(sys.executable).parent
    env = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    env["PATH"] = f"{tools}{os.pathsep}{os.environ['PATH']}"
    env |= {"XDG_CONFIG_HOME": str(tmp_path / "config")} if way == "uv.toml" else {}
    env |= {way: str(tmp_path / "uv" if way == "UV_CACHE_DIR" else settings)} if way.isupper() else {}
    for name in ("a.py", "job.py", "z.py"):
        header = "# /// script\n# dependencies = []\n# ///\n" * (name == "job.py")
        (root / name).write_text(f"{header}import gadget\n")
    assert missing_in_check(root, env) == ["a.py", "job.py", "z.py"]
    sync = [tools / "uv", "sync", "--offline", "--python", sys.executable, "--script", "job.py"]
    subprocess.run(sync, cwd=root, env=env, check=True)
    (site,) = (tmp_path / "uv").glob("environments-v*/*/lib/*/site-packages")
    (site / "gadget.py").write_text("")
    assert missing_in_check(root, env) == ["a.py", "z.py"]


def test_check_uses_a_notebooks_kernel(tmp_path, make_environment):
    (named := make_environment(tmp_path / "named")).install("gadget", "")
    (spec := tmp_path / "jupyter/kernels/study/kernel.json").parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [str(named.python)]}))
    (root := tmp_path / "project").mkdir()
    for name in ("study", "python3"):
        cells = [{"cell_type": "code", "source": "import gadget"}]
        notebook = {"cells": cells, "metadata": {"kernelspec": {"name": name}}, "nbformat": 4}
        (root / f"{name}.ipynb").write_text(json.dumps(notebook))
    env = {**os.environ, "JUPYTER_DATA_DIR": str(tmp_path / "jupyter")}
    assert missing_in_check(root, env) == ["python3.ipynb"]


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
