"""pydantic-settings: models whose fields come from the environment."""

from __future__ import annotations

from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.values.kinds import ClassInfo, Value


class PydanticSettings(Plugin):
    def may_replace_field(self, cx: Interpreter, cls: ClassInfo, value: Value, *, is_default: bool) -> bool:
        return is_default


PLUGIN = PydanticSettings()
