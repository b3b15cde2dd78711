"""Asks a real worker about Python source, one step at a time, as the interpreter does.

    with Rehearsal() as rehearsal:
        fact = rehearsal.ask("import numpy as np; np.zeros(3) + tensor('numpy', 'int8', [None, 3])")

`ask` gives the answer for the last expression, or the first `Failed`. Besides library names the
source may use `tensor`, `size`, `unknown`, `instance`, `many`, `element`, `nth`, `entered`,
`shell(Base(...), field=..., method=lambda ...)`, and lambdas, which become proxies.
"""

import ast
import builtins
import sys
import tempfile
import textwrap
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.live.pool import LiveOracle
from livetype.project.environments import inspect_interpreter
from livetype.values import recipes
from livetype.values.facts import CallbackNeeded, Failed

OPERATORS = {
    "Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv", "Mod": "mod",
    "Pow": "pow", "MatMult": "matmul", "BitAnd": "and_", "BitOr": "or_", "USub": "neg", "Invert": "invert",
    "Lt": "lt", "LtE": "le", "Gt": "gt", "GtE": "ge", "Eq": "eq", "NotEq": "ne",
}  # fmt: skip
MAX_CALLBACK_ROUNDS = 8


class Stopped(Exception):
    """A step failed."""


def shown(answer):
    """An answer in short: `ndarray float32[4, 3]`, `int 3`, `float64 | str`, `refused`, `shape-mismatch`."""
    if isinstance(answer, Failed):
        return answer.mistake or answer.reason
    detail = f" {answer.tensor}" if answer.tensor else f" {answer.literal[0]!r}" if answer.literal else ""
    return " | ".join([answer.cls.qualname + detail, *map(shown, answer.others)])


class Rehearsal:
    def __init__(self, executable=sys.executable, **options):
        self._folder = tempfile.TemporaryDirectory()
        options.setdefault("workspace_roots", [])
        interpreter = inspect_interpreter(Path(executable))
        self.oracle = LiveOracle(interpreter, cache_folder=Path(self._folder.name), **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.oracle.close()
        self._folder.cleanup()

    def value(self, recipe):
        return self.oracle.value(recipe, Deadline())

    def ask(self, source):
        self.program = Program(self.value)
        return self.program.run(source)

    def show(self, source):
        return shown(self.ask(source))

    def members(self, source):
        return self.oracle.members(self.ask(source).recipe, Deadline())


class Program:
    def __init__(self, value):
        self._value = value
        self._lambdas = {}
        self.names = {}
        self.callbacks = []  # Each `CallbackNeeded` met.
        self.last = None

    def run(self, source):
        try:
            for statement in ast.parse(textwrap.dedent(source)).body:
                recipe = self.execute(statement)
            return self.last if self.last and self.last.recipe is recipe else self.ask(recipe)
        except Stopped as stopped:
            return stopped.args[0]

    def ask(self, recipe, receiver=None):
        answers = []
        answer = self._value(recipe)
        while isinstance(answer, CallbackNeeded):
            assert len(answers) < MAX_CALLBACK_ROUNDS
            self.callbacks.append(answer)
            answers.append((answer.key, self.call_back(answer)))
            answer = self._value(recipes.answered(recipe, answers))
        if isinstance(answer, Failed):
            raise Stopped(answer)
        if answer.changed and isinstance(receiver, ast.Name):
            self.names[receiver.id] = answer.changed.recipe
        self.last = answer
        return answer

    def call_back(self, needed):
        node, outer = self._lambdas[needed.name], self.names
        parameters = [each.arg for each in node.args.args]
        given = [*zip(parameters, needed.arguments, strict=False), *needed.keywords]
        self.names = {**outer, **{name: fact.recipe for name, fact in given}}
        try:
            return self.recipe(node.body)
        finally:
            self.names = outer

    def execute(self, statement):
        match statement:
            case ast.Import(names):
                for each in names:
                    top = each.name.partition(".")[0]
                    self.ask(recipes.module(each.name))
                    self.names[each.asname or top] = recipes.module(each.name if each.asname else top)
            case ast.ImportFrom(module, names):
                for each in names:
                    found = self.ask(recipes.attribute(recipes.module(module), each.name))
                    self.names[each.asname or each.name] = found.recipe
            case ast.Assign([target], value):
                self.assign(target, self.recipe(value))
            case ast.AugAssign(ast.Name(name) as target, op, value):
                operator = "i" + OPERATORS[type(op).__name__].rstrip("_")
                self.names[name] = self.operate(operator, target, self.recipe(value))
            case ast.Expr(value):
                return self.recipe(value)
        return self.last and self.last.recipe

    def assign(self, target, value):
        match target:
            case ast.Name(name):
                self.names[name] = value
            case ast.Tuple(targets):
                for place, each in enumerate(targets):
                    self.assign(each, self.ask(recipes.nth(value, place)).recipe)
            case ast.Subscript(owner, index):
                self.operate("setitem", owner, self.recipe(index), value)
            case ast.Attribute(owner, name):
                self.operate("setattr", owner, recipes.literal(name), value)

    def operate(self, name, first, *rest):
        return self.ask(recipes.operation(name, self.recipe(first), *rest), first).recipe

    def recipe(self, node):
        match node:
            case None:
                return recipes.literal(None)
            case ast.Constant(value):
                return recipes.literal(value)
            case ast.Name(name) if name in self.names:
                return self.names[name]
            case ast.Name(name):
                assert hasattr(builtins, name), name
                return recipes.attribute(recipes.module("builtins"), name)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return recipes.display(type(node).__name__.lower(), map(self.recipe, items))
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return recipes.display("dict", [self.recipe(each) for pair in pairs for each in pair])
            case ast.Slice(lower, upper, step):
                return recipes.display("slice", map(self.recipe, (lower, upper, step)))
            case ast.Attribute(owner, name):
                return self.ask(recipes.attribute(self.recipe(owner), name)).recipe
            case ast.Subscript(owner, index):
                return self.operate("getitem", owner, self.recipe(index))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.operate(OPERATORS[type(op).__name__], left, self.recipe(right))
            case ast.UnaryOp(op, operand):
                return self.operate(OPERATORS[type(op).__name__], operand)
            case ast.Lambda(arguments):
                name = f"function_{len(self._lambdas)}"
                self._lambdas[name] = node
                return recipes.callback(name, [each.arg for each in arguments.args])
        return self.call(node)

    def call(self, node):
        name = getattr(node.func, "id", None)
        if name in ("tensor", "size", "unknown"):
            return getattr(recipes, name)(*map(ast.literal_eval, node.args))
        if name == "many":
            return recipes.many(node.args[0].value, self.recipe(node.args[1]))
        if name == "shell":
            return self.shell(node)
        if name in ("instance", "element", "entered", "nth"):
            rest = map(ast.literal_eval, node.args[1:])
            made = getattr(recipes, name)(self.recipe(node.args[0]), *rest)
            return made if name == "instance" else self.ask(made).recipe
        return self.ask(self.plain_call(node), getattr(node.func, "value", node.func)).recipe

    def plain_call(self, node):
        keywords = [(each.arg, self.recipe(each.value)) for each in node.keywords]
        return recipes.call(self.recipe(node.func), [self.recipe(each) for each in node.args], keywords)

    def shell(self, node):
        members = [(each.arg, self.recipe(each.value)) for each in node.keywords]
        methods = [each for each in members if each[1].op == "callback"]
        fields = [each for each in members if each not in methods]
        return recipes.shell("Shell", self.plain_call(node.args[0]), fields, methods)
