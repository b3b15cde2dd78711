"""Run the benchmarks, and print their figures as Markdown tables. README.md defines each column."""

from __future__ import annotations

import argparse
import datetime
import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import endurance
import features
import latency
import packages
import responsiveness
import scale
import score
import score_projects
import throughput
from client import HOME, LIBS, SERVERS

HERE = Path(__file__).resolve().parent
SETS = ("docs", "plain", "data", "reports", "shapes", "bugs", "frameworks", "mistakes")
PROJECT_SETS = ("model", "repo", "app", "notebook")
TENSOR_SETS = ("shapes", "bugs")
FAST_SERVERS = ("livetype", "ty", "pyrefly", "zuban")
COUNTS = ("wrong shapes", "false errors")


def table(title: str, corner: str, rows: Iterable[tuple[str, Mapping[str, str]]]) -> None:
    """Each row is printed as it is measured. The first one decides the columns."""
    columns: list[str] = []
    for name, cells in rows:
        if not columns:
            columns = list(cells)
            print(f"\n## {title}\n\n| {' | '.join([corner, *columns])} |\n|---|{'---:|' * len(columns)}")
        print(f"| {' | '.join([name, *(cells.get(each, '') for each in columns)])} |", flush=True)


def numbers(figures: Mapping[str, float]) -> dict[str, str]:
    def spelt(name: str, value: float) -> str:
        return "no answer" if value == float("inf") else f"{value:,.{int(value < 100 and 'MB' not in name)}f}"

    return {name: spelt(name, value) for name, value in figures.items()}


def accuracy(arguments: argparse.Namespace) -> None:
    def cells(server: str, programs: dict[str, object]) -> dict[str, str]:
        passed, tried = score.score(server, programs, verbose=False)
        shares = {
            f"{column} ({tried[column]})": f"{100 * passed[column] / tried[column]:.1f}%"
            for column in score.COLUMNS
            if tried[column]
        }
        return shares if tried["bugs"] else shares | {column: str(tried[column]) for column in COUNTS}

    for name in arguments.sets:
        paths = sorted((HOME / "truth").glob("docs-*.json" if name == "docs" else f"{name}.json"))
        programs = {key: truth for path in paths for key, truth in json.loads(path.read_text()).items()}
        usual = [each for each in SERVERS if each != "pyrefly-shapes" or name in TENSOR_SETS]
        rows = ((server, cells(server, programs)) for server in arguments.servers or usual)
        table(f"Accuracy: {name}, {len(programs)} programs", "Server", rows)


def projects(arguments: argparse.Namespace) -> None:
    for name in PROJECT_SETS:
        paths = sorted((HOME / "truth").glob(f"{name}-*.json"))
        for is_alone in (False, True)[: bool(paths) + (name in ("model", "repo"))]:
            options = argparse.Namespace(
                truth=paths, no_driver=is_alone, quick=False, verbose=False, next_day=False
            )
            servers = arguments.servers or FAST_SERVERS
            rows = ((each, numbers(score_projects.score(each, options))) for each in servers)
            table(f"Real projects: {name}{', with no caller' * is_alone}", "Server", rows)


def untyped(arguments: argparse.Namespace) -> None:
    record = [LIBS / "bin/python", "-B", HERE / "record_projects.py", HERE / "untyped.toml"]
    subprocess.run(record, stdout=sys.stderr, check=True)
    paths = sorted((HOME / "truth").glob("untyped-*.json"))
    options = argparse.Namespace(truth=paths, no_driver=False, quick=True, verbose=False, next_day=False)
    rows = (
        (each, numbers(score_projects.score(each, options))) for each in arguments.servers or FAST_SERVERS
    )
    table("Untyped libraries", "Server", rows)


def large(arguments: argparse.Namespace) -> None:
    paths = sorted((HOME / "truth").glob("large-*.json"))
    options = argparse.Namespace(truth=paths, no_driver=False, quick=True, verbose=False, next_day=True)
    rows = (
        (each, numbers(score_projects.score(each, options))) for each in arguments.servers or FAST_SERVERS
    )
    table("Large libraries, on a second start", "Server", rows)


def edits(arguments: argparse.Namespace) -> None:
    print("\n## Everyday mistakes\n", flush=True)
    for tool in ("livetype", "ty"):
        subprocess.run([sys.executable, HERE / "score_edits.py", HERE / "edits", "--tool", tool])


