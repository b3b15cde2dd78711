"""Sizes that a configuration leads to, and that no other numbers would mend."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from livetype.interp.findings import Finding
from livetype.interp.rehearse import configured_sizes
from livetype.program.evaluation import Context


def find(contexts: Iterable[Context]) -> Iterator[Finding]:
    """They are the model's own mistakes, even if its script would catch the exception."""
    for call in (call for context in contexts for call in context.calls):
        own = (each for each in call.findings if not each.calls and each.code == "shape-mismatch")
        yield from (each for each in own if configured_sizes.fails_anyhow(call, each.node))
