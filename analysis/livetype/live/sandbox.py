"""What a worker is given: its limits, its environment variables, and the places it may read."""

from __future__ import annotations

import importlib
import os
import sys
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from livetype.live import cache, distributions
from livetype.live.environment import Environment
from livetype.live.system_paths import system_paths, windows_folder
from livetype.worker import libraries
from livetype.worker.rehearsal.support import combined

WORKER_FOLDER = Path(__file__).resolve().parent.parent / "worker"
_WORKER_CODE = (WORKER_FOLDER, WORKER_FOLDER.with_name("algebra"))
GUARDS = ("imports", "audit", "landlock", "seccomp")

# These say where compiled libraries are, or how text is encoded. None of them holds a secret.
_INHERITED = (
    *("LANG", "LC_ALL", "LC_CTYPE", "TZ"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS"),
)
_PRIVATE_FOLDERS = (
    *("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
)
_ONE_THREAD = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    "RAYON_NUM_THREADS",
)
_FIXED = {
    **dict.fromkeys(_ONE_THREAD, "1"),
    **dict.fromkeys(("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"), "-1"),
    **dict.fromkeys(("USER", "LOGNAME", "USERNAME"), "livetype"),
    "QT_QPA_PLATFORM": "offscreen",
    "PYTHONHASHSEED": "0",  # The order of a set must not change an answer from one worker to the next.
}
_PREFIX_PARTS = ("lib", "lib64", "share", "include", "Library", "DLLs", "conda-meta", "ssl")


@dataclass(frozen=True, slots=True)
class Limits:
    call_seconds: float = 0.8  # Of processor time, so that a call falls back within a second.
    load_seconds: float = 120.0  # Of processor time. TensorFlow takes 45 s with no bytecode.
    stall_seconds: float = 20.0  # With no progress at all, which even a network disk makes sooner.
    idle_seconds: float = 30.0  # Longer than a pause for thought.
    idle_loads: float = 15.0  # A worker also stays this many times as long as its libraries took to load.
    call_bytes: int = 1 << 30  # Holds the weights of a large convolutional model.
    total_bytes: int = 6 << 30  # Many times what any framework takes to load.


@dataclass(frozen=True)
class Sandbox:
    interpreter: Environment
    workspace_roots: tuple[Path, ...]
    cache_folder: Path
    rehearsal: bool = True
    rehearse_packages: tuple[str, ...] = ()
    import_packages: tuple[str, ...] = ()
    limits: Limits = field(default_factory=Limits)
    guards: tuple[str, ...] = GUARDS

    @cached_property
    def key(self) -> str:
        """Changes whenever the same question might get another reply."""
        return cache.digest(
            self.interpreter.fingerprint,
            self._policy(),
            self.guards,
            self._chosen_environment,
            [path.read_bytes() for folder in _WORKER_CODE for path in sorted(folder.rglob("*.py"))],
            [_texts(Path(path)) for path in self._listed_packages.values()],
            # The workspace matters only where it hides something that could be imported.
            [root for root in self.workspace_roots if self._hides_installed_code(root)],
        )

    def _hides_installed_code(self, root: Path) -> bool:
        return any(
            root.is_relative_to(path)
            or (path.is_relative_to(root) and not distributions.is_install_folder(path))
            for path in self.interpreter.site_paths
        )

    def _policy(self) -> dict[str, Any]:
        return {
            "rehearsal": self.rehearsal,
            "rehearse_packages": sorted(self.rehearse_packages),
            "import_packages": sorted(self.import_packages),
        }

    @cached_property
    def _chosen_environment(self) -> dict[str, str]:
        """The user's choices for each library, which the worker's private home would hide.

        They are no part of `Support`, so that a start on cached answers need not load every library's.
        """
        names = sorted(each.parent.name for each in WORKER_FOLDER.glob("libraries/*/choices.py"))
        modules = (importlib.import_module(f"{libraries.__name__}.{name}.choices") for name in names)
        return dict(
            item for each in modules for item in each.environment(self.interpreter.site_paths).items()
        )

    @cached_property
    def _listed_packages(self) -> dict[str, str]:
        """Where each workspace package that the user lets us import is."""
        found = {}
        for name in sorted({name.partition(".")[0] for name in self.import_packages}):
            projects = [*self.workspace_roots, *distributions.editable_projects(self.interpreter.site_paths)]
            folders = [
                *self.interpreter.site_paths,
                *(root / part for root in projects for part in ("", "src")),
            ]
            places = (folder / entry for folder in folders for entry in (name, f"{name}.py"))
            place = next((each for each in places if each.exists()), None)
            if name.isidentifier() and place is not None:
                found[name] = str(place)
        return found

    def environment(self, scratch: Path) -> dict[str, str]:
        folders = [self.interpreter.program.parent]
        if sys.platform == "win32":  # Conda's libraries are found through PATH.
            folders += [self.interpreter.prefix / "Library/bin", windows_folder() / "System32"]
        return {
            "LANG": "C.UTF-8",
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            **dict.fromkeys(_PRIVATE_FOLDERS, str(scratch)),
            **_FIXED,
            **combined().environment,
            **self._chosen_environment,
            "PATH": os.pathsep.join(map(str, folders)),
        }

    def settings(self, bytecode: Path | None) -> dict[str, Any]:
        """What the worker reads first."""
        interpreter = self.interpreter
        private = [root.resolve() for root in self.workspace_roots]
        private += [root.resolve() for root in distributions.editable_projects(interpreter.site_paths)]

        def is_apart(path: Path) -> bool:
            real = path.resolve()
            return not any(real.is_relative_to(root) or root.is_relative_to(real) for root in private)

        def is_installed(path: Path) -> bool:
            is_target = any(record.suffix == ".dist-info" for record in distributions.records([path]))
            return distributions.is_install_folder(path) or (is_target and is_apart(path))

        installed = list(filter(is_installed, interpreter.site_paths))
        private += [path.resolve() for path in interpreter.site_paths if path not in installed]
        # An installer may link files into the environment from its own store.
        stores = {
            (record / "METADATA").resolve().parent.parent for record in distributions.records(installed)
        }
        readable = [*interpreter.stdlib_paths, *installed, *filter(is_apart, stores), *_WORKER_CODE]
        # `site` reads the first, wherever it is, and `platform` reads the second.
        system = [str(interpreter.prefix / "pyvenv.cfg"), str(interpreter.program)]
        system += [*system_paths(), *combined().system_paths]
        searched = map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
        system += [str(path) for path in searched if path.is_absolute() and is_apart(path)]
        for prefix in {interpreter.prefix, interpreter.base_prefix}:
            if prefix.resolve() not in private:  # Otherwise `lib` and `share` may be the user's own.
                system += [str(prefix / part) for part in _PREFIX_PARTS]
        return {
            "policy": self._policy(),
            "guards": self.guards,
            "limits": asdict(self.limits),
            "bytecode": bytecode and str(bytecode),
            "venv": interpreter.base_executable and [str(interpreter.executable), str(interpreter.prefix)],
            "site_paths": list(map(str, installed)),
            "listed_packages": self._listed_packages,
            "libraries": [*map(str, readable), *self._listed_packages.values()],
            "system": system,
            "workspace": list(map(str, private)),
        }


def _texts(package: Path) -> list[tuple[str, bytes]]:
    files = sorted(package.rglob("*.py")) if package.is_dir() else [package]
    return [(str(file), file.read_bytes()) for file in files if os.access(file, os.R_OK) and file.is_file()]
