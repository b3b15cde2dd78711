"""A move keeps the program working, or says what it will break."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import simplejson

from support.edits import CONFIRMING, texts_after
from support.environments import write_files
from support.wire_client import WireClient


def will_move(client, old, new):
    files = [{"oldUri": old.as_uri(), "newUri": new.as_uri()}]
    return client.request("workspace/willRenameFiles", {"files": files})


@pytest.mark.parametrize("capabilities", [CONFIRMING, {}], ids=["confirming", "plain"])
def test_a_doubtful_string_is_confirmed_or_left_with_a_word(tmp_path, capabilities):
    write_files(tmp_path, {"config.py": "import json\n", "main.py": "import config\nopen('config.json')\n"})
    with WireClient(tmp_path, capabilities) as client:
        edit = will_move(client, tmp_path / "config.py", tmp_path / "settings.py")
        if capabilities:
            sure, doubtful = edit["documentChanges"][0]["edits"]
            assert "annotationId" not in sure and client.shown() == []
            assert edit["changeAnnotations"][doubtful["annotationId"]]["needsConfirmation"]
        else:
            assert texts_after(edit) == {tmp_path / "main.py": "import settings\nopen('config.json')\n"}
            (message,) = client.shown()
            assert "'config.json' at main.py:2" in message


def test_what_will_break_is_said_each_time(tmp_path):
    write_files(tmp_path, {"tools.py": "", "main.py": "import tools\n"})
    with WireClient(tmp_path) as client:
        for _ in range(2):
            assert will_move(client, tmp_path / "tools.py", tmp_path / "my-utils/tools.py") is None
        assert ["main.py:1" in each for each in client.shown()] == [True, True]


def move_samples(original, scratch, package, test_command, count, seed=0):
    """Gives each move with what was said of it, and how the tests then failed. No doubt is confirmed."""
    files = sorted(each.relative_to(original) for each in (original / package).glob("[!_]*.py"))
    places = ("{package}/{stem}_anew.py", "{package}/inner/{stem}.py", "other/{stem}.py", "{stem}_anew.py")
    moves = [(each, place.format(package=package, stem=each.stem)) for each in files for place in places]
    for number, (old, new) in enumerate(random.Random(seed).sample(moves, count)):
        root = shutil.copytree(original, scratch / str(number))
        if not (root / new).parent.exists():
            write_files((root / new).parent, {"__init__.py": ""})
        with WireClient(root) as client:
            edit = will_move(client, root / old, root / new)
            said = client.shown()
        for path, text in texts_after(edit).items() if edit else ():
            path.write_bytes(text.encode())
        (root / old).rename(root / new)
        ran = subprocess.run(test_command, cwd=root, capture_output=True, text=True)
        yield f"{old} to {new}", said, (ran.stdout + ran.stderr)[-800:] if ran.returncode else ""


def test_a_real_package_passes_its_tests_after_each_move(tmp_path):
    # Without its C half, which imports modules where no Python server can see.
    unwanted = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__", "test_speedups.py", "test_tool.py")
    shutil.copytree(Path(simplejson.__file__).parent, tmp_path / "original/simplejson", ignore=unwanted)
    command = [sys.executable, "-B", "-S", "-m", "unittest", "discover", "-s", "simplejson/tests", "-t", "."]
    outcomes = list(move_samples(tmp_path / "original", tmp_path, "simplejson", command, count=10))
    assert [(move, failure) for move, _, failure in outcomes if failure] == []
