"""NumPy."""

from __future__ import annotations

from livetype.interp.hooks import Plugin


class NumPy(Plugin):
    computes = True
    has_plain_values = True
    reshapers = ("resize",)
    transforms = ("vectorize",)


PLUGIN = NumPy()
