"""A frame keeps its columns however many steps made it."""

import pytest

from livetype.ide.diagnostics.reporting import diagnostics
from support.editor import editor_with_workers


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("pipelines"))


def test_columns_outlast_the_longest_recipe(editor):
    steps = "df = df[df['units'] > 0].sort_values('units').reset_index(drop=True)\n" * 150
    code = f"import pandas as pd\ndf = pd.DataFrame({{'units': [1.0]}})\n{steps}df['unit']\n"
    assert [each.message for each in editor.ask(diagnostics, code)] == [
        "no column 'unit'; did you mean 'units'?"
    ]
