"""SQLAlchemy. Every engine is a database in memory."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.policy_arguments import IDENTIFIER, Refused
from livetype.worker.rehearsal.policy_data import DATABASE_IN_MEMORY
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

# SQL that makes an in-memory database open a file.
_OUTSIDE_SQL = words("attach vacuum pragma load_extension")


def _in_memory(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if who.name != "create_engine":
        return args
    kwargs.clear()
    return (DATABASE_IN_MEMORY,)


def _check_text(text: str, who: Identity) -> None:
    if _OUTSIDE_SQL & {*IDENTIFIER.findall(text.lower())}:
        raise Refused("this SQL may open a file")


SUPPORT = Support(
    packages=words("sqlalchemy"),
    refused=words("""
        sqlalchemy.event sqlalchemy.ext.asyncio sqlalchemy.ext.serializer sqlalchemy.engine_from_config
        sqlalchemy.create_pool_from_url sqlalchemy.pool
    """),
    evaluate_strings={"sqlalchemy": words("relationship backref")},
    check_text=_check_text,
    defuse=_in_memory,
    drifts=True,  # A database changes through any session.
)
