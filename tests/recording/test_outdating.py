"""An edit outdates the samples that depend on it, and no others."""

import json
import os
import re
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.project.project import Project
from livetype.recorder.layout import PROVENANCE
from livetype.recordings.outdating import Outdating
from livetype.recordings.runs import recordings_folder
from livetype.recordings.store import RecordingStore
from livetype.syntax.notebooks import join_cells
from support.environments import wait_until
from support.wire_client import WireClient, place

FILES = {
    "settings.py": "WIDTH = 3\nNAME = 'run'\n",
    "rows.json": "[1, 2]",
    "parts.py": """
import json, threading
from settings import WIDTH

class Rows:
    scale = 2
    def __init__(self, path):
        self.rows = json.load(open(path))
    def __getitem__(self, index):
        row = [self.rows[index]] * WIDTH
        return row * self.scale

class Model:
    def __call__(self, batch):
        hidden = batch + [0]
        return hidden

def fill(table):
    table["a"] = 1

def work(job):
    pass

def start(given):
    thread = threading.Thread(target=work, args=[given])
    thread.start(), thread.join()

def same(value):
    return value
""",
    "main.py": """
import settings
from parts import Model, Rows, fill, same, start
name = same(settings.NAME)
rows, model = Rows("rows.json"), None
model = Model()
for item in rows:
    out = model(item)
table = {}
fill(table)
filled = table
other = same(1)
start(other)
""",
}
WATCHED = {"name", "row", "item", "batch", "hidden", "out", "filled", "other", "job"}
BATCHES = "row item batch hidden out"
EDITS = [
    ("parts.py", "return row * self.scale", "return row", "item batch hidden out"),
    ("parts.py", "scale = 2", "scale = 3", BATCHES),
    ("parts.py", "json.load(open(path))", "json.load(open(path))[:1]", BATCHES),
    ("settings.py", "WIDTH = 3", "WIDTH = 4", BATCHES),
    ("main.py", "rows.json", "other.json", BATCHES),
    ("main.py", "    out =", "    item = item[:1]\n    out =", "batch hidden out"),
    ("parts.py", "        return hidden", "        hidden.pop()\n        return hidden", "out"),
    ("parts.py", 'table["a"] = 1', 'table["a"] = ""', "filled"),
    ("main.py", "fill(table)\n", "", "filled"),
    ("main.py", "same(1)", "same(1.5)", "other job"),
    ("settings.py", "'run'", "None", "name"),
    ("main.py", "    out =", "    print(item)  # To see.\n    size = len(item)\n    out =", ""),
    ("main.py", "model(item)\n", "model(item)\n    item = out[:1]\n", ""),
    ("parts.py", "import json, threading", "import os, threading, json\ndef new():\n    return 1", ""),
    ("parts.py", "class Model:\n", "class Model:\n    'Words.'\n    def new(self): return 1\n", ""),
]


def outdated(project, texts):
    """The names whose samples these buffers outdate."""
    (recording,) = RecordingStore([project.root], project.notices.append).recordings
    workspace = Project([project.root], None)
    for file, text in texts.items():
        workspace.open(project.root / file, text)
    found = Outdating(workspace, recording).now()
    return {
        name
        for file in recording.files
        for twins in recording.statements_of(project.root / file).values()
        for where, samples in twins.items()
        if found.is_all or (file, *where[:3]) in found.statements
        for name in samples[0]
    }


def test_an_edit_reaches_what_depends_on_it(project, python):
    project.write(FILES)
    project.record(python, "main.py")
    assert outdated(project, {}) == set()
    found = [
        outdated(project, {file: FILES[file].replace(old, new)}) & WATCHED for file, old, new, _ in EDITS
    ]
    assert dict(zip(EDITS, found, strict=True)) == {edit: set(edit[3].split()) for edit in EDITS}
    os.utime(project.root / "rows.json", (time.time() + 5,) * 2)
    assert outdated(project, {}) & WATCHED == set(BATCHES.split())


def test_a_recording_without_outlines_is_outdated_by_an_edit_to_what_it_saw(project):
    project.write(FILES)
    project.record(sys.executable, "main.py")
    for path in [*recordings_folder().glob(f"*/{PROVENANCE}"), *recordings_folder().glob("*/*.outline")]:
        path.unlink()
    assert outdated(project, {"parts.py": FILES["parts.py"] + "later = 1\n"}) == set()
    assert "out" in outdated(project, {"parts.py": FILES["parts.py"].replace("* self.scale", "")})


