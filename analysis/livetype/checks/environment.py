"""Whether a condition derives from the platform, a version or the machine. It follows the value back."""

from __future__ import annotations

import sys
from collections.abc import Iterable

import gast

from livetype.checks import conditions, definitions
from livetype.checks.evidence import imported_name
from livetype.index import bindings
from livetype.index.reading import uses_of
from livetype.project.project import Project
from livetype.project.sources import source_of
from livetype.syntax.nodes import raw_children, walk
from livetype.syntax.paths import NamedFunction, ancestors, enclosing_function
from livetype.syntax.scopes import definition, scope_of
from livetype.types.declarations import last_name

MAX_FOLLOWED = 200  # Definitions behind the conditions of one line.
# The parts of the standard library that describe the machine, or what is installed on it.
_SOURCES = frozenset({
    "importlib.metadata", "importlib.util", "os.cpu_count", "os.name", "os.sep", "os.uname", "pkgutil",
    "platform", "shutil.which", "sys.builtin_module_names", "sys.byteorder", "sys.getwindowsversion",
    "sys.hexversion", "sys.implementation", "sys.maxsize", "sys.maxunicode", "sys.modules", "sys.platform",
    "sys.version", "sys.version_info", "sysconfig", "typing.TYPE_CHECKING",
})  # fmt: skip
_PROBES = ("hasattr", "getattr", "dir", "vars", "globals", "locals")


def decides(project: Project, node: gast.AST) -> bool:
    """Whether the node is reached."""
    return _Search(project).any_of(conditions.above(node))


def decides_on_its_function(project: Project, node: gast.AST) -> bool:
    """Whether the function around it is used in its file, and only under such conditions."""
    function = enclosing_function(ancestors(node))
    if not isinstance(function, NamedFunction):
        return False
    chunks = (each for each in node.chunk.tree.body if uses_of(each).mentions({function.name}))
    named = (each for chunk in chunks for each in walk(chunk) if isinstance(each, gast.Name | gast.Attribute))
    uses = [each for each in named if last_name(each) == function.name]
    return bool(uses) and all(decides(project, each) for each in uses)


def chooses(project: Project, name: gast.AST) -> bool:
    """Whether it picks among the definitions of a class or a function, as a fallback for an import does."""
    root, path = _chain(name)
    found = definitions.binders(root) if isinstance(root, gast.Name) else []
    if len(found) == 1 and isinstance(alias := found[0], gast.alias):
        parts = [*definitions.dotted_name(alias).split("."), *path]
        other = (
            definitions.in_workspace(project, ".".join(parts[:-1]), source_of(alias)) if parts[1:] else None
        )
        if other is None:
            return False
        found, path = [*map(definition, bindings.module_bindings(other.tree, parts[-1]))], ()
    search = _Search(project)
    return (
        not path
        and len(found) > 1
        and any(_is_chosen_by_an_import(each) or search.is_under_one(each) for each in found)
    )


