"""Other workspace files run only when they are needed."""

import time

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.display.hover import hover
from livetype.program.runs import modules
from livetype.program.runs.module_runs import ModuleRun
from livetype.program.runs.registries import MOST_FILLERS_RUN
from support.editor import Editor

FILES = """
import pkg
found = pkg.wanted
#- pkg/__init__.py
from pkg.first import *
from pkg.second import *
#- pkg/first.py
wanted = 1.5
#- pkg/second.py
def mention(): return wanted
"""


@pytest.fixture
def editor(tmp_path):
    editor = Editor(tmp_path)
    editor.load(FILES)
    return editor


@pytest.fixture
def ran(monkeypatch):
    """The module and the first line of each top-level chunk that is checked."""
    chunks, check = [], ModuleRun._check

    def counted(self, chunk, **options):
        chunks.append((self.tree.owner.name, chunk.defines or chunk.text.splitlines()[0]))
        return check(self, chunk, **options)

    monkeypatch.setattr(ModuleRun, "_check", counted)
    return chunks


def found(editor, deadline=None):
    editor.analysis.begin(deadline or Deadline())
    target = editor.source.tree.body[1].statements[0].targets[0]
    return editor.analysis.summary(editor.analysis.value_of(target)).type


def test_a_star_import_runs_only_the_module_that_binds_the_name(editor, ran):
    assert found(editor) == "float"
    assert {module for module, _ in ran} == {"main", "pkg", "pkg.first"}


def test_an_edit_leaves_the_modules_that_never_read_it_alone(editor, ran):
    found(editor)
    ran.clear()
    editor.project.change(editor.source.path, editor.source.tree.text + "more = 1\n")
    assert found(editor, Deadline(time.monotonic() + 60)) == "float"
    assert ran == [("main", "more = 1")]


def test_a_module_that_comes_to_bind_the_name_is_noticed(editor):
    found(editor)
    editor.project.open(editor.root / "pkg/second.py", "wanted = 'text'\n")
    assert found(editor) == "str"


def test_a_parameter_gets_its_class_without_a_run_of_its_callers(tmp_path, ran):
    editor = Editor(tmp_path)
    source = editor.load(
        """
        #- pkg/tools.py
        def scale(factor$0): pass
        #- pkg/__init__.py
        #- pkg/namesake.py
        def scale(factor): pass
        #- script.py
        from pkg.tools import scale
        scale(1.5)
        #- other/unrelated.py
        scale("text")
        """
    )
    (factor,) = source.tree.body[0].statements[0].args.args
    assert editor.analysis.summary(editor.analysis.value_of(factor)).type == "float"
    assert {module for module, _ in ran} == {"pkg.tools"}


def test_scripts_that_fit_other_models_are_not_run(tmp_path, ran):
    script = "#- use_{0}.py\nimport pkg\ndef main(): pkg.{1}().fit({2})\nmain()\n"
    scripts = [("ridge", "Ridge", 1.5), ("tree", "Tree", 1), ("forest", "Tree", 2)]
    editor = Editor(tmp_path)
    source = editor.load(
        "#- pkg/linear.py\nimport numpy\nclass Ridge:\n    def fit(self, rows$0): super(Ridge, self)\n"
        "#- pkg/__init__.py\nfrom pkg.linear import Ridge\nclass Tree:\n    def fit(self, rows): pass\n"
        + "".join(script.format(*each) for each in scripts)
    )
    _, rows = source.tree.body[1].statements[0].body[0].statements[0].args.args
    assert editor.analysis.summary(editor.analysis.value_of(rows)).type == "float"
    assert {module for module, _ in ran} == {"pkg", "pkg.linear", "use_ridge"}


def registry_of(count, reader):
    filler = "from registry import add\n@add\nclass Kind{0}: ...\n"
    files = {
        "registry": "KINDS = {}\ndef add(cls):\n    KINDS[cls.__name__] = cls\n    return cls\n",
        **{f"link{each}": f"import link{each + 1}\n" for each in range(420)},
        "link420": "".join(f"import kind{each}\n" for each in range(count)),
        **{f"kind{each}": filler.format(each) for each in range(count)},
    }
    main = f"import link0\nfrom registry import KINDS\n{reader}\n"
    return main + "".join(f"#- {name}.py\n{text}" for name, text in files.items())


def test_a_registry_holds_what_modules_add_at_any_depth(editor):
    shown = editor.ask(hover, registry_of(45, "fo$0und = KINDS['Kind44']()"))
    assert shown.markdown.split("\n")[1].endswith("Kind44")


def test_a_question_in_a_hurry_leaves_a_registry_open_until_a_patient_one_comes(editor, monkeypatch):
    monkeypatch.setattr(modules, "SECONDS_FOR_FILLERS", 0)
    editor.load(registry_of(3, "fo$0und = KINDS['Kind2']()"))

    def shown(deadline):
        editor.analysis.begin(deadline)
        return "Kind2" in hover(
            editor.analysis, editor.source, editor.offset
        ).markdown, editor.analysis.pending

    assert shown(Deadline(0.0)) == shown(Deadline(0.0)) == (False, True)
    assert shown(Deadline()) == shown(Deadline(0.0)) == (True, False)


def test_a_registry_with_too_many_fillers_to_run_is_not_taken_for_empty(editor):
    fixture = registry_of(MOST_FILLERS_RUN + 1, "fo$0und = 1 if 'Kind3' in KINDS else b''\nKINDS['Kind3']")
    assert "int" in editor.ask(hover, fixture).markdown.split("\n")[1]
    assert not editor.analysis.findings(editor.source)
