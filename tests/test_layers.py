"""A layer imports only those before it, and the worker imports only the standard library and `algebra`."""

import ast
import re
import sys
from collections import Counter
from pathlib import Path

import networkx
import pytest

from livetype.interp.hooks import Plugin
from livetype.plugins import conventions
from livetype.plugins.registry import Registry

ROOT = Path(__file__).parent.parent
FOLDERS = (ROOT / "analysis", ROOT / "server")
INTERNAL = (
    "algebra",
    "text",
    "syntax",
    "values",
    "engine",
    "worker",
    "recorder",
    "live",
    "project",
    "recordings",
    "index",
    "types",
    "flow",
    "interp",
    "plugins",
    "program",
    "checks",
    "queries",
    "ide",
    "resolving",
)
LAYERS = (*INTERNAL, "public API", "livetype_server")
INFERENCE = LAYERS[LAYERS.index("index") : LAYERS.index("resolving")]  # They meet the worker through `live`.
PROTOCOL_PACKAGES = {"pygls", "lsprotocol"}
# These work on the user's libraries, so they may import them once they are called upon.
LIBRARY_USERS = "livetype.worker.libraries."
LIBRARIES = {
    *(
        "django",
        "duckdb",
        "einops",
        "flask",
        "flax",
        "jax",
        "jaxtyping",
        "keras",
        "numpy",
        "omegaconf",
        "pandas",
    ),
    *("polars", "pyarrow", "pydantic", "scipy", "sklearn", "sqlalchemy", "tensorflow", "torch", "tqdm"),
    *("attrs", "transformers", "xarray"),
}

# Plugins declare these, but the core uses them as Python, dtypes or docstrings do, or as many libraries do.
COMMON_WORDS = {
    "",
    "call",
    "double",
    "eval",
    "float",
    "half",
    "inplace",
    "ndarray",
    "resize",
    "set_",
    "to",
    "type",
}

MODULES = {
    ".".join(path.relative_to(folder).with_suffix("").parts): path
    for folder in FOLDERS
    for path in sorted(folder.rglob("*.py"))
}


def layer_of(module):
    top, second, *_ = *module.split("."), ""
    if top == "livetype":
        return second if second in INTERNAL else "public API"
    return top if top == "livetype_server" else None


def imports(module, code):
    """Each name that the code imports, in full, and whether that happens when the module is loaded."""
    stack = [(ast.parse(code), True)]
    while stack:
        node, is_eager = stack.pop()
        if isinstance(node, ast.Import):
            yield from ((alias.name, is_eager) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*(module.split(".")[: -node.level] if node.level else []), *filter(None, [node.module])]
            yield from ((".".join([*base, alias.name]), is_eager) for alias in node.names)
        is_for_typing = isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test)
        is_eager = is_eager and not is_for_typing and not isinstance(node, ast.FunctionDef)
        stack += ((child, is_eager) for child in ast.iter_child_nodes(node))


def is_allowed(module, name, is_eager):
    own, other, top = layer_of(module), layer_of(name), name.partition(".")[0]
    if own == "algebra":
        return other == "algebra" or top in sys.stdlib_module_names
    if own == "worker" and other == "algebra":
        return True
    if own == "recorder":
        return other in ("recorder", "worker") or top in sys.stdlib_module_names
    if own == "worker" and other is None:
        # A library's declaration is always loaded; the rest of its folder, only once the library is.
        is_declaration = module.count(".") == 3 or module.endswith(".__init__")
        is_deferred = not is_eager or not is_declaration
        return top in sys.stdlib_module_names or (module.startswith(LIBRARY_USERS) and is_deferred)
    if own == "worker":
        # The mechanism finds the libraries, and names none.
        return other == "worker" and (module.startswith(LIBRARY_USERS) or not name.startswith(LIBRARY_USERS))
    if other is None:
        return top not in PROTOCOL_PACKAGES or own == "livetype_server"
    if other == "worker" and own in INFERENCE:
        return False
    return LAYERS.index(other) <= LAYERS.index(own)


def forbidden(module, code):
    return [name for name, is_eager in imports(module, code) if not is_allowed(module, name, is_eager)]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_one_way(layer):
    members = {module: path for module, path in MODULES.items() if layer_of(module) == layer}
    assert members
    found = {module: forbidden(module, path.read_text(encoding="utf-8")) for module, path in members.items()}
    assert {module: names for module, names in found.items() if names} == {}


