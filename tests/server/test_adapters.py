"""The user learns whether each tensor library's adapter fits the version that is installed."""

import re
import subprocess

import pytest

from livetype.live import trials
from support.wire_client import COMMAND, WireClient

# It has none of what the adapter builds on.
STRANGE_TORCH = "def zeros(*sizes): ...\ndef ones(*sizes): ...\n"


def shape_rows(folder, *arguments):
    done = subprocess.run([*COMMAND, "doctor", *arguments], cwd=folder, capture_output=True, text=True)
    return dict(re.findall(r"^shapes +(\w+): (.*)", done.stdout, re.MULTILINE))


@pytest.fixture
def strange(tmp_path, make_environment):
    environment = make_environment(tmp_path / ".venv")
    environment.install("torch", STRANGE_TORCH, "0.1")
    return environment


def test_doctor_works_out_a_shape_in_each_library(tmp_path):
    assert {"numpy", "torch", "tensorflow", "jax"} <= trials.by_library().keys()
    assert shape_rows(tmp_path) == dict.fromkeys(trials.by_library(), "work")


def test_doctor_names_an_adapter_that_does_not_fit_and_no_absent_library(tmp_path, strange):
    rows = shape_rows(tmp_path, "--interpreter", strange.python)
    assert list(rows) == ["torch"]
    assert re.match(r"do not work: .*torch", rows["torch"])


def test_an_editor_is_told_once_in_each_session(tmp_path, strange):
    for size in (2, 3):  # The second session finds the trial's answer in the cache.
        with WireClient(tmp_path, env={"VIRTUAL_ENV": str(strange.folder)}) as client:
            uri = client.open("main.py", f"import torch\nx = torch.zeros({size})\n")
            assert client.codes(uri) == []
            client.wait(lambda message: "cannot work out shapes" in str(message))
            client.append(uri, "y = torch.ones(4)\n")
            assert client.codes(uri) == []
            (message,) = client.shown()
            assert message.startswith("livetype cannot work out shapes in torch 0.1: ")


def test_an_editor_is_told_nothing_of_an_adapter_that_fits(tmp_path):
    with WireClient(tmp_path) as client:
        uri = client.open("main.py", "import numpy as np\nnp.zeros((2, 3)) @ np.zeros((4, 5))\n")
        assert client.codes(uri) == ["shape-mismatch"]
        assert client.shown() == []
