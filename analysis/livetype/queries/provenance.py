"""Where a value's context came from: a call, a statement, an assumption or a guess."""

from __future__ import annotations

import itertools
from dataclasses import replace

import gast

from livetype.program.assumed import readings
from livetype.program.evaluation import Context
from livetype.project.sources import Definition, source_of
from livetype.queries.results import Summary
from livetype.syntax.paths import FunctionNode, ancestors, class_around, enclosing_function, functions_named
from livetype.text.buffer import line_starts


def with_source(summary: Summary, node: gast.AST, context: Context) -> Summary:
    if context.is_guessed:
        return replace(summary, origin="guessed")
    if run := readings.run_of(context):
        summary = replace(summary, place=Definition(source_of(run.function.node), run.function.node))
        if not summary.shapes or summary.origin == "guessed":
            is_tensor = summary.origin == "observed" and summary.nest == "tensor"
            return replace(summary, origin="assumed", detail="") if is_tensor else summary
        if run.receiver and (made := _where_made(run.function.node, context)):
            summary = replace(summary, caller=_spelt(made))  # Its sizes are those of that one model.
        return replace(summary, origin="stated" if run.statement else "assumed", detail=run.statement)
    site, function = context.site, enclosing_function(ancestors(node))
    if summary.shapes and site is None and function and not context.is_declared:
        site = context.state.site_leading_to(function)
    # Sizes are those of one call, even if it is in this file.
    if site is None or (site.chunk.tree is node.chunk.tree and not summary.shapes):
        return summary
    return replace(summary, caller=_spelt(site), place=Definition(source_of(site), site))


def _spelt(site: gast.AST) -> str:
    tree, source = site.chunk.tree, source_of(site)
    line = len(line_starts(tree.text[: tree.span(site)[0]]))
    return source.path.name + ("" if source.is_notebook else f":{line}")


def _where_made(method: FunctionNode, context: Context) -> gast.AST | None:
    owner, state = class_around(method), context.state.parent
    builder = next(functions_named(owner.body, "__init__"), None) if owner else None
    while builder and state:
        if site := state.site_leading_to(builder):
            return site
        state = state.parent
    return None


def is_in_a_loop(node: gast.AST) -> bool:
    around = itertools.takewhile(lambda each: not isinstance(each, FunctionNode), ancestors(node))
    return any(isinstance(each, gast.For | gast.AsyncFor | gast.While) for each in around)
