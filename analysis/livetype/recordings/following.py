"""Find the places of a scope as it stands in the editor, named as the recorder names them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import gast

from livetype.recorder.places import (
    DEFINITIONS,
    StatementId,
    blocks_of,
    kind_of,
    number_places,
    signature_place,
    statement_digest,
)
from livetype.recordings.store import FileRecordings, Sighting
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk


def places_in(scope: str, body: Iterable[gast.stmt]) -> dict[gast.stmt, StatementId]:
    digests = dict(_digests(body))
    return dict(zip(digests, number_places(scope, list(digests.values())), strict=True))


def place_of_parameters(scope: str, function: gast.AST) -> StatementId:
    return signature_place(scope, function, text_of)


def sightings_in(file: FileRecordings, scope: str, body: Iterable[gast.stmt]) -> dict[gast.stmt, Sighting]:
    """For each statement of the scope that a run saw, and that has not changed since."""
    if scope not in file.scopes:
        return {}
    places, twins = places_in(scope, body), defaultdict(list)
    for place in places.values():
        twins[place.statement].append(place)
    return {node: seen for node, place in places.items() if (seen := file.at(place, twins[place.statement]))}


def _digests(body: Iterable[gast.stmt]) -> Iterator[tuple[gast.stmt, str]]:
    for each in _flat(body):
        if isinstance(each, Chunk):
            for part in () if each.defines else _chunk_digests(each):
                yield from _digests([part]) if isinstance(part, Chunk) else [part]
        else:
            yield each, statement_digest(each, text_of)


@per_chunk
def _chunk_digests(chunk: Chunk) -> list[Chunk | tuple[gast.stmt, str]]:
    flat = _flat(chunk.statements)
    return [each if isinstance(each, Chunk) else (each, statement_digest(each, text_of)) for each in flat]


def _flat(body: Iterable[gast.stmt]) -> Iterator[gast.stmt]:
    for statement in body:
        if kind_of(statement) not in DEFINITIONS:
            yield statement
            for block in () if isinstance(statement, Chunk) else blocks_of(statement):
                yield from _flat(block)


def text_of(node: Any) -> str:
    text: str = node.chunk.text[node.start : node.end]
    return text
