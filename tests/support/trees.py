"""Describe syntax trees as plain data, and make the edits that the syntax tests apply."""

import ast
import io
import sysconfig
import tokenize
from pathlib import Path

import gast

from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import MISSING, flatten, walk
from livetype.syntax.tree import Tree

STDLIB = Path(sysconfig.get_path("stdlib"))
FRAGMENTS = [
    *"()[]{}'\".,:=#\\@*;\n\t\r\f \0é😀",
    *[
        '"""',
        "'''",
        "\r\n",
        "\n    ",
        "\n\n",
        'f"{',
        "if ",
        "else:",
        "def ",
        "class ",
        "lambda ",
        " for ",
        "x",
    ],
    *["\nelse:\n", "\n@x\n", "\nclass A:\n", "\n=======\n", "import ", "match ", "case ", "type ", "except "],
    *["lazy ", "[*", "{**", "+"],
]


def stdlib_text(name):
    return (STDLIB / name).read_text(encoding="utf-8")


def plain(value):
    """A node, or a list of them, as nested tuples and lists with any chunks opened."""
    if isinstance(value, list):
        return [plain(each) for each in flatten(value)]
    if isinstance(value, ast.AST):
        return type(value).__name__, *(plain(getattr(value, name, None)) for name in value._fields)
    return repr(value)


def repaired(text, **options):
    """The code that the tree of `text` stands for, with `?` for what repair inserted."""

    def copy(value):
        if isinstance(value, list):
            return [copy(each) for each in flatten(value)]
        if not isinstance(value, ast.AST):
            return value
        return type(value)(*(copy(getattr(value, name)) for name in value._fields))

    module = gast.Module(copy(Tree(text, **options).body), [])
    return ast.unparse(ast.fix_missing_locations(gast.gast_to_ast(module))).replace(MISSING, "?")


def nodes(tree):
    return [node for chunk in tree.body for node in walk(chunk)]


def chunks(tree):
    found = list(tree.body)
    for chunk in found:
        found += chunk.nested
    return found


def layout(tree):
    return [(chunk.tree_offset, chunk.text) for chunk in chunks(tree)]


def snapshot(tree):
    """All that a tree says."""
    assert not any(isinstance(node, Chunk) for node in nodes(tree))
    return layout(tree), plain(tree.body), [tree.span(node) for node in nodes(tree)], tree.errors()


def mutate(text, random):
    start = random.randint(0, len(text))
    end = min(len(text), start + random.choice([0, 0, 0, 1, 1, 5, 60]))
    elsewhere = random.randint(0, len(text))
    new = random.choice([random.choice(FRAGMENTS)] * 4 + ["", text[elsewhere : elsewhere + 80]])
    return text[:start] + new + text[end:]


def cuts_after_dots(text):
    """For each attribute's dot: its end, the end of its statement, and the closers of its open brackets."""
    starts = [0]
    for line in io.StringIO(text):
        starts.append(starts[-1] + len(line))
    pairs = {"(": ")", "[": "]", "{": "}"}
    closers, dots, is_import = "", [], False
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        offset = starts[token.start[0] - 1] + token.start[1]
        if token.type == tokenize.NEWLINE:
            yield from ((dot, offset, owed) for dot, owed in dots if not is_import)
            dots, is_import = [], False
        elif token.string == ".":
            dots.append((offset + 1, closers))
        elif token.string in pairs:
            closers = pairs[token.string] + closers
        elif token.string in pairs.values():
            closers = closers[1:]
        is_import |= token.string == "import"
