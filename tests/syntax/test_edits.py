"""An edit costs only what it touches, and leaves the tree that a fresh parse gives."""

import ast
import random

import pytest

from livetype.syntax import splits
from livetype.syntax.scopes import scope_of
from livetype.syntax.tree import Tree
from support.trees import FRAGMENTS, chunks, layout, mutate, nodes, snapshot, stdlib_text

METHOD = '    def m{0}(self):\n        """Doc."""\n        return {0}\n\n'
SHAPES = {
    "functions": "".join(f"def m{n}():\n    return {n}\n\n" for n in range(2000)),
    "one class": "class A:\n" + "".join(map(METHOD.format, range(2000))),
    "one function": "def f():\n" + "".join(f"    return {n}\n" for n in range(2000)),
    "one branch": "if a:\n    pass\nelse:\n" + "".join(f"    return {n}\n" for n in range(2000)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("typed", ["x.", "f(x.", "'"])
def test_a_keystroke_scans_few_lines_and_keeps_other_chunks(shape, typed, monkeypatch):
    text = "broken = f(\n" + SHAPES[shape]
    tree = Tree(text)
    before = set(chunks(tree))
    scanned = []
    next_line = splits.next_line
    monkeypatch.setattr(splits, "next_line", lambda *where: scanned.append(1) or next_line(*where))
    tree.update(text.replace("return 1000\n", f"return {typed}\n"))
    assert len(scanned) < 150
    assert len(set(chunks(tree)) - before) <= 2
    assert layout(tree) == layout(Tree(tree.text))


def test_kept_nodes_move_with_their_text():
    text = "class A:\n" + METHOD.format(1) + METHOD.format(2)
    tree = Tree(text)
    body, node = tree.body, tree.path_at(text.index("return 2"))[-1]
    tree.update(
        "import a\n" + text.replace("class A:", "class Renamed(B):").replace("return 1", "return 111")
    )
    assert tree.text[slice(*tree.span(node))] == "return 2"
    assert tree.path_at(tree.text.index("return 2"))[-1] is node
    assert tree.body is not body


def test_blank_lines_and_comments_between_chunks_change_none():
    tree = Tree("a = 1\na = 1\n")
    first, second = tree.body
    tree.update("# one\na = 1\n\n# two\na = 1\n\n")
    assert tree.body == [first, second]
    assert first.statements[0] is not second.statements[0]


def test_one_member_is_read_without_parsing_the_others():
    tree = Tree(SHAPES["one class"])
    (cls,) = tree.body[0].statements
    (member,) = scope_of(cls).bound["m7"]
    assert member.statements[0].name == "m7"
    assert [each for each in cls.body if each.is_parsed] == [member]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(12))
def test_random_edits_match_a_fresh_tree_and_pythons_verdict(seed):
    chance = random.Random(seed)
    source = stdlib_text(chance.choice(["argparse.py", "dataclasses.py", "asyncio/tasks.py"]))
    start = source.index("\n\n\n", chance.randrange(len(source) // 2))
    original = text = source[start : start + 4000]  # Cut off anywhere.
    tree = Tree(text)
    for step in range(40):
        text = original if step % 8 == 7 else mutate(text, chance)
        tree.update(text)
        fresh = Tree(text)
        assert layout(tree) == layout(fresh)
        if step % 3 == 0:
            assert snapshot(tree) == snapshot(fresh)
            assert_sound(fresh, chance)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_noise_never_raises(seed):
    chance = random.Random(seed)
    tree = Tree("")
    for _ in range(250):
        tree.update("".join(chance.choices(FRAGMENTS, k=chance.randint(1, 14))))
        assert snapshot(tree) == snapshot(Tree(tree.text))
        assert_sound(tree, chance)


@pytest.mark.parametrize("piece", ["(\n", "f(a,\n", 'x = """\n', 'f"""{\n', 'f"{', "a. + ", "@a\n"])
def test_a_fault_repeated_many_times_never_raises(piece):
    tree = Tree("before = 1\n" + piece * 301)
    assert tree.errors()
    assert tree.path_at(0)[-1].id == "before"


def assert_sound(tree, chance):
    for node in nodes(tree):
        start, end = tree.span(node)
        assert 0 <= start <= tree.name_span(node)[0] <= end <= len(tree.text)
    offset = chance.randint(0, len(tree.text))
    assert all(tree.span(node)[0] <= offset or node.decorator_list for node in tree.path_at(offset))
    assert bool(tree.errors()) != is_valid(tree.text), tree.text


def is_valid(text):
    try:
        ast.parse(text, feature_version=(3, 11))
    except (SyntaxError, ValueError):
        return False
    return True
