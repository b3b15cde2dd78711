"""`livetype api MODULE`: the public names of an installed module, as the worker finds them."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from livetype.engine.deadlines import Deadline
from livetype.project.roots import root_for
from livetype.values.facts import Failed, Pending
from livetype_server.cli import CannotRun
from livetype_server.commands.sessions import open_session
from livetype_server.commands.terminal import Console, printable, styled


def run(arguments: argparse.Namespace) -> int:
    module: str = arguments.module
    if not all(part.isidentifier() for part in module.split(".")):
        raise CannotRun(f"{module!r} is not a module's name.")
    console = Console()
    with open_session(root_for(Path.cwd()), arguments, console) as session:
        if not session.is_live:
            raise CannotRun("The index needs live inspection, which is off here.")
        console.working_on(f"Indexing {module}")
        index = session.oracle.index(module.partition(".")[0], Deadline())
        if not isinstance(index, Failed | Pending) and not any(_is_in(each.path, module) for each in index):
            index = session.oracle.index(module, Deadline())  # Its package does not import it.
        console.working_on("")
    if isinstance(index, Failed | Pending):
        detail = (index.message or index.reason) if isinstance(index, Failed) else "no answer came"
        raise CannotRun(f"{module} could not be indexed: {detail}")
    entries = sorted((each for each in index if _is_in(each.path, module)), key=lambda each: each.path)
    if arguments.json:
        fields = ("path", "kind", "signature", "nest", "defined_as")
        print(json.dumps([{name: getattr(each, name) for name in fields} for each in entries], indent=2))
        return 0
    for each in entries:
        nest = styled(f"  # {each.nest}", "green") if each.nest else ""
        print(f"{styled(each.kind.ljust(8), 'dim')}  {each.path}{printable(each.signature)}{nest}")
    return 0


def _is_in(path: str, module: str) -> bool:
    return path.startswith(f"{module}.")
