"""Solve a project: imports and bases first, then calls, then guesses. It can pause at any time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from livetype.flow import forms, terms
from livetype.flow.forms import FileForm
from livetype.flow.libraries import Declarations
from livetype.flow.solver import calls, containers, members, narrowing
from livetype.flow.solver.atoms import (
    Box,
    ClassObject,
    File,
    LibraryValue,
    ModuleObject,
    OwnClass,
    Routine,
    Super,
)
from livetype.flow.solver.modules import Imports
from livetype.flow.solver.network import MUTABLE, CallSite, Network
from livetype.flow.solver.sets import Atom, AtomSet
from livetype.project.project import Project
from livetype.project.sources import Source
from livetype.types.classes import linearize


class Solver(Network):
    def __init__(
        self, project: Project, libraries: Declarations, form_of: Callable[[Source], FileForm]
    ) -> None:
        super().__init__(libraries)
        self._project, self._form_of = project, form_of
        self._unstarted: list[File] = []
        self.modules = Imports(self, project, self.load)
        self.sites: dict[int, CallSite] = {}  # By the identity of their constraint.
        self._nowhere = self.node()

    def member(self, owner: Atom, name: str, /) -> AtomSet | None:
        return (
            self.modules.variable(owner, name)
            if type(owner) is ModuleObject
            else members.find(self, owner, name)
        )

    reach = calls.reach
    element = containers.element

    def start(self, paths: Iterable[Path]) -> Iterator[None]:
        """Resolve the imports, the bases and the annotations."""
        for path in paths:
            self.load(path)
            yield
        while self._unstarted:
            self._start(self._unstarted.pop())
            yield from self.graph.drain()
        yield from self._link_classes()
        for file in list(self.files.values()):
            self._prepare(file)
            yield

    def constrain(self) -> Iterator[None]:
        """Nothing flows until all are in place, so each set takes the values from nearest by first."""
        for file in self.files.values():
            for function in file.functions:
                self._constrain(file, function, late=True)
            yield

    def settle(self) -> Iterator[None]:
        while self.graph.queue or self.waiting or self.last_resorts:
            yield from self.graph.drain()
            if self.waiting:
                jobs, self.waiting = self.waiting, {}
            else:
                jobs, self.last_resorts = self.last_resorts, {}
            for job in jobs:
                job()
                yield

    def load(self, path: Path) -> File | None:
        source = self._project.source(path)
        key = str(source.path) if source else ""
        if source is None or key in self.files or self.are_bases_known:
            return self.files.get(key)
        form = self._form_of(source)
        nodes = [AtomSet(self.graph) for _ in range(form.registers)]
        self.graph.nodes += nodes
        nodes[forms.NOWHERE] = self._nowhere
        file = self.files[key] = File(source, key, form, nodes)
        file.classes = [OwnClass(file, each) for each in form.classes]
        self.classes.update({(key, each.form.name): each for each in file.classes})
        file.functions = [Routine(file, each) for each in form.units]
        self._unstarted.append(file)
        return file

    def _start(self, file: File) -> None:
        self.modules.exports(self.modules.of_file(file))
        for function in file.functions:
            self._constrain(file, function, late=False)

    def _link_classes(self) -> Iterator[None]:
        """Looking up along an MRO is not monotonic, so the bases are fixed before any value flows."""
        classes = [each for file in self.files.values() for each in file.classes]
        for cls in classes:
            self._lay_out(cls)
            yield
        for cls in classes:
            for ancestor in cls.mro[1:]:
                ancestor.descendants.append(cls)
            cls.exact.family = cls.cone.family = cls.root
            for name in cls.namespace:
                self.definers[name].append(cls)
        self.are_bases_known = True
        for job in self.awaiting_bases:
            job()
            yield

    def _lay_out(self, cls: OwnClass) -> None:
        if cls.mro:
            return
        cls.mro, bases = [cls], []
        for register in cls.form.bases:
            found = cls.file.nodes[register].atoms
            base = next((each for each in found if isinstance(each, ClassObject | LibraryValue)), None)
            if isinstance(base, ClassObject) and base.cls is not cls:
                self._lay_out(base.cls)
                bases += [] if cls in base.cls.mro else [base.cls]
                cls.library_bases += [
                    each for each in base.cls.library_bases if each not in cls.library_bases
                ]
                cls.is_open |= base.cls.is_open
                cls.contents = cls.contents or base.cls.contents
            elif isinstance(base, LibraryValue) and base.term[0] == terms.CLASS:
                self._derive(cls, *base.term[1:3])
            else:
                cls.is_open = True
        cls.root = max((each.root for each in bases), key=lambda each: len(each.namespace), default=cls)
        cls.mro += bases[0].mro if len(bases) == 1 else linearize([*(each.mro for each in bases), bases])

    def _derive(self, cls: OwnClass, module: str, name: str) -> None:
        count = self.libraries.traits(module, name)[1]
        if name != "object":
            cls.library_bases.append((terms.OBJECT, module, name, ()))
        if count and name in MUTABLE and cls.contents is None:
            cls.contents = Box(self.graph, (module, name), count, has_keys=count == 2)

    def _prepare(self, file: File) -> None:
        """What each function's header says of its parameters and its result."""
        nodes = file.nodes
        for function in file.functions[1:]:
            unit = function.unit
            file.functions[unit.outer or 0].callees.update({function: 0} if unit.outer else {})
            function.is_sealed = narrowing.is_barrier(self, nodes[unit.promised])
            if unit.promised and not function.is_sealed:
                joined = self.node()
                nodes[unit.promised].into(joined)
                nodes[unit.result].into(joined)
                nodes.append(joined)
                function.unit = unit._replace(result=len(nodes) - 1)
            for at, (_, kind, _) in enumerate(unit.signature):
                parameter, annotation = nodes[unit.parameters[at]], nodes[unit.annotations[at]]
                if kind in ("star", "double-star"):
                    box = function.spills[at] = self.box("tuple" if kind == "star" else "dict", has_keys=True)
                    parameter.take(box)
                    annotation.into(box.loose)
                    if kind == "double-star":
                        box.slots[0].take(self.foreign(terms.built_in("str")))
                elif at == 0 and function.owner and function.has_receiver:
                    parameter.take(
                        function.owner.any_subclass if unit.kind == "classmethod" else function.owner.cone
                    )
                    function.inlets[0] = None
                elif unit.annotations[at]:
                    annotation.into(parameter)
                    function.inlets[at] = None if narrowing.is_barrier(self, annotation) else parameter
            if function.owner:
                function.owner.methods.append(function)
        for cls in file.classes:
            # A network calls the layers that it has made, often through a library's container.
            called = {self.libraries.traits(*each[1:3])[2] for each in cls.library_bases}
            makers = [each for each in cls.methods if each.unit.name.endswith(".__init__")]
            for method in (each for each in cls.methods if each.unit.name.rpartition(".")[2] in called):
                method.callees.update(dict.fromkeys(makers, 0))

    def _constrain(self, file: File, function: Routine, *, late: bool) -> None:
        nodes = file.nodes
        for constraint in function.unit.constraints:
            if (constraint[0] >= forms.FIRST_LATE) is late:
                target = nodes[constraint[1]] if constraint[1] else None
                _RULES[constraint[0]](self, function, nodes, target, constraint)

    def read(self, name: str, target: AtomSet, owner: Atom) -> None:
        if (found := self.member(owner, name)) is not None:
            found.into(target)

    def _free_name(self, function: Routine, _: object, target: AtomSet, constraint: forms.Constraint) -> None:
        name = constraint[2]
        found = self.modules.through_stars(self.modules.of_file(function.file), name)
        for each in found:
            each.into(target)
        if name in ("__name__", "__file__"):
            target.take(self.foreign(terms.built_in("str")))
        elif not found:
            self.read(name, target, self.foreign((terms.MODULE, "builtins", "", ())))

    def _call(
        self, function: Routine, nodes: list[AtomSet], target: AtomSet | None, constraint: forms.Constraint
    ) -> None:
        _, _, owner, name, (given, keywords, star, double_star, literals), line = constraint
        call = self.sites[id(constraint)] = CallSite(
            function,
            target,
            [nodes[each] for each in given],
            keywords,
            nodes[star] if star else None,
            nodes[double_star] if double_star else None,
            literals,
            line,
            nodes[owner] if name else None,
        )
        nodes[owner].watch(
            partial(calls.call_method, self, call, name) if name else partial(self.reach, call)
        )

    def _container(
        self, function: Routine, nodes: list[AtomSet], target: AtomSet, constraint: forms.Constraint
    ) -> None:
        _, _, name, items = constraint
        target.take(
            containers.display(self, name, [(key, nodes[index], nodes[held]) for key, index, held in items])
        )

    def _await(self, _: Routine, nodes: list[AtomSet], target: AtomSet, constraint: forms.Constraint) -> None:
        def take(atom: Atom) -> None:
            if type(atom) is Box and "typing:Awaitable" in self.lineage(atom):
                atom.slots[-1].into(target)
            elif type(atom) is LibraryValue and "typing:Awaitable" in self.lineage(atom) and atom.term[3]:
                self.fill(target, atom.term[3][-1], (), {})
            else:
                target.take(atom)

        nodes[constraint[2]].watch(take)


