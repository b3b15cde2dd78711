"""Measure a server at the two ends of its life: on a cold start, and after thousands of edits."""

from __future__ import annotations

import itertools
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from client import Client
from latency import memory, program

COLD = """\
import pathlib
import tensorflow
import torch
x = torch.zeros(2, 3)
pathlib.Path().resolve
"""
GIVE_UP_SECONDS = 120
CHECKPOINTS = (500, 5000)


def milliseconds_until(is_done: Callable[[], bool], began: float) -> float:
    while not is_done():
        if time.perf_counter() - began > GIVE_UP_SECONDS:
            return float("inf")
        time.sleep(0.02)
    return 1000 * (time.perf_counter() - began)


def cold_start(server: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="work") as root, tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        with Client(server, Path(root), {"XDG_CACHE_HOME": cache}) as client:
            uri = client.open(Path(root, "cold.py"), COLD)
            member, tensor = COLD.index("resolve"), COLD.index("x =")
            figures = {
                "static answer": milliseconds_until(lambda: "resolve" in client.complete(uri, member), began)
            }
            if server == "livetype":  # No peer ever shows it.
                figures["first shape"] = milliseconds_until(
                    lambda: "[2, 3]" in client.hover(uri, tensor), began
                )
    return figures


def keys(text: str) -> Iterator[tuple[str, int, bool]]:
    """The text and cursor after each key, and whether it ends a statement. No two statements are alike."""
    places = [each.start() for each in re.finditer("    return batch", text)]
    for serial, place in enumerate(itertools.cycle(places)):
        statement = f"    wide{serial} = batch.repeat(1, {serial + 1}).sum(0)"
        for length in range(len("    w"), len(statement) + 1):
            typed = statement[:length]
            closer = ")" * (typed.count("(") - typed.count(")"))
            yield f"{text[:place]}{typed}{closer}\n{text[place:]}", place + length, typed == statement


def growth(server: str) -> dict[str, float]:
    figures, text = {}, program(2000)
    with (
        tempfile.TemporaryDirectory(prefix="work") as root,
        tempfile.TemporaryDirectory() as cache,
        Client(server, Path(root), {"XDG_CACHE_HOME": cache}) as client,
    ):
        uri = client.open(Path(root, "model.py"), text)
        client.diagnostics(uri)
        for count, (edited, cursor, is_last) in enumerate(itertools.islice(keys(text), CHECKPOINTS[-1]), 1):
            client.change(uri, edited)
            client.complete(uri, cursor)
            if is_last or count in CHECKPOINTS:
                client.diagnostics(uri)
            if count in CHECKPOINTS:
                own, total = memory(client.process.pid)
                figures[f"own MB after {count:,}"], figures[f"total MB after {count:,}"] = own, total
        if not client.hover(uri, edited.rindex("batch")):
            raise RuntimeError(f"{server} no longer answers")
    return figures
