"""Report a name in a query, or a keyword for a row, that is no field of its model."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

import gast

from livetype.interp import class_bodies
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.django import fields, lookups, models, querysets
from livetype.syntax.nodes import walk
from livetype.types import classes
from livetype.types.declarations import last_name
from livetype.values.kinds import Class, ClassInfo, Function, Instance, const_of
from livetype.values.models import PropertyObject

_TAKE_KEYWORDS = ("filter", "exclude", "get", "get_or_create", "update_or_create", "create", "update")
_TAKE_STRINGS = ("order_by", "values", "values_list", "only", "defer", "select_related")
_NO_FIELDS = ("defaults", "create_defaults", "_connector", "_negated")
_MAKE_NAMES = ("annotate", "alias", "extra", "values", "values_list", "dict")


def may_be_added(cx: Interpreter, cls: ClassInfo, name: str) -> bool:
    """By a subclass, by an installed app's base or relation, or beside a field as a translation is."""
    layout = classes.layout(cx, cls)
    bases = {each.name for each in layout.mro if not each.in_workspace} - {"Model", "AltersData", "object"}
    meta, abstract = (reading.class_setting(cx, cls, "Meta", *path) for path in ((), ("abstract",)))
    # Django passes on all of a base's options but this one.
    is_stated = cx.own_member(cls, "Meta") and isinstance(meta, Class) and cx.own_member(meta.cls, "abstract")
    is_abstract = is_stated and getattr(const_of(abstract), "value", False)
    if not cls.in_workspace or bases or layout.is_open or is_abstract:
        return True
    listed = fields.fields_of(cx, cls)
    node = class_bodies.node_of(cx, cls)
    unread = {each.id for each, _ in reading.assigned_calls(node.body if node else ())} - {
        each.name for each in listed
    }
    if any(each in name for each in unread):
        return True
    others = (each for each in listed if each.kind.package != "django")
    translated = listed if any(reading.sources_with(cx, "TranslationOptions")) else ()
    if any(each.name in name for each in (*others, *translated)):
        return True
    return name.endswith(("_ptr", "_ptr_id")) or _may_be_a_relation(cx, cls, name)


def _may_be_a_relation(cx: Interpreter, cls: ClassInfo, name: str) -> bool:
    """A model that derives from this one, or refers to it in some way, is reached by its own name."""
    facts = (cx.world.index.facts(each.path) for each in reading.sources_with(cx, cls.name, cls.name.lower()))
    titles = (title.rpartition(".")[2].lower() for each in facts for title in each.bases)
    return name.removesuffix("_set") in titles


def examine(cx: Interpreter, node: gast.Call, subject: Instance | Class) -> None:
    method = last_name(node)
    is_row = isinstance(subject, Class) and method == subject.cls.name
    is_query = isinstance(subject, Instance) and reading.is_a(
        cx, subject, querysets.QUERYSET, querysets.MANAGER
    )
    if not is_row and not (is_query and subject.args and method in (*_TAKE_KEYWORDS, *_TAKE_STRINGS)):
        return
    row = querysets.model_of(cx, subject)
    own = "__init__" if is_row or method == "create" else ""
    if not isinstance(row, Instance) or classes.users_member(cx, row.cls, own):
        return
    if is_query and _has_its_own(cx, subject.cls, row.cls, method):
        return
    for place, text in _names(node, takes_strings=method in _TAKE_STRINGS):
        if message := _problem(cx, row.cls, text.split("__"), is_stored=is_row or method.endswith("create")):
            cx.report("missing-attribute", message, place)


def _has_its_own(cx: Interpreter, rows: ClassInfo, model: ClassInfo, method: str) -> bool:
    """A manager or a queryset of another library's may take any names."""
    mro = (
        each
        for cls in (rows, querysets.default_manager(cx, model).cls)
        for each in classes.layout(cx, cls).mro
    )
    is_foreign = any(classes.is_third_party(each) and each.package != "django" for each in mro)
    return is_foreign or classes.users_member(cx, rows, method) is not None


def _names(node: gast.Call, *, takes_strings: bool) -> Iterator[tuple[gast.AST, str]]:
    if takes_strings:
        texts = ((each, reading.text(each).removeprefix("-")) for each in node.args)
        yield from ((each, text) for each, text in texts if text.isidentifier())
    else:
        yield from ((each, each.arg) for each in node.keywords if each.arg and each.arg not in _NO_FIELDS)


def _problem(cx: Interpreter, cls: ClassInfo, path: list[str], *, is_stored: bool) -> str:
    """A property may take what is stored, but the database knows nothing of it."""
    for index, name in enumerate(path):
        known = models.query_names(cx, cls)
        if name not in known:
            member = classes.lookup(cx, cls, name)
            is_excused = (
                (index and name in lookups.OF_ANY_FIELD)
                or (
                    member is not None
                    and (is_stored or not isinstance(member.value, PropertyObject | Function))
                )
                or not class_bodies.node_of(cx, cls)
                or may_be_added(cx, cls, name)
                or _is_made_by_a_query(cx, name, path)
            )
            meant = difflib.get_close_matches(name, known, 1)
            advice = f"; did you mean '{meant[0]}'?" if meant else ""
            return "" if is_excused else f"{cls.name} has no field '{name}'{advice}"
        if (following := models.step(cx, cls, name)) is None:
            break
        cls = following
    return ""


def _is_made_by_a_query(cx: Interpreter, name: str, path: list[str]) -> bool:
    """As an annotation, as a lookup of the project's, or as the name of a relation that was not found."""
    if path[-1] in ("count", "sum", "avg", "min", "max"):  # An aggregate's own name ends so.
        return True
    for source in reading.sources_with(cx, name, "__".join(path)):
        for node in (each for chunk in source.tree.body if name in chunk.text for each in walk(chunk)):
            if isinstance(node, gast.Call) and last_name(node) in _MAKE_NAMES:
                if any(each.arg is None or each.arg.partition("__")[0] == name for each in node.keywords):
                    return True
            elif isinstance(node, gast.Dict | gast.keyword | gast.Assign):
                given = node.keys if isinstance(node, gast.Dict) else [node.value]
                if name in map(reading.text, given):
                    return True
    return False
