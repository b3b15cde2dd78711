"""Ask a Python that is newer than livetype whether a text is valid. It only parses, and runs none of it."""

from __future__ import annotations

import functools
import json
from pathlib import Path

from livetype.syntax.drafts import Draft
from livetype.syntax.parsing import SyntaxProblem

# Starting and parsing take some tens of milliseconds, and the user is typing.
_SECONDS = 5
_PARSE = """
import _ast, sys
try:
    compile(sys.stdin.buffer.read().decode(), "<text>", "exec", _ast.PyCF_ONLY_AST)
except SyntaxError as error:
    import json
    print(json.dumps([error.msg, error.lineno, error.offset, error.end_lineno, error.end_offset]))
"""


@functools.lru_cache(8)
def first_syntax_error(executable: Path, text: str) -> SyntaxProblem | None:
    """None, too, if the interpreter gives no verdict."""
    import subprocess

    draft = Draft(text, int(text.startswith("\ufeff")), len(text))
    try:
        verdict = subprocess.run(
            [executable, "-I", "-S", "-B", "-c", _PARSE],
            input=draft.code.encode(),
            capture_output=True,
            cwd=executable.parent,
            timeout=_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
        message, line, column, end_line, end_column = json.loads(verdict)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return draft.problem(SyntaxError(message, ("", line, column, "", end_line, end_column)))
