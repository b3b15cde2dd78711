"""The frame that a reader of pandas would return, as a stand-in. Reads nothing."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.worker.rehearsal import tables
from livetype.worker.wire import Node
from livetype.worker.words import words

_TABLE_READERS = words("""
    read_csv read_table read_fwf read_excel read_json read_parquet read_feather read_orc read_stata
    read_sql read_sql_query read_sql_table read_xml read_clipboard
""")
# With one of these a reader gives something other than one frame.
_OTHER_RESULTS = frozenset({"chunksize", "iterator", "typ"})


def result_of(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    return _table(keywords) if path.rpartition(".")[2] in _TABLE_READERS else None


def _table(keywords: dict[str, Node]) -> Node | None:
    sheet = keywords.get("sheet_name")
    if keywords.keys() & _OTHER_RESULTS or (sheet and (sheet.op != "literal" or sheet.parts[0] is None)):
        return None

    def names(option: str) -> list[str]:
        node = keywords.get(option)
        items = () if node is None else node.parts if node.op in ("list", "tuple") else (node,)
        return [each.parts[0] for each in items if each.op == "literal" and type(each.parts[0]) is str]

    columns = dict.fromkeys(names("usecols") or names("names") or names("columns"), "")
    columns.update(dict.fromkeys(names("parse_dates"), "date"))
    return tables.recipe(
        "pandas", "frame", {name: kind for name, kind in columns.items() if name not in names("index_col")}
    )
