"""`livetype shapes FILE EXPRESSION`: a model's layers, with their shapes and parameter counts."""

from __future__ import annotations

import argparse

from livetype_server.commands import last_answer
from livetype_server.commands.last_answer import Printed
from livetype_server.commands.terminal import Console


def run(arguments: argparse.Namespace) -> int:
    return last_answer.answer(arguments, _analyse)


def _analyse(arguments: argparse.Namespace, console: Console) -> Printed:
    # Loading this takes longer than all of a command that finds nothing changed.
    from livetype_server.commands.finding_shapes import find_shapes

    return find_shapes(arguments, console)
