import re
from pathlib import Path


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as in Debian 12, `re` loses its place after such a group. Write `(?>(?:...)*)`."""
    sources = [
        path for top in ("analysis", "server") for path in (Path(__file__).parents[1] / top).rglob("*.py")
    ]
    assert sources
    assert [path.name for path in sources if re.search(r"(?<!\\)\)[*+?]\+", path.read_text("utf-8"))] == []
