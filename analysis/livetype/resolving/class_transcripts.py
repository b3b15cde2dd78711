"""Write a live class down as a `class` statement: its bases, its fields, and its methods' source."""

from __future__ import annotations

import ast
import dataclasses
import enum
import keyword
import sys
import types
import typing
from collections.abc import Iterator
from typing import Any

from livetype.resolving.definitions import find_definition
from livetype.resolving.peeking import (
    ABSENT,
    annotations_of,
    field,
    innermost_function,
    is_a,
    module_of,
    of_class,
    own_dictionary,
)
from livetype.resolving.transcripts import Transcript
from livetype.worker.public_names import static_attribute

# Record makers generate these. The interpreter has models of what they do, which their code would hide.
_GENERATED = ("__init__", "__new__", "__setattr__", "__getattribute__", "_asdict", "_make", "_replace")
_STORAGE = ("member_descriptor", "getset_descriptor", "_tuplegetter")


def _is_typed_dict(cls: type) -> bool:
    return bool(of_class(type(cls), "__name__") == "_TypedDictMeta")


def _is_name(name: object) -> bool:
    return type(name) is str and name.isidentifier() and not keyword.iskeyword(name)


class ClassTranscript(Transcript):
    def __init__(self, cls: type) -> None:
        super().__init__()
        self._cls = cls
        self._own = own_dictionary(cls)
        self._name = name if _is_name(name := of_class(cls, "__name__")) else "Class"
        self._is_named_tuple = (
            any(each is tuple for each in of_class(cls, "__bases__"))
            and type(self._own.get("_fields")) is tuple
        )
        # The members that the text leaves out. They are read only if needed: one may be an instance.
        self.members: dict[str, Any] = {}
        self.text = self._write()

    def _write(self) -> str:
        node = ast.parse(f"class {self._name}: pass").body[0]
        assert isinstance(node, ast.ClassDef)
        node.bases = self._bases()
        if (metaclass := type(self._cls)) is not type and module_of(metaclass) not in ("typing", "enum"):
            node.keywords = [ast.keyword("metaclass", self.refer(metaclass))]
        fields = dict(self._fields())
        if "__dataclass_fields__" in self._own or "__attrs_attrs__" in self._own:
            node.decorator_list = [self.refer(dataclasses.dataclass)]
        node.body += [statement for name, statement in fields.items() if _is_name(name)]
        for name, member in list(self._own.items()):
            if _is_name(name) and (name not in fields or self._keeps_value_of_field(node)):
                node.body += self._member(self._as_written(name), member)
        self.names.maps.append(typing.cast(Any, own_dictionary(sys.modules.get(module_of(self._cls)))))
        return self.finish([node], ast.Name(self._name, ast.Load()))

    def _keeps_value_of_field(self, node: ast.ClassDef) -> bool:
        return not (node.decorator_list or self._is_named_tuple or is_a(self._cls, enum.EnumType))

    def _as_written(self, name: str) -> str:
        prefix = f"_{self._name.lstrip('_')}"
        return name.removeprefix(prefix) if name.startswith(f"{prefix}__") else name

    def _bases(self) -> list[ast.expr]:
        if _is_typed_dict(self._cls):
            return [self.refer(typing.TypedDict)]
        if self._is_named_tuple:
            return [self.refer(typing.NamedTuple)]
        bases = self._own.get("__orig_bases__") or of_class(self._cls, "__bases__")
        return [self.annotation(each) for each in bases if each is not object]

    def _fields(self) -> Iterator[tuple[str, ast.stmt]]:
        stated, own = annotations_of(self._cls), self._own
        if is_a(self._cls, enum.EnumType):
            for name, member in own.get("_member_map_", {}).items():
                yield name, ast.Assign([ast.Name(name, ast.Store())], self.refer(field(member, "_value_")))
        elif "__attrs_attrs__" in own:
            for each in own["__attrs_attrs__"]:
                if not each.inherited:
                    yield self._field(each.name, each.type, self._attrs_field(each))
        elif "__dataclass_fields__" in own:
            for name, each in own["__dataclass_fields__"].items():
                if name in stated and each._field_type.name != "_FIELD_CLASSVAR":
                    yield self._field(name, each.type, self._record_field(each, each.default_factory))
        elif self._is_named_tuple:
            defaults = own.get("_field_defaults", {})
            for name in own["_fields"]:
                yield self._field(
                    name, stated.get(name), self.refer(defaults[name]) if name in defaults else None
                )
        else:
            for name, annotation in stated.items():
                if annotation is not typing.Final and annotation is not typing.ClassVar:
                    yield self._field(name, annotation, None)

    def _field(self, name: str, annotation: object, value: ast.expr | None) -> tuple[str, ast.stmt]:
        target = ast.Name(self._as_written(name), ast.Store())
        return name, ast.AnnAssign(
            target, self.annotation(typing.Any if annotation is None else annotation), value, 1
        )

    def _record_field(self, described: Any, factory: object, **more: object) -> ast.expr:
        options = {"default": described.default, "default_factory": factory, **more}
        options = {"init": described.init, "kw_only": described.kw_only, **options}
        given = {name: self.refer(each) for name, each in options.items() if each is not dataclasses.MISSING}
        return self.call(dataclasses.field, **given)

    def _attrs_field(self, described: Any) -> ast.expr:
        missing = dataclasses.MISSING
        makers = own_dictionary(sys.modules[module_of(type(described))])
        is_made = type(described.default) is makers.get("Factory")
        return self._record_field(
            described,
            described.default.factory if is_made and not described.default.takes_self else missing,
            default=missing if is_made or described.default is makers.get("NOTHING") else described.default,
            converter=missing if described.converter is None else described.converter,
            alias=getattr(described, "alias", described.name.lstrip("_")),
        )

    def _member(self, name: str, member: object) -> list[ast.stmt]:
        function = innermost_function(member)
        if function is None:
            is_machinery = name.startswith("_") and name.endswith("_") and name != "__match_args__"
            if not is_machinery and of_class(type(member), "__name__") not in _STORAGE:
                self.members[name] = member
            return []
        code = function.__code__
        was_written_here = code.co_qualname.split(".")[-2:] == [self._name, name]
        if was_written_here and (written := self._method(name, member, function)):
            return written
        is_generated = code.co_filename.startswith("<attrs") or find_definition(function) is None
        is_borrowed = function.__globals__.get("__name__") in sys.stdlib_module_names
        if not ((is_generated and name in _GENERATED) or (is_borrowed and name.startswith("_"))):
            self.members[name] = member
        return []

    def _method(self, name: str, member: object, function: types.FunctionType) -> list[ast.stmt]:
        """Nothing, unless running the statements would make the member that the class has."""
        setter = (
            innermost_function(vars(property)["fset"].__get__(member)) if is_a(member, property) else None
        )
        found: list[ast.stmt] = []
        for each in filter(None, (function, setter)):
            node = self.definition(each)
            if node is None or isinstance(node, ast.Lambda) or node.name != name:
                break
            is_implicit = name in ("__new__", "__init_subclass__", "__class_getitem__")
            if not self.can_read(node.decorator_list, name) or not (
                node.decorator_list or member is function or is_implicit
            ):
                break
            found.append(node)
        return found


def enum_name(member: object) -> str | None:
    """The name under which its class lists an enum's member."""
    name = field(member, "_name_") if is_a(type(member), enum.EnumType) else ABSENT
    listed = static_attribute(type(member), "_member_map_") if type(name) is str else {}
    return name if listed.get(name) is member else None
