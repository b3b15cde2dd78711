"""What lies elsewhere in a file can excuse a finding, and an edit there takes effect at once."""

import pytest

from livetype.engine.deadlines import Deadline
from support.editor import Editor

CASES = [
    (
        "import nowhere_at_all\n",
        "missing-import",
        "import sys\nif sys.platform != 'other':\n    raise ImportError\n"
        "import nowhere_at_all\ndef f():\n    import nor_this\n",
    ),
    (
        "import nowhere_at_all\n",
        "missing-import",
        "import sys\nsys.path.append('x')\nimport nowhere_at_all\n",
    ),
    (
        "import nowhere_at_all\n",
        "missing-import",
        "import typing\nif typing.TYPE_CHECKING:\n    import nowhere_at_all\n",
    ),
    ("def f(x): pass\nf()\n", "call-arguments", "def f(x): pass\nf.__defaults__ = (1,)\nf()\n"),
    ("from other import absent\n", "missing-attribute", "from other import present\n"),
]


@pytest.mark.parametrize(("flagged", "code", "excused"), CASES)
def test_an_edit_excuses_a_finding_and_its_undoing_brings_it_back(tmp_path, flagged, code, excused):
    editor = Editor(tmp_path)
    source = editor.load(flagged + "#- other.py\npresent = 1\n")
    for text, expected in [(flagged, [code]), (excused, []), (flagged, [code])]:
        editor.project.change(source.path, text)
        editor.analysis.begin(Deadline())
        assert [each.code for each in editor.analysis.findings(source)] == expected
