"""Read the editor's settings and `[tool.livetype]`. Never raises: a bad setting is named and left out.

pyproject.toml comes with the code under analysis, so it may narrow what runs, and never widen it.
"""

from __future__ import annotations

import os.path
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from livetype.project.folders import stamp_of

FEATURES = (
    "hover",
    "completion",
    "autoImport",
    "signatureHelp",
    "definition",
    "typeHints",
    "shapeHints",
    "symbols",
    "references",
    "rename",
    "diagnostics",
    "quickFixes",
    "semanticTokens",
    "folding",
    "selectionRanges",
    "implementation",
    "callHierarchy",
    "typeHierarchy",
    "updateImports",
    "fadeUnused",
    "strikeDeprecated",
    "overrideCompletion",
    "valueCompletion",
    "removeUnusedImports",
    "writeAnnotations",
    "workspaceDiagnostics",
    "prepareModels",
    "kernelEnvironment",
    "scriptEnvironment",
)
# Beside another server, these still have something to add. Each keeps to what livetype alone knows.
_COMPANION_FEATURES = frozenset(
    {"hover", "completion", "typeHints", "shapeHints", "diagnostics"}
    | {"workspaceDiagnostics", "prepareModels", "kernelEnvironment", "scriptEnvironment"}
)


@dataclass(frozen=True, slots=True)
class Settings:
    interpreter: str = ""
    live: bool = True
    rehearsal: bool = True
    data_files: bool = True
    rehearse_packages: tuple[str, ...] = ()
    import_packages: tuple[str, ...] = ()
    extra_paths: tuple[str, ...] = ()
    companion: bool = False
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()  # In .gitignore's syntax.
    switched_off: frozenset[str] = frozenset({"workspaceDiagnostics"})

    def offers(self, feature: str) -> bool:
        return feature not in self.switched_off and (not self.companion or feature in _COMPANION_FEATURES)


# Each setting's name in the editor, and its field.
FIELDS = {
    "interpreter": "interpreter",
    "live": "live",
    "rehearsal": "rehearsal",
    "dataFiles": "data_files",
    "rehearsePackages": "rehearse_packages",
    "importPackages": "import_packages",
    "extraPaths": "extra_paths",
    "companion": "companion",
    "ignore": "ignore",
    "exclude": "exclude",
}
_PROJECT_SETTINGS = ("dataFiles", "exclude", "extraPaths", "ignore", "live", "rehearsal")
_EDITOR_ONLY = {"features", *(field for name, field in FIELDS.items() if name not in _PROJECT_SETTINGS)}
# These belong to the VS Code extension, which sends them along with the rest.
_CLIENT_SETTINGS = frozenset({"serverPython", "trace"})
_DEFAULTS = Settings()


def from_editor(section: object, problems: list[str], base: Settings = _DEFAULTS) -> Settings:
    """Lay the editor's `livetype` section over `base`."""
    changes: dict[str, Any] = {}
    switched_off = set(base.switched_off)
    for name, value in _entries(section, "livetype", problems):
        if name == "features":
            for feature, is_on in _entries(value, "livetype.features", problems):
                label = f"livetype.features.{feature}"
                if feature not in FEATURES:
                    problems.append(_unknown(label, feature, FEATURES))
                elif _fits(is_on, True, label, problems):
                    (switched_off.discard if is_on else switched_off.add)(feature)
        elif name in FIELDS:
            if _fits(value, getattr(_DEFAULTS, FIELDS[name]), f"livetype.{name}", problems):
                changes[FIELDS[name]] = tuple(value) if isinstance(value, list) else value
        elif name not in _CLIENT_SETTINGS:
            problems.append(_unknown(f"livetype.{name}", name, (*FIELDS, "features")))
    return replace(base, switched_off=frozenset(switched_off), **changes)


def find_pyproject(folder: Path) -> Path | None:
    """The nearest pyproject.toml in or above `folder`."""
    candidates = (each / "pyproject.toml" for each in (folder, *folder.parents))
    # pathlib's `is_file` would raise in a folder that may not be searched.
    return next((each for each in candidates if stamp_of(each) and os.path.isfile(each)), None)


def with_pyproject(settings: Settings, pyproject: Path, problems: list[str]) -> Settings:
    """Narrow `settings` by a project's `[tool.livetype]`."""
    changes: dict[str, Any] = {}
    for name, value in _entries(_table(pyproject, problems), f"{pyproject}: tool.livetype", problems):
        label = f"{pyproject}: tool.livetype.{name}"
        if name in _PROJECT_SETTINGS:
            field = FIELDS[name]
            held = getattr(settings, field)
            if _fits(value, getattr(_DEFAULTS, field), label, problems):
                if name == "extraPaths":
                    value = [os.path.join(pyproject.parent, os.path.expanduser(each)) for each in value]
                changes[field] = (*held, *value) if isinstance(value, list) else held and value
        elif name in FIELDS or name.replace("-", "_") in _EDITOR_ONLY:
            problems.append(f"{label} is ignored: only the editor or the command line can set it.")
        else:
            problems.append(_unknown(label, name, _PROJECT_SETTINGS))
    return replace(settings, **changes)


def _table(pyproject: Path, problems: list[str]) -> object:
    try:
        text = pyproject.read_text("utf-8-sig")
        if "livetype" not in text:
            return None
        import tomllib

        tools = tomllib.loads(text).get("tool")
    except (OSError, ValueError, RecursionError) as error:
        problems.append(f"{pyproject} could not be read, so its settings are ignored: {error}")
        return None
    return tools.get("livetype") if isinstance(tools, dict) else None


def _entries(table: object, label: str, problems: list[str]) -> Iterator[tuple[str, Any]]:
    if isinstance(table, Mapping):
        yield from ((name, value) for name, value in table.items() if value is not None)
    elif table is not None and table != []:  # Lua sends an empty table as an empty list.
        problems.append(f"{label} must be a table of settings, not {table!r}. The defaults are used.")


def _fits(value: object, default: object, label: str, problems: list[str]) -> bool:
    if isinstance(default, tuple):
        wanted = "a list of strings"
        fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
    else:
        wanted = "true or false" if isinstance(default, bool) else "a string"
        fits = isinstance(value, type(default))
    if not fits:
        problems.append(f"{label} must be {wanted}, not {value!r}. Its default is used.")
    return fits


def _unknown(label: str, name: str, known: tuple[str, ...]) -> str:
    import difflib

    close = difflib.get_close_matches(name, known, n=1)
    return f"{label} is not a setting." + (f" Did you mean {close[0]}?" if close else "")
