"""Recordings on disk: listing and clearing them, damage, and the format's first version."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from livetype.live.cache import clear_cache
from livetype.recordings.runs import label_for, recordings_folder
from livetype.recordings.samples import Seen
from livetype.recordings.store import RecordingStore
from support.recording import RecordedProject, classes, named

VERSION_1 = Path(__file__).with_name("version_1")


def test_list_doctor_and_clear(project, monkeypatch):
    other = RecordedProject(project.root.with_name("other"))
    other.record_script("kept = 1")
    assert "no recordings" in project.livetype("record", "--list").stdout
    project.write({"train.py": "a = 1\nb = 2\n"})
    before = set(project.root.iterdir())
    project.record(sys.executable, "train.py", "--token", "secret")
    assert set(project.root.iterdir()) == before
    monkeypatch.setenv("XDG_CACHE_HOME", str(recordings_folder().parents[1]))
    clear_cache()
    summary = f"{Path(sys.executable).name} train.py: 2 places in 1 file\n"
    assert project.livetype("record", "--list").stdout.endswith(summary)
    assert summary in project.livetype("doctor", "--untrusted").stdout
    assert project.livetype("record", "--clear").stdout.startswith("Cleared 1 recording of")
    assert (project.seen("train.py"), classes(other.seen("main.py"))) == ({}, {(1, "kept"): "int"})


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "either a command"),
        (["--list", "python"], "either a command"),
        (["--", "./absent"], "not a program"),
    ],
)
def test_bad_arguments(project, arguments, said):
    result = project.livetype("record", *arguments)
    assert (result.returncode, said in result.stderr) == (2, True)
    assert not recordings_folder().exists()


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("/env/bin/python -u train.py --steps 1", "python train.py"),
        ("python -m pytest tests", "python -m pytest"),
        ("jupyter lab --token secret", "jupyter lab"),
        ("uv run python train.py secret", "uv run python train.py"),
        ("python -c secret", "python"),
    ],
)
def test_only_the_start_of_a_command_is_kept(command, label):
    assert label_for(command.split()) == label


def test_the_newest_run_to_reach_a_place_wins(project):
    project.write({"main.py": "import sys\nvalue = eval(sys.argv[1])\nif value:\n    rare = value\n"})
    project.record(sys.executable, "main.py", "1")
    project.record(sys.executable, "main.py", "''")
    assert classes(project.seen("main.py")) == {(2, "value"): "str", (4, "rare"): "int"}


def test_a_run_goes_on_recording_after_it_is_cleared(project):
    code = f"import subprocess\nold = 1\nsubprocess.run({[sys.executable, '-E', '-m', 'livetype_server']}"
    code += " + ['record', '--clear'])\nnew = 1\n"
    assert classes(project.record_script(code)) == {(4, "new"): "int"}


def test_the_store_notices_what_comes_and_goes(project):
    store, path = RecordingStore([project.root], print), project.root / "main.py"
    assert not store.of_file(path).scopes
    project.record_script("value = 1")
    assert (store.refresh(), store.of_file(path).scopes, store.refresh()) == (True, {""}, False)
    project.livetype("record", "--clear")
    assert (store.refresh(), store.of_file(path).scopes) == (True, set())


@pytest.mark.parametrize(
    ("file", "damage", "said", "is_rest_read"),
    [
        ("run.json", lambda data: data[:20], "run.json is damaged", False),
        ("run.json", lambda data: b"[]", "run.json is damaged", False),
        ("run.json", lambda data: data.replace(b": 1,", b": 2,"), "a newer livetype", False),
        ("?" * 16 + ".jsonl", lambda data: b"\xff\0\n" + data, "damaged", True),
        ("?" * 16 + ".jsonl", lambda data: b"[" * 10**5 + b"\n" + data, "damaged", True),
        ("?" * 16 + ".jsonl", lambda data: data.replace(b'"builtins:int"', b"7") + data, "damaged", True),
        ("?" * 16 + ".jsonl", lambda data: data + data[:30], None, True),
    ],
)
def test_damage_is_skipped_with_a_message(project, file, damage, said, is_rest_read):
    project.record_script("value = 1")
    (path,) = recordings_folder().glob(f"*/{file}")
    path.write_bytes(damage(path.read_bytes()))
    assert bool(project.seen("main.py")) == is_rest_read
    assert [said in each for each in project.notices] == ([True] if said else [])
    listed = project.livetype("record", "--list")
    assert (listed.returncode, said in listed.stderr if said else not listed.stderr) == (0, True)
    assert project.livetype("record", "--clear").stdout.startswith("Cleared 1")


def test_a_recording_of_version_1_still_opens(project):
    """Never make this sample again: it stands for what users have on their disks."""
    shutil.copy(VERSION_1 / "train.py.txt", project.root / "train.py")
    folder = shutil.copytree(VERSION_1 / "recording", recordings_folder() / "sample")
    header = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(header | {"root": str(project.root)}))
    seen = project.seen("train.py")
    assert project.notices == []
    assert sorted(seen) == [
        *[
            (9, "path"),
            (9, "self"),
            (10, "self.path"),
            (12, "self"),
            (12, "size"),
            (13, "stored"),
            (14, "return"),
        ],
        *[(17, "source"), (18, "batch"), (19, "step"), (20, "step"), (21, "frame"), (22, "kind")],
    ]
    image = Seen("numpy:ndarray", array="numpy", dtype="float32", shape=(4, 3))
    assert named(seen, "batch")[0].entries[0] == ("image", image)
    assert named(seen, "frame").columns == (("age", "int64"),)
    assert named(seen, "kind").identity == "train.py:Source"
    (recording,) = RecordingStore([project.root], print).recordings
    assert recording.run.command == "python train.py"
    assert recording.classes["train.py:Source"].attributes == {"path": [Seen("builtins:str")]}
    shown = project.livetype("types", "--interpreter", sys.executable, "train.py").stdout
    assert "batch: dict[str, np.ndarray | str] recorded from python train.py" in " ".join(shown.split())


@pytest.mark.skipif(sys.platform == "win32", reason="modes")
def test_only_their_owner_can_read_recordings(project):
    recordings_folder().mkdir(parents=True)
    recordings_folder().chmod(0o755)
    project.write({"main.py": "value = []"})
    project.record(sys.executable, "main.py", umask=0)
    paths = [recordings_folder(), *recordings_folder().rglob("*")]
    assert {"run.json", "classes.jsonl"} < {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
