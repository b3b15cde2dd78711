"""More or fewer values than targets."""

from __future__ import annotations

from livetype.checks import conditions
from livetype.checks.evidence import Evidence
from livetype.interp.findings import Finding, Unpacked


def check(evidence: Evidence, event: Unpacked) -> Finding | None:
    if conditions.may_avert(evidence.suspicion):
        return None
    wanted = f"at least {event.targets - 1}" if event.has_star else event.targets
    values = f"{event.length} value{'s' * (event.length != 1)}"
    return evidence.finding("unpack-count", f"cannot unpack {values} into {wanted} names")
