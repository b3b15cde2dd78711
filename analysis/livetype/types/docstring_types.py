"""Read types out of docstrings: NumPy, Google and reST styles, and compiled functions' signature lines.

Pure text in, type expressions out. Nothing here resolves a name, and prose gives nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from docstring_parser import Docstring

# One docstring is asked about once for each of its parameters; this holds a large file's worth.
_REMEMBERED_DOCSTRINGS = 512
# No type takes more to write. It also bounds the nesting that is followed.
_LONGEST_TYPE = 300

_NAME = r"[A-Za-z_][\w.]*"
_SIGNATURE_LINE = re.compile(rf"\s*{_NAME}\(.*\)\s*--?>\s*(.+)")
_ROLE = re.compile(r"(?::[\w:]+:)?`+[~!.]*(?:[^`<]*<[~.]*([\w.]+)>|([^`]*))`+")
_LEADING_SHAPE = re.compile(r"^(?:\([^()]*\)|\d-?[dD]|[Nn]-?[dD](?:imensional)?)\s+(?=[A-Za-z])")
_QUALIFIER = re.compile(
    r"(?:,|\s+of|\s+with)\s+(?:optional|default|shape|size|length|dtype|keyword|required)\b.*"
    r"|\s+(?:\(.*\)|shape\b.*|instance|object)$",
    re.DOTALL,
)
_CONTAINER_OF = re.compile(rf"({_NAME})\s+of\s+(.+)")
_SUBSCRIPT = re.compile(rf"{_NAME}\[[\w\s.,|\[\]]*\]")
_OPENS_WITH_TYPE = re.compile(
    r"(?:(?:An?|The)\s+(?:new\s+)?)?(?::[\w:]+:)?`+[~.]*((?:\w+\.)*[A-Z]\w*)`+"
    r"(?=[.,]|$|\s+(?:of|with|object|instance|that|containing|representing)\b)"
)
_EVERYDAY_NAMES = {
    "string": "str",
    "strings": "str",
    "integer": "int",
    "integers": "int",
    "ints": "int",
    "floats": "float",
    "boolean": "bool",
    "booleans": "bool",
    "dictionary": "dict",
    "dicts": "dict",
    "lists": "list",
    "tuples": "tuple",
    "array": "ndarray",
    "arrays": "ndarray",
    "ndarrays": "ndarray",
}
_CONTAINERS = frozenset({"list", "set", "frozenset"})
_LOWERCASE_TYPES = _CONTAINERS | {
    *("bool", "bytes", "bytearray", "complex", "dict", "float", "int", "str", "tuple"),
    *("ndarray", "range", "slice", "memoryview"),
}


def returned_types(doc: str) -> list[list[str]]:
    """The alternative types of each returned value. A value that names none has an empty list."""
    values = _documented_returns(doc) or _signature_returns(doc)
    return values if any(values) else []


def parameter_types(doc: str, name: str) -> list[str]:
    if name not in doc:
        return []
    listed = next((types for named, types in _entries(doc, attributes=False) if named == name), [])
    # The parser drops a `:type` field that has no `:param`.
    lone = None if listed else re.search(rf"^\s*:type\s+{re.escape(name)}:(.*)", doc, re.MULTILINE)
    return _alternatives(lone[1].strip()) if lone else listed


def attribute_types(doc: str) -> dict[str, list[str]]:
    """Every documented attribute; one whose type is not given has an empty list."""
    return dict(_entries(doc, attributes=True))


@lru_cache(_REMEMBERED_DOCSTRINGS)
def _parsed(doc: str) -> Docstring:
    import docstring_parser

    if re.match(r"[A-Z][\w ]*:\n", doc):
        doc = "\n" + doc  # Or the items of an opening section would lose their indentation.
    try:
        return docstring_parser.parse(doc)
    except (docstring_parser.ParseError, IndexError):  # It indexes past the end of a field with no name.
        return docstring_parser.Docstring()


def _entries(doc: str, *, attributes: bool) -> Iterator[tuple[str, list[str]]]:
    for entry in _parsed(doc).params:
        if (entry.args[0] in ("attribute", "ivar", "cvar")) == attributes:
            for name in entry.arg_name.split(","):
                if (name := name.strip(" `\\*")).isidentifier():
                    yield name, _alternatives(entry.type_name or "")
    if attributes:  # The parser has no notion of reST's fields for variables.
        for written, name in re.findall(r"^\s*:[ic]?var\s+(?:([^:\n]+)\s+)?(\w+):", doc, re.MULTILINE):
            declared = re.search(rf":vartype\s+{name}:(.*)", doc)
            yield name, _alternatives(declared[1] if declared else written)


def _documented_returns(doc: str) -> list[list[str]]:
    values: list[list[str]] = []
    for entry in _parsed(doc).many_returns:
        if entry.is_generator:
            continue
        description = (entry.description or "").strip()
        if entry.type_name:
            # A value that is only sometimes returned leaves the shape of the whole result open.
            if values and re.search(r"\b(?:optional|if|when)\b", entry.type_name):
                return [[]]
            # In Google's style, what stands before the colon is as often a name as a type.
            is_google = len(entry.args) > 1
            values += [_evident(each) if is_google else each for each in _values(entry.type_name)]
        elif opening := _OPENS_WITH_TYPE.match(description):
            values.append([opening[1]])
        else:
            values.append(_evident(_alternatives(description.rstrip("."))))
    return values


def _signature_returns(doc: str) -> list[list[str]]:
    line = _SIGNATURE_LINE.fullmatch(doc.lstrip().partition("\n")[0])
    if line is None:
        return []
    result = line[1].partition(" -- ")[0].rstrip(". ")
    # OpenCV names variables here, and they look just like types.
    return [_evident(types) for types in _values(result)]


def _evident(types: list[str]) -> list[str]:
    """`types`, if each can only be the name of a type and not some word or variable."""
    heads = (each.partition("[")[0] for each in types)
    plain = all(head in _LOWERCASE_TYPES or re.search(r"\.|^[A-Z].*[a-z]", head) for head in heads)
    return types if plain else []


def _values(text: str) -> list[list[str]]:
    text = text.strip()
    if text.startswith("(") and text.endswith(")") and len(items := _split(text[1:-1], ",")) > 1:
        return [_alternatives(item) for item in items]
    return [_alternatives(text)]


def _alternatives(text: str) -> list[str]:
    """Nothing unless every alternative reads as a type: part of a union would be a wrong answer."""
    if len(text) > _LONGEST_TYPE:
        return []
    text = _ROLE.sub(lambda role: role[1] or role[2], " ".join(text.split()))
    found: list[str] = []
    for part in _split(text, r"\s+or\s+|\|"):
        part = _QUALIFIER.sub("", _LEADING_SHAPE.sub("", part)).strip(" .,")
        if found and re.fullmatch(r"\(.*\)", part):
            continue  # The second shape in `ndarray of shape (n,) or (n, k)`.
        if part.startswith("{") and part.endswith("}"):
            part = part[1:-1]
        for written in _split(part, ","):
            if not (expression := _expression(written)):
                return []
            found.append(expression)
    return list(dict.fromkeys(found))


def _expression(text: str) -> str:
    text = "array" if re.fullmatch(r"(?i)n\w*p\w*[ .]array", text) else text
    text = _EVERYDAY_NAMES.get(text, text)
    if re.fullmatch(r"""(['"]).*\1""", text):
        return "str"
    if text == "object":
        return ""
    if text in ("True", "False"):
        return "bool"
    if container := _CONTAINER_OF.fullmatch(text):
        outer = _EVERYDAY_NAMES.get(container[1], container[1])
        item = _evident([_expression(container[2])])
        return f"{outer}[{item[0]}]" if item and outer in _CONTAINERS else "".join(_evident([outer]))
    return text if re.fullmatch(_NAME, text) or _SUBSCRIPT.fullmatch(text) else ""


def _split(text: str, separator: str) -> list[str]:
    """Split at each separator that is outside brackets."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(rf"([(\[{{])|([)\]}}])|{separator}", text):
        if match[1] or match[2]:
            depth += 1 if match[1] else -1
        elif depth == 0:
            parts.append(text[start : match.start()])
            start = match.end()
    return [part.strip() for part in (*parts, text[start:])]
