"""Solve a large project in a process of its own.

The solver is a hundred times the size of its tables. This way the server never holds it, collects none of
its garbage, and shares no core with it.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from livetype.flow.tables import FlowTables
from livetype.live import children
from livetype.live.oracle import NoOracle
from livetype.program.program import Program
from livetype.project.digest_store import DigestStore
from livetype.project.project import Project

_SECONDS_BETWEEN_PAUSES = 0.003  # A key waits no longer for the server's thread.


def solved(project: Project, cache_folder: Path) -> Generator[None, None, FlowTables | None]:
    """It yields while it waits. None if the process failed."""
    texts = {path: project.text_of(path) or "" for path in project.open_workspace_files()}
    order = project.roots, project.interpreter, project.extra_paths, cache_folder, texts
    child, message = children.start(__name__, order)
    with ThreadPoolExecutor(1) as pool:
        try:
            reply = pool.submit(child.communicate, message)
            while not wait([reply], _SECONDS_BETWEEN_PAUSES).done:
                yield
        finally:
            child.kill()
    return None if child.returncode else FlowTables.from_bytes(reply.result()[0])


def main() -> None:
    gc.disable()  # Nearly all that it makes lives to its end.
    roots, interpreter, extra_paths, cache_folder, texts = children.order()
    project = Project(roots, interpreter, extra_paths, digests := DigestStore(cache_folder))
    for path, text in texts.items():
        project.open(path, text)
    program = Program(project, NoOracle(), cache_folder)
    sys.stdout.buffer.write(program.flow.current(lambda: None).to_bytes())
    sys.stdout.flush()
    digests.save()
    os._exit(0)  # Freeing the heap, object by object, would take seconds.
