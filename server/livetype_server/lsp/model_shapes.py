"""The private request behind "Show Model Shapes": the table of `livetype shapes`, for the open text."""

from __future__ import annotations

from typing import Any

from lsprotocol import types

from livetype.ide.results import Location
from livetype_server.lsp.questions import Feature
from livetype_server.lsp.view import View

MODEL_SHAPES = "livetype/modelShapes"


def model_shapes(view: View, params: Any) -> dict[str, object]:
    """With no `expression`, of the model at `position`."""
    from livetype.ide.display import model_shapes as display
    from livetype.queries.model_runs import CannotFollow

    def located(place: Location | None) -> types.Location | None:
        return view.location(place) if place and place.path.name else None

    expression = str(params.get("expression") or "").strip()
    try:
        offset = view.part.offset(types.Position(**params["position"])) if params.get("position") else 0
        expression = expression or display.model_near(view.analysis, view.source, offset)
        _, run, clash = display.model_shapes(view.analysis, view.source, expression)
    except CannotFollow as why:
        return {"expression": expression, "problem": str(why)}
    found: dict[str, object] = {
        "expression": expression,
        "headings": display.HEADINGS,
        "rows": [
            {"depth": depth, "cells": cells, "location": located(place)}
            for depth, cells, place in display.rows(run.layers)
        ],
    }
    if basis := display.basis_words(run):
        found["basis"] = {"text": basis, "location": located(display.location(run.site))}
    if clash:
        path, each = clash
        found["clash"] = {"text": each.message, "location": located(Location(path, each.start, each.end))}
    else:
        found["result"] = display.result_words(run)
    return found


FEATURES = {MODEL_SHAPES: Feature(None, model_shapes, None, uri=lambda params: params["textDocument"]["uri"])}
