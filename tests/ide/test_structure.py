"""Colours, folds and selections."""

import textwrap

from livetype.ide.structure.colours import colours
from livetype.ide.structure.folding import folds
from livetype.ide.structure.selection import selections


def test_colours_follow_meaning(editor):
    source = editor.load("""
        import os.path as osp
        from collections import OrderedDict as od
        from lib import make, Mode
        from gone import lost
        LIMIT = 3
        class Box:
            size = LIMIT
            @property
            def area(self): ...
            def grow(self, by):
                local = [each for each in by]
                return len(self.parts), self.shrink(key=local), osp.join, od, make, Mode.FAST, lost, int
        #- lib.py
        def make(): ...
        class Mode:
            FAST = 1
    """)
    text = source.tree.text
    kinds = {}
    for each in colours(editor.analysis, source, 0, len(text)):
        kinds.setdefault(each.kind, set()).add(text[each.start : each.end])
    assert kinds == {
        "module": {"os", "path", "osp", "collections", "lib", "gone"},
        "class": {"OrderedDict", "od", "Mode", "Box", "property", "int"},
        "function": {"make", "len", "join"},
        "method": {"grow", "shrink"},
        "property": {"size", "area", "parts"},
        "parameter": {"by", "key"},
        "variable": {"local", "each"},
        "constant": {"LIMIT", "FAST"},
    }


def test_folds():
    text = textwrap.dedent("""\
        import a
        import b
        # One
        # two

        # region Rest
        def f(
            x,
        ):
            \'\'\'Doc
            more.\'\'\'
            if x:
                g([
                    1,
                ])
            else:
                broken(

        # endregion
        y = 1
    """)
    found = [
        (text.count("\n", 0, each.start), text.count("\n", 0, each.end), each.kind)
        for each in folds(text, lambda: None)
    ]
    assert found == [
        (0, 1, "imports"),
        (2, 3, "comment"),
        (5, 18, "region"),
        (6, 16, None),
        (9, 10, None),
        (11, 14, None),
        (12, 13, None),
        (15, 16, None),
    ]


def test_selections_grow_by_syntax(editor):
    source = editor.load("@wrap\ndef f():\n    a = 1\n    return g('one tw$0o', 2) + 1\nx = 1")
    text = source.tree.text
    assert [text[start:end] for start, end in selections(source.tree, editor.offset)] == [
        "two",
        "one two",
        "'one two'",
        "'one two', 2",
        "g('one two', 2)",
        "g('one two', 2) + 1",
        "return g('one two', 2) + 1",
        text[text.index("a = 1") : -6],
        text[6:-6],
        text[:-6],
        text,
    ]
