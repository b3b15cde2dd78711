"""Hands a part of a user's file to the library that would read it, and says only what it is like.

No reply holds a cell of a table, so none quotes the library's error. Of a configuration's strings it holds
only those that could be a name or a path.
"""

from __future__ import annotations

import base64
import datetime
import json
import math
import re
from typing import Any

from livetype.worker.describe import describe
from livetype.worker.rehearsal import layouts, table_certainty
from livetype.worker.rehearsal.evaluation import Evaluator, spread
from livetype.worker.rehearsal.layouts import MAX_COLUMNS, TableStandIn
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.readings import Reading, Schema, UnreadableHead
from livetype.worker.rehearsal.scenarios import Scenario
from livetype.worker.rehearsal.support import support_for
from livetype.worker.wire import Node, Reply, failure, make

# Aliases can make a small file stand for any number of values. Real configurations have some hundreds.
_MAX_VALUES = 5000
_MAX_NESTING = 16
_MAX_ITEMS = 32  # A longer list is data, and only the types of its first items are kept.
_NAME_OR_PATH = re.compile(r"(?:[A-Za-z]:)?[\w./\\+,-]{0,200}")


def read(node: Node, evaluator: Evaluator, scenario: Scenario) -> Node | Reply:
    """A stand-in for a table or an array; the fact of a configuration's outline as JSON; or a failure."""
    call, content, is_whole, file, is_certain = node.parts
    path = outline(call.parts[0]).path
    try:
        parse = support_for(path.partition(".")[0]).parse_file
        if parse is None:
            return failure("refused", "its reader is not known")
        function = evaluator.evaluate(call.parts[0], scenario).value
        args, kwargs = spread(evaluator.arguments(call, scenario)[0])
        data = base64.b64decode(content.parts[0])
        found = parse(Reading(path.rpartition(".")[2], function, data, is_whole, args, kwargs))
        if isinstance(found, Node):
            return found
        if not isinstance(found, Schema):
            text = json.dumps(_outline(found, [_MAX_VALUES], 0, keeps_values=True))
            return {**describe("", make("literal", "")), "literal": [text]}
        layout = layouts.layout_of(found.table)
    except UnreadableHead as why:
        return failure("raised", str(why))
    except (Exception, SystemExit) as error:  # Library code.
        return failure("raised", f"{path} raised {type(getattr(error, 'error', error)).__name__}")
    if layout is None:
        return failure("raised", "its columns are not plain names")
    is_closed = is_certain and found.is_complete and len(layout.columns) <= MAX_COLUMNS
    layout = layout._replace(columns=layout.columns[:MAX_COLUMNS])
    return TableStandIn(
        layout, is_closed, ((file, ""),), sure=table_certainty.of_real(found.table, layout)
    ).node


def _outline(value: Any, room: list[int], depth: int, *, keeps_values: bool) -> list[Any]:
    """The name of its class, and then its value, its entries or its items."""
    room[0] -= 1
    if room[0] < 0 or depth > _MAX_NESTING:
        return ["unknown"]
    if isinstance(value, dict):
        listed = [each for each in value.items() if type(each[0]) in (str, int)][: max(room[0], 0)]
        inner = [[key, _outline(each, room, depth + 1, keeps_values=keeps_values)] for key, each in listed]
        return ["dict", inner]
    if isinstance(value, list):
        is_data = len(value) > _MAX_ITEMS
        keeps = keeps_values and not is_data
        items = [_outline(each, room, depth + 1, keeps_values=keeps) for each in value[:_MAX_ITEMS]]
        return ["list", items]
    if type(value) in (int, float) and keeps_values and abs(value) < 2**63 and math.isfinite(value):
        return [type(value).__name__, value]
    if keeps_values and (type(value) is bool or (type(value) is str and _NAME_OR_PATH.fullmatch(value))):
        return [type(value).__name__, value]
    is_plain = value is None or type(value) in (
        bool,
        int,
        float,
        str,
        bytes,
        datetime.date,
        datetime.datetime,
    )
    return [type(value).__name__ if is_plain else "unknown"]
