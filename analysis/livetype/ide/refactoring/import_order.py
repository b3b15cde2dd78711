"""Follow the order in which Python runs the workspace's imports, before a move and after it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import gast

from livetype.ide.cursor.modules import imported_module, spelt_module, submodule
from livetype.ide.cursor.targets import last_name
from livetype.ide.navigation.doubts import where
from livetype.ide.refactoring.module_names import moved, moved_back
from livetype.index.bindings import module_bindings, star_imports
from livetype.syntax.nodes import children
from livetype.syntax.paths import FunctionNode, ancestors

if TYPE_CHECKING:
    from livetype.project.modules import ModuleSpec
    from livetype.queries.analysis import Analysis

# What a condition asks about when it keeps code from running on import.
_NOT_ON_IMPORT = ("TYPE_CHECKING", "__name__")


class _Step(NamedTuple):
    offset: int
    file: Path  # It is imported, if it has not been yet.
    needs: str = ""  # And must by then have bound this name.


class _Failure(NamedTuple):
    importer: Path
    step: _Step


class ImportOrder:
    """Files go by their present paths."""

    def __init__(self, analysis: Analysis, moves: Mapping[Path, Path]) -> None:
        self._project = analysis.project
        self._check = analysis.deadline.check
        self._moves = moves
        self._steps: dict[Path, list[_Step]] = {}
        self._added: dict[Path, list[_Step]] = {}
        self._packages: dict[tuple[Path, bool], list[Path]] = {}

    def add(self, importer: Path, offset: int, spec: ModuleSpec) -> None:
        """The move writes this import."""
        self._added.setdefault(importer, []).extend([_Step(offset, spec.code)] if spec.code else [])

    def leads_to(self, spec: ModuleSpec, goal: Path) -> bool:
        """Whether importing the module will import that file too."""
        return spec.code is not None and goal in self._run(spec.code, set(), is_after=True)[0]

    def new_cycles(self, edited: Iterable[Path]) -> Iterator[str]:
        """In words, each import that will fail for some first module with which all went well before."""
        if not self._added and all(
            self._packages_of(each, False) == self._packages_of(each, True)
            for old in self._moves
            for each in (old, old / "__init__.py")
        ):
            return
        circling: set[Path] = set()
        seen: set[Path] = set()
        for first in edited:
            if first not in seen:
                seen |= self._run(first, circling, is_after=True)[0]
        told: set[_Failure] = set()
        for first in sorted(circling):
            failure = self._run(first, set(), is_after=True)[1]
            if failure and failure not in told and not self._run(first, set(), is_after=False)[1]:
                told.add(failure)
                source, (offset, _, name) = self._project.source(failure.importer), failure.step
                assert source is not None
                shown = f"{first.parent.name}/" if first.stem == "__init__" else first.name
                yield (
                    f"Imports will form a cycle: if {shown} is imported first, "
                    f"{where(source, offset)} asks for '{name}' before it is defined."
                )

    def _run(self, first: Path, circling: set[Path], *, is_after: bool) -> tuple[set[Path], _Failure | None]:
        """The files that are imported, and the first failure. Those on a cycle are added to `circling`."""
        started: set[Path] = set()
        running: dict[Path, int] = {}  # How far each has come.
        failure = None
        stack = [(Path(), self._with_packages([_Step(0, first)], is_after))]
        while stack:
            importer, steps = stack[-1]
            if (step := next(steps, None)) is None:
                running.pop(stack.pop()[0], None)
                continue
            running[importer] = step.offset
            if step.file not in started:
                self._check()
                started.add(step.file)
                own = [*self._steps_of(step.file), *(self._added.get(step.file, ()) if is_after else ())]
                stack.append(
                    (step.file, self._with_packages(sorted(own, key=lambda each: each[0]), is_after))
                )
            elif step.file in running and step.file != importer:
                files = [each for each, _ in stack]
                circling.update(files[files.index(step.file) :])
                if failure is None and self._bound_at(step) >= running[step.file]:
                    failure = _Failure(importer, step)
        return started, failure

    def _with_packages(self, steps: list[_Step], is_after: bool) -> Iterator[_Step]:
        for step in steps:
            yield from (_Step(step.offset, each) for each in self._packages_of(step.file, is_after))
            yield step

    def _packages_of(self, file: Path, is_after: bool) -> list[Path]:
        """The `__init__.py` of each package around it, the outermost first."""
        if (file, is_after) not in self._packages:
            moves, found = self._moves if is_after else {}, []
            for folder in moved(file, moves).parents:
                if folder in self._project.roots:
                    break
                package = moved_back(folder / "__init__.py", moves)
                found += [package] if package != file and package.exists() else []
            self._packages[file, is_after] = found[::-1]
        return self._packages[file, is_after]

    def _bound_at(self, step: _Step) -> int:
        source = self._project.source(step.file) if step.needs else None
        if source is None:
            return -1
        binders = module_bindings(source.tree, step.needs) or star_imports(source.tree)
        return source.tree.span(binders[0])[0] if binders else -1

    def _steps_of(self, file: Path) -> list[_Step]:
        if file not in self._steps:
            self._steps[file] = [
                _Step(offset, spec.code, needs)
                for offset, spec, needs in self._asked_by(file)
                if spec and spec.code and spec.origin == "workspace"
            ]
        return self._steps[file]

    def _asked_by(self, file: Path) -> Iterator[tuple[int, ModuleSpec | None, str]]:
        project, source = self._project, self._project.source(file)
        for node in _run_on_import(source.tree.body) if source else ():
            assert source is not None
            offset = source.tree.span(node)[0]
            if isinstance(node, gast.Import):
                yield from ((offset, project.find_module(each.name, source), "") for each in node.names)
            elif isinstance(node, gast.ImportFrom):
                parent = imported_module(project, source, node.module or "", node.level or 0)
                is_guarded = any(isinstance(each, gast.Try) for each in ancestors(node))
                for alias in node.names:
                    inner = parent and submodule(project, source, parent, alias.name)
                    needs = "" if inner or is_guarded or alias.name == "*" else alias.name
                    yield offset, inner or parent, needs
            elif isinstance(node, gast.Attribute) and isinstance(node.ctx, gast.Load):
                owner = spelt_module(project, source, ancestors(node)[::-1], node.value)
                if owner and owner.origin == "workspace" and not submodule(project, source, owner, node.attr):
                    yield offset, owner, node.attr


def _run_on_import(body: Iterable[gast.AST]) -> Iterator[gast.AST]:
    stack = list(body)[::-1]
    while stack:
        node = stack.pop()
        if isinstance(node, gast.Import | gast.ImportFrom | gast.Attribute):
            yield node
        if isinstance(node, FunctionNode):
            defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
            stack += [*defaults, *getattr(node, "decorator_list", ())]
        elif isinstance(node, gast.If) and last_name(getattr(node.test, "left", node.test)) in _NOT_ON_IMPORT:
            stack += node.orelse[::-1]
        elif isinstance(node, gast.AnnAssign):
            stack += filter(None, [node.value])
        else:
            stack += list(children(node))[::-1]
