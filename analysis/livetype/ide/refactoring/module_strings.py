"""Strings that may name a module which moves. Only one that is passed to an importer certainly does."""

from __future__ import annotations

import os.path
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.modules import imported_module, spelt_module
from livetype.ide.cursor.targets import last_name, targets_named
from livetype.ide.navigation.definitions import keyword_definitions
from livetype.ide.navigation.doubts import where
from livetype.ide.refactoring.module_names import NewNames, moved
from livetype.ide.results import Edit
from livetype.index.bindings import FUNCTIONS, lookup, module_names
from livetype.plugins.importers import IMPORTERS
from livetype.project.sources import source_of
from livetype.syntax.paths import ancestors, class_around, scope_name

if TYPE_CHECKING:
    from livetype.project.modules import ModuleSpec
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

# A dotted name, then what names something in it, or the start of a part that is filled in later.
_DOTTED = re.compile(
    r"(?P<dots>\.*)(?P<name>\w+(?:\.\w+)*)(?::(?P<member>[\w.]+)|(?P<open>[.:](?:[%{].*)?))?"
)
_OWN_NAMES = ("__name__", "__package__")
# Variables, loops and functions that a name may pass through. Real code needs three or four.
MOST_HOPS = 6


class ModuleStrings:
    def __init__(
        self,
        analysis: Analysis,
        source: Source,
        names: NewNames,
        moves: Mapping[Path, Path],
        warn: Callable[[str], None],
    ) -> None:
        self._analysis = analysis
        self._project = analysis.project
        self._source = source
        self._names = names
        self._moves = moves
        self._warn = warn

    def edits(self, node: gast.Constant, value: str) -> Iterator[Edit]:
        tree = self._source.tree
        start, end = tree.span(node)
        offset = tree.text.rfind(value, start, end)
        if offset < 0 or isinstance(ancestors(node)[1], gast.Expr):
            return
        if value.endswith(".py") and (path := self._new_path(value)):
            doubt = f"'{value}' at {where(self._source, offset)} may be the file that moves."
            yield Edit(offset, offset + len(value), path, doubt)
        elif (match := _DOTTED.fullmatch(value)) and (found := self._renaming(node, match, offset)):
            old, new, is_certain = found
            place = where(self._source, offset)
            doubt = f"'{value}' at {place} may name the module, but is not seen to be imported."
            yield Edit(offset, offset + len(old), new, "" if is_certain else doubt)

    def _new_path(self, written: str) -> str:
        for base in (self._source.path.parent, *self._project.roots):
            old = Path(os.path.normpath(base / written))
            new = moved(old, self._moves)
            if new != old and os.path.isfile(old):
                path = Path(os.path.relpath(new, moved(base, self._moves))).as_posix()
                return "" if path == written or os.path.isabs(written) else path
        return ""

    def _renaming(
        self, node: gast.Constant, match: re.Match[str], offset: int
    ) -> tuple[str, str, bool] | None:
        """How the string starts now, how it has to, and whether that is certain."""
        parts, package = match["name"].split("."), self._package_given(node) if match["dots"] else None
        for length in range(len(parts), 0, -1):
            name = ".".join(parts[:length])
            spec = imported_module(
                self._project,
                self._source,
                f"{package.name}.{name}" if package else name,
                0 if package else len(match["dots"]),
            )
            if spec and spec.origin == "workspace":
                break
        else:
            return None
        old, new, rest = match["dots"] + name, self._names.absolute(spec), parts[length:]
        place = where(self._source, offset)
        if package:
            start = self._names.absolute(package)
            new = new.removeprefix(start) if new.startswith(f"{start}.") else new
        elif match["dots"]:
            new = self._names.relative(new, spec)
        obstacle = "" if new.startswith(".") else self._names.obstacle(spec)
        if match["open"] and not rest and (leaving := self._leaving(spec)) and self._is_imported(node):
            self._warn(f"The name that is built at {place} may be that of {leaving.name}.")
        if old == new and not obstacle:
            return None
        if match[0] == name == parts[0] and self._is_listed(node, name):
            return None
        if not self._is_imported(node):
            return (old, new, False) if old != new and self._may_name(node, spec, rest) else None
        if obstacle:
            self._warn(f"'{spec.name}', which {place} imports, {obstacle}.")
        call = ancestors(node)[1]
        if match["dots"] and not isinstance(call, gast.Call) and new.count(".") != old.count("."):
            self._warn(f"The name that is built at {place} will no longer be that of '{spec.name}'.")
            return None
        if isinstance(call, gast.Call) and "." in new and self._gives_top_package(call):
            self._warn(f"The call at {place} will give the package around '{new}'.")
        return (old, new, True) if old != new else None

    def _package_given(self, node: gast.AST) -> ModuleSpec | None:
        """As in `import_module(".items", "shop")`."""
        call = ancestors(node)[1]
        rest = (
            [*call.args[1:], *(each.value for each in call.keywords)] if isinstance(call, gast.Call) else []
        )
        match rest:
            case [gast.Constant(value=str(name))]:
                return self._project.find_module(name, self._source)
        return None

    def _leaving(self, package: ModuleSpec) -> Path | None:
        return next((old for old in self._moves if old.parent in package.folders), None)

    def _is_listed(self, node: gast.AST, word: str) -> bool:
        """In `__all__` or a quoted type, where it is a variable."""
        return any(use.node is node for use in targets_named(self._source, word))

    def _may_name(self, node: gast.AST, spec: ModuleSpec, rest: list[str]) -> bool:
        if rest:  # Or else it is no module at all, but something like "helpers.txt".
            home = self._project.source(spec.code) if spec.code else None
            return home is not None and rest[0] in module_names(home.tree)
        parent = ancestors(node)[1]
        is_key = isinstance(parent, gast.Subscript) or node in getattr(parent, "keys", ())
        return not is_key or not getattr(node, "value", "").isidentifier()

    def _gives_top_package(self, call: gast.Call) -> bool:
        is_bare = len(call.args) < 4 and all(each.arg != "fromlist" for each in call.keywords)
        is_used = not isinstance(ancestors(call)[1], gast.Expr)
        return is_bare and is_used and "builtins:__import__" in self._callees(call)

    def _is_imported(self, node: gast.AST, hops: int = MOST_HOPS, *, is_many: bool = False) -> bool:
        """Whether all that is done with its value, or with `is_many` its items, is to import it."""
        parent = ancestors(node)[1]
        match parent:
            case gast.List() | gast.Tuple() | gast.Set() if not is_many:
                return self._is_imported(parent, hops, is_many=True)
            case gast.Dict(values=values) if node in values and not is_many:
                return self._is_table_imported(parent, hops)
            case gast.For(target=target) | gast.comprehension(target=target) if is_many:
                return self._are_reads_imported(target, hops - 1)
            case gast.Assign(targets=[target]) | gast.AnnAssign(target=target):
                return self._are_reads_imported(target, hops - 1, is_many=is_many)
            case gast.Subscript(value=owner) if owner is node:
                return is_many and self._is_imported(parent, hops)
            case _ if is_many:
                return False
            case gast.Subscript(value=gast.Attribute(value=owner, attr="modules")):
                spec = spelt_module(self._project, source_of(node), ancestors(owner)[::-1], owner)
                return spec is not None and (spec.name, spec.origin) == ("sys", "stdlib")
            case gast.JoinedStr(values=[first, *_]) | gast.BinOp(left=first):
                is_start = first is node or last_name(getattr(first, "value", first)) in _OWN_NAMES
                return is_start and self._is_imported(parent, hops)
            case gast.FormattedValue():
                return self._is_imported(parent, hops)
            case gast.IfExp(test=test):
                return test is not node and self._is_imported(parent, hops)
            case gast.Attribute(attr="format"):
                return self._is_imported(ancestors(parent)[1], hops)
            case gast.keyword(arg=str(keyword)):
                return self._is_taken(ancestors(parent)[1], keyword, hops)
            case gast.Call(args=arguments) if node in arguments:
                return self._is_taken(parent, arguments.index(node), hops)
        return False

    def _is_table_imported(self, table: gast.Dict, hops: int) -> bool:
        """Going through a dict gives its keys, so only a subscript counts."""
        statement = ancestors(table)[1]
        reads = _reads(statement.targets[0]) if isinstance(statement, gast.Assign) else []
        owners = [ancestors(each)[1] for each in reads]
        return bool(owners) and all(
            isinstance(each, gast.Subscript) and hops > 0 and self._is_imported(each, hops - 1)
            for each in owners
        )

    def _are_reads_imported(self, variable: gast.AST, hops: int, *, is_many: bool = False) -> bool:
        reads = _reads(variable) if hops > 0 else []
        return bool(reads) and all(self._is_imported(each, hops, is_many=is_many) for each in reads)

    def _is_taken(self, call: gast.AST, argument: int | str, hops: int) -> bool:
        if not isinstance(call, gast.Call):
            return False
        if listed := [IMPORTERS[each] for each in self._callees(call) if each in IMPORTERS]:
            return argument in listed[0] if isinstance(argument, str) else argument < len(listed[0])
        callee = self._analysis.value_of(call.func)
        found = [each for each in self._analysis.definitions(callee) if each.source.origin == "workspace"]
        parameters: list[gast.AST | None] = []
        if found and isinstance(argument, str):
            parameters += (each.node for each in keyword_definitions(self._analysis, callee, argument))
        for function in (each.node for each in found):
            if isinstance(function, FUNCTIONS) and isinstance(argument, int):
                is_static = "staticmethod" in map(last_name, function.decorator_list)
                skipped = bool(class_around(function)) and not is_static
                parameters += [*function.args.posonlyargs, *function.args.args][argument + skipped :][:1]
        return bool(parameters) and all(
            each and self._are_reads_imported(each, hops - 1) for each in parameters
        )

    def _callees(self, call: gast.Call) -> list[str]:
        with self._analysis.without_guesses():
            found = self._analysis.definitions(self._analysis.value_of(call.func))
        return [
            f"{each.source.name.partition('.')[0]}:{scope_name(each.node) or getattr(each.node, 'name', '')}"
            for each in found
            if each.node and each.source.origin != "workspace"
        ]


def _reads(variable: gast.AST) -> list[gast.AST]:
    """Those in its own file. Empty unless it is a plain variable."""
    if not isinstance(variable, gast.Name):
        return []
    source = source_of(variable)
    own = lookup(source.tree, ancestors(variable)[::-1], variable.id)
    return [
        use.node
        for use in (targets_named(source, variable.id, own.scope) if own else ())
        if use.role == "name" and not use.writes and lookup(source.tree, use.path, use.name) == own
    ]