def check(arguments: argparse.Namespace) -> None:
    rows = ((" ".join(each), numbers(throughput.measure(each))) for each in throughput.GROUPS)
    table("livetype check, as a ratio to ty check", "Packages", rows)


def speed(arguments: argparse.Namespace) -> None:
    for lines in arguments.lines:
        rows = ((each, numbers(latency.measure(each, lines))) for each in arguments.servers or FAST_SERVERS)
        table(f"Latency at {lines:,} lines, in milliseconds", "Server", rows)


def real_code(arguments: argparse.Namespace) -> None:
    rows = ((each, numbers(packages.measure(each))) for each in arguments.servers or FAST_SERVERS)
    table("Latency in a large workspace, in milliseconds", "Server", rows)


def under_load(arguments: argparse.Namespace) -> None:
    rows = ((each, numbers(responsiveness.measure(each))) for each in arguments.servers or FAST_SERVERS)
    table("With slow work in hand, in milliseconds", "Server", rows)


def each_feature(arguments: argparse.Namespace) -> None:
    for package in features.PACKAGES:
        rows = features.compared(package, arguments.servers or features.SERVERS_TIMED)
        table(
            f"Every feature in {package}, in milliseconds",
            "Feature",
            ((name, numbers(row)) for name, row in rows),
        )


def growth(arguments: argparse.Namespace) -> None:
    table("By project size", "Lines", ((f"{each:,}", numbers(scale.of_size(each))) for each in scale.SIZES))
    table("Over a long edit in a real project", "Server", [("livetype", numbers(scale.long_edit()))])


def memory(arguments: argparse.Namespace) -> None:
    rows = ((each, numbers(endurance.growth(each))) for each in arguments.servers or ["livetype"])
    table("Memory over a long edit", "Server", rows)


def start(arguments: argparse.Namespace) -> None:
    rows = ((each, numbers(endurance.cold_start(each))) for each in arguments.servers or FAST_SERVERS)
    table("A start with an empty cache, in milliseconds", "Server", rows)


def flatten(arguments: argparse.Namespace) -> None:
    found = subprocess.run(
        [LIBS / "bin/python", HERE.parent / "flatten.py"],
        env={**os.environ, "PYTHONPATH": str(HERE.parents[1] / "analysis")},
        capture_output=True,
        text=True,
    )
    header, *lines = [re.split(r" {2,}", line) for line in found.stdout.splitlines()] or [[]]
    if not lines or "Traceback" in found.stderr:  # Its exit status says only whether it met its bar.
        sys.exit(f"flatten.py failed:\n{found.stderr}")
    rows = ((name, dict(zip(header[1:], cells, strict=True))) for name, *cells in lines)
    table("flatten, in nanoseconds per leaf", "Nest", rows)


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "projects": projects,
    "untyped": untyped,
    "large": large,
    "edits": edits,
    "check": check,
    "accuracy": accuracy,
    "latency": speed,
    "packages": real_code,
    "responsiveness": under_load,
    "features": each_feature,
    "scale": growth,
    "memory": memory,
    "start": start,
    "flatten": flatten,
}


def some_of(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(known)}")
        return text.split(",")

    return parse


def sizes(text: str) -> list[int]:
    return [int(each) for each in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/run", description=__doc__)
    parser.add_argument("parts", nargs="*", type=some_of(PARTS), help=f"of {', '.join(PARTS)}; default all")
    parser.add_argument("--servers", type=some_of(SERVERS), help=f"of {','.join(SERVERS)}")
    parser.add_argument("--sets", type=some_of(SETS), default=SETS, help=f"for accuracy: of {','.join(SETS)}")
    parser.add_argument("--lines", type=sizes, default="2000,20000", help="for latency; default %(default)s")
    arguments = parser.parse_args()
    if subprocess.run([HERE / "setup"], stdout=sys.stderr).returncode:
        sys.exit("The libraries and the peers could not be set up.")
    peers = (HERE / "requirements-peers.txt").read_text().replace("==", " ").splitlines()
    print(f"# Benchmarks, {datetime.date.today()}\n")
    print(f"{platform.platform(terse=True)}, {os.cpu_count()} cores, Python {platform.python_version()}.")
    print(f"Peers: {', '.join(peers)}.", flush=True)
    for name in [each for listed in arguments.parts for each in listed] or PARTS:
        PARTS[name](arguments)


if __name__ == "__main__":
    main()
