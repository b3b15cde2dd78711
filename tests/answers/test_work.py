"""An answer costs what the edit touched, whatever the size of the file or of the folder."""

import itertools
import sys
from functools import partial
from pathlib import Path

import pytest

from livetype.engine import traces
from livetype.engine.deadlines import Deadline, Interrupted
from livetype.ide.completion.lists import completions
from livetype.ide.diagnostics.fixes import quick_fixes
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.hover import hover
from livetype.ide.navigation.references import references
from livetype.ide.navigation.symbols import document_symbols
from livetype.ide.session import Session
from livetype.live.oracle import NoOracle
from livetype.project import project as project_module
from livetype.project.project import Project
from livetype.project.settings import Settings
from livetype.queries.analysis import Analysis
from livetype.syntax.chunks import Chunk
from livetype.types import declared

BLOCK = """
class Layer{n}:
    def __init__(self):
        self.weights = np.ones((WIDTH, {n} + 1))

    def apply(self, x):
        return x @ self.weights

def evaluate{n}(rows=2):
    batch{n} = np.zeros((rows, WIDTH))
    scores{n} = Layer{n}().apply(batch{n})
    return scores{n}

result{n} = evaluate{n}()
"""


def program(blocks):
    return "import numpy as np\nWIDTH = 16\n" + "".join(BLOCK.format(n=n) for n in range(blocks))


class Typist:
    """Edits one file, and keeps the syntax that ran and the recipes that were asked since the last edit."""

    def __init__(self, editor, oracle, text, monkeypatch):
        self.source = editor.load(text)
        self.project, self.analysis = editor.project, Analysis(editor.project, oracle)
        self.ran, self.asked = [], []
        record, value = traces.Recorder._record, oracle.value

        def recording(recorder, key, subject, *rest):
            self.ran += [subject] * (subject is not None)
            return record(recorder, key, subject, *rest)

        def asking(recipe, deadline):
            self.asked.append(recipe)
            return value(recipe, deadline)

        monkeypatch.setattr(traces.Recorder, "_record", recording)
        monkeypatch.setattr(oracle, "value", asking)

    def ask(self, question, *marker):
        self.analysis.begin(Deadline())
        return question(self.analysis, self.source, *(self.source.tree.text.index(each) for each in marker))

    def shown(self, marker):
        return self.ask(hover, marker).markdown.split("\n")[1]

    def edit(self, old, new):
        assert old in self.source.tree.text
        self.project.change(self.source.path, self.source.tree.text.replace(old, new, 1))
        self.ran, self.asked = [], []

    def names_run(self):
        return {
            each.defines or each.text.split()[0] if isinstance(each, Chunk) else each.name
            for each in self.ran
        }


def test_an_edit_in_one_function_reruns_only_that_and_its_caller(live_editor):
    costs = []
    for blocks in (8, 40):
        with pytest.MonkeyPatch.context() as patch:
            typist = Typist(live_editor, live_editor.oracle, program(blocks), patch)
            assert typist.ask(diagnostics) == []
            assert len(typist.ran) > 5 * blocks
            typist.edit("apply(batch5)", "apply(batch5).T")
            assert typist.shown("result5").endswith("float64[6, 2]")
            assert typist.ask(diagnostics) == []
            assert (
                {"evaluate5", "result5"}
                <= typist.names_run()
                <= {"evaluate5", "result5", "__init__", "apply"}
            )
            costs.append((len(typist.ran), len(typist.asked)))
    assert costs[0] == costs[1]


def test_diagnostics_start_every_leading_library_before_waiting_for_one(live_editor, monkeypatch):
    source = live_editor.load("import numpy\nfrom attrs import define\nif False:\n    import scipy\n")
    asked, value = [], live_editor.oracle.value

    def asking(recipe, deadline):
        asked.append((*recipe.packages, deadline.until is None))
        return value(recipe, deadline)

    monkeypatch.setattr(live_editor.oracle, "value", asking)
    assert diagnostics(live_editor.analysis, source) == []
    assert asked[:4] == [("numpy", False), ("attrs", False), ("attrs", False), ("numpy", True)]
    assert "scipy" not in {package for package, _ in asked}


