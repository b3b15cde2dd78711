"""Whether a library's own code may give an object a member. It errs towards yes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from livetype.program.program import Program
from livetype.project.sources import Source

STANDARD = "*"  # As a package: all of the standard library.
_SKIPPED_FOLDERS = ("__pycache__", "tests", "include")


def may_give(
    program: Program, packages: Iterable[str], name: str, importer: Source, *, hosts: Iterable[str] = ()
) -> bool:
    """Whether one of them defines, stores or quotes the name. Parsing it all would take minutes.

    With `hosts`, only a file that names one of those packages counts.
    """
    word = re.escape(name).encode()
    pattern = rb"\b%b(?:[\"']|\s*(?::[^=\n]+)?=(?!=)|: )|(?:def|class) %b\b" % (word, word)
    if named := "|".join(sorted(hosts)).encode():
        pattern = rb"(?s:\A(?=.*(?:%b)).*?)(?:%b)" % (named, pattern)
    return _any_holds(program, packages, name, re.compile(pattern), importer)


def may_store(program: Program, packages: Iterable[str], name: str, importer: Source) -> bool:
    """Whether one of them may put the name on an object from outside its class."""
    word = re.escape(name).encode()
    quoted = rb"[\"']%b[\"']" % word
    forms = (
        rb"(?<!\bself)\.%b\b(?:[\w., ]*|\s*:[^=\n]+)=(?!=)" % word,
        rb"(?:setattr|__dict__|vars\(|register_|add_)[^)\n]*\s*(?:[\w.]+,\s*)?" + quoted,
        rb"[A-Z] = %b\s*(?:#|\n)" % quoted,  # A constant, which `setattr` may be given.
    )
    return _any_holds(program, packages, name, re.compile(b"|".join(forms)), importer)


def stores_on_its_module(program: Program, module: str, name: str, importer: Source) -> bool:
    """Whether another part of its package assigns the name to the module."""
    word = f"{module.rpartition('.')[2]}.{name}"
    pattern = re.compile(rb"\b%b *=(?!=)" % re.escape(word).encode())
    return _any_holds(program, [module.partition(".")[0]], word, pattern, importer)


def _any_holds(
    program: Program, packages: Iterable[str], name: str, pattern: re.Pattern[bytes], importer: Source
) -> bool:
    def search(package: str) -> bool:
        spec = program.project.find_module("builtins" if package == STANDARD else package, importer)
        if spec is None or spec.origin == "workspace":
            return spec is None
        folders = [spec.stub.parent] if package == STANDARD and spec.stub else spec.folders
        files = dict.fromkeys((*filter(None, (spec.stub, spec.code)), *_files_in(folders)))
        return not files or any(_holds(program, each, name.encode(), pattern) for each in files)

    return any(
        program.library.cached((pattern, each), lambda: search(each), True)  # noqa: B023
        for each in packages
    )


def _files_in(folders: Iterable[Path]) -> Iterator[Path]:
    for folder in folders:
        for parent, inner, names in os.walk(folder):
            inner[:] = sorted(each for each in inner if each not in _SKIPPED_FOLDERS)
            yield from (Path(parent, each) for each in names if each.endswith((".py", ".pyi")))


def _holds(program: Program, path: Path, word: bytes, pattern: re.Pattern[bytes]) -> bool:
    program.deadline.check()
    try:
        text = path.read_bytes()
    except OSError:
        return False
    return word in text and pattern.search(text) is not None
