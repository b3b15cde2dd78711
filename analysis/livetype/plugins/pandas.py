"""pandas: accessors that the user registers."""

from __future__ import annotations

from livetype.plugins import accessors
from livetype.plugins.registry import model


class Pandas(accessors.WithAccessors):
    computes = True
    data_attributes = ("pandas:DataFrame", "pandas:Series")


PLUGIN = Pandas()

for _name in ("DataFrame", "Series", "Index"):
    model(f"pandas:register_{_name.lower()}_accessor")(accessors.registrar("pandas", _name))
