"""Each block of each page is analysed, and is also run, so that CPython checks the expectation itself."""

import dataclasses
import functools
from pathlib import Path

import pytest

from support.pages import Reader, execute, python_for, read_page

PAGES = sorted(Path(__file__).with_name("pages").glob("*.md"))
CASES = [case for page in PAGES for case in read_page(page)]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@pytest.fixture(scope="module")
def reader_for(tmp_path_factory):
    return functools.cache(lambda version: Reader(tmp_path_factory.mktemp("read") / "project", version))


@pytest.fixture(scope="module")
def runs_under(tmp_path_factory):
    @functools.cache
    def run(version):
        python, cases = python_for(version), [case for case in CASES if case.version == version]
        return python and execute(cases, python, tmp_path_factory.mktemp("run"))

    return run


@each_case
def test_the_analysis_agrees(case, reader_for):
    assert list(reader_for(case.version).problems(case)) == []


@each_case
def test_cpython_agrees(case, runs_under):
    runs = runs_under(case.version)
    if runs is None:
        pytest.skip("no interpreter is new enough")
    assert runs[case] == []


WRONG = """
def half(n):  # is: (n: str) -> int
    return n / 2
x = [half(1)]  # is: list[int]
x.append  # offers: nothing
y = 1  # holds: 2
if False:
    reveal_type(x)  # is: list[float]
"""


def test_wrong_expectations_fail_both_checks(reader_for, tmp_path):
    case = dataclasses.replace(CASES[0], text=WRONG)
    assert len(list(reader_for(case.version).problems(case))) == 4
    assert len(execute([case], python_for(case.version), tmp_path)[case]) == 5


def test_a_long_display_keeps_the_class_of_a_late_item(reader_for):
    numbers = ", ".join(["1"] * 300)
    entries = ", ".join(f"{key}: 1" for key in range(300))
    text = f"a = [{numbers}, None]  # is: list[int | None]\n"
    text += f"b = {{{entries}, 300: 's'}}  # is: dict[int, int | str]\n"
    case = dataclasses.replace(CASES[0], text=text)
    assert list(reader_for(case.version).problems(case)) == []
