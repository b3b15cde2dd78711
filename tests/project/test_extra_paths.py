"""Folders that a project adds to the path are searched, and their code is read but not run."""

import os

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.session import Session
from livetype.project.settings import Settings
from support.environments import make_environment, named, write_files

MAIN = "import toolbox\nimport absent\ntoolbox.scale()\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("VIRTUAL_ENV", str(make_environment(tmp_path / "env").parent.parent))
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef scale(factor): pass\n"
    write_files(tmp_path, {"work/pyproject.toml": "", "shared code/toolbox.py": code})
    return tmp_path / "work"


def mistakes(session):
    source = session.set_text(session.root / "main.py", MAIN)
    session.analysis.begin(Deadline())
    return [(each.code, MAIN.count("\n", 0, each.start) + 1) for each in session.diagnostics(source)]


FOUND = [("missing-import", 2), ("call-arguments", 3)]
NOT_FOUND = [("missing-import", 1), ("missing-import", 2)]


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("pyproject.toml", '[tool.livetype]\nextraPaths = ["../shared code"]', FOUND),
        ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["../shared code"]', FOUND),
        ("pyproject.toml", '[tool.pytest]\npythonpath = ["../shared code", 3]', FOUND),
        ("pytest.toml", '[pytest]\npythonpath = ["../shared code"]', FOUND),
        (
            "pytest.ini",
            '\ufeff[pytest]\naddopts = --log-format=%(name)s\npythonpath = . "../shared code"',
            FOUND,
        ),
        ("setup.cfg", "[tool:pytest]\npythonpath =\n  src\n  '../shared code'", FOUND),
        ("tox.ini", "[pytest]\npythonpath = '../shared code", NOT_FOUND),
        ("tox.ini", "pythonpath = no section", NOT_FOUND),
    ],
)
def test_a_projects_files_add_folders_without_a_restart(root, file, text, expected):
    with Session(root, cache_folder=root.parent / "cache") as session:
        assert mistakes(session) == NOT_FOUND
        write_files(root, {file: text})
        session.refresh()
        assert mistakes(session) == expected


@pytest.mark.parametrize("way", ["variable", "setting"])
def test_the_surroundings_add_folders(root, way, monkeypatch):
    if way == "variable":
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["", "nowhere", str(root.parent / "shared code")]))
    settings = Settings(extra_paths=("../shared code",) if way == "setting" else ())
    with Session(root, settings, cache_folder=root.parent / "cache") as session:
        assert mistakes(session) == FOUND
        assert session.project.find_module("toolbox").origin == "workspace"


def test_a_library_that_puts_the_folder_on_its_own_path_cannot_run_it(root):
    code = f"""
        import sys
        sys.path.append({str(root.parent / "shared code")!r})
        try:
            import toolbox
        except ImportError:
            globals()["OUT" + "COME"] = "refused"
    """
    python = make_environment(root.parent / "other", {"nosy.py": code})
    settings = Settings(interpreter=str(python), extra_paths=("../shared code",))
    with Session(root, settings, cache_folder=root.parent / "cache") as session:
        assert session.oracle.value(named("nosy.OUTCOME"), Deadline()).literal == ("refused",)
    assert not (root.parent / "ran").exists()
