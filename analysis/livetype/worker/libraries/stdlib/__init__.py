"""The standard library. Classes that a rehearsed call makes say that they come from `__main__`."""

from __future__ import annotations

import io
from typing import Any

from livetype.worker.libraries.stdlib import command_line, costs
from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.tables import word
from livetype.worker.words import words


def _perform(step: Step, proceed: Proceed) -> Any:
    if step.package in ("builtins", "math", "collections", "random"):
        return costs.bounded(step, proceed)
    return command_line.perform(step, proceed) if step.package == "argparse" else proceed(step)


SUPPORT = Support(
    standard=words("""
        __main__ abc argparse array ast base64 binascii bisect builtins calendar cmath collections colorsys
        contextlib copy csv dataclasses datetime decimal difflib email.message email.mime enum fnmatch
        fractions functools graphlib hashlib heapq hmac html ipaddress itertools json keyword math numbers
        operator pathlib queue random re reprlib shlex statistics string struct textwrap tomllib types typing
        unicodedata urllib.parse uuid weakref xml.etree zlib zoneinfo io.BytesIO io.StringIO _io.BytesIO
        _io.StringIO _abc _bisect _blake2 _collections _collections_abc _csv _datetime _decimal _elementtree
        _functools _hashlib _heapq _operator _queue _random _sha3 _struct _weakref
    """),
    refused=words("""
        builtins.open builtins.eval builtins.exec builtins.compile builtins.__import__ builtins.input
        builtins.print builtins.breakpoint builtins.help builtins.exit builtins.quit builtins.globals
        builtins.locals builtins.setattr builtins.delattr builtins.memoryview builtins.__build_class__
        argparse.FileType contextlib.chdir contextlib.redirect_stdout contextlib.redirect_stderr
        operator.methodcaller operator.call _operator.call operator.setitem operator.delitem
        _operator.setitem _operator.delitem types.FunctionType types.CodeType types.LambdaType
        builtins.function builtins.code typing.get_type_hints typing.ForwardRef typing.evaluate_forward_ref
        uuid.uuid1 uuid.getnode weakref.finalize xml.etree.ElementInclude
    """),
    only={
        "pathlib": words("""
            Path PurePath PurePosixPath PureWindowsPath PosixPath WindowsPath as_posix is_absolute
            is_relative_to joinpath match relative_to with_name with_stem with_suffix
        """),
        "queue": words("""
            Queue LifoQueue PriorityQueue SimpleQueue put put_nowait get_nowait qsize empty full
        """),
    },
    path_is_not_a_file=words("xml _elementtree urllib pathlib"),
    markup=words("xml _elementtree"),
    rule=_perform,
    parse_file=lambda reading: reading.function(io.BytesIO(reading.data)),
    before_any_step=command_line.note_options_read,
    random_modules=words("random"),
    samples={
        ("builtins", "bytes"): lambda cls, scenario: word(scenario).encode(),
        ("builtins", "complex"): lambda cls, scenario: complex(1, 1 + scenario.index),
        ("builtins", "range"): lambda cls, scenario: range(scenario.size(None)),
        ("builtins", "tuple"): lambda cls, scenario: cls((2, 3, 4)[: 2 + scenario.index]),
        ("datetime", "date"): lambda cls, scenario: cls(2020, 1, 1 + scenario.index),
        ("datetime", "timedelta"): lambda cls, scenario: cls(days=1 + scenario.index),
        ("decimal", "Decimal"): lambda cls, scenario: cls(1 + scenario.index),
        ("fractions", "Fraction"): lambda cls, scenario: cls(1, 2 + scenario.index),
        ("pathlib", "PurePath"): lambda cls, scenario: cls(word(scenario)),
    },
    value_modules=words("builtins datetime decimal fractions pathlib"),
    process_modules=words("sys os posix nt time platform tempfile site sysconfig locale"),
    plain_mappings=words("builtins collections"),
)
