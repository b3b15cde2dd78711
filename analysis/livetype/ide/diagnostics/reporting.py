"""Everything that is certainly wrong in a file, less what its comments silence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import gast

from livetype.checks import environment
from livetype.checks.builtin_names import is_made_built_in
from livetype.checks.undefined_name import read_in_steps, undefined_names
from livetype.ide.cursor.lexing import place_at
from livetype.ide.cursor.targets import last_name
from livetype.ide.results import Diagnostic, Edit, Location, Related
from livetype.index.bindings import DEFINITIONS
from livetype.interp.findings import Finding, Replacement
from livetype.project.sources import Definition
from livetype.syntax.names import as_python_reads
from livetype.syntax.tree import Tree
from livetype.text.buffer import line_end, line_start

if TYPE_CHECKING:
    from livetype.project.project import Project
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

CODES = {
    "syntax-error": "The code is not valid in the environment's version of Python.",
    "undefined-name": "Nothing defines this name.",
    "unbound-local": "A function reads its own variable before it assigns it.",
    "call-arguments": "The signature cannot take these arguments.",
    "missing-import": "The environment has no such module.",
    "missing-attribute": "The module, class or object has no such attribute.",
    "missing-column": "The table has no such column.",
    "shape-mismatch": "The shapes of these tensors do not fit together.",
    "dtype-mismatch": "The operation cannot take these dtypes.",
    "structure-mismatch": "Two nests or pytrees differ in structure.",
    "unpack-count": "There are more or fewer values than targets.",
    "none-value": "This is always None, and is used as if it were a result.",
    "missing-await": "A coroutine is used as if it were its result.",
    "unsupported-operation": "Python refuses this operation on values of these classes.",
    "argument-type": "The library refuses an argument of this class.",
    "refused-call": "The library refuses this call, whatever is unknown about it.",
    "device-mismatch": "The tensors are on different devices.",
    "missing-key": "The mapping has no such key, or the sequence no such index.",
    "annotation-mismatch": "A value is not of the class that its annotation names.",
    "library-warning": "The code runs, but the library warns that it is probably wrong.",
}
SYNTACTIC_CODES = frozenset({"syntax-error", "undefined-name"})
# Any other language server reports these too.
_COMMON_CODES = SYNTACTIC_CODES | {"unbound-local", "call-arguments", "missing-import", "missing-await"}
_IGNORE = re.compile(r"#\s*livetype:\s*ignore\b(?:\s*\[([^\]]*)\])?|#\s*type:\s*ignore\b")
_NOQA_UNDEFINED = re.compile(r"#\s*noqa(?::[\w\s,]*\bF821\b|(?![:\w]))", re.IGNORECASE)


def early_diagnostics(analysis: Analysis, source: Source, *, companion: bool = False) -> list[Diagnostic]:
    """Those that wait for no library and no inference. The libraries start to load meanwhile."""
    analysis.start_loading(source)
    check = analysis.deadline.check
    read_in_steps(source.tree.body, check)  # Parsing a long file takes seconds.

    def stands(found: Diagnostic) -> bool:
        name = source.tree.text[found.start : found.end]
        return found.code != "undefined-name" or not is_made_built_in(analysis.index, name, check)

    found = [] if companion else syntactic_diagnostics(analysis.project, source)
    return sorted(filter(stands, found), key=lambda each: each.start)


def diagnostics(analysis: Analysis, source: Source, *, companion: bool = False) -> list[Diagnostic]:
    tree = source.tree
    found = early_diagnostics(analysis, source, companion=companion)
    broken = _broken_spans(tree)
    for finding in analysis.findings(source):
        start, end = tree.span(finding.node)
        # What repair made of a half-typed line is not what the user means.
        is_repaired = any(start <= last and first <= end for first, last in broken)
        if not is_repaired and not (companion and finding.code in _COMMON_CODES):
            diagnostic = as_diagnostic(tree, finding)
            if not _is_silenced(tree, diagnostic):
                found.append(diagnostic)
    distinct = {(each.start, each.end, each.code, each.message): each for each in reversed(found)}
    return [distinct[key] for key in sorted(distinct)]


def as_diagnostic(tree: Tree, finding: Finding) -> Diagnostic:
    return Diagnostic(
        finding.code,
        finding.text,
        *tree.span(finding.node),
        (*(_related(*each) for each in finding.related), *map(_related, finding.calls)),
        severity=finding.severity,
        fixes=_edits(tree, finding.replacement),
        fix_subject=finding.replacement.subject if finding.replacement else "",
    )


def syntactic_diagnostics(project: Project, source: Source) -> list[Diagnostic]:
    """Syntax errors and undefined names. After an edit, only the changed chunks are read again."""
    tree = source.tree
    errors = project.syntax_errors(source)
    found = [Diagnostic("syntax-error", error.message, error.start, error.end) for error in errors]
    for node in undefined_names(project, source, set(_words_lost_to_repair(tree))):
        if not (environment.decides(project, node) or environment.decides_on_its_function(project, node)):
            found.append(Diagnostic("undefined-name", f"name '{node.id}' is not defined", *tree.span(node)))
    return [each for each in found if not _is_silenced(tree, each)]


def _broken_spans(tree: Tree) -> list[tuple[int, int]]:
    text = tree.text
    return [(line_start(text, error.start), line_end(text, error.end)) for error in tree.errors()]


def _words_lost_to_repair(tree: Tree) -> Iterator[str]:
    """Repair may have dropped a line that binds any word of a broken chunk."""
    for error in tree.errors():
        chunk = tree.chunk_at(error.start)
        yield from re.findall(r"\w+", as_python_reads(tree.text if chunk is None else chunk.text))


def _edits(tree: Tree, replacement: Replacement | None) -> tuple[Edit, ...]:
    if replacement is None or replacement.node.chunk.tree is not tree:
        return ()
    node = replacement.node
    if isinstance(node, gast.alias):
        start = tree.span(node)[0]
        return (Edit(start, start + len(node.name), replacement.text),)
    span = tree.name_span if replacement.is_name_only else tree.span
    return tuple(Edit(*span(each), replacement.text) for each in (node, *replacement.otherwise))


def _related(call: Definition, words: str = "") -> Related:
    tree, node = call.source.tree, call.node
    if node is None:
        return Related(Location(call.source.path, 0, 0), "reached from here")
    span = tree.name_span(node) if isinstance(node, DEFINITIONS) else tree.span(node)
    name = last_name(node) if isinstance(node, gast.Call) else ""
    message = f"reached through this call of {name}" if name else "reached from here"
    return Related(Location(call.source.path, *span), words or message)


def _is_silenced(tree: Tree, diagnostic: Diagnostic) -> bool:
    """By a comment on its own first or last line, or its statement's, where a formatter may move one."""
    statement = [node for node in tree.path_at(diagnostic.start) if isinstance(node, gast.stmt)][-1:]
    simple = [tree.span(node) for node in statement if not {"body", "cases"} & set(node._fields)]
    for end in {
        line_end(tree.text, edge) for span in (*simple, (diagnostic.start, diagnostic.end)) for edge in span
    }:
        if "#" not in tree.text[line_start(tree.text, end) : end]:
            continue
        place = place_at(tree, end)
        comment = tree.text[place.since : end] if place.inside == "comment" else ""
        for ignore in _IGNORE.finditer(comment):
            if ignore[1] is None or diagnostic.code in re.split(r"[\s,]+", ignore[1]):
                return True
        if diagnostic.code == "undefined-name" and _NOQA_UNDEFINED.search(comment):
            return True
    return False
