"""Small random programs that move values about, and the classes that their variables really have."""

import ast
import collections
import random

_PRELUDE = """\
from random import random
class A:
    def __init__(self, v): self.v = v
    def get(self): return self.v
    def put(self, v): self.v = v
class B(A):
    def get(self): return [super().get()]
a, b, c, o, p, xs, d = 1, "s", None, A(1.5), B(b""), [0], {"k": 1}
def f0(a, b=2.5): return b
"""
_CONSTANTS = ("0", "1", "1.5", "'s'", "''", "b''", "None", "True", "1j", "()", "[]", "{}")
_COIN = "random() < 0.5"
_EXPRESSIONS = (
    "{x}", "{x}", "({e}, {e})[{bit}]", "[{e}, {e}][{bit}]", "[{e}]", "({e} if {test} else {e})",
    "({e} or {e})", "({e} and {e})", "{f}({e})", "{f}({e}, b={e})", "{f}(*[{e}, {e}])", "{o}.get()", "{o}.v",
    "A({e})", "B({e}).get()", "xs[0]", "xs[-1]", "d['k']", "d.get({key})", "d.get({key}, {e})",
    "(lambda q: {e})({e})", "(lambda q: q)({e})", "[q for q in xs][-1]", "next(iter(xs))", "len(xs)",
    "d.setdefault({key}, {e})", "list(d.values())[-1]", "getattr({x}, 'v', {e})",
)  # fmt: skip
_TESTS = (
    _COIN, _COIN, "{x}", "not {x}", "{x} is None", "{x} is not None", "{x} == {constant}", "len(xs) > 1",
    "isinstance({x}, int)", "isinstance({x}, (str, A))", "{o}.v", "'j' in d", "({test} and {test})",
    "({test} or {test})", "{o}.v is None", "o is p",
)  # fmt: skip
_SIMPLE = (
    "{x} = {e}", "{x} = {e}", "{x} = {e}", "{x} = {e}", "{x}, {x} = {e}, {e}", "{o}.v = {e}", "{o}.put({e})",
    "xs.append({e})", "xs[0] = {e}", "xs.insert(0, {e})", "xs.reverse()", "d[{key}] = {e}",
    "d.update(k={e})", "{o} = {o}", "{o} = A({e})", "xs = [{e}, {e}]", "xs = xs + [{e}]",
)  # fmt: skip


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = ["f0"]
        self.depth = 0

    def __getitem__(self, hole):
        choose = self.random.choice
        fixed = {"x": "abc", "o": "op", "bit": "01", "key": ("'k'", "'j'"), "constant": _CONSTANTS}
        if hole in fixed or hole == "f":
            return choose(fixed.get(hole, self.functions))
        if self.depth >= 2 or self.random.random() < 0.25:
            return _COIN if hole == "test" else choose((*_CONSTANTS, *"abcabc"))
        self.depth += 1
        text = choose(_TESTS if hole == "test" else _EXPRESSIONS).format_map(self)
        self.depth -= 1
        return text

    def block(self, count, level, jumps=()):
        return [line for _ in range(count) for line in self.statement(level, jumps)]

    def clause(self, header, level, jumps):
        body = self.block(self.random.randint(1, 3), level + 1, jumps)
        return [header.format_map(self), *(f"    {line}" for line in body)]

    def statement(self, level, jumps):
        kind = self.random.random() if level < 2 else self.random.uniform(0.3, 1)
        if kind < 0.12:
            return self.clause("if {test}:", level, jumps) + self.clause("else:", level, jumps)
        if kind < 0.22:
            header = self.random.choice((f"while {_COIN}:", "for {x} in ({e}, {e}):", "for {x} in xs[:3]:"))
            return self.clause(header, level, (*jumps, "break", "continue"))
        if kind < 0.3:
            last = self.random.choice(("except KeyError:", "except KeyError:", "finally:"))
            return self.clause("try:", level, (*jumps, "raise KeyError")) + self.clause(last, level, jumps)
        if kind < 0.42 and jumps:
            return [f"if {{test}}: {self.random.choice(jumps)}".format_map(self)]
        return [self.random.choice(_SIMPLE).format_map(self)]

    def function(self):
        name = f"f{len(self.functions)}"
        lines = [f"def {name}(a, b={self['constant']}):", "    global c, o, p, xs"]
        lines += [f"    {line}" for line in (*self.block(3, 1, ("return {e}",)), "return " + self["e"])]
        self.functions.append(name)
        return lines


def generate(seed):
    writer = _Writer(seed)
    return _PRELUDE + "\n".join([*writer.function(), *writer.function(), *writer.block(12, 0), ""])


class _Spy(ast.NodeTransformer):
    def visit_Assign(self, node):
        if isinstance(node.targets[0], ast.Name):
            node.value = ast.Call(ast.Name("_see", ast.Load()), [ast.Constant(node.lineno), node.value], [])
        return node


def real_classes(text, runs):
    """For each line that assigns to a name, the classes that it was given over several runs."""
    seen = collections.defaultdict(set)

    def see(line, value):
        seen[line].add(type(value).__name__)
        return value

    tree = _Spy().visit(ast.parse(text))
    del tree.body[0]  # The import: each run has dice of its own.
    code = compile(ast.fix_missing_locations(tree), "generated", "exec")
    for seed in range(runs):
        try:
            exec(code, {"_see": see, "random": random.Random(seed).random})
        except KeyError:
            continue
    return seen
