"""Score real projects after recording each one's own run.

    recorded_scores.py [--scoreboard FOLDER] [-v] TRUTH.json...

Each project is copied, run under `livetype record` as projects.toml says, and scored as score_projects.py
scores it. The recordings go to a temporary folder, so no other score can meet them.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

NO_NETWORK = """
import sys

def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.bind"):
        raise PermissionError(event)

sys.addaudithook(refuse)
"""


def record(python, root, arguments, scratch):
    (scratch / "sitecustomize.py").write_text(NO_NETWORK)
    path = os.pathsep.join(map(str, (scratch, root)))
    command = [*shlex.split(os.environ.get("LIVETYPE", "livetype")), "record", "--", python, *arguments]
    subprocess.run(command, cwd=root, env={**os.environ, "PYTHONPATH": path}, capture_output=True, input=b"")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("truth", nargs="+", type=Path)
    parser.add_argument("--scoreboard", type=Path, default=Path(__file__).with_name("scoreboard"))
    parser.add_argument("-v", "--verbose", action="store_true")
    given = parser.parse_args()
    sys.path.insert(0, str(given.scoreboard))
    from client import LIBS, Client
    from score_projects import COUNTS, SHARES, Project

    specs = tomllib.loads((given.scoreboard / "projects.toml").read_text())
    passed, tried, times = Counter(), Counter(), defaultdict(list)
    for path in given.truth:
        truth = json.loads(path.read_text())
        with tempfile.TemporaryDirectory(prefix="work") as folder:
            root = shutil.copytree(truth["root"], Path(folder, "project"))
            os.environ["XDG_DATA_HOME"] = folder
            record(LIBS / "bin/python", root, specs[path.stem].get("run", ["drive.py"]), Path(folder))
            if not list(Path(folder).glob("livetype/recordings/*/*.jsonl")):
                sys.exit(f"{path.stem} left no recording")
            for faults in Path(folder).glob("livetype/recordings/*/faults.txt"):
                print(f"  recorder faults: {path.stem}: {faults.read_text()}")
            with Client("livetype", root) as client:
                for column, good, said in Project(client, root, truth, times).trials(False, False):
                    tried[column] += 1
                    passed[column] += good
                    if given.verbose and said and not good:
                        print(f"  {column}: {path.stem}/{said}", flush=True)
    cells = [f"{c} {100 * passed[c] / tried[c]:.1f}% ({passed[c]}/{tried[c]})" for c in SHARES if tried[c]]
    cells += [f"{column} {tried[column]}" for column in COUNTS]
    cells += [f"{name} p50 {sorted(spent)[len(spent) // 2]:.0f}" for name, spent in times.items()]
    print(", ".join(cells))


if __name__ == "__main__":
    main()