def test_every_folder_is_a_layer_that_says_it_is_internal_and_imports_nothing():
    packages = sorted((ROOT / "analysis" / "livetype").glob("*/__init__.py"))
    assert {path.parent.name for path in packages} == set(INTERNAL)
    for path in packages:
        tree = ast.parse(path.read_text(encoding="utf-8"))
        assert ast.get_docstring(tree).startswith("Internal.")
        assert len(tree.body) == 1


def test_what_the_users_interpreter_runs_is_written_for_python_3_9():
    for module, path in MODULES.items():
        if layer_of(module) in ("algebra", "worker", "recorder"):
            ast.parse(path.read_text(encoding="utf-8"), str(path), feature_version=(3, 9))


@pytest.mark.parametrize(
    ("module", "code"),
    [
        ("livetype.syntax.tree", "def f():\n    from livetype.queries import analysis"),
        ("livetype.syntax.tree", "from ..project import sources"),
        ("livetype.interp.calls", "from livetype import resolve"),
        ("livetype.ide.display.hover", "import lsprotocol.types"),
        ("livetype.types.generics", "from livetype.interp import heap"),
        ("livetype.interp.calls", "from livetype.plugins import torch"),
        ("livetype.index.facts", "from livetype.program import contexts"),
        ("livetype.recorder.sources", "from ..syntax import tree"),
        ("livetype.recorder.sources", "import gast"),
        ("livetype.algebra.formulas", "import gast"),
        ("livetype.algebra.formulas", "from livetype.worker import wire"),
        ("livetype.interp.calls", "from livetype.worker import wire"),
        ("livetype.worker.wire", "from livetype.values import facts"),
        ("livetype.worker.describe", "def f():\n    import numpy"),
        ("livetype.worker.rehearsal.service", "def f():\n    import numpy"),
        ("livetype.worker.rehearsal.steps", "from livetype.worker.libraries.pandas import frames"),
        ("livetype.worker.libraries.scipy", "import scipy"),
        ("livetype.worker.libraries.torch.__init__", "import torch"),
    ],
)
def test_the_rules_catch_a_wrong_import(module, code):
    assert len(forbidden(module, code)) == 1


def modules_imported_by(module):
    names = (name for name, _ in imports(module, MODULES[module].read_text(encoding="utf-8")))
    return {name if name in MODULES else name.rpartition(".")[0] for name in names} & MODULES.keys()


def test_no_import_circle_has_more_than_15_files():
    graph = networkx.DiGraph((module, other) for module in MODULES for other in modules_imported_by(module))
    largest = max(networkx.strongly_connected_components(graph), key=len)
    assert 1 < len(largest) <= 15, sorted(largest)


def libraries_named(code):
    """In strings that the code works with: a package's name, or a dotted name or a label in it."""
    strings = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))
    return {re.split("[.:]", each)[0] for each in strings if isinstance(each, str)} & LIBRARIES


def test_only_plugins_and_the_worker_name_a_library():
    core = {module: path for module, path in MODULES.items() if layer_of(module) not in ("plugins", "worker")}
    found = {module: libraries_named(path.read_text(encoding="utf-8")) for module, path in core.items()}
    assert {module: names for module, names in found.items() if names} == {}
    assert libraries_named('if label == "torch:Module" or name == "numpy": pass') == {"torch", "numpy"}


def vocabulary(value):
    if isinstance(value, str):
        return {value}
    return set().union(*map(vocabulary, value)) if isinstance(value, tuple | frozenset | dict) else set()


def library_words():
    """The names of members and classes that the plugins of third-party libraries declare."""
    plugins = [Registry().named(each) for each in LIBRARIES]
    fields = [name for name, default in vars(Plugin).items() if name[0] != "_" and not callable(default)]
    fields.remove("index_dtype")  # Every library spells dtypes alike.
    declared = [getattr(plugin, name) for plugin in plugins for name in fields]
    shared = (conventions.TENSOR_CLASSES, conventions.TRAINING_CALLS, conventions.MEMBER_ADDERS)
    return vocabulary((*declared, *shared)) - COMMON_WORDS


def test_the_core_spells_no_name_that_a_plugin_declares():
    words = library_words()
    assert words >= {"backward", "Conv", "register_buffer", "forward", "Tensor"}
    found = {
        (module, node.value)
        for module, path in MODULES.items()
        if layer_of(module) not in ("plugins", "worker")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in words
    }
    assert found == set()


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for module, path in MODULES.items())
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    # The public `livetype.Fact` was released under the name that the oracle's answers have too.
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == ["Fact"]
