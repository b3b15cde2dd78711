"""Names that nothing defines. Decided from scopes alone, and only where no other reading is possible."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import gast

from livetype.checks.builtin_names import NOTEBOOK_HISTORY, NOTEBOOK_NAMES, builtin_names
from livetype.index.bindings import (
    COMPREHENSIONS,
    FUNCTIONS,
    comprehension_bindings,
    module_names,
    type_parameter_bindings,
)
from livetype.index.chunk_index import ChunkIndex
from livetype.project.folders import list_entries
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import MISSING, raw_children, walk
from livetype.syntax.scopes import parameters, scope_of
from livetype.types.declarations import last_name

if TYPE_CHECKING:
    from livetype.project.project import Project
    from livetype.project.sources import Source

# Keys among a chunk's free names that no identifier can equal.
_OPEN_MODULE = "*"  # The module's names cannot all be seen.
_LAZY_ANNOTATIONS = "from __future__ import annotations"

_OF_A_CLASS = frozenset({"__class__", "__module__", "__qualname__", "__firstlineno__", "__type_params__"})
# Put there by gettext, IPython, type checkers, Windows, pytest and friends.
_SOMETIMES_BUILT_IN = frozenset(
    {"_", "__IPYTHON__", "get_ipython", "reveal_locals", "reveal_type", "WindowsError", "__annotate__"}
)
_CELL_MARKER = re.compile(r"(?<![^\r\n\ufeff])# ?(?:%%|In\[)")
_OPENS_MODULE = frozenset({"globals", "exec", "execfile", "f_globals", "global_enum", "_convert_"})
_BUILTINS_MODULES = ("builtins", "__builtin__", "__builtins__", "__main__")
_CATCHES = frozenset({"NameError", "Exception", "BaseException"})


# Most nodes are of none of these kinds, and one look-up spares them a long `match`.
_WITH_OWN_RULES = frozenset(
    {Chunk, gast.TypeAlias, gast.AnnAssign, gast.Lambda, gast.ClassDef, *FUNCTIONS, *COMPREHENSIONS}
)
_MAY_BE_TRICKS = frozenset({gast.ImportFrom, gast.Call, gast.alias, gast.Attribute, gast.Subscript})
_MAY_GUARD = frozenset({gast.Try, gast.TryStar, gast.With, gast.If})


class _Use(NamedTuple):
    node: gast.Name
    skips_classes: bool = False  # It is inside a scope of its own, from which a class's names are hidden.
    is_global: bool = False
    in_annotation: bool = False
    in_variable_annotation: bool = False


@dataclass(slots=True)
class _Free:
    """The names that some code reads and does not itself resolve."""

    uses: dict[str, list[_Use]] = field(default_factory=dict)
    opens_own_scope: bool = False  # Through `locals()` or `vars()`.

    def add(self, name: str, uses: Iterable[_Use]) -> None:
        if uses := list(uses):
            self.uses.setdefault(name, []).extend(uses)


def undefined_names(project: Project, source: Source, maybe_defined: Collection[str]) -> Iterator[gast.Name]:
    """`maybe_defined` are the words of the chunks that do not parse."""
    tree, version = source.tree, project.python_version
    if source.is_stub:  # Nothing in it ever runs.
        return
    free = _free_names(tree)
    if _OPEN_MODULE in free:
        return
    lazy = _LAZY_ANNOTATIONS in free or version >= (3, 14)
    for name in free.keys() - module_names(tree).keys() - builtin_names(version).keys():
        if name.isidentifier() and name not in maybe_defined and not _may_exist(project, source, name):
            for chunk in free[name]:
                yield from (
                    use.node for use in _free_in(chunk).uses[name] if not (lazy and use.in_annotation)
                )


def read_in_steps(chunks: Iterable[Chunk], check: Callable[[], None]) -> None:
    """Do the work of `undefined_names` and `Tree.errors` ahead, calling `check` before each new chunk."""
    for chunk in chunks:
        if read_in_steps not in chunk.memo:
            check()
            read_in_steps(chunk.nested, check)
            chunk.memo[read_in_steps] = _free_in(chunk), chunk.problems


def _may_exist(project: Project, source: Source, name: str) -> bool:
    text = source.tree.text
    # Inside a class, `__x` and `_Class__x` are one name.
    if name in _SOMETIMES_BUILT_IN or re.fullmatch(r"(?:_\w+?)?__\w*(?<!__)", name):
        return True
    if name in NOTEBOOK_NAMES or NOTEBOOK_HISTORY.fullmatch(name):
        return source.is_notebook or _CELL_MARKER.search(text) is not None
    # Importing a submodule, from anywhere, binds its name in the package.
    return source.path.stem == "__init__" and any(
        entry.name.partition(".")[0] == name for entry in list_entries(source.path.parent)
    )


@per_chunk
def _free_in(chunk: Chunk) -> _Free:
    free = _scan(chunk.statements)
    free.uses.pop(MISSING, None)  # It stands for a value too complex to parse.
    if chunk.is_repaired:  # Repair makes names out of stray words.
        free.uses = {
            name: [use for use in uses if use.node.chunk is not chunk] for name, uses in free.uses.items()
        }
    if chunk.lost_code:
        free.uses[_OPEN_MODULE] = []
    return free


def _keys(chunk: Chunk) -> Iterable[str]:
    free = _free_in(chunk)
    return free.uses.keys() | {_OPEN_MODULE} if free.opens_own_scope else free.uses


_free_names = ChunkIndex(_keys)


def _scan(nodes: Iterable[gast.AST | None]) -> _Free:
    """Recurses only into chunks and scopes, since an expression may be hundreds of levels deep."""
    free = _Free()
    stack = [(node, True) for node in nodes if node is not None]
    while stack:
        node, certain = stack.pop()
        if isinstance(node, gast.Name):
            if certain and isinstance(node.ctx, gast.Load):
                free.uses.setdefault(node.id, []).append(_Use(node))
            if node.id in _OPENS_MODULE:
                free.uses[_OPEN_MODULE] = []
        elif (kind := type(node)) in _WITH_OWN_RULES and (inner := _scan_apart(node)) is not None:
            _merge(free, inner, certain)
        elif kind is not gast.Constant:
            if kind in _MAY_BE_TRICKS:
                _notice_tricks(node, free)
            guarded = set(_guarded_children(node)) if kind in _MAY_GUARD else ()
            stack += [(child, certain and child not in guarded) for child in raw_children(node)]
    return free


def _merge(free: _Free, inner: _Free, certain: bool = True) -> None:
    free.opens_own_scope |= inner.opens_own_scope
    for name, uses in inner.uses.items():
        if name in (_OPEN_MODULE, _LAZY_ANNOTATIONS):
            free.uses[name] = []
        elif certain:
            free.add(name, uses)


def _scan_apart(node: gast.AST) -> _Free | None:
    """The free names of a node that has rules of its own."""
    if isinstance(node, Chunk):
        return _free_in(node)
    if isinstance(node, gast.TypeAlias):  # Evaluated only on demand.
        return _Free()
    if isinstance(node, gast.AnnAssign):
        free = _scan([node.target, node.value])
        _merge(free, _annotations([node.annotation], of_variable=True))
    elif isinstance(node, COMPREHENSIONS):
        first = node.generators[0]
        inside = [child for child in raw_children(node) if child is not first]
        free = _scan([first.iter])
        _leave_function(free, _scan([*inside, first.target, *first.ifs]), comprehension_bindings(node))
    elif isinstance(node, (*FUNCTIONS, gast.Lambda)):
        free = _scan([*node.args.defaults, *node.args.kw_defaults, *getattr(node, "decorator_list", ())])
        written = [*(each.annotation for each in parameters(node.args)), getattr(node, "returns", None)]
        _merge(free, _annotations(written, of_variable=False))
        scope = scope_of(node)
        body = _scan(node.body if isinstance(node.body, list) else [node.body])
        _leave_function(free, body, scope.bound, scope.globals)
    elif isinstance(node, gast.ClassDef):
        free = _scan([*node.decorator_list, *node.bases, *node.keywords])
        _leave_class(free, _scan(node.body), node)
    else:
        return None
    for name in type_parameter_bindings(node):
        free.uses.pop(name, None)
    return free


def _annotations(nodes: Iterable[gast.AST | None], *, of_variable: bool) -> _Free:
    free = _scan(nodes)
    for uses in free.uses.values():
        uses[:] = (_Use(use.node, use.skips_classes, False, True, of_variable) for use in uses)
    return free


def _leave_function(free: _Free, body: _Free, bound: Collection[str], globals_: Collection[str] = ()) -> None:
    for name, uses in body.uses.items():
        if name == _OPEN_MODULE:
            free.uses[name] = []
            continue
        escaping = [
            _Use(use.node, True, use.is_global or name in globals_, use.in_annotation)
            for use in uses
            # A local variable's annotation is never evaluated.
            if (use.is_global or name in globals_ or name not in bound) and not use.in_variable_annotation
        ]
        free.add(name, escaping)


def _leave_class(free: _Free, body: _Free, node: gast.ClassDef) -> None:
    bound = scope_of(node).bound
    # A metaclass can fill the namespace before the body runs.
    is_open = body.opens_own_scope or any(keyword.arg == "metaclass" for keyword in node.keywords)
    for name, uses in body.uses.items():
        if name == _OPEN_MODULE:
            free.uses[name] = []
        elif name not in _OF_A_CLASS:
            escaping = (use for use in uses if use.skips_classes or not (is_open or name in bound))
            free.add(name, (_Use(use.node, True, use.is_global, use.in_annotation) for use in escaping))


def _notice_tricks(node: gast.AST, free: _Free) -> None:
    """Notice code that can define names unseen."""
    match node:
        case gast.ImportFrom(module="__future__", names=names):
            if any(alias.name == "annotations" for alias in names):
                free.uses[_LAZY_ANNOTATIONS] = []
            return
        case gast.Call(func=gast.Name(id="locals" | "vars"), args=[]):
            free.opens_own_scope = True
            return
        case gast.alias(name=name):
            opens = name == "*"
        case gast.Attribute(value=owner, attr=name, ctx=context):
            changes = isinstance(context, gast.Store) or name == "__dict__"
            opens = name in _OPENS_MODULE or (changes and last_name(owner) in _BUILTINS_MODULES)
        case gast.Subscript(value=owner, slice=key):
            is_this_module = last_name(owner) == "modules" and last_name(key) == "__name__"
            opens = is_this_module or last_name(owner) == "__builtins__"
        case gast.Call(args=[first, *_]):
            opens = (last_name(node), last_name(first)) in _CALLS_THAT_OPEN
        case _:
            return
    if opens:
        free.uses[_OPEN_MODULE] = []


_CALLS_THAT_OPEN = frozenset(
    {(function, module) for function in ("setattr", "vars") for module in _BUILTINS_MODULES}
    | {("import_module", "__name__"), ("__import__", "__name__"), ("get", "__name__")}
)


def _guarded_children(node: gast.AST) -> Iterable[gast.AST]:
    """The parts that may never run here, or that expect a name to be missing."""
    match node:
        case gast.Try() | gast.TryStar():
            if any(each.type is None or _CATCHES & _words(each.type) for each in node.handlers):
                return [*node.body, *node.orelse] if _probes(node) else node.body
        case gast.With():
            if any(_CATCHES & _words(item) for item in node.items):
                return node.body
        case gast.If(test=gast.Constant(value=False | 0)):
            return node.body
    return ()


def _probes(node: gast.Try | gast.TryStar) -> bool:
    return any(each.type is not None and "NameError" in _words(each.type) for each in node.handlers)


def _words(node: gast.AST) -> set[str]:
    return {last_name(each) for each in walk(node)}
