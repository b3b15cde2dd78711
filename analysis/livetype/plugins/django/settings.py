"""The site's settings, and the models that they and `"app.Model"` strings name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import gast

from livetype.index.reading import facts_of_tree
from livetype.interp import cells, heap, names
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.project.sources import Source
from livetype.syntax.nodes import walk
from livetype.syntax.scopes import scope_of_body
from livetype.types.frames import module_frame
from livetype.values.bases import Basis
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Class, ClassInfo, Module, Value, is_none, text_of

MAX_SETTINGS_FILES = 4  # A base and a few deployments. Each one is interpreted.
_VARIABLE = "DJANGO_SETTINGS_MODULE"
_MAKE_SETTINGS = frozenset({"globals", "locals", "vars", "exec", "modules", "include", "__name__"})
_AS_SET = Basis("config", "the site's settings")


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
    found = _stated(cx, name) or _default(cx, name)
    if found is None and not cx.frame.in_library and _is_never_set(cx, name):
        cx.report("missing-attribute", f"there is no setting '{name}'", basis=_AS_SET)
    value = reading.any_like(cx, found or UNKNOWN)
    return join((value, UNKNOWN)) if is_none(value) else value


def _is_never_set(cx: Interpreter, name: str) -> bool:
    """Whether the site's settings are all in sight, and the project only reads the name."""
    if not any(_named_by_scripts(cx)) or any(reading.sources_with(cx, "AppConf")):
        return False
    for source in _files_and_bases(cx):
        is_borrowed = any(each.origin != "workspace" for each in _starred(cx, source))
        if is_borrowed or facts_of_tree(source.tree).uses.mentions(_MAKE_SETTINGS):
            return False
    holders = reading.sources_with(cx, name)
    nodes = (
        node
        for each in holders
        for part in reading.statements_with(each.tree.body, name)
        for node in walk(part)
    )
    return not any(
        name
        in (getattr(each, "id", ""), getattr(each, "arg", ""), getattr(each, "name", ""), reading.text(each))
        or (isinstance(each, gast.Attribute) and each.attr == name and not isinstance(each.ctx, gast.Load))
        for each in nodes
    )


def _starred(cx: Interpreter, source: Source) -> list[Module]:
    stars = cx.read((module_frame(source.tree), cells.STARS)) or ()
    return [each for each in stars if isinstance(each, Module)]


def _files_and_bases(cx: Interpreter) -> Iterator[Source]:
    """Each settings file, then the files that it takes all names from."""
    pending, seen = _files(cx), set[Source]()
    while pending:
        if (source := pending.pop(0)) not in seen:
            seen.add(source)
            yield source
            paths = (each.code for each in _starred(cx, source) if each.origin == "workspace")
            pending[:0] = filter(None, (reading.source_at(cx, each) for each in paths))


def _bindings(cx: Interpreter) -> Iterator[Mapping[str, Sequence[gast.AST]]]:
    """Django's own come last."""
    yield from (scope_of_body(each.tree.body).bound for each in _files_and_bases(cx))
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
