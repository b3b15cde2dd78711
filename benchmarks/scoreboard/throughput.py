"""Time `livetype check` beside `ty check` on real packages. README.md defines each column."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from client import HOME, LIBS, PEERS, SERVERS

GROUPS = (("flask", "click", "requests", "rich"), ("large-docutils", "large-networkx", "large-seaborn"))


def timed(command: list[str], root: Path, cache: Path) -> tuple[float, str]:
    env = {**os.environ, "VIRTUAL_ENV": str(LIBS), "XDG_CACHE_HOME": str(cache)}
    began = time.perf_counter()
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, check=False)
    return time.perf_counter() - began, done.stdout


def measure(packages: Iterable[str]) -> dict[str, float]:
    check = [*SERVERS["livetype"][:-1], "check", "--format", "github"]
    seconds = dict.fromkeys(("ty", "first", "again", "one edit"), 0.0)
    errors = 0
    for package in packages:
        with tempfile.TemporaryDirectory(prefix="work") as folder:
            root, cache = Path(folder, "project"), Path(folder, "cache")
            project = HOME / "projects" / package
            installed = next(LIBS.glob("lib/python*/site-packages")) / package
            source, target = (project, root) if project.exists() else (installed, root / package)
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
            (root / "pyproject.toml").touch()
            seconds["ty"] += min(timed([str(PEERS / "ty"), "check"], root, cache)[0] for _ in range(2))
            spent, output = timed(check, root, cache)
            seconds["first"] += spent
            errors += sum("::error" in line and "missing-import" not in line for line in output.splitlines())
            seconds["again"] += timed(check, root, cache)[0]
            files = sorted(root.rglob("*.py"), key=lambda path: path.stat().st_size)
            with files[len(files) // 2].open("a") as middling:
                middling.write("\n\ndef added(text):\n    return str(text).upper()\n")
            seconds["one edit"] += timed(check, root, cache)[0]
    ratios = {name: spent / seconds["ty"] for name, spent in seconds.items() if name != "ty"}
    return {"ty seconds": seconds["ty"], **ratios, "errors": errors}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=GROUPS[0])
    parser.add_argument("--need", default="", help="such as 'first=10,again=1,errors=0'")
    args = parser.parse_args()
    figures = measure(args.packages)
    print(", ".join(f"{name} {value:.1f}" for name, value in figures.items()))
    needs = (need.split("=") for need in args.need.split(",") if need)
    return int(any(figures[name] > float(bar) for name, bar in needs))


if __name__ == "__main__":
    sys.exit(main())
