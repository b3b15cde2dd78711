"""`livetype check PATH...`: the editor's diagnostics, for CI."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from livetype_server.commands import coverage, reports
from livetype_server.commands.last_check import LastCheck
from livetype_server.commands.reports import Outcome, Report
from livetype_server.commands.terminal import Console, counted, shown


def run(arguments: argparse.Namespace) -> int:
    console = Console()
    mistakes: list[Report] = []
    outcomes = []
    left_out = 0
    for outcome in _outcomes(arguments, console):
        outcomes.append(outcome)
        found = [each for each in outcome.reports if arguments.warnings or each.is_error]
        mistakes += found
        left_out += len(outcome.reports) - len(found)
        for mistake in found if arguments.format != "json" else ():
            console.print(reports.LINES[arguments.format](mistake))
    console.working_on("")
    statuses = [each.status for each in outcomes]
    if arguments.format == "json":
        print(reports.as_json(mistakes))
    else:
        print(f"{reports.tally(mistakes)} in {counted(statuses.count('checked'), 'file')}.")
        if left_out:
            print(f"{counted(left_out, 'warning')} left out. To see warnings, pass --warnings.")
    sys.stdout.flush()
    coverage.tell(outcomes, console, is_for_people=arguments.format != "json")
    return 2 if "failed" in statuses else int(any(each.is_error for each in mistakes))


def _outcomes(arguments: argparse.Namespace, console: Console) -> Iterator[Outcome]:
    last = LastCheck(arguments)
    known = last.recall()
    if known and not known.edited and not any(each.is_private for each in known.outcomes.values()):
        for notice in known.notices:
            console.notice(notice)
        yield from known.outcomes.values()
        return
    last.watch()
    # Loading these takes longer than all of a check that finds nothing changed.
    from livetype_server.commands import parallel_checks, selection

    for notice in known.notices if known and not known.edited else ():
        console.notice(notice)
    projects = selection.by_project(arguments.paths or [Path()])
    kept: dict[str, Outcome] = {}
    if known:
        from livetype_server.commands import kept_outcomes

        kept = kept_outcomes.still_good(known.outcomes, known.edited, last.code_under(filter(None, projects)))
    total = sum(map(len, projects.values()))
    found: dict[str, Outcome] = {}
    for root, paths in projects.items():
        groups = selection.by_interpreter([each for each in paths if str(each) not in kept], arguments)
        usual = groups.pop("", [])
        for interpreter, own in groups.items():  # One session at a time, and the output stays in order.
            console.working_on(shown(own[0]))
            options = argparse.Namespace(**{**vars(arguments), "interpreter": interpreter})
            pending = parallel_checks.outcomes(root, own, options, console, last.inputs)
            kept.update(zip(map(str, own), pending, strict=True))
        pending = parallel_checks.outcomes(root, usual, arguments, console, last.inputs)
        for path in paths:
            console.working_on(f"[{len(found) + 1}/{total}] {shown(path)}")
            found[str(path)] = kept.get(str(path)) or next(pending)
            yield found[str(path)]
        if usual or not groups:
            next(pending, None)
    last.save(found, console.notices)
