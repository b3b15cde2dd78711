"""CPython agrees with the page of what it refuses, and the tables leave none of those bodies unchecked."""

import importlib
import sys
from pathlib import Path

import pytest

from livetype.program import program
from support import pages

CASES = list(pages.read_page(Path(__file__).parent / "pages" / "python_refuses.md"))
every_case = pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)


@every_case
def test_cpython_agrees(case, tmp_path, monkeypatch):
    case.write(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "modules", {key: each for key, each in sys.modules.items() if key != "main"})
    spec = importlib.util.spec_from_file_location("main", tmp_path / "main.py")
    module = sys.modules["main"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    wrong = [each for name, each in vars(module).items() if name.startswith("wrong")]
    assert wrong
    for each in wrong:
        with pytest.raises((AttributeError, LookupError, TypeError, UnboundLocalError, ValueError)):
            each()
    getattr(module, "right", lambda: None)()


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return pages.Reader(tmp_path_factory.mktemp("screened") / "project")


@every_case
def test_screening_hides_nothing(case, reader, monkeypatch):
    monkeypatch.setattr(program, "QUICK_CHARACTERS", 0)
    assert list(reader.problems(case)) == []
