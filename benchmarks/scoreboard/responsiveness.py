"""Time a server while it has slow work in hand. README.md defines each column."""

from __future__ import annotations

import contextlib
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from client import LIBS, Client
from endurance import milliseconds_until
from latency import program
from packages import ASSIGNMENT, dots, statement_keys, timed_key

KEYS_PER_SECOND = 25
TYPED_KEYS = 250
REFERRING_FILES = 5000
USER = """\
from shop.prices import with_tax


class Item{n}:
    def __init__(self, price):
        self.price = price

    def total(self, count):
        return with_tax(self.price) * count
"""


@contextlib.contextmanager
def workspace() -> Iterator[tuple[Path, dict[str, str]]]:
    """An empty folder, and the variables that give a server an empty cache."""
    with tempfile.TemporaryDirectory(prefix="work") as folder, tempfile.TemporaryDirectory() as cache:
        yield Path(folder), {"XDG_CACHE_HOME": cache}


def until_replied(client: Client, ident: int, began: float) -> float:
    milliseconds_until(lambda: ident in client.replied_at, began)
    return 1000 * (client.replied_at.get(ident, float("inf")) - began)


def undefined_name(server: str) -> dict[str, float]:
    with workspace() as (root, env), Client(server, root, env) as client:
        client.diagnostics(client.open(root / "empty.py", ""))  # The server's own start is not timed.
        began = time.perf_counter()
        uri = client.open(root / "model.py", program(2000) + "nowhere\n")
        pull = client.ask("textDocument/diagnostic", {"textDocument": {"uri": uri}})
        is_told = lambda: bool(client.pushed.get(uri)) or pull in client.replied_at  # noqa: E731
        return {"undefined name": milliseconds_until(is_told, began)}


def in_seaborn(server: str) -> dict[str, float]:
    with workspace() as (root, env):
        shutil.copytree(next(LIBS.glob("lib/python*/site-packages")) / "seaborn", root / "seaborn")
        path = root / "seaborn/distributions.py"
        text = path.read_text("utf-8")
        with Client(server, root, env) as client:
            uri = client.open(path, text)
            client.diagnostics(uri)
            return behind_hovers(client, uri, text) | fast_typing(client, uri, text)


def behind_hovers(client: Client, uri: str, text: str) -> dict[str, float]:
    chance, delays = random.Random(0), []
    for edited, cursor in (each for _ in range(3) for each in dots(text, chance)):
        for _ in range(2):  # The first time reads the libraries.
            client.change(uri, text)
            alone, _ = timed_key(client, uri, edited, cursor)
        client.change(uri, text)
        client.ask("textDocument/hover", client.at(uri, chance.choice([*ASSIGNMENT.finditer(text)]).start(2)))
        time.sleep(0.03)
        delays.append(timed_key(client, uri, edited, cursor)[0] - alone)
    return {"behind a hover p50": statistics.median(delays), "behind a hover, worst": max(delays)}


def fast_typing(client: Client, uri: str, text: str) -> dict[str, float]:
    keys, sent = [*statement_keys(text)], {}
    for count in range(TYPED_KEYS):
        edited, cursor = keys[count % len(keys)]
        began = client.change(uri, edited)
        sent[client.ask("textDocument/completion", client.at(uri, cursor))] = began
        client.ask("textDocument/hover", client.at(uri, cursor - 1))
        time.sleep(max(0.0, began + 1 / KEYS_PER_SECOND - time.perf_counter()))
    waits = [until_replied(client, *each) for each in sent.items()]
    return {"fast keys p50": statistics.median(waits), "fast keys, worst": max(waits)}


def references(server: str) -> dict[str, float]:
    with workspace() as (root, env):
        for n in range(REFERRING_FILES):
            (root / f"shop/part{n // 100}").mkdir(parents=True, exist_ok=True)
            (root / f"shop/part{n // 100}/item{n}.py").write_text(USER.format(n=n))
        (root / "shop/__init__.py").touch()
        with Client(server, root, env) as client:
            uri = client.open(root / "shop/prices.py", "def with_tax(price):\n    return price * 1.2\n")
            began = time.perf_counter()
            asked = client.at(uri, len("def w")) | {"context": {"includeDeclaration": False}}
            found = client.request("textDocument/references", asked) or []
            is_whole = len({each["uri"] for each in found}) >= REFERRING_FILES
            return {"references": 1000 * (time.perf_counter() - began) if is_whole else float("inf")}


def measure(server: str) -> dict[str, float]:
    return undefined_name(server) | in_seaborn(server) | references(server)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["livetype"]:
        print(f"{name}:", ", ".join(f"{column} {value:.0f}" for column, value in measure(name).items()))
