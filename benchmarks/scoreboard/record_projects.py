"""Run real projects, and record the truth that score_projects.py checks.

    record_projects.py MANIFEST.toml [NAME...]

Run it with the library venv's Python. README.md describes the manifest. It forks, so it needs POSIX.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import itertools
import json
import os
import random
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
import traceback
import warnings
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from client import HOME
from probes import Probes, watch
from record import refuse_network

SALT = os.environ.get("SALT", "")
FILES = 6
TRIALS = {"members": 36, "variables": 36, "columns": 24}
MISTAKES, MISTAKE_TRIES = 6, 20
SIZED = re.compile(r"Linear|Conv\dd|BatchNorm\dd|LayerNorm|view|reshape")
RESHAPING = {"transpose", "permute", "unsqueeze", "squeeze", "view", "reshape", "flatten", "float", "long"}
DRIVER = "drive.py"
Change = tuple[str, int, int, str]  # A file, a span, and the text to put there.


def unpack(spec: dict[str, Any], root: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder, "all")
        if "git" in spec:
            top.mkdir()
            copy = Path(os.environ["GIT_COPIES"], spec["git"].replace("/", "+"), "repo")
            git = ["git", "--git-dir", str(copy), "--work-tree", str(top)]
            env = {**os.environ, "GIT_INDEX_FILE": f"{folder}/index"}
            subprocess.run([*git, "read-tree", spec.get("commit", "HEAD")], env=env, check=True)
            # A copy may lack its largest files, so this may fail in part.
            subprocess.run([*git, "checkout-index", "-a"], env=env, capture_output=True, check=False)
        else:
            source = ["--no-binary", spec["pypi"].split("==")[0]] if spec.get("sdist") else []
            download = [sys.executable, "-m", "pip", "download", "--no-deps", "-d", folder]
            subprocess.run([*download, *source, spec["pypi"]], check=True, capture_output=True)
            (archive,) = Path(folder).iterdir()
            shutil.unpack_archive(archive, top, "zip" if archive.suffix == ".whl" else "tar")
            (top,) = top.iterdir() if spec.get("sdist") else [top]
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(top / spec.get("folder", ""), root)


def apart(folder: Path, job: Callable[[], Any], seconds: int = 600) -> Any:
    """What the job returns in a child process with no network. None if it did not finish."""
    with tempfile.NamedTemporaryFile("r") as result:
        if (child := os.fork()) == 0:
            try:
                os.chdir(folder)
                for stream in (0,) if os.environ.get("SHOW") else (0, 1, 2):
                    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
                sys.addaudithook(refuse_network)
                sys.path[:1] = [str(folder)]
                signal.alarm(seconds)
                Path(result.name).write_text(json.dumps(job()))
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        return json.loads(result.read() or "null")


def run(command: list[str]) -> None:
    """Run a script, or a module after `-m`, as Python would."""
    with contextlib.suppress(SystemExit):
        if command[0] == "-m":
            sys.argv = command[1:]
            runpy.run_module(command[1], run_name="__main__")
        else:
            sys.argv, script = command, os.path.abspath(command[0])
            sys.path.insert(0, os.path.dirname(script))
            main = sys.modules["__main__"] = ModuleType("__main__")
            main.__file__ = script
            SourceFileLoader("__main__", script).exec_module(main)


def as_script(notebook: Path) -> Path:
    """Write the notebook's cells beside it as a script, less its magics and the cells that raise."""
    cells = [
        "".join(c["source"]) for c in json.loads(notebook.read_text())["cells"] if c["cell_type"] == "code"
    ]
    cells = [re.sub(r"(?m)^\s*[%!].*", "", cell) for cell in cells if not cell.startswith("%%")]

    def working() -> list[str]:
        names, kept = {"__name__": "__main__"}, []
        for cell in cells:
            with contextlib.suppress(Exception):
                exec(cell, names)
                kept.append(cell)
        return kept

    while (kept := apart(notebook.parent, working)) != cells:
        cells = kept or []
    script = notebook.with_name("nb_" + re.sub(r"\W+", "_", notebook.stem).lower() + ".py")
    script.write_text("".join(f"# %%\n{cell}\n\n" for cell in cells), encoding="utf-8")
    return script


def larger_sizes(root: Path, file: str) -> Iterator[Change]:
    """Add one to an argument that gives a layer or a view its size."""
    source = (root / file).read_text("utf-8")
    offset = Probes(file, source).offset
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and SIZED.fullmatch(ast.unparse(node.func).rpartition(".")[2]):
            for size in node.args[:2]:
                if not isinstance(size, ast.Starred | ast.UnaryOp | ast.Tuple | ast.List):
                    start = offset(size.lineno, size.col_offset)
                    end = offset(size.end_lineno or 0, size.end_col_offset or 0)
                    yield file, start, end, f"({source[start:end]}) + 1"


