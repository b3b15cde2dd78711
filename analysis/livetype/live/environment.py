"""What is known of the user's Python before any worker starts."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Environment:
    executable: Path
    version: tuple[int, int, int]
    platform: str  # As `sys.platform`.
    prefix: Path
    base_prefix: Path
    stdlib_paths: tuple[Path, ...]
    site_paths: tuple[Path, ...]  # The site-packages folders, and the paths that their .pth files add.
    builtin_modules: frozenset[str]
    fingerprint: str  # Changes when the interpreter or any installed version does.
    base_executable: Path | None = (
        None  # Started in place of `executable`, which may have come with the code.
    )

    @property
    def program(self) -> Path:
        """The only one that may be started."""
        return self.base_executable or self.executable
