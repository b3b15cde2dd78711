"""How much work a piece of code deserves. Following calls pays where declarations leave things open."""

from __future__ import annotations

import re
import weakref

import gast

from livetype.infer import arguments, classes, heap
from livetype.infer.arguments import Arguments
from livetype.infer.interpreter import Interpreter
from livetype.syntax.tree import Tree
from livetype.values.joins import join, without_constants
from livetype.values.kinds import UNKNOWN, Function, Instance, Value, is_none, options

# For one top-level statement or entry point. A 32-layer transformer takes about a third of the larger.
STEPS_WITH_TENSORS = 60_000
STEPS_OTHERWISE = 12_000
STEPS_FOR_AN_ENTRY = 4_000  # With no tensors, and no caller to give it anything but declarations.
MAX_SHORT_BODY = 500  # Characters. Such a function often just builds a configuration or a container.
MAX_SHORT_CALL_DEPTH = 5

_COMPUTING = re.compile(
    r"^\s*(?:import|from)\s+(?:torch|tensorflow|keras|jax|flax|numpy|pandas)\b", re.MULTILINE
)
_HEADER_LENGTH = 20_000  # Imports come early, and this is asked after every keystroke.
_computes: weakref.WeakKeyDictionary[Tree, tuple[object, bool]] = weakref.WeakKeyDictionary()


def computes(tree: Tree) -> bool:
    """Whether the file imports a library whose values have shapes or columns."""
    known = _computes.get(tree)
    if known is None or known[0] is not tree.body:
        text = tree.text
        end = text.rfind("import ", 0, _HEADER_LENGTH) + 80
        known = _computes[tree] = (tree.body, _COMPUTING.search(text, 0, end) is not None)
    return known[1]


def limit(cx: Interpreter, *, is_entry: bool = False) -> None:
    plain = STEPS_FOR_AN_ENTRY if is_entry else STEPS_OTHERWISE
    cx.recorder.max_steps = STEPS_WITH_TENSORS if computes(cx.home.tree) else plain


def is_worth_following(cx: Interpreter, function: Function, passed: Arguments) -> bool:
    """A fully annotated function says what it returns, unless sizes or library values flow through it."""
    node = function.node
    if isinstance(node, gast.Lambda) or node.returns is None or function.frame.kind == "function":
        return True
    formals = arguments.formals(node)[function.frame.kind == "class" :]
    if any(each.annotation is None for each in formals) or computes(function.frame.tree):
        return True
    if any(_says_more_than_a_type(each) for value in passed.values() for each in options(value)):
        return True
    is_short = node.end - node.start < MAX_SHORT_BODY or function.name.endswith("init__")
    return is_short and cx.recorder.depth < MAX_SHORT_CALL_DEPTH


def _says_more_than_a_type(value: Value) -> bool:
    return classes.is_third_party(value.cls) if isinstance(value, Instance) else isinstance(value, Function)


def pass_over(cx: Interpreter, passed: Arguments) -> None:
    """The call is not followed, so what it may have changed is no longer known exactly."""
    for value in passed.values():
        heap.forget_contents(cx, value)
        if isinstance(value, Instance) and value.cls.in_workspace:
            for name in heap.field_names(cx, value):
                if (held := heap.field(cx, value, name)) is not None:
                    heap.forget_contents(cx, held)
                    loose = join((held, UNKNOWN)) if is_none(held) else without_constants(held)
                    if loose is not held:
                        heap.set_field(cx, value, name, loose)
