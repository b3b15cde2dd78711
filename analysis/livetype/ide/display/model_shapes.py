"""The table of a model's layers, for the command line and the editor alike."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from livetype.ide.diagnostics.reporting import as_diagnostic
from livetype.ide.results import Diagnostic, Location
from livetype.index.bindings import DEFINITIONS
from livetype.project.sources import Definition, source_of
from livetype.queries import model_runs
from livetype.queries.layer_calls import CalledLayer
from livetype.queries.model_runs import CannotFollow, ModelRun

if TYPE_CHECKING:
    from pathlib import Path

    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

HEADINGS = ("layer", "class", "input", "output", "parameters")


class ModelShapes(NamedTuple):
    expression: Source
    run: ModelRun
    clash: tuple[Path, Diagnostic] | None  # The path has no name if the clash is in the expression.


class LayerRow(NamedTuple):
    depth: int
    cells: tuple[str, ...]  # One for each heading.
    place: Location | None


def model_shapes(analysis: Analysis, source: Source, text: str) -> ModelShapes:
    """Raises CannotFollow."""
    expression = model_runs.expression_source(text.strip(), source)
    analysis.start_loading(source)
    run = model_runs.follow(analysis.contexts_for(source), source, expression)
    if run.clash is None:
        return ModelShapes(expression, run, None)
    holder = source_of(run.clash.node)
    return ModelShapes(expression, run, (holder.path, as_diagnostic(holder.tree, run.clash)))


def model_near(analysis: Analysis, source: Source, offset: int) -> str:
    """The name of the one at the cursor, or else of the file's last, which usually holds the others."""
    models = model_runs.models_in(analysis.contexts_for(source), source)
    if not models:
        raise CannotFollow(f"{source.path.name} defines no model. Give a call of one, with its inputs.")
    around = source.tree.path_at(offset)
    return next((each for each in models if each in around), models[-1]).name


def location(place: Definition | None) -> Location | None:
    if place is None or place.node is None:
        return None
    tree = place.source.tree
    span = tree.name_span if isinstance(place.node, DEFINITIONS) else tree.span
    return Location(place.source.path, *span(place.node))


def basis_words(run: ModelRun) -> str:
    """What goes before the place of `run.site`. Empty if the expression gave the inputs."""
    if run.basis == "assumed":
        return f"Assumed inputs{f', and {run.detail},' * bool(run.detail)} for"
    return {"given": "", "inferred": "The call at", "stated": f"Inputs from the {run.detail} at"}[run.basis]


def result_words(run: ModelRun) -> str:
    return f"not known, since {run.unknown}" if run.unknown else run.result


def rows(layers: Sequence[CalledLayer], deepest: int | None = None) -> list[LayerRow]:
    """A layer that repeats the one before it is shown without its parts, and a series of those as one."""
    return list(_rows(layers, "", 0, deepest))


def _rows(layers: Sequence[CalledLayer], parent: str, depth: int, deepest: int | None) -> Iterator[LayerRow]:
    series: list[list[CalledLayer]] = []
    for layer in layers:
        if layer.layers and series and _outline(series[-1][0]) == _outline(layer):
            series[-1].append(layer)
        else:
            series.append([layer])
    for first, *same in series:
        name = first.name.removeprefix(f"{parent}.") or first.type
        yield _row(depth, name, first)
        if deepest is None or depth < deepest:
            yield from _rows(first.layers, first.name, depth + 1, deepest)
        if same:
            names = same[0].name.removeprefix(f"{parent}.")
            if len(same) > 1:
                names += " … " + same[-1].name.removeprefix(same[0].name.rpartition(".")[0] + ".")
            yield _row(depth, f"{names} (the same)", same[0])


def _row(depth: int, name: str, layer: CalledLayer) -> LayerRow:
    count = layer.parameters
    size = f"{count:,}" if isinstance(count, int) else count or "?"
    return LayerRow(
        depth, (name, layer.type, ", ".join(layer.inputs), layer.output, size), location(layer.place)
    )


def _outline(layer: CalledLayer) -> object:
    parts = [(each.name.removeprefix(layer.name), _outline(each)) for each in layer.layers]
    return layer.type, layer.inputs, layer.output, layer.parameters, parts
