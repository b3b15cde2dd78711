"""Which files the worker may read, write and run. The guards enforce it; this only decides."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator


@functools.lru_cache(4096)
def _real_folder(folder: str) -> str:
    return os.path.realpath(folder)


def real(path: str) -> str:
    """`path` with links resolved. Folders are remembered, since a framework opens thousands of files."""
    folder, name = os.path.split(path)
    if not os.path.isabs(path) or name in ("", ".", "..") or os.path.islink(path):
        return os.path.normcase(os.path.realpath(path))
    return os.path.normcase(os.path.join(_real_folder(folder), name))


def _as_prefix(path: str) -> str:
    return path.rstrip(os.sep) + os.sep


class AllowedPaths:
    """Folders and files that are in, less those that are out. The most specific one decides.

    So an environment inside the workspace is in, and a workspace inside `/usr/share` is out.
    """

    def __init__(self, inside: Iterable[str], outside: Iterable[str] = ()) -> None:
        verdicts = {_as_prefix(real(path)): False for path in outside}
        verdicts.update({_as_prefix(real(path)): True for path in inside})
        self._verdicts = sorted(verdicts.items(), key=lambda item: -len(item[0]))

    def verdict(self, path: str) -> bool | None:
        """True if in, False if out, and None if nothing covers it."""
        prefix = _as_prefix(real(path))
        return next((verdict for place, verdict in self._verdicts if prefix.startswith(place)), None)

    def __contains__(self, path: str) -> bool:
        return self.verdict(path) is True

    def trees(self) -> Iterator[tuple[str, bool]]:
        """Paths that cover what is in, and whether all beneath each is in.

        The kernel cannot subtract, so a folder with a hole in it is given entry by entry.
        """
        holes = [place for place, verdict in self._verdicts if not verdict]
        pending = [place for place, verdict in self._verdicts if verdict]
        while pending:
            place = pending.pop()
            is_whole = not any(hole.startswith(place) for hole in holes)
            yield place.rstrip(os.sep) or os.sep, is_whole
            if not is_whole and os.path.isdir(place):
                entries = [_as_prefix(entry.path) for entry in os.scandir(place) if not entry.is_symlink()]
                pending += [entry for entry in entries if entry not in holes]
