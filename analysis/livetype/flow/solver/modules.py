"""Imports, and the variables of the workspace's modules."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from livetype.flow import terms
from livetype.flow.solver.atoms import File, LibraryValue, ModuleObject
from livetype.flow.solver.network import Network
from livetype.flow.solver.sets import AtomSet
from livetype.project.project import Project
from livetype.project.sources import Source, absolute_name


class Imports:
    def __init__(self, net: Network, project: Project, load: Callable[[Path], File | None]) -> None:
        self._net, self._project, self._load = net, project, load
        self._modules: dict[object, ModuleObject] = {}

    def find(self, name: str, importer: Source) -> ModuleObject | LibraryValue | None:
        spec = self._project.find_module(name, importer)
        if spec is None or spec.origin != "workspace":
            return self._net.foreign((terms.MODULE, name, "", ())) if spec else None
        key = spec.code or spec.folders
        if key not in self._modules:
            file = self._load(spec.code) if spec.code else None
            self._modules[key] = ModuleObject(name, file, file.source if file else importer)
        return self._modules[key]

    def imported(self, file: File, level: int, module: str) -> ModuleObject | LibraryValue | None:
        name = absolute_name(module, file.source, level)
        found = self.find(name, file.source) if name else None
        if isinstance(found, LibraryValue) and name:
            spec = self._project.find_module(name, file.source)
            file.packages.add(name.partition(".")[0])
            file.standard_modules.update([name] if spec and spec.origin == "stdlib" else [])
        elif isinstance(found, ModuleObject) and found.file:
            file.imported.add(found.file.path)
        return found

    def execute(self, file: File, target: AtomSet, level: int, module: str, name: str) -> None:
        found = self.imported(file, level, module)
        if not name:
            return target.take(found) if found else None
        inner = self.imported(file, level, f"{module}.{name}" if module else name)
        is_shadowed = (
            isinstance(found, ModuleObject) and found.file not in (None, file) and self._defines(found, name)
        )
        if inner and not is_shadowed:
            target.take(inner)
        elif found and (held := self._net.member(found, name)):
            held.into(target)
        return None

    def _defines(self, module: ModuleObject, name: str) -> bool:
        return bool(module.file and name in module.file.form.variables) or name in self.exports(module)[0]

    def variable(self, module: ModuleObject, name: str) -> AtomSet | None:
        if module.file and name in module.file.form.variables:
            return module.file.nodes[module.file.form.variables[name]]
        if name not in module.members:
            found = self.through_stars(module, name)
            if inner := self.find(f"{module.name}.{name}", module.importer):
                found.append(self._net.node(inner))
            joined = module.members[name] = self._net.node() if len(found) > 1 else next(iter(found), None)
            for each in found:
                each.into(joined)
        return module.members[name]

    def through_stars(self, module: ModuleObject, name: str) -> list[AtomSet]:
        own, libraries = self.exports(module)
        return [*own.get(name, ()), *filter(None, (self._net.member(each, name) for each in libraries))]

    def of_file(self, file: File) -> ModuleObject:
        return self._modules.setdefault(file.source.path, ModuleObject(file.source.name, file, file.source))

    def exports(self, module: ModuleObject) -> tuple[dict[str, list[AtomSet]], list[LibraryValue]]:
        """What its star imports bring: the workspace's variables, and whole modules of libraries."""
        if module.exports is None:
            own, libraries = module.exports = dict[str, list[AtomSet]](), list[LibraryValue]()
            for level, name in module.file.form.star_imports if module.file else ():
                other = module.file and self.imported(module.file, level, name)
                if isinstance(other, LibraryValue):
                    libraries.append(other)
                elif isinstance(other, ModuleObject) and other.file and other is not module:
                    inherited, more = self.exports(other)
                    libraries += [each for each in more if each not in libraries]
                    defined = {
                        key: [other.file.nodes[each]] for key, each in other.file.form.variables.items()
                    }
                    for key, nodes in (inherited | defined).items():
                        own[key] = [*own.get(key, ()), *nodes] if key in own else nodes
        return module.exports
