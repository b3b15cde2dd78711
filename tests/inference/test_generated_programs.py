"""Whatever class a variable has in a real run is among those inferred for it."""

import pytest

from livetype.engine.deadlines import Deadline
from livetype.values.kinds import Instance, has_unknown, options
from support.pages import Case, Reader
from support.programs import generate, real_classes

PROGRAMS = 60
RUNS = 12


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("generated") / "project")


def compare(reader, seed):
    """For each assignment that ran: its text, the real classes, and the inferred ones if all are known."""
    text = generate(seed)
    reader.load(Case(str(seed), text))
    statements = reader.statements("main.py")
    for line, real in real_classes(text, RUNS).items():
        reader.analysis.begin(Deadline())
        value = reader.analysis.value_of(statements[line].targets[0])
        inferred = {each.cls.name for each in options(value) if isinstance(each, Instance)}
        yield f"seed {seed}, line {line}", real, None if has_unknown(value) else inferred


def test_each_real_class_is_among_those_inferred(reader):
    rows = [row for seed in range(PROGRAMS) for row in compare(reader, seed)]
    known = [(place, real, inferred) for place, real, inferred in rows if inferred is not None]
    assert [row for row in known if not row[1] <= row[2]] == []
    # Neither Unknown nor a union of everything may be what passes the test.
    assert len(known) > 0.95 * len(rows) > PROGRAMS
    assert sum(real == inferred for _, real, inferred in known) > 0.6 * len(known)
