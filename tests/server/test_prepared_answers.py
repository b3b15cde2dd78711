"""A model's answers are worked out ahead, and serve only while all that they rest on is unchanged."""

import time

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.prepared import preparing
from livetype.ide.session import Session
from livetype.live.pool import LiveOracle
from livetype.project.settings import Settings
from support.environments import write_files
from support.wire_client import PULLING, WireClient

FILES = {
    "model.py": """\
        from torch import nn
        class Net(nn.Module):
            def __init__(self, width):
                super().__init__()
                self.layer = nn.Linear(4, width)
            def forward(self, x):
                hidden = self.layer(x)
                return hidden
        """,
    "train.py": """\
        import json, torch
        from model import Net
        Net(json.load(open("config.json"))["width"])(torch.ones(3, 4))
        """,
    "config.json": '{"width": 4321}',
    "other.py": "import tensorflow\n",
    "plain.py": "def unrelated(): ...\n",
}


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path / "project", FILES)
    return tmp_path / "project"


def answers(root, *, prepare=False):
    with Session(root, Settings()) as session:
        session.solve(Deadline())
        source = session.project.source(root / "model.py")
        if prepare:
            assert [each.name for each in preparing.in_order(session, [root / "train.py"])] == [
                "train.py",
                "model.py",
            ]
            preparing.prepare(session, source)
        return session.prepared.of(source)


@pytest.mark.parametrize(
    ("name", "text", "holds"),
    [
        ("plain.py", "def renamed(): ...\n", True),
        ("config.json", '{"width": 5}', False),
        ("train.py", "import torch, model\nmodel.Net(2)(torch.ones(9, 4))\n", False),
        ("new.py", "import torch, model\nmodel.Net(2)(torch.ones(9, 4))\n", False),
    ],
)
def test_they_hold_until_an_input_changes(root, name, text, holds):
    made = answers(root, prepare=True)
    assert any("[3, 4321]" in each.markdown for each in made.hovers.values()) and made.hints
    assert answers(root) == made
    (root / name).write_text(text)
    assert answers(root) == (made if holds else None)


@pytest.mark.parametrize(("trouble", "is_kept"), [("has_missed_answers", True), ("lacks_a_library", False)])
def test_a_slow_call_does_not_stop_them_but_a_failed_import_does(root, monkeypatch, trouble, is_kept):
    monkeypatch.setattr(LiveOracle, trouble, True)
    assert bool(answers(root, prepare=True)) == is_kept


def test_a_server_prepares_the_closed_models_and_the_next_one_takes_over_after_an_edit(root):
    with WireClient(root, PULLING) as client:
        client.codes(client.open("train.py", (root / "train.py").read_text()))
        end = time.monotonic() + 120
        while not answers(root):
            assert time.monotonic() < end
            time.sleep(1)
    with Session(root, Settings()) as session:  # Only an answer from disk can say this.
        source = session.project.source(root / "model.py")
        kept = session.prepared.of(source)
        marked = {
            start: each._replace(markdown="```python\nkept\n```") for start, each in kept.hovers.items()
        }
        session.prepared.store.put(source, session.settings, kept._replace(hovers=marked), [])
    with WireClient(root, PULLING) as client:
        uri = client.open("model.py", source.tree.text)
        assert "kept" in client.hover(uri, "hidden")
        client.edit(uri, "Linear(4, width)", "Linear(4, 7)")
        assert client.codes(uri) == []
        assert "[3, 7]" in client.hover(uri, "hidden")
