"""Registers and variables. Each assignment gets a register of its own, as in SSA."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from livetype.flow import forms
from livetype.flow.forms import NOWHERE, Constraint, Register

Variables = dict[str, Register]


@dataclass(slots=True)
class Namespace:
    kind: Literal["module", "class", "function"]
    name: str
    parent: Namespace | None
    unit: int
    constraints: list[Constraint]
    class_index: int | None = None  # Of the nearest class around.
    receiver: Register = NOWHERE
    current: Variables = field(default_factory=dict)
    assigned: dict[str, list[Register]] = field(default_factory=dict)
    shared: Variables = field(default_factory=dict)  # What inner functions see: all of the assignments.
    redirected: dict[str, Namespace] = field(default_factory=dict)  # By `global` and `nonlocal`.
    spelt: dict[str, ast.expr] = field(default_factory=dict)  # The expression last assigned.
    classes: dict[str, str] = field(default_factory=dict)  # Of the parameters that this copy is for.
    returned: list[Register] = field(default_factory=list)
    yielded: list[Register] | None = None
    jumps: list[list[Variables]] = field(default_factory=list)  # For each loop under way.
    inner: list[Callable[[], None]] = field(default_factory=list)  # Bodies to lower once it has ended.
    is_alive: bool = True


class Registers:
    def __init__(self) -> None:
        self.count = 1
        self.module = self.scope = Namespace("module", "", None, 0, [])
        self.joined: dict[Register, list[Register]] = {}
        self._made_once: dict[object, Register] = {}
        self._common: set[Register] = {NOWHERE}  # Nothing may be stored in these.

    def fresh(self) -> Register:
        self.count += 1
        return self.count - 1

    def emit(self, kind: int, *operands: Any) -> Register:
        self.scope.constraints.append((kind, self.count, *operands))
        self.count += 1
        return self.count - 1

    def effect(self, kind: int, *operands: Any) -> None:
        self.scope.constraints.append((kind, NOWHERE, *operands))

    def copy(self, target: Register, source: Register) -> None:
        if source and source != target:
            self.scope.constraints.append((forms.COPY, target, source))

    def constant(self, class_name: str) -> Register:
        return self.once(forms.CONSTANT, class_name)

    def once(self, *constraint: Any) -> Register:
        """For what is the same throughout the file."""
        found = self._made_once.get(constraint)
        if found is None:
            found = self._made_once[constraint] = self.fresh()
            self._common.add(found)
            self.module.constraints.append((constraint[0], found, *constraint[1:]))
        return found

    def join(self, sources: Iterable[Register]) -> Register:
        distinct = [each for each in dict.fromkeys(sources) if each]
        if len(distinct) < 2:
            return distinct[0] if distinct else NOWHERE
        target = self.fresh()
        self.joined[target] = distinct
        for each in distinct:
            self.copy(target, each)
        return target

    def merge(self, branches: list[Variables]) -> None:
        """Go on from any of the branches that got here."""
        scope = self.scope
        scope.is_alive = bool(branches)
        if branches:
            first, *others = branches
            differing = {name for other in others for name, _ in other.items() - first.items()}
            scope.current = first | {
                name: self.join([each.get(name, NOWHERE) for each in branches]) for name in sorted(differing)
            }
            for name in [name for name in scope.current if name[0] == "."] if others else ():
                if not all(each.get(name) for each in branches):
                    del scope.current[name]

    def load(self, name: str) -> Register:
        scope: Namespace | None = self.scope
        is_running = True  # A class's body runs in the middle of the scope around it.
        while scope is not None:
            if is_running and name in scope.current:
                return scope.current[name]
            if not is_running and scope.kind != "class" and (name in scope.assigned or name in scope.shared):
                return self.shared(scope, name)
            is_running &= scope.kind == "class"
            scope = scope.redirected.get(name, scope.parent)
        return self.once(forms.FREE_NAME, name)

    def shared(self, scope: Namespace, name: str) -> Register:
        if name not in scope.shared:
            sources = scope.assigned.get(name, [])
            if len(sources) == 1 and sources[0] not in self._common:
                scope.shared[name] = sources[0]
            else:
                target = scope.shared[name] = self.fresh()
                scope.constraints += [(forms.COPY, target, each) for each in dict.fromkeys(sources) if each]
        return scope.shared[name]

    def bind(self, name: str, source: Register) -> None:
        scope = self.scope
        if name in scope.redirected:
            self.copy(self.shared(scope.redirected[name], name), source)
        else:
            scope.current[name] = source
            scope.assigned.setdefault(name, []).append(source)
