"""`livetype types FILE`: each variable, with what hover would say."""

from __future__ import annotations

import argparse
import os.path
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.ide.display.variables import variable_types
from livetype_server.cli import CannotRun
from livetype_server.commands.listings import Listing
from livetype_server.commands.sessions import open_session, project_of
from livetype_server.commands.terminal import Console, printable, reason, styled

# Notes line up in a column, but one long type does not push them all off the screen.
_WIDEST_ALIGNED = 60


def run(arguments: argparse.Namespace) -> int:
    path, console = Path(os.path.abspath(arguments.file)), Console()
    try:
        listing = Listing.read(path)
    except (OSError, ValueError) as error:
        raise CannotRun(f"{arguments.file}: {reason(error)}") from error
    with open_session(project_of(path), arguments, console) as session:
        console.working_on(str(arguments.file))
        source = session.set_text(path, listing.text)
        session.analysis.begin(Deadline())
        variables = variable_types(session.analysis, source)
        console.working_on("")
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
    return 0
