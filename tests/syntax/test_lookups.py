"""What is at an offset, and what a scope binds."""

import gast
import pytest

from livetype.project.project import Project
from livetype.syntax.nodes import docstring, flatten
from livetype.syntax.scopes import definition, parameters, scope_of, scope_of_body
from livetype.syntax.tree import Tree
from livetype.types.declarations import DeclarationIndex


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("a.b$0.c", "Expr Attribute Attribute"),
        ("a$0.b", "Expr Attribute Name"),
        ("f(a, $0", "Expr Call"),
        ("y = $0", "Assign Name"),
        ("y = 1 $0", ""),
        ("$0\ny = 1", ""),
        ("x = f'a{b$0}c'", "Assign JoinedStr FormattedValue Name"),
        ("x = f'{a}$0{b}'", "Assign JoinedStr FormattedValue"),
        ("[a for a in b if c.$0]", "Expr ListComp comprehension Attribute"),
        ("a if b.$0", "Expr IfExp Attribute"),
        ("with a.$0", "With withitem Attribute"),
        ("@a$0\nclass B:\n    pass", "ClassDef Name"),
        ("class A:\n    @b$0\n    def f(): pass", "ClassDef FunctionDef Name"),
        ("def f(a: b$0): pass", "FunctionDef arguments Name Name"),
        ("try: pass\nexcept (A) as e$0: pass", "Try ExceptHandler Name"),
        ("def f():\n    return $0\nb", "FunctionDef"),
        ("def f():\n    $0\nb", "FunctionDef"),
        ("def f():\n    a\n$0\nb", ""),
        ("class A:\n    def f():\n        a\n\n        $0", "ClassDef FunctionDef"),
        ("class A:\n    def f():\n        a\n    $0\n    b = 1", "ClassDef"),
        ("if a:\n    def f():\n        b\nelse:\n    $0", "If"),
        ("if a:\n    if b:\n        c\nelse:\n        $0\n        d", "If"),
    ],
)
def test_path_at(marked, expected):
    path = Tree(marked.replace("$0", "")).path_at(marked.index("$0"))
    assert " ".join(type(node).__name__ for node in path) == expected


def test_chunk_at_finds_the_innermost_without_parsing():
    text = "# top\nclass A:\n    a = 1\n    b = 2\n"
    tree = Tree(text)
    assert tree.chunk_at(0) is None
    assert tree.chunk_at(text.index("A")) is tree.body[0]
    assert text[slice(*tree.span(tree.chunk_at(text.index("2"))))] == "b = 2"
    assert not tree.body[0].is_parsed


def test_a_function_binds_its_own_names_only():
    text = """\
def f(a, /, b=(outer := 1), *c, d, **e):
    global g
    nonlocal n
    import h.i, j as k
    from l import *
    for m, *o in p:
        with q as r: del s
    try: pass
    except T as u: pass
    [(v := hidden) for hidden in w]
    def x(inner=(y := 1)): yield
    class Z: member = 1
    match a:
        case {1: [aa, *bb], **cc}: lambda lam: lam
    a.attribute = b[item] = a = broken.
"""
    (function,) = flatten(Tree(text).body)
    scope = scope_of(function)
    assert " ".join(sorted(scope.bound)) == "Z a aa b bb c cc d e h k m o r s u v x y"
    assert [type(each.ctx) for each in scope.bound["a"]] == [gast.Param, gast.Store]
    assert (scope.globals, scope.nonlocals, scope.is_generator) == ({"g"}, {"n"}, False)
    assert [each.module for each in scope.star_imports] == ["l"]
    assert [each.id for each in parameters(function.args)] == list("abcde")
    assert scope_of(scope.bound["x"][0]).is_generator
    assert scope_of(function) is scope


def test_definitions_are_bound_without_being_parsed():
    tree = Tree("@deco(\n  1)\nasync def f(): pass\nclass A: pass\ndefault = classes = 1\n")
    bound = scope_of_body(tree.body).bound
    assert list(bound) == ["f", "A", "default", "classes"]
    assert [each.is_parsed for each in tree.body] == [False, False, True]
    assert isinstance(definition(bound["f"][0]), gast.AsyncFunctionDef)


def test_docstring():
    tree = Tree('r"""Module."""\nclass A:\n    "Class."\nclass B:\n    b"no"\ndef f(): "Function."\n')
    assert docstring(tree.body) == "Module."
    assert [docstring(each.body) for each in flatten(tree.body[1:])] == ["Class.", None, "Function."]
    assert docstring([]) is None


def test_a_declaration_is_found_without_parsing_its_neighbours():
    others = "".join(f"    def other{n}(a: size) -> size: ...\n" for n in range(60))
    tree = Tree(f"max_size = 1\nif flag:\n{others}    size: int\nelse:\n    def size(): ...\n")
    index = DeclarationIndex(tree.body, Project([], None))
    assert [type(each.node) for each in index.find("size")] == [gast.Name, gast.FunctionDef]
    assert [each.text for each in tree.body[1].nested if each.is_parsed] == [
        "    size: int\n",
        "    def size(): ...\n",
    ]
    assert not tree.body[0].is_parsed
    assert len(index.find("other7")) == 1
    assert len(dict(index.variables())) == 62
