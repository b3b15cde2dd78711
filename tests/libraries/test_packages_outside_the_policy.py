"""A package that is never rehearsed still gives its description, its source and its docstrings."""

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.display.variables import variable_types
from livetype.ide.session import Session
from livetype.project.settings import Settings
from support.environments import make_environment

PACKAGES = {
    "relay.py": "class LocalProxy:\n    def __getattr__(self, name): raise RuntimeError('no request')",
    "shop/__init__.py": '''
        from relay import LocalProxy

        class Request:
            def __init__(self):
                self.path = "/"

        class Field:
            pass

        class Model:
            pass

        request: Request = LocalProxy()

        def from_source():
            return Request()

        def from_docstring(key):
            """Look one up.

            Returns
            -------
            Request
            """
            return globals()[key]

        globals()["made_on_import"] = 1.5
    ''',
}
PROGRAM = """
import shop

class Item(shop.Model):
    title = shop.Field()

behind_proxy = shop.request.path
from_source = shop.from_source()
from_docstring = shop.from_docstring(input())
described = shop.made_on_import
replaced = Item().title
"""


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    python, root = make_environment(folder / "env", PACKAGES), folder / "workspace"
    root.mkdir()
    with Session(root, Settings(interpreter=str(python)), cache_folder=folder / "cache") as session:
        source = session.set_text(root / "main.py", PROGRAM)
        session.analysis.begin(Deadline())
        return {each.name: each for each in variable_types(session.analysis, source)}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("behind_proxy", "str"),
        ("from_source", "shop.Request"),
        ("from_docstring", "shop.Request"),
        ("described", "float"),
        ("replaced", "Unknown"),
    ],
)
def test_type(variables, name, expected):
    assert variables[name].type == expected


def test_only_the_docstring_is_a_guess(variables):
    assert [name for name, each in variables.items() if "guessed" in each.note] == ["from_docstring"]