def test_a_comment_or_a_repeated_question_runs_nothing(live_editor, monkeypatch):
    typist = Typist(live_editor, live_editor.oracle, program(8), monkeypatch)
    before = typist.shown("scores3"), typist.ask(diagnostics)
    typist.edit("\nclass Layer2", "\n# A remark.\n\nclass Layer2")
    assert (typist.shown("scores3"), typist.ask(diagnostics)) == before
    assert typist.ran == []


def test_a_change_that_alters_no_value_spreads_no_further(live_editor, monkeypatch):
    typist = Typist(live_editor, live_editor.oracle, program(8), monkeypatch)
    typist.ask(diagnostics)
    typist.edit("WIDTH = 16", "WIDTH = 2 * 8")
    assert typist.ask(diagnostics) == []
    assert typist.names_run() == {"WIDTH"}
    typist.edit("2 * 8", "17")
    assert typist.shown("batch7").endswith("float64[2, 17]")


@pytest.mark.parametrize("has_diagnostics", [True, False])
def test_memoised_work_does_not_grow_over_thousands_of_edits(live_editor, has_diagnostics, monkeypatch):
    class Counted(traces.Trace):
        alive = 0

        def __init__(self, *arguments):
            super().__init__(*arguments)
            Counted.alive += 1

        def __del__(self):
            Counted.alive -= 1

    monkeypatch.setattr(traces, "Trace", Counted)
    text = "def twice(x):\n    return [x, x]\ndef alone():\n    pair = twice(0)\nresult = twice(0)\n"
    source, analysis = live_editor.load(text), Analysis(live_editor.project, NoOracle())
    kept = []
    for edit in range(2000):
        live_editor.project.change(source.path, text.replace("0", str(edit)))
        analysis.begin(Deadline())
        assert "list[int]" in hover(analysis, source, source.tree.text.index("pair")).markdown
        if has_diagnostics and edit % 10 == 0:
            diagnostics(analysis, source)
        kept.append(Counted.alive)
    # Dead traces are dropped in batches, so the count is a sawtooth. Its later peaks must be no higher.
    assert 0 < max(kept[1000:]) <= 1.3 * max(kept[:1000])


@pytest.mark.parametrize("indent", ["", "    "], ids=["top level", "in one class"])
@pytest.mark.parametrize("question", [diagnostics, document_symbols, partial(quick_fixes, start=0, end=1)])
def test_a_question_about_a_whole_file_gives_way_between_chunks(tmp_path, question, indent):
    body = "".join(f"{indent}def f{n}(a): return a\n" for n in range(200))
    project = Project([tmp_path], None)
    source = project.open(tmp_path / "main.py", "class A:\n" * bool(indent) + body)
    analysis, checks = Analysis(project, NoOracle()), itertools.count()
    analysis.begin(Deadline(None, lambda: next(checks) >= 20))
    with pytest.raises(Interrupted):
        question(analysis, source)
    assert 0 < sum(chunk.is_parsed for chunk in source.tree.body[0].nested or source.tree.body) <= 20


def test_a_search_for_references_gives_way_between_files(tmp_path, monkeypatch):
    for number in range(200):
        (tmp_path / f"module{number}.py").write_text("other = 1\n")
    project, read = Project([tmp_path], None), []
    source, analysis = project.open(tmp_path / "main.py", "name = 1\n"), Analysis(project, NoOracle())
    monkeypatch.setattr(project, "text_of", read.append)
    analysis.begin(Deadline(None, lambda: len(read) >= 20))
    with pytest.raises(Interrupted):
        references(analysis, source, 0)
    assert len(read) == 20


