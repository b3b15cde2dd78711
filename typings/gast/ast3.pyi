from typing import Any

class GAstToAst3:
    def _visit(self, node: Any) -> Any: ...
