"""The functions that import the module which a string names. This is no library's plugin."""

from __future__ import annotations

# Each one's package and qualified name, and its leading parameters that take such a string.
IMPORTERS = {
    "builtins:__import__": ("name",),
    "importlib:import_module": ("name", "package"),
    "importlib:find_spec": ("name", "package"),
    "importlib:files": ("anchor",),
    "importlib:read_text": ("anchor",),
    "importlib:read_binary": ("anchor",),
    "pkgutil:get_data": ("package",),
    "pkgutil:resolve_name": ("name",),
    "pydoc:locate": ("path",),
    "runpy:run_module": ("mod_name",),
    "unittest:_patcher": ("target",),
    "unittest:_patcher.multiple": ("target",),
    "unittest:_patch_dict": ("in_dict",),
    "unittest:TestLoader.loadTestsFromName": ("name",),
    "mock:patch": ("target",),
    "pytest_mock:_Patcher": ("target",),
    "_pytest:importorskip": ("modname",),
    "_pytest:MonkeyPatch.setattr": ("target",),
    "_pytest:MonkeyPatch.delattr": ("target",),
    "django:import_string": ("dotted_path",),
    "django:include": ("arg",),
    "flask:Config.from_object": ("obj",),
    "werkzeug:import_string": ("import_name",),
    "hydra:get_class": ("path",),
    "hydra:get_method": ("path",),
    "hydra:get_object": ("path",),
    "uvicorn:run": ("app",),
}
