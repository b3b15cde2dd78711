"""Score and time language servers inside real projects. README.md defines each column."""

from __future__ import annotations

import argparse
import contextlib
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
import tokenize
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from client import Client
from probes import misspelt
from score import headline, judge_shape, named_classes, while_typing

SHARES = (
    "objects",
    "at once",
    "hover",
    "prompt hover",
    "guesses",
    "shapes",
    "columns",
    "typos",
    "wrong names",
    "column typos",
    "size mistakes",
    "slips",
)
COUNTS = ("wrong classes", "wrong shapes", "wrong ranks", "false errors")
TYPOS = 8
PROMPT_MS = 100
MOST_SECONDS_TO_REST = 600
Trial = tuple[str, bool, str]  # The column, whether it passed, and what was said.


class Project:
    """One server in a copy of one project."""

    def __init__(self, client: Client, root: Path, truth: dict[str, Any], times: dict[str, list[float]]):
        self.client, self.root, self.truth, self.times = client, root, truth, times
        self.texts: dict[str, str] = {}
        self.usual: dict[str, set[int]] = {}  # The lines that have an error before any mistake is made.

    def uri(self, file: str) -> str:
        return (self.root / file).as_uri()

    def line(self, file: str, offset: int) -> int:
        return self.texts[file].count("\n", 0, offset) + 1

    def place(self, site: dict[str, Any]) -> str:
        line = self.line(site["file"], site["offset"])
        return f"{site['file']}:{line}: {self.texts[site['file']].split(chr(10))[line - 1].strip()[:80]}"

    def errors(self, file: str) -> dict[int, str]:
        found = [each for each in self.client.diagnostics(self.uri(file)) if each.get("severity", 1) == 1]
        return {
            line + 1: each["message"]
            for each in found
            for line in range(each["range"]["start"]["line"], each["range"]["end"]["line"] + 1)
        }

    def open(self, file: str) -> dict[int, str]:
        self.texts[file] = (self.root / file).read_text("utf-8")
        began = time.perf_counter()
        self.client.open(self.root / file, self.texts[file])
        errors = self.errors(file)
        self.times["settle"].append(1000 * (time.perf_counter() - began))
        self.usual[file] = set(errors)
        return errors

    def hover(self, site: dict[str, Any], symbolic: bool) -> Iterator[Trial]:
        began = time.perf_counter()
        hover = self.client.hover(self.uri(site["file"]), site["offset"])
        self.times["hover"].append(1000 * (time.perf_counter() - began))
        text, named = headline(hover), named_classes(hover, site["name"])
        real = {name.lstrip("_") for name in site["classes"]}
        said = f"{self.place(site)} -> {text[:110]!r}, really"
        yield "hover", bool(named & real), f"{said} {site['classes']}"
        yield "prompt hover", bool(named & real) and self.times["hover"][-1] < PROMPT_MS, ""
        if "guessed" in hover:
            yield "guesses", bool(named & real), ""
        unsure = re.search(r"Unknown|Any|object", text) or "guessed" in hover or "Might be" in hover
        if named and not named & {*real, *site["fits"]} and not unsure:
            yield "wrong classes", False, f"{said} {site['classes']}"
        if site["tensors"]:
            is_another_run = symbolic and re.search(
                r"from \S+\.py:\d+", hover
            )  # Its numbers may well differ.
            verdict = "silent" if is_another_run else judge_shape(hover, site["tensors"])
            good = names_every_size(text, site["tensors"]) if symbolic else verdict == "right"
            yield "shapes", good and verdict != "wrong", f"{said} {site['tensors'][:3]}"
            if verdict == "wrong":
                yield "wrong shapes", False, f"{said} {site['tensors'][:3]}"
            elif (ranks := shown_ranks(text)) and not ranks & {len(real) for _, real in site["tensors"]}:
                yield "wrong ranks", False, f"{said} {site['tensors'][:3]}"

    def complete(self, site: dict[str, Any]) -> Iterator[Trial]:
        uri, source, offset, name = (
            self.uri(site["file"]),
            self.texts[site["file"]],
            site["offset"],
            site["name"],
        )
        try:
            cut = source[:offset] + source[offset + len(name) :]
            text = while_typing(source, offset, name) if site["kind"] == "members" else cut
        except (ValueError, IndexError, tokenize.TokenError):
            return

        def is_offered(cursor: int) -> bool:
            labels = {each.strip("'\"") for each in self.client.complete(uri, cursor)}
            public = {each for each in labels if not each.startswith("_")}
            return name.split("(")[0] in public and 3 * len(public & {*site["real"], name}) >= len(public)

        began = self.client.change(uri, text)
        good = at_once = is_offered(offset)
        self.times["dot"].append(1000 * (time.perf_counter() - began))
        if not good and self.client.incomplete:
            self.client.change(uri, text[:offset] + name[:4] + text[offset:])
            self.client.diagnostics(uri)
            good = is_offered(offset + len(name[:4]))
        said = f"{self.place(site)} -> {name} not offered"
        yield "objects" if site["kind"] == "members" else "columns", good, said
        if site["kind"] == "members":
            yield "at once", at_once, said if good else ""
        self.client.change(uri, source)

    def notices(self, file: str, text: str, lines: list[tuple[str, int]]) -> bool:
        """With `text` in the file, an error appears on one of these lines that had none."""
        lines = [(each, line) for each, line in lines if (self.root / each).exists()]
        for other in {each for each, _ in lines} - set(self.texts):
            self.open(other)
        self.client.change(self.uri(file), text)
        errors = {each: set(self.errors(each)) - self.usual[each] for each in {each for each, _ in lines}}
        self.client.change(self.uri(file), self.texts[file])
        return any(line in errors[each] for each, line in lines)

    def typo(self, site: dict[str, Any], column: str, wrong: str) -> Iterator[Trial]:
        file, offset = site["file"], site["offset"]
        if wrong not in site["real"]:
            text = self.texts[file][:offset] + wrong + self.texts[file][offset + len(site["name"]) :]
            good = self.notices(file, text, [(file, self.line(file, offset))])
            yield column, good, f"{self.place(site)} -> {wrong} not flagged"

    def trials(self, symbolic: bool, mistakes: bool) -> Iterator[Trial]:
        for file, offsets in self.truth["ran"].items():
            errors = self.open(file)
            for line in sorted({self.line(file, offset) for offset in offsets} & set(errors)):
                yield "false errors", False, f"{file}:{line}: {errors[line][:160]}"
            sites = [site for site in self.truth["trials"] if site["file"] == file]
            for site in (each for each in sites if each["kind"] == "variables"):
                yield from self.hover(site, symbolic)
            for site in (each for each in sites if each["kind"] != "variables" and not symbolic):
                yield from self.complete(site)
        for kind in ("members", "columns") if mistakes and not symbolic else ():
            sites = [s for s in self.truth["trials"] if s["kind"] == kind and not s["takes_any_name"]]
            for turn, site in enumerate([site for site in sites if len(site["name"]) > 3][:TYPOS]):
                yield from self.typo(
                    site, "typos" if kind == "members" else "column typos", misspelt(site["name"])
                )
                yield from self.typo(site, "wrong names", misremembered(site["name"], turn))
        for each in self.truth["mistakes"] if mistakes else ():
            file, line = each["lines"][0]
            said = f"{file}:{line}: {each['text'].split(chr(10))[line - 1].strip()[:110]} -> not flagged"
            yield (
                each.get("kind", "size mistakes"),
                self.notices(each["file"], each["text"], each["lines"]),
                said,
            )


