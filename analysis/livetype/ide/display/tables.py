"""A frame's columns in hover. Their names come from the user's files, so they are shown as plain text."""

from __future__ import annotations

from livetype.ide.display.markdown import code_block, code_span, plain
from livetype.values.facts import Table

MOST_COLUMNS = 30  # More would push the docstring out of sight. Completion has them all.
MOST_IN_A_LINE = 6
LONGEST_NAME = 48


def table_markdown(table: Table) -> str:
    rows = [
        (_name(label), dtype or "?")
        for label, dtype in table.columns[:MOST_COLUMNS]
        if label is not None or dtype
    ]
    rows += [(f"{_name(label)} (index)", dtype or "?") for label, dtype in table.index]
    width = max((len(name) for name, _ in rows), default=0)
    lines = [f"{name:<{width}}  {_name(dtype)}".strip() for name, dtype in rows]
    if len(table.columns) > MOST_COLUMNS:
        lines.append(f"and {len(table.columns) - MOST_COLUMNS} more")
    if lines and not table.is_closed and not table.is_series:
        lines.append("and perhaps others")
    read = [code_span(file) for file, why in table.origins if not why]
    notes = [f"From {', '.join(read)}"] if read else []
    notes += [f"{code_span(file)} was not read: {plain(why)}" for file, why in table.origins if why]
    return "\n\n".join([*([code_block("\n".join(lines), "text")] if lines else []), *notes])


def table_line(table: Table | None) -> str:
    """The names of a frame's first columns, and their files."""
    if table is None or table.is_series or not table.columns:
        return ""
    names = [_name(label) for label, _ in table.columns[:MOST_IN_A_LINE]]
    names += ["…"] * (len(table.columns) > MOST_IN_A_LINE or not table.is_closed)
    files = [_name(file) for file, why in table.origins if not why]
    return f"columns {', '.join(names)}" + (f" from {', '.join(files)}" if files else "")


def _name(label: object) -> str:
    text = "" if label is None else str(label)
    text = text if text.isprintable() and text == text.strip() else repr(text)
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"
