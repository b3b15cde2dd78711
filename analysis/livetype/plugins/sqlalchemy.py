"""SQLAlchemy's declarative classes: on an instance, a column is its value and a relationship its rows."""

from __future__ import annotations

import gast

from livetype.index.facts import Facts
from livetype.index.reading import facts_of_tree, uses_of
from livetype.interp import heap, hooks, instance_attributes, names
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.plugins.sqlalchemy_rows import Rows
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors
from livetype.syntax.scopes import scope_of
from livetype.types import classes, type_expressions
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Frame,
    Instance,
    Value,
    const_of,
    is_uncertain,
    text_of,
)

_BASE = "sqlalchemy:DeclarativeBase"
_SESSIONS = ("sqlalchemy:Session", "sqlalchemy:AsyncSession")


class SQLAlchemy(Rows):
    plain_attributes = (_BASE,)

    def may_make_up(self, cx: Interpreter, cls: ClassInfo, name: str) -> bool:
        """A table that is given whole, or reflected, has columns that the class does not name."""
        return classes.derives_from(cx, cls, _BASE) and not _is_plainly_mapped(cx, cls)

    def examine(self, cx: Interpreter, node: gast.Call, subject: Instance | Class, passed: Arguments) -> None:
        cls, name = subject.cls, last_name(node)
        if isinstance(subject, Instance):
            if name == "add" and classes.derives_from(cx, cls, *_SESSIONS):
                _check_added(cx, passed.get(0))
        elif classes.label_of(cls) == "sqlalchemy:ForeignKey":
            _check_table(cx, node)
        elif (
            name == cls.name and _is_plainly_mapped(cx, cls) and not classes.users_member(cx, cls, "__init__")
        ):
            for keyword in node.keywords:
                if (
                    keyword.arg
                    and not classes.lookup(cx, cls, keyword.arg)
                    and not _may_be_added(cx, keyword.arg)
                ):
                    cx.report(
                        "call-arguments", f"{cls.name} has no column or relationship '{keyword.arg}'", keyword
                    )

    def class_variable(self, cx: Interpreter, value: Instance, *, on_class: bool) -> Value | None:
        held = _column_value(cx, value)
        return _on_class(cx, held) if held and on_class else held


PLUGIN = SQLAlchemy()


def _is_plainly_mapped(cx: Interpreter, cls: ClassInfo) -> bool:
    layout = classes.layout(cx, cls)
    base = next((each for each in layout.mro if classes.label_of(each) == _BASE), None)
    others = {each.name for each in layout.mro if classes.is_third_party(each)} - {"AsyncAttrs"}
    is_plain = base is not None and others <= {each.name for each in classes.layout(cx, base).mro}
    return is_plain and not layout.is_open and not classes.users_member(cx, cls, "__table__")


def _facts_with(cx: Interpreter, word: str) -> list[Facts]:
    return [facts_of_tree(each.tree) for each in reading.sources_with(cx, word)]


def _may_be_added(cx: Interpreter, name: str) -> bool:
    """As a backref, or by a store to the class."""
    uses = (each.uses for each in _facts_with(cx, name))
    return any(
        name in each.strings or any(path.endswith(f".{name}") for path in each.stores) for each in uses
    )


def _check_added(cx: Interpreter, row: Value | None) -> None:
    """A plain class may be mapped by a call, but not a built-in one, nor a model of another library's."""
    if isinstance(row, Instance) and not is_uncertain(row):
        layout = classes.layout(cx, row.cls)
        is_a_schema = layout.packages == ("pydantic",) and row.cls.in_workspace and not layout.is_open
        if is_a_schema or row.cls.is_builtin("dict", "list", "tuple", "str"):
            cx.report(
                "argument-type", f"a session takes objects of mapped classes, and gets a '{row.cls.name}'"
            )


def _check_table(cx: Interpreter, node: gast.Call) -> None:
    """Only where each of the project's tables is named by a string."""
    *schema, table, _ = ["", *reading.text(reading.argument(node, 0)).split(".")]
    holder = next((each for each in ancestors(node) if isinstance(each, gast.ClassDef)), None)
    if not table or len(schema) > 1 or holder is None or "__tablename__" not in scope_of(holder).bound:
        return
    if any(isinstance(each, gast.Attribute) for each in holder.bases):
        return  # An extension's base, such as `db.Model`, names tables by itself.
    if any(reading.sources_with(cx, "declared_attr", "reflect", "autoload_with", "SQLModel")):
        return
    quoted = (
        each
        for source in reading.sources_with(cx, table)
        for chunk in source.tree.body
        for each in walk(chunk)
    )
    if not any(reading.text(each) == table for each in quoted if _may_name_a_table(each)):
        cx.report(
            "missing-attribute",
            f"no table is named '{table}'",
            node.args[0] if node.args else node,
            "warning",
        )


def _may_name_a_table(node: gast.AST) -> bool:
    return isinstance(node, gast.Constant) and getattr(ancestors(node)[1], "arg", None) != "back_populates"


def _check_counterpart(cx: Interpreter, name: str | None) -> None:
    members = (
        (
            each
            for facts in _facts_with(cx, name)
            for each in (*facts.made_from, *facts.scopes, *facts.uses.stores)
        )
        if name
        else None
    )
    if members is not None and not any(each.endswith(f".{name}") for each in members):
        cx.report(
            "missing-attribute", f"back_populates names '{name}', which no class has", severity="warning"
        )


def _on_class(cx: Interpreter, held: Value) -> Value:
    return cx.standard("sqlalchemy.orm.attributes", "InstrumentedAttribute", held)


def _column_value(cx: Interpreter, value: Value) -> Value | None:
    if not isinstance(value, Instance) or classes.label_of(value.cls) not in (
        "sqlalchemy:Column",
        "sqlalchemy:MappedColumn",
    ):
        return None
    inner = value if value.cls.name == "Column" else cx.member(value, "column")
    found = type_expressions.as_type(cx, cx.member(cx.member(inner, "type"), "python_type"))
    if isinstance(found, Instance) and not found.cls.is_builtin("object"):
        return found
    state = heap.current(cx, value)
    return state.args[0] if isinstance(state, Instance) and state.args else UNKNOWN


@model("sqlalchemy:relationship")
def _relationship(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not cx.is_guarded():
        _check_counterpart(cx, text_of(passed.get(None, "back_populates")))
    is_annotated = not passed.positional
    return None if is_annotated else hooks.descriptor("Relationship", _related, passed, cx.frame)


def _related(cx: Interpreter, passed: Arguments, frame: Frame, owner: ClassInfo, on_class: bool) -> Value:
    if on_class:
        return _on_class(cx, UNKNOWN)
    target = passed.get(0)
    if name := text_of(target):
        with cx.inside(frame.parent or frame):
            target = names.load(cx, name)
    if not isinstance(target, Class):
        return UNKNOWN
    stated = const_of(passed.get(None, "uselist"))
    is_list = bool(stated.value) if stated else not _refers_to(cx, owner, target)
    return cx.builtin("list", Instance(target.cls)) if is_list else Instance(target.cls)


def _refers_to(cx: Interpreter, owner: ClassInfo, target: Class) -> bool:
    """The side that holds the foreign key has one related row."""
    table = cx.member(target, "__tablename__")
    found = (uses_of(chunk) for chunk in instance_attributes.member_chunks(cx, owner))
    wanted = {target.cls.name, text_of(table)}
    return any(
        "ForeignKey" in each.calls and not wanted.isdisjoint(each.strings | each.reads) for each in found
    )
