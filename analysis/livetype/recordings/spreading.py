"""Follow edits through the code that ran, to each statement whose values they may have changed.

It goes by names and by the calls that were seen, and knows no values, so it errs towards too many.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from livetype.recordings.edits import LaidRow, Overlay
from livetype.recordings.run_code import RunCode, ScopeId

# A set of edited scopes, with one bit for each.
Causes = int
_Variables = dict[str, Causes]


@dataclass(frozen=True, slots=True)
class Outdated:
    statements: frozenset[tuple[str, str, str, int]] = frozenset()  # File, scope, digest and twin.
    attributes: frozenset[str] = frozenset()
    is_all: bool = False

    def __bool__(self) -> bool:
        return bool(self.is_all or self.statements or self.attributes)


class _Scope:
    def __init__(self, place: ScopeId, rows: list[LaidRow], parent: _Scope | None, own_bit: Causes) -> None:
        self.place, self.rows, self.parent, self.own_bit = place, rows, parent, own_bit
        self.name = place[1].rpartition(".")[2]
        heads = [each.row for each in rows if each.row.role == "parameters"]
        self.is_function = bool(heads)
        self.is_class: bool = parent is not None and not heads
        self.parameters = {name for row in heads for name in row.binds}
        is_method = parent is not None and parent.is_class
        self.receivers = {row.binds[0] for row in heads if row.binds and is_method}
        self.variables = {name for each in rows for name in each.row.binds}
        self.imports = {name for each in rows if each.row.role == "import" for name in each.row.binds}
        self.changes = {name for each in rows for name in each.row.changes}
        self.reads = {name for each in rows for name in each.row.reads}
        self.words = {name.lstrip(".") for name in self.reads | self.variables}
        self.held: _Variables = {}  # What other scopes find in its variables.
        self.altered: _Variables = {}  # What other scopes did to them.
        self.given: Causes = 0
        self.result: Causes = 0

    def home_of(self, name: str) -> _Scope | None:
        scope: _Scope | None = self
        while scope and (name not in scope.variables or (scope.is_class and scope is not self)):
            scope = scope.parent
        return scope


class Spreading:
    def __init__(self, files: Mapping[str, Overlay], code: RunCode) -> None:
        self._code = code
        self._scopes: dict[ScopeId, _Scope] = {}
        self._functions: dict[str, list[_Scope]] = defaultdict(list)
        self._modules: dict[str, list[_Scope]] = defaultdict(list)
        bit = 1
        for file, overlay in files.items():
            for name, rows in sorted(overlay.items()):
                parent = self._scopes.get((file, name.rpartition(".")[0])) if name else None
                is_edited = any(each.is_edit for each in rows)
                scope = self._scopes[file, name] = _Scope((file, name), rows, parent, bit * is_edited)
                bit <<= is_edited
                if scope.is_function:
                    self._functions[scope.name].append(scope)
                elif not name:
                    path = PurePosixPath(file)
                    self._modules[path.parent.name if path.stem == "__init__" else path.stem].append(scope)
        self._imported: dict[str, set[_Scope]] = defaultdict(set)
        self._own_attributes: set[str] = set()
        self._read = {name for scope in self._scopes.values() for name in scope.reads}
        for scope in self._scopes.values():
            self._link(scope)
        self._attributes: _Variables = {}
        self._statements: dict[tuple[str, str, str, int], Causes] = {}
        self._touched: set[str] = set()  # Every word that has a cause anywhere.
        self._has_grown = True
        self._waiting: list[_Scope] = []

    def _link(self, scope: _Scope) -> None:
        self._own_attributes.update(() if scope.is_function else (f".{name}" for name in scope.variables))
        for row, _, _ in scope.rows:
            scope.words.update(name.rpartition(".")[2] for _, name in self._code.callees.get(id(row), ()))
            if row.role == "import":
                modules = (each for word in row.reads for each in self._modules.get(word[1:], ()))
                self._imported[scope.place[0]].update(modules)
            elif not scope.receivers.isdisjoint(row.changes):
                self._own_attributes.update(row.changes)

    def settle(self, check: Callable[[], None]) -> Outdated:
        """If `check` interrupts it, the next call goes on from there."""
        while self._waiting or self._has_grown:
            check()
            if not self._waiting:
                self._has_grown, self._waiting = False, [*reversed(self._scopes.values())]
            scope = self._waiting.pop()
            if scope.own_bit or scope.given or not self._touched.isdisjoint(scope.words):
                self._follow(scope)
        statements = frozenset(place for place, causes in self._statements.items() if causes)
        return Outdated(statements, frozenset(name[1:] for name in self._attributes))

    def _follow(self, scope: _Scope) -> None:
        """What one caller passes says nothing of what another gets back, so the result leaves it out."""
        self._block(scope, 0, 0, 0, (0, 0), {})
        given = scope.given
        if scope.is_function and not self._code.callers.get(scope.place):  # It may be a test, with fixtures.
            given |= _any(each.result for name in scope.parameters for each in self._functions.get(name, ()))
        if given := given & ~scope.own_bit:  # An edit comes after the parameters of its own function.
            self._block(scope, 0, 0, given, (0, 0), {})

    def _block(
        self,
        scope: _Scope,
        index: int,
        depth: int,
        given: Causes,
        control: tuple[Causes, Causes],
        variables: _Variables,
    ) -> int:
        """`control` is behind whether the block runs, and how often. Returns the index after its end."""
        rows = scope.rows
        while index < len(rows) and rows[index].row.depth >= depth:
            laid, index = rows[index], index + 1
            row, start = laid.row, index
            causes = self._statement(scope, laid, given, control, variables)
            if start == len(rows) or rows[start].row.depth <= row.depth:
                continue
            inner = (control[0], control[1] | causes) if row.role == "loop" else (causes, control[1])
            for _ in range(2 if row.role == "loop" else 1):
                before, after = dict(variables), dict(variables)
                after.update(dict.fromkeys(row.binds, causes))
                index = self._block(scope, start, row.depth + 1, given, inner, after)
                variables.update(
                    {name: each | variables.get(name, 0) for name, each in after.items() if each}
                )
                if variables == before:
                    break
        if depth == 0 and scope.place[0].endswith(".ipynb") and not scope.parent:
            for name, causes in variables.items():  # A cell that is run again leaves nothing of the old one.
                self._add(scope.held, name, causes)
        return index

    def _statement(
        self,
        scope: _Scope,
        laid: LaidRow,
        given: Causes,
        control: tuple[Causes, Causes],
        variables: _Variables,
    ) -> Causes:
        row, file = laid.row, scope.place[0]
        own = control[0] | (scope.own_bit if laid.is_edit else 0)
        read = {
            name: each for name in row.reads if (each := self._causes_of(scope, name, row.role, variables))
        }
        callees = [self._scopes[each] for each in self._code.callees.get(id(row), ()) if each in self._scopes]
        causes = own | _any(read.values()) | _any(each.result for each in callees)
        causes |= given if row.role == "parameters" else 0
        if row.role in ("function", "class") and row.binds:
            inner = self._scopes.get((file, f"{scope.place[1]}.{row.binds[0]}".lstrip(".")))
            if inner and causes:  # A decorator may change what it is passed.
                self._give(inner, causes)
            causes |= inner.result if inner else 0
        if laid.twin is not None and (causes or not scope.parent):
            self._statements[file, scope.place[1], row.digest, laid.twin] = causes
        for name in row.binds:
            variables[name] = causes
            self._bound(scope, laid, name, causes, given)
        if causes and laid.twin is not None:
            self._pass_on(row.reads, callees, own, read)
        if changed := causes | control[1]:
            for name in self._changed_by(scope, laid):
                self._change(scope, name, changed, given, variables)
        if not given and (
            row.role == "result" or (scope.name == "__init__" and _sets_up(scope, row.changes))
        ):
            self._return(scope, causes)
        return causes

    def _causes_of(self, scope: _Scope, name: str, role: str, variables: _Variables) -> Causes:
        if name.lstrip(".") not in self._touched:
            return 0
        modules = self._imported.get(scope.place[0], ())
        if name[:1] == ".":
            return self._attributes.get(name, 0) | _any(each.held.get(name[1:], 0) for each in modules)
        home = (scope.parent if role == "parameters" and scope.parent else scope).home_of(name)
        if home is None:  # It may come from `import *`.
            return variables.get(name, 0) | _any(each.held.get(name, 0) for each in modules)
        return home.altered.get(name, 0) | (variables if home is scope else home.held).get(name, 0)

    def _bound(self, scope: _Scope, laid: LaidRow, name: str, causes: Causes, given: Causes) -> None:
        if not causes:
            return
        self._touched.add(name)
        if scope.is_class:
            self._add(self._attributes, f".{name}", causes)
            ran = (scope.place[0], f"{scope.place[1]}.{name}") in self._code.callers
            # A library or the language calls such a method for whoever uses the object.
            is_implicit = name.startswith("__") or (ran and f".{name}" not in self._read)
            if not given and (laid.row.role != "function" or is_implicit):
                self._return(scope, causes)
        elif scope.parent or not scope.place[0].endswith(".ipynb"):
            self._add(scope.held, name, causes)

    def _pass_on(self, reads: Iterable[str], callees: list[_Scope], own: Causes, read: _Variables) -> None:
        """To the functions that ran under it, and to those that it names and that ran in another thread."""
        named = (each for name in reads for each in self._functions.get(name.lstrip("."), ()))
        for callee in (*callees, *(each for each in named if self._code.callers.get(each.place) == set())):
            itself = (callee.name, callee.parent.name if callee.parent and callee.name == "__init__" else "")
            self._give(
                callee, own | _any(each for name, each in read.items() if name.lstrip(".") not in itself)
            )

    def _changed_by(self, scope: _Scope, laid: LaidRow) -> list[str]:
        row = laid.row
        imports = {name for name in row.reads if (home := scope.home_of(name)) and name in home.imports}
        # A library's state changes with a setting, and not with what is merely handed to it.
        is_setting = laid.is_edit and all(name in imports or name[:1] == "." for name in row.reads)
        found = [name for name in row.changes if is_setting or name not in imports]
        for name in row.reads if row.role == "call" else ():
            for callee in self._functions.get(name.lstrip("."), ()):
                if not callee.changes.isdisjoint(callee.parameters - callee.receivers):
                    found += [each for each in row.reads if each[:1] != "." and each not in {*imports, name}]
                if laid.is_edit:
                    found += [each for each in callee.changes if each not in callee.variables]
        return found

    def _change(self, scope: _Scope, name: str, causes: Causes, given: Causes, variables: _Variables) -> None:
        home = scope.home_of(name)
        if name[:1] == ".":
            self._add(self._attributes, name, causes if name in self._own_attributes else 0)
        elif home and name in home.receivers:
            return
        elif home and home is not scope:
            self._add(home.altered, name, causes)
            self._add(home.held, name, causes)
        else:
            variables[name] = variables.get(name, 0) | causes
            self._touched.add(name)
            if scope.parent or not scope.place[0].endswith(".ipynb"):
                self._add(scope.held, name, causes)
            if name in scope.parameters and not given:
                self._return(scope, causes)

    def _add(self, table: _Variables, name: str, causes: Causes) -> None:
        if causes & ~table.get(name, 0):
            table[name] = table.get(name, 0) | causes
            self._touched.add(name.lstrip("."))
            self._has_grown = True

    def _give(self, scope: _Scope, causes: Causes) -> None:
        self._has_grown |= bool(causes & ~scope.given)
        scope.given |= causes

    def _return(self, scope: _Scope, causes: Causes) -> None:
        if causes & ~scope.result:
            scope.result |= causes
            self._touched.add(scope.name)
            self._has_grown = True


def _sets_up(scope: _Scope, changes: tuple[str, ...]) -> bool:
    """Whether a base class may keep what the statement passes, under a name that the project never spells."""
    return len(changes) == 1 and (changes[0] == "super" or changes[0] in scope.receivers)


def _any(causes: Iterable[Causes]) -> Causes:
    found = 0
    for each in causes:
        found |= each
    return found
