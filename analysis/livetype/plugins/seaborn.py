"""Seaborn: its functions take a table, and the names of its columns."""

from __future__ import annotations

from livetype.plugins.frames import WithTables

PLUGIN = WithTables()
