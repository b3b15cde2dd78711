"""A second start splits and parses no library file that the first one read, and gives the same trees."""

import os
import random
import subprocess
import sys
import time
from collections import Counter

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.display.hover import hover
from livetype.ide.session import Session
from livetype.live import cache
from livetype.project import digest_store, typeshed
from livetype.project.digest_store import DigestStore
from livetype.project.settings import Settings
from livetype.syntax import drafts, splits
from livetype.syntax.tree import Tree
from support.trees import chunks, mutate, snapshot, stdlib_text

CODE = "class A:\n    def f(self):\n        return f'{self!r:>{1}}', ...\n\nb = {**c, 1: 2j}\n"
MAIN = """\
import os, pathlib
import networkx
text = pathlib.Path(os.getcwd()).read_text().split()
graph = networkx.DiGraph().reverse()
print(text, graph, "a secret of the workspace")
"""


@pytest.fixture
def work(monkeypatch):
    """The texts that were parsed or split."""
    seen = []
    parse, update = drafts.ast.parse, splits.Split.update
    monkeypatch.setattr(drafts.ast, "parse", lambda code, *a, **k: seen.append(code) or parse(code, *a, **k))
    monkeypatch.setattr(splits.Split, "update", lambda self, text: seen.append(text) or update(self, text))
    return seen


def read(folder, text):
    store = DigestStore(folder)
    tree = Tree(text, digest_of=store.get)
    found = snapshot(tree), [(each.defines, each.lost_code, each.is_repaired) for each in chunks(tree)]
    store.save()
    return found


def entries(folder):
    return list(folder.glob("facts/syntax-*/digests/*"))


def test_a_second_start_parses_only_the_workspace(tmp_path, work):
    root, kept = tmp_path / "project", tmp_path / "cache"
    root.mkdir()

    def start():
        work.clear()
        with Session(root, Settings(interpreter=sys.executable, live=False), cache_folder=kept) as session:
            source = session.set_text(root / "main.py", MAIN)
            session.analysis.begin(Deadline())
            shown = [hover(session.analysis, source, MAIN.index(each)) for each in ("text =", "graph =")]
            answers = [each.markdown for each in shown], session.diagnostics(source)
        return answers, Counter(each in MAIN for each in work)

    (first, cold), (second, warm) = start(), start()
    assert "list[str]" in first[0][0]
    assert second == first
    assert cold[False] > 100
    assert not warm[False]
    assert warm[True]
    assert not any(b"a secret" in each.read_bytes() for each in entries(kept))
    if sys.platform != "win32":
        assert not any(each.stat().st_mode & cache.NOT_FOR_OTHERS for each in kept.rglob("*"))


@pytest.mark.parametrize(
    "text",
    [
        CODE,
        (typeshed.stubs_folder() / "os/__init__.pyi").read_text(encoding="utf-8"),
        stdlib_text("dataclasses.py"),
        "x = " + " + ".join("a" * 250) + "\n",
        "def f[T: int](a, /, *b):\n    global g\n"
        "    try: a < b <= '\\ud800'\n    except* E as e: pass\ntype X = 1\n",
        "class A:\n    def f(self:\n        x.\n  y = (\n",
    ],
    ids=["small", "stub", "source", "deep", "new", "broken"],
)
def test_a_kept_tree_is_the_parsed_one(tmp_path, work, text):
    expected = snapshot(Tree(text))
    first = read(tmp_path, text)
    work.clear()
    assert read(tmp_path, text) == first
    assert not work
    assert first[0] == expected


def test_a_kept_tree_can_be_edited(tmp_path):
    text, generator = stdlib_text("textwrap.py"), random.Random(7)
    expected = read(tmp_path, text)
    for _ in range(10):
        store = DigestStore(tmp_path)
        tree = Tree(text, digest_of=store.get)
        chunks(tree)
        tree.update(mutate(text, generator))
        assert snapshot(tree) == snapshot(Tree(tree.text))
        store.save()
    assert read(tmp_path, text) == expected


def test_other_text_or_another_version_is_parsed_afresh(tmp_path, work, monkeypatch):
    read(tmp_path, CODE)
    changed = CODE.replace("2j", "3j")
    assert read(tmp_path, changed)[0] == snapshot(Tree(changed))
    monkeypatch.setattr(digest_store, "_code_version", lambda: "next")
    work.clear()
    read(tmp_path, CODE)
    assert work


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"self", b"salf")]
)
def test_a_damaged_entry_is_rebuilt(tmp_path, work, damage):
    expected = read(tmp_path, CODE)
    (entry,) = entries(tmp_path)
    entry.write_bytes(damage(entry.read_bytes()))
    assert read(tmp_path, CODE) == expected
    work.clear()
    assert read(tmp_path, CODE) == expected
    assert not work


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "facts").write_text("in the way")
    assert read(tmp_path, CODE)[0] == snapshot(Tree(CODE))


def test_a_server_that_is_never_closed_saves_too(tmp_path):
    snapshot(Tree(CODE, digest_of=DigestStore(tmp_path).get))
    end = time.monotonic() + 30
    while not entries(tmp_path) and time.monotonic() < end:
        time.sleep(0.05)
    assert entries(tmp_path)


def test_what_two_servers_read_adds_up(tmp_path, work):
    stores = [DigestStore(tmp_path), DigestStore(tmp_path)]
    bodies = [Tree("a = 1\nb = 2\n", digest_of=each.get).body for each in stores]
    for index, store in enumerate(stores):
        assert bodies[index][index].statements
        store.save()
    work.clear()
    read(tmp_path, "a = 1\nb = 2\n")
    assert not work


WRITER = """
import pathlib, sys
from livetype.project.digest_store import DigestStore
from livetype.syntax.tree import Tree
for index in range(int(sys.argv[2]), 200, 3):
    store = DigestStore(pathlib.Path(sys.argv[1]))
    tree = Tree("".join(f"a = {n}\\n" for n in range(200)), digest_of=store.get)
    assert tree.body[index].statements[0].value.value == index
    store.save()
"""


def test_processes_may_write_at_once(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, os.fspath(tmp_path), each]) for each in "012"]
    assert [each.wait(60) for each in writers] == [0, 0, 0]
    text = "".join(f"a = {n}\n" for n in range(200))
    assert len(entries(tmp_path)) == 1
    assert read(tmp_path, text)[0] == snapshot(Tree(text))
