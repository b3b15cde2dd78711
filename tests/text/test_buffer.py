"""Lines, columns and edits."""

import random

import pytest

from livetype.text.buffer import Buffer
from livetype.text.changes import common_ends


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)])
def test_columns_count_code_units(encoding, column):
    buffer = Buffer("first\r\né😀.x\n")
    assert buffer.offset(1, column, encoding) == buffer.text.index("x")
    assert buffer.position(buffer.text.index("x"), encoding) == (1, column)


def test_only_cr_and_lf_end_a_line():
    buffer = Buffer("a\fb\u2028c\x85\ud800\rd\r\ne\n")
    assert [buffer.offset(line, 0) for line in range(4)] == [0, 8, 11, 13]
    assert buffer.position(7, "utf-8") == (0, 12)


def test_out_of_range_is_clamped():
    buffer = Buffer("a😀\r\ndef")
    assert [buffer.offset(*at) for at in [(0, 99), (0, 2), (0, -1), (9, 0), (-1, 5)]] == [2, 1, 0, 7, 0]
    assert [buffer.position(at) for at in (-5, 3, 99)] == [(0, 0), (0, 3), (1, 3)]
    buffer.replace(50, 2, "!")
    assert buffer.text == "a😀\r\ndef!"


def test_edits_keep_the_lines_of_a_fresh_buffer():
    chance = random.Random(1)
    buffer = Buffer()
    for _ in range(3000):
        old = buffer.text
        start = chance.randint(0, len(old))
        end = min(len(old), start + chance.choice([0, 1, 2, 8]))
        new = "".join(chance.choices("a\r\n", k=chance.randint(0, 3)))
        buffer.replace(start, end, new)
        fresh = Buffer(old[:start] + new + old[end:])
        assert buffer.text == fresh.text
        everywhere = range(len(fresh.text) + 1)
        assert [buffer.position(at) for at in everywhere] == [fresh.position(at) for at in everywhere]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("abcd", "abXd", (2, 1)),
        ("aaa", "aaaa", (3, 0)),
        ("", "a", (0, 0)),
        ("ab", "ab", (2, 0)),
        ("xab", "ab", (0, 2)),
    ],
)
def test_common_ends_never_overlap(old, new, expected):
    assert common_ends(old, new) == expected
