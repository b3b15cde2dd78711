"""Docstrings and names as Markdown. They are other people's text: no HTML, image or command survives."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache

# Nobody reads more in a pop-up, and the converter's patterns are slow on very long text.
LONGEST_DOCSTRING = 12_000
_LONGEST_LINE = 1_000
# Enough for the names that one moves between while editing.
_REMEMBERED_DOCSTRINGS = 128

_FENCE = re.compile(r"(\s*)(`{3,}|~{3,})\s*([\w+-]*)\s*")
_INLINE = re.compile(
    r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
    r"|(?<!!)\[(?P<title>[\w ,.:'()/-]+)\]\((?P<address>https?://[\w./#?=&%~+:@-]+)\)"
    r"|(?P<escaped>\\[*_])"
    r"|[\\`<\[|$~]"
)
_SECTION = re.compile(
    r"(?P<items>(?:Keyword |Call |Init )?(?:[Aa]rgs|[Aa]rguments)|Parameters|Attributes|Raises|Shape|Inputs)"
    r"|Returns?|Yields?|Examples?|Notes?|Warnings?|References?|See [Aa]lso|Usage|Outputs?|\w+ shape|Todo"
)
_ITEM = re.compile(r"(?:[-*] )?([\\*]*[\w.]+(?:, \w+)*)\s*(\(.*?\))?:(?:\s+|$)(.*)")


def code_block(code: str, language: str = "python") -> str:
    fence = "`" * max(3, _longest_ticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def code_span(code: str) -> str:
    ticks = "`" * (_longest_ticks(code) + 1)
    padding = " " if "`" in code else ""
    return f"{ticks}{padding}{' '.join(code.split())}{padding}{ticks}"


def plain(text: str) -> str:
    """One line that renders as itself."""
    return re.sub(r"[\\`<\[|$~*#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


@lru_cache(_REMEMBERED_DOCSTRINGS)
def render_docstring(docstring: str) -> str:
    from docstring_to_markdown.rst import rst_to_markdown

    lines = [line[:_LONGEST_LINE] for line in docstring[:LONGEST_DOCSTRING].splitlines()]
    text = "\n".join(_google_sections(inspect.cleandoc("\n".join(lines)).split("\n")))
    rendered = []
    for language, block in _blocks(text):
        # The converter leaves Markdown alone, except inside fences, of which it knows nothing.
        parts = _blocks(rst_to_markdown(_simplified(block))) if language is None else [(language, block)]
        for inner, part in parts:
            if part.strip():
                rendered.append(_harmless(part) if inner is None else code_block(part.strip("\n"), inner))
    if len(docstring) > LONGEST_DOCSTRING:
        rendered.append("…")
    return "\n\n".join(rendered)


def _simplified(prose: str) -> str:
    """No editor's pop-up typesets formulas, or can follow a reference into a manual."""
    prose = re.sub(r":math:`([^`]+)`", r"``\1``", prose)
    prose = re.sub(r":(?:ref|term|doc):`([^`<]+?)\s*<[^`>]*>`", r"\1", prose)
    return re.sub(r"^( *)\.\. math:: *$", r"\1.. code-block:: latex", prose, flags=re.MULTILINE)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _blocks(text: str) -> Iterator[tuple[str | None, str]]:
    """Prose, whose language is None, and fenced code, in turn."""
    lines: list[str] = []
    opening = None
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line)
        if fence is None or (opening and not fence[2].startswith(opening[2])):
            lines.append(line)
            continue
        yield (opening[3] if opening else None), textwrap.dedent("\n".join(lines))
        lines, opening = [], None if opening else fence
    yield (opening[3] if opening else None), textwrap.dedent("\n".join(lines))


def _google_sections(lines: list[str]) -> Iterator[str]:
    """Rewrite `Args:` and its like. The converter cannot, once a docstring also holds reST, as most do."""
    index, fenced = 0, False
    while index < len(lines):
        line = lines[index]
        index += 1
        fenced ^= _FENCE.fullmatch(line) is not None
        title = None if fenced or not line.endswith(":") else _SECTION.fullmatch(line.rstrip(":"))
        if title is None:
            yield line
            continue
        end = next((at for at in range(index, len(lines)) if lines[at][:1].strip()), len(lines))
        body = textwrap.dedent("\n".join(lines[index:end])).strip("\n").split("\n")
        index = end
        yield from ("", f"#### {title[0]}", "")
        if line.endswith("::"):
            yield from ("```python", *body, "```")
        else:
            yield from map(_item, body) if title["items"] else body
        yield ""


def _item(line: str) -> str:
    if item := _ITEM.fullmatch(line):
        name = item[1].replace("\\", "")
        return f"- `{name}`{' ' + item[2] if item[2] else ''}: {item[3]}"
    return "  " + line.lstrip() if line.startswith(" ") else line


def _harmless(prose: str) -> str:
    """Escape all that could open a tag, a link or a fence, but for code spans and web links.

    Spans are found within one line, and every other backtick is escaped, so a renderer cannot
    disagree about where code ends.
    """
    lines = (_INLINE.sub(_inline, line).rstrip() for line in prose.split("\n"))
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
    text = re.sub(r"^(\w.*)\n(?:={3,}|-{3,})$", r"#### \1", text, flags=re.MULTILINE)  # Or it would be huge.
    # In NumPy's style a parameter's type would otherwise run on into its description.
    return re.sub(r"^(- `.*[^.])\n(?= {4}[A-Z])", "\\1  \n", text, flags=re.MULTILINE)


def _inline(match: re.Match[str]) -> str:
    if match["ticks"]:
        # A renderer's own search for bare addresses may run on into a span that touches one.
        before = match.string[: match.start()].rpartition(" ")[2]
        return (" " if "://" in before or "www." in before else "") + code_span(match["code"])
    if match["address"]:
        return f"[{match['title'].strip()}]({match['address']})"
    if match["escaped"]:
        return match[0]
    return "\\" + match[0]
