"""Descriptions, documentation, public names and the index, through a real worker."""

import os
import shutil
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest

from livetype.engine.deadlines import Deadline
from livetype.project.environments import inspect_interpreter
from livetype.values.recipes import module
from support.environments import SETTLE, Recorder, make_environment, named

PACKAGE = {
    "frame/__init__.py": """
        from os.path import join
        from frame import compat, layers
        from frame.src.parts import Shape, hidden, local, made, odd
        def __getattr__(name):
            if name == "late":
                return len
            raise AttributeError(name)
        def __dir__():
            return [*globals(), "late", "listed_but_absent"]
    """,
    "lazy/__init__.py": """
        import importlib, sys, types
        class HubMixin:
            pass
        class Lazy(types.ModuleType):
            def __getattr__(self, name):
                if name != "Model":
                    raise AttributeError(name)
                return importlib.import_module("lazy._models").Model
            def __dir__(self):
                return ["Model"]
        sys.modules[__name__].__class__ = Lazy
    """,
    "lazy/_models.py": "from lazy import HubMixin\nclass Model(HubMixin): pass",
    "frame/aliases.py": "from frame.src.parts import DenseV2 as A",
    "frame/compat.py": "from frame.src.parts import DenseV2",
    "frame/layers/__init__.py": "from frame.src.parts import DenseV2 as Dense, relu",
    "frame/src/__init__.py": "",
    "frame/src/parts.py": '''
        import functools
        class Shape:
            pass
        class DenseV2:
            """A layer."""
            LIMIT = 3
            def __new__(cls, *args, **kwargs):
                return super().__new__(cls)
            def __init__(self, units: int, *, marker=object()):
                self.units = units
            @property
            def trap(self):
                """Never evaluated."""
                raise SystemExit
            @functools.cached_property
            def cached(self):
                raise SystemExit
            @classmethod
            def build(cls, size=2) -> "DenseV2":
                pass
        class _Special(DenseV2):
            pass
        class Odd:
            def __dir__(self):
                raise RuntimeError
        def relu(x, /, *rest, leak=0.0, **options):
            pass
        def make_local():
            class Local(Shape):
                pass
            return Local()
        hidden, local, odd = _Special(1), make_local(), Odd()
        odd.field = 1
        made = type("Made", (Shape,), {})()
    ''',
}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return make_environment(tmp_path_factory.mktemp("describe") / "env", PACKAGE)


@pytest.fixture(scope="module")
def oracle(python, tmp_path_factory):
    with Recorder(python, tmp_path_factory.mktemp("cache"), rehearsal=False) as oracle:
        yield oracle


@pytest.mark.parametrize(
    ("name", "kind", "public"),
    [
        ("frame.Shape", "class", "frame.Shape"),
        ("frame.compat.DenseV2", "class", "frame.layers.Dense"),
        ("frame.hidden", "instance", "frame.layers.Dense"),
        ("frame.local", "instance", "frame.Shape"),
        ("frame.made", "instance", "frame.src.parts.Made"),
        ("frame.layers.relu", "function", "builtins.function"),
        ("io.StringIO", "class", "io.StringIO"),
        ("concurrent.futures.Future", "class", "concurrent.futures.Future"),
    ],
)
def test_kinds_and_public_names(oracle, name, kind, public):
    fact = oracle.look_up(name)
    assert (fact.kind, fact.cls.public) == (kind, public)


def test_a_lazy_package_names_its_class_and_not_a_mixin(oracle):
    assert oracle.look_up("lazy.Model").cls.public == "lazy.Model"


def test_a_public_name_does_not_depend_on_earlier_imports(python, tmp_path):
    with Recorder(python, tmp_path) as oracle:
        assert oracle.value(module("frame.aliases"), SETTLE).kind == "module"
        assert oracle.look_up("frame.aliases.A").cls.public == "frame.layers.Dense"


@pytest.mark.parametrize("name", ["frame.hidden", "frame.local", "frame.layers.relu", "sys.flags"])
def test_the_recipe_of_a_class_and_of_each_base_reaches_it(oracle, name):
    cls = oracle.look_up(name).cls
    for each in (cls, *cls.bases):
        assert oracle.value(each.recipe, SETTLE).cls.qualname == each.qualname


def test_members_of_a_module_include_what_is_not_loaded(oracle):
    members = oracle.members(module("frame"), SETTLE)
    assert [members.get(name) for name in ("late", "aliases", "Shape", "listed_but_absent")] == [
        "function",
        "module",
        "class",
        None,
    ]


