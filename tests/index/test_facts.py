"""The index holds what code does, whichever way it was read and however long that took."""

import itertools
import sqlite3
import time

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.session import Session
from livetype.index.facts import AT_IMPORT, Facts, Import
from livetype.index.reading import facts_of_text, facts_of_tree
from livetype.syntax.tree import Tree

CODE = '''\
"""self.from_docstring = exec(x)"""
from .io import load as read
HOOKS = []

class Job(base.Task):
    def run(self, other):  # self.ghost = 2
        self.size = read(callback)
        other.owner = self
        HOOKS.append("pkg.name")
'''


def test_each_kind_of_use_is_told_apart():
    facts = facts_of_text(CODE)
    uses = facts.scopes["Job.run"]
    assert facts.imports == [Import(1, "io", "load", "read")]
    assert facts.bases == {"Job": ["Task"]}
    assert (uses.calls, uses.strings) == ({"read", "append"}, {"pkg", "name"})
    assert (uses.stores, uses.changes) == ({"self.size", "other.owner"}, {"HOOKS"})
    assert "callback" in uses.reads
    assert not facts.scopes[AT_IMPORT].calls
    assert not any(map(facts.names, ["ghost", "from_docstring", "exec"]))


def test_an_open_file_a_closed_one_and_the_cache_agree():
    facts = facts_of_text(CODE)
    assert facts_of_tree(Tree(CODE)) == facts == Facts.from_json(facts.to_json())


def test_a_syntax_error_costs_only_its_own_statement():
    assert facts_of_text(f"def broken(:\n    pass\n{CODE}").scopes["Job.run"].calls == {"read", "append"}


MODEL = {
    "model.py": "import numpy as np\n\ndef project(x):\n    out = x @ np.ones((10, 3))\n    return out\n",
    "run.py": "import numpy as np\nfrom model import project\n\nproject(np.zeros((4, 10)))\n",
}


def stored_after_hovers(root, cache):
    """Hover is asked as an editor would, each time with a short deadline, until it is whole."""
    with Session(root, cache_folder=cache) as session:
        source, analysis = session.project.source(root / "model.py"), session.analysis
        target = source.tree.body[1].statements[0].body[0]
        target = getattr(target, "statements", [target])[0].targets[0]
        for deadline in (*(Deadline(until=time.monotonic() + 0.02) for _ in range(5)), Deadline()):
            analysis.begin(deadline)
            shown = analysis.summary(analysis.value_of(target))
    rows = {}
    for path in cache.rglob("replies.sqlite"):
        rows |= dict(sqlite3.connect(path).execute("SELECT * FROM replies"))
    return shown, rows


def test_what_is_cached_does_not_depend_on_the_clock(tmp_path):
    (root := tmp_path / "project").mkdir()
    for name, text in MODEL.items():
        (root / name).write_text(text)
    shown, rows = stored_after_hovers(root, tmp_path / "usual")
    real, start = time.monotonic, time.monotonic()
    for speed, folder in zip((0.1, 10), itertools.count()):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "monotonic", lambda speed=speed: start + (real() - start) * speed)
            again, other_rows = stored_after_hovers(root, tmp_path / str(folder))
        assert again == shown
        assert rows and all(other_rows[key] == rows[key] for key in rows.keys() & other_rows.keys())
        assert len(rows.keys() & other_rows.keys()) > len(rows) // 2
    assert "[4, 3]" in repr(shown) or "(4, 3)" in repr(shown)
