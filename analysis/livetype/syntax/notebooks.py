"""Turn a notebook's cells into one Python text. An offset within a cell keeps its meaning.

IPython's own syntax is overwritten with Python of the same length. What a cell needs besides goes
in a header before it, which belongs to no cell.
"""

from __future__ import annotations

import os.path
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath

# `_`, IPython's last result, is a value of which nothing is known.
_PRELUDE = "_ = get_ipython().user_ns['_']\n"
# After a magic that defines names of its own choosing, no name is certainly undefined.
_ANY_NAMES = "from __notebook__ import *\n"
# After one that changes the working folder, a relative path may name another file.
_NEW_FOLDER = "_.chdir\n"
_MOVING_MAGICS = frozenset({"cd", "pushd", "popd"})
_DEFINING_MAGICS = frozenset({"run", "pylab", "store", "load", "load_ext", "R", "Rpull", "sql", "aimport"})
_PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "debug", "px", "memit"})
_QUIET_CELL_MAGICS = frozenset({"html", "HTML", "javascript", "js", "latex", "markdown", "svg", "writefile"})
# Cells are masked again only when they change; this covers the largest notebooks.
_CACHED_CELLS = 2048

_REST = r"(?:\\\r?\n|[^\r\n])*"  # Of a line, with its continuations.
_CELL_MAGIC = re.compile(r"\s*%%(\w+)([^\r\n]*)")
_AUTOMAGIC = re.compile(
    r"\s*(?:(?:pip|conda|mamba|uv|cd|ls|cat|mkdir|rm|cp|mv|env|run|timeit|matplotlib|load_ext)"
    r"[ \t]+(?![=(\[,#]|[-+*/%@<>!|&^]*[ =]|(?:if|and|or|in|is|not)\b)[^\r\n]*"
    r"|cd|ls|pwd|env|who|whos|history)\s*"
)
_IPYTHON_LINE = re.compile(
    rf"""[ \t]*(?:
        (?P<timer>%time[ \t]+)(?!(?:for|while|with|if|try|async)\b|[!%])
      | (?P<command>[%!?]{_REST})
      | (?P<help>[\w.*%\[\]'"]+\?\??)(?=[ \t]*(?:[\r\n]|\Z))
      | [\w.,()\[\] \t]+=[ \t]*(?P<captured>[%!]{_REST})
    )""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""\#[^\r\n]*
      | '''(?:\\.|[^\\])*?(?:'''|\Z) | \"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z)
      | '(?:\\.|[^\\'\r\n])*'? | "(?:\\.|[^\\"\r\n])*"?
      | \\\r?\n | (?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<newline>\r\n?|\n)""",
    re.VERBOSE | re.DOTALL,
)
_INDENTED = re.compile(r"(?:[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n))*[ \t]+[^\s#]")


def join_cells(cells: Iterable[str]) -> tuple[str, list[int]]:
    """The whole text, and the offset at which each cell starts in it."""
    pieces, starts, length = [_PRELUDE], [], len(_PRELUDE)
    for cell in cells:
        header, code = _as_python(cell)
        pieces += (header, code, "\n\n")  # The blank line ends a trailing backslash.
        starts.append(length + len(header))
        length += len(header) + len(code) + 2
    return "".join(pieces), starts


def is_notebook_file(path: str | PurePath) -> bool:
    return os.path.splitext(path)[1].lower() == ".ipynb"


def read_cells(notebook: str) -> list[tuple[int, str]]:
    """The Python cells of an .ipynb file, each with its number from 1. Raises ValueError on a bad file."""
    import json

    try:
        content = json.loads(notebook)
        metadata = content.get("metadata", {})
        language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get(
            "language", "python"
        )
        if not language.lower().startswith("python"):
            return []
        numbered = enumerate(content["cells"], start=1)
        return [(number, "".join(cell["source"])) for number, cell in numbered if cell["cell_type"] == "code"]
    except (AttributeError, KeyError, TypeError, RecursionError, json.JSONDecodeError) as error:
        raise ValueError(f"not a notebook in nbformat 4 ({error})") from error


@lru_cache(_CACHED_CELLS)
def _as_python(cell: str) -> tuple[str, str]:
    """A header, and code of the cell's own length."""
    if _AUTOMAGIC.fullmatch(cell):
        return _header_for(cell), _blank(cell)
    header = ""
    if magic := _CELL_MAGIC.match(cell):
        name, arguments = magic.groups()
        if name not in _PYTHON_CELL_MAGICS:
            is_quiet = name in _QUIET_CELL_MAGICS or (name in ("bash", "sh") and not arguments.strip())
            return "" if is_quiet else _ANY_NAMES, _blank(cell)
        if name == "capture":
            header = "".join(f"{word} = _\n" for word in arguments.split() if word.isidentifier())
        elif name == "timeit" and arguments.strip():  # Its line may hold set-up code.
            header = _ANY_NAMES
        cell = _blank(magic.group()) + cell[magic.end() :]
    needed, code = _mask_lines(cell)
    # IPython accepts a cell that is indented as a whole.
    return header + needed + ("if True:\n" if _INDENTED.match(code) else ""), code


def _mask_lines(cell: str) -> tuple[str, str]:
    header, copied = "", 0
    pieces: list[str] = []
    position: int | None = 0
    while position is not None:
        if (line := _IPYTHON_LINE.match(cell, position)) and (kind := line.lastgroup):
            start, position = line.span(kind)
            if kind == "timer":
                masked = "0;".ljust(position - start)
            else:
                masked = ("_" if kind == "captured" else "0") + _blank(cell[start + 1 : position])
            needed = _header_for(line.group(kind))
            header += needed * (needed not in header)
            pieces += (cell[copied:start], masked)
            copied = position
        position = _next_logical_line(cell, position)
    return header, "".join(pieces) + cell[copied:]


def _next_logical_line(cell: str, position: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(cell, position):
        if token.lastgroup == "newline" and depth <= 0:
            return token.end()
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
    return None


def _header_for(command: str) -> str:
    magic = re.match(r"\s*%?(\w+)(?!\w| autoreload| tensorboard)", command)
    if magic and magic.group(1) in _MOVING_MAGICS:
        return _NEW_FOLDER
    return _ANY_NAMES if magic and magic.group(1) in _DEFINING_MAGICS else ""


def _blank(text: str) -> str:
    """A comment, where an editor is offered no completions."""
    return re.sub(r"[^\r\n]", "#", text)
