"""A framework is loaded for the files that import it, and not for a script that only calls them."""

from livetype.engine.deadlines import Deadline
from livetype.ide.display.variables import variable_types
from livetype.live.oracle import NoOracle
from livetype.queries.analysis import Analysis
from support.editor import Editor

PROJECT = """
import torch
def scale(x):
    y = x * 2
    return y
#- score.py
import tensorflow as tf
import torch
from main import scale
images = tf.zeros([2, 3])
scale(torch.ones(2))
"""


class Listening(NoOracle):
    def __init__(self):
        self.packages = set()

    def value(self, recipe, deadline):
        self.packages |= recipe.packages
        return super().value(recipe, deadline)


class Live:
    """Stands for a worker, which `NoOracle` does not."""

    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


def test_tensorflow_is_loaded_only_once_its_script_is_asked_about(tmp_path):
    editor, heard = Editor(tmp_path), Listening()
    editor.analysis = Analysis(editor.project, Live(heard))
    editor.ask(variable_types, PROJECT)
    assert "torch" in heard.packages and "tensorflow" not in heard.packages
    editor.analysis.begin(Deadline())
    variable_types(editor.analysis, editor.project.source(tmp_path / "score.py"))
    assert "tensorflow" in heard.packages
