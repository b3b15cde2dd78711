"""Whether a literal format may refuse what it is given, by the number and the names of the values alone."""

from __future__ import annotations

import ast
from collections.abc import Callable

from livetype.types.samples import ANYTHING, is_small_format


def may_refuse_values(template: ast.expr, given: ast.expr) -> bool:
    """For `template % given`."""
    count = len(given.elts) if isinstance(given, ast.Tuple) else 1
    return _fails(template, lambda text: text % (ANYTHING if "%(" in text else (ANYTHING,) * count))


def may_refuse_call(template: ast.expr, call: ast.Call) -> bool:
    """For `template.format(...)`."""
    named = {each.arg: ANYTHING for each in call.keywords if each.arg}
    return _fails(template, lambda text: text.format(*[ANYTHING] * len(call.args), **named))


def may_be_no_number(call: ast.Call) -> bool:
    """For `int("...")`."""
    text = (
        getattr(call.args[0], "value", None) if call.args and getattr(call.func, "id", "") == "int" else None
    )
    return isinstance(text, str) and not text.isdigit()


def wants_a_number(part: ast.expr) -> bool:
    """For a part of an f-string."""
    spec: list[ast.expr] = getattr(getattr(part, "format_spec", None), "values", [])
    return bool(spec) and isinstance(spec[-1], ast.Constant) and str(spec[-1].value).endswith(tuple("defg%,"))


def _fails(template: ast.expr, fill: Callable[[str], object]) -> bool:
    text = template.value if isinstance(template, ast.Constant) else None
    if not isinstance(text, str) or not is_small_format(text):
        return False
    try:
        fill(text)
    except (AttributeError, LookupError, TypeError, ValueError):
        return True
    return False