def misremembered(name: str, turn: int) -> str:
    """A name that someone might take for the real one."""
    forms = (
        name.removeprefix("get_") if name.startswith("get_") else f"get_{name}",
        name.removesuffix("s") if name.endswith("s") else f"{name}s",
        f"{name}_value",
        name.rpartition("_")[0] or f"the_{name}",
    )
    return forms[turn % len(forms)]


def let_rest(client: Client) -> None:
    """Wait until the server and its children have stopped working."""

    def ticks() -> int:
        stats = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                stats.append(path.read_text().rpartition(") ")[2].split())
        return sum(int(each[11]) + int(each[12]) for each in stats if int(each[3]) == client.process.pid)

    for _ in range(MOST_SECONDS_TO_REST // 2):
        before = ticks()
        time.sleep(2)
        if abs(ticks() - before) < 10:
            return


def first_day(server: str, root: Path, truth: dict[str, Any]) -> float:
    """Open the project and its first file, let the server finish, and return the seconds that it took."""
    began = time.perf_counter()
    with Client(server, root) as client:
        file = root / next(iter(truth["ran"]))
        client.diagnostics(client.open(file, file.read_text("utf-8")))
        let_rest(client)
        return time.perf_counter() - began - 2


def names_every_size(headline: str, tensors: list[Any]) -> bool:
    """The rank is right, and each size is a number, a name or a formula."""
    shown = re.search(r"# \w*\[(.*?)\]", headline)
    dims = re.sub(r"\([^()]*\)", "", shown[1]).split(", ") if shown else []
    return any(len(dims) == len(real) for _, real in tensors) and not re.search(r"\?|…|\.\.\.", "".join(dims))


def shown_ranks(headline: str) -> set[int]:
    """None, if any of the shapes leaves its rank open."""
    shapes = re.findall(r"(?:# | or )\w*\[(.*?)\]", headline)
    if any("…" in each or "..." in each for each in shapes):
        return set()
    return {len(re.sub(r"\([^()]*\)", "", each).split(", ")) if each else 0 for each in shapes}


def score(server: str, args: argparse.Namespace) -> dict[str, float]:
    passed: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    times: dict[str, list[float]] = defaultdict(list)
    for path in args.truth:
        truth = json.loads(path.read_text())
        with tempfile.TemporaryDirectory(prefix="work") as folder:
            root = Path(folder, "project")
            shutil.copytree(truth["root"], root)
            if args.no_driver:
                (root / "drive.py").unlink()
            if args.next_day:
                times["first day"].append(1000 * first_day(server, root, truth))
            with Client(server, root) as client:
                for column, good, said in Project(client, root, truth, times).trials(
                    args.no_driver, not args.quick
                ):
                    tried[column] += 1
                    passed[column] += good
                    if args.verbose and said and not good:
                        print(f"  {column}: {path.stem}/{said}", flush=True)
    figures = {each: 100 * passed[each] / tried[each] for each in SHARES if tried[each]}
    figures |= {each: tried[each] for each in COUNTS}
    for name, spent in times.items():
        figures[f"{name} p50"] = statistics.median(spent)
        figures[f"{name} p95"] = sorted(spent)[int(0.95 * len(spent))]
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", nargs="+", type=Path, help="files written by record_projects.py")
    parser.add_argument("--servers", default="livetype", help="comma-separated names")
    parser.add_argument("--no-driver", action="store_true", help="hide the script that calls the models")
    parser.add_argument("--quick", action="store_true", help="make no typos or size mistakes")
    parser.add_argument("--next-day", action="store_true", help="score a second start in each project")
    parser.add_argument("--need", default="", help="such as 'hover=90,false errors=0,dot p50=1'")
    parser.add_argument("-v", "--verbose", action="store_true", help="print every miss")
    args = parser.parse_args()
    results = {server: score(server, args) for server in args.servers.split(",")}
    for server, figures in results.items():
        print(f"{server}: {', '.join(f'{name} {value:.1f}' for name, value in figures.items())}")
    ours, short = results.pop("livetype", {}), []
    for column, bar in (need.split("=") for need in args.need.split(",") if need):
        figure = ours.get(column, 0)
        if column not in (*SHARES, *COUNTS):  # A time: its bar is a ratio to the best peer.
            figure = ours[column] / min(peer[column] for peer in results.values())
        if figure < float(bar) if column in SHARES else figure > float(bar):
            short.append(f"{column} {figure:.1f} (bar {bar})")
    if short:
        print("short:", ", ".join(short))
    return int(bool(short))


if __name__ == "__main__":
    sys.exit(main())
