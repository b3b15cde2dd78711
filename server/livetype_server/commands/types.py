"""`livetype types FILE`: each variable, with what hover would say."""

from __future__ import annotations

import argparse
import json
import os.path
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.ide.display.variables import variable_types
from livetype.ide.results import VariableType
from livetype_server.cli import CannotRun
from livetype_server.commands.listings import Listing
from livetype_server.commands.sessions import open_session, own_interpreter, project_of
from livetype_server.commands.terminal import Console, printable, reason, styled

# Notes line up in a column, but one long type does not push them all off the screen.
_WIDEST_ALIGNED = 60


def run(arguments: argparse.Namespace) -> int:
    path, console = Path(os.path.abspath(arguments.file)), Console()
    try:
        listing = Listing.read(path)
    except (OSError, ValueError) as error:
        raise CannotRun(f"{arguments.file}: {reason(error)}") from error
    arguments.interpreter = own_interpreter(path, arguments) or arguments.interpreter
    with open_session(project_of(path), arguments, console) as session:
        console.working_on(str(arguments.file))
        source = session.set_text(path, listing.text)
        session.analysis.begin(Deadline())
        variables = variable_types(session.analysis, source)
        console.working_on("")
    (_print_json if arguments.format == "json" else _print_text)(listing, variables)
    return 0


def _print_json(listing: Listing, variables: list[VariableType]) -> None:
    records = [
        {
            "name": each.name,
            "cell": start.cell,
            "line": start.line,
            "column": start.column,
            "end_column": end.column,
            "type": None if each.type == "Unknown" else each.type,
            "shapes": each.shapes,
            "origin": None if each.type == "Unknown" else each.origin,
            "note": each.note,
        }
        for each in variables
        if (start := listing.spot(each.start)) and (end := listing.spot(each.end))
    ]
    print(json.dumps(records, indent=2))


def _print_text(listing: Listing, variables: list[VariableType]) -> None:
    rows = [
        (
            f"{spot.cell}:{spot.line}" if spot.cell else str(spot.line),
            printable(each.headline),
            printable(each.note),
        )
        for each in variables
        if (spot := listing.spot(each.start))
    ]
    place_width = max((len(place) for place, _, _ in rows), default=0)
    width = max((len(headline) for _, headline, _ in rows if len(headline) <= _WIDEST_ALIGNED), default=0)
    for place, headline, note in rows:
        declaration, mark, shape = headline.partition("  # ")
        padding = " " * (max(width - len(headline), 0) + 3) if note else ""
        coloured = declaration + styled(mark + shape, "green") + padding + styled(note, "dim")
        print(f"{styled(place.rjust(place_width), 'dim')}  {coloured}")
