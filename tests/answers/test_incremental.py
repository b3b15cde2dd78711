"""After any edits, questions and interruptions, each answer is the one that a fresh analysis gives."""

import contextlib
import itertools
import re
import sys
from random import Random

import pytest

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.ide.completion.lists import completions
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.hover import hover
from livetype.ide.display.variables import variable_types
from livetype.live.oracle import NoOracle
from livetype.project.environments import inspect_interpreter
from livetype.project.project import Project
from livetype.queries.analysis import Analysis
from support.trees import mutate

PLAIN = {
    "config.py": """\
import enum
import models
SIZE = 3
NAME = "a"
registry = {}
class Mode(enum.Enum):
    FAST = 1
def register(function):
    registry[function.__name__] = function
    return function
def default():
    return models.Item(SIZE)
""",
    "models.py": """\
from dataclasses import dataclass, field
from config import SIZE, register
@dataclass
class Item:
    value: object
    tags: list = field(default_factory=list)
class Store:
    limit = SIZE
    def __init__(self, first):
        self.items = [first]
        self.last = None
    def add(self, item):
        self.last = item
        self.items.append(item)
        return self
    @property
    def head(self):
        found = self.items[0]
        return found
class Cache(Store):
    def unused(self, key="k"):
        held = self.last
        return held, key
@register
def build(seed):
    store = Cache(Item(seed))
    return store
""",
    "main.py": """\
import config
from models import *
log = []
store = build(1.5).add("b")
head = store.head
value = head.value
def count(n):
    global total
    total = n
    log.append(n)
    return 1 if n < 2 else count(n - 1) * n
def outer(x):
    def inner(y):
        both = (x, y)
        return both
    return inner
left, right = outer(config.NAME)(store.limit)
for index in range(config.SIZE):
    result = count(index)
if config.SIZE > 3:
    chosen = config.default()
else:
    chosen = config.Mode.FAST
rebuilt = config.registry["build"](left)
entries = log
seen = total, chosen.value, rebuilt.last
"""
    + "def long(a):\n"
    + "".join(f"    a{n} = {'a' if n % 15 == 0 else f'[a{n - 1}][0]'}\n" for n in range(42))
    + "    return a41\nend = long(right)\n",
}
ARRAYS = {
    "layers.py": """\
import numpy as np
WIDTH = 3
class Dense:
    def __init__(self, inputs, outputs=WIDTH):
        self.weights = np.zeros((inputs, outputs))
    def __call__(self, x):
        y = x @ self.weights
        return y
""",
    "main.py": """\
import numpy as np
from layers import WIDTH, Dense
batch = np.ones((2, 4), dtype="float32")
first = Dense(4)
hidden = first(batch)
def head(x):
    out = Dense(WIDTH, 1)(x)
    return out.reshape(-1)
scores = head(hidden)
rows, columns = hidden.shape
stacked = np.stack([hidden, hidden + 1]).sum(axis=0)
""",
}
LITERAL = re.compile(r'\b\d+(\.\d+)?\b|"\w*"|\bNone\b')
WORD = re.compile(r"\b[A-Za-z_]\w*")
EDITS_PER_SEED = 30
EDITS_PER_COMPARISON = 3
COMPLETIONS_PER_FILE = 4


def edited(text, original, literals, random):
    lines = text.splitlines(keepends=True) or [""]
    blocks = re.split(r"(?m)^(?=\w)", text)
    at, block = random.randrange(len(lines)), random.randrange(len(blocks))
    match random.choice(["literal"] * 5 + ["name", "delete", "copy", "move", "noise", "undo", "undo"]):
        case "literal" if found := list(LITERAL.finditer(text)):
            old = random.choice(found)
            return text[: old.start()] + random.choice(literals) + text[old.end() :]
        case "name" if found := list(WORD.finditer(text)):
            old = random.choice(found)
            return text[: old.start()] + random.choice(found)[0] + text[old.end() :]
        case "delete":
            return "".join(lines[:at] + lines[at + 1 :])
        case "copy":
            blocks.insert(random.randint(0, len(blocks)), blocks[block])
            return "".join(blocks)
        case "move":
            moved = blocks.pop(block)
            blocks.insert(random.randint(0, len(blocks)), moved)
            return "".join(blocks)
        case "noise":
            return mutate(text, random)
    return original


def answers(analysis, source, seed):
    def asked(question, *arguments):
        analysis.begin(Deadline())
        return question(analysis, source, *arguments)

    dots = [each.end() for each in re.finditer(r"[a-z)\]]\.", source.tree.text)]
    cursors = Random(seed).sample(dots, min(len(dots), COMPLETIONS_PER_FILE))
    return {
        **{("variable", each.name, each.start): each for each in asked(variable_types)},
        **{
            ("completions", at): sorted(each.label for each in asked(completions, at).items) for at in cursors
        },
        "diagnostics": asked(diagnostics),
    }


def disturb(analysis, source, random):
    """Ask something, as an editor does between keystrokes, and perhaps give up part of the way."""
    checks, limit = itertools.count(), random.choice([1, 3, 10, 30, sys.maxsize])
    analysis.begin(Deadline(None, lambda: next(checks) >= limit))
    with contextlib.suppress(Interrupted):
        if random.random() < 0.3:
            diagnostics(analysis, source)
        else:
            hover(analysis, source, random.randint(0, len(source.tree.text)))


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    """One that is edited, and one that is emptied and filled. Both keep the stubs that they have parsed."""
    root = tmp_path_factory.mktemp("incremental")
    return [Project([root], inspect_interpreter(sys.executable)) for _ in range(2)]


def fill(project, texts):
    for path in list(project.workspace_files()):
        project.change(path, "")
        project.close(path)
    return {name: project.open(project.roots[0] / name, text) for name, text in texts.items()}


def check_edits(projects, oracle, files, literals, seed):
    random, (project, other), texts = Random(seed), projects, dict(files)
    sources, analysis = fill(project, texts), Analysis(project, oracle)
    history = []
    for step in range(1, EDITS_PER_SEED + 1):
        name = random.choice(list(files))
        if name != "main.py" and name in texts and random.random() < 0.05:
            del texts[name]
            project.close(sources[name].path)
        else:
            texts[name] = edited(texts.get(name, files[name]), files[name], literals, random)
            project.change(sources[name].path, texts[name])
        disturb(analysis, sources[random.choice(list(texts))], random)
        if step % EDITS_PER_COMPARISON == 0:
            # The order in which files are asked about must not matter either.
            found = {
                name: answers(analysis, sources[name], step)
                for name in random.sample(list(texts), len(texts))
            }
            fresh_sources, fresh = fill(other, texts), Analysis(other, oracle)
            for name, source in fresh_sources.items():
                assert found[name] == answers(fresh, source, step), f"step {step}, in {name}, of {texts}"
            history.append(found)
    assert sum(before != after for before, after in itertools.pairwise(history)) >= len(history) // 2


@pytest.mark.parametrize("seed", range(4))
def test_plain_code(projects, seed):
    check_edits(projects, NoOracle(), PLAIN, ["0", "4", "2.5", '"build"', "None", "[]", "(1, b'')"], seed)


@pytest.mark.parametrize("seed", range(2))
def test_arrays(projects, live_editor, seed):
    check_edits(projects, live_editor.oracle, ARRAYS, ["1", "2", "3", "4"], seed)
