"""Work out the answer of `livetype types`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import gast

from livetype.engine.deadlines import Deadline
from livetype.ide.display import variables
from livetype.ide.results import Location
from livetype.ide.session import Session
from livetype.project.sources import Source
from livetype_server.cli import CannotRun
from livetype_server.commands import selection, type_reports
from livetype_server.commands.last_answer import Printed
from livetype_server.commands.listings import Listing, Listings
from livetype_server.commands.places import NamedPlace
from livetype_server.commands.sessions import open_session, source_for, with_interpreter
from livetype_server.commands.terminal import Console, reason, shown
from livetype_server.commands.type_reports import TypeReport


def find_types(arguments: argparse.Namespace, console: Console) -> Printed:
    places = [NamedPlace.read(each) for each in arguments.places]
    is_one_file = len({each.path for each in places}) == 1 and not places[0].path.is_dir()
    projects = selection.by_project(each.path for each in places)
    found: dict[Path, list[TypeReport]] = {path: [] for paths in projects.values() for path in paths}
    status, is_repeatable = 0, True
    for root, paths in projects.items():
        for interpreter, group in selection.by_interpreter(paths, arguments).items():
            with open_session(root, with_interpreter(arguments, interpreter), console) as session:
                listings = Listings(session.project)
                for path in group:
                    asked = [each for each in places if path.is_relative_to(each.path)]
                    if session.excludes(path) and all(each.path != path for each in asked):
                        continue
                    console.working_on(shown(path))
                    try:
                        listing = listings.read(path)
                    except (OSError, ValueError) as error:
                        if is_one_file:
                            raise CannotRun(f"{shown(path)}: {reason(error)}") from error
                        console.notice(f"{shown(path)} was not read: {reason(error)}")
                        status = 2
                        continue
                    source = source_for(session, path, listing.text)
                    nodes = _chosen(source, listing, asked, console)
                    found[path] += _reports(session, listings, source, nodes, with_members=arguments.members)
                is_repeatable &= session.is_repeatable and not session.interpreter_problem
    reports = [each for in_file in found.values() for each in in_file]
    if arguments.format == "json":
        text = type_reports.as_json(reports)
    else:
        text = type_reports.as_text(reports, with_paths=not is_one_file)
    return Printed(text, status, [*map(str, found)], is_repeatable and not status)


def _chosen(
    source: Source, listing: Listing, asked: Sequence[NamedPlace], console: Console
) -> list[gast.AST]:
    nodes: list[gast.AST] = []
    for place in asked:
        if place.line is None:
            nodes += variables.in_file(source)
            continue
        start, end = place.span(listing)
        here = variables.on_line(source, start, end) if place.column is None else variables.at(source, start)
        if not here:
            console.notice(f"{place.text}: nothing there has a value")
        nodes += here
    return list(dict.fromkeys(nodes))


def _reports(
    session: Session, listings: Listings, source: Source, nodes: Sequence[gast.AST], *, with_members: bool
) -> Iterator[TypeReport]:
    session.analysis.begin(Deadline())
    if nodes:
        session.analysis.start_loading(source)
    for each in variables.variable_types(session.analysis, source, nodes, with_members=with_members):
        start, end = (listings.spot(Location(source.path, at, at)) for at in (each.start, each.end))
        if start and end:
            yield TypeReport(source.path, start, end, each, listings.spot(each.source.place))
