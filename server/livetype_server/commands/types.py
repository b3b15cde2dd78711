"""`livetype types PLACE...`: each variable and each return, with what hover would say."""

from __future__ import annotations

import argparse

from livetype_server.commands import last_answer
from livetype_server.commands.last_answer import Printed
from livetype_server.commands.terminal import Console


def run(arguments: argparse.Namespace) -> int:
    return last_answer.answer(arguments, _analyse)


def _analyse(arguments: argparse.Namespace, console: Console) -> Printed:
    # Loading this takes longer than all of a command that finds nothing changed.
    from livetype_server.commands.finding_types import find_types

    return find_types(arguments, console)
