"""The output formats of `livetype types`."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from livetype.ide.results import VariableType
from livetype_server.commands.reports import Spot
from livetype_server.commands.terminal import printable, shown, styled

# Notes line up in a column, but one long type does not push them all off the screen.
_WIDEST_ALIGNED = 60
_MEMBERS_WIDTH = 100


class TypeReport(NamedTuple):
    path: Path
    start: Spot
    end: Spot
    variable: VariableType
    source: Spot | None


def as_json(reports: Sequence[TypeReport]) -> str:
    return json.dumps([_record(*each) for each in reports], indent=2) + "\n"


def _record(path: Path, start: Spot, end: Spot, each: VariableType, spot: Spot | None) -> dict[str, object]:
    is_known = each.type != "Unknown"
    table = each.table if each.table and not each.table.is_series else None
    source = {
        "kind": each.source.kind,
        "detail": each.source.detail or None,
        "path": shown(each.source.place.path),
        "cell": spot and spot.cell,
        "line": spot and spot.line,
    }
    return {
        "name": each.name,
        "kind": each.role,
        "function": each.function or None,
        "path": shown(path),
        "cell": start.cell,
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
        "type": each.type if is_known else None,
        "shapes": each.shapes,
        "numbers": each.numbers,
        "columns": table
        and [{"name": _label(name), "dtype": dtype or None} for name, dtype in table.columns],
        "has_all_columns": table and table.is_closed,
        "keys": None if table else each.keys or None,
        **({} if each.members is None else {"members": each.members}),
        "origin": each.origin if is_known else None,
        "source": source if is_known else None,
        "note": each.note,
    }


def _label(label: object) -> object:
    return label if label is None or isinstance(label, str | int) else str(label)


def as_text(reports: Sequence[TypeReport], *, with_paths: bool) -> str:
    places = [f"{each.start.cell}:" * bool(each.start.cell) + str(each.start.line) for each in reports]
    if with_paths:
        places = [f"{printable(shown(each.path))}:{at}" for each, at in zip(reports, places, strict=True)]
    place_width = max(map(len, places), default=0)
    widths = (len(each.variable.headline) for each in reports)
    width = max((each for each in widths if each <= _WIDEST_ALIGNED), default=0)
    lines = []
    for place, report in zip(places, reports, strict=True):
        headline, note = printable(report.variable.headline), printable(report.variable.note)
        declaration, mark, shape = headline.partition("  # ")
        padding = " " * (max(width - len(headline), 0) + 3) if note else ""
        coloured = declaration + styled(mark + shape, "green") + padding + styled(note, "dim")
        aligned = place.ljust(place_width) if with_paths else place.rjust(place_width)
        lines.append(f"{styled(aligned, 'dim')}  {coloured}")
        members = textwrap.wrap(printable(", ".join(report.variable.members or ())), _MEMBERS_WIDTH)
        lines += (" " * (place_width + 4) + each for each in members)
    return "".join(f"{each}\n" for each in lines)
