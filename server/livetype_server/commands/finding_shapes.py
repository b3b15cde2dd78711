"""Work out the answer of `livetype shapes`, and put it in one of its formats."""

from __future__ import annotations

import argparse
import json
import os.path
from dataclasses import replace
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.ide.display import model_shapes as display
from livetype.ide.display.model_shapes import ModelShapes
from livetype.ide.results import Location
from livetype.queries.layer_calls import CalledLayer
from livetype.queries.model_runs import CannotFollow, ModelRun
from livetype_server.cli import CannotRun
from livetype_server.commands import reports
from livetype_server.commands.last_answer import Printed
from livetype_server.commands.listings import Listings
from livetype_server.commands.reports import Report
from livetype_server.commands.sessions import (
    open_session,
    own_interpreter,
    project_of,
    source_for,
    with_interpreter,
)
from livetype_server.commands.terminal import Console, printable, reason, shown, styled

# One long input does not push the other columns of every row off the screen.
_WIDEST_ALIGNED = 48


def find_shapes(arguments: argparse.Namespace, console: Console) -> Printed:
    path = Path(os.path.abspath(arguments.file))
    options = with_interpreter(arguments, own_interpreter(path, arguments))
    with open_session(project_of(path), options, console) as session:
        listings = Listings(session.project)
        try:
            listing = listings.read(path)
        except (OSError, ValueError) as error:
            raise CannotRun(f"{arguments.file}: {reason(error)}") from error
        console.working_on(shown(path))
        source = source_for(session, path, listing.text)
        session.analysis.begin(Deadline())
        try:
            found = display.model_shapes(session.analysis, source, arguments.expression)
        except CannotFollow as why:
            raise CannotRun(str(why)) from None
        clash = _clash(found, listings)
        if arguments.format == "json":
            text = json.dumps(_as_json(found.run, clash, listings, arguments.depth), indent=2)
        else:
            text = "\n".join(_as_lines(found.run, clash, listings, arguments.depth))
        is_repeatable = session.is_repeatable and not session.interpreter_problem
    return Printed(f"{text}\n", int(found.clash is not None), [str(path)], is_repeatable)


def _clash(found: ModelShapes, listings: Listings) -> Report | None:
    listings.add(found.expression.path, found.expression.tree.text)
    report = listings.report(*found.clash) if found.clash else None
    if report is None or found.clash is None:
        return None
    notes = tuple(each for each in report.notes if each.path != shown(found.expression.path))
    path = report.path if found.clash[0].name else "<expression>"
    return replace(report, path=path, notes=notes, severity="error")


def _place(place: Location | None, listings: Listings) -> dict[str, object]:
    spot = listings.spot(place) if place else None
    if place is None or spot is None:
        return {"path": None, "cell": None, "line": None}
    return {"path": shown(place.path), "cell": spot.cell, "line": spot.line}


def _place_words(place: Location | None, listings: Listings) -> str:
    spot = listings.spot(place) if place else None
    return reports.line_of(shown(place.path), spot) if place and spot else ""


def _as_json(run: ModelRun, clash: Report | None, listings: Listings, deepest: int | None) -> object:
    def record(layer: CalledLayer, depth: int) -> object:
        parts = layer.layers if deepest is None or depth < deepest else ()
        return {
            "name": layer.name,
            "class": layer.type,
            "inputs": layer.inputs,
            "output": _if_known(layer.output),
            "parameters": layer.parameters,
            **_place(display.location(layer.place), listings),
            "layers": [record(each, depth + 1) for each in parts],
        }

    return {
        "source": {
            "kind": run.basis,
            "detail": run.detail or None,
            **_place(display.location(run.site), listings),
        },
        "layers": [record(each, 0) for each in run.layers],
        "result": _if_known(run.result),
        "clash": clash and reports.as_record(clash),
    }


def _if_known(text: str) -> str | None:
    return None if text in ("", "?") else text


def _as_lines(run: ModelRun, clash: Report | None, listings: Listings, deepest: int | None) -> list[str]:
    lines = []
    if basis := display.basis_words(run):
        lines += [f"{printable(basis)} {_place_words(display.location(run.site), listings)}", ""]
    table = [
        [printable(each) for each in ("  " * depth + name, *cells, _place_words(place, listings))]
        for depth, (name, *cells), place in display.rows(run.layers, deepest)
    ]
    if table:
        table.insert(0, [*display.HEADINGS, "line"])
        widths = [
            max(len(each) for each in column if len(each) <= _WIDEST_ALIGNED)
            for column in zip(*table, strict=True)
        ]
        for *words, count, place in table:
            aligned = [*map(str.ljust, words, widths), count.rjust(widths[-2]), styled(place, "dim")]
            lines.append("  ".join(aligned).rstrip())
        lines.append("")
    ending = reports.as_text(clash).rstrip() if clash else f"Result: {printable(display.result_words(run))}"
    return [*lines, ending]
