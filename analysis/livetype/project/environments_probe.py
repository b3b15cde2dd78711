"""Learn an interpreter's version and search paths, without running anything that is installed in it.

It is asked once, and the reply is kept on disk. After that, looking again costs a few `stat` calls.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from livetype.live import cache
from livetype.live.distributions import is_install_folder
from livetype.live.environment import Environment
from livetype.project.environments_managers import prefix_of
from livetype.project.folders import Stamp, stamp_of

OLDEST_VERSION = (3, 9)
# A cold disk or a version manager's shim can take seconds; a program that is not Python, for ever.
_PROBE_SECONDS = 15
# `site` works out the prefix and the folders, but is kept from reading `.pth` files or customising.
_PROBE = """
import json, site, sys
stdlib, folders = list(sys.path), []
site.addsitedir = lambda folder, *rest, **more: folders.append(folder)
site.execsitecustomize = site.execusercustomize = lambda: None
if sys.argv[1:]:
    sys.executable, sys.prefix = sys.argv[1:]
    sys.exec_prefix = sys.prefix
site.main()
is_isolated = sys.prefix != sys.base_prefix and sys.base_prefix not in site.PREFIXES
own = site.getsitepackages([sys.prefix]) if sys.prefix != sys.base_prefix else []
user = [] if is_isolated else [site.getusersitepackages()]
print(json.dumps({
    "executable": sys.executable, "version": sys.version_info[:3], "platform": sys.platform,
    "prefix": sys.prefix, "base_prefix": sys.base_prefix, "stdlib": stdlib,
    "site": own + user + folders + site.getsitepackages(), "builtin": sys.builtin_module_names,
}))
"""
# The one line of code in a `.pth` file whose meaning is plain. Layered environments use it.
_ADDS_SITE = re.compile(r"""addsitedir\(r?(["'])(.+?)\1\)""")

_described: dict[tuple[Path, Path | None], tuple[Environment, list[Path], list[Stamp]]] = {}


def inspect_interpreter(executable: str | Path, base: Path | None = None) -> Environment | None:
    """None if it is not a Python that we support. The same object until its environment changes.

    With `base`, `executable` is a venv's and is never started: its base interpreter stands in for it.
    """
    path = Path(os.path.abspath(executable))  # Not resolved: a link's own place makes it a venv.
    known, watched, stamps = _described.get((path, base), (None, [], []))
    if known is not None and list(map(stamp_of, watched)) == stamps:
        return known
    if stamp_of(path) is None:
        return None
    identity = [path, path.parent / "pyvenv.cfg", path.parent.parent / "pyvenv.cfg", *filter(None, [base])]
    key = cache.digest(_PROBE, str(path), os.path.realpath(path), str(base), *map(_lasting_stamp, identity))
    reply = _probe(path, base, key)
    if reply is None or tuple(reply["version"]) < OLDEST_VERSION or not os.path.exists(reply["executable"]):
        return None
    prefixes = Path(reply["prefix"]), Path(reply["base_prefix"])
    folders = list(map(Path, reply["site"]))
    site_paths = _site_paths(folders, prefixes)
    executable = Path(reply["executable"])
    watched = [*identity, executable, *folders, *filter(is_install_folder, site_paths)]
    stamps = list(map(stamp_of, watched))
    interpreter = Environment(
        executable=executable,
        version=tuple(reply["version"]),
        platform=reply["platform"],
        prefix=prefixes[0],
        base_prefix=prefixes[1],
        stdlib_paths=tuple(Path(each) for each in reply["stdlib"] if os.path.exists(each)),
        site_paths=site_paths,
        builtin_modules=frozenset(reply["builtin"]),
        fingerprint=cache.digest(reply, _lasting_stamp(base or executable), list(map(_contents, site_paths))),
        base_executable=base,
    )
    interpreter = known if known is not None and known == interpreter else interpreter
    _described[path, base] = (interpreter, watched, stamps)
    return interpreter


def _lasting_stamp(path: Path) -> tuple[int, int] | None:
    """For keys on disk. It leaves out the inode, which may differ in each container made from one image."""
    stamp = stamp_of(path)
    return stamp and stamp[:2]


@functools.lru_cache(64)
def _probe(path: Path, base: Path | None, key: str) -> dict[str, Any] | None:
    saved = cache.default_cache_folder() / cache.INTERPRETERS / key / "probe.json"
    with contextlib.suppress(OSError, ValueError):
        return _checked(saved.read_bytes())
    import subprocess  # Not needed on a second start.

    try:
        output = subprocess.run(
            [base or path, "-I", "-S", "-B", "-c", _PROBE, *((path, prefix_of(path)) if base else ())],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            cwd=(base or path).parent,
            timeout=_PROBE_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
        reply = _checked(output)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    if Path(reply["executable"]) == path:  # A shim may stand for another interpreter next time.
        with contextlib.suppress(OSError):
            cache.write(saved, output)
    return reply


def _checked(output: bytes) -> dict[str, Any]:
    reply = json.loads(output)
    if not isinstance(reply, dict) or not {"executable", "version", "site", "builtin"} <= reply.keys():
        raise ValueError("Not the reply to a probe")
    return reply


def _site_paths(folders: Iterable[Path], prefixes: tuple[Path, Path]) -> tuple[Path, ...]:
    found: dict[Path, None] = {}
    read: set[Path] = set()

    def add_site(folder: Path) -> None:
        if folder in read or not folder.is_dir():
            return
        read.add(folder)
        if folder not in prefixes:  # On Windows `site` lists these too, but installers put no package there.
            found[folder] = None
        for line in _pth_lines(folder):
            if line.startswith(("import ", "import\t")):
                for _, other in _ADDS_SITE.findall(line):
                    add_site(Path(os.path.normpath(folder / other)))
            elif line.strip() and not line.startswith("#"):
                added = os.path.normpath(folder / line.rstrip())
                if os.path.exists(added):
                    found.setdefault(Path(added))

    for folder in folders:
        add_site(folder)
    return tuple(found)


def _pth_lines(folder: Path) -> list[str]:
    lines = []
    for file in sorted(folder.glob("[!.]*.pth")):
        with contextlib.suppress(OSError):
            lines += file.read_text("utf-8-sig", "surrogateescape").splitlines()
    return lines


def _contents(folder: Path) -> object:
    """What is installed in a folder. A source folder's contents are the project's concern."""
    if not is_install_folder(folder):
        return str(folder)
    try:
        names = sorted(name for name in os.listdir(folder) if name != "__pycache__")
    except OSError:
        return None
    # A package's folder changes when bytecode is written. Its metadata changes only on an install.
    return str(folder), [(name, "." in name and _lasting_stamp(folder / name)) for name in names]
