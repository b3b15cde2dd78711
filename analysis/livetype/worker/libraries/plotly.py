"""Plotly, less its renderers and its exports."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("plotly _plotly_utils"),
    refused=words("""
        plotly.io plotly.offline plotly.basewidget plotly.basedatatypes.BaseFigure.to_image
        plotly.basedatatypes.BaseFigure.full_figure_for_development
        plotly.express._core.set_mapbox_access_token
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    path_is_not_a_file=words("plotly"),
    drifts=True,  # A figure changes through its traces and its layout.
    ignores_changes=True,
)
