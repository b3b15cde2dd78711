"""Make one realistic mistake at a time in small projects; a checker must flag a line that then raises."""

from __future__ import annotations

import argparse
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import tomllib
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from client import LIBS, PEERS, SERVERS


@contextmanager
def edited(root: Path, edit: dict[str, Any]) -> Iterator[list[str]]:
    """Apply the edit in place, give the lines that it changes, and restore the file."""
    old = (path := root / edit["file"]).read_text()
    assert old.count(edit["old"]) == 1, f"{edit['old']!r} must occur once in {edit['file']}"
    path.write_text(new := old.replace(edit["old"], edit["new"]))
    pairs = enumerate(zip(old.split("\n"), new.split("\n"), strict=True), 1)
    yield [f"{edit['file']}:{number}" for number, (before, after) in pairs if before != after]
    path.write_text(old)


def check(root: Path, tool: str) -> set[tuple[str, str, str]]:
    """The place, severity and code of each diagnostic."""
    livetype = [
        *SERVERS["livetype"][:-1],
        "check",
        "--format",
        "json",
        "--warnings",
        "--interpreter",
        str(LIBS),
    ]
    ty = [str(PEERS / "ty"), "check", "--output-format", "concise", "--python", str(LIBS)]
    output = subprocess.run(ty if tool == "ty" else livetype, cwd=root, capture_output=True, text=True).stdout
    if tool == "ty":
        return set(re.findall(r"^(\S+:\d+):\d+: (error|warning)\[(.+?)\]", output, re.MULTILINE))
    return {(f"{e['path']}:{e['line']}", e["severity"], e["code"]) for e in json.loads(output)}


def run(root: Path, arguments: list[str]) -> str:
    """Run a copy of the project in a fork of this process. Return its traceback, or "" if it ends well."""
    with tempfile.TemporaryDirectory(prefix="run") as work:
        copy, report = shutil.copytree(root, Path(work, "project")).resolve(), Path(work, "traceback")
        if (child := os.fork()) == 0:
            try:
                os.chdir(copy)
                sys.argv, sys.path[0] = arguments, str(copy)
                os.dup2(os.dup2(os.open(os.devnull, os.O_WRONLY), 1), 2)  # Silence both streams.
                runpy.run_path(str(copy / arguments[0]), run_name="__main__")
            except Exception:
                report.write_text(traceback.format_exc().replace(f"{copy}/", "./"))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        return report.read_text() if report.exists() else ""


def record(root: Path, manifest: Path, args: argparse.Namespace) -> Counter[str]:
    plan, faults = tomllib.loads(text := manifest.read_text()), 0
    for module in plan.get("preload", []):  # Imported once, so that each run is short.
        __import__(module)
    if trace := run(root, plan["run"]):
        print(f"{manifest.parent.name}: the unedited project raises\n{trace}")
        return Counter(faults=1)
    for name, edit in plan["edits"].items():
        with edited(root, edit) as lines:
            trace = run(root, plan["run"])
        lines += [f"{file}:{number}" for file, number in re.findall(r'File "\./(.+?)", line (\d+)', trace)]
        entry = rf"(?ms)(^\[edits\.{re.escape(name)}\]$.*?^lines = )\[.*?\]"
        text = re.sub(
            entry, rf"\g<1>{json.dumps(list(dict.fromkeys(lines)) if trace else [])}", text, count=1
        )
        faults += not trace
        if args.verbose or not trace:
            raised = re.findall(r"(?m)^[\w.]+: .*", trace) or ["raises" if trace else "DOES NOT RAISE"]
            print(f"  {manifest.parent.name}/{name}: {raised[-1][:120]}")
    manifest.write_text(text)
    return Counter(faults=faults)


def score(root: Path, manifest: Path, args: argparse.Namespace) -> Counter[str]:
    before = check(root, args.tool)
    counted = (
        {"error"} if args.tool == "ty" else {"error", "warning"}
    )  # A warning on working code is false too.
    false = sorted(
        f"  false error: {place}: {code}\n" for place, severity, code in before if severity in counted
    )
    print("".join(false), end="")
    tally = Counter(false=len(false))
    for name, edit in tomllib.loads(manifest.read_text())["edits"].items():
        with edited(root, edit):
            hits = {
                severity for place, severity, _ in check(root, args.tool) - before if place in edit["lines"]
            }
        tally.update(edits=1, found=int(bool(hits)), warnings=int(hits == {"warning"}))
        if args.verbose and not hits:
            print(f"  missed: {name}: {edit['file']}: {edit['new'].strip()!r}", flush=True)
    print(summary(manifest.parent.name, tally), flush=True)
    return tally


def summary(name: str, tally: Counter[str]) -> str:
    found = f"found {tally['found']} of {tally['edits']} ({tally['found'] / max(tally['edits'], 1):.0%})"
    return f"{name}: {found}, of which warnings {tally['warnings']}, false errors {tally['false']}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="FOLDER", help="a project, or a folder of them"
    )
    parser.add_argument("--need", type=float, default=0, metavar="PERCENT")
    parser.add_argument("--tool", choices=["livetype", "ty"], default="livetype")
    parser.add_argument("--record", action="store_true", help="run each edit, and fill in its `lines`")
    parser.add_argument("-v", "--verbose", action="store_true")
    args, total, python = parser.parse_args(), Counter[str](), LIBS / "bin/python"
    if args.record and Path(sys.prefix).resolve() != LIBS.resolve():
        os.execv(python, [python, *sys.argv])
    for manifest in (path for folder in args.folders for path in sorted(folder.rglob("edits.toml"))):
        with tempfile.TemporaryDirectory(prefix="work") as work:
            root = Path(shutil.copytree(manifest.parent, Path(work, "project")))
            if (root / "make_data.py").exists():
                subprocess.run([python, "make_data.py"], cwd=root, check=True)
                (root / "make_data.py").unlink()
            (root / "edits.toml").unlink()
            (root / "pyproject.toml").touch()
            total += (record if args.record else score)(root, manifest, args)
    print(f"recorded, with {total['faults']} faults" if args.record else summary(args.tool, total))
    return int(bool(total["faults"] or total["false"]) or 100 * total["found"] < args.need * total["edits"])


if __name__ == "__main__":
    sys.exit(main())
