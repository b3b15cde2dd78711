"""The editor's questions about installed libraries, answered by a real worker."""

from livetype.ide.completion.lists import completions, resolve_completion
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.hints import inlay_hints
from livetype.ide.display.hover import hover
from livetype.ide.display.signature_help import signature_help
from livetype.ide.display.variables import variable_types
from livetype.ide.imports.auto_import import prepare
from support.editor import edited

NUMPY = "import numpy as np\n"
MODEL = "import torch\nfrom torch import nn\nmodel = nn.Linear(3, 10)\n"


def card(editor, fixture, **options):
    return editor.ask(hover, fixture, **options).markdown.split("\n")


def labels(editor, fixture, **options):
    return {item.label for item in editor.ask(completions, fixture, **options).items}


def test_a_tensor(live_editor):
    lines = card(live_editor, MODEL + "log$0its = model(torch.zeros(4, 3))")
    assert lines[:3] == ["```python", "logits: torch.Tensor  # float32[4, 10]", "```"]
    assert "observed in torch 2." in lines[3]


def test_a_model(live_editor):
    assert "40 parameters" in card(live_editor, MODEL + "mod$0el")[3]
    assert card(live_editor, MODEL + "mod$0el(torch.zeros(4, 3))")[2].endswith("# float32[4, 10]")
    assert live_editor.ask(signature_help, MODEL + "model($0").signatures[0].label.startswith("forward(input")


def test_call_sites_that_differ(live_editor):
    found = live_editor.ask(variable_types, NUMPY + "def f(x): ...\nf(np.ones((2, 3)))\nf(np.ones(5))")
    assert [each.headline for each in found] == ["x: np.ndarray  # float64[2, 3] or float64[5]"]


def test_an_element_type(live_editor):
    code = "import livetype, torch\nrows = []\nlivetype.set_element_type(rows, torch.float32, (3,))\nro$0ws"
    assert card(live_editor, code)[1].endswith("# of float32[3]")


def test_shape_hints_and_errors(live_editor):
    source = live_editor.load(NUMPY + "def f(x):\n    y = x.T\n    return y @ y\nf(np.ones((2, 3)))\n")
    hints = inlay_hints(live_editor.analysis, source, 0, len(source.tree.text), companion=True)
    assert [hint.label for hint in hints] == [": float64[2, 3]", ": float64[3, 2]"]
    assert [each.code for each in diagnostics(live_editor.analysis, source, companion=True)] == [
        "shape-mismatch"
    ]


def test_a_companion_keeps_shapes_and_undeclared_members(live_editor):
    lines = card(live_editor, NUMPY + "np.ones((2, 3)).su$0m(axis=0)", companion=True)
    assert lines[1] == "def sum(...) -> np.ndarray  # float64[3]"
    assert len(lines) == 4
    frame = "import pandas as pd\nframe = pd.DataFrame({'price': [1.0]})\n"
    found = labels(live_editor, frame + "frame.$0", companion=True)
    assert "price" in found
    assert "head" not in found
    assert labels(live_editor, frame + "frame[['$0']]", companion=True) == {"price"}


def test_compiled_modules(live_editor):
    assert "fromstring" in labels(live_editor, "from lxml.etree import $0")
    found = live_editor.ask(signature_help, "from scipy.linalg import blas\nblas.dgemm(1.0, $0")
    signature = found.signatures[found.active]
    assert signature.label[slice(*signature.parameters[signature.active_parameter])] == "a"


def test_auto_import_from_an_imported_package(live_editor):
    source = live_editor.load(NUMPY + "default_r$0")
    prepare(live_editor.analysis, source)
    (item,) = completions(live_editor.analysis, source, live_editor.offset).items[:1]
    assert edited(source.tree.text, item.edits) == NUMPY + "from numpy.random import default_rng\ndefault_r"
    resolved = resolve_completion(live_editor.analysis, source, live_editor.offset, item.label, item.module)
    assert resolved.detail.startswith("def default_rng(")
    assert "default_rng" not in labels(live_editor, "default_r$0")


def test_typing_and_browsing_import_nothing(live_editor, monkeypatch):
    asked = []
    for question in ("value", "members", "documentation", "index"):
        real = getattr(live_editor.oracle, question)
        monkeypatch.setattr(
            live_editor.oracle, question, lambda *each, real=real: asked.append(each) or real(*each)
        )
    assert "h5py" in labels(live_editor, "import h5py$0")
    assert live_editor.ask(resolve_completion, "import $0", "h5py").detail == "module h5py"
    assert live_editor.ask(resolve_completion, "x = $0", "nx", "networkx").detail == "import networkx as nx"
    assert asked == []
