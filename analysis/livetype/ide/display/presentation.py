"""How a value is put into words: the headline, the note under it, and a signature."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.queries.results import Summary
from livetype.values.facts import Parameter, Signature

# A hover is about this many characters wide; a longer signature gets a line for each parameter.
HOVER_WIDTH = 80
# More shapes than this no longer fit on the headline.
MOST_SHAPES = 4
# A literal or a default is a glance at the value, not a listing.
LONGEST_LITERAL = 60

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))
_STARS = {"star": "*", "double-star": "**"}


def type_text(summary: Summary) -> str:
    if summary.kind == "unknown":
        return "Unknown"
    return f"type[{summary.type}]" if summary.kind == "class" else summary.type


def headline(name: str, summary: Summary) -> str:
    """A known value is a comment too, since after a parameter `= 3` would read as its default."""
    literal = f"  # {shorten(summary.literal)}" if summary.literal not in ("", summary.type) else ""
    return f"{name}: {type_text(summary)}{shape_comment(summary) or literal}"


def shape_comment(summary: Summary) -> str:
    if summary.shapes:
        return f"  # {shapes_text(summary.shapes)}"
    is_said = not summary.element or summary.type.endswith(f"[{summary.element}]")
    return "" if is_said else f"  # of {summary.element}"


def shapes_text(shapes: Sequence[str]) -> str:
    more = f" or {len(shapes) - MOST_SHAPES} more" if len(shapes) > MOST_SHAPES else ""
    return " or ".join(shapes[:MOST_SHAPES]) + more


def note(summary: Summary) -> str:
    """The nest classification, a model's size, and where the answer came from."""
    if summary.kind == "unknown":
        return summary.detail
    count = summary.parameter_count
    size = "" if count is None else f"{count:,} parameter{'' if count == 1 else 's'}"
    origin: str = summary.origin
    if origin == "observed" and summary.detail:
        origin = f"observed in {summary.detail}"
    elif origin == "recorded":
        origin = f"recorded{' before your edit,' * summary.is_outdated} from {summary.detail}"
    elif origin == "stated":
        origin = f"from the {summary.detail}"
    run = " ".join(filter(None, (shapes_text(summary.numbers), summary.caller and f"from {summary.caller}")))
    run = ", ".join(filter(None, (run, summary.basis and f"with {summary.basis}")))
    return " · ".join(part for part in (summary.nest, *summary.traits, size, run, origin) if part)


def rounds(summary: Summary) -> tuple[str, ...]:
    """For a value that a loop gives several shapes."""
    if not summary.is_in_a_loop or len(summary.shapes) < 2:
        return ()
    listed = [each for each in summary.shapes if each != summary.common_shape]
    more = ["…"] * (len(listed) < len(summary.shapes))
    always = [f"in every round: {summary.common_shape}"] * bool(summary.common_shape)
    return (*always, "in turn:", *(f"  {each}" for each in (*listed, *more)))


def dated_note(summary: Summary) -> str:
    """With a recording's age, which a listing leaves out so that it reads the same tomorrow."""
    if summary.age is None:
        return note(summary)
    for unit, seconds in _UNITS:
        if (count := int(summary.age // seconds)) > 0:
            return f"{note(summary)} · {count} {unit}{'s' * (count > 1)} ago"
    return f"{note(summary)} · less than a minute ago"


def is_news(summary: Summary) -> bool:
    """Whether this says something that a type checker could not."""
    if summary.kind != "instance":
        return False
    is_model = summary.parameter_count is not None
    return bool(
        summary.origin in ("observed", "recorded", "assumed") or summary.shapes or summary.element or is_model
    )


def shorten(text: str, limit: int = LONGEST_LITERAL) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def parameter_text(parameter: Parameter) -> str:
    text = _STARS.get(parameter.kind, "") + parameter.name
    if parameter.annotation:
        text += f": {parameter.annotation}"
    if parameter.default is not None:
        text += (" = " if parameter.annotation else "=") + shorten(parameter.default)
    return text


def signature_pieces(signature: Signature) -> list[tuple[str, bool]]:
    """What stands between the commas, and whether it is a parameter rather than `/` or `*`."""
    pieces = []
    previous = None
    for parameter in signature.parameters:
        if previous == "positional" and parameter.kind != "positional":
            pieces.append(("/", False))
        if parameter.kind == "keyword" and previous not in ("star", "keyword"):
            pieces.append(("*", False))
        pieces.append((parameter_text(parameter), True))
        previous = parameter.kind
    return [*pieces, ("/", False)] if previous == "positional" else pieces


def signature_text(head: str, signature: Signature, returns: str, width: int | None = HOVER_WIDTH) -> str:
    pieces = [text for text, _ in signature_pieces(signature)]
    arrow = f" -> {returns}" if returns else ""
    line = f"{head}({', '.join(pieces)}){arrow}"
    if width is None or len(line) <= width or not pieces:
        return line
    return "\n".join((f"{head}(", *(f"    {piece}," for piece in pieces), f"){arrow}"))


def one_line(code: str) -> str:
    """The first statement of a hover's block, unfolded."""
    return code.replace("(\n    ", "(").replace(",\n    ", ", ").replace(",\n)", ")").partition("\n")[0]
