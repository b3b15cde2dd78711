"""matplotlib."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module

from livetype.worker.rehearsal.readers import array_recipe
from livetype.worker.rehearsal.support import Support
from livetype.worker.wire import Node
from livetype.worker.words import words

_FIGURE_BYTES = 2**20  # About what an empty pair of axes takes.


def _close_figures() -> None:
    """Leave pyplot with no current figure, so that no answer depends on an earlier question."""
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    if helpers is not None and helpers.Gcf.figs:
        helpers.Gcf.figs.clear()


def _read(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    return array_recipe(None, None) if path.endswith(".imread") else None


SUPPORT = Support(
    packages=words("matplotlib mpl_toolkits cycler"),
    refused=words("""
        matplotlib.animation matplotlib.backends matplotlib.texmanager matplotlib.dviread matplotlib.style
        matplotlib.font_manager.FontManager matplotlib.font_manager.findSystemFonts matplotlib.testing
        matplotlib.cbook.get_sample_data matplotlib.pyplot.xkcd matplotlib.pyplot.ion matplotlib.pyplot.ioff
        matplotlib.pyplot.close
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    after_any_step=_close_figures,
    samples={
        ("matplotlib", "Axes"): lambda cls, scenario: (
            import_module("matplotlib.figure").Figure().add_subplot()
        )
    },
    reader=_read,
    judges=True,
    drifts=True,  # A figure changes through its axes.
    ignores_changes=True,
    plain_mappings=words("matplotlib"),
    weight=lambda value: _FIGURE_BYTES if type(value).__name__ == "Figure" else 0,
    environment={"MPLBACKEND": "agg"},
    system_paths=words("/etc/matplotlibrc"),
)
