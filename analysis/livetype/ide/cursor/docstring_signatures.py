"""The signatures that a compiled function writes at the top of its docstring."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator

from livetype.values.facts import Parameter, ParameterKind, Signature

# `f(a[, b]) -> c`, after pybind11's `1. `, f2py's `c = ` or a receiver's `S.`.
_OPENING = re.compile(r"[ \t]*(?:\d+\. |[\w, ]+ = )?(?:\w+\.)*(\w+)\(")
_TAIL = re.compile(r"[ \t]*(?:--?>[ \t]*(.*?))?[ \t]*(?:\n|$)")
_TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|\w+|\s+|.""")
_PARAMETER = re.compile(r"(\*{0,2})(\w+|\.\.\.)\s*(?::\s*([^=]+?))?\s*(?:=\s*(.+))?")
# The longest real ones, in OpenCV and LAPACK, take a few hundred characters.
_LONGEST_SIGNATURE = 2_000


def split_signatures(docstring: str, name: str) -> tuple[list[Signature], str]:
    """The signatures of `name` that the docstring gives, and the rest of it."""
    signatures: list[Signature] = []
    text = docstring.lstrip("\n")
    while found := _signature_at(text, name):
        signatures.append(found[0])
        text = text[found[1] :].lstrip("\n")
    if not signatures:
        return [], docstring
    text = inspect.cleandoc("\n" + text).removeprefix("--\n")
    if re.search(r"^\. {3}", text, re.MULTILINE) or text.startswith("Overloaded function."):
        # OpenCV and pybind11 put each further overload above its own description.
        later = [found[0] for line in text.split("\n") if (found := _signature_at(line, name))]
        signatures = later if text.startswith("Overloaded") and later else signatures + later
        text = re.sub(r"^\.(?: +\*?|$) ?", "", text, flags=re.MULTILINE)
    return signatures, text


def _signature_at(text: str, name: str) -> tuple[Signature, int] | None:
    opening = _OPENING.match(text)
    if opening is None or opening[1] != name:
        return None
    depth = 1
    for token in _TOKEN.finditer(text, opening.end(), _LONGEST_SIGNATURE):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            tail = _TAIL.match(text, token.end())
            parameters = _parameters(text[opening.end() : token.start()])
            if tail is None or parameters is None:
                return None
            return Signature(name, parameters, tail[1] or ""), tail.end()
    return None


def _parameters(text: str) -> tuple[Parameter, ...] | None:
    """None if this is no list of parameters, as in an example of a call."""
    parameters: list[Parameter] = []
    kind: ParameterKind = "either"
    for written, optional in _pieces(text):
        if written == "/":
            parameters = [Parameter(p.name, "positional", p.annotation, p.default) for p in parameters]
        elif written == "*":
            kind = "keyword"
        elif (match := _PARAMETER.fullmatch(written)) is None or match[2][0].isdigit():
            return None
        elif match[1] == "**":
            parameters.append(Parameter(match[2], "double-star", match[3] or ""))
        elif match[1] or match[2] == "...":
            parameters.append(Parameter(match[2].strip(".") or "args", "star", match[3] or ""))
            kind = "keyword"
        elif parameters or match[2] != "self":
            default = match[4] or ("..." if optional else None)
            parameters.append(Parameter(match[2], kind, match[3] or "", default))
    return tuple(parameters)


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Each parameter as written, and whether it stands in the brackets that mean optional."""
    piece, depth, optional = "", 0, 0
    for token in (*_TOKEN.findall(text.replace("\\", "")), ","):
        groups = token == "]" or (token == "[" and not re.search("[:=]", piece))
        if depth == 0 and (token == "," or groups):
            if piece.strip():
                yield " ".join(piece.split()), optional > 0
            piece = ""
            optional += (token == "[") - (token == "]")
        elif depth == 1 and token == "," and piece.rstrip().endswith("["):  # As in `a=1[, b]`.
            yield " ".join(piece.rstrip()[:-1].split()), optional > 0
            piece, depth, optional = "", 0, optional + 1
        else:
            depth += (token in "([{") - (token in ")]}")
            piece += token
