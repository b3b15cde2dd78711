"""Run programs and record what their values really were: the truth that score.py checks.

    record.py programs FOLDER OUT.json
    record.py docs LIBRARY OUT.json [COUNT [SALT]]

`programs` does nothing if OUT.json already holds just those programs.
`docs` takes its programs from the examples in the installed library's own docstrings.
Run it with the library venv's Python. It forks, so it needs a POSIX system.
"""

from __future__ import annotations

import ast
import builtins
import doctest
import hashlib
import importlib
import inspect
import json
import os
import re
import resource
import runpy
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", MPLBACKEND="Agg", AWS_EC2_METADATA_DISABLED="true")

# Names that docstring examples use without importing them.
USUAL_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "tf": "import tensorflow as tf",
    "nx": "import networkx as nx",
    "xr": "import xarray as xr",
    "jnp": "import jax.numpy as jnp",
    "nn": "from torch import nn",
    "F": "import torch.nn.functional as F",
    **{name: f"import {name}" for name in ("torch", "keras", "jax", "scipy", "shapely")},
}
REACHES_OUTSIDE = re.compile(
    r"://|fetch_|download|hub|datasets\.\w+\.load|scipy\.datasets|imagenet|distribut(e|ed)\b|"
    r"cluster_resolver|service|profiler|rpc|clipboard|/tmp|preview|get_file|debugging\.exp|"
    r"summary|\.io\.|save|compile\(|multiprocessing|n_jobs|workers"
)
BLOCKED_EVENTS = {"socket.connect", "socket.getaddrinfo", "socket.bind", "os.system"}
MEMORY_CAP = 6 * 2**30
VAGUE_BASES = {"object", "Generic", "ABC", "Protocol"}


def offset_of(source: str, line: int, byte_column: int) -> int:
    lines = source.split("\n")
    before = sum(len(text) + 1 for text in lines[: line - 1])
    return before + len(lines[line - 1].encode()[:byte_column].decode())


class Probes(ast.NodeTransformer):
    """Wraps each attribute's receiver, and follows each assignment, with a recording call."""

    def __init__(self, source: str) -> None:
        self.source = source

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        skipped = node.attr.startswith("_") or ast.unparse(node.value) == "super()"
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and not skipped:
            end = offset_of(self.source, node.end_lineno or 0, node.end_col_offset or 0)
            where = [ast.Constant(end - len(node.attr)), ast.Constant(node.attr)]
            node.value = ast.Call(ast.Name("_probe_member", ast.Load()), [*where, node.value], [])
        return node

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        self.generic_visit(node)
        if isinstance(node.value, ast.Constant):
            return [node]
        probes = [
            f"_probe_variable({offset_of(self.source, n.lineno, n.col_offset)}, {n.id!r}, {n.id})"
            for target in node.targets
            for n in ast.walk(target)
            if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store) and n.id != "_"
        ]
        return [node, *ast.parse("\n".join(probes)).body]

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return node  # Positions inside f-strings are unreliable before Python 3.12.


def tensor_facts(value: Any) -> list[Any] | None:
    """Return [dtype, dims] for an array of one of the five tensor libraries."""
    library = type(value).__module__.split(".")[0]
    if library not in {"numpy", "torch", "tensorflow", "keras", "jax", "jaxlib"}:
        return None
    try:
        dims = [None if size is None else int(size) for size in value.shape]
        return [getattr(value.dtype, "name", str(value.dtype)).removeprefix("torch."), dims]
    except Exception:
        return None


def observe(source: str, expect_failure: bool) -> dict[str, Any]:
    members: dict[int, dict[str, Any]] = {}
    variables: dict[int, dict[str, Any]] = {}

    def probe_member(offset: int, name: str, receiver: Any) -> Any:
        if offset not in members:
            real = [each for each in dir(receiver) if not each.startswith("_")]
            module = receiver.__name__ if inspect.ismodule(receiver) else None
            members[offset] = {"offset": offset, "name": name, "module": module, "real": real}
        return receiver

    def probe_variable(offset: int, name: str, value: Any) -> None:
        if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
            return
        seen = variables.setdefault(offset, {"offset": offset, "name": name, "classes": [], "tensors": []})
        classes = {base.__name__ for base in type(value).__mro__} - VAGUE_BASES
        if "Tracer" in classes:
            classes.add("Array")
        seen["classes"] = sorted(classes.union(seen["classes"]))
        facts = tensor_facts(value)
        if facts and facts[1] and facts not in seen["tensors"]:
            seen["tensors"].append(facts)

    for name, probe in (("_probe_member", probe_member), ("_probe_variable", probe_variable)):
        probe.autograph_info__ = None  # type: ignore[attr-defined]  # Keeps tf.function off it.
        setattr(builtins, name, probe)

    program = Path("program.py").resolve()
    probed = source if expect_failure else ast.unparse(Probes(source).visit(ast.parse(source)))
    program.write_text(probed, encoding="utf-8")
    try:
        runpy.run_path(str(program), run_name="__main__")
    except Exception as error:
        if not expect_failure:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        return {"fails_at": [frame.lineno for frame in frames if frame.filename == str(program)]}
    if expect_failure:
        raise AssertionError("the program was expected to fail")
    return {"members": list(members.values()), "variables": list(variables.values())}