def test_opening_a_folder_of_5000_files_reads_only_what_is_imported(tmp_path, monkeypatch):
    for package in range(50):
        (tmp_path / f"package{package}").mkdir()
        for module in range(100):
            (tmp_path / f"package{package}" / f"module{module}.py").write_text("def name(): return ''\n")
    read, read_source = [], project_module.read_source
    monkeypatch.setattr(project_module, "read_source", lambda path: read.append(path) or read_source(path))
    with Session(tmp_path, Settings(interpreter=sys.executable, live=False)) as session:
        text = "from package7.module7 import name\nword = name()\nword.upper()\n"
        source = session.set_text(tmp_path / "main.py", text)
        assert read == []
        session.analysis.begin(Deadline())
        assert "word: str" in hover(session.analysis, source, text.index("word")).markdown
        assert "upper" in {
            each.label for each in completions(session.analysis, source, text.index("upper")).items
        }
        assert session.diagnostics(source) == []
    own = [path.relative_to(tmp_path) for path in read if path.is_relative_to(tmp_path)]
    assert own == [Path("package7", "module7.py")]


def test_many_union_arguments_do_not_multiply_the_overloads_tried(tmp_path, monkeypatch):
    names = [f"a{number}" for number in range(30)]
    formals = ", ".join(f"{each}: int" for each in names)
    (tmp_path / "main.py").write_text(
        "from typing import overload\n"
        f"@overload\ndef connect(text: str, {formals}) -> str: ...\n"
        f"@overload\ndef connect(text: bytes, {formals}) -> bytes: ...\n"
        f"def connect(text, *rest): return text\n"
        f"def use(maybe: int | None): found = connect('', {', '.join(['maybe'] * 30)})\n"
    )
    attempt, tried = declared.attempt, itertools.count(1)

    def counted(*given, **named):
        assert next(tried) < 500
        return attempt(*given, **named)

    monkeypatch.setattr(declared, "attempt", counted)
    with Session(tmp_path, trusted=False) as session:
        session.analysis.begin(Deadline())
        source = session.project.source(tmp_path / "main.py")
        assert hover(session.analysis, source, source.tree.text.index("found"))
    assert next(tried) > 2


def test_a_first_edit_and_a_save_rerun_no_other_function(live_editor, monkeypatch):
    typist = Typist(
        live_editor, live_editor.oracle, program(8).replace("numpy as np", "torch as np"), monkeypatch
    )
    assert typist.ask(diagnostics) == []
    typist.edit("apply(batch5)", "apply(batch5).T")
    assert typist.ask(diagnostics) == []
    assert "evaluate5" in typist.names_run()
    assert "evaluate4" not in typist.names_run()
    typist.ran.clear()
    typist.source.path.write_text(typist.source.tree.text)
    typist.project.refresh()
    typist.ask(diagnostics)
    typist.ran.clear()
    typist.project.notice([typist.source.path])
    assert typist.ask(diagnostics) == []
    assert typist.ran == []


def test_a_switch_of_dtype_is_seen_once_its_module_is_imported(live_editor, monkeypatch):
    text = "import torch\nimport os\nx = torch.zeros(2)\n"
    typist = Typist(live_editor, live_editor.oracle, text, monkeypatch)
    typist.source.path.with_name("doubles.py").write_text(
        "import torch\ntorch.set_default_dtype(torch.double)\n"
    )
    typist.project.refresh()
    assert typist.shown("x =").endswith("# float32[2]")
    typist.edit("import os", "import doubles")
    assert typist.shown("x =").endswith("# [2]")
    typist.edit("import doubles", "import os")
    assert typist.shown("x =").endswith("# float32[2]")


def test_a_method_is_looked_up_once_for_tensors_of_every_size(live_editor, monkeypatch):
    text = "import torch\n" + "".join(f"x{n} = (torch.rand({n}, 300) + 1).relu()\n" for n in range(200, 206))
    typist = Typist(live_editor, live_editor.oracle, text, monkeypatch)
    assert typist.shown("x205").endswith("float32[205, 300]")
    assert len({each for each in typist.asked if each.op == "attr" and each.parts[1] == "relu"}) == 1


def test_a_hover_runs_a_function_that_nothing_calls_only_once(live_editor, monkeypatch):
    text = "import torch\nWIDTH = 16\ndef main(rows: int = 2):\n    batch = torch.zeros(rows, WIDTH)\n"
    typist = Typist(live_editor, live_editor.oracle, text, monkeypatch)
    assert typist.ask(diagnostics) == []
    typist.asked.clear()
    assert typist.shown("batch").endswith("float32[rows, 16]")
    assert not any(each.op == "call" for each in typist.asked)
