"""Hover: a block of code that names the value, a line about it, and its docstring."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.calls import best_overload, call_signatures, documented
from livetype.ide.cursor.targets import Target, receiver, target_at, target_value
from livetype.ide.display.markdown import code_block, plain, render_docstring
from livetype.ide.display.presentation import (
    dated_note,
    headline,
    is_news,
    parameter_text,
    rounds,
    shape_comment,
    signature_text,
    type_text,
)
from livetype.ide.display.tables import table_markdown
from livetype.ide.results import Hover
from livetype.index.bindings import DEFINITIONS
from livetype.queries.results import Summary
from livetype.syntax.nodes import docstring
from livetype.values.facts import Signature, Table

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.values.kinds import Value

# Further overloads would push the docstring out of sight. Signature help has them all.
MOST_OVERLOADS = 3
# Everyone knows what an int is, and its docstring is about the constructor.
_FAMILIAR_TYPES = frozenset(
    {"None", "bool", "bytes", "complex", "dict", "float", "frozenset", "int", "list", "set", "str", "tuple"}
)


@dataclass(frozen=True, slots=True)
class Description:
    code: str
    note: str = ""
    docstring: str = ""
    entries: tuple[str, ...] = ()
    table: Table | None = None

    def markdown(self) -> str:
        head = code_block(self.code) + (f"\n{plain(self.note)}" if self.note else "")
        head += "\n\n" + code_block("\n".join(self.entries)) if self.entries else ""
        if self.table and (columns := table_markdown(self.table)):
            head += f"\n\n{columns}"
        return f"{head}\n\n{render_docstring(self.docstring)}" if self.docstring.strip() else head


def hover(analysis: Analysis, source: Source, offset: int, *, companion: bool = False) -> Hover | None:
    target = target_at(source, offset)
    if target is None:
        return _hover_on_result(analysis, source, offset, companion)
    description = _news(analysis, target) if companion else None
    if description is None and (not companion or _is_observed_member(analysis, target)):
        description = _describe_target(analysis, target)
    if description and analysis.lacks_a_shape(target.node):
        advice = "# Its shape is not known. To state it, begin the function with a line such as"
        description = replace(description, entries=(advice, f"# {target.name}: [batch, length, 64]"))
    return Hover(description.markdown(), target.start, target.end) if description else None


def describe(
    analysis: Analysis, name: str, value: Value, call: gast.Call | None = None, result: Summary | None = None
) -> Description:
    """`result` is what the value returns in the place that is being described."""
    summary = analysis.summary(value)
    if summary.kind == "unknown":
        return Description(headline(name, summary), dated_note(summary))
    if summary.kind == "module":
        return Description(f"module {summary.type}", "", analysis.docstring(value))
    if summary.kind == "instance":
        is_familiar = summary.type.partition("[")[0] in _FAMILIAR_TYPES
        code = headline(name, summary)
        if result is not None:
            code += f"\n{name}(...) -> {type_text(result)}{shape_comment(result)}"
        prose = "" if is_familiar else analysis.docstring(value)
        said = dated_note(result if result and result.is_outdated else summary)
        return Description(
            code, said, prose, summary.entries or rounds(summary) or analysis.layers(value), summary.table
        )
    signatures, prose = documented(analysis, value, name)
    if call is not None and signatures:
        signatures = [signatures[best_overload(signatures, call)]]
    if summary.kind == "class":
        code = f"class {summary.type}"
        if signatures and (call or signatures[0].parameters):
            code = signature_text(code, signatures[0], "")
        return Description(code, dated_note(result or summary), prose, analysis.layers(value))
    lines = [_function_text(name, each, result) for each in signatures[:MOST_OVERLOADS]]
    lines = lines or [_function_text(name, None, result)]
    if call is None and summary.type != "Callable":  # An object that stands for a function, such as a ufunc.
        lines.insert(0, headline(name, summary))
    if len(signatures) > MOST_OVERLOADS:
        lines.append(f"# and {len(signatures) - MOST_OVERLOADS} more")
    return Description(
        "\n".join(lines),
        dated_note(result if result and (call or result.age is not None) else summary),
        prose,
    )


def _function_text(name: str, signature: Signature | None, result: Summary | None) -> str:
    returns = type_text(result) if result else signature.returns if signature else ""
    comment = shape_comment(result) if result else ""
    if signature is None:
        return f"def {name}(...){' -> ' + returns if returns else ''}{comment}"
    return signature_text(f"def {name}", signature, returns) + comment


def _describe_target(analysis: Analysis, target: Target) -> Description:
    value = target_value(analysis, target)
    if target.role == "keyword":
        return _describe_keyword(analysis, target, value)
    node, result = target.node, _result(analysis, target)
    described = describe(analysis, target.name, value, target.call, result)
    if isinstance(node, gast.AsyncFunctionDef) and described.code.startswith("def "):
        return replace(described, code=f"async {described.code}")
    if isinstance(node, gast.FunctionDef) and result and analysis.summary(value).type == "property":
        return Description(
            headline(target.name, result), _with_recording("property", result), described.docstring
        )
    owner = receiver(analysis, target)
    return described if owner is None else with_property_docstring(analysis, described, owner, target.name)


def with_property_docstring(
    analysis: Analysis, described: Description, owner: Value, name: str
) -> Description:
    """A property's own words say more than those of the class that it returns."""
    if described.code.startswith(f"{name}: ") and analysis.members(owner).get(name) == "property":
        for each in analysis.member_definitions(owner, name):
            if isinstance(each.node, gast.FunctionDef) and (text := docstring(each.node.body)):
                return replace(described, docstring=text)
    return described