def test_members_of_an_instance_evaluate_no_property(oracle):
    members = oracle.members(named("frame.hidden"), SETTLE)
    kinds = {
        "units": "variable",
        "trap": "property",
        "cached": "property",
        "build": "method",
        "LIMIT": "constant",
    }
    assert {name: kind for name, kind in members.items() if not name.startswith("_")} == kinds
    assert "field" in oracle.members(named("frame.odd"), SETTLE)


def test_documentation(oracle):
    def about(name):
        return oracle.documentation(named(f"frame.layers.{name}"), SETTLE)

    dense = about("Dense")
    assert dense.docstring == "A layer."
    assert Path(dense.path).read_text().splitlines()[dense.line - 1] == "class DenseV2:"
    assert [(each.name, each.annotation, each.default) for each in dense.signature.parameters] == [
        ("units", "int", None),
        ("marker", "", "..."),
    ]
    assert [each.kind for each in about("relu").signature.parameters] == [
        "positional",
        "star",
        "keyword",
        "double-star",
    ]
    assert about("Dense.build").signature.returns == "DenseV2"
    assert about("Dense.trap").docstring == "Never evaluated."


def test_the_index_lists_public_names_shortest_first(oracle):
    entries = {entry.path: entry for entry in oracle.index("frame", SETTLE)}
    assert [path.count(".") for path in entries] == sorted(path.count(".") for path in entries)
    assert {"frame.Shape", "frame.layers", "frame.aliases"} <= entries.keys()
    assert not {"frame.join", "frame.compat.DenseV2", "frame.src.parts"} & entries.keys()
    assert entries["frame.layers.Dense"].defined_as == "frame.src.parts:DenseV2"
    assert entries["frame.layers.relu"].signature == "(x, /, *rest, leak=0.0, **options)"
    assert oracle.index("absent", SETTLE).reason == "missing"


@pytest.mark.skipif(find_spec("numpy") is None, reason="needs NumPy")
def test_numpy(tmp_path):
    with Recorder(sys.executable, tmp_path) as oracle:
        assert oracle.look_up("numpy.random.Generator").cls.public == "numpy.random.Generator"
        assert oracle.members(module("numpy"), SETTLE)["fft"] == "module"
        assert "numpy.linalg.inv" in {entry.path for entry in oracle.index("numpy", SETTLE)}
        assert oracle.version("numpy") == version("numpy")


@pytest.mark.skipif(find_spec("transformers") is None, reason="needs transformers")
def test_a_class_with_many_bases_in_a_lazy_package_of_thousands_of_names(tmp_path):
    with Recorder(sys.executable, tmp_path) as oracle:
        assert oracle.look_up("transformers.GPT2LMHeadModel").cls.public == "transformers.GPT2LMHeadModel"


@pytest.mark.skipif(find_spec("tensorflow") is None, reason="needs TensorFlow")
def test_tensorflow_and_keras_go_by_their_official_names(tmp_path):
    with Recorder(sys.executable, tmp_path) as oracle:
        oracle.index("tensorflow", Deadline(until=0))  # It loads meanwhile, in a worker of its own.
        for alias, public in [
            ("tensorflow.compat.v1.Tensor", "tensorflow.Tensor"),
            ("tensorflow.compat.v2.data.Dataset", "tensorflow.data.Dataset"),
            ("tensorflow.keras.layers.Dense", "keras.layers.Dense"),
            ("tensorflow.keras.layers.Convolution2D", "keras.layers.Conv2D"),
        ]:
            assert oracle.look_up(alias).cls.public == public
        paths = {entry.path for entry in oracle.index("tensorflow", SETTLE)}
    assert {"tensorflow.nn.relu", "tensorflow.data.Dataset", "tensorflow.keras"} <= paths
    assert not any(".compat." in path for path in paths)


@pytest.mark.parametrize("minor", [9, 10, 12, 13, 14])
def test_other_pythons(minor, tmp_path):
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    candidates = [*versions.glob(f"3.{minor}.*/bin/python"), shutil.which(f"python3.{minor}")]
    base = next((each for each in candidates if each and inspect_interpreter(each)), None)
    if base is None:
        pytest.skip(f"No Python 3.{minor}")
    with Recorder(make_environment(tmp_path / "env", PACKAGE, base), tmp_path / "cache") as oracle:
        assert oracle.look_up("frame.hidden").cls.public == "frame.layers.Dense"
        assert oracle.documentation(named("frame.layers.Dense"), SETTLE).docstring == "A layer."
        assert oracle.look_up("this").reason == "refused"
        assert "frame.Shape" in {entry.path for entry in oracle.index("frame", SETTLE)}
        assert oracle.notices == []
