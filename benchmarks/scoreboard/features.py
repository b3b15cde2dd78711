"""Time every feature through its real interface, beside the peers. README.md has the method.

features.py [PACKAGE...]
"""

from __future__ import annotations

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from client import LIBS, PEERS, SERVERS, Client, position
from score_projects import let_rest

PACKAGES = ("jinja2", "botocore")
SERVERS_TIMED = ("livetype", "ty", "zuban")
FILES = 5
LINES = range(200, 1500)
MODEL, MODEL_NAME = Path(__file__).resolve().parents[2] / "examples/attention.py", "Attention"
# Where each kind of question is asked: at the start of the group.
_VARIABLE = re.compile(r"^ {8}(\w+) = .*\w\)?\n(?= {8}\w)", re.M)
_CALLED = re.compile(r"self\.(\w+)\(\w")
_METHOD = re.compile(r"^    def ([a-z]\w+)\(", re.M)
_CLASS = re.compile(r"^class (\w+)", re.M)
Times = defaultdict[str, list[float]]


def _sampled(root: Path) -> list[Path]:
    def suits(text: str) -> bool:
        return text.count("\n") in LINES and all(each.search(text) for each in (_VARIABLE, _CALLED, _METHOD))

    return random.Random(7).sample(
        [each for each in sorted(root.rglob("*.py")) if suits(each.read_text("utf-8"))], FILES
    )


def _questions(client: Client, uri: str, text: str) -> Iterator[tuple[str, Callable[[], Any]]]:
    """An answer of None counts as none: the server lacks the feature, or failed."""
    variable, called, method, cls = (
        random.Random(7).choice(list(each.finditer(text))) for each in (_VARIABLE, _CALLED, _METHOD, _CLASS)
    )
    whole = {"textDocument": {"uri": uri}}
    screen = {"start": position(text, max(0, variable.start() - 1000)), "end": position(text, variable.end())}

    def ask(method: str, params: dict[str, Any]) -> Callable[[], Any]:
        return lambda: client.request(f"textDocument/{method}", params)

    def related(prepare: str, offset: int, method: str) -> Callable[[], Any]:
        def both() -> Any:
            items = client.request(f"textDocument/{prepare}", client.at(uri, offset))
            return (client.request(method, {"item": items[0]}) or []) if items else None

        return both

    def after_typing(line: str, then: Callable[[int], Any]) -> Callable[[], Any]:
        def act() -> Any:
            typed = f"{text[: variable.end()]}        {line}"
            client.change(uri, f"{typed}\n{text[variable.end() :]}")
            found = then(len(typed))
            client.change(uri, text)
            return found

        return act

    yield "hover", ask("hover", client.at(uri, variable.start(1)))
    yield "signature help", ask("signatureHelp", client.at(uri, called.end() - 1))
    yield "hints", ask("inlayHint", whole | {"range": screen})
    yield "colours", ask("semanticTokens/full", whole)
    yield "definition", ask("definition", client.at(uri, called.start(1)))
    yield "document symbols", ask("documentSymbol", whole)
    yield "workspace symbols", lambda: client.request("workspace/symbol", {"query": method[1]})
    yield (
        "references",
        ask("references", client.at(uri, method.start(1)) | {"context": {"includeDeclaration": True}}),
    )
    yield "rename", ask("rename", client.at(uri, method.start(1)) | {"newName": "renamed"})
    yield "incoming calls", related("prepareCallHierarchy", method.start(1), "callHierarchy/incomingCalls")
    yield "subtypes", related("prepareTypeHierarchy", cls.start(1), "typeHierarchy/subtypes")
    place = {"start": position(text, variable.start(1)), "end": position(text, variable.end(1))}
    actions = ask("codeAction", whole | {"range": place, "context": {"diagnostics": []}})
    yield "code actions", lambda: actions() or []
    yield (
        "diagnostics after a paste",
        after_typing("print(nowhere)\n        print()", lambda _: client.diagnostics(uri)),
    )
    yield "completion", after_typing(f"{variable[1]}.", lambda cursor: client.complete(uri, cursor))

    def after_a_key() -> Any:
        client.change(uri, f"{text[: variable.end() - 1]} {text[variable.end() - 1 :]}")
        return client.diagnostics(uri)

    yield "diagnostics after a key", after_a_key


