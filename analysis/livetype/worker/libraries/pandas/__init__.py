"""pandas."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from livetype.worker.libraries.pandas import frames, layouts, readers
from livetype.worker.libraries.pandas.frames import has_made_up_columns, is_relabelled, table_kind
from livetype.worker.rehearsal.adapter import Mistake, Proceed, Step
from livetype.worker.rehearsal.stand_ins import sample_array
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.tables import MARK, Tables
from livetype.worker.words import words

_WRONG_DTYPE = re.compile(
    r"Can only use \.\w+ accessor|Cannot perform reduction|dtype '\w+' does not support"
)


def _pandas(step: Step, proceed: Proceed) -> Any:
    try:
        return _with_open_frames(step, proceed)
    except (AttributeError, TypeError) as error:
        if step.exact and _WRONG_DTYPE.match(str(error)):  # A dtype from a sample would prove nothing.
            raise Mistake("dtype-mismatch", str(error)) from None
        raise


def _with_open_frames(step: Step, proceed: Proceed) -> Any:
    """The columns of an open frame are known once they are listed, but not when they are computed."""
    frame = step.receiver
    if table_kind(frame) != "frame" or not has_made_up_columns(frame):
        return proceed(step)
    if step.name == "setattr" and step.args[1] == "columns" and type(step.args[2]) is list:
        type(frame).__init__(frame, frame.iloc[:, [0] * len(step.args[2])])
        step.unlabelled = MARK in str(step.args[2]).lower()  # The list was made from the old names.
        return proceed(step)
    columns, index = frame.columns, frame.index
    result = proceed(step)
    step.unlabelled = is_relabelled(columns, index, frame if result is None else result)
    return result


def _keys(value: Any) -> Iterable[Any] | None:
    if table_kind(value):
        return frames.contents(value) if table_kind(value) == "frame" else value.index
    return value.obj.columns if type(value).__name__ == "DataFrameGroupBy" else None


SUPPORT = Support(
    packages=words("pandas"),
    refused=words("""
        pandas.HDFStore pandas.ExcelFile pandas.ExcelWriter pandas.io.sql pandas.io.clipboard
        pandas.io.common
    """),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    harmless=words("to_numpy to_list to_frame to_period to_timestamp to_dict"),
    evaluate_strings={"pandas": words("eval query agg aggregate apply transform")},
    rule=_pandas,
    judges=True,
    settings=words("register_extension_dtype plotting"),
    samples={
        ("pandas", "Index"): lambda cls, scenario: cls(
            sample_array(scenario, scenario.size(None), dtype="int64")
        )
    },
    reader=readers.result_of,
    parse_file=readers.parse_file,
    layouts=layouts.LAYOUTS,
    tables=Tables(
        {"DataFrame": "frame", "Series": "series"},
        table_kind,
        frames.candidates,
        frames.build,
        frames.column_clues,
        frames.contents,
        has_made_up_columns,
    ),
    state_is_hidden=words("pandas"),
    families=words("Index"),
    keys=_keys,
    environment={"NUMEXPR_NUM_THREADS": "1"},
)
