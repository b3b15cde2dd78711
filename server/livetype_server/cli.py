"""The `livetype` command: read the arguments, then load only the command that was asked for."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from livetype_server import __version__
from livetype_server.deep_stack import start_deep_thread

_COULD_NOT_RUN = 2
_INTERRUPTED = 130
_SIGNAL_SECONDS = 0.2  # A signal that another thread receives does not end a wait.
_PIPE_CLOSED = 141


class CannotRun(Exception):
    """Ends a command with status 2. The message is for the user."""


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        if arguments.command != "record":
            # The analysis runs on, and would go on printing while Python shuts down.
            if sys.stderr.isatty():
                os.write(sys.stderr.fileno(), b"\n")
            os._exit(_INTERRUPTED)
        return _INTERRUPTED


def _run(arguments: argparse.Namespace) -> int:
    command = importlib.import_module(f"livetype_server.commands.{arguments.command}")
    if arguments.command == "server":
        command.run()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = _COULD_NOT_RUN

    def run() -> None:
        nonlocal status
        try:
            status = command.run(arguments)
            sys.stdout.flush()
        except CannotRun as reason:
            print(f"livetype: {reason}", file=sys.stderr)
        except BrokenPipeError:  # As in `livetype api numpy | head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = _PIPE_CLOSED

    if arguments.command == "record":
        run()
    else:
        thread = start_deep_thread(run)
        while thread.is_alive():
            thread.join(_SIGNAL_SECONDS)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="livetype", description="A Python language server that knows what a value really is."
    )
    parser.add_argument("--version", action="version", version=f"livetype {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, analyses: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if analyses:
            _add_environment_options(added)
        return added

    server = command(
        "server", "speak the Language Server Protocol on standard input and output", analyses=False
    )
    server.add_argument("--stdio", action="store_true", help="accepted because editors pass it; the default")

    types = command("types", "print each variable and each return, with what hover would say")
    types.add_argument(
        "places", nargs="+", metavar="PLACE", help="a file, a folder, FILE:LINE or FILE:LINE:COLUMN"
    )
    types.add_argument("--members", action="store_true", help="list each value's public members too")
    types.add_argument("--format", choices=("text", "json"), default="text", help="default: text")

    shapes = command("shapes", "print a model's layers with their shapes; exit with 1 if some clash")
    shapes.add_argument("file", type=Path, metavar="FILE", help="the expression is read in this file's scope")
    shapes.add_argument(
        "expression", metavar="EXPRESSION", help="a model, or a call of one with its inputs; it is never run"
    )
    shapes.add_argument("--depth", type=int, metavar="N", help="leave out layers that lie deeper than this")
    shapes.add_argument("--format", choices=("text", "json"), default="text", help="default: text")

    check = command("check", "report certain mistakes; exit with 0 if none, 1 if some, 2 if it could not run")
    check.add_argument("paths", type=Path, nargs="*", metavar="PATH", help="files and folders (default: .)")
    check.add_argument("--format", choices=("text", "json", "github"), default="text", help="default: text")
    check.add_argument("--warnings", action="store_true", help="show warnings too; they never fail the check")
    check.add_argument("--recordings", action="store_true", help="also warn of what fails on recorded values")
    check.add_argument(
        "--ignore", action="append", default=[], metavar="CODE", help="leave out a kind of diagnostic"
    )

    api = command("api", "print the public names of an installed module")
    api.add_argument("module", metavar="MODULE", help="such as numpy or torch.nn")
    api.add_argument("--json", action="store_true", help="print a JSON array")

    record = command("record", "run a command, and note its values for the editor to show", analyses=False)
    record.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="such as -- pytest")
    managing = record.add_mutually_exclusive_group()
    managing.add_argument("--keep-names", action="store_true", help="keep keys and columns that may be data")
    managing.add_argument("--list", action="store_true", help="list this project's recordings")
    managing.add_argument("--clear", action="store_true", help="delete this project's recordings")

    command("doctor", "show the interpreter, libraries and settings in use, and try the worker")
    return parser


def _add_environment_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what runs")
    group.add_argument(
        "--interpreter", default="", metavar="PATH", help="the project's Python, or its environment"
    )
    group.add_argument(
        "--untrusted",
        action="store_true",
        help="start no worker, and no interpreter from the project's folder",
    )
    group.add_argument("--no-data-files", action="store_true", help="read no data or configuration file")
    group.add_argument(
        "--rehearse-package",
        action="append",
        default=[],
        metavar="NAME",
        help="let this package's calls run too",
    )
    group.add_argument(
        "--import-package",
        action="append",
        default=[],
        metavar="NAME",
        help="let the worker import this project package",
    )
    group.add_argument(
        "--skip-own-environment",
        action="store_true",
        help="do not take the environment that livetype is installed in for the project's",
    )
