"""A column that a table certainly lacks, unless the program adds it out of sight or rewrites its file."""

from __future__ import annotations

from pathlib import PurePath

import gast

from livetype.checks import conditions, rewritten_files, spelling
from livetype.checks.evidence import Evidence, nodes_of, sources_with
from livetype.interp import heap
from livetype.interp.findings import AbsentFromTable, Finding, Replacement
from livetype.plugins import data_files
from livetype.project.sources import source_of
from livetype.syntax.nodes import walk
from livetype.types.declarations import last_name
from livetype.values.bases import Basis
from livetype.values.kinds import fact_of, options


def check(evidence: Evidence, event: AbsentFromTable) -> Finding | None:
    absent = event.absent
    if (
        conditions.may_avert(evidence.candidate)
        or any(_adds(node, absent.name) for node in nodes_of(sources_with(evidence, absent.name)))
        or (source_of(evidence.node).is_notebook and _is_in_any_table(evidence, absent.name))
        or any(rewritten_files.may_differ(evidence, PurePath(each)) for each in absent.files)
    ):
        return None
    plain = (each for each in absent.columns if each.strip().lower() == absent.name.strip().lower())
    meant = next(plain, None) or spelling.nearest(absent.name, absent.columns)
    message = f"no column {absent.name!r}" + (f"; did you mean {meant!r}?" if meant else "")
    written = _string_for(evidence.node, absent.name)
    fix = Replacement(written, _spelt_like(written, meant)) if meant and written else None
    found = Finding(
        "missing-column", message, written or evidence.node, evidence.candidate.calls, replacement=fix
    )
    cx = evidence.cx
    chosen = [PurePath(each).name for each in absent.files if cx.read((cx.home, data_files.by_default(each)))]
    return found.resting_on(Basis("data", " and ".join(dict.fromkeys(chosen))) if chosen else None)


def _is_text(node: gast.AST, text: str) -> bool:
    return isinstance(node, gast.Constant) and node.value == text


def _string_for(operation: gast.AST, name: str) -> gast.AST | None:
    """The last, since any before it belong to the receiver."""
    found = [each for each in walk(operation) if _is_text(each, name)]
    return max(found, key=operation.chunk.tree.span, default=None)


def _spelt_like(string: gast.AST, text: str) -> str:
    tree = string.chunk.tree
    is_double = tree.text[tree.span(string)[1] - 1] == '"'
    return f'"{repr(text)[1:-1]}"' if is_double and not {*text} & {*"'\""} else repr(text)


def _adds(node: gast.AST, name: str) -> bool:
    """Whether it gives some object that name in place, which may be the table or a view of it."""
    given: list[gast.AST] = []
    if isinstance(node, gast.Assign):
        targets = [inner for each in node.targets for inner in getattr(each, "elts", [each])]
        given = [each.slice for each in targets if isinstance(each, gast.Subscript)]
        if not all(isinstance(each, gast.Name) for each in targets):
            given.append(node.value)
    elif isinstance(node, gast.Call) and last_name(node) in (
        "insert",
        "set_names",
        "rename",
        "insert_column",
    ):
        is_in_place = last_name(node).startswith("insert") or any(
            each.arg == "inplace" for each in node.keywords
        )
        given = [*node.args, *(each.value for each in node.keywords)] if is_in_place else []
    for each in given:
        given += each.values if isinstance(each, gast.Dict) else getattr(each, "elts", [])
    return any(_is_text(each, name) for each in given)


def _is_in_any_table(evidence: Evidence, name: str) -> bool:
    """Cells run in any order."""
    values = {value for trace in evidence.state.roots for value in trace.facts.values()}
    facts = (fact_of(each) for value in values for each in options(heap.current(evidence.cx, value)))
    return any(name in fact.keys for fact in facts if fact and fact.table and not fact.table.is_series)
