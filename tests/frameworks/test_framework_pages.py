"""Each block is analysed with real workers, and is also run under its real framework.

tests/inference/pages/README.md describes the notation. Here, classes are named without their packages.
"""

import re
import sys
from pathlib import Path

import pytest

from livetype.live.pool import LiveOracle
from livetype.queries.analysis import Analysis
from support.pages import Reader, execute, read_page

CASES = [case for page in sorted(Path(__file__).with_name("pages").glob("*.md")) for case in read_page(page)]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


class LiveReader(Reader):
    def __init__(self, root):
        super().__init__(root)
        self.oracle = LiveOracle(
            self.project.interpreter, workspace_roots=[root], cache_folder=root.parent / "facts"
        )
        self.analysis = Analysis(self.project, self.oracle)

    def type_of(self, node):
        return re.sub(r"\b(?:\w+\.)+(?=\w)", "", super().type_of(node))


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    reader = LiveReader(tmp_path_factory.mktemp("read") / "project")
    yield reader
    reader.oracle.close()


@each_case
def test_the_analysis_agrees(case, reader):
    assert "\n".join(reader.problems(case)) == ""


@each_case
def test_the_framework_agrees(case, tmp_path):
    assert "\n".join(execute([case], sys.executable, tmp_path)[case]) == ""
