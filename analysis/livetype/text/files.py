"""Read a Python file as Python would, up to a size limit."""

from __future__ import annotations

import re
import tokenize
from pathlib import Path

# Beyond this a file is generated data, and even finding its statements takes seconds.
MAX_SOURCE_SIZE = 16 * 1024 * 1024
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class SourceTooLarge(ValueError):
    """The message is fit to show to the user."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is not analysed: it is larger than {MAX_SOURCE_SIZE >> 20} MB.")
        self.path = path


def read_source(path: Path) -> str:
    """The file's text, with its line breaks as they are and no BOM.

    Raises OSError, SourceTooLarge, or UnicodeError if Python could not decode the file either.
    """
    if path.stat().st_size > MAX_SOURCE_SIZE:
        raise SourceTooLarge(path)
    data = path.read_bytes()
    try:
        # Unlike `readline`, this ends a line at a lone CR too.
        encoding, _ = tokenize.detect_encoding((line[0] for line in _LINE.finditer(data)).__next__)
        return data.decode(encoding)
    except (SyntaxError, LookupError) as error:
        raise UnicodeError(f"{path.name} cannot be decoded: {error}") from error
