"""What a function that reads a file would return, as a stand-in. Reads nothing."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal import frames
from livetype.worker.rehearsal.outline import outline
from livetype.worker.wire import Node, make
from livetype.worker.words import words

_TABLE_READERS = words("""
    read_csv read_table read_fwf read_excel read_json read_parquet read_feather read_orc read_stata
    read_sql read_sql_query read_sql_table read_xml read_clipboard
""")
# With one of these a reader gives something other than one frame.
_OTHER_RESULTS = frozenset({"chunksize", "iterator", "typ"})
_INSTANCES = {
    "PIL.Image.open": ("PIL.Image", "Image"),
    "h5py.File": ("h5py", "File"),
    "lxml.etree.parse": ("lxml.etree", "_ElementTree"),
    "xarray.open_dataset": ("xarray", "Dataset"),
    "xarray.open_dataarray": ("xarray", "DataArray"),
}


def result_of(call: Node) -> Node | None:
    if call.op != "call":
        return None
    path, args, keywords = outline(call.parts[0]).path, call.parts[1], dict(call.parts[2])
    package, name = path.partition(".")[0], path.rpartition(".")[2]
    if package == "pandas" and name in _TABLE_READERS:
        return _table(keywords)
    if path in _INSTANCES:
        module, cls = _INSTANCES[path]
        return make("instance", make("attr", make("import", module), cls))
    if package == "networkx" and name.startswith("read_") and "create_using" not in keywords:
        return make("instance", make("attr", make("import", "networkx"), "Graph"))
    if path == "cv2.imread":
        is_colour = len(args) + len(keywords) == 1
        return _array("uint8", (None, None, 3)) if is_colour else _array(None, None)
    if package == "numpy" and name in ("loadtxt", "genfromtxt", "fromfile"):
        is_plain = len(args) <= 1 and not keywords.keys() & {"dtype", "names"}
        return _array("float64" if is_plain else None, (None,) if name == "fromfile" else None)
    is_archive = any(text.endswith(".npz") for each in args[:1] for text in outline(each).strings)
    if (package, name) == ("numpy", "load") and not is_archive:
        return _array(None, None)
    if (package, name) == ("matplotlib", "imread"):
        return _array(None, None)
    return None


def _array(dtype: str | None, dims: tuple[Any, ...] | None) -> Node:
    return make("tensor", "numpy", dtype, dims, "")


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
    return frames.recipe(
        "frame", {name: kind for name, kind in columns.items() if name not in names("index_col")}
    )