def refuse_network(event: str, _: object) -> None:
    if event in BLOCKED_EVENTS:
        raise PermissionError(event)


def run_apart(source: str, seconds: int, expect_failure: bool = False) -> dict[str, Any] | None:
    """Observe a program in a child process and an empty folder. None if it did not finish."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        if (child := os.fork()) == 0:
            try:
                os.chdir(folder)
                for stream in (0, 1, 2):
                    os.dup2(os.open(os.devnull, os.O_RDWR), stream)
                sys.addaudithook(refuse_network)
                sys.argv = ["program.py"]
                resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
                signal.alarm(seconds)
                result.write_text(json.dumps(observe(source, expect_failure)))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        return {"source": source, **json.loads(result.read_text())} if result.exists() else None


def docstrings(library: str) -> Iterator[tuple[str, str]]:
    """Yield (name, docstring) for the library's source files, without importing them."""
    root = Path(inspect.getfile(importlib.import_module(library))).parent
    for path in sorted(root.rglob("*.py")):
        text = path.read_text(encoding="utf-8", errors="replace")
        if ">>>" in text and "test" not in str(path.relative_to(root)):
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.FunctionDef | ast.ClassDef) and (doc := ast.get_docstring(node)):
                    yield f"{library}.{path.stem}.{node.name}", doc


def example_program(doc: str) -> str | None:
    try:
        body = "".join(example.source for example in doctest.DocTestParser().get_examples(doc))
        nodes = list(ast.walk(ast.parse(body)))
    except (ValueError, SyntaxError):
        return None
    calls = [n for n in nodes if isinstance(n, ast.Assign) and isinstance(n.value, ast.Call)]
    if len(calls) < 2 or body.count("\n") > 40 or REACHES_OUTSIDE.search(body):
        return None
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    free = {node.id for node in names} - bound
    return "".join(f"{line}\n" for name, line in USUAL_IMPORTS.items() if name in free) + body


def record_docs(library: str, count: int, salt: str) -> dict[str, Any]:
    programs = {name: text for name, doc in docstrings(library) if (text := example_program(doc))}
    truth: dict[str, Any] = {}
    for name in sorted(programs, key=lambda n: hashlib.sha256((salt + n).encode()).digest()):
        if seen := run_apart(programs[name], seconds=20):
            truth[name] = seen
        if len(truth) == count:
            break
    return truth


def record_programs(folder: Path) -> dict[str, Any]:
    truth = {}
    for path in sorted(folder.glob("*.py")):
        source = path.read_text(encoding="utf-8")
        if seen := run_apart(source, seconds=180, expect_failure=folder.name in ("bugs", "mistakes")):
            truth[path.stem] = seen
        else:
            print(f"{path.name} did not run as expected", file=sys.stderr)
    return truth


def is_recorded(folder: Path, out: Path) -> bool:
    """By content, since a checkout gives every file a new date."""
    recorded = json.loads(out.read_text()) if out.exists() else {}
    sources = {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.py")}
    return sources == {name: truth["source"] for name, truth in recorded.items()}


def main(kind: str, subject: str, out: str, count: str = "25", salt: str = "") -> None:
    if kind == "programs" and is_recorded(Path(subject), Path(out)):
        return
    warnings.simplefilter("ignore")
    truth = record_docs(subject, int(count), salt) if kind == "docs" else record_programs(Path(subject))
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    Path(out).write_text(json.dumps(truth))
    print(f"{Path(out).name}: {len(truth)} programs")


if __name__ == "__main__":
    main(*sys.argv[1:])
