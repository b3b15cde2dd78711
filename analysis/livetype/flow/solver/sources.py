"""Values that no call in the project passes: those of frameworks and test runners, and guesses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from livetype.flow import forms, terms
from livetype.flow.guessing import MAX_LISTED, Catalogue, Clues, families, is_test
from livetype.flow.solver import calls, containers, members
from livetype.flow.solver.atoms import File, OwnClass, Routine
from livetype.flow.solver.sets import Atom, AtomSet
from livetype.flow.solver.solving import Solver
from livetype.flow.terms import Term, Type

_VISITOR = "visit_", "", ""  # The template of `ast.NodeVisitor`, which most libraries follow.
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_BY_NAME = (forms.ATTRIBUTE, forms.CALL, forms.STORE)


def from_runners(net: Solver) -> Iterator[None]:
    """A runner passes a provider's result to each parameter of its name, and a decorator's rows."""
    providing, listing = net.libraries.runner_decorators()
    providers: defaultdict[str, list[Routine]] = defaultdict(list)
    takers = []
    for function in (each for file in net.files.values() for each in file.functions):
        name = function.unit.name.rpartition(".")[2]
        is_provider = any(each[0] in providing for each in function.unit.decorators)
        providers[name] += [function] * is_provider
        takers += [function] * (is_provider or name.startswith("test"))
    for function in takers:
        unit, nodes = function.unit, function.file.nodes
        inlets = {each[0]: inlet for each, inlet in zip(unit.signature, function.inlets, strict=True)}
        for name, listed, given in unit.decorators:
            if name in listing and len(given) > 1:
                net.elements_into(nodes[given[1]], rows := net.node())
                columns = [inlets.pop(each, None) or net.node() for each in listed]
                rows.watch(
                    columns[0].take if len(columns) == 1 else partial(containers.unpack, net, columns, None)
                )
        for name, inlet in inlets.items():
            visible = [each for each in providers.get(name, ()) if _is_visible(each, function)]
            if inlet is not None and visible:
                provider = max(visible, key=lambda each: (each.file is function.file, len(each.file.path)))
                function.callees.setdefault(provider, 0)
                provider.result.watch(partial(_provide, inlet))
        yield


def from_frameworks(net: Solver) -> Iterator[None]:
    """For the functions that no call has reached. Tests are many, and their runner has been asked."""
    for file in net.files.values():
        is_framed = any(map(net.libraries.passes_arguments, file.packages))
        for function in () if is_test(file.path) else file.functions:
            name = function.unit.name.rpartition(".")[2]
            bases = function.owner.library_bases if function.owner and not name.endswith("__") else ()
            is_called_back = is_framed or any(net.libraries.member(each, name) is not None for each in bases)
            inlets = {
                each[0]: inlet for each, inlet in zip(function.unit.signature, function.inlets, strict=True)
            }
            if (
                is_called_back
                and not function.arguments
                and any(each and each.says_nothing for each in inlets.values())
            ):
                for parameter, found in net.libraries.parameters(file.path, function.unit.name).items():
                    if inlet := inlets.get(parameter):
                        net.fill(inlet, found, (), {})
                yield


def _is_visible(provider: Routine, taker: Routine) -> bool:
    path = provider.file.source.path
    is_shared = path.stem == "conftest" and Path(taker.file.path).is_relative_to(path.parent)
    return provider is not taker and (provider.file is taker.file or is_shared)


def _provide(inlet: AtomSet, result: Atom) -> None:
    if getattr(result, "kind", None) == ("typing", "Iterator"):
        result.slots[0].into(inlet)  # type: ignore[attr-defined]
    else:
        inlet.take(result)


class Guesses:
    def __init__(self, net: Solver, catalogue: Catalogue) -> None:
        self._net, self._catalogue = net, catalogue
        self._handlers: list[tuple[AtomSet, Type]] = []
        self._definitions: defaultdict[str, list[Routine | OwnClass]] = defaultdict(list)

    def find_handlers(self) -> Iterator[None]:
        """A method such as `visit_Call` gets only the class that it is named after."""
        files = self._net.files.values()
        shared = {_VISITOR, *(each for file in files for each in file.form.templates if each[0] or each[1])}
        for file in files:
            for function in file.functions:
                if (
                    function.owner
                    and function.has_receiver
                    and len(function.inlets) > 1
                    and function.inlets[1]
                ):
                    own = {each for cls in function.owner.mro for each in cls.file.form.templates}
                    if found := self._handled(function, sorted(shared | own)):
                        self._handlers.append((function.inlets[1], found))
                        function.inlets[1] = None
            yield

    def _handled(self, function: Routine, templates: list[forms.Template]) -> Type:
        method = function.unit.name.rpartition(".")[2]
        for start, end, case in templates:
            if (
                method.startswith(start)
                and method.endswith(end)
                and (name := method[len(start) : len(method) - len(end)])
            ):
                used = _uses(function).get(function.unit.signature[1][0], (set(), False))[0]
                for lineage, held in sorted(
                    self._catalogue.named(name, function.file.path), key=lambda each: -len(each[1])
                ):
                    spelt = lineage[0][2].rpartition(".")[2] if lineage else ""
                    if name == (getattr(spelt, case)() if case else spelt) and (not used or used & held):
                        return lineage[:1]
        return ()

    def make(self) -> Iterator[None]:
        net = self._net
        net.graph.is_guessing = True
        for node, found in self._handlers:
            net.fill(node, found, (), {})
        for file in net.files.values():
            for function in file.functions:
                self._definitions[function.unit.name].append(function)
            for cls in file.classes:
                self._definitions[cls.form.name].append(cls)
        for step in (self._by_members, self._by_uses, self._by_members):
            yield from net.settle()
            for file in net.files.values():
                yield from step(file)
        yield from net.settle()

    def _by_uses(self, file: File) -> Iterator[None]:
        """For the parameters that nothing reaches."""
        uses = {function: _uses(function) for function in file.functions}
        pooled: defaultdict[str, set[str]] = defaultdict(set)
        for name, (used, _) in (pair for each in uses.values() for pair in each.items()):
            pooled[name] |= used
        for function in file.functions:
            is_comparison = function.unit.name.endswith(_COMPARISONS)
            for (name, _, _), inlet in zip(function.unit.signature, function.inlets, strict=True):
                used, is_tested = uses[function].get(name, (set(), False))
                if inlet is None or not inlet.says_nothing:
                    continue
                if is_comparison and function.owner:
                    inlet.take(function.owner.cone)
                elif not is_tested:
                    likely = self._catalogue.likely(Clues(name, used, pooled[name]), file.path)
                    self._net.fill(inlet, likely, (), {})
                    if inlet.says_nothing and not used:
                        self._as_field(file, name, inlet)
            yield

    def _as_field(self, file: File, name: str, inlet: AtomSet) -> None:
        """The weakest clue: what the file's classes keep under that name, if that has one class."""
        stored = [node for cls, node in self._net.fields.get(name, {}).items() if cls.file is file]
        held = [each for node in stored for each in node.atoms if each is not self._net.graph.none]
        for each in held if len({each.family for each in held}) == 1 else ():
            inlet.take(each)

    def _by_members(self, file: File) -> Iterator[None]:
        """What is done to an unknown object is done to the few classes that have a member of that name."""
        net, nodes = self._net, file.nodes
        for function in file.functions:
            for constraint in function.unit.constraints:
                kind = constraint[0]
                if kind not in _BY_NAME or not constraint[3] or not nodes[constraint[2]].says_nothing:
                    continue
                name, holders = constraint[3], self._holders(constraint[3], file.path)
                if kind == forms.CALL:
                    call = net.sites[id(constraint)]
                    target, call.target = call.target, call.target if len(holders) == 1 else None
                    for cls in holders:
                        members.find(net, cls.cone, name).watch(partial(calls.reach, net, call))  # type: ignore[union-attr]
                    call.target = target
                    self._note_namesakes(function, name)
                elif kind == forms.STORE and len(holders) == 1:
                    members.store(net, name, nodes[constraint[4]], holders[0].cone)
                elif kind == forms.ATTRIBUTE:
                    self._note_namesakes(function, name)
                    if len(holders) == 1:
                        net.read(name, nodes[constraint[1]], holders[0].cone)
            yield

    def _holders(self, name: str, path: str) -> list[OwnClass]:
        if name.startswith("__") or any(name in held for _, held in self._catalogue.everyday(path)):
            return []
        found = families(self._catalogue.in_project(name, path)).values()
        tops: list[Term] = [each for family in found for each in self._catalogue.one_of(family, set())]
        own = [self._net.classes[each[1], each[2]] for each in tops if each[0] == terms.OWN_OBJECT]
        return own if len(tops) <= MAX_LISTED else []

    def _note_namesakes(self, function: Routine, name: str) -> None:
        """The object may be a module that was imported by a computed name."""
        for each in self._definitions.get(name, ()):
            if isinstance(each, OwnClass):
                calls.note_use(function, each)
            else:
                function.callees.setdefault(each, 0)


def _uses(function: Routine) -> dict[str, tuple[set[str], bool]]:
    """For each parameter, the members that are read from it, and whether its class is tested."""
    unit = function.unit
    names = {register: each[0] for register, each in zip(unit.parameters, unit.signature, strict=True)}
    used: defaultdict[str, set[str]] = defaultdict(set)
    tested = set()
    for constraint in unit.constraints if names else ():
        kind = constraint[0]
        if kind == forms.NARROW and constraint[2] in names:
            tested.add(names[constraint[2]]) if constraint[3] else names.update(
                {constraint[1]: names[constraint[2]]}
            )
        elif (
            kind in (forms.ATTRIBUTE, forms.CALL)
            and constraint[2] in names
            and constraint[3][:2] not in ("", "__")
        ):
            used[names[constraint[2]]].add(constraint[3])
    return {name: (each, name in tested) for name, each in used.items()}