def _result(analysis: Analysis, target: Target) -> Summary | None:
    if target.call is not None and target.role != "keyword":
        result = analysis.summary(analysis.value_of(target.call))
    elif isinstance(target.node, gast.FunctionDef):
        result = analysis.summary(analysis.returned(target.node))
    else:
        return None
    return None if result.kind == "unknown" else result


def _describe_keyword(analysis: Analysis, target: Target, argument: Value) -> Description:
    given = analysis.summary(argument)
    call = target.call
    signatures = call_signatures(analysis, call, analysis.value_of(call.func)) if call else ()
    if call and signatures:
        signature = signatures[best_overload(signatures, call)]
        for parameter in signature.parameters:
            if parameter.name == target.name:
                passed = "" if given.kind == "unknown" else f" · given {type_text(given)}"
                code = parameter_text(parameter) + shape_comment(given)
                return Description(code, _with_recording(f"parameter of {signature.name}{passed}", given))
    return Description(headline(target.name, given), _with_recording("keyword argument", given))


def _with_recording(words: str, summary: Summary) -> str:
    return f"{words} · {dated_note(summary)}" if summary.origin == "recorded" else words


def _news(analysis: Analysis, target: Target) -> Description | None:
    """Without signatures and docstrings, which the other server shows."""
    summary = analysis.summary(target_value(analysis, target))
    if is_news(summary) and not isinstance(target.node, DEFINITIONS):
        return Description(
            headline(target.name, summary),
            dated_note(summary),
            "",
            summary.entries or rounds(summary),
            summary.table,
        )
    result = _result(analysis, target)
    if result is not None and is_news(result) and not _is_observed_member(analysis, target):
        return Description(_function_text(target.name, None, result), dated_note(result))
    return None


def _is_observed_member(analysis: Analysis, target: Target) -> bool:
    owner = receiver(analysis, target)
    return owner is not None and analysis.observed_only(owner, target.name)


def _hover_on_result(analysis: Analysis, source: Source, offset: int, companion: bool) -> Hover | None:
    """On a closing bracket, the value of the call or subscript: the way to see inside a chain."""
    tree = source.tree
    if tree.text[offset : offset + 1] not in (")", "]"):
        return None
    for node in reversed(tree.path_at(offset)):
        if isinstance(node, gast.Call | gast.Subscript) and tree.span(node)[1] == offset + 1:
            summary = analysis.summary(analysis.value_of(node))
            if summary.kind == "unknown" or (companion and not is_news(summary)):
                return None
            description = Description(
                type_text(summary) + shape_comment(summary), dated_note(summary), table=summary.table
            )
            return Hover(description.markdown(), *tree.span(node))
    return None
