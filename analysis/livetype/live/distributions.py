"""What is installed, read from the installers' metadata. Imports nothing from the environment."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
_RECORDS = (".dist-info", ".egg-info")


def is_install_folder(path: Path) -> bool:
    """Whether installers own `path`, as opposed to a source folder that a `.pth` file points at."""
    return not _INSTALL_FOLDERS.isdisjoint(path.parts)


def records(folders: Iterable[Path]) -> Iterator[Path]:
    """The metadata folder of each distribution."""
    for folder in folders:
        with contextlib.suppress(OSError):
            yield from [folder / name for name in sorted(os.listdir(folder)) if name.endswith(_RECORDS)]


def editable_projects(folders: Iterable[Path]) -> Iterator[Path]:
    """The source folders of editable installs."""
    for record in records(folders):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            origin = json.loads((record / "direct_url.json").read_bytes())
            if origin["dir_info"]["editable"]:
                from urllib.parse import urlsplit
                from urllib.request import url2pathname  # Slow to import, and seldom needed.

                yield Path(url2pathname(urlsplit(origin["url"]).path))


def installed_version(package: str, folders: Iterable[Path]) -> str | None:
    """The version of the distribution that provides a top-level package."""
    for folder in folders:
        found = {record: record.stem.split("-") for record in records([folder])}
        found = {record: parts for record, parts in found.items() if len(parts) > 1}
        for parts in found.values():
            if parts[0].lower() == package.lower():
                return parts[1]
        if (folder / package).is_dir() or any(folder.glob(f"{package}.*")):
            # `name_cpu` is a likelier source of `name` than the rest, whose lists are long.
            for record in sorted(found, key=lambda record: package.lower() not in record.name.lower()):
                if _provides(record, package):
                    return found[record][1]
    return None


def _provides(record: Path, package: str) -> bool:
    name = package.encode()
    with contextlib.suppress(OSError):
        return name in (record / "top_level.txt").read_bytes().split()
    with contextlib.suppress(OSError):
        files = b"\n" + (record / "RECORD").read_bytes()
        return b"\n%s/" % name in files or b"\n%s." % name in files
    return False
