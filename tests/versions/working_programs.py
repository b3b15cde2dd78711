"""For scripts/test-versions: a program that ends well on this Python's libraries gets no error there."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.wire_client import COMMAND

RUNS = Path(__file__).parents[2] / "benchmarks/scoreboard/marked/runs"
LARGE = """\
import torch
x = torch.zeros(64, 128, 768)
heads = x.view(64, 128, 12, 64)
torch.nn.Linear(700, 3)(x)
"""


def livetype(root, *words):
    command = [*COMMAND, *words, "--format", "json", "--interpreter", sys.executable]
    return json.loads(subprocess.run(command, cwd=root, capture_output=True).stdout)


@pytest.mark.timeout(1200)
def test_no_error_is_false(tmp_path):
    root = Path(shutil.copytree(RUNS, tmp_path / "project"))
    (root / "pyproject.toml").touch()
    flagged = {each["path"]: each["message"] for each in livetype(root, "check")}
    ends_well = [
        name
        for name in flagged
        if subprocess.run([sys.executable, name], cwd=root, capture_output=True).returncode == 0
    ]
    assert {name: flagged[name] for name in ends_well} == {}


def test_a_large_tensor_keeps_its_shape(tmp_path):
    (tmp_path / "main.py").write_text(LARGE)
    assert "float32[64, 128, 12, 64]" in json.dumps(livetype(tmp_path, "types", "main.py"))
    assert [(each["line"], each["code"]) for each in livetype(tmp_path, "check")] == [(4, "shape-mismatch")]
