"""Whether a name matches what was typed, as loosely as editors match."""

from __future__ import annotations

import re


def loose_pattern(typed: str) -> re.Pattern[str]:
    """Finds the typed characters in order, in any case, from the start of one of a name's words."""
    if not typed:
        return re.compile("")
    lower, upper = re.escape(typed[0].lower()), re.escape(typed[0].upper())
    # Opening with a plain set of characters lets the search skip ahead to one.
    start = rf"[{lower}{upper}](?:(?<![^\W_].)|(?<=[{upper}]))"
    rest = "".join(rf"[^\n{each}]*+{each}" for each in map(re.escape, typed[1:]))
    return re.compile(f"{start}(?i:{rest})")
