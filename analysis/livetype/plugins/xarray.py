"""xarray: accessors that the user registers."""

from __future__ import annotations

from livetype.plugins import accessors
from livetype.plugins.registry import model

PLUGIN = accessors.WithAccessors()

for _name in ("DataArray", "Dataset"):
    model(f"xarray:register_{_name.lower()}_accessor")(accessors.registrar("xarray", _name))
