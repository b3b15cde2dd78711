"""`missing-attribute`, for a module."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import gast

from livetype.checks import definitions, environment, known_members, library_names, spelling
from livetype.checks.evidence import Evidence, facts_on_the_way, files_naming
from livetype.index.bindings import module_names
from livetype.index.facts import Facts
from livetype.index.reading import facts_of_tree, uses_of
from livetype.interp import cells, imports
from livetype.interp.findings import AbsentFromModule, Finding, Replacement, Severity
from livetype.interp.rehearse import observation
from livetype.program.program import Program
from livetype.project.folders import stamp_of
from livetype.project.sources import Source, absolute_name, source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.syntax.tree import Tree
from livetype.types.declarations import last_name
from livetype.types.frames import module_frame
from livetype.values.kinds import Module

_MAKE_NAMES = frozenset(
    {"__getattr__", "locals", "vars", "exec", "setattr", "modules", "import_module", "__path__"}
)


def check(evidence: Evidence, event: AbsentFromModule) -> Finding | None:
    program, module, name = evidence.program, event.module, event.name
    real = _names_without(evidence, module, name)
    if real is None or _is_added(program, name, facts_on_the_way(evidence.candidate)):
        return None
    meant = spelling.nearest(name, real)
    project = program.project
    if environment.decides(project, evidence.node) or environment.decides_on_its_function(
        project, evidence.node
    ):
        return None
    is_inner = module.origin == "library" and "." in module.name
    if is_inner and library_names.stores_on_its_module(program, module.name, name, source_of(evidence.node)):
        return None
    is_deferred = isinstance(evidence.node, gast.alias) and enclosing_function(ancestors(evidence.node))
    severity: Severity = "warning" if is_deferred else "error"  # As for a missing module.
    plain = f"module '{module.name}' has no attribute '{name}'"
    if len(event.complaint) > len(plain) + 1:  # It says more, such as what replaced the name.
        meant = spelling.quoted(event.complaint, real)
        message = event.complaint
    else:
        message = spelling.suggesting(plain, meant)
    return evidence.finding("missing-attribute", message, _renaming(evidence.node, meant), severity)


def _renaming(node: gast.AST, meant: str | None) -> Replacement | None:
    return Replacement(node, meant, is_name_only=True) if meant else None


def _names_without(evidence: Evidence, module: Module, name: str) -> Iterable[str] | None:
    """The module's names; None if it may have this one after all."""
    program, cx = evidence.program, evidence.cx
    if module.origin == "workspace":
        other = program.project.source(module.code) if module.code and not module.stub else None
        is_lacking = other and _lacks(program, other, module.name, name, other)
        return module_names(other.tree) if other and is_lacking else None
    stub = imports.frame_of(cx, module) if module.origin == "stdlib" else None
    if module.name in ("sys", "builtins", "__main__") or name.startswith("_"):
        return None
    if stub and (
        _may_bind(stub.tree, name) or (module.code and _source_may_bind(program, module.code, name))
    ):
        return None  # It is there for other platforms or versions.
    return (observation.live_members(cx, module.recipe) if module.recipe else None) or ()


def _may_bind(tree: Tree, name: str) -> bool:
    return name in tree.text and (name in module_names(tree) or f'"{name}"' in tree.text)


def _source_may_bind(program: Program, path: Path, name: str) -> bool:
    facts = program.index.facts(path)
    is_imported = any(name in (each.name, each.alias, *each.module.split(".")) for each in facts.imports)
    is_bound = name in facts.scopes or name in facts.made_from or name in facts.uses.globals
    return is_imported or is_bound or name in facts.uses.strings or facts.at_import.mentions({name})


def _is_added(program: Program, name: str, on_the_way: list[Facts]) -> bool:
    """By the project itself. Any file may be imported first."""
    naming = files_naming(program, name)
    if any(name in each.uses.strings for each in on_the_way):
        return True
    for uses in (each.uses for each in (*on_the_way, *naming)):
        if any(each.endswith(f".{name}") and not each.startswith("self.") for each in uses.stores):
            return True
        if name in uses.strings and uses.mentions({"setattr", "patch"}):
            return True
    return False


def _lacks(program: Program, module: Source, module_name: str, name: str, importer: Source) -> bool:
    """Judged by the index, so that the module does not have to be run."""
    if name.startswith(("*", "__")) or program.modules.read(
        (module_frame(module.tree), cells.may_define(name)), None
    ):
        return False
    if program.project.find_module(f"{module_name}.{name}", importer):
        return False
    holder = module.path.parents[module.path.stem == "__init__"]
    if module.name != module_name and stamp_of(holder / "__init__.py"):
        return False  # It was found by a guess, and a library of that name may be meant.
    program.index.sought |= {name, *_MAKE_NAMES}
    tree = module.tree
    if _makes_up_names(tree) or facts_of_tree(tree).names(name) or known_members.may_be_lost(tree, name):
        return False
    return not _may_be_meant_as_another(program, module, module_name, name)


def _makes_up_names(tree: Tree) -> bool:
    if not {"__getattr__", "__path__"}.isdisjoint(module_names(tree)):
        return True
    chunks = (each for each in tree.body if uses_of(each).mentions(_MAKE_NAMES))
    return any(_reaches_its_module(node) for chunk in chunks for node in walk(chunk))


def _reaches_its_module(node: gast.AST) -> bool:
    """`vars(args)` and `setattr(self, ...)` do not."""
    match node:
        case gast.Call(func=gast.Name(id="locals" | "vars"), args=[]):
            return enclosing_function(ancestors(node)) is None
        case gast.Call(func=gast.Name(id="setattr" | "vars"), args=[gast.Name() as owner, *_]):
            return any(isinstance(each, gast.alias) for each in definitions.binders(owner))
        case gast.Name() | gast.Attribute():
            return last_name(node) in ("exec", "__path__", "import_module") or _is_the_table_of_modules(node)
    return False


def _is_the_table_of_modules(node: gast.AST) -> bool:
    """Under any alias of `sys`. A network's `modules` is a method."""
    return last_name(node) == "modules" and getattr(ancestors(node)[1], "func", None) is not node


def _may_be_meant_as_another(program: Program, module: Source, module_name: str, name: str) -> bool:
    """A file below the top of a namespace package hides nothing, and `module_name` may be a standard one."""
    other = program.project.find_module(module_name) if module.name != module_name else None
    if other is None or other.origin == "workspace":
        return False
    return any(program.project.mentions(path, name) for path in (other.stub, other.code) if path)


def absent_imports(program: Program, source: Source) -> Iterator[Finding]:
    """Names that the file's head takes from other files of the workspace, which lack them."""
    project = program.project
    for chunk in source.tree.body:
        for node in chunk.statements if not chunk.defines and not chunk.is_repaired else ():
            if not isinstance(node, gast.ImportFrom):
                continue
            name = absolute_name(node.module or "", source, node.level or 0)
            spec = project.find_module(name, source) if name else None
            other = project.source(spec.code) if spec and spec.origin == "workspace" and spec.code else None
            for alias in node.names if name and other else ():
                assert name and other
                if _lacks(program, other, name, alias.name, source) and not _is_added(
                    program, alias.name, [facts_of_tree(source.tree)]
                ):
                    meant = spelling.nearest(alias.name, module_names(other.tree))
                    message = spelling.suggesting(f"module '{name}' has no attribute '{alias.name}'", meant)
                    yield Finding("missing-attribute", message, alias, replacement=_renaming(alias, meant))
