"""Turn the worker's replies into facts. Knows nothing of processes, so it serves in process too."""

from __future__ import annotations

import functools
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from livetype.values import recipes
from livetype.values.facts import (
    AbsentColumn,
    CallbackNeeded,
    Documentation,
    Fact,
    Failed,
    IndexEntry,
    LiveClass,
    MemberKind,
    Parameter,
    Requirement,
    Signature,
    Table,
    Tensor,
    TensorPlacement,
)
from livetype.values.recipes import Recipe
from livetype.worker import wire

Kind: TypeAlias = Literal["value", "members", "documentation", "index"]
Answer: TypeAlias = (
    Fact | CallbackNeeded | Failed | Documentation | Mapping[str, MemberKind] | Sequence[IndexEntry]
)

# More classes and member tables than a large program meets. One that drops out is only decoded again.
_SHARED_PARTS = 2048
# What a damaged reply raises, whether it came from the pipe or the disk.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read_answer(kind: Kind, line: str, question: Recipe) -> Answer:
    """The answer that an encoded reply to `question` stands for. May raise one of `DAMAGE`."""
    reply = wire.decode(line, wire.nearby(question), recipes.make, _shared)
    if "reason" in reply:
        clash = reply.pop("clash", None)
        if absent := reply.get("absent"):
            reply["absent"] = AbsentColumn(absent["name"], tuple(absent["columns"]), tuple(absent["files"]))
        reply.update({name: tuple(reply[name]) for name in ("samples", "settings") if name in reply})
        return Failed(**reply, clash=clash and Requirement(**clash))
    if kind == "members":
        table, own = reply["members"], reply["own"]
        return ChainMap(own, table) if own and table else own or table
    if kind == "documentation":
        return _documentation(reply)
    if kind == "index":
        return tuple(IndexEntry(*row) for row in reply["entries"])
    return _callback(reply) if "key" in reply else _fact(reply)


def to_node(recipe: Recipe) -> wire.Node:
    """The worker's form of a recipe, for calling the worker's functions in process."""
    node: wire.Node = wire.decode(wire.encode(recipe), {})
    return node


def to_answer(kind: Kind, reply: Mapping[str, Any], question: Recipe) -> Answer:
    """The answer for a reply that one of the worker's functions gave in process."""
    return read_answer(kind, wire.encode(reply, wire.nearby(question)), question)


@functools.lru_cache(_SHARED_PARTS)
def _shared(text: str) -> LiveClass | Mapping[str, MemberKind]:
    fields = wire.decode(text, {}, recipes.make, _shared)
    return _class(fields) if isinstance(fields.get("recipe"), Recipe) else fields


_interned_class = functools.lru_cache(_SHARED_PARTS * 2)(LiveClass)


def _class(fields: LiveClass | Mapping[str, Any]) -> LiveClass:
    if isinstance(fields, LiveClass):
        return fields
    bases = tuple(map(_class, fields.get("bases", ())))
    return _interned_class(fields["module"], fields["qualname"], fields["public"], fields["recipe"], bases)


def _facts(many: Sequence[dict[str, Any]]) -> tuple[Fact, ...]:
    return tuple(map(_fact, many))


def _pairs(pairs: Sequence[tuple[Any, dict[str, Any]]]) -> tuple[tuple[Any, Fact], ...]:
    return tuple((key, _fact(fields)) for key, fields in pairs)


def _tensor(fields: Mapping[str, Any]) -> Tensor:
    dims = fields.get("dims")
    return Tensor(fields["library"], fields.get("dtype"), None if dims is None else tuple(dims))


def _table(fields: Mapping[str, Any]) -> Table:
    columns, index, origins = (tuple(map(tuple, fields[each])) for each in ("columns", "index", "origins"))
    return Table(columns, index, fields["is_series"], fields["is_closed"], origins)


def _placement(fields: Mapping[str, Any]) -> TensorPlacement:
    order = fields.get("order")
    return TensorPlacement(**{**fields, "order": None if order is None else tuple(order)})


def _fact(fields: dict[str, Any]) -> Fact:
    for name, value in fields.items():
        convert = _FACT_FIELDS.get(name)
        if convert is not None and value is not None:
            fields[name] = convert(value)
    return Fact(**fields)


_FACT_FIELDS: dict[str, Any] = {
    "cls": _class,
    "literal": tuple,
    "tensor": _tensor,
    "table": _table,
    "placement": _placement,
    "items": _facts,
    "entries": _pairs,
    "arguments": lambda groups: tuple(tuple(map(_class, group)) for group in groups),
    "keys": tuple,
    "changed": _fact,
    "others": _facts,
    "requirements": lambda many: tuple(Requirement(**each) for each in many),
}


def _callback(fields: Mapping[str, Any]) -> CallbackNeeded:
    arguments, keywords = _facts(fields.get("arguments", ())), _pairs(fields.get("keywords", ()))
    return CallbackNeeded(fields["name"], fields["key"], arguments, keywords)


def _documentation(fields: dict[str, Any]) -> Documentation:
    found = fields.get("signature")
    if found is not None:
        parameters = tuple(Parameter(**each) for each in found["parameters"])
        fields["signature"] = Signature(found["name"], parameters, found.get("returns", ""))
    return Documentation(**fields)
