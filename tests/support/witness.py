"""Run programs under CPython, and say where a real value contradicts the type expected of it.

This is a script, for any Python from 3.9. It reads a JSON list of `{folder, expected}` and prints a
list of problems for each. `expected` maps a file to its lines, and each line to its type as text.
"""

import ast
import builtins
import collections.abc
import contextlib
import dis
import importlib.machinery
import inspect
import io
import json
import os
import sys
import traceback
import types
import typing


def subject_of(statement):
    """The expression that a comment on the statement's first line speaks of."""
    kind = type(statement).__name__
    if kind == "Expr":
        is_revealed = getattr(getattr(statement.value, "func", None), "id", "") == "reveal_type"
        return statement.value.args[0] if is_revealed else None
    if kind in ("With", "AsyncWith"):
        return statement.items[-1].optional_vars
    return statement.targets[0] if kind == "Assign" else getattr(statement, "target", None)


def conforms(value, expected, names):
    if isinstance(expected, ast.BinOp):
        return conforms(value, expected.left, names) or conforms(value, expected.right, names)
    if isinstance(expected, ast.Constant):
        return value is expected.value or expected.value is ...
    head, args = expected, []
    if isinstance(expected, ast.Subscript):
        head = expected.value
        args = expected.slice.elts if isinstance(expected.slice, ast.Tuple) else [expected.slice]
    name = head.attr if isinstance(head, ast.Attribute) else head.id
    meant = names.get(name)
    if name in ("Unknown", "Any", "Self") or isinstance(meant, typing.TypeVar) or name in ("T", "U"):
        return True
    if name == "Literal":
        return value in [ast.literal_eval(each) for each in args]
    if name == "type" and args:
        wanted = ast.unparse(args[0]).partition("[")[0]
        return isinstance(value, type) and wanted in (
            "Any",
            "Unknown",
            "T",
            *(c.__name__ for c in value.__mro__),
        )
    if hasattr(meant, "__supertype__"):
        return isinstance(value, meant.__supertype__)
    if hasattr(meant, "__total__"):
        return isinstance(value, dict)
    if getattr(meant, "_is_protocol", False):
        return all(hasattr(value, each) for each in vars(meant) if not each.startswith("_"))
    abstract = getattr(collections.abc, name, None) or getattr(types, name, None)
    is_named = any(each.__name__ == name for each in type(value).__mro__)
    return (is_named or (abstract and isinstance(value, abstract))) and _holds(value, name, args, names)


def _holds(value, name, args, names):
    if not args or name == "Callable":
        return True
    if name == "tuple" and ast.unparse(args[-1]) != "...":
        return len(value) == len(args) and all(map(conforms, value, args, [names] * len(args)))
    if isinstance(value, dict) and len(args) == 2:
        return all(conforms(k, args[0], names) and conforms(v, args[1], names) for k, v in value.items())
    if isinstance(value, (list, set, frozenset, tuple, collections.deque)) and type(value).__name__ == name:
        return all(conforms(each, args[0], names) for each in value)
    return True


class Witness(ast.NodeTransformer):
    def __init__(self, expected):
        self.expected = expected
        self.problems = []
        self.seen = set()
        self.functions = {}
        self.file = None

    def compile(self, data, path):
        self.file = os.path.relpath(path)
        return compile(ast.fix_missing_locations(self.visit(ast.parse(data))), path, "exec")

    def visit(self, node):
        self.generic_visit(node)
        line = str(getattr(node, "lineno", ""))
        if not isinstance(node, ast.stmt) or line not in self.expected.get(self.file, ()):
            return node
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = min(each.lineno for each in (node, *node.decorator_list))
            self.functions[os.path.abspath(self.file), first, node.name] = self.file, line
            return node
        subject = subject_of(node)
        if subject is None:
            return node
        probe = ast.parse(f"_witness({self.file!r}, {line!r}, ({ast.unparse(subject)}), globals())").body[0]
        if hasattr(node, "body"):
            node.body.insert(0, probe)
            return node
        return probe if isinstance(node, ast.Expr) else [node, probe]

    def check(self, file, line, value, names, expected=None):
        self.seen.add((file, line))
        expected = expected or ast.parse(self.expected[file][line], mode="eval").body
        if not conforms(value, expected, names):
            self.problems.append(f"{file}:{line}: CPython has {value!r}, which is no {ast.unparse(expected)}")

    def profile(self, frame, event, result):
        code = frame.f_code
        place = self.functions.get((code.co_filename, code.co_firstlineno, code.co_name))
        if place is None or event not in ("call", "return"):
            return
        header = ast.parse(f"def f{self.expected[place[0]][place[1]]}: pass").body[0]
        is_plain = not code.co_flags & (
            inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
        )
        self.seen.add(place)
        if event == "call" and (is_plain or frame.f_lasti < 10):
            for each in header.args.args:
                self.check(*place, frame.f_locals[each.arg], frame.f_globals, each.annotation)
        elif header.returns and is_plain and dis.opname[code.co_code[frame.f_lasti]].startswith("RETURN"):
            self.check(*place, result, frame.f_globals, header.returns)


def run(folder, expected, unseen):
    witness, loader = Witness(expected), importlib.machinery.SourceFileLoader
    original = loader.source_to_code

    def source_to_code(self, data, path):
        return witness.compile(data, path) if path.startswith(folder) else original(self, data, path)

    os.chdir(folder)
    sys.path[:1] = [folder, os.path.join(folder, "src"), os.path.join(folder, "site-packages")]
    sys.argv[1:], sys.dont_write_bytecode, loader.source_to_code = [], True, source_to_code
    builtins._witness, builtins.reveal_type = witness.check, lambda value: value
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = os.path.join(folder, "main.py")
    try:
        with open(main.__file__, "rb") as file, contextlib.redirect_stdout(io.StringIO()):
            code = witness.compile(file.read(), main.__file__)
            sys.setprofile(witness.profile if any("(" in str(each) for each in expected.values()) else None)
            exec(code, vars(main))
            exec(unseen, vars(main))
    except BaseException:
        witness.problems.append(traceback.format_exc(limit=-2))
    sys.setprofile(None)
    unreached = [
        (file, line) for file in expected for line in expected[file] if (file, line) not in witness.seen
    ]
    return witness.problems + [f"{file}:{line}: CPython never got here" for file, line in unreached]


def in_child(job):
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        with open(writer, "w") as pipe:
            json.dump(run(**job), pipe)
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        problems = json.load(pipe)
    os.waitpid(child, 0)
    return problems


if __name__ == "__main__":
    this = sys.modules[__name__]  # Kept alive while a program stands in its place.
    for module in ("asyncio", "dataclasses", "argparse"):
        __import__(module)  # Once, and not in every child.
    print(json.dumps([in_child(job) for job in json.load(sys.stdin)]))