def _watching(rule: Callable[..., Callable[[Atom], object]]) -> Callable[..., None]:
    """For a constraint whose first operand is the set that it reads."""

    def constrain(net: Solver, function: Routine, nodes: list[AtomSet], target: Any, constraint: Any) -> None:
        if constraint[2]:
            nodes[constraint[2]].watch(rule(net, function, nodes, target, *constraint[3:]))

    return constrain


# Each takes the solver, the function, the file's sets, the result's set, and the constraint or its operands.
_RULES: dict[int, Callable[..., object]] = {
    forms.COPY: lambda net, _, nodes, target, each: nodes[each[2]].into(target),
    forms.CONSTANT: lambda net, _, nodes, target, each: target.take(net.foreign(terms.built_in(each[2]))),
    forms.FREE_NAME: Solver._free_name,
    forms.IMPORT: lambda net, unit, _, target, each: net.modules.execute(unit.file, target, *each[2:]),
    forms.FUNCTION: lambda net, unit, _, target, each: target.take(unit.file.functions[each[2]]),
    forms.CLASS: lambda net, unit, _, target, each: target.take(unit.file.classes[each[2]].itself),
    forms.SUPER: lambda net, unit, _, target, each: target.take(Super(unit.file.classes[each[2]])),
    forms.CALL: Solver._call,
    forms.CONTAINER: Solver._container,
    forms.AWAIT: Solver._await,
    forms.ELEMENT: lambda net, _, nodes, target, each: net.elements_into(nodes[each[2]], target),
    forms.NARROW: lambda net, _, nodes, target, each: narrowing.narrow(
        net, target, nodes[each[2]], nodes[each[3]] if each[3] else None, each[4]
    ),
    forms.INSTANCE: _watching(
        lambda net, _, nodes, target, given, is_fixed: partial(
            narrowing.instance, net, target, [nodes[each] for each in given], is_fixed
        )
    ),
    forms.SUBCLASS: _watching(lambda net, _, nodes, target: partial(narrowing.subclass, net, target)),
    forms.ATTRIBUTE: _watching(lambda net, _, nodes, target, name: partial(net.read, name, target)),
    forms.NAMED_ATTRIBUTE: _watching(
        lambda net, _, nodes, target, start, end: partial(members.find_named, net, start, end, target)
    ),
    forms.STORE: _watching(
        lambda net, _, nodes, target, name, held: partial(members.store, net, name, nodes[held])
    ),
    forms.ITEM: _watching(
        lambda net, unit, nodes, target, index, key: partial(
            containers.item, net, CallSite(unit, target, [nodes[index]]), key
        )
    ),
    forms.SLICE: _watching(
        lambda net, unit, _, target: partial(
            containers.part, net, CallSite(unit, target, [net.node(net.foreign(terms.built_in("slice")))])
        )
    ),
    forms.PUT: _watching(
        lambda net, unit, nodes, _, index, key, held: partial(
            containers.put, net, CallSite(unit, None, [nodes[index], nodes[held]]), key
        )
    ),
    forms.UNPACK: _watching(
        lambda net, _, nodes, target, parts, star: partial(
            containers.unpack, net, [nodes[each] for each in parts], star
        )
    ),
    forms.OPERATE: _watching(
        lambda net, unit, nodes, target, name, right, in_place: partial(
            calls.operate,
            net,
            CallSite(unit, target, [] if right is None else [nodes[right]]),
            name,
            in_place,
        )
    ),
}
