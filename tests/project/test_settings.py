import json
import re
from pathlib import Path

import pytest

from livetype.project.settings import FEATURES, FIELDS, Settings, from_editor, with_pyproject

REPOSITORY = Path(__file__).parents[2]


def from_toml(tmp_path, text, base=None):
    (path := tmp_path / "pyproject.toml").write_bytes(text.encode() if isinstance(text, str) else text)
    problems = []
    return with_pyproject(base or Settings(), path, problems), problems


@pytest.mark.parametrize(
    ("section", "named"),
    [
        ({"live": 0}, "livetype.live must be true or false, not 0"),
        ({"ignore": "syntax-error"}, "livetype.ignore must be a list of strings"),
        ({"interpreter": ["python"]}, "livetype.interpreter must be a string"),
        ({"companoin": True}, "Did you mean companion?"),
        ({"features": {"hovr": False}}, "Did you mean hover?"),
        ({"features": {"hover": "off"}}, "livetype.features.hover must be true or false"),
        ({"features": True}, "livetype.features must be a table"),
        ("on", "livetype must be a table"),
    ],
)
def test_a_bad_setting_is_named_and_its_default_is_used(section, named):
    problems = []
    assert from_editor(section, problems) == Settings()
    assert len(problems) == 1 and named in problems[0]


def test_later_sections_override_earlier_ones():
    problems = []
    first = from_editor({"companion": True, "features": {"hover": False, "rename": False}}, problems)
    second = from_editor(
        {"interpreter": "py", "companion": None, "features": {"hover": True}}, problems, first
    )
    assert second == Settings(
        interpreter="py", companion=True, switched_off=Settings().switched_off | {"rename"}
    )
    assert problems == []


def test_pyproject_narrows_and_never_widens(tmp_path):
    text = """[tool.livetype]
live = true
rehearsal = false
ignore = ["b"]
interpreter = "./python"
importPackages = ["mine"]
rehearse-packages = ["os"]
"""
    settings, problems = from_toml(tmp_path, text, Settings(live=False, ignore=("a",)))
    assert settings == Settings(live=False, rehearsal=False, ignore=("a", "b"))
    assert len(problems) == 3 and all("only the editor" in each for each in problems)


def test_pyproject_as_windows_saves_it(tmp_path):
    assert from_toml(tmp_path, '\ufeff[tool.livetype]\r\nignore = ["a"]\r\n') == (Settings(ignore=("a",)), [])


@pytest.mark.parametrize(
    "text", ["[tool.livetype\n", "[tool.livetype]".encode("utf-16"), "tool.livetype = 3"]
)
def test_a_broken_pyproject_is_named(tmp_path, text):
    settings, (problem,) = from_toml(tmp_path, text)
    assert settings == Settings() and "pyproject.toml" in problem


def test_the_extension_and_the_manual_list_every_setting():
    manifest = json.loads((REPOSITORY / "editors/vscode/package.json").read_text())
    offered = {
        name.removeprefix("livetype."): setting["default"]
        for group in manifest["contributes"]["configuration"]
        for name, setting in group["properties"].items()
    }
    assert offered.keys() == {
        *FIELDS,
        *(f"features.{each}" for each in FEATURES),
        "serverPython",
        "trace.server",
    }
    problems = []
    assert from_editor({name: offered[name] for name in FIELDS}, problems) == Settings() and not problems
    settings, switches = (REPOSITORY / "docs/settings.md").read_text().split("| Area | Switches |")
    documented = re.findall(r"(?m)^\| `([\w.]+)` \|", settings + switches)
    documented += [f"features.{each}" for each in re.findall(r"`([a-z]\w+)`", switches.split("\n\n")[0])]
    assert set(documented) == offered.keys()
