"""A Python that is newer than livetype judges the syntax. Here livetype is made to know only 3.9."""

import sys

import pytest

from livetype.ide.diagnostics.reporting import syntactic_diagnostics
from livetype.project import project as projects
from livetype.project.environments import inspect_interpreter

NEWER = "match 'é':\n    case 1: pass\n"


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        (NEWER, []),
        ("\ufeff" + NEWER.replace("\n", "\r"), []),
        (NEWER + "size = 'é' + 1 $ 2\n", ["$"]),
    ],
)
def test_only_what_the_interpreter_rejects_is_an_error(text, marked, tmp_path, monkeypatch):
    monkeypatch.setattr(projects, "NEWEST_VERSION", (3, 9))
    project = projects.Project([tmp_path], inspect_interpreter(sys.executable))
    source = project.open(tmp_path / "main.py", f"{text}open({str(tmp_path / 'ran')!r}, 'w')\n")
    assert source.tree.errors()
    assert [text[each.start : each.end] for each in syntactic_diagnostics(project, source)] == marked
    assert not (tmp_path / "ran").exists()
