"""After `def ` in a class: the inherited methods, each with its signature and a call of `super`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import gast

from livetype.checks.builtin_names import builtin_names
from livetype.ide.completion.items import NEAR, best_matches, item_for
from livetype.ide.completion.sites import OverrideSite
from livetype.ide.cursor.lexing import word_end
from livetype.ide.cursor.targets import last_name
from livetype.ide.results import Completion, Edit
from livetype.index.bindings import FUNCTIONS, module_names
from livetype.syntax.nodes import walk
from livetype.syntax.scopes import scope_of
from livetype.text.buffer import line_break_of, line_end, line_start
from livetype.types.arguments import formals

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.syntax.paths import NamedFunction

_KINDS_OF_METHOD = ("classmethod", "staticmethod", "property")
_STARS = {"star": "*", "double-star": "**"}
# Each costs a look into the file that defines it, and one more letter shortens the list anyway.
_MOST_OVERRIDES = 40


def inherited_methods(
    analysis: Analysis, source: Source, site: OverrideSite, start: int, typed: str
) -> Iterator[Completion]:
    text, own = source.tree.text, scope_of(site.cls).bound
    bases = [analysis.value_while_typing(each) for each in site.cls.bases]
    bases = bases or [analysis.attribute(analysis.module("builtins", source), "object")]
    owners = {
        name: base
        for base in reversed(bases)
        for name, kind in analysis.members(base).items()
        if kind in ("method", "function", "property") and len(own.get(name, ())) <= (name == typed)
    }
    owners.pop("__class__", None)
    names = sorted(
        best_matches(owners, typed)[0],
        key=lambda name: (name[0] == "_" and name != "__init__", not name.startswith(typed)),
    )
    is_bare = not text[word_end(text, start) : line_end(text, start)].strip()
    for name in names[:_MOST_OVERRIDES]:
        analysis.deadline.check()
        found = (each.node for each in analysis.member_definitions(owners[name], name))
        functions = [each for each in found if isinstance(each, FUNCTIONS)]
        plain = [each for each in functions if "overload" not in map(last_name, each.decorator_list)]
        if functions:
            item = item_for(name, "method", NEAR)
            yield _in_full(analysis, source, site, item, (plain or functions)[0]) if is_bare else item


def _in_full(
    analysis: Analysis, source: Source, site: OverrideSite, item: Completion, function: NamedFunction
) -> Completion:
    text, known = (
        source.tree.text,
        (module_names(source.tree), builtin_names(analysis.project.python_version)),
    )
    newline, indent = line_break_of(text), text[line_start(text, site.statement) : site.statement]

    def written(node: gast.AST | None, before: str) -> str:
        return before + " ".join(node.chunk.text[node.start : node.end].split()) if node else ""

    def annotation(node: gast.AST | None, before: str) -> str:
        """Left out if this file lacks one of its names."""
        names = [each.id for each in walk(node) if isinstance(each, gast.Name)] if node else []
        return written(node, before) if all(any(name in table for table in known) for name in names) else ""

    decorators = {last_name(each) for each in function.decorator_list}
    listed: list[str] = []
    passed: list[str] = []
    previous = ""
    for each in formals(function):
        if previous == "positional" and each.kind != previous:
            listed.append("/")
        if each.kind == "keyword" and previous not in ("star", "keyword"):
            listed.append("*")
        name, declared = _STARS.get(each.kind, "") + each.name, annotation(each.annotation, ": ")
        listed.append(name + declared + written(each.default, " = " if declared else "="))
        passed.append(f"{name}={name}" if each.kind == "keyword" else name)
        previous = each.kind
    listed += ["/"] * (previous == "positional" and len(listed) > 1)
    is_async = isinstance(function, gast.AsyncFunctionDef)
    call = "" if "property" in decorators else f"({', '.join(passed[1:])})"
    body = f"{'' if item.label == '__init__' else 'return '}{'await ' * is_async}super().{item.label}{call}"
    if decorators & {"abstractmethod", "staticmethod"}:
        body = "raise NotImplementedError"
    header = source.tree.span(site.cls)[0]
    step = indent[header - line_start(text, header) :]
    signature = f"({', '.join(listed)}){annotation(function.returns, ' -> ')}"
    insert = f"{item.label}{signature}:{newline}{indent}{step}{body}"
    above = text[: line_start(text, site.statement)].rstrip().rpartition("\n")[2].strip()
    before = "".join(
        f"@{each}{newline}{indent}" for each in _KINDS_OF_METHOD if each in decorators and above != f"@{each}"
    )
    before += "async " * (is_async and not text.startswith("async", site.statement))
    return item._replace(
        insert=insert, edits=(Edit(site.statement, site.statement, before),) if before else ()
    )