def _cell_edits(client: Client, root: Path, module: str) -> Iterator[Callable[[], Any]]:
    """Each types a dot in a notebook's last cell, after a name from an earlier one."""
    texts = [f"import {module} as subject", *(f"names{n} = sorted(dir(subject))" for n in range(30)), ""]
    notebook = {"uri": (root / "study.ipynb").as_uri(), "version": 0}
    uris = [f"vscode-notebook-cell:{root}/study.ipynb#{n}" for n in range(len(texts))]
    client.texts.update(zip(uris, texts, strict=True))
    cells = [{"kind": 2, "document": each} for each in uris]
    client.notify(
        "notebookDocument/didOpen",
        {
            "notebookDocument": notebook | {"notebookType": "jupyter-notebook", "cells": cells},
            "cellTextDocuments": [
                {"uri": each, "languageId": "python", "version": 0, "text": client.texts[each]}
                for each in uris
            ],
        },
    )

    def edit(version: int) -> Any:
        text = client.texts[uris[-1]] = f"names{version}."
        content = {"document": {"uri": uris[-1], "version": version}, "changes": [{"text": text}]}
        change = {"cells": {"textContent": [content]}}
        client.notify(
            "notebookDocument/didChange",
            {"notebookDocument": notebook | {"version": version}, "change": change},
        )
        return "append" in client.complete(uris[-1], len(text)) or None

    return (partial(edit, version) for version in range(1, FILES + 1))


def _note(times: Times, name: str, act: Callable[[], Any]) -> None:
    began = time.perf_counter()
    if act() is not None:
        times[name].append(1000 * (time.perf_counter() - began))


def measure(server: str, package: str) -> dict[str, float]:
    """The median of each, on a second start."""
    times: Times = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="work") as folder, tempfile.TemporaryDirectory() as cache:
        root, env = Path(folder), {"XDG_CACHE_HOME": cache}
        installed = next(LIBS.glob("lib/python*/site-packages")) / package
        shutil.copytree(installed, root / package, ignore=shutil.ignore_patterns("__pycache__", "data"))
        (root / "pyproject.toml").touch()
        first, *_ = paths = _sampled(root)
        with Client(server, root, env) as client:
            client.diagnostics(client.open(first, first.read_text("utf-8")))
            let_rest(client)
        began = time.perf_counter()
        with Client(server, root, env) as client:
            times["start"].append(1000 * (time.perf_counter() - began))
            for path in paths:
                uri = client.open(path, text := path.read_text("utf-8"))
                _note(times, "first diagnostics", lambda uri=uri: client.diagnostics(uri))
                for name, act in _questions(client, uri, text):
                    _note(times, name, act)
                let_rest(client)
            for act in _cell_edits(client, root, package):
                _note(times, "a notebook's cell", act)
        program = SERVERS["livetype"][:-1] if server == "livetype" else [str(PEERS / server)]
        variables = {**os.environ, **env, "VIRTUAL_ENV": str(LIBS)}
        shutil.copy(MODEL, root)
        commands = {
            "check": ["check", package],
            "types": ["types", str(first)],
            "shapes": ["shapes", MODEL.name, MODEL_NAME],
        }
        for name, words in commands.items():
            command = [*program, *(words if server == "livetype" else ["check", words[1]])]
            run = partial(subprocess.run, command, cwd=root, env=variables, capture_output=True)
            _note(times, name, run)
            _note(times, f"{name} again", run)
    return {name: statistics.median(spent) for name, spent in times.items()}


def compared(package: str, servers: Iterable[str]) -> list[tuple[str, dict[str, float]]]:
    """The worst ratio to the best peer comes first."""
    results = {each: measure(each, package) for each in servers}
    rows = []
    for name in results["livetype"]:
        row = {server: found.get(name, float("inf")) for server, found in results.items()}
        best = min((spent for server, spent in row.items() if server != "livetype"), default=float("inf"))
        rows.append((name, row | {"ratio": row["livetype"] / best}))
    return sorted(rows, key=lambda each: -each[1]["ratio"])


if __name__ == "__main__":
    for chosen in sys.argv[1:] or PACKAGES:
        for feature, figures in compared(chosen, SERVERS_TIMED):
            print(
                f"{chosen}, {feature}:", ", ".join(f"{name} {value:.1f}" for name, value in figures.items())
            )
