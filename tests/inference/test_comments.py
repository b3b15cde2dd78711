"""Comments change no answer, whatever they mention."""

import dataclasses
import random
import re
from pathlib import Path

import pytest

from support.pages import Reader, read_page

CASES = [case for page in sorted(Path(__file__).with_name("pages").glob("*.md")) for case in read_page(page)]
FORMS = ("self.{} = 2", "never use exec({})", "{}(1)", "global {}", "{}.append(b'')", "setattr({}, x, 1)")


def sprinkled(text, chance):
    """A comment ends each line that has none and is not within a string."""
    names = re.findall(r"[^\W\d]\w*", text)
    lines, is_in_string = [], False
    for line in text.split("\n"):
        is_in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        is_free = not is_in_string and "#" not in line and not line.endswith("\\")
        lines.append(f"{line}  # {chance.choice(FORMS).format(chance.choice(names))}" if is_free else line)
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(2))
def test_the_pages_hold_with_comments_sprinkled_over_them(tmp_path, seed):
    chance, reader = random.Random(seed), Reader(tmp_path / "project")
    for case in chance.sample([each for each in CASES if each.version == CASES[0].version], 40):
        text = sprinkled(case.text, chance)
        assert list(reader.problems(dataclasses.replace(case, text=text))) == [], text


def test_a_comment_on_the_def_line_does_not_hide_the_signature_comment(tmp_path):
    text = "def f(a):  # noqa\n    # type: (bytes) -> None\n    reveal_type(a)  # is: bytes\n"
    assert list(Reader(tmp_path / "project").problems(dataclasses.replace(CASES[0], text=text))) == []