class _Search:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._seen: set[tuple[gast.AST, tuple[str, ...]]] = set()

    def any_of(self, nodes: Iterable[gast.AST], *, is_passed: bool = False) -> bool:
        """`is_passed` is for an argument, where a library's constant is as likely to be an option."""
        return any(self._expression(each, is_passed) for each in nodes)

    def _expression(self, node: gast.AST, is_passed: bool) -> bool:
        if isinstance(node, gast.Import | gast.ImportFrom):  # In a `try` that may leave.
            return True
        if isinstance(node, gast.Compare) and isinstance(node.ops[0], gast.In | gast.NotIn):
            return self._expression(node.left, is_passed) or self.any_of(node.comparators, is_passed=True)
        if not isinstance(node, gast.Call):
            return self._reference(node, None, is_passed)
        if isinstance(node.func, gast.Name) and node.func.id in _PROBES:
            subject = _chain(node.args[0])[0] if node.args else None
            found = definitions.binders(subject) if isinstance(subject, gast.Name) else []
            if subject is None or any(self._is_a_module_or_class(each) for each in found):
                return True
        given = [*node.args, *node.keywords]
        return self._reference(node.func, node, is_passed) or self.any_of(given, is_passed=True)

    def _is_a_module_or_class(self, binder: gast.AST) -> bool:
        """What it has depends on the version. That is not so of an imported object, such as settings."""
        if not isinstance(binder, gast.alias):
            return False
        name = definitions.dotted_name(binder)
        return (
            binder.name[0].isupper()
            or "." not in name
            or bool(self._project.find_module(name, source_of(binder)))
        )

    def _reference(self, node: gast.AST, call: gast.Call | None, is_passed: bool) -> bool:
        root, path = _chain(node)
        if "__version__" in path:
            return True
        if not isinstance(root, gast.Name):
            return self.any_of(raw_children(root) if root is node else [root], is_passed=is_passed)
        # A library that is asked with nothing of the program's can only tell of itself, or of the machine.
        is_a_question = not (call.args or call.keywords) if call else not is_passed
        return any(self._binder(each, path, is_a_question, is_passed) for each in definitions.binders(root))

    def _binder(
        self, binder: gast.AST, path: tuple[str, ...], is_a_question: bool, is_passed: bool = False
    ) -> bool:
        if (binder, path) in self._seen or len(self._seen) > MAX_FOLLOWED:
            return False
        self._seen.add((binder, path))
        given = definitions.given_to(binder) if isinstance(binder, gast.Name | gast.Attribute) else None
        is_a_flag = isinstance(given, gast.Constant) and not path
        if (
            is_a_flag or (isinstance(binder, gast.alias) and not path and is_a_question)
        ) and _is_chosen_by_an_import(binder):
            return True
        if isinstance(binder, gast.alias):
            return self._imported(binder, [*definitions.dotted_name(binder).split("."), *path], is_a_question)
        if isinstance(binder, NamedFunction):
            results = definitions.results_of(binder)
            flags = (each for each in results if isinstance(each, gast.Constant))
            return any(
                self.is_under_one(each) or _is_chosen_by_an_import(each) for each in flags
            ) or self.any_of(results, is_passed=is_passed)
        if isinstance(binder, gast.ClassDef):
            return bool(path) and self._member(binder, path[0])
        if bindings.is_parameter(binder):
            owner = next((each for each in ancestors(binder) if isinstance(each, gast.ClassDef)), None)
            is_receiver = ancestors(binder)[1].args[:1] == [binder]  # type: ignore[attr-defined]
            return bool(owner and is_receiver and path and self._member(owner, path[0]))
        if path and isinstance(given, gast.Call):  # A part of an object rests on what that was made from.
            return self.any_of(given.args, is_passed=True) or self._is_a_standard_source(given)
        return (is_a_flag and self.is_under_one(binder)) or (
            given is not None and self._expression(given, is_passed)
        )

    def _is_a_standard_source(self, call: gast.Call) -> bool:
        return not _SOURCES.isdisjoint((name := imported_name(call.func), name.partition(".")[0]))

    def is_under_one(self, node: gast.AST) -> bool:
        return self.any_of(each.test for each in ancestors(node) if isinstance(each, gast.If))

    def _member(self, cls: gast.ClassDef, name: str) -> bool:
        own = map(definition, scope_of(cls).bound.get(name, ()))
        return any(self._binder(each, (), True) for each in (*own, *definitions.stores_in(cls, name)))

    def _imported(self, alias: gast.alias, parts: list[str], is_a_question: bool) -> bool:
        project, importer = self._project, source_of(alias)
        count = 1
        while count < len(parts) and project.find_module(".".join(parts[: count + 1]), importer):
            count += 1
        rest = parts[count:]
        if other := definitions.in_workspace(project, ".".join(parts[:count]), importer):
            found = bindings.module_bindings(other.tree, rest[0]) if rest else []
            return any(self._binder(definition(each), tuple(rest[1:]), is_a_question) for each in found)
        if parts[0] in sys.stdlib_module_names:
            return not _SOURCES.isdisjoint((parts[0], ".".join(parts[:2])))
        is_installed = project.find_module(parts[0], importer) is not None
        return "__version__" in parts or (is_a_question and (len(rest) == 1 or not is_installed))


def _chain(node: gast.AST) -> tuple[gast.AST, tuple[str, ...]]:
    """`a` and `("b", "c")` for `a.b.c`."""
    path: tuple[str, ...] = ()
    while isinstance(node, gast.Attribute):
        path = (node.attr, *path)
        node = node.value
    return node, path


def _is_chosen_by_an_import(binder: gast.AST) -> bool:
    """As a flag is that says whether an optional package is there."""
    for each in ancestors(binder)[1:]:
        if isinstance(each, gast.Try) and each.handlers:
            caught = (
                last_name(part) for handler in each.handlers if handler.type for part in walk(handler.type)
            )
            if (
                not {"AttributeError", "NameError"}.isdisjoint(caught)
                and enclosing_function(ancestors(each)) is None
            ):
                return True
            if any(
                isinstance(inner, gast.Import | gast.ImportFrom)
                for inner in definitions.own_nodes([*each.body])
            ):
                return True
        elif isinstance(each, NamedFunction):
            break
    return False
