"""SymPy."""

from __future__ import annotations

import re
import unicodedata
from importlib import import_module

from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.policy_arguments import Refused
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.words import words

_STRING_OR_ATTRIBUTE = re.compile(r"""['"\\]|\.\s*[^\W\d]""")


def _check_text(text: str, who: Identity) -> None:
    """SymPy runs any string inside the text in turn, and an attribute could lead to a module."""
    text = unicodedata.normalize("NFKC", text)
    if "(" in text and _STRING_OR_ATTRIBUTE.search(text):
        raise Refused("this text may be run as code")


SUPPORT = Support(
    packages=words("sympy mpmath"),
    refused=words("""
        sympy.printing.preview sympy.plotting sympy.utilities.autowrap sympy.utilities.codegen sympy.testing
        sympy.utilities._compilation sympy.interactive sympy.core.symbol.var sympy.external
        sympy.parsing.autolev sympy.parsing.c sympy.parsing.fortran sympy.parsing.sym_expr
    """),
    evaluate_strings={"sympy": words(""), "mpmath": words("")},
    check_text=_check_text,
    samples={("sympy", "Expr"): lambda cls, scenario: import_module("sympy").Symbol(MARK) + 1},
)
