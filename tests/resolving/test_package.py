"""What importing `livetype` offers, and what it costs."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import livetype

HEAVY = {"pygls", "lsprotocol", "livetype_server", "numpy", "torch", "tensorflow", "keras", "jax"}


def loaded_by(code):
    report = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", report], text=True).split())


def test_using_the_api_loads_no_protocol_or_tensor_library():
    loaded = loaded_by("from livetype import *; assert resolve('import torch\\n1').at(2, 0).type is int")
    assert "livetype.nest" in loaded
    assert not loaded & HEAVY


def test_a_program_that_states_an_element_type_does_not_load_the_analysis():
    loaded = loaded_by("import livetype; livetype.set_element_type([], int)")
    own = {name for name in loaded if name.startswith(("livetype", "gast"))}
    assert own == {"livetype", "livetype.resolving", "livetype.resolving.directives"}
    for path in (livetype.__file__, livetype.resolving.directives.__file__):
        ast.parse(Path(path).read_text(encoding="utf-8"), feature_version=(3, 9))


def test_the_manual_lists_exactly_the_public_names():
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"(?m)^\| `livetype\.(\w+)`", page)) == livetype.__all__
    assert [name for name in dir(livetype) if not name.startswith("_")] == livetype.__all__
    assert all(callable(getattr(livetype, name)) for name in livetype.__all__ if name != "nest")
    with pytest.raises(AttributeError, match="resolved"):
        _ = livetype.resolved
