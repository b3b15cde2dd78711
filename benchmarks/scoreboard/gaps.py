"""List the names of a project for which a type checker names a class and livetype does not.

Nothing is run, so any project will do. The peers may be wrong: read the list before mending from it.
"""

from __future__ import annotations

import argparse
import ast
import os
import random
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from client import LIBS, Client
from score import headline, named_classes

NO_CLASSES = {
    "object",
    "None",
    "NoneType",
    "Never",
    "NoReturn",
    "Divergent",
    "Self",
    "Todo",
    "TypeVar",
    "ParamSpec",
    "TypeVarTuple",
}
# What the peers print for a function, a module or a type form, none of which is an instance.
NO_INSTANCE = re.compile(
    r"(\(\w+\) )?(async )?(def|class|bound method|Overload)\b|<|\((function|class|module|type)\)"
)


@dataclass(frozen=True)
class Name:
    file: Path  # Relative to the project.
    line: int
    offset: int
    text: str


def names_in(source: str, file: Path) -> Iterator[Name]:
    """Variables where they are bound or read for a member, parameters, and attributes that are not called."""
    tree, lines = ast.parse(source), source.split("\n")
    starts = [0, *(match.end() for match in re.finditer("\n", source))]
    skipped = {id(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        for annotation in filter(None, (getattr(node, key, None) for key in ("annotation", "returns"))):
            skipped |= set(map(id, ast.walk(annotation)))
    owners = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    for node in ast.walk(tree):
        if id(node) in skipped:
            continue
        if isinstance(node, ast.Name) and (isinstance(node.ctx, ast.Store) or id(node) in owners):
            text, line, column = node.id, node.lineno, node.col_offset
        elif isinstance(node, ast.arg):
            text, line, column = node.arg, node.lineno, node.col_offset
        elif isinstance(node, ast.Attribute) and node.end_lineno and node.end_col_offset:
            text, line, column = node.attr, node.end_lineno, node.end_col_offset - len(node.attr.encode())
        else:
            continue
        if text not in ("self", "cls", "_"):
            yield Name(file, line, starts[line - 1] + len(lines[line - 1].encode()[:column].decode()), text)


def sample(root: Path, files: int, each: int, salt: str) -> dict[Path, list[Name]]:
    chance, found = random.Random(salt), {}
    paths = sorted(path.relative_to(root) for path in root.rglob("*.py"))
    chance.shuffle(paths)
    for path in paths:
        try:
            names = list(names_in((root / path).read_text("utf-8"), path))
        except (SyntaxError, UnicodeError):
            continue
        if len(names) >= each and "migrations" not in path.parts:
            found[path] = sorted(chance.sample(names, each), key=lambda name: name.offset)
        if len(found) == files:
            break
    return found


def hovers(server: str, root: Path, names: dict[Path, list[Name]], environment: Path) -> dict[Name, str]:
    path = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
    found = {}
    with Client(server, root, {"VIRTUAL_ENV": str(environment), "PATH": path}) as client:
        for file, listed in names.items():
            uri = client.open(root / file, (root / file).read_text("utf-8"))
            if server == "livetype":
                client.diagnostics(uri)  # Its libraries have loaded by then.
            found |= {name: client.hover(uri, name.offset) for name in listed}
            client.close(uri)
    return found


def type_variables(root: Path) -> set[str]:
    """The project's own. Shown bare, one says no more than Unknown does."""
    found = set()
    for path in root.rglob("*.py"):
        text = path.read_text("utf-8", "replace")
        found |= set(re.findall(r"TypeVar\(\s*['\"]_*(\w+)", text))
        for listed in re.findall(r"(?:def|class) \w+\[(.*?)\][(:]", text):
            found |= set(re.findall(r"(?:^|, )_*(\w+)", listed))
    return found


def classes_in(hover: str, name: Name, variables: set[str]) -> set[str]:
    """Of a long union, its first option stands for all."""
    text = headline(hover)
    first = re.sub(r"\[.*", "", text, flags=re.DOTALL).split(" | ")[0]
    return (
        (named_classes(hover, name.text) or named_classes(first, name.text))
        - NO_CLASSES
        - variables
        - {name.text}
    )


def compare(project: Path, args: argparse.Namespace) -> tuple[int, int]:
    """How many names are gaps, and how many were asked about."""
    with tempfile.TemporaryDirectory(prefix="work") as folder:
        root = Path(folder, project.name)  # The client writes settings there.
        shutil.copytree(project, root, ignore=shutil.ignore_patterns(".*", "node_modules"))
        names, variables = sample(root, args.files, args.names, args.salt), type_variables(root)
        peers = {peer: hovers(peer, root, names, args.environment) for peer in args.peers.split(",")}
        ours = hovers("livetype", root, names, args.environment)
    gaps = named = 0
    for name, hover in ours.items():
        said = {
            peer: " ".join(headline(answers[name]).split())
            for peer, answers in peers.items()
            if classes_in(answers[name], name, variables) and not NO_INSTANCE.match(headline(answers[name]))
        }
        named += bool(said)
        text = headline(hover)
        is_callable = NO_INSTANCE.match(text) or "->" in text
        if not said or is_callable:
            continue
        mine = classes_in(hover, name, variables)
        agreed = set.intersection(*(classes_in(answers[name], name, variables) for answers in peers.values()))
        gaps += not mine
        if not mine or (args.differences and agreed and not agreed & mine):
            code = (project / name.file).read_text("utf-8").split("\n")[name.line - 1].strip()
            theirs = "; ".join(f"{peer} {answer[:70]!r}" for peer, answer in said.items())
            kind = "differs" if mine else "gap"
            print(f"  {kind}: {name.file}:{name.line}: {code[:90]} -> {text[:60] or name.text!r}; {theirs}")
    print(f"{project.name}: {gaps} of {len(ours)} names; a peer names a class for {named}", flush=True)
    return gaps, len(ours)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path, help="folders")
    parser.add_argument("--environment", type=Path, default=LIBS, help="the one that has their libraries")
    parser.add_argument("--peers", default="ty,zuban", help="comma-separated names")
    parser.add_argument("--files", type=int, default=12, help="how many files of each project")
    parser.add_argument("--names", type=int, default=25, help="how many names of each file")
    parser.add_argument("--salt", default="", help="draws another sample")
    parser.add_argument(
        "--differences",
        action="store_true",
        help="also list where all peers name a class that livetype does not",
    )
    parser.add_argument(
        "--need", type=float, default=100, help="fail unless the gaps are under this percentage"
    )
    args = parser.parse_args()
    args.environment = args.environment.absolute()
    gaps, asked = map(sum, zip(*(compare(each.resolve(), args) for each in args.projects), strict=True))
    share = 100 * gaps / max(asked, 1)
    print(f"gaps {share:.1f}% ({gaps}/{asked})")
    return int(share >= args.need)


if __name__ == "__main__":
    sys.exit(main())
