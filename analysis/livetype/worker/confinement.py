"""Put the guards in force, and only then open the way to the user's installed packages."""

from __future__ import annotations

import contextlib
import importlib.machinery
import importlib.util
import os
import site
import sys
from collections.abc import Mapping
from typing import Any

from livetype.worker.guards import audit, imports
from livetype.worker.guards.paths import AllowedPaths


def confine(settings: Mapping[str, Any]) -> dict[str, str]:
    """Returns the guards that are in force, each with a word on its reach."""
    wanted, private = settings["guards"], settings["workspace"]
    writable_paths = [os.getcwd(), os.devnull, *filter(None, [settings["bytecode"]])]
    writable = AllowedPaths(writable_paths)
    readable = AllowedPaths([*settings["libraries"], *settings["system"], *writable_paths], private)
    in_force: dict[str, str] = {}
    if sys.platform == "linux":
        in_force.update(_ask_kernel(wanted, readable, writable))
    checks: dict[str, audit.Check] = {}
    if "imports" in wanted:
        checks.update(imports.install(AllowedPaths(settings["libraries"], private)))
        in_force["imports"] = "workspace code is not imported"
    if "audit" in wanted:
        checks.update(audit.checks(readable, writable))
        audit.close_unaudited_routes()
        in_force["audit"] = "files, network and programs, for Python code"
    audit.install(checks)
    return in_force


def _ask_kernel(wanted: list[str], readable: AllowedPaths, writable: AllowedPaths) -> dict[str, str]:
    try:
        from livetype.worker.guards import kernel
    except ImportError:  # This interpreter was built without ctypes.
        return {}
    in_force = {}
    # An old kernel or a container may lack any of these. The server reports what is missing.
    with contextlib.suppress(OSError):
        kernel.die_with_parent()
    if "seccomp" in wanted:
        with contextlib.suppress(OSError):
            kernel.forbid_sockets()
            in_force["seccomp"] = "sockets, for compiled code too"
    if "landlock" in wanted:
        with contextlib.suppress(OSError):
            version = kernel.restrict_files(readable, writable)
            gap = "" if version >= kernel.TRUNCATE_VERSION else ", except truncating a file"
            in_force["landlock"] = f"files and programs, for compiled code too{gap} (ABI {version})"
    return in_force


class _ListedPackages:
    """Finds the workspace packages that the user lets us import, and nothing beside them."""

    def __init__(self, paths: Mapping[str, str]) -> None:
        self._paths = paths

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        location = self._paths.get(name)
        if location is None:
            return None
        source = os.path.join(location, "__init__.py") if os.path.isdir(location) else location
        if os.path.exists(source):
            return importlib.util.spec_from_file_location(name, source)
        namespace = importlib.machinery.ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations = [location]
        return namespace


def open_environment(settings: Mapping[str, Any]) -> None:
    """Do what `python -S` left out. A `.pth` file can run code, so this comes after `confine`."""
    program = sys.executable
    if settings["venv"]:
        sys.executable = settings["venv"][0]  # `site` looks for pyvenv.cfg from there.
    site.main()
    sys.executable = program
    for folder in settings["site_paths"]:
        if folder not in sys.path:
            site.addsitedir(folder)
    sys.meta_path.insert(0, _ListedPackages(settings["listed_packages"]))
