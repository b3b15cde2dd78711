"""Lines that fail on the values of a recorded run. Each is a warning, since another run may see others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from livetype.checks import findings
from livetype.interp.findings import Finding
from livetype.program.recorded.recorded_program import RecordedContexts
from livetype.project.sources import Source
from livetype.syntax.paths import statements_around
from livetype.values.bases import Basis

# A sample is whole in its shape, dtype, columns and keys, or says that it is not. It lists no other members.
_CODES = ("shape-mismatch", "dtype-mismatch", "missing-column", "missing-key")


def find(contexts: RecordedContexts, source: Source, known: Sequence[Finding]) -> Iterator[Finding]:
    """`known` are those that need no recording."""
    program, flagged = contexts.program, {statements_around(each.node)[0] for each in known}
    for each in findings.collect(contexts, source):
        statement = statements_around(each.node)[0]
        if each.code not in _CODES or statement in flagged:
            continue
        # A statement that has a current sample got through the run, whatever the samples together suggest.
        if statement not in program.sightings_around(each.node) and (
            seen := program.sighting_behind(each.node)
        ):
            basis = Basis("recording", f"the recording of {seen.recording.run.command}")
            yield replace(each, severity="warning", basis=basis)
