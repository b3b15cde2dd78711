"""The site's settings, and the models that they and `"app.Model"` strings name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import gast

from livetype.interp import cells, heap, names
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.project.sources import Source
from livetype.syntax.nodes import walk
from livetype.syntax.scopes import scope_of_body
from livetype.types.frames import module_frame
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Class, ClassInfo, Module, Value, is_none, text_of

MAX_SETTINGS_FILES = 4  # A base and a few deployments. Each one is interpreted.
_VARIABLE = "DJANGO_SETTINGS_MODULE"


def _files(cx: Interpreter) -> list[Source]:
    """The one that the site's scripts name comes first."""
    listing = (
        each
        for each in reading.sources_with(cx, "INSTALLED_APPS")
        if "INSTALLED_APPS" in cx.world.index.facts(each.path).made_from
    )
    return list(dict.fromkeys([*_named_by_scripts(cx), *listing]))[:MAX_SETTINGS_FILES]


def _named_by_scripts(cx: Interpreter) -> Iterator[Source]:
    project = cx.world.project
    for script in sorted(reading.sources_with(cx, _VARIABLE), key=lambda each: each.path.stem != "manage"):
        for node in (
            node for each in reading.statements_with(script.tree.body, _VARIABLE) for node in walk(each)
        ):
            match node:
                case (
                    gast.Call(args=[key, value])
                    | gast.Assign(targets=[gast.Subscript(slice=key)], value=value)
                ) if reading.text(key) == _VARIABLE and reading.text(value):
                    spec = project.find_module(reading.text(value), script)
                    if spec and (source := reading.source_at(cx, spec.code)):
                        yield source
                        return


def _stated(cx: Interpreter, name: str) -> Value | None:
    for source in _files(cx):
        if found := reading.exported(cx, source, name):
            return found
    return None


def _default(cx: Interpreter, name: str) -> Value | None:
    frame = cx.world.library.standard_frame("django.conf.global_settings")
    return names.in_frame(cx, frame, name) if frame else None


def setting(cx: Interpreter, name: str) -> Value:
    """Only its type, since a deployment or a test may give it another value."""
    value = reading.any_like(cx, _stated(cx, name) or _default(cx, name) or UNKNOWN)
    return join((value, UNKNOWN)) if is_none(value) else value


def _bindings(cx: Interpreter) -> Iterator[Mapping[str, Sequence[gast.AST]]]:
    """Those of each settings file and of the files that it takes all names from, then Django's own."""
    pending, seen = _files(cx), set[Source]()
    while pending:
        if (source := pending.pop(0)) not in seen:
            seen.add(source)
            yield scope_of_body(source.tree.body).bound
            stars = cx.read((module_frame(source.tree), cells.STARS)) or ()
            paths = (each.code for each in stars if isinstance(each, Module) and each.origin == "workspace")
            pending[:0] = filter(None, (reading.source_at(cx, each) for each in paths))
    if defaults := cx.world.library.standard_frame("django.conf.global_settings"):
        yield scope_of_body(defaults.tree.body).bound


def setting_names(cx: Interpreter) -> list[str]:
    return [name for bound in _bindings(cx) for name in bound if name.isupper()]


def definitions(cx: Interpreter, name: str) -> Sequence[gast.AST]:
    return next((bound[name] for bound in _bindings(cx) if name in bound), ())


def user_model(cx: Interpreter) -> ClassInfo | None:
    return model_named(cx, text_of(_stated(cx, "AUTH_USER_MODEL")) or "auth.User")


def model_named(cx: Interpreter, label: str) -> ClassInfo | None:
    """By `app.Model`. An app's label is its package's name, unless the app gives another."""
    app, _, name = label.rpartition(".")
    if not name.isidentifier():
        return None
    own = [each for each in reading.sources_with(cx, f"class {name}") if _holds_models(each)]
    in_app = [each for each in own if app in each.path.parts]
    for source in (*in_app, *_installed(cx, app), *(own if len(own) == 1 else ())):
        found = reading.exported(cx, source, name)
        if isinstance(found, Class) and reading.is_a(cx, found, "django:Model"):
            return found.cls
    return None


def _holds_models(source: Source) -> bool:
    return "migrations" not in source.path.parts and "model" in source.tree.text


def _installed(cx: Interpreter, app: str) -> Iterator[Source]:
    if not app:
        return
    listed = (text_of(each) or "" for each in heap.items_of(cx, _stated(cx, "INSTALLED_APPS")) or ())
    packages = (each.partition(".apps.")[0] for each in listed)
    for package in (
        *(each for each in packages if each.rpartition(".")[2] == app),
        f"django.contrib.{app}",
        app,
    ):
        spec = cx.world.project.find_module(f"{package}.models")
        if spec and (source := reading.source_at(cx, spec.code)):
            yield source
