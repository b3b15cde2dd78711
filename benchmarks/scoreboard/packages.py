"""Time servers in a large workspace of real code. README.md defines each column."""

from __future__ import annotations

import random
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from client import LIBS, Client
from latency import memory

# From the unannotated and dynamic to the fully typed. They are copied, so that they are the user's code.
PACKAGES = ("botocore", "networkx", "requests", "rich", "sympy")
FILES_PER_PACKAGE = 4
KEYS_PER_FILE = 6
LINES = range(300, 3000)
# An assignment on one line inside a block, with another statement after it.
ASSIGNMENT = re.compile(r"^( {4,})(\w+) = .*\w\)?\n(?=\1\w)", re.MULTILINE)


def copy_packages(root: Path) -> None:
    site = next(LIBS.glob("lib/python*/site-packages"))
    for path in (each for package in PACKAGES for each in (site / package).rglob("*.py")):
        target = root / path.relative_to(site)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def chosen_files(root: Path, chance: random.Random) -> Iterator[Path]:
    def suits(text: str) -> bool:
        return text.count("\n") in LINES and len(ASSIGNMENT.findall(text)) >= KEYS_PER_FILE

    for package in PACKAGES:
        paths = [each for each in sorted((root / package).rglob("*.py")) if "tests" not in each.parts]
        yield from chance.sample(
            [each for each in paths if suits(each.read_text("utf-8"))], FILES_PER_PACKAGE
        )


def dots(text: str, chance: random.Random) -> Iterator[tuple[str, int]]:
    """The text and the cursor, with `name.` on a new line under an assignment to the name."""
    for match in chance.sample(list(ASSIGNMENT.finditer(text)), KEYS_PER_FILE):
        typed = f"{text[: match.end()]}{match[1]}{match[2]}."
        yield f"{typed}\n{text[match.end() :]}", len(typed)


def statement_keys(text: str) -> Iterator[tuple[str, int]]:
    """The text and the cursor after each key of one statement, typed in the middle of the file."""
    matches = list(ASSIGNMENT.finditer(text))
    match = matches[len(matches) // 2]
    statement = f"out = sorted({match[2]}.it, key=len"
    for length in range(len("out = s"), len(statement) + 1):
        typed = text[: match.end()] + match[1] + statement[:length]
        closer = ")" * ("(" in statement[:length])
        yield f"{typed}{closer}\n{text[match.end() :]}", len(typed)


def timed_key(client: Client, uri: str, text: str, cursor: int) -> tuple[float, set[str]]:
    began = client.change(uri, text)
    offered = client.complete(uri, cursor)
    milliseconds = 1000 * (time.perf_counter() - began)
    time.sleep(0.08)
    return milliseconds, offered


def spread(name: str, times: list[float]) -> dict[str, float]:
    ordered = sorted(times)
    return {f"{name} p50": statistics.median(ordered), f"{name} p95": ordered[int(0.95 * len(ordered))]}


def measure(server: str, seed: int = 0) -> dict[str, float]:
    chance, settles, keys, lists = random.Random(seed), [], [], []
    with tempfile.TemporaryDirectory(prefix="work") as folder, tempfile.TemporaryDirectory() as cache:
        root = Path(folder)
        copy_packages(root)
        with Client(server, root, {"XDG_CACHE_HOME": cache}) as client:
            for path in chosen_files(root, chance):
                text, began = path.read_text("utf-8"), time.perf_counter()
                uri = client.open(path, text)
                client.diagnostics(uri)
                settles.append(1000 * (time.perf_counter() - began))
                lists += [timed_key(client, uri, *each) for each in dots(text, chance)]
                keys += [timed_key(client, uri, *each)[0] for each in statement_keys(text)]
                client.change(uri, text)
                client.close(uri)
            own, _ = memory(client.process.pid)
    answered = sum(any(not name.startswith("_") for name in offered) for _, offered in lists)
    times = spread("settle", settles) | spread("key", keys) | spread("dot", [each for each, _ in lists])
    return times | {"answered %": 100 * answered / len(lists), "own MB": own}
