"""Show how time and memory grow with a project, and over a long edit. README.md defines each column."""

from __future__ import annotations

import itertools
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

from client import LIBS, SERVERS, Client
from latency import memory
from packages import ASSIGNMENT
from responsiveness import workspace

PACKAGE = "click"  # It imports itself by relative names, so each copy stands alone.
SIZES = (50_000, 500_000)
CHECKPOINTS = (5_000, 10_000, 20_000)
IDLE_SECONDS = 5


def fill(root: Path, lines: int) -> Path:
    """With copies of a real package. Returns its largest file in the first."""
    source = next(LIBS.glob("lib/python*/site-packages")) / PACKAGE
    size = sum(each.read_bytes().count(b"\n") for each in source.rglob("*.py"))
    for n in range(max(1, round(lines / size))):
        shutil.copytree(source, root / f"copy{n}", ignore=shutil.ignore_patterns("__pycache__"))
    (root / "pyproject.toml").touch()
    return max((root / "copy0").glob("*.py"), key=lambda each: each.stat().st_size)


def of_size(lines: int) -> dict[str, float]:
    with workspace() as (root, env):
        path = fill(root, lines)
        with Client("livetype", root, env) as client:
            began = time.perf_counter()
            client.diagnostics(client.open(path, path.read_text("utf-8")))
            figures = {
                "settle seconds": time.perf_counter() - began,
                "server MB": memory(client.process.pid)[0],
            }
        began = time.perf_counter()
        command = [*SERVERS["livetype"][:-1], "check"]
        env = {**os.environ, **env, "VIRTUAL_ENV": str(LIBS)}
        with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.DEVNULL) as check:
            peak = 0
            while check.poll() is None:
                peak = max(peak, memory(check.pid)[1])
                time.sleep(1)
        return figures | {"check seconds": time.perf_counter() - began, "check MB": peak}


def processor_ticks(pid: int) -> int:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def long_edit() -> dict[str, float]:
    figures: dict[str, float] = {}
    with workspace() as (root, env):
        path = fill(root, 0)
        text, chance = path.read_text("utf-8"), random.Random(0)
        places = [*ASSIGNMENT.finditer(text)]
        with Client("livetype", root, env) as client:
            uri, count = client.open(path, text), 0
            for serial in itertools.count():
                place = chance.choice(places)
                statement = f"{place[1]}result{serial} = str({place[2]}).strip().upper()"
                for length in range(len(place[1]) + 1, len(statement) + 1):
                    typed = text[: place.end()] + statement[:length]
                    client.change(uri, f"{typed}\n{text[place.end() :]}")
                    client.complete(uri, len(typed))
                    if (count := count + 1) in CHECKPOINTS:
                        figures[f"own MB after {count:,}"] = memory(client.process.pid)[0]
                if serial % 25 == 0:
                    client.diagnostics(uri)
                if count >= CHECKPOINTS[-1]:
                    break
            client.diagnostics(uri)
            time.sleep(IDLE_SECONDS)
            before = processor_ticks(client.process.pid)
            time.sleep(IDLE_SECONDS)
            return figures | {"idle ticks": processor_ticks(client.process.pid) - before}