def slips(root: Path, file: str) -> Iterator[Change]:
    """Forget a reshape, a cast or a `return`; name the wrong axis; or leave out a call's last argument."""
    source = (root / file).read_text("utf-8")
    offset = Probes(file, source).offset

    def span(node: Any) -> tuple[int, int]:
        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Return) and node.value:
            yield file, *span(node), f"({ast.unparse(node.value)})"
        elif isinstance(node, ast.Call):
            if isinstance(node.func, ast.Attribute) and node.func.attr in RESHAPING:
                yield file, *span(node), f"({ast.unparse(node.func.value)})"
            elif len(node.args) > 1 and ast.unparse(node.func).startswith("self."):
                yield file, span(node.args[-2])[1], span(node.args[-1])[1], ""
            for each in (each for each in node.keywords if each.arg in ("dim", "axis")):
                yield file, *span(each.value), "0" if ast.unparse(each.value) != "0" else "1"


def mistakes_from(root: Path, changes: list[Change], chance: random.Random) -> Iterator[dict[str, Any]]:
    """Try some of the changes, and keep each one after which the driver really raises."""

    def raises_at() -> list[tuple[str, int | None]] | None:
        try:
            run([DRIVER])
        except Exception as error:
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if root in Path(f.filename).parents
            ]
            return [(Path(f.filename).relative_to(root).as_posix(), f.lineno) for f in frames]
        return None

    for file, start, end, text in chance.sample(changes, min(len(changes), MISTAKE_TRIES)):
        original = (root / file).read_text("utf-8")
        lost_lines = original.count("\n", start, end) - text.count("\n")
        if lost_lines or not is_python(changed := original[:start] + text + original[end:]):
            continue
        (root / file).write_text(changed, encoding="utf-8")
        lines = apart(root, raises_at, seconds=120)
        (root / file).write_text(original, encoding="utf-8")
        if lines:
            line = original.count("\n", 0, start) + 1
            yield {"file": file, "text": changed, "lines": [(file, line), *lines]}


def is_python(source: str) -> bool:
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def record(name: str, spec: dict[str, Any], manifest: Path) -> dict[str, Any]:
    root, chance = HOME / "projects" / name, random.Random(SALT + name)
    unpack(spec, root)
    for module in spec.get("preload", ()):
        importlib.import_module(module)
    found = sorted({path for pattern in spec["files"] for path in root.glob(pattern)})
    found = [as_script(path) if path.suffix == ".ipynb" else path for path in found]
    files = [path.relative_to(root).as_posix() for path in found]
    if "driver" in spec:
        shutil.copyfile(manifest.parent / spec["driver"], root / DRIVER)
    if "before" in spec:
        apart(root, lambda: run(spec["before"]))
    command = spec.get("run", [DRIVER] if "driver" in spec else None)

    def observe(command: list[str]) -> list[dict[str, Any]]:
        reached = watch(root, set(files))
        run(command)
        return reached()

    runs = [(root, command)] if command else [(path.parent, [path.name]) for path in found]
    sites = [site for folder, each in runs for site in apart(folder, lambda c=each: observe(c)) or ()]
    usable = [site for site in sites if not site.get("skip")]
    busy = [file for file in files if sum(site["file"] == file for site in usable) >= 10]
    chosen = sorted(chance.sample(busy, min(FILES, len(busy))))
    trials = []
    for kind, count in TRIALS.items():
        among = [site for site in usable if site["kind"] == kind and site["file"] in chosen]
        if kind == "variables" and "driver" in spec:
            among = [site for site in among if site["tensors"]]
        trials += chance.sample(among, min(count, len(among)))
    mistakes = []
    for kind, changes in (
        {"size mistakes": larger_sizes, "slips": slips}.items() if spec.get("mistakes") else ()
    ):
        found = mistakes_from(root, [each for file in chosen for each in changes(root, file)], chance)
        mistakes += [{**each, "kind": kind} for each in itertools.islice(found, MISTAKES)]
    return {
        "root": str(root),
        "trials": trials,
        "ran": {file: [site["offset"] for site in sites if site["file"] == file] for file in chosen},
        "mistakes": mistakes,
    }


def main(manifest: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    for name, spec in tomllib.loads(manifest.read_text()).items():
        out = HOME / "truth" / f"{name}.json"
        if name in names or not (names or out.exists()):
            if "git" in spec and "GIT_COPIES" not in os.environ:
                print(f"{name}: skipped, since GIT_COPIES is not set")
                continue
            if os.fork() == 0:  # So that one project's libraries are not loaded under the next.
                truth = record(name, spec, manifest.resolve())
                out.parent.mkdir(exist_ok=True)
                out.write_text(json.dumps(truth))
                print(f"{name}: {len(truth['trials'])} trials, {len(truth['mistakes'])} mistakes", flush=True)
                os._exit(0)
            os.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
