"""A column that a table certainly lacks, unless the program adds it out of sight or rewrites its file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePath

import gast

from livetype.checks import conditions, spelling
from livetype.checks.evidence import Evidence
from livetype.interp import heap
from livetype.interp.findings import AbsentFromTable, Finding, Replacement
from livetype.project.sources import Source, source_of
from livetype.syntax.nodes import walk
from livetype.types.declarations import last_name
from livetype.values import paths
from livetype.values.kinds import fact_of, options

_WRITER = re.compile(
    r"(to|write|sink)_(csv|parquet|feather|ipc|excel|(nd)?json|table|text|bytes)|savetxt|urlretrieve|copyfile"
)
_WRITES_ITS_RECEIVER = ("write_text", "write_bytes", "open")


def check(evidence: Evidence, event: AbsentFromTable) -> Finding | None:
    absent = event.absent
    if (
        conditions.may_avert(evidence.suspicion)
        or any(_adds(node, absent.name) for node in _nodes_of_files_with(evidence, absent.name))
        or (source_of(evidence.node).is_notebook and _is_in_any_table(evidence, absent.name))
        or any(_may_be_written(evidence, PurePath(each)) for each in absent.files)
    ):
        return None
    plain = (each for each in absent.columns if each.strip().lower() == absent.name.strip().lower())
    meant = next(plain, None) or spelling.nearest(absent.name, absent.columns)
    message = f"no column {absent.name!r}" + (f"; did you mean {meant!r}?" if meant else "")
    written = _string_for(evidence.node, absent.name)
    if written is None:
        return evidence.finding("missing-column", message)
    fix = Replacement(written, _spelt_like(written, meant)) if meant else None
    return Finding("missing-column", message, written, evidence.suspicion.calls, replacement=fix)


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


def _sources_with(evidence: Evidence, *words: str) -> list[Source]:
    program = evidence.program
    listed = sorted(program.index.candidates(words, program.deadline.check))
    return list(dict.fromkeys([source_of(evidence.node), *filter(None, map(program.project.source, listed))]))


def _nodes(source: Source) -> Iterator[gast.AST]:
    return (node for chunk in source.tree.body for node in walk(chunk))


def _nodes_of_files_with(evidence: Evidence, name: str) -> Iterator[gast.AST]:
    return (node for source in _sources_with(evidence, name) for node in _nodes(source))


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


def _may_be_written(evidence: Evidence, file: PurePath) -> bool:
    """By code that names the file, or a variable that does."""
    stem = file.name.partition(".")[0]
    variables = [
        target.id
        for source in _sources_with(evidence, stem)
        for node in _nodes(source)
        if isinstance(node, gast.Assign) and not _is_a_read(node.value) and _has_text(node.value, file.name)
        for target in node.targets
        if isinstance(target, gast.Name) and target.id.isupper()
    ]
    calls = (node for source in _sources_with(evidence, stem, *variables) for node in _nodes(source))
    return any(
        _may_name(evidence, places, file)
        for each in calls
        if isinstance(each, gast.Call) and (places := _written(each))
    )


def _is_a_read(node: gast.expr) -> bool:
    return isinstance(node, gast.Call) and last_name(node).startswith(("read_", "scan_"))


def _has_text(node: gast.AST, part: str) -> bool:
    return any(isinstance(each, gast.Constant) and part in str(each.value) for each in walk(node))


def _written(call: gast.Call) -> list[gast.expr]:
    """If it writes a file, the expressions among which is its path."""
    name, given = (
        last_name(call),
        [*call.args, *(each.value for each in call.keywords if each.arg != "index")],
    )
    modes = (each.value for each in given if isinstance(each, gast.Constant) and isinstance(each.value, str))
    if not (
        _WRITER.fullmatch(name)
        or (name == "open" and any(re.fullmatch("[wax][bt+]*", each) for each in modes))
    ):
        return []
    if name in _WRITES_ITS_RECEIVER and isinstance(call.func, gast.Attribute):
        return [call.func.value, *given]
    return given


def _may_name(evidence: Evidence, given: list[gast.expr], file: PurePath) -> bool:
    """Unless one of them is plainly the name of another file."""
    names = []
    for each in given:
        is_here = source_of(each) is source_of(evidence.node)
        spelt = paths.spelling(evidence.value_of(each)) if is_here else None
        texts = (
            [spelt.text]
            if spelt
            else [getattr(each, "value", ""), getattr(getattr(each, "right", None), "value", "")]
        )
        names += [PurePath(text).name for text in texts if isinstance(text, str) and PurePath(text).suffix]
    return not names or file.name in names
