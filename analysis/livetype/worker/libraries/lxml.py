"""lxml."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.policy_arguments import Refused
from livetype.worker.rehearsal.readers import instance_recipe
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node
from livetype.worker.words import words

_MARKUP = f"<{MARK}><{MARK}>{MARK}</{MARK}></{MARK}>"


def _element() -> Any:
    return import_module("lxml.etree").fromstring(_MARKUP)


def _check_text(text: str, who: Identity) -> None:
    if "<!ENTITY" in text:
        raise Refused("this markup may open a file")


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    return instance_recipe("lxml.etree", "_ElementTree") if path == "lxml.etree.parse" else None


SUPPORT = Support(
    packages=words("lxml"),
    refused=words("""
        lxml.etree.XSLT lxml.etree.XInclude lxml.ElementInclude lxml.html.open_in_browser
        lxml.html.submit_form lxml.html.open_http_urllib
    """),
    path_is_not_a_file=words("lxml"),
    markup=words("lxml"),
    check_text=_check_text,
    samples={
        ("lxml", "HtmlElement"): lambda cls, scenario: import_module("lxml.html").fromstring(_MARKUP),
        ("lxml", "_Element"): lambda cls, scenario: _element(),
        ("lxml", "_ElementTree"): lambda cls, scenario: _element().getroottree(),
    },
    reader=_read,
)
