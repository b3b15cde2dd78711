"""Tests of the set-ups in docs/editors.md, in the real editors. scripts/test-editors runs them."""

import os
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy of the sample project as the current folder, and a home with no configuration in it."""
    shutil.copytree(HERE / "project", tmp_path / "project")
    (tmp_path / "project/pyproject.toml").touch()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    return tmp_path / "project"


@pytest.fixture
def programs():
    return Path(os.environ["EDITOR_PREFIX"], "bin")


@pytest.fixture
def documented():
    """Gives the path of a set-up file, having checked that the manual shows exactly that."""

    def find(name):
        path = HERE.parent / name
        assert path.read_text() in (HERE.parents[1] / "docs/editors.md").read_text()
        return path

    return find