@pytest.mark.parametrize("pattern", [PROVENANCE, "*.outline"])
def test_a_damaged_outline_is_skipped_with_a_message(project, pattern):
    project.record_script("a = 1\nb = a\n")
    (path,) = recordings_folder().glob(f"*/{pattern}")
    path.write_text('{"": [[1]], "file": "../outside.py", "text": "a"}\n')
    assert outdated(project, {}) == set()
    assert ["damaged" in each for each in project.notices] == [True]


def test_running_a_cell_again_makes_only_its_own_samples_current(project, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(project.root.parent / "ipython"))
    old, new = (f"def load():\n    return {value}" for value in ("[1]", "'a'"))
    rest = ["first = load()", "second = load()", "apart = 1"]
    script = (
        "import sys, IPython; [IPython.InteractiveShell.instance().run_cell(c, True) for c in sys.argv[1:]]"
    )
    project.record(sys.executable, "-c", script, old, *rest, "first.copy()", new, rest[0])
    assert outdated(project, {"study.ipynb": join_cells([new, *rest])[0]}) == {"second"}
    assert outdated(project, {"study.ipynb": join_cells([old, *rest])[0]}) >= {"first", "second"}


DATASET = """\
import os, pickle, torch

class Images(torch.utils.data.Dataset):
    def __len__(self):
        return int(os.environ.get("COUNT", 4))
    def __getitem__(self, index):
        return torch.zeros(8, 6, 3).permute(2, 0, 1)

def load():
    return pickle.load(open("a.pickle", "rb"))

def step(images):
    doubled = images * 2

for batch in torch.utils.data.DataLoader(Images(), batch_size=len(os.sep * 4), collate_fn=None):
    step(batch)
stored = load()
turned = stored.T
apart = pickle.load(open("a.pickle", "rb"))
"""


def test_in_an_editor(project):
    project.run(sys.executable, "-c", "import numpy; numpy.zeros((5, 7)).dump('a.pickle')")
    project.record_script(DATASET)
    (header,) = recordings_folder().glob("*/run.json")
    started = datetime.now(UTC) - timedelta(hours=3, minutes=30)
    header.write_text(json.dumps(json.loads(header.read_text()) | {"started": started.isoformat()}))
    document = {"uri": (project.root / "main.py").as_uri()}
    with WireClient(project.root) as client:
        item = document | {"languageId": "python", "version": 0, "text": DATASET}
        client.notify("textDocument/didOpen", {"textDocument": item})

        def edit(text):
            item.update(text=text, version=item["version"] + 1)
            changed = document | {"version": item["version"]}
            client.notify(
                "textDocument/didChange", {"textDocument": changed, "contentChanges": [{"text": text}]}
            )

        def hover(marker):
            at = {"textDocument": document, "position": place(item["text"], marker)}
            return client.request("textDocument/hover", at)["contents"]["value"].replace("\\", "")

        def hints():
            whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
            return str(client.request("textDocument/inlayHint", {"textDocument": document, "range": whole}))

        wait_until(lambda: "[7, 5]" in hover("|turned") and "[7, 5]" in hints())
        assert "recorded from python main.py · 3 hours ago" in hover("|turned")
        wait_until(lambda: "3, 8, 6]" in hover("|doubled"))
        edit(DATASET.replace("a.pickle", "b.pickle", 1))
        wait_until(lambda: "recorded before your edit, from python main.py" in hover("|turned"))
        assert "[7, 5]" not in hints()
        assert "recorded from" in hover("|apart")
        edit(DATASET.replace("permute(2, 0, 1)", "permute(2, 1, 0)"))
        wait_until(lambda: "3, 6, 8]" in hover("|doubled"))
        assert not re.search(r"3, 8, 6\]", hover("for |batch") + hover("|doubled") + hints())
        wait_until(lambda: "recorded from" in hover("|turned"))


def test_a_search_that_is_always_interrupted_still_ends_with_the_same_answer(project):
    project.write(FILES)
    project.record(sys.executable, "main.py")
    (recording,) = RecordingStore([project.root], print).recordings
    workspace = Project([project.root], None)
    workspace.open(project.root / "settings.py", "WIDTH = 4\nNAME = 'run'\n")
    outdating, found, tries = Outdating(workspace, recording), None, 0
    while found is None:
        tries += 1
        with suppress(Interrupted):
            found = outdating.now(Deadline(should_stop=iter([False, True]).__next__).check)
    assert tries > 10
    assert found.statements
    assert found == Outdating(workspace, recording).now()
